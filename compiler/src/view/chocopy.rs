//! ChocoPy's tree, as the views see it.

use std::fmt::{self, Display};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use rvkit_source::{Diagnostic, Span};

use super::naming::{self, Case};
use super::{CallGraph, Outline, Viewable};
use crate::chocopy::ast::{
    ClassDef, Declaration, Expr, ExprKind, FuncDef, Literal, Name, Stmt, StmtKind, TypedVar,
};
use crate::chocopy::symbols::{Binding, ClassId, FunctionId, INIT, Owner};
use crate::chocopy::types::Type;
use crate::chocopy::visit::{self, Visitor};
use crate::chocopy::{Checked, Symbols};

impl Viewable for Checked {
    fn outline(&self) -> Outline {
        let mut outliner = Outliner { symbols: &self.symbols, outline: Outline::default() };
        outliner.node("Program", None, self.program.span, |it| it.visit_program(&self.program));
        outliner.outline
    }

    fn call_graph(&self) -> CallGraph {
        let (symbols, mut graph) = (&self.symbols, CallGraph::default());
        for (id, function) in &symbols.functions {
            graph.add_function(symbols.qualified_name(id), function.span.is_none());
        }
        let caller = graph.add_function("<module>", false);
        let mut calls = CallFinder { symbols, graph, caller, dispatched: FxHashSet::default() };
        calls.visit_program(&self.program);
        calls.graph
    }

    fn naming_lints(&self) -> Vec<Diagnostic> {
        let mut names = NamingLint { symbols: &self.symbols, warnings: Vec::new() };
        names.visit_program(&self.program);
        names.warnings
    }
}

struct Outliner<'t> {
    symbols: &'t Symbols,
    outline: Outline,
}

impl Outliner<'_> {
    fn node(
        &mut self,
        label: impl Display,
        ty: Option<Type>,
        span: Span,
        walk: impl FnOnce(&mut Self),
    ) {
        self.outline.open(label, ty.map(|ty| self.symbols.type_name(ty)), span);
        walk(self);
        self.outline.close();
    }

    /// The type of the variable that `name` declares, or the result of the function.
    fn declared_type(&self, name: &Name) -> Option<Type> {
        match name.binding? {
            Binding::Variable(variable) => Some(self.symbols[variable].ty),
            Binding::Function(function) => Some(self.symbols[function].returns),
            Binding::Class(_) => None,
        }
    }
}

impl Visitor<'_> for Outliner<'_> {
    fn visit_declaration(&mut self, declaration: &Declaration) {
        let name = declaration.name();
        let label = fmt::from_fn(|f| match declaration {
            Declaration::Variable(_) => write!(f, "Variable {}", name.text),
            Declaration::Function(_) => write!(f, "Function {}", name.text),
            Declaration::Class(class) => {
                write!(f, "Class {}({})", name.text, class.superclass.text)
            }
            Declaration::Global(_) => write!(f, "Global {}", name.text),
            Declaration::Nonlocal(_) => write!(f, "Nonlocal {}", name.text),
        });
        self.node(label, self.declared_type(name), declaration.span(), |it| match declaration {
            Declaration::Variable(definition) => it.visit_expr(&definition.value),
            _ => visit::walk_declaration(it, declaration),
        });
    }

    fn visit_typed_var(&mut self, var: &TypedVar) {
        let label = format_args!("Parameter {}", var.name.text);
        self.node(label, self.declared_type(&var.name), var.span(), |_| ());
    }

    fn visit_block(&mut self, block: &[Stmt]) {
        if let (Some(first), Some(last)) = (block.first(), block.last()) {
            self.node("Block", None, first.span.to(last.span), |it| visit::walk_block(it, block));
        }
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        let label = match &stmt.kind {
            StmtKind::Expr(expr) => return self.visit_expr(expr),
            StmtKind::Pass => "Pass",
            StmtKind::Return(_) => "Return",
            StmtKind::Assign { .. } => "Assign",
            StmtKind::If { .. } => "If",
            StmtKind::While { .. } => "While",
            StmtKind::For { .. } => "For",
        };
        self.node(label, None, stmt.span, |it| visit::walk_stmt(it, stmt));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let label = fmt::from_fn(|f| match &expr.kind {
            ExprKind::Literal(Literal::None) => f.write_str("Literal None"),
            ExprKind::Literal(Literal::Bool(true)) => f.write_str("Literal True"),
            ExprKind::Literal(Literal::Bool(false)) => f.write_str("Literal False"),
            ExprKind::Literal(Literal::Int(number)) => write!(f, "Literal {number}"),
            ExprKind::Literal(Literal::Str(text)) => write!(f, "Literal {text:?}"),
            ExprKind::Name(name) => write!(f, "Name {}", name.text),
            ExprKind::List(_) => f.write_str("List"),
            ExprKind::Unary { op, .. } => write!(f, "Unary {}", op.symbol()),
            ExprKind::Binary { op, .. } => write!(f, "Binary {}", op.symbol()),
            ExprKind::Conditional { .. } => f.write_str("Conditional"),
            ExprKind::Index { .. } => f.write_str("Index"),
            ExprKind::Member { member, .. } => write!(f, "Member {}", member.text),
            ExprKind::Call { callee, .. } => write!(f, "Call {}", callee.text),
            ExprKind::MethodCall { method, .. } => write!(f, "MethodCall {}", method.text),
        });
        self.node(label, Some(expr.ty), expr.span, |it| visit::walk_expr(it, expr));
    }
}

struct CallFinder<'t> {
    symbols: &'t Symbols,
    graph: CallGraph,
    caller: usize,
    /// The method calls already followed, by caller and by the receiver's static class.
    dispatched: FxHashSet<(usize, ClassId, &'t str)>,
}

impl<'t> Visitor<'t> for CallFinder<'t> {
    fn visit_function(&mut self, function: &'t FuncDef) {
        let outer = self.caller;
        self.caller = function.name.function().map_or(outer, FunctionId::index);
        visit::walk_function(self, function);
        self.caller = outer;
    }

    fn visit_expr(&mut self, expr: &'t Expr) {
        let callees = match &expr.kind {
            ExprKind::Call { callee, .. } => {
                let init = callee.class().and_then(|class| self.symbols.method(class, INIT));
                Vec::from_iter(callee.function().or(init))
            }
            ExprKind::MethodCall { object, method, .. }
                if let Some(class) = object.ty.class()
                    && self.dispatched.insert((self.caller, class, &method.text)) =>
            {
                self.symbols.dispatch_targets(class, &method.text)
            }
            _ => Vec::new(),
        };
        for callee in callees.into_iter().filter(|&callee| callee != FunctionId::OBJECT_INIT) {
            self.graph.add_call(self.caller, callee.index());
        }
        visit::walk_expr(self, expr);
    }
}

/// PEP 8's conventions, in which a global or an attribute may be a constant in capitals.
struct NamingLint<'t> {
    symbols: &'t Symbols,
    warnings: Vec<Diagnostic>,
}

impl NamingLint<'_> {
    fn expect(&mut self, role: &str, name: &Name, allowed: &[Case]) {
        self.warnings.extend(naming::lint(role, &name.text, name.span, allowed));
    }
}

impl Visitor<'_> for NamingLint<'_> {
    fn visit_class(&mut self, class: &ClassDef) {
        self.expect("class", &class.name, &[Case::UpperCamel]);
        visit::walk_class(self, class);
    }

    fn visit_function(&mut self, function: &FuncDef) {
        // An override has no choice of name.
        if function.name.function().is_none_or(|id| self.symbols[id].overrides.is_none()) {
            self.expect("function", &function.name, &[Case::Snake]);
        }
        visit::walk_function(self, function);
    }

    fn visit_typed_var(&mut self, TypedVar { name, .. }: &TypedVar) {
        match name.variable().map(|id| self.symbols[id].owner) {
            Some(Owner::Function(_)) => self.expect("variable", name, &[Case::Snake]),
            _ => self.expect("variable", name, &[Case::Snake, Case::UpperSnake]),
        }
    }
}
