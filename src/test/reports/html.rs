//! A class's results as one page, which needs no other file and runs no script.

use std::fmt::{self, Write};

use quick_xml::escape::escape;

use super::Report;
use super::grades::{Grade, earned};
use super::leaderboard::Figure;
use crate::test::{CaseResult, Verdict, display};

const HEAD: &str = concat!(
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
    "<meta name=\"viewport\" content=\"width=device-width\">\n<title>Results</title>\n<style>\n",
    include_str!("page.css"),
    "</style>\n"
);

impl Report {
    /// The marks, the leaderboard, and why each case failed.
    pub fn to_html(&self) -> String {
        let mut page = String::from(HEAD);
        self.write_page(&mut page).expect("a String takes any text");
        page
    }

    fn write_page(&self, page: &mut String) -> fmt::Result {
        let grades = self.grades();
        let summary = anstream::adapter::strip_str(&self.summary()).to_string();
        writeln!(page, "<h1>Results</h1>\n<p>{}</p>", escape(&summary))?;
        if !grades.is_empty() {
            self.write_marks(page, &grades)?;
            self.write_leaderboard(page, &grades)?;
        }
        for (number, grade) in grades.iter().enumerate() {
            let (name, score) = (escape(grade.submission), grade.score_text());
            writeln!(page, "<h2 id=\"s{number}\">{name} <small>{}</small></h2>", score.trim())?;
            self.write_costs(page, grade)?;
            for (scoring, result) in &grade.cases {
                write_failure(
                    page,
                    &format!("s{number}c{}", scoring.column),
                    &scoring.case,
                    result,
                )?;
            }
        }
        let unmarked = self.results.iter().enumerate().filter(|(_, it)| it.scoring.is_none());
        unmarked
            .into_iter()
            .try_for_each(|(at, it)| write_failure(page, &format!("c{at}"), &it.name, it))
    }

    fn write_marks(&self, page: &mut String, grades: &[Grade]) -> fmt::Result {
        let columns = self.columns();
        write!(page, "<h2>Marks</h2>\n<div><table>\n<tr><th>Submission<th>Total")?;
        for case in columns.values() {
            write!(page, "<th class=\"case\">{}", escape(display::visible(case)))?;
        }
        for (number, grade) in grades.iter().enumerate() {
            let (name, score) = (escape(grade.submission), grade.score_text());
            write!(page, "\n<tr><th><a href=\"#s{number}\">{name}</a><td>{}", score.trim())?;
            for &column in columns.keys() {
                let result = grade.result(column);
                let points = result.and_then(earned).map_or("?".into(), |it| it.to_string());
                match result.map(CaseResult::failure) {
                    None => write!(page, "<td>"),
                    Some(None) => write!(page, "<td class=\"right\">{points}"),
                    Some(Some(failure)) => write!(
                        page,
                        "<td class=\"wrong\"><a href=\"#s{number}c{column}\" title=\"{}\">{points}</a>",
                        escape(&failure.summary)
                    ),
                }?;
            }
        }
        writeln!(page, "\n</table></div>")
    }

    fn write_leaderboard(&self, page: &mut String, grades: &[Grade]) -> fmt::Result {
        let metrics = self.metrics();
        let ranking = metrics.first().map(|&it| self.ranking(grades, it)).unwrap_or_default();
        if ranking.is_empty() {
            return Ok(());
        }
        write!(page, "<h2>Leaderboard</h2>\n<div><table>\n<tr><th>Submission<th>Place")?;
        metrics.iter().try_for_each(|metric| write!(page, "<th>{metric}"))?;
        for (place, (grade, _)) in (1..).zip(ranking) {
            write!(page, "\n<tr><th>{}<td>{place}", escape(grade.submission))?;
            metrics
                .iter()
                .try_for_each(|&metric| write_figure(page, self.overall(grade, metric)))?;
        }
        writeln!(page, "\n</table></div>")
    }

    fn write_costs(&self, page: &mut String, grade: &Grade) -> fmt::Result {
        if grade.results().all(|result| result.measures.is_none()) {
            return Ok(());
        }
        let metrics = self.metrics();
        write!(
            page,
            "<details><summary>The cost of each right run</summary><table>\n<tr><th>Case"
        )?;
        metrics.iter().try_for_each(|metric| write!(page, "<th>{metric}"))?;
        for (scoring, result) in grade.cases.iter().filter(|(_, it)| it.measures.is_some()) {
            write!(page, "\n<tr><th>{}", escape(display::visible(&scoring.case)))?;
            metrics
                .iter()
                .try_for_each(|&metric| write_figure(page, self.figure(result, metric)))?;
        }
        writeln!(page, "\n</table></details>")
    }
}

fn write_figure(page: &mut String, figure: Option<Figure>) -> fmt::Result {
    match figure {
        None => write!(page, "<td>"),
        Some(Figure { amount, ratio: None }) => write!(page, "<td>{amount}"),
        Some(Figure { amount, ratio: Some(ratio) }) => {
            write!(page, "<td>{amount} <small>{ratio:.3}&times;</small>")
        }
    }
}

fn write_failure(page: &mut String, id: &str, case: &str, result: &CaseResult) -> fmt::Result {
    let Some(failure) = result.failure() else { return Ok(()) };
    let note = if matches!(result.verdict, Verdict::Ungraded(_)) { " (not graded)" } else { "" };
    let explanation = format!("{}\n{}", failure.plain(), failure.commands());
    writeln!(page, "<h3 id=\"{id}\">{}{note}</h3>", escape(display::visible(case)))?;
    writeln!(page, "<pre>{}</pre>", escape(&explanation))
}
