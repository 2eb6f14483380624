//! Errors and warnings, and their one renderer, for the assembler and every front end.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Patch, Renderer, Snippet};

use crate::{SourceMap, Span, printable};

/// Whether a diagnostic stops the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    /// A choice that rvkit made, where nothing is wrong.
    Note,
}

impl Severity {
    /// The word that opens the message.
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}

/// Something to tell the user about their program.
///
/// ```
/// # use rvkit_source::{Diagnostic, SourceMap, Span};
/// let mut sources = SourceMap::new();
/// let span = Span::new(sources.add("a.s", "li $t0, 1"), 3..6);
/// let error = Diagnostic::error(span, "unknown register").fix(span, "t0", "drop the `$`");
/// assert!(error.render(&sources, false).contains("a.s:1:4"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The place at fault. A link error in an object file has none.
    pub span: Option<Span>,
    details: Vec<Detail>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Detail {
    Label(String),
    Related(Span, String),
    Note(String),
    Help(String),
    Fix { span: Span, replacement: String, help: String },
}

impl Diagnostic {
    /// An error at a span, or at `None`.
    pub fn error(span: impl Into<Option<Span>>, message: impl Into<String>) -> Diagnostic {
        let (span, message) = (span.into(), message.into());
        Diagnostic { severity: Severity::Error, message, span, details: Vec::new() }
    }

    /// A warning at a span, or at `None`.
    pub fn warning(span: impl Into<Option<Span>>, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    /// A note of its own, at a span or at `None`.
    pub fn remark(span: impl Into<Option<Span>>, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Note, ..Diagnostic::error(span, message) }
    }

    /// Adds words beside the caret.
    pub fn label(self, text: impl Into<String>) -> Diagnostic {
        self.with(Detail::Label(text.into()))
    }

    /// Points at another place, in any file.
    pub fn related(self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.with(Detail::Related(span, text.into()))
    }

    /// Adds a fact that explains the message.
    pub fn note(self, text: impl Into<String>) -> Diagnostic {
        self.with(Detail::Note(text.into()))
    }

    /// Adds advice.
    pub fn help(self, text: impl Into<String>) -> Diagnostic {
        self.with(Detail::Help(text.into()))
    }

    /// Adds advice, and shows the line with `span` replaced.
    pub fn fix(
        self,
        span: Span,
        replacement: impl Into<String>,
        help: impl Into<String>,
    ) -> Diagnostic {
        self.with(Detail::Fix { span, replacement: replacement.into(), help: help.into() })
    }

    /// All that it says beyond its message, for an editor, which shows the place itself.
    pub fn explanations(&self) -> impl Iterator<Item = &str> {
        self.details.iter().filter_map(|detail| match detail {
            Detail::Label(text) | Detail::Note(text) | Detail::Help(text) => Some(text.as_str()),
            Detail::Fix { help, .. } => Some(help.as_str()),
            Detail::Related(..) => None,
        })
    }

    /// The suggested fixes, each a place and what to put there.
    pub fn fixes(&self) -> impl Iterator<Item = (Span, &str)> {
        self.details.iter().filter_map(|detail| match detail {
            Detail::Fix { span, replacement, .. } => Some((*span, replacement.as_str())),
            _ => None,
        })
    }

    /// Turns each fix that is not `enough` to mend its line into plain advice.
    pub fn demote_fixes(mut self, mut enough: impl FnMut(Span, &str) -> bool) -> Diagnostic {
        for detail in &mut self.details {
            if let Detail::Fix { span, replacement, help } = detail
                && !enough(*span, replacement)
            {
                *detail = Detail::Help(format!("{help}: `{replacement}`"));
            }
        }
        self
    }

    fn with(mut self, detail: Detail) -> Diagnostic {
        self.details.push(detail);
        self
    }

    /// Whether this stops the build.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message as rustc would show it, with no final newline.
    pub fn render(&self, sources: &SourceMap, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut main = Group::with_title(level.primary_title(&self.message));
        main = main.elements(self.snippets(sources));
        let mut fixes = Vec::new();
        for detail in &self.details {
            match detail {
                Detail::Note(text) => {
                    main = main.element(Level::NOTE.message(printable_lines(text)))
                }
                Detail::Help(text) => {
                    main = main.element(Level::HELP.message(printable_lines(text)))
                }
                Detail::Fix { span, replacement, help } => {
                    let excerpt = Excerpt::new(sources, *span);
                    let patch = Patch::new(excerpt.range_of(*span), replacement);
                    let title = Level::HELP.secondary_title(printable_lines(help));
                    fixes.push(title.element(excerpt.snippet().patch(patch)));
                }
                Detail::Label(_) | Detail::Related(..) => {}
            }
        }
        fixes.insert(0, main);
        if color { Renderer::styled() } else { Renderer::plain() }.render(&fixes)
    }

    /// One line of JSON with `severity`, `file`, `line`, `column` and `message`.
    pub fn to_json(&self, sources: &SourceMap) -> String {
        let position = self.span.map(|span| sources.position(span));
        serde_json::json!({
            "severity": self.severity.name(),
            "file": self.span.map(|span| sources[span.file].path().to_string_lossy()),
            "line": position.map(|at| at.line),
            "column": position.map(|at| at.column),
            "message": self.message,
        })
        .to_string()
    }

    /// The marked places, those that lie close together in one snippet.
    fn snippets<'a>(
        &'a self,
        sources: &'a SourceMap,
    ) -> impl Iterator<Item = Snippet<'a, annotate_snippets::Annotation<'a>>> {
        let label = self.details.iter().find_map(|detail| match detail {
            Detail::Label(text) => Some(text),
            _ => None,
        });
        let primary = self.span.map(|span| (AnnotationKind::Primary, span, label));
        let related = self.details.iter().filter_map(|detail| match detail {
            Detail::Related(span, text) => Some((AnnotationKind::Context, *span, Some(text))),
            _ => None,
        });
        let mut clusters: Vec<(Span, Vec<_>)> = Vec::new();
        for mark @ (_, span, _) in primary.into_iter().chain(related) {
            match clusters.iter_mut().find(|(extent, _)| are_close(*extent, span)) {
                Some((extent, marks)) => {
                    *extent = extent.to(span);
                    marks.push(mark);
                }
                None => clusters.push((span, vec![mark])),
            }
        }
        clusters.into_iter().map(|(extent, marks)| {
            let excerpt = Excerpt::new(sources, extent);
            excerpt.snippet().annotations(marks.into_iter().map(|(kind, span, text)| {
                kind.span(excerpt.range_of(span)).label(text.map(|text| printable_lines(text)))
            }))
        })
    }
}

/// How many errors, and how many other messages, [`render_all`] shows. Each costs the length of its
/// line, and a generated program may be one line.
pub const MAX_RENDERED: usize = 200;

/// The messages, each followed by a blank line, and then the number of those left out.
pub fn render_all(diagnostics: &[Diagnostic], sources: &SourceMap, color: bool) -> String {
    let (mut text, mut counts) = (String::new(), [0; 2]);
    for diagnostic in diagnostics {
        let count = &mut counts[usize::from(diagnostic.is_error())];
        *count += 1;
        if *count <= MAX_RENDERED {
            text += &(diagnostic.render(sources, color) + "\n\n");
        }
    }
    match counts.iter().map(|count| count.saturating_sub(MAX_RENDERED)).sum::<usize>() {
        0 => text,
        more => text + &format!("... and {more} more, which `rvkit check --format json` lists\n"),
    }
}

/// Whether any of `diagnostics` stops the build.
pub fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(Diagnostic::is_error)
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// A comparison costs the square of the length.
    const MAX_BYTES: usize = 100;
    if name.len() > MAX_BYTES {
        return None;
    }
    let tolerance = name.len().div_ceil(3).min(3);
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance && distance < name.len())
        .min_by_key(|&(distance, candidate)| {
            (distance, candidate.len().abs_diff(name.len()), candidate)
        })
        .map(|(_, candidate)| candidate)
}

/// Rendering costs time in the text between two marks, so distant ones are shown apart.
fn are_close(a: Span, b: Span) -> bool {
    a.file == b.file && a.start.abs_diff(b.start) < 4096
}

/// `text`, with each of its lines made [`printable`].
fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// The whole lines round a span.
struct Excerpt<'a> {
    path: String,
    first_line: u32,
    start: usize,
    bytes: &'a [u8],
}

impl<'a> Excerpt<'a> {
    fn new(sources: &'a SourceMap, span: Span) -> Excerpt<'a> {
        let file = &sources[span.file];
        let first_line = file.line(span.start);
        let last_line = file.line(span.end.saturating_sub(1)).max(first_line);
        let start = file.line_range(first_line).start;
        let bytes = &file.bytes()[start..file.line_range(last_line).end];
        Excerpt { path: printable(&file.path().to_string_lossy()), first_line, start, bytes }
    }

    fn snippet<T: Clone>(&self) -> Snippet<'a, T> {
        // The renderer defuses only the ASCII controls. The stand-in is as long, so marks stay put.
        let text =
            String::from_utf8_lossy(self.bytes).replace(|c| matches!(c, '\u{80}'..='\u{9f}'), "¿");
        Snippet::source(text).path(self.path.clone()).line_start(self.first_line as usize)
    }

    /// Where `span` lies in the text, which is longer than the bytes where they are not UTF-8.
    fn range_of(&self, span: Span) -> Range<usize> {
        let text = String::from_utf8_lossy(self.bytes);
        let in_text = |offset: u32| {
            let length = (offset as usize).saturating_sub(self.start).min(self.bytes.len());
            text.ceil_char_boundary(String::from_utf8_lossy(&self.bytes[..length]).len())
        };
        let start = in_text(span.start);
        start..in_text(span.end).max(start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_place_cause_and_fix() {
        let mut sources = SourceMap::new();
        let file = sources.add("a.s", "loop:\n  j lop\n");
        let used = Span::new(file, 10..13);
        let error = Diagnostic::error(used, "undefined symbol `lop`")
            .label("used here")
            .related(Span::new(file, 0..4), "a similar label")
            .fix(used, "loop", "use `loop`");
        let text = error.render(&sources, false);
        for part in ["a.s:2:5", "^^^ used here", "---- a similar label", "j loop"] {
            assert!(text.contains(part), "{part} is not in\n{text}");
        }
    }

    #[test]
    fn any_span_over_any_bytes_renders_as_plain_text() {
        let bytes = b"\x1b[2J\xff\xc3\xa9\t\xc2\x9bx\n\n\xe2\x82";
        let mut sources = SourceMap::new();
        let file = sources.add("\x1b.s", bytes);
        for start in 0..=bytes.len() {
            for end in start..=bytes.len() {
                let span = Span::new(file, start..end);
                let error = Diagnostic::error(span, "\x1b").note("\x1b").fix(span, "y", "\x1b");
                let text = error.render(&sources, false);
                assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
            }
        }
    }

    #[test]
    fn a_flood_of_warnings_is_cut_short_and_hides_no_error() {
        let mut all = vec![Diagnostic::warning(None, "odd"); MAX_RENDERED + 7];
        all.push(Diagnostic::error(None, "wrong"));
        let text = render_all(&all, &SourceMap::new(), false);
        assert_eq!(text.matches("odd").count(), MAX_RENDERED);
        assert!(text.contains("error: wrong\n\n... and 7 more"), "{text}");
    }

    #[test]
    fn suggests_only_near_spellings() {
        assert_eq!(nearest("pirnt", ["len", "print"]), Some("print"));
        assert_eq!(nearest("x", ["y"]), None);
    }
}
