//! The hart's architectural state.

use rvkit_isa::Reg;
use rvkit_isa::csr::Csr;

use crate::VectorUnit;

/// The registers of the one hart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cpu {
    /// `x0` is kept at zero.
    pub(crate) x: [u32; 32],
    /// The address of the next instruction. After a fault or an exit, that of its cause.
    pub pc: u32,
    /// How many instructions have completed.
    pub retired: u64,
    /// The vector registers.
    pub vector: VectorUnit,
}

impl Cpu {
    /// The value of a register.
    #[inline(always)]
    pub fn reg(&self, reg: Reg) -> u32 {
        self.x[reg.index()]
    }

    /// Sets a register. A write to `zero` is dropped.
    #[inline(always)]
    pub fn set_reg(&mut self, reg: Reg, value: u32) {
        if reg != Reg::ZERO {
            self.x[reg.index()] = value;
        }
    }

    /// `x0` to `x31`.
    #[inline]
    pub fn registers(&self) -> &[u32; 32] {
        &self.x
    }

    /// The value of a control and status register, if a user-mode program has it. So that runs
    /// repeat, `cycle` and `time` count instructions too.
    pub fn csr(&self, csr: Csr) -> Option<u32> {
        Some(match csr {
            Csr::CYCLE | Csr::TIME | Csr::INSTRET => self.retired as u32,
            Csr::CYCLEH | Csr::TIMEH | Csr::INSTRETH => (self.retired >> 32) as u32,
            Csr::VSTART => 0,
            Csr::VL => self.vector.vl(),
            Csr::VTYPE => self.vector.vtype().0,
            Csr::VLENB => self.vector.vlen().bits() / 8,
            _ => return None,
        })
    }
}
