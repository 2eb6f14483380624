//! Virtual time. It advances a cycle with each step, and skips ahead while the hart waits, so a run
//! with timers repeats exactly.

use std::num::NonZero;
use std::time::Duration;

use super::Cpu;

/// A moment, in cycles since the start.
pub type Cycle = u64;

/// Cycles in a second, unless the user chooses another rate.
pub const DEFAULT_CLOCK: NonZero<u64> = NonZero::new(100_000_000).unwrap();

const NANOSECOND_HZ: u64 = 1_000_000_000;

impl Cpu {
    /// How many instructions have completed. A trap is a step, but no instruction.
    #[inline]
    pub fn instructions(&self) -> u64 {
        self.retired - self.traps
    }

    /// How many cycles have passed.
    #[inline]
    pub fn cycles(&self) -> Cycle {
        self.retired.saturating_add(self.idle)
    }

    /// The virtual time that has passed.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.ticks(NANOSECOND_HZ))
    }

    /// What a counter reads that has run at `hz` from the start.
    pub(crate) fn ticks(&self, hz: u64) -> u64 {
        match self.cycles().checked_mul(hz) {
            Some(product) => product / self.clock,
            None => (u128::from(self.cycles()) * u128::from(hz) / u128::from(self.clock)) as u64,
        }
    }

    /// The first cycle at which such a counter reads `ticks`, unless that is too far off to count.
    pub(crate) fn cycle_of_tick(&self, ticks: u64, hz: u64) -> Option<Cycle> {
        (u128::from(ticks) * u128::from(self.clock))
            .div_ceil(hz.into())
            .try_into()
            .ok()
            .filter(|&it| it < Cycle::MAX / 2)
    }

    /// How many cycles `duration` takes.
    pub(crate) fn cycles_in(&self, duration: Duration) -> Cycle {
        let nanoseconds = duration.as_nanos().try_into().unwrap_or(u64::MAX);
        self.cycle_of_tick(nanoseconds, NANOSECOND_HZ).unwrap_or(Cycle::MAX / 2)
    }

    /// The cycle that comes `duration` from now.
    pub(crate) fn cycle_after(&self, duration: Duration) -> Cycle {
        self.cycles().saturating_add(self.cycles_in(duration))
    }

    /// Lets time pass with no step.
    pub(crate) fn skip_to(&mut self, cycle: Cycle) {
        self.idle += cycle.min(Cycle::MAX / 2).saturating_sub(self.cycles());
    }
}
