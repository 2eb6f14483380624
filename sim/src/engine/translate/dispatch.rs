//! Moving between the interpreter and translated code.
//!
//! A guest call in translated code is a host call. When such code reaches an address that has no
//! translation, it calls [`resume`], which interprets *on top of* the translated frames until the
//! guest function returns or translated code can take over. So a cold callee costs its callers
//! nothing. The frames are unwound only when a slice ends or the host's stack grows deep, and
//! since every guest register is stored before a call, unwinding loses nothing.

use std::ops::Range;

use rvkit_isa::vector::Shape;
use rvkit_isa::{Address, Class, Reg};

use super::Translator;
use super::deoptimize::{Culprit, Evidence};
use super::passes::ENTRY_FUEL;
use super::polls::Polls;
use super::profile::{HOT, Heat};
use super::scratch::{Helpers, Scratch, compute_float};
use crate::engine::{Guest, Halt};
use crate::hart::Cpu;
use crate::host::{self, HostCode};

/// How much of the host's stack translated frames may take.
const STACK_ALLOWANCE: usize = 256 << 10;

/// Rust unwinds this many bytes before translated code would ask it to, so that the two agree.
const STACK_SLACK: usize = 4096;

/// A returned pc that unwinds every translated frame, because no link address is odd.
const UNWIND: Address = 1;

pub const HELPERS: Helpers = Helpers { resume, step, float: compute_float };

/// Translated code has faulted, and left the guest in no state that is of any use.
pub struct Deoptimized {
    /// The instruction that it failed at is one of these steps.
    pub steps: Range<u64>,
    /// Whether that instruction has been found already, and will not be translated again.
    pub is_explained: bool,
}

/// Runs one slice of a guest's instructions.
pub struct Dispatcher<'a> {
    guest: &'a mut Guest,
    translator: &'a mut Translator,
    /// The step at which the slice ends.
    end: u64,
    /// The step at which translated code last took over, and that at which its fuel would end.
    entered_at: u64,
    fuel_end: u64,
    stack_limit: usize,
    polls: Polls,
    /// Why translated code must not go on, if it must not.
    stop: Option<Stop>,
}

enum Stop {
    Halt(Halt),
    Deoptimized(Deoptimized),
}

/// What the stub that called into Rust is to do next.
enum Next {
    /// Jump to translated code.
    Enter(HostCode),
    /// Return to the caller, which checks that the pc is its link address.
    Return,
    Unwind,
}

impl<'a> Dispatcher<'a> {
    /// Runs to the step `end` exactly, unless the guest halts or translation has to be given up.
    pub fn run(
        guest: &'a mut Guest,
        translator: &'a mut Translator,
        end: u64,
    ) -> Result<Halt, Deoptimized> {
        let stack_limit = stack_address().saturating_sub(STACK_ALLOWANCE);
        let mut dispatcher = Self {
            guest,
            translator,
            end,
            entered_at: 0,
            fuel_end: 0,
            stack_limit,
            polls: Polls::default(),
            stop: None,
        };
        while !dispatcher.is_over() {
            let Self { guest, translator, .. } = &mut dispatcher;
            translator.drop_if_stale(guest);
            if translator.gives_way(guest) {
                break;
            }
            dispatcher.dispatch(false, None);
        }
        match dispatcher.stop {
            None => Ok(Halt::Spent),
            Some(Stop::Halt(halt)) => Ok(halt),
            Some(Stop::Deoptimized(deoptimized)) => Err(deoptimized),
        }
    }

    /// The step that translated code must not pass: the slice's end, or the next event.
    fn next_stop(&self) -> u64 {
        self.end.min(self.guest.horizon()).max(self.guest.cpu.retired)
    }

    fn is_over(&self) -> bool {
        self.stop.is_some() || self.guest.cpu.retired >= self.end
    }

    fn must_unwind(&mut self) -> bool {
        self.is_over()
            || self.translator.is_stale(self.guest)
            || self.guest.memory.has_abandoned()
            || self.guest.memory.is_flat() && self.translator.is_overspent(self.guest)
            || stack_address() < self.stack_limit + STACK_SLACK
    }

    /// Whether the hart is in a state that translated code can start from.
    fn suits_translated_code(&self) -> bool {
        let cpu = &self.guest.cpu;
        !cpu.is_restricted()
            && (!self.translator.uses_floats || Scratch::float_control(cpu).is_some())
    }

    /// Whether a stub may go back into translated code.
    fn can_return(&mut self) -> bool {
        !self.must_unwind() && self.suits_translated_code()
    }

    /// Runs until the present guest function returns, if `is_nested`, or all frames must unwind.
    /// `callee` is that function's entry, if it is known.
    fn dispatch(&mut self, is_nested: bool, callee: Option<Address>) -> Next {
        let mut heat = Heat::new(self.translator.engine);
        loop {
            self.polls.clear();
            if self.must_unwind() {
                return Next::Unwind;
            }
            let function = heat.function().or(callee.filter(|_| heat.is_outermost()));
            let fuel = self.next_stop() - self.guest.cpu.retired;
            let recount_until = self.translator.revise(self.guest);
            match self
                .enter_here(function, &mut heat)
                .filter(|_| fuel > 0 && recount_until.is_none())
            {
                Some(_) if fuel < ENTRY_FUEL.into() => self.interpret_to(self.next_stop()),
                Some(code) if is_nested && heat.is_outermost() => return Next::Enter(code),
                Some(code) if self.call_translated(code, heat.is_outermost()) => heat.note_return(),
                Some(_) => return Next::Unwind,
                None => {
                    let halt = self.guest.interpret(
                        recount_until.map_or(self.end, |it| it.min(self.end)),
                        Some(&mut heat),
                    );
                    self.note_halt(halt);
                }
            }
            if std::mem::take(&mut heat.has_returned) && is_nested {
                return if self.can_return() { Next::Return } else { Next::Unwind };
            }
        }
    }

    /// Counts an arrival at the pc, and gives its translation if it has or now earns one.
    fn enter_here(&mut self, function: Option<Address>, heat: &mut Heat) -> Option<HostCode> {
        let Self { guest, translator, .. } = self;
        let pc = guest.cpu.pc;
        if !translator.regions.contains_key(&pc) {
            let slot = guest.code.slot(pc)?;
            heat.warm(slot);
            if slot.heat.get() < HOT {
                return None;
            }
            slot.heat.set(0);
            // A hot loop in a function that is called often is best translated from the function's
            // entry. The loop gets one of its own only if it then stays hot.
            let entry = function.filter(|entry| {
                !translator.regions.contains_key(entry)
                    && guest.code.slot(*entry).is_some_and(|slot| heat.is_called_often(slot))
            });
            translator.translate(guest, entry.unwrap_or(pc), 0);
        }
        let code = translator.cache.as_ref()?.find(pc)?;
        // Going back to a checkpoint makes memory sparse again.
        translator.make_flat(guest)?;
        Some(code).filter(|_| self.suits_translated_code())
    }

    /// Runs the next instruction on the scratch page's state if it can, which spares moving all of
    /// it.
    fn step_in_place(&mut self, scratch: &mut Scratch) -> Option<()> {
        let now = self.fuel_end - u64::try_from(scratch.fuel).ok().filter(|&fuel| fuel > 0)?;
        self.polls.repeat(scratch, now).or_else(|| self.step_on_few_registers(scratch, now))?;
        scratch.fuel -= 1;
        // This step is not translated code's.
        self.entered_at += 1;
        Some(())
    }

    /// Runs a vector or a CSR instruction. This declines whatever might have to unwind: a fault, a
    /// write to `gp`, a store that may hit code, or a change to what may interrupt.
    fn step_on_few_registers(&mut self, scratch: &mut Scratch, now: u64) -> Option<()> {
        let Guest { cpu, memory, code, .. } = self.guest;
        let inst = &code.slots()[scratch.slot as usize].inst;
        let (shape, written) = (inst.op.vector_shape(), inst.writes());
        if shape.is_none() && inst.op.class() != Class::Csr || written == Some(Reg::GP) {
            return None;
        }
        // Neither kind reads any other scalar register.
        if inst.op.reads_rs1() {
            cpu.set_value(inst.rs1, scratch.registers[inst.rs1.index()]);
        }
        match shape {
            Some(Shape::Store) if !memory.writable_code().is_empty() => return None,
            Some(_) => _ = cpu.execute_vector(*inst, memory).ok()?,
            None if !Cpu::is_local_csr_access(*inst) => return None,
            None => {
                cpu.retired = now;
                scratch.give_float_state(cpu);
                cpu.execute_csr(*inst).ok()?;
                // If this fails, the page's state is as it was, and replaces the guest's.
                if scratch.float_control != 0 {
                    scratch.take_float_state(cpu)?;
                }
            }
        }
        if let Some(rd) = written {
            scratch.registers[rd.index()] = cpu.value(rd);
        }
        scratch.pc = inst.next(scratch.pc);
        self.polls.clear();
        Some(())
    }

    fn interpret_to(&mut self, step: u64) {
        let halt = self.guest.interpret(step, None);
        self.note_halt(halt);
    }

    /// Uses up the fuel that was too little for translated code. That may have left dead registers
    /// wrong for some `inexact_steps`, in which no handler or device may come to see them.
    fn finish_fuel(&mut self, inexact_steps: u32) {
        let exact_from = self.fuel_end.min(self.guest.cpu.retired + u64::from(inexact_steps));
        self.guest.interpret_plain_work(self.fuel_end);
        match self.translator.look_for_culprit(self.guest, exact_from, Evidence::None) {
            // Were it left until the replay, that could end on the turn before, and so on for ever.
            (_, Some(Culprit { pc, step })) => {
                self.translator.blame(self.guest, pc);
                let steps = step..step + 1;
                self.stop = Some(Stop::Deoptimized(Deoptimized { steps, is_explained: true }));
            }
            (Halt::Spent, None) => self.interpret_to(self.fuel_end),
            (halt, None) => self.note_halt(halt),
        }
    }

    fn note_halt(&mut self, halt: Halt) {
        if matches!(halt, Halt::Waiting | Halt::Outcome(_)) {
            self.stop = Some(Stop::Halt(halt));
        }
    }

    /// Returns whether the code returned, as opposed to unwinding.
    fn call_translated(&mut self, code: HostCode, follows_returns: bool) -> bool {
        let (page, rights) = self.guest.memory.flat_parts().expect("`enter_here` made memory flat");
        let cache = self.translator.cache.as_ref().expect("the code came from the cache");
        let (stubs, arena, table) = (cache.stubs(), cache.arena(), cache.table().address());
        let (scratch, rights) = (page.cast::<Scratch>(), rights.as_ptr().expose_provenance());
        // SAFETY: flat memory has a scratch page, and no translated code is running at this level.
        self.hand_over(unsafe { &mut *scratch });
        let dispatcher = std::ptr::from_mut(self).cast();
        // SAFETY: the code is current and was made for this flat memory. It reaches the guest
        // only through `scratch.dispatcher`, while `self` is not otherwise in use; afterwards an
        // enclosing call's pointer is put back. The reservation outlives the call, even if memory
        // abandons it.
        let ending = unsafe {
            let enclosing = std::mem::replace(&mut (*scratch).dispatcher, dispatcher);
            let followed =
                std::mem::replace(&mut (*scratch).follows_returns, follows_returns.into());
            ((*scratch).resume, (*scratch).table, (*scratch).rights) =
                (stubs.resume.address(), table, rights);
            let ending = host::call(stubs.enter, code, page, arena);
            ((*scratch).dispatcher, (*scratch).follows_returns) = (enclosing, followed);
            ending
        };
        if let Err(host::Faulted { fuel }) = ending {
            self.deoptimize(fuel);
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

    /// Notes that translated code faulted with about this much `fuel` left.
    fn deoptimize(&mut self, fuel: i64) {
        let error = self.translator.cache.as_ref().map_or(0, |cache| cache.count_error().into());
        let counted = self.fuel_end.saturating_sub_signed(fuel);
        let steps = counted.saturating_sub(error).max(self.guest.cpu.retired)
            ..self.fuel_end.min(counted.saturating_add(error + 1));
        self.stop = Some(Stop::Deoptimized(Deoptimized { steps, is_explained: false }));
    }

    fn hand_over(&mut self, scratch: &mut Scratch) {
        (self.entered_at, self.fuel_end) = (self.guest.cpu.retired, self.next_stop());
        scratch.fill(self.guest, self.translator.uses_floats);
        scratch.fuel = (self.fuel_end - self.entered_at) as i64;
        scratch.stack_limit = self.stack_limit;
    }

    fn take_back(&mut self, scratch: &Scratch) {
        let fuel = u64::try_from(scratch.fuel).expect("translated code stops before its fuel ends");
        scratch.empty_into(&mut self.guest.cpu);
        self.guest.cpu.retired = self.fuel_end - fuel;
        self.translator.count_translated(self.entered_at..self.fuel_end - fuel);
    }
}

/// # Safety
///
/// Only the stubs call this, with the scratch page of the running guest.
unsafe extern "C" fn resume(scratch: *mut Scratch) -> Option<HostCode> {
    // SAFETY: the caller's promise is passed on.
    unsafe {
        serve(scratch, |dispatcher, missed_from| {
            if missed_from == Scratch::NO_REGION {
                return dispatcher.dispatch(true, Some(dispatcher.guest.cpu.pc));
            }
            dispatcher.translator.note_miss(dispatcher.guest, missed_from);
            dispatcher.dispatch(true, None)
        })
    }
}

/// # Safety
///
/// Only the stubs call this, with the scratch page of the running guest.
unsafe extern "C" fn step(scratch: *mut Scratch) -> Option<HostCode> {
    // SAFETY: as in `serve`, and no translated code runs before these are dropped.
    let (dispatcher, state) =
        unsafe { (&mut *(*scratch).dispatcher.cast::<Dispatcher>(), &mut *scratch) };
    if dispatcher.step_in_place(state).is_some() {
        return None;
    }
    // SAFETY: the caller's promise is passed on.
    unsafe {
        serve(scratch, |dispatcher, _| {
            if !dispatcher.is_over() {
                let halt = dispatcher.polls.step(dispatcher.guest);
                dispatcher.note_halt(halt);
            }
            if dispatcher.can_return() { Next::Return } else { Next::Unwind }
        })
    }
}

/// Moves the state into the guest for `work`, and back.
///
/// # Safety
///
/// `scratch` is the scratch page of a dispatcher that is in `call_translated`.
unsafe fn serve(
    scratch: *mut Scratch,
    work: impl FnOnce(&mut Dispatcher, Address) -> Next,
) -> Option<HostCode> {
    // SAFETY: `call_translated` set this pointer, and does not use the dispatcher until it is back.
    let (dispatcher, state) =
        unsafe { (&mut *(*scratch).dispatcher.cast::<Dispatcher>(), &*scratch) };
    dispatcher.take_back(state);
    let next = match state.inexact_steps {
        Scratch::HAS_FUEL => work(dispatcher, state.missed_from),
        steps => {
            dispatcher.finish_fuel(steps);
            dispatcher.dispatch(true, None)
        }
    };
    // SAFETY: any translated code that `work` ran has finished with the page.
    let scratch = unsafe { &mut *scratch };
    match next {
        Next::Unwind => scratch.pc = UNWIND,
        Next::Enter(_) | Next::Return => dispatcher.hand_over(scratch),
    }
    if let Next::Enter(code) = next { Some(code) } else { None }
}

/// Roughly where the host's stack pointer is.
#[inline(always)]
fn stack_address() -> usize {
    let marker = 0_u8;
    std::hint::black_box(&raw const marker).addr()
}
