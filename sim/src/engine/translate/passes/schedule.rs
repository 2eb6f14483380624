//! Reorders straight code so that it needs fewer registers at once.
//!
//! A compiler for RISC-V spreads independent work out, since it has 31 registers and perhaps a
//! processor that runs in order. The host has fewer, and finds that parallelism for itself. Faults
//! are found by replay, so it does not matter which of two loads would fault first.

use rvkit_isa::{Reg, RegSet};
use smallvec::SmallVec;

use crate::engine::translate::region::{Action, Flow, Kind, Node, NodeId, Region};

/// A shorter block has too little freedom to gain by.
const MIN_LENGTH: usize = 24;

/// One node of a block. Its result is the value with the same index.
#[derive(Default)]
struct Item {
    /// The values that it reads. Those from before the block come after the items'.
    operands: SmallVec<[usize; 3]>,
    /// The items that must wait for it, and how many it waits for.
    followers: SmallVec<[usize; 4]>,
    awaited: u32,
    has_result: bool,
}

struct Block {
    items: Vec<Item>,
    /// How many items read each value.
    uses: Vec<u32>,
}

impl Region {
    /// `pool` is how many integer registers the host has for the guest's.
    pub fn schedule(&mut self, flow: &Flow, pool: usize) {
        let is_movable = |node: &Node| {
            matches!(node.kind, Kind::Plain(_) | Kind::Onward)
                && !matches!(node.action, Some(Action::Jump(_)))
        };
        let continues = |&a: &NodeId, &b: &NodeId| {
            is_movable(&self.nodes[a])
                && is_movable(&self.nodes[b])
                && self.nodes[a].next[0] == b
                && !flow.is_join(b)
        };
        let blocks: Vec<_> =
            flow.order.chunk_by(continues).filter(|ids| ids.len() >= MIN_LENGTH).collect();
        for ids in blocks {
            let block = Block::of(ids.iter().map(|&id| &self.nodes[id]));
            let excess = block.excess(0..ids.len(), pool);
            if excess == 0 {
                continue;
            }
            let order = block.frugal_order();
            if block.excess(order.iter().copied(), pool) < excess {
                let moved: Vec<_> =
                    order.iter().map(|&item| self.nodes[ids[item]].clone()).collect();
                for (&id, node) in ids.iter().zip(moved) {
                    let Node { pc, next, constants, .. } = self.nodes[id].clone();
                    self.nodes[id] = Node { pc, next, constants, ..node };
                }
            }
        }
    }
}

impl Block {
    fn of<'a>(nodes: impl ExactSizeIterator<Item = &'a Node>) -> Self {
        // Memory is ordered as one more register would be.
        const MEMORY: usize = Reg::SCALARS;
        let len = nodes.len();
        let mut block = Self { items: Vec::with_capacity(len), uses: vec![0; len + Reg::SCALARS] };
        let mut writers = [None; MEMORY + 1];
        let mut readers: [SmallVec<[usize; 4]>; MEMORY + 1] =
            std::array::from_fn(|_| SmallVec::new());
        for (index, node) in nodes.enumerate() {
            let integers = (node.reads & RegSet::INTEGERS).iter();
            let operands: SmallVec<_> =
                integers.map(|reg| writers[reg.index()].unwrap_or(len + reg.index())).collect();
            operands.iter().for_each(|&value: &usize| block.uses[value] += 1);
            let is_constant =
                matches!(node.action, Some(Action::Write(term)) if term.constant().is_some());
            let has_result = !(node.writes & RegSet::INTEGERS).is_empty() && !is_constant;
            block.items.push(Item { operands, has_result, ..Item::default() });

            let loads = matches!(node.action, Some(Action::Load { .. }));
            let stores = !loads && node.action.and_then(Action::access).is_some();
            for place in node.reads.iter().map(Reg::index).chain(loads.then_some(MEMORY)) {
                writers[place].into_iter().for_each(|writer| block.order(writer, index));
                readers[place].push(index);
            }
            for place in node.writes.iter().map(Reg::index).chain(stores.then_some(MEMORY)) {
                let earlier = readers[place].drain(..).chain(writers[place].replace(index));
                earlier.filter(|&other| other != index).for_each(|other| block.order(other, index));
            }
        }
        block
    }

    fn order(&mut self, first: usize, second: usize) {
        self.items[first].followers.push(second);
        self.items[second].awaited += 1;
    }

    /// The values beyond `pool` that wait for a use in the block, summed over its length.
    fn excess(&self, order: impl Iterator<Item = usize>, pool: usize) -> usize {
        let (mut left, mut waiting, mut total) = (self.uses.clone(), 0, 0);
        for index in order {
            for &value in &self.items[index].operands {
                // A value from before the block is loaded when it is first wanted.
                waiting +=
                    usize::from(value >= self.items.len() && left[value] == self.uses[value]);
                left[value] -= 1;
                waiting -= usize::from(left[value] == 0);
            }
            waiting += usize::from(left[index] > 0);
            total += waiting.saturating_sub(pool - 1);
        }
        total
    }

    /// List scheduling. It takes what frees a register, or else the first in the old order.
    fn frugal_order(&self) -> Vec<usize> {
        let mut awaited: Vec<_> = self.items.iter().map(|item| item.awaited).collect();
        let mut ready: Vec<_> = (0..awaited.len()).filter(|&index| awaited[index] == 0).collect();
        let (mut left, mut order) = (self.uses.clone(), Vec::with_capacity(awaited.len()));
        let deadlines = self.deadlines();
        while !ready.is_empty() {
            let growth = |index: usize| {
                let Item { operands, has_result, .. } = &self.items[index];
                i32::from(*has_result)
                    - operands.iter().filter(|&&value| left[value] == 1).count() as i32
            };
            let best = (0..ready.len())
                .min_by_key(|&at| (growth(ready[at]), deadlines[ready[at]], ready[at]));
            let index = ready.swap_remove(best.expect("some are ready"));
            self.items[index].operands.iter().for_each(|&value| left[value] -= 1);
            for &follower in &self.items[index].followers {
                awaited[follower] -= 1;
                ready.extend((awaited[follower] == 0).then_some(follower));
            }
            order.push(index);
        }
        order
    }

    /// For each item, the first that combines what comes of it with another of the block's results.
    /// Starting a chain long before that only holds a register.
    fn deadlines(&self) -> Vec<usize> {
        let len = self.items.len();
        let mut deadlines = vec![len; len];
        for (index, item) in self.items.iter().enumerate().rev() {
            let results = || item.operands.iter().copied().filter(|&value| value < len);
            let is_end = !item.has_result || self.uses[index] == 0;
            let is_merge = results().filter(|&value| self.uses[value] == 1).count() > 1;
            if is_end || is_merge {
                deadlines[index] = index;
            }
            let deadline = deadlines[index];
            results().for_each(|value| deadlines[value] = deadlines[value].min(deadline));
        }
        deadlines
    }
}
