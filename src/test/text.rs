//! Expectations and output as text: what counts as the same, and how a difference is shown.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::MAIN_SEPARATOR;
use std::time::Duration;

use similar::TextDiff;

use super::data::Tolerance;
use crate::host;

/// The lines of each side that a diff looks at, from just before the first that differs.
const DIFFED_LINES: usize = 200;
const CONTEXT_LINES: usize = 3;
const SHOWN_LINES: usize = 40;
const SHOWN_COLUMNS: usize = 200;

/// `bytes` without what an editor may have added: a byte-order mark, and CR before LF.
fn as_typed(bytes: &[u8]) -> Cow<'_, [u8]> {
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

/// A unified diff, unless the two differ only in line ends or in white space at the very end.
pub(super) fn diff(expected: &[u8], actual: &[u8]) -> Option<(Place, String)> {
    let (expected, actual) = (as_typed(expected), as_typed(actual));
    let sides = [expected.trim_ascii_end(), actual.trim_ascii_end()];
    if sides[0] == sides[1] {
        return None;
    }
    let same = &sides[0][..sides[0].iter().zip(sides[1]).take_while(|(a, b)| a == b).count()];
    let place = Place {
        line: same.split(|&byte| byte == b'\n').count(),
        column: same.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1,
    };

    let skipped = place.line.saturating_sub(CONTEXT_LINES + 1);
    let [old, new] = sides.map(|side| {
        let lines = side.split_inclusive(|&byte| byte == b'\n').skip(skipped).take(DIFFED_LINES);
        let lines = lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line));
        lines.map(String::from_utf8_lossy).collect::<Vec<_>>()
    });
    let [old, new] = [&old, &new].map(|lines| lines.iter().map(|line| &**line).collect::<Vec<_>>());
    let changes = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old, &new);
    let mut text = String::from("--- expected\n+++ actual\n");
    for group in changes.grouped_ops(CONTEXT_LINES) {
        let _ = writeln!(text, "@@ line {} @@", skipped + group[0].old_range().start + 1);
        for change in group.iter().flat_map(|op| changes.iter_changes(op)) {
            let _ = writeln!(text, "{}{}", change.tag(), window(change.value(), place.column));
        }
    }
    Some((place, excerpt(&text)))
}

/// As [`diff`], but with a tolerance, numbers that are close enough are no difference either.
pub(super) fn diff_within(
    tolerance: Tolerance,
    expected: &[u8],
    actual: &[u8],
) -> Option<(Place, String)> {
    let is_close = || {
        let (expected, actual) = (as_typed(expected), as_typed(actual));
        tolerance.0 > 0.0
            && tolerance.admits_text(expected.trim_ascii_end(), actual.trim_ascii_end())
    };
    diff(expected, actual).filter(|_| !is_close())
}

/// Where two texts first differ, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub line: usize,
    pub column: usize,
}

/// The part of a long line that lies round `column`, with white space at its end made visible.
fn window(line: &str, column: usize) -> String {
    let start = line.floor_char_boundary(column.saturating_sub(SHOWN_COLUMNS / 2));
    let (lead, line) = match start {
        1.. if line.len() > SHOWN_COLUMNS => ("…", &line[start..]),
        _ => ("", line),
    };
    let line = &line[..line.floor_char_boundary(8 * SHOWN_COLUMNS)];
    let kept = line.trim_end_matches(' ');
    format!("{lead}{kept}{}", "·".repeat(line.len() - kept.len()))
}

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
/// Folders are parted by `/`, so that reports and filters are the same on every host.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_look_different() {
        let names = ["zoë", "a\tb", "a\u{202e}", r"a\x09b", r"dir\xyz"].map(name);
        assert_eq!(names, ["zoë", r"a\x09b", r"a\xe2\x80\xae", r"a\x5cx09b", r"dir\xyz"]);
    }

    #[test]
    fn the_way_a_file_was_saved_does_not_matter() {
        for saved in ["a\nb\n", "a\r\nb\r\n", "\u{feff}a\nb", "a\nb\n\n"] {
            assert_eq!(diff(saved.as_bytes(), b"a\nb\n"), None, "{saved:?}");
        }
    }

    #[test]
    fn a_diff_shows_what_cannot_be_seen() {
        let (place, text) = diff(b"a\nb\nc\n", b"a\nb \x1b[2J \nc\n").unwrap();
        assert_eq!(place, Place { line: 2, column: 2 });
        assert_eq!(text, "--- expected\n+++ actual\n@@ line 1 @@\n a\n-b\n+b ␛[2J·\n c");
    }

    #[test]
    fn a_late_difference_in_a_flood_is_found_and_kept_short() {
        let expected = "same\n".repeat(100_000);
        let (place, text) = diff(expected.as_bytes(), expected.repeat(2).as_bytes()).unwrap();
        assert_eq!(place.line, 100_000);
        assert!(text.lines().count() <= SHOWN_LINES + 1);
    }
}
