//! The values of `.float` and `.double`.

use rvkit_isa::dialect::FloatLiterals;

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::{Cursor, is_name_byte};
use super::literal::parse_number;

impl Assembler<'_, '_> {
    /// The bits of the next number, as a float of so many `bytes`.
    pub fn float_literal(&mut self, cursor: &mut Cursor, bytes: u8) -> Parsed<u64> {
        let before = *cursor;
        let word = cursor.take_while(|byte| is_name_byte(byte) || matches!(byte, b'+' | b'-'));
        let word = String::from_utf8_lossy(word).to_ascii_lowercase();
        let bits = match self.syntax.float_literals {
            FloatLiterals::Gnu => as_gnu_reads(&word, bytes),
            FloatLiterals::JavaOrBits if word.starts_with("0x") => {
                let bits = parse_number(word.as_bytes());
                return bits.ok_or_else(|| self.unexpected(&before, "a number"));
            }
            FloatLiterals::Java | FloatLiterals::JavaOrBits => as_java_reads(&word, bytes),
        };
        let bits = bits.ok_or_else(|| self.unexpected(&before, "a decimal number"))?;
        let is_infinite = match bytes {
            4 => f32::from_bits(bits as u32).is_infinite(),
            _ => f64::from_bits(bits).is_infinite(),
        };
        if is_infinite && !word.contains("inf") {
            let message = format!("this number is too large for a {}-bit float", bytes * 8);
            return self.fail(cursor, before.at, message);
        }
        Ok(bits)
    }
}

fn as_gnu_reads(word: &str, bytes: u8) -> Option<u64> {
    let prefixes = ["0f", "0d", "0e+", "0r"];
    let word = prefixes.iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word);
    let (sign, quiet) = if bytes == 4 { (1 << 31, 1 << 22) } else { (1 << 63, 1 << 51) };
    let nan = (sign - 1) | if word.starts_with('-') { sign } else { 0 };
    match (word.trim_start_matches(['+', '-']), bytes) {
        ("nan" | "qnan", _) => Some(nan),
        ("snan", _) => Some(nan ^ quiet),
        (_, 4) => word.parse().ok().map(|value: f32| value.to_bits().into()),
        _ => word.parse().ok().map(f64::to_bits),
    }
}

fn as_java_reads(word: &str, bytes: u8) -> Option<u64> {
    let value: f64 = word.parse().ok().or_else(|| word.strip_suffix(['f', 'd'])?.parse().ok())?;
    Some(if bytes == 4 { (value as f32).to_bits().into() } else { value.to_bits() })
}
