//! Whether a program needs the garbage collector.

use cranelift_entity::PrimaryMap;

use crate::ir::{
    BinOp, Block, Callee, Cfg, Dominators, Function, Item, Loop, Loops, Module, Op, Terminator,
};

/// The most that a program may allocate, in bytes, and still be linked without the collector.
const BUDGET: u64 = 1 << 20;
/// What an object of unknown size is charged, such as the result of a concatenation.
const UNKNOWN_SIZE: u64 = BUDGET / 32;

/// Whether an optimized program may allocate without a known bound, or beyond a small one.
pub fn needs_collector(module: &Module) -> bool {
    let Some(entry) = module.entry else { return false };
    let graph = CallGraph::new(module);

    // What one call of each function can allocate, callees first. A function that is never
    // reached in that order is on a cycle, or calls into one.
    let mut bytes: Vec<u64> = graph.nodes.iter().map(|node| node.bytes).collect();
    let mut waiting: Vec<usize> = graph.nodes.iter().map(|node| node.callees).collect();
    let mut ready: Vec<usize> = (0..waiting.len()).filter(|&node| waiting[node] == 0).collect();
    while let Some(callee) = ready.pop() {
        for &(caller, times) in &graph.nodes[callee].callers {
            bytes[caller] = bytes[caller].saturating_add(bytes[callee].saturating_mul(times));
            waiting[caller] -= 1;
            if waiting[caller] == 0 {
                ready.push(caller);
            }
        }
    }
    let entry = entry.as_u32() as usize;
    waiting[entry] > 0 || bytes[entry] > BUDGET
}

/// The calls that lead to an allocation. The last node stands for every indirect call.
struct CallGraph {
    nodes: Vec<Node>,
}

#[derive(Clone, Default)]
struct Node {
    /// What it allocates itself.
    bytes: u64,
    /// Each caller, and how often one run of that may make the call.
    callers: Vec<(usize, u64)>,
    /// How many of its calls may allocate.
    callees: usize,
}

impl CallGraph {
    fn new(module: &Module) -> CallGraph {
        let indirect = module.functions.len();
        let mut nodes = vec![Node::default(); indirect + 1];
        for item in module.data.values().flat_map(|data| &data.items) {
            if let Item::Method(method, _) = item {
                nodes[method.as_u32() as usize].callers.push((indirect, 1));
            }
        }
        for (id, function) in module.functions.iter() {
            let caller = id.as_u32() as usize;
            let cfg = Cfg::new(function);
            let loops = Loops::new(&cfg, &Dominators::new(&cfg));
            let turns: PrimaryMap<Loop, u64> = loops
                .iter()
                .map(|(id, _)| most_turns(function, &cfg, &loops, id).unwrap_or(u64::MAX))
                .collect();
            for &block in cfg.order() {
                let times = loops.around(block).map(|id| turns[id]).fold(1, u64::saturating_mul);
                for inst in function[block].insts.iter().map(|&inst| &function[inst]) {
                    let mut size = 0;
                    match inst.op {
                        Op::Alloc(_) => {
                            size =
                                function.as_const(inst.args[0]).map_or(UNKNOWN_SIZE, |n| n as u64);
                        }
                        Op::Call(Callee::Routine(id)) if module[id].effects.allocates => {
                            size = UNKNOWN_SIZE;
                        }
                        Op::Call(Callee::Function(callee)) => {
                            nodes[callee.as_u32() as usize].callers.push((caller, times));
                        }
                        Op::Call(Callee::Indirect) => nodes[indirect].callers.push((caller, times)),
                        _ => {}
                    }
                    let own = &mut nodes[caller].bytes;
                    *own = own.saturating_add(size.saturating_mul(times));
                }
            }
        }

        let mut pending: Vec<usize> = (0..nodes.len()).filter(|&id| nodes[id].bytes > 0).collect();
        while let Some(callee) = pending.pop() {
            for (caller, _) in nodes[callee].callers.clone() {
                if nodes[caller].bytes == 0 && nodes[caller].callees == 0 {
                    pending.push(caller);
                }
                nodes[caller].callees += 1;
            }
        }
        for node in nodes.iter_mut().filter(|node| node.bytes == 0 && node.callees == 0) {
            node.callers.clear();
        }
        CallGraph { nodes }
    }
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
