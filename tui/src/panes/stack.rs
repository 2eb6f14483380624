//! The stack as frames, innermost first, each slot with what was stored there.

use ratatui::text::Span;
use rvkit_debug::Frame;
use rvkit_debug::debugger::Slot;
use rvkit_debug::text::count;
use rvkit_isa::Reg;

use super::{Row, Target, View, clip};

/// A longer frame is left to the memory pane.
const MAX_SLOTS: usize = 256;
const VALUE_COLUMNS: usize = 11;

pub(super) fn rows(view: &View) -> impl Iterator<Item = Row> {
    view.debugger.frames().enumerate().flat_map(move |(number, frame)| {
        let slots = view.debugger.slots(&frame);
        let mut rows = vec![heading(view, number, &frame, slots.len())];
        let more = slots.len().saturating_sub(MAX_SLOTS);
        // Padding and unused room would crowd out what was stored.
        let shown =
            slots.rev().take(MAX_SLOTS).filter(|slot| slot.value.is_some() || view.screen.zoomed);
        rows.extend(shown.map(|slot| slot_row(view, slot)));
        if more > 0 {
            rows.push(Row::default().text(Span::styled(
                format!(" … {}", count(more as u64, "more word")),
                view.theme.faint,
            )));
        }
        rows
    })
}

fn heading(view: &View, number: usize, frame: &Frame, words: usize) -> Row {
    let style =
        if number == view.debugger.selected() { view.theme.present } else { view.theme.strong };
    let size = match words {
        _ if frame.inlined.is_some() => "inlined".to_owned(),
        0 => "no frame".to_owned(),
        _ => count(4 * words as u64, "byte"),
    };
    let place = frame
        .place
        .map(|place| format!(", at line {}", place.line))
        .filter(|_| number > 0)
        .unwrap_or_default();
    let row = Row::default().cell([Span::styled(frame.name.clone(), style)], Target::Frame(number));
    row.text(Span::styled(format!("  {size}{place}"), view.theme.faint))
}

fn slot_row(view: &View, slot: Slot) -> Row {
    let offset = slot.address.wrapping_sub(view.debugger.machine().cpu().reg(Reg::SP)) as i32;
    let value = slot.value.map_or_else(|| "·".to_owned(), |word| view.debugger.show_word(word));
    let value = if view.screen.zoomed { value } else { clip(&value, VALUE_COLUMNS) };
    let row = Row::default().text(Span::styled(format!(" sp{offset:<+4} "), view.theme.faint));
    let end = row.width() + VALUE_COLUMNS as u16;
    row.cell([Span::raw(value)], Target::Memory(slot.address))
        .pad(end)
        .text(Span::styled(format!(" {}", slot.label), view.theme.name))
}
