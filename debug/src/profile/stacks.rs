//! The tree of calls, with recursion folded into the first call of each function.

use std::ops::Range;

use rustc_hash::FxHashMap;
use rvkit_isa::{Op, Reg};
use rvkit_sim::Step;

use crate::info::DebugInfo;

/// Past this depth a call counts as a jump, so `jal` used as `goto` cannot exhaust memory.
const MAX_FRAMES: usize = 1 << 22;

pub(super) struct Stacks {
    nodes: Vec<Node>,
    /// Where a call from a node, or from nowhere, to a routine leads.
    calls: FxHashMap<(Option<NodeId>, u32), NodeId>,
    frames: Vec<Frame>,
    current: NodeId,
    /// Code that is known to belong to the current node's routine.
    extent: Range<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct NodeId(u32);

struct Node {
    caller: Option<NodeId>,
    routine: u32,
    cycles: u64,
}

struct Frame {
    caller: NodeId,
    return_address: u32,
    sp: u32,
}

impl Stacks {
    pub(super) fn new(info: &DebugInfo, entry: u32) -> Stacks {
        let (nodes, calls, frames) = Default::default();
        let mut stacks = Stacks { nodes, calls, frames, current: NodeId(0), extent: 0..0 };
        stacks.enter(info, entry);
        stacks
    }

    #[inline]
    pub(super) fn charge(&mut self, cycles: u64) {
        self.nodes[self.current.0 as usize].cycles += cycles;
    }

    /// Follows a `jal` or `jalr`.
    pub(super) fn jump(&mut self, info: &DebugInfo, step: &Step<'_>) {
        let (target, sp) = (step.cpu.pc, step.cpu.reg(Reg::SP));
        if step.inst.rd != Reg::ZERO && self.frames.len() < MAX_FRAMES {
            let return_address = step.pc.wrapping_add(4);
            self.frames.push(Frame { caller: self.current, return_address, sp });
            return self.enter(info, target);
        }
        if step.inst.op == Op::Jalr {
            if self.frames.pop_if(|frame| frame.return_address == target).is_some() {
                return self.enter(info, target);
            }
            // As after `longjmp`, the frames below sp are gone.
            while self.frames.pop_if(|frame| frame.sp < sp).is_some() {}
        }
        self.arrive(info, target);
    }

    /// Goes to `pc` without a call. In another routine, that is a tail call.
    #[inline]
    pub(super) fn arrive(&mut self, info: &DebugInfo, pc: u32) {
        if !self.extent.contains(&pc) {
            self.enter(info, pc);
        }
    }

    /// Each path of calls, as its routines' addresses from the outermost, with its own cycles.
    pub(super) fn paths(&self) -> impl Iterator<Item = (Vec<u32>, u64)> {
        let busy = (0..).map(NodeId).zip(&self.nodes).filter(|(_, node)| node.cycles > 0);
        busy.map(|(id, node)| {
            let mut path: Vec<u32> = self.ancestry(Some(id)).map(|(_, node)| node.routine).collect();
            path.reverse();
            (path, node.cycles)
        })
    }

    fn enter(&mut self, info: &DebugInfo, pc: u32) {
        self.extent = info.symbols.routine_extent(pc);
        let key @ (caller, routine) = (self.frames.last().map(|frame| frame.caller), self.extent.start);
        if let Some(&known) = self.calls.get(&key) {
            self.current = known;
            return;
        }
        let outer = self.ancestry(caller).find(|(_, node)| node.routine == routine).map(|(id, _)| id);
        self.current = outer.unwrap_or_else(|| {
            self.nodes.push(Node { caller, routine, cycles: 0 });
            NodeId(self.nodes.len() as u32 - 1)
        });
        self.calls.insert(key, self.current);
    }

    fn ancestry(&self, from: Option<NodeId>) -> impl Iterator<Item = (NodeId, &Node)> {
        let node = |id: NodeId| (id, &self.nodes[id.0 as usize]);
        std::iter::successors(from.map(node), move |(_, callee)| callee.caller.map(node))
    }
}
