//! Statements.

use rvkit_source::Diagnostic;

use super::declaration::Context;
use super::{Parsed, Parser};
use crate::chocopy::ast::{ElseArm, Expr, ExprKind, IfArm, Stmt, StmtKind};
use crate::chocopy::token::TokenKind;
use crate::chocopy::types::Type;

impl Parser<'_> {
    /// `simple_stmt NEWLINE | if_stmt | while expr block | for ID in expr block`
    pub(super) fn statement(&mut self) -> Parsed<Stmt> {
        let start = self.token().span;
        let kind = match self.peek() {
            TokenKind::If => self.if_statement()?,
            TokenKind::While => {
                self.advance();
                StmtKind::While { condition: self.expression()?, body: self.block()? }
            }
            TokenKind::For => {
                self.advance();
                let name = self.name("a name")?;
                let variable =
                    Expr { span: name.span, kind: ExprKind::Name(name), ty: Type::UNKNOWN };
                self.expect(TokenKind::In, "`in`")?;
                let iterable = Box::new(self.expression()?);
                StmtKind::For { variable: Box::new(variable), iterable, body: self.block()? }
            }
            TokenKind::Elif | TokenKind::Else => {
                let message = format!("this `{}` has no `if`", self.spelling(start));
                return Err(self.report(Diagnostic::error(start, message)));
            }
            _ => {
                let kind = self.simple_statement()?;
                self.end_of_line()?;
                kind
            }
        };
        Ok(Stmt { kind, span: start.to(self.last) })
    }

    /// `if expr block [elif expr block]* [else block]`
    fn if_statement(&mut self) -> Parsed<StmtKind> {
        let mut arms = Vec::new();
        while arms.is_empty() || self.peek() == TokenKind::Elif {
            let keyword = self.advance();
            arms.push(IfArm { keyword, condition: self.expression()?, body: self.block()? });
        }
        let otherwise = match self.eat(TokenKind::Else) {
            Some(keyword) => Some(ElseArm { keyword, body: self.block()? }),
            None => None,
        };
        Ok(StmtKind::If { arms, otherwise })
    }

    /// `pass | return [expr] | [target =]* expr`
    fn simple_statement(&mut self) -> Parsed<StmtKind> {
        if self.eat(TokenKind::Pass).is_some() {
            return Ok(StmtKind::Pass);
        }
        if self.eat(TokenKind::Return).is_some() {
            let value = (self.peek() != TokenKind::Newline).then(|| self.expression());
            return Ok(StmtKind::Return(value.transpose()?));
        }
        let mut targets = Vec::new();
        let mut value = self.expression()?;
        while self.peek() == TokenKind::Assign {
            use ExprKind::{Index, Member, Name};
            let parenthesized = value.span.end != self.last.end;
            if parenthesized || !matches!(value.kind, Name(_) | Member { .. } | Index { .. }) {
                let error =
                    Diagnostic::error(self.token().span, "cannot assign to this expression");
                let rule = "a target is a name, `a.b` or `a[i]`";
                return Err(self.report(error.related(value.span, rule)));
            }
            self.advance();
            targets.push(std::mem::replace(&mut value, self.expression()?));
        }
        Ok(if targets.is_empty() {
            StmtKind::Expr(value)
        } else {
            StmtKind::Assign { targets, value }
        })
    }

    /// `: NEWLINE INDENT stmt+ DEDENT`
    fn block(&mut self) -> Parsed<Vec<Stmt>> {
        Ok(self.suite(Context::Block)?.statements)
    }
}
