//! The state that translated code shares with Rust.

use rvkit_isa::float::{self, Flags, Rounding};
use rvkit_isa::{Address, Class, Inst, Op, Reg};

use super::Native;
use super::emit::Emitter;
use crate::engine::Guest;
use crate::hart::Cpu;
use crate::host::HostCode;

/// A page beside guest memory. Translated code reaches it from a base register.
#[repr(C)]
pub struct Scratch {
    /// Each guest register's home.
    pub registers: [u64; Reg::SCALARS],
    pub pc: Address,
    /// For the `step` stub, the index of that instruction among those that are decoded.
    pub slot: u32,
    /// The entry of a region that has just taken a side exit, or [`Self::NO_REGION`].
    pub missed_from: Address,
    /// After a stop for want of fuel, how many instructions may run before every register is right.
    /// Otherwise [`Self::HAS_FUEL`].
    pub inexact_steps: u32,
    /// The host's floating-point mode and flags, or 0 if no translated code uses them.
    pub float_control: u32,
    /// The instructions that may still run.
    pub fuel: i64,
    /// Translated code makes no call with the host's stack below this.
    pub stack_limit: usize,
    /// The addresses of the `resume` stub, and of the [`Table`](super::cache::Table) of
    /// translations.
    pub resume: usize,
    pub table: usize,
    /// Whether the `enter` stub itself goes on at a return address that has a translation. There
    /// are no frames to return to after they have been unwound.
    pub follows_returns: u64,
    /// What the last `lr` reserved, or [`Self::UNRESERVED`].
    pub reservation: u64,
    /// The [reach](crate::memory::FetchedCode::reach) of the instructions that a store could
    /// change, and the address of their marks.
    pub code_start: u64,
    pub code_len: u64,
    pub code_marks: usize,
    /// The address of each page's rights, where the host cannot protect it.
    pub rights: usize,
    /// Room for the parts of one instruction's result.
    pub operands: [u64; Self::OPERANDS],
    /// What [`compute_float`] is to do: see [`Self::float_instruction`].
    pub float_instruction: u32,
    /// The exceptions that have accrued outside `float_control`.
    fflags: Flags,
    frm: u8,
    /// Whoever has entered translated code. Only `dispatch` knows its type.
    pub dispatcher: *mut (),
}

/// The Rust functions that the stubs call.
#[derive(Clone, Copy)]
pub struct Helpers {
    /// Carries on from an address where translated code cannot. It may give code to jump to.
    pub resume: unsafe extern "C" fn(*mut Scratch) -> Option<HostCode>,
    /// Runs one instruction that translated code leaves to the interpreter.
    pub step: unsafe extern "C" fn(*mut Scratch) -> Option<HostCode>,
    pub float: extern "C" fn(&mut Scratch),
}

impl Scratch {
    pub const OPERANDS: usize = 4;
    /// No region has an odd entry.
    pub const NO_REGION: Address = 1;
    pub const HAS_FUEL: u32 = u32::MAX;
    /// No reservation is odd.
    pub const UNRESERVED: Address = 1;

    /// An instruction's operation and rounding mode in one word.
    pub fn float_instruction(inst: Inst) -> u32 {
        (inst.op as u32) << 8 | inst.imm as u32
    }

    /// The host's control word for the hart's floating-point state, if it has that rounding mode.
    pub fn float_control(cpu: &Cpu) -> Option<u32> {
        // Flags that have accrued are set again, as a processor may be slow to set one for the
        // first time.
        let flags = Native::FLAG_BITS
            .iter()
            .map(|&(flag, bit)| u32::from(cpu.fflags.contains(flag)) << bit);
        Some(
            Native::mode_bits(Rounding::resolve(Rounding::DYNAMIC, cpu.frm)?)? | flags.sum::<u32>(),
        )
    }

    /// All the exceptions that have accrued.
    fn flags(&self) -> Flags {
        let raised =
            Native::FLAG_BITS.iter().filter(|&&(_, bit)| self.float_control >> bit & 1 != 0);
        raised.fold(self.fflags, |all, &(flag, _)| all | flag)
    }

    /// Takes the guest's state. Floating point's is left alone unless translated code
    /// `uses_floats`.
    pub fn fill(&mut self, Guest { cpu, memory, .. }: &Guest, uses_floats: bool) {
        self.registers[..32].copy_from_slice(&cpu.registers()[..32]);
        self.float_control = 0;
        if uses_floats {
            self.registers[32..].copy_from_slice(&cpu.registers()[32..]);
            self.take_float_state(cpu).expect("or it would be interpreted");
        }
        self.pc = cpu.pc;
        self.missed_from = Self::NO_REGION;
        self.inexact_steps = Self::HAS_FUEL;
        self.reservation = cpu.reservation.unwrap_or(Self::UNRESERVED).into();
        let (start, len) = memory.writable_code().reach();
        (self.code_start, self.code_len) = (start.into(), len.into());
        self.code_marks = memory.writable_code().marks().as_ptr().expose_provenance();
    }

    /// Takes the guest's rounding mode and flags, unless the host lacks that mode.
    pub fn take_float_state(&mut self, cpu: &Cpu) -> Option<()> {
        (self.float_control, self.fflags, self.frm) =
            (Self::float_control(cpu)?, cpu.fflags, cpu.frm);
        Some(())
    }

    /// Gives the guest its rounding mode and flags, if translated code has them.
    pub fn give_float_state(&self, cpu: &mut Cpu) {
        if self.float_control != 0 {
            (cpu.fflags, cpu.frm) = (self.flags(), self.frm);
        }
    }

    /// Gives back what [`Self::fill`] took.
    pub fn empty_into(&self, cpu: &mut Cpu) {
        cpu.registers.scalars_mut()[..32].copy_from_slice(&self.registers[..32]);
        if self.float_control != 0 {
            cpu.registers.scalars_mut()[32..].copy_from_slice(&self.registers[32..]);
        }
        self.give_float_state(cpu);
        cpu.pc = self.pc;
        cpu.reservation = Some(self.reservation as Address).filter(|&it| it != Self::UNRESERVED);
    }
}

/// Does a floating-point instruction that the host's cannot, from the operands to the first of
/// them.
pub extern "C" fn compute_float(scratch: &mut Scratch) {
    let [mode, low, high, _] = scratch.float_instruction.to_le_bytes();
    let op = Op::ALL[usize::from(u16::from_le_bytes([low, high]))];
    let Class::Float(precision, operation) = op.class() else {
        unreachable!("{op:?} is no float's")
    };
    let rounding =
        Rounding::resolve(mode.into(), scratch.frm).expect("the mode is one of the host's");
    let [a, b, c, _] = scratch.operands;
    scratch.operands[0] =
        float::compute(precision, operation, [a, b, c], rounding, &mut scratch.fflags);
}
