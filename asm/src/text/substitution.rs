//! Names that stand for text: RARS's `.eqv` and Venus's `#define`.

use rvkit_source::Span;

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::Cursor;
use super::expansion::rewrite_words;
use super::literal::parse_number;

impl Assembler<'_, '_> {
    /// Makes `name` stand for the rest of the statement.
    pub fn define_text(&mut self, cursor: &mut Cursor, name: &[u8], span: Span) -> Parsed<()> {
        let (start, mut ahead) = (cursor.at, *cursor);
        let text = ahead.skip_statement();
        // As a symbol, a number also works where no text is substituted, and messages can point at
        // it.
        if parse_number(text.strip_prefix(b"-").unwrap_or(text)).is_some()
            && !name.starts_with(b".")
        {
            let value = self.expression(cursor)?;
            self.macros.texts.remove(name);
            return self.define(name, span, value, true);
        }
        *cursor = ahead;
        let text = self.with_texts(text).unwrap_or_else(|| text.to_vec());
        self.charge_expansion(cursor, start, text.len() as u64)?;
        self.macros.texts.insert(name.to_vec(), text);
        Ok(())
    }

    /// `None` if `text` names no text.
    fn with_texts(&self, text: &[u8]) -> Option<Vec<u8>> {
        let mut has_changed = false;
        let text = rewrite_words(text, |word, out| {
            let found = self.macros.texts.get(word);
            has_changed |= found.is_some();
            out.extend_from_slice(found.map_or(word, Vec::as_slice));
        });
        has_changed.then_some(text)
    }

    /// Assembles the statement with its texts put in, if it names any, and says whether it does.
    pub fn substitute(&mut self, cursor: &mut Cursor, word: &[u8], start: usize) -> Parsed<bool> {
        let reads_on = [&b".eqv"[..], b".macro", b".rept", b".irp", b".if", b".else"]
            .iter()
            .any(|prefix| word.starts_with(prefix));
        if self.macros.texts.is_empty() || reads_on {
            return Ok(false);
        }
        let mut end = Cursor { at: start, ..*cursor };
        let Some(text) = self.with_texts(end.skip_statement()) else { return Ok(false) };
        let mut statement = cursor.expansion(&text);
        *cursor = end;
        self.charge_expansion(cursor, start, text.len().saturating_sub(end.at - start) as u64)?;
        self.statement(&mut statement, false)?;
        self.end_of_statement(&mut statement).map(|()| true)
    }
}
