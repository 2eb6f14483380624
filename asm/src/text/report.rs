//! Finding the place of an error or a warning, and recording it.

use std::ops::Range;

use rustc_hash::FxHashSet;
use rvkit_source::{Diagnostic, Span};

use super::Parsed;
use super::assembler::{Assembler, Flow};
use super::cursor::Cursor;
use super::macros::Use;
use crate::builder::Refusal;
use crate::limits;
use crate::object::SourceLocation;

#[derive(Default)]
pub(super) struct Reports {
    pub diagnostics: Vec<Diagnostic>,
    errors: usize,
    /// The place and the message of each of `diagnostics`.
    seen: FxHashSet<(Option<Span>, String)>,
    /// How often a line that is expanded again has given the same error.
    repeated_errors: usize,
    /// Whether this is the trial of a suggested fix, whose own fixes are not tried.
    pub is_trial: bool,
}

impl Assembler<'_, '_> {
    /// Where `range` of the cursor's text was written. In an expansion that is the same words on
    /// the line that it came from, or else that whole line.
    #[inline]
    pub fn span(&self, cursor: &Cursor, range: Range<usize>) -> Span {
        if cursor.is_exact {
            Span::new(cursor.file, range)
        } else {
            self.span_in_expansion(cursor, range)
        }
    }

    fn span_in_expansion(&self, cursor: &Cursor, range: Range<usize>) -> Span {
        /// Bounds the search, for each statement of a line that has thousands.
        const SEARCHED: usize = 400;
        let file = &self.files.sources[cursor.file];
        let line = file.line_range(cursor.line);
        let text = &file.bytes()[line.start..line.end.min(line.start + SEARCHED)];
        let words = cursor.text.get(range).unwrap_or_default();
        let (offset, length) = match memchr::memmem::find(text, words).filter(|_| !words.is_empty())
        {
            Some(offset) => (offset, words.len()),
            None => (text.len() - text.trim_ascii_start().len(), text.trim_ascii().len()),
        };
        Span::new(cursor.file, line.start + offset..line.start + offset + length)
    }

    /// Makes errors about the next fixups point at the text from `start` to the cursor.
    #[inline]
    pub fn point_at(&mut self, cursor: &Cursor, start: usize) {
        let macro_use =
            if self.macros.uses.is_empty() { 0 } else { self.out.object.macro_uses.len() as u32 };
        self.out.source =
            SourceLocation { span: self.span(cursor, cursor.since(start)), macro_use };
    }

    /// An error about the text from `start` to the cursor.
    pub fn error(&self, cursor: &Cursor, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span(cursor, cursor.since(start)), message)
    }

    /// [`Assembler::error`], as the outcome of a statement.
    pub fn fail<T>(&self, cursor: &Cursor, start: usize, message: impl Into<String>) -> Parsed<T> {
        Err(self.error(cursor, start, message).into())
    }

    /// Turns the builder's error message into an error about the text from `start` to the cursor.
    pub fn locate<T>(
        &self,
        cursor: &Cursor,
        start: usize,
        outcome: Result<T, Refusal>,
    ) -> Parsed<T> {
        outcome.map_err(|refusal| self.error(cursor, start, refusal).into())
    }

    pub fn warn(&mut self, cursor: &Cursor, start: usize, message: impl Into<String>) {
        if self.wants_warnings() {
            self.report(Diagnostic::warning(self.span(cursor, cursor.since(start)), message));
        }
    }

    fn wants_warnings(&self) -> bool {
        self.reports.diagnostics.len() - self.reports.errors < limits::DIAGNOSTICS
    }

    /// Text that the tools read differently: a warning if it has a `surprise` in the program's
    /// dialect, and an error that gives the `readings` if the dialect is not known.
    pub fn ambiguous(
        &mut self,
        cursor: &Cursor,
        start: usize,
        readings: [&str; 2],
        surprise: Option<&str>,
    ) -> Parsed<()> {
        if self.is_guess {
            let error = self.error(
                cursor,
                start,
                "this has two meanings, and nothing shows which tool it was written for",
            );
            return Err(error
                .note(readings[0])
                .note(readings[1])
                .help(super::infer::HOW_TO_CHOOSE)
                .into());
        }
        if let Some(message) = surprise.filter(|_| self.wants_warnings()) {
            let warning = Diagnostic::warning(self.span(cursor, cursor.since(start)), message);
            self.report(warning.note(readings.join("; ")));
        }
        Ok(())
    }

    /// Records a diagnostic, once however often its line is expanded.
    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        if self.flow == Flow::Stop || !diagnostic.is_error() && !self.wants_warnings() {
            return;
        }
        if !self.reports.seen.insert((diagnostic.span, diagnostic.message.clone())) {
            self.reports.repeated_errors += usize::from(diagnostic.is_error());
            if self.reports.repeated_errors > limits::DIAGNOSTICS * 100 {
                self.flow = Flow::Stop;
            }
            return;
        }
        diagnostic = self.with_sound_fixes(diagnostic);
        let (outer, inner) = (self.macros.uses.first(), self.macros.uses.last());
        for &Use { span, .. } in inner.into_iter().chain(outer.filter(|_| outer != inner)) {
            if Some(span) != diagnostic.span {
                diagnostic = diagnostic.related(span, "in this use of a macro");
            }
        }
        self.reports.errors += usize::from(diagnostic.is_error());
        if self.reports.errors == limits::DIAGNOSTICS {
            diagnostic = diagnostic.note("the rest of the file is not read, after so many errors");
            self.flow = Flow::Stop;
        }
        self.reports.diagnostics.push(diagnostic);
    }

    /// Reports an error that would only be followed by more of the same.
    pub fn abandon(&mut self, error: Diagnostic) {
        self.report(error);
        self.flow = Flow::Stop;
    }
}
