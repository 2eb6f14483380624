//! The two ways of running instructions, and the guest that they run on.

pub(crate) mod code;
mod events;
mod handlers;
pub(crate) mod interpret;
#[cfg(has_translator)]
mod translate;
#[cfg(not(has_translator))]
mod untranslated;

#[cfg(has_translator)]
pub(crate) use translate::{Deoptimized, Translator};
#[cfg(not(has_translator))]
pub(crate) use untranslated::{Deoptimized, Translator};

use self::code::Code;
use crate::hart::{Cpu, Cycle};
use crate::memory::Memory;
use crate::outcome::Outcome;
use crate::system::System;

/// How many instructions are interpreted between looks at the clock and the interrupt flag.
pub(crate) const INTERPRETED_SLICE: u64 = 1 << 20;

/// How a machine runs instructions. Every engine gives the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Interpret, and translate hot code to the host's.
    #[default]
    Auto,
    /// Only interpret.
    Interpret,
    /// Translate code as soon as control has arrived at it this many times, whatever that costs.
    /// This is for testing the translator.
    Eager(u8),
}

impl Engine {
    /// Whether this host has a translator. Elsewhere, every engine interprets.
    pub const CAN_TRANSLATE: bool = cfg!(has_translator);
}

/// What the translator has done for a machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TranslationStats {
    /// How many entry points have translated code.
    pub regions: usize,
    /// How many instructions have retired in translated code. A replay does not count again.
    pub translated: u64,
    /// How often translated code has faulted where a replay found no cause. Each is a bug in the
    /// translator, after which the machine only interprets.
    pub unexplained_faults: u32,
}

/// All that an instruction can reach.
pub(crate) struct Guest {
    pub cpu: Cpu,
    pub memory: Box<Memory>,
    pub system: System,
    pub code: Code,
    pub exit_status: Option<u8>,
    /// When whoever is watching must next be shown the display. It is no part of the guest's state.
    pub next_frame: Cycle,
}

/// Why an engine handed control back.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// It ran the instructions that it was given.
    Spent,
    /// A call is waiting for the host and has not retired, or a frame is due.
    Waiting,
    /// The profiler asked for it.
    Profiled,
    Outcome(Outcome),
}

impl Guest {
    pub fn interpret_slice(&mut self, limit: u64) -> Halt {
        self.interpret(limit.min(self.cpu.retired + INTERPRETED_SLICE), None)
    }

    /// Drops the decoded instructions that have since been overwritten, unmapped or turned off.
    #[inline]
    pub fn forget_changed_code(&mut self) {
        if self.memory.code_has_changed() {
            self.code.forget(self.memory.take_changed_code(), self.cpu.xlen());
        }
        if !self.cpu.floats_are_on() {
            self.code.forget_floats(self.cpu.xlen());
        }
    }
}
