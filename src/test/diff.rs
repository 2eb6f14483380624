//! Compares output with what is expected, and shows the first difference.

use std::fmt::Write;
use std::time::Duration;

use similar::TextDiff;

use super::data::Tolerance;
use super::display::{SHOWN_COLUMNS, excerpt};
use super::text::as_typed;

/// The lines of each side that a diff looks at, from just before the first that differs.
const DIFFED_LINES: usize = 200;
const CONTEXT_LINES: usize = 3;

/// A unified diff, unless the two differ only in line ends or in white space at the very end.
pub(super) fn diff(expected: &[u8], actual: &[u8]) -> Option<(Position, String)> {
    let (expected, actual) = (as_typed(expected), as_typed(actual));
    let sides = [expected.trim_ascii_end(), actual.trim_ascii_end()];
    if sides[0] == sides[1] {
        return None;
    }
    let same = &sides[0][..sides[0].iter().zip(sides[1]).take_while(|(a, b)| a == b).count()];
    let position = Position {
        line: same.split(|&byte| byte == b'\n').count(),
        column: same.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1,
    };

    let skipped = position.line.saturating_sub(CONTEXT_LINES + 1);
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
            let _ = writeln!(text, "{}{}", change.tag(), window(change.value(), position.column));
        }
    }
    Some((position, excerpt(&text)))
}

/// As [`diff`], but with a tolerance, numbers that are close enough are no difference either.
pub(super) fn diff_within(
    tolerance: Tolerance,
    expected: &[u8],
    actual: &[u8],
) -> Option<(Position, String)> {
    let is_close = || {
        let (expected, actual) = (as_typed(expected), as_typed(actual));
        tolerance.0 > 0.0
            && tolerance.admits_text(expected.trim_ascii_end(), actual.trim_ascii_end())
    };
    diff(expected, actual).filter(|_| !is_close())
}

/// Where two texts first differ, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_a_file_was_saved_does_not_matter() {
        for saved in ["a\nb\n", "a\r\nb\r\n", "\u{feff}a\nb", "a\nb\n\n"] {
            assert_eq!(diff(saved.as_bytes(), b"a\nb\n"), None, "{saved:?}");
        }
    }

    #[test]
    fn a_diff_shows_what_cannot_be_seen() {
        let (position, text) = diff(b"a\nb\nc\n", b"a\nb \x1b[2J \nc\n").unwrap();
        assert_eq!(position, Position { line: 2, column: 2 });
        assert_eq!(text, "--- expected\n+++ actual\n@@ line 1 @@\n a\n-b\n+b ␛[2J·\n c");
    }

    #[test]
    fn a_late_difference_in_a_flood_is_found_and_kept_short() {
        let expected = "same\n".repeat(100_000);
        let (position, text) = diff(expected.as_bytes(), expected.repeat(2).as_bytes()).unwrap();
        assert_eq!(position.line, 100_000);
        assert!(text.lines().count() <= crate::test::display::SHOWN_LINES + 1);
    }
}
