//! The results of a suite: for a terminal, as JSON and as JUnit XML.

use std::fmt::{Display, Write};
use std::io;
use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use serde::Serialize;
use serde_json::json;

use super::text;

/// The version of the JSON report.
const JSON_VERSION: u32 = 1;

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

    /// Whether any program had an expectation.
    pub fn has_cases(&self) -> bool {
        self.with(&Verdict::Untested) < self.results.len()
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
            (self.with(&Verdict::Untested), "not tested"),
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

    pub fn to_json(&self) -> String {
        let case = |result: &CaseResult| {
            let mut case = json!({
                "name": result.name,
                "result": match result.verdict {
                    Verdict::Passed => "passed",
                    Verdict::Failed(_) => "failed",
                    Verdict::Blessed => "blessed",
                    Verdict::Untested => "untested",
                },
                "instructions": result.instructions,
                "seconds": result.elapsed.as_secs_f64(),
            });
            let stake = result.stake.as_deref();
            let optional = [
                ("failure", json!(result.failure())),
                ("crosscheck", json!(result.comparison)),
                ("submission", json!(stake.and_then(|stake| stake.submission.as_ref()))),
                ("points", json!(stake.map(|stake| stake.points))),
            ];
            optional
                .into_iter()
                .filter(|(_, it)| !it.is_null())
                .for_each(|(key, it)| case[key] = it);
            case.to_string()
        };
        // A case at a time, so that a large suite never exists as one tree.
        let cases = self.results.iter().map(case).collect::<Vec<_>>().join(",\n");
        let (passed, failed) = (self.passed(), self.failed());
        format!(
            "{{\"version\":{JSON_VERSION},\"passed\":{passed},\"failed\":{failed},\"cases\":[\n{cases}\n]}}\n"
        )
    }

    pub fn to_junit(&self) -> Vec<u8> {
        let counts = [
            ("name", "rvkit".to_owned()),
            ("tests", self.results.len().to_string()),
            ("failures", self.failed().to_string()),
            ("skipped", self.with(&Verdict::Untested).to_string()),
            ("time", format!("{:.3}", self.elapsed.as_secs_f64())),
        ];
        let counts = || counts.iter().map(|(name, value)| (*name, value.as_str()));
        let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
        let written = writer
            .write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))
            .and_then(|()| {
                writer
                    .create_element("testsuites")
                    .with_attributes(counts())
                    .write_inner_content(|writer| {
                        let suite = writer.create_element("testsuite").with_attributes(counts());
                        let cases = |writer: &mut Writer<_>| {
                            self.results.iter().try_for_each(|it| junit_case(writer, it))
                        };
                        suite.write_inner_content(cases).map(drop)
                    })
                    .map(drop)
            });
        written.expect("memory takes any bytes");
        [writer.into_inner(), b"\n".into()].concat()
    }
}

fn junit_case(writer: &mut Writer<Vec<u8>>, result: &CaseResult) -> io::Result<()> {
    let time = format!("{:.3}", result.elapsed.as_secs_f64());
    let attributes = [("classname", "rvkit"), ("name", &result.name), ("time", &time)];
    let case = writer.create_element("testcase").with_attributes(attributes);
    match &result.verdict {
        Verdict::Passed | Verdict::Blessed => case.write_empty(),
        Verdict::Untested => case.write_inner_content(|writer| {
            let skipped = writer.create_element("skipped");
            skipped.with_attribute(("message", "it has no expectation")).write_empty().map(drop)
        }),
        Verdict::Failed(failure) => case.write_inner_content(|writer| {
            let text = format!("{}\nto repeat: {}", failure.plain(), failure.repeat);
            let element =
                writer.create_element("failure").with_attribute(("message", &*failure.summary));
            element.write_text_content(BytesText::new(&text)).map(drop)
        }),
    }
    .map(drop)
}
