//! Watching a run a block at a time, which costs far less than seeing every instruction.

use std::ops::{ControlFlow, Range};

use rvkit_isa::{Address, Inst, JumpKind, Reg};

use crate::engine::code::{Code, Slot};
use crate::hart::Cpu;

/// Sees all that [`Machine::run_in_blocks`](crate::Machine::run_in_blocks) runs.
pub trait Profiler {
    /// Called when instructions have run one after another. After a jump it may stop the run.
    fn ran(&mut self, block: &Block<'_>) -> ControlFlow<()>;

    /// A trap, which is like a call, or a return from one has led `to` there.
    fn crossed(&mut self, _kind: JumpKind, _to: Address) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// One or more instructions that have run in a row. All but the last went on to the next.
pub struct Block<'a> {
    pub(crate) code: &'a Code,
    pub(crate) slots: &'a [Slot],
    first: usize,
    /// Where the last has jumped to, if it has, with the index of any slot there.
    pub(crate) jump: Option<(Address, Option<usize>)>,
    cpu: &'a Cpu,
}

impl<'a> Block<'a> {
    #[inline(always)]
    pub(super) fn new(
        code: &'a Code,
        slots: Range<usize>,
        jump: Option<(Address, Option<usize>)>,
        cpu: &'a Cpu,
    ) -> Self {
        Self { code, first: slots.start, slots: &code.slots()[slots], jump, cpu }
    }

    /// A number that only blocks with the same [`addresses`](Self::addresses) share, in one machine.
    #[inline]
    pub fn id(&self) -> u64 {
        (self.first as u64) << 16 | self.slots.len() as u64
    }

    /// The address of each instruction.
    pub fn addresses(&self) -> impl Iterator<Item = Address> {
        self.slots.iter().map(|slot| slot.pc)
    }

    /// If the last instruction has jumped: its address, itself, and where it has led.
    #[inline]
    pub fn jump(&self) -> Option<(Address, Inst, Address)> {
        let last = self.slots.last()?;
        self.jump.map(|(to, _)| (last.pc, last.inst, to))
    }

    /// The low 32 bits of a register, as the block has left it.
    #[inline]
    pub fn reg(&self, reg: Reg) -> u32 {
        self.cpu.reg(reg)
    }
}
