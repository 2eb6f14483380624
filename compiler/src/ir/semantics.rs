//! What each binary operation means, written once for the constant folder and the prover.

use rvkit_isa::semantics::{Binary, Compare, Concrete, Domain, div, rem};

use super::BinOp;

impl BinOp {
    /// The result for two numbers.
    pub fn evaluate(self, left: i32, right: i32) -> i32 {
        self.apply(&mut Concrete, left as u32, right as u32) as i32
    }

    /// The result in any domain. Dividing by zero, which no checked program does, gives the
    /// quotient -1 and leaves the dividend as the remainder.
    pub fn apply<D: Domain>(self, d: &mut D, left: D::Word, right: D::Word) -> D::Word {
        match self {
            BinOp::Add => d.binary(Binary::Add, left, right),
            BinOp::Sub => d.binary(Binary::Sub, left, right),
            BinOp::Mul => d.binary(Binary::Mul, left, right),
            BinOp::MulHighU => d.binary(Binary::MulHighUnsigned, left, right),
            BinOp::Div => truncating(d, left, right).0,
            BinOp::Rem => truncating(d, left, right).1,
            BinOp::FloorDiv => flooring(d, left, right).0,
            BinOp::FloorMod => flooring(d, left, right).1,
            BinOp::And => d.binary(Binary::And, left, right),
            BinOp::Or => d.binary(Binary::Or, left, right),
            BinOp::Xor => d.binary(Binary::Xor, left, right),
            BinOp::Shl => d.binary(Binary::ShiftLeft, left, right),
            BinOp::Shr => d.binary(Binary::ShiftRight, left, right),
            BinOp::Sar => d.binary(Binary::ShiftRightSigned, left, right),
            BinOp::Eq => truth(d, Compare::Eq, left, right),
            BinOp::Ne => truth(d, Compare::Ne, left, right),
            BinOp::Lt => truth(d, Compare::Lt, left, right),
            BinOp::Le => truth(d, Compare::Ge, right, left),
            BinOp::LtU => truth(d, Compare::LtUnsigned, left, right),
            BinOp::LeU => truth(d, Compare::GeUnsigned, right, left),
        }
    }
}

fn truth<D: Domain>(d: &mut D, op: Compare, left: D::Word, right: D::Word) -> D::Word {
    let test = d.compare(op, left, right);
    d.word(test)
}

/// The quotient rounded toward zero, and its remainder.
fn truncating<D: Domain>(d: &mut D, dividend: D::Word, divisor: D::Word) -> (D::Word, D::Word) {
    (div(d, dividend, divisor), rem(d, dividend, divisor))
}

/// The quotient rounded down, and its remainder.
fn flooring<D: Domain>(d: &mut D, dividend: D::Word, divisor: D::Word) -> (D::Word, D::Word) {
    let (quotient, remainder) = truncating(d, dividend, divisor);
    let zero = d.constant(0);
    let signs = d.binary(Binary::Xor, remainder, divisor);
    let differ = truth(d, Compare::Lt, signs, zero);
    let inexact = truth(d, Compare::Ne, remainder, zero);
    let rounded_up = d.binary(Binary::And, differ, inexact);
    let was_rounded_up = d.compare(Compare::Ne, rounded_up, zero);
    let correction = d.select(was_rounded_up, divisor, zero);
    (d.binary(Binary::Sub, quotient, rounded_up), d.binary(Binary::Add, remainder, correction))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn divisions_round_as_named() {
        let all = |a, b| {
            [BinOp::Div, BinOp::Rem, BinOp::FloorDiv, BinOp::FloorMod].map(|op| op.evaluate(a, b))
        };
        assert_eq!(all(7, 2), [3, 1, 3, 1]);
        assert_eq!(all(-7, 2), [-3, -1, -4, 1]);
        assert_eq!(all(7, -2), [-3, 1, -4, -1]);
        assert_eq!(all(-7, -2), [3, -1, 3, -1]);
        assert_eq!(all(0, -2), [0, 0, 0, 0]);
        assert_eq!(all(i32::MIN, -1), [i32::MIN, 0, i32::MIN, 0]);
    }
}
