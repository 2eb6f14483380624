//! Recursive descent over the grammar of the manual's chapter 4.
//!
//! After an error the parser drops the rest of the line, and goes on with the block under it.

mod advice;
mod declaration;
mod expression;
mod recovery;
mod statement;

use rvkit_source::{Diagnostic, FileId, SourceMap, Span};

use super::ast::{Name, Program};
use super::lexer::lex;
use super::token::{Token, TokenKind};
use crate::frontend::{MAX_NESTING, Parsed, Recovered, Reported, nested_too_deep};
use declaration::Context;

/// How many operators may lie on one path down an expression, as in `a + b + c + ...`.
const MAX_HEIGHT: u32 = 1000;

/// Parses a file. The tree leaves out each line that has a syntax error.
pub fn parse(sources: &SourceMap, file: FileId) -> Recovered<Program> {
    let text = sources[file].bytes();
    let lexed = match lex(sources, file) {
        Ok(lexed) => lexed,
        Err(errors) => return Recovered::new(Program::default(), errors),
    };
    let mut parser = Parser {
        text,
        tokens: &lexed.tokens,
        at: 0,
        last: Span::new(file, 0..0),
        nesting: 0,
        open_brackets: 0,
        errors: lexed.errors,
    };
    let body = parser.body(Context::Program);
    let (declarations, statements) = (body.declarations, body.statements);
    let span = Span::new(file, 0..text.len());
    let program = Program { declarations, statements, comments: lexed.comments, span };
    Recovered::new(program, parser.errors)
}

struct Parser<'a> {
    text: &'a [u8],
    tokens: &'a [Token],
    at: usize,
    /// The last token taken, not counting line ends, indents and dedents.
    last: Span,
    nesting: usize,
    /// How many brackets this line has opened and not yet closed.
    open_brackets: i64,
    errors: Vec<Diagnostic>,
}

impl Parser<'_> {
    fn token(&self) -> Token {
        self.tokens[self.at]
    }

    fn peek(&self) -> TokenKind {
        self.token().kind
    }

    fn peek_second(&self) -> TokenKind {
        self.tokens.get(self.at + 1).map_or(TokenKind::End, |token| token.kind)
    }

    fn advance(&mut self) -> Span {
        let Token { kind, span } = self.token();
        match kind {
            TokenKind::End => return span,
            TokenKind::Newline | TokenKind::Indent | TokenKind::Dedent => {}
            _ => self.last = span,
        }
        match kind {
            TokenKind::OpenParen | TokenKind::OpenBracket => self.open_brackets += 1,
            TokenKind::CloseParen | TokenKind::CloseBracket => self.open_brackets -= 1,
            _ => {}
        }
        self.at += 1;
        span
    }

    fn eat(&mut self, kind: TokenKind) -> Option<Span> {
        (self.peek() == kind).then(|| self.advance())
    }

    fn expect(&mut self, kind: TokenKind, wanted: &str) -> Parsed<Span> {
        self.eat(kind).ok_or_else(|| self.unexpected(wanted))
    }

    fn name(&mut self, wanted: &str) -> Parsed<Name> {
        let span = self.expect(TokenKind::Identifier, wanted)?;
        Ok(Name { text: self.spelling(span), span, binding: None })
    }

    fn end_of_line(&mut self) -> Parsed<()> {
        self.expect(TokenKind::Newline, "the end of the line").map(drop)
    }

    fn spelling(&self, span: Span) -> String {
        String::from_utf8_lossy(&self.text[span.range()]).into_owned()
    }

    /// `[item [, item]*] close`, after the opening bracket.
    fn separated<T>(
        &mut self,
        close: TokenKind,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while self.eat(close).is_none() {
            if !items.is_empty() {
                let wanted =
                    if close == TokenKind::CloseParen { "`,` or `)`" } else { "`,` or `]`" };
                let comma = self.expect(TokenKind::Comma, wanted)?;
                if self.peek() == close {
                    let error = Diagnostic::error(comma, "ChocoPy allows no trailing comma");
                    return Err(self.report(error.fix(comma, "", "remove it")));
                }
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Runs `inner` one level deeper, within the limit that keeps recursion on the tree safe.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.report(nested_too_deep(self.token().span)));
        }
        self.nesting += 1;
        let result = inner(self);
        self.nesting -= 1;
        result
    }

    fn report(&mut self, error: Diagnostic) -> Reported {
        self.errors.push(error);
        Reported
    }

    /// Reports that the next token is not what was `wanted`.
    fn unexpected(&mut self, wanted: &str) -> Reported {
        self.unexpected_with(wanted, |error| error)
    }

    fn unexpected_with(
        &mut self,
        wanted: &str,
        explain: impl FnOnce(Diagnostic) -> Diagnostic,
    ) -> Reported {
        let Token { kind, span } = self.token();
        let found = match kind {
            TokenKind::Invalid => return Reported,
            TokenKind::Newline => "the end of the line".into(),
            TokenKind::String => "a string".into(),
            _ => format!("`{}`", self.spelling(span)),
        };
        let error = explain(Diagnostic::error(span, format!("expected {wanted}, found {found}")));
        self.report(self.advise(error, wanted))
    }
}
