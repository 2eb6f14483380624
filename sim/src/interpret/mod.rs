//! The interpreter: it carries out the effects that `isa` gives for predecoded instructions.
//!
//! `execute` runs one instruction. This file drives it a step at a time for an observer, and sees to
//! all that is rare. `chain` drives it as fast as it can when nobody watches, or the observer skims.

mod chain;
mod execute;

use std::ops::ControlFlow::{self, Break, Continue};

use rvkit_isa::Inst;
use rvkit_isa::csr::Csr;
use rvkit_isa::semantics::{self, Concrete, Effect, Inputs, System as Special};

use crate::code::{Counts, Slot, Targets, Window};
use crate::system::Served;
use crate::{
    Access, BadAddress, Brief, Fault, FaultKind, Limit, Machine, Observer, Outcome, RegisterWrite,
    State, Step,
};
pub(crate) use chain::HandlerId;
use chain::Stop;
use execute::{Undone, dispatch};

/// Why an engine handed control back.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// It ran the instructions that it was given.
    Spent,
    /// A call is waiting for the host, and has not retired.
    Waiting,
    /// The profiler asked for it.
    Profiled,
    Outcome(Outcome),
}

/// Sees the jumps and branches, to find hot code. `counts` are those of the present window.
pub(crate) trait Profiler {
    /// Whether it sees every instruction, through [`Self::accepts`].
    const SEES_ALL: bool = false;

    /// An instruction that is not accepted ends the chain, to be run again outside it.
    #[inline(always)]
    fn accepts(&mut self, _: &Brief<'_>) -> bool {
        true
    }

    #[inline(always)]
    fn fell_through(&mut self, _counts: &mut [Counts], _index: usize) {}

    #[inline(always)]
    fn transfer(&mut self, _: Transfer, _: &mut [Counts], _: &mut Targets) -> ControlFlow<()> {
        Continue(())
    }
}

/// A jump or a taken branch. `to_index` is out of range if the target is in another window.
pub(crate) struct Transfer {
    pub inst: Inst,
    pub from: u32,
    pub to: u32,
    pub from_index: usize,
    pub to_index: usize,
}

/// The profiler of runs that are never translated.
pub(crate) struct Unprofiled;

impl Profiler for Unprofiled {}

impl<O: Observer> Profiler for O {
    const SEES_ALL: bool = true;

    #[inline(always)]
    fn accepts(&mut self, brief: &Brief<'_>) -> bool {
        self.skim(brief)
    }
}

/// An observer that declines to skim is offered the chance again within this many instructions.
const MAX_UNSKIMMED: u64 = 1024;

impl Machine {
    /// Interprets until `until` instructions have retired in all.
    pub(crate) fn interpret(&mut self, until: u64, profiler: &mut impl Profiler) -> Halt {
        self.repeat(until, |machine| match machine.run_chain(until, profiler)? {
            Stop::Edge => Continue(()),
            Stop::Profiler => Break(Halt::Profiled),
            Stop::Undone => machine.observe_window(machine.cpu.retired + 1, &mut ()),
        })
    }

    /// Like [`Self::interpret`], but shows `observer` every instruction.
    pub(crate) fn observe<O: Observer>(&mut self, until: u64, observer: &mut O) -> Halt {
        if O::SKIMS {
            self.skim(until, observer)
        } else {
            self.repeat(until, |machine| machine.observe_window(until, observer))
        }
    }

    fn skim(&mut self, until: u64, observer: &mut impl Observer) -> Halt {
        let mut unskimmed = 1;
        self.repeat(until, |machine| {
            let start = machine.cpu.retired;
            if machine.run_chain(until, observer)? == Stop::Edge {
                return Continue(());
            }
            // A chain that ends at once is wasted, so each makes the wait for the next longer.
            let now = machine.cpu.retired;
            unskimmed = if now == start { MAX_UNSKIMMED.min(2 * unskimmed) } else { 1 };
            machine.observe_window(until.min(now + unskimmed), observer)
        })
    }

    #[inline(always)]
    fn run_chain(&mut self, until: u64, profiler: &mut impl Profiler) -> ControlFlow<Halt, Stop> {
        let Machine { cpu, memory, code, .. } = self;
        match code.reach(cpu.pc, memory) {
            Ok((window, targets)) => {
                Continue(chain::run(window, targets, profiler, cpu, memory, until))
            }
            Err(kind) => self.fault(kind).map_continue(|()| Stop::Edge),
        }
    }

    fn repeat(&mut self, until: u64, mut run: impl FnMut(&mut Self) -> ControlFlow<Halt>) -> Halt {
        while self.cpu.retired < until {
            self.forget_changed_code();
            if let Break(halt) = run(self) {
                return halt;
            }
        }
        Halt::Spent
    }

    /// Runs one instruction, and more for as long as they are decoded and in the same window.
    fn observe_window(&mut self, until: u64, observer: &mut impl Observer) -> ControlFlow<Halt> {
        let Machine { cpu, memory, system, code, .. } = self;
        let (start, slots) = match code.reach(cpu.pc, memory) {
            Ok((window, _)) => (window.start, &*window.slots),
            Err(kind) => return self.fault(kind),
        };
        let stopped = |()| Halt::Outcome(Outcome::Stopped);
        let mut pc = cpu.pc;
        let (inst, undone) = loop {
            let Some(inst) = slots.get(Window::index(start, pc)).and_then(Slot::get) else {
                return Continue(());
            };
            observer.before(&State { cpu, memory, system }, *inst).map_break(stopped)?;
            let (operands, old) = ([cpu.reg(inst.rs1), cpu.reg(inst.rs2)], cpu.reg(inst.rd));
            let (next, access) = match dispatch(inst, pc, cpu, memory) {
                Ok(did) => did.outcome(pc),
                Err(undone) => break (*inst, undone),
            };
            (cpu.pc, cpu.retired) = (next, cpu.retired + 1);
            let (inst, call_writes) = (*inst, &[][..]);
            let write = inst.writes().map(|reg| RegisterWrite { reg, old, new: cpu.reg(reg) });
            let step = Step { pc, inst, operands, write, access, call_writes, cpu, memory, system };
            observer.retired(&step).map_break(stopped)?;
            let changes_code = access.is_some_and(|it| it.store && memory.code_has_changed());
            if cpu.retired == until || changes_code {
                return Continue(());
            }
            pc = next;
        };
        match undone {
            Undone::Load(BadAddress { address }) => self.fault(FaultKind::Load { address }),
            Undone::Store(BadAddress { address }) => self.fault(FaultKind::Store { address }),
            Undone::Declined => self.execute_special(inst, observer),
        }
    }

    /// Runs an instruction that needs more than the integer registers and memory.
    #[inline(never)]
    fn execute_special(&mut self, inst: Inst, observer: &mut impl Observer) -> ControlFlow<Halt> {
        let pc = self.cpu.pc;
        let operands @ [rs1, rs2] = [self.cpu.reg(inst.rs1), self.cpu.reg(inst.rs2)];
        let old = self.cpu.reg(inst.rd);
        let inputs = Inputs { rs1, rs2, imm: inst.imm as u32, pc };
        let Effect::System(special) = semantics::effect(&mut Concrete, inst.op, inputs) else {
            unreachable!("`execute` runs every other instruction")
        };
        self.memory.begin_call();
        let access = self.perform(inst, special)?;
        self.cpu.retired += 1;
        if self.exit_status.is_none() {
            self.cpu.pc = pc.wrapping_add(4);
        }
        let Machine { cpu, memory, system, .. } = self;
        let write = inst.writes().map(|reg| RegisterWrite { reg, old, new: cpu.reg(reg) });
        let call_writes = memory.call_writes();
        let step = Step { pc, inst, operands, write, access, call_writes, cpu, memory, system };
        let flow = observer.retired(&step);
        match self.exit_status {
            Some(status) => Break(Halt::Outcome(Outcome::Exited(status))),
            None => flow.map_break(|()| Halt::Outcome(Outcome::Stopped)),
        }
    }

    fn perform(&mut self, inst: Inst, special: Special) -> ControlFlow<Halt, Option<Access>> {
        let illegal = || FaultKind::Illegal { word: inst.encode() };
        match special {
            // Stores reach instruction fetch at once, so there is nothing to synchronize.
            Special::Nothing | Special::SyncInstructions => {}
            Special::Call | Special::TeachingCall => self.call()?,
            Special::Breakpoint if self.dialect.is_teaching() => {}
            Special::Breakpoint => self.fault(FaultKind::Breakpoint)?,
            Special::TrapReturn => self.fault(illegal())?,
            Special::Csr => {
                let rs1 = self.cpu.reg(inst.rs1);
                let only_reads = |&old: &u32| semantics::csr_write(inst, rs1, old).is_none();
                match self.cpu.csr(Csr(inst.imm as u16)).filter(only_reads) {
                    Some(value) => self.cpu.set_reg(inst.rd, value),
                    None => self.fault(illegal())?,
                }
            }
            Special::Vector => match self.cpu.execute_vector(inst, &mut self.memory) {
                Ok(access) => return Continue(access),
                Err(kind) => self.fault(kind)?,
            },
        }
        Continue(None)
    }

    fn call(&mut self) -> ControlFlow<Halt> {
        match self.system.call(&mut self.cpu, &mut self.memory) {
            Ok(served) => self.heed(served),
            Err(error) => self.fault(FaultKind::Call(error)),
        }
    }

    /// Acts on what the system said after a call.
    fn heed(&mut self, served: Served) -> ControlFlow<Halt> {
        match served {
            Served::Continue => Continue(()),
            Served::Exit(status) => {
                self.exit_status = Some(status);
                Continue(())
            }
            Served::Waiting => Break(Halt::Waiting),
            Served::Blocked => Break(Halt::Outcome(Outcome::Blocked)),
            Served::OutputLimit => Break(Halt::Outcome(Outcome::Limit(Limit::Output))),
            Served::ClosedPipe => Break(Halt::Outcome(Outcome::ClosedPipe)),
        }
    }

    #[cold]
    fn fault(&self, kind: FaultKind) -> ControlFlow<Halt> {
        Break(Halt::Outcome(Outcome::Faulted(Fault { pc: self.cpu.pc, kind })))
    }
}
