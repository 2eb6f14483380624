//! Records the stretches of code that each inlined call takes up.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rvkit_asm::items::{Item, Name};

use super::Emitter;
use crate::ir::{Function, InlineId};

#[derive(Default)]
pub(super) struct Inlining {
    /// The call that each one lies in.
    outer: SecondaryMap<InlineId, Option<InlineId>>,
    /// The calls that the code is in, outermost first, each with the start of this stretch.
    open: Vec<(InlineId, Name)>,
    ranges: SecondaryMap<InlineId, Vec<Range<Name>>>,
}

impl Inlining {
    pub fn new(function: &Function) -> Inlining {
        let outer = function.inlined.iter().map(|(id, call)| (id, call.site.call)).collect();
        Inlining { outer, ..Inlining::default() }
    }

    pub fn ranges(self) -> SecondaryMap<InlineId, Vec<Range<Name>>> {
        self.ranges
    }
}

impl Emitter<'_> {
    /// Records that the next instruction belongs to `call`, and says whether that is a change.
    pub(super) fn enter_call(&mut self, call: Option<InlineId>) -> bool {
        if self.inlining.open.last().map(|open| open.0) == call {
            return false;
        }
        let here = self.new_label();
        self.items.push(Item::Label(here.clone()));
        let Inlining { outer, open, ranges } = &mut self.inlining;
        let mut calls: Vec<InlineId> = std::iter::successors(call, |&call| outer[call]).collect();
        calls.reverse();
        let kept = open.iter().zip(&calls).take_while(|(open, call)| open.0 == **call).count();
        open.drain(kept..).for_each(|(call, start)| ranges[call].push(start..here.clone()));
        open.extend(calls[kept..].iter().map(|&call| (call, here.clone())));
        true
    }
}
