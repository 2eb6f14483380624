//! The hart's architectural state.

mod call_error;
mod clock;
mod csr;
mod fault;
mod pmp;
mod trap;
mod vector;

use std::fmt;

use rvkit_isa::float::Flags;
use rvkit_isa::semantics::{self, Atomic, Effect, Inputs, Numbers};
use rvkit_isa::{Address, Arch, Dialect, Inst, Quirks, Reg, Xlen};

pub use call_error::CallError;
pub use clock::{Cycle, DEFAULT_CLOCK};
pub use fault::{Fault, FaultKind, Illegal, Purpose};
pub(crate) use trap::Privileged;
pub use trap::{Cause, Interrupt, Privilege, Trap, TrapModel};
pub use vector::{VectorUnit, Vlen};

/// The registers of the one hart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cpu {
    /// By [`Reg::id`], with room for any byte so that the interpreter needs no mask. `x0` is kept
    /// at zero, and so is an integer's upper half on RV32.
    pub(crate) registers: RegisterFile,
    /// The address of the next instruction. After a fault or an exit, that of its cause.
    pub pc: Address,
    /// How many steps have been taken: instructions that completed, and entries into trap handlers.
    pub retired: u64,
    /// How many of those steps were traps.
    pub(crate) traps: u64,
    /// The cycles that have been skipped in sleeps and waits.
    pub(crate) idle: Cycle,
    /// Cycles in a second.
    pub(crate) clock: u64,
    pub(crate) privileged: Privileged,
    pub(crate) plain_csrs: csr::PlainRegisters,
    /// The floating-point exceptions that have accrued.
    pub fflags: Flags,
    /// The number of the dynamic rounding mode, which need not be a valid one.
    pub frm: u8,
    /// The vector registers.
    pub vector: VectorUnit,
    /// What the last `lr` reserved, until an `sc`.
    pub(crate) reservation: Option<Address>,
    pub(crate) arch: Arch,
    pub(crate) quirks: Quirks,
}

/// A load or a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The first byte.
    pub address: Address,
    /// How many bytes: 1, 2, 4 or 8, or for a vector instruction 4 for each lane.
    pub size: u32,
    /// Whether memory was written. An atomic update has read it too.
    pub store: bool,
    /// The bytes moved, zero-extended. For a vector instruction, the first lane.
    pub value: u64,
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new(Arch::full(Xlen::Rv32))
    }
}

impl Cpu {
    /// A hart as it is at reset.
    pub fn new(arch: Arch) -> Self {
        Self {
            registers: RegisterFile([0; _]),
            pc: 0,
            retired: 0,
            traps: 0,
            idle: 0,
            clock: DEFAULT_CLOCK.get(),
            privileged: Privileged::default(),
            plain_csrs: None,
            fflags: Flags::NONE,
            frm: 0,
            vector: VectorUnit::default(),
            reservation: None,
            arch,
            quirks: Dialect::Gnu.quirks(),
        }
    }

    /// The instructions that it runs.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// The width of its integer registers.
    #[inline(always)]
    pub fn xlen(&self) -> Xlen {
        self.arch.xlen
    }

    /// The whole value of an integer or a floating-point register.
    #[inline(always)]
    pub fn value(&self, reg: Reg) -> u64 {
        self.registers.0[usize::from(reg.id())]
    }

    /// Sets a register to as much of `value` as it holds. A write to `zero` is dropped.
    #[inline]
    pub fn set_value(&mut self, reg: Reg, value: u64) {
        self.write(
            Destination::of(reg),
            if reg.is_float() { value } else { self.xlen().truncate(value) },
        );
    }

    /// The low 32 bits of a register, as a C `int` is read from it.
    #[inline(always)]
    pub fn reg(&self, reg: Reg) -> u32 {
        self.value(reg) as u32
    }

    /// Sets an integer register as to a C `int`, whose sign RV64 extends.
    #[inline]
    pub fn set_reg(&mut self, reg: Reg, value: u32) {
        self.set_value(reg, value as i32 as u64);
    }

    /// The address that a register's `value` names, unless that is above the guest's 4 GiB.
    #[inline(always)]
    pub fn address(&self, value: u64) -> Option<Address> {
        self.address_at(self.xlen(), value)
    }

    /// Every scalar register, by [`Reg::index`].
    #[inline]
    pub fn registers(&self) -> &[u64; Reg::SCALARS] {
        self.registers.scalars()
    }

    /// What `inst` would do now, as far as that depends on `rs1` alone.
    pub(crate) fn intended_effect(&self, inst: Inst) -> Effect<u64, bool> {
        let xlen = self.xlen();
        let inputs = Inputs {
            rs1: self.value(inst.rs1),
            rs2: 0,
            imm: xlen.truncate(inst.imm as u64),
            pc: self.pc.into(),
        };
        semantics::effect(&mut Numbers(xlen), inst.op, inputs)
    }

    /// The load or store that the scalar instruction `inst` would make now. Its `value` is zero.
    pub fn intended_access(&self, inst: Inst) -> Option<Access> {
        let (address, width, store) = match self.intended_effect(inst) {
            Effect::Load { address, width, .. } => (address, width, false),
            Effect::Store { address, width, .. } => (address, width, true),
            Effect::Atomic { address, width, operation } => {
                (address, width, operation != Atomic::Reserve)
            }
            _ => return None,
        };
        Some(Access { address: self.address(address)?, size: width.bytes(), store, value: 0 })
    }

    /// [`Self::address`], for an engine that knows the width when it is compiled.
    #[inline(always)]
    pub(crate) fn address_at(&self, xlen: Xlen, value: u64) -> Option<Address> {
        xlen.address(value).or_else(|| {
            std::hint::cold_path();
            self.quirks.cuts_addresses.then_some(value as Address)
        })
    }

    /// What was last written to `destination`.
    #[inline(always)]
    pub(crate) fn written(&self, Destination(id): Destination) -> u64 {
        self.registers.0[usize::from(id)]
    }

    /// [`Self::set_value`], for a value that fits.
    #[inline(always)]
    pub(crate) fn write(&mut self, Destination(id): Destination, value: u64) {
        self.registers.0[usize::from(id)] = value;
    }
}

#[derive(Clone)]
pub(crate) struct RegisterFile([u64; 256]);

impl RegisterFile {
    #[inline(always)]
    pub fn scalars(&self) -> &[u64; Reg::SCALARS] {
        self.0.first_chunk().expect("they come first")
    }

    pub fn scalars_mut(&mut self) -> &mut [u64; Reg::SCALARS] {
        self.0.first_chunk_mut().expect("they come first")
    }
}

impl PartialEq for RegisterFile {
    fn eq(&self, other: &Self) -> bool {
        self.scalars() == other.scalars()
    }
}

impl Eq for RegisterFile {}

impl fmt::Debug for RegisterFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scalars().fmt(f)
    }
}

/// Where a write to a register goes. One to `zero` goes where nothing reads, which spares a test.
#[derive(Clone, Copy)]
pub(crate) struct Destination(u8);

impl Destination {
    #[inline(always)]
    pub fn of(reg: Reg) -> Self {
        Self(if reg == Reg::ZERO { u8::MAX } else { reg.id() })
    }
}
