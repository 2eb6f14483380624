//! The control and status registers.

use std::collections::BTreeMap;

use rvkit_isa::csr::Csr;
use rvkit_isa::float::Flags;
use rvkit_isa::{Extension, Inst, Xlen, semantics};

use super::trap::{Interrupt, Privilege, Privileged, TrapModel};
use super::{Cpu, FaultKind, Illegal};

/// Where `fcsr` keeps `frm`.
const FRM_SHIFT: u32 = 5;

/// Where `mstatus` keeps the previous mode, and the vector unit's state.
const MPP_SHIFT: u32 = 11;
const VECTOR_STATE: u32 = 3 << 9;

const INTERRUPTS: u32 =
    Interrupt::Software.bit() | Interrupt::Timer.bit() | Interrupt::External.bit();

/// The rate of `time`: in machine mode that of the standard boards' timer, and in RARS
/// milliseconds.
const MACHINE_TIME_HZ: u64 = 10_000_000;
const RARS_TIME_HZ: u64 = 1000;

/// On a board that has them, the registers that hold whatever is written to them.
pub(crate) type PlainRegisters = Option<BTreeMap<u16, u64>>;

/// The place of a trap register among its mode's, as in `mstatus` (0x300) and `ustatus` (0).
mod place {
    pub const STATUS: u16 = 0x00;
    pub const ENABLED: u16 = 0x04;
    pub const VECTOR: u16 = 0x05;
    pub const SCRATCH: u16 = 0x40;
    pub const RETURN_ADDRESS: u16 = 0x41;
    pub const CAUSE: u16 = 0x42;
    pub const VALUE: u16 = 0x43;
    pub const PENDING: u16 = 0x44;
}

/// One of machine mode's other registers.
#[derive(Clone, Copy)]
enum MachineRegister {
    Isa,
    UserCounters,
    /// `mcycle` (0) or `minstret` (1), or with a shift of 32 its upper half.
    Counter {
        index: usize,
        shift: u32,
    },
    /// The configurations from this entry on, a byte each.
    PmpConfigs(usize),
    PmpAddress(usize),
    /// It exists, but has no bit that can be set.
    Zero,
}

impl Cpu {
    /// The value of a control and status register, if the hart has it, whatever its mode.
    pub fn csr(&self, csr: Csr) -> Option<u64> {
        let plain = || self.plain_csrs.as_ref().map(|all| all.get(&csr.0).copied().unwrap_or(0));
        let machine = || self.machine_register(csr).map(|register| self.read_machine(register));
        let value = self
            .read_unprivileged(csr)
            .or_else(|| self.read_trap(csr))
            .or_else(machine)
            .or_else(plain)?;
        Some(self.xlen().truncate(value))
    }

    /// Writes a control and status register, if it can be written.
    pub fn set_csr(&mut self, csr: Csr, value: u64) -> Option<()> {
        self.csr(csr).and_then(|_| self.write_csr(csr, value))
    }

    /// The same, for one that the hart has.
    fn write_csr(&mut self, csr: Csr, value: u64) -> Option<()> {
        if csr.0 >> 10 == 3 {
            return None;
        }
        let flags = Flags(value as u8 & Flags::ALL.0);
        match csr {
            Csr::FFLAGS => self.fflags = flags,
            Csr::FRM => self.frm = value as u8 & 7,
            Csr::FCSR => (self.frm, self.fflags) = (value as u8 >> FRM_SHIFT, flags),
            _ if self.read_trap(csr).is_some() => self.write_trap(csr.0 & 0xff, value),
            _ if let Some(register) = self.machine_register(csr) => {
                self.write_machine(register, value)
            }
            _ => _ = self.plain_csrs.as_mut()?.insert(csr.0, value),
        }
        Some(())
    }

    #[inline]
    pub(crate) fn execute_csr(&mut self, inst: Inst) -> Result<(), FaultKind> {
        let csr = Csr(inst.imm as u16);
        if matches!(csr, Csr::FFLAGS | Csr::FRM | Csr::FCSR) && !self.floats_are_on() {
            return Err(FaultKind::illegal(inst, Illegal::FloatsOff));
        }
        let old =
            self.csr(csr).filter(|_| self.may_use(csr)).ok_or_else(|| self.forbidden(inst))?;
        if let Some(new) = semantics::csr_write(inst, self.value(inst.rs1), old) {
            self.write_csr(csr, new).ok_or_else(|| self.forbidden(inst))?;
        }
        self.set_value(inst.rd, old);
        Ok(())
    }

    /// Whether a CSR instruction changes nothing that decides what is interrupted, or what is
    /// allowed.
    #[inline]
    pub(crate) fn is_local_csr_access(inst: Inst) -> bool {
        let csr = Csr(inst.imm as u16);
        let is_trap_data = matches!(csr.0 >> 8, 0 | 3)
            && (place::SCRATCH..=place::VALUE).contains(&(csr.0 & 0xff));
        semantics::csr_write(inst, 0, 0).is_none()
            || is_trap_data
            || matches!(csr, Csr::FFLAGS | Csr::FRM | Csr::FCSR)
    }

    fn may_use(&self, csr: Csr) -> bool {
        let state = &self.privileged;
        match (state.model, state.mode) {
            (TrapModel::Machine, Privilege::User) if csr.0 & 0xf60 == Csr::CYCLE.0 => {
                state.user_counters >> (csr.0 & 31) & 1 != 0
            }
            (TrapModel::Machine, Privilege::User) => csr.0 >> 8 & 3 == 0,
            _ => true,
        }
    }

    fn read_unprivileged(&self, csr: Csr) -> Option<u64> {
        let [has_floats, has_vectors] =
            [Extension::F, Extension::Zve32x].map(|it| self.arch.has(it));
        Some(match csr {
            Csr::CYCLE => self.counter(0),
            Csr::INSTRET => self.counter(1),
            Csr::TIME => match self.privileged.model {
                TrapModel::None => self.counter(0),
                TrapModel::User => self.ticks(RARS_TIME_HZ),
                TrapModel::Machine => self.ticks(MACHINE_TIME_HZ),
            },
            Csr::CYCLEH | Csr::TIMEH | Csr::INSTRETH if self.xlen() == Xlen::Rv32 => {
                self.read_unprivileged(Csr(csr.0 & !0x80))? >> 32
            }
            Csr::FFLAGS if has_floats => self.fflags.0.into(),
            Csr::FRM if has_floats => self.frm.into(),
            Csr::FCSR if has_floats => (self.frm << FRM_SHIFT | self.fflags.0).into(),
            Csr::VSTART if has_vectors => 0,
            Csr::VL if has_vectors => self.vector.vl().into(),
            Csr::VTYPE if has_vectors => self.vector.vtype().0.into(),
            Csr::VLENB if has_vectors => (self.vector.vlen().bits() / 8).into(),
            _ => return None,
        })
    }

    /// The count of cycles (0) or of instructions (1).
    fn counter(&self, index: usize) -> u64 {
        [self.cycles(), self.instructions()][index]
            .wrapping_add(self.privileged.counter_offsets[index])
    }

    fn read_trap(&self, csr: Csr) -> Option<u64> {
        let state = &self.privileged;
        let shift = state.shift();
        if state.model == TrapModel::None || u32::from(csr.0 >> 8) != shift {
            return None;
        }
        Some(match csr.0 & 0xff {
            place::STATUS => self.read_status(),
            place::ENABLED => (state.enabled << shift).into(),
            place::PENDING => ((state.requested | state.self_requested) << shift).into(),
            place::VECTOR => state.vector,
            place::SCRATCH => state.scratch,
            place::RETURN_ADDRESS if state.model == TrapModel::User => state.return_address,
            place::RETURN_ADDRESS => self.return_address(),
            place::CAUSE => state.cause,
            place::VALUE => state.value,
            _ => return None,
        })
    }

    fn read_status(&self) -> u64 {
        let state = &self.privileged;
        let switches = u32::from(state.interrupts_on) | u32::from(state.interrupts_were_on) << 4;
        let low =
            switches << state.shift() | (state.previous_mode as u32) << MPP_SHIFT | state.status;
        let is_dirty = state.status & (Privileged::FLOAT_STATE | VECTOR_STATE) != 0;
        // `UXL`, which says that user mode is 64 bits wide too, lies beyond RV32's bits.
        let user_width = if state.model == TrapModel::Machine { 2 << 32 } else { 0 };
        u64::from(low) | user_width | u64::from(is_dirty) << (self.xlen().bits() - 1)
    }

    fn write_trap(&mut self, place: u16, value: u64) {
        let (arch, state) = (self.arch, &mut self.privileged);
        let (low, is_machine) = (value as u32 >> state.shift(), state.model == TrapModel::Machine);
        match place {
            place::STATUS => {
                (state.interrupts_on, state.interrupts_were_on) = (low & 1 != 0, low >> 4 & 1 != 0);
                if is_machine {
                    let was_machine = value >> MPP_SHIFT & 3 == Privilege::Machine as u64;
                    state.previous_mode =
                        if was_machine { Privilege::Machine } else { Privilege::User };
                    state.status =
                        value as u32 & (Privileged::BORROWS_RIGHTS | Privileged::FORBIDS_WAITING);
                    // A unit that is on is always called dirty, as the specification allows.
                    for (field, unit) in
                        [(Privileged::FLOAT_STATE, Extension::F), (VECTOR_STATE, Extension::Zve32x)]
                    {
                        state.status |=
                            if value as u32 & field != 0 && arch.has(unit) { field } else { 0 };
                    }
                }
            }
            place::ENABLED => state.enabled = low & INTERRUPTS,
            // Only RARS lets a program request its own software interrupt.
            place::PENDING if is_machine => {}
            place::PENDING => state.self_requested = low & Interrupt::Software.bit(),
            place::VECTOR => state.vector = if is_machine { value & !2 } else { value },
            place::SCRATCH => state.scratch = value,
            place::RETURN_ADDRESS => state.return_address = value,
            place::CAUSE => state.cause = value,
            _ => state.value = value,
        }
    }

    fn machine_register(&self, Csr(number): Csr) -> Option<MachineRegister> {
        use MachineRegister::*;
        let (is_rv32, offset) = (self.xlen() == Xlen::Rv32, |base: u16| usize::from(number - base));
        Some(match number {
            // FPGRARS's programs read it, though they have no machine mode.
            0x301 if self.privileged.model != TrapModel::None => Isa,
            _ if self.privileged.model != TrapModel::Machine => return None,
            0x306 => UserCounters,
            0xb00 | 0xb02 => Counter { index: offset(0xb00) / 2, shift: 0 },
            0xb80 | 0xb82 if is_rv32 => Counter { index: offset(0xb80) / 2, shift: 32 },
            0x3a0..=0x3af if is_rv32 || number % 2 == 0 => PmpConfigs(4 * offset(0x3a0)),
            0x3b0..=0x3ef => PmpAddress(offset(0x3b0)),
            // `menvcfg`, the event counters, the triggers and the identifiers.
            0x30a | 0x320 | 0x323..=0x33f | 0xb03..=0xb1f | 0x7a0..=0x7a3 | 0xf11..=0xf15 => Zero,
            // The upper halves of `mstatus` and of some of those.
            0x310 | 0x31a | 0xb83..=0xb9f if is_rv32 => Zero,
            _ => return None,
        })
    }

    fn read_machine(&self, register: MachineRegister) -> u64 {
        let (state, bits) = (&self.privileged, self.xlen().bits());
        match register {
            MachineRegister::Isa => {
                let names = self.arch.extensions().map(Extension::name).chain(["u"]);
                let letters = names
                    .filter(|name| name.len() == 1)
                    .map(|name| 1 << (name.as_bytes()[0] - b'a'));
                letters.sum::<u64>() | u64::from(bits / 32) << (bits - 2)
            }
            MachineRegister::UserCounters => state.user_counters.into(),
            MachineRegister::Counter { index, shift } => self.counter(index) >> shift,
            MachineRegister::PmpConfigs(first) => {
                u64::from_le_bytes(std::array::from_fn(|byte| state.pmp.config(first + byte)))
            }
            MachineRegister::PmpAddress(entry) => state.pmp.address(entry),
            MachineRegister::Zero => 0,
        }
    }

    fn write_machine(&mut self, register: MachineRegister, value: u64) {
        match register {
            MachineRegister::UserCounters => self.privileged.user_counters = value as u32 & 7,
            MachineRegister::Counter { index, shift } => {
                let old = self.counter(index);
                let new = old & !(self.xlen().truncate(!0) << shift) | value << shift;
                // The instruction that writes a counter does not also count in it.
                let offset = &mut self.privileged.counter_offsets[index];
                *offset = offset.wrapping_add(new.wrapping_sub(old).wrapping_sub(1));
            }
            MachineRegister::PmpConfigs(first) => {
                let configs = value.to_le_bytes().into_iter().take(self.xlen().bytes() as usize);
                (first..)
                    .zip(configs)
                    .for_each(|(entry, config)| self.privileged.pmp.set_config(entry, config));
            }
            MachineRegister::PmpAddress(entry) => self.privileged.pmp.set_address(entry, value),
            MachineRegister::Isa | MachineRegister::Zero => {}
        }
    }
}
