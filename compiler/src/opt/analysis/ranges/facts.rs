//! What is known of values at one point of a function: their ranges, and how they are ordered.
//!
//! Orders are proved on demand, as in Bodík, Gupta and Sarkar, "ABCD: Eliminating Array Bounds
//! Checks on Demand".

use cranelift_entity::SecondaryMap;

use super::declared;
use crate::ir::{BinOp, Function, Module, Op, Range, Type, Value};

/// The facts at a point. The newest can be undone, as the walk leaves a block.
pub struct Facts<'a> {
    module: &'a Module,
    function: &'a Function,
    known: SecondaryMap<Value, Known>,
    undo: Vec<(Value, Known)>,
    /// Lists of upper bounds, linked from the newest.
    bounds: Vec<(Bound, Option<u32>)>,
}

/// Says of some value `v` that `v + gap <= limit`, without wrapping.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bound {
    pub limit: Value,
    pub gap: i64,
}

#[derive(Clone, Copy)]
struct Known {
    range: Range,
    is_nonzero: bool,
    newest_bound: Option<u32>,
}

impl Known {
    fn new(range: Range) -> Known {
        Known { range, is_nonzero: false, newest_bound: None }
    }
}

/// A state to go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    undo: usize,
    bounds: usize,
}

/// How many bounds one proof may look at: in all, in a chain, and of one value.
const PROOF_STEPS: u32 = 16;
const PROOF_DEPTH: u32 = 4;
const PROOF_BREADTH: usize = 6;

impl<'a> Facts<'a> {
    pub(super) fn new(module: &'a Module, function: &'a Function) -> Facts<'a> {
        let nothing = Known::new(Range::ANY);
        let mut known = SecondaryMap::with_default(nothing);
        known.resize(function.values.len());
        for constant in function.constants() {
            known[constant].range = declared(module, function, constant);
        }
        let (undo, bounds) = (Vec::with_capacity(32), Vec::with_capacity(16));
        Facts { module, function, known, undo, bounds }
    }

    /// The state now.
    pub fn mark(&self) -> Mark {
        Mark { undo: self.undo.len(), bounds: self.bounds.len() }
    }

    /// Forgets all that has been learnt since `mark`.
    pub fn restore(&mut self, mark: Mark) {
        for (value, old) in self.undo.drain(mark.undo..).rev() {
            self.known[value] = old;
        }
        self.bounds.truncate(mark.bounds);
    }

    /// What `value` can be.
    pub fn range(&self, value: Value) -> Range {
        self.known[value].range
    }

    /// Whether `condition` holds, if that is known.
    pub fn truth(&self, condition: Value) -> Option<bool> {
        self.recorded_truth(condition).or_else(|| match self.function.as_binary(condition)? {
            (op, left, right) if op.compares() => self.compare(op, left, right),
            _ => None,
        })
    }

    fn recorded_truth(&self, value: Value) -> Option<bool> {
        if self.known[value].is_nonzero { Some(true) } else { self.range(value).truth() }
    }

    fn change(&mut self, value: Value) -> &mut Known {
        self.undo.push((value, self.known[value]));
        &mut self.known[value]
    }

    /// Enters a parameter.
    pub fn define_param(&mut self, param: Value, range: Range) {
        let range = range.within(declared(self.module, self.function, param));
        *self.change(param) = Known::new(range);
    }

    /// Goes past an instruction.
    pub fn step(&mut self, inst: Value) {
        let data = &self.function[inst];
        let range = match (data.op, data.ty) {
            (Op::Check(_), _) => return self.assume(data.args[0], true),
            (_, Type::Void) => return,
            (Op::Binary(op), _) if op.compares() => Range::BOOL,
            (Op::Binary(op), _) if self.function[data.args[0]].ty == Type::Int => {
                return self.step_arithmetic(inst, op, data.args[0], data.args[1]);
            }
            _ => declared(self.module, self.function, inst),
        };
        self.known[inst] = Known::new(range);
    }

    fn step_arithmetic(&mut self, value: Value, op: BinOp, left: Value, right: Value) {
        let (a, b) = (self.fresh_range(left), self.fresh_range(right));
        let exact = a.without_overflow(op, b);
        let range = exact.unwrap_or(Range::ANY);
        self.known[value] = Known::new(range);
        if exact.is_none() {
            return;
        }
        match op {
            BinOp::Sub => {
                self.add_bound(value, Bound { limit: left, gap: b.min.into() });
                if let Some(gap) = [1, 0].into_iter().find(|&gap| self.proves(right, gap, left)) {
                    self.known[value].range = range.within(Range::new(gap as i32, i32::MAX));
                }
            }
            BinOp::Rem | BinOp::FloorMod if b.min > 0 => {
                self.add_bound(value, Bound { limit: right, gap: 1 });
            }
            BinOp::Sar | BinOp::Shr | BinOp::Div | BinOp::FloorDiv if a.min >= 0 => {
                self.add_bound(value, Bound { limit: left, gap: 0 });
                let by_half = if op.divides() { 2 } else { 1 };
                if b.single() == Some(by_half) {
                    self.bound_midpoint(value, left);
                }
            }
            _ => {}
        }
    }

    /// Half of a sum is no more than its larger term.
    fn bound_midpoint(&mut self, half: Value, sum: Value) {
        if let Some((BinOp::Add, x, y)) = self.function.as_binary(sum)
            && self.range(x).without_overflow(BinOp::Add, self.range(y)).is_some()
        {
            let orders = [(x, 1, y), (y, 1, x), (x, 0, y), (y, 0, x)];
            if let Some((_, gap, limit)) =
                orders.into_iter().find(|&(a, g, b)| self.proves(a, g, b))
            {
                self.add_bound(half, Bound { limit, gap });
            }
        }
    }

    /// The range of `value`, with what has been learnt of its operands since it was computed.
    pub fn fresh_range(&self, value: Value) -> Range {
        match self.function.as_binary(value) {
            Some((op, left, right)) if self.function[left].ty == Type::Int => {
                self.range(left).apply(op, self.range(right)).within(self.range(value))
            }
            _ => self.range(value),
        }
    }

    /// Learns that `condition` has the given truth.
    pub fn assume(&mut self, condition: Value, holds: bool) {
        if holds {
            self.exclude(condition, 0);
        } else {
            self.narrow(condition, Range::exactly(0));
        }
        match self.function.as_binary(condition) {
            Some((op, left, right)) if holds && op.compares() => self.relate(op, left, right),
            Some((op, left, right)) => {
                op.negated().into_iter().for_each(|opposite| self.relate(opposite, right, left));
            }
            None => {}
        }
    }

    fn relate(&mut self, op: BinOp, left: Value, right: Value) {
        let (a, b) = (self.fresh_range(left), self.fresh_range(right));
        let is_int = self.function[left].ty == Type::Int;
        match op {
            BinOp::Eq => {
                self.narrow(left, b);
                self.narrow(right, a);
            }
            BinOp::Ne => {
                for (one, other, range) in [(left, right, b), (right, left, a)] {
                    if let Some(number) = range.single().filter(|&number| is_int || number == 0) {
                        self.exclude(one, number);
                    } else if is_int && self.proves(one, 0, other) {
                        self.order(one, 1, other);
                    }
                }
            }
            BinOp::Lt | BinOp::Le if is_int => self.order(left, (op == BinOp::Lt).into(), right),
            BinOp::LtU | BinOp::LeU if is_int && b.min >= 0 => {
                self.narrow(left, Range::new(0, i32::MAX));
                self.order(left, (op == BinOp::LtU).into(), right);
            }
            _ => {}
        }
    }

    /// Learns that `low + gap <= high`.
    fn order(&mut self, low: Value, gap: i32, high: Value) {
        let (a, b) = (self.fresh_range(low), self.fresh_range(high));
        self.narrow(low, a.within(Range::new(i32::MIN, b.max.saturating_sub(gap))));
        self.narrow(high, b.within(Range::new(a.min.saturating_add(gap), i32::MAX)));
        if !self.function[low].op.floats() && !self.function[high].op.floats() {
            let gap = i64::from(gap);
            self.add_bound(low, Bound { limit: high, gap });
            if let Some((base, offset)) = self.as_offset(low) {
                self.add_bound(base, Bound { limit: high, gap: gap + offset });
            }
        }
    }

    fn exclude(&mut self, value: Value, number: i32) {
        let Range { min, max } = self.range(value);
        if min == number && min < i32::MAX {
            self.narrow(value, Range::new(min + 1, i32::MAX));
        } else if max == number && max > i32::MIN {
            self.narrow(value, Range::new(i32::MIN, max - 1));
        } else if number == 0 && !self.function[value].op.floats() {
            self.change(value).is_nonzero = true;
        }
    }

    fn narrow(&mut self, value: Value, limit: Range) {
        let range = self.range(value).within(limit);
        if range == self.range(value) || self.function[value].op.floats() {
            return;
        }
        self.change(value).range = range;
        if self.function[value].ty == Type::Int
            && let Some((BinOp::Add, base, offset)) = self.function.as_binary(value)
            && self.function[offset].op.floats()
            && let Some(limit) = range.without_overflow(BinOp::Sub, self.range(offset))
        {
            self.change(base).range = self.range(base).within(limit);
        } else if let Some((BinOp::Mul, root, other)) = self.function.as_binary(value)
            && root == other
            && self.range(root).without_overflow(BinOp::Mul, self.range(root)).is_some()
        {
            let most = range.max.max(0).isqrt();
            self.narrow(root, Range::new(-most, most));
        }
    }

    /// Learns a bound of `value`.
    pub fn add_bound(&mut self, value: Value, bound: Bound) {
        let index = self.bounds.len() as u32;
        let next = self.change(value).newest_bound.replace(index);
        self.bounds.push((bound, next));
    }

    /// The bounds of `value`, the newest first.
    pub fn bounds(&self, value: Value) -> impl Iterator<Item = Bound> {
        let entry = |index: Option<u32>| index.map(|index| self.bounds[index as usize]);
        let listed =
            std::iter::successors(entry(self.known[value].newest_bound), move |e| entry(e.1));
        let own = self.as_offset(value).map(|(limit, offset)| Bound { limit, gap: -offset });
        own.into_iter().chain(listed.map(|(bound, _)| bound))
    }

    /// `value` as another plus a constant, if that sum does not wrap.
    fn as_offset(&self, value: Value) -> Option<(Value, i64)> {
        let (base, offset) = self.function.as_offset(value)?;
        self.range(base).without_overflow(BinOp::Add, Range::exactly(offset))?;
        Some((base, offset.into()))
    }

    /// Whether the integers are known to satisfy `low + gap <= high`.
    pub fn proves(&self, low: Value, gap: i64, high: Value) -> bool {
        let (high, offset) = self.as_offset(high).filter(|_| low != high).unwrap_or((high, 0));
        self.search(low, gap - offset, high, PROOF_DEPTH, &mut { PROOF_STEPS })
    }

    fn search(&self, low: Value, gap: i64, high: Value, depth: u32, steps: &mut u32) -> bool {
        if low == high || i64::from(self.range(low).max) + gap <= self.range(high).min.into() {
            return low != high || gap <= 0;
        }
        for bound in self.bounds(low).take(if depth == 0 { 0 } else { PROOF_BREADTH }) {
            if *steps == 0 {
                break;
            }
            *steps -= 1;
            if self.search(bound.limit, gap - bound.gap, high, depth - 1, steps) {
                return true;
            }
        }
        false
    }

    fn compare(&self, op: BinOp, left: Value, right: Value) -> Option<bool> {
        if matches!(op, BinOp::Eq | BinOp::Ne) {
            match (self.recorded_truth(left), self.recorded_truth(right)) {
                (Some(x), Some(y)) if !(x && y) => return Some((x == y) == (op == BinOp::Eq)),
                _ => {}
            }
        }
        if self.function[left].ty != Type::Int {
            return None;
        }
        let (a, b) = (self.fresh_range(left), self.fresh_range(right));
        a.apply(op, b).truth().or_else(|| {
            let gap = match op {
                BinOp::LtU | BinOp::LeU if a.min < 0 || b.min < 0 => return None,
                BinOp::Eq | BinOp::Ne => {
                    let differ = self.proves(left, 1, right) || self.proves(right, 1, left);
                    return differ.then_some(op == BinOp::Ne);
                }
                BinOp::Lt | BinOp::LtU => 1,
                _ => 0,
            };
            let holds = self.proves(left, gap, right);
            (holds || self.proves(right, 1 - gap, left)).then_some(holds)
        })
    }
}
