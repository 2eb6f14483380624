//! The syntax of expressions: C's operators, with Python's spellings beside them.

use crate::info::{Type, TypeRef, Types};

/// A parsed expression.
#[derive(Clone, Debug)]
pub(crate) enum Expression {
    Number(u64),
    Float(f64),
    String(Vec<u8>),
    /// A variable, register or symbol. `$` before it makes it a register, and `::` a global.
    Name(String),
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<Expression>, Box<Expression>),
    Member(Box<Expression>, String),
    Index(Box<Expression>, Box<Expression>),
    Cast(TypeRef, Box<Expression>),
    /// `first @ count`: so many values in a row.
    Repeat(Box<Expression>, Box<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Not,
    Invert,
    Dereference,
    Address,
    Length,
    Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Or,
    And,
    Is,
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
    ("is", Binary::Is, 3),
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

/// As in gdb, `@` binds less tightly than `+`, and more tightly than `<<`.
const REPEAT_LEVEL: u8 = 7;

/// Bounds the depth of the tree, and so of every recursion over it.
const MAX_OPERANDS: usize = 100;

impl Expression {
    /// `types` tells a cast from a name in brackets.
    pub fn parse(text: &str, types: &Types) -> Result<Self, String> {
        let mut parser = Parser { rest: text, operands: 0, types };
        let expression = parser.binary(0)?;
        if parser.rest.trim().is_empty() {
            Ok(expression)
        } else {
            Err(parser.expected("an operator"))
        }
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    types: &'a Types,
    rest: &'a str,
    operands: usize,
}

impl<'a> Parser<'a> {
    /// `binary = unary { (operator | "@") unary }`
    fn binary(&mut self, lowest: u8) -> Result<Expression, String> {
        let mut left = self.unary()?;
        loop {
            let operator = OPERATORS.iter().find(|it| self.sees(it.0)).filter(|it| it.2 > lowest);
            if let Some(&(spelling, operator, level)) = operator {
                self.eat(spelling);
                left = Expression::Binary(operator, left.into(), self.binary(level)?.into());
            } else if lowest <= REPEAT_LEVEL && self.eat("@") {
                left = Expression::Repeat(left.into(), self.binary(REPEAT_LEVEL)?.into());
            } else {
                return Ok(left);
            }
        }
    }

    /// `unary = ("-" | "!" | "~" | "*" | "&" | "sizeof" | type) unary | "sizeof" type
    /// | "not" binary | postfix`
    fn unary(&mut self) -> Result<Expression, String> {
        self.count_operand()?;
        if self.eat("not") {
            return Ok(Expression::Unary(Unary::Not, self.binary(2)?.into()));
        }
        if self.eat("sizeof") {
            return Ok(match self.bracketed_type() {
                Some(ty) => Expression::Number(self.types.size(&ty).into()),
                None => Expression::Unary(Unary::Size, self.unary()?.into()),
            });
        }
        if let Some(ty) = self.bracketed_type() {
            return Ok(Expression::Cast(ty, self.unary()?.into()));
        }
        use Unary::*;
        let prefixes =
            [("-", Negate), ("!", Not), ("~", Invert), ("*", Dereference), ("&", Address)];
        match prefixes.iter().find(|it| self.eat(it.0)) {
            Some(&(_, operator)) => Ok(Expression::Unary(operator, self.unary()?.into())),
            None => self.postfix(),
        }
    }

    /// `type = "(" name { name } { "*" } ")"`. Reads nothing unless that is what comes.
    fn bracketed_type(&mut self) -> Option<TypeRef> {
        let mut ahead = *self;
        ahead.eat("(").then_some(())?;
        let words = std::iter::from_fn(|| ahead.word());
        let words: Vec<&str> = words.filter(|it| !matches!(*it, "const" | "volatile")).collect();
        let mut ty = self.types.named(&words.join(" ")).filter(|_| !words.is_empty())?;
        while ahead.eat("*") {
            ahead.count_operand().ok()?;
            ty = Type::Pointer(ty).into();
        }
        ahead.eat(")").then_some(())?;
        *self = ahead;
        Some(ty)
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

    /// `primary = number | character | string | name | "len" "(" binary ")" | "(" binary ")"`
    fn primary(&mut self) -> Result<Expression, String> {
        if self.eat("(") {
            return self.enclosed(")");
        }
        if self.eat("\"") {
            return self.quoted('"').map(Expression::String);
        }
        if self.eat("'") {
            let [byte] = self.quoted('\'')?[..] else {
                return Err("a character is one byte".into());
            };
            return Ok(Expression::Number(byte.into()));
        }
        if let Some(float) = self.float() {
            return Ok(Expression::Float(float));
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

    /// The bytes up to `closer`, with C's commonest escapes.
    fn quoted(&mut self, closer: char) -> Result<Vec<u8>, String> {
        let (mut text, mut chars) = (String::new(), self.rest.chars());
        loop {
            text.push(match chars.next() {
                Some(c) if c == closer => break,
                Some('\\') => match chars.next() {
                    Some('n') => '\n',
                    Some('t') => '\t',
                    Some('r') => '\r',
                    Some('0') => '\0',
                    Some(c @ ('\\' | '"' | '\'')) => c,
                    _ => return Err(r#"the escapes are \n \t \r \0 \\ \" and \'"#.to_owned()),
                },
                Some(c) => c,
                None => return Err(format!("expected `{closer}` at the end")),
            });
        }
        self.rest = chars.as_str();
        Ok(text.into())
    }

    /// A number with a point or an exponent, if one comes.
    fn float(&mut self) -> Option<f64> {
        let text = self.rest.trim_start();
        let continues = |&(index, c): &(usize, char)| {
            c.is_ascii_digit()
                || index > 0 && matches!(c, '.' | 'e')
                || matches!(c, '+' | '-') && text[..index].ends_with('e')
        };
        let (literal, rest) = text.split_at(text.char_indices().take_while(continues).count());
        let float = literal.parse().ok().filter(|_| literal.contains(['.', 'e']))?;
        self.rest = rest;
        Some(float)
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
        // Venus's symbols may start with `@`.
        let mut rest = text.strip_prefix('@').unwrap_or(text).trim_start_matches(is_word);
        while let Some(qualified) = rest.strip_prefix("::") {
            rest = qualified.trim_start_matches(is_word);
        }
        let word = &text[..text.len() - rest.len()];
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
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

fn number(word: &str) -> Result<u64, String> {
    let (digits, radix) = match word.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).map_err(|_| format!("`{word}` is not a 64-bit number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_python() {
        for (text, bracketed) in [
            ("a & 1 == 0 and not b < 2", "((a & 1) == 0) && !(b < 2)"),
            ("1 - 2 - 3 * -p.x[0]", "(1 - 2) - (3 * (-((p->x)[0])))"),
            ("*(int *)p + 1 @ n + 1 == q", "(((*((int *)p)) + 1) @ (n + 1)) == q"),
            ("order or island", "(order) || (island)"),
            ("a || b && c << 1", "a || (b && (c << 1))"),
        ] {
            let tree = |text| format!("{:?}", Expression::parse(text, &Types::default()).unwrap());
            assert_eq!(tree(text), tree(bracketed));
        }
    }

    #[test]
    fn an_error_names_the_place() {
        let error = |text: &str| Expression::parse(text, &Types::default()).unwrap_err();
        assert_eq!(error("a[1"), "expected `]` at the end");
        assert_eq!(error("1 2"), "expected an operator at `2`");
        assert_eq!(error("0x1ffffffffffffffff"), "`0x1ffffffffffffffff` is not a 64-bit number");
        assert_eq!(error(&"(".repeat(100_000)), "an expression may have at most 100 parts");
    }
}
