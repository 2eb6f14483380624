//! Division by a constant. z3 cannot finish this on bit vectors, so it proves the error bound on
//! whole numbers, and the multipliers are tested exhaustively.

use libtest_mimic::{Failed, Trial};
use rvkit::compiler::opt::Reciprocal;

use crate::{support, z3};

/// With `m * d = p + e` and `x * e < p`, the quotient of `x * m` by `p` is that of `x` by `d`.
const BOUND_FAILS: &str = "
(declare-const x Int) (declare-const d Int) (declare-const q Int)
(declare-const m Int) (declare-const p Int) (declare-const e Int)
(assert (and (>= x 0) (> d 1) (> p 0) (>= e 0) (= (* m d) (+ p e)) (< (* x e) p)))
(assert (and (<= (* q d) x) (< x (* (+ q 1) d))))
(assert (not (and (<= (* q p) (* x m)) (< (* x m) (* (+ q 1) p)))))
";

pub fn trials() -> [Trial; 3] {
    [
        support::trial("reciprocal: the error bound suffices", &["z3"], || z3::refute(BOUND_FAILS)),
        Trial::test("reciprocal: every 14-bit dividend of every 9-bit divisor", || {
            (2..1 << 9).try_for_each(|divisor| is_exact(divisor, (1 << 14) - 1))
        }),
        // Minutes in a debug build: cargo test --release --test proofs -- --ignored
        Trial::test("reciprocal: every dividend of some divisors", || {
            [3, 7, 10, 641, 1_000_000_007, i32::MAX]
                .into_iter()
                .try_for_each(|it| is_exact(it, i32::MAX))
        })
        .with_ignored_flag(true),
    ]
}

fn is_exact(divisor: i32, max: i32) -> Result<(), Failed> {
    let Reciprocal { multiplier, shift } = Reciprocal::new(divisor, max).ok_or("no multiplier")?;
    let quotient = |x: i32| ((x as u64 * u64::from(multiplier)) >> (32 + shift)) as i32;
    match (0..=max).find(|&x| quotient(x) != x / divisor) {
        Some(x) => Err(format!("{x} / {divisor} comes out as {}", quotient(x)).into()),
        None => Ok(()),
    }
}
