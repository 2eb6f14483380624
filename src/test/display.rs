//! Makes a student's text, a file's name or a command safe to show in a terminal or a report.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::MAIN_SEPARATOR;

use crate::host;

pub(super) const SHOWN_LINES: usize = 40;
pub(super) const SHOWN_COLUMNS: usize = 200;

/// The start of `text`, short enough for a report and safe for a terminal.
pub(super) fn excerpt(text: &str) -> String {
    let shorten = |line: &str| match line.char_indices().nth(SHOWN_COLUMNS) {
        Some((end, _)) => visible(&line[..end]) + "…",
        None => visible(line),
    };
    let mut lines = text.trim_end_matches('\n').split('\n');
    let mut shown: Vec<String> = lines.by_ref().take(SHOWN_LINES).map(shorten).collect();
    shown.extend(lines.next().map(|_| "…".into()));
    shown.join("\n")
}

/// `text` on one line, with nothing that a terminal would obey or XML refuse.
pub(super) fn visible(text: &str) -> String {
    rvkit_debug::text::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// A file's name, fit to print. Two names never look alike: a byte that is not UTF-8 or cannot be
/// shown is written as `\xNN`, and so is a backslash that could be taken for the start of that.
/// ScratchFolders are parted by `/`, so that reports and filters are the same on every host.
pub(super) fn name(name: impl AsRef<OsStr>) -> String {
    let escape = |bytes: &[u8]| bytes.iter().map(|it| format!(r"\x{it:02x}")).collect::<String>();
    let mut shown = String::new();
    for chunk in name.as_ref().as_encoded_bytes().utf8_chunks() {
        let valid = chunk.valid().replace(MAIN_SEPARATOR, "/");
        for (at, character) in valid.char_indices() {
            let (text, rest) = valid[at..].split_at(character.len_utf8());
            let is_plain = match (character, rest.as_bytes()) {
                ('\\', [b'x', high, low, ..]) => {
                    !high.is_ascii_hexdigit() || !low.is_ascii_hexdigit()
                }
                (' '..='~', _) => true,
                _ => visible(text) == text,
            };
            shown += &if is_plain { Cow::from(text) } else { escape(text.as_bytes()).into() };
        }
        shown += &escape(chunk.invalid());
    }
    shown
}

/// `words` as a command for a shell.
pub(super) fn command(words: &[OsString]) -> String {
    let quote = |word: &OsString| match word.to_str().filter(|&text| visible(text) == text) {
        Some(text) => host::quote_word(text),
        None => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

#[test]
fn names_that_differ_look_different() {
    let names = ["zoë", "a\tb", "a\u{202e}"].map(name);
    assert_eq!(names, ["zoë", r"a\x09b", r"a\xe2\x80\xae"]);
    let expected = if cfg!(windows) { ["a/x09b", "dir/xyz"] } else { [r"a\x5cx09b", r"dir\xyz"] };
    assert_eq!([r"a\x09b", r"dir\xyz"].map(name), expected);
}
