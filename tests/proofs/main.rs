//! Proves every rewrite rule and every selection pattern with z3. The queries come from the
//! tables themselves, so a new row is proved without a change here.

mod claim;
mod reciprocal;
mod smt;
#[path = "../support/mod.rs"]
mod support;
mod translator;
mod z3;

use std::process::ExitCode;

use libtest_mimic::{Failed, Trial};
use rvkit::compiler::ir::BinOp;
use rvkit::compiler::opt::rules::{RULES, Rule, Term, Variable};
use rvkit::compiler::riscv::patterns::{BRANCHES, Pattern, VALUES};
use rvkit::isa::semantics::Concrete;

use crate::claim::Claim;
use crate::z3::Verdict;

fn main() -> ExitCode {
    let claims = (RULES.iter().copied().map(Claim::Rewrite))
        .chain(VALUES.iter().copied().map(Claim::Value))
        .chain(BRANCHES.iter().copied().map(Claim::Branch));
    let mut trials: Vec<Trial> = claims
        .map(|claim| support::trial(claim.to_string(), &["z3"], move || prove(&claim)))
        .collect();
    trials.extend(planted().map(|claim| {
        support::trial(format!("planted {claim}"), &["z3"], move || find_counterexample(&claim))
    }));
    trials.push(support::trial("the division facts hold on bytes", &["z3"], division_facts));
    trials.extend(reciprocal::trials());
    trials.extend(translator::trials());
    support::main(trials)
}

fn prove(claim: &Claim) -> Result<(), Failed> {
    match z3::judge(claim)? {
        Verdict::Proved => Ok(()),
        Verdict::Refuted(words) => {
            let binding =
                |it: Variable| format!("{} = {}", Term::Variable(it), words[it as usize] as i32);
            Err(format!("wrong for {}", Variable::ALL.map(binding).join(", ")).into())
        }
        Verdict::Undecided => Err("z3 could not decide it".into()),
    }
}

/// Wrong rows, each of a kind that the proofs must catch.
fn planted() -> [Claim; 4] {
    const X: &Term = &Term::Variable(Variable::X);
    let rewrite =
        |pattern, result| Claim::Rewrite(Rule { pattern, condition: Term::Number(1), result });
    let conditional = VALUES.iter().find(|row| !row.conditions.is_empty()).unwrap();
    [
        // Wrong for odd negative numbers.
        rewrite(
            Term::Binary(BinOp::Div, X, &Term::Number(2)),
            Term::Binary(BinOp::Sar, X, &Term::Number(1)),
        ),
        // Wrong for one number only.
        rewrite(
            Term::Binary(BinOp::Lt, X, &Term::Binary(BinOp::Add, X, &Term::Number(1))),
            Term::Number(1),
        ),
        // An immediate that may not fit.
        Claim::Value(Pattern { conditions: &[], ..*conditional }),
        // Another row's instructions.
        Claim::Branch(Pattern { steps: BRANCHES[BRANCHES.len() - 1].steps, ..BRANCHES[0] }),
    ]
}

/// Passes if z3 finds words that break `claim` when it is run on them.
fn find_counterexample(claim: &Claim) -> Result<(), Failed> {
    match z3::judge(claim)? {
        Verdict::Refuted(words) if claim.violation(&mut Concrete, &words) == 1 => Ok(()),
        verdict => Err(format!("{verdict:?}").into()),
    }
}

/// They are SMT-LIB's definition of division at any width, but z3 can check only a narrow one.
fn division_facts() -> Result<(), Failed> {
    z3::refute(&format!(
        "(define-sort Word () (_ BitVec 8))
         (define-fun quotient ((a Word) (b Word)) Word (bvsdiv a b))
         {}
         (declare-const a Word) (declare-const b Word)
         (assert (not (and (= (remainder a b) (bvsrem a b)) (is-small a b))))",
        smt::DIVISION_FACTS
    ))
}
