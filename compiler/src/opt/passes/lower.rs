//! Expands the operations that back ends do not have: rows of tables, and division that rounds
//! down.
//!
//! Such a division truncates and then corrects. For speed, a branch skips the correction; for
//! size, it is computed.

use std::mem::take;

use crate::ir::{BinOp, Block, Builder, Edge, Function, Op, Symbol, Value};
use crate::opt::{Context, Level, Scope};

pub const PASS: Scope = Scope::Function(run);

fn run(function: &mut Function, context: &Context) {
    let is_lowered = |op| matches!(op, Op::Row(_) | Op::Binary(BinOp::FloorDiv | BinOp::FloorMod));
    let mut blocks = function.cfg().order().to_vec();
    blocks.retain(|&block| function[block].insts.iter().any(|&v| is_lowered(function[v].op)));
    Builder::edit(function, |builder| {
        for block in blocks {
            lower_block(builder, block, context.options.level);
        }
    });
}

fn lower_block(builder: &mut Builder, block: Block, level: Level) {
    let terminator = take(&mut builder.function[block].terminator);
    let (span, cold) = (builder.function[block].span, builder.function[block].cold);
    builder.switch_to(block);
    for value in take(&mut builder.function[block].insts) {
        let inst = builder.function[value].clone();
        builder.set_site(inst.span);
        match inst.op {
            Op::Row(table) => {
                let offset = builder.binary_with(BinOp::Shl, inst.args[0], table.shift.into());
                let start = builder.address(Symbol::Data(table.data));
                builder.redefine(value, BinOp::Add, start, offset);
            }
            Op::Binary(op @ (BinOp::FloorDiv | BinOp::FloorMod)) => {
                let division =
                    Division { value, op, dividend: inst.args[0], divisor: inst.args[1] };
                if level == Level::Speed {
                    division.with_branches(builder, cold);
                } else {
                    division.without_branches(builder);
                }
            }
            _ => builder.append(value),
        }
    }
    builder.set_site(span);
    builder.terminate(terminator);
}

struct Division {
    value: Value,
    op: BinOp,
    dividend: Value,
    divisor: Value,
}

impl Division {
    fn has_positive_divisor(&self, function: &Function) -> bool {
        function.as_const(self.divisor).is_some_and(|divisor| divisor > 0)
    }

    fn without_branches(&self, b: &mut Builder) {
        let Division { value, op, dividend, divisor } = *self;
        let remainder = b.binary(BinOp::Rem, dividend, divisor);
        // All ones if truncation rounded up.
        let mask = if self.has_positive_divisor(&b.function) {
            b.binary_with(BinOp::Sar, remainder, 31)
        } else {
            // The remainder, negated under a negative divisor, is then below zero.
            let sign = b.binary_with(BinOp::Sar, divisor, 31);
            let flipped = b.binary(BinOp::Xor, remainder, sign);
            let negated = b.binary(BinOp::Sub, flipped, sign);
            b.binary_with(BinOp::Sar, negated, 31)
        };
        if op == BinOp::FloorDiv {
            let quotient = b.binary(BinOp::Div, dividend, divisor);
            b.redefine(value, BinOp::Add, quotient, mask);
        } else {
            let correction = b.binary(BinOp::And, mask, divisor);
            b.redefine(value, BinOp::Add, remainder, correction);
        }
    }

    fn with_branches(&self, b: &mut Builder, cold: bool) {
        let done = b.block();
        b.function[done].cold = cold;
        b.function[done].params.push(self.value);
        b.function[self.value].op = Op::Param;
        b.function[self.value].args.clear();
        if self.op == BinOp::FloorDiv && self.has_positive_divisor(&b.function) {
            self.by_sign(b, done, cold);
        } else {
            self.with_correction(b, done);
        }
        b.switch_to(done);
    }

    /// Under a positive divisor, the quotient of `!x` is `!(x // divisor)`.
    fn by_sign(&self, b: &mut Builder, done: Block, cold: bool) {
        let (negative, other) = (b.cold_block(), b.block());
        b.function[other].cold = cold;
        let is_negative = b.binary_with(BinOp::Lt, self.dividend, 0);
        b.branch(is_negative, negative, other);
        b.switch_to(other);
        let quotient = b.binary(BinOp::Div, self.dividend, self.divisor);
        b.jump(done, &[quotient]);
        b.switch_to(negative);
        let inverted = b.binary_with(BinOp::Xor, self.dividend, -1);
        let quotient = b.binary(BinOp::Div, inverted, self.divisor);
        let quotient = b.binary_with(BinOp::Xor, quotient, -1);
        b.jump(done, &[quotient]);
    }

    fn with_correction(&self, b: &mut Builder, done: Block) {
        let Division { op, dividend, divisor, .. } = *self;
        let is_quotient = op == BinOp::FloorDiv;
        let truncated =
            b.binary(if is_quotient { BinOp::Div } else { BinOp::Rem }, dividend, divisor);
        let (correct, exact) = (b.cold_block(), Edge::new(done, &[truncated]));
        if self.has_positive_divisor(&b.function) {
            let is_negative = b.binary_with(BinOp::Lt, truncated, 0);
            b.branch(is_negative, correct, exact);
        } else {
            let signs = b.binary(BinOp::Xor, dividend, divisor);
            let (differ, test) = (b.binary_with(BinOp::Lt, signs, 0), b.cold_block());
            b.branch(differ, test, exact.clone());
            b.switch_to(test);
            let remainder =
                if is_quotient { b.binary(BinOp::Rem, dividend, divisor) } else { truncated };
            b.branch(remainder, correct, exact);
        }
        b.switch_to(correct);
        let correction = if is_quotient { b.int(-1) } else { divisor };
        let corrected = b.binary(BinOp::Add, truncated, correction);
        b.jump(done, &[corrected]);
    }
}
