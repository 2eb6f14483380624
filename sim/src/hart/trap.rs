//! Exceptions and interrupts: which handler takes one, and how the hart enters and leaves it.
//!
//! RARS's user-level traps are machine mode's with other numbers: each bit of `ustatus`, `uie` and
//! `uip` lies three places below its twin's. So one set of registers serves both.

use std::fmt;

use rvkit_isa::{Address, Extension, Inst, Op};
use serde::Deserialize;

use super::pmp::Pmp;
use super::{CallError, Cpu, FaultKind, Illegal, Purpose};

/// Which kind of trap handler a program can have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrapModel {
    /// None: it runs in user mode, and a fault ends it.
    #[default]
    None,
    /// RARS's, from the withdrawn extension for user-level interrupts.
    User,
    /// The standard one. It starts in machine mode.
    Machine,
}

/// A privilege mode, with its number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Privilege {
    #[default]
    User = 0,
    Machine = 3,
}

/// A kind of interrupt, with its code in user mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupt {
    Software = 0,
    Timer = 4,
    External = 8,
}

impl Interrupt {
    const BY_PRIORITY: [Interrupt; 3] =
        [Interrupt::External, Interrupt::Software, Interrupt::Timer];

    /// Its bit in a set of interrupts.
    pub(crate) const fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// The entry into a handler. It is a step of the run, although no instruction retires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap {
    /// The instruction that faulted, or that was about to run.
    pub pc: Address,
    pub cause: Cause,
    /// The mode that was left.
    pub from: Privilege,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    Exception(FaultKind),
    Interrupt(Interrupt),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exception(FaultKind::EnvironmentCall) => f.write_str("an `ecall`"),
            Self::Exception(kind) => kind.fmt(f),
            Self::Interrupt(Interrupt::Software) => f.write_str("a software interrupt"),
            Self::Interrupt(Interrupt::Timer) => f.write_str("a timer interrupt"),
            Self::Interrupt(Interrupt::External) => f.write_str("an interrupt from a device"),
        }
    }
}

/// An instruction that has trapped this often in a row, without being passed, never will be.
const MAX_REPEATS: u32 = 10_000;

/// The privileged state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Privileged {
    pub model: TrapModel,
    pub mode: Privilege,
    pub interrupts_on: bool,
    /// What those two were before the trap.
    pub previous_mode: Privilege,
    pub interrupts_were_on: bool,
    /// The other bits of `mstatus`.
    pub status: u32,
    /// Sets of interrupts: those enabled, those that devices request, and those the program has
    /// set.
    pub enabled: u32,
    pub requested: u32,
    pub self_requested: u32,
    pub vector: u64,
    pub scratch: u64,
    pub return_address: u64,
    pub cause: u64,
    pub value: u64,
    /// `mcounteren`
    pub user_counters: u32,
    /// What writes have added to `mcycle` and to `minstret`.
    pub counter_offsets: [u64; 2],
    pub pmp: Pmp,
    /// The last instruction to raise an exception, and how often in a row it has.
    pub repeats: (Address, u32),
}

impl Privileged {
    /// `mstatus.FS`, which is zero while floating point is off.
    pub const FLOAT_STATE: u32 = 3 << 13;
    /// `mstatus.MPRV`: loads and stores have the previous mode's rights.
    pub const BORROWS_RIGHTS: u32 = 1 << 17;
    /// `mstatus.TW`: `wfi` is illegal in user mode.
    pub const FORBIDS_WAITING: u32 = 1 << 21;

    pub fn new(model: TrapModel) -> Self {
        let mode = if model == TrapModel::Machine { Privilege::Machine } else { Privilege::User };
        Self { model, mode, ..Self::default() }
    }

    /// How far above user mode's the model's bits and interrupt codes lie.
    pub fn shift(&self) -> u32 {
        if self.model == TrapModel::Machine { Privilege::Machine as u32 } else { 0 }
    }

    /// The interrupts that are pending and enabled, which end a `wfi`.
    #[inline]
    pub fn waking(&self) -> u32 {
        (self.requested | self.self_requested) & self.enabled
    }
}

impl Cpu {
    /// The kind of trap handler that the program can have.
    pub fn trap_model(&self) -> TrapModel {
        self.privileged.model
    }

    /// The mode that the hart is in.
    pub fn privilege(&self) -> Privilege {
        self.privileged.mode
    }

    /// Whether floating-point instructions may run. Machine mode starts with them off.
    #[inline]
    pub(crate) fn floats_are_on(&self) -> bool {
        self.privileged.model != TrapModel::Machine
            || self.privileged.status & Privileged::FLOAT_STATE != 0
    }

    /// Whether an `ecall` goes to the program's own handler, and not to the system.
    #[inline]
    pub(crate) fn serves_own_calls(&self) -> bool {
        self.privileged.model == TrapModel::Machine && self.privileged.vector != 0
    }

    /// The interrupt that must be taken before the next instruction.
    #[inline]
    pub(crate) fn due_interrupt(&self) -> Option<Interrupt> {
        let state = &self.privileged;
        let waking = state.waking();
        let is_below_handler = state.model == TrapModel::Machine && state.mode == Privilege::User;
        if waking == 0 || !(state.interrupts_on || is_below_handler) {
            return None;
        }
        Interrupt::BY_PRIORITY.into_iter().find(|interrupt| waking & interrupt.bit() != 0)
    }

    /// Where the handler for `cause` is, if the program has named one that may take it.
    pub(crate) fn handler(&self, cause: &Cause) -> Option<Address> {
        let state = &self.privileged;
        let (is_on, vectored) = match state.model {
            TrapModel::None => return None,
            TrapModel::User => (state.interrupts_on, 2),
            TrapModel::Machine => (true, 1),
        };
        let is_endless = state.repeats == (self.pc, MAX_REPEATS);
        let offset = match cause {
            Cause::Exception(_) if is_endless => return None,
            Cause::Interrupt(_) if state.vector & 3 == vectored => 4 * self.code(cause)?,
            _ => self.code(cause).and(Some(0))?,
        };
        self.address((state.vector & !3).wrapping_add(offset)).filter(|&at| is_on && at != 0)
    }

    /// Enters `handler`. `device` is the number by which RARS tells one device from another.
    pub(crate) fn enter_trap(&mut self, cause: Cause, handler: Address, device: u32) -> Trap {
        let (pc, code) = (self.pc, self.code(&cause).expect("it has a handler"));
        let interrupt_bit = 1 << (self.xlen().bits() - 1);
        let state = &mut self.privileged;
        let from = state.mode;
        match &cause {
            Cause::Interrupt(interrupt) => {
                (state.cause, state.value) = (code | interrupt_bit, device.into());
                state.self_requested &= !interrupt.bit();
            }
            Cause::Exception(kind) => {
                (state.cause, state.value) = (code, kind.trap_value(pc));
                state.repeats = (pc, if state.repeats.0 == pc { state.repeats.1 + 1 } else { 1 });
            }
        }
        state.return_address = pc.into();
        state.interrupts_were_on = std::mem::take(&mut state.interrupts_on);
        if state.model == TrapModel::Machine {
            state.previous_mode = std::mem::replace(&mut state.mode, Privilege::Machine);
        }
        self.pc = handler;
        self.retired += 1;
        self.traps += 1;
        Trap { pc, cause, from }
    }

    /// Carries out `mret` or `uret`, and gives the address of the next instruction.
    pub(crate) fn return_from_trap(&mut self, inst: Inst) -> Result<Address, FaultKind> {
        let address = self.return_address();
        let target = self
            .address(address)
            .ok_or(FaultKind::HighAddress { address, purpose: Purpose::Fetch })?;
        let state = &mut self.privileged;
        match (inst.op, state.model, state.mode) {
            (Op::Uret, TrapModel::User, _) => {
                state.interrupts_on = std::mem::take(&mut state.interrupts_were_on);
            }
            (Op::Mret, TrapModel::Machine, Privilege::Machine) => {
                state.interrupts_on = std::mem::replace(&mut state.interrupts_were_on, true);
                state.mode = std::mem::take(&mut state.previous_mode);
                if state.mode == Privilege::User {
                    state.status &= !Privileged::BORROWS_RIGHTS;
                }
            }
            _ => return Err(self.forbidden(inst)),
        }
        if target != state.repeats.0 {
            state.repeats.1 = 0;
        }
        Ok(target)
    }

    /// What `mepc` reads as.
    pub(super) fn return_address(&self) -> u64 {
        self.privileged.return_address & if self.arch.has(Extension::C) { !1 } else { !3 }
    }

    /// The fault of a privileged instruction that cannot run here.
    pub(crate) fn forbidden(&self, inst: Inst) -> FaultKind {
        let is_machine_mode = self.privileged.mode == Privilege::Machine;
        FaultKind::illegal(
            inst,
            if is_machine_mode { Illegal::NoSuchRegister } else { Illegal::Privileged },
        )
    }

    /// The number that `mcause` gives `cause`, unless that only ever ends a run.
    fn code(&self, cause: &Cause) -> Option<u64> {
        Some(match cause {
            Cause::Interrupt(interrupt) => *interrupt as u64 + u64::from(self.privileged.shift()),
            Cause::Exception(kind) => match *kind {
                FaultKind::MisalignedFetch { .. } => 0,
                FaultKind::Fetch => 1,
                FaultKind::Illegal { .. } => 2,
                FaultKind::Breakpoint => 3,
                FaultKind::Misaligned { store: false, .. } => 4,
                FaultKind::Load { .. } => 5,
                FaultKind::Misaligned { store: true, .. } => 6,
                FaultKind::Store { .. } => 7,
                FaultKind::HighAddress { purpose, .. } => [1, 5, 7][purpose as usize],
                FaultKind::EnvironmentCall | FaultKind::Call(CallError::Unknown { .. }) => {
                    8 + self.privileged.mode as u64
                }
                FaultKind::DivisionByZero | FaultKind::Call(_) | FaultKind::NoHandler(_) => {
                    return None;
                }
            },
        })
    }
}

impl FaultKind {
    /// What `mtval` is given.
    fn trap_value(&self, pc: Address) -> u64 {
        match *self {
            Self::Load { address } | Self::Store { address } | Self::Misaligned { address, .. } => {
                address.into()
            }
            Self::HighAddress { address, .. } => address,
            Self::Fetch | Self::MisalignedFetch { .. } | Self::Breakpoint => pc.into(),
            Self::Illegal { word, .. } => word.into(),
            _ => 0,
        }
    }
}
