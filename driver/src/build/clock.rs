//! The table that `--time-passes` prints.

use std::time::{Duration, Instant};

/// The time that each stage has taken, in the order of their first runs.
pub(super) struct Clock {
    /// `None` if nothing is timed. A browser has no `Instant`, so the clock is not even read.
    last: Option<Instant>,
    stages: Vec<(&'static str, Duration)>,
}

impl Clock {
    pub fn start(is_timing: bool) -> Clock {
        Clock { last: is_timing.then(Instant::now), stages: Vec::new() }
    }

    /// Charges the time since the last call to `stage`.
    pub fn lap(&mut self, stage: &'static str) {
        let Some(last) = &mut self.last else { return };
        let elapsed = std::mem::replace(last, Instant::now()).elapsed();
        match self.stages.iter_mut().find(|(name, _)| *name == stage) {
            Some((_, time)) => *time += elapsed,
            None => self.stages.push((stage, elapsed)),
        }
    }

    pub fn table(&self) -> String {
        let total = ("total", self.stages.iter().map(|&(_, time)| time).sum());
        let row = |(stage, time): &(&str, Duration)| {
            format!("{:>10.3} ms  {stage}\n", time.as_secs_f64() * 1e3)
        };
        self.stages.iter().chain([&total]).map(row).collect()
    }
}
