//! Clears dead registers and spill slots before code that may collect garbage again and again.
//!
//! A conservative collector takes a dead word for a root. That costs little, unless the word stays
//! untouched and points into a queue: then it keeps every node that is added after that one.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::liveness::{live_in, live_out};
use super::{BlockId, Cfg, Function, Inst, Kind, Reg, RegSet, Slot};

/// What scrubbing needs to know of the target and of the function.
pub struct Scrubber<'a, Op> {
    /// The constant 0, and a register that always holds it.
    pub zero: (Op, Reg),
    pub allocatable: RegSet,
    /// Whether an instruction may allocate.
    pub allocates: &'a dyn Fn(&Inst<Op>) -> bool,
    /// Whether an instruction outside any loop may itself allocate without bound.
    pub runs_long: &'a dyn Fn(&Inst<Op>) -> bool,
}

#[derive(Default)]
struct Survey {
    /// The outermost loops, by their headers.
    loops: FxHashMap<BlockId, Loop>,
    /// The rank of the last block that reads each slot.
    last_reload: FxHashMap<Slot, usize>,
}

#[derive(Default)]
struct Loop {
    allocates: bool,
    written: RegSet,
}

impl<Op: Clone> Scrubber<'_, Op> {
    /// Scrubs allocated code before each outermost loop that allocates, and each long call.
    pub fn run(&self, function: &mut Function<Op>) {
        let cfg = Cfg::new(function);
        let Survey { loops, last_reload } = self.survey(function, &cfg);
        let live_in = live_in(function, &cfg);
        let mut dirty_in = vec![RegSet::EMPTY; function.blocks.len()];
        // The slots that have been written, by the rank of the last block that reads them.
        let mut dirty_slots: BTreeSet<(usize, Slot)> = BTreeSet::new();
        for (rank, &block) in cfg.order.iter().enumerate() {
            let around = cfg.loops(block).last();
            let mut dirty = dirty_in[block.index()];
            dirty |= around.map_or(RegSet::EMPTY, |header| loops[&header].written);
            let enters_loop = function[block].exit.targets().iter().any(|&target| {
                around != Some(target)
                    && loops.get(&target).is_some_and(|entered| entered.allocates)
            });
            let mut live =
                live_before_each(&function[block].insts, live_out(function, &live_in, block));
            for inst in std::mem::take(&mut function[block].insts) {
                let dead = (dirty & self.allocatable) - live.pop().unwrap_or(self.allocatable);
                if around.is_none() && ((enters_loop && live.is_empty()) || (self.runs_long)(&inst))
                {
                    let insts = &mut function[block].insts;
                    insts.extend(dead.iter().map(|reg| Inst::constant(self.zero.0.clone(), reg)));
                    dirty = dirty - dead;
                    let still_read =
                        dirty_slots.split_off(&(rank + usize::from(live.is_empty()), Slot(0)));
                    for (_, slot) in std::mem::replace(&mut dirty_slots, still_read) {
                        insts.push(Inst::new(Kind::Spill(slot), &[], &[self.zero.1]));
                    }
                }
                match inst.kind {
                    Kind::Constant(_) => dirty = dirty - inst.writes(),
                    Kind::Spill(slot) => {
                        dirty_slots.insert((last_reload.get(&slot).copied().unwrap_or(0), slot));
                    }
                    _ => dirty |= inst.writes(),
                }
                function[block].insts.push(inst);
            }
            for target in function[block].exit.targets() {
                dirty_in[target.index()] |= dirty;
            }
        }
    }

    fn survey(&self, function: &Function<Op>, cfg: &Cfg) -> Survey {
        let mut survey = Survey::default();
        for (rank, &block) in cfg.order.iter().enumerate() {
            let outermost = cfg.loops(block).last();
            for inst in &function[block].insts {
                if let Some(header) = outermost {
                    let around = survey.loops.entry(header).or_default();
                    around.allocates |= (self.allocates)(inst);
                    around.written |= inst.writes();
                }
                if let Kind::Reload(slot) = inst.kind {
                    survey.last_reload.insert(slot, rank);
                }
            }
        }
        survey
    }
}

/// The registers that are live before each instruction, last first.
fn live_before_each<Op>(insts: &[Inst<Op>], live_out: RegSet) -> Vec<RegSet> {
    let step = |live: &mut RegSet, inst: &Inst<Op>| {
        *live = (*live - inst.writes()) | inst.reads();
        Some(*live)
    };
    insts.iter().rev().scan(live_out, step).collect()
}
