//! Expands the operations that back ends do not have: rows of tables, and division that rounds
//! down.
//!
//! Such a division is the machine's own if no operand is negative. For speed, a branch picks that
//! case, and serves both the quotient and the remainder if both are wanted. For size, and in the
//! other case, a correction is computed.
//!
//! ```text
//!                                     branch (lt x, 0), negative, plain
//! q = floordiv x, 10      =>      plain:
//! r = floormod x, 10                  jump done(div x, 10, rem x, 10)
//!                                 done(q, r):
//! ```

use std::mem::take;

use rustc_hash::FxHashMap;

use crate::ir::{BinOp, Block, Builder, Edge, Function, Op, Symbol, Value};
use crate::opt::analysis::ranges::{Facts, Observer, Subject, analyse_once};
use crate::opt::{Context, Level, Scope};

/// How far ahead the other half of a quotient and a remainder is looked for.
const LOOKAHEAD: usize = 24;

pub const PASS: Scope = Scope::Function(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, id, options, .. } = *context;
    let mut blocks = function.cfg().order().to_vec();
    let is_lowered = |&inst: &Value| {
        matches!(function[inst].op, Op::Row(_)) || floor_division(function, inst).is_some()
    };
    blocks.retain(|&block| function[block].insts.iter().any(is_lowered));
    let mut finder = SignFinder { function, found: FxHashMap::default() };
    let mut insts = blocks.iter().flat_map(|&block| &function[block].insts);
    if insts.any(|&inst| floor_division(function, inst).is_some()) {
        analyse_once(&Subject { module, id, function, arguments: None }, &mut finder);
    }
    let signs = finder.found;
    for &block in blocks.iter().filter(|&&block| !function[block].cold) {
        for inst in &function[block].insts {
            if let Some(signs) = signs.get(inst).filter(|_| options.level != Level::None) {
                let operand = if signs.is_divisor_positive { "dividend" } else { "divisor" };
                let text = format_args!("rounding down costs extra: the {operand} may be negative");
                options.remarks.missed(function[*inst].span, text);
            }
        }
    }
    Builder::edit(function, |builder| {
        for block in blocks {
            lower_block(builder, block, &signs, options.level);
        }
    });
}

fn floor_division(function: &Function, inst: Value) -> Option<(BinOp, Value, Value)> {
    function.as_binary(inst).filter(|(op, ..)| matches!(op, BinOp::FloorDiv | BinOp::FloorMod))
}

/// Which operands of a division are known not to be negative.
#[derive(Clone, Copy, Default)]
struct Signs {
    is_dividend_natural: bool,
    is_divisor_positive: bool,
}

struct SignFinder<'a> {
    function: &'a Function,
    found: FxHashMap<Value, Signs>,
}

impl Observer for SignFinder<'_> {
    fn inst(&mut self, facts: &Facts, _: Block, inst: Value) {
        if let Some((_, dividend, divisor)) = floor_division(self.function, inst) {
            let [is_dividend_natural, is_divisor_positive] =
                [dividend, divisor].map(|operand| facts.fresh_range(operand).min >= 0);
            self.found.insert(inst, Signs { is_dividend_natural, is_divisor_positive });
        }
    }
}

fn lower_block(builder: &mut Builder, block: Block, signs: &FxHashMap<Value, Signs>, level: Level) {
    let terminator = take(&mut builder.function[block].terminator);
    let (span, cold) = (builder.function[block].span, builder.function[block].cold);
    let insts = take(&mut builder.function[block].insts);
    let mut current = block;
    builder.switch_to(block);
    for (index, &value) in insts.iter().enumerate() {
        let inst = builder.function[value].clone();
        builder.set_site(inst.span);
        if let Some((_, dividend, divisor)) = floor_division(&builder.function, value) {
            let signs = signs.get(&value).copied().unwrap_or_default();
            let division = Division { dividend, divisor, signs };
            if level != Level::Speed {
                let (op, left, right) = division.corrected(builder, inst.op);
                builder.redefine(value, op, left, right);
                continue;
            }
            let function = &builder.function;
            let is_alike = |&other: &Value| {
                floor_division(function, other).is_some() && function[other].args == inst.args
            };
            let results: Vec<_> =
                insts[index..].iter().copied().take(LOOKAHEAD).filter(is_alike).collect();
            current = division.with_branches(builder, current, &results, cold);
        } else if let Op::Row(table) = inst.op {
            let offset = builder.binary_with(BinOp::Shl, inst.args[0], table.shift.into());
            let start = builder.address(Symbol::Data(table.data));
            builder.redefine(value, BinOp::Add, start, offset);
        } else if inst.op != Op::Param {
            builder.append(value);
        }
    }
    builder.set_site(span);
    builder.terminate(terminator);
}

#[derive(Clone, Copy)]
struct Division {
    dividend: Value,
    divisor: Value,
    signs: Signs,
}

impl Division {
    const QUOTIENT: Op = Op::Binary(BinOp::FloorDiv);

    /// The result of `op`, rounded toward zero.
    fn truncated(self, b: &mut Builder, op: Op) -> Value {
        let op = if op == Division::QUOTIENT { BinOp::Div } else { BinOp::Rem };
        b.binary(op, self.dividend, self.divisor)
    }

    /// Computes the result of `op` without a branch, but for the last operation, which it gives.
    fn corrected(self, b: &mut Builder, op: Op) -> (BinOp, Value, Value) {
        let remainder = b.binary(BinOp::Rem, self.dividend, self.divisor);
        // All ones if truncation rounded up.
        let mask = if self.signs.is_divisor_positive {
            b.binary_with(BinOp::Sar, remainder, 31)
        } else {
            // The remainder, negated under a negative divisor, is then below zero.
            let sign = b.binary_with(BinOp::Sar, self.divisor, 31);
            let flipped = b.binary(BinOp::Xor, remainder, sign);
            let negated = b.binary(BinOp::Sub, flipped, sign);
            b.binary_with(BinOp::Sar, negated, 31)
        };
        if op == Division::QUOTIENT {
            (BinOp::Add, self.truncated(b, op), mask)
        } else {
            (BinOp::Add, remainder, b.binary(BinOp::And, mask, self.divisor))
        }
    }

    /// Ends `block`, and goes on in the one that it gives, whose parameters are `results`.
    fn with_branches(self, b: &mut Builder, block: Block, results: &[Value], cold: bool) -> Block {
        let ops: Vec<Op> = results.iter().map(|&result| b.function[result].op).collect();
        let (negative, done) = (b.cold_block(), b.block());
        b.function[done].cold = cold;
        for &result in results {
            b.function[done].params.push(result);
            b.function[result].op = Op::Param;
            b.function[result].args.clear();
        }
        if self.signs.is_divisor_positive && !ops.contains(&Division::QUOTIENT) {
            // A remainder alone shows by its own sign whether it needs correcting.
            let remainder = self.truncated(b, ops[0]);
            let is_negative = b.binary_with(BinOp::Lt, remainder, 0);
            b.branch(is_negative, negative, Edge::new(done, &vec![remainder; ops.len()]));
            b.switch_to(negative);
            let corrected = b.binary(BinOp::Add, remainder, self.divisor);
            b.jump(done, &vec![corrected; ops.len()]);
        } else {
            self.leave_if_negative(b, block, negative, cold);
            let plain: Vec<_> = ops.iter().map(|&op| self.truncated(b, op)).collect();
            b.jump(done, &plain);
            b.switch_to(negative);
            let corrected = |&op: &Op| {
                let (op, left, right) = self.corrected(b, op);
                b.binary(op, left, right)
            };
            let corrected: Vec<_> = ops.iter().map(corrected).collect();
            b.jump(done, &corrected);
        }
        b.switch_to(done);
        done
    }

    /// Goes to `negative` if an operand is. The test of the divisor also catches zero, so a check
    /// for that at the end of `block` moves there too.
    fn leave_if_negative(self, b: &mut Builder, block: Block, negative: Block, cold: bool) {
        let mut tests = Vec::new();
        if !self.signs.is_divisor_positive {
            tests.push((BinOp::Le, self.divisor));
            let function = &mut b.function;
            let is_zero_check = function[block].insts.last().is_some_and(|&last| {
                matches!(function[last].op, Op::Check(_)) && function[last].args[0] == self.divisor
            });
            let check = function[block].insts.pop_if(|_| is_zero_check);
            function[negative].insts.extend(check);
        }
        if !self.signs.is_dividend_natural || tests.is_empty() {
            tests.push((BinOp::Lt, self.dividend));
        }
        for (op, operand) in tests {
            let (is_negative, next) = (b.binary_with(op, operand, 0), b.block());
            b.function[next].cold = cold;
            b.branch(is_negative, negative, next);
            b.switch_to(next);
        }
    }
}
