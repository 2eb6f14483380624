//! Division, whose corner cases give results and never trap.

use super::{Binary, Compare, Domain};

/// `div`: -1 for a zero divisor, and the dividend on overflow.
#[inline(always)]
pub fn div<D: Domain>(d: &mut D, dividend: D::Word, divisor: D::Word) -> D::Word {
    let (is_special, safe) = signed_divisor(d, divisor);
    let quotient = d.binary(Binary::DivSigned, dividend, safe);
    let (zero, all_ones) = (d.constant(0), d.constant(!0));
    let negated = d.binary(Binary::Sub, zero, dividend);
    let is_zero = d.compare(Compare::Eq, divisor, zero);
    let special = d.select(is_zero, all_ones, negated);
    d.select(is_special, special, quotient)
}

/// `rem`: the dividend for a zero divisor, and 0 on overflow.
#[inline(always)]
pub fn rem<D: Domain>(d: &mut D, dividend: D::Word, divisor: D::Word) -> D::Word {
    let (_, safe) = signed_divisor(d, divisor);
    let remainder = d.binary(Binary::RemSigned, dividend, safe);
    let (is_zero, _) = unsigned_divisor(d, divisor);
    d.select(is_zero, dividend, remainder)
}

/// `divu`: all ones for a zero divisor.
#[inline(always)]
pub fn divu<D: Domain>(d: &mut D, dividend: D::Word, divisor: D::Word) -> D::Word {
    let (is_zero, safe) = unsigned_divisor(d, divisor);
    let quotient = d.binary(Binary::DivUnsigned, dividend, safe);
    let all_ones = d.constant(!0);
    d.select(is_zero, all_ones, quotient)
}

/// `remu`: the dividend for a zero divisor.
#[inline(always)]
pub fn remu<D: Domain>(d: &mut D, dividend: D::Word, divisor: D::Word) -> D::Word {
    let (is_zero, safe) = unsigned_divisor(d, divisor);
    let remainder = d.binary(Binary::RemUnsigned, dividend, safe);
    d.select(is_zero, dividend, remainder)
}

/// What `rem` or `remu` gives, from what `div` or `divu` has given, in the corner cases too.
#[inline(always)]
pub fn remainder_from_quotient<D: Domain>(
    d: &mut D,
    dividend: D::Word,
    divisor: D::Word,
    quotient: D::Word,
) -> D::Word {
    let product = d.binary(Binary::Mul, quotient, divisor);
    d.binary(Binary::Sub, dividend, product)
}

/// Whether `divisor` is 0 or -1, and `divisor` with those replaced by 1.
#[inline(always)]
fn signed_divisor<D: Domain>(d: &mut D, divisor: D::Word) -> (D::Bool, D::Word) {
    let (one, two) = (d.constant(1), d.constant(2));
    let successor = d.binary(Binary::Add, divisor, one);
    let is_special = d.compare(Compare::LtUnsigned, successor, two);
    (is_special, d.select(is_special, one, divisor))
}

/// Whether `divisor` is 0, and `divisor` with that replaced by 1.
#[inline(always)]
fn unsigned_divisor<D: Domain>(d: &mut D, divisor: D::Word) -> (D::Bool, D::Word) {
    let (zero, one) = (d.constant(0), d.constant(1));
    let is_zero = d.compare(Compare::Eq, divisor, zero);
    (is_zero, d.select(is_zero, one, divisor))
}
