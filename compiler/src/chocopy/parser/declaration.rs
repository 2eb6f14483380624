//! Bodies, and the declarations that open them.

use rvkit_source::{Diagnostic, Span};

use super::{Parsed, Parser, Reported};
use crate::chocopy::ast::{
    Annotation, AnnotationKind, ClassDef, Declaration, Expr, ExprKind, FuncDef, ScopeDecl, Stmt,
    StmtKind, TypedVar, VarDef,
};
use crate::chocopy::lexer::string_value;
use crate::chocopy::token::TokenKind;
use crate::chocopy::types::Type;

/// What a run of lines belongs to, which decides what may stand there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Program,
    Class,
    Function,
    Block,
    /// The block under a line with a syntax error, where any declaration or statement is accepted.
    Unknown,
}

#[derive(Default)]
pub(super) struct Body {
    pub declarations: Vec<Declaration>,
    pub statements: Vec<Stmt>,
    /// Whether a line was dropped for an error.
    damaged: bool,
}

impl Parser<'_> {
    /// `declaration* stmt*`, up to the end of the enclosing block.
    pub(super) fn body(&mut self, context: Context) -> Body {
        let mut body = Body::default();
        while !matches!(self.peek(), TokenKind::Dedent | TokenKind::End) {
            self.open_brackets = 0;
            if self.peek() == TokenKind::Indent {
                let error = Diagnostic::error(self.token().span, "unexpected indentation");
                self.report(error.label("no `:` on the line before opens a block"));
                self.indented(Context::Unknown);
                body.damaged = true;
            } else if self.item(context, &mut body).is_err() {
                self.skip_line();
                self.indented(Context::Unknown);
                body.damaged = true;
            }
        }
        body
    }

    /// `: NEWLINE INDENT body DEDENT`
    pub(super) fn suite(&mut self, context: Context) -> Parsed<Body> {
        if self.peek() == TokenKind::Newline {
            let end = self.token().span;
            return Err(self.unexpected_with("`:`", |error| error.fix(end, ":", "add it")));
        }
        let colon = self.expect(TokenKind::Colon, "`:`")?;
        if self.eat(TokenKind::Newline).is_none() {
            let help = "a block starts on a new line, indented";
            return Err(self.unexpected_with("the end of the line", |error| error.help(help)));
        }
        Ok(self.indented(context).unwrap_or_else(|| {
            let error = Diagnostic::error(colon, "expected an indented block after this line");
            self.report(error.help("write `pass` for a block that does nothing"));
            Body { damaged: true, ..Body::default() }
        }))
    }

    /// `INDENT body DEDENT`, if there is one.
    fn indented(&mut self, context: Context) -> Option<Body> {
        self.eat(TokenKind::Indent)?;
        let body = self.nested(|parser| Ok(parser.body(context)));
        self.skip_blocks(1);
        Some(body.unwrap_or(Body { damaged: true, ..Body::default() }))
    }

    fn item(&mut self, context: Context, body: &mut Body) -> Parsed<()> {
        let declaration = match (self.peek(), self.peek_second()) {
            (TokenKind::Def, _) => Declaration::Function(self.function()?),
            (TokenKind::Class, _) => Declaration::Class(self.class()?),
            (TokenKind::Global, _) => Declaration::Global(self.scope_declaration()?),
            (TokenKind::Nonlocal, _) => Declaration::Nonlocal(self.scope_declaration()?),
            (TokenKind::Identifier, TokenKind::Colon) => Declaration::Variable(self.variable()?),
            // Its `if` may be a line that was dropped for an error, so add no second message.
            (TokenKind::Elif | TokenKind::Else, _) if body.damaged => return Err(Reported),
            _ => {
                body.statements.push(self.statement()?);
                return Ok(());
            }
        };
        let place = declaration.name().span;
        let misplaced = match (&declaration, context) {
            (_, Context::Unknown) => None,
            (_, Context::Block) => Some("a declaration cannot be inside `if`, `while` or `for`"),
            (Declaration::Class(_), Context::Class | Context::Function) => {
                Some("a class can be defined only at the top level")
            }
            (
                Declaration::Global(_) | Declaration::Nonlocal(_),
                Context::Program | Context::Class,
            ) => Some("`global` and `nonlocal` belong inside a function"),
            _ => None,
        };
        if let Some(message) = misplaced {
            self.report(Diagnostic::error(place, message));
        } else if let (Context::Program | Context::Function, [first, ..]) =
            (context, &body.statements[..])
        {
            let error = Diagnostic::error(place, "a declaration cannot follow a statement");
            let first = Span { end: first.span.start + 1, ..first.span };
            self.report(error.related(first, "move it above the first statement"));
        }
        body.declarations.push(declaration);
        Ok(())
    }

    /// `class ID ( ID ) : NEWLINE INDENT (pass NEWLINE | (var_def | func_def)+) DEDENT`
    fn class(&mut self) -> Parsed<ClassDef> {
        let keyword = self.advance();
        let name = self.name("a name")?;
        if self.peek() == TokenKind::Colon {
            let place = Span { start: name.span.end, ..name.span };
            let fix = |error: Diagnostic| error.fix(place, "(object)", "name a superclass");
            return Err(self.unexpected_with("`(`", fix));
        }
        self.expect(TokenKind::OpenParen, "`(`")?;
        let superclass = self.name("a superclass")?;
        self.expect(TokenKind::CloseParen, "`)`")?;
        let Body { declarations, statements, .. } = self.suite(Context::Class)?;
        let only_pass = declarations.is_empty()
            && matches!(statements[..], [Stmt { kind: StmtKind::Pass, .. }]);
        for statement in statements.iter().filter(|_| !only_pass) {
            let message = "a class holds attributes and methods, or else `pass` alone";
            self.report(Diagnostic::error(statement.span, message));
        }
        Ok(ClassDef { name, superclass, declarations, span: keyword.to(self.last) })
    }

    /// `def ID ( [typed_var [, typed_var]*] ) [-> type] : NEWLINE INDENT declaration* stmt+ DEDENT`
    fn function(&mut self) -> Parsed<FuncDef> {
        let keyword = self.advance();
        let name = self.name("a name")?;
        self.expect(TokenKind::OpenParen, "`(`")?;
        let params = self.separated(TokenKind::CloseParen, Self::typed_var)?;
        let returns = self.eat(TokenKind::Arrow).map(|_| self.annotation()).transpose()?;
        let Body { declarations, statements: body, damaged } = self.suite(Context::Function)?;
        if body.is_empty() && !damaged {
            let error = Diagnostic::error(name.span, format!("`{}` has no statements", name.text));
            self.report(error.help("add `pass` after its declarations"));
        }
        Ok(FuncDef { name, params, returns, declarations, body, span: keyword.to(self.last) })
    }

    /// `(global | nonlocal) ID NEWLINE`
    fn scope_declaration(&mut self) -> Parsed<ScopeDecl> {
        let keyword = self.advance();
        let name = self.name("a name")?;
        self.end_of_line()?;
        Ok(ScopeDecl { span: keyword.to(name.span), name })
    }

    /// `typed_var = literal NEWLINE`
    fn variable(&mut self) -> Parsed<VarDef> {
        const RULE: &str = "a variable starts as a literal; assign other values in a statement";
        let var = self.typed_var()?;
        if self.eat(TokenKind::Assign).is_none() {
            return Err(self.unexpected_with("`=` and a first value", |error| error.note(RULE)));
        }
        let span = self.token().span;
        let Some(literal) = self.literal() else {
            return Err(self.unexpected_with("a literal", |error| error.note(RULE)));
        };
        if self.eat(TokenKind::Newline).is_none() {
            return Err(self.unexpected_with("the end of the line", |error| error.note(RULE)));
        }
        let value = Expr { kind: ExprKind::Literal(literal), span, ty: Type::UNKNOWN };
        Ok(VarDef { span: var.name.span.to(span), var, value })
    }

    /// `ID : type`
    fn typed_var(&mut self) -> Parsed<TypedVar> {
        let name = self.name("a name")?;
        self.expect(TokenKind::Colon, "`:` and a type")?;
        Ok(TypedVar { name, annotation: self.annotation()? })
    }

    /// `ID | IDSTRING | [ type ]`
    fn annotation(&mut self) -> Parsed<Annotation> {
        let start = self.token().span;
        let kind = match self.peek() {
            TokenKind::Identifier if self.peek_second() == TokenKind::OpenBracket => {
                let error = Diagnostic::error(start, "a list type is only its brackets");
                return Err(self.report(error.fix(start, "", "remove the name")));
            }
            TokenKind::Identifier => {
                AnnotationKind::Class { name: self.name("a type")?.text, quoted: false }
            }
            TokenKind::String => {
                let name = string_value(&self.text[start.range()]);
                if !is_identifier(&name) {
                    let error = Diagnostic::error(start, "only a class's name may be quoted");
                    return Err(self.report(error));
                }
                self.advance();
                AnnotationKind::Class { name, quoted: true }
            }
            TokenKind::OpenBracket => {
                self.advance();
                let element = self.nested(Self::annotation)?;
                self.expect(TokenKind::CloseBracket, "`]`")?;
                AnnotationKind::List(Box::new(element))
            }
            TokenKind::None => {
                let help = "a function that returns nothing has no `->`";
                return Err(self.unexpected_with("a type", |error| error.help(help)));
            }
            _ => return Err(self.unexpected("a type")),
        };
        Ok(Annotation { kind, span: start.to(self.last) })
    }
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
