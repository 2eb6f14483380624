//! Finding the instructions of a region, from what the interpreter has run.

use std::collections::VecDeque;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use rvkit_isa::semantics::{self, Effect, Inputs, Numbers, System};
use rvkit_isa::{Address, Class, Inst, JumpKind, Op, Reg, Xlen};
use smallvec::smallvec;

use super::{Assumptions, Kind, Node, NodeId, Region, Successors, Target, Terms};
use crate::engine::code::{Case, Code};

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
/// How many instructions are searched for a use of a link address.
const MAX_LINK_SEARCH: usize = 100;

impl Region {
    /// `cuts` are the frontiers of earlier regions.
    pub fn gather(
        code: &Code,
        entry: Address,
        cuts: &FxHashSet<Address>,
        assumptions: Assumptions,
    ) -> Self {
        let mut gatherer = Gatherer {
            code,
            cuts,
            region: Region {
                entry,
                nodes: Vec::with_capacity(USUAL_SIZE),
                terms: Terms::new(assumptions.xlen),
                assumptions,
            },
            frames: vec![Frame { function: entry, link: None, depth: 0 }],
            known: FxHashMap::with_capacity_and_hasher(USUAL_SIZE, FxBuildHasher),
            pending: VecDeque::new(),
            callees: FxHashMap::default(),
            inlined_size: 0,
        };
        gatherer.site(Site { frame: 0, pc: entry });
        while let Some((id, site)) = gatherer.pending.pop_front() {
            gatherer.region.nodes[id] = gatherer.expand(site);
        }
        gatherer.region
    }
}

/// An instruction in one inlined copy of its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Site {
    frame: usize,
    pc: Address,
}

impl Site {
    fn at(self, pc: Address) -> Self {
        Self { pc, ..self }
    }
}

/// The region's own function, or an inlined call.
struct Frame {
    function: Address,
    /// Where an inlined call returns to.
    link: Option<Site>,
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
    cuts: &'a FxHashSet<Address>,
    region: Region,
    frames: Vec<Frame>,
    known: FxHashMap<Site, NodeId>,
    /// Nodes that have a number and are yet to be filled in.
    pending: VecDeque<(NodeId, Site)>,
    callees: FxHashMap<Address, Callee>,
    /// The instructions of all the callees that have been inlined.
    inlined_size: usize,
}

impl Gatherer<'_> {
    fn site(&mut self, site: Site) -> NodeId {
        *self.known.entry(site).or_insert_with(|| {
            let id = self.region.add(site.pc, Kind::Onward, smallvec![]);
            self.pending.push_back((id, site));
            id
        })
    }

    fn leaf(&mut self, pc: Address, kind: Kind) -> NodeId {
        self.region.add(pc, kind, smallvec![])
    }

    fn expand(&mut self, site: Site) -> Node {
        let pc = site.pc;
        let node = |kind, next| Node::new(pc, kind, next);
        let Some(inst) = self.code.get(pc) else {
            return node(Kind::Miss(Target::Fixed), smallvec![]);
        };
        // Cutting where others were cut lets a long cycle be covered by a few regions.
        let size = self.known.len() - self.pending.len();
        if site.frame == 0 && (size > MAX_SIZE || size > MAX_SIZE / 8 && self.cuts.contains(&pc)) {
            return node(Kind::Jump(Target::Fixed), smallvec![]);
        }
        let xlen = self.region.assumptions.xlen;
        let after = site.at(inst.next(pc));
        match effect_of(inst, pc, 0, xlen) {
            _ if self.needs_interpreter(inst, pc) => {
                let slot = self.code.find_quickly(pc).expect("it is decoded") as u32;
                node(Kind::Interpret { next: after.pc, slot }, smallvec![self.site(after)])
            }
            Effect::Branch { target, .. } => {
                let next = smallvec![self.site(site.at(target as Address)), self.site(after)];
                node(Kind::Branch(inst, self.code.outcomes(pc)), next)
            }
            Effect::Jump { .. } => {
                node(Kind::Plain(inst), smallvec![self.jump(site, inst, inst.target(pc))])
            }
            _ => {
                // The two halves of a far call or jump lead to a fixed address.
                let far = far_jump(self.code, pc, inst, xlen);
                let next = match far.filter(|&(jalr, _)| !self.needs_interpreter(jalr, after.pc)) {
                    Some((jalr, target)) => {
                        let next = smallvec![self.jump(after, jalr, Some(target))];
                        self.region.add(after.pc, Kind::Plain(jalr), next)
                    }
                    None => self.site(after),
                };
                node(Kind::Plain(inst), smallvec![next])
            }
        }
    }

    fn needs_interpreter(&self, inst: Inst, pc: Address) -> bool {
        let Assumptions { xlen, quirks, global_pointer, .. } = self.region.assumptions;
        self.code.exceptional.contains(&pc)
            || global_pointer.is_some() && inst.writes() == Some(Reg::GP)
            || quirks.division_rounds_down && inst.op.class() == Class::Divide
            || match effect_of(inst, pc, 0, xlen) {
                Effect::System(system) => {
                    !matches!(system, System::Nothing | System::SyncInstructions)
                }
                Effect::Branch { target, .. } | Effect::Jump { target } if inst.op != Op::Jalr => {
                    xlen.address(target).is_none()
                }
                _ => false,
            }
    }

    /// What follows the jump at `site`, which leads to `target` if that is known.
    fn jump(&mut self, site: Site, inst: Inst, target: Option<Address>) -> NodeId {
        let link = site.at(inst.next(site.pc));
        match (inst.jump_kind().unwrap_or(JumpKind::Other), target) {
            (JumpKind::Call, Some(target)) if !ignores_link(self.code, target, inst.rd) => self
                .inline(site, link, target)
                .unwrap_or_else(|| self.call(link, target, Target::Fixed)),
            (JumpKind::Call, None) => {
                let targets = self.code.targets(site.pc).into_iter();
                let inlined = (targets.filter(|case| case.share >= MIN_INLINED_SHARE))
                    .filter_map(|case| Some((case, self.inline(site, link, case.address)?)))
                    .collect();
                let otherwise = self.call(link, site.pc, Target::Computed);
                self.switch(site, inlined, otherwise)
            }
            (_, Some(target)) => self.site(site.at(target)),
            (JumpKind::Return, None) => match self.frames[site.frame].link {
                None => self.leaf(site.pc, Kind::Return),
                Some(link) => {
                    let expected = vec![(Case { address: link.pc, share: 1.0 }, self.site(link))];
                    let otherwise = self.leaf(site.pc, Kind::Miss(Target::Computed));
                    self.switch(site, expected, otherwise)
                }
            },
            (JumpKind::Other, None) => {
                let targets = self.code.targets(site.pc).into_iter();
                let cases = targets.map(|case| (case, self.site(site.at(case.address)))).collect();
                let otherwise = self.leaf(site.pc, Kind::Miss(Target::Computed));
                self.switch(site, cases, otherwise)
            }
        }
    }

    fn call(&mut self, link: Site, pc: Address, target: Target) -> NodeId {
        let next = smallvec![self.site(link)];
        self.region.add(pc, Kind::Call { target, link: link.pc }, next)
    }

    fn switch(&mut self, site: Site, cases: Vec<(Case, NodeId)>, otherwise: NodeId) -> NodeId {
        if cases.is_empty() {
            return otherwise;
        }
        let (cases, mut next): (_, Successors) = cases.into_iter().unzip();
        next.push(otherwise);
        self.region.add(site.pc, Kind::Switch(cases), next)
    }

    /// Starts a copy of `function` for the call at `site`, if that is likely to pay.
    fn inline(&mut self, site: Site, link: Site, function: Address) -> Option<NodeId> {
        let frames = std::iter::successors(Some(&self.frames[site.frame]), |frame| {
            frame.link.map(|link| &self.frames[link.frame])
        });
        let copies = frames.filter(|frame| frame.function == function).count();
        let depth = self.frames[site.frame].depth + 1;
        if self.code.outcomes(site.pc).counts[0] < MIN_INLINE_CALLS
            || depth > MAX_INLINE_DEPTH
            || copies > MAX_INLINED_RECURSION
        {
            return None;
        }
        let room = MAX_INLINED_SIZE.min(INLINING_BUDGET - self.inlined_size);
        let xlen = self.region.assumptions.xlen;
        let callee = *self
            .callees
            .entry(function)
            .or_insert_with(|| measure(self.code, function, room, xlen));
        if !(1..=if callee.loops { MAX_INLINED_LOOP_SIZE.min(room) } else { room })
            .contains(&callee.size)
        {
            return None;
        }
        self.inlined_size += callee.size;
        self.frames.push(Frame { function, link: Some(link), depth });
        Some(self.site(Site { frame: self.frames.len() - 1, pc: function }))
    }
}

/// Measures a function, and gives up past `max_size`.
fn measure(code: &Code, function: Address, max_size: usize, xlen: Xlen) -> Callee {
    let mut callee = Callee::default();
    let mut seen = FxHashSet::with_capacity_and_hasher(max_size + 1, FxBuildHasher);
    let mut pending = vec![function];
    while let Some(pc) = pending.pop().filter(|_| callee.size <= max_size) {
        let Some(inst) = code.get(pc).filter(|_| seen.insert(pc)) else {
            continue;
        };
        callee.size += 1;
        let after = inst.next(pc);
        let is_call = inst.jump_kind() == Some(JumpKind::Call);
        if let Some(target) = inst.target(pc).filter(|_| !is_call) {
            callee.loops |= inst.op != Op::Jal && (function..=pc).contains(&target);
            pending.push(target);
        }
        if let Some((jalr, target)) = far_jump(code, pc, inst, xlen) {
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

/// Whether the code at `target` overwrites `link` and never reads it. A call to it is then a jump,
/// as when `jal` is written for `j`.
fn ignores_link(code: &Code, target: Address, link: Reg) -> bool {
    let (mut seen, mut pending, mut is_overwritten) = (FxHashSet::default(), vec![target], false);
    while let Some(pc) = pending.pop() {
        let Some(inst) = code.get(pc).filter(|_| seen.insert(pc)) else { continue };
        if inst.reads().contains(link) || seen.len() > MAX_LINK_SEARCH {
            return false;
        }
        if inst.writes() == Some(link) {
            is_overwritten = true;
            continue;
        }
        match inst.op {
            Op::Jalr => return false,
            Op::Jal => pending.extend(inst.target(pc)),
            _ => pending.extend(inst.target(pc).into_iter().chain([inst.next(pc)])),
        }
    }
    is_overwritten
}

/// The `jalr` and its target, if `inst`, at `pc`, is the `auipc` before one.
fn far_jump(code: &Code, pc: Address, inst: Inst, xlen: Xlen) -> Option<(Inst, Address)> {
    let auipc = Some(inst).filter(|inst| inst.op == Op::Auipc)?;
    let after = auipc.next(pc);
    let jalr =
        code.get(after).filter(|jalr| jalr.op == Op::Jalr && Some(jalr.rs1) == auipc.writes())?;
    let Effect::Write(upper) = effect_of(auipc, pc, 0, xlen) else { return None };
    let Effect::Jump { target } = effect_of(jalr, after, upper, xlen) else { return None };
    Some((jalr, xlen.address(target)?))
}

/// An instruction's kind of effect, and any target that depends on no register but `rs1`.
fn effect_of(inst: Inst, pc: Address, rs1: u64, xlen: Xlen) -> Effect<u64, bool> {
    let inputs = Inputs { rs1, rs2: 0, imm: xlen.truncate(inst.imm as u64), pc: pc.into() };
    semantics::effect(&mut Numbers(xlen), inst.op, inputs)
}
