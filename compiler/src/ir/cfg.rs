//! The control-flow graph: which blocks can run, in what order, and what leads to each.

use cranelift_entity::EntityRef;

use super::{Block, Function};

/// The edges between the reachable blocks of a function.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    /// By the index of a block.
    positions: Vec<u32>,
    /// The predecessors of the block with index `i` are `sources[starts[i]..starts[i + 1]]`.
    starts: Vec<u32>,
    sources: Vec<Block>,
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

        let mut positions = vec![UNREACHED; count];
        let mut starts = vec![0; count + 1];
        for (position, &block) in (0..).zip(&order) {
            positions[block.index()] = position;
            function[block].terminator.successors().for_each(|next| starts[next.index()] += 1);
        }
        // Each list is filled from its end, which leaves its start behind.
        (1..=count).for_each(|index| starts[index] += starts[index - 1]);
        let mut sources = vec![function.entry(); starts[count] as usize];
        for &block in order.iter().rev() {
            for next in function[block].terminator.successors() {
                starts[next.index()] -= 1;
                sources[starts[next.index()] as usize] = block;
            }
        }
        Cfg { order, positions, starts, sources }
    }

    /// The reachable blocks in reverse postorder: a definition comes before its uses.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Where a reachable `block` stands in [`Cfg::order`].
    pub fn position(&self, block: Block) -> usize {
        self.positions[block.index()] as usize
    }

    /// Whether a path leads from the entry to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions.get(block.index()).is_some_and(|&position| position != UNREACHED)
    }

    /// Whether an edge leads back to `block` from itself or a later one.
    pub fn is_cycle_head(&self, block: Block) -> bool {
        self.predecessors(block)
            .last()
            .is_some_and(|&from| self.position(from) >= self.position(block))
    }

    /// Whether any block can run twice.
    pub fn has_cycle(&self) -> bool {
        self.order.iter().any(|&block| self.is_cycle_head(block))
    }

    /// The blocks that lead to `block`, in [`Cfg::order`] and once for each edge.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        match self.starts.get(block.index()..block.index() + 2) {
            Some(&[start, end]) => &self.sources[start as usize..end as usize],
            _ => &[],
        }
    }
}
