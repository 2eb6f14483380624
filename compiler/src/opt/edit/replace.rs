//! Replaces values by others. Values have no lists of uses, so a pass collects its replacements
//! and applies them in one sweep.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::{Block, Function, Value};

/// Values that others now stand for.
#[derive(Default)]
pub struct Replacements {
    next: SecondaryMap<Value, PackedOption<Value>>,
}

impl Replacements {
    /// Makes `new` stand for `old`.
    pub fn insert(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            if self.next.get(old).is_none() {
                self.next.resize(2 * old.index() + 1);
            }
            self.next[old] = new.into();
        }
    }

    /// What stands for `value`.
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.next.get(value).and_then(|next| next.expand()) {
            // Halving the path keeps long chains from being walked again and again.
            if let Some(after) = self.next.get(next).and_then(|after| after.expand()) {
                self.next[value] = after.into();
            }
            value = next;
        }
        value
    }

    /// Replaces the operands of `inst`.
    pub fn apply_to(&mut self, function: &mut Function, inst: Value) {
        function[inst].args.iter_mut().for_each(|arg| *arg = self.resolve(*arg));
    }

    /// Replaces the operands of the terminator of `block`.
    pub fn apply_to_end(&mut self, function: &mut Function, block: Block) {
        function[block].terminator.map_uses(|value| self.resolve(value));
    }

    /// Replaces every use in `function`.
    pub fn apply(mut self, function: &mut Function) {
        if !self.next.is_empty() {
            function.is_cleaned_up = false;
            for block in function.blocks.keys() {
                for index in 0..function[block].insts.len() {
                    self.apply_to(function, function[block].insts[index]);
                }
                self.apply_to_end(function, block);
            }
        }
    }
}
