//! Arithmetic on the host's own instructions, where that is known to raise no new flag.
//!
//! Rust rounds to nearest and hides the flags. But a result of ordinary size can have raised only
//! "inexact", and the flags are sticky: nearly every program sets that one early, and for good.

use super::format::Format;
use super::{Arithmetic, Flags, Rounding};

/// The result, unless software must find it or its flags.
#[inline(always)]
pub(super) fn compute<F: Format>(
    arithmetic: Arithmetic<F>,
    rounding: Rounding,
    flags: Flags,
) -> Option<F> {
    let result = match arithmetic {
        _ if rounding != Rounding::NearestEven => return None,
        Arithmetic::Add(a, b) => a + b,
        Arithmetic::Mul(a, b) => a * b,
        Arithmetic::Div(a, b) => a / b,
        Arithmetic::Sqrt(a) => a.sqrt(),
        Arithmetic::MulAdd(a, b, c) => a.mul_add(b, c),
        Arithmetic::FromInteger(integer) => F::from_integer(integer.try_into().ok()?),
        Arithmetic::FromDouble(number) => F::from_double(number),
    };
    let is_quiet = flags.contains(Flags::INEXACT) && is_ordinary(result);
    (is_quiet || is_exact(arithmetic, result)).then_some(result)
}

/// Whether it is too large to have underflowed, and has not overflowed.
#[inline(always)]
fn is_ordinary<F: Format>(number: F) -> bool {
    F::SMALLEST_NORMAL < number.abs() && number.abs() <= F::LARGEST
}

/// Whether `result` is surely finite and exact. This keeps zeros fast, and programs that compute
/// only with small whole numbers.
#[inline(always)]
fn is_exact<F: Format>(arithmetic: Arithmetic<F>, result: F) -> bool {
    let is_sum = |a: F, b: F| result - a == b && result - b == a;
    result.abs() <= F::LARGEST
        && match arithmetic {
            Arithmetic::Add(a, b) => is_sum(a, b),
            Arithmetic::Mul(a, b) => exact_product(a, b).is_some(),
            Arithmetic::Div(a, b) => exact_product(result, b) == Some(a),
            Arithmetic::Sqrt(a) => exact_product(result, result) == Some(a),
            Arithmetic::MulAdd(a, b, c) => exact_product(a, b).is_some_and(|it| is_sum(it, c)),
            Arithmetic::FromInteger(integer) => integer.unsigned_abs() >> F::DIGITS == 0,
            Arithmetic::FromDouble(number) => result.widen() == number,
        }
}

/// The product, if the factors have too few digits for it to be rounded.
#[inline(always)]
fn exact_product<F: Format>(a: F, b: F) -> Option<F> {
    let digits = |factor: F| F::DIGITS - factor.boxed().trailing_zeros().min(F::DIGITS - 1);
    let product = a * b;
    let fits = digits(a) + digits(b) <= F::DIGITS && is_ordinary(product);
    (fits || a == F::ZERO || b == F::ZERO).then_some(product)
}
