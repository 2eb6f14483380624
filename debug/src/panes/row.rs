//! A row of a pane: text with roles, and the parts of it that a cursor can be on.

use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::Program;
use crate::info::FileId;

/// What a piece of text is, which a screen turns into a style. No fact is told by a role alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Anything else.
    #[default]
    Plain,
    /// Of little account: an address in the margin, a value not to be relied on.
    Faint,
    /// A heading, or a sentence for the user.
    Strong,
    /// The name of a register or a variable.
    Name,
    /// Where the run is.
    Present,
    /// What the last move changed.
    Changed,
    /// What has gone wrong, or will stop the run.
    Problem,
    /// In source: a keyword, a mnemonic or a directive.
    Keyword,
    /// In source: a number or a string.
    Literal,
    /// In source: a comment.
    Comment,
    /// A cell of a picture: the colours of its shape, and of the rest of it.
    Pixels([[u8; 3]; 2]),
}

/// Text that is fit to print, with its role.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The text.
    pub text: String,
    /// What it is.
    pub role: Role,
}

impl Role {
    /// `text` in this role.
    pub fn of(self, text: impl Into<String>) -> Span {
        Span { text: text.into(), role: self }
    }
}

/// What a cursor can be on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// A line of a source file.
    Line(FileId, u32),
    /// The instruction at this address.
    Instruction(u32),
    /// A register, by an expression for it.
    Register(String),
    /// A variable, by an expression for it.
    Variable(String),
    /// The word at this address.
    Memory(u32),
    /// The frame of this number.
    Frame(usize),
    /// The heap block at this address.
    Block(u32),
}

impl Target {
    /// A line or an instruction, as commands such as `break` spell it.
    pub fn place(&self, program: &Program) -> Option<String> {
        match self {
            Self::Line(file, line) => Some(format!("{}:{line}", program.info.file(*file).name)),
            Self::Instruction(address) => Some(format!("*{address:#x}")),
            _ => None,
        }
    }

    /// A value, as commands such as `watch` spell it.
    pub fn expression(&self) -> Option<String> {
        match self {
            Self::Register(expression) | Self::Variable(expression) => Some(expression.clone()),
            Self::Memory(address) => Some(format!("*{address:#x}")),
            _ => None,
        }
    }

    /// What opening it does.
    pub fn opening(&self) -> Option<Opening> {
        match self {
            Self::Frame(number) => Some(Opening::Command(format!("frame {number}"))),
            Self::Variable(name) => Some(Opening::Command(format!("print {name}"))),
            Self::Block(address) => Some(Opening::Memory(address.to_string())),
            _ => self.expression().map(Opening::Memory),
        }
    }
}

/// What opening a [`Target`] does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opening {
    /// It runs this command.
    Command(String),
    /// It shows the memory that this expression points at.
    Memory(String),
}

/// A part of a row that a cursor can be on.
#[derive(Clone, Debug)]
pub struct Cell {
    /// Where it lies.
    pub columns: Range<u16>,
    /// What it is.
    pub target: Target,
}

/// A line of a pane.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Its text.
    pub spans: Vec<Span>,
    /// What a cursor can be on, from the left.
    pub cells: Vec<Cell>,
    /// Whether the whole of it stands out, as the line about to run does.
    pub is_emphasized: bool,
}

impl From<Span> for Row {
    fn from(span: Span) -> Self {
        Self::default().span(span)
    }
}

impl Row {
    pub(super) fn span(self, span: Span) -> Self {
        self.spans([span])
    }

    pub(super) fn spans(mut self, spans: impl IntoIterator<Item = Span>) -> Self {
        self.spans.extend(spans);
        self
    }

    pub(super) fn text(self, text: impl Into<String>) -> Self {
        self.span(Role::Plain.of(text))
    }

    pub(super) fn cell(self, spans: impl IntoIterator<Item = Span>, target: Target) -> Self {
        let start = self.width();
        let mut row = self.spans(spans);
        row.cells.push(Cell { columns: start..row.width(), target });
        row
    }

    /// Fills the row with spaces up to `column`.
    pub(super) fn pad(self, column: u16) -> Self {
        let missing = column.saturating_sub(self.width());
        self.text(" ".repeat(missing.into()))
    }

    /// Each span, with the index of the cell that it is part of.
    pub fn spans_by_cell(&self) -> impl Iterator<Item = (&Span, Option<usize>)> {
        let mut end = 0_u16;
        self.spans.iter().map(move |span| {
            let start = end;
            end = end.saturating_add(span.text.width() as u16);
            (span, self.cells.iter().position(|cell| cell.columns.contains(&start)))
        })
    }

    /// In columns.
    pub fn width(&self) -> u16 {
        self.spans
            .iter()
            .map(|span| span.text.width())
            .sum::<usize>()
            .try_into()
            .unwrap_or(u16::MAX)
    }
}

/// Breaks text into lines of at most `width` columns, after a space where there is one.
pub fn wrap(mut text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    loop {
        let head = fit(text, width);
        if head.len() == text.len() || head.is_empty() {
            lines.push(head.to_owned());
            return lines;
        }
        let space = head.rfind(' ').filter(|&space| space > head.len() / 2);
        let end = space.map_or(head.len(), |space| space + 1);
        lines.push(text[..end].to_owned());
        text = &text[end..];
    }
}

/// The longest start of `text` that is at most `width` columns wide.
pub(super) fn fit(text: &str, width: usize) -> &str {
    let mut used = 0;
    let overflows = |c: char| {
        used += c.width().unwrap_or(0);
        used > width
    };
    &text[..text.find(overflows).unwrap_or(text.len())]
}

/// `text`, or as much as fits before an ellipsis.
pub(super) fn clip(text: &str, width: usize) -> String {
    if fit(text, width) == text {
        text.to_owned()
    } else {
        format!("{}…", fit(text, width.saturating_sub(1)))
    }
}
