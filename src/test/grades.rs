//! Results by submission: a table for a terminal, CSV, and Gradescope's `results.json`.

use std::collections::BTreeMap;
use std::ffi::OsStr;

use serde_json::json;

use super::report::Stake;
use super::{CaseResult, Report, Verdict, text};

/// One submission's results.
#[derive(Clone, Debug)]
pub struct Grade<'a> {
    /// The name of its file or folder, or "" for a case file's own program.
    pub submission: &'a str,
    /// The same, exactly as it is on the disk.
    pub file_name: &'a OsStr,
    cases: Vec<(&'a Stake, &'a CaseResult)>,
}

/// `None` for a case that could not be judged.
fn earned((stake, result): &(&Stake, &CaseResult)) -> Option<f64> {
    let points = if result.verdict == Verdict::Passed { stake.points } else { 0.0 };
    (!result.is_ungraded()).then_some(points)
}

/// A sum of decimal fractions, without the noise of binary ones.
fn total(points: impl Iterator<Item = f64>) -> f64 {
    (points.fold(0.0, |sum, points| sum + points) * 1e6).round() / 1e6
}

impl Grade<'_> {
    /// `None` unless every case could be judged.
    pub fn score(&self) -> Option<f64> {
        let earned: Option<Vec<f64>> = self.cases.iter().map(earned).collect();
        Some(total(earned?.into_iter()))
    }

    pub fn max_score(&self) -> f64 {
        total(self.cases.iter().map(|(stake, _)| stake.points))
    }

    /// `None` if there is no score.
    pub fn to_gradescope(&self) -> Option<String> {
        let test = |case: &(&Stake, &CaseResult)| {
            let (stake, failure) = (case.0, case.1.failure());
            json!({
                "name": stake.case,
                "score": earned(case),
                "max_score": stake.points,
                "status": if failure.is_some() { "failed" } else { "passed" },
                "output": failure.map(|failure| failure.plain()).unwrap_or_default(),
                "output_format": "text",
                "visibility": if stake.hidden { "after_published" } else { "visible" },
            })
        };
        let tests: Vec<_> = self.cases.iter().map(test).collect();
        Some(format!("{:#}\n", json!({ "score": self.score()?, "tests": tests })))
    }
}

impl Report {
    /// The results of the case files' cases, by submission, in the order of their names.
    pub fn grades(&self) -> Vec<Grade<'_>> {
        let mut grades = BTreeMap::new();
        for (stake, result) in self.results.iter().filter_map(|it| Some((it.stake.as_deref()?, it)))
        {
            let owner = stake.submission.as_deref();
            let grade = grades.entry(owner.map(|it| it.place)).or_insert_with(|| Grade {
                submission: owner.map_or("", |it| &it.name),
                file_name: owner.map_or(OsStr::new(""), |it| it.file_name()),
                cases: Vec::new(),
            });
            grade.cases.push((stake, result));
        }
        grades.into_values().collect()
    }

    /// A line for each submission, with its score and its first failure.
    pub fn grade_table(&self) -> String {
        let grades = self.grades();
        let width = grades.iter().map(|it| it.submission.chars().count()).max().unwrap_or(0);
        let row = |grade: &Grade| {
            let failed = grade.cases.iter().filter(|(_, result)| result.failure().is_some());
            let shown = failed.min_by_key(|(_, result)| !result.is_ungraded());
            let why = shown.and_then(|(stake, result)| {
                Some(format!("  {}: {}", text::visible(&stake.case), result.failure()?.summary))
            });
            let score = grade.score().map(|score| format!("{score:>5} / {}", grade.max_score()));
            let score = score.unwrap_or_else(|| "not graded".into());
            format!("{:width$}  {score}{}\n", grade.submission, why.unwrap_or_default())
        };
        grades.iter().map(row).collect()
    }

    /// A row for each submission and a column for each case.
    pub fn to_csv(&self) -> Vec<u8> {
        let grades = self.grades();
        let cases = grades.first().into_iter().flat_map(|grade| &grade.cases);
        let header = ["submission", "score", "max_score"].into_iter();
        let header = header.chain(cases.map(|(stake, _)| &*stake.case)).map(as_text).collect();
        let row = |grade: &Grade| -> Vec<String> {
            let numbers = [grade.score(), Some(grade.max_score())]
                .into_iter()
                .chain(grade.cases.iter().map(earned));
            [as_text(grade.submission)]
                .into_iter()
                .chain(numbers.map(|it| it.map(|it| it.to_string()).unwrap_or_default()))
                .collect()
        };
        let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        for record in [header].into_iter().chain(grades.iter().map(row)) {
            writer.write_record(record).expect("memory takes any bytes");
        }
        writer.into_inner().expect("memory takes any bytes")
    }
}

/// A cell that a spreadsheet takes for text: not a formula, a number or a date.
fn as_text(name: &str) -> String {
    let name = text::visible(name);
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@']);
    let is_figure =
        |character: char| character.is_ascii_digit() || ".,:/-+eE% ".contains(character);
    let is_number =
        name.starts_with(|first: char| first.is_ascii_digit()) && name.chars().all(is_figure);
    if is_formula || is_number || name.starts_with('\'') { format!("'{name}") } else { name }
}

#[test]
fn a_name_stays_text() {
    let cells = ["=1+1.s", " @x", "007", "1e5", "2024-01-02", "007.s", "zoë", "a\rb"].map(as_text);
    assert_eq!(cells, ["'=1+1.s", "' @x", "'007", "'1e5", "'2024-01-02", "007.s", "zoë", "a␍b"]);
}
