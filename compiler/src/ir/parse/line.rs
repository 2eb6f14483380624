//! A cursor over one line of the text form.

use std::str::FromStr;

use super::{ParseError, Result};
use crate::ir::print::is_name_byte;

/// What is left of a line.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    number: usize,
    rest: &'a str,
}

impl<'a> Line<'a> {
    /// The lines of `text` that hold more than a comment.
    pub fn all(text: &'a str) -> Vec<Line<'a>> {
        let lines =
            (1..).zip(text.lines()).map(|(number, rest)| Line { number, rest: rest.trim() });
        lines.filter(|line| !line.is_done()).collect()
    }

    pub fn error(&self, message: impl Into<String>) -> ParseError {
        ParseError { line: self.number, message: message.into() }
    }

    pub fn expected(&self, what: &str) -> ParseError {
        self.error(format!("expected {what}, found {:?}", self.rest))
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty() || self.starts_with(";")
    }

    pub fn finish(&self) -> Result<()> {
        if self.is_done() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    pub fn starts_with(&self, text: &str) -> bool {
        self.rest.starts_with(text)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    /// Takes the punctuation `text` if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        self.starts_with(text) && !self.take(text.len()).is_empty()
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The next word, which is empty before anything else.
    pub fn word(&mut self) -> &'a str {
        self.take(self.rest.bytes().take_while(|&byte| is_name_byte(byte)).count())
    }

    /// Takes `word` if it comes next.
    pub fn keyword(&mut self, word: &str) -> bool {
        self.attempt(|line| (line.word() == word).then_some(())).is_some()
    }

    /// Takes a word like `v12` if one comes next, and gives its number.
    pub fn numbered(&mut self, prefix: &str) -> Option<u32> {
        self.attempt(|line| line.word().strip_prefix(prefix)?.parse().ok())
    }

    /// As [`Line::numbered`], for a number less than `limit`.
    pub fn numbered_below(&mut self, prefix: &str, limit: usize) -> Option<u32> {
        self.attempt(|line| line.numbered(prefix).filter(|&number| (number as usize) < limit))
    }

    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = read(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    pub fn integer<T: FromStr>(&mut self) -> Result<T> {
        let sign = usize::from(self.starts_with("-") || self.starts_with("+"));
        let digits = self.rest.bytes().skip(sign).take_while(u8::is_ascii_digit).count();
        let number = self.attempt(|line| line.take(sign + digits).parse().ok());
        number.ok_or_else(|| self.expected("a number"))
    }

    /// `offset = [ ("+" | "-") digits ]`
    pub fn offset(&mut self) -> Result<i32> {
        if self.starts_with("+") || self.starts_with("-") { self.integer() } else { Ok(0) }
    }

    /// `name = sigil (word | string)`
    pub fn name(&mut self, sigil: &str) -> Result<String> {
        self.expect(sigil)?;
        if self.starts_with("\"") { self.text() } else { Ok(self.word().to_owned()) }
    }

    pub fn text(&mut self) -> Result<String> {
        String::from_utf8(self.string()?).map_err(|_| self.error("a name must be UTF-8"))
    }

    /// Bytes in quotes, with the escapes of Rust's byte strings.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut rest = self.rest.strip_prefix('"').unwrap_or_default().as_bytes();
        loop {
            let (byte, length) = match rest {
                [b'"', after @ ..] => {
                    self.take(self.rest.len() - after.len());
                    return Ok(bytes);
                }
                [b'\\', b'x', high, low, ..] => {
                    let digit = |byte: &u8| char::from(*byte).to_digit(16);
                    let digits = digit(high).zip(digit(low));
                    let (high, low) = digits.ok_or_else(|| self.error("bad `\\x` escape"))?;
                    ((high * 16 + low) as u8, 4)
                }
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b'r', ..] => (b'\r', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', byte, ..] => (*byte, 2),
                [byte, ..] => (*byte, 1),
                [] => return Err(self.expected("a string in quotes")),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
    }

    /// `list = [ item { "," item } ] close`
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
