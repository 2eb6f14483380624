//! The graph of guest instructions that becomes one host function.
//!
//! A region holds what has run and can be reached from its entry without a call, and the bodies of
//! small callees. Code that has not run yet is left out, behind a [`Kind::Miss`].

use std::collections::VecDeque;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use rvkit_isa::semantics::{self, Concrete, Effect, Inputs, System};
use rvkit_isa::{Extension, Inst, JumpKind, Op, Reg, RegSet};
use smallvec::{SmallVec, smallvec};

use super::batch::{Batch, Guard};
use super::terms::{Action, Terms};
use crate::code::{Case, Code};

/// Some of the work on a region grows faster than its size.
const MAX_SIZE: usize = 2000;
/// Room for this many nodes is made at once.
const USUAL_SIZE: usize = 200;
const MAX_INLINE_DEPTH: usize = 4;
const MAX_INLINED_RECURSION: usize = 1;
const MAX_INLINED_SIZE: usize = 120;
/// A call costs little beside a loop, so a callee that has one must be smaller.
const MAX_INLINED_LOOP_SIZE: usize = 32;
/// How many instructions all of a region's inlined callees may have.
const INLINING_BUDGET: usize = 800;
/// A call that has run fewer times than this is not worth a copy of its callee.
const MIN_INLINE_CALLS: u16 = 8;
/// A computed call tests for, and inlines, the callees that take this share of it.
const MIN_INLINED_SHARE: f32 = 0.25;

/// An index into [`Region::nodes`].
pub(super) type NodeId = usize;

/// The nodes that can be reached from node 0.
pub(super) struct Region {
    pub entry: u32,
    pub nodes: Vec<Node>,
    /// What the nodes' actions refer to.
    pub terms: Terms,
    pub assumptions: Assumptions,
}

/// What all of a machine's translated code takes for granted. It is dropped when that changes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Assumptions {
    /// Whether stores must be checked for hitting instructions.
    pub has_writable_code: bool,
    /// The value of `gp`, which most programs set once. A write to it is left to the interpreter.
    pub global_pointer: Option<u32>,
}

#[derive(Clone)]
pub(super) struct Node {
    /// The guest address of what this node does or leads to, where that is known.
    pub pc: u32,
    pub kind: Kind,
    pub next: Successors,
    /// What the instruction does, once constants have been propagated, unless that is nothing.
    pub action: Option<Action>,
    /// The registers that the action reads, and the one that it writes.
    pub reads: RegSet,
    pub writes: RegSet,
    /// The registers that are constant on entering the node.
    pub constants: RegSet,
}

type Successors = SmallVec<[NodeId; 2]>;

/// Where control leaves for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    /// The node's own `pc`.
    Fixed,
    /// Wherever the last `jalr` led.
    Computed,
}

#[derive(Clone)]
pub(super) enum Kind {
    /// An instruction with one successor, which may be a jump.
    Plain(Inst),
    /// A conditional branch: `next` is the target, then the fall-through. The counts are how often
    /// the interpreter went each way.
    Branch(Inst, [u16; 2]),
    /// Goes to `next[i]` if the last `jalr` led to the `i`th case, and otherwise to the last.
    Switch(Vec<Case>),
    /// Calls a function, and goes on if it returns to `link`.
    Call { target: Target, link: u32 },
    /// Has the interpreter run one instruction.
    Interpret,
    /// Goes to `next[1]` if this store would hit code, and otherwise to `next[0]`.
    GuardStore(Inst),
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
    /// Goes on to its one successor.
    Nothing,
}

impl Region {
    /// `cuts` are the frontiers of earlier regions.
    pub fn gather(
        code: &Code,
        entry: u32,
        cuts: &FxHashSet<u32>,
        assumptions: Assumptions,
    ) -> Self {
        let mut gatherer = Gatherer {
            code,
            cuts,
            region: Region {
                entry,
                nodes: Vec::with_capacity(USUAL_SIZE),
                terms: Terms::default(),
                assumptions,
            },
            frames: vec![Frame { function: entry, link: None, depth: 0 }],
            known: FxHashMap::with_capacity_and_hasher(USUAL_SIZE, FxBuildHasher),
            pending: VecDeque::new(),
            callees: FxHashMap::default(),
            promised: 0,
        };
        gatherer.place(Place { frame: 0, pc: entry });
        while let Some((id, place)) = gatherer.pending.pop_front() {
            gatherer.region.nodes[id] = gatherer.expand(place);
        }
        gatherer.region
    }

    /// How many instructions it holds.
    pub fn size(&self) -> usize {
        self.nodes.iter().filter(|node| node.inst().is_some()).count()
    }

    /// Where it stops only because it may be no larger.
    pub fn frontier(&self) -> impl Iterator<Item = u32> {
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
            Kind::Nothing => self.needs_target(node.next[0]),
            _ => false,
        }
    }

    /// Sets what a node does.
    pub fn set_action(&mut self, id: NodeId, action: Option<Action>) {
        let node = &mut self.nodes[id];
        node.action = action;
        node.reads = action.map_or(RegSet::EMPTY, |action| self.terms.reads(action));
        node.writes = action.and(node.inst()).and_then(Inst::writes).into_iter().collect();
    }

    fn add(&mut self, pc: u32, kind: Kind, next: Successors) -> NodeId {
        self.nodes.push(Node::new(pc, kind, next));
        self.nodes.len() - 1
    }
}

impl Node {
    pub fn new(pc: u32, kind: Kind, next: Successors) -> Self {
        let [reads, writes, constants] = [RegSet::EMPTY; 3];
        Self { pc, kind, next, action: None, reads, writes, constants }
    }

    /// Whether all registers are handed over here, to other code or for good.
    pub fn hands_over(&self) -> bool {
        self.next.is_empty() || matches!(self.kind, Kind::Call { .. } | Kind::Interpret)
    }

    /// The instruction that translated code runs and counts here.
    pub fn inst(&self) -> Option<Inst> {
        match self.kind {
            Kind::Plain(inst) | Kind::Branch(inst, _) => Some(inst),
            _ => None,
        }
    }
}

/// An instruction in one inlined copy of its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    frame: usize,
    pc: u32,
}

impl Place {
    fn at(self, pc: u32) -> Self {
        Self { pc, ..self }
    }

    fn after(self) -> Self {
        self.at(self.pc.wrapping_add(4))
    }
}

/// The region's own function, or an inlined call.
struct Frame {
    function: u32,
    /// Where an inlined call returns to.
    link: Option<Place>,
    depth: usize,
}

/// What has run of a function, without its callees.
#[derive(Clone, Copy, Default)]
struct Callee {
    size: usize,
    loops: bool,
}

struct Gatherer<'a> {
    code: &'a Code,
    cuts: &'a FxHashSet<u32>,
    region: Region,
    frames: Vec<Frame>,
    known: FxHashMap<Place, NodeId>,
    /// Nodes that have a number and are yet to be filled in.
    pending: VecDeque<(NodeId, Place)>,
    callees: FxHashMap<u32, Callee>,
    /// The instructions of all the callees that have been inlined.
    promised: usize,
}

impl Gatherer<'_> {
    fn place(&mut self, place: Place) -> NodeId {
        *self.known.entry(place).or_insert_with(|| {
            let id = self.region.add(place.pc, Kind::Nothing, smallvec![]);
            self.pending.push_back((id, place));
            id
        })
    }

    fn leaf(&mut self, pc: u32, kind: Kind) -> NodeId {
        self.region.add(pc, kind, smallvec![])
    }

    fn expand(&mut self, place: Place) -> Node {
        let pc = place.pc;
        let node = |kind, next| Node::new(pc, kind, next);
        let Some(inst) = self.code.get(pc).filter(|&inst| is_served(inst)) else {
            return node(Kind::Miss(Target::Fixed), smallvec![]);
        };
        // Cutting where others were cut lets a long cycle be covered by a few regions.
        let size = self.known.len() - self.pending.len();
        if place.frame == 0 && (size > MAX_SIZE || size > MAX_SIZE / 8 && self.cuts.contains(&pc)) {
            return node(Kind::Jump(Target::Fixed), smallvec![]);
        }
        let assumptions = self.region.assumptions;
        match effect_of(inst, pc, 0) {
            _ if assumptions.global_pointer.is_some() && inst.writes() == Some(Reg::GP) => {
                node(Kind::Interpret, smallvec![self.place(place.after())])
            }
            Effect::Branch { target, .. } => {
                let next = smallvec![self.place(place.at(target)), self.place(place.after())];
                node(Kind::Branch(inst, self.code.outcomes(pc)), next)
            }
            Effect::Jump { target, .. } => {
                let target = (inst.op == Op::Jal).then_some(target);
                node(Kind::Plain(inst), smallvec![self.jump(place, inst, target)])
            }
            Effect::Store { .. } if assumptions.has_writable_code => {
                let after = self.place(place.after());
                let store = self.region.add(pc, Kind::Plain(inst), smallvec![after]);
                let instead = self.region.add(pc, Kind::Interpret, smallvec![after]);
                node(Kind::GuardStore(inst), smallvec![store, instead])
            }
            Effect::System(System::Nothing | System::SyncInstructions) => {
                node(Kind::Plain(inst), smallvec![self.place(place.after())])
            }
            Effect::System(_) => node(Kind::Interpret, smallvec![self.place(place.after())]),
            _ => {
                // The two halves of a far call or jump lead to a fixed address.
                let far = far_jump(self.code, pc, inst).filter(|(jalr, _)| jalr.rd != Reg::GP);
                let next = match far {
                    Some((jalr, target)) => {
                        let next = smallvec![self.jump(place.after(), jalr, Some(target))];
                        self.region.add(place.after().pc, Kind::Plain(jalr), next)
                    }
                    None => self.place(place.after()),
                };
                node(Kind::Plain(inst), smallvec![next])
            }
        }
    }

    /// What follows the jump at `place`, which leads to `target` if that is known.
    fn jump(&mut self, place: Place, inst: Inst, target: Option<u32>) -> NodeId {
        match (inst.jump_kind().unwrap_or(JumpKind::Other), target) {
            (JumpKind::Call, Some(target)) => self
                .inline(place, target)
                .unwrap_or_else(|| self.call(place, target, Target::Fixed)),
            (JumpKind::Call, None) => {
                let targets = self.code.targets(place.pc).into_iter();
                let inlined = (targets.filter(|case| case.share >= MIN_INLINED_SHARE))
                    .filter_map(|case| Some((case, self.inline(place, case.address)?)))
                    .collect();
                let otherwise = self.call(place, place.pc, Target::Computed);
                self.switch(place, inlined, otherwise)
            }
            (_, Some(target)) => self.place(place.at(target)),
            (JumpKind::Return, None) => match self.frames[place.frame].link {
                None => self.leaf(place.pc, Kind::Return),
                Some(link) => {
                    let expected = vec![(Case { address: link.pc, share: 1.0 }, self.place(link))];
                    let otherwise = self.leaf(place.pc, Kind::Miss(Target::Computed));
                    self.switch(place, expected, otherwise)
                }
            },
            (JumpKind::Other, None) => {
                let targets = self.code.targets(place.pc).into_iter();
                let cases =
                    targets.map(|case| (case, self.place(place.at(case.address)))).collect();
                let otherwise = self.leaf(place.pc, Kind::Miss(Target::Computed));
                self.switch(place, cases, otherwise)
            }
        }
    }

    fn call(&mut self, place: Place, pc: u32, target: Target) -> NodeId {
        let next = smallvec![self.place(place.after())];
        self.region.add(pc, Kind::Call { target, link: place.after().pc }, next)
    }

    fn switch(&mut self, place: Place, cases: Vec<(Case, NodeId)>, otherwise: NodeId) -> NodeId {
        if cases.is_empty() {
            return otherwise;
        }
        let (cases, mut next): (_, Successors) = cases.into_iter().unzip();
        next.push(otherwise);
        self.region.add(place.pc, Kind::Switch(cases), next)
    }

    /// Starts a copy of `function` for the call at `place`, if that is likely to pay.
    fn inline(&mut self, place: Place, function: u32) -> Option<NodeId> {
        let frames = std::iter::successors(Some(&self.frames[place.frame]), |frame| {
            frame.link.map(|link| &self.frames[link.frame])
        });
        let copies = frames.filter(|frame| frame.function == function).count();
        let depth = self.frames[place.frame].depth + 1;
        if self.code.outcomes(place.pc)[0] < MIN_INLINE_CALLS
            || depth > MAX_INLINE_DEPTH
            || copies > MAX_INLINED_RECURSION
        {
            return None;
        }
        let room = MAX_INLINED_SIZE.min(INLINING_BUDGET - self.promised);
        let callee =
            *self.callees.entry(function).or_insert_with(|| survey(self.code, function, room));
        if !(1..=if callee.loops { MAX_INLINED_LOOP_SIZE.min(room) } else { room })
            .contains(&callee.size)
        {
            return None;
        }
        self.promised += callee.size;
        self.frames.push(Frame { function, link: Some(place.after()), depth });
        Some(self.place(Place { frame: self.frames.len() - 1, pc: function }))
    }
}

fn is_served(inst: Inst) -> bool {
    use Extension::*;
    inst.compressed.is_none()
        && matches!(inst.op.extension(), I | M | Zmmul | Zicsr | Zifencei | Zve32x)
}

/// Measures a function, and gives up past `max_size`.
fn survey(code: &Code, function: u32, max_size: usize) -> Callee {
    let mut callee = Callee::default();
    let mut seen = FxHashSet::with_capacity_and_hasher(max_size + 1, FxBuildHasher);
    let mut pending = vec![function];
    while let Some(pc) = pending.pop().filter(|_| callee.size <= max_size) {
        let Some(inst) = code.get(pc).filter(|&inst| is_served(inst) && seen.insert(pc)) else {
            continue;
        };
        callee.size += 1;
        let after = pc.wrapping_add(4);
        let is_call = inst.jump_kind() == Some(JumpKind::Call);
        if let Some(target) = inst.target(pc).filter(|_| !is_call) {
            callee.loops |= inst.op != Op::Jal && (function..=pc).contains(&target);
            pending.push(target);
        }
        if let Some((jalr, target)) = far_jump(code, pc, inst) {
            pending.extend((jalr.jump_kind() != Some(JumpKind::Call)).then_some(target));
        }
        match inst.op {
            _ if is_call => pending.push(after),
            Op::Jal => {}
            Op::Jalr => pending.extend(code.targets(pc).into_iter().map(|case| case.address)),
            _ => pending.push(after),
        }
    }
    callee
}

/// The `jalr` and its target, if `inst`, at `pc`, is the `auipc` before one.
fn far_jump(code: &Code, pc: u32, inst: Inst) -> Option<(Inst, u32)> {
    let auipc = Some(inst).filter(|inst| inst.op == Op::Auipc)?;
    let after = pc.wrapping_add(4);
    let jalr =
        code.get(after).filter(|jalr| is_served(*jalr) && Some(jalr.rs1) == auipc.writes())?;
    let Effect::Write(upper) = effect_of(auipc, pc, 0) else { return None };
    let Effect::Jump { target, .. } = effect_of(jalr, after, upper) else { return None };
    Some((jalr, target))
}

/// An instruction's kind of effect, and any target that depends on no register but `rs1`.
fn effect_of(inst: Inst, pc: u32, rs1: u32) -> Effect<u32, bool> {
    semantics::effect(&mut Concrete, inst.op, Inputs { rs1, rs2: 0, imm: inst.imm as u32, pc })
}
