//! Why an instruction could not complete.

use std::fmt;

use rvkit_isa::{Address, Extension, Inst, foreign_extension};

use super::{CallError, Cause, Interrupt};

/// An instruction that could not complete.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct Fault {
    /// The instruction's address. For a fault in fetching, this is where the guest jumped to.
    pub pc: Address,
    /// What went wrong.
    pub kind: FaultKind,
}

/// What went wrong in a [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// A load reached memory that cannot be read.
    Load {
        /// The first byte that could not be read.
        address: Address,
    },
    /// A store reached memory that cannot be written.
    Store {
        /// The first byte that could not be written.
        address: Address,
    },
    /// An access that must be aligned is not.
    Misaligned {
        /// The first byte.
        address: Address,
        /// How many bytes, which the address must be a multiple of.
        size: u32,
        /// Whether it would have written.
        store: bool,
    },
    /// On RV64, a load, a store or a jump reached above the 4 GiB in which the guest lives.
    HighAddress {
        /// The first byte.
        address: u64,
        /// Which of the three it was.
        purpose: Purpose,
    },
    /// The pc is not in executable memory.
    Fetch,
    /// The pc is not where an instruction may begin.
    MisalignedFetch {
        /// What it must be a multiple of: 4, or with compressed instructions 2.
        alignment: u32,
    },
    /// The word is no instruction, or not one that is allowed here.
    Illegal {
        /// The word at the pc.
        word: u32,
        /// The instruction, if the word is one.
        inst: Option<Inst>,
        /// Why it cannot run.
        cause: Illegal,
    },
    /// A division by zero, in a dialect whose own tool stops at one.
    DivisionByZero,
    /// `ebreak`.
    Breakpoint,
    /// An environment call that cannot be served.
    Call(CallError),
    /// `ecall`, in a program that serves its own calls.
    EnvironmentCall,
    /// An interrupt is enabled and pending, and there is no code where its handler should be.
    NoHandler(Interrupt),
}

/// What memory is accessed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Fetch,
    Load,
    Store,
}

/// Why an instruction is illegal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Illegal {
    /// The word is no instruction that rvkit has at this width.
    Unknown,
    /// The machine lacks this extension.
    Missing(Extension),
    /// It, or its use of a control and status register, is not for user mode.
    Privileged,
    /// Even machine mode has no such register, or cannot use it so.
    NoSuchRegister,
    /// `mstatus` has floating point turned off.
    FloatsOff,
    /// It takes its rounding mode from `frm`, which holds none.
    RoundingMode,
    /// It asks for a vector type that Zve32x has and rvkit does not.
    VectorType,
    /// The vector type is not set, or its registers do not suit that.
    VectorState,
}

const SIGILL: u8 = 4;
const SIGTRAP: u8 = 5;
const SIGBUS: u8 = 7;
const SIGFPE: u8 = 8;
const SIGSEGV: u8 = 11;
const SIGSYS: u8 = 31;

impl Fault {
    /// The number of the signal that Linux would send.
    pub fn signal(&self) -> u8 {
        use FaultKind::*;
        match self.kind {
            Load { .. }
            | Store { .. }
            | HighAddress { .. }
            | Fetch
            | MisalignedFetch { .. }
            | NoHandler(_) => SIGSEGV,
            Misaligned { .. } => SIGBUS,
            Illegal { .. } => SIGILL,
            DivisionByZero => SIGFPE,
            Breakpoint => SIGTRAP,
            Call(_) | EnvironmentCall => SIGSYS,
        }
    }

    /// The address in the guest's memory that could not be read, written or fetched.
    pub fn address(&self) -> Option<Address> {
        use FaultKind::*;
        match self.kind {
            Load { address } | Store { address } | Misaligned { address, .. } => Some(address),
            Fetch | MisalignedFetch { .. } => Some(self.pc),
            _ => None,
        }
    }
}

impl FaultKind {
    /// The fault of an access that is not allowed.
    pub(crate) fn denied(address: Address, purpose: Purpose) -> Self {
        match purpose {
            Purpose::Fetch => Self::Fetch,
            Purpose::Load => Self::Load { address },
            Purpose::Store => Self::Store { address },
        }
    }

    #[cold]
    pub(crate) fn illegal(inst: Inst, cause: Illegal) -> Self {
        Self::Illegal { word: inst.encode(), inst: Some(inst), cause }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Load { address } => write!(f, "cannot load from {address:#010x}"),
            Self::Store { address } => write!(f, "cannot store to {address:#010x}"),
            Self::Misaligned { address, size, store } => {
                let access = if store { "store" } else { "load" };
                write!(
                    f,
                    "a {access} of {size} bytes at {address:#010x}, which is not a multiple of {size}"
                )
            }
            Self::HighAddress { address, .. } => {
                write!(f, "cannot reach {address:#018x}, as all memory lies in the low 4 GiB")
            }
            Self::Fetch => f.write_str("there is no code at this address"),
            Self::MisalignedFetch { alignment } => {
                write!(f, "an instruction's address must be a multiple of {alignment}")
            }
            Self::Illegal { word, inst: Some(inst), cause } => {
                describe_illegal(f, word, inst, cause)
            }
            Self::Illegal { word, inst: None, .. } => match foreign_extension(word) {
                Some(kind) if Inst::size_of(word) == 4 => {
                    write!(f, "{word:#010x} is {kind}, which this machine cannot run")
                }
                _ => write!(f, "{word:#010x} is not an instruction"),
            },
            Self::DivisionByZero => f.write_str("division by zero, at which riscemu stops"),
            Self::Breakpoint => f.write_str("the program reached an `ebreak`"),
            Self::Call(ref error) => error.fmt(f),
            Self::EnvironmentCall => f.write_str("an `ecall` has no handler to go to"),
            Self::NoHandler(interrupt) => {
                write!(f, "{} has no handler to go to", Cause::Interrupt(interrupt))
            }
        }
    }
}

fn describe_illegal(
    f: &mut fmt::Formatter<'_>,
    word: u32,
    inst: Inst,
    cause: Illegal,
) -> fmt::Result {
    match cause {
        Illegal::Missing(Extension::C) => write!(
            f,
            "{word:#010x} is not an instruction, unless it is a compressed one; \
             to run those, name `c` in `--march`"
        ),
        Illegal::Missing(extension) => {
            // Nobody asks for multiplication without division.
            let extension = if extension == Extension::Zmmul { Extension::M } else { extension };
            write!(f, "`{inst}` needs the extension `{extension}`, which `--march` leaves out")
        }
        Illegal::Unknown | Illegal::Privileged => {
            write!(f, "`{inst}` is not allowed in a user-mode program")
        }
        Illegal::NoSuchRegister => write!(f, "`{inst}` is not possible in this machine mode"),
        Illegal::FloatsOff => write!(
            f,
            "`{inst}` needs floating point, which is off until bits 14 and 13 of `mstatus` are set"
        ),
        Illegal::RoundingMode => write!(f, "`{inst}` rounds as `frm` says, which names no mode"),
        Illegal::VectorType => {
            write!(
                f,
                "`{inst}` asks for narrow elements, and rvkit has only e32, with m1, m2, m4 or m8"
            )
        }
        Illegal::VectorState => write!(
            f,
            "`{inst}` needs an earlier `vsetvli` with e32 and m1, m2, m4 or m8, \
             and register groups that suit it"
        ),
    }
}
