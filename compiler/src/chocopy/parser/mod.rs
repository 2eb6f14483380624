//! Recursive descent over the grammar of the manual's chapter 4.
//!
//! After an error the parser drops the rest of the line, and goes on with the block under it.

mod declaration;
mod expression;
mod statement;

use rvkit_asm::diagnostic::Diagnostic;
use rvkit_asm::source::{FileId, SourceMap, Span};

use super::ast::{Name, Program};
use super::lexer::lex;
use super::token::{Token, TokenKind};
use declaration::Context;

/// How deep blocks and brackets may nest.
const MAX_NESTING: u32 = 200;
/// How many operators may lie on one path down an expression, as in `a + b + c + ...`.
const MAX_HEIGHT: u32 = 1000;
/// How many tokens are searched for the bracket that a faulty line leaves open.
const MAX_LOOKAHEAD: usize = 1000;

/// Parses a file, or gives all its syntax errors.
pub fn parse(sources: &SourceMap, file: FileId) -> Result<Program, Vec<Diagnostic>> {
    let text = sources[file].bytes();
    let lexed = lex(text, file);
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
    if parser.errors.is_empty() {
        let span = Span::new(file, 0..text.len());
        let (declarations, statements) = (body.declarations, body.statements);
        Ok(Program { declarations, statements, comments: lexed.comments, span })
    } else {
        parser.errors.sort_by_key(|error| error.span);
        Err(parser.errors)
    }
}

/// Proof that an error has been recorded.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'a> {
    text: &'a [u8],
    tokens: &'a [Token],
    at: usize,
    /// The latest token that had any text.
    last: Span,
    nesting: u32,
    /// Opening less closing brackets so far on this line.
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
            let message = format!("this is nested more than {MAX_NESTING} deep");
            return Err(self.report(Diagnostic::error(self.token().span, message)));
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
        self.report(match (kind, self.peek_second()) {
            (TokenKind::Reserved, _) => {
                error.note(format!("{found} is reserved: Python has it, but ChocoPy does not"))
            }
            (TokenKind::Newline, _) if self.open_brackets > 0 => {
                error.note("brackets must close on the line where they open")
            }
            (TokenKind::Assign, _) if self.follows_operator() => {
                error.help("there is no `+=` or the like: write `x = x + 1`")
            }
            (TokenKind::Assign, _) if wanted != "a name" => {
                error.help("an assignment is a statement; to compare, use `==`")
            }
            _ => error,
        })
    }

    fn follows_operator(&self) -> bool {
        let previous = self.tokens[self.at.saturating_sub(1)];
        matches!(previous.kind, TokenKind::Operator(_))
            && previous.span.end == self.token().span.start
    }

    /// Drops the rest of a line, with the lines after it that only close its brackets.
    fn skip_line(&mut self) {
        self.skip_to_next_line();
        let (resume, mut indents) = (self.at, 0);
        while self.open_brackets > 0 {
            while let kind @ (TokenKind::Indent | TokenKind::Dedent) = self.peek() {
                indents += if kind == TokenKind::Indent { 1 } else { -1 };
                self.advance();
            }
            let before = self.open_brackets;
            let ended_open = self.continues_bracketed_text();
            self.skip_to_next_line();
            let continues = ended_open || self.open_brackets < before;
            if indents < 0 || !continues || self.at - resume > MAX_LOOKAHEAD {
                self.at = resume;
                return;
            }
        }
        while indents > 0 && self.eat(TokenKind::Dedent).is_some() {
            indents -= 1;
        }
        if indents > 0 {
            self.skip_blocks(indents);
        }
    }

    /// Whether the coming line reads as items of a list that an earlier line opened.
    fn continues_bracketed_text(&self) -> bool {
        let line = self.tokens[self.at..].iter().take_while(|t| t.kind != TokenKind::Newline);
        let last = line.last().map(|token| token.kind);
        let next_line = self.tokens[self.at..].iter().skip_while(|t| t.kind != TokenKind::Newline);
        let opener = next_line.map(|token| token.kind).find(|kind| {
            !matches!(kind, TokenKind::Newline | TokenKind::Indent | TokenKind::Dedent)
        });
        matches!(last, Some(TokenKind::Comma | TokenKind::Operator(_)))
            || matches!(opener, Some(TokenKind::CloseParen | TokenKind::CloseBracket))
    }

    fn skip_to_next_line(&mut self) {
        while !matches!(self.peek(), TokenKind::Newline | TokenKind::End) {
            self.advance();
        }
        self.advance();
    }

    /// Drops tokens until `open` indented blocks have ended.
    fn skip_blocks(&mut self, mut open: i64) {
        while open > 0 && self.peek() != TokenKind::End {
            open += i64::from(self.peek() == TokenKind::Indent);
            open -= i64::from(self.peek() == TokenKind::Dedent);
            self.advance();
        }
    }
}
