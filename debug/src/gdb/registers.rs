//! The registers as gdb sees them, at either width.

use gdbstub::arch::{Arch, Registers};
use rvkit_isa::{Reg, Xlen};
use rvkit_sim::{Cpu, Edit};

/// RV32 and RV64 alike. The [`description`] tells gdb which it is.
pub(super) enum RiscV {}

impl Arch for RiscV {
    type Usize = u64;
    type Registers = RegisterBytes;
    type BreakpointKind = usize;
    type RegId = ();
}

/// A register that gdb is told of.
#[derive(Clone, Copy)]
enum Slot {
    Scalar(Reg),
    Pc,
    /// The floating-point status, which gdb can only read.
    Fcsr,
}

impl Slot {
    /// In the order of the description, and so of the packets.
    fn all() -> impl Iterator<Item = Self> {
        let integers = Reg::all().map(Self::Scalar).chain([Self::Pc]);
        integers.chain(Reg::floats().map(Self::Scalar)).chain([Self::Fcsr])
    }

    fn is_float(self) -> bool {
        matches!(self, Self::Fcsr) || matches!(self, Self::Scalar(reg) if reg.is_float())
    }

    fn bytes(self, xlen: Xlen) -> usize {
        match self {
            Self::Fcsr => 4,
            _ if self.is_float() => 8,
            _ => xlen.bytes() as usize,
        }
    }

    fn value(self, cpu: &Cpu) -> u64 {
        match self {
            Self::Scalar(reg) => cpu.value(reg),
            Self::Pc => cpu.pc.into(),
            Self::Fcsr => (cpu.frm << 5 | cpu.fflags.0).into(),
        }
    }

    fn xml(self, xlen: Xlen) -> String {
        let (name, kind) = match self {
            Self::Pc => ("pc", "code_ptr"),
            Self::Fcsr => ("fcsr", "int"),
            Self::Scalar(reg @ Reg::RA) => (reg.name(), "code_ptr"),
            Self::Scalar(reg @ (Reg::SP | Reg::GP | Reg::TP)) => (reg.name(), "data_ptr"),
            Self::Scalar(reg) => (reg.name(), if reg.is_float() { "ieee_double" } else { "int" }),
        };
        format!(r#"<reg name="{name}" bitsize="{}" type="{kind}"/>"#, 8 * self.bytes(xlen))
    }
}

/// The target description.
pub(super) fn description(xlen: Xlen) -> String {
    let feature = |name: &str, floats: bool| {
        let slots = Slot::all().filter(|slot| slot.is_float() == floats);
        let registers: String = slots.map(|slot| slot.xml(xlen)).collect();
        format!(r#"<feature name="org.gnu.gdb.riscv.{name}">{registers}</feature>"#)
    };
    let (bits, cpu, fpu) = (xlen.bits(), feature("cpu", false), feature("fpu", true));
    format!(
        r#"<target version="1.0"><architecture>riscv:rv{bits}</architecture>{cpu}{fpu}</target>"#
    )
}

/// Every register's bytes, end to end.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct RegisterBytes {
    bytes: Vec<u8>,
    pc: u64,
}

impl RegisterBytes {
    pub fn of(cpu: &Cpu) -> Self {
        let bytes = Slot::all().flat_map(|slot| {
            slot.value(cpu).to_le_bytes().into_iter().take(slot.bytes(cpu.xlen()))
        });
        Self { bytes: bytes.collect(), pc: cpu.pc.into() }
    }

    /// What makes `cpu` hold these values; `None` if nothing can.
    pub fn edits(&self, cpu: &Cpu) -> Option<Vec<Edit>> {
        let (mut rest, mut edits) = (&self.bytes[..], Vec::new());
        for slot in Slot::all() {
            let bytes = rest.split_off(..slot.bytes(cpu.xlen()))?;
            let value = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            match slot {
                _ if value == slot.value(cpu) => {}
                Slot::Scalar(reg) => edits.push(Edit::Register(reg, value)),
                Slot::Pc => edits.push(Edit::Pc(cpu.address(value)?)),
                Slot::Fcsr => return None,
            }
        }
        Some(edits)
    }
}

impl Registers for RegisterBytes {
    type ProgramCounter = u64;

    fn pc(&self) -> u64 {
        self.pc
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        self.bytes.iter().copied().map(Some).for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.bytes = bytes.to_vec();
        Ok(())
    }
}
