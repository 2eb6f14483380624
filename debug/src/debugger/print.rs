//! The `print` and `x` commands.

use super::Debugger;
use super::describe::MAX_LINES;
use crate::eval::{Expression, Value, extend, show_float};
use crate::info::{Language, Length, SymbolKind, Type};
use crate::text;

/// A value is cut after about this many bytes.
pub(super) const LONG_VALUE: usize = 2000;

impl Debugger {
    /// `print`: an expression's value, in one of gdb's formats or by its type.
    pub(super) fn print(&self, text: &str, format: Option<char>) -> Result<String, String> {
        Ok(format!("{text} = {}", self.show_expression(text, format, LONG_VALUE)?))
    }

    pub(super) fn show_expression(
        &self,
        text: &str,
        format: Option<char>,
        limit: usize,
    ) -> Result<String, String> {
        let value = self.evaluate(text)?;
        match (format, self.values().type_of(&value)) {
            (Some(format), _) => self.show_formatted(&value, format, limit),
            (None, Type::Unknown) => self.show_untyped(&value, &self.parse(text)?, limit),
            (None, _) => Ok(self.show_variable(&value, limit)),
        }
    }

    /// A scalar's bits in one of gdb's formats, or each element's.
    fn show_formatted(&self, value: &Value, format: char, limit: usize) -> Result<String, String> {
        let values = self.values();
        if let Type::Array(_, Length::Fixed(count)) = *values.type_of(value)
            && format != 'a'
        {
            let (elements, shown) = (values.elements(value)?, count.min(limit as u32 / 8));
            let items =
                (0..shown).map(|it| self.show_formatted(&elements.get(it), format, limit / 8));
            let items = items.collect::<Result<Vec<_>, _>>()?.join(", ");
            return Ok(format!("{{{items}{}}}", if shown < count { "..." } else { "" }));
        }
        let bits = if values.is_float(value) { values.bits(value) } else { values.integer(value) };
        self.format(bits? as u128, values.size(value).clamp(1, 16), format)
    }

    fn show_untyped(
        &self,
        value: &Value,
        expression: &Expression,
        limit: usize,
    ) -> Result<String, String> {
        let (number, xlen) = (self.values().bits(value)?, self.values().xlen());
        let word = xlen.truncate(number as u64);
        let is_label = |name: &String| {
            let symbol = xlen.address(word).and_then(|it| self.program.info.symbols.at(it));
            symbol.is_some_and(|it| it.name == *name && it.kind == SymbolKind::Data)
        };
        let is_python = self.program.info.language(self.frame().pc) == Some(Language::Python);
        Ok(match (expression, self.show_word(word)) {
            (Expression::Name(name), _) if is_label(name) => {
                let label = self.data_labels(limit / 8).find(|label| label.name == *name);
                format!("{word:#x} → {}", label.and_then(|label| label.value).unwrap_or_default())
            }
            (_, shown) if shown.starts_with("0x") && !is_python => format!("{shown} ({number})"),
            (_, shown) if shown == text::register_number(word, xlen) => number.to_string(),
            (_, meaning) => format!("{word:#x} <{meaning}>"),
        })
    }

    /// The low `size` bytes of `bits` in one of gdb's formats.
    pub(super) fn format(&self, bits: u128, size: u32, format: char) -> Result<String, String> {
        let (bits, digits) =
            (extend(bits, 8 * size, false) as u128, "0x".len() + 2 * size as usize);
        Ok(match format {
            'x' => format!("{bits:#0digits$x}"),
            'd' => extend(bits, 8 * size, true).to_string(),
            'u' => bits.to_string(),
            't' => format!("{bits:b}"),
            'c' => format!("{} '{}'", bits as u8, (bits as u8).escape_ascii()),
            'a' => self.show_word(bits as u64),
            'f' => show_float(bits, size),
            _ => {
                return Err(format!(
                    "there is no format `{format}`; the formats are x, d, u, t, c, a and f, and for memory also s and i"
                ));
            }
        })
    }

    /// The address that an expression stands for.
    pub fn address_of(&self, text: &str) -> Result<u32, String> {
        self.values().address(&self.evaluate(text)?)
    }

    /// `x/NFU`: memory from an address on.
    pub(super) fn examine(&self, modifiers: &str, text: &str) -> Result<String, String> {
        let (digits, letters) = modifiers
            .split_at(modifiers.find(|c: char| !c.is_ascii_digit()).unwrap_or(modifiers.len()));
        let amount = if digits.is_empty() {
            Some(1)
        } else {
            digits.parse::<usize>().ok().filter(|&it| it <= MAX_LINES)
        };
        let amount = amount.ok_or_else(|| format!("`x` shows at most {MAX_LINES} items"))?;
        let format = letters.chars().find(|c| !"bhwg".contains(*c)).unwrap_or('x');
        let size = if letters.contains(['b', 'c']) {
            1
        } else if letters.contains('h') {
            2
        } else if letters.contains('g') {
            8
        } else {
            4
        };
        let (memory, mut address) = (self.machine().memory(), self.address_of(text)?);
        let mut lines: Vec<String> = Vec::new();
        for index in 0..amount {
            let mut bytes = [0; 8];
            match memory
                .read(address, &mut bytes[..if matches!(format, 's' | 'i') { 1 } else { size }])
            {
                Err(error) if index == 0 => return Err(error.to_string()),
                Err(_) => break,
                Ok(()) => {}
            }
            let mut used = size;
            match format {
                'i' => {
                    lines.push(self.describe_instruction(address));
                    used = self.program.info.decoder.size(bytes[0].into()) as usize;
                }
                's' => {
                    let string = memory
                        .c_string(address, LONG_VALUE as u32)
                        .map_err(|error| error.to_string())?;
                    lines.push(format!(
                        "{} {}",
                        self.describe_address(address),
                        text::quoted(&string)
                    ));
                    used = string.len() + 1;
                }
                _ => {
                    let item =
                        self.format(u64::from_le_bytes(bytes).into(), size as u32, format)?;
                    match lines.last_mut().filter(|_| index % (16 / size).min(8) != 0) {
                        Some(line) => *line += &format!(" {item}"),
                        None => lines.push(format!("{} {item}", self.describe_address(address))),
                    }
                }
            }
            address = address.wrapping_add(used as u32);
        }
        Ok(lines.join("\n"))
    }
}
