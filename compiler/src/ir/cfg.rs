//! The control-flow graph: which blocks can run, in what order, and what leads to each.

use std::sync::{Arc, Mutex, OnceLock};

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Block, Dominators, Function, Loops};

/// The edges between the reachable blocks of a function.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    /// By the index of a block.
    positions: Vec<u32>,
    /// The predecessors of the block with index `i` are `sources[starts[i]..starts[i + 1]]`.
    starts: Vec<u32>,
    sources: Vec<Block>,
    /// For each block of the order, the number of its edges and then where they lead.
    outline: Vec<u32>,
    dominators: OnceLock<Arc<Dominators>>,
    loops: OnceLock<Arc<Loops>>,
}

/// The graph that a function had when it was last asked for.
#[derive(Debug, Default)]
pub(super) struct LastCfg(Mutex<Option<Arc<Cfg>>>);

impl Clone for LastCfg {
    fn clone(&self) -> LastCfg {
        LastCfg::default()
    }
}

impl Function {
    /// The graph as it is now. The last one is kept and compared with the function's edges, so no
    /// pass has to invalidate it.
    pub fn cfg(&self) -> Arc<Cfg> {
        let mut last = self.last_cfg.0.lock().expect("the analysis does not panic");
        last.take_if(|cfg| !cfg.describes(self));
        Arc::clone(last.get_or_insert_with(|| Arc::new(Cfg::new(self))))
    }
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    /// Analyses `function`.
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut order = Vec::with_capacity(count);
        let mut seen = vec![false; count];
        let edge_count = |block: Block| function[block].terminator.edges().len();
        let mut stack = Vec::with_capacity(count);
        stack.push((function.entry(), edge_count(function.entry())));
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
        let mut outline = Vec::with_capacity(3 * order.len());
        for (position, &block) in (0..).zip(&order) {
            positions[block.index()] = position;
            outline.push(edge_count(block) as u32);
            for next in function[block].terminator.successors() {
                starts[next.index()] += 1;
                outline.push(next.as_u32());
            }
        }
        // After this sum, `starts` holds where each list ends. Filling a list backwards then moves
        // that entry to its start.
        (1..=count).for_each(|index| starts[index] += starts[index - 1]);
        let mut sources = vec![function.entry(); starts[count] as usize];
        for &block in order.iter().rev() {
            for next in function[block].terminator.successors() {
                starts[next.index()] -= 1;
                sources[starts[next.index()] as usize] = block;
            }
        }
        let (dominators, loops) = Default::default();
        Cfg { order, positions, starts, sources, outline, dominators, loops }
    }

    fn describes(&self, function: &Function) -> bool {
        let mut outline = self.outline.iter().copied();
        self.order.iter().all(|&block| {
            let edges = function[block].terminator.edges();
            outline.next() == Some(edges.len() as u32)
                && edges.iter().all(|edge| outline.next() == Some(edge.block.as_u32()))
        })
    }

    /// A map with a default entry for each block, which is quicker than growing one.
    pub fn block_map<T: Clone + Default>(&self) -> SecondaryMap<Block, T> {
        let mut map = SecondaryMap::new();
        map.resize(self.positions.len());
        map
    }

    /// The dominator tree.
    pub fn dominators(&self) -> &Arc<Dominators> {
        self.dominators.get_or_init(|| Arc::new(Dominators::new(self)))
    }

    /// The forest of loops.
    pub fn loops(&self) -> &Arc<Loops> {
        self.loops.get_or_init(|| Arc::new(Loops::new(self, self.dominators())))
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
