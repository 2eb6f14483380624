//! The integer registers, and the vector registers.

use ratatui::layout::Rect;
use ratatui::text::Span;
use rvkit_debug::track::Origin;
use rvkit_isa::{Reg, RegSet};

use super::{Row, Target, View, clip};

/// Room for `s11*7fffffe0` and a space.
const NARROWEST: u16 = 13;
/// With fewer rows, registers that were never set share an entry.
const SPACIOUS_ROWS: u16 = 12;

/// One register, or a run of them that were never set.
struct Entry {
    name: String,
    mark: &'static str,
    value: String,
    reg: Reg,
    starts_group: bool,
}

/// How tightly the entries are laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spacing {
    /// Each group starts a row, and a long value takes two cells.
    Grouped,
    /// A long value takes two cells.
    Flowing,
    /// A long value is cut.
    Packed,
}

/// The first arrangement that fits, from the most spacious to the most packed.
pub(super) fn rows(view: &View, area: Rect) -> Vec<Row> {
    let fits = |rows: &Vec<Row>| rows.len() <= area.height.into();
    let (listed, collapsed) = (entries(view, false), entries(view, true));
    let arranged = |entries, spacing| arrange(view, entries, area.width, spacing);
    let spacious = (area.height >= SPACIOUS_ROWS).then(|| arranged(&listed, Spacing::Grouped));
    let tighter = [Spacing::Grouped, Spacing::Flowing].map(|it| arranged(&collapsed, it));
    let fitting = spacious.into_iter().chain(tighter).find(fits);
    fitting.unwrap_or_else(|| arranged(&collapsed, Spacing::Packed))
}

fn entries(view: &View, collapses: bool) -> Vec<Entry> {
    let debugger = view.debugger;
    let special = vec![Reg::ZERO, Reg::RA, Reg::SP, Reg::GP, Reg::TP];
    let groups = [RegSet::ARGUMENTS, RegSet::TEMPORARIES, RegSet::CALLEE_SAVED]
        .map(|set| set.iter().collect::<Vec<_>>());
    let is_blank = |reg: Reg| debugger.tracker().unset(reg) == Some(Origin::Start);
    let mut entries = Vec::new();
    for group in std::iter::once(special).chain(groups) {
        for run in group.chunk_by(|&a, &b| collapses && is_blank(a) && is_blank(b)) {
            let (reg, word) = (run[0], debugger.machine().cpu().reg(run[0]));
            let value = match reg {
                _ if is_blank(reg) => "·".to_owned(),
                Reg::SP | Reg::GP if word != 0 => format!("{word:08x}"),
                _ => Some(debugger.show_register(reg))
                    .filter(|it| !it.starts_with("0x"))
                    .unwrap_or_else(|| format!("{word:08x}")),
            };
            let mark = match debugger.tracker().unset(reg) {
                Some(origin) if origin != Origin::Start => "?",
                _ if debugger.has_changed(reg) => "*",
                _ => " ",
            };
            let name = match run {
                [first, .., last] => format!("{first}..{last}"),
                _ => reg.to_string(),
            };
            entries.push(Entry {
                name,
                mark,
                value,
                reg,
                starts_group: reg == group[0] && !(collapses && reg == Reg::A0),
            });
        }
    }
    entries
}

/// Lays entries on a grid.
fn arrange(view: &View, entries: &[Entry], width: u16, spacing: Spacing) -> Vec<Row> {
    let columns = ((width + 1) / NARROWEST).clamp(1, 4);
    let pitch = (width + 1) / columns;
    let (mut rows, mut row, mut used) = (Vec::new(), Row::default(), 0);
    for entry in entries {
        let label = format!("{}{}", entry.name, entry.mark);
        let needed = label.len() + entry.value.chars().count() + 1;
        let cells =
            if spacing != Spacing::Packed && needed > pitch.into() { columns.min(2) } else { 1 };
        if used + cells > columns || spacing == Spacing::Grouped && entry.starts_group && used > 0 {
            rows.push(std::mem::take(&mut row));
            used = 0;
        }
        let (name_style, value_style) = match (entry.mark, entry.value.as_str()) {
            ("*", _) => (view.theme.changed, view.theme.changed),
            ("?", _) | (_, "·") => (view.theme.faint, view.theme.faint),
            _ => (view.theme.name, Default::default()),
        };
        let value = clip(&entry.value, usize::from(cells * pitch - 1).saturating_sub(label.len()));
        let spans = [Span::styled(label, name_style), Span::styled(value, value_style)];
        row = row.pad(used * pitch).cell(spans, Target::Value(format!("${}", entry.reg)));
        used += cells;
    }
    rows.push(row);
    rows
}

pub(super) fn vector_rows(view: &View) -> impl Iterator<Item = Row> {
    view.debugger.vector_lines().into_iter().map(|line| {
        let (name, rest) = line.split_once(' ').unwrap_or_default();
        Row::default().text(Span::styled(format!("{name} "), view.theme.name)).text(rest.to_owned())
    })
}
