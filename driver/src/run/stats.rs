//! The record that `--stats` writes.

use std::collections::BTreeMap;

use rvkit_sim::{Cpu, Outcome, timing};
use serde::Serialize;

/// How a run ended, and the state that it left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stats {
    pub outcome: Ending,
    /// What `rvkit run` exits with.
    pub status: u8,
    /// Those retired, the last `ecall` included.
    pub instructions: u64,
    pub pc: u32,
    pub registers: [u32; 32],
    #[serde(flatten)]
    pub timing: Option<TimingStats>,
}

/// The kinds of [`Outcome`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Exited,
    /// Anything that would have killed a process by a signal.
    Fault,
    Check,
    Limit,
}

/// What `--timing` adds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TimingStats {
    pub cycles: u64,
    /// Cycles, by cause.
    pub stalls: BTreeMap<&'static str, u64>,
    /// Hits and tries, for the predictor and each cache.
    pub hits: BTreeMap<&'static str, [u64; 2]>,
}

impl Stats {
    /// The record of a run that ended with `outcome`, and left `cpu` so.
    pub fn new(outcome: &Outcome, cpu: &Cpu, timing: Option<timing::Report>) -> Stats {
        Stats {
            outcome: outcome.into(),
            status: outcome.status(),
            instructions: cpu.instructions(),
            pc: cpu.pc,
            registers: cpu.words(),
            timing: timing.map(|report| TimingStats {
                cycles: report.cycles,
                stalls: report
                    .stalls
                    .iter()
                    .map(|(cause, cycles)| (cause.name(), cycles))
                    .collect(),
                hits: report.hit_rates().map(|(name, it)| (name, [it.hits, it.tries])).collect(),
            }),
        }
    }
}

impl From<&Outcome> for Ending {
    fn from(outcome: &Outcome) -> Ending {
        match outcome {
            Outcome::Exited(_) => Ending::Exited,
            Outcome::Faulted(_) | Outcome::Interrupted | Outcome::ClosedPipe => Ending::Fault,
            Outcome::Stopped => Ending::Check,
            Outcome::Limit(_) | Outcome::Blocked | Outcome::Asleep => Ending::Limit,
        }
    }
}
