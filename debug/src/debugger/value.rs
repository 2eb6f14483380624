//! Typed values in the guest: reading them, taking them apart, and showing them as the source
//! language would.

use rvkit_sim::Memory;

use crate::info::{DebugInfo, Encoding, Language, Member, Record, Storage, Type, TypeId};
use crate::text;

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
    first: Value,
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
/// Values nested deeper than this are shown as `...`.
const MAX_DEPTH: usize = 32;

/// With less room than this, a C pointer is shown without what it points at.
const ROOM_TO_FOLLOW: usize = 30;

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

    fn field(self, value: &Value, member: &Member) -> Result<Value, String> {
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

    fn trailing_array(self, record: &'a Record) -> Option<(&'a Member, TypeId)> {
        let last = record.members.last().filter(|_| record.member(LENGTH).is_some())?;
        let Type::Array(element, None) = self.info.types.get(last.ty) else { return None };
        Some((last, *element))
    }

    /// Shows a value, giving up after about `limit` bytes of text.
    pub fn show(self, value: &Value, limit: usize) -> String {
        let mut printer =
            Printer { values: self, text: String::new(), limit, open: Vec::new(), depth: 0 };
        printer.value(value);
        text::printable(&printer.text)
    }
}

fn extend(bits: u64, width: u32, signed: bool) -> i64 {
    let unused = 64 - width;
    if signed { (bits << unused) as i64 >> unused } else { (bits << unused >> unused) as i64 }
}

fn null(language: Language) -> &'static str {
    if language == Language::Python { "None" } else { "NULL" }
}

struct Printer<'a> {
    values: Values<'a>,
    text: String,
    limit: usize,
    /// The objects being shown, to which a reference would be a cycle.
    open: Vec<u32>,
    depth: usize,
}

impl Printer<'_> {
    fn value(&mut self, value: &Value) {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.text += "...";
        } else if let Err(reason) = self.readable(value) {
            self.text += &format!("<{reason}>");
        }
        self.depth -= 1;
    }

    fn readable(&mut self, value: &Value) -> Result<(), String> {
        let values = self.values;
        match values.type_of(value) {
            Type::Unknown | Type::Alias(_) => {
                self.text += &text::word(values.info, values.bits(value)? as u32)
            }
            Type::Scalar(encoding, size) => {
                self.text += &scalar(*encoding, *size, values.bits(value)?, value.language)
            }
            Type::Enumeration(names, _) => {
                let bits = values.bits(value)?;
                let name = names.iter().find(|it| it.1 as u32 == bits as u32);
                self.text += &name.map_or_else(|| bits.to_string(), |it| it.0.clone());
            }
            Type::Pointer(_) => self.pointer(value)?,
            Type::Record(record) if values.trailing_array(record).is_none() => {
                self.record(value, record)?
            }
            Type::Array(..) | Type::Record(_) => {
                self.sequence(&values.elements(value)?, value.language)?
            }
        }
        Ok(())
    }

    fn pointer(&mut self, value: &Value) -> Result<(), String> {
        let address = self.values.bits(value)? as u32;
        if address == 0 {
            self.text += null(value.language);
            return Ok(());
        }
        let target = self.values.pointee(value)?;
        let target_type = self.values.type_of(&target);
        if value.language != Language::Python {
            self.text += &format!("{address:#x}");
            if let Some(label) = self.values.info.symbols.label(address) {
                self.text += &format!(" <{label}>");
            }
            let is_followed = !matches!(target_type, Type::Unknown)
                && self.depth == 1
                && self.limit >= ROOM_TO_FOLLOW;
            let is_text = matches!(target_type, Type::Scalar(Encoding::Character { .. }, _));
            if !(is_followed || is_text) || self.values.memory.perms_at(address).is_none() {
                return Ok(());
            }
            if is_text {
                self.text += " ";
                return self.sequence(&self.values.elements(value)?, value.language);
            }
            self.text += " → ";
        } else if let (true, Type::Record(record)) = (self.open.contains(&address), target_type) {
            let is_list = self.values.trailing_array(record).is_some();
            self.text +=
                &if is_list { "[...]".to_owned() } else { format!("{}(...)", record.name) };
            return Ok(());
        }
        self.open.push(address);
        self.value(&target);
        self.open.pop();
        Ok(())
    }

    fn record(&mut self, value: &Value, record: &Record) -> Result<(), String> {
        let members: Vec<&Member> =
            record.members.iter().filter(|member| !member.artificial).collect();
        let (opener, equals, closer) = match (value.language, &members[..]) {
            (Language::Python, [boxed]) if matches!(record.name.as_str(), "int" | "bool") => {
                return self.readable(&self.values.field(value, boxed)?);
            }
            (Language::Python, _) => (format!("{}(", record.name), "=", ")"),
            _ => ("{".to_owned(), " = ", "}"),
        };
        self.text += &opener;
        for (index, member) in members.iter().enumerate() {
            if !self.next_item(index) {
                break;
            }
            if !member.name.is_empty() {
                self.text += &format!("{}{equals}", member.name);
            }
            self.value(&self.values.field(value, member)?);
        }
        self.text += closer;
        Ok(())
    }

    fn sequence(&mut self, elements: &Elements, language: Language) -> Result<(), String> {
        let is_text = matches!(
            self.values.type_of(&elements.first),
            Type::Scalar(Encoding::Character { .. }, _)
        );
        if is_text {
            let count = elements.count.unwrap_or(u32::MAX);
            let bytes = (0..count)
                .map_while(|index| self.values.bits(&elements.get(index)).ok())
                .map(|it| it as u8);
            let bytes: Vec<u8> = bytes
                .take_while(|&it| it != 0 || language == Language::Python)
                .take(self.limit + 1)
                .collect();
            self.text += &text::quoted(&bytes[..bytes.len().min(self.limit)]);
            self.text += if bytes.len() > self.limit { "..." } else { "" };
            return Ok(());
        }
        let [opener, closer] = if language == Language::Python { ["[", "]"] } else { ["{", "}"] };
        self.text += opener;
        for index in 0..elements.count.unwrap_or(0) {
            if !self.next_item(index as usize) {
                break;
            }
            self.value(&elements.get(index));
        }
        self.text += closer;
        Ok(())
    }

    /// Separates an item from the one before, and says whether there is room for it.
    fn next_item(&mut self, index: usize) -> bool {
        self.text += if index > 0 { ", " } else { "" };
        let has_room = self.text.len() < self.limit;
        self.text += if has_room { "" } else { "..." };
        has_room
    }
}

fn scalar(encoding: Encoding, size: u32, bits: i64, language: Language) -> String {
    match (encoding, language) {
        (Encoding::Signed, _) => bits.to_string(),
        (Encoding::Unsigned, _) => (bits as u64).to_string(),
        (Encoding::Boolean, Language::Python) => {
            if bits == 0 { "False" } else { "True" }.to_owned()
        }
        (Encoding::Boolean, _) => (bits != 0).to_string(),
        (Encoding::Character { .. }, Language::Python) => text::quoted(&[bits as u8]),
        (Encoding::Character { .. }, _) => format!("{bits} '{}'", (bits as u8).escape_ascii()),
        (Encoding::Float, _) if size == 4 => format!("{:?}", f32::from_bits(bits as u32)),
        (Encoding::Float, _) if size == 8 => format!("{:?}", f64::from_bits(bits as u64)),
        (Encoding::Float, _) => format!("<a float of {size} bytes>"),
    }
}
