//! Tests before a loop that the operands of its divisions will not be negative.
//!
//! Rounding down costs extra instructions only because an operand may be negative, which in real
//! programs it seldom is. This pass follows each operand back to the values that enter the loop,
//! and guards those. `ranges` then finds that the loop can use the machine's own division. If a
//! guard fails, an unchanged copy of the loop runs.
//!
//! ```text
//!                                     branch (le 0, a), next, copy
//!                                     branch (le 0, b), loop(a, b), copy
//! loop(x, y):                     loop(x, y):
//!     r = floormod x, y       =>      r = floormod x, y      ; `ranges` makes it `rem`
//!     branch r, loop(y, r), done      branch r, loop(y, r), done
//! ```
//!
//! A sum or a product can become negative by wrapping, so its operands get upper bounds too.
//! The choice of guards is only a guess: what is right to do with them is proved by `ranges`.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BinOp, Block, Function, Loop, Module, Op, Range, Value};
use crate::opt::analysis::calls::instructions;
use crate::opt::analysis::induction::{Counter, counters};
use crate::opt::analysis::ranges::{LARGE, declared};
use crate::opt::edit::{ControlFlow, Duplicates, Guards, code, total_size};
use crate::opt::{Context, Scope};

/// The largest loop that is copied, and how much one function may grow.
const MAX_SIZE: usize = 150;
const FUNCTION_GROWTH: usize = 400;
/// How many of the loops around a division are considered, from the inside out.
const MAX_DEPTH: usize = 3;
/// How many values are looked at for one operand.
const MAX_STEPS: usize = 40;

pub const PASS: Scope = Scope::Function(run);

/// The range that each value is guarded to lie in.
type GuardedRanges = BTreeMap<Value, Range>;

fn run(function: &mut Function, context: &Context) {
    let divisions = costly_divisions(function);
    if divisions.is_empty() {
        return;
    }
    let Some(flow) = ControlFlow::with_preheaders(function) else { return };
    let mut small = SecondaryMap::<Loop, Option<usize>>::new();
    let mut limits = FxHashMap::default();
    for (id, data) in flow.loops.iter().filter(|(_, data)| (data.height as usize) < MAX_DEPTH) {
        small[id] = Some(total_size(function, &data.blocks)).filter(|&size| size <= MAX_SIZE);
        for counter in
            small[id].iter().flat_map(|_| counters(function, &flow, id)).collect::<Vec<_>>()
        {
            limits.extend(Limit::of(function, &flow, id, counter).map(|it| (counter.param, it)));
        }
    }
    let homes = function.homes(flow.cfg.order());
    let tracer = Tracer { module: context.module, function, flow: &flow, homes, limits };

    let mut guarded = SecondaryMap::<Loop, GuardedRanges>::new();
    for (block, operand, least) in divisions {
        let around = flow.loops.around(block).take(MAX_DEPTH).filter(|&id| small[id].is_some());
        // The further out the guards are, the less often they run.
        let outermost =
            around.filter_map(|id| Some((id, tracer.trace(id, operand, least)?))).last();
        if let Some((id, found)) = outermost {
            found
                .into_iter()
                .for_each(|(value, range)| require_range(&mut guarded[id], value, range));
        }
    }

    let (mut duplicates, mut room) = (Duplicates::default(), FUNCTION_GROWTH);
    for (id, data) in flow.loops.iter().rev().filter(|&(id, _)| !guarded[id].is_empty()) {
        if let Some(left) = small[id].and_then(|size| room.checked_sub(size)) {
            room = left;
            context.remark_on_loop(function, data, "signs for division tested before the loop");
            guard(Guards::new(function, &flow, id, &mut duplicates), &guarded[id], context.module);
        }
    }
    duplicates.repair(function);
}

/// Each operand of a division that would be cheaper if it were known to be at least some number.
fn costly_divisions(function: &Function) -> Vec<(Block, Value, i32)> {
    let is_check = |&inst: &Value| matches!(function[inst].op, Op::Check(_));
    let checked: FxHashSet<Value> =
        instructions(function).filter(is_check).map(|check| function[check].args[0]).collect();
    let mut found = Vec::new();
    for block in function.blocks.keys().filter(|&block| !function[block].cold) {
        for (op, dividend, divisor) in code(function, block).filter_map(|it| function.as_binary(it))
        {
            let rounds_down = matches!(op, BinOp::FloorDiv | BinOp::FloorMod);
            if rounds_down || op.divides() && checked.contains(&divisor) {
                found.push((block, divisor, 1));
            }
            if rounds_down {
                found.push((block, dividend, 0));
            }
        }
    }
    found
}

fn require_range(guarded: &mut GuardedRanges, value: Value, range: Range) {
    guarded.entry(value).and_modify(|old| *old = old.within(range)).or_insert(range);
}

fn guard(mut guards: Guards, guarded: &GuardedRanges, module: &Module) {
    for (&value, wanted) in guarded {
        let function = &mut *guards.emit.function;
        let known = declared(module, function, value);
        let [min, beyond] = [wanted.min, wanted.max.wrapping_add(1)].map(|it| function.int(it));
        let has_max = wanted.max < known.max;
        if has_max {
            guards.compare(BinOp::LtU, value, beyond);
        }
        if wanted.min > known.min && (wanted.min > 0 || !has_max) {
            guards.compare(BinOp::Le, min, value);
        }
    }
}

/// What keeps a counter from wrapping.
#[derive(Clone, Copy)]
struct Limit {
    counter: Counter,
    value: Value,
    /// Whether the limit is on the counter's square, as in trial division.
    is_squared: bool,
    is_inclusive: bool,
}

impl Limit {
    fn of(
        function: &mut Function,
        flow: &ControlFlow,
        id: Loop,
        counter: Counter,
    ) -> Option<Limit> {
        let &[latch] = &flow.loops[id].latches[..] else { return None };
        if let Some(test) = counter.test(function, flow, id, latch) {
            let is_inclusive = test.op == BinOp::Le;
            return Some(Limit { counter, value: test.limit, is_squared: false, is_inclusive });
        }
        let (_, left, right) = function.as_binary(function[latch].terminator.operand()?)?;
        let square = Some((BinOp::Mul, counter.next, counter.next));
        let sides = [(left, right), (right, left)];
        let (_, value) = sides.into_iter().find(|&(own, _)| function.as_binary(own) == square)?;
        Some(Limit { counter, value, is_squared: true, is_inclusive: true })
    }

    /// The most that the start and the limit may be, for the counter to stay at or below `max`.
    fn bounds(self, max: i32) -> [(Value, i32); 2] {
        let overshoot = self.counter.step.saturating_sub((!self.is_inclusive).into()).max(0);
        let [start, limit] = match max {
            _ if self.is_squared => [max.min(1 << 15), max.saturating_mul(max).min(LARGE)],
            i32::MAX if overshoot > 0 => [LARGE; 2],
            _ => [max; 2],
        };
        [(self.counter.start, start), (self.value, limit)]
    }
}

/// Follows operands back to the values that enter a loop.
struct Tracer<'a> {
    module: &'a Module,
    function: &'a Function,
    flow: &'a ControlFlow,
    homes: SecondaryMap<Value, Option<Block>>,
    /// By the counter's parameter.
    limits: FxHashMap<Value, Limit>,
}

impl Tracer<'_> {
    /// The guards before the loop `id` under which `operand` is likely to be provably `least` or
    /// more. `None` if it depends on something that changes in unknown ways, such as a load.
    fn trace(&self, id: Loop, operand: Value, least: i32) -> Option<GuardedRanges> {
        let mut guarded = GuardedRanges::new();
        // The lowest bound that each value has been given, and whether that was ever lowered.
        let mut seen = FxHashMap::<Value, (i32, bool)>::default();
        let mut pending = vec![(operand, i32::MAX)];
        for _ in 0..MAX_STEPS {
            let Some((value, max)) = pending.pop() else { return Some(guarded) };
            let is_invariant = self.flow.loops.is_outside(id, self.homes[value]);
            let wanted = Range::new(if is_invariant && value == operand { least } else { 0 }, max);
            let known = declared(self.module, self.function, value);
            let is_divisor_only_checked = value == operand && least > known.min && !is_invariant;
            if known.within(wanted) == known && !is_divisor_only_checked {
                continue;
            }
            match seen.get(&value) {
                Some(&(earlier, _)) if earlier <= max => continue,
                // It feeds itself and grows each time, as a running total does.
                Some((_, true)) => return None,
                earlier => seen.insert(value, (max, earlier.is_some())),
            };
            if !is_invariant {
                self.operands(value, max, &mut pending)?;
            } else if known.max < wanted.min || wanted.max < known.min {
                return None;
            } else {
                require_range(&mut guarded, value, wanted);
            }
        }
        None
    }

    /// Adds the bounds on other values under which `value` lies between 0 and `max`.
    fn operands(&self, value: Value, max: i32, pending: &mut Vec<(Value, i32)>) -> Option<()> {
        let function = self.function;
        if let Some(limit) = self.limits.get(&value) {
            pending.extend(limit.bounds(max));
            return Some(());
        }
        if function[value].op == Op::Param {
            let block = self.homes[value]?;
            let sources = self.flow.cfg.predecessors(block).iter();
            let edges = sources.flat_map(|&from| function[from].terminator.edges());
            let entering = edges.filter(|edge| edge.block == block);
            pending.extend(entering.map(|edge| (function.across(edge, value), max)));
            return Some(());
        }
        let (op, left, right) = function.as_binary(value)?;
        let power = |shift: i32| 1 << shift.clamp(0, 30);
        let [left_max, right_max] = match (op, function.as_const(right)) {
            (BinOp::Add, Some(_)) if self.limits.contains_key(&left) => [max, i32::MAX],
            (BinOp::Add, _) => [max / 2; 2],
            (BinOp::Mul, Some(factor @ 1..)) => [max / factor, factor],
            (BinOp::Mul, None) => [max.isqrt(); 2],
            (BinOp::Shl, Some(shift)) => [max / power(shift), shift],
            (BinOp::Sar, Some(shift)) => [max.saturating_mul(power(shift)), shift],
            (BinOp::Div | BinOp::FloorDiv, _) => [max, i32::MAX],
            (BinOp::Rem, _) => [i32::MAX, max],
            (BinOp::FloorMod | BinOp::And, _) => {
                pending.push((right, max));
                return Some(());
            }
            _ => return None,
        };
        pending.extend([(left, left_max), (right, right_max)]);
        (left_max > 0).then_some(())
    }
}
