//! The syntax of expressions: C's operators, with Python's spellings beside them.

/// A parsed expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Expression {
    Number(u32),
    /// A variable, register or symbol. `$` before it makes it a register.
    Name(String),
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<Expression>, Box<Expression>),
    Member(Box<Expression>, String),
    Index(Box<Expression>, Box<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unary {
    Negate,
    Not,
    Invert,
    Dereference,
    Address,
    Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Binary {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// Spelling, meaning and precedence. A spelling comes before those that it starts with.
const OPERATORS: &[(&str, Binary, u8)] = &[
    ("||", Binary::Or, 1),
    ("or", Binary::Or, 1),
    ("&&", Binary::And, 2),
    ("and", Binary::And, 2),
    ("<<", Binary::ShiftLeft, 7),
    (">>", Binary::ShiftRight, 7),
    ("==", Binary::Equal, 3),
    ("is", Binary::Equal, 3),
    ("!=", Binary::NotEqual, 3),
    ("<=", Binary::LessOrEqual, 3),
    (">=", Binary::GreaterOrEqual, 3),
    ("<", Binary::Less, 3),
    (">", Binary::Greater, 3),
    ("|", Binary::BitOr, 4),
    ("^", Binary::BitXor, 5),
    ("&", Binary::BitAnd, 6),
    ("+", Binary::Add, 8),
    ("-", Binary::Subtract, 8),
    ("*", Binary::Multiply, 9),
    ("//", Binary::Divide, 9),
    ("/", Binary::Divide, 9),
    ("%", Binary::Remainder, 9),
];

/// Bounds the depth of the tree, and so of every recursion over it.
const MAX_OPERANDS: usize = 100;

impl Expression {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: text, operands: 0 };
        let expression = parser.binary(0)?;
        if parser.rest.trim().is_empty() {
            Ok(expression)
        } else {
            Err(parser.expected("an operator"))
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    operands: usize,
}

impl<'a> Parser<'a> {
    /// `binary = unary { operator unary }`
    fn binary(&mut self, lowest: u8) -> Result<Expression, String> {
        let mut left = self.unary()?;
        while let Some(&(spelling, operator, level)) =
            OPERATORS.iter().find(|it| self.sees(it.0)).filter(|it| it.2 > lowest)
        {
            self.eat(spelling);
            left = Expression::Binary(operator, left.into(), self.binary(level)?.into());
        }
        Ok(left)
    }

    /// `unary = ("-" | "!" | "~" | "*" | "&") unary | "not" binary | postfix`
    fn unary(&mut self) -> Result<Expression, String> {
        self.count_operand()?;
        if self.eat("not") {
            return Ok(Expression::Unary(Unary::Not, self.binary(2)?.into()));
        }
        use Unary::*;
        let prefixes =
            [("-", Negate), ("!", Not), ("~", Invert), ("*", Dereference), ("&", Address)];
        match prefixes.iter().find(|it| self.eat(it.0)) {
            Some(&(_, operator)) => Ok(Expression::Unary(operator, self.unary()?.into())),
            None => self.postfix(),
        }
    }

    /// `postfix = primary { ("." | "->") name | "[" binary "]" }`
    fn postfix(&mut self) -> Result<Expression, String> {
        let mut base = self.primary()?;
        loop {
            if self.eat(".") || self.eat("->") {
                self.count_operand()?;
                let name = self.word().ok_or_else(|| self.expected("a member's name"))?;
                base = Expression::Member(base.into(), name.to_owned());
            } else if self.eat("[") {
                base = Expression::Index(base.into(), self.enclosed("]")?.into());
            } else {
                return Ok(base);
            }
        }
    }

    /// `primary = number | character | name | "len" "(" binary ")" | "(" binary ")"`
    fn primary(&mut self) -> Result<Expression, String> {
        if self.eat("(") {
            return self.enclosed(")");
        }
        if let [b'\'', byte @ ..=0x7f, b'\'', ..] = *self.rest.trim_start().as_bytes() {
            self.rest = &self.rest.trim_start()[3..];
            return Ok(Expression::Number(byte.into()));
        }
        let word = self.word().ok_or_else(|| self.expected("a number or a name"))?;
        Ok(match word {
            "None" | "NULL" | "False" | "false" => Expression::Number(0),
            "True" | "true" => Expression::Number(1),
            "len" if self.eat("(") => Expression::Unary(Unary::Length, self.enclosed(")")?.into()),
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => {
                Expression::Number(number(word)?)
            }
            _ => Expression::Name(word.to_owned()),
        })
    }

    fn enclosed(&mut self, closer: &str) -> Result<Expression, String> {
        let inner = self.binary(0)?;
        if self.eat(closer) { Ok(inner) } else { Err(self.expected(&format!("`{closer}`"))) }
    }

    fn count_operand(&mut self) -> Result<(), String> {
        self.operands += 1;
        if self.operands > MAX_OPERANDS {
            return Err(format!("an expression may have at most {MAX_OPERANDS} parts"));
        }
        Ok(())
    }

    fn word(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()));
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }

    fn sees(&self, token: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(token);
        after.is_some_and(|after| !(token.ends_with(is_word) && after.starts_with(is_word)))
    }

    fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        if seen {
            self.rest = &self.rest.trim_start()[token.len()..];
        }
        seen
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} at `{rest}`"),
        }
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '@')
}

fn number(word: &str) -> Result<u32, String> {
    let (digits, radix) = match word.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (word, 10),
    };
    u32::from_str_radix(digits, radix).map_err(|_| format!("`{word}` is not a 32-bit number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_python() {
        for (text, bracketed) in [
            ("a & 1 == 0 and not b < 2", "((a & 1) == 0) && !(b < 2)"),
            ("1 - 2 - 3 * -p.x[0]", "(1 - 2) - (3 * (-((p->x)[0])))"),
            ("order or island", "(order) || (island)"),
            ("a || b && c << 1", "a || (b && (c << 1))"),
        ] {
            assert_eq!(Expression::parse(text), Ok(Expression::parse(bracketed).unwrap()));
        }
    }

    #[test]
    fn an_error_names_the_place() {
        let error = |text: &str| Expression::parse(text).unwrap_err();
        assert_eq!(error("a[1"), "expected `]` at the end");
        assert_eq!(error("1 2"), "expected an operator at `2`");
        assert_eq!(error("0x1ffffffff"), "`0x1ffffffff` is not a 32-bit number");
        assert_eq!(error(&"(".repeat(100_000)), "an expression may have at most 100 parts");
    }
}
