//! Dead code: what cannot run, and what is computed or declared for nothing.
//!
//! A name that starts with `_` is taken to be unused on purpose.

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::note::ErrorCause;
use rvkit_source::{Diagnostic, Span};

use super::ast::{BinaryOp, Expr, ExprKind, FuncDef, Literal, Stmt, StmtKind, UnaryOp};
use super::symbols::{FunctionId, Owner, VariableId};
use super::visit::{Visitor, any_expr, walk_expr, walk_function, walk_stmt};
use super::{Checked, Symbols};

/// A piece of dead code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeadCode {
    pub kind: DeadKind,
    /// The statement or expression, or the name of what is unused.
    pub span: Span,
}

/// Why code is dead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeadKind {
    UnreachableStatement,
    UnreachableExpression,
    UnusedFunction(String),
    UnusedParameter(String),
    UnusedVariable(String),
    UnusedStore(String),
    UnusedExpression,
}

impl DeadCode {
    /// The warning that `rvkit check` shows.
    pub fn diagnostic(&self) -> Diagnostic {
        let message = match &self.kind {
            DeadKind::UnreachableStatement => "this statement can never run".into(),
            DeadKind::UnreachableExpression => "this expression is never evaluated".into(),
            DeadKind::UnusedFunction(name) => format!("`{name}` is never called"),
            DeadKind::UnusedParameter(name) => format!("the parameter `{name}` is never read"),
            DeadKind::UnusedVariable(name) => format!("the variable `{name}` is never read"),
            DeadKind::UnusedStore(name) => format!("the value assigned to `{name}` is never read"),
            DeadKind::UnusedExpression => "the value of this expression is not used".into(),
        };
        Diagnostic::warning(self.span, message)
    }
}

/// All the dead code of a program, in source order.
pub fn dead_code(Checked { program, symbols }: &Checked) -> Vec<DeadCode> {
    let mut uses = Uses::new(symbols);
    uses.visit_program(program);
    let mut lint = Lint { uses, found: Vec::new(), stores: Vec::new(), unread: Default::default() };
    lint.visit_program(program);
    lint.unused_declarations();
    lint.found.sort_by_key(|dead| dead.span);
    lint.found
}

/// What the whole program reads and calls.
struct Uses<'a> {
    symbols: &'a Symbols,
    owner: Owner,
    read: FxHashSet<VariableId>,
    /// Variables that some function other than their owner mentions.
    shared: FxHashSet<VariableId>,
    parameters: FxHashSet<VariableId>,
    /// Parameters that a method must have, whether it reads them or not.
    imposed: FxHashSet<VariableId>,
    overridden: FxHashSet<FunctionId>,
    called: FxHashSet<FunctionId>,
}

impl<'a> Uses<'a> {
    fn new(symbols: &'a Symbols) -> Uses<'a> {
        let overridden = symbols.overridden();
        let (read, shared, parameters, imposed, called) = Default::default();
        Uses {
            symbols,
            owner: Owner::Program,
            read,
            shared,
            parameters,
            imposed,
            overridden,
            called,
        }
    }

    /// The first definition of a method, which stands for all that override it.
    fn original(&self, function: FunctionId) -> FunctionId {
        let chain = std::iter::successors(Some(function), |&id| self.symbols[id].overrides);
        chain.last().unwrap_or(function)
    }

    fn mention(&mut self, expr: &Expr) -> Option<VariableId> {
        let variable = expr.variable()?;
        if self.symbols[variable].owner != self.owner {
            self.shared.insert(variable);
        }
        Some(variable)
    }
}

impl Visitor<'_> for Uses<'_> {
    fn visit_function(&mut self, def: &FuncDef) {
        let Some(id) = def.name.function() else { return };
        let params = || def.params.iter().filter_map(|param| param.name.variable());
        self.parameters.extend(params());
        if self.symbols[id].overrides.is_some() || self.overridden.contains(&id) {
            self.imposed.extend(params());
        } else if let Owner::Class(_) = self.symbols[id].owner {
            self.imposed.extend(params().next());
        }
        let outer = std::mem::replace(&mut self.owner, Owner::Function(id));
        walk_function(self, def);
        self.owner = outer;
    }

    fn visit_target(&mut self, target: &Expr) {
        if self.mention(target).is_none() {
            walk_expr(self, target);
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let read = self.mention(expr);
        self.read.extend(read);
        if let ExprKind::Call { callee: name, .. } | ExprKind::MethodCall { method: name, .. } =
            &expr.kind
            && let Some(callee) = name.function()
            && self.owner != Owner::Function(callee)
        {
            self.called.insert(self.original(callee));
        }
        walk_expr(self, expr);
    }
}

struct Lint<'a> {
    uses: Uses<'a>,
    found: Vec<DeadCode>,
    /// For each open block, the latest assignment in it to each variable.
    stores: Vec<FxHashMap<VariableId, Span>>,
    /// The assignments whose value has not been read yet.
    unread: FxHashMap<VariableId, Span>,
}

impl Lint<'_> {
    fn report(&mut self, kind: DeadKind, span: Span) {
        self.found.push(DeadCode { kind, span });
    }

    fn unused_declarations(&mut self) {
        let symbols = self.uses.symbols;
        for (id, function) in symbols.functions.iter() {
            if let Some(span) = function.span
                && function.overrides.is_none()
                && !function.name.starts_with('_')
                && !self.uses.called.contains(&id)
            {
                self.report(DeadKind::UnusedFunction(function.name.clone()), span);
            }
        }
        for (id, variable) in symbols.variables.iter() {
            let Uses { read, imposed, parameters, .. } = &self.uses;
            let excused = imposed.contains(&id) || variable.name.starts_with('_');
            if !excused && !read.contains(&id) && !matches!(variable.owner, Owner::Class(_)) {
                let kind = match parameters.contains(&id) {
                    true => DeadKind::UnusedParameter(variable.name.clone()),
                    false => DeadKind::UnusedVariable(variable.name.clone()),
                };
                self.report(kind, variable.span);
            }
        }
    }

    /// Reports the assignment at `span` if nothing has read the variable since.
    fn abandon(&mut self, variable: VariableId, span: Span) {
        if self.unread.get(&variable) == Some(&span) {
            self.report(DeadKind::UnusedStore(self.uses.symbols[variable].name.clone()), span);
        }
    }

    fn assign(&mut self, target: &Expr) {
        let Some(variable) = target.variable() else { return self.visit_expr(target) };
        if self.uses.read.contains(&variable) && !self.uses.shared.contains(&variable) {
            let earlier =
                self.stores.last_mut().and_then(|block| block.insert(variable, target.span));
            if let Some(earlier) = earlier {
                self.abandon(variable, earlier);
            }
            self.unread.insert(variable, target.span);
        }
    }

    /// Lints a block, and says whether control can leave it at the end.
    fn block(&mut self, block: &[Stmt]) -> bool {
        self.stores.push(FxHashMap::default());
        let last = block.iter().position(|stmt| !self.statement(stmt));
        if let Some(last) = last {
            self.unreachable(&block[last + 1..]);
        }
        let stores = self.stores.pop().unwrap_or_default();
        let returns = last.is_some_and(|last| matches!(block[last].kind, StmtKind::Return(_)));
        if returns || (self.stores.is_empty() && last.is_none()) {
            stores.into_iter().for_each(|(variable, span)| self.abandon(variable, span));
        }
        last.is_none()
    }

    fn unreachable(&mut self, block: &[Stmt]) {
        if let Some(first) = block.first() {
            self.report(DeadKind::UnreachableStatement, first.span);
        }
    }

    /// Lints a statement, and says whether control can go on after it.
    fn statement(&mut self, stmt: &Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Assign { targets, value } => {
                self.visit_expr(value);
                targets.iter().for_each(|target| self.assign(target));
            }
            StmtKind::If { arms, otherwise } => {
                let (mut goes_on, mut undecided) = (false, true);
                for arm in arms {
                    self.visit_expr(&arm.condition);
                    let truth = constant(&arm.condition);
                    match undecided && truth != Some(0) {
                        true => goes_on |= self.block(&arm.body),
                        false => self.unreachable(&arm.body),
                    }
                    undecided &= truth != Some(1);
                }
                let otherwise = otherwise.as_ref().map_or(&[][..], |otherwise| &otherwise.body);
                match undecided {
                    true => goes_on |= self.block(otherwise),
                    false => self.unreachable(otherwise),
                }
                return goes_on;
            }
            StmtKind::While { condition, body } => {
                self.visit_expr(condition);
                let truth = constant(condition);
                match truth {
                    Some(0) => self.unreachable(body),
                    _ => self.visit_block(body),
                }
                return truth != Some(1);
            }
            StmtKind::Expr(expr) if !makes_call(expr) => {
                self.report(DeadKind::UnusedExpression, expr.span);
                self.visit_expr(expr);
            }
            _ => walk_stmt(self, stmt),
        }
        !matches!(stmt.kind, StmtKind::Return(_))
    }
}

impl Visitor<'_> for Lint<'_> {
    fn visit_block(&mut self, block: &[Stmt]) {
        self.block(block);
    }

    fn visit_target(&mut self, _loop_variable: &Expr) {}

    fn visit_expr(&mut self, expr: &Expr) {
        let skipped = match &expr.kind {
            ExprKind::Binary { op: BinaryOp::And, left, right } => {
                (constant(left) == Some(0)).then_some(right)
            }
            ExprKind::Binary { op: BinaryOp::Or, left, right } => {
                (constant(left) == Some(1)).then_some(right)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                constant(condition).map(|truth| if truth == 0 { then } else { otherwise })
            }
            _ => None,
        };
        if let Some(skipped) = skipped {
            self.report(DeadKind::UnreachableExpression, skipped.span);
        }
        if let Some(variable) = expr.variable() {
            self.unread.remove(&variable);
        }
        walk_expr(self, expr);
    }
}

fn makes_call(expr: &Expr) -> bool {
    any_expr(expr, |it| matches!(it.kind, ExprKind::Call { .. } | ExprKind::MethodCall { .. }))
}

/// The value of an `int` or `bool` expression that literals decide.
fn constant(expr: &Expr) -> Option<i32> {
    match &expr.kind {
        ExprKind::Literal(Literal::Int(number)) => Some(*number),
        ExprKind::Literal(Literal::Bool(truth)) => Some((*truth).into()),
        ExprKind::Unary { op: UnaryOp::Not, operand } => Some(1 - constant(operand)?),
        ExprKind::Unary { op: UnaryOp::Negate, operand } => Some(constant(operand)?.wrapping_neg()),
        ExprKind::Binary { op, left, right } => match (op, constant(left)?) {
            (BinaryOp::And, 0) => Some(0),
            (BinaryOp::Or, 1) => Some(1),
            (BinaryOp::And | BinaryOp::Or, _) => constant(right),
            (_, left) => {
                let (op, [left, right]) = super::lower::operation(*op, [left, constant(right)?])?;
                (right != 0 || !op.divides()).then(|| op.evaluate(left, right))
            }
        },
        _ => None,
    }
}

/// The warning for code that is sure to call `routine`, which ends the program with an error.
pub(crate) fn certain_error(routine: &str) -> &'static str {
    match rvkit_runtime::cause(routine) {
        Some(ErrorCause::Index) => "the index into this is always out of bounds",
        Some(ErrorCause::None) => "this is always `None` here",
        Some(ErrorCause::Print) => "`print` takes an `int`, `bool` or `str`, which this never is",
        Some(ErrorCause::Len) => "`len` takes a `str` or a list, which this never is",
        None => "this always divides by zero",
    }
}
