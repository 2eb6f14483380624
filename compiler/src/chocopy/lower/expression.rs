//! Expressions, other than calls and those on strings and lists.

use super::routines::{Failure, Routine};
use super::{Body, representation};
use crate::chocopy::ast::{BinaryOp, Expr, ExprKind, Literal, UnaryOp};
use crate::chocopy::symbols::ClassId;
use crate::chocopy::types::Type;
use crate::ir::{self, BinOp, Block, Constant, Edge, Op, Symbol, Value};

impl Body<'_, '_> {
    /// The value of `expr`, in the representation of its own type.
    pub(super) fn expr(&mut self, expr: &Expr) -> Value {
        let outer = self.code.span.replace(expr.span);
        let value = match &expr.kind {
            ExprKind::Literal(_) => self.initial_value(expr, expr.ty),
            ExprKind::Name(_) | ExprKind::Member { .. } => {
                let place = self.place(expr);
                self.copy(place, representation(expr.ty))
            }
            ExprKind::List(elements) => self.list(elements, expr.ty),
            ExprKind::Unary { op, operand } => self.unary(*op, operand),
            ExprKind::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), left, right } => {
                self.logical(*op, left, right)
            }
            ExprKind::Binary { op, left, right } => self.binary(*op, left, right, expr.ty),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.conditional(condition, [then, otherwise], expr.ty)
            }
            ExprKind::Index { sequence, index } => {
                let (value, index) = self.checked_index(sequence, index);
                self.element(value, sequence.ty, index)
            }
            ExprKind::Call { callee, args } => self.call(callee, args),
            ExprKind::MethodCall { object, method, args } => self.method_call(object, method, args),
        };
        self.code.span = outer;
        value
    }

    /// The value of `expr`, in the representation of `ty`: boxed, if that is `object`.
    pub(super) fn expr_as(&mut self, expr: &Expr, ty: Type) -> Value {
        let value = self.expr(expr);
        self.convert(value, expr.ty, ty)
    }

    /// The value of `expr`, which fails if it is `None`.
    pub(super) fn object(&mut self, expr: &Expr, failure: Failure) -> Value {
        let value = self.expr(expr);
        self.check_not_none(expr, value, failure);
        value
    }

    pub(super) fn check_not_none(&mut self, expr: &Expr, value: Value, failure: Failure) {
        let is_receiver = expr.variable().is_some_and(|id| self.unit.captures.is_receiver(id));
        if !expr.ty.is_value() && !is_receiver {
            self.blaming(expr, |this| this.check(value, failure));
        }
    }

    /// Boxes an `int` or a `bool` that goes where an `object` is expected.
    pub(super) fn convert(&mut self, value: Value, from: Type, to: Type) -> Value {
        match from {
            _ if from == to => value,
            Type::INT => {
                let boxed = self.allocate(Type::INT, self.unit.layout.instance_size(ClassId::INT));
                self.code.store(boxed, self.unit.layout.payload(Type::INT), value);
                boxed
            }
            Type::BOOL => {
                let boxes = self.unit.layout.booleans(&mut self.unit.module);
                self.code.row(boxes, value)
            }
            _ => value,
        }
    }

    /// A literal, in the representation of `ty`.
    pub(super) fn initial_value(&mut self, literal: &Expr, ty: Type) -> Value {
        let constant = self.unit.layout.initial_value(&mut self.unit.module, literal, ty);
        self.constant(constant, representation(ty))
    }

    pub(super) fn string(&mut self, text: &str) -> Value {
        let constant = self.unit.layout.string(&mut self.unit.module, text);
        self.constant(constant, ir::Type::Ref)
    }

    fn constant(&mut self, constant: Constant, ty: ir::Type) -> Value {
        let op = match constant {
            Constant::Int(number) => Op::Const(number),
            Constant::Address(symbol, offset) => Op::Address(symbol, offset),
        };
        self.code.function.constant(op, ty)
    }

    /// The address of the descriptor for objects of type `ty`.
    pub(super) fn descriptor(&mut self, ty: Type) -> Value {
        // The debugger finds an object's type through its descriptor, even if no variable has it.
        self.unit.debug_type(ty);
        let data = self.unit.layout.descriptor_of(&mut self.unit.module, ty);
        self.code.address(Symbol::Data(data))
    }

    /// A new object with nothing but its descriptor.
    pub(super) fn allocate(&mut self, ty: Type, bytes: i32) -> Value {
        let bytes = self.code.int(bytes);
        self.allocate_sized(ty, bytes)
    }

    pub(super) fn allocate_sized(&mut self, ty: Type, bytes: Value) -> Value {
        let malloc = self.routine(Routine::Malloc);
        let object = self.code.alloc(malloc, &[bytes]);
        let descriptor = self.descriptor(ty);
        self.code.store(object, self.unit.layout.descriptor, descriptor);
        object
    }

    /// Ends the block by going one way or the other, with `and`, `or` and `not` as control flow.
    pub(super) fn branch(&mut self, condition: &Expr, then: Block, otherwise: Block) {
        self.branch_along(condition, &then.into(), &otherwise.into());
    }

    fn branch_along(&mut self, condition: &Expr, then: &Edge, otherwise: &Edge) {
        match &condition.kind {
            ExprKind::Unary { op: UnaryOp::Not, operand } => {
                self.branch_along(operand, otherwise, then)
            }
            ExprKind::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), left, right } => {
                let undecided = self.code.block();
                match op {
                    BinaryOp::And => self.branch_along(left, &undecided.into(), otherwise),
                    _ => self.branch_along(left, then, &undecided.into()),
                }
                self.code.switch_to(undecided);
                self.branch_along(right, then, otherwise);
            }
            _ => {
                let value = self.expr(condition);
                self.code.span = Some(condition.span);
                self.code.branch(value, then.clone(), otherwise.clone());
            }
        }
    }

    fn logical(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Value {
        let undecided = self.code.block();
        let (done, result) = self.code.join_block(ir::Type::Int);
        let decided = Edge::new(done, &[self.code.int((op == BinaryOp::Or).into())]);
        match op {
            BinaryOp::And => self.branch_along(left, &undecided.into(), &decided),
            _ => self.branch_along(left, &decided, &undecided.into()),
        }
        self.code.switch_to(undecided);
        let right = self.expr(right);
        self.code.jump(done, &[right]);
        self.code.switch_to(done);
        result
    }

    fn conditional(&mut self, condition: &Expr, choices: [&Expr; 2], ty: Type) -> Value {
        let blocks = [self.code.block(), self.code.block()];
        let (done, result) = self.code.join_block(representation(ty));
        self.branch(condition, blocks[0], blocks[1]);
        for (block, choice) in blocks.into_iter().zip(choices) {
            self.code.switch_to(block);
            let value = self.expr_as(choice, ty);
            self.code.jump(done, &[value]);
        }
        self.code.switch_to(done);
        result
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr) -> Value {
        let (operand, zero) = (self.expr(operand), self.code.int(0));
        match op {
            UnaryOp::Negate => self.code.binary(BinOp::Sub, zero, operand),
            UnaryOp::Not => self.code.binary(BinOp::Eq, operand, zero),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr, ty: Type) -> Value {
        match (op, left.ty) {
            (BinaryOp::Add, Type::STR) => return self.join_strings(left, right),
            (BinaryOp::Add, list) if list != Type::INT => return self.join_lists(left, right, ty),
            (BinaryOp::Eq, Type::STR) => return self.strings_equal(left, right),
            (BinaryOp::Ne, Type::STR) => {
                let equal = self.strings_equal(left, right);
                return self.code.binary_with(BinOp::Eq, equal, 0);
            }
            _ => {}
        }
        let operands = self.inspect_both(left, right);
        let (op, [a, b]) = operation(op, operands).expect("`and` and `or` are control flow");
        if op.divides() {
            self.check(b, Failure::DivisionByZero);
        }
        self.code.binary(op, a, b)
    }
}

/// The text of `expr`, if it is a string literal.
pub(super) fn string_literal(expr: &Expr) -> Option<&str> {
    if let ExprKind::Literal(Literal::Str(text)) = &expr.kind { Some(text) } else { None }
}

/// What an operator does to two words, and their order for it. `and` and `or` are no operations.
pub(in crate::chocopy) fn operation<T>(op: BinaryOp, [a, b]: [T; 2]) -> Option<(BinOp, [T; 2])> {
    Some(match op {
        BinaryOp::Add => (BinOp::Add, [a, b]),
        BinaryOp::Sub => (BinOp::Sub, [a, b]),
        BinaryOp::Mul => (BinOp::Mul, [a, b]),
        BinaryOp::Div => (BinOp::FloorDiv, [a, b]),
        BinaryOp::Mod => (BinOp::FloorMod, [a, b]),
        BinaryOp::Eq | BinaryOp::Is => (BinOp::Eq, [a, b]),
        BinaryOp::Ne => (BinOp::Ne, [a, b]),
        BinaryOp::Lt => (BinOp::Lt, [a, b]),
        BinaryOp::Le => (BinOp::Le, [a, b]),
        BinaryOp::Gt => (BinOp::Lt, [b, a]),
        BinaryOp::Ge => (BinOp::Le, [b, a]),
        BinaryOp::And | BinaryOp::Or => return None,
    })
}
