//! What a call used and did, for the debugger and the checks.

use std::ops::Range;

use rvkit_isa::calls::{self, Linux};
use rvkit_isa::{Dialect, RegSet};

/// What a call used and did.
#[derive(Clone, Debug, Default)]
pub struct CallRecord {
    /// The convention that the call followed.
    pub dialect: Dialect,
    pub number: u32,
    /// The registers that it read, the one with its number included.
    pub arguments: RegSet,
    /// The registers that it set.
    pub results: RegSet,
    /// The memory that it read.
    pub reads: Vec<Range<u32>>,
    pub heap: Option<HeapChange>,
}

/// What a call did to the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapChange {
    /// `brk` or `sbrk` raised the break from `start` to `end`.
    Grown {
        start: u32,
        end: u32,
    },
    /// `brk` lowered the break from `end` to `start`.
    Shrunk {
        start: u32,
        end: u32,
    },
    Mapped {
        start: u32,
        end: u32,
    },
    Unmapped {
        start: u32,
        end: u32,
    },
    /// Venus's `malloc` or `calloc`.
    Allocated {
        start: u32,
        size: u32,
        zeroed: bool,
    },
    /// Venus's `realloc`, which copied the block at `old` and freed it.
    Reallocated {
        old: u32,
        start: u32,
        size: u32,
    },
    Freed {
        start: u32,
    },
}

impl CallRecord {
    pub fn name(&self) -> &'static str {
        let linux = || Linux::from_number(self.number).map(Linux::name);
        calls::name(self.dialect, self.number).or_else(linux).unwrap_or("unknown")
    }

    pub(super) fn begin(&mut self, dialect: Dialect, number: u32) {
        (self.dialect, self.number) = (dialect, number);
        self.arguments = RegSet::EMPTY.with(dialect.call_register());
        self.results = RegSet::EMPTY;
        self.reads.clear();
        self.heap = None;
    }
}
