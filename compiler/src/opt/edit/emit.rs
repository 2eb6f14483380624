//! Ways to make new arithmetic.

use crate::ir::{BinOp, Block, Edge, Function, Op, Site, Terminator, Type, Value};

/// Makes instructions at some place in a function.
pub trait Emit {
    /// The function.
    fn function(&mut self) -> &mut Function;

    /// `left op right`.
    fn binary(&mut self, op: BinOp, left: Value, right: Value) -> Value;

    /// `left op number`.
    fn binary_with(&mut self, op: BinOp, left: Value, number: i32) -> Value {
        let right = self.function().int(number);
        self.binary(op, left, right)
    }
}

/// Adds instructions to the end of a block, as they are.
pub struct Appender<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    pub span: Option<Site>,
}

impl Appender<'_> {
    /// Adds any instruction.
    pub fn push(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let inst = self.function.add_value(op, ty, args, self.span);
        self.function[self.block].insts.push(inst);
        inst
    }
}

impl Emit for Appender<'_> {
    fn function(&mut self) -> &mut Function {
        self.function
    }

    fn binary(&mut self, op: BinOp, left: Value, right: Value) -> Value {
        self.push(Op::Binary(op), self.function.binary_type(op, left), &[left, right])
    }
}

impl Appender<'_> {
    /// Leaves by `fallback` if `condition` is zero or null. What is added next goes in a new block,
    /// which ends as this one did.
    pub fn guard(&mut self, condition: Value, fallback: Edge) {
        let function = &mut *self.function;
        let next = function.add_block();
        let last = std::mem::replace(&mut self.block, next);
        let branch = Terminator::Branch(condition, [next.into(), fallback]);
        function[next].terminator = std::mem::replace(&mut function[last].terminator, branch);
        function[last].span = self.span;
    }
}
