//! Removes a loop that is sure to end, has no effect, and computes nothing that is used.
//!
//! ```text
//! loop(i):                                      =>    jump done
//!     branch (lt i, n), loop(add i, 1), done
//! ```

use cranelift_entity::SecondaryMap;

use crate::ir::{BinOp, Block, Edge, Function, Loop, Op, Terminator, Value};
use crate::opt::analysis::induction::counters;
use crate::opt::edit::{ControlFlow, clear_unreachable, code};
use crate::opt::{Context, Scope};

pub const PASS: Scope = Scope::Function(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, footprints, .. } = *context;
    let Some(flow) = ControlFlow::with_preheaders(function) else { return };
    let homes = function.homes(flow.cfg.order());
    let is_needed = needed_loops(function, &flow, &homes);
    let mut is_gone = SecondaryMap::<Loop, bool>::new();
    for (id, data) in flow.loops.iter().filter(|&(id, data)| data.is_innermost && !is_needed[id]) {
        let is_harmless = |&block: &Block| {
            code(function, block).all(|inst| footprints.of(module, function, inst).is_removable())
        };
        let is_inside = |value: Value| !flow.loops.is_outside(id, homes[value]);
        if data.blocks.iter().all(is_harmless)
            && let Some(exit) = only_exit(function, &flow, id)
            && !exit.args.iter().any(|&arg| is_inside(arg))
            && ends(function, &flow, id, is_inside)
        {
            context.remark_on_loop(function, data, "loop removed: it has no effect");
            skip(function, flow.preheader(data.header), &data.blocks, exit);
            is_gone[id] = true;
        }
    }
    let is_lost = |value: Value| {
        homes[value].and_then(|home| flow.loops.innermost(home)).is_some_and(|id| is_gone[id])
    };
    if is_gone.values().any(|&is_gone| is_gone) {
        let binds = function.values.values_mut().filter(|inst| matches!(inst.op, Op::Bind(_)));
        binds.for_each(|bind| bind.args.retain(|arg| !is_lost(*arg)));
        clear_unreachable(function, &function.cfg());
    }
}

/// The loops with a value that some block outside them uses.
fn needed_loops(
    function: &Function,
    flow: &ControlFlow,
    homes: &SecondaryMap<Value, Option<Block>>,
) -> SecondaryMap<Loop, bool> {
    let mut is_needed = SecondaryMap::new();
    for &block in flow.cfg.order() {
        function.for_each_use(block, |value| {
            if let Some(id) = homes[value].and_then(|home| flow.loops.innermost(home)) {
                is_needed[id] |= flow.loops.innermost(block) != Some(id);
            }
        });
    }
    is_needed
}

fn only_exit(function: &Function, flow: &ControlFlow, id: Loop) -> Option<Edge> {
    let edges = flow.loops[id].blocks.iter().flat_map(|&block| function[block].terminator.edges());
    let mut exits = edges.filter(|edge| !flow.loops.contains(id, edge.block));
    exits.next().filter(|&first| exits.all(|other| other == first)).cloned()
}

/// Whether the loop is sure to end. A counter with an odd step takes every value in turn, so it is
/// enough that the header compares one with a fixed limit, in a way that some value fails.
fn ends(
    function: &mut Function,
    flow: &ControlFlow,
    id: Loop,
    is_inside: impl Fn(Value) -> bool,
) -> bool {
    let header = flow.loops[id].header;
    counters(function, flow, id).iter().filter(|counter| counter.step % 2 != 0).any(|counter| {
        let test = counter.test(function, flow, id, header).filter(|test| !is_inside(test.limit));
        test.is_some_and(|test| match test.op {
            BinOp::Le => function
                .as_const(test.limit)
                .is_some_and(|limit| i32::MIN < limit && limit < i32::MAX),
            op => op != BinOp::LeU,
        })
    })
}

/// Leads `preheader` straight to `exit`. The variables that the loop set are optimized out.
fn skip(function: &mut Function, preheader: Block, blocks: &[Block], exit: Edge) {
    for &block in blocks {
        for inst in std::mem::take(&mut function[block].insts) {
            if let Op::Bind(_) = function[inst].op {
                function[inst].args.clear();
                function[preheader].insts.push(inst);
            }
        }
    }
    function[preheader].terminator = Terminator::Jump(exit);
    function.is_cleaned_up = false;
}
