//! Expressions.

use rvkit_source::{Diagnostic, Span};

use super::berkeley::{Rule, Violation};
use super::{Checker, advice};
use crate::chocopy::ast::{BinaryOp, Expr, ExprKind, Name, UnaryOp};
use crate::chocopy::symbols::{Binding, ClassId, FunctionId};
use crate::chocopy::types::Type;
use crate::frontend::{suggest, wrong_argument_count};

impl Checker {
    /// Finds and records the type of `expr`.
    pub(super) fn expr(&mut self, expr: &mut Expr) -> Type {
        let node = expr.span;
        expr.ty = match &mut expr.kind {
            ExprKind::Literal(literal) => literal.ty(),
            ExprKind::Name(name) => self.variable_use(name, node, |error| error),
            ExprKind::List(elements) => self.list(elements),
            ExprKind::Unary { op, operand } => {
                let ty = if *op == UnaryOp::Not { Type::BOOL } else { Type::INT };
                self.operand(operand, ty, "the operand", node, |found| {
                    Violation::Unary(*op, found)
                });
                ty
            }
            ExprKind::Binary { op, left, right } => {
                let (left, right) = (self.expr(left), self.expr(right));
                self.binary(node, *op, left, right)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.condition(condition, node);
                let (then, otherwise) = (self.expr(then), self.expr(otherwise));
                self.symbols.join(then, otherwise)
            }
            ExprKind::Index { sequence, index } => {
                let element = self.element_type(sequence, "index", node, Violation::NotIndexable);
                self.operand(index, Type::INT, "an index", node, Violation::IndexType);
                element
            }
            ExprKind::Member { object, member } => {
                let attribute = self.member(object, member, "attribute", node, Binding::variable);
                attribute.map_or(self.recover(Type::OBJECT), |id| self.symbols[id].ty)
            }
            ExprKind::Call { callee, args } => self.call(callee, args, node),
            ExprKind::MethodCall { object, method, args } => {
                args.iter_mut().for_each(|arg| _ = self.expr(arg));
                match self.member(object, method, "method", node, Binding::function) {
                    Some(function) => self.arguments(method, function, 1, args, node),
                    None => self.recover(Type::OBJECT),
                }
            }
        };
        expr.ty
    }

    /// The type of the variable `name`. If there is no such variable, `explain` may add to the
    /// error.
    pub(super) fn variable_use(
        &mut self,
        name: &mut Name,
        node: Span,
        explain: impl FnOnce(Diagnostic) -> Diagnostic,
    ) -> Type {
        match self.resolve(name, "variable", Binding::variable) {
            Ok(variable) => self.symbols[variable].ty,
            Err(error) => self.misused(error.map(explain), node, Rule::NotVariable, name),
        }
    }

    fn misused(&mut self, error: Option<Diagnostic>, node: Span, rule: Rule, name: &Name) -> Type {
        if let Some(error) = error {
            self.report(error, node, Violation::Use(rule, name.text.clone()));
        }
        self.recover(Type::OBJECT)
    }

    /// Checks the condition of the statement or expression at `node`.
    pub(super) fn condition(&mut self, condition: &mut Expr, node: Span) {
        self.operand(condition, Type::BOOL, "a condition", node, Violation::Condition);
    }

    /// The type of a list's or a string's elements.
    pub(super) fn element_type(
        &mut self,
        sequence: &mut Expr,
        verb: &str,
        node: Span,
        broken: fn(Type) -> Violation,
    ) -> Type {
        match self.expr(sequence) {
            ty @ (Type::STR | Type::UNKNOWN) => ty,
            ty => ty.element().unwrap_or_else(|| {
                let message = format!("cannot {verb} {}", self.show(ty));
                let error = Diagnostic::error(sequence.span, message);
                let error = error.label("this must be a `str` or have a list type");
                self.report(error, node, broken(ty));
                self.recover(Type::OBJECT)
            }),
        }
    }

    fn operand(
        &mut self,
        operand: &mut Expr,
        expected: Type,
        role: &str,
        node: Span,
        broken: impl FnOnce(Type) -> Violation,
    ) {
        let found = self.expr(operand);
        if let Some(error) = self.mismatch(operand.span, found, expected) {
            let error = error.label(format!("{role} must be {}", self.show(expected)));
            self.report(error, node, broken(found));
        }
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
        let message = format!(
            "cannot apply `{}` to {} and {}",
            op.symbol(),
            self.show(left),
            self.show(right)
        );
        let error = Diagnostic::error(span, message).note(advice::for_operator(op, left, right));
        self.report(error, span, Violation::Binary(op, left, right));
        match op {
            _ if result == Type::BOOL => result,
            Add if left != Type::INT && right != Type::INT => self.recover(Type::OBJECT),
            _ => self.recover(Type::INT),
        }
    }

    /// Looks up `member` in the class of `object`. Reports it if it is missing, or is not `wanted`.
    fn member<T>(
        &mut self,
        object: &mut Expr,
        member: &mut Name,
        sought: &'static str,
        node: Span,
        wanted: fn(Binding) -> Option<T>,
    ) -> Option<T> {
        let ty = self.expr(object);
        member.binding = ty.class().and_then(|class| self.symbols.member(class, &member.text));
        let error = match member.binding {
            Some(binding) if wanted(binding).is_some() => return wanted(binding),
            Some(binding) => {
                let article = if sought == "attribute" { "an" } else { "a" };
                self.wrong_kind(member, binding, &format!("{article} {sought}"))
            }
            None => self.unknown_member(ty, member, sought)?,
        };
        self.report(error, node, Violation::NoMember(sought, member.text.clone(), ty));
        None
    }

    /// The error for a member that `ty` lacks, unless that follows from an earlier one.
    fn unknown_member(&self, ty: Type, member: &Name, sought: &str) -> Option<Diagnostic> {
        let lineage = || ty.class().into_iter().flat_map(|class| self.symbols.lineage(class));
        if ty == Type::UNKNOWN || lineage().any(|class| self.unknown_superclass.contains(&class)) {
            return None;
        }
        let message = format!("{} has no {sought} `{}`", self.show(ty), member.text);
        let mut error = Diagnostic::error(member.span, message);
        if ty.element().is_some() {
            error = error.note("a list has only `len(a)`, `a[i]` and `a + b`");
        }
        let names = |class: ClassId| self.symbols[class].members.keys().map(String::as_str);
        Some(suggest(error, &member.text, lineage().flat_map(names), &self.errors))
    }

    fn call(&mut self, callee: &mut Name, args: &mut [Expr], node: Span) -> Type {
        args.iter_mut().for_each(|arg| _ = self.expr(arg));
        let callable = |binding: Binding| binding.variable().is_none().then_some(binding);
        match self.resolve(callee, "function", callable) {
            Ok(Binding::Function(function)) => self.arguments(callee, function, 0, args, node),
            Ok(Binding::Class(class)) => {
                if let found @ 1.. = args.len() {
                    let error = wrong_argument_count(&callee.text, callee.span, 0, found);
                    let error = error.help(advice::for_construction(class));
                    self.report(error, node, Violation::ArgumentCount { expected: 0, found });
                }
                Type::of(class)
            }
            other => self.misused(other.err().flatten(), node, Rule::NotCallable, callee),
        }
    }

    /// Checks typed `args` against all but the first `implicit` parameters. Gives the result's
    /// type.
    fn arguments(
        &mut self,
        name: &Name,
        id: FunctionId,
        implicit: usize,
        args: &[Expr],
        node: Span,
    ) -> Type {
        let params = self.symbols[id].params.get(implicit..).unwrap_or_default();
        let (expected, found) = (params.len(), args.len());
        let errors: Vec<_> = if expected == found {
            let mismatch = |(nth, (arg, &expected)): (usize, (&Expr, &Type))| {
                let broken = Violation::Mismatch { expected, found: arg.ty, parameter: Some(nth) };
                Some((self.mismatch(arg.span, arg.ty, expected)?, broken))
            };
            (implicit..).zip(args.iter().zip(params)).filter_map(mismatch).collect()
        } else {
            let error = wrong_argument_count(&name.text, name.span, expected, found);
            vec![(error, Violation::ArgumentCount { expected, found })]
        };
        for (error, broken) in errors {
            let error = self.defined_here(error, Binding::Function(id), "defined here");
            self.report(error, node, broken);
        }
        self.symbols[id].returns
    }
}
