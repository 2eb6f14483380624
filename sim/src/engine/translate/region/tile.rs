//! Tiles: the pieces of a term that any host works out in an instruction or two.

use rvkit_isa::Xlen;
use rvkit_isa::semantics::{Binary, Compare, Unary};

use super::{Operation, Term, Terms};
use crate::memory::GUARD_SIZE;

/// As far as an instruction's own offset reaches, with a batch's bytes. The guards are wider.
pub const MAX_UNWRAPPED_OFFSET: u32 = 4096;
const _: () = assert!(4 * MAX_UNWRAPPED_OFFSET < GUARD_SIZE as u32);

/// An operation on operands of type `T`.
#[derive(Clone, Copy)]
pub enum Tile<T> {
    Unary(Unary, T),
    Binary(Binary, T, T),
    /// 1 or 0.
    Compare(Compare, T, T),
    Sum(Sum<T>),
    /// Adds 1 to `value`, or subtracts it, if `left` is below `right`. `left` is no constant. This
    /// is the carry of arithmetic in pairs of registers.
    Carry {
        op: Binary,
        value: T,
        left: T,
        right: T,
    },
}

/// `base + (index << shift) + offset`, for a shift up to 3. Neither operand is a constant.
#[derive(Clone, Copy)]
pub struct Sum<T> {
    pub base: Option<T>,
    pub index: Option<(T, u32)>,
    pub offset: i64,
}

/// What a branch tests.
#[derive(Clone, Copy)]
pub enum Test<T> {
    Compare(Compare, T, T),
    /// Compares the bits that two words share with zero, by `Eq` or `Ne`. The first is no constant.
    Bits(Compare, T, T),
}

impl<T: Copy> Tile<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Tile<U> {
        match self {
            Self::Unary(op, operand) => Tile::Unary(op, change(operand)),
            Self::Binary(op, left, right) => Tile::Binary(op, change(left), change(right)),
            Self::Compare(op, left, right) => Tile::Compare(op, change(left), change(right)),
            Self::Sum(sum) => Tile::Sum(sum.map(change)),
            Self::Carry { op, value, left, right } => {
                Tile::Carry { op, value: change(value), left: change(left), right: change(right) }
            }
        }
    }
}

impl<T: Copy> Sum<T> {
    pub fn of(base: T) -> Self {
        Self { base: Some(base), index: None, offset: 0 }
    }

    /// Whether, as an address, it could miss the guards round guest memory unless it is added in 32
    /// bits. Only RV32 has such addresses.
    pub fn must_wrap(self) -> bool {
        self.index.is_some()
            || self.base.is_some() && self.offset.unsigned_abs() > MAX_UNWRAPPED_OFFSET.into()
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sum<U> {
        let base = self.base.map(&mut change);
        Sum {
            base,
            index: self.index.map(|(index, shift)| (change(index), shift)),
            offset: self.offset,
        }
    }
}

impl<T: Copy> Test<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Test<U> {
        match self {
            Self::Compare(op, left, right) => Test::Compare(op, change(left), change(right)),
            Self::Bits(op, left, right) => Test::Bits(op, change(left), change(right)),
        }
    }
}

impl Terms {
    /// The largest tile at the top of `term`, with its width. A leaf has none, and nor has a
    /// select.
    pub fn tile(&self, term: Term) -> Option<(Tile<Term>, Xlen)> {
        let (operation, xlen) = self.sized(term)?;
        let carry = |op, value, carry| match self.operation_at(carry, xlen)? {
            Operation::Compare(Compare::LtUnsigned, left, right) if left.constant().is_none() => {
                Some(Tile::Carry { op, value, left, right })
            }
            _ => None,
        };
        let sum = || {
            let sum = self.sum(term, xlen);
            let is_more_than_add = sum.index.is_some_and(|(_, shift)| shift > 0 || sum.offset != 0);
            is_more_than_add.then_some(Tile::Sum(sum))
        };
        let tile = match operation {
            Operation::Unary(op, operand) => Tile::Unary(op, operand),
            Operation::Binary(op, left, right) => match op {
                Binary::Add => carry(op, left, right).or(carry(op, right, left)).or_else(sum),
                Binary::Sub => carry(op, left, right),
                _ => None,
            }
            .unwrap_or(Tile::Binary(op, left, right)),
            Operation::Compare(op, left, right) => Tile::Compare(op, left, right),
            Operation::Select { .. } => return None,
        };
        Some((tile, xlen))
    }

    /// `term` as a sum at this width, which at worst has only a base. Beside an operand, the offset
    /// fits 32 bits with a sign.
    pub fn sum(&self, term: Term, xlen: Xlen) -> Sum<Term> {
        let summands = |term| match self.operation_at(term, xlen)? {
            Operation::Binary(Binary::Add, left, right) => Some((left, right)),
            _ => None,
        };
        let scaled = |term| match self.operation_at(term, xlen)? {
            Operation::Binary(Binary::ShiftLeft, index, Term::Constant(by @ ..=3)) => {
                Some((index, by as u32))
            }
            _ => None,
        };
        let (rest, offset) = match (term, summands(term)) {
            (Term::Constant(value), _) => {
                return Sum { base: None, index: None, offset: value as i64 };
            }
            (_, Some((rest, Term::Constant(value)))) => match i32::try_from(xlen.signed(value)) {
                Ok(offset) => (rest, offset.into()),
                Err(_) => return Sum::of(term),
            },
            _ => (term, 0),
        };
        let (base, index) = match summands(rest).filter(|(_, right)| right.constant().is_none()) {
            Some((left, right)) if let Some(index) = scaled(left) => (Some(right), Some(index)),
            Some((left, right)) => (Some(left), scaled(right).or(Some((right, 0)))),
            None if let Some(index) = scaled(rest) => (None, Some(index)),
            None => (Some(rest), None),
        };
        Sum { base, index, offset }
    }

    /// The test for a truth value that is not constant, with its width.
    pub fn test(&self, term: Term) -> (Test<Term>, Xlen) {
        let (op, left, right, xlen) = self.comparison(term);
        let test = match (op, self.operation_at(left, xlen), right) {
            (
                Compare::Eq | Compare::Ne,
                Some(Operation::Binary(Binary::And, word, mask)),
                Term::Constant(0),
            ) => Test::Bits(op, word, mask),
            _ => Test::Compare(op, left, right),
        };
        (test, xlen)
    }

    /// How many tiles `term` takes, unless it selects or divides. The extension of a 32-bit result
    /// is counted with its operation.
    pub fn cost(&self, term: Term) -> Option<u32> {
        use Binary::*;
        let term = self.unextended(term).filter(|inner| !inner.is_leaf()).unwrap_or(term);
        if term.is_leaf() {
            return Some(0);
        }
        let mut total = Some(1);
        match self.tile(term)? {
            (Tile::Binary(DivSigned | DivUnsigned | RemSigned | RemUnsigned, ..), _)
            | (Tile::Binary(MulHighSigned | MulHighUnsigned, ..), Xlen::Rv64) => return None,
            (tile, _) => {
                tile.map(|operand| total = total.zip(self.cost(operand)).map(|(a, b)| a + b))
            }
        };
        total
    }
}
