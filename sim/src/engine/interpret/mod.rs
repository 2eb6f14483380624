//! The interpreter: it carries out the effects that `isa` gives for predecoded instructions.
//!
//! `execute` runs one instruction. This file drives it a step at a time for an observer, and `chain`
//! as fast as it can when nobody watches, or the observer has a fast path. `rare` has the
//! instructions that need more than the scalar registers and memory.

mod chain;
mod execute;
mod rare;

use std::ops::ControlFlow::{self, Break, Continue};

use rvkit_isa::{Address, Inst, JumpKind, Op};

use super::code::{Code, Slot};
use super::{Guest, Halt};
use crate::hart::Trap;
use crate::observer::{FastStep, Observer, RegisterWrite, State, Step};
use crate::outcome::Outcome;
use chain::Stop;
use execute::execute_any;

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

    /// A trap, which is like a call, or a return from one has led `to` there.
    fn crossed(&mut self, _: JumpKind, _to: Address) -> ControlFlow<()> {
        Continue(())
    }
}

/// Notes a trap, or a return from one, for a profiler.
struct Crossing(Option<JumpKind>);

impl Observer for Crossing {
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        self.0 = matches!(step.inst.op, Op::Mret | Op::Uret).then_some(JumpKind::Return);
        Continue(())
    }

    fn trapped(&mut self, _: &State<'_>, _: &Trap) -> ControlFlow<()> {
        self.0 = Some(JumpKind::Call);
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
    /// Interprets until `until` steps have been taken in all.
    pub(crate) fn interpret(&mut self, until: u64, profiler: &mut impl Profiler) -> Halt {
        self.repeat(until, |guest| {
            let mut crossing = Crossing(None);
            guest.advance(until, &mut crossing, |guest, until, crossing| {
                match guest.run_chain(until, profiler) {
                    Stop::Edge => Continue(()),
                    Stop::Profiler => Break(Halt::Profiled),
                    Stop::SlowPath => guest.observe_run(guest.cpu.retired + 1, crossing),
                }
            })?;
            let flow = crossing.0.map_or(Continue(()), |kind| profiler.crossed(kind, guest.cpu.pc));
            flow.map_break(|()| Halt::Profiled)
        })
    }

    /// Like [`Self::interpret`], but shows `observer` every step.
    pub(crate) fn observe<O: Observer>(&mut self, until: u64, observer: &mut O) -> Halt {
        let mut slow_steps = 1;
        self.repeat(until, |guest| {
            guest.advance(until, observer, |guest, until, observer| {
                if !O::HAS_FAST_PATH {
                    return guest.observe_run(until, observer);
                }
                let start = guest.cpu.retired;
                if guest.run_chain(until, observer) == Stop::Edge {
                    return Continue(());
                }
                // A chain that ends at once is wasted, so each makes the wait for the next longer.
                let now = guest.cpu.retired;
                slow_steps = if now == start { MAX_SLOW_STEPS.min(2 * slow_steps) } else { 1 };
                guest.observe_run(until.min(now + slow_steps), observer)
            })
        })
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

    /// Sees to an event if one is due, and otherwise lets `run` go as far as the next.
    #[inline(always)]
    fn advance<O: Observer>(
        &mut self,
        until: u64,
        observer: &mut O,
        run: impl FnOnce(&mut Self, u64, &mut O) -> ControlFlow<Halt>,
    ) -> ControlFlow<Halt> {
        match self.horizon() {
            horizon if horizon <= self.cpu.retired => self.attend(observer),
            horizon if !self.cpu.is_restricted() => run(self, until.min(horizon), observer),
            _ if let Some(kind) = self.protection_fault() => self.raise(kind, observer),
            _ => run(self, self.cpu.retired + 1, observer),
        }
    }

    #[inline(always)]
    fn run_chain(&mut self, until: u64, profiler: &mut impl Profiler) -> Stop {
        let Guest { cpu, memory, code, .. } = self;
        match code.reach(cpu.pc, memory, cpu) {
            Ok(_) => chain::run(code, profiler, cpu, memory, until),
            Err(_) => Stop::SlowPath,
        }
    }

    /// Runs one instruction, and more for as long as they are decoded.
    fn observe_run(&mut self, until: u64, observer: &mut impl Observer) -> ControlFlow<Halt> {
        let Guest { cpu, memory, system, code, .. } = self;
        let mut index = match code.reach(cpu.pc, memory, cpu) {
            Ok(index) => index,
            Err(kind) => return self.raise(kind, observer),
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
        self.execute_rare(inst, unexecuted, observer)
    }
}
