//! Cranelift values as a domain for `isa`'s semantics, with constants folded on the way.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Value};
use cranelift_frontend::FunctionBuilder;
use rvkit_isa::semantics::{Binary, Compare, Concrete, Domain};

/// A guest word.
#[derive(Clone, Copy)]
pub(super) enum Word {
    Constant(u32),
    /// A value plus a constant, which an address mode may add for nothing. The value has 32 bits,
    /// or 64 of which the upper half is zero.
    Sum(Value, i32),
}

#[derive(Clone, Copy)]
pub(super) enum Test {
    Constant(bool),
    Value(Value),
}

pub(super) struct Words<'a, 'f>(pub &'a mut FunctionBuilder<'f>);

impl Words<'_, '_> {
    pub fn of(&self, value: Value) -> Word {
        let dfg = &self.0.func.dfg;
        match dfg.value_def(value).inst().map(|inst| dfg.insts[inst]) {
            Some(InstructionData::UnaryImm { opcode: Opcode::Iconst, imm }) => {
                Word::Constant(imm.bits() as u32)
            }
            _ => Word::Sum(value, 0),
        }
    }

    /// The word as a 32-bit value.
    pub fn narrow(&mut self, word: Word) -> Value {
        match word {
            Word::Constant(constant) => self.0.ins().iconst(I32, i64::from(constant)),
            Word::Sum(value, 0) if self.0.func.dfg.value_type(value) == I32 => value,
            Word::Sum(value, 0) => {
                let dfg = &self.0.func.dfg;
                match dfg.value_def(value).inst().map(|inst| dfg.insts[inst]) {
                    Some(InstructionData::Unary { opcode: Opcode::Uextend, arg }) => arg,
                    _ => self.0.ins().ireduce(I32, value),
                }
            }
            Word::Sum(value, offset) => {
                let value = self.narrow(Word::Sum(value, 0));
                let offset = self.narrow(Word::Constant(offset as u32));
                self.0.ins().iadd(value, offset)
            }
        }
    }

    /// The word as a 64-bit value whose upper half is zero.
    pub fn wide(&mut self, word: Word) -> Value {
        match word {
            Word::Constant(constant) => self.0.ins().iconst(I64, i64::from(constant)),
            Word::Sum(value, 0) if self.0.func.dfg.value_type(value) == I64 => value,
            Word::Sum(..) => {
                let narrow = self.narrow(word);
                self.0.ins().uextend(I64, narrow)
            }
        }
    }
}

impl Domain for Words<'_, '_> {
    type Word = Word;
    type Bool = Test;

    fn constant(&mut self, value: u32) -> Word {
        Word::Constant(value)
    }

    fn binary(&mut self, op: Binary, left: Word, right: Word) -> Word {
        use {Binary::*, Word::*};
        match (op, left, right) {
            (_, Constant(left), Constant(right)) => {
                return Constant(Concrete.binary(op, left, right));
            }
            (Add, Sum(value, offset), Constant(more))
            | (Add, Constant(more), Sum(value, offset)) => {
                return Sum(value, offset.wrapping_add(more as i32));
            }
            _ => {}
        }
        let (left, right) = (self.narrow(left), self.narrow(right));
        let ins = self.0.ins();
        let value = match op {
            Add => ins.iadd(left, right),
            Sub => ins.isub(left, right),
            And => ins.band(left, right),
            Or => ins.bor(left, right),
            Xor => ins.bxor(left, right),
            ShiftLeft => ins.ishl(left, right),
            ShiftRight => ins.ushr(left, right),
            ShiftRightSigned => ins.sshr(left, right),
            Mul => ins.imul(left, right),
            MulHighSigned => ins.smulhi(left, right),
            MulHighUnsigned => ins.umulhi(left, right),
            DivSigned => ins.sdiv(left, right),
            RemSigned => ins.srem(left, right),
            DivUnsigned => ins.udiv(left, right),
            RemUnsigned => ins.urem(left, right),
        };
        Sum(value, 0)
    }

    fn compare(&mut self, op: Compare, left: Word, right: Word) -> Test {
        if let (Word::Constant(left), Word::Constant(right)) = (left, right) {
            return Test::Constant(Concrete.compare(op, left, right));
        }
        let condition = match op {
            Compare::Eq => IntCC::Equal,
            Compare::Ne => IntCC::NotEqual,
            Compare::Lt => IntCC::SignedLessThan,
            Compare::Ge => IntCC::SignedGreaterThanOrEqual,
            Compare::LtUnsigned => IntCC::UnsignedLessThan,
            Compare::GeUnsigned => IntCC::UnsignedGreaterThanOrEqual,
        };
        let (left, right) = (self.narrow(left), self.narrow(right));
        Test::Value(self.0.ins().icmp(condition, left, right))
    }

    fn select(&mut self, test: Test, then: Word, otherwise: Word) -> Word {
        match test {
            Test::Constant(true) => then,
            Test::Constant(false) => otherwise,
            Test::Value(test) => {
                let (then, otherwise) = (self.narrow(then), self.narrow(otherwise));
                Word::Sum(self.0.ins().select(test, then, otherwise), 0)
            }
        }
    }

    fn word(&mut self, test: Test) -> Word {
        match test {
            Test::Constant(holds) => Word::Constant(holds.into()),
            Test::Value(test) => Word::Sum(self.0.ins().uextend(I32, test), 0),
        }
    }
}
