//! Typed values in the guest: reading them, and taking them apart.

use rustc_apfloat::ieee::{Double, Half, Quad};
use rustc_apfloat::{Float, FloatConvert};
use rvkit_isa::{Address, Xlen};
use rvkit_sim::Memory;

use crate::info::{
    Bits, Context, DebugInfo, Encoding, Language, Length, MAX_CHAIN, Member, NO_REGISTERS, Record,
    Storage, Type, TypeRef,
};

/// A value and where it lives. One of unknown type is a machine word.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub ty: TypeRef,
    pub language: Language,
    pub storage: Storage,
}

impl Value {
    pub fn word(word: impl Into<i128>) -> Self {
        Self::untyped(Storage::Computed(Bits::of_number(word.into())))
    }

    pub fn untyped(storage: Storage) -> Self {
        Self { ty: TypeRef::UNKNOWN, language: Language::Assembly, storage }
    }

    /// A scalar of type `ty` whose bits are the low ones of `number`.
    pub fn scalar(ty: impl Into<TypeRef>, number: i128) -> Self {
        Self { ty: ty.into(), language: Language::C, ..Self::word(number) }
    }

    /// A `float` or a `double`.
    pub fn float(size: u32, number: f64) -> Self {
        match size {
            4 => Self::scalar(Type::Scalar(Encoding::Float, 4), (number as f32).to_bits().into()),
            _ => Self::scalar(Type::Scalar(Encoding::Float, 8), number.to_bits().into()),
        }
    }

    /// The part that starts `offset` bytes in.
    pub fn part(&self, ty: &TypeRef, offset: u32) -> Self {
        let rest = |bits: &Bits| Storage::Computed(bits.skip((offset as usize).saturating_mul(8)));
        let storage = match &self.storage {
            Storage::Memory(address) => Storage::Memory(address.wrapping_add(offset)),
            Storage::Register(_, value) => rest(&Bits::of_bytes(&value.to_le_bytes())),
            Storage::Computed(bits) => rest(bits),
        };
        Self { ty: ty.clone(), language: self.language, storage }
    }
}

/// The elements of an array, list or string.
pub(crate) struct Elements {
    pub first: Value,
    pub stride: u32,
    pub count: Option<u32>,
}

impl Elements {
    pub fn get(&self, index: u32) -> Value {
        self.first.part(&self.first.ty, index.wrapping_mul(self.stride))
    }
}

/// The member that gives a record's trailing array its length.
const LENGTH: &str = "length";

/// Reads values from a stopped guest.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub info: &'a DebugInfo,
    pub memory: &'a Memory,
}

impl<'a> Values<'a> {
    pub fn xlen(self) -> Xlen {
        self.info.decoder.xlen
    }

    pub fn type_of<'v>(self, value: &'v Value) -> &'v Type
    where
        'a: 'v,
    {
        self.info.types.get(&value.ty)
    }

    pub fn size(self, value: &Value) -> u32 {
        match self.type_of(value) {
            Type::Unknown => self.xlen().bytes(),
            _ => self.info.types.size(&value.ty),
        }
    }

    /// Fails for an array of variable length, or of such arrays, whose length is not known.
    pub fn require_size(self, value: &Value) -> Result<(), String> {
        let arrays = std::iter::successors(Some(self.type_of(value)), |ty| match ty {
            Type::Array(element, _) => Some(self.info.types.get(element)),
            _ => None,
        });
        let lacks_length = |(depth, ty): (usize, &Type)| match ty {
            Type::Array(_, Length::Unknown) => depth > 0,
            _ => matches!(ty, Type::Array(_, Length::Variable(_))),
        };
        match arrays.take(MAX_CHAIN).enumerate().any(lacks_length) {
            true => Err("the length is optimized out".to_owned()),
            false => Ok(()),
        }
    }

    /// `width` bits of a value, from its bit `first`.
    fn bits_from(self, value: &Value, first: u32, width: u32) -> Result<u128, String> {
        let bits = match &value.storage {
            // Nearly every value is a whole word or a part of one.
            Storage::Memory(address) if first == 0 && matches!(width, 8 | 16 | 32 | 64) => {
                let word = self.memory.read_uint(*address, width / 8);
                return word.map(u128::from).map_err(|error| error.to_string());
            }
            Storage::Memory(address) => {
                let bytes = self.memory.read_vec(*address, (first + width).div_ceil(8));
                &Bits::of_bytes(&bytes.map_err(|error| error.to_string())?)
            }
            Storage::Register(_, value) => &Bits::of_bytes(&value.to_le_bytes()),
            Storage::Computed(bits) => bits,
        };
        bits.skip(first as usize).number(width).ok_or_else(|| "optimized out".to_owned())
    }

    /// A scalar's bits, extended by its sign if it has one.
    pub fn bits(self, value: &Value) -> Result<i128, String> {
        if let Type::Array(..) | Type::Record(_) = self.type_of(value) {
            return Err("this is not a number".to_owned());
        }
        let width = 8 * self.size(value).clamp(1, 16);
        Ok(extend(self.bits_from(value, 0, width)?, width, self.info.types.is_signed(&value.ty)))
    }

    pub fn is_float(self, value: &Value) -> bool {
        matches!(self.type_of(value), Type::Scalar(Encoding::Float | Encoding::Complex, _))
    }

    /// The value of any scalar but a float. An array stands for its address.
    pub fn integer(self, value: &Value) -> Result<i128, String> {
        match (self.type_of(value), &value.storage) {
            (Type::Array(..), Storage::Memory(address)) => Ok((*address).into()),
            _ if self.is_float(value) => Err("an integer is needed here".to_owned()),
            _ => self.bits(value),
        }
    }

    /// The value of any number, as a `double`.
    pub fn float(self, value: &Value) -> Result<f64, String> {
        let double = |it: Double| f64::from_bits(it.to_bits() as u64);
        let bits = self.bits(value)?;
        Ok(match self.type_of(value) {
            Type::Scalar(Encoding::Float, 2) => {
                double(Half::from_bits(bits as u128).convert(&mut false).value)
            }
            Type::Scalar(Encoding::Float, 4) => f32::from_bits(bits as u32).into(),
            Type::Scalar(Encoding::Float, 8) => f64::from_bits(bits as u64),
            Type::Scalar(Encoding::Float, _) => {
                double(Quad::from_bits(bits as u128).convert(&mut false).value)
            }
            _ => self.integer(value)? as f64,
        })
    }

    /// The address that an integer, a pointer or an array stands for.
    pub fn address(self, value: &Value) -> Result<Address, String> {
        let word = self.integer(value)? as u64;
        // A 32-bit number is an address even if RV64 has extended its sign.
        let word = if self.size(value) <= 4 { (word as u32).into() } else { word };
        self.xlen().address(word).ok_or_else(|| format!("there is no memory at {word:#x}"))
    }

    /// What a pointer points at, with the class that it has at run time.
    pub fn pointee(self, value: &Value) -> Result<Value, String> {
        let address = self.address(value)?;
        let (Type::Pointer(target) | Type::Reference(target)) = self.type_of(value) else {
            return Ok(Value::untyped(Storage::Memory(address)));
        };
        if address == 0 {
            return Err(format!("this is {}", null(value.language)));
        }
        let mut ty = target.clone();
        if let Type::Record(record) = self.info.types.get(target)
            && let Some(class) = record.class_word()
        {
            let word = self.memory.read_u32(address.wrapping_add(class.offset));
            ty = self.info.types.class(word.map_err(|error| error.to_string())?).unwrap_or(ty);
        }
        Ok(Value { ty, language: value.language, storage: Storage::Memory(address) })
    }

    /// The value itself, or what a C++ reference refers to.
    pub fn through_reference(self, value: Value) -> Result<Value, String> {
        if let Type::Reference(_) = self.type_of(&value) { self.pointee(&value) } else { Ok(value) }
    }

    /// The value itself, or what it points at.
    pub fn referent(self, value: &Value) -> Result<Value, String> {
        if let Type::Pointer(_) = self.type_of(value) {
            self.pointee(value)
        } else {
            Ok(value.clone())
        }
    }

    /// A record and the bases and anonymous members that lie in it, nearest first.
    pub fn with_bases(self, value: Value) -> Vec<Value> {
        let (mut found, mut next) = (vec![value], 0);
        while let Some(holder) = found.get(next).filter(|_| next < MAX_CHAIN * MAX_CHAIN).cloned() {
            if let Type::Record(record) = self.type_of(&holder) {
                let unnamed = record.members.iter().filter(|member| member.name.is_empty());
                found.extend(unnamed.filter_map(|member| self.field(&holder, member).ok()));
            }
            next += 1;
        }
        found
    }

    /// The field `name` of a record, if it has one.
    pub fn member(self, value: &Value, name: &str) -> Option<Result<Value, String>> {
        self.with_bases(value.clone()).iter().find_map(|holder| {
            let Type::Record(record) = self.type_of(holder) else { return None };
            Some(self.field(holder, record.member(name)?))
        })
    }

    pub fn field(self, value: &Value, member: &Member) -> Result<Value, String> {
        let mut field = value.part(&member.ty, member.offset);
        if let Some(finder) = &member.finder {
            let context = Context {
                pc: 0,
                registers: &NO_REGISTERS,
                entry_registers: &NO_REGISTERS,
                frame_address: None,
                frame_base: None,
                read: &|address, size| self.memory.read_vec(address, size).ok(),
            };
            let found = finder.evaluate(&context, Some(self.address_of(value)?));
            field.storage = found.ok_or("this base cannot be found")?;
        }
        if let Some((first, width @ 1..=128)) = member.bits {
            let signed = self.info.types.is_signed(&member.ty);
            field.storage = Storage::Computed(match self.bits_from(&field, first, width) {
                Ok(bits) => Bits::of_number(extend(bits, width, signed)),
                Err(error) if matches!(field.storage, Storage::Memory(_)) => return Err(error),
                Err(_) => Bits::default(),
            });
        }
        Ok(field)
    }

    pub fn address_of(self, value: &Value) -> Result<Address, String> {
        match value.storage {
            Storage::Memory(address) => Ok(address),
            _ => Err("this is not in memory, so it has no address".to_owned()),
        }
    }

    /// The elements of an array, of a list, or from a pointer on.
    pub fn elements(self, value: &Value) -> Result<Elements, String> {
        let target = self.referent(value)?;
        let (first, count) = match (self.type_of(value), self.type_of(&target)) {
            (_, Type::Record(record)) if let Some([length, items]) = self.list_members(record) => {
                let Elements { first, .. } = self.elements(&self.field(&target, items)?)?;
                (first, Some(self.bits(&self.field(&target, length)?)? as u32))
            }
            (Type::Array(element, Length::Fixed(count)), _) => {
                (value.part(element, 0), Some(*count))
            }
            (Type::Array(element, _), _) => (value.part(element, 0), None),
            (Type::Pointer(_) | Type::Unknown, _) => (self.pointee(value)?, None),
            _ => return Err("this has no elements".to_owned()),
        };
        self.require_size(&Value {
            ty: Type::Array(first.ty.clone(), Length::Fixed(1)).into(),
            ..first.clone()
        })?;
        Ok(Elements { stride: self.size(&first), first, count })
    }

    /// The length and the elements of a record that has no other members, and so is a list.
    pub fn list_members(self, record: &Record) -> Option<[&Member; 2]> {
        let members: Vec<_> = record.members.iter().filter(|it| !it.artificial).collect();
        let [length, items] = members[..] else { return None };
        let is_open = matches!(self.info.types.get(&items.ty), Type::Array(_, Length::Unknown));
        (length.name == LENGTH && is_open).then_some([length, items])
    }

    /// Up to `limit` bytes of a string, if `value` is one. A C string ends before its zero.
    pub fn text(self, value: &Value, limit: usize) -> Option<Vec<u8>> {
        let elements = self.elements(value).ok().filter(|it| self.is_character(&it.first))?;
        let bytes = self.characters(&elements).take(limit);
        Some(bytes.take_while(|&byte| byte != 0 || value.language == Language::Python).collect())
    }

    pub fn is_character(self, value: &Value) -> bool {
        matches!(self.type_of(value), Type::Scalar(Encoding::Character { .. }, _))
    }

    /// The characters of `elements`, as far as they can be read.
    pub fn characters(self, elements: &Elements) -> impl Iterator<Item = u8> {
        let indices = 0..elements.count.unwrap_or(u32::MAX);
        indices.map_while(move |index| self.bits(&elements.get(index)).ok()).map(|bits| bits as u8)
    }
}

/// The low `width` bits as a number.
pub(crate) fn extend(bits: u128, width: u32, signed: bool) -> i128 {
    let unused = 128 - width;
    if signed { (bits << unused) as i128 >> unused } else { (bits << unused >> unused) as i128 }
}

pub(super) fn null(language: Language) -> &'static str {
    if language == Language::Python { "None" } else { "NULL" }
}
