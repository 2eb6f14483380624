//! Ends a loop when a new counter equals its last value, so that the old counter can go.

use rustc_hash::FxHashMap;

use super::plan::{Linear, Plan};
use crate::ir::{BinOp, Block, Value};
use crate::opt::analysis::induction::{Counter, Test};
use crate::opt::analysis::ranges::{Facts, Subject, at_block_ends};

/// A test of a counter that goes in ones, and the reduced value that can stand in for it.
#[derive(Clone, Copy)]
pub struct ExitTest {
    pub test: Test,
    pub replacement: Value,
    stride: i32,
    /// The counter in the last iteration, less the limit.
    pub overshoot: i32,
}

impl ExitTest {
    /// The replacement for `test`, which [`keep_sound`] must still approve.
    pub fn new(counter: Counter, test: Test, reduced: &[Linear]) -> Option<ExitTest> {
        let has_stride =
            |linear: &Linear| Some((linear.value, linear.step.filter(|&step| step != 0)?));
        let (replacement, stride) = reduced.iter().find_map(has_stride)?;
        let beyond = match test.op {
            BinOp::Lt => 0,
            BinOp::Le => counter.step,
            _ => return None,
        };
        let nears_limit = counter.step == if test.is_counter_left { 1 } else { -1 };
        (nears_limit && [0, counter.step].contains(&test.offset)).then(|| ExitTest {
            test,
            replacement,
            stride,
            overshoot: beyond - test.offset,
        })
    }

    /// Whether a test for equality ends the loop at the same point. The counter must not start
    /// beyond its limit, and neither it nor its replacement may wrap on the way there.
    fn is_sound(&self, counter: Counter, facts: &Facts) -> bool {
        let (start, limit) = (counter.start, self.test.limit);
        let (low, high) = if counter.step > 0 { (start, limit) } else { (limit, start) };
        let (min, max) = facts.fresh_range(low).union(facts.fresh_range(high)).wide();
        let further = i64::from(self.overshoot * counter.step);
        let travel = (max - min + further) * i64::from(self.stride).abs();
        let has_room = i64::from(i32::MIN) < min && max < i64::from(i32::MAX);
        has_room && travel < 1 << 32 && facts.proves(low, -further, high)
    }
}

/// Drops the exit tests of `plans` that cannot be shown to be sound.
pub fn keep_sound(subject: &Subject, plans: &mut [Plan]) {
    let has_exit = |(index, plan): (usize, &Plan)| plan.exit.map(|_| (plan.preheader, index));
    let indices: FxHashMap<Block, usize> = plans.iter().enumerate().filter_map(has_exit).collect();
    let mut unproved = indices.keys().copied().collect();
    at_block_ends(subject, &mut unproved, |facts, block| {
        let plan = &plans[indices[&block]];
        plan.exit.is_some_and(|exit| exit.is_sound(plan.counter, facts))
    });
    unproved.iter().for_each(|block| plans[indices[block]].exit = None);
}
