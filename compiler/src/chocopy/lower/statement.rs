//! Statements.

use super::Body;
use super::routines::Failure;
use crate::chocopy::ast::{ElseArm, Expr, IfArm, Stmt, StmtKind};
use crate::chocopy::types::Type;

impl Body<'_, '_> {
    pub(super) fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            self.code.span = Some(stmt.span);
            if !self.try_append(stmt) {
                self.statement(stmt);
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Pass => {}
            StmtKind::Expr(expr) => _ = self.expr(expr),
            StmtKind::Return(value) => self.return_value(value.as_ref()),
            StmtKind::Assign { targets, value } => self.assignment(targets, value),
            StmtKind::If { arms, otherwise } => self.if_statement(arms, otherwise.as_ref()),
            StmtKind::While { condition, body } => self.while_loop(condition, body),
            StmtKind::For { variable, iterable, body } => self.for_loop(variable, iterable, body),
        }
    }

    pub(super) fn return_value(&mut self, value: Option<&Expr>) {
        let returns = self.function.map_or(Type::NONE, |function| self.symbols[function].returns);
        let value = match value {
            Some(value) => self.expr_as(value, returns),
            None => self.code.null(),
        };
        self.code.ret((returns != Type::NONE).then_some(value));
    }

    /// The value comes first, then each target from left to right. All share one box.
    fn assignment(&mut self, targets: &[Expr], value: &Expr) {
        let plain = self.expr(value);
        let mut boxed = None;
        for target in targets {
            let stored = match target.ty {
                Type::OBJECT => {
                    *boxed.get_or_insert_with(|| self.convert(plain, value.ty, target.ty))
                }
                _ => plain,
            };
            let place = self.place(target);
            self.assign(place, stored);
        }
    }

    fn if_statement(&mut self, arms: &[IfArm], otherwise: Option<&ElseArm>) {
        let done = self.code.block();
        for arm in arms {
            let (then, next) = (self.code.block(), self.code.block());
            self.branch(&arm.condition, then, next);
            self.code.switch_to(then);
            self.block(&arm.body);
            self.code.span = None;
            self.code.jump(done, &[]);
            self.code.switch_to(next);
        }
        self.block(otherwise.map_or(&[], |otherwise| &otherwise.body));
        self.code.span = None;
        self.code.jump(done, &[]);
        self.code.switch_to(done);
    }

    fn while_loop(&mut self, condition: &Expr, body: &[Stmt]) {
        let (test, turn, done) = (self.code.block(), self.code.block(), self.code.block());
        self.code.jump(test, &[]);
        self.code.switch_to(test);
        self.branch(condition, turn, done);
        self.code.switch_to(turn);
        self.block(body);
        self.code.span = Some(condition.span);
        self.code.jump(test, &[]);
        self.code.switch_to(done);
    }

    fn for_loop(&mut self, variable: &Expr, iterable: &Expr, body: &[Stmt]) {
        let sequence = self.object(iterable, Failure::IterateNone);
        let length = self.length(sequence);
        self.count_to(length, |this, index| {
            let element = this.element(sequence, iterable.ty, index);
            let found = iterable.ty.element().unwrap_or(Type::STR);
            let value = this.convert(element, found, variable.ty);
            let place = this.place(variable);
            this.assign(place, value);
            this.block(body);
        });
    }
}
