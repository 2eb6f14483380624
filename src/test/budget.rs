//! What a case may cost rvkit itself, beyond the limits that the simulator puts on the guest.
//!
//! The assembler, the compilers and the checks are not stopped from within. The judge notes here
//! what it is doing and how much that may take, and a worker's watchdog holds the process to it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Cause, Failure};
use crate::options::Running;

/// The limits of a case whose flags give none.
const MAX_STEPS: u64 = 20_000_000_000;
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_MEMORY: u64 = 256 << 20;
const MAX_OUTPUT: u64 = 8 << 20;

/// What rvkit needs for an ordinary program, however small the guest's limits are.
const OWN_MEMORY: u64 = 128 << 20;
const OWN_BUILD_TIME: Duration = Duration::from_secs(2);
const OWN_RUN_TIME: Duration = Duration::from_secs(10);

/// A guest's memory may be held four times: as it is, as it was for replay, and twice over as the
/// checks' tags.
const COPIES_OF_GUEST: u64 = 4;

/// A case's limits, with the defaults filled in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    pub steps: u64,
    pub time: Duration,
    pub memory: u64,
    pub stack: u64,
    pub output: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Phase {
    Building,
    Running,
}

/// A limit, with its amount.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Resource {
    Time(Duration),
    Memory(u64),
}

/// A case has taken more than its budget.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Overrun {
    pub phase: Phase,
    pub resource: Resource,
}

/// What the judge is doing, since when, and on what budget.
#[derive(Default)]
pub(super) struct Meter(Mutex<Option<(Phase, Instant, Budget)>>);

impl Budget {
    pub fn new(options: &Running, max_output: Option<u64>) -> Budget {
        Budget {
            steps: options.max_steps.unwrap_or(MAX_STEPS),
            time: options.timeout.unwrap_or(TIMEOUT),
            memory: options.guest.max_memory.unwrap_or(MAX_MEMORY),
            stack: options.guest.stack_size.unwrap_or(rvkit_isa::boot::STACK_SIZE).into(),
            output: max_output.unwrap_or(MAX_OUTPUT),
        }
    }

    /// The time and the bytes that the whole process may take in `phase`.
    pub fn for_process(&self, phase: Phase) -> (Duration, u64) {
        let (time, memory) = match phase {
            Phase::Building => (self.time.saturating_add(OWN_BUILD_TIME), self.memory),
            // Explaining a fault replays the run.
            Phase::Running => {
                let guest = self.memory.saturating_add(self.stack).saturating_add(self.output);
                let time = self.time.saturating_mul(2).saturating_add(OWN_RUN_TIME);
                (time, guest.saturating_mul(COPIES_OF_GUEST))
            }
        };
        (time, memory.saturating_add(OWN_MEMORY))
    }
}

impl Meter {
    pub fn start(&self, phase: Phase, budget: Budget) {
        *self.state() = Some((phase, Instant::now(), budget));
    }

    pub fn stop(&self) {
        *self.state() = None;
    }

    /// What has been overrun by now, where `memory` gives the bytes in use.
    pub fn overrun(&self, memory: impl FnOnce() -> u64) -> Option<Overrun> {
        let (phase, started, budget) = (*self.state())?;
        let (max_time, max_memory) = budget.for_process(phase);
        let too_long = (started.elapsed() > max_time).then_some(Resource::Time(max_time));
        let too_large = (memory() > max_memory).then_some(Resource::Memory(max_memory));
        Some(Overrun { phase, resource: too_large.or(too_long)? })
    }

    fn state(&self) -> MutexGuard<'_, Option<(Phase, Instant, Budget)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Overrun {
    pub fn failure(self) -> Failure {
        let limit = match self.resource {
            Resource::Time(time) => format!("the time limit ({} s)", time.as_secs_f64()),
            Resource::Memory(bytes) => format!("the memory limit ({} MiB)", bytes >> 20),
        };
        match self.phase {
            Phase::Building => Failure::new(format!("building the program reached {limit}"))
                .because(Cause::Unbuilt),
            Phase::Running => Failure::new(format!("running the program reached {limit}")),
        }
    }
}
