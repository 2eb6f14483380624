//! Moving between the interpreter and translated code.
//!
//! A guest call in translated code is a host call. When such code reaches an address that has no
//! translation, it calls [`resume`], which interprets *on top of* the translated frames until the
//! guest function returns or translated code can take over. So a cold callee costs its callers
//! nothing. The frames are unwound only when a slice ends or the host's stack grows deep, and
//! since every guest register is stored before a call, unwinding loses nothing.

use rvkit_isa::Reg;

use super::cache::HostCode;
use super::profile::{HOT, Heat};
use super::trap;
use crate::interpret::{Halt, Unprofiled};
use crate::memory::SCRATCH_BELOW_BASE;
use crate::{Machine, Outcome};

/// How many instructions run between looks at the clock and the interrupt flag.
pub(super) const SLICE: u64 = 1 << 25;

/// Translated code checks its fuel only in loops and at calls, so it is stopped this far before a
/// limit. Only a long chain of returns overruns that, and it is then replayed.
pub(super) const MARGIN: u64 = 1 << 14;

/// How much of the host's stack translated frames may take.
const STACK_ALLOWANCE: usize = 256 << 10;

/// A returned pc that unwinds every translated frame, because no link address is odd.
const UNWIND: u32 = 1;

/// No region has this entry.
const NO_REGION: u32 = 1;

/// The state that translated code shares with Rust. It lies just below guest memory.
#[repr(C)]
pub(super) struct Scratch {
    pub x: [u32; 32],
    pub pc: u32,
    /// The entry of a region that has just left for code that had not run when it was made.
    pub missed_from: u32,
    /// After a stop in a loop, how many instructions may run before every register is right.
    pub inexact_steps: u32,
    /// The instructions left in the slice.
    pub fuel: i64,
    /// Translated code makes no call with the host's stack below this.
    pub stack_limit: usize,
    /// The address of the stub that calls [`resume`].
    pub resume: usize,
    /// Stores to these addresses may change instructions, and are left to the interpreter.
    pub guarded_start: u32,
    pub guarded_len: u32,
    /// Room for the parts of one instruction's result.
    pub operands: [u32; Self::OPERANDS],
    machine: *mut Machine,
}

impl Scratch {
    pub const OPERANDS: usize = 4;
}

/// The slice that is running.
#[derive(Default)]
pub(super) struct Slice {
    /// The step at which fuel runs out.
    end: u64,
    /// The step that must not be passed.
    limit: u64,
    /// The last step, up to `limit`, at which translated code was entered.
    pub last_exact: u64,
    stack_limit: usize,
    /// Why the slice is over, if that is not for want of fuel.
    halt: Option<Halt>,
    has_faulted: bool,
}

/// What the stub that called into Rust is to do next.
enum Next {
    /// Jump to translated code.
    Enter(HostCode),
    /// Return to the caller, which checks that the pc is its link address.
    Return,
    Unwind,
}

impl Machine {
    /// Runs until about step `end`. Returns `None` if translated code faulted.
    pub(super) fn dispatch_slice(&mut self, end: u64, limit: u64) -> Option<Halt> {
        let stack_limit = stack_address().saturating_sub(STACK_ALLOWANCE);
        let last_exact = self.cpu.retired;
        self.translator.slice = Slice { end, limit, last_exact, stack_limit, ..Slice::default() };
        while !self.slice_is_over() {
            self.forget_changed_code();
            if self.translations_are_stale() {
                self.drop_translations();
            }
            // Memory that a system call has forced out of its reservation would soon be again.
            self.translator.is_unavailable |= self.memory.release_abandoned();
            if self.translator.is_unavailable {
                break;
            }
            self.dispatch(false, None);
        }
        let slice = &mut self.translator.slice;
        (!slice.has_faulted).then(|| slice.halt.take().unwrap_or(Halt::Spent))
    }

    fn slice_is_over(&self) -> bool {
        let slice = &self.translator.slice;
        slice.halt.is_some() || slice.has_faulted || self.cpu.retired >= slice.end
    }

    fn must_unwind(&mut self) -> bool {
        self.forget_changed_code();
        self.slice_is_over()
            || self.translations_are_stale()
            || self.memory.has_abandoned()
            || stack_address() < self.translator.slice.stack_limit + trap::STACK_SLACK
    }

    /// Runs until the present guest function returns, if `is_nested`, or all frames must unwind.
    /// `callee` is that function's entry, if it is known.
    fn dispatch(&mut self, is_nested: bool, callee: Option<u32>) -> Next {
        let mut heat = Heat::new(self.engine);
        loop {
            if self.must_unwind() {
                return Next::Unwind;
            }
            let function = heat.function().or(callee.filter(|_| heat.is_outermost()));
            match self.enter_here(function, &mut heat) {
                Some(code) if is_nested && heat.is_outermost() => return Next::Enter(code),
                Some(code) if self.call_translated(code) => heat.note_return(),
                Some(_) => return Next::Unwind,
                None => {
                    let before = self.cpu.retired;
                    let halt = self.interpret(self.translator.slice.end, &mut heat);
                    self.translator.interpreted += self.cpu.retired - before;
                    self.note_halt(halt);
                }
            }
            if std::mem::take(&mut heat.has_returned) && is_nested && !self.must_unwind() {
                return Next::Return;
            }
        }
    }

    /// Counts an arrival at the pc, and gives its translation if it has or now earns one.
    fn enter_here(&mut self, function: Option<u32>, heat: &mut Heat) -> Option<HostCode> {
        let pc = self.cpu.pc;
        if !self.translator.regions.contains_key(&pc) {
            let counts = self.code.slot(pc)?;
            heat.warm(counts);
            if counts.heat.get() < HOT {
                return None;
            }
            // A hot loop in a function that is called often is best translated from the function's
            // entry. The loop gets one of its own only if it then stays hot.
            if let Some(entry) = function.filter(|&entry| entry != pc)
                && !self.translator.regions.contains_key(&entry)
                && self.code.slot(entry).is_some_and(|counts| heat.is_called_often(counts))
            {
                self.translate(entry, 0);
                self.code.slot(pc)?.heat.set(0);
                return None;
            }
        }
        let code = self.translation_at(pc)?;
        // Going back to a checkpoint makes memory sparse again.
        self.translator.is_unavailable |= self.memory.make_flat().is_err();
        self.memory.flat_base().map(|_| code)
    }

    /// Ends a slice that ran out in a loop, by interpreting until every register is right.
    fn settle(&mut self, steps: u64) -> Next {
        let until = self.cpu.retired + steps;
        if until > self.translator.slice.limit {
            // This counts as overrunning the limit, so the state will be discarded.
            self.cpu.retired = until;
            return Next::Unwind;
        }
        match self.interpret(until, &mut Unprofiled) {
            Halt::Outcome(Outcome::Faulted(_)) => self.translator.slice.has_faulted = true,
            // Any other halt is at a system call, and no register is left wrong as far as that.
            halt => self.note_halt(halt),
        }
        Next::Unwind
    }

    /// Runs a vector instruction on the scratch page's state, which spares moving all of it. This
    /// declines whatever might have to unwind: a fault, a write to `gp`, or a store that may hit code.
    fn step_vector(&mut self, state: &mut Scratch) -> Option<()> {
        let inst = self.code.get(state.pc)?;
        if inst.op.vector_shape().is_none()
            || inst.writes() == Some(Reg::GP)
            || state.guarded_len > 0
        {
            return None;
        }
        inst.reads().iter().for_each(|reg| self.cpu.set_reg(reg, state.x[reg.index()]));
        self.cpu.execute_vector(inst, &mut self.memory).ok()?;
        if let Some(rd) = inst.writes() {
            state.x[rd.index()] = self.cpu.reg(rd);
        }
        (state.pc, state.fuel) = (state.pc.wrapping_add(4), state.fuel - 1);
        Some(())
    }

    fn note_halt(&mut self, halt: Halt) {
        if matches!(halt, Halt::Waiting | Halt::Outcome(_)) {
            self.translator.slice.halt = Some(halt);
        }
    }

    /// Returns whether the code returned, as opposed to unwinding.
    fn call_translated(&mut self, code: HostCode) -> bool {
        let base = self.memory.flat_base().expect("`enter_here` made memory flat");
        let cache = self.translator.cache.as_ref().expect("the code came from the cache");
        let (stubs, arena) = (cache.stubs(), cache.arena());
        let scratch = base.wrapping_sub(SCRATCH_BELOW_BASE).cast::<Scratch>();
        // SAFETY: flat memory has a scratch page, and no translated code is running at this level.
        self.hand_over(unsafe { &mut *scratch });
        let machine = std::ptr::from_mut(self);
        // SAFETY: the code is current and was made for flat memory at `base`. It reaches the
        // machine only through `scratch.machine`, while `self` is not otherwise in use; afterwards
        // an enclosing call's pointer is put back. The reservation outlives the call, even if
        // memory abandons it.
        let completed = unsafe {
            let enclosing = std::mem::replace(&mut (*scratch).machine, machine);
            (*scratch).resume = stubs.resume.address();
            let completed = trap::call(stubs.enter, code, base, arena);
            (*scratch).machine = enclosing;
            completed
        };
        if !completed {
            self.translator.slice.has_faulted = true;
            return false;
        }
        // SAFETY: as above, and the translated code has finished with the page.
        let scratch = unsafe { &*scratch };
        // Unwinding starts in Rust, which has the state already.
        if scratch.pc != UNWIND {
            self.take_back(scratch);
        }
        scratch.pc != UNWIND
    }

    fn hand_over(&mut self, scratch: &mut Scratch) {
        let slice = &mut self.translator.slice;
        slice.last_exact = self.cpu.retired;
        let code = self.memory.writable_code();
        // A store that begins up to three bytes early reaches the code too.
        let guarded_start = code.start.saturating_sub(3);
        scratch.x = std::array::from_fn(|index| self.cpu.registers[index] as u32);
        scratch.pc = self.cpu.pc;
        scratch.missed_from = NO_REGION;
        scratch.inexact_steps = 0;
        scratch.fuel = slice.end.wrapping_sub(self.cpu.retired) as i64;
        scratch.stack_limit = slice.stack_limit;
        scratch.guarded_start = guarded_start as u32;
        scratch.guarded_len = (code.end - guarded_start).min(u32::MAX.into()) as u32;
    }

    fn take_back(&mut self, scratch: &Scratch) {
        self.cpu.registers[..32].copy_from_slice(&scratch.x.map(u64::from));
        self.cpu.pc = scratch.pc;
        self.cpu.retired = self.translator.slice.end.wrapping_sub(scratch.fuel as u64);
    }
}

/// Carries on from an address where translated code cannot.
///
/// # Safety
///
/// Only the stubs call this, with the scratch page of the running machine.
pub(super) unsafe extern "C" fn resume(scratch: *mut Scratch) -> Option<HostCode> {
    // SAFETY: the caller's promise is passed on.
    unsafe {
        serve(scratch, |machine, missed_from| {
            if missed_from == NO_REGION {
                return machine.dispatch(true, Some(machine.cpu.pc));
            }
            if !machine.must_unwind() {
                machine.note_miss(missed_from);
            }
            machine.dispatch(true, None)
        })
    }
}

/// Runs one instruction that translated code leaves to the interpreter.
///
/// # Safety
///
/// Only the stubs call this, with the scratch page of the running machine.
pub(super) unsafe extern "C" fn step(scratch: *mut Scratch) -> Option<HostCode> {
    // SAFETY: as in `serve`, and no translated code runs before these are dropped.
    let (machine, state) = unsafe { (&mut *(*scratch).machine, &mut *scratch) };
    if machine.step_vector(state).is_some() {
        return None;
    }
    // SAFETY: the caller's promise is passed on.
    unsafe {
        serve(scratch, |machine, _| {
            if machine.cpu.retired >= machine.translator.slice.limit {
                return Next::Unwind;
            }
            let halt = machine.observe(machine.cpu.retired + 1, &mut ());
            machine.note_halt(halt);
            if machine.must_unwind() { Next::Unwind } else { Next::Return }
        })
    }
}

/// Moves the state into the machine for `work`, and back.
///
/// # Safety
///
/// `scratch` is the scratch page of a machine that is in `call_translated`.
unsafe fn serve(
    scratch: *mut Scratch,
    work: impl FnOnce(&mut Machine, u32) -> Next,
) -> Option<HostCode> {
    // SAFETY: `call_translated` set this pointer, and does not use the machine until it is back.
    let (machine, state) = unsafe { (&mut *(*scratch).machine, &*scratch) };
    machine.take_back(state);
    let next = match state.inexact_steps {
        0 => work(machine, state.missed_from),
        steps => machine.settle(steps.into()),
    };
    // SAFETY: any translated code that `work` ran has finished with the page.
    let scratch = unsafe { &mut *scratch };
    match next {
        Next::Unwind => scratch.pc = UNWIND,
        Next::Enter(_) | Next::Return => machine.hand_over(scratch),
    }
    if let Next::Enter(code) = next { Some(code) } else { None }
}

/// Roughly where the host's stack pointer is.
#[inline(always)]
fn stack_address() -> usize {
    let marker = 0_u8;
    std::hint::black_box(&raw const marker).addr()
}
