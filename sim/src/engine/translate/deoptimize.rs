//! Finding out, by replay, which instruction translated code failed at.
//!
//! Translated code is exact wherever it hands back control, and nowhere between. So when it faults,
//! the machine goes back to its last checkpoint, runs to just before the fault, and interprets from
//! there. The instruction that is to blame is from then on left to the interpreter.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use rvkit_isa::float::{NAN_BOX, Precision};
use rvkit_isa::semantics::{self, Effect, Inputs, Numbers};
use rvkit_isa::{Address, Class, Inst};

use super::Translator;
use super::dispatch::Deoptimized;
use crate::engine::{Guest, Halt};
use crate::hart::{Cause, Trap};
use crate::memory::Perms;
use crate::observer::{Observer, State};
use crate::outcome::Outcome;

/// An instruction that translated code cannot run as the guest needs.
pub struct Culprit {
    pc: Address,
    pub step: u64,
}

impl Translator {
    /// Interprets the steps in doubt, from the first, as far as the one that explains the fault.
    pub fn explain(&mut self, guest: &mut Guest, Deoptimized { steps }: &Deoptimized) -> Halt {
        let (halt, culprit) = loop {
            match self.look_for_culprit(guest, steps.end) {
                // A call in a replay waits for nothing but a look at the clock.
                (Halt::Waiting, _) => {}
                found => break found,
            }
        };
        match culprit {
            Some(Culprit { pc, .. }) => {
                self.translated.remove(&pc);
                guest.code.exceptional.insert(pc);
                self.invalidate();
            }
            // The interpreter is right, so a fault of the translator's own costs only speed.
            None => {
                self.stats.unexplained_faults += 1;
                self.is_unavailable = true;
            }
        }
        halt
    }

    /// Interprets up to the step `until`, or to a culprit. A device has seen nothing of that one.
    pub fn look_for_culprit(&self, guest: &mut Guest, until: u64) -> (Halt, Option<Culprit>) {
        let mut suspects = Suspects { translated: &self.translated, found: None };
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
        match is_beyond_translated_code(state, inst) {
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
    let (xlen, rs1) = (cpu.xlen(), cpu.value(inst.rs1));
    let inputs = Inputs { rs1, rs2: 0, imm: xlen.truncate(inst.imm as u64), pc: cpu.pc.into() };
    match semantics::effect(&mut Numbers(xlen), inst.op, inputs) {
        Effect::Load { width, .. } | Effect::Store { width, .. } | Effect::Atomic { width, .. } => {
            let offset = if inst.op.class() == Class::Atomic { 0 } else { inst.imm };
            let address = Address::try_from(rs1).ok().and_then(|base| base.checked_add_signed(offset));
            let wanted = if cpu.intended_access(inst).is_some_and(|it| it.store) { Perms::W } else { Perms::R };
            !address.is_some_and(|address| memory.is_directly_accessible(address, width.bytes(), wanted))
        }
        Effect::Jump { target } => xlen.address(target).is_none(),
        Effect::Float(precision, operation) if operation.source(precision) == Some(Precision::Single) => {
            inst.reads().iter().any(|reg| cpu.value(reg) & NAN_BOX != NAN_BOX)
        }
        _ => false,
    }
}
