//! Calls and returns, and what the calling convention asks of them.

use std::rc::Rc;

use rvkit_isa::float::NAN_BOX;
use rvkit_isa::{Class, Inst, Op, Reg, RegSet};
use rvkit_sim::{FastStep, Step};

use super::calls::{MAX_CALLS, Values};
use super::code::Author;
use super::routines::{is_ret, is_standard_call};
use super::tag::{Origin, Tag};
use super::{Call, CallStack, ProblemKind, RaChange, Tracker};

/// What a call may overwrite, apart from `ra` and its results.
const SCRATCH: RegSet = RegSet::CALLER_SAVED.without(Reg::RA).without(Reg::A0).without(Reg::A1);

const FLOAT_SCRATCH: RegSet = RegSet::FLOAT_CALLER_SAVED.without(Reg::FA0).without(Reg::FA1);

/// Coroutines beyond this many lose their call stacks.
const MAX_SUSPENDED: usize = 1024;
/// How much of a frame is searched for a saved register.
const MAX_SEARCHED_BYTES: u32 = 1 << 16;

impl Tracker {
    pub(super) fn jump(&mut self, step: &Step) {
        let fast = &step.fast();
        if self.is_return(fast) {
            return self.leave(step);
        }
        self.depend_on(step, step.inst.rs1);
        if let Some(allocator) = self.code.allocator(fast.next) {
            let depth = self.calls.depth() + usize::from(self.is_call(fast));
            self.enter_allocator(step, allocator, depth);
        }
        self.link(fast);
    }

    /// Follows a jump, unless it may have a problem or concerns an allocator.
    #[inline(always)]
    pub(super) fn fast_jump(&mut self, step: &FastStep) -> bool {
        if self.is_return(step) {
            return self.fast_return(step.pc, step.next, step.registers);
        }
        let is_plain = self.code.allocator(step.next).is_none();
        if is_plain {
            self.link(step);
        }
        is_plain
    }

    #[inline(always)]
    fn is_return(&self, step: &FastStep) -> bool {
        let (Inst { op, rd, .. }, call) = (step.inst, self.calls.top());
        if op != Op::Jalr {
            return false;
        }
        if rd == Reg::ZERO && (is_ret(step.inst) || call.is_ended_by(step.next, step.registers)) {
            return true;
        }
        // Hand-written code may return through any register, with a wrong `sp` or a stray link.
        step.next == call.link()
            && call.site != 0
            && self.code.author(step.pc) == Author::Hand
            && (rd != Reg::RA || !self.code.starts_routine(step.next))
    }

    /// `la ra, next` and then a jump is a call too.
    #[inline(always)]
    fn is_call(&self, step: &FastStep) -> bool {
        let links_by_hand =
            || step.reg(Reg::RA) == step.inst.next(step.pc) && self.calls.writer(Reg::RA).is_some();
        is_standard_call(step.inst) || step.inst.rd == Reg::ZERO && links_by_hand()
    }

    /// Follows a jump that is no return.
    #[inline(always)]
    fn link(&mut self, step: &FastStep) {
        if step.inst.rd != Reg::ZERO {
            self.write(step, Tag::PLAIN);
        }
        if self.is_call(step) {
            self.calls.push(step.pc, step.next, step.registers);
        } else if step.inst.rd == Reg::ZERO && self.code.starts_routine(step.next) {
            self.calls.top_mut().has_tail_called = true;
        }
    }

    #[inline(never)]
    fn fast_return(&mut self, pc: u32, target: u32, registers: &Values) -> bool {
        let call = self.calls.top();
        let is_plain = call.site != 0
            && call.is_ended_by(target, registers)
            && (changed::<{ RegSet::CALLEE_SAVED.0 }>(&call.integers.values, registers)
                - self.code.reserved)
                .is_empty()
            && !self.has_changed_floats(registers)
            && !self.allocations.is_inside_allocator()
            && !self.code.ends_routine(call.site);
        if is_plain {
            self.clobber(pc, registers);
            self.calls.pop();
        }
        is_plain
    }

    fn leave(&mut self, step: &Step) {
        let registers = step.cpu.registers();
        if !self.calls.top().is_ended_by(step.cpu.pc, registers) && !self.leave_irregularly(step) {
            return;
        }
        let site = self.calls.top().site;
        if site != 0 {
            self.check_restored(step);
            self.clobber(step.pc, registers);
            self.leave_allocator(step);
        }
        self.calls.pop();
        if step.inst.rd != Reg::ZERO {
            self.write(&step.fast(), Tag::PLAIN);
        }
        self.check_fall_through(step, site);
    }

    /// Checks that `last`, whose successor is about to run, is not the end of a called routine.
    pub(super) fn check_fall_through(&mut self, step: &Step, last: u32) {
        let Call { site, entry, .. } = *self.calls.top();
        if self.code.ends_routine(last) && site != 0 && !self.code.may_be_jump(site) {
            let kind = ProblemKind::FallThrough { entry, next: step.cpu.pc };
            self.report(step, kind, Some(last).filter(|&last| last != step.pc));
        }
    }

    /// Unsets the registers that the caller may not rely on, after the return at `pc`.
    #[inline(always)]
    fn clobber(&mut self, pc: u32, now: &Values) {
        let call @ &Call { site, entry, .. } = self.calls.top();
        let before = &call.integers.values;
        let origin = match self.code.author(site) {
            Author::Hand => Origin::MayClobber,
            _ if self.calls.spans_collection(self.calls.depth()) => return,
            Author::Compiler if self.code.author(pc) != Author::Runtime => Origin::Clobber,
            _ => return,
        };
        let by_hand = origin == Origin::MayClobber;
        let loses_a1 = by_hand && self.code.ignores_a1(entry, pc);
        let scratch = if loses_a1 { SCRATCH.with(Reg::A1) } else { SCRATCH } - self.code.reserved;
        let tag = Tag::unset(origin, self.code.site(site));
        let lost = if by_hand { scratch } else { scratch & changed::<{ SCRATCH.0 }>(before, now) };
        for (held, bit) in self.registers[..32].iter_mut().zip(&BITS) {
            let is_lost = (lost.0 as u32 & bit != 0) & (*held != Tag::NEVER_SET);
            *held = if is_lost { tag } else { *held };
        }
        if self.calls.has_floats {
            for reg in FLOAT_SCRATCH.iter() {
                let held = &mut self.registers[reg.index()];
                if (by_hand || call.register(reg) != now[reg.index()]) && *held != Tag::NEVER_SET {
                    *held = tag;
                }
            }
        }
    }

    #[inline(always)]
    fn has_changed_floats(&self, now: &Values) -> bool {
        self.calls.has_floats
            && RegSet::FLOAT_CALLEE_SAVED.iter().any(|it| !self.is_restored(it, now))
    }

    /// Whether the innermost routine has left a callee-saved register as the convention asks.
    fn is_restored(&self, reg: Reg, now: &Values) -> bool {
        let call = self.calls.top();
        let (given, returned) = (call.register(reg), now[reg.index()]);
        // Saving with `fsw` keeps only a single, which is all that the register need have held.
        let is_single = given >> 32 == 0 || self.code.saved_float_bytes == 4;
        let is_soft_float =
            self.code.saved_float_bytes == 0 && self.code.author(call.entry) != Author::Hand;
        given == returned
            || reg.is_float() && (is_soft_float || is_single && returned == given | NAN_BOX)
    }

    /// Deals with a `ret` that has the wrong target or the wrong `sp`, and says whether it ends
    /// the innermost call.
    #[cold]
    fn leave_irregularly(&mut self, step: &Step) -> bool {
        let (call, target, sp) = (self.calls.top(), step.cpu.pc, step.cpu.reg(Reg::SP));
        let (entry, expected, given) = (call.entry, call.link(), call.sp());
        let sp_writer = self.calls.writer(Reg::SP);
        // `jal` written for `j` leaves calls that never return.
        let outer = |call: &&Call| call.sp() <= sp;
        let ends = |call: &Call| call.is_ended_by(target, step.cpu.registers());
        let skipped = self.calls.iter().take_while(outer).position(ends);
        if let Some(skipped) = skipped.filter(|_| target != expected || call.took_sp) {
            (0..skipped).for_each(|_| self.calls.merge_into_caller());
            return true;
        }
        if call.took_sp && sp != given && self.is_stack_switch(target, sp) {
            self.switch_stacks(step);
            return false;
        }
        if call.site == 0 && (target == expected || !self.calls.is_complete()) {
            return true;
        }
        if sp != given && sp_writer.is_some() && call.site != 0 {
            self.report(
                step,
                ProblemKind::NotRestored {
                    entry,
                    reg: Reg::SP,
                    given: given.into(),
                    returned: sp.into(),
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

    fn blame_ra(&self, step: &Step) -> (RaChange, Option<u32>) {
        let call = self.calls.top();
        let writer = self.calls.writer(Reg::RA);
        let class =
            writer.and_then(|pc| self.code.decoder.at(step.memory, pc)).map(|inst| inst.op.class());
        // The slot has been given back by now, but its last writer is still on record.
        let store = self.slot_writers.get(call.ra_slot);
        let stores_another =
            self.code.decoder.at(step.memory, store).is_none_or(|inst| inst.rs2 != Reg::RA);
        match class {
            Some(Class::Jump) => (RaChange::Call, writer),
            Some(Class::Load) if store != 0 && stores_another => {
                (RaChange::SlotOverwritten, Some(store))
            }
            _ => (RaChange::Written, writer),
        }
    }

    fn check_restored(&mut self, step: &Step) {
        if self.calls.spans_collection(self.calls.depth()) {
            return;
        }
        let call = self.calls.top();
        let saved = self.code.preserved() | RegSet::FLOAT_CALLEE_SAVED;
        let mut changed = saved.iter().filter(|&reg| !self.is_restored(reg, step.cpu.registers()));
        // What an inner call changed has been reported there.
        let Some((reg, writer)) = changed.find_map(|reg| Some((reg, self.calls.writer(reg)?)))
        else {
            return;
        };
        let (entry, given, returned) = (call.entry, call.register(reg), step.cpu.value(reg));
        let kind = |was_saved| ProblemKind::NotRestored { entry, reg, given, returned, was_saved };
        // The search is slow, and a runtime's routines break this rule all the time.
        if !self.would_report(&kind(false), step.pc) {
            return;
        }
        let top = call.sp();
        let was_saved = (top.saturating_sub(MAX_SEARCHED_BYTES)..top).step_by(4).any(|slot| {
            let store = self.slot_writers.get(slot);
            let saves =
                || self.code.decoder.at(step.memory, store).is_some_and(|inst| inst.rs2 == reg);
            (entry..step.pc).contains(&store) && saves()
        });
        self.record(step, kind(was_saved), Some(writer));
    }

    /// Whether a return to `target` with another `sp` may be `longjmp` or a switch of coroutines.
    /// One that leads back to a caller, on a stack that no coroutine has, has only lost `sp`.
    fn is_stack_switch(&self, target: u32, sp: u32) -> bool {
        let stacks = std::iter::once(&self.calls).chain(self.suspended.values());
        let mut calls = stacks.flat_map(CallStack::iter);
        self.suspended.contains_key(&sp)
            || !calls.any(|call| call.site != 0 && call.link() == target)
    }

    /// Follows `longjmp` to the call that it resumes, or a coroutine switch to the other stack.
    fn switch_stacks(&mut self, step: &Step) {
        let sp = step.cpu.reg(Reg::SP);
        let outer = self.calls.iter().take_while(|call| call.site != 0 && call.sp() <= sp);
        if let Some(abandoned) = outer.enumerate().filter(|(_, call)| call.sp() == sp).last() {
            (0..=abandoned.0).for_each(|_| self.calls.pop());
            return;
        }
        let stacks = Rc::make_mut(&mut self.suspended);
        let resumed = stacks
            .remove(&sp)
            .unwrap_or_else(|| CallStack::new(step.cpu.pc, step.cpu.registers(), 2));
        let left = std::mem::replace(&mut self.calls, resumed);
        self.calls.has_floats = left.has_floats;
        self.calls.adopt_writes(&left);
        let kept: usize = stacks.values().map(CallStack::remembered).sum();
        if stacks.len() < MAX_SUSPENDED && kept < MAX_CALLS {
            stacks.insert(left.top().sp(), left);
        }
        if self.code.is_graded && self.calls.top().site != 0 {
            self.check_restored(step);
        }
        self.calls.pop();
        self.locate_sp(sp);
    }
}

/// Each register's bit in a [`RegSet`]. With this table, a loop over the registers is vectorized.
const BITS: [u32; 32] = {
    let (mut bits, mut index) = ([0; 32], 0);
    while index < 32 {
        bits[index] = 1 << index;
        index += 1;
    }
    bits
};

/// Those of the integer registers in `SET` that differ. The set is a constant, so that only its
/// members are compared.
#[inline(always)]
fn changed<const SET: u64>(before: &[u64; 32], now: &Values) -> RegSet {
    let mut changed = RegSet::EMPTY;
    // The optimizer does not unroll a loop of this.
    macro_rules! each {
        ($($index:literal)*) => {
            $(if SET >> $index & 1 != 0 && before[$index] != now[$index] {
                // A branch is cheaper than working out the bit, as few registers differ.
                std::hint::cold_path();
                changed.0 |= 1 << $index;
            })*
        };
    }
    each!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
    changed
}
