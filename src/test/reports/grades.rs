//! Results by submission: a table for a terminal, and Gradescope's `results.json`.

use std::collections::BTreeMap;
use std::ffi::OsStr;

use serde_json::json;

use super::{CaseResult, Report, Scoring, Verdict};
use crate::test::display;

/// One submission's results.
#[derive(Clone, Debug)]
pub struct Grade<'a> {
    /// The name of its file or folder, or "" for the suite's own program.
    pub submission: &'a str,
    /// The same, exactly as it is on the disk.
    pub file_name: &'a OsStr,
    /// In the order of their columns.
    pub(super) cases: Vec<(&'a Scoring, &'a CaseResult)>,
}

/// `None` for a case that could not be judged.
pub(super) fn earned(result: &CaseResult) -> Option<f64> {
    let points = result.scoring.as_ref().filter(|_| result.verdict == Verdict::Passed);
    (!result.is_ungraded()).then(|| points.map_or(0.0, |scoring| scoring.points))
}

/// A sum of decimal fractions, without the noise of binary ones.
fn total(points: impl Iterator<Item = f64>) -> f64 {
    (points.fold(0.0, |sum, points| sum + points) * 1e6).round() / 1e6
}

impl Grade<'_> {
    /// `None` unless every case could be judged.
    pub fn score(&self) -> Option<f64> {
        let earned: Option<Vec<f64>> = self.results().map(earned).collect();
        Some(total(earned?.into_iter()))
    }

    pub fn max_score(&self) -> f64 {
        total(self.cases.iter().map(|(scoring, _)| scoring.points))
    }

    pub fn results(&self) -> impl Iterator<Item = &CaseResult> {
        self.cases.iter().map(|&(_, result)| result)
    }

    pub(super) fn result(&self, column: usize) -> Option<&CaseResult> {
        let index = self.cases.binary_search_by_key(&column, |(scoring, _)| scoring.column).ok()?;
        Some(self.cases[index].1)
    }

    pub(super) fn score_text(&self) -> String {
        let score = self.score().map(|score| format!("{score:>5} / {}", self.max_score()));
        score.unwrap_or_else(|| "not graded".into())
    }
}

impl Report {
    /// The results of the cases that carry points, by submission, in the order of their names.
    pub fn grades(&self) -> Vec<Grade<'_>> {
        let mut grades = BTreeMap::new();
        for (scoring, result) in self.scored() {
            let owner = scoring.submission.as_deref();
            let grade = grades.entry(owner.map(|it| it.place)).or_insert_with(|| Grade {
                submission: owner.map_or("", |it| &it.name),
                file_name: owner.map_or(OsStr::new(""), |it| it.file_name()),
                cases: Vec::new(),
            });
            grade.cases.push((scoring, result));
        }
        grades.into_values().collect()
    }

    /// The name of each case that some submission was tried on, by its column.
    pub(super) fn columns(&self) -> BTreeMap<usize, &str> {
        self.scored().map(|(scoring, _)| (scoring.column, &*scoring.case)).collect()
    }

    fn scored(&self) -> impl Iterator<Item = (&Scoring, &CaseResult)> {
        self.results.iter().filter_map(|result| Some((result.scoring.as_deref()?, result)))
    }

    /// A line for each submission, with its score and its first failure.
    pub fn grade_table(&self) -> String {
        let grades = self.grades();
        let width = grades.iter().map(|it| it.submission.chars().count()).max().unwrap_or(0);
        let row = |grade: &Grade| {
            let failed = grade.cases.iter().filter(|(_, result)| result.failure().is_some());
            let shown = failed.min_by_key(|(_, result)| !result.is_ungraded());
            let why = shown.and_then(|(scoring, result)| {
                Some(format!(
                    "  {}: {}",
                    display::visible(&scoring.case),
                    result.failure()?.summary
                ))
            });
            format!(
                "{:width$}  {}{}\n",
                grade.submission,
                grade.score_text(),
                why.unwrap_or_default()
            )
        };
        grades.iter().map(row).collect()
    }

    /// Gradescope's `results.json` for one of its grades, or `None` if that has no score.
    pub fn to_gradescope(&self, grade: &Grade) -> Option<String> {
        let test = |&(scoring, result): &(&Scoring, &CaseResult)| {
            let failure = result.failure();
            json!({
                "name": scoring.case,
                "score": earned(result),
                "max_score": scoring.points,
                "status": if failure.is_some() { "failed" } else { "passed" },
                "output": failure.map(|failure| failure.plain()).unwrap_or_default(),
                "output_format": "text",
                "visibility": if scoring.hidden { "after_published" } else { "visible" },
            })
        };
        let entry = |metric| {
            let figure = self.overall(grade, metric)?;
            let value = figure.ratio.map_or(json!(figure.amount), |ratio| json!(ratio));
            Some(json!({ "name": metric.name(), "value": value, "order": "asc" }))
        };
        let tests: Vec<_> = grade.cases.iter().map(test).collect();
        let mut results = json!({ "score": grade.score()?, "tests": tests });
        let leaderboard: Vec<_> = self.metrics().into_iter().filter_map(entry).collect();
        if !leaderboard.is_empty() {
            results["leaderboard"] = leaderboard.into();
        }
        Some(format!("{results:#}\n"))
    }
}
