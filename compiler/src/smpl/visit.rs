//! The one way to walk a Smpl tree.
//!
//! Override the methods for the nodes of interest, and call the matching `walk_` function to go on
//! below them. Children are visited in source order. This lint finds divisions by a literal zero:
//!
//! ```
//! use rvkit_source::{Diagnostic, SourceMap};
//! use rvkit_compiler::smpl::ast::{Expression, ExpressionKind, Operator};
//! use rvkit_compiler::smpl::visit::{Visitor, walk_expression};
//!
//! struct ZeroDivisors(Vec<Diagnostic>);
//!
//! impl Visitor<'_> for ZeroDivisors {
//!     fn visit_expression(&mut self, expression: &Expression) {
//!         if let ExpressionKind::Chain { rest, .. } = &expression.kind {
//!             for (operator, operand) in rest {
//!                 if let (Operator::Divide, ExpressionKind::Number(0)) = (operator, &operand.kind) {
//!                     self.0.push(Diagnostic::warning(operand.span, "division by zero"));
//!                 }
//!             }
//!         }
//!         walk_expression(self, expression);
//!     }
//! }
//!
//! let mut sources = SourceMap::new();
//! let file = sources.add("a.smpl", "main { call OutputNum(1 + 6 / 0) }.");
//! let mut lint = ZeroDivisors(Vec::new());
//! lint.visit_program(&rvkit_compiler::smpl::parse(&sources, file).tree);
//! assert_eq!(lint.0.len(), 1);
//! ```

use super::ast::{
    Call, Condition, Expression, ExpressionKind, Place, Program, Routine, Statement, StatementKind,
    Variable,
};

/// A walk over a tree that lives for `'t`. By default, each method visits the node's children.
pub trait Visitor<'t>: Sized {
    /// Visits the root.
    fn visit_program(&mut self, program: &'t Program) {
        walk_program(self, program);
    }

    /// Visits the declaration of a global, a parameter or a local.
    fn visit_variable(&mut self, _variable: &'t Variable) {}

    /// Visits a function or a procedure.
    fn visit_routine(&mut self, routine: &'t Routine) {
        walk_routine(self, routine);
    }

    /// Visits the statements of the main block, a routine, a branch or a loop.
    fn visit_block(&mut self, block: &'t [Statement]) {
        walk_block(self, block);
    }

    /// Visits a statement.
    fn visit_statement(&mut self, statement: &'t Statement) {
        walk_statement(self, statement);
    }

    /// Visits the test of an `if` or a `while`.
    fn visit_condition(&mut self, condition: &'t Condition) {
        walk_condition(self, condition);
    }

    /// Visits an expression.
    fn visit_expression(&mut self, expression: &'t Expression) {
        walk_expression(self, expression);
    }

    /// Visits a place, whether it is read or assigned.
    fn visit_place(&mut self, place: &'t Place) {
        walk_place(self, place);
    }

    /// Visits a call, whether it is a statement or a value.
    fn visit_call(&mut self, call: &'t Call) {
        walk_call(self, call);
    }
}

/// Visits the globals, the routines and the main block.
pub fn walk_program<'t>(visitor: &mut impl Visitor<'t>, program: &'t Program) {
    program.globals.iter().for_each(|variable| visitor.visit_variable(variable));
    program.routines.iter().for_each(|routine| visitor.visit_routine(routine));
    visitor.visit_block(&program.body);
}

/// Visits the parameters, the locals and the body.
pub fn walk_routine<'t>(visitor: &mut impl Visitor<'t>, routine: &'t Routine) {
    routine.variables.iter().for_each(|variable| visitor.visit_variable(variable));
    visitor.visit_block(&routine.body);
}

/// Visits each statement.
pub fn walk_block<'t>(visitor: &mut impl Visitor<'t>, block: &'t [Statement]) {
    block.iter().for_each(|statement| visitor.visit_statement(statement));
}

/// Visits the parts of a statement.
pub fn walk_statement<'t>(visitor: &mut impl Visitor<'t>, statement: &'t Statement) {
    match &statement.kind {
        StatementKind::Let { place, value } => {
            visitor.visit_place(place);
            visitor.visit_expression(value);
        }
        StatementKind::Call(call) => visitor.visit_call(call),
        StatementKind::If { condition, then_body, else_body } => {
            visitor.visit_condition(condition);
            visitor.visit_block(then_body);
            if !else_body.is_empty() {
                visitor.visit_block(else_body);
            }
        }
        StatementKind::While { condition, body } => {
            visitor.visit_condition(condition);
            visitor.visit_block(body);
        }
        StatementKind::Return(Some(value)) => visitor.visit_expression(value),
        StatementKind::Return(None) => {}
    }
}

/// Visits both sides.
pub fn walk_condition<'t>(visitor: &mut impl Visitor<'t>, condition: &'t Condition) {
    visitor.visit_expression(&condition.left);
    visitor.visit_expression(&condition.right);
}

/// Visits the parts of an expression.
pub fn walk_expression<'t>(visitor: &mut impl Visitor<'t>, expression: &'t Expression) {
    match &expression.kind {
        ExpressionKind::Number(_) => {}
        ExpressionKind::Place(place) => visitor.visit_place(place),
        ExpressionKind::Call(call) => visitor.visit_call(call),
        ExpressionKind::Chain { first, rest } => {
            visitor.visit_expression(first);
            rest.iter().for_each(|(_, operand)| visitor.visit_expression(operand));
        }
    }
}

/// Visits the indices.
pub fn walk_place<'t>(visitor: &mut impl Visitor<'t>, place: &'t Place) {
    place.indices.iter().for_each(|index| visitor.visit_expression(index));
}

/// Visits the arguments.
pub fn walk_call<'t>(visitor: &mut impl Visitor<'t>, call: &'t Call) {
    call.arguments.iter().for_each(|argument| visitor.visit_expression(argument));
}
