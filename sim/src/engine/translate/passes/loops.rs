//! Finding a region's loops, unrolling those that are short and make many turns, and peeling
//! the first turn off those that would repeat checks.

use rustc_hash::FxHashMap;
use rvkit_isa::{Reg, RegSet};
use smallvec::SmallVec;

use crate::engine::translate::region::{Flow, NodeId, Region};

/// A longer loop loses little to its jump back and its check of the fuel.
const MAX_UNROLLED_SIZE: usize = 16;
/// The second copy's ways out cost a jump more, which only this many turns make up for.
const MIN_UNROLLED_TURNS: f32 = 8.0;
const MAX_PEELED_SIZE: usize = 160;
const MIN_PEELED_TURNS: f32 = 3.0;

struct Loop {
    header: NodeId,
    /// Its nodes, those of inner loops included.
    body: Vec<NodeId>,
    /// Whether no loop lies inside it.
    is_innermost: bool,
}

/// How a loop uses registers.
pub struct Usage {
    /// Reads and writes in a turn.
    pub uses: [f32; Reg::SCALARS],
    pub written: RegSet,
    pub is_innermost: bool,
}

impl Region {
    fn loops(&self, flow: &Flow) -> Vec<Loop> {
        if !flow.is_header.contains(&true) {
            return Vec::new();
        }
        let mut sources = vec![SmallVec::<[NodeId; 2]>::new(); self.nodes.len()];
        for &id in &flow.order {
            self.nodes[id].next.iter().for_each(|&to| sources[to].push(id));
        }
        let mut last_seen_from = vec![None; self.nodes.len()];
        let headers = flow.order.iter().copied().filter(|&id| flow.is_header[id]);
        let find = |header: NodeId| {
            let (mut body, mut pending) = (Vec::new(), vec![header]);
            while let Some(id) = pending.pop() {
                if flow.rank[id] >= flow.rank[header]
                    && last_seen_from[id].replace(header) != Some(header)
                {
                    pending.extend(&sources[id]);
                    body.push(id);
                }
            }
            let is_innermost = body.iter().all(|&id| id == header || !flow.is_header[id]);
            Loop { header, body, is_innermost }
        };
        headers.map(find).collect()
    }

    /// The usage of each loop, by header. A call counts as a use of the `passed` registers.
    pub fn usages(
        &self,
        flow: &Flow,
        frequencies: &[f32],
        passed: RegSet,
    ) -> FxHashMap<NodeId, Usage> {
        let measure = |Loop { header, body, is_innermost }| {
            let mut usage =
                Usage { uses: [0.0; Reg::SCALARS], written: RegSet::EMPTY, is_innermost };
            for id in body {
                let (node, share) = (&self.nodes[id], frequencies[id] / frequencies[header]);
                let (reads, writes) =
                    if node.hands_over() { (passed, passed) } else { (node.reads, node.writes) };
                reads.iter().chain(writes.iter()).for_each(|reg| usage.uses[reg.index()] += share);
                usage.written |= writes;
            }
            (header, usage)
        };
        self.loops(flow).into_iter().map(measure).collect()
    }

    /// Batches, peels or unrolls each innermost loop that is likely to gain by it.
    pub fn transform_loops(&mut self) {
        let flow = self.search();
        let mut loops = self.loops(&flow);
        loops.retain(|Loop { body, is_innermost, .. }| {
            *is_innermost
                && body.len() <= MAX_PEELED_SIZE
                && !body.iter().any(|&id| self.nodes[id].hands_over())
        });
        if loops.is_empty() {
            return;
        }
        let frequencies = self.frequencies(&flow);
        for mut found in loops {
            let is_short = found.body.len() <= MAX_UNROLLED_SIZE;
            let turns = self.turns(&found, &frequencies);
            if is_short && self.batch(found.header, &found.body).is_some() {
                continue;
            }
            let mut insts = found.body.iter().filter_map(|&id| self.nodes[id].inst());
            if turns >= MIN_PEELED_TURNS && insts.any(|inst| self.may_need_checks(inst)) {
                found = self.peel(&found);
            }
            if is_short && turns >= MIN_UNROLLED_TURNS {
                self.unroll(&found);
            }
        }
    }

    /// How many turns a loop has made each time it was entered.
    fn turns(&self, &Loop { header, ref body, .. }: &Loop, frequencies: &[f32]) -> f32 {
        let going_back = |&id: &NodeId| {
            let node = &self.nodes[id];
            let slots = (0..node.next.len()).filter(|&slot| node.next[slot] == header);
            frequencies[id] * slots.map(|slot| node.probability(slot)).sum::<f32>()
        };
        1.0 / (1.0 - body.iter().map(going_back).sum::<f32>() / frequencies[header])
    }

    /// Leaves the body as the first turn, and gives the copy that makes the rest. What the first
    /// has checked then holds in the loop.
    fn peel(&mut self, found: &Loop) -> Loop {
        let first_copy = self.nodes.len();
        let copy_of =
            |id: NodeId| found.body.iter().position(|&it| it == id).map(|at| first_copy + at);
        for &id in &found.body {
            let mut copy = self.nodes[id].clone();
            copy.next.iter_mut().for_each(|to| *to = copy_of(*to).unwrap_or(*to));
            self.nodes.push(copy);
        }
        let header = copy_of(found.header).expect("the body holds the header");
        self.redirect(&found.body, found.header, header);
        Loop { header, body: (first_copy..self.nodes.len()).collect(), is_innermost: true }
    }

    /// Adds a second copy of a loop's body. Each copy's next turn is the other's.
    fn unroll(&mut self, found: &Loop) {
        let second = self.peel(found);
        self.redirect(&second.body, second.header, found.header);
    }

    fn redirect(&mut self, nodes: &[NodeId], old: NodeId, new: NodeId) {
        for &id in nodes {
            self.nodes[id].next.iter_mut().filter(|to| **to == old).for_each(|to| *to = new);
        }
    }
}
