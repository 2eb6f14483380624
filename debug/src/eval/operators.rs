//! What the operators of an expression compute.

use std::cmp::Ordering;

use super::expression::Binary;
use super::{Expression, Scope, Unary, Value, extend};
use crate::info::{Bits, Encoding, Language, Length, Storage, Type, TypeRef};

/// Strings are compared by this much of them.
const MAX_COMPARED_BYTES: usize = 1 << 20;

impl Scope<'_> {
    pub fn evaluate(&self, expression: &Expression) -> Result<Value, String> {
        let values = self.values;
        match expression {
            Expression::Number(number) if values.xlen().truncate(*number) == *number => {
                Ok(Value::word(*number))
            }
            Expression::Number(number) => {
                Ok(integer(i64::try_from(*number).is_ok(), 8, (*number).into()))
            }
            Expression::Float(number) => Ok(Value::float(8, *number)),
            Expression::String(bytes) => {
                let character = Type::Scalar(Encoding::Character { signed: false }, 1);
                let ty = Type::Array(character.into(), Length::Fixed(bytes.len() as u32)).into();
                let storage = Storage::Computed(Bits::of_bytes(bytes));
                Ok(Value { ty, language: Language::Python, storage })
            }
            Expression::Name(name) => self.look_up(name),
            Expression::Member(base, name) => {
                let object = values.referent(&self.evaluate(base)?)?;
                let member =
                    self.member(&object, name).ok_or_else(|| match values.type_of(&object) {
                        Type::Record(record) => format!("`{}` has no member `{name}`", record.name),
                        _ => format!("this has no members, so no `{name}`"),
                    });
                values.through_reference(member??)
            }
            Expression::Index(base, index) => {
                let (elements, index) =
                    (values.elements(&self.evaluate(base)?)?, self.integer(index)?);
                match elements.count {
                    Some(count) if !(0..count.into()).contains(&index) => {
                        Err(format!("index {index} is outside 0..{count}"))
                    }
                    _ => Ok(elements.get(index as u32)),
                }
            }
            Expression::Cast(ty, operand) => self.convert(&self.evaluate(operand)?, ty),
            Expression::Repeat(first, count) => {
                self.repeat(self.evaluate(first)?, self.integer(count)?)
            }
            Expression::Unary(operator, operand) => self.unary(*operator, operand),
            Expression::Binary(Binary::And, left, right) => {
                Ok(Value::word(self.holds(left)? && self.holds(right)?))
            }
            Expression::Binary(Binary::Or, left, right) => {
                Ok(Value::word(self.holds(left)? || self.holds(right)?))
            }
            Expression::Binary(operator, left, right) => {
                self.binary(*operator, &self.evaluate(left)?, &self.evaluate(right)?)
            }
        }
    }

    fn integer(&self, expression: &Expression) -> Result<i128, String> {
        self.values.integer(&self.evaluate(expression)?)
    }

    /// Whether an expression is other than zero.
    pub fn holds(&self, expression: &Expression) -> Result<bool, String> {
        self.is_true(&self.evaluate(expression)?)
    }

    fn is_true(&self, value: &Value) -> Result<bool, String> {
        match self.values.is_float(value) {
            true => Ok(self.values.float(value)? != 0.0),
            false => Ok(self.values.integer(value)? != 0),
        }
    }

    /// `value` as a `ty`, as C converts it.
    pub fn convert(&self, value: &Value, ty: &TypeRef) -> Result<Value, String> {
        let values = self.values;
        let number = match values.info.types.get(ty) {
            Type::Scalar(Encoding::Float, size) => {
                return Ok(Value::float(*size, values.float(value)?));
            }
            Type::Array(..) | Type::Record(_) | Type::Scalar(Encoding::Complex, _) => {
                return Err("only a number or a pointer can be made of another value".to_owned());
            }
            _ if values.is_float(value) => values.float(value)? as i128,
            Type::Pointer(_) if values.size(value) <= 4 => values.address(value)?.into(),
            _ => values.integer(value)?,
        };
        let is_truth = matches!(values.info.types.get(ty), Type::Scalar(Encoding::Boolean, _));
        Ok(Value::scalar(ty.clone(), if is_truth { (number != 0).into() } else { number }))
    }

    fn repeat(&self, first: Value, count: i128) -> Result<Value, String> {
        self.values.address_of(&first).map_err(|_| "`@` needs a value in memory, as in `*p@4`")?;
        let count = u32::try_from(count).map_err(|_| format!("{count} is not a count"))?;
        let element = match self.values.type_of(&first) {
            Type::Unknown => Type::Scalar(Encoding::Signed, self.values.size(&first)).into(),
            _ => first.ty,
        };
        Ok(Value { ty: Type::Array(element, Length::Fixed(count)).into(), ..first })
    }

    fn unary(&self, operator: Unary, operand: &Expression) -> Result<Value, String> {
        let (values, value) = (self.values, self.evaluate(operand)?);
        Ok(match operator {
            Unary::Negate if values.is_float(&value) => {
                Value::float(values.size(&value), -values.float(&value)?)
            }
            Unary::Negate => self.binary(Binary::Subtract, &Value::word(0), &value)?,
            Unary::Invert => self.binary(Binary::BitXor, &Value::word(-1), &value)?,
            Unary::Not => Value::word(!self.is_true(&value)?),
            Unary::Dereference if let Type::Array(..) = values.type_of(&value) => {
                values.elements(&value)?.get(0)
            }
            Unary::Dereference => values.pointee(&value)?,
            Unary::Length => {
                Value::word(values.elements(&value)?.count.ok_or("this has no length")?)
            }
            Unary::Size => {
                values.require_size(&value).map(|()| Value::word(values.size(&value)))?
            }
            Unary::Address => match (value.language, &value.storage, operand) {
                // A label already stands for its address.
                (Language::Assembly, Storage::Computed(_), Expression::Name(_)) => value,
                (Language::C, ..) => {
                    let address = values.address_of(&value)?;
                    Value::scalar(Type::Pointer(value.ty), address.into())
                }
                _ => Value::word(values.address_of(&value)?),
            },
        })
    }

    fn binary(&self, operator: Binary, left: &Value, right: &Value) -> Result<Value, String> {
        let values = self.values;
        if let Some(order) = self.compare_strings(operator, left, right)? {
            return comparison(operator, Some(order)).ok_or("strings can only be compared".into());
        }
        if values.is_float(left) || values.is_float(right) {
            return self.float_arithmetic(operator, left, right);
        }
        let (x, y) = (values.integer(left)?, values.integer(right)?);
        let stride = |target: &TypeRef| i128::from(values.info.types.size(target).max(1));
        let moved = |target: &TypeRef, from: i128, steps: i128| {
            let address = from.wrapping_add(steps.wrapping_mul(stride(target)));
            Value::scalar(Type::Pointer(target.clone()), address)
        };
        Ok(match (operator, self.c_target(left), self.c_target(right)) {
            (Binary::Subtract, Some(target), Some(_)) => Value::word((x - y) / stride(&target)),
            (Binary::Subtract, Some(target), None) => moved(&target, x, y.wrapping_neg()),
            (Binary::Add, Some(target), None) => moved(&target, x, y),
            (Binary::Add, None, Some(target)) => moved(&target, y, x),
            _ => return self.integer_arithmetic(operator, [(left, x), (right, y)]),
        })
    }

    /// The type that a C pointer or array steps over.
    fn c_target(&self, value: &Value) -> Option<TypeRef> {
        let (Type::Pointer(target) | Type::Array(target, _)) = self.values.type_of(value) else {
            return None;
        };
        (value.language == Language::C).then(|| target.clone())
    }

    /// How two strings compare, if one is a literal or both are Python's. C compares pointers.
    fn compare_strings(
        &self,
        operator: Binary,
        left: &Value,
        right: &Value,
    ) -> Result<Option<Ordering>, String> {
        if operator == Binary::Is || ![left, right].iter().any(|it| it.language == Language::Python)
        {
            return Ok(None);
        }
        let texts = [left, right].map(|it| self.values.text(it, MAX_COMPARED_BYTES));
        let is_literal = |it: &Value| matches!(self.values.type_of(it), Type::Array(..));
        match texts {
            [Some(left), Some(right)] => Ok(Some(left.cmp(&right))),
            // An address of no type is taken for a C string.
            [None, Some(text)] if is_literal(right) => Ok(Some(self.c_string(left)?.cmp(&text))),
            [Some(text), None] if is_literal(left) => Ok(Some(text.cmp(&self.c_string(right)?))),
            _ => Ok(None),
        }
    }

    fn c_string(&self, address: &Value) -> Result<Vec<u8>, String> {
        let string =
            self.values.memory.c_string(self.values.address(address)?, MAX_COMPARED_BYTES as u32);
        string.map_err(|error| error.to_string())
    }

    fn float_arithmetic(
        &self,
        operator: Binary,
        left: &Value,
        right: &Value,
    ) -> Result<Value, String> {
        let values = self.values;
        let floats = [left, right].into_iter().filter(|it| values.is_float(it));
        let size = floats.map(|it| values.size(it)).max().unwrap_or(8);
        let (x, y) = (values.float(left)?, values.float(right)?);
        let result = match operator {
            Binary::Add => x + y,
            Binary::Subtract => x - y,
            Binary::Multiply => x * y,
            Binary::Divide => x / y,
            _ => {
                return comparison(operator, x.partial_cmp(&y)).ok_or("this needs integers".into());
            }
        };
        Ok(Value::float(size, result))
    }

    /// Computes by C's usual arithmetic conversions. Machine words give a machine word.
    fn integer_arithmetic(
        &self,
        operator: Binary,
        operands: [(&Value, i128); 2],
    ) -> Result<Value, String> {
        let values = self.values;
        let is_word = |value: &Value| matches!(values.type_of(value), Type::Unknown);
        let is_typed = operands.iter().any(|(value, _)| !is_word(value));
        // Each operand's size and lack of a sign, once promoted. The greater of the two wins.
        let ranks = operands.map(|(value, number)| match values.type_of(value) {
            Type::Unknown if is_typed && i32::try_from(number).is_ok() => (4, false),
            Type::Array(..) => (values.xlen().bytes(), true),
            _ if values.size(value) < 4 => (4, false),
            _ => (values.size(value).min(16), !values.info.types.is_signed(&value.ty)),
        });
        let is_shift = matches!(operator, Binary::ShiftLeft | Binary::ShiftRight);
        let (size, unsigned) = if is_shift { ranks[0] } else { ranks[0].max(ranks[1]) };
        let [x, y] = operands.map(|(_, number)| extend(number as u128, 8 * size, !unsigned));
        let is_python = values.info.language(self.frame.pc) == Some(Language::Python);
        let rounds_down = || is_python && x.wrapping_rem(y) != 0 && (x < 0) != (y < 0);
        let result = match operator {
            Binary::BitOr => x | y,
            Binary::BitXor => x ^ y,
            Binary::BitAnd => x & y,
            Binary::ShiftLeft => x << (y as u32 % (8 * size)),
            Binary::ShiftRight => x >> (y as u32 % (8 * size)),
            Binary::Add => x.wrapping_add(y),
            Binary::Subtract => x.wrapping_sub(y),
            Binary::Multiply => x.wrapping_mul(y),
            Binary::Divide | Binary::Remainder if y == 0 => {
                return Err("division by zero".to_owned());
            }
            Binary::Divide => x.wrapping_div(y) - i128::from(rounds_down()),
            Binary::Remainder => x.wrapping_rem(y) + if rounds_down() { y } else { 0 },
            _ => return Ok(comparison(operator, Some(x.cmp(&y))).expect("the others compare")),
        };
        Ok(if is_typed { integer(!unsigned, size, result) } else { Value::word(result) })
    }
}

fn integer(signed: bool, size: u32, number: i128) -> Value {
    let encoding = if signed { Encoding::Signed } else { Encoding::Unsigned };
    Value::scalar(Type::Scalar(encoding, size), number)
}

/// The result of `operator`, if it is a comparison, on operands that are in this `order`.
fn comparison(operator: Binary, order: Option<Ordering>) -> Option<Value> {
    let holds = match operator {
        Binary::Is | Binary::Equal => Ordering::is_eq,
        Binary::NotEqual => return Some(Value::word(order != Some(Ordering::Equal))),
        Binary::Less => Ordering::is_lt,
        Binary::LessOrEqual => Ordering::is_le,
        Binary::Greater => Ordering::is_gt,
        Binary::GreaterOrEqual => Ordering::is_ge,
        _ => return None,
    };
    Some(Value::word(order.is_some_and(holds)))
}
