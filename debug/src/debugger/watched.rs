//! Whether an instruction has used a register or some memory.

use std::ops::Range;

use rvkit_isa::{Class, Op, Reg};
use rvkit_sim::{Access, Step};

use crate::track::{BlockHandle, Tracker};

/// A register or some memory, to be watched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Watched {
    /// A register.
    Register(Reg),
    /// These bytes.
    Memory(Range<u32>),
    /// The bytes at these offsets in an object that a collector may move.
    Object(BlockHandle, Range<u32>),
}

impl Watched {
    /// The memory that it is at the step that `tracker` has reached.
    pub(super) fn memory(&self, tracker: &Tracker) -> Option<Range<u32>> {
        match self {
            Self::Register(_) => None,
            Self::Memory(range) => Some(range.clone()),
            Self::Object(handle, offsets) => {
                let start = tracker.heap().follow(*handle)?.start;
                Some(start.saturating_add(offsets.start)..start.saturating_add(offsets.end))
            }
        }
    }

    /// Whether `step` wrote it. What a collector does is no use of a value.
    pub(super) fn is_written(&self, tracker: &Tracker, step: &Step) -> bool {
        let writes_register = |reg| {
            step.write.is_some_and(|it| it.reg == reg)
                || is_call(step) && step.system.last_call().results.contains(reg)
        };
        let writes_memory = |range: Range<u32>| {
            let mut by_call = step.call_writes.iter();
            step.access.is_some_and(|it| it.store && overlaps(&range, it.address, it.size))
                || by_call.any(|it| overlaps(&range, it.start as u32, (it.end - it.start) as u32))
        };
        match *self {
            _ if tracker.is_collecting() => false,
            Self::Register(reg) => writes_register(reg),
            _ => self.memory(tracker).is_some_and(writes_memory),
        }
    }

    /// Whether `step` read it.
    pub(super) fn is_read(&self, tracker: &Tracker, step: &Step) -> bool {
        let call = is_call(step).then(|| step.system.last_call());
        // An atomic update reads what it then writes.
        let reads = |it: Access| !it.store || step.inst.op.class() == Class::Atomic;
        let reads_memory = |range: Range<u32>| {
            let mut by_call = call.into_iter().flat_map(|call| &call.reads);
            step.access.is_some_and(|it| reads(it) && overlaps(&range, it.address, it.size))
                || by_call.any(|it| overlaps(&range, it.start, it.len() as u32))
        };
        match *self {
            _ if tracker.is_collecting() => false,
            Self::Register(reg) => {
                step.inst.reads().contains(reg) || call.is_some_and(|it| it.arguments.contains(reg))
            }
            _ => self.memory(tracker).is_some_and(reads_memory),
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
