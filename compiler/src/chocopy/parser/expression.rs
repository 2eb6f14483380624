//! Expressions, by precedence climbing.

use rvkit_source::{Diagnostic, Span};

use super::{MAX_HEIGHT, Parsed, Parser};
use crate::chocopy::ast::{BinaryOp, Expr, ExprKind, Literal, Precedence, UnaryOp};
use crate::chocopy::lexer::string_value;
use crate::chocopy::token::TokenKind;
use crate::chocopy::types::Type;

/// An expression and its height, which is limited so that no later walk overflows the stack.
struct Subtree {
    expr: Box<Expr>,
    height: u32,
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        Ok(*self.conditional()?.expr)
    }

    /// `None | True | False | INTEGER | STRING`, if one comes next.
    pub(super) fn literal(&mut self) -> Option<Literal> {
        let span = self.token().span;
        let literal = match self.peek() {
            TokenKind::None => Literal::None,
            TokenKind::True => Literal::Bool(true),
            TokenKind::False => Literal::Bool(false),
            TokenKind::Integer => Literal::Int(self.spelling(span).parse().ok()?),
            TokenKind::String => Literal::Str(string_value(&self.text[span.range()])),
            _ => return None,
        };
        self.advance();
        Some(literal)
    }

    /// `binary [if expr else expr]`
    fn conditional(&mut self) -> Parsed<Subtree> {
        let start = self.token().span;
        let then = self.binary(Precedence::Or)?;
        if self.eat(TokenKind::If).is_none() {
            return Ok(then);
        }
        let condition = self.nested(Self::conditional)?;
        self.expect(TokenKind::Else, "`else`")?;
        let otherwise = self.nested(Self::conditional)?;
        let below = then.height.max(condition.height).max(otherwise.height);
        let (condition, then, otherwise) = (condition.expr, then.expr, otherwise.expr);
        self.node(start, below, ExprKind::Conditional { condition, then, otherwise })
    }

    /// `unary [operator binary]*`, with no operator that binds looser than `loosest`.
    fn binary(&mut self, loosest: Precedence) -> Parsed<Subtree> {
        let start = self.token().span;
        let mut left = self.unary(loosest)?;
        let mut compared = false;
        while let TokenKind::Operator(op) = self.peek()
            && op.precedence() >= loosest
        {
            let operator = self.advance();
            let compares = op.precedence() == Precedence::Comparison;
            if compares && std::mem::replace(&mut compared, true) {
                let error = Diagnostic::error(operator, "comparisons cannot be chained");
                return Err(self.report(error.help("write `a < b and b < c`")));
            }
            if op == BinaryOp::Is && self.peek() == TokenKind::Not {
                let error =
                    Diagnostic::error(operator.to(self.token().span), "there is no `is not`");
                return Err(self.report(error.help("write `not (a is b)`")));
            }
            let right = self.binary(match op.precedence() {
                Precedence::Or => Precedence::And,
                Precedence::And => Precedence::Not,
                Precedence::Comparison => Precedence::Sum,
                Precedence::Sum => Precedence::Product,
                _ => Precedence::Negation,
            })?;
            let below = left.height.max(right.height);
            let kind = ExprKind::Binary { op, left: left.expr, right: right.expr };
            left = self.node(start, below, kind)?;
        }
        Ok(left)
    }

    /// `not binary | - unary | postfix`
    fn unary(&mut self, loosest: Precedence) -> Parsed<Subtree> {
        let (op, precedence) = match self.peek() {
            TokenKind::Not if loosest <= Precedence::Not => (UnaryOp::Not, Precedence::Not),
            TokenKind::Not => {
                let help = "put the `not` and its operand in parentheses";
                return Err(self.unexpected_with("an operand", |error| error.help(help)));
            }
            TokenKind::Operator(BinaryOp::Sub) => (UnaryOp::Negate, Precedence::Negation),
            _ => return self.postfix(),
        };
        let start = self.advance();
        let operand = self.nested(|parser| parser.binary(precedence))?;
        self.node(start, operand.height, ExprKind::Unary { op, operand: operand.expr })
    }

    /// `atom [. ID [( arguments )] | [ expr ]]*`
    fn postfix(&mut self) -> Parsed<Subtree> {
        let start = self.token().span;
        let mut tree = self.atom()?;
        loop {
            let Subtree { expr: object, height } = tree;
            let (below, kind) = if self.eat(TokenKind::Dot).is_some() {
                let member = self.name("the name of an attribute or method")?;
                if self.eat(TokenKind::OpenParen).is_some() {
                    let (args, below) = self.items(TokenKind::CloseParen)?;
                    (below, ExprKind::MethodCall { object, method: member, args })
                } else {
                    (0, ExprKind::Member { object, member })
                }
            } else if self.eat(TokenKind::OpenBracket).is_some() {
                let index = self.nested(Self::conditional)?;
                self.expect(TokenKind::CloseBracket, "`]`")?;
                (index.height, ExprKind::Index { sequence: object, index: index.expr })
            } else {
                return Ok(Subtree { expr: object, height });
            };
            tree = self.node(start, below.max(height), kind)?;
        }
    }

    /// `literal | ID [( arguments )] | [ elements ] | ( expr )`
    fn atom(&mut self) -> Parsed<Subtree> {
        let start = self.token().span;
        if let Some(literal) = self.literal() {
            self.node(start, 0, ExprKind::Literal(literal))
        } else if self.eat(TokenKind::OpenParen).is_some() {
            let inner = self.nested(Self::conditional)?;
            self.expect(TokenKind::CloseParen, "`)`")?;
            Ok(inner)
        } else if self.eat(TokenKind::OpenBracket).is_some() {
            let (elements, below) = self.items(TokenKind::CloseBracket)?;
            self.node(start, below, ExprKind::List(elements))
        } else {
            let name = self.name("an expression")?;
            if self.eat(TokenKind::OpenParen).is_none() {
                return self.node(start, 0, ExprKind::Name(name));
            }
            let (args, below) = self.items(TokenKind::CloseParen)?;
            self.node(start, below, ExprKind::Call { callee: name, args })
        }
    }

    /// `[expr [, expr]*] close`, and the height of the tallest.
    fn items(&mut self, close: TokenKind) -> Parsed<(Vec<Expr>, u32)> {
        let mut tallest = 0;
        let items = self.separated(close, |parser| {
            let item = parser.nested(Self::conditional)?;
            tallest = tallest.max(item.height);
            Ok(*item.expr)
        })?;
        Ok((items, tallest))
    }

    /// A node that ends at the latest token, over children no taller than `below`.
    fn node(&mut self, start: Span, below: u32, kind: ExprKind) -> Parsed<Subtree> {
        if below > MAX_HEIGHT {
            let message = format!("this expression chains more than {MAX_HEIGHT} operators");
            let error = Diagnostic::error(self.last, message).help("split it over statements");
            return Err(self.report(error));
        }
        let expr = Box::new(Expr { kind, span: start.to(self.last), ty: Type::UNKNOWN });
        Ok(Subtree { expr, height: below + 1 })
    }
}
