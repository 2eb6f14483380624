//! The tokens of ChocoPy.

use rvkit_source::Span;

use super::ast::BinaryOp;

/// A token. Its text is what lies under its span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

/// What a [`Token`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    Integer,
    String,
    Operator(BinaryOp),
    Class,
    Def,
    Elif,
    Else,
    False,
    For,
    Global,
    If,
    In,
    None,
    Nonlocal,
    Not,
    Pass,
    Return,
    True,
    While,
    /// A Python keyword that ChocoPy has no use for.
    Reserved,
    Assign,
    Arrow,
    Colon,
    Comma,
    Dot,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    Newline,
    Indent,
    Dedent,
    End,
    /// Text that the lexer has already reported.
    Invalid,
}

impl TokenKind {
    /// The keyword that `word` is, or else an identifier.
    pub(super) fn of_word(word: &[u8]) -> TokenKind {
        match word {
            b"and" => TokenKind::Operator(BinaryOp::And),
            b"or" => TokenKind::Operator(BinaryOp::Or),
            b"is" => TokenKind::Operator(BinaryOp::Is),
            b"class" => TokenKind::Class,
            b"def" => TokenKind::Def,
            b"elif" => TokenKind::Elif,
            b"else" => TokenKind::Else,
            b"False" => TokenKind::False,
            b"for" => TokenKind::For,
            b"global" => TokenKind::Global,
            b"if" => TokenKind::If,
            b"in" => TokenKind::In,
            b"None" => TokenKind::None,
            b"nonlocal" => TokenKind::Nonlocal,
            b"not" => TokenKind::Not,
            b"pass" => TokenKind::Pass,
            b"return" => TokenKind::Return,
            b"True" => TokenKind::True,
            b"while" => TokenKind::While,
            b"as" | b"assert" | b"async" | b"await" | b"break" | b"continue" | b"del"
            | b"except" | b"finally" | b"from" | b"import" | b"lambda" | b"raise" | b"try"
            | b"with" | b"yield" => TokenKind::Reserved,
            _ => TokenKind::Identifier,
        }
    }

    /// The operator or delimiter that `text` starts with, and its length.
    pub(super) fn of_punctuation(text: &[u8]) -> Option<(TokenKind, usize)> {
        use TokenKind::Operator;
        Some(match text {
            [b'-', b'>', ..] => (TokenKind::Arrow, 2),
            [b'/', b'/', ..] => (Operator(BinaryOp::Div), 2),
            [b'=', b'=', ..] => (Operator(BinaryOp::Eq), 2),
            [b'!', b'=', ..] => (Operator(BinaryOp::Ne), 2),
            [b'<', b'=', ..] => (Operator(BinaryOp::Le), 2),
            [b'>', b'=', ..] => (Operator(BinaryOp::Ge), 2),
            [b'<', ..] => (Operator(BinaryOp::Lt), 1),
            [b'>', ..] => (Operator(BinaryOp::Gt), 1),
            [b'+', ..] => (Operator(BinaryOp::Add), 1),
            [b'-', ..] => (Operator(BinaryOp::Sub), 1),
            [b'*', ..] => (Operator(BinaryOp::Mul), 1),
            [b'%', ..] => (Operator(BinaryOp::Mod), 1),
            [b'=', ..] => (TokenKind::Assign, 1),
            [b':', ..] => (TokenKind::Colon, 1),
            [b',', ..] => (TokenKind::Comma, 1),
            [b'.', ..] => (TokenKind::Dot, 1),
            [b'(', ..] => (TokenKind::OpenParen, 1),
            [b')', ..] => (TokenKind::CloseParen, 1),
            [b'[', ..] => (TokenKind::OpenBracket, 1),
            [b']', ..] => (TokenKind::CloseBracket, 1),
            _ => return None,
        })
    }

    /// The kind's family, as a listing of tokens names it.
    pub fn category(self) -> &'static str {
        use TokenKind::*;
        match self {
            Identifier => "identifier",
            Integer => "integer",
            String => "string",
            Operator(BinaryOp::And | BinaryOp::Or | BinaryOp::Is) => "keyword",
            Class | Def | Elif | Else | False | For | Global | If | In | None | Nonlocal | Not
            | Pass | Return | True | While | Reserved => "keyword",
            Operator(_) => "operator",
            Assign | Arrow | Colon | Comma | Dot | OpenParen | CloseParen | OpenBracket
            | CloseBracket => "delimiter",
            Newline => "newline",
            Indent => "indent",
            Dedent => "dedent",
            End => "end",
            Invalid => "invalid",
        }
    }
}
