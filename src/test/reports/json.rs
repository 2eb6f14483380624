//! A suite's results as JSON.

use serde::Serialize;

use super::{CaseResult, Comparison, Failure, Measures, Report, Verdict};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    passed: usize,
    failed: usize,
    cases: Vec<Case<'a>>,
}

#[derive(Serialize)]
struct Case<'a> {
    name: &'a str,
    result: &'static str,
    instructions: u64,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<&'a Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    crosscheck: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    submission: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    points: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    measures: Option<&'a Measures>,
}

impl Report {
    /// One object, which `docs/testing.md` describes.
    pub fn to_json(&self) -> String {
        let document = Document {
            version: VERSION,
            passed: self.passed(),
            failed: self.failed(),
            cases: self.results.iter().map(Case::of).collect(),
        };
        serde_json::to_string(&document).expect("a report is plain data") + "\n"
    }
}

impl Case<'_> {
    fn of(result: &CaseResult) -> Case<'_> {
        let scoring = result.scoring.as_deref();
        Case {
            name: &result.name,
            result: match result.verdict {
                Verdict::Passed => "passed",
                Verdict::Failed(_) => "failed",
                Verdict::Blessed => "blessed",
                Verdict::Untested => "untested",
                Verdict::Ungraded(_) => "ungraded",
            },
            instructions: result.instructions,
            seconds: result.elapsed.as_secs_f64(),
            failure: result.failure(),
            measures: result.measures.as_deref(),
            crosscheck: result.comparison,
            submission: scoring.and_then(|scoring| Some(&*scoring.submission.as_ref()?.name)),
            points: scoring.map(|scoring| scoring.points),
        }
    }
}
