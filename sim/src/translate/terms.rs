//! Expressions over guest registers: the domain in which the translator reads `isa`'s semantics.

use rvkit_isa::semantics::{Binary, Compare, Concrete, Domain, Effect, Width};
use rvkit_isa::{Reg, RegSet};

/// A guest word. A truth value is the word 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Term {
    Constant(u32),
    /// What the register holds when the instruction begins.
    Reg(Reg),
    /// An index into [`Terms`].
    Computed(u32),
}

impl Term {
    pub fn is_leaf(self) -> bool {
        !matches!(self, Self::Computed(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Binary(Binary, Term, Term),
    Compare(Compare, Term, Term),
    Select {
        test: Term,
        then: Term,
        otherwise: Term,
    },
    // RV32IM takes several instructions for each of the rest, and the host one.
    RotateRight(Reg, u32),
    Extend {
        source: Reg,
        width: Width,
        signed: bool,
    },
    /// `base + (index << shift)`, for a shift of 1 to 3.
    Scaled {
        base: Term,
        index: Reg,
        shift: u32,
    },
}

/// What an instruction does, in terms.
pub(super) type Action = Effect<Term, Term>;

/// The operations that terms refer to.
#[derive(Default)]
pub(super) struct Terms(Vec<Operation>);

impl Terms {
    pub fn add(&mut self, operation: Operation) -> Term {
        self.0.push(operation);
        Term::Computed(self.0.len() as u32 - 1)
    }

    pub fn operation(&self, term: Term) -> Option<Operation> {
        match term {
            Term::Computed(index) => Some(self.0[index as usize]),
            _ => None,
        }
    }

    /// The registers that an action reads.
    pub fn reads(&self, action: Action) -> RegSet {
        match action {
            Effect::Write(term)
            | Effect::Load { address: term, .. }
            | Effect::Branch { taken: term, .. }
            | Effect::Jump { target: term, .. } => self.registers(term),
            Effect::Store { address, value, .. } => self.registers(address) | self.registers(value),
            Effect::System(_) | Effect::Atomic { .. } | Effect::Float(..) => RegSet::EMPTY,
        }
    }

    fn registers(&self, term: Term) -> RegSet {
        let index = match term {
            Term::Constant(_) => return RegSet::EMPTY,
            Term::Reg(reg) => return RegSet::EMPTY.with(reg),
            Term::Computed(index) => index,
        };
        match self.0[index as usize] {
            Operation::Binary(_, left, right) | Operation::Compare(_, left, right) => {
                self.registers(left) | self.registers(right)
            }
            Operation::Select { test, then, otherwise } => {
                self.registers(test) | self.registers(then) | self.registers(otherwise)
            }
            Operation::RotateRight(source, _) | Operation::Extend { source, .. } => {
                RegSet::EMPTY.with(source)
            }
            Operation::Scaled { base, index, .. } => self.registers(base).with(index),
        }
    }
}

/// Constants are folded as terms are made, and go on the right where order does not matter.
impl Domain for Terms {
    type Word = Term;
    type Bool = Term;

    fn constant(&mut self, value: u64) -> Term {
        Term::Constant(value as u32)
    }

    fn unary(&mut self, op: rvkit_isa::semantics::Unary, _: Term) -> Term {
        unreachable!("{op:?} is left to the interpreter")
    }

    fn binary(&mut self, op: Binary, left: Term, right: Term) -> Term {
        use {Binary::*, Term::Constant};
        match (op, left, right) {
            (_, Constant(left), Constant(right)) => Constant(Concrete.binary(op, left, right)),
            (_, Constant(_), _) if commutes(op) => self.binary(op, right, left),
            (Add | Sub | Or | Xor, _, Constant(0)) => left,
            (Sub, _, Constant(value)) => self.binary(Add, left, Constant(value.wrapping_neg())),
            (ShiftLeft | ShiftRight | ShiftRightSigned, _, Constant(by)) => match by % 32 {
                0 => left,
                by => self.add(Operation::Binary(op, left, Constant(by))),
            },
            // A select becomes a branch, so this lets a divisor stay where it is.
            _ if let Some(Operation::Select { test, then, otherwise }) = self.operation(right) => {
                let [then, otherwise] = [then, otherwise].map(|right| self.binary(op, left, right));
                self.select(test, then, otherwise)
            }
            _ => self.add(Operation::Binary(op, left, right)),
        }
    }

    fn compare(&mut self, op: Compare, left: Term, right: Term) -> Term {
        match (left, right) {
            (Term::Constant(left), Term::Constant(right)) => {
                Term::Constant(Concrete.compare(op, left, right).into())
            }
            _ => self.add(Operation::Compare(op, left, right)),
        }
    }

    fn select(&mut self, test: Term, then: Term, otherwise: Term) -> Term {
        match test {
            Term::Constant(0) => otherwise,
            Term::Constant(_) => then,
            _ => self.add(Operation::Select { test, then, otherwise }),
        }
    }

    fn word(&mut self, test: Term) -> Term {
        test
    }
}

pub(super) fn commutes(op: Binary) -> bool {
    use Binary::*;
    matches!(op, Add | And | Or | Xor | Mul | MulHighSigned | MulHighUnsigned)
}
