//! Writes out the iterations of a small loop that has few of them.
//!
//! The copies keep their tests and are put before the loop, so the result is right whatever the
//! count. Simplification then decides the tests and finds the loop itself unreachable.
//!
//! ```text
//! loop(i):             ; from 0                       call @f(0)
//!     call @f(i)                                =>    call @f(1)
//!     branch (lt i, 1), loop(add i, 1), done          jump done
//! ```

use crate::ir::{Block, Function, Loop, Op, Value};
use crate::opt::analysis::induction::{Counter, Test, counters};
use crate::opt::edit::{ControlFlow, Duplicates, redirect, total_size};
use crate::opt::{Context, Scope};

const MAX_ITERATIONS: usize = 17;
/// The size that the copies of one loop may have, and those in one function.
const LOOP_GROWTH: usize = 120;
const FUNCTION_GROWTH: usize = 600;

pub const PASS: Scope = Scope::Function(run);

fn run(function: &mut Function, context: &Context) {
    let Some(flow) = ControlFlow::with_preheaders(function) else { return };
    let mut room = FUNCTION_GROWTH;
    let mut chosen = Vec::new();
    for (id, data) in flow.loops.iter().filter(|(_, data)| data.is_innermost) {
        let runs_once = context.module.entry == Some(context.id) && data.depth == 1;
        let body = total_size(function, &data.blocks);
        if !runs_once
            && body <= LOOP_GROWTH
            && let Some(iterations) = iterations(function, &flow, id)
            && (iterations - 1) * body <= LOOP_GROWTH.min(room)
        {
            room -= (iterations - 1) * body;
            context.remark_on_loop(function, data, "loop unrolled completely");
            chosen.push((data, iterations));
        }
    }
    let mut duplicates = Duplicates::default();
    for (data, iterations) in chosen {
        let mut sources = vec![flow.preheader(data.header)];
        for _ in 0..iterations {
            let copy = duplicates.copy(function, &data.blocks);
            redirect(function, &sources, data.header, copy.block(data.header));
            sources = data.latches.iter().map(|&latch| copy.block(latch)).collect();
        }
    }
    duplicates.repair(function);
}

/// How often the header runs at most, if that is seldom.
fn iterations(function: &mut Function, flow: &ControlFlow, id: Loop) -> Option<usize> {
    let data = &flow.loops[id];
    let is_unavoidable =
        |&block: &Block| data.latches.iter().all(|&latch| flow.dominators.dominates(block, latch));
    let blocks: Vec<_> = data.blocks.iter().copied().filter(is_unavoidable).collect();
    counters(function, flow, id).iter().find_map(|counter| {
        blocks.iter().find_map(|&block| {
            let test = counter.test(function, flow, id, block)?;
            count(function, counter, test)
        })
    })
}

/// The iteration in which `test` fails, where the start and the limit are a constant apart.
fn count(function: &Function, counter: &Counter, test: Test) -> Option<usize> {
    let split = |value: Value| match function[value].op {
        Op::Const(number) => (None, number),
        _ => function
            .as_offset(value)
            .map_or((Some(value), 0), |(base, offset)| (Some(base), offset)),
    };
    let ((base, start), (limit_base, limit)) = (split(counter.start), split(test.limit));
    let fails = |&iteration: &usize| {
        let steps = counter.step.wrapping_mul(iteration as i32 - 1);
        let value = start.wrapping_add(test.offset).wrapping_add(steps);
        let (left, right) = if test.is_counter_left { (value, limit) } else { (limit, value) };
        test.op.evaluate(left, right) == 0
    };
    (1..=MAX_ITERATIONS).find(fails).filter(|_| base == limit_base)
}
