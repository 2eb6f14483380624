//! What the timing model counts.

use std::fmt;
use std::ops::{Index, IndexMut};

use rvkit_isa::named_enum;

use super::{Level, Miss};

named_enum! {
    /// Why the pipeline waited.
    pub enum Stall {
        LoadUse = "load-use",
        Multiply = "multiply",
        Divide = "divide",
        Float = "float",
        WriteBack = "write-back",
        Mispredict = "mispredict",
        InstructionCache = "icache-miss",
        DataCache = "dcache-miss",
        Vector = "vector",
    }
}

/// Stall cycles by cause. It prints those that are not zero, as `load-use 1, mispredict 2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stalls([u64; Stall::ALL.len()]);

impl Stalls {
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// Every cause with its cycles.
    pub fn iter(&self) -> impl Iterator<Item = (Stall, u64)> {
        Stall::ALL.iter().copied().zip(self.0)
    }
}

impl Index<Stall> for Stalls {
    type Output = u64;

    #[inline]
    fn index(&self, cause: Stall) -> &u64 {
        &self.0[cause as usize]
    }
}

impl IndexMut<Stall> for Stalls {
    #[inline]
    fn index_mut(&mut self, cause: Stall) -> &mut u64 {
        &mut self.0[cause as usize]
    }
}

impl fmt::Display for Stalls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffered = self.iter().filter(|&(_, cycles)| cycles > 0);
        let parts: Vec<_> = suffered.map(|(cause, cycles)| format!("{cause} {cycles}")).collect();
        if parts.is_empty() { f.write_str("no stall") } else { f.write_str(&parts.join(", ")) }
    }
}

/// How often a cache or the predictor was right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HitRate {
    pub hits: u64,
    pub tries: u64,
}

impl HitRate {
    #[inline]
    pub(super) fn record(&mut self, is_hit: bool) -> bool {
        self.tries += 1;
        if is_hit {
            self.hits += 1;
        }
        is_hit
    }
}

impl fmt::Display for HitRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}% ({} of {})", 100.0 * ratio(self.hits, self.tries), self.hits, self.tries)
    }
}

/// What one cache has counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheReport {
    pub rate: HitRate,
    /// By [`Miss`].
    pub misses: [u64; Miss::ALL.len()],
    /// The lines and stores that it has written to the level below.
    pub writes_out: u64,
}

impl CacheReport {
    /// The misses by kind, as `4 compulsory, 0 capacity, 2 conflict`.
    pub fn miss_kinds(&self) -> String {
        let kinds =
            Miss::ALL.iter().zip(self.misses).map(|(kind, count)| format!("{count} {kind}"));
        kinds.collect::<Vec<_>>().join(", ")
    }
}

/// The totals of a run. It prints as a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Report {
    pub instructions: u64,
    /// The instructions, the stalls, and four cycles for the last instruction to drain.
    pub cycles: u64,
    pub stalls: Stalls,
    /// Over branches and jumps.
    pub predictions: HitRate,
    /// By [`Level`].
    pub caches: [Option<CacheReport>; Level::ALL.len()],
}

impl Report {
    pub fn cycles_per_instruction(&self) -> f64 {
        ratio(self.cycles, self.instructions)
    }

    /// The hit rates that apply, each with its name.
    pub fn hit_rates(&self) -> impl Iterator<Item = (&'static str, HitRate)> {
        let caches = self.caches().map(|(level, cache)| (level.name(), cache.rate));
        std::iter::once(("predictor", self.predictions)).chain(caches)
    }

    /// The caches that there are.
    pub fn caches(&self) -> impl Iterator<Item = (Level, CacheReport)> {
        Level::ALL.iter().zip(self.caches).filter_map(|(&level, cache)| Some((level, cache?)))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "instructions   {:>14}", self.instructions)?;
        writeln!(f, "cycles         {:>14}", self.cycles)?;
        writeln!(f, "CPI            {:>14.3}", self.cycles_per_instruction())?;
        writeln!(f, "stall cycles   {:>14}", self.stalls.total())?;
        for (cause, cycles) in self.stalls.iter().filter(|&(_, cycles)| cycles > 0) {
            writeln!(f, "  {cause:<13}{cycles:>14} {:>6.1}%", 100.0 * ratio(cycles, self.cycles))?;
        }
        writeln!(f, "hit rates")?;
        for (name, rate) in self.hit_rates().filter(|(_, rate)| rate.tries > 0) {
            writeln!(f, "  {name:<13}{rate}")?;
        }
        let used = || self.caches().filter(|(_, cache)| cache.rate.tries > 0);
        if used().next().is_some() {
            writeln!(f, "misses")?;
        }
        for (level, cache) in used() {
            write!(f, "  {level:<13}{}", cache.miss_kinds())?;
            if level != Level::Instruction {
                write!(f, "; {} written out", cache.writes_out)?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

fn ratio(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}
