//! The table of directives, and those that set options.

use super::Parsed;
use super::assembler::{Assembler, Flow};
use super::cursor::{Cursor, lower_case};
use crate::object::Binding;

/// The directives that a misspelled one is compared with.
pub(super) const COMMON: &[&str] = &[
    ".text",
    ".data",
    ".bss",
    ".section",
    ".globl",
    ".global",
    ".byte",
    ".half",
    ".word",
    ".dword",
    ".ascii",
    ".asciz",
    ".asciiz",
    ".string",
    ".space",
    ".zero",
    ".align",
    ".balign",
    ".equ",
    ".eqv",
    ".set",
    ".macro",
    ".endm",
    ".end_macro",
    ".rept",
    ".endr",
    ".include",
    ".import",
    ".type",
    ".size",
    ".option",
    ".endif",
    ".else",
    ".float",
    ".double",
    ".extern",
];

impl Assembler<'_, '_> {
    pub fn directive(&mut self, cursor: &mut Cursor, word: &[u8], start: usize) -> Parsed<()> {
        let mut buffer = [0; 24];
        let name = lower_case(&word[1..], &mut buffer);
        self.sections.open_list = None;
        match name {
            b"byte" | b"1byte" | b"dc.b" => self.integers(cursor, start, 1),
            b"half" | b"short" | b"hword" | b"2byte" | b"dc.w" => self.integers(cursor, start, 2),
            b"word" | b"long" | b"int" | b"4byte" | b"dc.l" | b"dc.a" => {
                self.integers(cursor, start, 4)
            }
            b"dword" | b"quad" | b"8byte" => self.integers(cursor, start, 8),
            b"octa" => self.octas(cursor),
            b"float" | b"single" => self.floats(cursor, start, 4),
            b"double" => self.floats(cursor, start, 8),
            b"ascii" => self.strings(cursor, start, 1, false),
            b"string" | b"asciz" | b"asciiz" | b"string8" => self.strings(cursor, start, 1, true),
            b"string16" => self.strings(cursor, start, 2, true),
            b"string32" => self.strings(cursor, start, 4, true),
            b"uleb128" | b"sleb128" => self.leb128(cursor, name == b"sleb128"),
            b"dtprelword" => self.thread_local_offset(cursor),
            b"space" | b"skip" | b"zero" => self.space(cursor, start),
            b"fill" => self.fill(cursor, start),
            b"incbin" => self.include_binary(cursor, start),
            b"align" | b"p2align" => self.align(cursor, start, true),
            b"balign" => self.align(cursor, start, false),
            b"balignw" | b"balignl" | b"p2alignw" | b"p2alignl" => {
                self.align_with_pattern(cursor, start, name)
            }
            b"org" => self.org(cursor, start),

            b"text" | b"data" | b"bss" | b"rodata" | b"sdata" | b"sbss" => {
                self.standard_section(cursor, name)
            }
            b"section" => self.section(cursor),
            b"pushsection" | b"popsection" | b"previous" | b"subsection" => {
                self.section_stack(cursor, start, name)
            }

            b"globl" | b"global" => self.bind(cursor, Binding::Global),
            b"weak" => self.bind(cursor, Binding::Weak),
            b"local" => self.bind(cursor, Binding::Local),
            b"type" => self.symbol_type(cursor),
            b"size" => {
                let (symbol, size) = (self.symbol_operand(cursor)?, self.expression(cursor)?);
                self.out.set_size(symbol, size);
                Ok(())
            }
            b"comm" | b"common" | b"lcomm" => self.common(cursor, name == b"lcomm"),
            b"extern" => self.external(cursor),
            b"equ" | b"set" | b"equiv" | b"eqv" => self.equate(cursor, name),
            b"weakref" => self.weak_reference(cursor),

            b"macro" => self.define_macro(cursor, start),
            b"altmacro" | b"noaltmacro" => {
                self.macros.is_alternate = name == b"altmacro";
                Ok(())
            }
            b"purgem" => self.purge_macro(cursor),
            b"exitm" if !self.macros.uses.is_empty() => {
                self.flow = Flow::LeaveMacro;
                Ok(())
            }
            b"rept" | b"irp" | b"irpc" => self.repeat(cursor, start, name),
            b"include" | b"import" => self.include(cursor, start, name == b"import"),
            [b'i', b'f', ..] => self.condition(cursor, start, name),
            b"else" | b"elseif" | b"endif" => self.end_branch(cursor, start, name == b"endif"),
            b"exitm" | b"endm" | b"end_macro" => {
                Err(self.error(cursor, start, "no `.macro` is open").into())
            }
            b"endr" => Err(self.error(cursor, start, "no `.rept` or `.irp` is open").into()),
            b"end" if cursor.at_end() => {
                self.flow = Flow::Stop;
                Ok(())
            }
            b"err" | b"error" | b"warning" | b"print" => {
                self.message(cursor, start, name.starts_with(b"err"))
            }

            b"insn" => self.insn(cursor, start),
            b"option" => self.option(cursor, start),
            b"attribute" => {
                self.enable_vectors_named_in(cursor.skip_statement());
                Ok(())
            }
            b"ident" => self.ident(cursor),
            b"file" => self.file(cursor, start),
            b"loc" => self.loc(cursor, start),
            [b'c', b'f', b'i', b'_', step @ ..] => self.cfi(cursor, start, step),

            // These mean nothing in a static program, or only to a listing.
            b"hidden" | b"protected" | b"internal" | b"variant_cc" | b"addrsig"
            | b"addrsig_sym" | b"symver" | b"gnu_attribute" | b"func" | b"endfunc" | b"end"
            | b"list" | b"nolist" | b"title" | b"sbttl" | b"eject" | b"psize"
            | b"register_size" => {
                cursor.skip_statement();
                Ok(())
            }
            _ => Err(self.unknown_directive(cursor, start, word)),
        }
    }

    fn message(&mut self, cursor: &mut Cursor, start: usize, is_error: bool) -> Parsed<()> {
        let text = if cursor.at_end() {
            b"the source asks for this message"[..].into()
        } else {
            self.string(cursor)?
        };
        let text = String::from_utf8_lossy(&text).into_owned();
        if is_error {
            return Err(self.error(cursor, start, text).into());
        }
        self.warn(cursor, start, text);
        Ok(())
    }

    fn option(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        cursor.skip_space();
        let before = *cursor;
        match cursor.word() {
            b"push" => self.saved_options.push([
                self.out.relax,
                self.has_vectors,
                self.is_position_independent,
            ]),
            b"pop" => {
                let saved = self.saved_options.pop().ok_or("no `.option push` comes before this");
                [self.out.relax, self.has_vectors, self.is_position_independent] =
                    self.blame(cursor, start, saved)?;
            }
            b"relax" => self.out.relax = true,
            b"norelax" => self.out.relax = false,
            b"arch" => self.enable_vectors_named_in(cursor.skip_statement()),
            b"rvc" => {
                self.warn(cursor, start, "nothing is compressed, as RV32IM has no C extension")
            }
            b"pic" => self.is_position_independent = true,
            b"nopic" => self.is_position_independent = false,
            b"norvc" | b"exact" | b"noexact" => {}
            b"csr" | b"no" => _ = cursor.skip_statement(),
            _ => {
                return Err(
                    self.unexpected(&before, "an option, such as `push`, `pop` or `norelax`")
                );
            }
        }
        Ok(())
    }

    fn enable_vectors_named_in(&mut self, architecture: &[u8]) {
        let names = |part: &[u8]| memchr::memmem::find(architecture, part).is_some();
        self.has_vectors |= names(b"zve32x") || names(b"+v") || names(b"_v1p0");
    }
}
