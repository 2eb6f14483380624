//! The changes to a function that several passes make.

mod copy;
mod emit;
mod guards;
mod replace;
mod splice;
pub mod ssa;

pub use copy::Duplicates;
pub use emit::{Appender, Emit};
pub use guards::Guards;
pub use replace::Replacements;
pub use splice::splice_all;

use std::sync::Arc;

use crate::ir::{Block, BlockData, Cfg, Dominators, Edge, Function, Loops, Op, Terminator, Value};

/// The instructions of `block` that yield code.
pub fn code(function: &Function, block: Block) -> impl DoubleEndedIterator<Item = Value> {
    function[block].insts.iter().copied().filter(|&inst| !matches!(function[inst].op, Op::Bind(_)))
}

/// Roughly how many machine instructions `block` becomes.
pub fn size(function: &Function, block: Block) -> usize {
    let of = |inst: Value| match function[inst].op {
        Op::Call(_) | Op::Alloc(_) => 2 + function[inst].args.len(),
        Op::Binary(op) if op.compares() => 0,
        _ => 1,
    };
    let ends = function[block].terminator.edges().len().saturating_sub(1);
    code(function, block).map(of).sum::<usize>() + ends
}

/// The [`size`] of all `blocks` together.
pub fn total_size(function: &Function, blocks: &[Block]) -> usize {
    blocks.iter().map(|&block| size(function, block)).sum()
}

/// Keeps the instructions of `block` that `keep` accepts. It may change them.
pub fn retain(
    function: &mut Function,
    block: Block,
    mut keep: impl FnMut(&mut Function, Value) -> bool,
) {
    let mut insts = std::mem::take(&mut function[block].insts);
    let before = insts.len();
    insts.retain(|&inst| keep(function, inst));
    function.is_cleaned_up &= insts.len() == before;
    function[block].insts = insts;
}

/// As [`retain`], from the last instruction to the first.
pub fn retain_backwards(
    function: &mut Function,
    block: Block,
    keep: impl FnMut(&mut Function, Value) -> bool,
) {
    function[block].insts.reverse();
    retain(function, block, keep);
    function[block].insts.reverse();
}

/// Keeps the elements of `items` whose entry in `keep` is true.
pub fn retain_marked<A: smallvec::Array>(items: &mut smallvec::SmallVec<A>, keep: &[bool]) {
    let mut marks = keep.iter();
    items.retain(|_| marks.next() == Some(&true));
}

/// Empties the blocks that cannot run, so that a walk over all blocks sees only real code.
pub fn clear_unreachable(function: &mut Function, cfg: &Cfg) {
    for (_, data) in function.blocks.iter_mut().filter(|&(block, _)| !cfg.is_reachable(block)) {
        *data = BlockData::default();
    }
}

/// Ends `block` with a jump along its edge numbered `index`.
pub fn take_edge(function: &mut Function, block: Block, index: usize) {
    let edge = function[block].terminator.edges()[index].clone();
    function[block].terminator = Terminator::Jump(edge);
    function.is_cleaned_up = false;
}

/// Makes the edges from `sources` to `old` lead to `new`.
pub fn redirect(function: &mut Function, sources: &[Block], old: Block, new: Block) {
    for &source in sources {
        let edges = function[source].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.block == old).for_each(|edge| edge.block = new);
    }
}

/// The graph of a function, with its dominators and loops.
pub struct ControlFlow {
    pub cfg: Arc<Cfg>,
    pub dominators: Arc<Dominators>,
    pub loops: Arc<Loops>,
}

impl ControlFlow {
    /// Analyses `function`.
    pub fn new(function: &Function) -> ControlFlow {
        ControlFlow::of(function.cfg())
    }

    fn of(cfg: Arc<Cfg>) -> ControlFlow {
        ControlFlow { dominators: cfg.dominators().clone(), loops: cfg.loops().clone(), cfg }
    }

    /// Gives every loop of `function` a preheader, and analyses it. `None` if it has no loop.
    pub fn with_preheaders(function: &mut Function) -> Option<ControlFlow> {
        let flow = Some(function.cfg()).filter(|cfg| cfg.has_cycle()).map(ControlFlow::of)?;
        let blocks = function.blocks.len();
        for (id, data) in flow.loops.iter() {
            if flow.loops.preheader(id, function, &flow.cfg).is_none() {
                let sources = flow.cfg.predecessors(data.header).iter().copied();
                let outside = sources.filter(|&from| !flow.loops.contains(id, from));
                merge_edges(function, outside, data.header);
            }
        }
        Some(if function.blocks.len() == blocks { flow } else { ControlFlow::new(function) })
    }

    /// The preheader that [`ControlFlow::with_preheaders`] has given to the loop of `header`.
    pub fn preheader(&self, header: Block) -> Block {
        self.cfg.predecessors(header)[0]
    }
}

/// Leads the edges from `sources` to `target` through one new block.
pub fn merge_edges(function: &mut Function, sources: impl Iterator<Item = Block>, target: Block) {
    let middle = function.add_block();
    let mut edge = Edge::from(target);
    for param in function[target].params.clone() {
        edge.args.push(function.add_param(middle, function[param].ty));
    }
    let mut redirected = Vec::new();
    for source in sources {
        for edge in function[source].terminator.edges_mut() {
            if edge.block == target {
                edge.block = middle;
                redirected.push(source);
            }
        }
    }
    // With a single entering edge the new block needs no parameters. Passing the arguments
    // directly lets later passes see the first values of a loop.
    if let [source] = redirected[..] {
        function[middle].params.clear();
        for way in function[source].terminator.edges_mut() {
            if way.block == middle {
                edge.args = std::mem::take(&mut way.args);
            }
        }
    }
    function[middle].cold = function[target].cold;
    function[middle].terminator = Terminator::Jump(edge);
}
