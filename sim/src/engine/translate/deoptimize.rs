//! Finding out, by replay, which instruction translated code failed at.
//!
//! Translated code is exact wherever it hands back control, and nowhere between. So when it faults,
//! the machine goes back to its last checkpoint, runs to just before the fault, and interprets from
//! there. The instruction that is to blame is from then on left to the interpreter.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use rvkit_isa::float::{NAN_BOX, Precision};
use rvkit_isa::semantics::Effect;
use rvkit_isa::{Address, Class, Inst};

use super::Translator;
use super::dispatch::Deoptimized;
use super::region::MAX_UNWRAPPED_OFFSET;
use crate::engine::{Guest, Halt};
use crate::hart::{Access, Cause, Trap};
use crate::memory::Perms;
use crate::observer::{Observer, State};
use crate::outcome::Outcome;

/// An instruction that translated code cannot run as the guest needs.
pub struct Culprit {
    pub pc: Address,
    pub step: u64,
}

/// Whether there is known to be a culprit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    Fault,
    None,
}

impl Translator {
    /// Interprets the steps in doubt, from the first, as far as the one that explains the fault.
    pub fn explain(&mut self, guest: &mut Guest, Deoptimized { steps, .. }: &Deoptimized) -> Halt {
        let (halt, culprit) = loop {
            match self.look_for_culprit(guest, steps.end, Evidence::Fault) {
                // A call in a replay waits for nothing but a look at the clock.
                (Halt::Waiting, _) => {}
                found => break found,
            }
        };
        match culprit {
            Some(Culprit { pc, .. }) => self.blame(guest, pc),
            // The interpreter is right, so a fault of the translator's own costs only speed.
            None => {
                self.stats.unexplained_faults += 1;
                self.is_unavailable = true;
            }
        }
        halt
    }

    /// Leaves the instruction at `pc` to the interpreter from now on.
    pub fn blame(&mut self, guest: &mut Guest, pc: Address) {
        self.translated.remove(&pc);
        guest.code.exceptional.insert(pc);
        self.invalidate();
    }

    /// Interprets up to the step `until`, or to a culprit. A device has seen nothing of that one.
    pub fn look_for_culprit(
        &self,
        guest: &mut Guest,
        until: u64,
        evidence: Evidence,
    ) -> (Halt, Option<Culprit>) {
        let mut suspects = Suspects { translated: &self.translated, evidence, found: None };
        match guest.observe(until, &mut suspects) {
            Halt::Outcome(Outcome::Stopped) => (Halt::Spent, suspects.found),
            halt @ Halt::Outcome(Outcome::Faulted(_)) => {
                _ = suspects.accuse(guest.cpu.pc, guest.cpu.retired);
                (halt, suspects.found)
            }
            halt => (halt, None),
        }
    }
}

/// Stops at a culprit.
struct Suspects<'a> {
    translated: &'a FxHashSet<Address>,
    evidence: Evidence,
    found: Option<Culprit>,
}

impl Suspects<'_> {
    fn accuse(&mut self, pc: Address, step: u64) -> ControlFlow<()> {
        self.found = self.translated.contains(&pc).then_some(Culprit { pc, step });
        if self.found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Observer for Suspects<'_> {
    fn before(&mut self, state: &State<'_>, inst: Inst) -> ControlFlow<()> {
        // An offset that was folded into an address near either end may have needed to wrap.
        let is_near_an_end = |access: Access| {
            access.address.wrapping_add(MAX_UNWRAPPED_OFFSET) < 2 * MAX_UNWRAPPED_OFFSET
        };
        let may_have_wrapped = self.evidence == Evidence::Fault
            && state.cpu.intended_access(inst).is_some_and(is_near_an_end);
        match may_have_wrapped || is_beyond_translated_code(state, inst) {
            true => self.accuse(state.cpu.pc, state.cpu.retired),
            false => ControlFlow::Continue(()),
        }
    }

    fn trapped(&mut self, state: &State<'_>, trap: &Trap) -> ControlFlow<()> {
        match trap.cause {
            Cause::Exception(_) => self.accuse(trap.pc, state.cpu.retired - 1),
            Cause::Interrupt(_) => ControlFlow::Continue(()),
        }
    }
}

fn is_beyond_translated_code(State { cpu, memory, .. }: &State<'_>, inst: Inst) -> bool {
    match inst.op.class() {
        class @ (Class::Load | Class::Store | Class::Atomic) => {
            let offset = if class == Class::Atomic { 0 } else { inst.imm };
            let base = Address::try_from(cpu.value(inst.rs1)).ok();
            let access = base
                .and_then(|base| base.checked_add_signed(offset))
                .and(cpu.intended_access(inst));
            !access.is_some_and(|it| {
                memory.is_directly_accessible(
                    it.address,
                    it.size,
                    if it.store { Perms::W } else { Perms::R },
                )
            })
        }
        Class::Jump => {
            matches!(cpu.intended_effect(inst), Effect::Jump { target } if cpu.xlen().address(target).is_none())
        }
        Class::Float(precision, operation)
            if operation.source(precision) == Some(Precision::Single) =>
        {
            inst.reads().iter().any(|reg| cpu.value(reg) & NAN_BOX != NAN_BOX)
        }
        _ => false,
    }
}
