//! Labels, where they are defined.

use rvkit_source::{Diagnostic, Span};

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::{Cursor, is_name_byte};
use crate::object::{Definition, SymbolId, known};

/// What `1b` and `1f` stand for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NumericLabel {
    pub last: Option<SymbolId>,
    pub next: Option<SymbolId>,
}

impl Assembler<'_, '_> {
    pub fn quoted_label(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let before = *cursor;
        let name = self.name(cursor)?;
        let span = self.span(cursor, cursor.since(before.at));
        if cursor.eat(b':') {
            self.label(&name, span)
        } else {
            Err(self.unexpected(&before, "an instruction"))
        }
    }

    /// Defines a label such as `my-end:`, if there is one at `start`, and says whether there is.
    pub fn hyphenated_label(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<bool> {
        let mut ahead = Cursor { at: start, ..*cursor };
        let name = ahead.take_while(|byte| is_name_byte(byte) || byte == b'-');
        let span = self.span(cursor, start..ahead.at);
        if !ahead.eat(b':') {
            return Ok(false);
        }
        if !self.syntax.has_loose_labels {
            let error = Diagnostic::error(span, "a label cannot hold `-`, which subtracts");
            return Err(error.help("use `_`, here and wherever the label is used").into());
        }
        *cursor = ahead;
        self.label(name, span).map(|()| true)
    }

    pub fn label(&mut self, name: &[u8], span: Span) -> Parsed<()> {
        let symbol = if name.first().is_some_and(u8::is_ascii_digit) {
            let number = str::from_utf8(name).ok().and_then(|digits| digits.parse().ok());
            let number = number
                .ok_or_else(|| Diagnostic::error(span, "a label cannot start with a digit"))?;
            let label = self.numeric_labels.entry(number).or_default();
            let symbol = label
                .next
                .take()
                .unwrap_or_else(|| self.out.object.add_symbol(b"", Definition::Undefined));
            *label.last.insert(symbol)
        } else {
            self.new_symbol(name, span)?
        };
        let position = self.out.position();
        self.out.object[symbol].definition = position;
        if self
            .fresh_labels
            .last()
            .is_some_and(|&last| self.out.object[last].definition != position)
        {
            self.fresh_labels.clear();
        }
        self.fresh_labels.push(symbol);
        Ok(())
    }

    /// The symbol that is being defined at `span`.
    pub fn new_symbol(&mut self, name: &[u8], span: Span) -> Parsed<SymbolId> {
        let id = self.out.symbol(name);
        let symbol = &mut self.out.object[id];
        if !symbol.is_defined() {
            symbol.span = span;
            return Ok(id);
        }
        let error = Diagnostic::error(span, format!("`{}` is defined twice", name.escape_ascii()));
        Err(Box::new(match known(symbol.span) {
            Some(first) if first == span => error.help(
                "a label that is repeated needs a new name each time, such as `1:` or `name\\@:`",
            ),
            Some(first) => error.related(first, "first defined here"),
            None => error,
        }))
    }
}
