//! When a run must stop although the guest has not.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::outcome::{Limit, Outcome};
use crate::system::Served;
use crate::system::console::Console;

/// When a run must stop although the guest has not. The default is never.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// Stop when [`Cpu::retired`](crate::Cpu::retired) reaches this, exactly.
    pub max_steps: Option<u64>,
    /// Stop once this much time has passed in one call of `run`.
    pub timeout: Option<Duration>,
    /// Stop soon after this is set, as by a handler for Ctrl-C.
    pub interrupt: Option<Arc<AtomicBool>>,
}

impl Limits {
    /// How long after a timeout or an interrupt a slow reader may still take the guest's output.
    pub const GRACE: Duration = Duration::from_millis(500);

    /// A limit on steps alone.
    pub fn steps(max_steps: u64) -> Self {
        Self { max_steps: Some(max_steps), ..Self::default() }
    }
}

/// The timeout and the interrupt flag of a run that has begun.
pub(crate) struct Alarm {
    interrupt: Option<Arc<AtomicBool>>,
    deadline: Option<Instant>,
    /// When output was first found waiting after the alarm.
    late_since: Option<Instant>,
}

impl Alarm {
    pub fn start(limits: &Limits) -> Self {
        let deadline = limits.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Self { interrupt: limits.interrupt.clone(), deadline, late_since: None }
    }

    /// Fails if the run must stop.
    pub fn check(&self) -> Result<(), Outcome> {
        if self.interrupt.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            Err(Outcome::Interrupted)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Outcome::Limit(Limit::Time))
        } else {
            Ok(())
        }
    }

    /// Writes out what `console` holds, waiting for its reader as long as the alarm allows.
    pub fn drain(&mut self, console: &mut Console) -> Result<(), Outcome> {
        loop {
            match console.flush() {
                Err(Served::Waiting) => self.check_with_grace()?,
                flushed => return flushed.map_err(|_| Outcome::ClosedPipe),
            }
        }
    }

    /// Like [`Self::check`], but fails only after [`Limits::GRACE`].
    fn check_with_grace(&mut self) -> Result<(), Outcome> {
        self.check().or_else(|outcome| {
            let late = self.late_since.get_or_insert_with(Instant::now).elapsed();
            if late < Limits::GRACE { Ok(()) } else { Err(outcome) }
        })
    }
}
