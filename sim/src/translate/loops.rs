//! Finding a region's loops, and unrolling those that are short and make many turns.

use rustc_hash::FxHashMap;
use rvkit_isa::RegSet;
use smallvec::SmallVec;

use super::flow::Flow;
use super::region::{NodeId, Region};

/// A longer loop loses little to its jump back and its check of the fuel.
const MAX_UNROLLED_SIZE: usize = 16;
/// The second copy's ways out cost a jump more, which only this many turns make up for.
const MIN_UNROLLED_TURNS: f32 = 8.0;

struct Loop {
    header: NodeId,
    /// Its nodes, those of inner loops included.
    body: Vec<NodeId>,
    /// Whether no loop lies inside it.
    is_innermost: bool,
}

/// How a loop uses registers.
pub(super) struct Usage {
    /// Reads and writes in a turn.
    pub uses: [f32; 32],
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
            let mut usage = Usage { uses: [0.0; 32], written: RegSet::EMPTY, is_innermost };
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

    /// Batches or unrolls each innermost loop that is likely to gain by it.
    pub fn transform_loops(&mut self) {
        let flow = self.search();
        let mut loops = self.loops(&flow);
        loops.retain(|Loop { body, is_innermost, .. }| {
            *is_innermost
                && body.len() <= MAX_UNROLLED_SIZE
                && !body.iter().any(|&id| self.nodes[id].hands_over())
        });
        if loops.is_empty() {
            return;
        }
        let frequencies = self.frequencies(&flow);
        for found in loops {
            if self.batch(found.header, &found.body).is_none()
                && self.turns(&found, &frequencies) >= MIN_UNROLLED_TURNS
            {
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

    /// Adds a second copy of a loop's body. Each copy's next turn is the other's.
    fn unroll(&mut self, &Loop { header, ref body, .. }: &Loop) {
        let first_copy = self.nodes.len();
        let copy_of = |id: NodeId| body.iter().position(|&it| it == id).map(|at| first_copy + at);
        for &id in body {
            let mut copy = self.nodes[id].clone();
            for (to, copy_to) in self.nodes[id].next.iter_mut().zip(&mut copy.next) {
                let redirected = if *to == header { to } else { copy_to };
                *redirected = copy_of(*redirected).unwrap_or(*redirected);
            }
            self.nodes.push(copy);
        }
    }
}
