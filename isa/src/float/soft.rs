//! Arithmetic in software, in any rounding mode and with every flag. `rustc_apfloat` does the work.

use rustc_apfloat::ieee::{Double, IeeeFloat, Semantics};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::format::Format;
use super::{Arithmetic, Flags, Rounding};

/// The result as a register holds it.
#[cold]
#[inline(never)]
pub(super) fn compute<F: Format>(
    arithmetic: Arithmetic<F>,
    rounding: Rounding,
    flags: &mut Flags,
) -> u64 {
    let round = match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::TowardZero => Round::TowardZero,
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
        Rounding::NearestAway => Round::NearestTiesToAway,
    };
    let StatusAnd { status, value } = evaluate::<F, F::Soft>(arithmetic, round);
    if value.is_nan() {
        flags.raise_if(is_invalid(arithmetic), Flags::INVALID);
        return F::PRECISION.canonical_nan();
    }
    flags.raise_if(status.contains(Status::DIV_BY_ZERO), Flags::DIVIDE_BY_ZERO);
    if status.contains(Status::INEXACT) {
        *flags |= Flags::INEXACT;
        // IEEE 754 defines these two by the result that an unbounded exponent would give. The
        // library goes by the bounded one, which differs at the very ends of the normal numbers.
        if !value.is_normal() || value.is_largest() || value.is_smallest_normalized() {
            let size = evaluate::<F, F::Unbounded>(arithmetic, round).value.abs();
            flags.raise_if(size > to_soft(F::LARGEST), Flags::OVERFLOW);
            flags.raise_if(size < to_soft(F::SMALLEST_NORMAL), Flags::UNDERFLOW);
        }
    }
    value.to_bits() as u64 | !F::PRECISION.width().mask()
}

/// Whether an operation that gave a NaN is invalid: it is unless it only passed on a quiet one.
fn is_invalid<F: Format>(arithmetic: Arithmetic<F>) -> bool {
    let given = |operands: &[F]| {
        operands.iter().any(|it| it.is_signaling()) || !operands.iter().any(|it| it.is_nan())
    };
    match arithmetic {
        Arithmetic::Sqrt(a) => given(&[a]),
        Arithmetic::Add(a, b) | Arithmetic::Mul(a, b) | Arithmetic::Div(a, b) => given(&[a, b]),
        // Infinity times zero is invalid whatever is added to it.
        Arithmetic::MulAdd(a, b, c) => given(&[a, b, c]) || (a * b).is_nan() && given(&[a, b]),
        Arithmetic::FromInteger(_) | Arithmetic::FromDouble(_) => false,
    }
}

fn evaluate<F: Format, S: Semantics>(
    arithmetic: Arithmetic<F>,
    round: Round,
) -> StatusAnd<IeeeFloat<S>> {
    let soft = to_soft::<F, S>;
    match arithmetic {
        Arithmetic::Add(a, b) => soft(a).add_r(soft(b), round),
        Arithmetic::Mul(a, b) => soft(a).mul_r(soft(b), round),
        Arithmetic::Div(a, b) => soft(a).div_r(soft(b), round),
        Arithmetic::Sqrt(a) => sqrt(soft(a), round),
        Arithmetic::MulAdd(a, b, c) => soft(a).mul_add_r(soft(b), soft(c), round),
        Arithmetic::FromInteger(integer) => IeeeFloat::from_i128_r(integer, round),
        Arithmetic::FromDouble(number) => {
            Double::from_bits(number.to_bits().into()).convert_r(round, &mut false)
        }
    }
}

/// `S` has at least `F`'s precision and range, so this is exact.
fn to_soft<F: Format, S: Semantics>(number: F) -> IeeeFloat<S> {
    let bits = number.boxed() & F::PRECISION.width().mask();
    IeeeFloat::<F::Soft>::from_bits(bits.into()).convert(&mut false).value
}

/// The library has no square root. This takes an integer's, to more digits than any format has.
fn sqrt<S: Semantics>(number: IeeeFloat<S>, round: Round) -> StatusAnd<IeeeFloat<S>> {
    const DIGITS: i32 = 120;
    if number.is_negative() && !number.is_zero() {
        return Status::INVALID_OP.and(IeeeFloat::NAN);
    }
    if !number.is_finite_non_zero() {
        return Status::OK.and(number);
    }
    // `number` is `square` times 2 to the power of twice `exponent`.
    let exponent = (number.ilogb() - DIGITS).div_euclid(2);
    let square = number.scalbn(-2 * exponent).to_u128(128).value;
    let root = square.isqrt();
    // A lowest bit that is set stands for the remainder, and makes the rounding right.
    let sticky = u128::from(root * root != square);
    IeeeFloat::from_u128_r(root | sticky, round).map(|root| root.scalbn(exponent))
}
