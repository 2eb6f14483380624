//! Strings and lists.

use super::expression::string_literal;
use super::layout::{ELEMENTS, WORD};
use super::routines::{Failure, Routine};
use super::{Body, representation};
use crate::chocopy::ast::{Expr, ExprKind};
use crate::chocopy::types::Type;
use crate::ir::{self, BinOp, Value};

/// A display with more elements stores each as soon as it is evaluated. Holding them all would
/// spill most of them.
const MAX_HELD: usize = 16;

impl Body<'_, '_> {
    /// The length of a string or list that is not `None`.
    pub(super) fn length(&mut self, sequence: Value) -> Value {
        self.code.load(ir::Type::Int, sequence, self.unit.layout.length)
    }

    /// Both operands of `sequence[index]`, which are evaluated before either is checked.
    pub(super) fn checked_index(&mut self, sequence: &Expr, index: &Expr) -> (Value, Value) {
        let [value, index] = self.inspect_both(sequence, index);
        self.check_not_none(sequence, value, Failure::IndexNone);
        let length = self.length(value);
        let error = self.routine(Routine::Fail(Failure::OutOfBounds));
        self.blaming(sequence, |this| this.code.check_bounds(index, length, error));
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

    /// A list display.
    pub(super) fn list(&mut self, elements: &[Expr], ty: Type) -> Value {
        let element = ty.element().unwrap_or(Type::OBJECT);
        // A short one's elements come first, so the new list is whole before anything else runs.
        let is_long = elements.len() > MAX_HELD;
        let held: Vec<Value> =
            elements.iter().filter(|_| !is_long).map(|item| self.expr_as(item, element)).collect();
        let list = self.allocate(ty, ELEMENTS + elements.len() as i32 * WORD);
        let length = self.code.int(elements.len() as i32);
        self.code.store(list, self.unit.layout.length, length);
        let is_static =
            |item: &Expr| matches!(item.kind, ExprKind::Literal(_)) && !item.ty.is_scalar();
        if is_long && !element.is_scalar() && !elements.iter().all(is_static) {
            self.prefill(list, length, element);
        }
        let mut access = self.unit.layout.element(element);
        for (index, item) in elements.iter().enumerate() {
            let value = if is_long { self.expr_as(item, element) } else { held[index] };
            self.code.store(list, access, value);
            access.offset += WORD;
        }
        list
    }

    /// Fills a new list, which the collector may read before its real elements are made. Each is
    /// the list itself for now: after a null, the optimizer could remove fewer checks for `None`.
    fn prefill(&mut self, list: Value, length: Value, element: Type) {
        self.count_to(length, |this, index| {
            let address = this.code.element(list, index);
            this.code.store(address, this.unit.layout.element(element), list);
        });
    }

    pub(super) fn join_lists(&mut self, left: &Expr, right: &Expr, ty: Type) -> Value {
        let first = self.inspect(left, Some(right));
        let descriptor = self.descriptor(ty);
        if let (ExprKind::List(items), Some(element)) = (&right.kind, ty.element())
            && let [item] = &items[..]
        {
            let item = self.expr_as(item, element);
            let first = self.operand_list(left, first, ty);
            let append = Routine::ListAppend(representation(element));
            return self.call_routine(append, &[first, item, descriptor]);
        }
        let second = self.inspect(right, None);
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
        let objects = self.unit.layout.element(Type::OBJECT);
        self.prefill(boxes, length, Type::OBJECT);
        self.count_to(length, |this, index| {
            let value = this.element(list, operand.ty, index);
            let boxed = this.convert(value, scalar, Type::OBJECT);
            let address = this.code.element(boxes, index);
            this.code.store(address, objects, boxed);
        });
        boxes
    }

    pub(super) fn join_strings(&mut self, left: &Expr, right: &Expr) -> Value {
        if let (Some(left), Some(right)) = (string_literal(left), string_literal(right)) {
            return self.string(&[left, right].concat());
        }
        // A string plus an empty one is that very string, so neither operand stays owned.
        let operands = [self.expr(left), self.expr(right)];
        self.call_routine(Routine::StrConcat, &operands)
    }

    pub(super) fn strings_equal(&mut self, left: &Expr, right: &Expr) -> Value {
        let maybe_empty = match (string_literal(left), string_literal(right)) {
            (Some(left), Some(right)) => return self.code.int((left == right).into()),
            (Some(""), _) => right,
            (_, Some("")) => left,
            _ => {
                let operands = self.inspect_both(left, right);
                return self.call_routine(Routine::StrEq, &operands);
            }
        };
        let text = self.inspect(maybe_empty, None);
        let length = self.length(text);
        self.code.binary_with(BinOp::Eq, length, 0)
    }
}
