//! Gives each virtual register a *home*, one of the machine's registers, or plans how to split it.
//! This is much like LLVM's greedy allocator.
//!
//! Virtual registers are taken from a priority queue: first those that the calling convention wants
//! in a particular place, then the longest lived. Each takes the free home that saves the most
//! copies. If none is free, it evicts registers of lower spill weight, which go back into the
//! queue. A value that is live across calls is split around them if that is cheaper than saving a
//! register for it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use smallvec::SmallVec;

use super::plan::Plan;
use super::timeline::Timeline;
use super::{Backing, Context, Stage, split};
use crate::backend::liveness::{Point, clobber_point, inst_at, read_point};
use crate::backend::{Goal, Kind, Machine, Reg, RegSet};

/// The share of a register's hints that are expected to go unmet once it is split.
const MISSED_WHEN_SPLIT: f32 = 0.25;
/// The budget for planning splits in one round, as visits to each block of the function.
const VISITS_PER_BLOCK: usize = 16;
/// Blocks that are added to every function's count, so that a small one never runs out.
const EXTRA_BLOCKS: usize = 1024;
/// Only this many of a register's reads are weighed in choosing what to split it around.
const MOST_SAMPLED_READS: usize = 32;
/// How many instructions before and after a reload count as its neighbours.
const NEIGHBOURHOOD: u32 = 4;
/// The cost of sharing a register with those neighbours, in instructions.
const CROWDING_COST: f32 = 1.0 / 64.0;
/// Instructions that are added to every live range's length, so that a short range with few uses
/// does not get a huge spill weight.
const EXTRA_LENGTH: u32 = 8;
/// How many hints are looked at of each register that this one is copied to or from.
const MOST_INDIRECT_HINTS: usize = 4;
/// A register that would evict more than this many others is split instead.
const MOST_EVICTIONS: usize = 16;

/// The home of each virtual register, or the plans for those that must be split first.
pub fn run<Op>(
    context: &Context<Op>,
    machine: &Machine,
    may_plan: bool,
) -> Result<Vec<Option<Reg>>, Vec<Plan>> {
    let mut assigner = Assigner::new(context, machine, may_plan);
    let live =
        (0..context.function.registers()).filter(|&reg| !context.liveness.ranges[reg].is_empty());
    live.for_each(|reg| assigner.enqueue(Reg::from_index(reg)));
    let mut failed = Vec::new();
    while let Some(Priority { reg: Reverse(reg), .. }) = assigner.queue.pop() {
        if !assigner.place(reg) {
            failed.push(reg);
        }
    }
    failed.sort_by(|a, b| {
        assigner.spill_weights[b.index()].total_cmp(&assigner.spill_weights[a.index()])
    });
    for reg in failed {
        let plan = assigner.plan_for_pressure(reg);
        assigner.plans.push(plan);
    }
    if assigner.plans.is_empty() { Ok(assigner.homes) } else { Err(assigner.plans) }
}

/// A register's place in the queue: the greatest goes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    /// The cost of the copies that calls need if it does not get the registers that they want. It
    /// is the bits of a float that is not negative, which sort as the floats do.
    hint_cost: u32,
    length: u32,
    reg: Reverse<Reg>,
}

struct Assigner<'a, Op> {
    context: &'a Context<'a, Op>,
    machine: &'a Machine,
    /// How many more blocks the plans of this round may visit. It keeps the time linear.
    budget: usize,
    timelines: Vec<Timeline>,
    /// The points at which any register is clobbered.
    calls: Vec<Point>,
    /// For each register, those that it is copied to or from, with the cost of the copy.
    hints: Vec<SmallVec<[(Reg, f32); 2]>>,
    /// Each register's uses, weighted by frequency, over the length of its live ranges.
    spill_weights: Vec<f32>,
    homes: Vec<Option<Reg>>,
    /// The callee-saved registers that nothing uses yet.
    unsaved: RegSet,
    queue: BinaryHeap<Priority>,
    plans: Vec<Plan>,
}

impl<'a, Op> Assigner<'a, Op> {
    fn new(context: &'a Context<'a, Op>, machine: &'a Machine, may_plan: bool) -> Self {
        let registers = context.function.registers();
        let mut assigner = Assigner {
            context,
            machine,
            budget: if may_plan {
                VISITS_PER_BLOCK * (context.cfg.order.len() + EXTRA_BLOCKS)
            } else {
                0
            },
            timelines: vec![Timeline::default(); Reg::PHYSICAL],
            calls: Vec::new(),
            hints: vec![SmallVec::new(); registers],
            spill_weights: vec![0.0; registers],
            homes: vec![None; registers],
            unsaved: machine.callee_saved,
            queue: BinaryHeap::with_capacity(registers - Reg::PHYSICAL),
            plans: Vec::new(),
        };
        machine.order.iter().for_each(|&reg| assigner.homes[reg.index()] = Some(reg));
        assigner.read_constraints();
        assigner
    }

    fn read_constraints(&mut self) {
        let Context { function, cfg, .. } = *self.context;
        let insts = cfg.order.iter().flat_map(|&block| &function[block].insts);
        for (number, inst) in (0..).zip(insts) {
            let weight = self.context.weight(number);
            if let Kind::Copy = inst.kind {
                self.hints[inst.defs[0].index()].push((inst.uses[0], weight));
                self.hints[inst.uses[0].index()].push((inst.defs[0], weight));
            }
            let Some(fixed) = &inst.fixed else { continue };
            let operands =
                inst.uses.iter().zip(&fixed.uses).chain(inst.defs.iter().zip(&fixed.defs));
            operands.for_each(|(reg, &home)| self.hints[reg.index()].push((home, weight)));
            let point = clobber_point(number);
            let overwritten = fixed.clobbers | fixed.defs.iter().copied().collect();
            for home in overwritten.iter() {
                self.timelines[home.index()].clobber(point, None);
            }
            for (&reg, home) in inst.uses.iter().zip(&fixed.uses) {
                if !overwritten.contains(*home) {
                    self.timelines[home.index()].clobber(point, Some(reg));
                }
            }
            self.calls.push(point);
        }
    }

    fn ranges(&self, reg: Reg) -> &'a [Range<Point>] {
        &self.context.liveness.ranges[reg.index()]
    }

    fn stage(&self, reg: Reg) -> Stage {
        self.context.origins[reg.index()].stage
    }

    fn enqueue(&mut self, reg: Reg) {
        let length: u32 = self.ranges(reg).iter().map(|range| range.end - range.start).sum();
        let mentions =
            self.context.liveness.mentions[reg.index()].iter().filter(|m| m.reads || m.writes);
        let used: f32 = mentions.map(|mention| self.context.weight(mention.inst)).sum();
        self.spill_weights[reg.index()] = match self.stage(reg) {
            Stage::Shortest => f32::INFINITY,
            _ => used / (length + read_point(EXTRA_LENGTH)) as f32,
        };
        let fixed = self.hints[reg.index()].iter().filter(|(other, _)| !other.is_virtual());
        let hint_cost = fixed.fold(0.0, |sum, hint| sum + hint.1);
        self.queue.push(Priority { hint_cost: hint_cost.to_bits(), length, reg: Reverse(reg) });
    }

    /// The machine's registers that some call overwrites while `reg` is live.
    fn clobbered(&self, reg: Reg) -> RegSet {
        let mut clobbered = RegSet::EMPTY;
        for range in self.ranges(reg) {
            let next = self.calls.partition_point(|&point| point < range.start);
            if self.calls.get(next).is_some_and(|&point| point < range.end) {
                let spared = (self.machine.allocatable() - clobbered).iter();
                clobbered |= spared
                    .filter(|home| self.timelines[home.index()].clobbers(range, reg))
                    .collect();
            }
        }
        clobbered
    }

    fn is_free(&self, home: Reg, reg: Reg) -> bool {
        let timeline = &self.timelines[home.index()];
        self.ranges(reg).iter().all(|range| timeline.occupants(range).next().is_none())
    }

    /// What `reg` saves in copies by living in each of the machine's registers.
    fn savings(&self, reg: Reg) -> [f32; Reg::PHYSICAL] {
        let mut savings = [0.0; Reg::PHYSICAL];
        for &(other, weight) in &self.hints[reg.index()] {
            if let Some(home) = self.homes[other.index()] {
                savings[home.index()] += weight;
                continue;
            }
            // The other end of the copy has no home yet. It may later take one that it is hinted
            // at.
            for &(next, second) in self.hints[other.index()].iter().take(MOST_INDIRECT_HINTS) {
                if let Some(home) = self.homes[next.index()] {
                    savings[home.index()] += weight.min(second) / 2.0;
                }
            }
        }
        savings
    }

    /// Breaks ties so that a reload does not share a register with its neighbours, which would
    /// keep a scheduler from moving it.
    fn crowding(&self, home: Reg, reg: Reg) -> f32 {
        let start = self.ranges(reg)[0].start;
        let around =
            start.saturating_sub(read_point(NEIGHBOURHOOD))..start + read_point(NEIGHBOURHOOD);
        let is_crowded = self.context.goal == Goal::Speed
            && !matches!(self.context.origins[reg.index()].backing, Backing::None)
            && self.timelines[home.index()].occupants(&around).next().is_some();
        if is_crowded { self.context.weight(inst_at(start)) * CROWDING_COST } else { 0.0 }
    }

    /// The cost of saving and restoring a callee-saved register where the frame is opened, and the
    /// further cost if `reg` is live before that, so that the frame must be opened earlier.
    fn save_costs(&self, reg: Reg) -> (f32, f32) {
        let Context { liveness, cfg, framed, frame_frequency, .. } = *self.context;
        let block = liveness.block(inst_at(self.ranges(reg)[0].start)).index();
        let earlier =
            if framed[block] { 0.0 } else { cfg.frequency[block].min(1.0) - frame_frequency };
        (2.0 * frame_frequency, 2.0 * earlier.max(0.0))
    }

    /// Gives `reg` a home, or plans to split it if that is cheaper. Says whether it did either.
    fn place(&mut self, reg: Reg) -> bool {
        let clobbered = self.clobbered(reg);
        let savings = self.savings(reg);
        let (first_save, earlier_save) = self.save_costs(reg);
        let price = |home: Reg| match self.machine.callee_saved.contains(home) {
            true if self.unsaved.contains(home) => first_save + earlier_save,
            true => earlier_save,
            false => 0.0,
        };
        let mut best: Option<(Reg, f32)> = None;
        for &home in self.machine.order.iter().filter(|&&home| !clobbered.contains(home)) {
            let beats = |gain: f32| best.is_none_or(|(_, most)| gain > most);
            let gain = savings[home.index()] - price(home);
            if beats(gain) && self.is_free(home, reg) {
                let gain = gain - self.crowding(home, reg);
                best = if beats(gain) { Some((home, gain)) } else { best };
            }
        }
        if !clobbered.is_empty() && self.stage(reg) == Stage::Whole {
            let hinted: f32 = savings.iter().sum();
            let to_beat =
                best.map_or(f32::INFINITY, |(_, gain)| hinted * (1.0 - MISSED_WHEN_SPLIT) - gain);
            let is_always_clobbered = (self.machine.allocatable() - clobbered).is_empty();
            if (best.is_some() || is_always_clobbered)
                && to_beat > 0.0
                && let Some(plan) = self.plan_around_calls(reg).filter(|plan| plan.cost < to_beat)
            {
                self.plans.push(plan);
                return true;
            }
        }
        let Some(home) = best.map(|(home, _)| home).or_else(|| self.evict_for(reg, clobbered))
        else {
            return false;
        };
        let ranges = self.ranges(reg);
        self.timelines[home.index()].occupy(reg, ranges);
        self.homes[reg.index()] = Some(home);
        self.unsaved.remove(home);
        true
    }

    /// Evicts the occupants of the home where their spill weight is lowest, if it is below `reg`'s.
    fn evict_for(&mut self, reg: Reg, clobbered: RegSet) -> Option<Reg> {
        let mut limit = self.spill_weights[reg.index()];
        let mut best = None;
        'homes: for &home in self.machine.order.iter().filter(|&&home| !clobbered.contains(home)) {
            let timeline = &self.timelines[home.index()];
            let mut victims = SmallVec::<[Reg; 4]>::new();
            for occupant in self.ranges(reg).iter().flat_map(|range| timeline.occupants(range)) {
                if self.spill_weights[occupant.index()] >= limit
                    || victims.len() > MOST_EVICTIONS && limit.is_finite()
                {
                    continue 'homes;
                }
                if !victims.contains(&occupant) {
                    victims.push(occupant);
                }
            }
            limit =
                victims.iter().map(|victim| self.spill_weights[victim.index()]).fold(0.0, f32::max);
            best = Some((home, victims));
        }
        let (home, victims) = best?;
        for victim in victims {
            let ranges = self.ranges(victim);
            self.timelines[home.index()].evict(ranges);
            self.homes[victim.index()] = None;
            self.enqueue(victim);
        }
        Some(home)
    }

    /// The cost of reloading `reg` for each read that comes after a stretch that is `blocked`.
    fn estimate(&self, reg: Reg, blocked: impl Fn(&Range<Point>) -> bool) -> f32 {
        let mut reads = self.context.liveness.mentions[reg.index()]
            .iter()
            .filter(|m| m.reads)
            .take(MOST_SAMPLED_READS)
            .peekable();
        let mut cost = 0.0;
        for range in self.ranges(reg).iter().take(MOST_SAMPLED_READS) {
            let mut start = range.start;
            while let Some(read) = reads.next_if(|read| read_point(read.inst) < range.end) {
                let end = clobber_point(read.inst);
                if blocked(&(std::mem::replace(&mut start, end)..end)) {
                    cost += self.context.weight(read.inst);
                }
            }
            if start < range.end && blocked(&(start..range.end)) {
                cost += self.context.weight(inst_at(start));
            }
        }
        cost
    }

    /// The timeline, among those of `homes`, that would cost `reg` the fewest reloads.
    fn least_conflicting(
        &self,
        reg: Reg,
        homes: RegSet,
        blocks: impl Fn(&Timeline, &Range<Point>, Reg) -> bool,
    ) -> Option<&Timeline> {
        let timelines = homes.iter().map(|home| &self.timelines[home.index()]);
        let costs =
            timelines.map(|line| (self.estimate(reg, |range| blocks(line, range, reg)), line));
        costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, timeline)| timeline)
    }

    /// Takes the work of planning for `reg` from the budget, and says whether it was there.
    fn afford_plan(&mut self, reg: Reg) -> bool {
        let blocks = self
            .ranges(reg)
            .iter()
            .map(|range| self.context.liveness.ranks(self.context.cfg, range).count());
        self.budget.checked_sub(blocks.sum()).map(|left| self.budget = left).is_some()
    }

    fn plan_around_calls(&mut self, reg: Reg) -> Option<Plan> {
        if !self.afford_plan(reg) {
            return None;
        }
        let caller_saved = self.machine.allocatable() - self.machine.callee_saved;
        let free = caller_saved.iter().filter(|&home| self.is_free(home, reg)).collect::<RegSet>();
        let homes = if free.is_empty() { caller_saved } else { free };
        let timeline = self.least_conflicting(reg, homes, Timeline::clobbers)?;
        Some(split::plan(self.context, reg, Stage::Split, |range| timeline.clobbers(&range, reg)))
    }

    fn plan_for_pressure(&mut self, reg: Reg) -> Plan {
        let stage = match self.stage(reg) {
            Stage::Shortest => {
                unreachable!("an instruction has more operands than there are registers")
            }
            Stage::Whole if self.afford_plan(reg) => Stage::Split,
            Stage::Split if self.afford_plan(reg) => Stage::SplitTwice,
            _ => return split::everywhere(self.context, reg),
        };
        let timeline = self.least_conflicting(reg, self.machine.allocatable(), Timeline::blocks);
        split::plan(self.context, reg, stage, |range| {
            timeline.is_none_or(|line| line.blocks(&range, reg))
        })
    }
}
