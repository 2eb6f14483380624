//! The help: the legend, then the keys, then the commands.

use rvkit_debug::debugger::COMMANDS;
use rvkit_debug::panes::{LEGEND, Role, Row};

use crate::keys;

/// The legend has two columns, each this wide.
const LEGEND_COLUMNS: usize = 31;

pub(crate) fn rows() -> Vec<Row> {
    let row = |spans| Row { spans, ..Row::default() };
    let legend = LEGEND.chunks(2).map(|pair| {
        let entries = pair.iter().flat_map(|&(mark, role, meaning)| {
            [role.of(format!("{mark:>4}  ")), Role::Plain.of(format!("{meaning:LEGEND_COLUMNS$}"))]
        });
        row(entries.collect())
    });
    let keys = keys::key_help()
        .map(|(keys, help)| row(vec![Role::Name.of(format!("{keys:<14} ")), Role::Plain.of(help)]));
    let commands =
        COMMANDS.iter().map(|command| Role::Plain.of(format!(":{}", command.summary())).into());
    legend.chain([Row::default()]).chain(keys).chain([Row::default()]).chain(commands).collect()
}
