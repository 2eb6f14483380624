//! The control-flow graph of the machine IR: order, dominators, loops, and an estimate of how often
//! each block and edge runs.

use smallvec::SmallVec;

use super::{BlockId, Exit, Function};
use crate::ir::immediate_dominators;

/// How many times a loop is taken to go round.
const TRIPS: f32 = 8.0;
/// The chance that the test before a loop lets it run.
const ENTERS_LOOP: f32 = 0.8;
/// The share of a block's runs that go on to a cold block.
const COLD: f32 = 1.0 / 1024.0;
/// Keeps sums of frequencies finite and above zero however deep the nesting.
const FREQUENCIES: (f32, f32) = (1e-6, 1e12);

/// Facts about a function all of whose blocks are reachable. Tables are indexed by block.
pub struct Cfg {
    /// Reverse postorder, except that blocks with no successor come last.
    pub order: Vec<BlockId>,
    /// Each block's place in `order`.
    pub rank: Vec<u32>,
    pub preds: Vec<SmallVec<[BlockId; 2]>>,
    /// The immediate dominator. The entry's is itself.
    pub dominator: Vec<BlockId>,
    /// The header of the innermost loop that holds the block.
    pub header: Vec<Option<BlockId>>,
    /// For a header, the header of the loop around its own.
    pub outer: Vec<Option<BlockId>>,
    /// Runs of the block for each call of the function.
    pub frequency: Vec<f32>,
    /// Runs of the edge to each of the block's targets.
    pub flow: Vec<SmallVec<[f32; 2]>>,
}

impl Cfg {
    pub fn new<Op>(function: &Function<Op>) -> Cfg {
        let count = function.blocks.len();
        let mut cfg = Cfg {
            order: reverse_postorder(function),
            rank: vec![0; count],
            preds: vec![SmallVec::new(); count],
            dominator: vec![BlockId::ENTRY; count],
            header: vec![None; count],
            outer: vec![None; count],
            frequency: vec![0.0; count],
            flow: vec![SmallVec::new(); count],
        };
        for (rank, &block) in (0..).zip(&cfg.order) {
            cfg.rank[block.index()] = rank;
            for target in function[block].exit.targets() {
                cfg.preds[target.index()].push(block);
            }
        }
        cfg.find_dominators();
        cfg.find_loops();
        cfg.estimate_frequencies(function);
        cfg
    }

    /// Whether the edge from `from` to `to` closes a loop.
    pub fn is_back_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.rank[to.index()] <= self.rank[from.index()]
    }

    /// The headers of the loops that hold `block`, innermost first.
    pub fn loops(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.header[block.index()], |header| self.outer[header.index()])
    }

    /// The last block that every path to `a` or `b` goes through.
    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if self.rank[a.index()] > self.rank[b.index()] { &mut a } else { &mut b };
            *later = self.dominator[later.index()];
        }
        a
    }

    fn find_dominators(&mut self) {
        let parents = immediate_dominators(self.order.len(), |rank| {
            self.preds[self.order[rank].index()].iter().map(|pred| self.rank[pred.index()] as usize)
        });
        for (block, parent) in self.order.iter().zip(parents) {
            self.dominator[block.index()] = self.order[parent];
        }
    }

    fn find_loops(&mut self) {
        let mut pending = Vec::<BlockId>::new();
        for &header in self.order.iter().rev() {
            let latches = self.preds[header.index()].iter();
            pending.extend(latches.filter(|&&pred| self.is_back_edge(pred, header)));
            if !pending.is_empty() {
                self.header[header.index()] = Some(header);
            }
            while let Some(block) = pending.pop() {
                // Only an irreducible loop, one with a second entry, leads to a block before its
                // header.
                if self.rank[block.index()] < self.rank[header.index()] {
                    continue;
                }
                match self.loops(block).last() {
                    Some(outermost) if outermost == header => {}
                    Some(inner) => {
                        self.outer[inner.index()] = Some(header);
                        pending.extend(&self.preds[inner.index()]);
                    }
                    None => {
                        self.header[block.index()] = Some(header);
                        pending.extend(&self.preds[block.index()]);
                    }
                }
            }
        }
    }

    /// The outermost loop that the edge leaves.
    fn left_loop(&self, from: BlockId, to: BlockId) -> Option<BlockId> {
        if self.header[from.index()] == self.header[to.index()] {
            return None;
        }
        self.loops(from).take_while(|&header| self.loops(to).all(|held| held != header)).last()
    }

    /// A loop is left as often as it is entered, and equally often by each of its exits.
    fn estimate_frequencies<Op>(&mut self, function: &Function<Op>) {
        let cold = self.cold_blocks(function);
        let mut exits = vec![0.0f32; self.order.len()];
        for &block in &self.order {
            for &target in function[block].exit.targets().iter().filter(|to| !cold[to.index()]) {
                if let Some(header) = self.left_loop(block, target) {
                    exits[header.index()] += 1.0;
                }
            }
        }
        self.frequency[0] = 1.0;
        for rank in 0..self.order.len() {
            let block = self.order[rank];
            let trips = if self.header[block.index()] == Some(block) { TRIPS } else { 1.0 };
            let runs = (self.frequency[block.index()] * trips).clamp(FREQUENCIES.0, FREQUENCIES.1);
            self.frequency[block.index()] = runs;
            let targets = function[block].exit.targets();
            let rare = |&target: &BlockId| {
                if cold[target.index()] && !cold[block.index()] {
                    return Some(runs * COLD);
                }
                let header = self.left_loop(block, target)?.index();
                let share = self.frequency[header] / TRIPS / exits[header].max(1.0);
                Some(share.min(runs / targets.len() as f32))
            };
            let rare: SmallVec<[Option<f32>; 2]> = targets.iter().map(rare).collect();
            let others = rare.iter().filter(|flow| flow.is_none()).count();
            let rest = (runs - rare.iter().flatten().sum::<f32>()) / others.max(1) as f32;
            let chance = self.chance(function, block);
            for (nth, (&target, flow)) in targets.iter().zip(rare).enumerate() {
                let flow = match (others, chance) {
                    (0, _) => runs / targets.len() as f32,
                    (2, Some(chance)) => runs * if nth == 0 { chance } else { 1.0 - chance },
                    _ => flow.unwrap_or(rest),
                };
                self.flow[block.index()].push(flow);
                if !self.is_back_edge(block, target) {
                    self.frequency[target.index()] += flow;
                }
            }
        }
    }

    /// The chance that `block` takes its branch, if it has one.
    fn chance<Op>(&self, function: &Function<Op>, block: BlockId) -> Option<f32> {
        let Exit::Branch(targets) = function[block].exit else { return None };
        let enters_loop = |target: BlockId| {
            let next = |&on: &BlockId| {
                if let Exit::Jump(next) = function[on].exit { Some(next) } else { None }
            };
            let mut path = std::iter::successors(Some(target), next).take(3);
            path.find(|&on| self.header[on.index()] == Some(on))
                .is_some_and(|on| !self.is_back_edge(block, on))
        };
        Some(match targets.map(enters_loop) {
            [true, false] => ENTERS_LOOP,
            [false, true] => 1.0 - ENTERS_LOOP,
            _ => function[block].chance,
        })
    }

    /// The blocks that are marked cold or stop the program, and those that lead only to such.
    fn cold_blocks<Op>(&self, function: &Function<Op>) -> Vec<bool> {
        let mut cold = vec![false; self.order.len()];
        for &id in self.order.iter().rev() {
            let block = &function[id];
            let targets = block.exit.targets();
            cold[id.index()] = block.cold
                || block.exit == Exit::Stop
                || !targets.is_empty() && targets.iter().all(|target| cold[target.index()]);
        }
        cold
    }
}

/// See [`Cfg::order`].
pub(super) fn reverse_postorder<Op>(function: &Function<Op>) -> Vec<BlockId> {
    let mut order = Vec::with_capacity(function.blocks.len());
    let mut seen = vec![false; function.blocks.len()];
    let mut path = Vec::with_capacity(function.blocks.len());
    path.push((BlockId::ENTRY, function[BlockId::ENTRY].exit.targets().iter()));
    while let Some((block, targets)) = path.last_mut() {
        match targets.next_back() {
            Some(&target) if !std::mem::replace(&mut seen[target.index()], true) => {
                path.push((target, function[target].exit.targets().iter()));
            }
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    // Few values are live in a block that returns or stops. Numbered among the others, such blocks
    // would make holes in every live range.
    order.sort_by_key(|&block| function[block].exit.targets().is_empty());
    order
}
