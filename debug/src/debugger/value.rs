//! Typed values in the guest: reading them, and taking them apart.

use rvkit_sim::Memory;

use crate::info::{DebugInfo, Encoding, Language, Member, Record, Storage, Type, TypeId};

/// A value and where it lives. One of unknown type is a machine word.
#[derive(Clone, Debug)]
pub(super) struct Value {
    pub ty: TypeId,
    pub language: Language,
    pub storage: Storage,
}

impl Value {
    pub fn word(word: u32) -> Self {
        Self::untyped(Storage::Computed(word.to_le_bytes().to_vec()))
    }

    pub fn untyped(storage: Storage) -> Self {
        Self { ty: TypeId::UNKNOWN, language: Language::Assembly, storage }
    }

    /// The part that starts `offset` bytes in.
    fn part(&self, ty: TypeId, offset: u32) -> Self {
        let rest = |bytes: &[u8]| {
            Storage::Computed(bytes.get(offset as usize..).unwrap_or_default().to_vec())
        };
        let storage = match &self.storage {
            Storage::Memory(address) => Storage::Memory(address.wrapping_add(offset)),
            Storage::Register(_, word) => rest(&word.to_le_bytes()),
            Storage::Computed(bytes) => rest(bytes),
        };
        Self { ty, language: self.language, storage }
    }
}

/// The elements of an array, list or string.
pub(super) struct Elements {
    pub first: Value,
    stride: u32,
    pub count: Option<u32>,
}

impl Elements {
    pub fn get(&self, index: u32) -> Value {
        self.first.part(self.first.ty, index.wrapping_mul(self.stride))
    }
}

/// The member that gives a record's trailing array its length.
const LENGTH: &str = "length";

/// Reads values from a stopped guest.
#[derive(Clone, Copy)]
pub(super) struct Values<'a> {
    pub info: &'a DebugInfo,
    pub memory: &'a Memory,
}

impl<'a> Values<'a> {
    pub fn type_of(self, value: &Value) -> &'a Type {
        self.info.types.get(value.ty)
    }

    pub fn size(self, value: &Value) -> u32 {
        match self.type_of(value) {
            Type::Unknown => 4,
            _ => self.info.types.size(value.ty),
        }
    }

    /// A scalar's bits, extended by its sign if it has one.
    pub fn bits(self, value: &Value) -> Result<i64, String> {
        let signed = match self.type_of(value) {
            Type::Scalar(encoding, _) => {
                matches!(encoding, Encoding::Signed | Encoding::Character { signed: true })
            }
            Type::Unknown | Type::Enumeration(..) => true,
            Type::Pointer(_) => false,
            _ => return Err("this is not a number".to_owned()),
        };
        let size = self.size(value).clamp(1, 8) as usize;
        let mut bytes = [0; 8];
        match &value.storage {
            Storage::Memory(address) => {
                self.memory.read(*address, &mut bytes[..size]).map_err(|error| error.to_string())?
            }
            Storage::Register(_, word) => bytes[..4].copy_from_slice(&word.to_le_bytes()),
            Storage::Computed(known) => {
                bytes.iter_mut().zip(known).for_each(|(byte, known)| *byte = *known)
            }
        }
        Ok(extend(u64::from_le_bytes(bytes), 8 * size as u32, signed))
    }

    /// The value of any scalar but a float.
    pub fn integer(self, value: &Value) -> Result<i64, String> {
        match self.type_of(value) {
            Type::Scalar(Encoding::Float, _) => Err("expressions take only integers".to_owned()),
            _ => self.bits(value),
        }
    }

    /// What a pointer points at, with the class that it has at run time.
    pub fn pointee(self, value: &Value) -> Result<Value, String> {
        let address = self.bits(value)? as u32;
        let Type::Pointer(mut ty) = *self.type_of(value) else {
            return Ok(Value::untyped(Storage::Memory(address)));
        };
        if address == 0 {
            return Err(format!("this is {}", null(value.language)));
        }
        if let Type::Record(record) = self.info.types.get(ty)
            && let Some(class) = record.class_word()
        {
            let word = self
                .memory
                .read_u32(address.wrapping_add(class.offset))
                .map_err(|error| error.to_string())?;
            ty = self.info.types.class(word).unwrap_or(ty);
        }
        Ok(Value { ty, language: value.language, storage: Storage::Memory(address) })
    }

    /// The value itself, or what it refers to.
    fn referent(self, value: &Value) -> Result<Value, String> {
        if let Type::Pointer(_) = self.type_of(value) {
            self.pointee(value)
        } else {
            Ok(value.clone())
        }
    }

    pub fn member(self, value: &Value, name: &str) -> Result<Value, String> {
        let value = self.referent(value)?;
        let Type::Record(record) = self.type_of(&value) else {
            return Err(format!("this has no members, so no `{name}`"));
        };
        let member = record
            .member(name)
            .ok_or_else(|| format!("`{}` has no member `{name}`", record.name))?;
        self.field(&value, member)
    }

    pub fn field(self, value: &Value, member: &Member) -> Result<Value, String> {
        let mut field = value.part(member.ty, member.offset);
        if let Some((first, width @ 1..=64)) = member.bits {
            let signed = matches!(self.type_of(&field), Type::Scalar(Encoding::Signed, _));
            let bits = extend((self.bits(&field)? >> first) as u64, width, signed);
            field.storage = Storage::Computed(bits.to_le_bytes().to_vec());
        }
        Ok(field)
    }

    /// The elements of an array, of a list, or from a pointer on.
    pub fn elements(self, value: &Value) -> Result<Elements, String> {
        let target = self.referent(value)?;
        let (first, count) = match (self.type_of(value), self.type_of(&target)) {
            (_, Type::Record(record))
                if let Some((items, element)) = self.trailing_array(record) =>
            {
                let length = self.bits(&self.member(&target, LENGTH)?)?;
                (target.part(element, items.offset), Some(length as u32))
            }
            (Type::Array(element, count), _) => (target.part(*element, 0), *count),
            (Type::Pointer(_) | Type::Unknown, _) => (self.pointee(value)?, None),
            _ => return Err("this has no elements".to_owned()),
        };
        Ok(Elements { stride: self.size(&first), first, count })
    }

    pub fn trailing_array(self, record: &'a Record) -> Option<(&'a Member, TypeId)> {
        let last = record.members.last().filter(|_| record.member(LENGTH).is_some())?;
        let Type::Array(element, None) = self.info.types.get(last.ty) else { return None };
        Some((last, *element))
    }
}

/// The low `width` bits as a number.
pub(super) fn extend(bits: u64, width: u32, signed: bool) -> i64 {
    let unused = 64 - width;
    if signed { (bits << unused) as i64 >> unused } else { (bits << unused >> unused) as i64 }
}

pub(super) fn null(language: Language) -> &'static str {
    if language == Language::Python { "None" } else { "NULL" }
}
