//! Whether an instruction has used a register or some memory.

use std::ops::Range;

use rvkit_isa::{Class, Op, Reg};
use rvkit_sim::{Access, Step};

/// A register or some memory, to be watched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Watched {
    /// A register.
    Register(Reg),
    /// These bytes.
    Memory(Range<u32>),
}

impl Watched {
    /// Whether `step` wrote it.
    #[inline]
    pub(super) fn is_written(&self, step: &Step) -> bool {
        match self {
            Self::Register(reg) => {
                step.write.is_some_and(|it| it.reg == *reg)
                    || is_call(step) && step.system.last_call().results.contains(*reg)
            }
            Self::Memory(range) => {
                let stored =
                    step.access.is_some_and(|it| it.store && overlaps(range, it.address, it.size));
                stored
                    || step
                        .call_writes
                        .iter()
                        .any(|it| overlaps(range, it.start as u32, (it.end - it.start) as u32))
            }
        }
    }

    /// Whether `step` read it.
    pub(super) fn is_read(&self, step: &Step) -> bool {
        match self {
            Self::Register(reg) => {
                step.inst.reads().contains(*reg)
                    || is_call(step) && step.system.last_call().arguments.contains(*reg)
            }
            Self::Memory(range) => {
                // An atomic update reads what it then writes.
                let reads = |it: Access| !it.store || step.inst.op.class() == Class::Atomic;
                let loaded =
                    step.access.is_some_and(|it| reads(it) && overlaps(range, it.address, it.size));
                loaded
                    || is_call(step)
                        && step
                            .system
                            .last_call()
                            .reads
                            .iter()
                            .any(|it| overlaps(range, it.start, it.len() as u32))
            }
        }
    }
}

/// Whether it is a system call.
#[inline]
pub(super) fn is_call(step: &Step) -> bool {
    step.inst.op == Op::Ecall
}

#[inline(always)]
pub(super) fn overlaps(range: &Range<u32>, address: u32, size: u32) -> bool {
    size > 0 && address < range.end && range.start < address.saturating_add(size)
}
