//! The graph of guest instructions that becomes one host function.
//!
//! A region holds what has run and can be reached from its entry without a call, and the bodies of
//! small callees. Code that has not run yet is left out, behind a side exit: a [`Kind::Miss`].

mod action;
mod batch;
mod flow;
mod gather;
mod terms;
mod tile;

use rvkit_isa::{Address, Inst, Quirks, Reg, RegSet, Xlen};
use smallvec::SmallVec;

pub use action::{Action, Choice, Float};
pub use batch::{Batch, Guard, Offset, Source};
pub use flow::{Distances, Flow};
pub use terms::{Operation, Term, Terms};
pub use tile::{MAX_UNWRAPPED_OFFSET, Sum, Test, Tile};

use crate::engine::code::{Case, Outcomes};
use crate::memory::{Addressing, Perms};

/// An index into [`Region::nodes`].
pub type NodeId = usize;

/// The nodes that can be reached from node 0.
pub struct Region {
    pub entry: Address,
    pub nodes: Vec<Node>,
    /// What the nodes' actions refer to.
    pub terms: Terms,
    pub assumptions: Assumptions,
}

/// What all of a machine's translated code takes for granted. It is dropped when that changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Assumptions {
    pub xlen: Xlen,
    pub quirks: Quirks,
    pub addressing: Addressing,
    /// The [version](crate::engine::code::Code::version) of the decoded instructions.
    pub code_version: u64,
    /// Whether stores must be checked for hitting instructions.
    pub has_writable_code: bool,
    /// The value of `gp`, which most programs set once. A write to it is left to the interpreter.
    pub global_pointer: Option<u64>,
}

#[derive(Clone)]
pub struct Node {
    /// The guest address of what this node does or leads to, where that is known.
    pub pc: Address,
    pub kind: Kind,
    pub next: Successors,
    /// What the instruction does, once constants have been propagated, unless that is nothing.
    pub action: Option<Action>,
    /// Where the action's result goes.
    pub rd: Option<Reg>,
    /// How many instructions it stands for.
    pub retires: i32,
    pub checks: Checks,
    /// The registers that the action reads, and the one that it writes.
    pub reads: RegSet,
    pub writes: RegSet,
    /// The registers that are constant on entering the node.
    pub constants: RegSet,
}

/// What must be tested before an action. If a test fails, the code deoptimizes.
#[derive(Clone, Copy, Default)]
pub struct Checks {
    /// Registers that must be below 4 GiB.
    pub in_range: RegSet,
    /// The low bits of the action's address that must be zero.
    pub alignment_mask: u8,
    /// Registers that must hold a NaN-boxed single.
    pub boxed: RegSet,
    /// What the page must allow, where the host cannot protect it.
    pub rights: Option<Perms>,
    /// Whether the action is a store that might hit an instruction.
    pub avoids_code: bool,
}

type Successors = SmallVec<[NodeId; 2]>;

/// Where control leaves for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// The node's own `pc`.
    Fixed,
    /// Wherever the last `jalr` led.
    Computed,
}

#[derive(Clone)]
pub enum Kind {
    /// An instruction with one successor, which may be a jump.
    Plain(Inst),
    /// A conditional branch: `next` is the target, then the fall-through.
    Branch(Inst, Outcomes),
    /// Goes to `next[i]` if the last `jalr` led to the `i`th case, and otherwise to the last.
    Switch(Vec<Case>),
    /// Calls a function, and goes on if it returns to `link`.
    Call { target: Target, link: Address },
    /// Has the interpreter run one instruction, and goes on if that leads to `next`. `slot` is the
    /// instruction's index among those that are decoded.
    Interpret { next: Address, slot: u32 },
    /// Goes to `next[0]` if this holds, and otherwise to `next[1]`.
    Guard(Guard),
    /// Stores what several turns of a loop would.
    Batch(Batch),
    /// Returns to wherever the last `jalr` led.
    Return,
    /// Goes on in other translated code, if there is any.
    Jump(Target),
    /// Leaves for code that had not run when the region was made.
    Miss(Target),
    /// Goes on to its one successor, after any action that a pass has given it.
    Onward,
}

impl Region {
    /// How many instructions it holds.
    pub fn size(&self) -> usize {
        self.nodes.iter().filter(|node| node.inst().is_some()).count()
    }

    pub fn has_floats(&self) -> bool {
        let mut insts = self.nodes.iter().filter_map(Node::inst);
        insts.any(|inst| inst.rd.is_float() || inst.rs1.is_float() || inst.rs2.is_float())
    }

    /// The registers that it could change.
    pub fn registers(&self) -> RegSet {
        (if self.has_floats() { !RegSet::EMPTY } else { RegSet::INTEGERS }).without(Reg::ZERO)
    }

    /// Where it stops only because it may be no larger.
    pub fn frontier(&self) -> impl Iterator<Item = Address> {
        let cut = |node: &&Node| matches!(node.kind, Kind::Jump(Target::Fixed));
        self.nodes.iter().filter(cut).map(|node| node.pc)
    }

    /// Whether a node goes by where the last `jalr` led.
    pub fn needs_target(&self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        match node.kind {
            Kind::Switch(_) | Kind::Return => true,
            Kind::Call { target, .. } | Kind::Jump(target) | Kind::Miss(target) => {
                target == Target::Computed
            }
            Kind::Onward => self.needs_target(node.next[0]),
            _ => false,
        }
    }

    /// Sets what a node does.
    pub fn set_action(&mut self, id: NodeId, action: Option<Action>) {
        let node = &mut self.nodes[id];
        node.action = action;
        node.reads = action.map_or(RegSet::EMPTY, |action| action.reads(&self.terms));
        node.writes = action.and(node.rd).into_iter().collect();
    }

    fn add(&mut self, pc: Address, kind: Kind, next: Successors) -> NodeId {
        self.nodes.push(Node::new(pc, kind, next));
        self.nodes.len() - 1
    }
}

impl Node {
    pub fn new(pc: Address, kind: Kind, next: Successors) -> Self {
        let [reads, writes, constants] = [RegSet::EMPTY; 3];
        let (rd, retires) = match kind {
            Kind::Plain(inst) | Kind::Branch(inst, _) => (inst.writes(), 1),
            Kind::Batch(batch) => (None, batch.retires),
            _ => (None, 0),
        };
        Self {
            pc,
            kind,
            next,
            action: None,
            rd,
            retires,
            checks: Checks::default(),
            reads,
            writes,
            constants,
        }
    }

    /// Whether all registers are handed over here, to other code or for good.
    pub fn hands_over(&self) -> bool {
        self.next.is_empty() || matches!(self.kind, Kind::Call { .. } | Kind::Interpret { .. })
    }

    /// The instruction that translated code runs here.
    pub fn inst(&self) -> Option<Inst> {
        match self.kind {
            Kind::Plain(inst) | Kind::Branch(inst, _) => Some(inst),
            _ => None,
        }
    }
}
