//! Reads constant data at compile time.

use std::sync::{Mutex, OnceLock};

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Access, Constant, DataId, Item, Module, Mutability, Symbol, Table, Width};

/// The contents of a module's data, indexed as they are asked for.
pub struct Contents {
    /// Where each item of some data starts, and then where the last one ends.
    starts: PrimaryMap<DataId, OnceLock<Vec<u32>>>,
    columns: Mutex<FxHashMap<(Table, Access), Option<Progression>>>,
}

/// The numbers `first + step * index`.
#[derive(Clone, Copy)]
pub struct Progression {
    pub first: i32,
    pub step: i32,
}

impl Contents {
    pub fn new(module: &Module) -> Contents {
        let starts = module.data.keys().map(|_| OnceLock::new()).collect();
        Contents { starts, columns: Mutex::default() }
    }

    /// What `access` reads at `offset` in `data`, if that never changes.
    pub fn read(
        &self,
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
    pub fn column(&self, module: &Module, table: Table, access: Access) -> Option<Progression> {
        let mut columns = self.columns.lock().expect("reading data does not panic");
        *columns.entry((table, access)).or_insert_with(|| {
            let rows = self.starts(module, table.data).last()? >> table.shift;
            let offsets = (0..rows).map(|row| (row << table.shift) as i32);
            self.progression(module, table.data, offsets, access)
        })
    }

    /// What `access` reads at `offsets` in `data`, if that makes a progression.
    pub fn progression(
        &self,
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

    fn starts(&self, module: &Module, data: DataId) -> &[u32] {
        self.starts[data].get_or_init(|| {
            let ends = module[data].items.iter().scan(0, |end, item| {
                *end += item.size();
                Some(*end)
            });
            std::iter::once(0).chain(ends).collect()
        })
    }
}
