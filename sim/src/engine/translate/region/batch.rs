//! The nodes that do several turns of a loop with one wide store. `passes::batch` makes them.

use rvkit_isa::Reg;
use rvkit_isa::semantics::{Binary, Compare, Domain, Width};

use super::{Action, Term, Terms};

/// A condition for doing a batch.
#[derive(Clone, Copy)]
pub enum Guard {
    Holds(Compare, Reg, Reg),
    /// `high - low`, taken as unsigned, is at least `gap`.
    Apart {
        low: Reg,
        high: Offset,
        gap: i32,
    },
}

/// The store of a batch.
#[derive(Clone, Copy)]
pub struct Batch {
    /// The lowest address that it writes.
    pub to: Offset,
    pub source: Source,
    pub width: Width,
    /// The instructions that it stands for, less those that follow it as nodes of their own.
    pub retires: i32,
}

#[derive(Clone, Copy)]
pub enum Source {
    /// Every element gets this register's value.
    Fill(Reg),
    /// The bytes come from this address on.
    Copy(Offset),
}

/// A register's value plus a constant.
#[derive(Clone, Copy)]
pub struct Offset {
    pub base: Reg,
    pub offset: i32,
}

impl Guard {
    /// The guard as a branch that is taken if it holds. `value` gives the term for a register.
    pub fn action(self, terms: &mut Terms, value: impl Fn(Reg) -> Term) -> Action {
        let taken = match self {
            Self::Holds(op, left, right) => terms.compare(op, value(left), value(right)),
            Self::Apart { low, high, gap } => {
                let high = high.term(terms, &value);
                let distance = terms.binary(Binary::Sub, high, value(low));
                let gap = terms.constant(gap as u64);
                terms.compare(Compare::GeUnsigned, distance, gap)
            }
        };
        Action::Branch(taken)
    }
}

impl Batch {
    /// How many bytes it stores.
    pub const BYTES: u32 = 16;

    /// The batch as a store, whose value for a copy is the address to copy from.
    pub fn action(self, terms: &mut Terms, value: impl Fn(Reg) -> Term) -> Action {
        let address = self.to.term(terms, &value);
        let value = match self.source {
            Source::Fill(reg) => value(reg),
            Source::Copy(from) => from.term(terms, &value),
        };
        Action::Store { address, width: self.width, value }
    }
}

impl Offset {
    fn term(self, terms: &mut Terms, value: impl Fn(Reg) -> Term) -> Term {
        let offset = terms.constant(self.offset as u64);
        terms.binary(Binary::Add, value(self.base), offset)
    }

    pub fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}
