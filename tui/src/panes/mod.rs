//! The panes. Each gives the rows of a window on its content, and says what each value in a row is.

mod heap;
mod memory;
mod output;
mod registers;
mod source;
mod stack;
mod variables;

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use rvkit_debug::Frame;
use rvkit_debug::debugger::{Debugger, Stop};
use rvkit_debug::info::FileId;
use unicode_width::UnicodeWidthChar;

use crate::{Screen, Theme};
pub(crate) use memory::MemoryFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pane {
    Source,
    Registers,
    Stack,
    Variables,
    Heap,
    Memory,
    Output,
    Vectors,
}

/// What a pane is drawn from.
pub(crate) struct View<'a> {
    pub debugger: &'a Debugger,
    pub screen: &'a Screen,
    pub theme: Theme,
    /// The selected frame.
    pub frame: Frame,
}

impl<'a> View<'a> {
    pub fn new(debugger: &'a Debugger, screen: &'a Screen) -> Self {
        Self { debugger, screen, theme: screen.theme, frame: debugger.frame() }
    }
}

/// What the cursor can be on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Line(FileId, u32),
    Instruction(u32),
    /// A register or variable, by an expression for it.
    Value(String),
    Memory(u32),
    Frame(usize),
    Block(u32),
}

/// A part of a row that the cursor can be on.
#[derive(Clone, Debug)]
pub(crate) struct Cell {
    pub columns: Range<u16>,
    pub target: Target,
}

#[derive(Default)]
pub(crate) struct Row {
    pub line: Line<'static>,
    pub cells: Vec<Cell>,
}

impl Row {
    fn text(mut self, span: impl Into<Span<'static>>) -> Self {
        self.line.push_span(span);
        self
    }

    fn cell(mut self, spans: impl IntoIterator<Item = Span<'static>>, target: Target) -> Self {
        let start = self.width();
        self.line.extend(spans);
        self.cells.push(Cell { columns: start..self.width(), target });
        self
    }

    /// Fills the row with spaces up to `column`.
    fn pad(self, column: u16) -> Self {
        let missing = column.saturating_sub(self.width());
        self.text(" ".repeat(missing.into()))
    }

    fn width(&self) -> u16 {
        self.line.width().try_into().unwrap_or(u16::MAX)
    }
}

/// A window on a pane's content.
#[derive(Default)]
pub(crate) struct Content {
    pub rows: Vec<Row>,
    /// How many rows there are; of a long list, at least one more than the window's end.
    pub total: usize,
    /// The row to show after the run has moved.
    pub anchor: Option<usize>,
}

impl Content {
    /// Looks no further into `rows` than it must.
    fn window(rows: impl Iterator<Item = Row>, window: Range<usize>) -> Self {
        let mut content = Self::default();
        for (index, row) in rows.take(window.end + 1).enumerate() {
            content.total += 1;
            content.rows.extend(window.contains(&index).then_some(row));
        }
        content
    }
}

/// A screen this large shows every pane that has anything to say.
const ROOMY_ROWS: u16 = 30;

impl Pane {
    /// In the order of their digits.
    pub const ALL: [Pane; 8] = [
        Self::Source,
        Self::Registers,
        Self::Stack,
        Self::Variables,
        Self::Heap,
        Self::Memory,
        Self::Output,
        Self::Vectors,
    ];

    pub fn title(self, view: &View) -> String {
        match self {
            Self::Source => source::title(view),
            Self::Heap => heap::title(view),
            Self::Memory => memory::title(view),
            Self::Variables if view.debugger.program().is_assembly(view.frame.pc) => {
                "Data".to_owned()
            }
            _ => format!("{self:?}"),
        }
    }

    /// A pane that the user has not chosen to show or hide appears when it has something to say.
    pub fn is_shown(self, view: &View, area: Rect) -> bool {
        let (debugger, is_roomy) = (view.debugger, area.height >= ROOMY_ROWS);
        view.screen.pane(self).shown.unwrap_or_else(|| match self {
            Self::Source | Self::Registers | Self::Stack => true,
            Self::Variables => {
                debugger
                    .program()
                    .info
                    .functions()
                    .iter()
                    .any(|it| debugger.program().place(it.entry()).is_some())
                    || debugger.globals(1).next().is_some()
            }
            Self::Heap => !debugger.tracker().heap().is_unused(),
            Self::Memory => false,
            Self::Output => {
                is_roomy || !debugger.output().is_empty() || *debugger.stop() == Stop::Blocked
            }
            Self::Vectors => debugger.machine().cpu().vector.vtype().group().is_some(),
        })
    }

    /// How many rows the pane could use, of a column that is `height` high.
    pub fn wanted_rows(self, view: &View, width: u16, height: u16) -> usize {
        let total = || {
            self.content(view, Rect::new(0, 0, width, height / 2), height.into()..height.into())
                .total
                .max(1)
        };
        match self {
            Self::Source => usize::MAX,
            Self::Memory => usize::from(height / 3),
            Self::Output if height >= ROOMY_ROWS => usize::from(height / 5),
            _ => total(),
        }
    }

    pub fn content(self, view: &View, area: Rect, window: Range<usize>) -> Content {
        match self {
            Self::Source => source::content(view, area.width, window),
            Self::Registers => Content::window(registers::rows(view, area).into_iter(), window),
            Self::Stack => Content::window(stack::rows(view), window),
            Self::Variables => Content::window(variables::rows(view, area.width), window),
            Self::Heap => heap::content(view, area.width, window),
            Self::Memory => memory::content(view, area.width, window),
            Self::Output => output::content(view, area.width, window),
            Self::Vectors => Content::window(registers::vector_rows(view), window),
        }
    }

    /// Lines that stay at the pane's foot while it scrolls.
    pub fn notes(self, view: &View, width: u16) -> Vec<Line<'static>> {
        if self == Self::Source { source::notes(view, width) } else { Vec::new() }
    }
}

/// Breaks text into lines of at most `width` columns, after a space where there is one.
pub(crate) fn wrap(mut text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    loop {
        let head = fit(text, width);
        if head.len() == text.len() || head.is_empty() {
            lines.push(head.to_owned());
            return lines;
        }
        let end = head
            .rfind(' ')
            .filter(|&space| space > head.len() / 2)
            .map_or(head.len(), |space| space + 1);
        lines.push(text[..end].to_owned());
        text = &text[end..];
    }
}

/// The longest start of `text` that is at most `width` columns wide.
fn fit(text: &str, width: usize) -> &str {
    let mut used = 0;
    let overflows = |c: char| {
        used += c.width().unwrap_or(0);
        used > width
    };
    &text[..text.find(overflows).unwrap_or(text.len())]
}

/// `text`, or as much as fits before an ellipsis.
fn clip(text: &str, width: usize) -> String {
    if fit(text, width) == text {
        text.to_owned()
    } else {
        format!("{}…", fit(text, width.saturating_sub(1)))
    }
}
