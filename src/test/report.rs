//! The results of a suite, and how a terminal shows them.

use std::fmt::{Display, Write};
use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::text;

/// The programs without an expectation that the summary names.
const UNTESTED_SHOWN: usize = 10;

/// What came of a suite.
#[derive(Clone, Debug)]
pub struct Report {
    /// In the order in which the cases were found.
    pub results: Vec<CaseResult>,
    pub elapsed: Duration,
    /// False if the run was interrupted.
    pub is_complete: bool,
}

/// What came of one case.
#[derive(Clone, Debug)]
pub struct CaseResult {
    pub name: String,
    pub verdict: Verdict,
    pub instructions: u64,
    pub elapsed: Duration,
    /// How it was held against a peer, if one was given.
    pub comparison: Option<Comparison>,
    pub(super) stake: Option<Box<Stake>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed(Box<Failure>),
    /// What it did is now its expectation.
    Blessed,
    /// The program has no expectation.
    Untested,
}

/// Why a case failed. All of it is safe to print, and short.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Failure {
    /// One line.
    pub summary: String,
    pub detail: String,
    /// A unified diff of the output.
    pub diff: String,
    /// The command that runs the case again.
    pub repeat: String,
}

/// How far a case was compared with a peer, which agreed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Comparison {
    Lockstep,
    /// By output and status.
    Results,
    /// The case needs something that only rvkit has.
    Impossible,
}

/// What a case of a case file is worth, and to whom.
#[derive(Clone, Debug)]
pub(super) struct Stake {
    pub submission: Option<String>,
    pub case: String,
    pub points: f64,
    pub hidden: bool,
}

impl Failure {
    pub(super) fn new(summary: impl Display) -> Failure {
        let line = text::visible(&summary.to_string());
        Failure { summary: text::excerpt(&line), ..Failure::default() }
    }

    pub(super) fn in_file(path: &Path, cause: impl Display) -> Failure {
        Failure::new(format_args!("{}: {cause}", path.display()))
    }

    pub(super) fn with_detail(self, detail: impl AsRef<str>) -> Failure {
        Failure { detail: text::excerpt(detail.as_ref()), ..self }
    }

    /// All but the command, without colour.
    pub(super) fn plain(&self) -> String {
        let parts = [&*self.summary, &self.detail, &self.diff];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }
}

impl CaseResult {
    pub(super) fn new(name: String, stake: Option<Box<Stake>>) -> CaseResult {
        let (verdict, elapsed) = (Verdict::Untested, Duration::ZERO);
        CaseResult { name, verdict, instructions: 0, elapsed, comparison: None, stake }
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Verdict::Failed(failure) = &self.verdict { Some(failure) } else { None }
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
        self.count(|result| result.failure().is_some())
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
        for (name, failure) in self.results.iter().filter_map(|it| Some((&it.name, it.failure()?)))
        {
            let _ = writeln!(text, "{red}FAIL{red:#} {name}: {}", failure.summary);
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
            let _ = writeln!(text, "    {dim}to repeat:{dim:#} {}\n", failure.repeat);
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
        let compared = |how| self.count(|result| result.comparison == Some(how));
        let counts = [
            (self.failed(), "failed"),
            (self.with(&Verdict::Blessed), "blessed"),
            (self.untested(), "not tested"),
            (compared(Comparison::Lockstep), "agreed in lockstep"),
            (compared(Comparison::Results), "agreed in output and status"),
            (compared(Comparison::Impossible), "could not be cross-checked"),
        ];
        let others = counts.iter().filter(|(count, _)| *count > 0);
        let others: String = others.map(|(count, what)| format!(", {count} {what}")).collect();
        let is_good = self.failed() == 0 && self.has_cases();
        let style = if is_good { AnsiColor::Green } else { AnsiColor::Red }.on_default().bold();
        let (passed, seconds) = (self.passed(), self.elapsed.as_secs_f64());
        text + &format!("{style}{passed} passed{others}{style:#} in {seconds:.2} s\n")
    }
}
