//! Live-range splitting: cuts a virtual register into pieces that avoid the *blocked* points, where
//! no register is free or a call overwrites it.
//!
//! Between pieces the value is in its spill slot, or is a constant that is computed again. A reload
//! comes just before the read that needs it. If only the rare edges into a block lack the value, it
//! goes on those edges instead, which keeps it out of loops. Spills go after each write, or else
//! just before each blocked stretch, whichever runs less often.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::plan::{Edit, Plan};
use super::{Backing, Context, Stage, UnionFind};
use crate::backend::liveness::{Mention, Point, clobber_point, read_point, write_point};
use crate::backend::{BlockId, Kind, Reg};

/// A block in which the register is live or named.
#[derive(Default)]
struct Visit {
    rank: u32,
    /// Indices into the planner's steps.
    steps: Range<usize>,
    live_in: bool,
    live_out: bool,
    /// Whether the way from the last read or write, or else from the start, to the end is blocked.
    blocked_at_end: bool,
    /// The chance that the value is read before anything blocks it.
    read_chance: f32,
    /// Whether the value is in a register at the block's start, and at its end.
    held_in: bool,
    held_out: bool,
    /// Whether the slot may be out of date on entry.
    dirty_in: bool,
    /// Whether the slot's value on entry may be reloaded.
    slot_live_in: bool,
}

/// A mention of the register.
#[derive(Clone, Copy)]
struct Step {
    mention: Mention,
    /// Whether it is a spill, a reload or a constant from an earlier split, which this one removes.
    obsolete: bool,
    /// Whether the way from the previous read or write, or else from the start, is blocked.
    blocked: bool,
    reloads: bool,
}

impl Step {
    fn reads(self) -> bool {
        self.mention.reads && !self.obsolete
    }

    fn writes(self) -> bool {
        self.mention.writes && !self.obsolete
    }
}

/// Plans to keep `reg` out of the ranges of points that are `blocked`.
pub fn plan<Op>(
    context: &Context<Op>,
    reg: Reg,
    stage: Stage,
    blocked: impl Fn(Range<Point>) -> bool,
) -> Plan {
    let mut planner = Planner {
        context,
        reg,
        visits: Vec::new(),
        steps: Vec::new(),
        index: FxHashMap::default(),
    };
    planner.find_visits(blocked);
    // The second pass sees what the first found along the edges that close loops.
    (0..2).for_each(|_| planner.estimate_read_chances());
    (0..2).for_each(|_| planner.choose_held());
    let spills = match context.origins[reg.index()].backing {
        Backing::Constant(_) => Spills::Never,
        // Other pieces may rely on the spills that are being removed.
        Backing::Slot(_) => Spills::AfterEveryWrite,
        Backing::None => Spills::AfterWrites,
    };
    if spills != Spills::AfterWrites {
        return planner.edits(stage, spills);
    }
    planner.find_slot_liveness();
    let eager = planner.edits(stage, spills);
    planner.find_dirty();
    let lazy = planner.edits(stage, Spills::BeforeGaps);
    if lazy.cost < eager.cost { lazy } else { eager }
}

/// Plans a reload before each read of `reg` and a spill after each write.
pub fn everywhere<Op>(context: &Context<Op>, reg: Reg) -> Plan {
    let mut plan = Plan {
        cost: 0.0,
        reg,
        stage: Stage::Shortest,
        pieces: UnionFind::new(0),
        edits: Vec::new(),
    };
    for &Mention { inst, reads, writes } in &context.liveness.mentions[reg.index()] {
        let mut edit = |edits: &[Edit]| {
            let piece = plan.pieces.add();
            plan.edits.extend(edits.iter().map(|&edit| (inst, edit, piece)));
        };
        match (reads, writes) {
            _ if is_obsolete(context, reg, inst) => edit(&[Edit::Remove]),
            (false, false) => edit(&[Edit::NoteInMemory]),
            (true, false) => edit(&[Edit::ReloadBefore, Edit::Read]),
            (false, true) => edit(&[Edit::Write, Edit::SpillAfter]),
            (true, true) => {
                edit(&[Edit::ReloadBefore, Edit::Read]);
                edit(&[Edit::Write, Edit::SpillAfter]);
            }
        }
    }
    plan
}

/// Whether `inst` is a spill, a reload or a constant that a plan makes anew where it is needed.
fn is_obsolete<Op>(context: &Context<Op>, reg: Reg, inst: u32) -> bool {
    match context.liveness.inst(context.function, context.cfg, inst).kind {
        Kind::Spill(_) | Kind::Reload(_) => true,
        Kind::Constant(_) => matches!(context.origins[reg.index()].backing, Backing::Constant(_)),
        _ => false,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Spills {
    Never,
    AfterEveryWrite,
    /// After the writes whose value may be reloaded.
    AfterWrites,
    BeforeGaps,
}

struct Planner<'a, Op> {
    context: &'a Context<'a, Op>,
    reg: Reg,
    /// In order of rank.
    visits: Vec<Visit>,
    steps: Vec<Step>,
    index: FxHashMap<BlockId, usize>,
}

impl<'a, Op> Planner<'a, Op> {
    fn block(&self, visit: usize) -> BlockId {
        self.context.cfg.order[self.visits[visit].rank as usize]
    }

    /// The visits to the successors in which the register is live, each with the edge's flow.
    fn successors(&self, visit: usize) -> impl Iterator<Item = (usize, f32)> {
        let block = self.block(visit);
        let targets = self.context.function[block].exit.targets();
        let edges = targets.iter().zip(&self.context.cfg.flow[block.index()]);
        let visited = edges.filter_map(|(target, &flow)| Some((*self.index.get(target)?, flow)));
        visited.filter(|&(next, _)| self.visits[next].live_in)
    }

    fn find_visits(&mut self, blocked: impl Fn(Range<Point>) -> bool) {
        let Context { cfg, liveness, .. } = *self.context;
        let rank = |inst: u32| cfg.rank[liveness.block(inst).index()];
        let mentions = &liveness.mentions[self.reg.index()];
        let ranges = liveness.ranges[self.reg.index()].iter();
        let covered = |range| liveness.ranks(cfg, range);
        let mut ranks: Vec<u32> =
            ranges.flat_map(covered).chain(mentions.iter().map(|m| rank(m.inst))).collect();
        ranks.sort();
        ranks.dedup();
        let mut mentions = mentions.iter().copied().peekable();
        for rank in ranks {
            let span = liveness.span(rank);
            let (first, mut since) = (self.steps.len(), read_point(span.start));
            while let Some(mention) = mentions.next_if(|mention| mention.inst < span.end) {
                let obsolete = is_obsolete(self.context, self.reg, mention.inst);
                let mut step = Step { mention, obsolete, blocked: false, reloads: false };
                if step.reads() || step.writes() {
                    step.blocked = step.reads() && blocked(since..clobber_point(mention.inst));
                    since = if step.writes() {
                        write_point(mention.inst)
                    } else {
                        clobber_point(mention.inst)
                    };
                }
                self.steps.push(step);
            }
            let live_out = liveness.is_live(self.reg, read_point(span.end) - 1);
            self.index.insert(cfg.order[rank as usize], self.visits.len());
            self.visits.push(Visit {
                rank,
                steps: first..self.steps.len(),
                live_in: liveness.is_live(self.reg, read_point(span.start)),
                live_out,
                blocked_at_end: live_out && blocked(since..read_point(span.end)),
                held_out: true,
                ..Visit::default()
            });
        }
    }

    fn estimate_read_chances(&mut self) {
        for at in (0..self.visits.len()).rev() {
            let visit = &self.visits[at];
            let first = self.steps[visit.steps.clone()]
                .iter()
                .find(|step| step.reads() || step.mention.writes);
            self.visits[at].read_chance = match first {
                Some(step) => f32::from(u8::from(step.reads() && !step.blocked)),
                None if visit.blocked_at_end => 0.0,
                None => {
                    let onward = self
                        .successors(at)
                        .map(|(next, flow)| flow * self.visits[next].read_chance);
                    onward.sum::<f32>() / self.context.cfg.frequency[self.block(at).index()]
                }
            };
        }
    }

    /// Decides at which ends of blocks the value is in a register, and which reads reload it.
    fn choose_held(&mut self) {
        let Context { cfg, weights, .. } = *self.context;
        for at in 0..self.visits.len() {
            let block = self.block(at);
            let preds = &cfg.preds[block.index()];
            let holds = |pred: &&BlockId| {
                self.index.get(pred).is_some_and(|&pred| self.visits[pred].held_out)
            };
            let missing: f32 =
                preds.iter().filter(|pred| !holds(pred)).map(|pred| weights[pred.index()]).sum();
            let worth = preds.len() > 1
                && missing < 0.99 * weights[block.index()] * self.visits[at].read_chance;
            let visit = &mut self.visits[at];
            visit.held_in = visit.live_in && !preds.is_empty() && (missing == 0.0 || worth);
            let mut held = visit.held_in;
            for step in &mut self.steps[visit.steps.clone()] {
                step.reloads = step.reads() && (step.blocked || !held);
                if step.reads() || step.mention.writes {
                    held = !step.obsolete;
                }
            }
            visit.held_out = held && visit.live_out && !visit.blocked_at_end;
        }
    }

    /// The successor that expects the value in a register and does not get it there.
    fn reloads_at_end(&self, at: usize) -> Option<usize> {
        let expecting =
            self.successors(at).map(|(next, _)| next).find(|&next| self.visits[next].held_in);
        expecting.filter(|_| !self.visits[at].held_out)
    }

    fn slot_live_out(&self, at: usize) -> bool {
        self.reloads_at_end(at).is_some()
            || self.successors(at).any(|(next, _)| self.visits[next].slot_live_in)
    }

    fn find_slot_liveness(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for at in (0..self.visits.len()).rev() {
                let steps = self.steps[self.visits[at].steps.clone()].iter().rev();
                let live = steps.fold(self.slot_live_out(at), |live, step| {
                    step.reloads || live && !step.writes()
                });
                changed |= std::mem::replace(&mut self.visits[at].slot_live_in, live) != live;
            }
        }
    }

    fn find_dirty(&mut self) {
        let mut pending: Vec<usize> = (0..self.visits.len()).collect();
        while let Some(at) = pending.pop() {
            let visit = &self.visits[at];
            let steps = self.steps[visit.steps.clone()].iter();
            if visit.held_out
                && steps.fold(visit.dirty_in, |dirty, step| step.writes() || dirty && !step.reloads)
            {
                let clean =
                    |&next: &usize| self.visits[next].held_in && !self.visits[next].dirty_in;
                let first = pending.len();
                pending.extend(self.successors(at).map(|(next, _)| next).filter(clean));
                pending[first..].iter().for_each(|&next| self.visits[next].dirty_in = true);
            }
        }
    }

    fn edits(&self, stage: Stage, spills: Spills) -> Plan {
        // The piece that is live on entry to a block has the number of its visit.
        let pieces = UnionFind::new(self.visits.len());
        let mut plan = Plan { cost: 0.0, reg: self.reg, stage, pieces, edits: Vec::new() };
        (0..self.visits.len()).for_each(|at| self.edit_block(at, spills, &mut plan));
        for &(inst, edit, _) in &plan.edits {
            match edit {
                Edit::SpillBefore | Edit::SpillAfter | Edit::ReloadBefore => {
                    plan.cost += self.context.weight(inst)
                }
                Edit::Remove => plan.cost -= self.context.weight(inst),
                _ => {}
            }
        }
        plan
    }

    fn edit_block(&self, at: usize, spills: Spills, plan: &mut Plan) {
        let visit = &self.visits[at];
        let span = self.context.liveness.span(visit.rank);
        let steps = &self.steps[visit.steps.clone()];
        let mut piece = visit.held_in.then_some(at);
        // The earliest place for the spill of a value that the slot does not have yet.
        let mut unspilled = (spills == Spills::BeforeGaps && visit.dirty_in).then_some((
            span.start,
            Edit::SpillBefore,
            at,
        ));
        for (nth, step) in steps.iter().enumerate() {
            let inst = step.mention.inst;
            if step.obsolete {
                plan.edits.push((inst, Edit::Remove, at));
                piece = piece.filter(|_| !step.mention.writes);
            } else if !step.reads() && !step.writes() {
                plan.edits.push(
                    piece.map_or((inst, Edit::NoteInMemory, at), |held| (inst, Edit::Note, held)),
                );
            }
            if step.reloads {
                plan.edits.extend(unspilled.take());
                plan.edits.push((inst, Edit::ReloadBefore, *piece.insert(plan.pieces.add())));
            }
            if let Some(held) = piece.filter(|_| step.reads()) {
                plan.edits.push((inst, Edit::Read, held));
            }
            if step.writes() {
                let written = *piece.insert(plan.pieces.add());
                plan.edits.push((inst, Edit::Write, written));
                let spill = (inst, Edit::SpillAfter, written);
                let next = || steps[nth + 1..].iter().find(|later| later.reloads || later.writes());
                match spills {
                    Spills::AfterWrites
                        if !next()
                            .map_or_else(|| self.slot_live_out(at), |later| later.reloads) => {}
                    Spills::AfterWrites | Spills::AfterEveryWrite => plan.edits.push(spill),
                    Spills::BeforeGaps => unspilled = Some(spill),
                    Spills::Never => {}
                }
            }
        }
        if visit.live_out
            && !(visit.held_out && self.successors(at).all(|(next, _)| self.visits[next].held_in))
        {
            plan.edits.extend(unspilled);
        }
        if let Some(next) = self.reloads_at_end(at) {
            plan.edits.push((span.end - 1, Edit::ReloadBefore, next));
        } else if let Some(held) = piece.filter(|_| visit.held_out) {
            let expecting = self.successors(at).filter(|&(next, _)| self.visits[next].held_in);
            expecting.for_each(|(next, _)| plan.pieces.merge(next, held));
        }
    }
}
