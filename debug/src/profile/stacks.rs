//! The tree of calls, with recursion folded into the first call of each function.

use rustc_hash::FxHashMap;
use rvkit_isa::{JumpKind, Op, Reg};
use rvkit_sim::Step;

use super::scopes::{Scope, Scopes};

/// Past this depth a call counts as a jump, so `jal` used as `goto` cannot exhaust memory.
const MAX_FRAMES: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Stacks {
    nodes: Vec<Node>,
    /// The node for a scope that is reached from a caller, or from none.
    reached: FxHashMap<(Option<NodeId>, Scope), NodeId>,
    frames: Vec<Frame>,
    /// The node of the last instruction, unless that was a call or a return.
    current: Option<(Scope, NodeId)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct NodeId(usize);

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
    /// Counts an instruction. One in another function, with no call before it, was a tail call.
    #[inline]
    pub(super) fn charge(&mut self, scope: Scope, cycles: u64, scopes: &Scopes<'_>) {
        let node = match self.current {
            Some((current, node)) if current == scope => node,
            _ => self.node(self.frames.last().and_then(|frame| frame.caller), scope, scopes),
        };
        self.current = Some((scope, node));
        self.nodes[node.0].cycles += cycles;
    }

    /// Follows a `jal` or `jalr` that has been charged.
    pub(super) fn jump(&mut self, step: &Step<'_>) {
        let (target, sp) = (step.cpu.pc, step.cpu.reg(Reg::SP));
        if step.inst.jump_kind() == Some(JumpKind::Call) && self.frames.len() < MAX_FRAMES {
            let caller = self.current.take().map(|(_, node)| node);
            self.frames.push(Frame { caller, return_address: step.inst.next(step.pc), sp });
        } else if step.inst.op == Op::Jalr {
            self.current = None;
            if self.frames.pop_if(|frame| frame.return_address == target).is_none() {
                // As after `longjmp`, the frames below sp are gone.
                while self.frames.pop_if(|frame| frame.sp < sp).is_some() {}
            }
        }
    }

    /// Each path of calls, from the outermost, with its own cycles.
    pub(super) fn paths(&self) -> impl Iterator<Item = (Vec<Scope>, u64)> {
        self.nodes.iter().enumerate().map(|(index, node)| {
            let mut path: Vec<Scope> =
                self.ancestry(Some(NodeId(index))).map(|it| it.scope).collect();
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
                NodeId(self.nodes.len() - 1)
            }
        };
        self.reached.insert((caller, scope), node);
        node
    }

    fn ancestry(&self, from: Option<NodeId>) -> impl Iterator<Item = &Node> {
        let node = |id: NodeId| &self.nodes[id.0];
        std::iter::successors(from.map(node), move |callee| callee.caller.map(node))
    }
}
