//! The control and status registers that a user-mode program has.

use rvkit_isa::csr::Csr;
use rvkit_isa::float::Flags;
use rvkit_isa::{Extension, Inst, Xlen, semantics};

use super::{Cpu, FaultKind, Illegal};

/// Where `fcsr` keeps `frm`.
const FRM_SHIFT: u32 = 5;

impl Cpu {
    /// The value of a control and status register, if the hart has it. So that runs repeat, `cycle`
    /// and `time` count instructions too.
    pub fn csr(&self, csr: Csr) -> Option<u64> {
        let [has_floats, has_vectors] =
            [Extension::F, Extension::Zve32x].map(|it| self.arch.has(it));
        Some(match csr {
            Csr::CYCLE | Csr::TIME | Csr::INSTRET => self.xlen().truncate(self.retired),
            Csr::CYCLEH | Csr::TIMEH | Csr::INSTRETH if self.xlen() == Xlen::Rv32 => {
                self.retired >> 32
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

    /// Writes a control and status register, if it can be written.
    pub fn set_csr(&mut self, csr: Csr, value: u64) -> Option<()> {
        self.csr(csr)?;
        let flags = Flags(value as u8 & Flags::ALL.0);
        match csr {
            Csr::FFLAGS => self.fflags = flags,
            Csr::FRM => self.frm = value as u8 & 7,
            Csr::FCSR => (self.frm, self.fflags) = (value as u8 >> FRM_SHIFT, flags),
            _ => return None,
        }
        Some(())
    }

    pub(crate) fn execute_csr(&mut self, inst: Inst) -> Result<(), FaultKind> {
        let (csr, forbidden) =
            (Csr(inst.imm as u16), || FaultKind::illegal(inst, Illegal::Privileged));
        let old = self.csr(csr).ok_or_else(forbidden)?;
        if let Some(new) = semantics::csr_write(inst, self.value(inst.rs1), old) {
            self.set_csr(csr, new).ok_or_else(forbidden)?;
        }
        self.set_value(inst.rd, old);
        Ok(())
    }
}
