//! What the program has printed up to the present step, with what was typed to it.

use std::ops::Range;

use super::{Content, Row, View, wrap};
use crate::debugger::Stop;

/// The pane scrolls back over this much.
const SCROLLBACK_BYTES: usize = 64 << 10;

pub(super) fn content(view: &View, width: u16, window: Range<usize>) -> Content {
    let mut lines = view.debugger.output_lines(SCROLLBACK_BYTES);
    lines.pop_if(|last| last.is_empty() && *view.debugger.stop() != Stop::Blocked);
    let lines: Vec<String> = lines.iter().flat_map(|line| wrap(line, width.into())).collect();
    let total = lines.len();
    let rows = lines
        .into_iter()
        .skip(window.start)
        .take(window.len())
        .map(|line| Row::default().text(line));
    Content { rows: rows.collect(), total, anchor: total.checked_sub(1) }
}
