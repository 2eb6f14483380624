//! Reads expectations, inputs and output as text, however an editor has saved them.

use std::borrow::Cow;

/// `bytes` without what an editor may have added: a byte-order mark, and CR before LF.
pub(super) fn as_typed(bytes: &[u8]) -> Cow<'_, [u8]> {
    without_crlf(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

pub(super) fn without_crlf(bytes: &[u8]) -> Cow<'_, [u8]> {
    if !bytes.contains(&b'\r') {
        return bytes.into();
    }
    let is_kept = |&(at, _): &(usize, &u8)| !bytes[at..].starts_with(b"\r\n");
    bytes.iter().enumerate().filter(is_kept).map(|(_, &byte)| byte).collect()
}

/// Output as text. Unlike in a source file, a CR alone is no line end there.
pub(super) fn of_output(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&as_typed(bytes)).into_owned()
}

/// The text of a program, a case file or a file of flags.
pub(super) fn of_source(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&rvkit_source::normalize(bytes)).into_owned()
}

/// A file of input as it would be typed. One that is not text stays as it is.
pub(super) fn as_input(bytes: Vec<u8>) -> Vec<u8> {
    let is_text = str::from_utf8(&bytes).is_ok_and(|text| !text.contains('\0'));
    if is_text { as_typed(&bytes).into_owned() } else { bytes }
}
