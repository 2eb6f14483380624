//! Why a run came to a stop.

use std::fmt;

use crate::hart::Fault;

/// Why [`Machine::run`](crate::Machine::run) returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The guest exited with this status.
    Exited(u8),
    /// An instruction could not complete. The machine is as it was just before.
    Faulted(Fault),
    /// A limit was reached.
    Limit(Limit),
    /// [`Limits::interrupt`](crate::Limits::interrupt) was set.
    Interrupted,
    /// Nobody reads the guest's output any more.
    ClosedPipe,
    /// The guest reads input that has not been typed yet. Running again repeats the call.
    Blocked,
    /// The guest waits for an interrupt that nothing will ever raise.
    Asleep,
    /// An [`Observer`](crate::Observer) asked to stop.
    Stopped,
}

/// A limit that ends a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// On instructions retired.
    Steps,
    /// On wall-clock time.
    Time,
    /// On bytes written.
    Output,
}

/// A shell reports death by a signal as this plus the signal's number.
const SIGNALLED: u8 = 128;
const SIGINT: u8 = 2;
const SIGPIPE: u8 = 13;

impl Outcome {
    /// The status that `rvkit run` exits with.
    pub fn status(&self) -> u8 {
        match self {
            Self::Exited(status) => *status,
            Self::Faulted(fault) => SIGNALLED + fault.signal(),
            Self::Interrupted => SIGNALLED + SIGINT,
            Self::ClosedPipe => SIGNALLED + SIGPIPE,
            Self::Stopped => 123,
            Self::Limit(_) | Self::Blocked | Self::Asleep => 124,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(f, "the program exited with status {status}"),
            Self::Faulted(fault) => write!(f, "{fault}, at pc {:#010x}", fault.pc),
            Self::Limit(Limit::Steps) => f.write_str("the program reached the step limit"),
            Self::Limit(Limit::Time) => f.write_str("the program reached the time limit"),
            Self::Limit(Limit::Output) => f.write_str("the program reached the output limit"),
            Self::Interrupted => f.write_str("the program was interrupted"),
            Self::ClosedPipe => f.write_str("the program's output was closed"),
            Self::Blocked => f.write_str("the program is waiting for input"),
            Self::Asleep => f.write_str("the program waits for an interrupt that can never come"),
            Self::Stopped => f.write_str("the program was stopped"),
        }
    }
}
