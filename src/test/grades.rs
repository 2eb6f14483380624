//! Results by submission: a table for a terminal, CSV, and Gradescope's `results.json`.

use std::collections::BTreeMap;

use serde_json::json;

use super::report::Stake;
use super::{CaseResult, Report, Verdict, text};

/// One submission's results.
#[derive(Clone, Debug)]
pub struct Grade<'a> {
    /// The name of its file or folder, or "" for a case file's own program.
    pub submission: &'a str,
    cases: Vec<(&'a Stake, &'a CaseResult)>,
}

fn earned((stake, result): &(&Stake, &CaseResult)) -> f64 {
    if result.verdict == Verdict::Passed { stake.points } else { 0.0 }
}

/// A sum of decimal fractions, without the noise of binary ones.
fn total(points: impl Iterator<Item = f64>) -> f64 {
    (points.fold(0.0, |sum, points| sum + points) * 1e6).round() / 1e6
}

impl Grade<'_> {
    pub fn score(&self) -> f64 {
        total(self.cases.iter().map(earned))
    }

    pub fn max_score(&self) -> f64 {
        total(self.cases.iter().map(|(stake, _)| stake.points))
    }

    pub fn to_gradescope(&self) -> String {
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
        format!("{:#}\n", json!({ "score": self.score(), "tests": tests }))
    }
}

impl Report {
    /// The results of the case files' cases, by submission, in the order of their names.
    pub fn grades(&self) -> Vec<Grade<'_>> {
        let mut grades = BTreeMap::<&str, Vec<_>>::new();
        for (stake, result) in self.results.iter().filter_map(|it| Some((it.stake.as_deref()?, it)))
        {
            grades
                .entry(stake.submission.as_deref().unwrap_or(""))
                .or_default()
                .push((stake, result));
        }
        grades.into_iter().map(|(submission, cases)| Grade { submission, cases }).collect()
    }

    /// A line for each submission, with its score and its first failure.
    pub fn grade_table(&self) -> String {
        let grades = self.grades();
        let names = || grades.iter().map(|grade| text::visible(grade.submission));
        let width = names().map(|name| name.chars().count()).max().unwrap_or(0);
        let row = |(name, grade): (String, &Grade)| {
            let failure = grade.cases.iter().find_map(|(stake, result)| {
                Some(format!("  {}: {}", text::visible(&stake.case), result.failure()?.summary))
            });
            let (score, max) = (grade.score(), grade.max_score());
            format!("{name:width$}  {score:>5} / {max}{}\n", failure.unwrap_or_default())
        };
        names().zip(&grades).map(row).collect()
    }

    /// A row for each submission and a column for each case.
    pub fn to_csv(&self) -> Vec<u8> {
        let grades = self.grades();
        let cases = grades.first().into_iter().flat_map(|grade| &grade.cases);
        let header = ["submission", "score", "max_score"].into_iter();
        let header = header.chain(cases.map(|(stake, _)| &*stake.case)).map(as_text).collect();
        let row = |grade: &Grade| -> Vec<String> {
            let numbers = [grade.score(), grade.max_score()]
                .into_iter()
                .chain(grade.cases.iter().map(earned));
            [as_text(grade.submission)]
                .into_iter()
                .chain(numbers.map(|it| it.to_string()))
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
    if is_formula || is_number { format!("'{name}") } else { name }
}

#[test]
fn a_name_stays_text() {
    let cells = ["=1+1.s", " @x", "007", "1e5", "2024-01-02", "007.s", "zoë", "a\rb"].map(as_text);
    assert_eq!(cells, ["'=1+1.s", "' @x", "'007", "'1e5", "'2024-01-02", "007.s", "zoë", "a␍b"]);
}
