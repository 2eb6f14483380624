//! The latest instructions by cycle through the five stages, and what happens in the present cycle.

use super::{Role, Row, Size, View, clip};
use crate::timing::{Column, Diagram, Mark};

pub(super) const NEEDS_TIMING: &str = "Start the debugger with --timing, or --timing=textbook.";
const LABEL_COLUMNS: usize = 22;
/// The pane explains this many things at once.
const NOTES: usize = 2;

pub(super) fn title(view: &View) -> String {
    match (view.debugger.cycle(), view.debugger.timing()) {
        // Before the end, it would count cycles that are still to come.
        (Some(cycle), Some(timing)) if view.debugger.machine().exit_status().is_some() => {
            format!("Pipeline: cycle {cycle}, CPI {:.2}", timing.report().cycles_per_instruction())
        }
        (Some(cycle), _) => format!("Pipeline: cycle {cycle}"),
        _ => "Pipeline".to_owned(),
    }
}

pub(super) fn rows(view: &View, size: Size) -> Vec<Row> {
    let Some((diagram, now)) = view.debugger.diagram().zip(view.debugger.cycle()) else {
        let has_timing = view.debugger.timing().is_some();
        return vec![
            Role::Faint
                .of(if has_timing { "Nothing has been fetched yet." } else { NEEDS_TIMING })
                .into(),
        ];
    };
    let fetched = &diagram.rows[..diagram.rows.partition_point(|row| row.first_cycle() <= now)];
    let shown =
        &fetched[fetched.len().saturating_sub(usize::from(size.height).saturating_sub(1))..];
    let label = LABEL_COLUMNS.min(usize::from(size.width) / 3);
    let pitch = (now + 4).to_string().len().max("MEM>".len() - 1) + 2;

    // The future gives way before the present does, and the past before either.
    let (all, room) =
        (Diagram::columns(shown, Some(now)), (usize::from(size.width) - label) / pitch);
    let present = all.iter().position(|column| column.cycle == now).unwrap_or(0);
    let end = all.len().min(present + 1 + room / 3);
    let columns = &all[end.saturating_sub(room)..];
    let line = |name, cell: &dyn Fn(Column) -> super::Span| {
        let cells = (label..).step_by(pitch).zip(columns.iter().take(room));
        cells.fold(Row::from(name), |row, (at, &column)| row.pad(at as u16).span(cell(column)))
    };

    let heading = line(Role::Faint.of("cycle"), &|column| match column.cycle == now {
        true => Role::Present.of(format!("{now}▾")),
        false => Role::Faint.of(column.heading()),
    });
    let rows = shown.iter().map(|row| {
        let role = if row.step.is_some() { Role::Plain } else { Role::Faint };
        line(role.of(clip(&view.respell(&row.text), label.saturating_sub(1))), &|column| {
            let Some(mark) = row.mark(column.cycle) else { return Role::Plain.of("") };
            let role = match mark {
                _ if column.cycle > now => Role::Faint,
                Mark::Stalled | Mark::Flushed => Role::Problem,
                Mark::Sends(_) | Mark::Receives => Role::Changed,
                Mark::Enters(_) if column.cycle == now => Role::Present,
                Mark::Enters(_) => role,
            };
            role.of(mark.to_string())
        })
    });
    std::iter::once(heading).chain(rows).collect()
}

pub(super) fn notes(view: &View) -> Vec<Row> {
    if view.debugger.timing().is_none() {
        return Vec::new();
    }
    let sentences = view.debugger.cycle_events().into_iter();
    let mut rows: Vec<Row> =
        sentences.map(|it| Role::Strong.of(view.respell(&it)).into()).collect();
    rows.push(Role::Faint.of(Diagram::LEGEND).into());
    rows.resize(NOTES, Row::default());
    rows
}
