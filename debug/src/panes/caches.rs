//! One cache's sets with their tags, and its last access split into tag, index and offset.

use std::ops::Range;

use rvkit_sim::timing::{Cache, Level};

use super::pipeline::NEEDS_TIMING;
use super::{Content, Role, Row, View};
use crate::debugger::Debugger;
use crate::text::count;

const NO_CACHES: &str = "There is none: a setting such as dcache=256/2/16 adds one.";

/// No screen is wide enough for more.
const MAX_WAYS: usize = 32;

/// The caches that there are, the most asked for first.
pub(super) fn levels(debugger: &Debugger) -> impl Iterator<Item = Level> {
    let exists = |&level: &Level| debugger.timing().is_some_and(|it| it.cache(level).is_some());
    [Level::Data, Level::Second, Level::Instruction].into_iter().filter(exists)
}

fn shown<'a>(view: &View<'a>) -> Option<(Level, &'a Cache)> {
    let level = view.viewpoint.cache.or_else(|| levels(view.debugger).next())?;
    Some((level, view.debugger.timing()?.cache(level)?))
}

pub(super) fn title(view: &View) -> String {
    let Some((level, cache)) = shown(view) else { return "Caches".to_owned() };
    let config = cache.config();
    let (sets, ways) = (count(config.sets(), "set"), count(config.ways, "way"));
    format!(
        "{level}: {sets} × {ways} × {} bytes, {}, {}",
        config.line_bytes, config.replacement, config.write
    )
}

pub(super) fn content(view: &View, window: Range<usize>) -> Content {
    let Some((_, cache)) = shown(view) else {
        let why = if view.debugger.timing().is_some() { NO_CACHES } else { NEEDS_TIMING };
        return Content::window([Role::Faint.of(why).into()], window);
    };
    let config = cache.config();
    let last = cache.latest().last().map(|lookup| (config.split(lookup.address)[1], lookup));
    let (digits, tag_digits) =
        (config.sets().to_string().len(), config.field_bits()[0].div_ceil(4) as usize + 2);
    let rows = (0..config.sets()).skip(window.start).take(window.len()).map(|set| {
        let used = last.filter(|&(used, _)| used == set).map(|(_, lookup)| lookup);
        let row = Row::from(Role::Faint.of(format!("set {set:digits$}")));
        (0..).zip(cache.set(set).take(MAX_WAYS)).fold(row, |row, (way, line)| {
            let (mark, role) = match used.filter(|lookup| lookup.way == Some(way)) {
                Some(lookup) => {
                    ("»", if lookup.miss.is_some() { Role::Changed } else { Role::Present })
                }
                None => (" ", if line.is_some() { Role::Plain } else { Role::Faint }),
            };
            let held = line.map_or("·".to_owned(), |it| format!("{:#0tag_digits$x}", it.tag));
            let state = if line.is_some_and(|it| it.dirty) { "dirty" } else { "" };
            row.span(role.of(format!(" {mark} {held:tag_digits$} ")))
                .span(Role::Faint.of(format!("{state:5}")))
        })
    });
    Content {
        rows: rows.collect(),
        total: config.sets() as usize,
        anchor: last.map(|(set, _)| set as usize),
    }
}

pub(super) fn notes(view: &View) -> Vec<Row> {
    let Some((_, cache)) = shown(view) else { return Vec::new() };
    let (config, report) = (cache.config(), cache.report());
    let totals =
        Role::Plain.of(format!("hits {}; misses {}", report.rate, report.miss_kinds())).into();
    let Some(lookup) = cache.latest().last() else {
        return vec![
            Role::Faint.of("There has been no access yet.").into(),
            Row::default(),
            totals,
        ];
    };
    let outcome = match (lookup.miss, lookup.evicted) {
        (None, _) => Role::Present.of("hit"),
        (Some(miss), None) => Role::Changed.of(format!("{miss} miss")),
        (Some(miss), Some(line)) => {
            let fate = if line.dirty { "written back" } else { "evicted" };
            Role::Changed.of(format!("{miss} miss; tag {:#x} is {fate}", line.tag))
        }
    };
    let verb = if lookup.store { "write" } else { "read" };
    let access =
        Row::from(Role::Strong.of(format!("{verb} {:#010x}: ", lookup.address))).span(outcome);
    let fields = ["tag", "index", "offset"]
        .into_iter()
        .zip(config.field_bits())
        .zip(config.split(lookup.address));
    let split = fields.filter(|&((_, bits), _)| bits > 0).fold(
        Row::default(),
        |row, ((name, bits), value)| {
            let digits = format!("0b{value:0width$b}", width = bits as usize);
            let shown = if name == "tag" {
                format!("{value:#x} ({bits} bits)")
            } else {
                format!("{digits} = {value}")
            };
            row.span(Role::Name.of(format!("{name} "))).text(shown + "   ")
        },
    );
    vec![access, split, totals]
}
