//! Strings and lists.

use super::expression::string_literal;
use super::layout::{ELEMENTS, WORD};
use super::routines::{Failure, Routine};
use super::{Body, growth, representation};
use crate::chocopy::ast::{Expr, ExprKind, Stmt};
use crate::chocopy::symbols::VariableId;
use crate::chocopy::types::Type;
use crate::ir::{self, BinOp, Value};

impl Body<'_, '_> {
    /// The length of a string or list that is not `None`.
    pub(super) fn length(&mut self, sequence: Value) -> Value {
        self.code.load(ir::Type::Int, sequence, self.unit.layout.length)
    }

    /// Both operands of `sequence[index]`, which are evaluated before either is checked.
    pub(super) fn checked_index(&mut self, sequence: &Expr, index: &Expr) -> (Value, Value) {
        let (value, index) = (self.expr(sequence), self.expr(index));
        self.check_not_none(sequence, value, Failure::IndexNone);
        let length = self.length(value);
        let within = self.code.binary(BinOp::LtU, index, length);
        self.check(within, Failure::OutOfBounds);
        (value, index)
    }

    /// An element that a sequence of type `ty` is known to have.
    pub(super) fn element(&mut self, sequence: Value, ty: Type, index: Value) -> Value {
        if let Some(element) = ty.element() {
            let address = self.code.element(sequence, index);
            return self.code.load(
                representation(element),
                address,
                self.unit.layout.element(element),
            );
        }
        let address = self.code.binary(BinOp::Add, sequence, index);
        let code = self.code.load(ir::Type::Int, address, self.unit.layout.character);
        let characters = self.unit.layout.characters(&mut self.unit.module);
        self.code.row(characters, code)
    }

    /// Runs `turn` for each index from 0 up to `limit`.
    pub(super) fn count_to(&mut self, limit: Value, turn: impl FnOnce(&mut Self, Value)) {
        let (span, zero) = (self.code.span, self.code.int(0));
        let (test, index) = self.code.join_block(ir::Type::Int);
        let (body, done) = (self.code.block(), self.code.block());
        self.code.jump(test, &[zero]);
        self.code.switch_to(test);
        let more = self.code.binary(BinOp::Lt, index, limit);
        self.code.branch(more, body, done);
        self.code.switch_to(body);
        turn(self, index);
        self.code.span = span;
        let next = self.code.binary_with(BinOp::Add, index, 1);
        self.code.jump(test, &[next]);
        self.code.switch_to(done);
    }

    /// A list display. The elements come first, so the new list is whole before anything else runs.
    pub(super) fn list(&mut self, elements: &[Expr], ty: Type) -> Value {
        let element = ty.element().unwrap_or(Type::OBJECT);
        let values: Vec<Value> = elements.iter().map(|item| self.expr_as(item, element)).collect();
        let list = self.allocate(ty, ELEMENTS + values.len() as i32 * WORD);
        let length = self.code.int(values.len() as i32);
        self.code.store(list, self.unit.layout.length, length);
        let mut access = self.unit.layout.element(element);
        for value in values {
            self.code.store(list, access, value);
            access.offset += WORD;
        }
        list
    }

    pub(super) fn join_lists(&mut self, left: &Expr, right: &Expr, ty: Type) -> Value {
        let first = self.expr(left);
        let descriptor = self.descriptor(ty);
        if let (ExprKind::List(items), Some(element)) = (&right.kind, ty.element())
            && let [item] = &items[..]
        {
            let item = self.expr_as(item, element);
            let first = self.operand_list(left, first, ty);
            let append = Routine::ListAppend(representation(element));
            return self.call_routine(append, &[first, item, descriptor]);
        }
        let second = self.expr(right);
        let (first, second) =
            (self.operand_list(left, first, ty), self.operand_list(right, second, ty));
        self.call_routine(Routine::ListConcat, &[first, second, descriptor])
    }

    /// One side of a concatenation, with its elements boxed if the result's are.
    fn operand_list(&mut self, operand: &Expr, list: Value, result: Type) -> Value {
        self.check_not_none(operand, list, Failure::OnNone);
        let Some(scalar) = operand.ty.element().filter(|ty| ty.is_scalar() && operand.ty != result)
        else {
            return list;
        };
        let length = self.length(list);
        let bytes = self.code.binary_with(BinOp::Mul, length, WORD);
        let bytes = self.code.binary_with(BinOp::Add, bytes, ELEMENTS);
        let boxes = self.allocate_sized(result, bytes);
        self.code.store(boxes, self.unit.layout.length, length);
        self.count_to(length, |this, index| {
            let value = this.element(list, operand.ty, index);
            let boxed = this.convert(value, scalar, Type::OBJECT);
            let address = this.code.element(boxes, index);
            this.code.store(address, this.unit.layout.element(Type::OBJECT), boxed);
        });
        boxes
    }

    /// Before a loop, starts to track the variables that may grow in place there, and lists them.
    pub(super) fn begin_growth(&mut self, stmt: &Stmt) -> Vec<VariableId> {
        let mut grown = self.unit.growth.remove(&stmt.span).unwrap_or_default();
        grown.retain(|variable| !self.owned.contains_key(variable));
        for &variable in &grown {
            let (owned, nothing) = (self.code.local(None), self.code.null());
            self.code.write(owned, nothing);
            self.owned.insert(variable, owned);
        }
        grown
    }

    /// Lowers `stmt` if it appends to such a variable.
    pub(super) fn grow_in_place(&mut self, stmt: &Stmt) -> Option<()> {
        let (target, operands) = growth::appended(stmt)?;
        let variable = target.variable()?;
        let slot = *self.owned.get(&variable)?;
        let mut sequence = self.expr(target);
        if let (Some(element), ExprKind::List(items)) = (target.ty.element(), &operands[0].kind) {
            let item = self.expr_as(&items[0], element);
            self.check(sequence, Failure::OnNone);
            let args =
                [sequence, item, self.descriptor(target.ty), self.code.read(ir::Type::Ref, slot)];
            sequence = self.call_routine(Routine::ListExtend(representation(element)), &args);
        } else {
            // A later operand may look at the variable, so all come before it changes.
            let pieces: Vec<Value> = operands.iter().map(|operand| self.expr(operand)).collect();
            let mut owned = self.code.read(ir::Type::Ref, slot);
            for piece in pieces {
                sequence = self.call_routine(Routine::StrExtend, &[sequence, piece, owned]);
                owned = sequence;
            }
        }
        self.code.write(slot, sequence);
        self.write(variable, sequence);
        Some(())
    }

    pub(super) fn join_strings(&mut self, left: &Expr, right: &Expr) -> Value {
        if let (Some(left), Some(right)) = (string_literal(left), string_literal(right)) {
            return self.string(&[left, right].concat());
        }
        let operands = [self.expr(left), self.expr(right)];
        self.call_routine(Routine::StrConcat, &operands)
    }

    pub(super) fn strings_equal(&mut self, left: &Expr, right: &Expr) -> Value {
        let maybe_empty = match (string_literal(left), string_literal(right)) {
            (Some(left), Some(right)) => return self.code.int((left == right).into()),
            (Some(""), _) => right,
            (_, Some("")) => left,
            _ => {
                let operands = [self.expr(left), self.expr(right)];
                return self.call_routine(Routine::StrEq, &operands);
            }
        };
        let text = self.expr(maybe_empty);
        let length = self.length(text);
        self.code.binary_with(BinOp::Eq, length, 0)
    }
}
