//! A pipeline diagram as a page that needs no other file.

use std::fmt::{self, Write};

use html_escape::encode_text;

use super::{Column, Diagram, EventKind, Mark, Row};

const STYLE: &str = include_str!("diagram.css");

/// So many rows are about as wide as a window.
const TABLE_ROWS: usize = 18;

/// The drawing's measures, in pixels.
const CELL: usize = 44;
const ROW: usize = 28;
const LABEL: usize = 230;

impl Diagram {
    /// The page, with `totals` beneath the tables.
    pub fn html(&self, totals: &str) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            writeln!(f, "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">")?;
            writeln!(f, "<title>Pipeline</title><style>{STYLE}</style>\n<h1>Pipeline</h1>")?;
            writeln!(
                f,
                "<p>A row is an instruction and a column a cycle. A dashed box is a stall, ✕ a flush,"
            )?;
            writeln!(
                f,
                "an arrow a forwarded value, and … several cycles in which nothing moves.</p>"
            )?;
            for (rows, columns) in self.tables(TABLE_ROWS) {
                draw(f, rows, &columns)?;
                f.write_str("<ul>\n")?;
                for row in rows {
                    for event in &row.events {
                        let (cycle, name) = (event.cycles.start, encode_text(&row.text));
                        writeln!(
                            f,
                            "<li><b>cycle {cycle}</b> <code>{name}</code> {}",
                            encode_text(&event.text)
                        )?;
                    }
                }
                f.write_str("</ul>\n")?;
            }
            writeln!(f, "<pre>{}</pre></html>", encode_text(totals))
        })
    }
}

fn draw(f: &mut impl Write, rows: &[Row], columns: &[Column]) -> fmt::Result {
    let (left, top) = (|column: usize| LABEL + CELL * column, |row: usize| ROW * (row + 1));
    writeln!(f, r#"<div><svg width="{}" height="{}">"#, left(columns.len()), top(rows.len()))?;
    for (index, column) in columns.iter().enumerate() {
        // Only the last digits of a long run's cycles fit.
        let heading = if column.cycles == 1 {
            (column.cycle % 100_000).to_string()
        } else {
            column.heading()
        };
        writeln!(
            f,
            r#"<text class="cycle" x="{}" y="18">{heading}</text>"#,
            left(index) + CELL / 2
        )?;
    }
    for (index, row) in rows.iter().enumerate() {
        let (class, y) = (if row.step.is_some() { "row" } else { "row flushed" }, top(index));
        let label = encode_text(&row.text);
        writeln!(f, r#"<g class="{class}"><text class="label" y="{}">{label}</text>"#, y + 18)?;
        for (x, column) in (0..).map(left).zip(columns) {
            let (class, text) = match row.mark(column.cycle) {
                None => continue,
                Some(Mark::Enters(stage) | Mark::Sends(stage)) => (stage.name(), stage.name()),
                Some(Mark::Receives) => ("EX", "EX"),
                Some(Mark::Stalled) => ("stall", ""),
                Some(Mark::Flushed) => ("flush", "✕"),
            };
            let (width, height) = (CELL - 6, ROW - 6);
            write!(
                f,
                r#"<rect class="{class}" x="{}" y="{}" width="{width}" height="{height}" rx="4"/>"#,
                x + 3,
                y + 3
            )?;
            writeln!(f, r#"<text x="{}" y="{}">{text}</text>"#, x + CELL / 2, y + 18)?;
        }
        f.write_str("</g>\n")?;
    }
    for (index, row) in rows.iter().enumerate() {
        for event in &row.events {
            if let EventKind::Forward { from } = event.kind
                && let Some(source) = rows.iter().position(|it| it.step == Some(from))
                && let Some(column) = columns.iter().position(|it| it.cycle == event.cycles.start)
            {
                // From the register between two stages, down to the start of EX.
                let (x, from, to) = (left(column), top(source) + ROW / 2, top(index) + ROW / 2);
                writeln!(f, r#"<path d="M{} {from}H{x}V{to}h8l-5 -3v6l5 -3"/>"#, x - 5)?;
            }
        }
    }
    f.write_str("</svg></div>\n")
}
