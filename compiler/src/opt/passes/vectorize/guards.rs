//! The tests before a vector loop, each of which falls back on the scalar one.

use crate::ir::{BinOp, Block, Edge, Function, Site, Value};
use crate::opt::edit::{Appender, Emit};
use crate::opt::vector::{Affine, Distance, ELEMENT_BYTES};

/// Fewer iterations than this do not repay the vector loop's start.
const MIN_ITERATIONS: i32 = 4;

/// A chain of blocks, which grows by one with each test.
pub struct Guards {
    pub first: Block,
    last: Block,
    pub fallback: Edge,
    span: Option<Site>,
    /// Numbers of iterations, unsigned, that the vector loop must not exceed.
    limits: Vec<Value>,
}

/// `left op right`, of which one side at most moves.
#[derive(Clone, PartialEq)]
pub struct Comparison {
    pub op: BinOp,
    pub left: Affine,
    pub right: Affine,
}

/// An access that a store must not disturb.
pub struct Neighbour<'a> {
    pub address: &'a Affine,
    /// It only loads, and in each iteration does so before the store.
    pub reads_first: bool,
}

impl Guards {
    pub fn new(function: &mut Function, fallback: Edge, span: Option<Site>) -> Guards {
        let first = function.add_block();
        Guards { first, last: first, fallback, span, limits: Vec::new() }
    }

    /// The place that is reached when all tests so far have passed.
    pub fn end<'a>(&self, function: &'a mut Function) -> Appender<'a> {
        Appender { function, block: self.last, span: self.span }
    }

    /// Requires `comparison` to hold in every iteration.
    pub fn always(&mut self, function: &mut Function, comparison: &Comparison) -> Option<()> {
        if comparison.left.step == 0 && comparison.right.step == 0 {
            let [left, right] = self.sides(function, comparison);
            self.require(function, comparison.op, left, right);
        } else {
            let iterations = self.iterations_while(function, comparison)?;
            self.limits.push(iterations);
        }
        Some(())
    }

    /// The number of iterations for which the loop's own test, `stays`, holds. This ends the tests
    /// that [`always`](Guards::always) began.
    pub fn count(&mut self, function: &mut Function, stays: &Comparison) -> Option<Value> {
        let count = self.iterations_while(function, stays)?;
        let fewest = function.int(MIN_ITERATIONS);
        self.require(function, BinOp::Le, fewest, count);
        for limit in std::mem::take(&mut self.limits) {
            self.require(function, BinOp::LeU, count, limit);
        }
        Some(count)
    }

    /// Requires that `count` iterations of `store` can be made after all those of `other`. `None`
    /// if that can never be.
    pub fn independent(
        &mut self,
        function: &mut Function,
        store: &Affine,
        other: &Neighbour<'_>,
        count: Value,
    ) -> Option<()> {
        let direction = store.step.signum();
        let is_fixed = other.address.step == 0;
        // Lanes go upwards whichever way the loop goes, so only then may a store trail a load.
        let is_harmless =
            |lead: i32| other.reads_first && !is_fixed && (lead == 0 || lead < 0 && direction > 0);
        match store.distance(other.address, function) {
            Distance::Apart => return Some(()),
            Distance::Bytes(lead) if is_harmless(lead) => return Some(()),
            Distance::Bytes(_) | Distance::Unknown => {}
        }
        let is_near = |lead: i32| lead.unsigned_abs() < (MIN_ITERATIONS * ELEMENT_BYTES) as u32;
        if !is_fixed && store.beyond(other.address).is_some_and(is_near) {
            return None;
        }
        let mut at = self.end(function);
        let (start, neighbour) = (store.emit(&mut at), other.address.emit(&mut at));
        let bytes = at.binary_with(BinOp::Mul, count, ELEMENT_BYTES);
        let ahead = at.binary(BinOp::Sub, neighbour, start);
        let behind = at.binary(BinOp::Sub, start, neighbour);
        let (reached, reaching) = if direction > 0 { (ahead, behind) } else { (behind, ahead) };
        if other.reads_first && !is_fixed && direction > 0 {
            let beyond = at.binary_with(BinOp::Add, reaching, -1);
            let room = at.binary_with(BinOp::Add, bytes, -1);
            self.require(function, BinOp::LeU, room, beyond);
            return Some(());
        }
        self.require(function, BinOp::LeU, bytes, reached);
        if !is_fixed {
            self.require(function, BinOp::LeU, bytes, reaching);
        }
        Some(())
    }

    /// For how many iterations, at least, `comparison` holds.
    fn iterations_while(
        &mut self,
        function: &mut Function,
        comparison: &Comparison,
    ) -> Option<Value> {
        let op = comparison.op;
        let steps = (comparison.left.step, comparison.right.step);
        let [left, right] = self.sides(function, comparison);
        let (least, greatest) = match op {
            BinOp::Lt | BinOp::Le => (i32::MIN, i32::MAX),
            BinOp::LtU | BinOp::LeU | BinOp::Ne => (0, -1),
            _ => return None,
        };
        let is_inclusive = matches!(op, BinOp::Le | BinOp::LeU);
        let (from, to, more) = match steps {
            (1, 0) | (0, -1) => (left, right, is_inclusive),
            (-1, 0) | (0, 1) if op == BinOp::Ne => (right, left, false),
            // The sides move apart, until one of them wraps.
            (-1, 0) => (function.int(least), left, true),
            (0, 1) => (right, function.int(greatest), true),
            _ => return None,
        };
        self.require(function, op, left, right);
        let mut at = self.end(function);
        let gap = at.binary(BinOp::Sub, to, from);
        Some(at.binary_with(BinOp::Add, gap, more.into()))
    }

    fn sides(&self, function: &mut Function, comparison: &Comparison) -> [Value; 2] {
        [&comparison.left, &comparison.right].map(|side| side.emit(&mut self.end(function)))
    }

    fn require(&mut self, function: &mut Function, op: BinOp, left: Value, right: Value) {
        let mut end = self.end(function);
        let holds = end.binary(op, left, right);
        end.guard(holds, self.fallback.clone());
        self.last = end.block;
    }
}
