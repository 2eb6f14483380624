//! Arithmetic on numbers and on addresses that are not yet known.

use rvkit_isa::{Operand, Xlen};

use crate::object::SymbolId;

/// An expression as the assembler holds it: `symbol + addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    pub symbol: SymbolId,
    pub addend: i64,
}

impl Term {
    pub const fn number(addend: i64) -> Term {
        Term { symbol: SymbolId::ZERO, addend }
    }

    pub const fn at(symbol: SymbolId) -> Term {
        Term { symbol, addend: 0 }
    }

    pub fn as_number(self) -> Option<i64> {
        (self.symbol == SymbolId::ZERO).then_some(self.addend)
    }
}

/// An expression after layout: `plus - minus + offset`. In an executable both symbols are
/// [`SymbolId::ZERO`]; in a relocatable file they are the starts of sections, or undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Value {
    pub plus: SymbolId,
    pub minus: SymbolId,
    pub offset: i64,
}

impl Value {
    pub const fn number(offset: i64) -> Value {
        Value { plus: SymbolId::ZERO, minus: SymbolId::ZERO, offset }
    }

    pub const fn at(plus: SymbolId) -> Value {
        Value { plus, ..Value::number(0) }
    }

    pub fn as_number(self) -> Option<i64> {
        (self.plus == SymbolId::ZERO && self.minus == SymbolId::ZERO).then_some(self.offset)
    }

    pub fn offset_by(self, addend: impl Into<i64>) -> Value {
        Value { offset: self.offset.wrapping_add(addend.into()), ..self }
    }

    /// How far this lies after `origin`, in an address space that wraps round at `xlen` bits.
    pub fn distance_from(self, origin: Value, xlen: Xlen) -> Option<i64> {
        let is_known = self.plus == origin.plus && self.minus == origin.minus;
        is_known.then(|| xlen.signed(self.offset.wrapping_sub(origin.offset) as u64))
    }

    pub fn apply(self, operator: Operator, right: Value) -> Result<Value, &'static str> {
        if let (Some(left), Some(right)) = (self.as_number(), right.as_number()) {
            return operator.apply(left, right).map(Value::number);
        }
        let sum = match operator {
            Operator::Add => self.sum(right),
            Operator::Subtract => {
                let offset = right.offset.wrapping_neg();
                self.sum(Value { plus: right.minus, minus: right.plus, offset })
            }
            _ => None,
        };
        sum.ok_or("an object file cannot hold this arithmetic on addresses")
    }

    fn sum(mut self, mut other: Value) -> Option<Value> {
        let cancel = |a: &mut SymbolId, b: &mut SymbolId| {
            if a == b {
                (*a, *b) = (SymbolId::ZERO, SymbolId::ZERO);
            }
        };
        cancel(&mut self.plus, &mut other.minus);
        cancel(&mut self.minus, &mut other.plus);
        let either = |a, b| match (a, b) {
            (SymbolId::ZERO, only) | (only, SymbolId::ZERO) => Some(only),
            _ => None,
        };
        let (plus, minus) = (either(self.plus, other.plus)?, either(self.minus, other.minus)?);
        Some(Value { plus, minus, offset: self.offset.wrapping_add(other.offset) })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Or,
    OrNot,
    And,
    Xor,
    Add,
    Subtract,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    LogicalAnd,
    LogicalOr,
}

impl Operator {
    /// GNU as's arithmetic: 64 bits wide, with a logical right shift, and -1 for a comparison that
    /// holds.
    pub fn apply(self, left: i64, right: i64) -> Result<i64, &'static str> {
        use Operator::*;
        let shift = u32::try_from(right).unwrap_or(u32::MAX);
        Ok(match self {
            Divide | Remainder if right == 0 => return Err("division by zero"),
            Multiply => left.wrapping_mul(right),
            Divide => left.wrapping_div(right),
            Remainder => left.wrapping_rem(right),
            ShiftLeft => left.unbounded_shl(shift),
            ShiftRight => (left as u64).unbounded_shr(shift) as i64,
            Or => left | right,
            OrNot => left | !right,
            And => left & right,
            Xor => left ^ right,
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            Equal => -i64::from(left == right),
            NotEqual => -i64::from(left != right),
            Less => -i64::from(left < right),
            LessOrEqual => -i64::from(left <= right),
            Greater => -i64::from(left > right),
            GreaterOrEqual => -i64::from(left >= right),
            LogicalAnd => i64::from(left != 0 && right != 0),
            LogicalOr => i64::from(left != 0 || right != 0),
        })
    }
}

/// Whether `value` can be stored in so many bytes: the bits above them must be all zeros or all
/// ones. So 255 and `~0x80` both fit in one byte.
pub(crate) fn fits_bytes(value: i64, bytes: u8) -> bool {
    matches!(value.unbounded_shr(u32::from(bytes) * 8), 0 | -1)
}

/// `value` as a register holds it, so that on RV32 0xffffffff is -1.
#[inline]
pub(crate) fn as_register(value: i64, xlen: Xlen) -> Option<i64> {
    let is_whole = xlen == Xlen::Rv64 || fits_bytes(value, 4);
    is_whole.then_some(xlen.signed(value as u64))
}

/// `value` cut to 32 bits, if that drops only zeros or only ones.
pub(crate) fn as_word(value: i64) -> Option<i32> {
    as_register(value, Xlen::Rv32).map(|word| word as i32)
}

/// Whether `operand` can hold `number` at both widths.
#[inline]
pub(crate) fn fits(operand: Operand, number: i64) -> bool {
    i32::try_from(number).is_ok_and(|imm| operand.fits(imm))
}

/// Appends `value` in LEB128, padded to at least `width` bytes.
pub(crate) fn push_leb128(out: &mut Vec<u8>, value: i64, is_signed: bool, width: usize) {
    let mut rest = if is_signed { i128::from(value) } else { i128::from(value as u64) };
    for written in 1.. {
        let group = rest as u8 & 0x7f;
        rest >>= 7;
        let implied = if is_signed && group & 0x40 != 0 { -1 } else { 0 };
        if rest == implied && written >= width {
            return out.push(group);
        }
        out.push(group | 0x80);
    }
}

/// The `imm` of an instruction whose `operand` is written as `number`.
#[inline]
pub(crate) fn immediate(operand: Operand, number: i64, xlen: Xlen) -> Result<i32, String> {
    let (range, step) = operand.immediates_at(xlen).unwrap_or((0..=0, 1));
    match (operand, as_register(number, xlen).and_then(|value| i32::try_from(value).ok())) {
        (Operand::Upper, Some(imm @ 0..=0xf_ffff)) => Ok(imm << 12),
        (Operand::Upper, _) => {
            Err(format!("{number:#x} is not in this operand's range, 0 to 0xfffff"))
        }
        (_, Some(imm)) if range.contains(&imm) && imm & (step - 1) == 0 => Ok(imm),
        _ => {
            let (least, most) = range.into_inner();
            Err(format!("{number} is not in this operand's range, {least} to {most}"))
        }
    }
}
