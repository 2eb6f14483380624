//! What flows along a region's edges: fuel, and which guest registers are where.

use rvkit_isa::{Reg, RegSet};

use super::abi::PASSED;
use super::region::{Kind, Node, NodeId, Region};

/// Facts about each node, as they hold on entering it.
pub(super) struct Flow {
    /// The nodes in reverse postorder.
    pub order: Vec<NodeId>,
    pub predecessors: Vec<u32>,
    /// Instructions that have run and have not been taken from the fuel. Counting is put off along
    /// a spanning tree of the likelier edges, so that only the other edges pay for it: one
    /// subtraction in a simple loop. This is Knuth's placement of counters (TAOCP 2.3.4.1).
    pub uncounted: Vec<i64>,
    /// Registers whose place in the scratch page may be out of date.
    pub dirty: Vec<RegSet>,
    /// Registers whose values are needed before they are next written or loaded.
    pub live: Vec<RegSet>,
}

impl Node {
    /// Whether all registers are handed over here, to other code or for good.
    pub fn hands_over(&self) -> bool {
        self.next.is_empty() || matches!(self.kind, Kind::Call { .. } | Kind::Interpret)
    }

    /// The instructions that this node counts.
    pub fn weight(&self) -> i64 {
        self.inst().is_some().into()
    }

    fn writes(&self) -> RegSet {
        self.inst().and_then(|inst| inst.writes()).into_iter().collect()
    }

    /// The successor to visit `nth`, the likeliest first.
    fn likely(&self, nth: usize) -> Option<(usize, NodeId)> {
        let flipped = matches!(self.kind, Kind::Branch(_, [taken, skipped]) if taken < skipped);
        let slot = if flipped { nth ^ 1 } else { nth };
        self.next.get(slot).map(|&next| (slot, next))
    }
}

impl Region {
    /// Puts a check of the fuel on every cycle.
    pub fn check_fuel_in_loops(&mut self) {
        let mut checks = vec![None; self.nodes.len()];
        for (from, slot) in self.search().back_edges {
            let header = self.nodes[from].next[slot];
            let pc = self.nodes[header].pc;
            self.nodes[from].next[slot] = *checks[header].get_or_insert_with(|| {
                let out = self.add(pc, Kind::Yield, Vec::new());
                self.add(pc, Kind::CheckFuel, vec![header, out])
            });
        }
    }

    /// A depth-first search that takes the likelier edges first.
    fn search(&self) -> Search {
        let len = self.nodes.len();
        let mut search = Search { uncounted: vec![0; len], ..Search::default() };
        let (mut seen, mut open) = (vec![false; len], vec![false; len]);
        let mut path = vec![(0, 0)];
        (seen[0], open[0]) = (true, true);
        while let Some((id, nth)) = path.pop() {
            let node = &self.nodes[id];
            let Some((slot, next)) = node.likely(nth) else {
                open[id] = false;
                search.postorder.push(id);
                continue;
            };
            path.push((id, nth + 1));
            if open[next] {
                search.back_edges.push((id, slot));
            } else if !seen[next] {
                (seen[next], open[next]) = (true, true);
                let so_far = search.uncounted[id] + node.weight();
                search.uncounted[next] = if node.hands_over() { 0 } else { so_far };
                path.push((next, 0));
            }
        }
        search
    }
}

#[derive(Default)]
struct Search {
    postorder: Vec<NodeId>,
    /// Each as a node and an index into its successors.
    back_edges: Vec<(NodeId, usize)>,
    uncounted: Vec<i64>,
}

impl Flow {
    pub fn of(region: &Region) -> Self {
        let nodes = &region.nodes;
        let Search { postorder: mut order, mut uncounted, .. } = region.search();
        order.reverse();
        let mut predecessors = vec![0; nodes.len()];
        predecessors[0] = 1;
        for &id in &order {
            nodes[id].next.iter().for_each(|&next| predecessors[next] += 1);
            // A loop's subtraction comes just before its check.
            if let Kind::CheckFuel = nodes[id].kind {
                uncounted[id] = uncounted[nodes[id].next[0]];
                uncounted[nodes[id].next[1]] = uncounted[id];
            }
        }
        let dirty = dirty_registers(nodes, &order);
        let live = live_registers(nodes, &order, &dirty);
        Self { order, predecessors, uncounted, dirty, live }
    }
}

fn dirty_registers(nodes: &[Node], order: &[NodeId]) -> Vec<RegSet> {
    let mut dirty = vec![RegSet::EMPTY; nodes.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &id in order.iter().filter(|&&id| !nodes[id].hands_over()) {
            let after = (dirty[id] | nodes[id].writes()) - PASSED;
            for &next in &nodes[id].next {
                changed |= !(after - dirty[next]).is_empty();
                dirty[next] |= after;
            }
        }
    }
    dirty
}

fn live_registers(nodes: &[Node], order: &[NodeId], dirty: &[RegSet]) -> Vec<RegSet> {
    let mut live = vec![RegSet::EMPTY; nodes.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &id in order.iter().rev() {
            let node = &nodes[id];
            let after = node.next.iter().fold(RegSet::EMPTY, |all, &next| all | live[next]);
            let before = match node.kind {
                _ if node.hands_over() => dirty[id],
                Kind::Plain(inst) | Kind::Branch(inst, _) => (after - node.writes()) | inst.reads(),
                Kind::GuardStore(inst) => after | inst.reads(),
                _ => after,
            };
            let before = before.without(Reg::ZERO) - PASSED;
            changed |= before != live[id];
            live[id] = before;
        }
    }
    live
}
