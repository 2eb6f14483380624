//! Puts several iterations of a small loop in a row, so that they share its overhead.
//!
//! A loop whose number of iterations is known when it starts runs four at a time, with one test
//! and one step of each counter. The original loop then runs the few that are left.
//!
//! ```text
//!                                     stop = add start, (and (sub end, start), -16)
//! loop(p):                        four(p):
//!     store p[0], 0                   store p[0], 0    ...    store p[12], 0
//!     q = add p, 4            =>      q = add p, 16
//!     branch (ne q, end), loop(q)     branch (ne q, stop), four(q), rest
//! ```
//!
//! Any other loop is doubled if it computes the next value of a parameter while it still needs the
//! current one, as `a, b = b, a % b` does. The two copies then use two registers in turn, where one
//! copy would have to move the value.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BinOp, Block, Edge, Function, Loop, LoopData, Op, Site, Terminator, Type, Value};
use crate::opt::analysis::induction::{Counter, Test, counters_and_pointers, edge_between};
use crate::opt::analysis::ranges::{Subject, at_block_ends};
use crate::opt::edit::{Appender, ControlFlow, Duplicates, Emit, code, redirect, total_size};
use crate::opt::{Context, Scope};

/// How many iterations of a counted loop run together. It is a power of two.
const FACTOR: i32 = 4;
/// The largest loop that is copied, and how much one function may grow.
const MAX_SIZE: usize = 32;
const FUNCTION_GROWTH: usize = 400;
/// A loop must spend one in so many of its instructions on what unrolling saves.
const WORTHWHILE: usize = 12;

pub const PASS: Scope = Scope::Function(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, id, .. } = *context;
    let Some(flow) = ControlFlow::with_preheaders(function) else { return };
    // Copying every loop of a large program doubles the time to compile it, and few of them are
    // hot.
    let min_depth = if context.is_large { 2 } else { 1 };
    let is_chosen = |data: &LoopData| data.depth >= min_depth && is_suitable(function, data);
    let mut loops: Vec<_> = flow.loops.iter().filter(|(_, data)| is_chosen(data)).collect();
    loops.sort_by_key(|(_, data)| std::cmp::Reverse(data.depth));

    let homes = function.homes(flow.cfg.order());
    let mut counted = FxHashMap::default();
    for &(id, data) in &loops {
        let found = Counted::find(function, &flow, id);
        let found = found.filter(|it| flow.loops.is_outside(id, homes[it.test.limit]));
        counted.extend(found.map(|found| (flow.preheader(data.header), found)));
    }
    keep_exact(&Subject { module, id, function, arguments: None }, &mut counted);

    let (mut duplicates, mut room) = (Duplicates::default(), FUNCTION_GROWTH);
    for (_, data) in loops {
        let (size, preheader) = (total_size(function, &data.blocks), flow.preheader(data.header));
        if let Some(counted) = counted.get(&preheader)
            && let Some(left) = room.checked_sub(FACTOR as usize * size)
        {
            context.remark_on_loop(function, data, format_args!("loop unrolled {FACTOR} times"));
            counted.unroll(function, data, preheader, &mut duplicates);
            room = left;
        } else if size <= room && moves(function, data) * WORTHWHILE * 2 >= size.max(1) {
            context.remark_on_loop(function, data, "loop unrolled twice");
            let copy = duplicates.copy(function, &data.blocks);
            redirect(function, &data.latches, data.header, copy.block(data.header));
            room -= size;
        }
    }
    duplicates.repair(function);
}

/// Whether a loop is small and hot. A call would dwarf what is saved.
fn is_suitable(function: &Function, data: &LoopData) -> bool {
    let mut insts = data.blocks.iter().flat_map(|&block| code(function, block));
    data.is_innermost
        && data.latches.len() == 1
        && !function[data.header].cold
        && total_size(function, &data.blocks) <= MAX_SIZE
        && !insts.any(|inst| matches!(function[inst].op, Op::Call(_)))
}

/// How many parameters of a loop are still needed after their next values have been computed.
fn moves(function: &Function, data: &LoopData) -> usize {
    let (params, latch) = (&function[data.header].params, data.latches[0]);
    let again = edge_between(function, latch, data.header);
    let insts: Vec<Value> = data.blocks.iter().flat_map(|&block| code(function, block)).collect();
    let overlaps = |&(&param, &next): &(&Value, &Value)| {
        let mut later = insts.iter().skip_while(|&&inst| inst != next).skip(1);
        // The back end can move an addition down to where it is free.
        let is_step = function.as_offset(next).is_some_and(|(base, _)| base == param);
        next != param && params.contains(&next)
            || !is_step && later.any(|&inst| function[inst].args.contains(&param))
    };
    params.iter().zip(&again.args).filter(overlaps).count()
}

/// A loop whose only exit is the test of a counter at its end.
struct Counted {
    counter: Counter,
    test: Test,
}

impl Counted {
    fn find(function: &mut Function, flow: &ControlFlow, id: Loop) -> Option<Counted> {
        let data = &flow.loops[id];
        let edges = data.blocks.iter().flat_map(|&block| function[block].terminator.successors());
        if edges.filter(|&next| !flow.loops.contains(id, next)).count() != 1 {
            return None;
        }
        let counters = counters_and_pointers(function, flow, id);
        let pointers = counters.iter().filter(|it| function[it.param].ty == Type::Ref).count();
        let saved = 1 + pointers.max(1);
        let is_worthwhile = saved * WORTHWHILE >= total_size(function, &data.blocks);
        counters.into_iter().filter(|_| is_worthwhile).find_map(|counter| {
            let test = counter.test(function, flow, id, data.latches[0])?;
            let stride = counter.step.unsigned_abs();
            let is_counted = match test.op {
                BinOp::Ne => stride.is_power_of_two() && stride <= 256,
                BinOp::Lt | BinOp::Le => stride == 1 && test.is_counter_left == (counter.step > 0),
                _ => false,
            };
            (is_counted && test.offset == counter.step).then_some(Counted { counter, test })
        })
    }

    /// The counter's start and its limit, the lower one first.
    fn ends(&self) -> [Value; 2] {
        let (start, limit) = (self.counter.start, self.test.limit);
        if self.counter.step > 0 { [start, limit] } else { [limit, start] }
    }

    fn unroll(
        &self,
        function: &mut Function,
        data: &LoopData,
        preheader: Block,
        duplicates: &mut Duplicates,
    ) {
        let (header, latch, staying) = (data.header, data.latches[0], self.test.staying);
        let copies: Vec<_> = (0..FACTOR).map(|_| duplicates.copy(function, &data.blocks)).collect();
        let again = |function: &Function, latch: Block, to: Block| Edge {
            block: to,
            ..function[latch].terminator.edges()[staying].clone()
        };
        for pair in copies.windows(2) {
            let latch = pair[0].block(latch);
            let onward = again(function, latch, pair[1].block(header));
            function[latch].terminator = Terminator::Jump(onward);
        }

        let (first, last) = (copies[0].block(header), &copies[copies.len() - 1]);
        let stop = self.enter(function, preheader, first, function[latch].span);
        // The last copy's own test moves behind the new one, and picks the remainder or the exit.
        let (latch, rest) = (last.block(latch), function.add_block());
        let repeat = again(function, latch, first);
        let span = function[latch].span;
        let mut old_test = std::mem::take(&mut function[latch].terminator);
        if let Terminator::Branch(condition, _) = &mut old_test
            && let Some((op, left, right)) = function.as_binary(*condition)
        {
            *condition = Appender { function, block: rest, span }.binary(op, left, right);
        }
        (function[rest].terminator, function[rest].span) = (old_test, span);
        let next = last.value(self.counter.next);
        let goes_on = Appender { function, block: latch, span }.binary(BinOp::Ne, next, stop);
        function[latch].terminator = Terminator::Branch(goes_on, [repeat, rest.into()]);
    }

    /// Leads `preheader` to `unrolled` if there are enough iterations. Gives the value of the
    /// counter after the last whole group of them.
    fn enter(
        &self,
        function: &mut Function,
        preheader: Block,
        unrolled: Block,
        span: Option<Site>,
    ) -> Value {
        let short = function[preheader].terminator.edges()[0].clone();
        let long = function.add_block();
        function[long].terminator = Terminator::Jump(Edge { block: unrolled, ..short.clone() });
        let (Counter { start, step, .. }, [low, high]) = (self.counter, self.ends());
        let mut emit = Appender { function, block: preheader, span };
        let distance = emit.binary(BinOp::Sub, high, low);
        let distance = emit.binary_with(BinOp::Add, distance, (self.test.op == BinOp::Le).into());
        let whole = emit.binary_with(BinOp::And, distance, -FACTOR * step.abs());
        emit.function[preheader].terminator = Terminator::Branch(whole, [long.into(), short]);
        emit.block = long;
        let travel = emit.binary_with(BinOp::Mul, whole, step.signum());
        emit.binary(BinOp::Add, start, travel)
    }
}

/// Keeps the loops whose number of iterations follows from the distance between their ends. A loop
/// that tests for order must be known to start on the near side of its limit.
fn keep_exact(subject: &Subject, counted: &mut FxHashMap<Block, Counted>) {
    let is_ordered = |(&block, it): (&Block, &Counted)| (it.test.op != BinOp::Ne).then_some(block);
    let mut unproved: FxHashSet<Block> = counted.iter().filter_map(is_ordered).collect();
    at_block_ends(subject, &mut unproved, |facts, block| {
        let [low, high] = counted[&block].ends();
        facts.proves(low, 0, high)
    });
    counted.retain(|block, _| !unproved.contains(block));
}
