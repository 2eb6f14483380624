//! Smpl's tree, as the views see it.

use std::fmt::{self, Display};

use rvkit_source::{Diagnostic, Span};

use super::naming::{self, Case};
use super::{CallGraph, Outline, Viewable};
use crate::smpl::ast::{
    Builtin, Call, Callee, Condition, Expression, ExpressionKind, Name, Place, Program, Routine,
    Statement, StatementKind, Variable,
};
use crate::smpl::visit::{self, Visitor};

impl Viewable for Program {
    fn outline(&self) -> Outline {
        let mut outliner = Outliner { program: self, outline: Outline::default() };
        outliner.node("Program", None, self.span, |it| it.visit_program(self));
        outliner.outline
    }

    fn call_graph(&self) -> CallGraph {
        let mut graph = CallGraph::default();
        self.routines.iter().for_each(|routine| _ = graph.add_function(&routine.name.text, false));
        let main = graph.add_function("main", false);
        Builtin::NAMES.iter().for_each(|(name, _)| _ = graph.add_function(*name, true));
        let bodies = self.routines.iter().map(|routine| &routine.body).chain([&self.body]);
        for (caller, body) in bodies.enumerate() {
            CallFinder { graph: &mut graph, caller, first_builtin: main + 1 }.visit_block(body);
        }
        graph
    }

    fn naming_lints(&self) -> Vec<Diagnostic> {
        let mut names = NamingLint(Vec::new());
        names.visit_program(self);
        names.0
    }
}

struct Outliner<'t> {
    program: &'t Program,
    outline: Outline,
}

impl Outliner<'_> {
    fn node(
        &mut self,
        label: impl Display,
        ty: Option<&str>,
        span: Span,
        walk: impl FnOnce(&mut Self),
    ) {
        self.outline.open(label, ty, span);
        walk(self);
        self.outline.close();
    }

    fn declaration(&mut self, role: &str, variable: &Variable) {
        let Name { text, span } = &variable.name;
        self.node(format_args!("{role} {text}"), Some(&variable.type_name()), *span, |_| ());
    }
}

impl Visitor<'_> for Outliner<'_> {
    fn visit_variable(&mut self, variable: &Variable) {
        self.declaration("Variable", variable);
    }

    fn visit_routine(&mut self, routine: &Routine) {
        let label = format_args!("Function {}", routine.name.text);
        self.node(label, Some(result(routine.returns_value)), routine.span, |it| {
            routine.parameters().iter().for_each(|each| it.declaration("Parameter", each));
            routine.locals().iter().for_each(|local| it.visit_variable(local));
            it.visit_block(&routine.body);
        });
    }

    fn visit_block(&mut self, block: &[Statement]) {
        if let (Some(first), Some(last)) = (block.first(), block.last()) {
            self.node("Block", None, first.span.to(last.span), |it| visit::walk_block(it, block));
        }
    }

    fn visit_statement(&mut self, statement: &Statement) {
        let label = match &statement.kind {
            StatementKind::Call(call) => return self.visit_call(call),
            StatementKind::Let { .. } => "Let",
            StatementKind::If { .. } => "If",
            StatementKind::While { .. } => "While",
            StatementKind::Return(_) => "Return",
        };
        self.node(label, None, statement.span, |it| visit::walk_statement(it, statement));
    }

    fn visit_condition(&mut self, condition: &Condition) {
        let label = format_args!("Compare {}", condition.relation);
        self.node(label, None, condition.span(), |it| visit::walk_condition(it, condition));
    }

    fn visit_expression(&mut self, expression: &Expression) {
        let walk = |it: &mut Self| visit::walk_expression(it, expression);
        let (int, span) = (Some("int"), expression.span);
        match &expression.kind {
            ExpressionKind::Place(_) | ExpressionKind::Call(_) => walk(self),
            ExpressionKind::Number(number) => {
                self.node(format_args!("Number {number}"), int, span, walk)
            }
            ExpressionKind::Chain { rest, .. } => {
                let operators =
                    fmt::from_fn(|f| rest.iter().try_for_each(|(it, _)| write!(f, " {it}")));
                self.node(format_args!("Arithmetic{operators}"), int, span, walk);
            }
        }
    }

    fn visit_place(&mut self, place: &Place) {
        let kind = if place.indices.is_empty() { "Name" } else { "Element" };
        let label = format_args!("{kind} {}", place.name.text);
        self.node(label, Some("int"), place.span, |it| visit::walk_place(it, place));
    }

    fn visit_call(&mut self, call: &Call) {
        let ty = result(match call.callee() {
            Callee::Routine(index) => self.program.routines[index].returns_value,
            Callee::Builtin(builtin) => builtin.returns_value(),
        });
        let label = format_args!("Call {}", call.name.text);
        self.node(label, Some(ty), call.span, |it| visit::walk_call(it, call));
    }
}

fn result(returns_value: bool) -> &'static str {
    if returns_value { "int" } else { "void" }
}

struct CallFinder<'g> {
    graph: &'g mut CallGraph,
    caller: usize,
    first_builtin: usize,
}

impl Visitor<'_> for CallFinder<'_> {
    fn visit_call(&mut self, call: &Call) {
        let callee = match call.callee() {
            Callee::Routine(index) => index,
            Callee::Builtin(builtin) => self.first_builtin + builtin as usize,
        };
        self.graph.add_call(self.caller, callee);
        visit::walk_call(self, call);
    }
}

/// A name cannot hold an underscore, so Smpl's convention is camel case.
struct NamingLint(Vec<Diagnostic>);

impl Visitor<'_> for NamingLint {
    fn visit_variable(&mut self, Variable { name, .. }: &Variable) {
        self.0.extend(naming::lint("variable", &name.text, name.span, &[Case::Camel]));
    }

    fn visit_routine(&mut self, routine: &Routine) {
        let name = &routine.name;
        self.0.extend(naming::lint("routine", &name.text, name.span, &[Case::Camel]));
        visit::walk_routine(self, routine);
    }
}
