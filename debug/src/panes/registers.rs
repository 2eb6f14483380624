//! The integer, floating-point and vector registers.
//!
//! Which registers are listed, and where, depends only on the program and the pane's width, so
//! that each keeps its place from step to step.

use std::ops::Range;

use rvkit_isa::{Reg, RegSet};

use super::{Content, Pane, Radix, Role, Row, Span, Target, View, clip, spelling};
use crate::text;
use crate::track::Origin;

/// The mark and the space before a name, and the space on each side of a value.
const SPACING: usize = 4;
/// Room for most singles, and for most doubles.
const FLOAT_COLUMNS: [usize; 2] = [11, 22];
/// Room for `s=1 e=1023 f=0x8000000000000`.
const SPLIT_COLUMNS: usize = 28;

/// A register as it is listed.
struct Entry {
    mark: Span,
    names: [String; 2],
    value: Span,
    expression: String,
}

pub(super) fn title(pane: Pane, view: &View) -> String {
    match (pane, view.viewpoint.radix) {
        (Pane::Floats, _) => format!("Floats: {}", view.debugger.float_status()),
        (_, Radix::Automatic) => pane.name().to_owned(),
        (_, radix) => format!("{pane}, {radix}"),
    }
}

pub(super) fn content(pane: Pane, view: &View, width: u16, window: Range<usize>) -> Content {
    let entries = entries(pane, view);
    let (longest, least) = (|name| longest_name(&entries, name), least_pitch(pane, view));
    let columns = ((usize::from(width) + 1) / least).clamp(1, 4);
    let (pitch, height) = ((usize::from(width) + 1) / columns, entries.len().div_ceil(columns));
    let has_both_names = longest(1) > 0 && pitch > least + longest(1);
    let widths = [longest(0), if has_both_names { longest(1) + 1 } else { 0 }];

    let rows = (0..height).map(|first| {
        let across = (0..).step_by(pitch).zip(entries.iter().skip(first).step_by(height));
        across.fold(Row::default(), |row, (column, it)| {
            add(row.pad(column as u16), it, widths, pitch)
        })
    });
    let changed = entries.iter().position(|entry| entry.mark.role == Role::Changed);
    Content {
        anchor: Some(changed.map_or(0, |index| index % height)),
        ..Content::window(rows, window)
    }
}

/// The columns that one register needs, with the space after it.
pub(super) fn least_pitch(pane: Pane, view: &View) -> usize {
    longest_name(&entries(pane, view), 0) + value_columns(pane, view, &listed(pane, view)) + SPACING
}

fn entries(pane: Pane, view: &View) -> Vec<Entry> {
    let pc = (pane == Pane::Registers).then(|| pc_entry(view));
    pc.into_iter().chain(listed(pane, view).into_iter().map(|reg| entry(view, reg))).collect()
}

fn longest_name(entries: &[Entry], name: usize) -> usize {
    entries.iter().map(|entry| entry.names[name].len()).max().unwrap_or(0)
}

fn add(row: Row, entry: &Entry, [first, second]: [usize; 2], pitch: usize) -> Row {
    let name_role = if entry.value.role == Role::Plain { Role::Name } else { entry.value.role };
    let value = shorten(&entry.value.text, pitch.saturating_sub(first + second + SPACING));
    let spans = [
        name_role.of(format!("{:first$} ", entry.names[0])),
        Role::Faint.of(format!("{:second$.second$}", entry.names[1])),
        entry.value.role.of(value),
    ];
    row.span(entry.mark.clone()).text(" ").cell(spans, Target::Register(entry.expression.clone()))
}

/// `value` in `width` columns. A number keeps its magnitude, and a label its offset.
fn shorten(value: &str, width: usize) -> String {
    let value = match value.strip_prefix("0b").filter(|_| value.len() > width) {
        Some(digits) => &format!("0b{:0>1}", digits.trim_start_matches('0')),
        None => value,
    };
    let tail = if value.parse::<f64>().is_ok() { value.find('e') } else { value.rfind('+') };
    let (head, tail) = value.split_at(tail.unwrap_or(value.len()));
    clip(head, width.saturating_sub(tail.len())) + tail
}

/// The registers that the program uses, or with the screen to themselves all of them.
fn listed(pane: Pane, view: &View) -> Vec<Reg> {
    let usage = view.register_use();
    let class = if pane == Pane::Floats { RegSet::FLOATS } else { RegSet::INTEGERS };
    let is_all = view.viewpoint.zoomed || (class & usage.used).is_empty();
    let mut registers: Vec<Reg> = if is_all { class } else { class & usage.used }.iter().collect();
    if !usage.is_numbered {
        let groups = [
            RegSet::ARGUMENTS | RegSet::FLOAT_ARGUMENTS,
            RegSet::TEMPORARIES | RegSet::FLOAT_CALLER_SAVED,
            RegSet::CALLEE_SAVED | RegSet::FLOAT_CALLEE_SAVED,
        ];
        registers.sort_by_key(|&reg| groups.iter().position(|group| group.contains(reg)));
    }
    registers
}

fn value_columns(pane: Pane, view: &View, registers: &[Reg]) -> usize {
    let (cpu, radix) = (view.debugger.machine().cpu(), view.viewpoint.radix);
    let has_doubles = view.register_use().has_doubles
        || registers
            .iter()
            .any(|&reg| cpu.value(reg) != 0 && text::float_size(cpu.value(reg)) == 8);
    match (pane, radix) {
        (Pane::Registers, _) => radix.width(cpu.xlen().bytes()),
        _ if view.viewpoint.splits_floats => SPLIT_COLUMNS,
        (_, Radix::Hexadecimal | Radix::Binary) => radix.width(if has_doubles { 8 } else { 4 }),
        _ => FLOAT_COLUMNS[usize::from(has_doubles)],
    }
}

fn pc_entry(view: &View) -> Entry {
    Entry {
        mark: Role::Plain.of(" "),
        names: ["pc".to_owned(), String::new()],
        value: Role::Plain.of(format!("{:#010x}", view.debugger.machine().cpu().pc)),
        expression: "$pc".to_owned(),
    }
}

fn entry(view: &View, reg: Reg) -> Entry {
    let debugger = view.debugger;
    let (mark, value) = match debugger.tracker().unset(reg) {
        Some(Origin::Start) => (Role::Plain.of(" "), Role::Faint.of("·")),
        Some(_) => (Role::Strong.of("?"), Role::Faint.of(show(view, reg))),
        None if debugger.has_changed(reg) => {
            (Role::Changed.of("»"), Role::Changed.of(show(view, reg)))
        }
        None => (Role::Plain.of(" "), Role::Plain.of(show(view, reg))),
    };
    let names = match view.register_use().is_numbered {
        true => [spelling::number(reg), reg.to_string()],
        false => [reg.to_string(), String::new()],
    };
    Entry { mark, names, value, expression: format!("${reg}") }
}

fn show(view: &View, reg: Reg) -> String {
    let (cpu, radix) = (view.debugger.machine().cpu(), view.viewpoint.radix);
    let value = cpu.value(reg);
    let chosen = match radix {
        _ if reg.is_float() && view.viewpoint.splits_floats => Some(split_float(value)),
        Radix::Hexadecimal | Radix::Binary if reg.is_float() => {
            radix.show(value, text::float_size(value))
        }
        _ if reg.is_float() => None,
        Radix::Automatic if reg == Reg::SP => Some(format!("{value:#x}")),
        _ => radix.show(value, cpu.xlen().bytes()),
    };
    chosen.unwrap_or_else(|| view.debugger.show_register(reg))
}

/// The sign, the biased exponent and the fraction.
fn split_float(bits: u64) -> String {
    let (exponent_bits, fraction_bits) =
        if text::float_size(bits) == 4 { (8, 23) } else { (11, 52) };
    let field = |from: u32, width: u32| bits >> from & ((1 << width) - 1);
    let (sign, exponent) =
        (field(exponent_bits + fraction_bits, 1), field(fraction_bits, exponent_bits));
    format!("s={sign} e={exponent} f={:#x}", field(0, fraction_bits))
}

pub(super) fn vector_rows(view: &View) -> impl Iterator<Item = Row> {
    view.debugger.vector_lines().into_iter().map(|line| {
        let (name, rest) = line.split_once(' ').unwrap_or_default();
        Row::from(Role::Name.of(format!("{name} "))).text(rest)
    })
}
