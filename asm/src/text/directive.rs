//! The table of directives, and those that deal with symbols and options.

use std::ops::Range;

use rvkit_isa::Dialect;

use super::Parsed;
use super::assembler::{Assembler, Flow};
use super::cursor::{Cursor, lower_case};
use crate::diagnostic::Diagnostic;
use crate::items::{SectionKind, SymbolKind};
use crate::limits;
use crate::object::{Binding, Definition, SymbolId};
use crate::source::Span;
use crate::value::Term;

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
            b"ident" => {
                self.out.object.producer = Some(self.string(cursor)?.into_owned());
                Ok(())
            }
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

    fn symbol_operand(&mut self, cursor: &mut Cursor) -> Parsed<SymbolId> {
        let name = self.name(cursor)?;
        Ok(self.out.symbol(&name))
    }

    /// A name that is about to be defined, with its place.
    fn defined_name(&mut self, cursor: &mut Cursor) -> Parsed<(Vec<u8>, Span)> {
        cursor.skip_separator();
        let start = cursor.at;
        let name = self.name(cursor)?.into_owned();
        Ok((name, self.span(cursor, start..cursor.at)))
    }

    fn bind(&mut self, cursor: &mut Cursor, binding: Binding) -> Parsed<()> {
        loop {
            let id = self.symbol_operand(cursor)?;
            let symbol = &mut self.out.object[id];
            if binding == Binding::Local {
                self.sections.declared_local.insert(id);
            } else {
                symbol.is_temporary = false;
            }
            if (symbol.binding, binding) != (Binding::Weak, Binding::Global) {
                symbol.binding = binding;
            }
            if !cursor.has_operand() {
                return Ok(());
            }
        }
    }

    /// type = name ("@" | "%" | "#" | "STT_") kind
    fn symbol_type(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let symbol = self.symbol_operand(cursor)?;
        cursor.skip_separator();
        let before = *cursor;
        let word = cursor.skip_statement().to_ascii_lowercase();
        let word = String::from_utf8_lossy(&word);
        self.out.object[symbol].kind = match word
            .trim_matches(['@', '%', '"'])
            .trim_start_matches("stt_")
        {
            "function" | "func" => SymbolKind::Function,
            "object" | "tls_object" | "tls" | "common" | "gnu_unique_object" => SymbolKind::Object,
            "notype" => SymbolKind::Unknown,
            _ => return Err(self.unexpected(&before, "`@function` or `@object`")),
        };
        Ok(())
    }

    /// comm = name size [alignment]
    fn common(&mut self, cursor: &mut Cursor, is_local: bool) -> Parsed<()> {
        let (name, span) = self.defined_name(cursor)?;
        let size = self.bounded(cursor, limits::ZEROED_BYTES as u32)?;
        let natural = size.next_power_of_two().min(if is_local { 8 } else { 16 });
        let alignment = if cursor.has_operand() {
            self.bounded(cursor, 1 << limits::ALIGNMENT_LOG2)?
        } else {
            natural
        };
        let alignment = alignment.next_power_of_two();
        let is_repeat = self
            .out
            .find(&name)
            .filter(|&id| matches!(self.out.object[id].definition, Definition::Common { .. }));
        let id = is_repeat.map_or_else(|| self.new_symbol(&name, span), Ok)?;
        if is_local || self.sections.declared_local.contains(&id) {
            let previous = self.out.current;
            self.out.switch(".bss", 0, SectionKind::Zeroed.into());
            let aligned = self.out.align(alignment.ilog2(), None, i32::MAX);
            self.out.object[id].definition = self.out.position();
            let filled = aligned.and_then(|()| self.out.fill(size.into(), &[0]));
            self.out.current = previous;
            filled.map_err(|refusal| Diagnostic::error(span, refusal))?;
        } else {
            self.out.object[id].definition = Definition::Common { alignment };
            self.out.object[id].binding = Binding::Global;
        }
        let symbol = &mut self.out.object[id];
        (symbol.size, symbol.kind) = (symbol.size.max(size), SymbolKind::Object);
        Ok(())
    }

    /// RARS's `.extern name size` makes a global; GNU's `.extern name` says nothing new.
    fn external(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let mut ahead = *cursor;
        self.name(&mut ahead)?;
        if ahead.skip_separator().is_ascii_digit() {
            return self.common(cursor, false);
        }
        cursor.skip_statement();
        Ok(())
    }

    fn weak_reference(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let ((alias, span), target) = (self.defined_name(cursor)?, self.symbol_operand(cursor)?);
        if !self.out.object[target].is_defined() {
            self.out.object[target].binding = Binding::Weak;
        }
        self.define(&alias, span, Term::at(target), false)
    }

    fn equate(&mut self, cursor: &mut Cursor, directive: &[u8]) -> Parsed<()> {
        let start = cursor.at;
        let (name, span) = self.defined_name(cursor)?;
        let is_textual =
            directive == b"eqv" && (self.dialect == Dialect::Rars || cursor.skip_space() != b',');
        if is_textual {
            cursor.skip_separator();
            return self.define_text(cursor, &name, span);
        }
        if name == b"." {
            return self.org(cursor, start);
        }
        let value = self.expression(cursor)?;
        self.define(&name, span, value, matches!(directive, b"equ" | b"set"))
    }

    /// assignment = name ("=" | "==") expression
    pub fn assignment(
        &mut self,
        cursor: &mut Cursor,
        name: &[u8],
        range: Range<usize>,
    ) -> Parsed<()> {
        cursor.at += 1;
        let is_variable = !cursor.eat(b'=');
        if name == b"." {
            return self.org(cursor, range.start);
        }
        let (span, value) = (self.span(cursor, range), self.expression(cursor)?);
        self.define(name, span, value, is_variable)
    }

    pub fn define(
        &mut self,
        name: &[u8],
        span: Span,
        value: Term,
        is_variable: bool,
    ) -> Parsed<()> {
        let value = self.out.fold(value);
        let symbol = match self
            .out
            .find(name)
            .filter(|symbol| is_variable && self.variables.contains(symbol))
        {
            Some(old) if self.is_venus() => {
                let warning =
                    Diagnostic::warning(span, "in Venus this value also holds for the uses above");
                self.report(warning.related(self.out.object[old].span, "first defined here"));
                old
            }
            // A constant is folded into each use, so only a use from before its definition needs it kept.
            Some(old) if self.is_folded(old) => old,
            Some(old) => self.out.rebind(old),
            None => {
                let is_used_already = self.out.find(name).is_some();
                let symbol = self.new_symbol(name, span)?;
                if is_used_already {
                    self.used_early.insert(symbol);
                }
                symbol
            }
        };
        if is_variable {
            self.variables.insert(symbol);
        }
        self.out.set(symbol, value);
        Ok(())
    }

    fn is_folded(&self, symbol: SymbolId) -> bool {
        matches!(self.out.object[symbol].definition, Definition::Absolute(_))
            && !self.used_early.contains(&symbol)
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
