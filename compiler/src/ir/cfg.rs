//! The control-flow graph: which blocks can run, in what order, and what leads to each.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::{Block, Function};

/// The edges between the reachable blocks of a function.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    positions: SecondaryMap<Block, u32>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    /// Analyses `function`.
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut order = Vec::with_capacity(count);
        let mut seen = vec![false; count];
        let edge_count = |block: Block| function[block].terminator.edges().len();
        let mut stack = vec![(function.entry(), edge_count(function.entry()))];
        seen[function.entry().index()] = true;
        // Last edges are followed first, so that first edges come first in the reversed order.
        while let Some((block, left)) = stack.last_mut() {
            if *left == 0 {
                order.push(*block);
                stack.pop();
                continue;
            }
            *left -= 1;
            let next = function[*block].terminator.edges()[*left].block;
            if !std::mem::replace(&mut seen[next.index()], true) {
                stack.push((next, edge_count(next)));
            }
        }
        order.reverse();

        let mut positions = SecondaryMap::with_default(UNREACHED);
        let mut predecessors = SecondaryMap::<Block, SmallVec<_>>::new();
        positions.resize(count);
        predecessors.resize(count);
        for (position, &block) in (0..).zip(&order) {
            positions[block] = position;
            for next in function[block].terminator.successors() {
                predecessors[next].push(block);
            }
        }
        Cfg { order, positions, predecessors }
    }

    /// The reachable blocks in reverse postorder: a definition comes before its uses.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Where a reachable `block` stands in [`Cfg::order`].
    pub fn position(&self, block: Block) -> usize {
        self.positions[block] as usize
    }

    /// Whether a path leads from the entry to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block] != UNREACHED
    }

    /// Whether an edge leads back to `block` from itself or a later one.
    pub fn is_cycle_head(&self, block: Block) -> bool {
        let last = self.predecessors[block].last();
        last.is_some_and(|&from| self.positions[from] >= self.positions[block])
    }

    /// Whether any block can run twice.
    pub fn has_cycle(&self) -> bool {
        self.order.iter().any(|&block| self.is_cycle_head(block))
    }

    /// The blocks that lead to `block`, in [`Cfg::order`] and once for each edge.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }
}
