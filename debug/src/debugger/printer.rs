//! Showing a typed value as its source language would.

use super::value::{Elements, Value, Values, null};
use crate::info::{Encoding, Language, Member, Record, Type};
use crate::text;

/// Values nested deeper than this are shown as `...`.
const MAX_DEPTH: usize = 32;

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
        self.text += closer;
        Ok(())
    }

    fn string(&mut self, elements: &Elements, language: Language) {
        let readable = (0..elements.count.unwrap_or(u32::MAX))
            .map_while(|index| self.values.bits(&elements.get(index)).ok())
            .map(|bits| bits as u8);
        // Behind a pointer it ends at a zero, but an array may hold more.
        let text = readable.take_while(|&byte| byte != 0 || elements.count.is_some());
        let mut bytes: Vec<u8> = text.take(self.limit + 1).collect();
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
