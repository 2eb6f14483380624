//! The stack as frames, innermost first, each slot with what was stored there.

use rvkit_isa::Reg;

use super::{Role, Row, Target, View, clip};
use crate::Frame;
use crate::debugger::Slot;
use crate::text::count;

/// A longer frame is left to the memory pane.
const MAX_SLOTS: usize = 256;
const LEAST_VALUE_COLUMNS: usize = 11;

pub(super) fn rows(view: &View) -> impl Iterator<Item = Row> {
    view.debugger.frames().enumerate().flat_map(move |(number, frame)| {
        let slots = view.debugger.slots(&frame);
        let mut rows = vec![heading(view, number, &frame)];
        let more = slots.len().saturating_sub(MAX_SLOTS);
        // Padding and unused room would crowd out what was stored.
        let shown = slots
            .rev()
            .take(MAX_SLOTS)
            .filter(|slot| slot.value.is_some() || view.viewpoint.zoomed);
        rows.extend(shown.map(|slot| slot_row(view, slot)));
        if more > 0 {
            rows.push(Role::Faint.of(format!(" … {}", count(more as u64, "more word"))).into());
        }
        rows
    })
}

fn heading(view: &View, number: usize, frame: &Frame) -> Row {
    let role = if number == view.debugger.selected() { Role::Present } else { Role::Strong };
    let size = match view.debugger.frame_size(frame) {
        _ if frame.inlined.is_some() => "inlined".to_owned(),
        0 => "no frame".to_owned(),
        bytes => count(bytes, "byte"),
    };
    let place = frame.place.filter(|_| number > 0).map(|place| format!(", at line {}", place.line));
    Row::default()
        .cell([role.of(&frame.name)], Target::Frame(number))
        .span(Role::Faint.of(format!("  {size}{}", place.unwrap_or_default())))
}

fn slot_row(view: &View, slot: Slot) -> Row {
    let cpu = view.debugger.machine().cpu();
    let offset = slot.address.wrapping_sub(cpu.reg(Reg::SP)) as i32;
    let columns = view.viewpoint.radix.width(cpu.xlen().bytes()).max(LEAST_VALUE_COLUMNS);
    let value = slot.value.map_or_else(|| "·".to_owned(), |word| view.show_word(word));
    let value = if view.viewpoint.zoomed { value } else { clip(&value, columns) };
    let row = Row::from(Role::Faint.of(format!(" sp{offset:<+4} ")));
    let end = row.width() + LEAST_VALUE_COLUMNS as u16;
    row.cell([Role::Plain.of(value)], Target::Memory(slot.address))
        .pad(end)
        .span(Role::Name.of(format!(" {}", view.respell(&slot.label))))
}
