//! Any memory, as words, bytes or text.

use std::ops::Range;

use rvkit_isa::named_enum;

use super::{Content, Radix, Role, Row, Target, View};

named_enum! {
    /// What the memory pane shows one at a time.
    #[derive(Default)]
    pub enum MemoryUnit {
        /// As wide as a register.
        #[default]
        Words = "words",
        Bytes = "bytes",
        Text = "text",
    }
}

impl MemoryUnit {
    /// The one that a key switches to.
    #[must_use]
    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }
}

const ADDRESS_COLUMNS: usize = "0x10010000 ".len();

pub(super) fn title(view: &View) -> String {
    let start = view.debugger.program().address(view.viewpoint.memory_address);
    format!("Memory at {start}, as {}", view.viewpoint.memory_unit)
}

/// Rows are numbered so that one starts at the word that the user asked for.
pub(super) fn content(view: &View, width: u16, window: Range<usize>) -> Content {
    let (unit, machine) = (view.viewpoint.memory_unit, view.debugger.machine());
    let radix = Some(view.viewpoint.radix)
        .filter(|&it| it != Radix::Automatic)
        .unwrap_or(Radix::Hexadecimal);
    let bytes = if unit == MemoryUnit::Words { machine.cpu().xlen().bytes() } else { 1 };
    let (gap, columns) = if unit == MemoryUnit::Text { ("", 1) } else { (" ", radix.width(bytes)) };
    let across = 1u32
        << (usize::from(width).saturating_sub(ADDRESS_COLUMNS) / (gap.len() + columns))
            .max(1)
            .ilog2();
    let (pitch, wanted) = (bytes * across, view.viewpoint.memory_address & !3);

    let item = |address| {
        let Ok(value) = machine.memory().read_uint(address, bytes) else {
            return Role::Faint.of("-".repeat(columns));
        };
        let shown = match (unit, value as u8) {
            (MemoryUnit::Text, byte @ b' '..=b'~') => char::from(byte).to_string(),
            (MemoryUnit::Text, _) => ".".to_owned(),
            _ => format!("{:>columns$}", radix.show(value, bytes).unwrap_or_default()),
        };
        if view.debugger.tracker().is_all_fresh(address, bytes) { Role::Faint } else { Role::Plain }
            .of(shown)
    };
    let rows = window.map(|index| {
        let start = (index as u32).wrapping_mul(pitch).wrapping_add(wanted % pitch);
        let addresses = (0..across).map(|index| start.wrapping_add(bytes * index));
        addresses.fold(Row::from(Role::Faint.of(format!("{start:#010x} "))), |row, address| {
            row.text(gap).cell([item(address)], Target::Memory(address & !3))
        })
    });
    let total = ((u32::MAX / pitch) as usize).saturating_add(1);
    Content { rows: rows.collect(), total, anchor: Some((wanted / pitch) as usize) }
}
