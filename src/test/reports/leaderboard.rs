//! Ranks submissions by what their right runs cost.

use super::Report;
use super::grades::Grade;
use crate::test::{CaseResult, Metric};

/// A cost, and that as a multiple of the baseline's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    pub amount: u64,
    pub ratio: Option<f64>,
}

impl Figure {
    /// What ranks it: less is better.
    pub fn rank(self) -> f64 {
        self.ratio.unwrap_or(self.amount as f64)
    }
}

impl Report {
    /// The metrics that some run has.
    pub fn metrics(&self) -> Vec<Metric> {
        let is_known =
            |metric: &Metric| self.results.iter().any(|it| it.measure(*metric).is_some());
        Metric::ALL.iter().copied().filter(is_known).collect()
    }

    /// The cost of one case, if it ran and was right.
    pub fn figure(&self, result: &CaseResult, metric: Metric) -> Option<Figure> {
        let amount = result.measure(metric)?;
        let baseline = self.baseline_of(result).and_then(|it| it.measure(metric));
        Some(Figure { amount, ratio: baseline.map(|it| amount.max(1) as f64 / it.max(1) as f64) })
    }

    /// The sum over a submission's cases, with the geometric mean of their ratios. These are the
    /// cases that the baseline gets right, or with no baseline all of them. So that nobody gains by
    /// failing a costly case, a submission that fails one of them has no figure.
    pub fn overall(&self, grade: &Grade, metric: Metric) -> Option<Figure> {
        let counts = |result: &&CaseResult| {
            self.baseline.is_empty()
                || self.baseline_of(result).is_some_and(|it| it.measures.is_some())
        };
        let results = || grade.results().filter(counts);
        let figures: Vec<Figure> = results().filter_map(|it| self.figure(it, metric)).collect();
        if figures.is_empty() || results().any(|result| result.failure().is_some()) {
            return None;
        }
        let logarithms: Option<f64> = figures.iter().map(|it| it.ratio.map(f64::ln)).sum();
        Some(Figure {
            amount: figures.iter().map(|it| it.amount).fold(0, u64::saturating_add),
            ratio: logarithms.map(|sum| (sum / figures.len() as f64).exp()),
        })
    }

    /// The submissions that have an overall figure, the best first.
    pub fn ranking<'a>(
        &self,
        grades: &'a [Grade<'a>],
        metric: Metric,
    ) -> Vec<(&'a Grade<'a>, Figure)> {
        let entry = |grade| Some((grade, self.overall(grade, metric)?));
        let mut ranking: Vec<_> = grades.iter().filter_map(entry).collect();
        ranking.sort_by(|(_, one), (_, other)| one.rank().total_cmp(&other.rank()));
        ranking
    }

    /// The ranking by each metric, for a terminal.
    pub fn leaderboard(&self) -> String {
        let grades = self.grades();
        let mut text = String::new();
        for metric in self.metrics() {
            for (place, (grade, figure)) in (1..).zip(self.ranking(&grades, metric)) {
                let heading = if place == 1 { format!("by {metric}:\n") } else { String::new() };
                let ratio = figure.ratio.map(|it| format!(" {it:8.3}x")).unwrap_or_default();
                let row = format!("{place:4} {:>14}{ratio}  {}", figure.amount, grade.submission);
                text += &format!("{heading}{}\n", row.trim_end());
            }
        }
        text
    }

    fn baseline_of(&self, result: &CaseResult) -> Option<&CaseResult> {
        let column = |it: &CaseResult| it.scoring.as_ref().map(|scoring| scoring.column);
        let index = self.baseline.binary_search_by_key(&column(result), column).ok()?;
        Some(&self.baseline[index])
    }
}

impl CaseResult {
    fn measure(&self, metric: Metric) -> Option<u64> {
        self.measures.as_ref()?.get(metric)
    }
}
