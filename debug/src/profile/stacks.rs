//! The tree of calls, with recursion folded into the first call of each function.

use std::num::NonZero;

use rustc_hash::FxHashMap;
use rvkit_isa::{Address, Inst, JumpKind, Op};

use super::scopes::{Scope, Scopes};

/// Past this depth a call counts as a jump, so `jal` used as `goto` cannot exhaust memory.
const MAX_FRAMES: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Stacks {
    nodes: Vec<Node>,
    /// The node for a scope that is reached from a caller, or from none.
    reached: FxHashMap<(Option<NodeId>, Scope), NodeId>,
    frames: Vec<Frame>,
    /// That of the innermost frame.
    caller: Option<NodeId>,
    /// The last entry of `reached` that was used.
    latest: Option<((Option<NodeId>, Scope), NodeId)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct NodeId(NonZero<u32>);

impl NodeId {
    /// The nodes count from 1.
    pub(super) fn number(self) -> u32 {
        self.0.get()
    }

    fn at(index: usize) -> NodeId {
        NodeId(NonZero::<u32>::MIN.saturating_add(index as u32))
    }

    fn index(self) -> usize {
        self.number() as usize - 1
    }
}

struct Node {
    caller: Option<NodeId>,
    scope: Scope,
    cycles: u64,
}

struct Frame {
    caller: Option<NodeId>,
    return_address: u32,
    sp: u32,
}

impl Stacks {
    /// The node that made the innermost call.
    #[inline]
    pub(super) fn caller(&self) -> Option<NodeId> {
        self.caller
    }

    /// Counts an instruction. One in another function, with no call before it, was a tail call.
    #[inline]
    pub(super) fn charge(
        &mut self,
        caller: Option<NodeId>,
        scope: Scope,
        cycles: u64,
        scopes: &Scopes<'_>,
    ) -> NodeId {
        let node = match self.latest {
            Some((key, node)) if key == (caller, scope) => node,
            _ => self.node(caller, scope, scopes),
        };
        self.latest = Some(((caller, scope), node));
        self.nodes[node.index()].cycles += cycles;
        node
    }

    /// Follows the `jal` or `jalr` at `pc`, which has been charged to `node`, and has left this
    /// `sp`.
    #[inline]
    pub(super) fn jump(
        &mut self,
        node: Option<NodeId>,
        pc: Address,
        inst: Inst,
        target: Address,
        sp: u32,
    ) {
        if inst.jump_kind() == Some(JumpKind::Call) && self.frames.len() < MAX_FRAMES {
            self.frames.push(Frame { caller: node, return_address: inst.next(pc), sp });
        } else if inst.op == Op::Jalr
            && self.frames.pop_if(|frame| frame.return_address == target).is_none()
        {
            // As after `longjmp`, the frames below sp are gone.
            while self.frames.pop_if(|frame| frame.sp < sp).is_some() {}
        }
        self.caller = self.frames.last().and_then(|frame| frame.caller);
    }

    /// Each path of calls, from the outermost, with its own cycles.
    #[cfg_attr(target_family = "wasm", expect(dead_code, reason = "only a flame graph needs them"))]
    pub(super) fn paths(&self) -> impl Iterator<Item = (Vec<Scope>, u64)> {
        self.nodes.iter().enumerate().map(|(index, node)| {
            let mut path: Vec<Scope> =
                self.ancestry(Some(NodeId::at(index))).map(|it| it.scope).collect();
            path.reverse();
            (path, node.cycles)
        })
    }

    fn node(&mut self, caller: Option<NodeId>, scope: Scope, scopes: &Scopes<'_>) -> NodeId {
        if let Some(&known) = self.reached.get(&(caller, scope)) {
            return known;
        }
        let function = |scope| scopes.names(scope)[0];
        let first_call = self.ancestry(caller).find(|node| function(node.scope) == function(scope));
        let node = match first_call.map(|node| node.caller) {
            Some(first_caller) => self.node(first_caller, scope, scopes),
            None => {
                self.nodes.push(Node { caller, scope, cycles: 0 });
                NodeId::at(self.nodes.len() - 1)
            }
        };
        self.reached.insert((caller, scope), node);
        node
    }

    fn ancestry(&self, from: Option<NodeId>) -> impl Iterator<Item = &Node> {
        let node = |id: NodeId| &self.nodes[id.index()];
        std::iter::successors(from.map(node), move |callee| callee.caller.map(node))
    }
}
