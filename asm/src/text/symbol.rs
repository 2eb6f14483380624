//! The directives that define and describe symbols.

use std::ops::Range;

use rvkit_source::{Diagnostic, Span};

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::Cursor;
use crate::builder::SectionKey;
use crate::items::{SectionKind, SymbolKind};
use crate::limits;
use crate::object::{Binding, Definition, SymbolId};
use crate::value::Term;

impl Assembler<'_, '_> {
    pub fn symbol_operand(&mut self, cursor: &mut Cursor) -> Parsed<SymbolId> {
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

    pub fn bind(&mut self, cursor: &mut Cursor, binding: Binding) -> Parsed<()> {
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
    pub fn symbol_type(&mut self, cursor: &mut Cursor) -> Parsed<()> {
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
    pub fn common(&mut self, cursor: &mut Cursor, is_local: bool) -> Parsed<()> {
        self.common_aligned(cursor, is_local, if is_local { 8 } else { 16 })
    }

    /// Unless the directive gives an alignment, it follows the size, up to `strictest`.
    fn common_aligned(
        &mut self,
        cursor: &mut Cursor,
        is_local: bool,
        strictest: u32,
    ) -> Parsed<()> {
        let (name, span) = self.defined_name(cursor)?;
        let size = self.bounded(cursor, limits::ZEROED_BYTES as u32)?;
        let natural = size.next_power_of_two().min(strictest);
        let alignment =
            self.bounded_or(cursor, 1 << limits::ALIGNMENT_LOG2, natural)?.next_power_of_two();
        let is_repeat = self
            .out
            .find(&name)
            .filter(|&id| matches!(self.out.object[id].definition, Definition::Common { .. }));
        let id = is_repeat.map_or_else(|| self.new_symbol(&name, span), Ok)?;
        if is_local || self.sections.declared_local.contains(&id) {
            let previous = self.out.current;
            self.out.switch(SectionKey::plain(".bss"), SectionKind::Zeroed.into());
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
    pub fn external(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let mut ahead = *cursor;
        self.name(&mut ahead)?;
        if ahead.skip_separator().is_ascii_digit() {
            // The linker packs the unaligned ones into the dialect's own area for them.
            let is_packed = self.dialect.memory_map().externs.is_some();
            return self.common_aligned(cursor, false, if is_packed { 1 } else { 16 });
        }
        cursor.skip_statement();
        Ok(())
    }

    pub fn weak_reference(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let ((alias, span), target) = (self.defined_name(cursor)?, self.symbol_operand(cursor)?);
        if !self.out.object[target].is_defined() {
            self.out.object[target].binding = Binding::Weak;
        }
        self.define(&alias, span, Term::at(target), false)
    }

    pub fn equate(&mut self, cursor: &mut Cursor, directive: &[u8]) -> Parsed<()> {
        let start = cursor.at;
        let (name, span) = self.defined_name(cursor)?;
        let is_textual =
            directive == b"eqv" && (self.syntax.eqv_is_text || cursor.skip_space() != b',');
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
            Some(old) if self.syntax.last_definition_wins => {
                let warning =
                    Diagnostic::warning(span, "in Venus this value also holds for the uses above");
                self.report(warning.related(self.out.object[old].span, "first defined here"));
                old
            }
            // Each use of a constant is replaced by its value, so the symbol can be given a new
            // one, unless a use came before its definition.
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
}
