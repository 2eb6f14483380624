//! The shape of a region: its order, how often each part runs, and how soon registers are used.

use rvkit_isa::{Reg, RegSet};

use super::{Kind, Node, NodeId, Region};
use crate::engine::code::Outcomes;

/// How many turns a loop is taken to make each time it is entered.
const TURNS_PER_LOOP: f32 = 8.0;

/// How often a batch's guard is taken to hold.
const GUARD_HOLDS: f32 = 0.8;

/// For each register, roughly how many instructions will run before it is next wanted.
pub type Distances = [u16; Reg::SCALARS];

const NEVER: Distances = [u16::MAX; Reg::SCALARS];

/// Evicting a register that is next written costs only a store, so it counts as further off.
const DISTANCE_OF_A_WRITE: u16 = 16;

pub struct Flow {
    /// The nodes that can be reached, in reverse postorder.
    pub order: Vec<NodeId>,
    /// Each node's place in `order`.
    pub rank: Vec<usize>,
    pub predecessors: Vec<u32>,
    /// Whether a back edge leads to the node. Every cycle has such an edge.
    pub is_header: Vec<bool>,
}

impl Node {
    /// How likely control is to leave by an edge, going by the interpreter's counts.
    pub fn probability(&self, slot: usize) -> f32 {
        match self.kind {
            Kind::Branch(_, Outcomes { counts, .. }) => {
                (f32::from(counts[slot]) + 0.25)
                    / (f32::from(counts[0]) + f32::from(counts[1]) + 0.5)
            }
            Kind::Switch(ref cases) => {
                let listed = cases.iter().map(|case| case.share);
                cases
                    .get(slot)
                    .map_or_else(|| 1.0 - listed.sum::<f32>(), |case| case.share)
                    .max(0.001)
            }
            Kind::Guard(_) => [GUARD_HOLDS, 1.0 - GUARD_HOLDS][slot],
            _ => 1.0,
        }
    }
}

impl Flow {
    /// Whether control comes to the node in several ways, or translated code may stop there.
    pub fn is_join(&self, id: NodeId) -> bool {
        self.predecessors[id] > 1 || self.is_header[id]
    }

    pub fn is_back_edge(&self, from: NodeId, to: NodeId) -> bool {
        self.rank[to] <= self.rank[from]
    }
}

impl Region {
    /// A depth-first search. It takes the likelier edges last, so that they come first in order.
    pub fn search(&self) -> Flow {
        let len = self.nodes.len();
        let (mut order, mut predecessors) = (Vec::with_capacity(len), vec![0; len]);
        let mut path = vec![(0, 0)];
        predecessors[0] = 1;
        while let Some((id, nth)) = path.pop() {
            let node = &self.nodes[id];
            let Some(slot) = node.next.len().checked_sub(nth + 1) else {
                order.push(id);
                continue;
            };
            let flipped = matches!(node.kind, Kind::Branch(_, Outcomes { counts: [taken, skipped], .. }) if taken < skipped);
            let next = node.next[slot ^ usize::from(flipped)];
            path.push((id, nth + 1));
            predecessors[next] += 1;
            if predecessors[next] == 1 {
                path.push((next, 0));
            }
        }
        order.reverse();
        let (mut rank, mut is_header) = (vec![usize::MAX; len], vec![false; len]);
        for (place, &id) in order.iter().enumerate() {
            rank[id] = place;
            self.nodes[id].next.iter().for_each(|&to| is_header[to] |= rank[to] <= place);
        }
        Flow { order, rank, predecessors, is_header }
    }

    /// How often each node runs for one entry to the region.
    pub fn frequencies(&self, flow: &Flow) -> Vec<f32> {
        let mut frequencies = vec![0.0_f32; self.nodes.len()];
        frequencies[0] = 1.0;
        for &id in &flow.order {
            let turns = if flow.is_header[id] { TURNS_PER_LOOP } else { 1.0 };
            frequencies[id] = (frequencies[id] * turns).clamp(1e-20, 1e20);
            let node = &self.nodes[id];
            for (slot, &to) in node.next.iter().enumerate() {
                if !flow.is_back_edge(id, to) {
                    frequencies[to] += frequencies[id] * node.probability(slot);
                }
            }
        }
        frequencies
    }

    /// How far off each register's next use is on leaving each node. An unlikely edge counts as a
    /// long way, as in Braun and Hack's "Register Spilling and Live-Range Splitting" (2009).
    pub fn distances(&self, flow: &Flow, passed: RegSet) -> Vec<Distances> {
        let mut entering = vec![NEVER; self.nodes.len()];
        let mut leaving = entering.clone();
        // Each further pass carries uses round one more back edge.
        for _ in 0..if flow.is_header.contains(&true) { 3 } else { 1 } {
            for &id in flow.order.iter().rev() {
                let node = &self.nodes[id];
                let mut distances = NEVER;
                for (slot, &to) in node.next.iter().enumerate() {
                    let length = match node.next.len() {
                        1 => 1,
                        _ => (4.0 / node.probability(slot) - 3.0).min(1000.0) as u16,
                    };
                    for (distance, beyond) in distances.iter_mut().zip(&entering[to]) {
                        *distance = beyond.saturating_add(length).min(*distance);
                    }
                }
                leaving[id] = distances;
                let reads = match node.kind {
                    Kind::Miss(_) => RegSet::EMPTY,
                    _ if node.hands_over() => {
                        distances = NEVER;
                        passed
                    }
                    _ => node.reads,
                };
                node.writes.iter().for_each(|reg| distances[reg.index()] = DISTANCE_OF_A_WRITE);
                reads.iter().for_each(|reg| distances[reg.index()] = 0);
                entering[id] = distances;
            }
        }
        leaving
    }
}
