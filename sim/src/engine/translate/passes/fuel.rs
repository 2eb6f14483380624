//! How much fuel each part of a region may burn before it next looks.
//!
//! Fuel is the number of instructions that may still run. Translated code checks it on entry, on
//! each back edge and after each call, and goes on only if there is enough for the longest way to
//! the next check. So it never runs past a limit, and stops only a short way before one.

use super::Needs;
use crate::engine::translate::region::{Flow, Kind, NodeId, Region, Target};

/// The fuel that is left at any call or jump to other code. A region that needs no more than this
/// has no check on entry.
pub const ENTRY_FUEL: u32 = 24;

impl Region {
    /// The fuel that each node needs on entry.
    pub fn fuel_needed(&self, flow: &Flow, needs: &[Needs]) -> Vec<u32> {
        let mut needed = vec![0; self.nodes.len()];
        for &id in flow.order.iter().rev() {
            let node = &self.nodes[id];
            let beyond = |&to: &NodeId| fuel_along(flow, needs, &needed, id, to);
            let rest = node.next.iter().map(beyond).max().unwrap_or(0);
            needed[id] = match node.kind {
                // One more than is promised, so that a cycle of regions has a check.
                Kind::Call { .. } | Kind::Jump(_) | Kind::Miss(Target::Computed) => ENTRY_FUEL + 1,
                _ if node.hands_over() => 0,
                _ => rest + node.retires as u32,
            };
        }
        needed
    }
}

/// The fuel that an edge needs. A back edge makes a check, but if that fails the interpreter must
/// still have room to make every register right.
pub fn fuel_along(flow: &Flow, needs: &[Needs], needed: &[u32], from: NodeId, to: NodeId) -> u32 {
    if flow.is_back_edge(from, to) { needs[to].steps } else { needed[to] }
}
