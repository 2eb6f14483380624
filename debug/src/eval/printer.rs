//! Showing a typed value as its source language would.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Half, Quad};

use super::value::{Elements, Value, Values, extend, null};
use crate::info::{Encoding, Language, Member, Record, Type};
use crate::text;

/// Values nested deeper than this are shown as `...`.
const MAX_DEPTH: usize = 32;

const MAX_ARRAY_BYTES: usize = 1 << 12;

/// With less room than this, a C pointer is shown without what it points at.
const ROOM_TO_FOLLOW: usize = 30;

impl Values<'_> {
    /// Shows a value, giving up after about `limit` bytes of text.
    pub fn show(self, value: &Value, limit: usize) -> String {
        let mut printer =
            Printer { values: self, text: String::new(), limit, open: Vec::new(), depth: 0 };
        printer.value(value);
        text::printable(&printer.text)
    }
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
                self.text += &text::word(values.info, values.bits(value)? as u64)
            }
            Type::Scalar(Encoding::Complex, size) => {
                let half = Type::Scalar(Encoding::Float, size / 2).into();
                self.value(&value.part(&half, 0));
                self.text += " + ";
                self.value(&value.part(&half, size / 2));
                self.text += "i";
            }
            Type::Scalar(encoding, size) => {
                self.text += &scalar(*encoding, *size, values.bits(value)?, value.language)
            }
            Type::Enumeration(enumeration) => {
                let (number, width) = (values.bits(value)?, 8 * enumeration.size.clamp(1, 16));
                let is_it = |named: i128| extend((named ^ number) as u128, width, false) == 0;
                let name = enumeration.names.iter().find(|it| is_it(it.1));
                self.text += &name.map_or_else(|| number.to_string(), |it| it.0.clone());
            }
            Type::Reference(_) => self.value(&values.pointee(value)?),
            Type::Pointer(_) => self.pointer(value)?,
            Type::Record(record) if values.list_members(record).is_none() => {
                self.record(value, record)?
            }
            Type::Array(..) | Type::Record(_) => {
                values.require_size(value)?;
                self.sequence(&values.elements(value)?, value.language)?
            }
        }
        Ok(())
    }

    fn pointer(&mut self, value: &Value) -> Result<(), String> {
        let Ok(address) = self.values.address(value) else {
            self.text += &format!("{:#x}", self.values.bits(value)?);
            return Ok(());
        };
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
            let is_list = self.values.list_members(record).is_some();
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
            match self.values.info.types.get(&member.ty) {
                _ if !member.name.is_empty() => self.text += &format!("{}{equals}", member.name),
                Type::Record(base) if !base.name.is_empty() => {
                    self.text += &format!("<{}>{equals}", base.name)
                }
                _ => {}
            }
            self.value(&self.values.field(value, member)?);
        }
        self.text += closer;
        Ok(())
    }

    fn sequence(&mut self, elements: &Elements, language: Language) -> Result<(), String> {
        if self.values.is_character(&elements.first) {
            self.string(elements, language);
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
        self.text += if elements.count.is_none() { "..." } else { "" };
        self.text += closer;
        Ok(())
    }

    fn string(&mut self, elements: &Elements, language: Language) {
        let readable = self.values.characters(elements);
        // Behind a pointer it ends at a zero, but an array may hold more.
        let text = readable.take_while(|&byte| byte != 0 || elements.count.is_some());
        // An array is read whole, so that the zeros at its end can be told from those inside.
        let most = if elements.count.is_some() { MAX_ARRAY_BYTES } else { 0 };
        let mut bytes: Vec<u8> = text.take(most.max(self.limit + 1)).collect();
        while language != Language::Python && bytes.pop_if(|byte| *byte == 0).is_some() {}
        self.text += &text::quoted(&bytes[..bytes.len().min(self.limit)]);
        self.text += if bytes.len() > self.limit { "..." } else { "" };
    }

    /// Separates an item from the one before, and says whether there is room for it.
    fn next_item(&mut self, index: usize) -> bool {
        self.text += if index > 0 { ", " } else { "" };
        let has_room = self.text.len() < self.limit;
        self.text += if has_room { "" } else { "..." };
        has_room
    }
}

fn scalar(encoding: Encoding, size: u32, bits: i128, language: Language) -> String {
    match (encoding, language) {
        (Encoding::Signed, _) => bits.to_string(),
        (Encoding::Unsigned, _) => (bits as u128).to_string(),
        (Encoding::Boolean, Language::Python) => {
            if bits == 0 { "False" } else { "True" }.to_owned()
        }
        (Encoding::Boolean, _) => (bits != 0).to_string(),
        (Encoding::Character { .. }, Language::Python) => text::quoted(&[bits as u8]),
        (Encoding::Character { .. }, _) => format!("{bits} '{}'", (bits as u8).escape_ascii()),
        (Encoding::Float | Encoding::Complex, _) => show_float(bits as u128, size),
    }
}

/// The IEEE 754 number of `size` bytes with these `bits`.
pub(crate) fn show_float(bits: u128, size: u32) -> String {
    match size {
        2 => Half::from_bits(bits).to_string(),
        4 => format!("{:?}", f32::from_bits(bits as u32)),
        8 => format!("{:?}", f64::from_bits(bits as u64)),
        16 => Quad::from_bits(bits).to_string(),
        _ => format!("<a float of {size} bytes>"),
    }
}
