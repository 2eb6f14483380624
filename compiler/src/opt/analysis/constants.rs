//! Reads constant data at compile time.

use rustc_hash::FxHashMap;

use crate::ir::{Access, Constant, DataId, Item, Module, Mutability, Symbol, Table, Width};

/// The contents of a module's data.
#[derive(Default)]
pub struct Contents {
    /// Where each item of some data starts, and then where the last one ends.
    starts: FxHashMap<DataId, Vec<u32>>,
    columns: FxHashMap<(Table, Access), Option<Progression>>,
}

/// The numbers `first + step * index`.
#[derive(Clone, Copy)]
pub struct Progression {
    pub first: i32,
    pub step: i32,
}

impl Contents {
    /// What `access` reads at `offset` in `data`, if that never changes.
    pub fn read(
        &mut self,
        module: &Module,
        data: DataId,
        offset: i32,
        access: Access,
    ) -> Option<Constant> {
        if module[data].writable && module[access.class].mutability != Mutability::Immutable {
            return None;
        }
        let offset = u32::try_from(offset.checked_add(access.offset)?).ok()?;
        let starts = self.starts(module, data);
        let index = starts.partition_point(|&start| start <= offset) - 1;
        let within = (offset - starts[index]) as usize;
        let width = access.width.bytes() as usize;
        match (module[data].items.get(index)?, access.width, within) {
            (Item::Word(constant), Width::Word, 0) => Some(*constant),
            (Item::Method(function, _), Width::Word, 0) => {
                Some(Constant::Address(Symbol::Function(*function), 0))
            }
            (Item::Bytes(bytes), Width::Byte, _) => Some(Constant::Int(bytes[within].into())),
            (Item::Zeros(count), ..) if within + width <= *count as usize => Some(Constant::Int(0)),
            _ => None,
        }
    }

    /// What `access` reads in each row of `table`, if that makes a progression.
    pub fn column(&mut self, module: &Module, table: Table, access: Access) -> Option<Progression> {
        if let Some(&known) = self.columns.get(&(table, access)) {
            return known;
        }
        let rows = self.starts(module, table.data).last()? >> table.shift;
        let offsets = (0..rows).map(|row| (row << table.shift) as i32);
        let found = self.progression(module, table.data, offsets, access);
        self.columns.insert((table, access), found);
        found
    }

    /// What `access` reads at `offsets` in `data`, if that makes a progression.
    pub fn progression(
        &mut self,
        module: &Module,
        data: DataId,
        offsets: impl Iterator<Item = i32>,
        access: Access,
    ) -> Option<Progression> {
        let mut numbers = offsets.map(|offset| match self.read(module, data, offset, access) {
            Some(Constant::Int(number)) => Some(number),
            _ => None,
        });
        let (first, mut last) = (numbers.next()??, numbers.next()??);
        let step = last.wrapping_sub(first);
        let is_regular = numbers.all(|number| {
            last = last.wrapping_add(step);
            number == Some(last)
        });
        is_regular.then_some(Progression { first, step })
    }

    fn starts(&mut self, module: &Module, data: DataId) -> &[u32] {
        self.starts.entry(data).or_insert_with(|| {
            let ends = module[data].items.iter().scan(0, |end, item| {
                *end += item.size();
                Some(*end)
            });
            std::iter::once(0).chain(ends).collect()
        })
    }
}
