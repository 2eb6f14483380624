//! Words and the operations on them that instructions are made of, and the same for plain numbers.

use crate::Xlen;

/// Words of one width: numbers, a translator's terms, or a prover's.
pub trait Domain {
    type Word: Copy;
    type Bool: Copy;

    /// As much of `value` as a word holds.
    fn constant(&mut self, value: u64) -> Self::Word;
    fn unary(&mut self, op: Unary, operand: Self::Word) -> Self::Word;
    fn binary(&mut self, op: Binary, left: Self::Word, right: Self::Word) -> Self::Word;
    fn compare(&mut self, op: Compare, left: Self::Word, right: Self::Word) -> Self::Bool;
    fn select(&mut self, test: Self::Bool, then: Self::Word, otherwise: Self::Word) -> Self::Word;

    /// 1 or 0.
    #[inline(always)]
    fn word(&mut self, test: Self::Bool) -> Self::Word {
        let (one, zero) = (self.constant(1), self.constant(0));
        self.select(test, one, zero)
    }

    #[inline(always)]
    fn xlen(&self) -> Xlen {
        Xlen::Rv32
    }

    /// Runs `compute` as RV32 would, on the low halves of words, and extends the sign of its
    /// result. This is how RV64's `addw` is RV32's `add`. A domain that can be 64 bits wide must
    /// override it.
    #[inline(always)]
    fn as_rv32(&mut self, compute: impl FnOnce(&mut Self) -> Self::Word) -> Self::Word {
        compute(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Keeps this much of the low end.
    ZeroExtend(Width),
    SignExtend(Width),
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    ReverseBytes,
}

/// Arithmetic wraps, and a shift or a rotation takes its amount modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateRight,
    Mul,
    MulHighSigned,
    MulHighUnsigned,
    /// Rounds towards zero. No instruction's meaning divides by 0 or -1, so a host's division can
    /// serve.
    DivSigned,
    RemSigned,
    /// No instruction's meaning divides by 0.
    DivUnsigned,
    RemUnsigned,
}

impl Binary {
    /// Whether the order of its operands does not matter.
    pub const fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | And | Or | Xor | Mul | MulHighSigned | MulHighUnsigned)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    Eq,
    Ne,
    Lt,
    Ge,
    LtUnsigned,
    GeUnsigned,
}

impl Compare {
    /// Whether it is the negation of `Eq`, `Lt` or `LtUnsigned`.
    pub const fn is_negative(self) -> bool {
        matches!(self, Compare::Ne | Compare::Ge | Compare::GeUnsigned)
    }

    /// The comparison that holds when this one does not.
    #[must_use]
    pub const fn negated(self) -> Compare {
        match self {
            Compare::Eq => Compare::Ne,
            Compare::Ne => Compare::Eq,
            Compare::Lt => Compare::Ge,
            Compare::Ge => Compare::Lt,
            Compare::LtUnsigned => Compare::GeUnsigned,
            Compare::GeUnsigned => Compare::LtUnsigned,
        }
    }
}

/// The size of a memory access, or of a part of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    Byte = 1,
    Half = 2,
    Word = 4,
    Double = 8,
}

impl Width {
    #[inline(always)]
    pub const fn bytes(self) -> u32 {
        self as u32
    }

    #[inline(always)]
    pub const fn bits(self) -> u32 {
        8 * self.bytes()
    }

    /// Ones in the bits that it covers.
    #[inline(always)]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }
}

impl From<Xlen> for Width {
    #[inline(always)]
    fn from(xlen: Xlen) -> Width {
        match xlen {
            Xlen::Rv32 => Width::Word,
            Xlen::Rv64 => Width::Double,
        }
    }
}

/// Plain numbers of either width. At RV32, operands' upper halves are ignored and results' are
/// zero. A division by zero, which no meaning asks for, gives 0.
#[derive(Clone, Copy, Debug)]
pub struct Numbers(pub Xlen);

/// Runs a block with the width's unsigned and signed types, so that RV32 gets 32-bit arithmetic.
macro_rules! at_width {
    ($xlen:expr, <$unsigned:ident, $signed:ident> $body:block) => {
        match $xlen {
            Xlen::Rv32 => {
                type $unsigned = u32;
                type $signed = i32;
                $body
            }
            Xlen::Rv64 => {
                type $unsigned = u64;
                type $signed = i64;
                $body
            }
        }
    };
}

#[allow(clippy::unnecessary_cast, reason = "a cast does nothing only at one of the two widths")]
impl Domain for Numbers {
    type Word = u64;
    type Bool = bool;

    #[inline(always)]
    fn constant(&mut self, value: u64) -> u64 {
        self.0.truncate(value)
    }

    #[inline(always)]
    fn unary(&mut self, op: Unary, operand: u64) -> u64 {
        let (word, unused) = (self.0.truncate(operand), 64 - self.0.bits());
        self.0.truncate(match op {
            Unary::ZeroExtend(width) => word & width.mask(),
            Unary::SignExtend(width) => {
                ((word << (64 - width.bits())) as i64 >> (64 - width.bits())) as u64
            }
            Unary::LeadingZeros => (word.leading_zeros() - unused).into(),
            Unary::TrailingZeros => word.trailing_zeros().min(self.0.bits()).into(),
            Unary::CountOnes => word.count_ones().into(),
            Unary::ReverseBytes => word.swap_bytes() >> unused,
        })
    }

    #[inline(always)]
    fn binary(&mut self, op: Binary, left: u64, right: u64) -> u64 {
        use Binary::*;
        at_width!(self.0, <U, S> {
            let (left, right) = (left as U, right as U);
            let (signed_left, signed_right) = (left as S, right as S);
            (match op {
                Add => left.wrapping_add(right),
                Sub => left.wrapping_sub(right),
                And => left & right,
                Or => left | right,
                Xor => left ^ right,
                ShiftLeft => left.wrapping_shl(right as u32),
                ShiftRight => left.wrapping_shr(right as u32),
                ShiftRightSigned => signed_left.wrapping_shr(right as u32) as U,
                RotateRight => left.rotate_right(right as u32),
                Mul => left.wrapping_mul(right),
                MulHighSigned => ((signed_left as i128 * signed_right as i128) >> U::BITS) as U,
                MulHighUnsigned => ((left as u128 * right as u128) >> U::BITS) as U,
                DivSigned | RemSigned | DivUnsigned | RemUnsigned if right == 0 => 0,
                DivSigned => signed_left.wrapping_div(signed_right) as U,
                RemSigned => signed_left.wrapping_rem(signed_right) as U,
                DivUnsigned => left / right,
                RemUnsigned => left % right,
            }) as u64
        })
    }

    #[inline(always)]
    fn compare(&mut self, op: Compare, left: u64, right: u64) -> bool {
        at_width!(self.0, <U, S> {
            match op {
                Compare::Eq => left as U == right as U,
                Compare::Ne => left as U != right as U,
                Compare::Lt => (left as S) < right as S,
                Compare::Ge => left as S >= right as S,
                Compare::LtUnsigned => (left as U) < right as U,
                Compare::GeUnsigned => left as U >= right as U,
            }
        })
    }

    #[inline(always)]
    fn select(&mut self, test: bool, then: u64, otherwise: u64) -> u64 {
        if test { then } else { otherwise }
    }

    #[inline(always)]
    fn xlen(&self) -> Xlen {
        self.0
    }

    #[inline(always)]
    fn as_rv32(&mut self, compute: impl FnOnce(&mut Self) -> u64) -> u64 {
        self.unary(Unary::SignExtend(Width::Word), compute(&mut Numbers(Xlen::Rv32)))
    }
}

/// RV32's [`Numbers`] as `u32`s, for the parts that know no other width.
#[derive(Clone, Copy, Debug, Default)]
pub struct Concrete;

impl Domain for Concrete {
    type Word = u32;
    type Bool = bool;

    #[inline(always)]
    fn constant(&mut self, value: u64) -> u32 {
        value as u32
    }

    #[inline(always)]
    fn unary(&mut self, op: Unary, operand: u32) -> u32 {
        Numbers(Xlen::Rv32).unary(op, operand.into()) as u32
    }

    #[inline(always)]
    fn binary(&mut self, op: Binary, left: u32, right: u32) -> u32 {
        Numbers(Xlen::Rv32).binary(op, left.into(), right.into()) as u32
    }

    #[inline(always)]
    fn compare(&mut self, op: Compare, left: u32, right: u32) -> bool {
        Numbers(Xlen::Rv32).compare(op, left.into(), right.into())
    }

    #[inline(always)]
    fn select(&mut self, test: bool, then: u32, otherwise: u32) -> u32 {
        if test { then } else { otherwise }
    }
}
