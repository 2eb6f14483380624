//! Whether a program needs the garbage collector.

use cranelift_entity::{EntityRef, PrimaryMap};

use crate::ir::{
    BinOp, Block, Callee, Cfg, Dominators, Function, Item, Loop, Loops, Module, Op, Terminator,
};
use crate::opt::calls::components;

/// The most that a program may allocate, in bytes, and still be linked without the collector.
const BUDGET: u64 = 1 << 20;
/// What an object of unknown size is charged, such as the result of a concatenation.
const UNKNOWN_SIZE: u64 = BUDGET / 32;

/// Whether an optimized program may allocate without a known bound, or beyond a small one.
pub fn needs_collector(module: &Module) -> bool {
    let Some(entry) = module.entry else { return false };
    let nodes = call_graph(module);
    let callees = |node: &Node| node.calls.iter().map(|call| call.callee).collect();
    let edges: Vec<Vec<usize>> = nodes.iter().map(callees).collect();

    // What one call of each function can allocate, callees first.
    let mut totals = vec![0; nodes.len()];
    for group in components(&edges) {
        let total = |&member: &usize| {
            let Node { bytes, calls } = &nodes[member];
            let called = calls.iter().map(|call| call.times.saturating_mul(totals[call.callee]));
            called.fold(*bytes, u64::saturating_add)
        };
        let most = group.iter().map(total).max().unwrap_or(0);
        let is_recursive = group.len() > 1 || edges[group[0]].contains(&group[0]);
        let bytes = if is_recursive && most > 0 { u64::MAX } else { most };
        group.iter().for_each(|&member| totals[member] = bytes);
    }
    totals[entry.index()] > BUDGET
}

/// What one run of a function does at most.
#[derive(Default)]
struct Node {
    /// What it allocates itself.
    bytes: u64,
    calls: Vec<Call>,
}

struct Call {
    callee: usize,
    times: u64,
}

/// A node for each function, and a last one that stands for every indirect call.
fn call_graph(module: &Module) -> Vec<Node> {
    let items = module.data.values().flat_map(|data| &data.items);
    let methods = items.filter_map(|item| match item {
        Item::Method(method, _) => Some(Call { callee: method.index(), times: 1 }),
        _ => None,
    });
    let indirect = Node { bytes: 0, calls: methods.collect() };
    module.functions.values().map(|function| node(module, function)).chain([indirect]).collect()
}

fn node(module: &Module, function: &Function) -> Node {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let turns: PrimaryMap<Loop, u64> = loops
        .iter()
        .map(|(id, _)| most_turns(function, &cfg, &loops, id).unwrap_or(u64::MAX))
        .collect();
    let mut node = Node::default();
    for &block in cfg.order() {
        let times = loops.around(block).map(|id| turns[id]).fold(1, u64::saturating_mul);
        for inst in function[block].insts.iter().map(|&inst| &function[inst]) {
            let size = match inst.op {
                Op::Alloc(_) => function.as_const(inst.args[0]).map_or(UNKNOWN_SIZE, |n| n as u64),
                Op::Call(Callee::Routine(id)) if module[id].effects.allocates => UNKNOWN_SIZE,
                _ => 0,
            };
            let callee = match inst.op {
                Op::Call(Callee::Function(callee)) => Some(callee.index()),
                Op::Call(Callee::Indirect) => Some(module.functions.len()),
                _ => None,
            };
            node.bytes = node.bytes.saturating_add(size.saturating_mul(times));
            node.calls.extend(callee.map(|callee| Call { callee, times }));
        }
    }
    node
}

/// How often the header of a loop can run, if the loop counts up from one constant to another.
fn most_turns(function: &Function, cfg: &Cfg, loops: &Loops, id: Loop) -> Option<u64> {
    let header = loops[id].header;
    let Terminator::Branch(test, [_, exit]) = &function[header].terminator else { return None };
    let (BinOp::Lt | BinOp::LtU, counter, limit) = function.as_binary(*test)? else { return None };
    let limit = u64::try_from(function.as_const(limit)?).ok()?;
    let position = function[header].params.iter().position(|&param| param == counter)?;
    let counts_up = |&from: &Block| {
        let edges = function[from].terminator.edges().iter().filter(|edge| edge.block == header);
        edges.map(|edge| edge.args[position]).all(|value| match loops.contains(id, from) {
            true => function.as_offset(value) == Some((counter, 1)),
            false => function.as_const(value).is_some_and(|start| start >= 0),
        })
    };
    let is_counted =
        !loops.contains(id, exit.block) && cfg.predecessors(header).iter().all(counts_up);
    is_counted.then_some(limit + 1)
}
