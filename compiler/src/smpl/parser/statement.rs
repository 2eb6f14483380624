//! Statements and their conditions.

use rvkit_source::Span;

use super::{Parsed, Parser, RELATIONS, Reported, T, ends_statements, quoted, starts_statement};
use crate::smpl::ast::{Condition, Statement, StatementKind};

impl Parser<'_> {
    /// `statements = statement { ";" statement } [ ";" ]`
    pub(super) fn statements(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        loop {
            match self.nested(Self::statement) {
                Ok(statement) => statements.push(statement),
                // Do not resume at `call`: it may be part of the faulty expression, not a
                // statement.
                Err(Reported) => self.skip_to(|kind| {
                    let opens = starts_statement(kind) && kind != T::Call;
                    kind == T::Semicolon || opens || ends_statements(kind)
                }),
            }
            let separated = self.accept(T::Semicolon);
            if ends_statements(self.peek()) {
                return statements;
            }
            if !separated {
                self.require(T::Semicolon);
            }
        }
    }

    /// ```text
    /// statement = "let" place "<-" sum | call | "return" [ sum ]
    ///           | "if" condition "then" statements [ "else" statements ] "fi"
    ///           | "while" condition "do" statements "od"
    /// ```
    fn statement(&mut self) -> Parsed<Statement> {
        let start = self.span();
        let kind = if self.accept(T::Let) {
            self.assignment()?
        } else if self.peek() == T::Call {
            StatementKind::Call(self.call()?)
        } else if self.accept(T::If) {
            let condition = self.condition_before(T::Then);
            let then_body = self.statements();
            let else_body = if self.accept(T::Else) { self.statements() } else { Vec::new() };
            self.close(T::Fi, start)?;
            StatementKind::If { condition: condition?, then_body, else_body }
        } else if self.accept(T::While) {
            let condition = self.condition_before(T::Do);
            let body = self.statements();
            self.close(T::Od, start)?;
            StatementKind::While { condition: condition?, body }
        } else if self.accept(T::Return) {
            let bare = self.peek() == T::Semicolon || ends_statements(self.peek());
            StatementKind::Return(if bare { None } else { Some(self.sum()?) })
        } else {
            return Err(self.not_a_statement());
        };
        Ok(Statement { kind, span: self.since(start) })
    }

    fn assignment(&mut self) -> Parsed<StatementKind> {
        let place = self.place()?;
        if matches!(self.sources.slice(self.span()), b"=" | b":=") {
            let error = self.mismatch("`<-`").fix(self.span(), "<-", "assign with `<-`");
            return Err(self.report(error));
        }
        self.expect(T::Arrow)?;
        Ok(StatementKind::Let { place, value: self.sum()? })
    }

    fn not_a_statement(&mut self) -> Reported {
        let (error, span) = (self.mismatch("a statement"), self.span());
        let before = Span { end: span.start, ..span };
        let following = self.tokens.get(self.next + 1).map(|token| token.kind);
        self.report(match (self.peek(), following) {
            (T::Name, Some(T::OpenParen)) => error.fix(before, "call ", "start a call with `call`"),
            (T::Name, Some(T::Arrow | T::OpenBracket | T::Stray)) => {
                error.fix(before, "let ", "start an assignment with `let`")
            }
            (T::Var | T::Array, _) => error.help("declare variables before the `{`"),
            _ => error,
        })
    }

    /// A condition and the `then` or `do` after it. If the condition is wrong, parsing resumes
    /// there.
    fn condition_before(&mut self, keyword: T) -> Parsed<Condition> {
        let condition = self.condition();
        if condition.is_err() || self.expect(keyword).is_err() {
            self.skip_to(|kind| {
                matches!(kind, T::Then | T::Do) || starts_statement(kind) || ends_statements(kind)
            });
            if matches!(self.peek(), T::Then | T::Do) {
                self.advance();
            }
        }
        condition
    }

    /// The `fi` or `od` of the statement that starts at `opener`.
    fn close(&mut self, keyword: T, opener: Span) -> Parsed<()> {
        if self.accept(keyword) {
            return Ok(());
        }
        let error = self.mismatch(&quoted(keyword)).related(opener, "this is not closed");
        Err(self.report(error))
    }

    /// `condition = sum ( "==" | "!=" | "<" | "<=" | ">" | ">=" ) sum`
    fn condition(&mut self) -> Parsed<Condition> {
        let left = self.sum()?;
        let T::Relation(relation) = self.peek() else {
            return Err(self.expected(RELATIONS));
        };
        self.advance();
        Ok(Condition { left, relation, right: self.sum()? })
    }
}
