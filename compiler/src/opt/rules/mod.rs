//! Algebraic rewrites as data, which the optimizer matches and a prover can walk.
//!
//! A rule is admissible if pattern and result are the same word for all words that make its
//! condition true, and if the result is cheaper or closer to a canonical form, so that rewriting
//! ends.

mod matching;
mod table;

pub(super) use matching::{Match, find};
pub use table::RULES;
pub(crate) use table::term;

use std::fmt;

use rvkit_isa::semantics::Domain;

use crate::ir::BinOp;

/// `pattern` may become `result` where `condition` is not zero.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub pattern: Term,
    /// Comparisons joined by `And`, which the optimizer must prove from the ranges of the
    /// variables.
    pub condition: Term,
    pub result: Term,
}

/// An expression over words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Variable(Variable),
    Number(i32),
    /// In a pattern, an operation that commutes matches both ways round.
    Binary(BinOp, &'static Term, &'static Term),
    /// The position of the highest set bit, or 0 for 0. Only of constants, and not in patterns.
    Log2(&'static Term),
}

/// A word that a pattern binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    X,
    Y,
    Z,
    /// Matches only a constant, as does `D`.
    C,
    D,
}

impl Variable {
    /// Every variable, each at the index that it casts to.
    pub const ALL: [Variable; 5] =
        [Variable::X, Variable::Y, Variable::Z, Variable::C, Variable::D];

    /// Whether it matches constants alone.
    pub fn is_constant(self) -> bool {
        matches!(self, Variable::C | Variable::D)
    }
}

impl Term {
    /// The term's value in any domain, given a word for each of [`Variable::ALL`].
    pub fn evaluate<D: Domain>(&self, d: &mut D, variables: &[D::Word; 5]) -> D::Word {
        match *self {
            Term::Variable(variable) => variables[variable as usize],
            Term::Number(number) => d.constant(number as u64),
            Term::Binary(op, left, right) => {
                let (left, right) = (left.evaluate(d, variables), right.evaluate(d, variables));
                op.apply(d, left, right)
            }
            Term::Log2(term) => {
                let word = term.evaluate(d, variables);
                (1..32).fold(d.constant(0), |count, bit| {
                    let power = d.constant(1 << bit);
                    let is_reached = BinOp::LeU.apply(d, power, word);
                    BinOp::Add.apply(d, count, is_reached)
                })
            }
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Term::Variable(variable) => f.write_str(["x", "y", "z", "c", "d"][*variable as usize]),
            Term::Number(number) => write!(f, "{number}"),
            Term::Binary(op, left, right) => write!(f, "({} {left} {right})", op.name()),
            Term::Log2(term) => write!(f, "(log2 {term})"),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} => {}", self.pattern, self.result)?;
        match self.condition {
            Term::Number(_) => Ok(()),
            condition => write!(f, " if {condition}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use rvkit_isa::semantics::Concrete;

    use super::*;

    /// The matcher proves each part of a condition by itself, which is right only for 0 and 1.
    #[test]
    fn conditions_are_joined_from_comparisons() {
        fn is_test(term: &Term) -> bool {
            match *term {
                Term::Binary(BinOp::And, left, right) => is_test(left) && is_test(right),
                Term::Binary(op, ..) => op.compares(),
                _ => *term == Term::Number(1),
            }
        }
        RULES.iter().for_each(|rule| assert!(is_test(&rule.condition), "{rule}"));
    }

    /// The proofs need z3. This catches most slips without it.
    #[test]
    fn rules_hold_on_samples() {
        const WORDS: [i32; 14] = [0, 1, 2, 3, 4, 5, 8, 31, 32, -1, -2, -8, i32::MIN, i32::MAX];
        let mut random = fastrand::Rng::with_seed(1);
        for rule in RULES {
            let mut applied = 0;
            for _ in 0..2000 {
                let words = [(); 5].map(|()| WORDS[random.usize(..WORDS.len())] as u32);
                let value = |term: Term| term.evaluate(&mut Concrete, &words);
                if value(rule.condition) != 0 {
                    assert_eq!(value(rule.pattern), value(rule.result), "{rule} on {words:?}");
                    applied += 1;
                }
            }
            assert!(applied > 0, "{rule} never applies");
        }
    }
}
