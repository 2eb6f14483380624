//! The program, its variables and its routines.

use rvkit_source::Diagnostic;

use super::{Parsed, Parser, T, starts_declaration, starts_statement, starts_variables};
use crate::smpl::ast::{Name, Program, Routine, Statement, Variable};

/// The most dimensions that an array may have.
const MAX_DIMENSIONS: usize = 32;

impl Parser<'_> {
    /// `program = "main" { variables } { routine } "{" statements "}" "."`
    pub(super) fn program(&mut self) -> Program {
        let start = self.span();
        if self.expect(T::Main).is_err() {
            self.skip_to(starts_declaration);
        }
        let mut globals = Vec::new();
        self.declarations(&mut globals);
        let mut routines = Vec::new();
        while self.peek().starts_routine() {
            routines.extend(self.routine().ok());
            if starts_variables(self.peek()) {
                self.report(Diagnostic::error(self.span(), "variables come before routines"));
                self.declarations(&mut globals);
            }
        }
        let body_start = self.span();
        let body = self.braces(Self::statements);
        let body_span = self.since(body_start);
        if self.expect(T::Period).is_ok() && self.peek() != T::End {
            self.expected("nothing after the final `.`");
        }
        Program { globals, routines, body, body_span, span: self.since(start) }
    }

    /// `{ variables }`
    fn declarations(&mut self, into: &mut Vec<Variable>) {
        loop {
            if starts_variables(self.peek()) {
                if self.variables(into).is_ok() {
                    continue;
                }
            } else if starts_declaration(self.peek()) || starts_statement(self.peek()) {
                return;
            } else {
                self.expected("a declaration or `{`");
            }
            self.skip_to(starts_declaration);
            if self.peek() == T::End {
                return;
            }
        }
    }

    /// `variables = ( "var" | "array" size { size } ) name { "," name } ";"`
    fn variables(&mut self, into: &mut Vec<Variable>) -> Parsed<()> {
        let mut dimensions = Vec::new();
        if self.advance().kind == T::Array {
            dimensions.push(self.size()?);
            while self.peek() == T::OpenBracket {
                if dimensions.len() == MAX_DIMENSIONS {
                    let message = format!("an array has at most {MAX_DIMENSIONS} dimensions");
                    return Err(self.report(Diagnostic::error(self.span(), message)));
                }
                dimensions.push(self.size()?);
            }
        }
        let names = self.list(Self::name)?;
        into.extend(
            names.into_iter().map(|name| Variable { name, dimensions: dimensions.clone() }),
        );
        self.expect(T::Semicolon)
    }

    /// `size = "[" number "]"`
    fn size(&mut self) -> Parsed<u32> {
        self.expect(T::OpenBracket)?;
        let size = self.number()?;
        self.expect(T::CloseBracket)?;
        Ok(size.cast_unsigned())
    }

    /// `routine = heading { variables } "{" [ statements ] "}" ";"`
    fn routine(&mut self) -> Parsed<Routine> {
        let (start, returns_value) = (self.span(), self.peek() == T::Function);
        let mut variables = Vec::new();
        let name = self.heading(&mut variables);
        if name.is_err() {
            self.skip_to(starts_declaration);
        }
        let parameter_count = variables.len();
        self.declarations(&mut variables);
        let body = self.braces(|parser| match parser.peek() {
            T::CloseBrace => Vec::new(),
            _ => parser.statements(),
        });
        let span = self.since(start);
        self.expect(T::Semicolon)?;
        Ok(Routine { name: name?, returns_value, variables, parameter_count, body, span })
    }

    /// `heading = ( [ "void" ] "function" | "procedure" ) name [ "(" [ names ] ")" ] ";"`
    fn heading(&mut self, parameters: &mut Vec<Variable>) -> Parsed<Name> {
        if self.advance().kind == T::Void {
            self.expect(T::Function)?;
        }
        let name = self.name()?;
        let names = self.optional_parentheses(Self::name)?;
        parameters.extend(names.into_iter().map(|name| Variable { name, dimensions: Vec::new() }));
        self.expect(T::Semicolon)?;
        Ok(name)
    }

    /// `"{" body "}"`
    fn braces(&mut self, body: impl FnOnce(&mut Self) -> Vec<Statement>) -> Vec<Statement> {
        self.require(T::OpenBrace);
        let statements = body(self);
        if self.expect(T::CloseBrace).is_err() {
            self.skip_to(|kind| matches!(kind, T::CloseBrace | T::Period) || kind.starts_routine());
            self.accept(T::CloseBrace);
        }
        statements
    }
}
