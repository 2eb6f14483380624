//! Lays out Smpl source. Only the white space between tokens changes.

use rvkit_source::{Diagnostic, FileId, SourceMap};

use super::lexer::{TokenKind as T, lex};
use crate::view::layout::{CallStyle, Output, SpacedToken, spaced_tokens};

/// The text of `file` in the one layout, or its syntax errors.
pub fn format(
    sources: &SourceMap,
    file: FileId,
    style: CallStyle,
) -> Result<Vec<u8>, Vec<Diagnostic>> {
    super::parse(sources, file).into_result()?;
    let tokens = lex(sources, file)?.tokens;
    let tokens = spaced_tokens(&sources[file], tokens.iter().map(|token| (token.kind, token.span)));
    let mut printer =
        Printer { output: Output::default(), style, previous: T::End, depth: 0, in_routine: false };
    for group in tokens.split_inclusive(|token| token.kind != T::Comment) {
        if let [comments @ .., token] = group {
            printer.token(comments, token);
        }
    }
    Ok(printer.output.finish())
}

struct Printer {
    output: Output,
    style: CallStyle,
    previous: T,
    depth: usize,
    in_routine: bool,
}

impl Printer {
    /// Writes `token` after the comments that precede it.
    fn token(&mut self, mut comments: &[SpacedToken<T>], token: &SpacedToken<T>) {
        let kind = token.kind;
        let starts_line = ends_line(self.previous) || starts_line(kind);
        let breaks = starts_line || !comments.is_empty();
        if let [comment, rest @ ..] = comments
            && comment.indent.is_none()
        {
            self.output.trailing_comment(comment.text);
            comments = rest;
        }

        // A blank line sets off each routine and the main block, and none opens or closes a block.
        let starts_part = kind.starts_routine() && self.previous != T::Void
            || kind == T::OpenBrace && !self.in_routine;
        let first = comments.first().unwrap_or(token);
        let mut blank = starts_part || first.after_blank && !opens_block(self.previous);
        let continued = usize::from(!starts_line);
        for (index, comment) in comments.iter().enumerate() {
            self.output.start_line(usize::from(blank), self.depth + continued);
            self.output.comment(comment.text);
            blank = comments.get(index + 1).unwrap_or(token).after_blank;
        }
        self.depth -= usize::from(closes_block(kind));
        if kind == T::End {
            return;
        } else if breaks {
            let blank = blank && starts_line && !closes_block(kind);
            self.output.start_line(usize::from(blank), self.depth + continued);
        } else if self.has_space_before(kind) {
            self.output.write(b" ");
        }
        self.output.write(token.text);

        self.depth += usize::from(opens_block(kind));
        self.in_routine = kind.starts_routine() || self.in_routine && kind != T::CloseBrace;
        self.previous = kind;
    }

    fn has_space_before(&self, kind: T) -> bool {
        match (self.previous, kind) {
            (T::Name, T::OpenParen) => self.style == CallStyle::Spaced,
            (T::OpenParen | T::OpenBracket, _) | (_, T::OpenBracket) => false,
            (_, T::CloseParen | T::CloseBracket | T::Comma | T::Semicolon | T::Period) => false,
            _ => true,
        }
    }
}

fn opens_block(kind: T) -> bool {
    matches!(kind, T::OpenBrace | T::Then | T::Else | T::Do)
}

fn closes_block(kind: T) -> bool {
    matches!(kind, T::CloseBrace | T::Else | T::Fi | T::Od)
}

fn starts_line(kind: T) -> bool {
    closes_block(kind) || matches!(kind, T::Main | T::OpenBrace | T::End)
}

fn ends_line(kind: T) -> bool {
    opens_block(kind) || matches!(kind, T::Main | T::Semicolon)
}
