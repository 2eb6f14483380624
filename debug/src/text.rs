//! Turning the guest's words and bytes into text that is safe on a terminal.

pub use rvkit_source::printable;

use rvkit_isa::Xlen;
use rvkit_isa::float::NAN_BOX;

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
    register_number(word.into(), Xlen::Rv32)
}

/// [`number`], for a register of either width.
pub fn register_number(word: u64, xlen: Xlen) -> String {
    match xlen.signed(word) {
        small @ -9_999_999..=9_999_999 => small.to_string(),
        _ => format!("{:#x}", xlen.truncate(word)),
    }
}

/// A word as the symbol that it points at, or else as a [`number`].
pub fn word(info: &DebugInfo, word: u64) -> String {
    let label = info.decoder.xlen.address(word).and_then(|address| info.symbols.label(address));
    label.unwrap_or_else(|| register_number(word, info.decoder.xlen))
}

/// A floating-point register: a single if it is NaN-boxed, and otherwise a double.
pub fn float_register(bits: u64) -> String {
    crate::eval::show_float(bits.into(), float_size(bits))
}

/// The bytes of the number in a floating-point register.
pub(crate) fn float_size(bits: u64) -> u32 {
    if bits & NAN_BOX == NAN_BOX { 4 } else { 8 }
}

/// `; did you mean ...?`, if one of `names` is near `wrong`.
pub(crate) fn suggestion<'a>(wrong: &str, names: impl Iterator<Item = &'a str>) -> String {
    let nearest = rvkit_source::nearest(wrong, names);
    nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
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
