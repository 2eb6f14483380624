//! Statements.

use rvkit_source::{Diagnostic, Span};

use super::Checker;
use crate::chocopy::ast::{Expr, ExprKind, Name, Stmt, StmtKind};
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
                StmtKind::Assign { targets, value } => self.assignment(targets, value),
                StmtKind::If { arms, otherwise } => {
                    for arm in arms {
                        self.condition(&mut arm.condition);
                        self.block(&mut arm.body);
                    }
                    if let Some(otherwise) = otherwise {
                        self.block(&mut otherwise.body);
                    }
                }
                StmtKind::While { condition, body } => {
                    self.condition(condition);
                    self.block(body);
                }
                StmtKind::For { variable, iterable, body } => {
                    let element = self.element_type(iterable, "iterate over");
                    let expected = self.target(variable);
                    let error = self.mismatch(iterable.span, element, expected);
                    let error = error.map(|error| error.label("the elements of this"));
                    self.errors.extend(error.map(|error| self.declared_here(error, variable)));
                    self.block(body);
                }
            }
        }
    }

    fn return_value(&mut self, statement: Span, value: Option<&mut Expr>) {
        let (span, found) = value.map_or((statement, Type::NONE), |v| (v.span, self.expr(v)));
        let Some(function) = self.function else {
            return self.errors.push(Diagnostic::error(statement, "`return` outside a function"));
        };
        let returns = self.symbols[function].returns;
        if let Some(error) = self.mismatch(span, found, returns) {
            let text = match returns {
                Type::NONE => "this has no `->` and return type".into(),
                _ => format!("this returns {}", self.show(returns)),
            };
            self.errors.push(self.defined_here(error, Binding::Function(function), &text));
        }
    }

    fn assignment(&mut self, targets: &mut [Expr], value: &mut Expr) {
        let found = self.expr(value);
        let mut error = None;
        for target in &mut *targets {
            let expected = self.target(target);
            error = error.or_else(|| {
                Some(self.declared_here(self.mismatch(value.span, found, expected)?, target))
            });
        }
        if error.is_none() && targets.len() > 1 && found == Type::NONE.list() {
            let message = "a list of `None` cannot be assigned to several targets";
            let note = "they could then share it under different element types";
            error = Some(Diagnostic::error(value.span, message).note(note));
        }
        self.errors.extend(error);
    }

    /// The type that may be stored in `target`.
    fn target(&mut self, target: &mut Expr) -> Type {
        if let ExprKind::Name(name) = &target.kind
            && self.lookup(&name.text).is_none()
        {
            let note = format!("assigning declares nothing; `{}: int = 0` would", name.text);
            self.errors.push(self.unknown_name(name, "variable").note(note));
            return Type::UNKNOWN;
        }
        let ty = self.expr(target);
        match &target.kind {
            ExprKind::Name(name) => self.require_declared_here(name),
            ExprKind::Index { sequence, .. } if sequence.ty == Type::STR => {
                let error = Diagnostic::error(target.span, "cannot assign into a string");
                self.errors.push(error.note("strings do not change; build a new one with `+`"));
                return Type::UNKNOWN;
            }
            _ => {}
        }
        ty
    }

    fn require_declared_here(&mut self, name: &Name) {
        if let Some(variable) = name.variable()
            && self.scopes.last().is_some_and(|scope| !scope.contains_key(&name.text))
        {
            let keyword = match self.symbols[variable].owner {
                Owner::Program => "global",
                _ => "nonlocal",
            };
            let message =
                format!("cannot assign to `{}`, which this function only inherits", name.text);
            let help = format!("add `{keyword} {}` to the function's declarations", name.text);
            self.errors.push(Diagnostic::error(name.span, message).help(help));
        }
    }

    fn declared_here(&self, error: Diagnostic, target: &Expr) -> Diagnostic {
        let declaration = target.variable_or_attribute().map(|id| self.symbols[id].span);
        point_at(error, declaration, "declared here")
    }
}
