//! Expressions.

use super::{Parsed, Parser, T};
use crate::smpl::ast::{Call, Expression, ExpressionKind, Operator, Place};

impl Parser<'_> {
    /// `sum = product { ( "+" | "-" ) product }`
    pub(super) fn sum(&mut self) -> Parsed<Expression> {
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
            _ => return Err(self.expected("a value")),
        };
        Ok(Expression { kind, span: self.since(start) })
    }

    /// `place = name { "[" sum "]" }`
    pub(super) fn place(&mut self) -> Parsed<Place> {
        let name = self.name()?;
        let mut indices = Vec::new();
        while self.accept(T::OpenBracket) {
            indices.push(self.sum()?);
            self.expect(T::CloseBracket)?;
        }
        Ok(Place { span: self.since(name.span), name, indices, resolved: None })
    }

    /// `call = "call" name [ "(" [ sum { "," sum } ] ")" ]`
    pub(super) fn call(&mut self) -> Parsed<Call> {
        let start = self.advance().span;
        let name = self.name()?;
        let arguments = self.optional_parentheses(Self::sum)?;
        Ok(Call { name, arguments, span: self.since(start), resolved: None })
    }
}
