//! Asking z3 whether a claim can fail.

use std::process::Command;

use libtest_mimic::Failed;
use rvkit::compiler::opt::rules::{Term, Variable};

use crate::claim::{Claim, Words};
use crate::smt::{Encoding, Smt};
use crate::support;

/// The work that z3 may spend on a query, in its own units, so that no clock decides a test.
const EFFORT: u32 = 20_000_000;

const SUM_OF_MONOMIALS: &str = "(using-params simplify :som true :hoist_mul false)";

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Proved,
    /// With values for the variables.
    Refuted(Words<u32>),
    Undecided,
}

/// Looks for words that break `claim`.
pub fn judge(claim: &Claim) -> Result<Verdict, Failed> {
    if claim.is_nonlinear() && solve(claim, Encoding::Algebraic)? == Verdict::Proved {
        return Ok(Verdict::Proved);
    }
    solve(claim, Encoding::Exact)
}

fn solve(claim: &Claim, encoding: Encoding) -> Result<Verdict, Failed> {
    let names = Variable::ALL.map(|variable| Term::Variable(variable).to_string());
    let mut smt = Smt::new(encoding, 32);
    let words = names.each_ref().map(|name| smt.variable(name));
    let violation = claim.violation(&mut smt, &words);
    let tactic = match encoding {
        Encoding::Exact => format!("{SUM_OF_MONOMIALS} qfbv"),
        Encoding::Algebraic => format!("simplify cofactor-term-ite {SUM_OF_MONOMIALS} qfufbv"),
    };
    let (query, names) = (smt.asserting(violation), names.join(" "));
    let answer = ask(&format!("{query}(check-sat-using (then {tactic}))(get-value ({names}))"))?;
    let mut values = answer.split("#x").skip(1).map(|rest| u32::from_str_radix(&rest[..8], 16));
    Ok(match answer.lines().next() {
        Some("unsat") => Verdict::Proved,
        Some("sat") => Verdict::Refuted(words.map(|_| values.next().unwrap().unwrap())),
        Some(line) if line == "unknown" || line.contains("resource limit") => Verdict::Undecided,
        _ => return Err(format!("z3 answered: {answer}").into()),
    })
}

/// Passes if the assertions in `script` cannot all hold.
pub fn refute(script: &str) -> Result<(), Failed> {
    let answer = ask(&format!("{script}(check-sat)"))?;
    if answer.trim() == "unsat" { Ok(()) } else { Err(format!("z3 answered: {answer}").into()) }
}

fn ask(script: &str) -> Result<String, Failed> {
    let mut z3 = Command::new("z3");
    let output = support::output(z3.args(["-in", &format!("rlimit={EFFORT}")]), script.as_bytes())?;
    Ok(String::from_utf8(output.stdout)?)
}
