//! The part of simplification that deals in addresses, of which the rules know nothing.

use super::Simplifier;
use crate::ir::{Access, BinOp, DataId, Op, Symbol, Table, Type, Value};
use crate::opt::analysis::alias::{are_distinct, object};
use crate::opt::analysis::constants::Progression;
use crate::opt::edit::Emit;

/// Offsets below this fit in a load or a store of any target.
const NEAR: i32 = 2048;

impl Simplifier<'_> {
    pub(super) fn fold_references(
        &mut self,
        op: BinOp,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        match op {
            BinOp::Add => self.fold_sum(left, self.function.as_const(right)?),
            BinOp::Eq | BinOp::Ne => match self.are_equal(left, right) {
                Some(are_equal) => Some(self.function.int((are_equal == (op == BinOp::Eq)).into())),
                None => {
                    let Op::Row(table) = self.function[left].op else { return None };
                    let other = self.function.row_index(table, right)?;
                    Some(self.binary(op, self.function[left].args[0], other))
                }
            },
            _ => None,
        }
    }

    fn fold_sum(&mut self, base: Value, bytes: i32) -> Option<Value> {
        if bytes == 0 {
            return Some(base);
        }
        if let Op::Address(symbol, offset) = self.function[base].op {
            return Some(
                self.function.constant(Op::Address(symbol, offset.wrapping_add(bytes)), Type::Ref),
            );
        }
        let (inner, offset) = self.function.as_offset(base)?;
        Some(self.binary_with(BinOp::Add, inner, offset.wrapping_add(bytes)))
    }

    fn are_equal(&self, left: Value, right: Value) -> Option<bool> {
        let data_of = |value: Value| match self.function[value].op {
            Op::Row(Table { data, .. }) | Op::Address(Symbol::Data(data), _) => Some(data),
            _ => None,
        };
        let is_null = |value| self.range(value).truth().map(|truth| !truth);
        if left == right {
            return Some(true);
        }
        let differ = is_null(left).zip(is_null(right)).is_some_and(|(a, b)| a != b)
            || data_of(left).zip(data_of(right)).is_some_and(|(a, b)| a != b)
            || self.function[left].op.floats() && self.function[right].op.floats()
            || are_distinct(self.function, left, right);
        differ.then_some(false)
    }

    /// A routine's test for equality, where it comes down to comparing addresses.
    pub(super) fn fold_equality(
        &mut self,
        table: DataId,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        let is_row = |value: Value| match self.function[value].op {
            Op::Row(Table { data, .. }) | Op::Address(Symbol::Data(data), _) => data == table,
            _ => false,
        };
        (left == right || is_row(left) || is_row(right))
            .then(|| self.binary(BinOp::Eq, left, right))
    }

    /// Moves the constant part of the address of a load or a store into its access.
    pub(super) fn fold_offset(&mut self, inst: Value) -> Option<Access> {
        let (Op::Load(mut access) | Op::Store(mut access)) = self.function[inst].op else {
            return None;
        };
        let address = self.function[inst].args[0];
        let (base, offset) = match self.function[address].op {
            Op::Address(symbol, offset) => {
                (self.function.constant(Op::Address(symbol, 0), Type::Ref), offset)
            }
            _ => (self.function.as_offset(address))
                .or_else(|| self.split_index(address, access))
                .unwrap_or((address, 0)),
        };
        access.offset = access.offset.wrapping_add(offset);
        let data = &mut self.function[inst];
        data.args[0] = base;
        if let Op::Load(old) | Op::Store(old) = &mut data.op {
            *old = access;
        }
        Some(access)
    }

    /// The address of element `i + c` as that of element `i` and an offset, so that neighbours
    /// share one. On the heap, element `i` too must lie in the object, for the collector's sake.
    fn split_index(&mut self, address: Value, access: Access) -> Option<(Value, i32)> {
        let (BinOp::Add, base, bytes) = self.function.as_binary(address)? else { return None };
        let (sum, shift) = match self.function.as_binary(bytes)? {
            (BinOp::Shl, sum, shift) => (sum, self.function.as_const(shift)?),
            _ => (bytes, 0),
        };
        let (index, constant) = self.function.as_offset(sum)?;
        let offset = constant.wrapping_shl(shift as u32);
        let total =
            access.offset.checked_add(offset).filter(|total| (-NEAR..NEAR).contains(total))?;
        let is_inside = if offset < 0 { total >= 0 } else { self.range(index).min >= 0 };
        if !is_inside && !self.function[object(self.function, base)].op.floats() {
            return None;
        }
        let bytes = self.binary_with(BinOp::Shl, index, shift);
        Some((self.binary(BinOp::Add, base, bytes), offset))
    }

    /// What a load gives, if it reads constant data.
    pub(super) fn fold_load(&mut self, address: Value, access: Access, ty: Type) -> Option<Value> {
        match self.function[address].op {
            Op::Address(Symbol::Data(data), offset) => {
                let op = self.contents.read(self.module, data, offset, access)?.into();
                let fits = op == Op::Const(0) || matches!(op, Op::Address(..)) == (ty == Type::Ref);
                fits.then(|| self.function.constant(op, ty))
            }
            Op::Row(table) if ty == Type::Int => {
                let Progression { first, step } =
                    self.contents.column(self.module, table, access)?;
                let scaled = self.binary_with(BinOp::Mul, self.function[address].args[0], step);
                Some(self.binary_with(BinOp::Add, scaled, first))
            }
            _ => None,
        }
    }
}
