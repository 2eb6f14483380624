//! Removes the labels that nothing refers to, from code that a person will read.

use rustc_hash::FxHashSet;
use rvkit_asm::items::{Item, Name, Value};

/// Drops the unused labels that are local to the file. The others are symbols.
pub fn remove_unused(items: &mut Vec<Item>) {
    let used: FxHashSet<Name> = items.iter().flat_map(mentions).flatten().cloned().collect();
    items.retain(
        |item| !matches!(item, Item::Label(it) if it.starts_with(".L") && !used.contains(it)),
    );
}

/// The labels whose addresses `item` needs.
fn mentions(item: &Item) -> [Option<&Name>; 2] {
    let only = match item {
        Item::Branch { target, .. } | Item::Jal { target, .. } => target,
        Item::Call(target) | Item::Tail(target) => target,
        Item::La { address, .. }
        | Item::Load { address, .. }
        | Item::Store { address, .. }
        | Item::Hi { address, .. }
        | Item::Lo { address, .. } => &address.symbol,
        Item::Data(_, value) | Item::Uleb128(value) | Item::Set(_, value) => match value {
            Value::Address(address) => &address.symbol,
            Value::Difference { end, start } => return [Some(end), Some(start)],
            Value::Constant(_) => return [None; 2],
        },
        _ => return [None; 2],
    };
    [Some(only), None]
}
