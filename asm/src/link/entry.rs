//! Where a program starts.

use rvkit_isa::Dialect;
use rvkit_isa::dialect::EntryLabel;

use crate::object::{Binding, Definition, Object, Symbol, SymbolId};

/// The place at which a program's own code starts. The linker calls it `__rvkit_entry`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The label `_start`.
    Start,
    /// The function `main`, which is to be called. Its result is the exit status.
    Main,
    /// The first instruction.
    TextStart,
}

/// How the program that is made of `objects` starts.
pub fn entry(objects: &[Object], dialect: Dialect) -> Entry {
    find(objects, dialect).map_or(Entry::TextStart, |(entry, ..)| entry)
}

/// The entry's object and symbol, unless it is the start of the text.
pub(super) fn find(objects: &[Object], dialect: Dialect) -> Option<(Entry, usize, SymbolId)> {
    let label = |entry, least_binding| {
        let name: &[u8] = if entry == Entry::Start { b"_start" } else { b"main" };
        objects.iter().enumerate().find_map(|(index, object)| {
            let (id, _) = object.symbols().find(|(_, symbol)| {
                let is_visible = symbol.binding >= least_binding && symbol.is_defined();
                is_visible && object.name_of(symbol) == name
            })?;
            Some((entry, index, id))
        })
    };
    let global = |entry| label(entry, Binding::Weak);
    let any = |entry| global(entry).or_else(|| label(entry, Binding::Local));
    let first_teaching = objects.first().filter(|object| object.dialect.is_teaching());
    dialect.start().entries.iter().find_map(|label| match label {
        EntryLabel::Start => any(Entry::Start),
        EntryLabel::Main => any(Entry::Main),
        EntryLabel::GlobalMain => global(Entry::Main),
        EntryLabel::OptionalMain => {
            global(Entry::Main).filter(|_| first_teaching.is_none_or(starts_with_function))
        }
    })
}

/// A global label that looks like the entry, in a program that starts at its first instruction.
pub(super) fn passed_over(objects: &[Object]) -> Option<(usize, SymbolId)> {
    let (entry, object, symbol) = find(objects, Dialect::default())?;
    let is_global = objects[object][symbol].binding != Binding::Local;
    let looks_meant = entry == Entry::Start || starts_with_function(&objects[0]);
    (is_global && looks_meant).then_some((object, symbol))
}

/// Whether the first instruction belongs to a function. If not, only the start of the program can
/// reach it, so its author meant RARS to start there although `main` is global.
fn starts_with_function(object: &Object) -> bool {
    let Some(text) = object.sections.first().filter(|text| text.len() > 0) else { return true };
    let is_first = |id: SymbolId| {
        id != text.start && object[id].definition == Definition::Label { section: 0, offset: 0 }
    };
    let is_exported = |(id, symbol): (SymbolId, &Symbol)| {
        symbol.binding != Binding::Local && is_first(id) && object.name_of(symbol) != b"_start"
    };
    let mut fixups = object.sections.iter().flat_map(|section| &section.fixups);
    object.symbols().any(is_exported) || fixups.any(|fixup| is_first(fixup.symbol))
}
