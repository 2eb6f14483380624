//! The results of a suite, and how a terminal shows them.

mod csv;
mod grades;
mod html;
mod json;
mod junit;
mod leaderboard;

use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use serde::{Deserialize, Serialize};

pub use self::grades::Grade;
pub use self::leaderboard::Figure;
use super::submission::Submission;
use super::{Failure, Measures};

/// The programs without an expectation that the summary names.
const UNTESTED_SHOWN: usize = 10;

/// What came of a suite.
#[derive(Clone, Debug)]
pub struct Report {
    /// In the order in which the cases were found.
    pub results: Vec<CaseResult>,
    /// The results of `--baseline`, in the order of their columns.
    pub baseline: Vec<CaseResult>,
    pub elapsed: Duration,
    /// False if the run was interrupted.
    pub is_complete: bool,
}

/// What came of one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CaseResult {
    #[serde(skip)]
    pub name: String,
    pub verdict: Verdict,
    pub instructions: u64,
    pub elapsed: Duration,
    /// How it was held against a peer, if one was given.
    pub comparison: Option<Comparison>,
    /// What a right run cost, if there is a leaderboard.
    pub measures: Option<Box<Measures>>,
    #[serde(skip)]
    pub(super) scoring: Option<Box<Scoring>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Passed,
    Failed(Box<Failure>),
    /// What it did is now its expectation.
    Blessed,
    /// The program has no expectation.
    #[default]
    Untested,
    /// It could not be judged, through no fault of the program.
    Ungraded(Box<Failure>),
}

/// How far a case was compared with a peer, which agreed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Comparison {
    Lockstep,
    /// By output and status.
    Results,
    /// The case needs something that only rvkit has.
    Impossible,
}

/// What a case is worth, and to whom.
#[derive(Clone, Debug)]
pub(super) struct Scoring {
    pub submission: Option<Arc<Submission>>,
    pub column: usize,
    pub case: String,
    pub points: f64,
    pub hidden: bool,
}

impl CaseResult {
    pub(super) fn of(failure: Failure) -> CaseResult {
        CaseResult { verdict: Verdict::Failed(Box::new(failure)), ..CaseResult::default() }
    }

    /// Why it failed, or could not be judged.
    pub fn failure(&self) -> Option<&Failure> {
        match &self.verdict {
            Verdict::Failed(failure) | Verdict::Ungraded(failure) => Some(failure),
            Verdict::Passed | Verdict::Blessed | Verdict::Untested => None,
        }
    }

    pub fn is_ungraded(&self) -> bool {
        matches!(self.verdict, Verdict::Ungraded(_))
    }
}

impl Report {
    fn count(&self, is_counted: impl Fn(&CaseResult) -> bool) -> usize {
        self.results.iter().filter(|result| is_counted(result)).count()
    }

    fn with(&self, verdict: &Verdict) -> usize {
        self.count(|result| result.verdict == *verdict)
    }

    pub fn passed(&self) -> usize {
        self.with(&Verdict::Passed)
    }

    pub fn failed(&self) -> usize {
        self.count(|result| matches!(result.verdict, Verdict::Failed(_)))
    }

    /// The number of cases that could not be judged.
    pub fn ungraded(&self) -> usize {
        self.count(CaseResult::is_ungraded)
    }

    /// The number of programs that have no expectation.
    pub fn untested(&self) -> usize {
        self.with(&Verdict::Untested)
    }

    /// Whether any program had an expectation.
    pub fn has_cases(&self) -> bool {
        self.untested() < self.results.len()
    }

    /// Every failure in full, with ANSI colours.
    pub fn failures(&self) -> String {
        let color = |color: AnsiColor| color.on_default();
        let (red, dim) = (color(AnsiColor::Red).bold(), Style::new().dimmed());
        let mut text = String::new();
        for (result, failure) in self.results.iter().filter_map(|it| Some((it, it.failure()?))) {
            let word = if result.is_ungraded() { "NOT GRADED" } else { "FAIL" };
            let _ = writeln!(text, "{red}{word}{red:#} {}: {}", result.name, failure.summary);
            let detail = failure.detail.lines().map(|line| (Style::new(), line));
            let diff = failure.diff.lines().map(|line| match line.as_bytes().first() {
                Some(b'-') => (color(AnsiColor::Red), line),
                Some(b'+') => (color(AnsiColor::Green), line),
                Some(b'@') => (color(AnsiColor::Cyan), line),
                _ => (Style::new(), line),
            });
            for (style, line) in detail.chain(diff) {
                let _ = writeln!(text, "    {style}{line}{style:#}");
            }
            for line in failure.commands().lines() {
                let _ = writeln!(text, "    {dim}{line}{dim:#}");
            }
            text.push('\n');
        }
        text
    }

    /// The programs that have no expectation, then the counts, with ANSI colours.
    pub fn summary(&self) -> String {
        let yellow = AnsiColor::Yellow.on_default().bold();
        let mut text = String::new();
        let untested = self.results.iter().filter(|result| result.verdict == Verdict::Untested);
        for result in untested.take(UNTESTED_SHOWN) {
            let _ = writeln!(
                text,
                "{yellow}not tested{yellow:#} {}: it has no expectation",
                result.name
            );
        }
        if let Some((name, failure)) =
            self.baseline.iter().find_map(|it| Some((&it.name, it.failure()?)))
        {
            let _ =
                writeln!(text, "{yellow}the baseline fails{yellow:#} {name}: {}", failure.summary);
        }
        let compared = |how| self.count(|result| result.comparison == Some(how));
        let counts = [
            (self.failed(), "failed"),
            (self.ungraded(), "not graded"),
            (self.with(&Verdict::Blessed), "blessed"),
            (self.untested(), "not tested"),
            (compared(Comparison::Lockstep), "agreed in lockstep"),
            (compared(Comparison::Results), "agreed in output and status"),
            (compared(Comparison::Impossible), "could not be cross-checked"),
        ];
        let others = counts.iter().filter(|(count, _)| *count > 0);
        let others: String = others.map(|(count, what)| format!(", {count} {what}")).collect();
        let is_good = self.failed() + self.ungraded() == 0 && self.has_cases();
        let style = if is_good { AnsiColor::Green } else { AnsiColor::Red }.on_default().bold();
        let (passed, seconds) = (self.passed(), self.elapsed.as_secs_f64());
        text + &format!("{style}{passed} passed{others}{style:#} in {seconds:.2} s\n")
    }
}
