//! The table of directives.

use object::elf;

use super::Parsed;
use super::assembler::{Assembler, Flow};
use super::cursor::{Cursor, lower_case};
use super::data::List;
use crate::object::Binding;

/// The directives that a misspelled one is compared with.
#[rustfmt::skip]
pub(super) const COMMON: &[&str] = &[
    ".text", ".data", ".bss", ".section", ".globl", ".global", ".extern", ".type", ".size",
    ".byte", ".half", ".word", ".dword", ".float", ".double", ".ascii", ".asciz", ".asciiz",
    ".string", ".space", ".zero", ".align", ".balign", ".equ", ".eqv", ".set", ".macro", ".endm",
    ".end_macro", ".rept", ".endr", ".else", ".endif", ".include", ".import", ".option",
];

/// Whether the next word is one of the [`COMMON`] directives.
pub(super) fn is_next(mut cursor: Cursor) -> bool {
    cursor.skip_space();
    let word = cursor.word();
    COMMON.iter().any(|name| name.as_bytes() == word)
}

impl Assembler<'_, '_> {
    pub fn directive(&mut self, cursor: &mut Cursor, word: &[u8], start: usize) -> Parsed<()> {
        let mut buffer = [0; 24];
        let name = lower_case(&word[1..], &mut buffer);
        self.sections.open_list = None;
        match name {
            _ if let Some(list) = List::named(name) => self.list(cursor, start, list),
            b"octa" => self.octas(cursor),
            b"base64" => self.base64(cursor),
            b"reloc" => self.reloc(cursor, start),
            b"uleb128" | b"sleb128" => self.leb128(cursor, name == b"sleb128"),
            b"dc.a" => {
                self.list(cursor, start, List::Integers { bytes: self.width.xlen.bytes() as u8 })
            }
            b"dtprelword" => self.thread_local_offset(cursor, elf::R_RISCV_TLS_DTPREL32, 4),
            b"dtpreldword" => self.thread_local_offset(cursor, elf::R_RISCV_TLS_DTPREL64, 8),
            b"space" | b"skip" | b"zero" => self.space(cursor, start),
            b"fill" => self.fill(cursor, start),
            b"incbin" => self.include_binary(cursor, start),
            b"align" => self.dialect_align(cursor, start),
            b"p2align" => self.align(cursor, start, true),
            b"balign" => self.align(cursor, start, false),
            b"balignw" | b"balignl" | b"p2alignw" | b"p2alignl" => {
                self.align_with_pattern(cursor, start, name)
            }
            b"org" => self.org(cursor, start),

            b"text" | b"data" | b"bss" | b"rodata" | b"sdata" | b"sbss" => {
                self.standard_section(cursor, start, name)
            }
            b"section" => self.section(cursor, start),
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
            b"exitm" | b"endm" | b"end_macro" => self.fail(cursor, start, "no `.macro` is open"),
            b"endr" => self.fail(cursor, start, "no `.rept` or `.irp` is open"),
            b"end" if cursor.at_end() => {
                self.flow = Flow::Stop;
                Ok(())
            }
            b"err" | b"error" | b"warning" | b"print" => {
                self.message(cursor, start, name.starts_with(b"err"))
            }

            b"insn" => self.insn(cursor, start),
            b"option" => self.option(cursor, start),
            b"attribute" => self.attribute(cursor, start),
            b"ident" => self.ident(cursor),
            b"file" => self.file(cursor, start),
            b"loc" => self.loc(cursor, start),
            [b'c', b'f', b'i', b'_', step @ ..] => self.cfi(cursor, start, step),

            // These mean nothing in a static program, or only to a listing.
            b"hidden" | b"protected" | b"internal" | b"variant_cc" | b"addrsig"
            | b"addrsig_sym" | b"symver" | b"gnu_attribute" | b"func" | b"endfunc" | b"end"
            | b"list" | b"nolist" | b"title" | b"sbttl" | b"eject" | b"psize"
            | b"register_size" | b"cg_profile" | b"loc_mark_labels" => {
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
            return self.fail(cursor, start, text);
        }
        self.warn(cursor, start, text);
        Ok(())
    }
}
