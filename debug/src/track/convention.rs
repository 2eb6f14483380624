//! Calls and returns, and what the calling convention asks of them.

use std::rc::Rc;

use rvkit_isa::{Class, Inst, Op, Reg, RegSet};
use rvkit_sim::Step;

use super::code::Author;
use super::tag::{Origin, Tag};
use super::{Call, CallStack, ProblemKind, RaChange, Tracker};
use crate::program::instruction;

/// What a call may overwrite, apart from `ra` and its results.
const SCRATCH: RegSet = RegSet::CALLER_SAVED.without(Reg::RA).without(Reg::A0).without(Reg::A1);

/// Coroutines beyond this many lose their call stacks.
const MAX_PARKED: usize = 1024;
/// How much of a frame is searched for a saved register.
const MAX_SEARCHED_BYTES: u32 = 1 << 16;

impl Tracker {
    #[inline]
    pub(super) fn jump(&mut self, step: &Step) {
        let Inst { op, rd, rs1, .. } = step.inst;
        let (target, next) = (step.cpu.pc, step.pc.wrapping_add(4));
        let is_indirect = op == Op::Jalr && rd == Reg::ZERO;
        if is_indirect && (rs1 == Reg::RA || self.returns_from(self.calls.top(), step)) {
            return self.leave(step);
        }
        self.depend_on(step, rs1);
        self.write(step, Tag::PLAIN);
        // `la ra, next` and then a jump is a call too.
        let links_by_hand =
            || step.cpu.reg(Reg::RA) == next && self.calls.top().writer(Reg::RA).is_some();
        let is_call = rd == Reg::RA || rd == Reg::ZERO && links_by_hand();
        if let Some(allocator) = self.code.allocator(target) {
            self.enter_allocator(step, allocator, self.calls.depth() + usize::from(is_call));
        }
        if is_call {
            self.calls.push(step.pc, target, step.cpu.registers());
        }
    }

    /// Whether the jump that has just run is a proper return from `call`.
    #[inline]
    fn returns_from(&self, call: &Call, step: &Step) -> bool {
        step.cpu.pc == call.register(Reg::RA) && step.cpu.reg(Reg::SP) == call.register(Reg::SP)
    }

    #[inline]
    fn leave(&mut self, step: &Step) {
        if !self.returns_from(self.calls.top(), step) && !self.leave_irregularly(step) {
            return;
        }
        let call = self.calls.top();
        let site = call.site;
        if site == 0 {
            return self.calls.pop();
        }
        let (before, now) = (&call.registers, step.cpu.registers());
        let changed = differences(before, now);
        let clobbered = match (self.code.author(site), self.code.author(step.pc)) {
            (Author::Hand, _) if self.code.ignores_a1(call.entry, step.pc) => SCRATCH.with(Reg::A1),
            (Author::Hand, _) => SCRATCH,
            (Author::Compiler, Author::Hand | Author::Compiler) => changed & SCRATCH,
            _ => RegSet::EMPTY,
        };
        let preserved = RegSet::CALLEE_SAVED - self.code.reserved;
        if !(changed & preserved).is_empty() {
            self.check_restored(step, changed & preserved);
        }
        let origin = if self.code.author(site) == Author::Hand {
            Origin::MayClobber
        } else {
            Origin::Clobber
        };
        let (tag, clobbered) =
            (Tag::unset(origin, self.code.site(site)), clobbered - self.code.reserved);
        for (held, bit) in self.registers.iter_mut().zip(BITS) {
            let is_lost = (clobbered.0 & bit != 0) & (*held != Tag::unset(Origin::Start, 0));
            *held = if is_lost { tag } else { *held };
        }
        self.leave_allocator(step);
        self.calls.pop();
    }

    /// Deals with a `ret` that has the wrong target or the wrong `sp`, and says whether it ends
    /// the innermost call.
    #[cold]
    fn leave_irregularly(&mut self, step: &Step) -> bool {
        let (call, target, sp) = (self.calls.top(), step.cpu.pc, step.cpu.reg(Reg::SP));
        let (entry, expected, given) = (call.entry, call.register(Reg::RA), call.register(Reg::SP));
        let sp_writer = call.writer(Reg::SP);
        if call.took_sp && sp != given {
            self.switch_stacks(step);
            return false;
        }
        if call.site == 0 && (target == expected || !self.calls.is_complete()) {
            return true;
        }
        if target != expected {
            // `jal` written for `j` leaves calls that never return.
            let outer = |call: &&Call| call.register(Reg::SP) <= sp;
            let skipped =
                self.calls.iter().take_while(outer).position(|call| self.returns_from(call, step));
            if let Some(skipped) = skipped {
                (0..skipped).for_each(|_| self.merge_into_caller());
                return true;
            }
        }
        if sp != given && sp_writer.is_some() && call.site != 0 {
            self.report(
                step,
                ProblemKind::NotRestored {
                    entry,
                    reg: Reg::SP,
                    given,
                    returned: sp,
                    was_saved: false,
                },
                sp_writer,
            );
        } else if target != expected {
            let (how, cause) = self.blame_ra(step);
            self.report(step, ProblemKind::WrongReturn { entry, target, expected, how }, cause);
        }
        target == expected
    }

    fn merge_into_caller(&mut self) {
        let inner = self.calls.top().writers;
        self.calls.pop();
        for (outer, inner) in self.calls.top_mut().writers.iter_mut().zip(inner) {
            *outer = if inner == 0 { *outer } else { inner };
        }
    }

    fn blame_ra(&self, step: &Step) -> (RaChange, Option<u32>) {
        let call = self.calls.top();
        let writer = call.writer(Reg::RA);
        let class = writer.and_then(|pc| instruction(step.memory, pc)).map(|inst| inst.op.class());
        // The slot has been given back by now, but its last writer is still on record.
        let store = self.slot_writers.get(call.ra_slot);
        let stores_another = instruction(step.memory, store).is_none_or(|inst| inst.rs2 != Reg::RA);
        match class {
            Some(Class::Jump) => (RaChange::Call, writer),
            Some(Class::Load) if store != 0 && stores_another => {
                (RaChange::SlotOverwritten, Some(store))
            }
            _ => (RaChange::Written, writer),
        }
    }

    #[cold]
    fn check_restored(&mut self, step: &Step, changed: RegSet) {
        let call = self.calls.top();
        // What an inner call changed has been reported there.
        let Some((reg, writer)) = changed.iter().find_map(|reg| Some((reg, call.writer(reg)?)))
        else {
            return;
        };
        let given = call.register(reg);
        let top = call.register(Reg::SP);
        let was_saved = (top.saturating_sub(MAX_SEARCHED_BYTES)..top).step_by(4).any(|slot| {
            let store = self.slot_writers.get(slot);
            let saves = || instruction(step.memory, store).is_some_and(|inst| inst.rs2 == reg);
            (call.entry..step.pc).contains(&store) && saves()
        });
        let kind = ProblemKind::NotRestored {
            entry: call.entry,
            reg,
            given,
            returned: step.cpu.reg(reg),
            was_saved,
        };
        self.report(step, kind, Some(writer));
    }

    /// Follows `longjmp` to the call that it resumes, or a coroutine switch to the other stack.
    fn switch_stacks(&mut self, step: &Step) {
        let sp = step.cpu.reg(Reg::SP);
        let outer =
            self.calls.iter().take_while(|call| call.site != 0 && call.register(Reg::SP) <= sp);
        if let Some(abandoned) =
            outer.enumerate().filter(|(_, call)| call.register(Reg::SP) == sp).last()
        {
            (0..=abandoned.0).for_each(|_| self.calls.pop());
            return;
        }
        let parked = Rc::make_mut(&mut self.parked);
        let resumed = parked
            .remove(&sp)
            .unwrap_or_else(|| CallStack::new(step.cpu.pc, step.cpu.registers(), 2));
        let suspended = std::mem::replace(&mut self.calls, resumed);
        if parked.len() < MAX_PARKED {
            parked.insert(suspended.top().register(Reg::SP), suspended);
        }
        self.calls.pop();
        self.locate_sp(sp);
    }
}

/// Each register's bit in a [`RegSet`]. With this table, loops over the registers are vectorized.
const BITS: [u32; 32] = {
    let (mut bits, mut index) = ([0; 32], 0);
    while index < 32 {
        bits[index] = 1 << index;
        index += 1;
    }
    bits
};

#[inline]
fn differences(before: &[u32; 32], now: &[u32; 32]) -> RegSet {
    RegSet(
        (0..32)
            .fold(0, |set, index| set | if before[index] == now[index] { 0 } else { BITS[index] }),
    )
}
