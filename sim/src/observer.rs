//! Watching a run, an instruction at a time.

use std::ops::{ControlFlow, Range};

use rvkit_isa::{Address, Inst, Reg};

use crate::hart::{Access, Cpu, Trap};
use crate::memory::Memory;
use crate::system::System;

/// Sees every instruction of [`Machine::run_observed`](crate::Machine::run_observed), and may stop
/// the run by returning [`ControlFlow::Break`].
///
/// The interpreter is generic over its observer, so what one does not look at costs nothing.
/// Pairs, options and references of observers are observers.
pub trait Observer {
    /// Whether it implements [`retired_fast`](Self::retired_fast). Then it must not have a
    /// [`before`](Self::before).
    const HAS_FAST_PATH: bool = false;

    /// Offered the commonest scalar instructions that only compute, jump, or load or store at an
    /// aligned address. It either does all that [`retired`](Self::retired) would and returns true,
    /// or leaves the instruction to that.
    ///
    /// This is inlined into the interpreter's handler for each operation, and so is several times
    /// as fast. It cannot stop the run.
    #[inline(always)]
    fn retired_fast(&mut self, _step: &FastStep<'_>) -> bool {
        false
    }

    /// Called before `inst` runs. After a break it has not run, and will be offered again.
    #[inline(always)]
    fn before(&mut self, _state: &State<'_>, _inst: Inst) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Called when an instruction has completed, which one that faults never does.
    #[inline(always)]
    fn retired(&mut self, _step: &Step<'_>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Called when the hart has entered a trap handler, which is a step of its own.
    fn trapped(&mut self, _state: &State<'_>, _trap: &Trap) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// A machine between two instructions.
#[derive(Clone, Copy)]
pub struct State<'a> {
    /// The registers.
    pub cpu: &'a Cpu,
    /// The memory.
    pub memory: &'a Memory,
    /// What serves the guest's calls.
    pub system: &'a System,
}

/// An instruction that has completed, and the machine as it left it.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The instruction's address. `cpu.pc` is that of the next.
    pub pc: Address,
    /// The instruction.
    pub inst: Inst,
    /// The values that `rs1` and `rs2` had. They mean something only if the instruction reads them.
    pub operands: [u64; 2],
    /// The write to `rd`, unless that is `zero`. An environment call's results are not here.
    pub write: Option<RegisterWrite>,
    /// The load or store.
    pub access: Option<Access>,
    /// The memory that an environment call wrote.
    pub call_writes: &'a [Range<u64>],
    /// The registers.
    pub cpu: &'a Cpu,
    /// The memory.
    pub memory: &'a Memory,
    /// What serves the guest's calls.
    pub system: &'a System,
}

impl<'a> Step<'a> {
    /// The machine as the instruction left it.
    pub fn state(&self) -> State<'a> {
        State { cpu: self.cpu, memory: self.memory, system: self.system }
    }

    /// The part of it that [`Observer::retired_fast`] is shown.
    #[inline]
    pub fn fast(&self) -> FastStep<'a> {
        let Self { pc, inst, access, cpu, .. } = *self;
        let overwritten = self.write.map_or(0, |write| write.old);
        let (next, registers) = (cpu.pc, cpu.registers());
        FastStep { pc, next, inst, overwritten, access, registers, is_offered_again: false }
    }
}

/// What is at hand of a completed instruction in the interpreter's fast path.
#[derive(Clone, Copy)]
pub struct FastStep<'a> {
    /// The instruction's address.
    pub pc: Address,
    /// The address of the next.
    pub next: Address,
    /// The instruction.
    pub inst: Inst,
    /// What `rd` held before.
    pub overwritten: u64,
    /// The load or store.
    pub access: Option<Access>,
    /// The scalar registers, as the instruction left them.
    pub registers: &'a [u64; Reg::SCALARS],
    /// Whether it gets a second handler if it is declined, as `addi` and the stores do. A handler
    /// that makes any call saves registers on every path, so an observer does well to leave its
    /// calls to that.
    pub is_offered_again: bool,
}

impl FastStep<'_> {
    /// The whole value of a register.
    #[inline(always)]
    pub fn value(&self, reg: Reg) -> u64 {
        self.registers[reg.index()]
    }

    /// The low 32 bits of a register.
    #[inline(always)]
    pub fn reg(&self, reg: Reg) -> u32 {
        self.value(reg) as u32
    }
}

/// A write to an integer or a floating-point register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterWrite {
    /// The register.
    pub reg: Reg,
    /// What it held.
    pub old: u64,
    /// What it holds now.
    pub new: u64,
}

impl Observer for () {}

impl<O: Observer + ?Sized> Observer for &mut O {
    #[inline(always)]
    fn before(&mut self, state: &State<'_>, inst: Inst) -> ControlFlow<()> {
        O::before(self, state, inst)
    }

    #[inline(always)]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        O::retired(self, step)
    }

    fn trapped(&mut self, state: &State<'_>, trap: &Trap) -> ControlFlow<()> {
        O::trapped(self, state, trap)
    }
}

impl<O: Observer> Observer for Option<O> {
    #[inline(always)]
    fn before(&mut self, state: &State<'_>, inst: Inst) -> ControlFlow<()> {
        if let Some(inner) = self { inner.before(state, inst) } else { ControlFlow::Continue(()) }
    }

    #[inline(always)]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        if let Some(inner) = self { inner.retired(step) } else { ControlFlow::Continue(()) }
    }

    fn trapped(&mut self, state: &State<'_>, trap: &Trap) -> ControlFlow<()> {
        if let Some(inner) = self { inner.trapped(state, trap) } else { ControlFlow::Continue(()) }
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    #[inline(always)]
    fn before(&mut self, state: &State<'_>, inst: Inst) -> ControlFlow<()> {
        self.0.before(state, inst)?;
        self.1.before(state, inst)
    }

    /// Both see the instruction, even if the first asks to stop.
    #[inline(always)]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let first = self.0.retired(step);
        self.1.retired(step)?;
        first
    }

    fn trapped(&mut self, state: &State<'_>, trap: &Trap) -> ControlFlow<()> {
        let first = self.0.trapped(state, trap);
        self.1.trapped(state, trap)?;
        first
    }
}
