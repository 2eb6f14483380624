//! What `.loc` and `.cfi_*` have said, kept until layout gives it addresses.

use std::ops::Range;

use crate::items::{Cfi, Loc};

/// A row of the line table, packed: a large file has one for each line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub offset: u32,
    line: u32,
    file: u16,
    column_and_flags: u16,
}

impl Row {
    pub fn new(offset: u32, loc: Loc) -> Row {
        let column = if loc.column < 1 << 14 { loc.column as u16 } else { 0 };
        let flags = u16::from(loc.is_statement) << 1 | u16::from(loc.prologue_end);
        Row { offset, line: loc.line, file: loc.file as u16, column_and_flags: column << 2 | flags }
    }

    pub fn loc(self) -> Loc {
        Loc {
            file: self.file.into(),
            line: self.line,
            column: (self.column_and_flags >> 2).into(),
            is_statement: self.column_and_flags & 2 != 0,
            prologue_end: self.column_and_flags & 1 != 0,
        }
    }
}

/// One function's call-frame information.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub section: usize,
    pub extent: Range<u32>,
    pub steps: Vec<(u32, Cfi)>,
}
