//! The one way to walk a ChocoPy tree, in source order.
//!
//! Override the methods for the nodes of interest, and call the matching `walk_` function to go
//! on into their children. This lint finds comparisons with `True`:
//!
//! ```
//! use rvkit_source::{Diagnostic, SourceMap};
//! use rvkit_compiler::chocopy::ast::{BinaryOp, Expr, ExprKind, Literal};
//! use rvkit_compiler::chocopy::visit::{Visitor, walk_expr};
//!
//! struct ComparesWithTrue(Vec<Diagnostic>);
//!
//! impl Visitor<'_> for ComparesWithTrue {
//!     fn visit_expr(&mut self, expr: &Expr) {
//!         if let ExprKind::Binary { op: BinaryOp::Eq, right, .. } = &expr.kind
//!             && right.kind == ExprKind::Literal(Literal::Bool(true))
//!         {
//!             self.0.push(Diagnostic::warning(expr.span, "`== True` changes nothing"));
//!         }
//!         walk_expr(self, expr);
//!     }
//! }
//!
//! let mut sources = SourceMap::new();
//! let file = sources.add("a.py", "print((1 < 2) == True)");
//! let mut lint = ComparesWithTrue(Vec::new());
//! lint.visit_program(&rvkit_compiler::chocopy::parse(&sources, file).tree);
//! assert_eq!(lint.0.len(), 1);
//! ```

use super::ast::{
    ClassDef, Declaration, Expr, ExprKind, FuncDef, Program, Stmt, StmtKind, TypedVar,
};

/// A walk over a tree that lives for `'t`. Each method's default visits the node's children.
pub trait Visitor<'t> {
    fn visit_program(&mut self, program: &'t Program) {
        walk_program(self, program);
    }

    fn visit_declaration(&mut self, declaration: &'t Declaration) {
        walk_declaration(self, declaration);
    }

    fn visit_class(&mut self, class: &'t ClassDef) {
        walk_class(self, class);
    }

    fn visit_function(&mut self, function: &'t FuncDef) {
        walk_function(self, function);
    }

    /// A parameter, or the left side of a variable's or attribute's definition.
    fn visit_typed_var(&mut self, _var: &'t TypedVar) {}

    fn visit_block(&mut self, block: &'t [Stmt]) {
        walk_block(self, block);
    }

    fn visit_stmt(&mut self, stmt: &'t Stmt) {
        walk_stmt(self, stmt);
    }

    /// What an assignment or a `for` stores into.
    fn visit_target(&mut self, target: &'t Expr) {
        self.visit_expr(target);
    }

    fn visit_expr(&mut self, expr: &'t Expr) {
        walk_expr(self, expr);
    }
}

/// Visits a program's declarations and statements.
pub fn walk_program<'t, V: Visitor<'t> + ?Sized>(visitor: &mut V, program: &'t Program) {
    program.declarations.iter().for_each(|declaration| visitor.visit_declaration(declaration));
    visitor.visit_block(&program.statements);
}

/// Visits what a declaration defines.
pub fn walk_declaration<'t, V: Visitor<'t> + ?Sized>(visitor: &mut V, node: &'t Declaration) {
    match node {
        Declaration::Variable(def) => {
            visitor.visit_typed_var(&def.var);
            visitor.visit_expr(&def.value);
        }
        Declaration::Function(function) => visitor.visit_function(function),
        Declaration::Class(class) => visitor.visit_class(class),
        Declaration::Global(_) | Declaration::Nonlocal(_) => {}
    }
}

/// Visits a class's attributes and methods.
pub fn walk_class<'t, V: Visitor<'t> + ?Sized>(visitor: &mut V, class: &'t ClassDef) {
    class.declarations.iter().for_each(|declaration| visitor.visit_declaration(declaration));
}

/// Visits a function's parameters, declarations and statements.
pub fn walk_function<'t, V: Visitor<'t> + ?Sized>(visitor: &mut V, function: &'t FuncDef) {
    function.params.iter().for_each(|param| visitor.visit_typed_var(param));
    function.declarations.iter().for_each(|declaration| visitor.visit_declaration(declaration));
    visitor.visit_block(&function.body);
}

/// Visits each statement of a block.
pub fn walk_block<'t, V: Visitor<'t> + ?Sized>(visitor: &mut V, block: &'t [Stmt]) {
    block.iter().for_each(|stmt| visitor.visit_stmt(stmt));
}

/// Visits a statement's expressions and blocks.
pub fn walk_stmt<'t, V: Visitor<'t> + ?Sized>(visitor: &mut V, stmt: &'t Stmt) {
    match &stmt.kind {
        StmtKind::Pass | StmtKind::Return(None) => {}
        StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => visitor.visit_expr(expr),
        StmtKind::Assign { targets, value } => {
            targets.iter().for_each(|target| visitor.visit_target(target));
            visitor.visit_expr(value);
        }
        StmtKind::If { arms, otherwise } => {
            for arm in arms {
                visitor.visit_expr(&arm.condition);
                visitor.visit_block(&arm.body);
            }
            if let Some(otherwise) = otherwise {
                visitor.visit_block(&otherwise.body);
            }
        }
        StmtKind::While { condition, body } => {
            visitor.visit_expr(condition);
            visitor.visit_block(body);
        }
        StmtKind::For { variable, iterable, body } => {
            visitor.visit_target(variable);
            visitor.visit_expr(iterable);
            visitor.visit_block(body);
        }
    }
}

/// Visits an expression's operands.
pub fn walk_expr<'t, V: Visitor<'t> + ?Sized>(visitor: &mut V, expr: &'t Expr) {
    match &expr.kind {
        ExprKind::Literal(_) | ExprKind::Name(_) => {}
        ExprKind::Unary { operand, .. } | ExprKind::Member { object: operand, .. } => {
            visitor.visit_expr(operand);
        }
        ExprKind::Binary { left, right, .. } | ExprKind::Index { sequence: left, index: right } => {
            visitor.visit_expr(left);
            visitor.visit_expr(right);
        }
        ExprKind::Conditional { condition, then, otherwise } => {
            visitor.visit_expr(then);
            visitor.visit_expr(condition);
            visitor.visit_expr(otherwise);
        }
        ExprKind::List(items) | ExprKind::Call { args: items, .. } => {
            items.iter().for_each(|item| visitor.visit_expr(item));
        }
        ExprKind::MethodCall { object, args, .. } => {
            visitor.visit_expr(object);
            args.iter().for_each(|arg| visitor.visit_expr(arg));
        }
    }
}

/// Whether `expr` or any expression within it passes `test`.
pub fn any_expr(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    struct Search<Test> {
        test: Test,
        found: bool,
    }
    impl<Test: Fn(&Expr) -> bool> Visitor<'_> for Search<Test> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.found = self.found || (self.test)(expr);
            if !self.found {
                walk_expr(self, expr);
            }
        }
    }
    let mut search = Search { test, found: false };
    search.visit_expr(expr);
    search.found
}
