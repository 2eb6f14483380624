//! The table from names to symbols.
//!
//! In a large file each look-up misses the cache, so a short name is kept in the table itself and
//! finding it reads nothing else.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::object::{Definition, Object, SymbolId};

#[derive(Default)]
pub(crate) struct Names {
    table: HashTable<(Key, SymbolId)>,
}

/// A short name whole, with its length, or the hash of a long one.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key([u32; 3]);

impl Key {
    const LONGEST_WHOLE: usize = 11;

    #[inline]
    fn of(name: &[u8]) -> Key {
        let bits = match name.len() {
            length @ ..=Key::LONGEST_WHOLE => {
                name.iter().fold(length as u128, |bits, &byte| bits << 8 | u128::from(byte))
            }
            _ => u128::MAX << 64 | u128::from(FxBuildHasher.hash_one(name)),
        };
        Key([bits as u32, (bits >> 32) as u32, (bits >> 64) as u32])
    }

    /// Names that differ only in their last byte, as labels in a row do, hash to neighbouring
    /// slots.
    #[inline]
    fn hash(self) -> u64 {
        let [low, middle, high] = self.0.map(u64::from);
        let (stem, last) = ((middle << 32 | low) >> 8 ^ high.rotate_right(24), low & 0xff);
        let product = u128::from(stem) * 0x9e37_79b9_7f4a_7c15;
        // The table takes its slot from the low bits, and a tag from the top seven.
        ((product >> 64) as u64 ^ product as u64).wrapping_add(last << 57 | last)
    }
}

impl Names {
    #[inline]
    pub fn find(&self, object: &Object, name: &[u8]) -> Option<SymbolId> {
        let key = Key::of(name);
        self.table.find(key.hash(), matches(object, key, name)).map(|&(_, id)| id)
    }

    /// The symbol called `name`, which is added as undefined if it is new.
    #[inline]
    pub fn intern(&mut self, object: &mut Object, name: &[u8]) -> SymbolId {
        let key = Key::of(name);
        let entry = self.table.entry(key.hash(), matches(object, key, name), |(key, _)| key.hash());
        entry.or_insert_with(|| (key, object.add_symbol(name, Definition::Undefined))).get().1
    }

    /// Makes the name of `old` lead to `new`.
    pub fn redirect(&mut self, object: &Object, old: SymbolId, new: SymbolId) {
        let hash = Key::of(object.name_of(&object[old])).hash();
        if let Some(entry) = self.table.find_mut(hash, |&(_, id)| id == old) {
            entry.1 = new;
        }
    }
}

#[inline]
fn matches(object: &Object, key: Key, name: &[u8]) -> impl Fn(&(Key, SymbolId)) -> bool {
    move |&(known, id)| {
        known == key && (name.len() <= Key::LONGEST_WHOLE || object.name_of(&object[id]) == name)
    }
}
