//! Expressions over guest registers: the domain in which the translator reads `isa`'s semantics.

use rvkit_isa::semantics::{Binary, Compare, Domain, Numbers, Unary, Width};
use rvkit_isa::{Reg, RegSet, Xlen};

/// A guest word. A truth value is the word 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Constant(u64),
    /// What the register holds when the instruction begins.
    Reg(Reg),
    /// What an atomic update has read from memory.
    Loaded,
    /// An index into [`Terms`].
    Computed(u32),
}

impl Term {
    pub fn is_leaf(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Reg(_))
    }

    pub fn constant(self) -> Option<u64> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Unary(Unary, Term),
    Binary(Binary, Term, Term),
    Compare(Compare, Term, Term),
    Select {
        test: Term,
        then: Term,
        otherwise: Term,
    },
    /// `base + (index << shift)`, for a shift of 1 to 3. It is never part of another term.
    Scaled {
        base: Term,
        index: Reg,
        shift: u32,
    },
}

/// The operations that terms refer to, each with its width. One of 32 bits on RV64 reads only the
/// low halves of its operands, and only the low half of its result means anything.
pub struct Terms {
    operations: Vec<(Operation, Xlen)>,
    /// The width of the operations that are made now.
    xlen: Xlen,
}

impl Terms {
    pub fn new(xlen: Xlen) -> Self {
        Self { operations: Vec::new(), xlen }
    }

    pub fn operation(&self, term: Term) -> Option<Operation> {
        self.sized(term).map(|(operation, _)| operation)
    }

    pub fn sized(&self, term: Term) -> Option<(Operation, Xlen)> {
        match term {
            Term::Computed(index) => Some(self.operations[index as usize]),
            _ => None,
        }
    }

    /// The operand of `term`, if that only extends the sign of its low 32 bits.
    pub fn unextended(&self, term: Term) -> Option<Term> {
        match self.operation(term)? {
            Operation::Unary(Unary::SignExtend(Width::Word), operand) => Some(operand),
            _ => None,
        }
    }

    /// `base + (index << shift)` as one operation, if a host's addressing can do it.
    pub fn scaled(&mut self, base: Term, index: Reg, shift: u64) -> Option<Term> {
        let fits = base.constant().is_none_or(|base| i32::try_from(self.xlen.signed(base)).is_ok());
        (base.is_leaf() && fits && shift <= 3)
            .then(|| self.add(Operation::Scaled { base, index, shift: shift as u32 }))
    }

    /// Takes apart an address: a register, a constant, or their sum.
    pub fn summands(&self, sum: Term) -> (Option<Reg>, u64) {
        match (sum, self.operation(sum)) {
            (Term::Constant(value), _) => (None, value),
            (Term::Reg(reg), _) => (Some(reg), 0),
            (_, Some(Operation::Binary(Binary::Add, Term::Reg(reg), Term::Constant(offset)))) => {
                (Some(reg), self.xlen.signed(offset) as u64)
            }
            (_, operation) => unreachable!("{operation:?} is no address"),
        }
    }

    /// Takes apart a truth value that is not constant.
    pub fn comparison(&self, test: Term) -> (Compare, Term, Term, Xlen) {
        match self.sized(test) {
            Some((Operation::Compare(op, left, right), xlen)) => (op, left, right, xlen),
            other => unreachable!("{other:?} gives no truth value"),
        }
    }

    /// The registers that a term reads.
    pub fn registers(&self, term: Term) -> RegSet {
        match (term, self.operation(term)) {
            (Term::Reg(reg), _) => RegSet::EMPTY.with(reg),
            (_, None) => RegSet::EMPTY,
            (_, Some(Operation::Unary(_, operand))) => self.registers(operand),
            (_, Some(Operation::Binary(_, left, right) | Operation::Compare(_, left, right))) => {
                self.registers(left) | self.registers(right)
            }
            (_, Some(Operation::Select { test, then, otherwise })) => {
                self.registers(test) | self.registers(then) | self.registers(otherwise)
            }
            (_, Some(Operation::Scaled { base, index, .. })) => self.registers(base).with(index),
        }
    }

    fn add(&mut self, operation: Operation) -> Term {
        self.operations.push((operation, self.xlen));
        Term::Computed(self.operations.len() as u32 - 1)
    }
}

/// Constants are folded as terms are made, and go on the right where order does not matter.
impl Domain for Terms {
    type Word = Term;
    type Bool = Term;

    fn constant(&mut self, value: u64) -> Term {
        Term::Constant(self.xlen.truncate(value))
    }

    fn unary(&mut self, op: Unary, operand: Term) -> Term {
        match (op, operand) {
            (_, Term::Constant(value)) => Term::Constant(Numbers(self.xlen).unary(op, value)),
            (Unary::SignExtend(width) | Unary::ZeroExtend(width), _) if width == self.xlen.into() => operand,
            _ => self.add(Operation::Unary(op, operand)),
        }
    }

    fn binary(&mut self, op: Binary, left: Term, right: Term) -> Term {
        use {Binary::*, Term::Constant};
        match (op, left, right) {
            (_, Constant(left), Constant(right)) => Constant(Numbers(self.xlen).binary(op, left, right)),
            (_, Constant(_), _) if commutes(op) => self.binary(op, right, left),
            (Add | Sub | Or | Xor, _, Constant(0)) => left,
            (Sub, _, Constant(value)) => {
                let negated = self.constant(value.wrapping_neg());
                self.binary(Add, left, negated)
            }
            (ShiftLeft | ShiftRight | ShiftRightSigned | RotateRight, _, Constant(by)) => {
                match by % u64::from(self.xlen.bits()) {
                    0 => left,
                    by => self.add(Operation::Binary(op, left, Constant(by))),
                }
            }
            (Add, ..)
                if let Some(Operation::Binary(ShiftLeft, Term::Reg(index), Constant(by))) = self.operation(left)
                    && let Some(scaled) = self.scaled(right, index, by) =>
            {
                scaled
            }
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
                Term::Constant(Numbers(self.xlen).compare(op, left, right).into())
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

    fn xlen(&self) -> Xlen {
        self.xlen
    }

    fn as_rv32(&mut self, compute: impl FnOnce(&mut Self) -> Term) -> Term {
        let xlen = std::mem::replace(&mut self.xlen, Xlen::Rv32);
        let result = compute(self);
        self.xlen = xlen;
        self.unary(Unary::SignExtend(Width::Word), result)
    }
}

pub fn commutes(op: Binary) -> bool {
    use Binary::*;
    matches!(op, Add | And | Or | Xor | Mul | MulHighSigned | MulHighUnsigned)
}
