//! Recursive descent over the union of the course's two grammars.
//!
//! After an error the parser skips to the next statement or declaration, and stays quiet until it
//! has accepted a few tokens again.

use rvkit_asm::diagnostic::Diagnostic;
use rvkit_asm::source::{FileId, SourceMap, Span};

use super::ast::{
    Call, Condition, Expression, ExpressionKind, Name, Operator, Place, Program, Routine,
    Statement, StatementKind, Variable,
};
use super::lex::{Token, TokenKind as T, tokenize};

/// How deeply statements, parentheses, indices and calls may nest, all counted together.
pub const MAX_NESTING: usize = 200;

/// The most dimensions that an array may have.
pub const MAX_DIMENSIONS: usize = 32;

/// The tree of `file` with its names unresolved, or every syntax error in it.
pub fn parse(sources: &SourceMap, file: FileId) -> Result<Program, Vec<Diagnostic>> {
    let (mut tokens, errors) = tokenize(sources, file);
    tokens.retain(|token| token.kind != T::Comment);
    let mut parser = Parser { sources, tokens, next: 0, depth: 0, quiet_until: 0, errors };
    let program = parser.program();
    if parser.errors.is_empty() {
        return Ok(program);
    }
    parser.errors.sort_by_key(|error| error.span);
    Err(parser.errors)
}

/// A syntax error that has been dealt with.
struct Reported;

type Parsed<Node> = Result<Node, Reported>;

struct Parser<'a> {
    sources: &'a SourceMap,
    tokens: Vec<Token>,
    next: usize,
    depth: usize,
    /// An error before the token of this index is taken to follow from an earlier one.
    quiet_until: usize,
    errors: Vec<Diagnostic>,
}

impl Parser<'_> {
    /// `program = "main" { variables } { routine } "{" statements "}" "."`
    fn program(&mut self) -> Program {
        let start = self.span();
        if self.expect(T::Main).is_err() {
            self.skip_to(starts_declaration);
        }
        let mut globals = Vec::new();
        self.declarations(&mut globals);
        let mut routines = Vec::new();
        while starts_routine(self.peek()) {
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
            self.skip_to(|kind| matches!(kind, T::CloseBrace | T::Period) || starts_routine(kind));
            self.accept(T::CloseBrace);
        }
        statements
    }

    /// `statements = statement { ";" statement } [ ";" ]`
    fn statements(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        loop {
            match self.nested(Self::statement) {
                Ok(statement) => statements.push(statement),
                // `call` is no place to resume, as it may stand inside the faulty expression.
                Err(Reported) => self.skip_to(|kind| {
                    let opens = starts_statement(kind) && kind != T::Call;
                    kind == T::Semicolon || opens || ends_statements(kind)
                }),
            }
            let separated = self.accept(T::Semicolon);
            if ends_statements(self.peek()) {
                return statements;
            }
            if !separated {
                self.require(T::Semicolon);
            }
        }
    }

    /// ```text
    /// statement = "let" place "<-" sum | call | "return" [ sum ]
    ///           | "if" condition "then" statements [ "else" statements ] "fi"
    ///           | "while" condition "do" statements "od"
    /// ```
    fn statement(&mut self) -> Parsed<Statement> {
        let start = self.span();
        let kind = if self.accept(T::Let) {
            self.assignment()?
        } else if self.peek() == T::Call {
            StatementKind::Call(self.call()?)
        } else if self.accept(T::If) {
            let condition = self.condition_before(T::Then);
            let then_body = self.statements();
            let else_body = if self.accept(T::Else) { self.statements() } else { Vec::new() };
            self.close(T::Fi, start)?;
            StatementKind::If { condition: condition?, then_body, else_body }
        } else if self.accept(T::While) {
            let condition = self.condition_before(T::Do);
            let body = self.statements();
            self.close(T::Od, start)?;
            StatementKind::While { condition: condition?, body }
        } else if self.accept(T::Return) {
            let bare = self.peek() == T::Semicolon || ends_statements(self.peek());
            StatementKind::Return(if bare { None } else { Some(self.sum()?) })
        } else {
            return Err(self.not_a_statement());
        };
        Ok(Statement { kind, span: self.since(start) })
    }

    fn assignment(&mut self) -> Parsed<StatementKind> {
        let place = self.place()?;
        if matches!(self.sources.slice(self.span()), b"=" | b":=") {
            let error = self.mismatch("`<-`").fix(self.span(), "<-", "assign with `<-`");
            return Err(self.report(error));
        }
        self.expect(T::Arrow)?;
        Ok(StatementKind::Let { place, value: self.sum()? })
    }

    fn not_a_statement(&mut self) -> Reported {
        let (error, span) = (self.mismatch("a statement"), self.span());
        let before = Span { end: span.start, ..span };
        let following = self.tokens.get(self.next + 1).map(|token| token.kind);
        self.report(match (self.peek(), following) {
            (T::Name, Some(T::OpenParen)) => error.fix(before, "call ", "start a call with `call`"),
            (T::Name, Some(T::Arrow | T::OpenBracket | T::Stray)) => {
                error.fix(before, "let ", "start an assignment with `let`")
            }
            (T::Var | T::Array, _) => error.help("declare variables before the `{`"),
            _ => error,
        })
    }

    /// A condition and the `then` or `do` after it, where parsing resumes in any case.
    fn condition_before(&mut self, keyword: T) -> Parsed<Condition> {
        let condition = self.condition();
        if condition.is_err() || self.expect(keyword).is_err() {
            self.skip_to(|kind| {
                matches!(kind, T::Then | T::Do) || starts_statement(kind) || ends_statements(kind)
            });
            if matches!(self.peek(), T::Then | T::Do) {
                self.advance();
            }
        }
        condition
    }

    /// The `fi` or `od` of the statement that starts at `opener`.
    fn close(&mut self, keyword: T, opener: Span) -> Parsed<()> {
        if self.accept(keyword) {
            return Ok(());
        }
        let error = self.mismatch(&quoted(keyword)).related(opener, "this is not closed");
        Err(self.report(error))
    }

    /// `condition = sum ( "==" | "!=" | "<" | "<=" | ">" | ">=" ) sum`
    fn condition(&mut self) -> Parsed<Condition> {
        let left = self.sum()?;
        let T::Relation(relation) = self.peek() else {
            return Err(self.expected("`==`, `!=`, `<`, `<=`, `>` or `>=`"));
        };
        self.advance();
        Ok(Condition { left, relation, right: self.sum()? })
    }

    /// `sum = product { ( "+" | "-" ) product }`
    fn sum(&mut self) -> Parsed<Expression> {
        self.nested(|parser| parser.chain([Operator::Add, Operator::Subtract], Self::product))
    }

    /// `product = atom { ( "*" | "/" ) atom }`
    fn product(&mut self) -> Parsed<Expression> {
        self.chain([Operator::Multiply, Operator::Divide], Self::atom)
    }

    fn chain(
        &mut self,
        operators: [Operator; 2],
        operand: fn(&mut Self) -> Parsed<Expression>,
    ) -> Parsed<Expression> {
        let start = self.span();
        let first = operand(self)?;
        let mut rest = Vec::new();
        while let T::Operator(operator) = self.peek()
            && operators.contains(&operator)
        {
            self.advance();
            rest.push((operator, operand(self)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        let kind = ExpressionKind::Chain { first: Box::new(first), rest };
        Ok(Expression { kind, span: self.since(start) })
    }

    /// `atom = place | number | "(" sum ")" | call`
    fn atom(&mut self) -> Parsed<Expression> {
        let start = self.span();
        let kind = match self.peek() {
            T::Name => ExpressionKind::Place(self.place()?),
            T::Number => ExpressionKind::Number(self.number()?),
            T::Call => ExpressionKind::Call(self.call()?),
            T::OpenParen => {
                self.advance();
                let inner = self.sum()?;
                self.expect(T::CloseParen)?;
                inner.kind
            }
            T::Operator(Operator::Subtract) => {
                let error = self.mismatch("a value").help("there is no unary minus: write `0 - x`");
                return Err(self.report(error));
            }
            _ => return Err(self.expected("a value")),
        };
        Ok(Expression { kind, span: self.since(start) })
    }

    /// `place = name { "[" sum "]" }`
    fn place(&mut self) -> Parsed<Place> {
        let name = self.name()?;
        let mut indices = Vec::new();
        while self.accept(T::OpenBracket) {
            indices.push(self.sum()?);
            self.expect(T::CloseBracket)?;
        }
        Ok(Place { span: self.since(name.span), name, indices, resolved: None })
    }

    /// `call = "call" name [ "(" [ sum { "," sum } ] ")" ]`
    fn call(&mut self) -> Parsed<Call> {
        let start = self.advance().span;
        let name = self.name()?;
        let arguments = self.optional_parentheses(Self::sum)?;
        Ok(Call { name, arguments, span: self.since(start), resolved: None })
    }

    fn name(&mut self) -> Parsed<Name> {
        if self.peek() != T::Name {
            return Err(self.expected("a name"));
        }
        let span = self.advance().span;
        Ok(Name { text: self.text(span), span })
    }

    fn number(&mut self) -> Parsed<i32> {
        if self.peek() != T::Number {
            return Err(self.expected("a number"));
        }
        let span = self.advance().span;
        self.text(span).parse().map_err(|_| {
            self.report(Diagnostic::error(span, format!("a number is at most {}", i32::MAX)))
        })
    }

    /// `[ "(" [ item { "," item } ] ")" ]`
    fn optional_parentheses<N>(&mut self, item: fn(&mut Self) -> Parsed<N>) -> Parsed<Vec<N>> {
        if !self.accept(T::OpenParen) || self.accept(T::CloseParen) {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(T::CloseParen)?;
        Ok(items)
    }

    /// `item { "," item }`
    fn list<N>(&mut self, item: fn(&mut Self) -> Parsed<N>) -> Parsed<Vec<N>> {
        let mut items = vec![item(self)?];
        while self.accept(T::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Parses one level deeper. Past the limit, the rest of the file is given up.
    fn nested<N>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<N>) -> Parsed<N> {
        if self.depth == MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} levels deep");
            let reported = self.report(Diagnostic::error(self.span(), message));
            self.skip_to(|_| false);
            return Err(reported);
        }
        self.depth += 1;
        let node = parse(self);
        self.depth -= 1;
        node
    }
}

/// The token stream.
impl Parser<'_> {
    fn peek(&self) -> T {
        self.tokens[self.next].kind
    }

    fn span(&self) -> Span {
        self.tokens[self.next].span
    }

    fn text(&self, span: Span) -> String {
        String::from_utf8_lossy(self.sources.slice(span)).into_owned()
    }

    /// From `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.next.saturating_sub(1)].span)
    }

    fn advance(&mut self) -> Token {
        self.next += 1;
        self.tokens[self.next - 1]
    }

    fn accept(&mut self, kind: T) -> bool {
        let found = self.peek() == kind;
        if found {
            self.next += 1;
        }
        found
    }

    fn expect(&mut self, kind: T) -> Parsed<()> {
        if self.accept(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    /// Takes a token, or reports it missing and carries on as though it were there.
    fn require(&mut self, kind: T) {
        if !self.accept(kind) {
            self.missing(kind);
        }
    }

    /// A token that is missing at the end of a line is reported there, not on the next line.
    fn missing(&mut self, kind: T) -> Reported {
        let mut error = self.mismatch(&quoted(kind));
        if let Some(previous) = self.tokens[..self.next].last() {
            let gap = Span { start: previous.span.end, end: self.span().start, ..previous.span };
            if self.sources.slice(gap).contains(&b'\n') {
                error.span = Some(Span { end: gap.start, ..gap });
            }
        }
        self.report(error)
    }

    fn expected(&mut self, wanted: &str) -> Reported {
        self.report(self.mismatch(wanted))
    }

    fn mismatch(&self, wanted: &str) -> Diagnostic {
        let found = match self.peek() {
            T::End => "the end of the file".to_owned(),
            kind => {
                let class = if kind.is_keyword() { "the keyword " } else { "" };
                format!("{class}`{}`", self.text(self.span()).escape_debug())
            }
        };
        Diagnostic::error(self.span(), format!("expected {wanted}, found {found}"))
    }

    fn report(&mut self, error: Diagnostic) -> Reported {
        if self.next >= self.quiet_until {
            self.errors.push(error);
        }
        self.quiet_until = self.next + 2;
        Reported
    }

    fn skip_to(&mut self, resumes: impl Fn(T) -> bool) {
        while self.peek() != T::End && !resumes(self.peek()) {
            self.next += 1;
        }
        self.quiet_until = self.next + 1;
    }
}

fn quoted(kind: T) -> String {
    format!("`{}`", kind.spelling().unwrap_or(kind.class()))
}

fn starts_variables(kind: T) -> bool {
    matches!(kind, T::Var | T::Array)
}

fn starts_routine(kind: T) -> bool {
    matches!(kind, T::Function | T::Void | T::Procedure)
}

fn starts_declaration(kind: T) -> bool {
    starts_variables(kind) || starts_routine(kind) || kind == T::OpenBrace
}

fn starts_statement(kind: T) -> bool {
    matches!(kind, T::Let | T::Call | T::If | T::While | T::Return)
}

fn ends_statements(kind: T) -> bool {
    matches!(kind, T::Else | T::Fi | T::Od | T::CloseBrace | T::End) || starts_routine(kind)
}
