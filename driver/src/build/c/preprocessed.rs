//! Putting the C preprocessor's output back on the lines of its input, so that messages and the
//! debugger name the lines that the user wrote.

/// `output` without line markers, and with each included file on the line of its `#include`.
/// The input had `line_count` lines.
pub(super) fn realign(output: &[u8], line_count: usize) -> Vec<u8> {
    let (mut text, mut line_number, mut depth) = (Vec::new(), 1, 0_usize);
    for line in output.split(|&byte| byte == b'\n') {
        match Marker::parse(line) {
            Some(Marker { change: Some(Change::Enter), .. }) => depth += 1,
            Some(Marker { number, change }) => {
                depth = depth.saturating_sub(change.is_some().into());
                while depth == 0 && line_number < number.min(line_count) {
                    text.push(b'\n');
                    line_number += 1;
                }
            }
            None if depth > 0 => {
                let code = without_comment(line).trim_ascii();
                if !code.is_empty() {
                    text.extend([code, b"; "].concat());
                }
            }
            None => {
                text.extend([line, b"\n"].concat());
                line_number += 1;
            }
        }
    }
    text
}

/// A line such as `# 12 "a.S" 2`, which gives the number of the next.
struct Marker {
    number: usize,
    change: Option<Change>,
}

enum Change {
    Enter,
    Return,
}

impl Marker {
    fn parse(line: &[u8]) -> Option<Marker> {
        let line = String::from_utf8_lossy(line.strip_prefix(b"# ")?);
        let (number, rest) = line.split_once(" \"")?;
        let change = match rest.rsplit_once('"')?.1.split_whitespace().next() {
            Some("1") => Some(Change::Enter),
            Some("2") => Some(Change::Return),
            _ => None,
        };
        Some(Marker { number: number.parse().ok()?, change })
    }
}

/// `line` up to a `#` that is in no string or character.
fn without_comment(line: &[u8]) -> &[u8] {
    let (mut at, mut in_string) = (0, false);
    while let Some(&byte) = line.get(at) {
        match byte {
            b'#' if !in_string => return &line[..at],
            b'"' => in_string = !in_string,
            b'\\' if in_string => at += 1,
            b'\'' if !in_string && matches!(line.get(at + 1), Some(b'#' | b'"')) => at += 1,
            _ => {}
        }
        at += 1;
    }
    line
}
