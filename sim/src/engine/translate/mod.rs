//! The translator, which turns hot guest code into the host's.
//!
//! - `profile` counts jumps in the interpreter, to find hot code.
//! - `region` gathers the code that has run from a hot entry into a graph, inlining small callees.
//! - `passes` simplifies the graph, and `emit` writes it as one host function.
//! - `x86` or `aarch64` chooses the instructions for that. Nothing else here knows the host.
//! - `cache` keeps the functions.
//! - `dispatch` moves between the interpreter and translated code, through the `scratch` page.
//! - `polls` answers the loads with which translated code waits for a device.
//! - `budget` pauses all this while it does not pay.
//! - `deoptimize` finds the instruction at which translated code has faulted.

#![allow(unsafe_code, reason = "running generated code is this module's job")]

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod budget;
mod cache;
mod deoptimize;
mod dispatch;
mod emit;
mod passes;
mod polls;
mod profile;
mod region;
mod scratch;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::{Address, Reg};

use self::budget::Budget;
use self::cache::Cache;
pub use self::dispatch::Deoptimized;
use self::dispatch::{Dispatcher, HELPERS};
use self::region::{Assumptions, Region};
use super::{Engine, Guest, Halt, TranslationStats};

/// The emitter for this host.
#[cfg(target_arch = "aarch64")]
type Native = aarch64::AArch64;
#[cfg(target_arch = "x86_64")]
type Native = x86::X86;

/// Setting up the translator takes as long as interpreting about this many instructions, so a run
/// that is shorter never does.
const STARTING_STEP: u64 = 100_000;

/// How many instructions run between looks at the clock and the interrupt flag.
const SLICE: u64 = 1 << 25;

/// The same for [`Engine::Eager`], so that tests see many slices end.
const EAGER_SLICE: u64 = 4096;

/// A region that is to be translated again is first interpreted for this many steps for each of its
/// instructions, since its branches have not been counted while it ran translated.
const RECOUNT_STEPS: u64 = 32;

/// The translator's state in one machine.
#[derive(Default)]
pub struct Translator {
    engine: Engine,
    /// Made when first needed.
    cache: Option<Cache>,
    /// The host has refused something that translation needs.
    is_unavailable: bool,
    /// What the code in the cache takes for granted, unless it must go in any case. It goes once
    /// none of it is running.
    assumptions: Option<Assumptions>,
    /// Whether `gp` has changed under translated code, and so is never assumed again.
    gp_varies: bool,
    /// Whether any code in the cache has a floating-point instruction.
    uses_floats: bool,
    /// By entry.
    regions: FxHashMap<Address, Translated>,
    /// Where regions have ended because they could be no larger.
    cuts: FxHashSet<Address>,
    /// The instructions that have been translated, and have not been blamed for a fault since.
    translated: FxHashSet<Address>,
    /// The region that is to be translated again, and the step at which that is due.
    revision: Option<(Address, u64)>,
    budget: Budget,
    /// The step up to which `stats` has counted, so that a replay does not count again.
    counted_until: u64,
    stats: TranslationStats,
}

struct Translated {
    size: usize,
    /// How many more side exits it may take before it is translated again.
    misses_left: u32,
    /// How often it has been looked at again.
    revisions: u32,
}

impl Translator {
    pub fn new(engine: Engine) -> Self {
        Self { engine, ..Self::default() }
    }

    pub fn stats(&self) -> TranslationStats {
        TranslationStats { regions: self.regions.len(), ..self.stats }
    }

    /// Runs a slice of the instructions up to `limit`, translating those that are hot.
    pub fn run_slice(&mut self, guest: &mut Guest, limit: u64) -> Result<Halt, Deoptimized> {
        let length = match self.engine {
            _ if self.is_unavailable || guest.cpu.retired < self.budget.paused_until => {
                return Ok(guest.interpret_slice(limit));
            }
            Engine::Auto => SLICE,
            Engine::Eager(_) => EAGER_SLICE,
            Engine::Interpret => return Ok(guest.interpret_slice(limit)),
        };
        Dispatcher::run(guest, self, limit.min(guest.cpu.retired + length))
    }

    fn count_translated(&mut self, steps: Range<u64>) {
        self.stats.translated += steps.end.saturating_sub(steps.start.max(self.counted_until));
        self.counted_until = self.counted_until.max(steps.end);
        self.budget.credit(steps.end - steps.start);
    }

    /// Whether translation has come to cost more than it saves.
    fn is_overspent(&mut self, Guest { memory, .. }: &mut Guest) -> bool {
        self.budget.charge(memory.take_host_calls() * budget::HOST_CALL_COST);
        self.engine == Engine::Auto && self.budget.is_spent(memory.mapped_bytes())
    }

    /// Starts a pause if one is called for, and says whether the interpreter must go on alone. No
    /// translated code may be running.
    fn gives_way(&mut self, guest: &mut Guest) -> bool {
        if self.is_overspent(guest) {
            guest.memory.make_sparse();
        }
        // Memory that has been forced out of its reservation may soon be again.
        if guest.memory.release_abandoned() {
            self.budget.charge(budget::TRANSLATION_COST);
            self.budget.pause(guest.cpu.retired);
            return true;
        }
        self.is_unavailable
    }

    /// Moves memory into a reservation, unless the code in the cache would not suit that.
    fn make_flat(&mut self, guest: &mut Guest) -> Option<()> {
        if guest.memory.is_flat() {
            return Some(());
        }
        self.is_unavailable |= guest.memory.make_flat().is_err();
        (!self.is_unavailable && !self.is_stale(guest)).then_some(())
    }

    /// Makes the revision if it is due. Otherwise this gives the step at which it will be.
    fn revise(&mut self, guest: &mut Guest) -> Option<u64> {
        let (entry, due) = self.revision?;
        // A replay may have gone far back.
        if (1..=RECOUNT_STEPS * self.regions[&entry].size as u64)
            .contains(&due.saturating_sub(guest.cpu.retired))
        {
            return Some(due);
        }
        self.revision = None;
        self.translate(guest, entry, self.regions[&entry].size);
        None
    }

    /// Counts a side exit from the region at `entry`.
    fn note_miss(&mut self, guest: &mut Guest, entry: Address) {
        let Some(region) = self.regions.get_mut(&entry) else { return };
        region.misses_left = region.misses_left.saturating_sub(1);
        if region.misses_left == 0 {
            region.revisions += 1;
            region.misses_left = allowed_misses(self.engine, region.size, region.revisions);
            self.revision = Some((entry, guest.cpu.retired + RECOUNT_STEPS * region.size as u64));
        }
    }

    /// Translates the region at `entry`, if it is larger than `known_size`.
    fn translate(&mut self, guest: &mut Guest, entry: Address, known_size: usize) {
        let is_early = self.engine == Engine::Auto && guest.cpu.retired < STARTING_STEP;
        if self.is_unavailable || is_early || self.make_flat(guest).is_none() {
            return;
        }
        if self.cache.as_ref().is_some_and(Cache::is_full) {
            return self.invalidate();
        }
        let assumptions = self.assumptions_for(guest);
        let region = Region::gather(&guest.code, entry, &self.cuts, assumptions);
        if region.size() > known_size {
            self.assumptions = Some(assumptions);
            self.is_unavailable = self.install(guest, region).is_none();
        }
    }

    fn install(&mut self, Guest { code, .. }: &mut Guest, region: Region) -> Option<()> {
        if self.cache.is_none() {
            self.cache = Some(Cache::new(region.assumptions.xlen, HELPERS).ok()?);
        }
        // Reset the hotness of blocks inside this region, or each of its loops and link addresses
        // would soon be translated again as a region of its own. Code past the size limit is as hot
        // as the region that leads to it.
        let inside = region.nodes.iter().filter(|node| node.inst().is_some());
        self.translated.extend(inside.clone().map(|node| node.pc));
        let cooled = inside.map(|node| node.pc).filter(|pc| !self.regions.contains_key(pc));
        let warmed = region.frontier().chain([region.entry]);
        for (pc, heat) in cooled.map(|pc| (pc, 0)).chain(warmed.map(|pc| (pc, profile::HOT))) {
            code.slot(pc).inspect(|slot| slot.heat.set(heat));
        }
        self.cuts.extend(region.frontier());
        self.uses_floats |= region.has_floats();
        let (entry, size) = (region.entry, region.size());
        self.cache.as_mut()?.install(region).ok()?;
        let revisions = self.regions.get(&entry).map_or(0, |old| old.revisions);
        let misses_left = allowed_misses(self.engine, size, revisions);
        self.regions.insert(entry, Translated { size, misses_left, revisions });
        Some(())
    }

    /// What code translated now may take for granted.
    fn assumptions_for(&self, Guest { cpu, memory, code, .. }: &Guest) -> Assumptions {
        Assumptions {
            xlen: cpu.xlen(),
            quirks: cpu.quirks,
            addressing: memory.addressing(),
            code_version: code.version(),
            has_writable_code: !memory.writable_code().is_empty(),
            global_pointer: (!self.gp_varies).then(|| cpu.value(Reg::GP)),
        }
    }

    fn invalidate(&mut self) {
        self.assumptions = None;
    }

    /// Whether the cache holds code that must not run again.
    fn is_stale(&self, guest: &mut Guest) -> bool {
        guest.forget_changed_code();
        !self.regions.is_empty() && self.assumptions != Some(self.assumptions_for(guest))
    }

    /// Empties the cache if it is stale. No translated code may be running.
    fn drop_if_stale(&mut self, guest: &mut Guest) {
        if !self.is_stale(guest) {
            return;
        }
        let global_pointer = self.assumptions_for(guest).global_pointer;
        self.gp_varies |= self.assumptions.is_some_and(|old| old.global_pointer != global_pointer);
        for (entry, Translated { size, .. }) in self.regions.drain() {
            self.budget.charge(
                budget::TRANSLATION_COST + budget::COST_PER_TRANSLATED_INSTRUCTION * size as u64,
            );
            guest.code.slot(entry).inspect(|slot| slot.heat.set(0));
        }
        self.cache.iter_mut().for_each(Cache::clear);
        self.cuts.clear();
        self.revision = None;
        self.uses_floats = false;
    }
}

/// How many side exits a region may take before it is worth translating again.
fn allowed_misses(engine: Engine, size: usize, revisions: u32) -> u32 {
    let first = if matches!(engine, Engine::Eager(_)) { 2 } else { 8 + size as u32 / 16 };
    first << revisions.min(16)
}
