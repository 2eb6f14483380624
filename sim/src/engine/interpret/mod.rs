//! The interpreter: it carries out the effects that `isa` gives for predecoded instructions.
//!
//! `execute` runs one instruction. This file drives it a step at a time for an observer, and sees to
//! all that is rare. `chain` drives it as fast as it can when nobody watches, or the observer has a fast path.

mod chain;
mod execute;

use std::ops::ControlFlow::{self, Break, Continue};

use rvkit_isa::semantics::System as Special;
use rvkit_isa::{Address, Inst};

use super::code::{Code, Slot};
use super::{Guest, Halt};
use crate::hart::{Access, Fault, FaultKind, Illegal};
use crate::observer::{FastStep, Observer, RegisterWrite, State, Step};
use crate::outcome::{Limit, Outcome};
use crate::system::Served;
use chain::Stop;
use execute::{Unexecuted, execute_any};

/// Sees the jumps and branches, to find hot code.
pub(crate) trait Profiler {
    /// Whether it sees every instruction, through [`Self::accepts`].
    const SEES_ALL: bool = false;

    /// Whether, on RV32 and on RV64, pairs of instructions get handlers. They are much code.
    const FUSES: [bool; 2] = [!Self::SEES_ALL, false];

    /// An instruction that is not accepted ends the chain, to be run again outside it.
    #[inline(always)]
    fn accepts(&mut self, _: &FastStep<'_>) -> bool {
        true
    }

    #[inline(always)]
    fn fell_through(&mut self, _: &Slot) {}

    #[inline(always)]
    fn transfer(&mut self, _: Transfer<'_>, _: &Code) -> ControlFlow<()> {
        Continue(())
    }
}

/// A jump or a taken branch.
pub(crate) struct Transfer<'a> {
    pub inst: Inst,
    pub from: &'a Slot,
    pub to: Address,
    /// The index of the slot that it leads to, if that is known.
    pub target: Option<usize>,
}

/// The profiler of runs that are never translated.
pub(crate) struct Unprofiled;

impl Profiler for Unprofiled {
    const FUSES: [bool; 2] = [true, true];
}

impl<O: Observer> Profiler for O {
    const SEES_ALL: bool = true;

    #[inline(always)]
    fn accepts(&mut self, step: &FastStep<'_>) -> bool {
        self.retired_fast(step)
    }
}

/// An observer that declines its fast path is offered it again within this many instructions.
const MAX_SLOW_STEPS: u64 = 1024;

impl Guest {
    /// Interprets until `until` instructions have retired in all.
    pub(crate) fn interpret(&mut self, until: u64, profiler: &mut impl Profiler) -> Halt {
        self.repeat(until, |guest| match guest.run_chain(until, profiler)? {
            Stop::Edge => Continue(()),
            Stop::Profiler => Break(Halt::Profiled),
            Stop::SlowPath => guest.observe_run(guest.cpu.retired + 1, &mut ()),
        })
    }

    /// Like [`Self::interpret`], but shows `observer` every instruction.
    pub(crate) fn observe<O: Observer>(&mut self, until: u64, observer: &mut O) -> Halt {
        if O::HAS_FAST_PATH {
            self.observe_fast(until, observer)
        } else {
            self.repeat(until, |guest| guest.observe_run(until, observer))
        }
    }

    fn observe_fast(&mut self, until: u64, observer: &mut impl Observer) -> Halt {
        let mut slow_steps = 1;
        self.repeat(until, |guest| {
            let start = guest.cpu.retired;
            if guest.run_chain(until, observer)? == Stop::Edge {
                return Continue(());
            }
            // A chain that ends at once is wasted, so each makes the wait for the next longer.
            let now = guest.cpu.retired;
            slow_steps = if now == start { MAX_SLOW_STEPS.min(2 * slow_steps) } else { 1 };
            guest.observe_run(until.min(now + slow_steps), observer)
        })
    }

    #[inline(always)]
    fn run_chain(&mut self, until: u64, profiler: &mut impl Profiler) -> ControlFlow<Halt, Stop> {
        let Guest { cpu, memory, code, .. } = self;
        match code.reach(cpu.pc, memory, cpu.arch) {
            Ok(_) => Continue(chain::run(code, profiler, cpu, memory, until)),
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

    /// Runs one instruction, and more for as long as they are decoded.
    fn observe_run(&mut self, until: u64, observer: &mut impl Observer) -> ControlFlow<Halt> {
        let Guest { cpu, memory, system, code, .. } = self;
        let mut index = match code.reach(cpu.pc, memory, cpu.arch) {
            Ok(index) => index,
            Err(kind) => return self.fault(kind),
        };
        let stopped = |()| Halt::Outcome(Outcome::Stopped);
        let (inst, unexecuted) = loop {
            let slot = &code.slots()[index];
            let (Some(&inst), pc) = (slot.get(), slot.pc) else { return Continue(()) };
            observer.before(&State { cpu, memory, system }, inst).map_break(stopped)?;
            let (operands, old) = ([cpu.value(inst.rs1), cpu.value(inst.rs2)], cpu.value(inst.rd));
            let (next, access) = match execute_any(slot, cpu, memory) {
                Ok(executed) => executed.next_and_access(slot),
                Err(unexecuted) => break (inst, unexecuted),
            };
            (cpu.pc, cpu.retired) = (next, cpu.retired + 1);
            let call_writes = &[][..];
            let write = inst.writes().map(|reg| RegisterWrite { reg, old, new: cpu.value(reg) });
            let step = Step { pc, inst, operands, write, access, call_writes, cpu, memory, system };
            observer.retired(&step).map_break(stopped)?;
            let changes_code = access.is_some_and(|it| it.store && memory.code_has_changed());
            if cpu.retired == until || changes_code {
                return Continue(());
            }
            index =
                if next == slot.next() { index + 1 } else { code.find_quickly(next).unwrap_or(0) };
        };
        match unexecuted {
            Unexecuted::Fault(kind) => self.fault(kind),
            Unexecuted::System(special) => self.execute_special(inst, special, observer),
            Unexecuted::Uncached => unreachable!("only the fast path declines an access"),
        }
    }

    /// Runs an instruction that needs more than the scalar registers and memory.
    #[inline(never)]
    fn execute_special(
        &mut self,
        inst: Inst,
        special: Special,
        observer: &mut impl Observer,
    ) -> ControlFlow<Halt> {
        let pc = self.cpu.pc;
        let operands = [self.cpu.value(inst.rs1), self.cpu.value(inst.rs2)];
        let old = self.cpu.value(inst.rd);
        self.memory.begin_call();
        let access = self.perform(inst, special)?;
        self.cpu.retired += 1;
        if self.exit_status.is_none() {
            self.cpu.pc = inst.next(pc);
        }
        let Guest { cpu, memory, system, .. } = self;
        let write = inst.writes().map(|reg| RegisterWrite { reg, old, new: cpu.value(reg) });
        let call_writes = memory.call_writes();
        let step = Step { pc, inst, operands, write, access, call_writes, cpu, memory, system };
        let flow = observer.retired(&step);
        match self.exit_status {
            Some(status) => Break(Halt::Outcome(Outcome::Exited(status))),
            None => flow.map_break(|()| Halt::Outcome(Outcome::Stopped)),
        }
    }

    fn perform(&mut self, inst: Inst, special: Special) -> ControlFlow<Halt, Option<Access>> {
        match special {
            // Stores reach instruction fetch at once, so there is nothing to synchronize.
            Special::Nothing | Special::SyncInstructions => {}
            Special::Call => self.call()?,
            Special::Breakpoint if self.cpu.quirks.ignores_ebreak => {}
            Special::Breakpoint => self.fault(FaultKind::Breakpoint)?,
            Special::TrapReturn => self.fault(FaultKind::illegal(inst, Illegal::Privileged))?,
            Special::Csr => {
                if let Err(kind) = self.cpu.execute_csr(inst) {
                    self.fault(kind)?;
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
