//! The `print` and `x` commands.

use super::Debugger;
use super::describe::MAX_LINES;
use super::expression::Expression;
use super::value::{Value, extend};
use crate::info::{Language, SymbolKind, Type};
use crate::text;

/// A value is cut after about this many bytes.
const LONG_VALUE: usize = 2000;

impl Debugger {
    /// `print`: an expression's value, in one of gdb's formats or by its type.
    pub(super) fn print(&self, text: &str, format: Option<char>) -> Result<String, String> {
        let (frame, expression) = (self.frame(), Expression::parse(text)?);
        let value = self.scope(&frame).evaluate(&expression)?;
        let shown = match (format, self.values().type_of(&value)) {
            (Some(format), Type::Scalar(_, 8)) => {
                self.format(self.values().integer(&value)? as u64, 8, format)?
            }
            (Some(format), _) => {
                self.format(self.scope(&frame).word_of(&value)?.into(), 4, format)?
            }
            (None, Type::Unknown) => self.show_untyped(&value, &expression)?,
            (None, _) => self.show_variable(&value, LONG_VALUE),
        };
        Ok(format!("{text} = {shown}"))
    }

    fn show_untyped(&self, value: &Value, expression: &Expression) -> Result<String, String> {
        let word = self.values().bits(value)? as u32;
        let is_label = |name: &String| {
            self.program
                .info
                .symbols
                .at(word)
                .is_some_and(|it| it.name == *name && it.kind == SymbolKind::Data)
        };
        Ok(match (expression, self.show_word(word)) {
            (Expression::Name(name), _) if is_label(name) => {
                let label = self.data_labels(LONG_VALUE / 8).find(|label| label.name == *name);
                format!("{word:#x} → {}", label.and_then(|label| label.value).unwrap_or_default())
            }
            (_, meaning) if meaning != text::number(word) => format!("{word:#x} <{meaning}>"),
            (_, number)
                if number.starts_with("0x")
                    && self.program.info.language(self.frame().pc) != Some(Language::Python) =>
            {
                format!("{number} ({})", word as i32)
            }
            _ => (word as i32).to_string(),
        })
    }

    fn format(&self, bits: u64, size: u32, format: char) -> Result<String, String> {
        let digits = "0x".len() + 2 * size as usize;
        Ok(match format {
            'x' => format!("{bits:#0digits$x}"),
            'd' => extend(bits, 8 * size, true).to_string(),
            'u' => bits.to_string(),
            't' => format!("{bits:b}"),
            'c' => format!("{} '{}'", bits as u8, (bits as u8).escape_ascii()),
            'a' => self.show_word(bits as u32),
            _ => {
                return Err(format!(
                    "there is no format `{format}`; the formats are x, d, u, t, c and a, and for memory also s and i"
                ));
            }
        })
    }

    /// The value of an expression, as a machine word.
    pub fn word_of(&self, text: &str) -> Result<u32, String> {
        self.scope(&self.frame()).word(&Expression::parse(text)?)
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
        let format = letters.chars().find(|c| !"bhw".contains(*c)).unwrap_or('x');
        let size = if letters.contains(['b', 'c']) {
            1
        } else if letters.contains('h') {
            2
        } else {
            4
        };
        let (memory, mut address) = (self.machine().memory(), self.word_of(text)?);
        let mut lines: Vec<String> = Vec::new();
        for index in 0..amount {
            let mut bytes = [0; 4];
            match memory.read(address, &mut bytes[..if format == 's' { 1 } else { size }]) {
                Err(error) if index == 0 => return Err(error.to_string()),
                Err(_) => break,
                Ok(()) => {}
            }
            let mut used = size;
            match format {
                'i' => lines.push(self.describe_instruction(address)),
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
                        self.format(u32::from_le_bytes(bytes).into(), size as u32, format)?;
                    match lines.last_mut().filter(|_| index % if size == 4 { 4 } else { 8 } != 0) {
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
