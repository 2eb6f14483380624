//! The table of marks, for a spreadsheet.

use super::Report;
use super::grades::{Grade, earned};
use super::leaderboard::Figure;
use crate::test::display;

impl Report {
    /// A row for each submission: its total, its points for each case, and then if there is a
    /// leaderboard, each metric overall and for each case. An empty cell is not a zero.
    pub fn to_csv(&self) -> Vec<u8> {
        let (grades, columns, metrics) = (self.grades(), self.columns(), self.metrics());
        let suffixes = if self.baseline.is_empty() { &[""][..] } else { &["", "_ratio"] };
        let mut header = ["submission", "score", "max_score"].map(String::from).to_vec();
        header.extend(columns.values().map(|case| as_text(case)));
        for case in [None].into_iter().chain(columns.values().map(Some)) {
            let prefix = case.map(|case| format!("{case} ")).unwrap_or_default();
            for metric in &metrics {
                header.extend(suffixes.iter().map(|it| as_text(&format!("{prefix}{metric}{it}"))));
            }
        }

        let cells = |figure: Option<Figure>| {
            let ratio = figure.and_then(|it| it.ratio).map(|ratio| format!("{ratio:.4}"));
            [figure.map(|it| it.amount.to_string()), ratio].into_iter().take(suffixes.len())
        };
        let row = |grade: &Grade| -> Vec<String> {
            let results = || columns.keys().map(|&column| grade.result(column));
            let points = [grade.score(), Some(grade.max_score())];
            let points = points.into_iter().chain(results().map(|it| it.and_then(earned)));
            let mut row = vec![Some(as_text(grade.submission))];
            row.extend(points.map(|it| it.map(|points| points.to_string())));
            row.extend(metrics.iter().flat_map(|&metric| cells(self.overall(grade, metric))));
            for result in results() {
                let figure = |&metric| result.and_then(|result| self.figure(result, metric));
                row.extend(metrics.iter().map(figure).flat_map(cells));
            }
            row.into_iter().map(Option::unwrap_or_default).collect()
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        for record in [header].into_iter().chain(grades.iter().map(row)) {
            writer.write_record(record).expect("memory takes any bytes");
        }
        writer.into_inner().expect("memory takes any bytes")
    }
}

/// A cell that a spreadsheet takes for text: not a formula, a number or a date.
fn as_text(name: &str) -> String {
    let name = display::visible(name);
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
