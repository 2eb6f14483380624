//! How nested functions reach the variables of enclosing ones.
//!
//! The function that declares a variable is its *owner*. Functions are not values, so a nested one
//! runs only while the owner waits for it. A variable that only its owner assigns can therefore be
//! passed by value, as a further argument (Johnsson, "Lambda lifting", 1985). The others lie
//! together in the owner's stack frame, and their address is passed instead.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::growth::Growth;
use super::layout::Field;
use crate::chocopy::Symbols;
use crate::chocopy::ast::{Expr, ExprKind, FuncDef, Program};
use crate::chocopy::symbols::{FunctionId, Owner, VariableId};
use crate::chocopy::visit::{Visitor, walk_expr, walk_function};

/// An owner with more captured variables keeps all in its frame, to keep calls short.
const MAX_BY_VALUE: usize = 3;

/// A further argument of a nested function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Capture {
    Value(VariableId),
    Frame(FunctionId),
}

#[derive(Default)]
pub(super) struct Captures {
    needed: SecondaryMap<FunctionId, Vec<Capture>>,
    frame_sizes: SecondaryMap<FunctionId, u32>,
    frame_offsets: SecondaryMap<VariableId, Option<u32>>,
    /// Each method's first parameter, unless the method assigns to it.
    receivers: FxHashSet<VariableId>,
}

impl Captures {
    pub fn analyze(program: &Program, symbols: &Symbols, growth: &Growth) -> Captures {
        let mut uses = Uses { symbols, function: None, found: Found::default() };
        uses.visit_program(program);
        let Found { captured, assigned_inside, callers, receivers } = uses.found;

        let mut captures = Captures { receivers, ..Captures::default() };
        let variables: IndexSet<_> = captured.iter().map(|&(_, owner, id)| (owner, id)).collect();
        let mut counts: SecondaryMap<FunctionId, usize> = SecondaryMap::new();
        variables.iter().for_each(|&(owner, _)| counts[owner] += 1);
        for &(owner, variable) in &variables {
            // Even a read may clear the flag of a variable that grows.
            let grows = growth.grows(variable);
            if counts[owner] > MAX_BY_VALUE || grows || assigned_inside.contains(&variable) {
                captures.frame_offsets[variable] = Some(captures.frame_sizes[owner]);
                captures.frame_sizes[owner] += Field::size(grows) as u32;
            }
        }

        // A function needs whatever it must pass on, unless it is the owner.
        let mut pending: Vec<_> = captured.into_iter().rev().collect();
        while let Some((user, owner, variable)) = pending.pop() {
            let capture = match captures.frame_offsets[variable] {
                Some(_) => Capture::Frame(owner),
                None => Capture::Value(variable),
            };
            if user != owner && !captures.needed[user].contains(&capture) {
                captures.needed[user].push(capture);
                pending.extend(callers[user].iter().map(|&caller| (caller, owner, variable)));
            }
        }
        captures
    }

    pub fn needed_by(&self, function: FunctionId) -> &[Capture] {
        &self.needed[function]
    }

    pub fn frame_size(&self, function: FunctionId) -> u32 {
        self.frame_sizes[function]
    }

    /// Where a variable lies in its owner's frame, if it is shared that way.
    pub fn frame_offset(&self, variable: VariableId) -> Option<u32> {
        self.frame_offsets[variable]
    }

    /// Whether a variable always holds the object that its method was called on.
    pub fn is_receiver(&self, variable: VariableId) -> bool {
        self.receivers.contains(&variable)
    }
}

#[derive(Default)]
struct Found {
    /// A function, and the owner and variable that it uses.
    captured: IndexSet<(FunctionId, FunctionId, VariableId)>,
    assigned_inside: FxHashSet<VariableId>,
    callers: SecondaryMap<FunctionId, Vec<FunctionId>>,
    receivers: FxHashSet<VariableId>,
}

struct Uses<'a> {
    symbols: &'a Symbols,
    function: Option<FunctionId>,
    found: Found,
}

impl Uses<'_> {
    /// The current function and the owner of `variable`, if that is an enclosing function.
    fn crossing(&self, variable: VariableId) -> Option<(FunctionId, FunctionId)> {
        match (self.function?, self.symbols[variable].owner) {
            (user, Owner::Function(owner)) if user != owner => Some((user, owner)),
            _ => None,
        }
    }
}

impl Visitor<'_> for Uses<'_> {
    fn visit_function(&mut self, def: &FuncDef) {
        let outer = std::mem::replace(&mut self.function, def.name.function());
        if self.function.is_some_and(|id| matches!(self.symbols[id].owner, Owner::Class(_))) {
            self.found.receivers.extend(def.params[0].name.variable());
        }
        walk_function(self, def);
        self.function = outer;
    }

    fn visit_target(&mut self, target: &Expr) {
        if let Some(variable) = target.variable() {
            self.found.receivers.remove(&variable);
            if self.crossing(variable).is_some() {
                self.found.assigned_inside.insert(variable);
            }
        }
        self.visit_expr(target);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Name(name) => {
                if let Some(variable) = name.variable()
                    && let Some((user, owner)) = self.crossing(variable)
                {
                    self.found.captured.insert((user, owner, variable));
                }
            }
            ExprKind::Call { callee, .. } => {
                if let Some(callee) = callee.function() {
                    self.found.callers[callee].extend(self.function);
                }
            }
            _ => {}
        }
        walk_expr(self, expr);
    }
}
