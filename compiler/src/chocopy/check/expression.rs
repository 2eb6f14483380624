//! Expressions.

use rvkit_source::{Diagnostic, Span};

use super::{Checker, advice};
use crate::chocopy::ast::{BinaryOp, Expr, ExprKind, Name, UnaryOp};
use crate::chocopy::symbols::{Binding, ClassId, FunctionId};
use crate::chocopy::types::Type;
use crate::frontend::{suggest, wrong_argument_count};

impl Checker {
    /// Finds and records the type of `expr`.
    pub(super) fn expr(&mut self, expr: &mut Expr) -> Type {
        expr.ty = match &mut expr.kind {
            ExprKind::Literal(literal) => literal.ty(),
            ExprKind::Name(name) => {
                let binding = self.resolve(name, "variable");
                self.stored_type(name, binding, "a variable")
            }
            ExprKind::List(elements) => self.list(elements),
            ExprKind::Unary { op, operand } => {
                let ty = if *op == UnaryOp::Not { Type::BOOL } else { Type::INT };
                self.operand(operand, ty, "the operand");
                ty
            }
            ExprKind::Binary { op, left, right } => {
                let (left, right) = (self.expr(left), self.expr(right));
                self.binary(expr.span, *op, left, right)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.condition(condition);
                let (then, otherwise) = (self.expr(then), self.expr(otherwise));
                self.symbols.join(then, otherwise)
            }
            ExprKind::Index { sequence, index } => {
                self.operand(index, Type::INT, "an index");
                self.element_type(sequence, "index")
            }
            ExprKind::Member { object, member } => {
                let binding = self.member(object, member, "attribute");
                self.stored_type(member, binding, "an attribute")
            }
            ExprKind::Call { callee, args } => self.call(callee, args),
            ExprKind::MethodCall { object, method, args } => self.method_call(object, method, args),
        };
        expr.ty
    }

    pub(super) fn condition(&mut self, condition: &mut Expr) {
        self.operand(condition, Type::BOOL, "a condition");
    }

    /// The type of a list's or a string's elements.
    pub(super) fn element_type(&mut self, sequence: &mut Expr, verb: &str) -> Type {
        match self.expr(sequence) {
            ty @ (Type::STR | Type::UNKNOWN) => ty,
            ty => ty.element().unwrap_or_else(|| {
                let message = format!("cannot {verb} {}", self.show(ty));
                let error = Diagnostic::error(sequence.span, message);
                self.errors.push(error.label("this must be a `str` or have a list type"));
                Type::UNKNOWN
            }),
        }
    }

    fn operand(&mut self, operand: &mut Expr, expected: Type, role: &str) {
        let found = self.expr(operand);
        if let Some(error) = self.mismatch(operand.span, found, expected) {
            self.errors.push(error.label(format!("{role} must be {}", self.show(expected))));
        }
    }

    fn stored_type(&mut self, name: &Name, binding: Option<Binding>, wanted: &str) -> Type {
        match binding {
            Some(Binding::Variable(variable)) => return self.symbols[variable].ty,
            Some(other) => self.wrong_kind(name, other, wanted),
            None => {}
        }
        Type::UNKNOWN
    }

    fn list(&mut self, elements: &mut [Expr]) -> Type {
        let types: Vec<Type> = elements.iter_mut().map(|element| self.expr(element)).collect();
        types.into_iter().reduce(|a, b| self.symbols.join(a, b)).map_or(Type::EMPTY, Type::list)
    }

    fn binary(&mut self, span: Span, op: BinaryOp, left: Type, right: Type) -> Type {
        use BinaryOp::*;
        let both = |ty| left == ty && right == ty;
        let (valid, result) = match op {
            Add => match (left.element(), right.element()) {
                (Some(left), Some(right)) => (true, self.symbols.join(left, right).list()),
                _ if both(Type::INT) || both(Type::STR) => (true, left),
                _ => (false, Type::UNKNOWN),
            },
            Sub | Mul | Div | Mod => (both(Type::INT), Type::INT),
            Lt | Le | Gt | Ge => (both(Type::INT), Type::BOOL),
            And | Or => (both(Type::BOOL), Type::BOOL),
            Eq | Ne => (left == right && left.is_value(), Type::BOOL),
            Is => (!left.is_value() && !right.is_value(), Type::BOOL),
        };
        if valid || left == Type::UNKNOWN || right == Type::UNKNOWN {
            return result;
        }
        let rule = advice::for_operator(op, left, right);
        let (left, right) = (self.show(left), self.show(right));
        let message = format!("cannot apply `{}` to {left} and {right}", op.symbol());
        self.errors.push(Diagnostic::error(span, message).note(rule));
        if result == Type::BOOL { result } else { Type::UNKNOWN }
    }

    /// What `member` means for `object`, after reporting it if it means nothing.
    fn member(&mut self, object: &mut Expr, member: &mut Name, sought: &str) -> Option<Binding> {
        let ty = self.expr(object);
        let class = ty.class();
        member.binding = class.and_then(|class| self.symbols.member(class, &member.text));
        let lineage = || class.into_iter().flat_map(|class| self.symbols.lineage(class));
        if member.binding.is_none()
            && ty != Type::UNKNOWN
            && !lineage().any(|class| self.orphans.contains(&class))
        {
            let message = format!("{} has no {sought} `{}`", self.show(ty), member.text);
            let mut error = Diagnostic::error(member.span, message);
            if ty.element().is_some() {
                error = error.note("a list has only `len(a)`, `a[i]` and `a + b`");
            }
            let names = |class: ClassId| self.symbols[class].members.keys().map(String::as_str);
            let error = suggest(error, &member.text, lineage().flat_map(names), &self.errors);
            self.errors.push(error);
        }
        member.binding
    }

    fn call(&mut self, callee: &mut Name, args: &mut [Expr]) -> Type {
        args.iter_mut().for_each(|arg| _ = self.expr(arg));
        match self.resolve(callee, "function") {
            Some(Binding::Function(function)) => self.arguments(callee, function, 0, args),
            Some(Binding::Class(class)) => {
                if !args.is_empty() {
                    let error = wrong_argument_count(&callee.text, callee.span, 0, args.len());
                    self.errors.push(error.help(advice::for_construction(class)));
                }
                Type::of(class)
            }
            Some(other) => {
                self.wrong_kind(callee, other, "a function");
                Type::UNKNOWN
            }
            None => Type::UNKNOWN,
        }
    }

    fn method_call(&mut self, object: &mut Expr, method: &mut Name, args: &mut [Expr]) -> Type {
        args.iter_mut().for_each(|arg| _ = self.expr(arg));
        match self.member(object, method, "method") {
            Some(Binding::Function(function)) => return self.arguments(method, function, 1, args),
            Some(other) => self.wrong_kind(method, other, "a method"),
            None => {}
        }
        Type::UNKNOWN
    }

    /// Holds typed `args` against all but the first `implicit` parameters; gives the result's type.
    fn arguments(&mut self, name: &Name, id: FunctionId, implicit: usize, args: &[Expr]) -> Type {
        let function = &self.symbols[id];
        let params = function.params.get(implicit..).unwrap_or_default();
        let errors: Vec<_> = if params.len() == args.len() {
            let mismatch = |(arg, &ty): (&Expr, _)| self.mismatch(arg.span, arg.ty, ty);
            args.iter().zip(params).filter_map(mismatch).collect()
        } else {
            vec![wrong_argument_count(&name.text, name.span, params.len(), args.len())]
        };
        for error in errors {
            self.errors.push(self.defined_here(error, Binding::Function(id), "defined here"));
        }
        function.returns
    }
}
