//! The symbols that the linker defines when a program uses them and no object defines them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::outputs::{Output, Rank};
use crate::object::Object;
use crate::value::Value;

pub(super) const GLOBAL_POINTER: &str = "__global_pointer$";
const ENTRY: &str = "__rvkit_entry";

#[derive(Clone, Copy)]
enum Edge {
    /// The start of the sections of this rank.
    Start(Rank),
    /// The end of the sections up to this rank.
    End(Rank),
}

const EDGES: &[(&str, Edge)] = &[
    ("__executable_start", Edge::Start(Rank::Text)),
    ("__rvkit_text_start", Edge::Start(Rank::Text)),
    ("_etext", Edge::End(Rank::Text)),
    ("__rvkit_code_end", Edge::Start(Rank::ReadOnly)),
    ("__preinit_array_start", Edge::Start(Rank::PreinitArray)),
    ("__preinit_array_end", Edge::End(Rank::PreinitArray)),
    ("__init_array_start", Edge::Start(Rank::InitArray)),
    ("__init_array_end", Edge::End(Rank::InitArray)),
    ("__fini_array_start", Edge::Start(Rank::FiniArray)),
    ("__fini_array_end", Edge::End(Rank::FiniArray)),
    ("__data_start", Edge::Start(Rank::Data)),
    ("__DATA_BEGIN__", Edge::Start(Rank::Data)),
    ("__SDATA_BEGIN__", Edge::Start(Rank::SmallData)),
    ("__tls_base", Edge::Start(Rank::ThreadData)),
    ("_edata", Edge::End(Rank::ThreadData)),
    ("__bss_start", Edge::Start(Rank::SmallZeroed)),
    ("__bss_end", Edge::End(Rank::Zeroed)),
    ("__BSS_END__", Edge::End(Rank::Zeroed)),
    ("_end", Edge::End(Rank::Zeroed)),
];

/// Whether a section gets `__start_NAME` and `__stop_NAME`: whether C can spell its name.
pub(super) fn has_bounds(section: &str) -> bool {
    section.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn bounded_section(name: &str) -> Option<&str> {
    name.strip_prefix("__start_").or(name.strip_prefix("__stop_")).filter(|name| has_bounds(name))
}

/// Whether the linker defines `name` for a program with these `sections`.
pub(super) fn is_provided(name: &[u8], sections: &FxHashSet<&str>) -> bool {
    let Ok(name) = str::from_utf8(name) else { return false };
    name == GLOBAL_POINTER
        || name == ENTRY
        || EDGES.iter().any(|&(known, _)| known == name)
        || bounded_section(name).is_some_and(|section| sections.contains(section))
}

/// The value of each symbol that [`is_provided`] and that `linker` holds.
pub(super) fn values(linker: &Object, outputs: &[Output], entry: u32) -> Vec<Value> {
    let by_name = outputs.iter().map(|output| (output.name.as_str(), output)).collect();
    let values = linker.symbols().map(|(id, _)| match linker.show(id).as_str() {
        ENTRY => entry,
        name => value(name, outputs, &by_name),
    });
    values.map(|value| Value::number(value.into())).collect()
}

fn value(name: &str, outputs: &[Output], by_name: &FxHashMap<&str, &Output>) -> u32 {
    if name == GLOBAL_POINTER {
        // GNU ld's rule: `gp` reaches the small data, and as much of the other data as it can.
        let [data, small] = [Rank::Data, Rank::SmallData].map(|rank| start(rank, outputs));
        let last = end(Rank::Zeroed, outputs).saturating_sub(0x1000);
        return small.min(data.max(last)).wrapping_add(0x800);
    }
    if let Some(output) = bounded_section(name).and_then(|name| by_name.get(name)) {
        return if name.starts_with("__start_") { output.address } else { output.end() };
    }
    match EDGES.iter().find(|&&(known, _)| known == name) {
        Some(&(_, Edge::Start(rank))) => start(rank, outputs),
        Some(&(_, Edge::End(rank))) => end(rank, outputs),
        None => 0,
    }
}

/// `outputs` are in order of rank, and every rank that has a name has one.
pub(super) fn start(rank: Rank, outputs: &[Output]) -> u32 {
    outputs.get(outputs.partition_point(|output| output.rank < rank)).map_or(0, |it| it.address)
}

fn end(rank: Rank, outputs: &[Output]) -> u32 {
    let is_counted =
        |output: &&Output| output.rank == rank || rank == Rank::Zeroed && output.rank < rank;
    outputs.iter().filter(is_counted).map(Output::end).max().unwrap_or(0)
}
