//! Any memory, as words, bytes or text.

use std::ops::Range;

use ratatui::text::Span;

use super::{Content, Row, Target, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryFormat {
    Words,
    Bytes,
    Text,
}

impl MemoryFormat {
    pub fn next(self) -> Self {
        match self {
            Self::Words => Self::Bytes,
            Self::Bytes => Self::Text,
            Self::Text => Self::Words,
        }
    }

    /// The columns that a word takes, with the space before it.
    fn columns(self) -> u16 {
        match self {
            Self::Words => 9,
            Self::Bytes => 13,
            Self::Text => 4,
        }
    }

    fn show(self, word: u32) -> String {
        let character =
            |byte: u8| if byte == b' ' || byte.is_ascii_graphic() { char::from(byte) } else { '.' };
        match self {
            Self::Words => format!("{word:08x}"),
            Self::Bytes => word.to_le_bytes().map(|byte| format!("{byte:02x}")).join(" "),
            Self::Text => String::from_iter(word.to_le_bytes().map(character)),
        }
    }
}

const ADDRESS_COLUMNS: u16 = 9;

pub(super) fn title(view: &View) -> String {
    let format = format!("{:?}", view.screen.memory_format).to_lowercase();
    format!(
        "Memory at {}, as {format} (x)",
        view.debugger.program().address(view.screen.memory_address)
    )
}

/// Rows are numbered so that one starts at the word that the user asked for.
pub(super) fn content(view: &View, width: u16, window: Range<usize>) -> Content {
    let (format, wanted) = (view.screen.memory_format, view.screen.memory_address & !3);
    let words = 1u32 << (width.saturating_sub(ADDRESS_COLUMNS) / format.columns()).max(1).ilog2();
    let (pitch, memory) = (4 * words, view.debugger.machine().memory());
    let rows = window.map(|index| {
        let start = (index as u32).wrapping_mul(pitch).wrapping_add(wanted % pitch);
        let row = Row::default().text(Span::styled(format!("{start:08x} "), view.theme.faint));
        (0..words).map(|word| start.wrapping_add(4 * word)).fold(row, |row, address| {
            let span = match memory.read_u32(address) {
                Ok(word) if view.debugger.tracker().is_fresh(address) => {
                    Span::styled(format.show(word), view.theme.faint)
                }
                Ok(word) => Span::raw(format.show(word)),
                Err(_) => Span::styled("-".repeat(format.show(0).len()), view.theme.faint),
            };
            row.text(if format == MemoryFormat::Text { "" } else { " " })
                .cell([span], Target::Memory(address))
        })
    });
    Content {
        rows: rows.collect(),
        total: (u32::MAX / pitch) as usize + 1,
        anchor: Some((wanted / pitch) as usize),
    }
}
