//! What a case expects, and the first way in which a run falls short of it.

use rvkit_sim::{Limit, Outcome};

use super::case_file::Status;
use super::diff::{Position, diff, diff_within};
use super::filecheck::FileCheck;
use super::lit::{CheckedRun, Tool};
use super::sidecars::split_venus_exit;
use super::trial::{RunResult, Trial};
use super::{Failure, text};

/// What must hold. What is `None` is not looked at.
pub(super) struct Expectation {
    pub output: Output,
    pub status: Option<Status>,
}

/// What a program must print.
pub(super) enum Output {
    Any,
    Text(Vec<u8>),
    /// This, and then perhaps the line with which Venus ends a program that has failed.
    BeforeExitLine(Vec<u8>),
    /// Whatever satisfies the program's `CHECK` lines.
    Checked(CheckedRun),
    /// A file that `--bless` has yet to write, which nothing matches.
    Unwritten,
}

impl Expectation {
    pub fn verify(&self, trial: &Trial, ran: &RunResult) -> Result<(), Failure> {
        let difference = match &self.output {
            Output::Any | Output::Checked(_) => None,
            Output::Text(expected) => {
                let tolerance = trial.case().map(|case| case.expect.tolerance);
                diff_within(tolerance.unwrap_or_default(), expected, &ran.output)
            }
            Output::BeforeExitLine(expected) => {
                diff(expected, split_venus_exit(&text::of_output(&ran.output)).0.as_bytes())
            }
            Output::Unwritten => return self.verify_ending(trial, ran).and(Err(unwritten())),
        };
        if let Err(mut failure) = self.verify_ending(trial, ran) {
            failure.diff = difference.map(|(_, diff)| diff).unwrap_or_default();
            return Err(failure);
        }
        if let Some((Position { line, column }, diff)) = difference {
            let summary = format!("the output differs at line {line}, column {column}");
            return Err(Failure { diff, ..Failure::new(summary).with_detail(&ran.remarks) });
        }
        if !ran.mismatches.is_empty() {
            let all = ran.mismatches.join("\n");
            let (first, rest) = all.split_once('\n').unwrap_or((&all, ""));
            return Err(Failure::new(first).with_detail(rest));
        }
        let Output::Checked(run) = &self.output else { return Ok(()) };
        let mut output = ran.output.clone();
        if run.tool == Tool::Interpreter {
            let status = ran.outcome.status();
            output.extend(format!("\nReturn code: {status}\nInterpreter Errors: \n").bytes());
        }
        verify_checks(&run.checks, trial, &output)
    }

    fn verify_ending(&self, trial: &Trial, ran: &RunResult) -> Result<(), Failure> {
        let case = trial.case();
        let function = case.and_then(|case| case.call.as_ref());
        let summary = match (self.status, &ran.outcome, function) {
            (None, _, Some(_)) if ran.has_returned => return Ok(()),
            (None, Outcome::Exited(_), None) | (Some(Status::Any), Outcome::Exited(_), _) => {
                return Ok(());
            }
            (Some(Status::Any), _, Some(name)) if ran.has_returned => {
                format!("`{name}` returns, and should exit")
            }
            (None, Outcome::Exited(status), Some(name)) => {
                format!("`{name}` does not return: the program exits with status {status}")
            }
            (Some(Status::Exit(status)), _, Some(name)) if ran.has_returned => {
                format!("`{name}` returns, and should exit with status {status}")
            }
            (Some(Status::Exit(expected)), outcome, _) if outcome.status() == expected => {
                return Ok(());
            }
            (Some(Status::Exit(expected)), Outcome::Exited(status), _) => {
                format!("the status is {status}, not {expected}")
            }
            (_, Outcome::Limit(Limit::Steps), _)
                if let Some(budget) = case.and_then(|it| it.max_instructions) =>
            {
                format!("it needs more than its budget of {budget} instructions")
            }
            _ => return Err(ran.ending()),
        };
        Err(Failure::new(summary).with_detail(&ran.remarks))
    }
}

fn unwritten() -> Failure {
    Failure::new("the expected output has not been written")
}

pub(super) fn verify_checks(
    checks: &FileCheck,
    trial: &Trial,
    output: &[u8],
) -> Result<(), Failure> {
    checks.verify(output).map_err(|(line, why)| {
        let summary = format!("{}:{line}: {why}", trial.subject.program().display());
        Failure::new(summary).with_detail(format!("the output:\n{}", text::of_output(output)))
    })
}
