//! The meaning of names and expressions in one frame.

use rvkit_isa::Reg;

use super::expression::{Binary, Expression, Unary};
use super::value::{Value, Values};
use crate::frames::Frame;
use crate::info::{Context, Encoding, Function, Language, Storage, Type, Variable};

/// A frame of a stopped guest.
pub(super) struct Scope<'a> {
    pub values: Values<'a>,
    pub frame: &'a Frame,
}

impl<'a> Scope<'a> {
    fn function(&self) -> Option<&'a Function> {
        self.values.info.function(self.frame.pc)
    }

    /// The frame's parameters and locals. Of two with one name, the later hides the earlier.
    pub fn locals(&self) -> impl DoubleEndedIterator<Item = &'a Variable> {
        let all = self.function().map_or(&[][..], |function| &function.variables);
        all.iter().filter(|it| it.inlined == self.frame.inlined && it.in_scope(self.frame.pc))
    }

    /// A variable's value, unless it was optimized out.
    pub fn read(&self, variable: &Variable) -> Option<Value> {
        let context = Context {
            pc: self.frame.pc,
            registers: self.frame.registers,
            frame_address: self.frame.address,
            read_word: &|address| self.values.memory.read_u32(address).ok(),
        };
        let storage = variable.storage(self.function(), &context)?;
        Some(Value { ty: variable.ty, language: variable.language, storage })
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Value, String> {
        let values = self.values;
        match expression {
            Expression::Number(number) => Ok(Value::word(*number)),
            Expression::Name(name) => self.look_up(name),
            Expression::Member(base, name) => values.member(&self.evaluate(base)?, name),
            Expression::Index(base, index) => {
                let (elements, index) =
                    (values.elements(&self.evaluate(base)?)?, self.word(index)?);
                match elements.count {
                    Some(count) if index >= count => {
                        Err(format!("index {} is outside 0..{count}", index as i32))
                    }
                    _ => Ok(elements.get(index)),
                }
            }
            Expression::Unary(operator, operand) => self.unary(*operator, operand),
            Expression::Binary(Binary::And, left, right) => {
                Ok(truth(self.word(left)? != 0 && self.word(right)? != 0))
            }
            Expression::Binary(Binary::Or, left, right) => {
                Ok(truth(self.word(left)? != 0 || self.word(right)? != 0))
            }
            Expression::Binary(operator, left, right) => {
                self.binary(*operator, &self.evaluate(left)?, &self.evaluate(right)?)
            }
        }
    }

    /// An expression as a machine word. An array stands for its address.
    pub fn word(&self, expression: &Expression) -> Result<u32, String> {
        self.word_of(&self.evaluate(expression)?)
    }

    pub fn word_of(&self, value: &Value) -> Result<u32, String> {
        if let (Type::Array(..), Storage::Memory(address)) =
            (self.values.type_of(value), &value.storage)
        {
            return Ok(*address);
        }
        let integer = self.values.integer(value)?;
        if self.values.size(value) > 4 && i32::try_from(integer).is_err() {
            return Err("expressions take only integers that fit in 32 bits".to_owned());
        }
        Ok(integer as u32)
    }

    /// Checks that every name in `expression` means something here, whatever its value.
    pub fn check_names(&self, expression: &Expression) -> Result<(), String> {
        match expression {
            Expression::Number(_) => Ok(()),
            Expression::Name(name) if self.variable(name).is_some() => Ok(()),
            Expression::Name(name) => self.look_up(name).map(drop),
            Expression::Unary(_, inner) | Expression::Member(inner, _) => self.check_names(inner),
            Expression::Binary(_, left, right) | Expression::Index(left, right) => {
                self.check_names(left).and(self.check_names(right))
            }
        }
    }

    fn variable(&self, name: &str) -> Option<&'a Variable> {
        self.locals().rev().chain(self.values.info.globals()).find(|it| it.name == name)
    }

    fn look_up(&self, name: &str) -> Result<Value, String> {
        let info = self.values.info;
        if let Some(variable) = self.variable(name) {
            return self.read(variable).ok_or_else(|| format!("`{name}` is optimized out"));
        }
        let bare = name.strip_prefix('$').unwrap_or(name);
        if let Some(reg) = Reg::parse(bare) {
            let word = self.frame.registers[reg.index()]
                .ok_or_else(|| format!("{reg} is not known in this frame"))?;
            return Ok(Value::untyped(Storage::Register(reg.number() as u8, word)));
        }
        if bare == "pc" {
            return Ok(Value::word(self.frame.pc));
        }
        info.symbols.address(name).map(Value::word).ok_or_else(|| {
            let variables = self.locals().chain(info.globals()).map(|it| it.name.as_str());
            let hint = super::suggest(
                name,
                variables.chain(info.symbols.all().iter().map(|it| it.name.as_str())),
            );
            format!("there is no `{name}` here{hint}")
        })
    }

    fn unary(&self, operator: Unary, operand: &Expression) -> Result<Value, String> {
        let value = self.evaluate(operand)?;
        Ok(match operator {
            Unary::Negate => Value::word(self.word_of(&value)?.wrapping_neg()),
            Unary::Not => truth(self.word_of(&value)? == 0),
            Unary::Invert => Value::word(!self.word_of(&value)?),
            Unary::Dereference if let Type::Array(..) = self.values.type_of(&value) => {
                self.values.elements(&value)?.get(0)
            }
            Unary::Dereference => self.values.pointee(&value)?,
            Unary::Length => {
                Value::word(self.values.elements(&value)?.count.ok_or("this has no length")?)
            }
            Unary::Address => match (value.storage, operand) {
                (Storage::Memory(address), _) => Value::word(address),
                // A label already stands for its address.
                (storage @ Storage::Computed(_), Expression::Name(_))
                    if value.language == Language::Assembly =>
                {
                    Value::untyped(storage)
                }
                _ => return Err("this is not in memory, so it has no address".to_owned()),
            },
        })
    }

    fn binary(&self, operator: Binary, left: &Value, right: &Value) -> Result<Value, String> {
        let (a, b) = (self.word_of(left)?, self.word_of(right)?);
        let is_unsigned = |value| {
            matches!(
                self.values.type_of(value),
                Type::Pointer(_) | Type::Scalar(Encoding::Unsigned, 4..)
            )
        };
        let widen = |word: u32| {
            if is_unsigned(left) || is_unsigned(right) {
                i64::from(word)
            } else {
                i64::from(word as i32)
            }
        };
        let (x, y) = (widen(a), widen(b));
        if let (Type::Pointer(target), Language::C) = (self.values.type_of(left), left.language)
            && matches!(operator, Binary::Add | Binary::Subtract)
        {
            let stride = self.values.info.types.size(*target).max(1);
            if let Type::Pointer(_) = self.values.type_of(right) {
                return Ok(Value::word(((x - y) / i64::from(stride)) as u32));
            }
            let steps = if operator == Binary::Add { b } else { b.wrapping_neg() };
            return Ok(Value {
                storage: Value::word(a.wrapping_add(steps.wrapping_mul(stride))).storage,
                ..left.clone()
            });
        }
        let rounds_down = || {
            self.values.info.language(self.frame.pc) == Some(Language::Python)
                && x % y != 0
                && (x < 0) != (y < 0)
        };
        Ok(Value::word(match operator {
            Binary::Or => (a != 0 || b != 0).into(),
            Binary::And => (a != 0 && b != 0).into(),
            Binary::Equal => (x == y).into(),
            Binary::NotEqual => (x != y).into(),
            Binary::Less => (x < y).into(),
            Binary::LessOrEqual => (x <= y).into(),
            Binary::Greater => (x > y).into(),
            Binary::GreaterOrEqual => (x >= y).into(),
            Binary::BitOr => a | b,
            Binary::BitXor => a ^ b,
            Binary::BitAnd => a & b,
            Binary::ShiftLeft => a.wrapping_shl(b),
            Binary::ShiftRight => (x >> (b % 32)) as u32,
            Binary::Add => a.wrapping_add(b),
            Binary::Subtract => a.wrapping_sub(b),
            Binary::Multiply => a.wrapping_mul(b),
            Binary::Divide | Binary::Remainder if y == 0 => {
                return Err("division by zero".to_owned());
            }
            Binary::Divide => (x / y - i64::from(rounds_down())) as u32,
            Binary::Remainder => (x % y + if rounds_down() { y } else { 0 }) as u32,
        }))
    }
}

fn truth(holds: bool) -> Value {
    Value::word(holds.into())
}
