//! Lets `x = x + ...` grow a list or a string in place.
//!
//! ChocoPy has no `append`, so programs build a sequence that way, and each step copies all of it.
//! Growing the object in place instead is safe only if nothing else refers to it:
//!
//! ```text
//! x = x + [1]     # a new list, which only x refers to
//! x = x + [2]     # in place
//! y = x
//! x = x + [3]     # a new list again, as y must not change
//! ```
//!
//! So such a variable or attribute has a hidden flag beside it, which says that it *owns* its
//! object. An append sets the flag. An assignment clears it, and so does a read that may copy the
//! reference.

use rustc_hash::FxHashMap;

use super::place::{Home, Place};
use super::routines::{Failure, Routine};
use super::{Body, representation};
use crate::chocopy::Symbols;
use crate::chocopy::ast::{BinaryOp, Expr, ExprKind, FuncDef, Literal, Program, Stmt, StmtKind};
use crate::chocopy::symbols::{FunctionId, Owner, VariableId};
use crate::chocopy::types::Type;
use crate::chocopy::visit::{Visitor, any_expr, walk_function, walk_stmt};
use crate::ir::{self, BinOp, Value};

/// The flag of a variable whose object may have other holders.
pub(super) const SHARED: i32 = 0;
/// The only positive flag, and so the only one under which the runtime grows an object in place.
const OWNED: i32 = 1;
/// The flag of an owned object while an append waits for a call, which must not grow it.
const WAITING: i32 = -1;

/// The variables and attributes that may be appended to again and again.
#[derive(Default)]
pub(super) struct Growth(FxHashMap<VariableId, Grower>);

/// Who appends to a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Grower {
    /// Only loops of the function that declares it, or of the top level. No call grows it.
    Loops,
    Calls,
}

impl Growth {
    pub fn analyze(program: &Program, symbols: &Symbols) -> Growth {
        let growth = Growth::default();
        let mut search = Search { symbols, function: None, in_loop: false, growth };
        search.visit_program(program);
        search.growth
    }

    /// Whether `variable` has a flag.
    pub fn grows(&self, variable: VariableId) -> bool {
        self.0.contains_key(&variable)
    }

    /// Whether `variable` may grow while `expr` is evaluated.
    fn may_grow_during(&self, variable: VariableId, expr: &Expr) -> bool {
        self.0.get(&variable) == Some(&Grower::Calls) && calls_the_program(expr)
    }
}

struct Search<'a> {
    symbols: &'a Symbols,
    function: Option<FunctionId>,
    in_loop: bool,
    growth: Growth,
}

impl Visitor<'_> for Search<'_> {
    fn visit_function(&mut self, def: &FuncDef) {
        let outer = std::mem::replace(&mut self.function, def.name.function());
        walk_function(self, def);
        self.function = outer;
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        if let Some(Append { variable, .. }) = Append::of(stmt) {
            let owner = self.symbols[variable].owner;
            if self.function.is_some_and(|function| owner != Owner::Function(function)) {
                self.growth.0.insert(variable, Grower::Calls);
            } else if self.in_loop {
                self.growth.0.entry(variable).or_insert(Grower::Loops);
            }
        }
        let outer = self.in_loop;
        self.in_loop |= matches!(stmt.kind, StmtKind::While { .. } | StmtKind::For { .. });
        walk_stmt(self, stmt);
        self.in_loop = outer;
    }

    fn visit_expr(&mut self, _: &Expr) {}
}

/// `x = x + a + ...` on a string or `x = x + [a]` on a list, where `x` may be an attribute.
struct Append<'t> {
    variable: VariableId,
    target: &'t Expr,
    /// The `x` that is read.
    sequence: &'t Expr,
    /// The strings, or the one element.
    operands: Vec<&'t Expr>,
}

impl Append<'_> {
    fn of(stmt: &Stmt) -> Option<Append<'_>> {
        let StmtKind::Assign { targets, value } = &stmt.kind else { return None };
        let [target] = &targets[..] else { return None };
        let variable = target.variable_or_attribute()?;
        let (mut sequence, mut added) = (value, Vec::new());
        while let ExprKind::Binary { op: BinaryOp::Add, left, right } = &sequence.kind {
            added.push(&**right);
            sequence = left;
        }
        if value.ty != target.ty || !is_same_path(sequence, target) {
            return None;
        }
        let operands = match added[..] {
            [Expr { kind: ExprKind::List(items), .. }] if items.len() == 1 => vec![&items[0]],
            [_, ..] if value.ty == Type::STR => added.into_iter().rev().collect(),
            _ => return None,
        };
        Some(Append { variable, target, sequence, operands })
    }
}

/// Whether both spell the same path, such as `self.nodes[i].edges`, which has no effects.
fn is_same_path(a: &Expr, b: &Expr) -> bool {
    use ExprKind::{Index, Member, Name};
    match (&a.kind, &b.kind) {
        (Name(a), Name(b)) => a.binding == b.binding,
        (ExprKind::Literal(a @ Literal::Int(_)), ExprKind::Literal(b)) => a == b,
        (Member { object: a, member: m }, Member { object: b, member: n }) => {
            m.binding == n.binding && is_same_path(a, b)
        }
        (Index { sequence: a, index: i }, Index { sequence: b, index: j }) => {
            is_same_path(a, b) && is_same_path(i, j)
        }
        _ => false,
    }
}

fn calls_the_program(expr: &Expr) -> bool {
    any_expr(expr, |expr| match &expr.kind {
        ExprKind::Call { callee, .. } => !matches!(
            callee.function(),
            Some(FunctionId::LEN | FunctionId::PRINT | FunctionId::INPUT)
        ),
        kind => matches!(kind, ExprKind::MethodCall { .. }),
    })
}

impl Body<'_, '_> {
    /// The value of an operand that is only looked into, as by `len` or indexing, so that its
    /// variable still owns it. `next` is an operand that is evaluated before this one is used; if
    /// that may append to the variable, ownership is given up.
    pub(super) fn inspect(&mut self, operand: &Expr, next: Option<&Expr>) -> Value {
        let growth = &self.unit.growth;
        let stays_owned = operand.variable_or_attribute().is_some_and(|variable| {
            growth.grows(variable) && !next.is_some_and(|it| growth.may_grow_during(variable, it))
        });
        if !stays_owned {
            return self.expr(operand);
        }
        let outer = self.code.span.replace(operand.span);
        let place = self.place(operand);
        let value = self.load(place.value, ir::Type::Ref);
        self.code.span = outer;
        value
    }

    /// Both operands of an operator that only looks into them.
    pub(super) fn inspect_both(&mut self, left: &Expr, right: &Expr) -> [Value; 2] {
        [self.inspect(left, Some(right)), self.inspect(right, None)]
    }

    /// Lowers `stmt` if it is an append that may be done in place, and says whether it did.
    pub(super) fn try_append(&mut self, stmt: &Stmt) -> bool {
        let append = Append::of(stmt).filter(|append| self.unit.growth.grows(append.variable));
        append.map(|append| self.append(&append)).is_some()
    }

    fn append(&mut self, append: &Append) {
        let (mut place, ty) = (self.place(append.sequence), append.sequence.ty);
        let mut sequence = self.load(place.value, ir::Type::Ref);
        let (operands, mut is_owned) = self.operands_and_flag(append, flag_of(place));
        self.check_not_none(append.sequence, sequence, Failure::OnNone);
        // After a call, the target's path may lead to another object than it did.
        if let Home::Memory(source, _) = place.value
            && append.operands.iter().any(|operand| calls_the_program(operand))
        {
            self.clear_flag(place);
            place = self.place(append.target);
            if let Home::Memory(target, _) = place.value {
                let is_same = self.code.binary(BinOp::Eq, source, target);
                is_owned = self.code.binary(BinOp::Mul, is_owned, is_same);
            }
        }
        let owned = self.code.int(OWNED);
        for operand in operands {
            sequence = if let Some(element) = ty.element() {
                let args = [sequence, operand, self.descriptor(ty), is_owned];
                self.call_routine(Routine::ListExtend(representation(element)), &args)
            } else {
                self.call_routine(Routine::StrExtend, &[sequence, operand, is_owned])
            };
            is_owned = owned;
        }
        self.store(place.value, sequence);
        self.store(flag_of(place), owned);
    }

    /// Evaluates what is appended. Also gives a flag: whether the sequence, which was read before
    /// that, is still owned.
    fn operands_and_flag(&mut self, append: &Append, flag: Home) -> (Vec<Value>, Value) {
        let Append { variable, sequence, operands, .. } = append;
        let waits = operands.iter().any(|it| self.unit.growth.may_grow_during(*variable, it));
        if waits {
            // This turns `OWNED`, and nothing else, into `WAITING`. A callee that uses the variable
            // leaves some other flag, so `WAITING` afterwards means that the object is still owned.
            let before = self.load(flag, ir::Type::Int);
            let meanwhile = self.code.binary_with(BinOp::Add, before, WAITING - OWNED);
            self.store(flag, meanwhile);
        }
        let ty = sequence.ty.element().unwrap_or(Type::STR);
        let values = operands.iter().map(|operand| self.expr_as(operand, ty)).collect();
        let after = self.load(flag, ir::Type::Int);
        (values, if waits { self.code.binary_with(BinOp::Eq, after, WAITING) } else { after })
    }
}

fn flag_of(place: Place) -> Home {
    place.flag.expect("what grows has a flag")
}
