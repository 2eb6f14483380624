//! A place in assembly text, and the moves that every reader of it shares. There are no tokens:
//! what a character means depends on the operand that is expected.

use std::ops::Range;

use rvkit_isa::Reg;
use rvkit_source::FileId;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'t> {
    pub text: &'t [u8],
    pub at: usize,
    /// The line of `file` that this text is, or came from.
    pub line: u32,
    pub file: FileId,
    /// Whether offsets in `text` are offsets in `file`. In an expansion only the lines are.
    pub is_exact: bool,
    /// Whether `;` starts a comment. Otherwise it ends a statement.
    pub semicolon_comments: bool,
}

const NAME: u8 = 1;
const SPACE: u8 = 2;
/// Bytes at which skipping a statement has to look closer.
const SPECIAL: u8 = 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | 0x80.. => NAME,
            b' ' | b'\t' | 0x0b | 0x0c => SPACE,
            b'\n' | b'#' | b';' | b'/' | b'"' | b'\'' => SPECIAL,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

pub(crate) fn is_name_byte(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == NAME
}

pub(crate) fn is_space(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == SPACE
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t [u8], file: FileId) -> Cursor<'t> {
        Cursor { text, at: 0, line: 1, file, is_exact: true, semicolon_comments: false }
    }

    /// A cursor on text that was made from the lines that start at this one's.
    pub fn expansion<'u>(self, text: &'u [u8]) -> Cursor<'u> {
        let Cursor { line, file, semicolon_comments, .. } = self;
        Cursor { text, at: 0, line, file, is_exact: false, semicolon_comments }
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    /// The next byte. The text reads as if it ended in line ends.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    pub fn rest(&self) -> &'t [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    #[inline]
    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'t [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Skips blanks and `/* */` comments, and gives the byte after them.
    #[inline]
    pub fn skip_space(&mut self) -> u8 {
        loop {
            match self.peek() {
                byte if is_space(byte) => self.at += 1,
                b'/' if self.peek_at(1) == b'*' && self.skip_block_comment() => {}
                byte => return byte,
            }
        }
    }

    /// Says whether the comment is closed. One that is not is left for the parser to refuse.
    #[cold]
    pub fn skip_block_comment(&mut self) -> bool {
        let body = &self.rest()[2..];
        let Some(length) = memchr::memmem::find(body, b"*/") else { return false };
        self.line += memchr::memchr_iter(b'\n', &body[..length]).count() as u32;
        self.at += length + 4;
        true
    }

    /// Takes `byte`, if it comes next after any blanks.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.skip_space() == byte;
        // Not `+= usize::from(is_there)`: in release builds, rustc 1.95 deletes a comparison with a
        // constant that a branch consumes, though the sum needs it too.
        if is_there {
            self.at += 1;
        }
        is_there
    }

    /// Skips what lies between two operands, where RARS and Venus take commas for blanks.
    #[inline]
    pub fn skip_separator(&mut self) -> u8 {
        while self.eat(b',') {}
        self.peek()
    }

    /// Whether only a comment is left of this statement.
    #[inline]
    pub fn at_end(&mut self) -> bool {
        match self.skip_space() {
            b'\n' | b'#' | b';' => true,
            b'/' => self.peek_at(1) == b'/',
            _ => false,
        }
    }

    /// Whether another operand follows, at which the cursor then stands.
    #[inline]
    pub fn has_operand(&mut self) -> bool {
        self.skip_separator();
        !self.at_end()
    }

    /// A name, a number or nothing. Venus164's names may start with `@`.
    #[inline]
    pub fn word(&mut self) -> &'t [u8] {
        let start = self.at;
        self.at += usize::from(self.peek() == b'@');
        self.take_while(is_name_byte);
        self.text.get(start..self.at).unwrap_or_default()
    }

    /// Takes the next operand if it is an integer register.
    #[inline]
    pub fn register(&mut self) -> Option<Reg> {
        self.named_register(Reg::parse)
    }

    /// Takes the next operand if it is a floating-point register.
    pub fn float_register(&mut self) -> Option<Reg> {
        self.named_register(Reg::parse_float)
    }

    #[inline]
    fn named_register(&mut self, parse: impl Fn(&'t [u8]) -> Option<Reg>) -> Option<Reg> {
        self.skip_separator();
        let start = self.at;
        let register = parse(self.take_while(is_name_byte));
        if register.is_none() {
            self.at = start;
        }
        register
    }

    /// Skips any labels, and takes the mnemonic or directive after them.
    #[inline]
    pub fn keyword(&mut self) -> &'t [u8] {
        loop {
            self.skip_space();
            let word = self.word();
            let after = *self;
            if word.is_empty() || !self.eat(b':') {
                *self = after;
                return word;
            }
        }
    }

    /// Moves past a string or a character constant, or as much of one as the line has.
    pub fn skip_literal(&mut self) {
        let quote = self.peek();
        self.at += 1;
        while !matches!(self.peek(), b'\n') {
            let byte = self.peek();
            self.at += if byte == b'\\' && self.peek_at(1) != b'\n' { 2 } else { 1 };
            if quote == b'\'' {
                // GNU as needs no closing quote.
                self.take_while(|byte| byte.is_ascii_digit() || byte >= 0x80);
                self.at += usize::from(self.peek() == quote);
                return;
            }
            if byte == quote {
                return;
            }
        }
    }

    /// Moves to the end of this statement, and gives what was passed, less trailing blanks.
    #[inline]
    pub fn skip_statement(&mut self) -> &'t [u8] {
        let start = self.at;
        loop {
            self.take_while(|byte| CLASSES[usize::from(byte)] != SPECIAL);
            match (self.peek(), self.peek_at(1)) {
                (b'"' | b'\'', _) => self.skip_literal(),
                (b'/', b'*') if !self.skip_block_comment() => self.at = self.text.len(),
                (b'/', b'*') => {}
                (b'/', next) if next != b'/' => self.at += 1,
                _ => return self.text.get(start..self.at).unwrap_or_default().trim_ascii_end(),
            }
        }
    }

    /// Moves to the end of the line, and gives what was passed.
    pub fn skip_line(&mut self) -> &'t [u8] {
        let rest = self.rest();
        let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// From the end of a statement, moves to the start of the next.
    #[inline]
    pub fn next_statement(&mut self) {
        match self.peek() {
            b'\n' => self.line += 1,
            b';' if !self.semicolon_comments => {}
            _ => {
                self.skip_line();
                self.line += 1;
            }
        }
        self.at += 1;
    }

    /// The word, literal or character here, to point at.
    pub fn token(mut self) -> Range<usize> {
        let start = self.at.min(self.text.len());
        match self.peek() {
            b'\n' => return start..start,
            b'"' | b'\'' => self.skip_literal(),
            _ if self.word().is_empty() => self.at += 1,
            _ => {}
        }
        start..self.at
    }

    /// From `start` to here, less trailing blanks.
    pub fn since(&self, start: usize) -> Range<usize> {
        let passed = self.text.get(start..self.at).unwrap_or_default();
        start..start + passed.trim_ascii_end().len()
    }
}

/// `word` in lower case, or nothing if it is longer than any keyword.
pub(crate) fn lower_case<'b>(word: &[u8], buffer: &'b mut [u8; 24]) -> &'b [u8] {
    let Some(copy) = buffer.get_mut(..word.len()) else { return &[] };
    copy.copy_from_slice(word);
    copy.make_ascii_lowercase();
    copy
}
