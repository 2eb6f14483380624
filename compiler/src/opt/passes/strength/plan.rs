//! Finds the values of a loop that are linear in a counter, and what reducing them would save.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::exit::ExitTest;
use crate::ir::{BinOp, Block, Function, Loop, Type, Value};
use crate::opt::analysis::alias::object;
use crate::opt::analysis::induction::Counter;
use crate::opt::edit::{ControlFlow, code};

/// Each new counter takes a register.
const MAX_NEW_COUNTERS: usize = 6;

/// What to do about one counter.
pub struct Plan {
    pub counter: Counter,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    /// In the order in which they are computed.
    pub linear: Vec<Linear>,
    /// Those that other code uses, which become counters.
    pub reduced: Vec<Linear>,
    /// Whether an iteration gets shorter even if the old counter stays.
    pub pays: bool,
    pub exit: Option<ExitTest>,
}

/// An instruction whose value grows by the same amount in every iteration.
#[derive(Clone, Copy)]
pub struct Linear {
    pub value: Value,
    /// The amount, if it is a constant.
    pub step: Option<i32>,
}

/// A loop with one latch.
pub struct Planner<'a> {
    pub flow: &'a ControlFlow,
    pub homes: &'a SecondaryMap<Value, Option<Block>>,
    pub uses: &'a SecondaryMap<Value, u32>,
    pub id: Loop,
    pub latch: Block,
    pub allocates: bool,
}

impl Planner<'_> {
    /// The plan for `counter`, if anything is linear in it.
    pub fn plan(&self, function: &mut Function, counter: Counter) -> Option<Plan> {
        let linear = self.linear(function, counter);
        let test = counter.test(function, self.flow, self.id, self.latch);

        let mut inner_uses = FxHashMap::<Value, u32>::default();
        for &operand in linear.iter().flat_map(|linear| &function[linear.value].args) {
            *inner_uses.entry(operand).or_default() += 1;
        }
        let outer_uses = |value: Value| self.uses[value] - inner_uses.get(&value).unwrap_or(&0);
        // The counter plus a constant is as cheap as a counter of its own.
        let (plain, mut reduced): (Vec<Linear>, Vec<Linear>) = linear.iter().partition(|linear| {
            function.as_offset(linear.value).is_some_and(|(base, _)| base == counter.param)
        });
        let derived = reduced.len();
        reduced.retain(|linear| outer_uses(linear.value) > 0);
        if reduced.is_empty() || reduced.len() > MAX_NEW_COUNTERS {
            return None;
        }

        let forms = plain.iter().map(|linear| linear.value).chain([counter.param]);
        // One use passes the counter on, and one tests it.
        let only_ends_loop = forms.map(outer_uses).sum::<u32>() == 2;
        let test = test.filter(|test| only_ends_loop && self.is_invariant(test.limit));
        let exit = test.and_then(|test| ExitTest::new(counter, test, &reduced));
        let header = self.flow.loops[self.id].header;
        let (preheader, pays) = (self.flow.preheader(header), reduced.len() < derived);
        Some(Plan { counter, preheader, header, latch: self.latch, linear, reduced, pays, exit })
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.flow.loops.is_outside(self.id, self.homes[value])
    }

    /// The instructions of every iteration that are linear in `counter`.
    fn linear(&self, function: &Function, counter: Counter) -> Vec<Linear> {
        let mut steps = FxHashMap::from_iter([(counter.param, Some(counter.step))]);
        let mut linear = Vec::new();
        let always_runs = |block: &&Block| self.flow.dominators.dominates(**block, self.latch);
        let blocks = self.flow.loops[self.id].blocks.iter().filter(always_runs);
        for value in blocks.flat_map(|&block| code(function, block)) {
            if let Some(found) = self.as_linear(function, value, &steps) {
                steps.insert(value, found.step);
                linear.push(found);
            }
        }
        linear
    }

    fn as_linear(
        &self,
        function: &Function,
        value: Value,
        steps: &FxHashMap<Value, Option<i32>>,
    ) -> Option<Linear> {
        let (op, left, right) = function.as_binary(value)?;
        // The collector may move the object. The back end then keeps such an address as the object
        // and an offset, which takes as much work as indexing did.
        let is_on_heap =
            function[left].ty == Type::Ref && !function[object(function, left)].op.floats();
        if self.allocates && is_on_heap {
            return None;
        }
        let step_of = |operand| match steps.get(&operand) {
            Some(&step) => Some(step),
            None => self.is_invariant(operand).then_some(Some(0)),
        };
        let (a, b) = (step_of(left)?, step_of(right)?);
        let operands = match (op, steps.contains_key(&left), steps.contains_key(&right)) {
            (_, false, false) => return None,
            (BinOp::Add | BinOp::Sub, ..) => a.zip(b),
            (BinOp::Mul | BinOp::Shl, true, false) => a.zip(function.as_const(right)),
            (BinOp::Mul, false, true) => b.zip(function.as_const(left)),
            _ => return None,
        };
        Some(Linear { value, step: operands.map(|(a, b)| op.evaluate(a, b)) })
    }
}
