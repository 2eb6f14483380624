//! The identities with which the translator simplifies, at both widths.

use libtest_mimic::{Failed, Trial};
use rvkit::isa::semantics::rules::{Pattern, RULES, Rule};
use rvkit::isa::semantics::{self, Binary, Compare, Domain};

use crate::smt::{Encoding, Node, Smt};
use crate::{support, z3};

pub fn trials() -> Vec<Trial> {
    let rules = RULES.iter().flat_map(|rule| [(rule, 32), (rule, 64)]);
    let mut trials = Vec::from_iter(rules.map(|(rule, bits)| {
        support::trial(format!("translator, {bits} bits: {}", rule.text), &["z3"], move || {
            prove(rule, bits)
        })
    }));
    trials.push(support::trial(
        "translator: a rule without its condition is refuted",
        &["z3"],
        || {
            let rule = RULES.iter().find(|rule| rule.text.contains("ZeroExtend")).unwrap();
            prove(&Rule { condition: Pattern::Number(1), ..*rule }, 32)
                .err()
                .map(drop)
                .ok_or("it was proved".into())
        },
    ));
    trials.push(support::trial(
        "translator: remainders from quotients, on bytes",
        &["z3"],
        remainders,
    ));
    trials
}

fn prove(rule: &Rule, bits: u32) -> Result<(), Failed> {
    let mut smt = Smt::new(Encoding::Exact, bits);
    let words = ["x", "y", "c", "d"].map(|name| smt.variable(name));
    let [pattern, result, condition] =
        [rule.pattern, rule.result, rule.condition].map(|it| it.evaluate(&mut smt, &words));
    let zero = smt.constant(0);
    let is_excused = smt.compare(Compare::Eq, condition, zero);
    let result = smt.select(is_excused, pattern, result);
    prove_equal(smt, pattern, result)
}

/// The identity does not depend on the width, and z3 can divide only narrow words.
fn remainders() -> Result<(), Failed> {
    type Division = fn(&mut Smt, Node, Node) -> Node;
    let pairs: [(Division, Division); 2] =
        [(semantics::div, semantics::rem), (semantics::divu, semantics::remu)];
    pairs.into_iter().try_for_each(|(divide, remainder)| {
        let mut smt = Smt::new(Encoding::Exact, 8);
        let [dividend, divisor] = ["x", "y"].map(|name| smt.variable(name));
        let (quotient, expected) =
            (divide(&mut smt, dividend, divisor), remainder(&mut smt, dividend, divisor));
        let found = semantics::remainder_from_quotient(&mut smt, dividend, divisor, quotient);
        prove_equal(smt, expected, found)
    })
}

fn prove_equal(mut smt: Smt, first: Node, second: Node) -> Result<(), Failed> {
    let difference = smt.binary(Binary::Xor, first, second);
    z3::refute(&smt.asserting(difference))
}
