//! A chain's place among the slots, and how far it may go.
//!
//! Moving it is most of what a handler does, so it is two pointers, and checks no bounds.

#![allow(unsafe_code, reason = "the layout of the slots makes bounds checks needless")]

use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::engine::code::{Code, PADDING, Slot};

/// It is at a slot that has a predecessor and an instruction's turn to run. `end` is the slot at
/// which the count would run out if no jump were taken, so only a jump needs to count.
///
/// `end` is at most [`PADDING`] slots ahead, and so many follow any slot that has been laid out.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    slot: NonNull<Slot>,
    end: *const Slot,
    code: PhantomData<&'a Code>,
}

impl<'a> Cursor<'a> {
    /// At the slot `index`, to run `count` instructions, unless that is none.
    #[inline(always)]
    pub fn new(code: &'a Code, index: usize, count: usize) -> Option<Self> {
        let slots = code.slots();
        assert!(index > 0 && count <= PADDING && index + count <= slots.len());
        // SAFETY: that is within the slots, or just past them.
        let slot = unsafe { NonNull::from(slots).cast::<Slot>().add(index) };
        let end = slot.as_ptr().wrapping_add(count);
        (count > 0).then_some(Self { slot, end, code: PhantomData })
    }

    #[inline(always)]
    pub fn slot(self) -> &'a Slot {
        // SAFETY: it is before `end`, which is within the slots or just past them.
        unsafe { self.slot.as_ref() }
    }

    #[inline(always)]
    pub fn previous(self) -> &'a Slot {
        // SAFETY: no cursor is made at the first slot, and no jump leads there.
        unsafe { self.slot.sub(1).as_ref() }
    }

    /// How many instructions may run, this one included.
    #[inline(always)]
    pub fn left(self) -> usize {
        (self.end.addr() - self.slot.addr().get()) / size_of::<Slot>()
    }

    /// At the next slot, unless the count has run out.
    #[inline(always)]
    pub fn advance(self) -> Option<Self> {
        // SAFETY: it is before `end`.
        let slot = unsafe { self.slot.add(1) };
        (slot.as_ptr().cast_const() != self.end).then_some(Self { slot, ..self })
    }

    /// At the slot that this one's branch or `jal` leads to, if that is known and the count allows.
    #[inline(always)]
    pub fn follow(self) -> Option<Self> {
        let (distance, Self { slot, end, .. }) = (self.slot().distance()?, self.advance()?);
        // SAFETY: `Code::resolve` gives only the distance to a slot that has been laid out.
        let slot = unsafe { slot.byte_offset(distance) };
        Some(Self { slot, end: end.wrapping_byte_offset(distance), ..self })
    }
}
