//! Turning the guest's words and bytes into text that is safe on a terminal.

pub use rvkit_source::printable;

use crate::info::DebugInfo;

/// Bytes as a string literal that is fit to print.
pub fn quoted(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks().map(|chunk| {
        let valid = format!("{:?}", chunk.valid());
        format!("{}{}", &valid[1..valid.len() - 1], chunk.invalid().escape_ascii())
    });
    format!("\"{}\"", chunks.collect::<String>())
}

/// A word as a signed number when it is small, and in hexadecimal otherwise.
pub fn number(word: u32) -> String {
    if (word as i32).unsigned_abs() < 10_000_000 {
        (word as i32).to_string()
    } else {
        format!("{word:#x}")
    }
}

/// A word as the symbol that it points at, or else as a [`number`].
pub fn word(info: &DebugInfo, word: u32) -> String {
    info.symbols.label(word).unwrap_or_else(|| number(word))
}

/// `1 byte`, `2 bytes`.
pub fn count(amount: impl Into<u64>, noun: &str) -> String {
    match amount.into() {
        1 => format!("1 {noun}"),
        amount => format!("{amount} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_control_character_survives() {
        assert_eq!(printable("a\tb\x1b[2J\u{9b}\u{202e}é\r"), "a       b␛[2J��é␍");
        assert_eq!(quoted(b"\x1b\n\xff\xe2\x80\xae"), r#""\u{1b}\n\xff\u{202e}""#);
    }
}
