//! What the screen remembers between keys: which panes show, where their cursors are, and what
//! it has to say.

use ratatui::layout::Rect;
use rvkit_debug::panes::{Cell, Pane, Role, Row, Span, Target, View, Viewpoint};

use crate::Theme;
use crate::prompt::Prompt;

/// The state of the screen.
pub struct Screen {
    pub(crate) theme: Theme,
    panes: [PaneState; Pane::ALL.len()],
    pub(crate) focus: Pane,
    pub(crate) viewpoint: Viewpoint,
    pub(crate) prompt: Option<Prompt>,
    /// A sentence on the bottom border.
    pub(crate) status: Span,
    pub(crate) popup: Option<Popup>,
    pub(crate) running: bool,
}

/// Text over the panes: the help, or a command's long answer.
pub(crate) struct Popup {
    pub title: String,
    pub rows: Vec<Row>,
    pub scroll: usize,
}

#[derive(Default)]
pub(crate) struct PaneState {
    /// The user's choice to show or hide it.
    pub shown: Option<bool>,
    pub scroll: usize,
    pub cursor: Cursor,
    /// Whether the cursor must go to the pane's anchor when it is next drawn.
    pub follows: bool,
    /// Where its rows were last drawn; empty if it was hidden.
    pub area: Rect,
    /// The cells of those rows.
    pub cells: Vec<Vec<Cell>>,
    /// How many rows it is known to have.
    pub total: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    pub row: usize,
    pub cell: usize,
}

impl Screen {
    pub(crate) fn new(theme: Theme) -> Self {
        let mut screen = Self {
            theme,
            panes: Default::default(),
            focus: Pane::Source,
            viewpoint: Viewpoint::default(),
            prompt: None,
            status: Default::default(),
            popup: None,
            running: false,
        };
        screen.follow();
        screen
    }

    pub(crate) fn pane(&self, pane: Pane) -> &PaneState {
        &self.panes[pane as usize]
    }

    pub(crate) fn pane_mut(&mut self, pane: Pane) -> &mut PaneState {
        &mut self.panes[pane as usize]
    }

    /// Takes note that the run has moved.
    pub(crate) fn follow(&mut self) {
        self.viewpoint.file = None;
        self.viewpoint.forget_state();
        for pane in [Pane::Source, Pane::Output, Pane::Registers, Pane::Floats, Pane::Caches] {
            self.pane_mut(pane).follows = true;
        }
    }

    /// The panes that the user has asked for, or that have something to say and are not hidden.
    pub(crate) fn shown(&self, view: &View) -> Vec<Pane> {
        let is_shown =
            |pane: &Pane| self.pane(*pane).shown.unwrap_or_else(|| pane.is_relevant(view));
        Pane::ALL.iter().copied().filter(is_shown).collect()
    }

    /// What the cursor of `pane` is on.
    pub(crate) fn target(&self, pane: Pane) -> Option<&Target> {
        let state = self.pane(pane);
        let cells = state.cursor_row()?;
        cells.get(state.cursor.cell).or(cells.last()).map(|cell| &cell.target)
    }

    pub(crate) fn say(&mut self, sentence: impl Into<String>) {
        self.status = Role::Strong.of(sentence);
    }

    /// Shows a command's answer.
    pub(crate) fn answer(&mut self, title: &str, text: &str) {
        self.tell(title, text, Role::Strong);
    }

    /// Shows why a command failed.
    pub(crate) fn complain(&mut self, title: &str, text: &str) {
        self.tell(title, text, Role::Problem);
    }

    /// One line goes on the border, and more in a popup.
    fn tell(&mut self, title: &str, text: &str, role: Role) {
        let lines: Vec<String> = text.lines().map(rvkit_debug::text::printable).collect();
        match &lines[..] {
            [] => {}
            [line] if line.chars().count() <= crate::layout::STATUS_COLUMNS => {
                self.status = role.of(line)
            }
            _ => {
                let rows = lines.into_iter().map(|line| Role::Plain.of(line).into()).collect();
                self.popup = Some(Popup { title: title.to_owned(), rows, scroll: 0 });
            }
        }
    }
}

impl PaneState {
    fn height(&self) -> usize {
        usize::from(self.area.height).max(1)
    }

    /// The cells of the cursor's row, if that was drawn.
    fn cursor_row(&self) -> Option<&[Cell]> {
        self.cells.get(self.cursor.row.checked_sub(self.scroll)?).map(Vec::as_slice)
    }

    pub fn move_cursor(&mut self, rows: isize, cells: isize) {
        let Cursor { row, mut cell } = self.cursor;
        if cells != 0 {
            let last = self.cursor_row().map_or(0, <[Cell]>::len).saturating_sub(1);
            cell = cell.min(last).saturating_add_signed(cells);
        }
        let row = row.saturating_add_signed(rows).min(self.total.saturating_sub(1));
        self.cursor = Cursor { row, cell };
    }

    /// Moves the view, and the cursor with it.
    pub fn scroll_by(&mut self, rows: isize) {
        self.scroll =
            self.scroll.saturating_add_signed(rows).min(self.total.saturating_sub(self.height()));
        self.move_cursor(rows, 0);
        self.cursor.row = self.cursor.row.clamp(self.scroll, self.scroll + self.height() - 1);
    }

    pub fn page(&mut self, direction: isize) {
        self.scroll_by(direction * (self.height() as isize - 1).max(1));
    }

    /// Scrolls so that the cursor shows. One that has just jumped to `anchor` gets rows around
    /// it, unless it belongs `at_top`.
    pub fn settle(&mut self, anchor: Option<usize>, at_top: bool) {
        let (height, mut margin) = (self.height(), 0);
        if let Some(anchor) = anchor.filter(|_| std::mem::take(&mut self.follows)) {
            (self.cursor.row, margin) = (anchor, (height - 1) / 4);
            if at_top {
                (self.scroll, margin) = (anchor, 0);
            } else if !(self.scroll..=self.scroll + height).contains(&anchor) {
                self.scroll = anchor.saturating_sub(height / 2);
            }
        }
        self.cursor.row = self.cursor.row.min(self.total.saturating_sub(1));
        self.scroll = self
            .scroll
            .min(self.cursor.row.saturating_sub(margin))
            .max((self.cursor.row + margin + 1).saturating_sub(height));
        self.scroll = self.scroll.min(self.total.saturating_sub(height));
    }
}
