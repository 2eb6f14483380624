//! Identities of words, with which the translator simplifies what instructions compute.
//!
//! A rule must hold at both widths, and `tests/proofs` has z3 check that. It must also make
//! progress, since its result is simplified again. A [commuting](Binary::commutes) operation is
//! matched both ways round.

use super::{Binary, Compare, Domain, Unary, Width};

/// `pattern` equals `result` wherever `condition` is not zero.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub pattern: Pattern,
    pub result: Pattern,
    /// It uses only the variables that stand for constants.
    pub condition: Pattern,
    /// The rule as it is written here.
    pub text: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    Variable(Variable),
    Number(u64),
    /// The width in bits.
    Bits,
    Unary(Unary, &'static Pattern),
    Binary(Binary, &'static Pattern, &'static Pattern),
    /// 1 or 0.
    Compare(Compare, &'static Pattern, &'static Pattern),
    /// See [`Domain::as_rv32`].
    Narrow(&'static Pattern),
}

/// `X` and `Y` stand for any words, and `C` and `D` for constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    X,
    Y,
    C,
    D,
}

impl Variable {
    pub const COUNT: usize = 4;

    pub fn is_constant(self) -> bool {
        matches!(self, Self::C | Self::D)
    }
}

impl Pattern {
    /// Its value, given a word for each [`Variable`].
    pub fn evaluate<D: Domain>(&self, d: &mut D, words: &[D::Word; Variable::COUNT]) -> D::Word {
        match *self {
            Self::Variable(variable) => words[variable as usize],
            Self::Number(number) => d.constant(number),
            Self::Bits => d.constant(d.xlen().bits().into()),
            Self::Unary(op, operand) => {
                let operand = operand.evaluate(d, words);
                d.unary(op, operand)
            }
            Self::Binary(op, left, right) => {
                let [left, right] = [left, right].map(|it| it.evaluate(d, words));
                d.binary(op, left, right)
            }
            Self::Compare(op, left, right) => {
                let [left, right] = [left, right].map(|it| it.evaluate(d, words));
                super::set_if(d, op, left, right)
            }
            Self::Narrow(inner) => d.as_rv32(|d| inner.evaluate(d, words)),
        }
    }
}

macro_rules! pattern {
    (bits) => {
        Pattern::Bits
    };
    ($number:literal) => {
        Pattern::Number($number)
    };
    ($variable:ident) => {
        Pattern::Variable(Variable::$variable)
    };
    ((narrow $inner:tt)) => {
        Pattern::Narrow(&pattern!($inner))
    };
    (($op:ident.$width:ident $operand:tt)) => {
        Pattern::Unary(Unary::$op(Width::$width), &pattern!($operand))
    };
    (($op:ident? $left:tt $right:tt)) => {
        Pattern::Compare(Compare::$op, &pattern!($left), &pattern!($right))
    };
    (($op:ident $left:tt $right:tt)) => {
        Pattern::Binary(Binary::$op, &pattern!($left), &pattern!($right))
    };
}

macro_rules! rules {
    (@condition) => { Pattern::Number(1) };
    (@condition $condition:tt) => { pattern!($condition) };
    ($($pattern:tt => $result:tt $(if $condition:tt)?;)*) => {
        &[$(Rule {
            pattern: pattern!($pattern),
            result: pattern!($result),
            condition: rules!(@condition $($condition)?),
            text: stringify!($pattern => $result),
        }),*]
    };
}

pub const RULES: &[Rule] = rules! {
    // Operations that do nothing.
    (Add X 0) => X;
    (Or X 0) => X;
    (Xor X 0) => X;
    (ShiftLeft X 0) => X;
    (ShiftRight X 0) => X;
    (ShiftRightSigned X 0) => X;
    (RotateRight X 0) => X;
    (DivSigned X 1) => X;
    (DivUnsigned X 1) => X;
    (RemSigned X 1) => 0;
    (RemUnsigned X 1) => 0;

    // A constant amount is below the width, as hosts' instructions need.
    (ShiftLeft X C) => (ShiftLeft X (RemUnsigned C bits)) if (GeUnsigned? C bits);
    (ShiftRight X C) => (ShiftRight X (RemUnsigned C bits)) if (GeUnsigned? C bits);
    (ShiftRightSigned X C) => (ShiftRightSigned X (RemUnsigned C bits)) if (GeUnsigned? C bits);
    (RotateRight X C) => (RotateRight X (RemUnsigned C bits)) if (GeUnsigned? C bits);

    // A sum has one constant, which is added last, as an address's offset is.
    (Sub X C) => (Add X (Sub 0 C));
    (Add (Add X C) D) => (Add X (Add C D));
    (Add (Add X C) Y) => (Add (Add X Y) C);
    (Add (Sub C X) D) => (Sub (Add C D) X);
    (ShiftLeft (Add X C) D) => (Add (ShiftLeft X D) (ShiftLeft C D));

    // The base instructions spell extensions and rotations with shifts.
    (ShiftRight (ShiftLeft X C) C) => (ZeroExtend.Byte X) if (Eq? (Add C 8) bits);
    (ShiftRight (ShiftLeft X C) C) => (ZeroExtend.Half X) if (Eq? (Add C 16) bits);
    (ShiftRight (ShiftLeft X C) C) => (ZeroExtend.Word X) if (Eq? (Add C 32) bits);
    (ShiftRightSigned (ShiftLeft X C) C) => (SignExtend.Byte X) if (Eq? (Add C 8) bits);
    (ShiftRightSigned (ShiftLeft X C) C) => (SignExtend.Half X) if (Eq? (Add C 16) bits);
    (ShiftRightSigned (ShiftLeft X C) C) => (SignExtend.Word X) if (Eq? (Add C 32) bits);
    (Or (ShiftLeft X C) (ShiftRight X D)) => (RotateRight X D) if (Eq? (Add C D) bits);
    (Xor (ShiftLeft X C) (ShiftRight X D)) => (RotateRight X D) if (And (Eq? (Add C D) bits) (Ne? (And C (Sub bits 1)) 0));
    (Add (ShiftLeft X C) (ShiftRight X D)) => (RotateRight X D) if (And (Eq? (Add C D) bits) (Ne? (And C (Sub bits 1)) 0));

    // RV64 has no 32-bit logic, and extends what is extended already.
    (Or (narrow X) (narrow Y)) => (narrow (Or X Y));
    (Xor (narrow X) (narrow Y)) => (narrow (Xor X Y));

    // They spell other comparisons with `slt` and a subtraction.
    (LtUnsigned? X 1) => (Eq? X 0);
    (LtUnsigned? 0 X) => (Ne? X 0);
    (Eq? (Sub X Y) 0) => (Eq? X Y);
    (Ne? (Sub X Y) 0) => (Ne? X Y);
    (Eq? (Xor X Y) 0) => (Eq? X Y);
    (Ne? (Xor X Y) 0) => (Ne? X Y);
    (Eq? (Add X C) D) => (Eq? X (Sub D C));
    (Ne? (Add X C) D) => (Ne? X (Sub D C));
    (Xor (Lt? X Y) 1) => (Ge? X Y);
    (Xor (LtUnsigned? X Y) 1) => (GeUnsigned? X Y);
    (Eq? (Lt? X Y) 0) => (Ge? X Y);
    (Ne? (Lt? X Y) 0) => (Lt? X Y);
    (Eq? (LtUnsigned? X Y) 0) => (GeUnsigned? X Y);
    (Ne? (LtUnsigned? X Y) 0) => (LtUnsigned? X Y);

    // And the test of one bit with a shift into the sign.
    (Lt? (ShiftLeft X C) 0) => (Ne? (And X (ShiftRight (ShiftLeft 1 (Sub bits 1)) C)) 0);
    (Ge? (ShiftLeft X C) 0) => (Eq? (And X (ShiftRight (ShiftLeft 1 (Sub bits 1)) C)) 0);
};
