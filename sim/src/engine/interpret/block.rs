//! Watching a run a block at a time, which costs far less than seeing every instruction.

use std::ops::ControlFlow;

use rvkit_isa::{Address, Inst, JumpKind, Reg};

use crate::engine::code::{Code, Slot};
use crate::hart::Cpu;

/// Sees all that [`Machine::run_in_blocks`](crate::Machine::run_in_blocks) runs.
pub trait Profiler {
    /// Called after each `jal` and `jalr`, and at other times. After a jump it may stop the run.
    fn ran(&mut self, blocks: &Blocks<'_>) -> ControlFlow<()>;

    /// Whether that must be called after each taken branch too, and so with one block at a time.
    fn is_prompt(&self) -> bool {
        false
    }

    /// A trap, which is like a call, or a return from one has led `to` there.
    fn crossed(&mut self, _kind: JumpKind, _to: Address) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// What has run since a profiler was last called. All but the last block end in a taken branch.
pub struct Blocks<'a> {
    pub(crate) code: &'a Code,
    pub(super) spans: &'a [Span],
    /// Where the last instruction has jumped to, if it has, and the index of the slot there if that
    /// is known.
    pub(crate) jump: Option<Address>,
    pub(crate) target: Option<usize>,
    pub(super) cpu: &'a Cpu,
}

/// Instructions that have run in a row, which may be none. In one machine, equal spans have the
/// same [addresses](Blocks::addresses).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub(super) first: u32,
    pub(super) len: u32,
}

impl Span {
    /// A number that no other span has.
    #[inline]
    pub fn id(self) -> u64 {
        u64::from(self.len) << 32 | u64::from(self.first)
    }
}

impl<'a> Blocks<'a> {
    /// The blocks, in the order in which they ran.
    #[inline]
    pub fn spans(&self) -> &'a [Span] {
        self.spans
    }

    /// The address of each instruction of a block.
    pub fn addresses(&self, span: Span) -> impl Iterator<Item = Address> {
        self.slots(span).iter().map(|slot| slot.pc)
    }

    /// If the last instruction has jumped: its address, itself, and where it has led.
    #[inline]
    pub fn jump(&self) -> Option<(Address, Inst, Address)> {
        let (to, last) = (self.jump?, self.slots(*self.spans.last()?).last()?);
        Some((last.pc, last.inst, to))
    }

    /// The low 32 bits of a register, as the last block has left it.
    #[inline]
    pub fn reg(&self, reg: Reg) -> u32 {
        self.cpu.reg(reg)
    }

    #[inline]
    pub(crate) fn slots(&self, Span { first, len }: Span) -> &'a [Slot] {
        &self.code.slots()[first as usize..][..len as usize]
    }
}
