//! Trap handlers. One is followed like a call that may come between any two instructions, and
//! that may return to other code than it left.

use std::rc::Rc;

use rvkit_isa::{Reg, RegSet};
use rvkit_sim::{Cause, State, Step, Trap};

use super::calls::Values;
use super::tag::Tag;
use super::{CallStack, ProblemKind, Tracker};

/// Past this many, the code that was left longest ago is forgotten.
const MAX_INTERRUPTED: usize = 64;

/// Code that a trap has left, and that no handler has returned to.
#[derive(Clone)]
pub(super) struct Interrupted {
    trap: Trap,
    handler: u32,
    /// Whether that handler is still running, and has not gone on with another task.
    is_being_handled: bool,
    values: Values,
    tags: [Tag; Reg::SCALARS],
    calls: CallStack,
}

impl Interrupted {
    fn is_interrupt(&self) -> bool {
        matches!(self.trap.cause, Cause::Interrupt(_))
    }

    /// The first register that is not as it was left.
    fn changed(&self, now: &Values) -> Option<Reg> {
        (RegSet::INTEGERS | RegSet::FLOATS)
            .iter()
            .find(|reg| self.values[reg.index()] != now[reg.index()])
    }

    /// Whether a return from a trap, which has just run, goes on with this code. After an
    /// exception, the handler may skip the instruction and give results.
    fn is_resumed_by(&self, step: &Step) -> bool {
        let is_on_own_stack = self.values[Reg::SP.index()] == step.cpu.value(Reg::SP);
        match step.cpu.pc.wrapping_sub(self.trap.pc) {
            0 if self.is_interrupt() => self.changed(step.cpu.registers()).is_none(),
            0 | 2 | 4 => !self.is_interrupt() && is_on_own_stack,
            _ => false,
        }
    }
}

impl Tracker {
    /// The traps whose handlers are running, innermost first, each with its handler's address.
    pub fn traps(&self) -> impl Iterator<Item = (&Trap, u32)> {
        let handled = self.interrupted.iter().rev().filter(|it| it.is_being_handled);
        handled.map(|it| (&it.trap, it.handler))
    }

    pub(super) fn enter_handler(&mut self, State { cpu, .. }: &State, trap: &Trap) {
        let all = Rc::make_mut(&mut self.interrupted);
        all.drain(..all.len().saturating_sub(MAX_INTERRUPTED));
        all.push(Rc::new(Interrupted {
            trap: trap.clone(),
            handler: cpu.pc,
            is_being_handled: true,
            values: *cpu.registers(),
            tags: self.registers,
            calls: self.calls.clone(),
        }));
        self.calls.push(trap.pc, cpu.pc, cpu.registers());
        // A handler must save every register that it uses, set or not, and may do so in a CSR.
        self.registers.iter_mut().filter(|tag| tag.is_unset()).for_each(|tag| *tag = Tag::PLAIN);
    }

    /// Follows `mret` or `uret`.
    pub(super) fn leave_handler(&mut self, step: &Step) {
        // Start-up code enters user mode so, from no trap.
        let Some(own) = self.interrupted.iter().rposition(|it| it.is_being_handled) else { return };
        let (left, now) = (self.interrupted[own].clone(), step.cpu.registers());
        let mut resumed = self.interrupted.iter().rposition(|it| it.is_resumed_by(step));
        if resumed.is_none()
            && left.is_interrupt()
            && left.trap.pc == step.cpu.pc
            && let Some(reg) = left.changed(now)
        {
            let (given, returned) = (left.values[reg.index()], now[reg.index()]);
            let kind = ProblemKind::HandlerChanged { entry: left.handler, reg, given, returned };
            self.report(step, kind, self.calls.writer(reg));
            resumed = Some(own);
        }
        let (all, has_floats) = (Rc::make_mut(&mut self.interrupted), self.calls.has_floats);
        Rc::make_mut(&mut all[own]).is_being_handled = false;
        match resumed.map(|index| Rc::unwrap_or_clone(all.remove(index))) {
            Some(Interrupted { values, tags, calls, .. }) => {
                let kept = (0..Reg::SCALARS).filter(|&index| values[index] == now[index]);
                kept.for_each(|index| self.registers[index] = tags[index]);
                self.calls = calls;
            }
            None => self.calls = CallStack::new(step.cpu.pc, now, 0),
        }
        self.calls.has_floats = has_floats;
        self.locate_sp(step.cpu.reg(Reg::SP));
    }

    /// Whether the stack that `sp` is in may be one of several.
    #[inline]
    pub(super) fn has_other_stacks(&self) -> bool {
        !self.suspended.is_empty() || !self.interrupted.is_empty()
    }
}
