//! Loads that poll a device. Until the device can next change, translated code is given the answer
//! that it had before, which spares moving the guest's state to the interpreter and back.

use rvkit_isa::{Address, Class, Reg};
use smallvec::SmallVec;

use super::scratch::Scratch;
use crate::engine::{Guest, Halt};

/// A loop that polls more registers than this goes to the devices each time.
const MAX_POLLS: usize = 4;

/// The polls since the interpreter last did anything else.
#[derive(Default)]
pub struct Polls(SmallVec<[Poll; MAX_POLLS]>);

struct Poll {
    pc: Address,
    next: Address,
    /// The register that gives the address, and the one that is loaded, each with its value.
    base: (Reg, u64),
    result: (Reg, u64),
    /// The step at which that may no longer be so.
    expiry: u64,
}

impl Polls {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Has the interpreter take a step, which is remembered if it is a poll.
    pub fn step(&mut self, guest: &mut Guest) -> Halt {
        let pc = guest.cpu.pc;
        let is_plain = |reg: Reg| ![Reg::ZERO, Reg::GP].contains(&reg) && !reg.is_float();
        let load =
            guest.code.find_quickly(pc).and_then(|index| guest.code.slots()[index].get().copied());
        let load = load.filter(|inst| inst.op.class() == Class::Load && is_plain(inst.rd));
        let load = load.map(|inst| (inst, guest.cpu.value(inst.rs1)));
        let is_event_due = guest.horizon() <= guest.cpu.retired;
        guest.system.take_load_expiry();
        let halt = guest.observe(guest.cpu.retired + 1, &mut ());
        let (cpu, expiry) = (&guest.cpu, guest.system.take_load_expiry());
        match load
            .filter(|(inst, _)| cpu.pc == inst.next(pc) && cpu.cycles() <= expiry && !is_event_due)
        {
            Some((inst, base)) => {
                self.0.retain(|poll| poll.pc != pc);
                self.0.truncate(MAX_POLLS - 1);
                let (base, result) = ((inst.rs1, base), (inst.rd, cpu.value(inst.rd)));
                self.0.push(Poll { pc, next: cpu.pc, base, result, expiry: expiry - cpu.idle });
            }
            None => self.clear(),
        }
        halt
    }

    /// Runs the instruction at the scratch page's pc, which is the step `now`, if it repeats a
    /// poll.
    #[inline]
    pub fn repeat(&self, scratch: &mut Scratch, now: u64) -> Option<()> {
        let poll = self.0.iter().find(|poll| poll.pc == scratch.pc)?;
        if now >= poll.expiry || scratch.registers[poll.base.0.index()] != poll.base.1 {
            return None;
        }
        (scratch.registers[poll.result.0.index()], scratch.pc) = (poll.result.1, poll.next);
        Some(())
    }
}
