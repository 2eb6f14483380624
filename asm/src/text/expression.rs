//! Expressions, with GNU as's operators and their precedence.

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::{Cursor, is_name_byte, is_space};
use super::literal::parse_digits;
use crate::limits;
use crate::object::Definition;
use crate::value::{Operator, Term};

/// Where an expression stands.
#[derive(Clone, Copy)]
struct Context {
    depth: u32,
    /// In a list of data, where RARS and Venus read `5 -3` as two numbers.
    is_in_list: bool,
}

/// The operator at the cursor, with its precedence and its length.
#[inline]
fn operator(cursor: &Cursor) -> Option<(Operator, u8, usize)> {
    use Operator::*;
    Some(match (cursor.peek(), cursor.peek_at(1)) {
        (b'<', b'<') => (ShiftLeft, 6, 2),
        (b'>', b'>') => (ShiftRight, 6, 2),
        (b'=', b'=') => (Equal, 3, 2),
        (b'!', b'=') | (b'<', b'>') => (NotEqual, 3, 2),
        (b'<', b'=') => (LessOrEqual, 3, 2),
        (b'>', b'=') => (GreaterOrEqual, 3, 2),
        (b'&', b'&') => (LogicalAnd, 2, 2),
        (b'|', b'|') => (LogicalOr, 1, 2),
        (b'/', b'/' | b'*') => return None,
        (b'*', _) => (Multiply, 6, 1),
        (b'/', _) => (Divide, 6, 1),
        (b'%', _) => (Remainder, 6, 1),
        (b'|', _) => (Or, 5, 1),
        (b'!', _) => (OrNot, 5, 1),
        (b'&', _) => (And, 5, 1),
        (b'^', _) => (Xor, 5, 1),
        (b'+', _) => (Add, 4, 1),
        (b'-', _) => (Subtract, 4, 1),
        (b'<', _) => (Less, 3, 1),
        (b'>', _) => (Greater, 3, 1),
        _ => return None,
    })
}

impl Assembler<'_, '_> {
    /// The next operand. Errors about the fixups that follow point at it.
    #[inline]
    pub fn expression(&mut self, cursor: &mut Cursor) -> Parsed<Term> {
        self.operand_in(cursor, Context { depth: 0, is_in_list: false })
    }

    pub fn list_item(&mut self, cursor: &mut Cursor) -> Parsed<Term> {
        self.operand_in(cursor, Context { depth: 0, is_in_list: true })
    }

    #[inline]
    fn operand_in(&mut self, cursor: &mut Cursor, context: Context) -> Parsed<Term> {
        cursor.skip_separator();
        let start = cursor.at;
        let term = self.binary(cursor, 0, context)?;
        if term.as_number().is_none() {
            self.point_at(cursor, start);
            self.charge_if_repeated(cursor, start, limits::SYMBOLIC_COST)?;
        }
        Ok(term)
    }

    /// An expression whose value is needed at once.
    pub fn constant(&mut self, cursor: &mut Cursor) -> Parsed<i64> {
        cursor.skip_separator();
        let start = cursor.at;
        let term = self.expression(cursor)?;
        self.out.fold(term).as_number().ok_or_else(|| {
            let note = "a symbol that is defined later is not, \
                        nor is a distance across a branch or a call";
            self.error(cursor, start, "this must be a number that is known here").note(note).into()
        })
    }

    /// A constant from 0 to `most`.
    pub fn bounded(&mut self, cursor: &mut Cursor, most: u32) -> Parsed<u32> {
        cursor.skip_separator();
        let start = cursor.at;
        let number = self.constant(cursor)?;
        match u32::try_from(number) {
            Ok(number) if number <= most => Ok(number),
            _ => self.fail(
                cursor,
                start,
                format!("{number} is not in this operand's range, 0 to {most}"),
            ),
        }
    }

    /// [`Assembler::bounded`], or `default` at the end of the statement.
    pub fn bounded_or(&mut self, cursor: &mut Cursor, most: u32, default: u32) -> Parsed<u32> {
        if cursor.has_operand() { self.bounded(cursor, most) } else { Ok(default) }
    }

    /// [`Assembler::constant`], or 0 at the end of the statement.
    pub fn constant_or_zero(&mut self, cursor: &mut Cursor) -> Parsed<i64> {
        if cursor.has_operand() { self.constant(cursor) } else { Ok(0) }
    }

    /// expression = unary {operator unary}
    fn binary(&mut self, cursor: &mut Cursor, above: u8, context: Context) -> Parsed<Term> {
        let start = cursor.at;
        let mut left = self.unary(cursor, context)?;
        loop {
            cursor.skip_space();
            let Some((operator, precedence, length)) =
                operator(cursor).filter(|found| found.1 > above)
            else {
                return Ok(left);
            };
            if context.is_in_list && self.starts_next_item(cursor, start)? {
                return Ok(left);
            }
            cursor.at += length;
            let right = self.binary(cursor, precedence, context)?;
            left = self.apply(cursor, start, operator, left, right)?;
            let is_next_item = context.is_in_list && is_space(cursor.text[cursor.at - 1]);
            if self.syntax.operators_group_from_right && !is_next_item {
                self.refuse_regrouping(cursor, start, operator)?;
            }
        }
    }

    /// Refuses an operator after `applied`, if grouping from the right could change the value.
    fn refuse_regrouping(&self, cursor: &Cursor, start: usize, applied: Operator) -> Parsed<()> {
        use Operator::*;
        match (applied, operator(cursor)) {
            (_, None) | (Add, Some((Add | Subtract, ..))) | (Multiply, Some((Multiply, ..))) => {
                Ok(())
            }
            _ => {
                let tool = self.dialect.tool();
                let message = format!("{tool} groups operators from the right, with no precedence");
                let error = self.error(cursor, start, message);
                Err(error.help("put brackets round what is to be worked out first").into())
            }
        }
    }

    fn starts_next_item(&mut self, cursor: &Cursor, start: usize) -> Parsed<bool> {
        let is_sign = matches!(cursor.peek(), b'-' | b'+')
            && is_space(cursor.text[cursor.at - 1])
            && !is_space(cursor.peek_at(1));
        if is_sign {
            let mut end = Cursor { at: cursor.at + 1, ..*cursor };
            end.word();
            let surprise = (!self.syntax.commas_are_blanks)
                .then_some("this is one value; a list needs commas");
            self.ambiguous(
                &end,
                start,
                ["GNU as reads `5 -3` as one value, 2", "RARS and Venus read two values"],
                surprise,
            )?;
        }
        Ok(is_sign && self.syntax.commas_are_blanks)
    }

    fn apply(
        &mut self,
        cursor: &Cursor,
        start: usize,
        operator: Operator,
        left: Term,
        right: Term,
    ) -> Parsed<Term> {
        let (left, right) = (self.out.fold(left), self.out.fold(right));
        if left.as_number().and(right.as_number()).is_none() {
            self.point_at(cursor, start);
            self.charge_if_repeated(cursor, start, 2 * limits::SYMBOLIC_COST)?;
        }
        let outcome = self.out.combine(operator, left, right);
        self.locate(cursor, start, outcome)
    }

    /// unary = ("-" | "+" | "~" | "!") unary | "(" expression ")" | number | character | symbol
    fn unary(&mut self, cursor: &mut Cursor, context: Context) -> Parsed<Term> {
        let first = cursor.skip_space();
        let start = cursor.at;
        let inner = Context { depth: context.depth + 1, ..context };
        match first {
            b'0'..=b'9' => self.number_or_label(cursor),
            b'\'' => self.character(cursor).map(Term::number),
            b'-' | b'+' | b'~' | b'!' | b'(' | b'['
                if context.depth == limits::EXPRESSION_NESTING =>
            {
                let message =
                    format!("this expression is nested deeper than the limit of {}", context.depth);
                self.fail(&Cursor { at: start + 1, ..*cursor }, start, message)
            }
            b'-' | b'+' | b'~' | b'!' => {
                cursor.at += 1;
                let operand = self.unary(cursor, inner)?;
                let zero = Term::number(0);
                match first {
                    b'-' => self.apply(cursor, start, Operator::Subtract, zero, operand),
                    b'~' => self.apply(cursor, start, Operator::OrNot, zero, operand),
                    b'!' => {
                        let all_ones = self.apply(cursor, start, Operator::Equal, zero, operand)?;
                        self.apply(cursor, start, Operator::Subtract, zero, all_ones)
                    }
                    _ => Ok(operand),
                }
            }
            b'(' | b'[' => {
                cursor.at += 1;
                let term = self.binary(cursor, 0, Context { is_in_list: false, ..inner })?;
                let (closer, expected) = if first == b'(' { (b')', "`)`") } else { (b']', "`]`") };
                if cursor.eat(closer) { Ok(term) } else { Err(self.unexpected(cursor, expected)) }
            }
            // Only GNU as has names in quotes.
            b'"' if !self.syntax.has_quoted_names => {
                let error = self.unexpected(cursor, "a number or a label");
                Err(error
                    .help("a character has single quotes, and a string needs `.string`")
                    .into())
            }
            b'"' | b'@' => self.symbol(cursor),
            _ if is_name_byte(first) => self.symbol(cursor),
            _ => Err(self.unexpected(cursor, "a number or a label")),
        }
    }

    #[inline]
    fn number_or_label(&mut self, cursor: &mut Cursor) -> Parsed<Term> {
        let word = cursor.word();
        let [ref digits @ .., direction @ (b'b' | b'f')] = *word else {
            return self.number(cursor, word).map(Term::number);
        };
        let Some(number) = parse_digits(digits, 10) else {
            return self.number(cursor, word).map(Term::number);
        };
        let label = self.numeric_labels.entry(number).or_default();
        let symbol = match direction {
            b'b' => label.last,
            _ => Some(*label.next.get_or_insert_with(|| {
                let symbol = self.out.object.add_symbol(word, Definition::Undefined);
                self.out.object[symbol].is_temporary = true;
                symbol
            })),
        };
        let start = cursor.at - word.len();
        match symbol {
            Some(symbol) => Ok(Term::at(symbol)),
            None => self.fail(cursor, start, format!("no label `{number}:` comes before this")),
        }
    }

    fn symbol(&mut self, cursor: &mut Cursor) -> Parsed<Term> {
        let name = self.name(cursor)?;
        if *name == *b"." {
            return Ok(self.out.here());
        }
        if cursor.rest().starts_with(b"@plt") {
            cursor.at += 4;
        }
        let term = Term::at(self.out.symbol(&name));
        // In Venus the last definition of a constant holds for the whole file.
        Ok(if self.syntax.last_definition_wins && self.variables.contains(&term.symbol) {
            term
        } else {
            self.out.fold(term)
        })
    }
}
