//! Text to tokens, a line at a time, with indentation made explicit (manual, chapter 3).

use std::ops::Range;

use rvkit_source::{Diagnostic, FileId, SourceMap, Span};

use super::token::{Token, TokenKind};
use crate::frontend::{indentation, text_of};

/// All that the lexer finds in a file.
#[derive(Debug, Default)]
pub(super) struct Lexed {
    /// Ends with [`TokenKind::End`]; every line ends with a newline, and every indent is closed.
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    pub errors: Vec<Diagnostic>,
}

/// Fails only for a file that is too large; other errors are among what is found.
pub(super) fn lex(sources: &SourceMap, file: FileId) -> Result<Lexed, Vec<Diagnostic>> {
    let text = text_of(&sources[file])?;
    let margin = 0..1;
    let mut lexer = Lexer { text, file, at: 0, levels: vec![margin], out: Lexed::default() };
    while lexer.at < text.len() {
        lexer.line();
    }
    lexer.at = text.len();
    for _ in 1..lexer.levels.len() {
        lexer.push(TokenKind::Dedent, lexer.at);
    }
    lexer.push(TokenKind::End, lexer.at);
    Ok(lexer.out)
}

/// The characters that a valid string token stands for.
pub(super) fn string_value(token: &[u8]) -> String {
    let mut bytes = token[1..token.len() - 1].iter();
    let mut value = String::new();
    while let Some(&byte) = bytes.next() {
        let escaped = if byte == b'\\' { bytes.next().copied().and_then(unescape) } else { None };
        value.push(escaped.unwrap_or(byte).into());
    }
    value
}

fn unescape(letter: u8) -> Option<u8> {
    match letter {
        b'n' => Some(b'\n'),
        b't' => Some(b'\t'),
        b'"' | b'\\' => Some(letter),
        _ => None,
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

struct Lexer<'a> {
    text: &'a [u8],
    file: FileId,
    at: usize,
    /// For each open block, the columns at which its lines may start. That is one column, until a
    /// badly indented line is reported and added, so that the lines under it are not reported too.
    levels: Vec<Range<usize>>,
    out: Lexed,
}

impl Lexer<'_> {
    fn line(&mut self) {
        let start = self.at;
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\x0c'));
        let has_code = !matches!(self.peek(), b'#' | b'\n');
        if has_code {
            self.indentation(start);
        }
        while !matches!(self.peek(), b'#' | b'\n') {
            self.token();
            self.skip_while(|byte| matches!(byte, b' ' | b'\t'));
        }
        if has_code && let Some(last) = self.out.tokens.last() {
            let span = Span { start: last.span.end, ..last.span };
            self.out.tokens.push(Token { kind: TokenKind::Newline, span });
        }
        if self.peek() == b'#' {
            let start = self.at;
            self.skip_while(|byte| byte != b'\n');
            self.out.comments.push(self.span_from(start));
        }
        self.at += 1;
    }

    fn indentation(&mut self, start: usize) {
        let column = indentation(&self.text[start..self.at]);
        if self.levels.last().is_some_and(|level| column >= level.end) {
            self.levels.push(column..column + 1);
            return self.push(TokenKind::Indent, start);
        }
        while let [.., outer, inner] = &mut self.levels[..]
            && column < inner.start
        {
            if column >= outer.end {
                inner.start = column;
                let message = "this line's indentation matches no enclosing block";
                let error = Diagnostic::error(self.span_from(start), message);
                return self.out.errors.push(error.help("line it up with the block that it is in"));
            }
            self.levels.pop();
            self.push(TokenKind::Dedent, self.at);
        }
    }

    fn token(&mut self) {
        let start = self.at;
        let scanned = match self.peek() {
            b'0'..=b'9' => self.integer(),
            b'"' => self.string(),
            byte if is_word_byte(byte) => Ok(TokenKind::of_word(self.skip_while(is_word_byte))),
            _ => match TokenKind::of_punctuation(&self.text[start..]) {
                Some((kind, length)) => {
                    self.at += length;
                    Ok(kind)
                }
                None => Err(self.stray()),
            },
        };
        match scanned {
            Ok(kind) => self.push(kind, start),
            Err(error) => {
                // What follows on the line cannot be trusted to be read as it was meant.
                self.skip_while(|byte| byte != b'\n');
                self.out.errors.push(error);
                self.push(TokenKind::Invalid, start);
            }
        }
    }

    fn integer(&mut self) -> Result<TokenKind, Diagnostic> {
        let start = self.at;
        self.skip_while(|byte| byte.is_ascii_digit());
        let digits = String::from_utf8_lossy(&self.text[start..self.at]);
        let span = self.span_from(start);
        if let [b'.', b'0'..=b'9', ..] = self.text[self.at..] {
            Err(Diagnostic::error(span, "ChocoPy has no floating-point numbers"))
        } else if digits.len() > 1 && digits.starts_with('0') {
            let bare = digits[..digits.len() - 1].trim_start_matches('0').len() + 1;
            let error = Diagnostic::error(span, "an integer cannot start with 0");
            Err(error.fix(span, &digits[digits.len() - bare..], "drop the leading zeros"))
        } else if digits.parse::<i32>().is_err() {
            let error = Diagnostic::error(span, "this integer is too large");
            Err(error.note("the largest literal is 2147483647"))
        } else {
            Ok(TokenKind::Integer)
        }
    }

    fn string(&mut self) -> Result<TokenKind, Diagnostic> {
        let start = self.at;
        if self.text[start..].starts_with(b"\"\"\"") {
            let body = &self.text[start + 3..];
            let length = body.windows(3).position(|window| window == b"\"\"\"");
            self.at = length.map_or(self.text.len(), |length| start + length + 6);
            let quotes = Span::new(self.file, start..start + 3);
            let error = Diagnostic::error(quotes, "ChocoPy has no triple-quoted strings");
            return Err(error.help("write documentation as `#` comments"));
        }
        self.at += 1;
        loop {
            self.skip_while(|byte| matches!(byte, b' '..=b'~' | b'\t') && !b"\"\\".contains(&byte));
            let here = Span::new(self.file, self.at..self.at + 1);
            match self.text[self.at..] {
                [b'"', ..] => {
                    self.at += 1;
                    return Ok(TokenKind::String);
                }
                [b'\\', letter, ..] if unescape(letter).is_some() => self.at += 2,
                [b'\\', ..] => {
                    let error = Diagnostic::error(here, "unknown escape in a string");
                    return Err(error.note(r#"the escapes are \", \\, \n and \t"#));
                }
                [] | [b'\n', ..] => {
                    let error = Diagnostic::error(self.span_from(start), "unterminated string");
                    return Err(error.help("close it with `\"` on the same line"));
                }
                _ => return Err(Diagnostic::error(here, "a string may hold only printable ASCII")),
            }
        }
    }

    /// The error for a character that starts no token.
    fn stray(&self) -> Diagnostic {
        let rest = &self.text[self.at..self.text.len().min(self.at + 4)];
        let valid = rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        let span = |length| Span::new(self.file, self.at..self.at + length);
        let message = match valid {
            Some(c) if c.is_ascii_graphic() => format!("unexpected character `{c}`"),
            Some(c) => format!("unexpected character U+{:04X}", u32::from(c)),
            None => format!("unexpected byte {:#04x}", self.peek()),
        };
        let error = Diagnostic::error(span(valid.map_or(1, char::len_utf8)), message);
        match rest {
            [b'&', b'&', ..] => error.fix(span(2), "and", "use `and`"),
            [b'|', b'|', ..] => error.fix(span(2), "or", "use `or`"),
            [b'!', ..] => error.fix(span(1), "not ", "use `not`"),
            [b'/', ..] => error.fix(span(1), "//", "integer division is `//`"),
            [b'\'', ..] => error.help("strings go in double quotes"),
            [b'{', ..] => {
                error.note("ChocoPy has no dictionaries or sets, and blocks are indented")
            }
            _ if matches!(valid, Some('“' | '”' | '‘' | '’')) => {
                error.help("strings go in straight double quotes")
            }
            [b';', ..] => error.help("put each statement on a line of its own"),
            _ => error,
        }
    }

    /// The next byte; the end of the file reads as the end of a line.
    fn peek(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(b'\n')
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) -> &[u8] {
        let start = self.at;
        self.at += self.text[start..].iter().take_while(|&&byte| wanted(byte)).count();
        &self.text[start..self.at]
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.file, start..self.at)
    }

    fn push(&mut self, kind: TokenKind, start: usize) {
        self.out.tokens.push(Token { kind, span: self.span_from(start) });
    }
}
