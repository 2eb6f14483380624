//! Why a run came to a stop.

use std::fmt;

use rvkit_isa::{Class, Inst, foreign_extension};

use crate::system::CallError;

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

/// An instruction that could not complete.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct Fault {
    /// The instruction's address. For a fault in fetching, this is where the guest jumped to.
    pub pc: u32,
    /// What went wrong.
    pub kind: FaultKind,
}

/// What went wrong in a [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// A load reached memory that cannot be read.
    Load {
        /// The first byte that could not be read.
        address: u32,
    },
    /// A store reached memory that cannot be written.
    Store {
        /// The first byte that could not be written.
        address: u32,
    },
    /// The pc is not in executable memory.
    Fetch,
    /// The pc is not a multiple of 4.
    MisalignedFetch,
    /// The word is no instruction, or not one that is allowed here.
    Illegal {
        /// The word at the pc.
        word: u32,
    },
    /// `ebreak`.
    Breakpoint,
    /// An environment call that cannot be served.
    Call(CallError),
}

/// A shell reports death by a signal as this plus the signal's number.
const SIGNALLED: u8 = 128;
const SIGINT: u8 = 2;
const SIGILL: u8 = 4;
const SIGTRAP: u8 = 5;
const SIGSEGV: u8 = 11;
const SIGPIPE: u8 = 13;
const SIGSYS: u8 = 31;

impl Outcome {
    /// The status that `rvkit run` exits with.
    pub fn status(&self) -> u8 {
        match self {
            Self::Exited(status) => *status,
            Self::Faulted(fault) => SIGNALLED + fault.signal(),
            Self::Interrupted => SIGNALLED + SIGINT,
            Self::ClosedPipe => SIGNALLED + SIGPIPE,
            Self::Stopped => 123,
            Self::Limit(_) | Self::Blocked => 124,
        }
    }
}

impl Fault {
    /// The number of the signal that Linux would send.
    pub fn signal(&self) -> u8 {
        use FaultKind::*;
        match self.kind {
            Load { .. } | Store { .. } | Fetch | MisalignedFetch => SIGSEGV,
            Illegal { .. } => SIGILL,
            Breakpoint => SIGTRAP,
            Call(_) => SIGSYS,
        }
    }

    /// The address that could not be read, written or fetched.
    pub fn address(&self) -> Option<u32> {
        match self.kind {
            FaultKind::Load { address } | FaultKind::Store { address } => Some(address),
            FaultKind::Fetch | FaultKind::MisalignedFetch => Some(self.pc),
            _ => None,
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
            Self::Stopped => f.write_str("the program was stopped"),
        }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load { address } => write!(f, "cannot load from {address:#010x}"),
            Self::Store { address } => write!(f, "cannot store to {address:#010x}"),
            Self::Fetch => f.write_str("there is no code at this address"),
            Self::MisalignedFetch => {
                f.write_str("an instruction's address must be a multiple of 4")
            }
            Self::Illegal { word } => describe_illegal(f, *word),
            Self::Breakpoint => f.write_str("the program reached an `ebreak`"),
            Self::Call(error) => error.fmt(f),
        }
    }
}

fn describe_illegal(f: &mut fmt::Formatter<'_>, word: u32) -> fmt::Result {
    match (Inst::decode(word), foreign_extension(word)) {
        (Some(inst), _) => match inst.op.class() {
            Class::Vector(_) => write!(
                f,
                "`{inst}` needs an earlier `vsetvli` with e32 and m1, m2, m4 or m8, \
                 and register groups that suit it"
            ),
            _ => write!(f, "`{inst}` is not allowed in a user-mode program"),
        },
        (None, Some(kind)) => write!(
            f,
            "{word:#010x} is {kind}, and rvkit runs RV32IM: \
             rebuild the program with `-march=rv32im -mabi=ilp32`"
        ),
        (None, None) => write!(f, "{word:#010x} is not an instruction"),
    }
}
