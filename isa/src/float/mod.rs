//! What the floating-point instructions mean, to the bit.
//!
//! [`compute`] sees to NaN boxing, comparisons and conversions to integers. Arithmetic goes to the
//! host's own in the common case (`native`), and otherwise to software (`soft`). It never reads or
//! sets the host's rounding mode or flags, so every host gives the same results.

mod format;
mod native;
mod soft;
#[cfg(test)]
mod tests;

use std::ops::{BitOr, BitOrAssign};

use format::Format;

use crate::Xlen;
use crate::semantics::Width;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

/// The upper half of a register that holds a single. With any other, it reads as the canonical NaN.
pub const NAN_BOX: u64 = 0xffff_ffff << 32;

impl Precision {
    /// The width of the integers that hold its bits.
    pub const fn xlen(self) -> Xlen {
        match self {
            Precision::Single => Xlen::Rv32,
            Precision::Double => Xlen::Rv64,
        }
    }

    #[inline(always)]
    pub const fn width(self) -> Width {
        match self {
            Precision::Single => Width::Word,
            Precision::Double => Width::Double,
        }
    }

    /// The one NaN that arithmetic gives, as a register holds it.
    pub const fn canonical_nan(self) -> u64 {
        match self {
            Precision::Single => NAN_BOX | 0x7fc0_0000,
            Precision::Double => 0x7ff8 << 48,
        }
    }

    #[must_use]
    pub const fn other(self) -> Precision {
        match self {
            Precision::Single => Precision::Double,
            Precision::Double => Precision::Single,
        }
    }
}

/// What an instruction does, at either precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    /// A product and a sum, rounded once.
    Fused(Fused),
    /// `rs1` with a sign made from `rs2`'s.
    InjectSign(Sign),
    Min,
    Max,
    Eq,
    Lt,
    Le,
    Classify,
    /// Saturates.
    ToInteger(Integer),
    FromInteger(Integer),
    /// From the other precision.
    Convert,
    ToBits,
    FromBits,
}

impl Operation {
    /// Whether it has a rounding mode.
    pub const fn rounds(self) -> bool {
        use Operation::*;
        matches!(
            self,
            Add | Sub | Mul | Div | Sqrt | Fused(_) | ToInteger(_) | FromInteger(_) | Convert
        )
    }

    /// The precision of the numbers that it reads, if it reads any. A move reads bits.
    pub const fn source(self, precision: Precision) -> Option<Precision> {
        match self {
            Operation::FromInteger(_) | Operation::ToBits | Operation::FromBits => None,
            Operation::Convert => Some(precision.other()),
            _ => Some(precision),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fused {
    /// `rs1 * rs2 + rs3`
    MulAdd,
    /// `rs1 * rs2 - rs3`
    MulSub,
    /// `-(rs1 * rs2) + rs3`
    NegMulSub,
    /// `-(rs1 * rs2) - rs3`
    NegMulAdd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Copy,
    Negate,
    Xor,
}

/// The integer side of a conversion. A 32-bit result is sign-extended, even an unsigned one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Integer {
    I32,
    U32,
    I64,
    U64,
}

impl Integer {
    /// The least and the greatest.
    #[inline(always)]
    pub const fn limits(self) -> (i128, i128) {
        match self {
            Integer::I32 => (i32::MIN as i128, i32::MAX as i128),
            Integer::U32 => (0, u32::MAX as i128),
            Integer::I64 => (i64::MIN as i128, i64::MAX as i128),
            Integer::U64 => (0, u64::MAX as i128),
        }
    }

    #[inline(always)]
    const fn read(self, register: u64) -> i128 {
        match self {
            Integer::I32 => register as i32 as i128,
            Integer::U32 => register as u32 as i128,
            Integer::I64 => register as i64 as i128,
            Integer::U64 => register as i128,
        }
    }
}

/// A rounding mode, with the number that `frm` and an instruction give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    TowardZero,
    Down,
    Up,
    NearestAway,
}

impl Rounding {
    pub const ALL: [Rounding; 5] = {
        use Rounding::*;
        [NearestEven, TowardZero, Down, Up, NearestAway]
    };

    /// The number with which an instruction asks for the mode in `frm`.
    pub const DYNAMIC: i32 = 7;

    const NAMES: [&str; 8] = ["rne", "rtz", "rdn", "rup", "rmm", "", "", "dyn"];

    /// The mode of an instruction whose own is `imm`. If there is none, the instruction is illegal.
    #[inline(always)]
    pub fn resolve(imm: i32, frm: u8) -> Option<Rounding> {
        let number = if imm == Rounding::DYNAMIC { usize::from(frm) } else { imm as usize };
        Rounding::ALL.get(number).copied()
    }

    /// How source writes an instruction's mode, unless that is reserved.
    pub fn name(imm: i32) -> Option<&'static str> {
        Rounding::NAMES.get(imm as usize).copied().filter(|name| !name.is_empty())
    }

    /// The inverse of [`name`](Rounding::name).
    pub fn parse(name: impl AsRef<[u8]>) -> Option<i32> {
        (0..8).find(|&imm| Rounding::name(imm).is_some_and(|it| it.as_bytes() == name.as_ref()))
    }
}

/// The accrued exceptions, as `fflags` holds them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Flags(pub u8);

impl Flags {
    pub const NONE: Flags = Flags(0);
    pub const INEXACT: Flags = Flags(1);
    pub const UNDERFLOW: Flags = Flags(2);
    pub const OVERFLOW: Flags = Flags(4);
    pub const DIVIDE_BY_ZERO: Flags = Flags(8);
    pub const INVALID: Flags = Flags(16);
    pub const ALL: Flags = Flags(31);

    #[inline(always)]
    pub const fn contains(self, flags: Flags) -> bool {
        self.0 & flags.0 == flags.0
    }

    #[inline(always)]
    pub fn raise_if(&mut self, condition: bool, flags: Flags) {
        if condition {
            *self |= flags;
        }
    }
}

impl BitOr for Flags {
    type Output = Flags;

    #[inline(always)]
    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Flags) {
        self.0 |= other.0;
    }
}

/// What an instruction writes to `rd`, given what `rs1`, `rs2` and `rs3` hold. It adds to `flags`.
/// An integer result has 64 bits, of which RV32 keeps the low half.
#[inline(always)]
pub fn compute(
    precision: Precision,
    operation: Operation,
    sources: [u64; 3],
    rounding: Rounding,
    flags: &mut Flags,
) -> u64 {
    match precision {
        Precision::Single => compute_in::<f32>(operation, sources, rounding, flags),
        Precision::Double => compute_in::<f64>(operation, sources, rounding, flags),
    }
}

/// An operation that rounds to a floating-point number, with the signs of its operands applied.
#[derive(Clone, Copy)]
enum Arithmetic<F> {
    Add(F, F),
    Mul(F, F),
    Div(F, F),
    Sqrt(F),
    MulAdd(F, F, F),
    FromInteger(i128),
    FromDouble(f64),
}

#[inline(always)]
fn compute_in<F: Format>(
    operation: Operation,
    [rs1, rs2, rs3]: [u64; 3],
    rounding: Rounding,
    flags: &mut Flags,
) -> u64 {
    let (a, b, c) = (F::unbox(rs1), F::unbox(rs2), F::unbox(rs3));
    let arithmetic = match operation {
        Operation::Add => Arithmetic::Add(a, b),
        Operation::Sub => Arithmetic::Add(a, -b),
        Operation::Mul => Arithmetic::Mul(a, b),
        Operation::Div => Arithmetic::Div(a, b),
        Operation::Sqrt => Arithmetic::Sqrt(a),
        Operation::Fused(Fused::MulAdd) => Arithmetic::MulAdd(a, b, c),
        Operation::Fused(Fused::MulSub) => Arithmetic::MulAdd(a, b, -c),
        Operation::Fused(Fused::NegMulSub) => Arithmetic::MulAdd(-a, b, c),
        Operation::Fused(Fused::NegMulAdd) => Arithmetic::MulAdd(-a, b, -c),
        Operation::FromInteger(integer) => Arithmetic::FromInteger(integer.read(rs1)),
        Operation::Convert => {
            let source = F::Other::unbox(rs1);
            flags.raise_if(source.is_signaling(), Flags::INVALID);
            Arithmetic::FromDouble(source.widen())
        }
        Operation::InjectSign(sign) => {
            let sign = match sign {
                Sign::Copy => b.boxed(),
                Sign::Negate => !b.boxed(),
                Sign::Xor => a.boxed() ^ b.boxed(),
            };
            return a.boxed() & !F::SIGN | sign & F::SIGN;
        }
        Operation::Min => return extreme(a, b, true, flags),
        Operation::Max => return extreme(a, b, false, flags),
        Operation::Eq => {
            flags.raise_if(a.is_signaling() || b.is_signaling(), Flags::INVALID);
            return (a == b).into();
        }
        Operation::Lt | Operation::Le => {
            flags.raise_if(a.is_nan() || b.is_nan(), Flags::INVALID);
            return if operation == Operation::Lt { a < b } else { a <= b }.into();
        }
        Operation::Classify => return 1 << class(a),
        Operation::ToInteger(integer) => return to_integer(a.widen(), integer, rounding, flags),
        Operation::ToBits if F::PRECISION == Precision::Single => return rs1 as i32 as u64,
        Operation::FromBits if F::PRECISION == Precision::Single => return rs1 | NAN_BOX,
        Operation::ToBits | Operation::FromBits => return rs1,
    };
    match native::compute(arithmetic, rounding, *flags) {
        Some(result) => result.boxed(),
        None => soft::compute(arithmetic, rounding, flags),
    }
}

/// The lesser or the greater. -0 is below +0, and one NaN is passed over.
#[inline(always)]
fn extreme<F: Format>(a: F, b: F, wants_lesser: bool, flags: &mut Flags) -> u64 {
    flags.raise_if(a.is_signaling() || b.is_signaling(), Flags::INVALID);
    let is_lesser = a < b || a == b && a.is_negative();
    match (a.is_nan(), b.is_nan()) {
        (true, true) => F::PRECISION.canonical_nan(),
        (false, true) => a.boxed(),
        (false, false) if is_lesser == wants_lesser => a.boxed(),
        _ => b.boxed(),
    }
}

/// The number of the bit that `fclass` sets.
fn class<F: Format>(number: F) -> u32 {
    use std::num::FpCategory::*;
    let distance_from_zero = match number.category() {
        Nan => return if number.is_signaling() { 8 } else { 9 },
        Zero => 0,
        Subnormal => 1,
        Normal => 2,
        Infinite => 3,
    };
    if number.is_negative() { 3 - distance_from_zero } else { 4 + distance_from_zero }
}

#[inline(always)]
fn to_integer(number: f64, integer: Integer, rounding: Rounding, flags: &mut Flags) -> u64 {
    // A cast truncates, and is quicker than `trunc` where the host has no instruction for that.
    let small = number as i64;
    let whole = match rounding {
        Rounding::TowardZero if number.abs() < 2_f64.powi(62) => small.into(),
        _ => round(number, rounding),
    };
    let (least, greatest) = integer.limits();
    let saturated = whole.clamp(least, greatest);
    if saturated != whole {
        *flags |= Flags::INVALID;
    } else {
        let has_fraction = number.abs() < 2_f64.powi(62) && small as f64 != number;
        flags.raise_if(has_fraction, Flags::INEXACT);
    }
    match integer {
        Integer::I32 | Integer::U32 => saturated as i32 as u64,
        Integer::I64 | Integer::U64 => saturated as u64,
    }
}

/// A NaN counts as too large.
#[inline(never)]
fn round(number: f64, rounding: Rounding) -> i128 {
    (match rounding {
        _ if number.is_nan() => f64::INFINITY,
        Rounding::NearestEven => number.round_ties_even(),
        Rounding::TowardZero => number.trunc(),
        Rounding::Down => number.floor(),
        Rounding::Up => number.ceil(),
        Rounding::NearestAway => number.round(),
    }) as i128
}
