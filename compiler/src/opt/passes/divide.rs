//! Divides by a constant with a multiplication, after Granlund and Montgomery, "Division by
//! Invariant Integers using Multiplication".
//!
//! Only a quotient whose dividend is not negative is rewritten, which takes two instructions at
//! most. A remainder or a sign would take five or six in place of one.
//!
//! ```text
//! q = div x, 10    =>    h = mulhu x, 0x66666667
//!                        q = shr h, 2
//! ```

use crate::ir::{BinOp, Block, Function, Op, Value};
use crate::opt::analysis::calls::instructions;
use crate::opt::analysis::ranges::{Facts, Observer, Subject, analyse_once};
use crate::opt::edit::{Appender, Emit};
use crate::opt::{Context, Scope};

/// `x / divisor` as `x * multiplier >> (32 + shift)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reciprocal {
    pub multiplier: u32,
    pub shift: u32,
}

impl Reciprocal {
    /// The one with the least shift that is exact from 0 to `max`, for a `divisor` above 1.
    ///
    /// The multiplier is `2^(32 + shift) / divisor` rounded up, which is too much by
    /// `excess / divisor`. The quotient is exact while `x * excess < 2^(32 + shift)`.
    pub fn new(divisor: i32, max: i32) -> Option<Reciprocal> {
        let (divisor, max) =
            (u64::try_from(divisor).ok().filter(|&d| d > 1)?, u64::try_from(max).ok()?);
        (0..32).find_map(|shift| {
            let power = 1u64 << (32 + shift);
            let multiplier = power.div_ceil(divisor);
            let excess = multiplier * divisor - power;
            (max * excess < power)
                .then_some(Reciprocal { multiplier: multiplier.try_into().ok()?, shift })
        })
    }
}

pub const PASS: Scope = Scope::Function(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, id, options, .. } = *context;
    let is_candidate = |inst| constant_division(function, inst).is_some();
    if options.target.multiply_high && instructions(function).any(is_candidate) {
        let mut finder = Finder { function, found: Vec::new() };
        analyse_once(&Subject { module, id, function, arguments: None }, &mut finder);
        for found in finder.found.chunk_by(|a, b| a.0 == b.0) {
            rewrite(function, found);
        }
    }
}

fn constant_division(function: &Function, inst: Value) -> Option<(Value, i32)> {
    let (BinOp::Div, dividend, divisor) = function.as_binary(inst)? else { return None };
    Some((dividend, function.as_const(divisor)?))
}

struct Finder<'a> {
    function: &'a Function,
    found: Vec<(Block, Value, Reciprocal)>,
}

impl Observer for Finder<'_> {
    fn inst(&mut self, facts: &Facts, block: Block, inst: Value) {
        if let Some((dividend, divisor)) = constant_division(self.function, inst)
            && let range = facts.fresh_range(dividend)
            && range.min >= 0
        {
            self.found
                .extend(Reciprocal::new(divisor, range.max).map(|found| (block, inst, found)));
        }
    }
}

fn rewrite(function: &mut Function, found: &[(Block, Value, Reciprocal)]) {
    let block = found[0].0;
    let mut found = found.iter().peekable();
    for inst in std::mem::take(&mut function[block].insts) {
        if let Some((.., Reciprocal { multiplier, shift })) = found.next_if(|found| found.1 == inst)
        {
            let (dividend, span) = (function[inst].args[0], function[inst].span);
            let high = Appender { function, block, span }.binary_with(
                BinOp::MulHighU,
                dividend,
                *multiplier as i32,
            );
            let shift = function.int(*shift as i32);
            function[inst].op = Op::Binary(BinOp::Shr);
            function[inst].args.copy_from_slice(&[high, shift]);
        }
        function[block].insts.push(inst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The error grows with the dividend, and is closest to mattering just below a multiple.
    #[test]
    fn reciprocals_are_exact_where_they_come_closest_to_failing() {
        let mut random = fastrand::Rng::with_seed(1);
        for divisor in
            (2..2000).chain([i32::MAX - 1, i32::MAX]).chain((0..2000).map(|_| random.i32(2..)))
        {
            for max in [i32::MAX, 1 << 30, 65536, 1000] {
                let Reciprocal { multiplier, shift } = Reciprocal::new(divisor, max).unwrap();
                let multiple = max - max % divisor;
                for x in [0, max, multiple, (multiple - 1).max(0)] {
                    let quotient = (x as u64 * u64::from(multiplier)) >> (32 + shift);
                    assert_eq!(quotient as i32, x / divisor, "{x} / {divisor}");
                }
            }
        }
    }
}
