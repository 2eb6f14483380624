//! The interpreter: it carries out the effects that `isa` gives for predecoded instructions.
//!
//! `execute` runs one instruction. This file drives it a step at a time for an observer, and
//! `chain` as fast as it can when nobody watches, or the observer has a fast path. `rare` has the
//! instructions that need more than the scalar registers and memory.

mod block;
mod chain;
mod cursor;
mod execute;
mod rare;

use std::ops::ControlFlow::{self, Break, Continue};

use rvkit_isa::{Class, JumpKind, Op};

use super::{Guest, Halt};
use crate::hart::Trap;
use crate::observer::{Observer, RegisterWrite, State, Step};
use crate::outcome::Outcome;
pub use block::{Blocks, Profiler, Span};
use chain::{Stop, Unobserved};
use execute::execute_any;

/// Notes for a profiler what the slow path has done.
#[derive(Default)]
struct SlowStep {
    has_retired: bool,
    /// A trap, or a return from one.
    crossing: Option<JumpKind>,
}

impl Observer for SlowStep {
    #[inline]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let crossing = matches!(step.inst.op, Op::Mret | Op::Uret).then_some(JumpKind::Return);
        *self = Self { has_retired: true, crossing };
        Continue(())
    }

    fn trapped(&mut self, _: &State<'_>, _: &Trap) -> ControlFlow<()> {
        self.crossing = Some(JumpKind::Call);
        Continue(())
    }
}

/// An observer that declines its fast path is offered it again within this many instructions.
const MAX_SLOW_STEPS: u64 = 1024;

impl Guest {
    /// Interprets until `until` steps have been taken in all.
    pub(crate) fn interpret(
        &mut self,
        until: u64,
        mut profiler: Option<&mut (dyn Profiler + '_)>,
    ) -> Halt {
        self.repeat(until, |guest| {
            let (mut slow, mut slow_pc) = (SlowStep::default(), 0);
            let flow = guest.advance(until, &mut slow, |guest, until, slow| {
                match guest.run_chain(
                    until,
                    &mut Unobserved,
                    profiler.as_deref_mut().map(|it| it as _),
                ) {
                    Stop::Edge => Continue(()),
                    Stop::Profiler => Break(Halt::Profiled),
                    Stop::SlowPath => {
                        slow_pc = guest.cpu.pc;
                        guest.observe_run(guest.cpu.retired + 1, slow)
                    }
                }
            });
            let Some(profiler) = &mut profiler else { return flow };
            let (Guest { cpu, code, .. }, mut wish) = (&*guest, Continue(()));
            if let Some(index) = slow.has_retired.then(|| code.find_quickly(slow_pc)).flatten() {
                let slot = &code.slots()[index];
                let has_jumped = slot.inst.op.class() == Class::Jump
                    || slot.inst.op.class() == Class::Branch && cpu.pc != slot.next();
                let (spans, jump) =
                    (&[Span { first: index as u32, len: 1 }], has_jumped.then_some(cpu.pc));
                wish = profiler.ran(&Blocks { code, spans, jump, target: None, cpu });
            }
            flow?;
            slow.crossing
                .map_or(wish, |kind| profiler.crossed(kind, cpu.pc))
                .map_break(|()| Halt::Profiled)
        })
    }

    /// Like [`Self::interpret`], but shows `observer` every step.
    pub(crate) fn observe<O: Observer>(&mut self, until: u64, observer: &mut O) -> Halt {
        let mut slow_steps = 1;
        self.repeat(until, |guest| {
            guest.advance(until, observer, |guest, until, observer| {
                // As a constant, this keeps handlers from being compiled for such an observer.
                if const { !O::HAS_FAST_PATH } {
                    return guest.observe_run(until, observer);
                }
                let start = guest.cpu.retired;
                if guest.run_chain(until, observer, None) == Stop::Edge {
                    return Continue(());
                }
                // A chain that ends at once is wasted, so each makes the wait for the next longer.
                let now = guest.cpu.retired;
                slow_steps = if now == start { MAX_SLOW_STEPS.min(2 * slow_steps) } else { 1 };
                guest.observe_run(until.min(now + slow_steps), observer)
            })
        })
    }

    /// Interprets for as long as instructions need nothing but registers and cached pages. No event
    /// may be due before `until`.
    pub(crate) fn interpret_plain_work(&mut self, until: u64) {
        if self.cpu.retired < until {
            self.run_chain(until, &mut Unobserved, None);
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
    fn run_chain(
        &mut self,
        until: u64,
        observer: &mut impl Observer,
        profiler: Option<&mut dyn Profiler>,
    ) -> Stop {
        let Guest { cpu, memory, code, .. } = self;
        match code.reach(cpu.pc, memory, cpu) {
            Ok(_) => chain::run(code, observer, profiler.map(|it| it as _), cpu, memory, until),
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
            if changes_code {
                code.exceptional.insert(pc);
                return Continue(());
            }
            if cpu.retired == until {
                return Continue(());
            }
            index =
                if next == slot.next() { index + 1 } else { code.find_quickly(next).unwrap_or(0) };
        };
        self.execute_rare(inst, unexecuted, observer)
    }
}
