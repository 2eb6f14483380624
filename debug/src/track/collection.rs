//! Following objects through a moving garbage collector.
//!
//! The ELF note names the collector, and a routine that it calls for each run of live objects.
//! The heap's blocks move all at once, when the collector returns.

use std::rc::Rc;

use rvkit_isa::Reg;
use rvkit_sim::Step;

use super::Tracker;
use super::heap::Move;

/// A call of the collector that has not returned.
#[derive(Clone)]
pub(super) struct Collection {
    depth: usize,
    /// The heap pointer when it began.
    old_end: u32,
    moves: Rc<Vec<Move>>,
}

impl Tracker {
    /// Whether the collector is running, so that no reference can be trusted.
    #[inline]
    pub fn is_collecting(&self) -> bool {
        self.allocations.collection.is_some()
    }

    /// The collector has been called, and runs at `depth`.
    pub(super) fn begin_collection(&mut self, step: &Step, depth: usize) {
        let old_end = self.heap_end(step);
        self.allocations.collection.get_or_insert(Collection {
            depth,
            old_end,
            moves: Rc::default(),
        });
    }

    /// The collector has called its mover.
    pub(super) fn note_move(&mut self, step: &Step) {
        if let Some(collection) = &mut self.allocations.collection {
            let [to, from, size] = [Reg::A0, Reg::A1, Reg::A2].map(|reg| step.cpu.reg(reg));
            Rc::make_mut(&mut collection.moves).push(Move { from, to, size });
        }
    }

    /// Called as the innermost call returns.
    pub(super) fn end_collection(&mut self, step: &Step) {
        let depth = self.calls.depth();
        // The collector may have only made the heap larger.
        if let Some(collection) = self.allocations.collection.take_if(|it| it.depth >= depth)
            && (!collection.moves.is_empty() || collection.old_end != self.heap_end(step))
        {
            self.heap.clock = step.cpu.retired;
            self.heap.compact(&collection.moves);
            self.calls.note_collection();
        }
    }

    fn heap_end(&self, step: &Step) -> u32 {
        self.code.heap_pointer.map_or(0, |reg| step.cpu.reg(reg))
    }
}
