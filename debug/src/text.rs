//! Turning the guest's words and bytes into text that is safe on a terminal.

use crate::info::DebugInfo;

const TAB_STOP: usize = 8;

/// One line of text with its tabs expanded and its control characters made visible, so that it
/// cannot send a terminal an escape sequence.
pub fn printable(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    let mut column = 0;
    for c in line.chars() {
        let width = if c == '\t' { TAB_STOP - column % TAB_STOP } else { 1 };
        column += width;
        match c {
            '\t' => shown.extend(std::iter::repeat_n(' ', width)),
            '\0'..' ' => shown.extend(char::from_u32('␀' as u32 + c as u32)),
            // The last two ranges reorder the text around them.
            '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                shown.push(char::REPLACEMENT_CHARACTER)
            }
            _ => shown.push(c),
        }
    }
    shown
}

/// Bytes as a string literal.
pub fn quoted(bytes: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(bytes))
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
        assert_eq!(quoted(b"\x1b\n\xff"), r#""\u{1b}\n�""#);
    }
}
