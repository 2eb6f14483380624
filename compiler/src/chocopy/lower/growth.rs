//! Finds where `x = x + ...` may grow a list or a string in place.
//!
//! ChocoPy has no `append`, so that is how a loop builds a sequence, in quadratic time. If nothing
//! in the loop can copy the reference in `x`, then what the loop itself last put there has no other
//! holder, and no one can tell whether the next concatenation makes a new object.

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_asm::source::Span;

use crate::chocopy::Symbols;
use crate::chocopy::ast::{BinaryOp, Expr, ExprKind, FuncDef, Program, Stmt, StmtKind};
use crate::chocopy::symbols::{FunctionId, Owner, VariableId};
use crate::chocopy::types::Type;
use crate::chocopy::visit::{Visitor, walk_expr, walk_function, walk_stmt};

/// For each loop, by its span, the variables that grow in it and that it never copies.
pub(super) type Growth = FxHashMap<Span, Vec<VariableId>>;

pub(super) fn analyze(program: &Program, symbols: &Symbols) -> Growth {
    let (open, closed, copied_inside) = Default::default();
    let mut search = Search { symbols, owner: Owner::Program, open, closed, copied_inside };
    search.visit_program(program);
    let Search { closed, copied_inside, .. } = search;
    let sole = |(span, Usage { mut grown, calls, .. }): (Span, Usage)| {
        grown.retain(|variable| !(calls && copied_inside.contains(variable)));
        (span, grown)
    };
    closed.into_iter().map(sole).collect()
}

/// `x` and the operands after it, if `stmt` is `x = x + a + ...` on a string or `x = x + [a]`.
pub(super) fn appended(stmt: &Stmt) -> Option<(&Expr, Vec<&Expr>)> {
    let StmtKind::Assign { targets, value } = &stmt.kind else { return None };
    let [target] = &targets[..] else { return None };
    let (mut first, mut rest) = (value, Vec::new());
    while let ExprKind::Binary { op: BinaryOp::Add, left, right } = &first.kind {
        rest.push(&**right);
        first = left;
    }
    rest.reverse();
    let is_append = match rest[..] {
        [] => false,
        [Expr { kind: ExprKind::List(items), .. }] => items.len() == 1 && value.ty == target.ty,
        _ => value.ty == Type::STR && target.ty == Type::STR,
    };
    (is_append && target.variable()? == first.variable()?).then_some((first, rest))
}

/// What a loop does.
#[derive(Default)]
struct Usage {
    grown: Vec<VariableId>,
    copied: FxHashSet<VariableId>,
    /// Whether it calls a function of the program's.
    calls: bool,
}

struct Search<'a> {
    symbols: &'a Symbols,
    owner: Owner,
    open: Vec<Usage>,
    closed: Vec<(Span, Usage)>,
    /// Variables that a function other than their owner may copy.
    copied_inside: FxHashSet<VariableId>,
}

impl Search<'_> {
    /// Visits an operand that is looked into, but not kept.
    fn inspect(&mut self, operand: &Expr) {
        if operand.variable().is_none() {
            self.visit_expr(operand);
        }
    }

    fn visit_loop(&mut self, stmt: &Stmt) {
        self.open.push(Usage::default());
        walk_stmt(self, stmt);
        let mut usage = self.open.pop().unwrap_or_default();
        usage.grown.sort_unstable();
        usage.grown.dedup();
        usage.grown.retain(|variable| !usage.copied.contains(variable));
        if let Some(outer) = self.open.last_mut() {
            outer.grown.extend(&usage.grown);
            outer.copied.extend(usage.copied.drain());
            outer.calls |= usage.calls;
        }
        self.closed.push((stmt.span, usage));
    }
}

impl Visitor<'_> for Search<'_> {
    fn visit_function(&mut self, def: &FuncDef) {
        let owner = def.name.function().map_or(Owner::Program, Owner::Function);
        let outer = std::mem::replace(&mut self.owner, owner);
        walk_function(self, def);
        self.owner = outer;
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        if let StmtKind::While { .. } | StmtKind::For { .. } = stmt.kind {
            self.visit_loop(stmt);
        } else if let Some((target, operands)) = appended(stmt) {
            if let Some(usage) = self.open.last_mut() {
                usage.grown.extend(target.variable());
            }
            operands.into_iter().for_each(|operand| self.visit_expr(operand));
        } else {
            walk_stmt(self, stmt);
        }
    }

    fn visit_target(&mut self, target: &Expr) {
        self.inspect(target);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Name(name) => {
                let Some(variable) = name.variable() else { return };
                if self.symbols[variable].owner != self.owner {
                    self.copied_inside.insert(variable);
                }
                if let Some(usage) = self.open.last_mut() {
                    usage.copied.insert(variable);
                }
            }
            ExprKind::Index { sequence, index } => {
                self.inspect(sequence);
                self.visit_expr(index);
            }
            // A string plus an empty one is that very string.
            ExprKind::Binary { left, right, .. } if expr.ty != Type::STR => {
                self.inspect(left);
                self.inspect(right);
            }
            ExprKind::Call { callee, args }
                if matches!(
                    callee.function(),
                    Some(FunctionId::LEN | FunctionId::PRINT | FunctionId::INPUT)
                ) =>
            {
                args.iter().for_each(|arg| self.inspect(arg));
            }
            kind => {
                if let Some(usage) = self.open.last_mut() {
                    usage.calls |=
                        matches!(kind, ExprKind::Call { .. } | ExprKind::MethodCall { .. });
                }
                walk_expr(self, expr);
            }
        }
    }
}
