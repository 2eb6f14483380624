//! The tree as JSON, in the schema of Berkeley's CS 164.
//!
//! The text is written as the tree is walked, on one line: an `elif` chain nests a level an arm,
//! so neither a tree of values nor indentation would stay in proportion to the source.

use std::fmt::{Display, Write};

use rvkit_source::{SourceMap, Span};

use super::ast::{
    Annotation, AnnotationKind, Declaration, ElseArm, Expr, ExprKind, IfArm, Literal, Name,
    Program, Stmt, StmtKind, TypedVar,
};
use super::symbols::Symbols;
use super::types::Type;
use crate::frontend::token_position;

/// A program as JSON; with `symbols`, every expression has its `inferredType`.
pub fn to_json(sources: &SourceMap, program: &Program, symbols: Option<&Symbols>) -> String {
    let mut json = Json { sources, symbols, text: String::new() };
    json.open("Program", program.span);
    json.field("declarations").list(&program.declarations, Json::declaration);
    json.field("statements").block(&program.statements);
    json.text += r#","errors":{"kind":"Errors","location":[0,0,0,0],"errors":[]}}"#;
    json.text + "\n"
}

struct Json<'a> {
    sources: &'a SourceMap,
    symbols: Option<&'a Symbols>,
    text: String,
}

impl Json<'_> {
    fn declaration(&mut self, declaration: &Declaration) {
        match declaration {
            Declaration::Variable(def) => {
                self.open("VarDef", def.span);
                self.field("var").typed_var(&def.var);
                self.field("value").expr(&def.value);
            }
            Declaration::Function(def) => {
                self.open("FuncDef", def.span);
                self.field("name").name(&def.name);
                self.field("params").list(&def.params, Self::typed_var);
                let kind = AnnotationKind::Class { name: "<None>".into(), quoted: false };
                let implied = Annotation { kind, span: def.name.span };
                self.field("returnType").annotation(def.returns.as_ref().unwrap_or(&implied));
                self.field("declarations").list(&def.declarations, Self::declaration);
                self.field("statements").block(&def.body);
            }
            Declaration::Class(def) => {
                self.open("ClassDef", def.span);
                self.field("name").name(&def.name);
                self.field("superClass").name(&def.superclass);
                self.field("declarations").list(&def.declarations, Self::declaration);
            }
            Declaration::Global(decl) => {
                self.open("GlobalDecl", decl.span).field("variable").name(&decl.name);
            }
            Declaration::Nonlocal(decl) => {
                self.open("NonLocalDecl", decl.span).field("variable").name(&decl.name);
            }
        }
        self.close();
    }

    fn typed_var(&mut self, var: &TypedVar) {
        self.open("TypedVar", var.span());
        self.field("identifier").name(&var.name);
        self.field("type").annotation(&var.annotation);
        self.close();
    }

    fn annotation(&mut self, annotation: &Annotation) {
        match &annotation.kind {
            AnnotationKind::Class { name, .. } => {
                self.open("ClassType", annotation.span).field("className").string(name);
            }
            AnnotationKind::List(element) => {
                self.open("ListType", annotation.span).field("elementType").annotation(element);
            }
        }
        self.close();
    }

    /// The schema has no node for `pass`.
    fn block(&mut self, block: &[Stmt]) {
        self.list(block.iter().filter(|stmt| stmt.kind != StmtKind::Pass), Self::stmt);
    }

    fn stmt(&mut self, Stmt { kind, span }: &Stmt) {
        match kind {
            StmtKind::Pass => return,
            StmtKind::If { arms, otherwise } => return self.arms(*span, arms, otherwise.as_ref()),
            StmtKind::Expr(expr) => self.open("ExprStmt", *span).field("expr").expr(expr),
            StmtKind::Return(value) => {
                self.open("ReturnStmt", *span).field("value");
                match value {
                    Some(value) => self.expr(value),
                    None => self.text += "null",
                }
            }
            StmtKind::Assign { targets, value } => {
                self.open("AssignStmt", *span).field("targets").list(targets, Self::expr);
                self.field("value").expr(value);
            }
            StmtKind::While { condition, body } => {
                self.open("WhileStmt", *span).field("condition").expr(condition);
                self.field("body").block(body);
            }
            StmtKind::For { variable, iterable, body } => {
                self.open("ForStmt", *span).field("identifier").expr(variable);
                self.field("iterable").expr(iterable);
                self.field("body").block(body);
            }
        }
        self.close();
    }

    /// Each `elif` is an `IfStmt` alone in the `elseBody` of the arm before.
    fn arms(&mut self, span: Span, arms: &[IfArm], otherwise: Option<&ElseArm>) {
        for (index, arm) in arms.iter().enumerate() {
            self.text += if index == 0 { "" } else { "[" };
            self.open("IfStmt", Span { start: arm.keyword.start, ..span });
            self.field("condition").expr(&arm.condition);
            self.field("thenBody").block(&arm.body);
            self.field("elseBody");
        }
        self.block(otherwise.map_or(&[], |otherwise| &otherwise.body));
        self.text += &"}]".repeat(arms.len() - 1);
        self.close();
    }

    fn expr(&mut self, expr: &Expr) {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Literal(Literal::None) => _ = self.open("NoneLiteral", span),
            ExprKind::Literal(Literal::Bool(value)) => {
                self.open("BooleanLiteral", span).field("value").text += &value.to_string();
            }
            ExprKind::Literal(Literal::Int(value)) => {
                self.open("IntegerLiteral", span).field("value").text += &value.to_string();
            }
            ExprKind::Literal(Literal::Str(value)) => {
                let escaped = serde_json::Value::from(value.as_str()).to_string();
                self.open("StringLiteral", span).field("value").text += &escaped;
            }
            ExprKind::Name(name) => self.open("Identifier", span).field("name").string(&name.text),
            ExprKind::List(elements) => {
                self.open("ListExpr", span).field("elements").list(elements, Self::expr);
            }
            ExprKind::Unary { op, operand } => {
                self.open("UnaryExpr", span).field("operator").string(op.symbol());
                self.field("operand").expr(operand);
            }
            ExprKind::Binary { op, left, right } => {
                self.open("BinaryExpr", span).field("left").expr(left);
                self.field("operator").string(op.symbol());
                self.field("right").expr(right);
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.open("IfExpr", span).field("condition").expr(condition);
                self.field("thenExpr").expr(then);
                self.field("elseExpr").expr(otherwise);
            }
            ExprKind::Index { sequence, index } => {
                self.open("IndexExpr", span).field("list").expr(sequence);
                self.field("index").expr(index);
            }
            ExprKind::Member { object, member } => self.open_member(object, member),
            ExprKind::Call { callee, args } => {
                self.open("CallExpr", span).field("function");
                self.open("Identifier", callee.span).field("name").string(&callee.text);
                self.close_callee(callee);
                self.field("args").list(args, Self::expr);
            }
            ExprKind::MethodCall { object, method, args } => {
                self.open("MethodCallExpr", span).field("method").open_member(object, method);
                self.close_callee(method);
                self.field("args").list(args, Self::expr);
            }
        }
        if let Some(symbols) = self.symbols {
            self.field("inferredType").value_type(symbols, expr.ty);
        }
        self.close();
    }

    fn open_member(&mut self, object: &Expr, member: &Name) {
        self.open("MemberExpr", object.span.to(member.span)).field("object").expr(object);
        self.field("member").name(member);
    }

    fn close_callee(&mut self, callee: &Name) {
        if let (Some(symbols), Some(function)) = (self.symbols, callee.function()) {
            self.field("inferredType").text += r#"{"kind":"FuncType""#;
            let params = &symbols[function].params;
            self.field("parameters").list(params, |json, &ty| json.value_type(symbols, ty));
            self.field("returnType").value_type(symbols, symbols[function].returns);
            self.close();
        }
        self.close();
    }

    fn value_type(&mut self, symbols: &Symbols, ty: Type) {
        if let Some(element) = ty.element() {
            self.text += r#"{"kind":"ListValueType""#;
            self.field("elementType").value_type(symbols, element);
        } else {
            self.text += r#"{"kind":"ClassValueType""#;
            self.field("className").string(symbols.type_name(ty));
        }
        self.close();
    }

    fn name(&mut self, name: &Name) {
        self.open("Identifier", name.span).field("name").string(&name.text);
        self.close();
    }

    /// Starts a node. Its location is the line and column of its first and last characters.
    fn open(&mut self, kind: &str, span: Span) -> &mut Self {
        let file = &self.sources[span.file];
        let first = token_position(file, span.start);
        let last = token_position(file, span.end.saturating_sub(1));
        self.text.extend([r#"{"kind":""#, kind, r#"","location":"#]);
        _ = write!(self.text, "[{},{},{},{}]", first.line, first.column, last.line, last.column);
        self
    }

    fn field(&mut self, name: &str) -> &mut Self {
        self.text.extend([",\"", name, "\":"]);
        self
    }

    fn close(&mut self) {
        self.text.push('}');
    }

    /// A name or an operator, in which nothing needs an escape.
    fn string(&mut self, text: impl Display) {
        _ = write!(self.text, "\"{text}\"");
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, each: impl Fn(&mut Self, T)) {
        self.text.push('[');
        for (index, item) in items.into_iter().enumerate() {
            self.text += if index == 0 { "" } else { "," };
            each(self, item);
        }
        self.text.push(']');
    }
}
