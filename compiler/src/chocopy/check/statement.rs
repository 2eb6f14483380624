//! Statements.

use rvkit_source::{Diagnostic, Span};

use super::Checker;
use super::berkeley::{Rule, Violation};
use crate::chocopy::ast::{Expr, ExprKind, Stmt, StmtKind};
use crate::chocopy::symbols::{Binding, Owner};
use crate::chocopy::types::Type;
use crate::frontend::point_at;

/// Whether every path through `block` ends in `return`. As in the manual, no loop counts.
pub(super) fn always_returns(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::Return(_) => true,
        StmtKind::If { arms, otherwise: Some(otherwise) } => {
            arms.iter().all(|arm| always_returns(&arm.body)) && always_returns(&otherwise.body)
        }
        _ => false,
    })
}

impl Checker {
    pub(super) fn block(&mut self, block: &mut [Stmt]) {
        for stmt in block {
            match &mut stmt.kind {
                StmtKind::Pass => {}
                StmtKind::Expr(expr) => _ = self.expr(expr),
                StmtKind::Return(value) => self.return_value(stmt.span, value.as_mut()),
                StmtKind::Assign { targets, value } => self.assignment(stmt.span, targets, value),
                StmtKind::If { arms, otherwise } => {
                    for arm in arms {
                        let node = arm.span_in(stmt.span);
                        self.condition(&mut arm.condition, node);
                        self.block(&mut arm.body);
                    }
                    if let Some(otherwise) = otherwise {
                        self.block(&mut otherwise.body);
                    }
                }
                StmtKind::While { condition, body } => {
                    self.condition(condition, stmt.span);
                    self.block(body);
                }
                StmtKind::For { variable, iterable, body } => {
                    self.loop_head(stmt.span, variable, iterable);
                    self.block(body);
                }
            }
        }
    }

    fn loop_head(&mut self, statement: Span, variable: &mut Expr, iterable: &mut Expr) {
        let element =
            self.element_type(iterable, "iterate over", statement, Violation::NotIterable);
        let expected = self.target_type(variable, statement);
        self.require_assignable(variable);
        if let Some(error) = self.mismatch(iterable.span, element, expected) {
            let error = self.declared_here(error.label("the elements of this"), variable);
            self.report(error, statement, Violation::mismatch(expected, element));
        }
    }

    fn return_value(&mut self, statement: Span, value: Option<&mut Expr>) {
        let Some(function) = self.function else {
            let error = Diagnostic::error(statement, "`return` outside a function");
            return self.report(error, statement, Violation::ReturnAtTop);
        };
        let returns = self.symbols[function].returns;
        let (span, found, broken) = match value.map(|value| (value.span, self.expr(value))) {
            Some((span, found)) => (span, found, Violation::mismatch(returns, found)),
            None => (statement, Type::NONE, Violation::BareReturn(returns)),
        };
        if let Some(error) = self.mismatch(span, found, returns) {
            let text = match returns {
                Type::NONE => "this has no `->` and return type".into(),
                _ => format!("this returns {}", self.show(returns)),
            };
            let error = self.defined_here(error, Binding::Function(function), &text);
            self.report(error, statement, broken);
        }
    }

    fn assignment(&mut self, statement: Span, targets: &mut [Expr], value: &mut Expr) {
        let found = self.expr(value);
        let mut fits = true;
        for target in &mut *targets {
            let expected = self.target_type(target, target.span);
            if let Some(error) = self.mismatch(value.span, found, expected).filter(|_| fits) {
                let error = self.declared_here(error, target);
                self.report(error, statement, Violation::mismatch(expected, found));
                fits = false;
            }
            self.require_assignable(target);
        }
        if fits && targets.len() > 1 && found == Type::NONE.list() {
            let message = "a list of `None` cannot be assigned to several targets";
            let note = "they could then share it under different element types";
            let error = Diagnostic::error(value.span, message).note(note);
            self.report(error, statement, Violation::NoneListShared);
        }
    }

    /// The type that may be stored in `target`. If it is no variable, the error is on `node`.
    fn target_type(&mut self, target: &mut Expr, node: Span) -> Type {
        if let ExprKind::Name(name) = &mut target.kind {
            let note = (self.lookup(&name.text).is_none())
                .then(|| format!("assigning declares nothing; `{}: int = 0` would", name.text));
            let explain = |error| note.into_iter().fold(error, Diagnostic::note);
            target.ty = self.variable_use(name, node, explain);
            return target.ty;
        }
        let ty = self.expr(target);
        if is_in_string(target) { self.recover(ty) } else { ty }
    }

    fn require_assignable(&mut self, target: &Expr) {
        if is_in_string(target) {
            let error = Diagnostic::error(target.span, "cannot assign into a string");
            let error = error.note("strings do not change; build a new one with `+`");
            self.report(error, target.span, Violation::StoreInString);
        } else if let ExprKind::Name(name) = &target.kind
            && let Some(variable) = name.variable()
            && self.scopes.last().is_some_and(|scope| !scope.contains_key(&name.text))
        {
            let keyword = match self.symbols[variable].owner {
                Owner::Program => "global",
                _ => "nonlocal",
            };
            let message =
                format!("cannot assign to `{}`, which this function only inherits", name.text);
            let help = format!("add `{keyword} {}` to the function's declarations", name.text);
            let error = Diagnostic::error(name.span, message).help(help);
            self.report(error, name.span, Violation::Use(Rule::NotDeclaredHere, name.text.clone()));
        }
    }

    fn declared_here(&self, error: Diagnostic, target: &Expr) -> Diagnostic {
        let declaration = target.variable_or_attribute().map(|id| self.symbols[id].span);
        point_at(error, declaration, "declared here")
    }
}

fn is_in_string(target: &Expr) -> bool {
    matches!(&target.kind, ExprKind::Index { sequence, .. } if sequence.ty == Type::STR)
}
