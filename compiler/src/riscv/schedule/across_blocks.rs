//! Scheduling across blocks: where a block's own instructions cannot fill a stall, moves one up
//! from a later block.
//!
//! It comes from the blocks that most likely follow, or from either side of a branch that goes both
//! ways about equally often. On the paths that did not need it, it only takes the place of the
//! stall.

use smallvec::{SmallVec, smallvec};

use super::{Effect, block as schedule_block, depends, effect, is_load, stalls, waits_for};
use crate::backend::{BlockId, Cfg, Exit, Function};
use crate::riscv::op::{Inst, Op};

/// The least share of a block's runs that must reach a later one for it to count as the next.
const LIKELY: f32 = 0.8;
/// The least share of a block's runs that must reach an instruction for it to be moved up.
const EVEN: f32 = 0.45;
/// The most instructions that one may move past.
const REACH: usize = 48;

/// Registers are still virtual.
pub fn run(function: &mut Function<Op>, cfg: &Cfg) {
    let mut writes = vec![0u32; function.registers()];
    function.insts().flat_map(|inst| &inst.defs).for_each(|reg| writes[reg.index()] += 1);
    let mut likely_next: Vec<Option<BlockId>> = vec![None; function.blocks.len()];
    for &block in cfg.order.iter().skip(1) {
        let parent = cfg.dominator[block.index()].index();
        let is_likely = cfg.frequency[block.index()] >= LIKELY * cfg.frequency[parent];
        if is_likely && cfg.header[block.index()] == cfg.header[parent] {
            likely_next[parent] = Some(block);
        }
    }
    let finder = Finder { cfg, writes, likely_next };
    for &block in &cfg.order {
        let successors = function[block]
            .exit
            .targets()
            .iter()
            .copied()
            .filter(|next| cfg.preds[next.index()].len() == 1);
        let firsts: SmallVec<[BlockId; 3]> =
            finder.likely_next[block.index()].into_iter().chain(successors.take(2)).collect();
        while let Some((source, index)) =
            firsts.iter().find_map(|&first| finder.find(function, block, first))
        {
            let inst = function[source].insts.remove(index);
            let insts = &mut function[block].insts;
            insts.insert(insts.len() - 1, inst);
            schedule_block(insts);
            schedule_block(&mut function[source].insts);
        }
    }
}

struct Finder<'a> {
    cfg: &'a Cfg,
    /// How many instructions write each register.
    writes: Vec<u32>,
    /// For each block, the last of those that it immediately dominates and most likely leads to.
    likely_next: Vec<Option<BlockId>>,
}

impl Finder<'_> {
    /// An instruction of `first`, or of the blocks likely to follow it, whose move to the end of
    /// `block` saves a stall, there or where it is.
    fn find(
        &self,
        function: &Function<Op>,
        block: BlockId,
        first: BlockId,
    ) -> Option<(BlockId, usize)> {
        let (end, own) = function[block].insts.split_last()?;
        let after_barrier =
            own.iter().rposition(|inst| effect(inst) == Effect::Barrier).map_or(0, |at| at + 1);
        let tail = &function[block].insts[after_barrier.max(own.len().saturating_sub(REACH))..];
        let before = stalls(tail);
        let mut passed: SmallVec<[&Inst; 64]> = smallvec![end];
        let (mut last, mut is_certain) = (block, true);
        for source in std::iter::successors(Some(first), |source| self.likely_next[source.index()])
        {
            let share = self.cfg.frequency[source.index()] / self.cfg.frequency[block.index()];
            if share < EVEN {
                break;
            }
            let between = self.between(last, source)?;
            let mut targets =
                between.iter().copied().chain([last]).flat_map(|on| function[on].exit.targets());
            is_certain &= targets.all(|target| *target == source || between.contains(target));
            passed.extend(between.iter().flat_map(|&on| &function[on].insts).take(REACH + 1));
            let insts = &function[source].insts;
            for (index, inst) in insts.iter().enumerate() {
                if passed.len() > REACH {
                    return None;
                }
                let mut next = insts[index + 1..].iter().filter(|next| !next.is_note());
                let is_stalling =
                    is_load(inst) && next.next().is_some_and(|next| waits_for(next, inst));
                let is_stalling = is_stalling && share >= LIKELY;
                if (before.all > 0 || is_stalling) && self.can_pass(inst, &passed, is_certain) {
                    let mut trial = tail.to_vec();
                    trial.insert(trial.len() - 1, inst.clone());
                    schedule_block(&mut trial);
                    let (after, saved) = (stalls(&trial), u32::from(is_stalling));
                    if after.all < before.all + saved
                        && (is_certain || after.after_loads < before.after_loads + saved)
                    {
                        return Some((source, index));
                    }
                }
                passed.push(inst);
            }
            if !matches!(function[source].exit, Exit::Jump(_) | Exit::Branch(_)) {
                break;
            }
            last = source;
        }
        None
    }

    /// The blocks on the paths from `first` to `last`, which it dominates, if they are few.
    fn between(&self, first: BlockId, last: BlockId) -> Option<SmallVec<[BlockId; 8]>> {
        let mut between = SmallVec::<[BlockId; 8]>::new();
        let (mut at, mut visited) = (last, 0);
        loop {
            for &pred in &self.cfg.preds[at.index()] {
                if self.cfg.is_back_edge(pred, at) || between.len() == between.inline_size() {
                    return None;
                }
                if pred != first && !between.contains(&pred) {
                    between.push(pred);
                }
            }
            let Some(&next) = between.get(visited) else { return Some(between) };
            (at, visited) = (next, visited + 1);
        }
    }

    /// Whether `inst` can go before all of `passed`. Unless it `is_certain` to run, it must do no
    /// harm on the paths that would not have run it.
    fn can_pass(&self, inst: &Inst, passed: &[&Inst], is_certain: bool) -> bool {
        let own = effect(inst);
        let is_harmless = matches!(own, Effect::None | Effect::Load(_, false))
            && self.writes[inst.defs[0].index()] == 1;
        let crosses = |earlier: &&Inst| match effect(earlier) {
            Effect::Barrier if !super::is_branch(earlier) => false,
            other => !depends((inst, own), (earlier, other)),
        };
        (is_harmless || is_certain && matches!(own, Effect::None | Effect::Load(..)))
            && passed.iter().all(crosses)
    }
}
