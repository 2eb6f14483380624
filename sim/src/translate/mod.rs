//! The translator, which turns hot guest code into the host's.
//!
//! - `profile` counts jumps in the interpreter, to find hot code.
//! - `region` gathers the code that has run from a hot entry into a graph, inlining small callees.
//! - `loops` unrolls short loops, and `batch` widens those that fill or copy memory.
//! - `terms` is the domain in which `isa`'s semantics give each instruction an action.
//! - `constants` and `idioms` simplify the actions, and `flow` finds where registers are needed.
//! - `x86` writes the region as one host function.
//! - `cache` keeps the functions, and `trap` enters them and catches their faults.
//! - `dispatch` moves between the interpreter and translated code.
//!
//! Translated code is exact wherever it hands back control, and nowhere between. When it faults,
//! or runs past a limit, the machine goes back to its anchor, replays to the last exact point, and
//! interprets from there.

#![allow(unsafe_code, reason = "running generated code is this module's job")]

mod batch;
mod cache;
mod constants;
mod dispatch;
mod flow;
mod idioms;
mod loops;
mod profile;
mod region;
mod terms;
mod trap;
mod x86;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::Reg;

use crate::interpret::Halt;
use crate::{Engine, Machine};
use cache::{Cache, HostCode};
use region::{Assumptions, Region};

/// Setting up the translator takes as long as interpreting about this many instructions, so a run
/// that is shorter never does.
const STARTING_STEP: u64 = 100_000;

/// The translator's state in one machine.
#[derive(Default)]
pub(crate) struct Translator {
    /// Made when first needed.
    cache: Option<Cache>,
    /// The host has refused something that translation needs.
    is_unavailable: bool,
    /// The code in the cache no longer matches the guest's, and must go once none of it is running.
    is_stale: bool,
    assumptions: Assumptions,
    /// Whether `gp` has changed under translated code, and so is never assumed again.
    gp_varies: bool,
    /// By entry.
    regions: FxHashMap<u32, Translated>,
    /// Where regions have ended because they could be no larger.
    cuts: FxHashSet<u32>,
    /// Instructions that the interpreter has run.
    interpreted: u64,
    /// Steps that must be interpreted, because translated code faulted or overran a limit in them.
    caution: Range<u64>,
    slice: dispatch::Slice,
}

struct Translated {
    size: usize,
    /// How many more times it may leave for code that had not run, before it is translated again.
    patience: u32,
    /// How often it has been looked at again.
    revisions: u32,
}

/// What the translator has done for a machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TranslationStats {
    /// How many entry points have translated code.
    pub regions: usize,
    /// How many instructions [`Machine::run`] has left to the interpreter while looking for more.
    pub interpreted: u64,
}

impl Translator {
    /// Notes that instructions which may have been translated have changed.
    pub fn invalidate(&mut self) {
        self.is_stale = self.cache.is_some();
    }

    /// Notes that the run will not go as it went before.
    pub fn forget_caution(&mut self) {
        self.caution = 0..0;
    }
}

impl Machine {
    /// What the translator has done so far.
    pub fn translation_stats(&self) -> TranslationStats {
        let Translator { regions, interpreted, .. } = &self.translator;
        TranslationStats { regions: regions.len(), interpreted: *interpreted }
    }

    /// Runs a slice of the instructions up to `limit`, translating those that are hot.
    pub(crate) fn translated_slice(&mut self, limit: u64) -> Halt {
        let mut is_replaying = false;
        loop {
            let halt = self.speculate(limit);
            let Translator { caution, slice, .. } = &mut self.translator;
            let doubtful = match halt {
                None => slice.last_exact..u64::MAX,
                Some(_) if self.cpu.retired > limit => slice.last_exact..limit,
                // A timeout must not cut a replay short, which would seem to undo output.
                Some(Halt::Spent | Halt::Waiting)
                    if is_replaying && self.cpu.retired < caution.start.min(limit) =>
                {
                    continue;
                }
                Some(halt) => return halt,
            };
            *caution = match caution.is_empty() {
                true => doubtful,
                false => doubtful.start.min(caution.start)..doubtful.end.max(caution.end),
            };
            is_replaying = true;
            self.rewind_to_anchor();
        }
    }

    /// Runs a slice, which may overrun `limit`. Returns `None` if translated code faulted. In
    /// either case the state is of no use.
    fn speculate(&mut self, limit: u64) -> Option<Halt> {
        let (now, caution) = (self.cpu.retired, &self.translator.caution);
        let barrier = if now < caution.end { limit.min(caution.start) } else { limit };
        let (margin, length) = match self.engine {
            Engine::Eager(_) => (16, 4096),
            _ => (dispatch::MARGIN, dispatch::SLICE),
        };
        let end = barrier.saturating_sub(margin).min(now + length);
        if self.translator.is_unavailable || end <= now {
            return Some(self.interpret_slice(limit));
        }
        self.dispatch_slice(end, limit)
    }

    /// The translated code for `pc`, which is made now if that is hot.
    fn translation_at(&mut self, pc: u32) -> Option<HostCode> {
        self.translator.cache.as_ref().and_then(|cache| cache.find(pc)).or_else(|| {
            self.code.slot(pc).filter(|slot| slot.heat.get() >= profile::HOT)?.heat.set(0);
            self.translate(pc, 0)
        })
    }

    /// Counts a departure from the region at `entry` for code that had not run when it was made.
    fn note_miss(&mut self, entry: u32) {
        let Some(region) = self.translator.regions.get_mut(&entry) else { return };
        region.patience = region.patience.saturating_sub(1);
        if region.patience == 0 {
            region.revisions += 1;
            region.patience = patience(self.engine, region.size, region.revisions);
            let size = region.size;
            self.translate(entry, size);
        }
    }

    /// Translates the region at `entry`, if it is larger than `known_size`.
    fn translate(&mut self, entry: u32, known_size: usize) -> Option<HostCode> {
        let is_early = self.engine == Engine::Auto && self.cpu.retired < STARTING_STEP;
        if self.translator.is_unavailable || is_early {
            return None;
        }
        let assumptions = self.assumptions();
        let region = Region::gather(&self.code, entry, &self.translator.cuts, assumptions);
        if region.size() <= known_size {
            return None;
        }
        self.translator.assumptions = assumptions;
        let code = self.install(region);
        self.translator.is_unavailable |= code.is_none() && !self.translator.is_stale;
        code
    }

    fn install(&mut self, region: Region) -> Option<HostCode> {
        self.memory.make_flat().ok()?;
        let translator = &mut self.translator;
        if translator.cache.is_none() {
            translator.cache = Some(Cache::new().ok()?);
        }
        let cache = translator.cache.as_mut()?;
        if cache.is_full() {
            translator.is_stale = true;
            return None;
        }
        // What lies inside must earn an entry of its own afresh, or each loop and each link address
        // would soon have one. Code past the size limit is as hot as the region that leads to it.
        let inside = region.nodes.iter().filter(|node| node.inst().is_some());
        let cooled = inside.map(|node| node.pc).filter(|pc| !translator.regions.contains_key(pc));
        let warmed = region.frontier().chain([region.entry]);
        for (pc, heat) in cooled.map(|pc| (pc, 0)).chain(warmed.map(|pc| (pc, profile::HOT))) {
            if let Some(slot) = self.code.slot(pc) {
                slot.heat.set(heat);
            }
        }
        translator.cuts.extend(region.frontier());
        let (entry, size) = (region.entry, region.size());
        let code = cache.install(region).ok()?;
        let revisions = translator.regions.get(&entry).map_or(0, |old| old.revisions);
        let patience = patience(self.engine, size, revisions);
        translator.regions.insert(entry, Translated { size, patience, revisions });
        Some(code)
    }

    /// Whether the cache holds code that must not run again.
    fn translations_are_stale(&self) -> bool {
        let Translator { is_stale, assumptions, regions, .. } = &self.translator;
        *is_stale || !regions.is_empty() && *assumptions != self.assumptions()
    }

    /// What code translated now may take for granted.
    fn assumptions(&self) -> Assumptions {
        Assumptions {
            has_writable_code: !self.memory.writable_code().is_empty(),
            global_pointer: (!self.translator.gp_varies).then(|| self.cpu.reg(Reg::GP)),
        }
    }

    /// Empties the cache. No translated code may be running.
    fn drop_translations(&mut self) {
        let global_pointer = self.assumptions().global_pointer;
        let translator = &mut self.translator;
        translator.gp_varies |= translator.assumptions.global_pointer != global_pointer;
        for (entry, _) in translator.regions.drain() {
            if let Some(slot) = self.code.slot(entry) {
                slot.heat.set(0);
            }
        }
        if let Some(cache) = &mut translator.cache {
            cache.clear();
        }
        translator.cuts.clear();
        translator.is_stale = false;
    }
}

/// How many misses a region may have before it is worth translating again.
fn patience(engine: Engine, size: usize, revisions: u32) -> u32 {
    let first = if matches!(engine, Engine::Eager(_)) { 2 } else { 8 + size as u32 / 16 };
    first << revisions.min(16)
}
