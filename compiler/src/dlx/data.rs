//! Places the globals below R30, scalars nearest so that one instruction reaches each.

use cranelift_entity::SecondaryMap;
use rvkit_source::Diagnostic;

use super::unsupported;
use crate::ir::{Constant, DataId, GlobalId, Item, Module};

/// Offsets from R30, all negative.
#[derive(Default)]
pub struct Globals {
    pub scalars: SecondaryMap<GlobalId, i32>,
    pub arrays: SecondaryMap<DataId, i32>,
    /// The lowest offset, where the stack begins.
    pub bottom: i32,
}

impl Globals {
    pub fn lay_out(module: &Module) -> Globals {
        let mut globals = Globals::default();
        for id in module.globals.keys() {
            globals.bottom -= 4;
            globals.scalars[id] = globals.bottom;
        }
        let mut arrays: Vec<_> = module.data.iter().map(|(id, data)| (data.size(), id)).collect();
        arrays.sort_unstable();
        for (size, id) in arrays {
            globals.bottom -= size.next_multiple_of(4).cast_signed();
            globals.arrays[id] = globals.bottom;
        }
        globals
    }

    /// The words that do not start as zero, by offset. An object file has no data, so code sets
    /// them.
    pub fn initial_words(&self, module: &Module) -> Result<Vec<(i32, i32)>, Diagnostic> {
        let mut words = Vec::new();
        let mut add = |offset, item: &Item| {
            match *item {
                Item::Zeros(_) | Item::Word(Constant::Int(0)) => {}
                Item::Word(Constant::Int(number)) => words.push((offset, number)),
                _ => return Err(unsupported(None, "data but integers")),
            }
            Ok(offset + item.size().cast_signed())
        };
        for (id, global) in &module.globals {
            add(self.scalars[id], &Item::Word(global.initial))?;
        }
        for (id, data) in &module.data {
            data.items.iter().try_fold(self.arrays[id], &mut add)?;
        }
        Ok(words)
    }
}
