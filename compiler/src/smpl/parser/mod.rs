//! Recursive descent over the union of the course's two grammars.
//!
//! After an error the parser skips to the next statement or declaration, and stays quiet until it
//! has accepted a few tokens again.

mod declaration;
mod expression;
mod statement;

use rvkit_source::{Diagnostic, FileId, SourceMap, Span};

use super::ast::{Name, Program};
use super::lexer::{Lexed, Token, TokenKind as T, lex};
use crate::frontend::{MAX_NESTING, Parsed, Recovered, Reported, nested_too_deep};

const RELATIONS: &str = "`==`, `!=`, `<`, `<=`, `>` or `>=`";

/// The tree of `file` with its names unresolved. It leaves out what has a syntax error.
pub fn parse(sources: &SourceMap, file: FileId) -> Recovered<Program> {
    let Lexed { mut tokens, errors } = match lex(sources, file) {
        Ok(lexed) => lexed,
        Err(errors) => return Recovered::new(Program::default(), errors),
    };
    tokens.retain(|token| token.kind != T::Comment);
    let mut parser = Parser { sources, tokens, next: 0, depth: 0, quiet_until: 0, errors };
    let program = parser.program();
    Recovered::new(program, parser.errors)
}

struct Parser<'a> {
    sources: &'a SourceMap,
    tokens: Vec<Token>,
    next: usize,
    depth: usize,
    /// Errors before the token with this index are not reported, as the last error likely caused
    /// them.
    quiet_until: usize,
    errors: Vec<Diagnostic>,
}

impl Parser<'_> {
    fn name(&mut self) -> Parsed<Name> {
        if self.peek() != T::Name {
            return Err(self.expected("a name"));
        }
        let span = self.advance().span;
        Ok(Name { text: self.text(span), span })
    }

    fn number(&mut self) -> Parsed<i32> {
        if self.peek() != T::Number {
            return Err(self.expected("a number"));
        }
        let span = self.advance().span;
        self.text(span).parse().map_err(|_| {
            self.report(Diagnostic::error(span, format!("a number is at most {}", i32::MAX)))
        })
    }

    /// `[ "(" [ item { "," item } ] ")" ]`
    fn optional_parentheses<N>(&mut self, item: fn(&mut Self) -> Parsed<N>) -> Parsed<Vec<N>> {
        if !self.accept(T::OpenParen) || self.accept(T::CloseParen) {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(T::CloseParen)?;
        Ok(items)
    }

    /// `item { "," item }`
    fn list<N>(&mut self, item: fn(&mut Self) -> Parsed<N>) -> Parsed<Vec<N>> {
        let mut items = vec![item(self)?];
        while self.accept(T::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Parses one level deeper. Past the limit on nesting, the rest of the file is skipped.
    fn nested<N>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<N>) -> Parsed<N> {
        if self.depth == MAX_NESTING {
            let reported = self.report(nested_too_deep(self.span()));
            self.skip_to(|_| false);
            return Err(reported);
        }
        self.depth += 1;
        let node = parse(self);
        self.depth -= 1;
        node
    }
}

/// The token stream.
impl Parser<'_> {
    fn peek(&self) -> T {
        self.tokens[self.next].kind
    }

    fn span(&self) -> Span {
        self.tokens[self.next].span
    }

    fn text(&self, span: Span) -> String {
        String::from_utf8_lossy(self.sources.slice(span)).into_owned()
    }

    /// From `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.next.saturating_sub(1)].span)
    }

    fn advance(&mut self) -> Token {
        self.next += 1;
        self.tokens[self.next - 1]
    }

    fn accept(&mut self, kind: T) -> bool {
        let found = self.peek() == kind;
        if found {
            self.next += 1;
        }
        found
    }

    fn expect(&mut self, kind: T) -> Parsed<()> {
        if self.accept(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    /// Takes a token, or reports it missing and carries on as though it were there.
    fn require(&mut self, kind: T) {
        if !self.accept(kind) {
            self.missing(kind);
        }
    }

    /// A token that is missing at the end of a line is reported there, not on the next line.
    fn missing(&mut self, kind: T) -> Reported {
        let mut error = self.mismatch(&quoted(kind));
        if let Some(previous) = self.tokens[..self.next].last() {
            let gap = Span { start: previous.span.end, end: self.span().start, ..previous.span };
            if self.sources.slice(gap).contains(&b'\n') {
                error.span = Some(Span { end: gap.start, ..gap });
            }
        }
        self.report(error)
    }

    fn expected(&mut self, wanted: &str) -> Reported {
        self.report(self.mismatch(wanted))
    }

    fn mismatch(&self, wanted: &str) -> Diagnostic {
        let text = self.text(self.span());
        let found = match self.peek() {
            T::End => "the end of the file".to_owned(),
            kind if kind.is_keyword() => format!("the keyword `{text}`"),
            _ if text.bytes().all(|byte| byte.is_ascii_graphic()) => format!("`{text}`"),
            _ => format!("`{}`", text.escape_debug()),
        };
        let error = Diagnostic::error(self.span(), format!("expected {wanted}, found {found}"));
        match self.advice(wanted, &text) {
            Some(advice) => error.help(advice),
            None => error,
        }
    }

    /// What to tell someone who wrote `found` as they would in another language.
    fn advice(&self, wanted: &str, found: &str) -> Option<&'static str> {
        let previous = self.tokens[..self.next].last().map(|token| token.kind);
        let rest = &self.sources[self.span().file].bytes()[self.span().start as usize..];
        Some(match (found, self.peek()) {
            ("-", _) if wanted == "a value" => "there is no unary minus: write `0 - x`",
            ("%", _) => "there is no remainder: write `a - a / b * b`",
            ("&" | "|" | "!" | "and" | "or", _) => "there are no Boolean operators: nest `if`s",
            ("\"" | "'", _) => "Smpl has no strings or characters",
            ("/", _) if rest.starts_with(b"/*") => {
                "a comment runs from `//` to the end of its line"
            }
            ("=", _) if wanted == RELATIONS => "compare with `==`",
            ("<-", _) if wanted == RELATIONS => "there is no unary minus: write `a < 0 - b`",
            ("end" | "endif" | "done", _) => "an `if` ends with `fi`, and a `while` with `od`",
            ("(", _) if previous == Some(T::Name) => "a call starts with `call`",
            (_, T::Relation(_)) if wanted == "`)`" => {
                "a comparison is not a value, and takes no parentheses"
            }
            _ => return None,
        })
    }

    fn report(&mut self, error: Diagnostic) -> Reported {
        if self.next >= self.quiet_until {
            self.errors.push(error);
        }
        self.quiet_until = self.next + 2;
        Reported
    }

    fn skip_to(&mut self, resumes: impl Fn(T) -> bool) {
        while self.peek() != T::End && !resumes(self.peek()) {
            self.next += 1;
        }
        self.quiet_until = self.next + 1;
    }
}

fn quoted(kind: T) -> String {
    format!("`{}`", kind.spelling().unwrap_or(kind.category()))
}

fn starts_variables(kind: T) -> bool {
    matches!(kind, T::Var | T::Array)
}

fn starts_declaration(kind: T) -> bool {
    starts_variables(kind) || kind.starts_routine() || kind == T::OpenBrace
}

fn starts_statement(kind: T) -> bool {
    matches!(kind, T::Let | T::Call | T::If | T::While | T::Return)
}

fn ends_statements(kind: T) -> bool {
    matches!(kind, T::Else | T::Fi | T::Od | T::CloseBrace | T::End) || kind.starts_routine()
}
