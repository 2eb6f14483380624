//! A C compiler's messages as diagnostics, so that rvkit quotes the source and the compiler does
//! not.

use std::path::{Component, Path};

use rvkit_source::{Diagnostic, FileId, SourceMap, Span};

/// Reads lines such as `a.c:3:5: error: text`. Only `files` are quoted, whatever `#line` has named.
pub(super) fn diagnostics(
    lines: &[String],
    sources: &SourceMap,
    files: &[FileId],
) -> Vec<Diagnostic> {
    let mut found: Vec<Diagnostic> = Vec::new();
    for Message { place, kind, text } in lines.iter().filter_map(|line| Message::parse(line)) {
        let span = span_of(place, sources, files);
        let text = if span.is_some() { text.to_owned() } else { format!("{place}: {text}") };
        let diagnostic = match (kind, span) {
            (Kind::Error, _) => Some(with_advice(Diagnostic::error(span, text))),
            (Kind::Warning, _) => Some(Diagnostic::warning(span, text)),
            (Kind::Note, Some(span)) => found.pop().map(|last| last.related(span, text)),
            (Kind::Note, None) => found.pop().map(|last| last.note(text)),
        };
        found.extend(diagnostic);
    }
    found
}

struct Message<'a> {
    place: &'a str,
    kind: Kind,
    text: &'a str,
}

#[derive(Clone, Copy)]
enum Kind {
    Error,
    Warning,
    Note,
}

const KINDS: [(&str, Kind); 5] = [
    (": error: ", Kind::Error),
    (": fatal error: ", Kind::Error),
    (": sorry, unimplemented: ", Kind::Error),
    (": warning: ", Kind::Warning),
    (": note: ", Kind::Note),
];

impl Message<'_> {
    fn parse(line: &str) -> Option<Message<'_>> {
        let readings = KINDS.iter().filter_map(|&(marker, kind)| {
            line.split_once(marker).map(|(place, text)| Message { place, kind, text })
        });
        readings.min_by_key(|message| message.place.len())
    }
}

/// The word at `file:line:column`, or all of `file:line`.
fn span_of(place: &str, sources: &SourceMap, files: &[FileId]) -> Option<Span> {
    fn without_number(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let (rest, last) = without_number(place)?;
    let (name, line, column) = match without_number(rest) {
        Some((name, line)) => (name, line, Some(last)),
        None => (rest, last, None),
    };
    let file = *files.iter().find(|&&file| is_same(sources[file].path(), Path::new(name)))?;
    let source = &sources[file];
    if line == 0 || line > source.line(source.bytes().len() as u32) {
        return None;
    }
    let range = source.line_range(line);
    let Some(column) = column else { return Some(Span::new(file, range)) };
    let start = (range.start + column.saturating_sub(1) as usize).min(range.end);
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let len = source.bytes()[start..range.end].iter().take_while(is_in_word).count();
    Some(Span::new(file, start..start + len))
}

fn is_same(one: &Path, other: &Path) -> bool {
    let is_named = |part: &Component<'_>| *part != Component::CurDir;
    one.components().filter(is_named).eq(other.components().filter(is_named))
}

/// Says what to install, for a standard header that is missing. Those of C++ have no extension.
fn with_advice(error: Diagnostic) -> Diagnostic {
    let text = &error.message;
    let missing = text.strip_suffix(": No such file or directory");
    match missing.or_else(|| text.strip_suffix(" file not found")) {
        Some(header) if !header.contains('.') => error.help(
            "if this is C++'s library, the toolchain lacks it: use C's headers, such as <stdio.h>, \
             or for RV64 install `g++-riscv64-linux-gnu`",
        ),
        Some(header) if header.trim_start_matches('\'').starts_with("std") => {
            error.help("the compiler has no C library: install `picolibc-riscv64-unknown-elf`")
        }
        _ => error,
    }
}
