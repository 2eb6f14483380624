//! Splits Smpl source into tokens.

use rvkit_source::{Diagnostic, FileId, SourceMap, Span};

use super::ast::{Operator, Relation};
use crate::frontend::{Recovered, text_of};

/// A token and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

/// The kinds of token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Number,
    Comment,
    Main,
    Var,
    Array,
    Function,
    Void,
    Procedure,
    Let,
    Call,
    If,
    Then,
    Else,
    Fi,
    While,
    Do,
    Od,
    Return,
    Operator(Operator),
    Relation(Relation),
    Arrow,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Comma,
    Semicolon,
    Period,
    /// Characters that start no token.
    Stray,
    End,
}

const KEYWORDS: [(&str, TokenKind); 16] = [
    ("main", TokenKind::Main),
    ("var", TokenKind::Var),
    ("array", TokenKind::Array),
    ("function", TokenKind::Function),
    ("void", TokenKind::Void),
    ("procedure", TokenKind::Procedure),
    ("let", TokenKind::Let),
    ("call", TokenKind::Call),
    ("if", TokenKind::If),
    ("then", TokenKind::Then),
    ("else", TokenKind::Else),
    ("fi", TokenKind::Fi),
    ("while", TokenKind::While),
    ("do", TokenKind::Do),
    ("od", TokenKind::Od),
    ("return", TokenKind::Return),
];

/// Longer symbols come first, so that the longest match wins.
const SYMBOLS: [(&str, TokenKind); 20] = [
    ("<-", TokenKind::Arrow),
    ("==", TokenKind::Relation(Relation::Equal)),
    ("!=", TokenKind::Relation(Relation::NotEqual)),
    ("<=", TokenKind::Relation(Relation::LessOrEqual)),
    (">=", TokenKind::Relation(Relation::GreaterOrEqual)),
    ("<", TokenKind::Relation(Relation::Less)),
    (">", TokenKind::Relation(Relation::Greater)),
    ("+", TokenKind::Operator(Operator::Add)),
    ("-", TokenKind::Operator(Operator::Subtract)),
    ("*", TokenKind::Operator(Operator::Multiply)),
    ("/", TokenKind::Operator(Operator::Divide)),
    ("(", TokenKind::OpenParen),
    (")", TokenKind::CloseParen),
    ("[", TokenKind::OpenBracket),
    ("]", TokenKind::CloseBracket),
    ("{", TokenKind::OpenBrace),
    ("}", TokenKind::CloseBrace),
    (",", TokenKind::Comma),
    (";", TokenKind::Semicolon),
    (".", TokenKind::Period),
];

impl TokenKind {
    /// The text of a keyword or a symbol.
    pub fn spelling(self) -> Option<&'static str> {
        KEYWORDS.iter().chain(&SYMBOLS).find(|(_, kind)| *kind == self).map(|(text, _)| *text)
    }

    /// Whether this is a reserved word.
    pub fn is_keyword(self) -> bool {
        KEYWORDS.iter().any(|(_, kind)| *kind == self)
    }

    /// Whether a routine's heading starts with this.
    pub fn starts_routine(self) -> bool {
        matches!(self, TokenKind::Function | TokenKind::Void | TokenKind::Procedure)
    }

    /// The word for this kind in a listing of tokens.
    pub fn category(self) -> &'static str {
        match self {
            TokenKind::Name => "name",
            TokenKind::Number => "number",
            TokenKind::Comment => "comment",
            TokenKind::Stray => "stray",
            TokenKind::End => "end",
            _ if self.is_keyword() => "keyword",
            _ => "symbol",
        }
    }
}

/// All that the lexer finds in a file.
pub struct Lexed {
    /// Comments included, with [`TokenKind::End`] last.
    pub tokens: Vec<Token>,
    /// A [`TokenKind::Stray`] has no error here. The parser reports it, and can say what it
    /// expected.
    pub errors: Vec<Diagnostic>,
}

/// Fails only for a file that is too large; other errors are among what is found.
pub fn lex(sources: &SourceMap, file: FileId) -> Result<Lexed, Vec<Diagnostic>> {
    let bytes = text_of(&sources[file])?;
    let (mut tokens, mut errors) = (Vec::new(), Vec::new());
    let mut end = 0;
    loop {
        let start = end + run(&bytes[end..], |byte| byte.is_ascii_whitespace());
        if start == bytes.len() {
            tokens.push(Token { kind: TokenKind::End, span: Span::new(file, end..end) });
            return Ok(Lexed { tokens, errors });
        }
        let (kind, length) = first_token(&bytes[start..]);
        end = start + length;
        let span = Span::new(file, start..end);
        if kind == TokenKind::Name && !bytes[start..end].iter().all(u8::is_ascii_alphanumeric) {
            errors.push(Diagnostic::error(span, "a name holds only ASCII letters and digits"));
        }
        tokens.push(Token { kind, span });
    }
}

fn first_token(text: &[u8]) -> (TokenKind, usize) {
    // Take `my_name` as one token, so that it gets one clear error and not several.
    let in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    match text {
        [b'#', ..] | [b'/', b'/', ..] => (TokenKind::Comment, run(text, |byte| byte != b'\n')),
        [b'0'..=b'9', ..] => (TokenKind::Number, run(text, |byte| byte.is_ascii_digit())),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
            let word = &text[..run(text, in_name)];
            let keyword = KEYWORDS.iter().find(|(keyword, _)| keyword.as_bytes() == word);
            (keyword.map_or(TokenKind::Name, |&(_, kind)| kind), word.len())
        }
        [b':', b'=', ..] => (TokenKind::Stray, 2),
        _ => match SYMBOLS.iter().find(|(symbol, _)| text.starts_with(symbol.as_bytes())) {
            Some(&(symbol, kind)) => (kind, symbol.len()),
            None => (TokenKind::Stray, run(text, |byte| !byte.is_ascii()).max(1)),
        },
    }
}

/// How many bytes at the start of `text` satisfy `belongs`.
fn run(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| belongs(byte)).count()
}

/// Each token of a file under the name of its category, or the file's lexical errors.
pub(crate) fn categorized_tokens(
    sources: &SourceMap,
    file: FileId,
) -> Result<Vec<(&'static str, Span)>, Vec<Diagnostic>> {
    let Lexed { tokens, mut errors } = lex(sources, file)?;
    let strays = tokens.iter().filter(|token| token.kind == TokenKind::Stray);
    errors.extend(strays.map(|token| Diagnostic::error(token.span, "this starts no token")));
    let code = tokens.iter().filter(|token| token.kind != TokenKind::Comment);
    Recovered::new(code.map(|token| (token.kind.category(), token.span)).collect(), errors)
        .into_result()
}
