//! Writes a tree, and the list of its errors.
//!
//! The text is written as the tree is walked, on one line: an `elif` chain nests a level an arm,
//! so neither a tree of values nor indentation would stay in proportion to the source.

use std::fmt::{Display, Write};

use rustc_hash::FxHashMap;
use rvkit_source::{SourceFile, Span};

use super::location::{HasBlocks, Location};
use crate::chocopy::ast::{
    Annotation, AnnotationKind, Declaration, ElseArm, Expr, ExprKind, FuncDef, IfArm, Literal,
    Name, Program, Stmt, StmtKind, TypedVar,
};
use crate::chocopy::symbols::Symbols;
use crate::chocopy::types::Type;

/// An entry of the list of errors.
pub struct Error {
    /// That of the node at fault, or of the token for a syntax error.
    pub span: Span,
    pub message: String,
    pub is_syntax: bool,
    /// The location of its node, once that has been written.
    pub location: Option<Location>,
}

impl Error {
    pub fn on(span: Span, message: String) -> Error {
        Error { span, message, is_syntax: false, location: None }
    }
}

/// A program as JSON; with `symbols`, expressions have their `inferredType`. `given` has the
/// locations of an imported tree, in order; a node beyond those gets its place in the source.
pub fn program(
    file: &SourceFile,
    program: &Program,
    symbols: Option<&Symbols>,
    errors: Vec<Error>,
    given: &[Location],
) -> String {
    let on_nodes = errors.iter().enumerate().filter(|(_, error)| !error.is_syntax);
    let faulty = on_nodes.map(|(index, error)| (error.span, index)).collect();
    let mut json = Json { file, symbols, given: given.iter(), errors, faulty, text: String::new() };
    json.open_at("Program", None, Location::of_program(file, program));
    json.field("declarations").list(&program.declarations, Json::declaration);
    json.field("statements").block(&program.statements);
    json.field("errors").head("Errors", Location::default());
    let errors = std::mem::take(&mut json.errors);
    json.field("errors").list(errors, Json::error);
    json.text + "}}\n"
}

struct Json<'a> {
    file: &'a SourceFile,
    symbols: Option<&'a Symbols>,
    given: std::slice::Iter<'a, Location>,
    errors: Vec<Error>,
    /// For the span of each node that is in error and not yet written, the index of the error.
    faulty: FxHashMap<Span, usize>,
    text: String,
}

impl Json<'_> {
    fn error(&mut self, Error { span, message, is_syntax, location }: Error) {
        self.head("CompilerError", location.unwrap_or(Location::of(self.file, span)));
        self.field("message").quoted(&message);
        if is_syntax {
            self.field("syntax").text += "true";
        }
        self.close();
    }

    fn declaration(&mut self, declaration: &Declaration) {
        match declaration {
            Declaration::Variable(def) => {
                self.open("VarDef", def.span);
                self.field("var").typed_var(&def.var);
                self.field("value").expr(&def.value);
            }
            Declaration::Function(def) => {
                self.open_block("FuncDef", def.span, def.body.closed_blocks());
                self.field("name").name(&def.name);
                self.field("params").list(&def.params, Self::typed_var);
                let kind = AnnotationKind::Class { name: "<None>".into(), quoted: false };
                let implied = Annotation { kind, span: self.colon_of(def) };
                self.field("returnType").annotation(def.returns.as_ref().unwrap_or(&implied));
                self.field("declarations").list(&def.declarations, Self::declaration);
                self.field("statements").block(&def.body);
            }
            Declaration::Class(def) => {
                self.open_block("ClassDef", def.span, def.declarations.closed_blocks());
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

    /// The `:` that ends a function's first line, if it has no return type.
    fn colon_of(&self, def: &FuncDef) -> Span {
        let last = def.params.last().map_or(def.name.span, TypedVar::span);
        let rest = &self.file.bytes()[last.end as usize..];
        let start = last.end + rest.iter().position(|&byte| byte == b':').unwrap_or(0) as u32;
        Span { start, end: start + 1, ..last }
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

    fn stmt(&mut self, stmt: &Stmt) {
        let span = &stmt.span;
        match &stmt.kind {
            StmtKind::Pass => return,
            StmtKind::If { arms, otherwise } => return self.arms(stmt, arms, otherwise.as_ref()),
            StmtKind::Expr(expr) => {
                // The statement and its expression have one span. An error there belongs on the
                // expression.
                self.open_at("ExprStmt", None, Location::of(self.file, *span));
                self.field("expr").expr(expr);
            }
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
                self.open_block("WhileStmt", *span, stmt.closed_blocks())
                    .field("condition")
                    .expr(condition);
                self.field("body").block(body);
            }
            StmtKind::For { variable, iterable, body } => {
                self.open_block("ForStmt", *span, stmt.closed_blocks())
                    .field("identifier")
                    .expr(variable);
                self.field("iterable").expr(iterable);
                self.field("body").block(body);
            }
        }
        self.close();
    }

    /// Each `elif` is an `IfStmt` alone in the `elseBody` of the arm before.
    fn arms(&mut self, stmt: &Stmt, arms: &[IfArm], otherwise: Option<&ElseArm>) {
        let Location([.., last_line, last_column]) =
            Location::closing(self.file, stmt.span, stmt.closed_blocks());
        for (index, arm) in arms.iter().enumerate() {
            self.text += if index == 0 { "" } else { "[" };
            let Location([line, column, ..]) = Location::of(self.file, arm.keyword);
            let location = Location([line, column, last_line, last_column]);
            self.open_at("IfStmt", Some(arm.span_in(stmt.span)), location);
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
                self.open("StringLiteral", span).field("value").quoted(value);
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
            ExprKind::Member { object, member } => self.open_member(span, object, member),
            ExprKind::Call { callee, args } => {
                self.open("CallExpr", span).field("function");
                self.open("Identifier", callee.span).field("name").string(&callee.text);
                self.close_callee(callee);
                self.field("args").list(args, Self::expr);
            }
            ExprKind::MethodCall { object, method, args } => {
                self.open("MethodCallExpr", span).field("method").open_member(span, object, method);
                self.close_callee(method);
                self.field("args").list(args, Self::expr);
            }
        }
        if let Some(symbols) = self.symbols.filter(|_| expr.ty != Type::UNKNOWN) {
            self.field("inferredType").value_type(symbols, expr.ty);
        }
        self.close();
    }

    fn open_member(&mut self, whole: Span, object: &Expr, member: &Name) {
        self.open("MemberExpr", Span { end: member.span.end, ..whole })
            .field("object")
            .expr(object);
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

    /// Starts a node that lies within one line.
    fn open(&mut self, kind: &str, span: Span) -> &mut Self {
        self.open_at(kind, Some(span), Location::of(self.file, span))
    }

    /// Starts a node that ends where so many `blocks` close.
    fn open_block(&mut self, kind: &str, span: Span, blocks: u32) -> &mut Self {
        self.open_at(kind, Some(span), Location::closing(self.file, span, blocks))
    }

    /// Starts a node, with the message of any error that is on `span`.
    fn open_at(&mut self, kind: &str, span: Option<Span>, location: Location) -> &mut Self {
        let location = self.given.next().copied().unwrap_or(location);
        self.head(kind, location);
        if let Some(index) = span.and_then(|span| self.faulty.remove(&span)) {
            self.errors[index].location = Some(location);
            let message = self.errors[index].message.clone();
            self.field("errorMsg").quoted(&message);
        }
        self
    }

    fn head(&mut self, kind: &str, location: Location) {
        _ = write!(self.text, r#"{{"kind":"{kind}","location":{location}"#);
    }

    fn quoted(&mut self, text: &str) {
        _ = write!(self.text, "{}", serde_json::Value::from(text));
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
