//! `f32` and `f64` behind one trait.

use std::num::FpCategory;
use std::ops::{Add, Div, Mul, Neg, Sub};

use rustc_apfloat::ieee::{self, Semantics};

use super::{NAN_BOX, Precision};

pub(super) trait Format:
    Copy
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    type Other: Format;
    type Soft: Semantics;
    /// The same precision, with an exponent that never overflows or underflows.
    type Unbounded: Semantics;

    const PRECISION: Precision;
    /// The bits of the significand, with the hidden one.
    const DIGITS: u32;
    const SIGN: u64;
    const ZERO: Self;
    const SMALLEST_NORMAL: Self;
    const LARGEST: Self;

    /// The number that a register holds.
    fn unbox(register: u64) -> Self;
    /// The number as a register holds it.
    fn boxed(self) -> u64;
    fn widen(self) -> f64;
    /// The nearest number.
    fn from_double(number: f64) -> Self;
    fn from_integer(integer: i64) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn is_nan(self) -> bool;
    fn category(self) -> FpCategory;

    #[inline(always)]
    fn is_negative(self) -> bool {
        self.boxed() & Self::SIGN != 0
    }

    #[inline(always)]
    fn is_signaling(self) -> bool {
        self.is_nan() && self.boxed() >> (Self::DIGITS - 2) & 1 == 0
    }
}

pub(super) struct UnboundedSingle;

impl Semantics for UnboundedSingle {
    const BITS: usize = f32::MANTISSA_DIGITS as usize + Self::EXP_BITS;
    const EXP_BITS: usize = 15;
}

pub(super) struct UnboundedDouble;

impl Semantics for UnboundedDouble {
    const BITS: usize = f64::MANTISSA_DIGITS as usize + Self::EXP_BITS;
    const EXP_BITS: usize = 15;
}

macro_rules! format {
    ($type:ident, $precision:ident, $upper:expr, $other:ty, $soft:ty, $unbounded:ty) => {
        #[allow(clippy::unnecessary_cast, reason = "a cast does nothing for only one of the types")]
        impl Format for $type {
            type Other = $other;
            type Soft = $soft;
            type Unbounded = $unbounded;

            const PRECISION: Precision = Precision::$precision;
            const DIGITS: u32 = $type::MANTISSA_DIGITS;
            const SIGN: u64 = 1 << (Self::PRECISION.width().bits() - 1);
            const ZERO: Self = 0.0;
            const SMALLEST_NORMAL: Self = $type::MIN_POSITIVE;
            const LARGEST: Self = $type::MAX;

            #[inline(always)]
            fn unbox(register: u64) -> Self {
                let is_boxed = register | $upper == register;
                let bits = if is_boxed { register } else { Self::PRECISION.canonical_nan() };
                $type::from_bits(bits as _)
            }

            #[inline(always)]
            fn boxed(self) -> u64 {
                self.to_bits() as u64 | $upper
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn from_double(number: f64) -> Self {
                number as $type
            }

            #[inline(always)]
            fn from_integer(integer: i64) -> Self {
                integer as $type
            }

            #[inline(always)]
            fn abs(self) -> Self {
                $type::abs(self)
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                $type::sqrt(self)
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                $type::mul_add(self, factor, addend)
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                $type::is_nan(self)
            }

            fn category(self) -> FpCategory {
                self.classify()
            }
        }
    };
}

format!(f32, Single, NAN_BOX, f64, ieee::SingleS, UnboundedSingle);
format!(f64, Double, 0, f32, ieee::DoubleS, UnboundedDouble);
