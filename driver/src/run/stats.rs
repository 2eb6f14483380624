//! The record that `--stats` writes.

use std::collections::BTreeMap;

use rvkit_isa::{Reg, RegClass};
use rvkit_sim::{Cpu, Outcome, timing};
use serde::Serialize;

use super::Mix;

/// How a run ended, and the state that it left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stats {
    pub outcome: Ending,
    /// What `rvkit run` exits with.
    pub status: u8,
    /// Those retired, the last `ecall` included.
    pub instructions: u64,
    pub pc: u32,
    pub registers: [u64; 32],
    /// The bits of `f0` to `f31`, unless all are zero.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub float_registers: Option<[u64; 32]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mix: Option<Mix>,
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
        let [registers, floats] = [RegClass::Integer, RegClass::Float]
            .map(|class| std::array::from_fn(|number| cpu.value(Reg::of(class, number as u32))));
        Stats {
            outcome: outcome.into(),
            status: outcome.status(),
            instructions: cpu.instructions(),
            pc: cpu.pc,
            registers,
            float_registers: (floats != [0; 32]).then_some(floats),
            mix: None,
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
