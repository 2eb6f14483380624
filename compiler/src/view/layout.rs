//! What the ChocoPy and Smpl formatters share: tokens with the space before them, and the output.

use rvkit_source::{SourceFile, Span};

use crate::frontend::indentation;

rvkit_isa::named_enum! {
    /// How a name and its parenthesized list are joined.
    #[derive(Default)]
    pub enum CallStyle {
        /// `foo(bar(k), 1)`
        #[default]
        Tight = "tight",
        /// `foo (bar (k), 1)`
        Spaced = "spaced",
    }
}

/// A token or a comment, with what a formatter keeps of the white space before it.
pub(crate) struct SpacedToken<'a, Kind> {
    pub kind: Kind,
    pub text: &'a [u8],
    /// Its indentation in columns, if nothing precedes it on its line.
    pub indent: Option<usize>,
    /// A blank line precedes it.
    pub after_blank: bool,
}

/// Adds the spacing to `tokens`, which are in order and have only white space between them.
pub(crate) fn spaced_tokens<Kind>(
    file: &SourceFile,
    tokens: impl Iterator<Item = (Kind, Span)>,
) -> Vec<SpacedToken<'_, Kind>> {
    let mut end = 0;
    let token = |(kind, span): (Kind, Span)| {
        let gap = &file.bytes()[end..span.start as usize];
        let line_ends = gap.iter().filter(|&&byte| byte == b'\n').count();
        let margin = gap.rsplit(|&byte| byte == b'\n').next().unwrap_or(gap);
        let indent = (line_ends > 0 || end == 0).then(|| indentation(margin));
        end = span.end as usize;
        SpacedToken { kind, text: &file.bytes()[span.range()], indent, after_blank: line_ends > 1 }
    };
    tokens.map(token).collect()
}

/// Formatted text under construction.
#[derive(Default)]
pub(crate) struct Output(Vec<u8>);

impl Output {
    /// Starts a line at `depth` levels of indentation. The first line has no blank ones before it.
    pub fn start_line(&mut self, blank_lines: usize, depth: usize) {
        if !self.0.is_empty() {
            self.0.resize(self.0.len() + 1 + blank_lines, b'\n');
        }
        self.0.resize(self.0.len() + 4 * depth, b' ');
    }

    pub fn write(&mut self, text: &[u8]) {
        self.0.extend_from_slice(text);
    }

    pub fn comment(&mut self, text: &[u8]) {
        self.write(text.trim_ascii_end());
    }

    /// Writes a comment after the code of a line.
    pub fn trailing_comment(&mut self, text: &[u8]) {
        self.write(b"  ");
        self.comment(text);
    }

    /// The text, with a final line end unless it is empty.
    pub fn finish(mut self) -> Vec<u8> {
        self.start_line(0, 0);
        self.0
    }
}
