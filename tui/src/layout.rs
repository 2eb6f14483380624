//! Shares the screen among the panes. Neighbours share a border.

use ratatui::layout::Rect;

use crate::panes::{Pane, View};

/// The smallest screen that is drawn.
pub(crate) const MINIMUM: (u16, u16) = (60, 14);
/// The longest sentence that fits on the bottom border of a standard screen.
pub(crate) const STATUS_COLUMNS: usize = 76;

/// From this width on there are three columns.
const THREE_COLUMNS: u16 = 140;

/// The rectangle, borders included, of each pane that shows.
pub(crate) fn arrange(view: &View, area: Rect) -> Vec<(Pane, Rect)> {
    use Pane::*;
    if view.screen.zoomed {
        return vec![(view.screen.focus, area)];
    }
    let shown = |panes: &[Pane]| -> Vec<Pane> {
        panes.iter().copied().filter(|pane| pane.is_shown(view, area)).collect()
    };
    let mut columns = match area.width {
        ..THREE_COLUMNS => vec![
            shown(&[Source, Heap, Memory, Output]),
            shown(&[Variables, Registers, Vectors, Stack]),
        ],
        _ => vec![
            shown(&[Source, Output]),
            shown(&[Variables, Heap, Memory]),
            shown(&[Registers, Vectors, Stack]),
        ],
    };
    columns.retain(|column| !column.is_empty());
    let side = match (columns.len(), area.width) {
        (3, width) => width * 3 / 10,
        (_, width) => (width * 2 / 5).max(39).min(width / 2),
    };
    let mut x = area.x;
    let mut placed = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let width =
            if index == 0 { area.width - side * (columns.len() as u16 - 1) } else { side + 1 };
        let wanted = column.iter().map(|pane| pane.wanted_rows(view, width - 2, area.height));
        let mut y = area.y;
        for (&pane, rows) in
            column.iter().zip(share(column, wanted.collect(), area.height - 1, view.screen.focus))
        {
            if rows > 0 {
                placed.push((pane, Rect::new(x, y, width, rows + 1)));
                y += rows;
            }
        }
        x += width - 1;
    }
    placed
}

/// Deals out `rows` a round at a time, to the panes that want more. Each share includes a border.
fn share(panes: &[Pane], wanted: Vec<usize>, mut rows: u16, focus: Pane) -> Vec<u16> {
    let mut shares = vec![0; panes.len()];
    for share in &mut shares {
        *share = if rows >= 2 { 2 } else { 0 };
        rows -= *share;
    }
    loop {
        let before = rows;
        for (index, &pane) in panes.iter().enumerate() {
            let weight = match pane {
                Pane::Source | Pane::Registers => 4,
                Pane::Variables => 2 + u16::from(pane == focus),
                _ => 1 + u16::from(pane == focus),
            };
            let lacking = (wanted[index].saturating_add(1)).saturating_sub(shares[index].into());
            let given = weight.min(rows).min(lacking.try_into().unwrap_or(u16::MAX));
            if shares[index] > 0 {
                (shares[index], rows) = (shares[index] + given, rows - given);
            }
        }
        if rows == before {
            break;
        }
    }
    let stretchy =
        panes.iter().position(|pane| matches!(pane, Pane::Source | Pane::Stack | Pane::Heap));
    shares[stretchy.unwrap_or(panes.len() - 1)] += rows;
    shares
}
