//! Counting jumps in the interpreter, to find where translation should start.

use std::ops::ControlFlow;

use rvkit_isa::{Address, Class, JumpKind, Op};
use smallvec::SmallVec;

use crate::engine::Engine;
use crate::engine::code::Slot;
use crate::engine::interpret::{Blocks, Profiler};

/// The heat at which code is translated. Translated entries stay at it, so that the interpreter
/// stops there.
pub(super) const HOT: u16 = 2048;

/// What a call or a turn of a loop adds to the heat of its target. Code is hot when interpreting
/// it has cost about as much as translating it will.
const ARRIVAL: u16 = 32;

/// Calls that never return must not pile up.
const MAX_CALLS: usize = 1 << 12;

/// Stops the interpreter at hot code, and where it returns from the function that it started in.
pub(super) struct Heat {
    /// What an arrival adds.
    arrival: u16,
    /// The entries of the functions that have been called and have not returned.
    calls: SmallVec<[Address; 8]>,
    /// Whether there has been a return with no call.
    pub has_returned: bool,
    /// Heat for the present pc that has not been added to its counts.
    pending: u16,
}

impl Heat {
    pub fn new(engine: Engine) -> Self {
        let arrival = match engine {
            Engine::Eager(arrivals) => HOT.div_ceil(arrivals.max(1).into()),
            _ => ARRIVAL,
        };
        Self { arrival, calls: SmallVec::new(), has_returned: false, pending: arrival }
    }

    /// Whether a return now would be from the function that the interpreter started in.
    pub fn is_outermost(&self) -> bool {
        self.calls.is_empty()
    }

    /// The entry of the function that is running, if its call was seen.
    pub fn function(&self) -> Option<Address> {
        self.calls.last().copied()
    }

    /// Whether the function whose entry is in `slot` has been called several times.
    pub fn is_called_often(&self, slot: &Slot) -> bool {
        slot.heat.get() / 3 >= self.arrival
    }

    #[inline(always)]
    pub fn note_call(&mut self, entry: Address) {
        if self.calls.len() == MAX_CALLS {
            self.calls.clear();
        }
        self.calls.push(entry);
        self.pending = self.arrival;
    }

    pub fn note_return(&mut self) {
        self.has_returned = self.calls.pop().is_none();
        // The loop or the function around a call makes a better entry than its link address.
        self.pending = self.arrival / 8;
    }

    /// Adds the heat of the last arrival to its target.
    #[inline(always)]
    pub fn warm(&mut self, slot: &Slot) {
        slot.heat.set(slot.heat.get().saturating_add(std::mem::take(&mut self.pending)));
    }
}

impl Profiler for Heat {
    fn is_prompt(&self) -> bool {
        true
    }

    fn ran(&mut self, blocks @ &Blocks { code, jump, target, .. }: &Blocks<'_>) -> ControlFlow<()> {
        let slots = blocks.slots(blocks.spans()[0]);
        let (passed, jumping) = slots.split_at(slots.len() - usize::from(jump.is_some()));
        passed
            .iter()
            .filter(|slot| slot.inst.op.class() == Class::Branch)
            .for_each(|slot| slot.count(false));
        let ([from], Some(to)) = (jumping, jump) else {
            return ControlFlow::Continue(());
        };
        let inst = from.inst;
        from.count(true);
        let kind = inst.jump_kind().unwrap_or(JumpKind::Other);
        if inst.op == Op::Jalr && kind != JumpKind::Return {
            code.record_target(from.pc, to);
        }
        match kind {
            JumpKind::Call => self.note_call(to),
            JumpKind::Return => self.note_return(),
            JumpKind::Other => self.pending = if to <= from.pc { self.arrival } else { 0 },
        }
        // The dispatcher sees to the rest.
        let Some(slot) =
            target.and_then(|index| code.slots().get(index)).filter(|_| !self.has_returned)
        else {
            return ControlFlow::Break(());
        };
        self.warm(slot);
        if slot.heat.get() >= HOT { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn crossed(&mut self, kind: JumpKind, to: Address) -> ControlFlow<()> {
        if kind != JumpKind::Call {
            self.note_return();
            return ControlFlow::Break(());
        }
        // A handler's own instructions are mostly for CSRs and devices, which translated code would
        // hand back one by one. So only its loops and callees grow hot.
        self.note_call(to);
        self.pending = 0;
        ControlFlow::Continue(())
    }
}
