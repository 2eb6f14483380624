//! Finding out, by replay, which instruction translated code failed at.
//!
//! Translated code is exact wherever it hands back control, and nowhere between. So when it faults,
//! the machine goes back to its last checkpoint, runs to just before the fault, and interprets from
//! there. The instruction that is to blame is from then on left to the interpreter.

use std::ops::ControlFlow;

use rvkit_isa::float::{NAN_BOX, Precision};
use rvkit_isa::semantics::{self, Effect, Inputs, Numbers};
use rvkit_isa::{Address, Class, Inst};

use super::Translator;
use super::dispatch::Deoptimized;
use crate::engine::{Guest, Halt};
use crate::observer::{Observer, State};
use crate::outcome::Outcome;

impl Translator {
    /// Interprets the steps in doubt, from the first, as far as the one that explains the fault.
    /// That one has not run when this returns.
    pub fn explain(&mut self, guest: &mut Guest, Deoptimized { steps }: &Deoptimized) -> Halt {
        let mut suspects = Suspects { translator: self };
        let halt = loop {
            match guest.observe(steps.end, &mut suspects) {
                // A call in a replay waits for nothing but a look at the clock.
                Halt::Waiting => {}
                halt => break halt,
            }
        };
        match halt {
            Halt::Outcome(Outcome::Stopped | Outcome::Faulted(_)) => {
                self.interpreted.insert(guest.cpu.pc);
                self.invalidate();
            }
            // The interpreter is right, so a fault of the translator's own costs only speed.
            _ => {
                self.stats.unexplained_faults += 1;
                self.is_unavailable = true;
            }
        }
        if halt == Halt::Outcome(Outcome::Stopped) { Halt::Spent } else { halt }
    }
}

/// Stops before an instruction that may well complete, but not in translated code.
struct Suspects<'a> {
    translator: &'a Translator,
}

impl Observer for Suspects<'_> {
    fn before(&mut self, state: &State<'_>, inst: Inst) -> ControlFlow<()> {
        match !self.translator.interpreted.contains(&state.cpu.pc) && is_beyond_translated_code(state, inst) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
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
            !address.is_some_and(|address| memory.is_directly_accessible(address, width.bytes()))
        }
        Effect::Jump { target } => xlen.address(target).is_none(),
        Effect::Float(precision, operation) if operation.source(precision) == Some(Precision::Single) => {
            inst.reads().iter().any(|reg| cpu.value(reg) & NAN_BOX != NAN_BOX)
        }
        _ => false,
    }
}
