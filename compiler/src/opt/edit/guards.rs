//! Loop versioning: tests before a loop choose between the loop and an unchanged copy of it.
//!
//! A pass may then improve the loop in ways that are right only when the tests pass.

use super::{Appender, ControlFlow, Duplicates, Emit, redirect};
use crate::ir::{BinOp, Block, Function, Loop, Value};

/// A chain of branches before a loop. Each goes to the fallback copy if its test fails.
pub struct Guards<'a> {
    /// Adds instructions after the last guard so far.
    pub emit: Appender<'a>,
    fallback: Block,
}

impl<'a> Guards<'a> {
    /// Makes a cold copy of the loop `id`, which no guard leads to yet.
    pub fn new(
        function: &'a mut Function,
        flow: &ControlFlow,
        id: Loop,
        duplicates: &mut Duplicates,
    ) -> Guards<'a> {
        let data = &flow.loops[id];
        let preheader = flow.preheader(data.header);
        let copy = duplicates.copy(function, &data.blocks);
        let fallback = function.add_block();
        function[fallback].terminator = function[preheader].terminator.clone();
        let copies = data.blocks.iter().map(|&block| copy.block(block));
        let slow: Vec<Block> = copies.chain([fallback]).collect();
        slow.iter().for_each(|&block| function[block].cold = true);
        redirect(function, &slow, data.header, copy.block(data.header));
        Guards { emit: Appender { function, block: preheader, span: None }, fallback }
    }

    /// Takes the fallback if `condition` is zero or null.
    pub fn require(&mut self, condition: Value) {
        self.emit.guard(condition, self.fallback.into());
    }

    /// Takes the fallback unless `left op right`.
    pub fn compare(&mut self, op: BinOp, left: Value, right: Value) {
        let condition = self.emit.binary(op, left, right);
        self.require(condition);
    }
}
