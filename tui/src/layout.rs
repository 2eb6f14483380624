//! Shares the screen among the panes, by what each has to show. Neighbours share a border.

use ratatui::layout::Rect;
use rvkit_debug::panes::{Pane, Size, View};

/// The smallest screen that is drawn.
pub(crate) const MINIMUM: (u16, u16) = (40, 8);
/// The longest sentence that fits on the bottom border of a standard screen.
pub(crate) const STATUS_COLUMNS: usize = 76;

/// Two columns of registers, with a border.
const SIDE: u16 = 39;
/// The source is never narrower than this, where it has a neighbour.
const LEAST_SOURCE: u16 = 30;
/// With fewer rows than this, the panes stand side by side as far as they can.
const COMPACT_ROWS: u16 = 13;
/// A screen of so few rows has a third column if it is this wide.
const THREE_COMPACT_COLUMNS: u16 = 3 * SIDE;
/// A pane needs a border and two rows to be of use.
const LEAST_ROWS: u16 = 3;

/// The order in which panes are placed. Registers come first in their column, and so stay put.
const ORDER: [Pane; Pane::ALL.len()] = {
    use Pane::*;
    [
        Source, Registers, Floats, Variables, Vectors, Display, Board, Stack, Heap, Output, Memory,
        Encoding, Pipeline, Caches,
    ]
};

/// The rectangle, borders included, of each of the `shown` panes that there is room for.
pub(crate) fn arrange(view: &View, shown: &[Pane], focus: Pane, area: Rect) -> Vec<(Pane, Rect)> {
    let planner = Planner { view, focus };
    let is_compact = area.height < COMPACT_ROWS;
    let is_strip = |pane: &Pane| matches!(pane, Pane::Encoding | Pane::Pipeline | Pane::Caches);
    let (mut strips, mut others): (Vec<Pane>, Vec<Pane>) =
        ORDER.into_iter().filter(|pane| shown.contains(pane)).partition(is_strip);
    if area.width < 60 || is_compact && is_strip(&focus) {
        return vec![(focus, area)];
    }
    if is_compact {
        // A wide pane is of no use in a corner. Without a third column it waits for the focus.
        others.extend(strips.drain(..).filter(|_| area.width >= THREE_COMPACT_COLUMNS));
    }

    // The panes that need the whole width lie under the others.
    let wanted: usize = strips.iter().map(|&it| planner.wanted_rows(it, area) + 1).sum();
    let taken = wanted.min((area.height * if strips.len() > 1 { 7 } else { 5 } / 10).into()) as u16;
    let mut placed =
        planner.columns(&others, Rect { height: area.height - taken, ..area }, is_compact);
    placed.extend(
        planner.stack(&strips, Rect { y: area.bottom() - taken - 1, height: taken + 1, ..area }),
    );
    placed
}

struct Planner<'a> {
    view: &'a View<'a>,
    focus: Pane,
}

impl Planner<'_> {
    /// The source on the left, the registers on the right, and each other pane where there is most
    /// room.
    fn columns(&self, panes: &[Pane], area: Rect, is_compact: bool) -> Vec<(Pane, Rect)> {
        let most =
            if area.width >= if is_compact { THREE_COMPACT_COLUMNS } else { 140 } { 3 } else { 2 };
        let mut columns: Vec<(Vec<Pane>, u16)> = vec![Default::default(); most];
        for &pane in panes {
            let joins_source =
                matches!(pane, Pane::Heap | Pane::Output | Pane::Memory | Pane::Display)
                    && !is_compact;
            let choices = match pane {
                Pane::Source => 0..1,
                Pane::Registers | Pane::Floats => most - 1..most,
                _ => usize::from(!joins_source)..most,
            };
            if let Some((column, reserved)) = columns[choices].iter_mut().min_by_key(|it| it.1) {
                column.push(pane);
                *reserved += self.usual_rows(pane, area.height);
            }
        }
        columns.retain(|(column, _)| !column.is_empty());

        let sides = columns.len() as u16 - 1;
        let spare =
            area.width.saturating_sub(self.view.source_width().try_into().unwrap_or(u16::MAX));
        let side = (spare / sides.max(1)).max(SIDE).min(area.width / (sides + 1));
        // Numbers in binary may take more than an even share.
        let side = side.max(
            (self.view.register_width() as u16)
                .min(area.width.saturating_sub(LEAST_SOURCE) / sides.max(1)),
        );
        let (mut x, mut placed) = (area.x, Vec::new());
        for (index, (column, _)) in columns.iter().enumerate() {
            let width = if index == 0 { area.width - side * sides } else { side + 1 };
            placed.extend(self.stack(column, Rect { x, width, ..area }));
            x += width - 1;
        }
        placed
    }

    /// What a pane takes in a typical step. This does not change as the run moves, so that no pane
    /// jumps from one column to another.
    fn usual_rows(&self, pane: Pane, height: u16) -> u16 {
        match pane {
            Pane::Source => height * 2 / 3,
            Pane::Registers => (self.wanted_rows(pane, Rect::new(0, 0, SIDE + 1, height)) as u16
                + 1)
            .min(height / 2),
            Pane::Heap | Pane::Output => LEAST_ROWS,
            _ => height / 4,
        }
    }

    /// How many rows a pane could use, of `area`.
    fn wanted_rows(&self, pane: Pane, area: Rect) -> usize {
        let (width, height) = (area.width - 2, usize::from(area.height));
        let rows = match pane {
            Pane::Memory => height / 3,
            Pane::Pipeline => (height / 4).max(7),
            _ => pane.content(self.view, Size { width, height: area.height }, height..height).total,
        };
        rows.clamp(1, height) + pane.notes(self.view, width).len()
    }

    /// Puts panes one above another. Rows are dealt a round at a time, to those that want more.
    fn stack(&self, panes: &[Pane], area: Rect) -> Vec<(Pane, Rect)> {
        let wanted: Vec<u16> =
            panes.iter().map(|&it| self.wanted_rows(it, area) as u16 + 1).collect();
        let (mut shares, mut free) = (vec![0; panes.len()], area.height - 1);
        let mut by_need: Vec<usize> = (0..panes.len()).collect();
        by_need.sort_by_key(|&index| (panes[index] != self.focus, self.weight(panes[index]) == 1));
        for index in by_need {
            let least = LEAST_ROWS.min(wanted[index]).min(area.height - 1);
            shares[index] = if least <= free { least } else { 0 };
            free -= shares[index];
        }
        let mut before = 0;
        while std::mem::replace(&mut before, free) != free {
            for (index, share) in shares.iter_mut().enumerate().filter(|(_, share)| **share > 0) {
                let given = self.weight(panes[index]).min(free).min(wanted[index] - *share);
                (*share, free) = (*share + given, free - given);
            }
        }
        let mut kept: Vec<(Pane, u16)> =
            panes.iter().copied().zip(shares).filter(|it| it.1 > 0).collect();
        let grows = |(pane, _): &&mut (Pane, u16)| match pane {
            Pane::Source | Pane::Stack => 2,
            Pane::Registers => 0,
            _ => 1,
        };
        kept.iter_mut().max_by_key(grows).into_iter().for_each(|(_, rows)| *rows += free);
        let mut y = area.y;
        let place = |(pane, rows): (Pane, u16)| {
            y += rows;
            (pane, Rect { y: y - rows, height: rows + 1, ..area })
        };
        kept.into_iter().map(place).collect()
    }

    /// How many rows a pane gets in each round.
    fn weight(&self, pane: Pane) -> u16 {
        match pane {
            Pane::Source | Pane::Variables if self.view.is_compiled() => 4,
            Pane::Registers | Pane::Floats if self.view.is_compiled() && pane != self.focus => 1,
            Pane::Source | Pane::Registers | Pane::Floats | Pane::Display => 4,
            _ => 1 + u16::from(pane == self.focus),
        }
    }
}
