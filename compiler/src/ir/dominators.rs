//! The dominator tree, after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".

use cranelift_entity::SecondaryMap;

use super::{Block, Cfg};

/// Which blocks lie on every path from the entry to which.
#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    preorder: Vec<Block>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    parent: Option<Block>,
    depth: u32,
    /// The subtree is `preorder[first..first + size]`.
    first: u32,
    size: u32,
}

impl Dominators {
    /// Analyses the graph.
    pub fn new(cfg: &Cfg) -> Dominators {
        let order = cfg.order();
        let parents = immediate_dominators(order.len(), |position| {
            cfg.predecessors(order[position]).iter().map(|&from| cfg.position(from))
        });
        let mut sizes = vec![1; order.len()];
        for position in (1..order.len()).rev() {
            sizes[parents[position]] += sizes[position];
        }

        let mut nodes = cfg.block_map::<Node>();
        let mut preorder = order.to_vec();
        let mut next_free = vec![1; order.len()];
        nodes[order[0]].size = sizes[0];
        for (position, &block) in order.iter().enumerate().skip(1) {
            let (parent, size) = (parents[position], sizes[position]);
            let first = next_free[parent];
            next_free[parent] += size;
            next_free[position] = first + 1;
            preorder[first as usize] = block;
            let depth = nodes[order[parent]].depth + 1;
            nodes[block] = Node { parent: Some(order[parent]), depth, first, size };
        }
        Dominators { nodes, preorder }
    }

    /// The closest dominator of `block` but itself; the entry has none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// The number of other blocks that dominate `block`.
    pub fn depth(&self, block: Block) -> usize {
        self.nodes[block].depth as usize
    }

    /// Whether every path to a reachable `block` passes `dominator`, which may be itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let Node { first, size, .. } = self.nodes[dominator];
        self.nodes[block].first.wrapping_sub(first) < size
    }

    /// The closest block that dominates both.
    pub fn common(&self, mut one: Block, other: Block) -> Block {
        while let Some(parent) = self.parent(one).filter(|_| !self.dominates(one, other)) {
            one = parent;
        }
        one
    }

    /// The tree from the top, depth first. Only back edges lead to an earlier block.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }
}

/// The immediate dominator of each of a graph's `count` blocks; the entry's is itself. Blocks are
/// numbered in reverse postorder, and each one's `predecessors` are in that order too.
pub fn immediate_dominators<I: DoubleEndedIterator<Item = usize>>(
    count: usize,
    predecessors: impl Fn(usize) -> I,
) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut parents = vec![UNKNOWN; count];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for position in 1..count {
            // Latest first: the join of a long chain of tests then climbs the chain only once.
            let sources = predecessors(position).rev();
            let common = sources.filter(|&from| parents[from] != UNKNOWN).reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = parents[a] } else { b = parents[b] }
                }
                a
            });
            let common = common.expect("a predecessor comes earlier in the order");
            changed |= std::mem::replace(&mut parents[position], common) != common;
        }
    }
    parents
}
