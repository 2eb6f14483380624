//! The state of one file's assembly, its loop over statements, and its reports.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::{Dialect, Reg};

use super::cursor::{Cursor, is_name_byte};
use super::debug::DebugState;
use super::files::Files;
use super::infer::Choice;
use super::macros::Macros;
use super::section::SectionState;
use super::{Options, Parsed};
use crate::builder::{Builder, Refusal};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::object::{Definition, Object, Place, SymbolId, known};
use crate::source::{FileId, Span};
use crate::value::Term;

pub(super) struct Assembler<'a, 'f> {
    pub files: &'a mut Files<'f>,
    pub options: &'a Options<'a>,
    pub dialect: Dialect,
    /// Whether nothing in the source shows its dialect, so that text with two readings is refused.
    pub is_guess: bool,
    pub out: Builder,
    pub macros: Macros,
    pub sections: SectionState,
    pub debug: DebugState,
    /// The `.if`s whose chosen branch is being assembled.
    pub conditions: Vec<Span>,
    pub numeric_labels: FxHashMap<u64, NumericLabel>,
    /// The labels with nothing after them yet, which RARS moves past any padding.
    pub fresh_labels: Vec<SymbolId>,
    /// The symbols that `.set` may give another value.
    pub variables: FxHashSet<SymbolId>,
    /// The constants that were used before they were defined.
    pub used_early: FxHashSet<SymbolId>,
    /// The register that riscemu's wide immediates pass through.
    pub scratch: Option<Reg>,
    pub has_vectors: bool,
    pub is_position_independent: bool,
    /// What `.option push` saved.
    pub saved_options: Vec<[bool; 3]>,
    pub flow: Flow,
    file: FileId,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    reported: FxHashSet<(Option<Span>, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    Continue,
    /// `.exitm`
    LeaveMacro,
    /// `.end`, or an error after which nothing is worth reading.
    Stop,
}

/// What `1b` and `1f` stand for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NumericLabel {
    pub last: Option<SymbolId>,
    pub next: Option<SymbolId>,
}

impl<'a, 'f> Assembler<'a, 'f> {
    pub fn new(
        files: &'a mut Files<'f>,
        options: &'a Options<'a>,
        choice: Choice,
        file: FileId,
    ) -> Self {
        let mut out = Builder::new(&files.sources[file].path().to_string_lossy());
        // The teaching tools shorten nothing, and their users count instructions.
        out.relax = !choice.dialect.is_teaching();
        out.object.dialect = if choice.is_guess { Dialect::Gnu } else { choice.dialect };
        Assembler {
            files,
            options,
            dialect: choice.dialect,
            is_guess: choice.is_guess,
            out,
            macros: Macros::default(),
            sections: SectionState::default(),
            debug: DebugState::default(),
            conditions: Vec::new(),
            numeric_labels: FxHashMap::default(),
            fresh_labels: Vec::new(),
            variables: FxHashSet::default(),
            used_early: FxHashSet::default(),
            scratch: None,
            has_vectors: options.march.has_vectors(),
            is_position_independent: false,
            saved_options: Vec::new(),
            flow: Flow::Continue,
            file,
            diagnostics: Vec::new(),
            errors: 0,
            reported: FxHashSet::default(),
        }
    }

    pub fn assemble(mut self) -> (Object, Vec<Diagnostic>) {
        if self.dialect == Dialect::Riscemu {
            self.define_riscemu_calls();
        }
        self.run_file(self.file);
        if self.flow != Flow::Stop {
            self.refuse_loaded_labels();
            if let Some(&span) = self.conditions.last() {
                self.report(Diagnostic::error(span, "this condition has no `.endif`"));
            }
            if let Some(span) = self.debug.open_frame {
                self.report(Diagnostic::error(span, "this has no `.cfi_endproc`"));
            }
        }
        let object = self.out.finish().unwrap_or_else(|error| {
            self.diagnostics.push(*error);
            Object::new("")
        });
        (object, self.diagnostics)
    }

    fn define_riscemu_calls(&mut self) {
        for (name, number) in
            [("READ", 63), ("WRITE", 64), ("EXIT", 93), ("OPEN", 1024), ("CLOSE", 1025)]
        {
            let symbol = self.out.symbol(format!("SCALL_{name}").as_bytes());
            self.out.set(symbol, Term::number(number));
            self.out.object[symbol].is_temporary = true;
            self.variables.insert(symbol);
        }
    }

    pub fn run_file(&mut self, file: FileId) {
        let text = self.files.sources[file].shared();
        let semicolon_comments = self.dialect == Dialect::Riscemu;
        self.run(Cursor { semicolon_comments, ..Cursor::new(&text, file) });
    }

    /// Assembles statements to the end of the text.
    pub fn run(&mut self, mut cursor: Cursor) {
        while !cursor.is_done() && self.flow == Flow::Continue {
            let outcome = self.statement(&mut cursor, true);
            if let Err(error) = outcome.and_then(|()| self.end_of_statement(&mut cursor)) {
                self.report(*error);
                cursor.skip_statement();
                cursor.skip_line();
            }
            cursor.next_statement();
        }
    }

    /// statement = {label ":"} [directive | macro use | instruction | name "=" expression]
    pub fn statement(&mut self, cursor: &mut Cursor, may_substitute: bool) -> Parsed<()> {
        loop {
            let first = cursor.skip_space();
            let start = cursor.at;
            let word = cursor.word();
            let name = start..cursor.at;
            if word.is_empty() {
                match first {
                    b'#' => return self.hash_line(cursor),
                    b'"' if !self.continues_list() => self.quoted_label(cursor)?,
                    _ if cursor.at_end() => return Ok(()),
                    _ => return self.bare_values(cursor),
                }
                continue;
            }
            match cursor.skip_space() {
                b':' if !(first.is_ascii_digit() && self.continues_list()) => {
                    cursor.at += 1;
                    self.label(word, self.span(cursor, name))?;
                }
                b'-' if self.is_venus() && self.hyphenated_label(cursor, start)? => {}
                b'=' => return self.assignment(cursor, word, name),
                _ => return self.operation(cursor, word, start, may_substitute),
            }
        }
    }

    fn operation(
        &mut self,
        cursor: &mut Cursor,
        word: &[u8],
        start: usize,
        may_substitute: bool,
    ) -> Parsed<()> {
        if !self.macros.is_empty()
            && (may_substitute && self.substitute(cursor, word, start)?
                || self.use_macro(cursor, word, start)?)
        {
            return Ok(());
        }
        if word[0] != b'.' {
            return self.instruction(cursor, word, start);
        }
        self.directive(cursor, word, start)?;
        let outcome = self.out.absorb_zeros();
        self.blame(cursor, start, outcome)
    }

    pub fn end_of_statement(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        if cursor.has_operand() {
            return Err(self.unexpected(cursor, "the end of the line"));
        }
        if cursor.peek() == b';' && !matches!(self.dialect, Dialect::Gnu | Dialect::Riscemu) {
            let span = self.span(cursor, cursor.token());
            let error = Diagnostic::error(
                span,
                format!("`;` does not start a comment in the {} dialect", self.dialect),
            );
            return Err(error.fix(span, "#", "comments start with `#`").into());
        }
        Ok(())
    }

    fn quoted_label(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let before = *cursor;
        let name = self.name(cursor)?;
        let span = self.span(cursor, cursor.since(before.at));
        if cursor.eat(b':') {
            self.label(&name, span)
        } else {
            Err(self.unexpected(&before, "an instruction"))
        }
    }

    /// Venus takes `my-end:` for a label.
    fn hyphenated_label(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<bool> {
        let mut ahead = Cursor { at: start, ..*cursor };
        let name = ahead.take_while(|byte| is_name_byte(byte) || byte == b'-');
        let span = self.span(cursor, start..ahead.at);
        if !ahead.eat(b':') {
            return Ok(false);
        }
        *cursor = ahead;
        self.label(name, span).map(|()| true)
    }

    fn label(&mut self, name: &[u8], span: Span) -> Parsed<()> {
        let symbol = if name.first().is_some_and(u8::is_ascii_digit) {
            let number = str::from_utf8(name).ok().and_then(|digits| digits.parse().ok());
            let number = number
                .ok_or_else(|| Diagnostic::error(span, "a label cannot start with a digit"))?;
            let label = self.numeric_labels.entry(number).or_default();
            let symbol = label
                .next
                .take()
                .unwrap_or_else(|| self.out.object.add_symbol(b"", Definition::Undefined));
            *label.last.insert(symbol)
        } else {
            self.new_symbol(name, span)?
        };
        let position = self.out.position();
        self.out.object[symbol].definition = position;
        if self
            .fresh_labels
            .last()
            .is_some_and(|&last| self.out.object[last].definition != position)
        {
            self.fresh_labels.clear();
        }
        self.fresh_labels.push(symbol);
        Ok(())
    }

    /// The symbol that is being defined at `span`.
    pub fn new_symbol(&mut self, name: &[u8], span: Span) -> Parsed<SymbolId> {
        let id = self.out.symbol(name);
        let symbol = &mut self.out.object[id];
        if !symbol.is_defined() {
            symbol.span = span;
            return Ok(id);
        }
        let error = Diagnostic::error(span, format!("`{}` is defined twice", name.escape_ascii()));
        Err(Box::new(match known(symbol.span) {
            Some(first) if first == span => error.help(
                "a label that is repeated needs a new name each time, such as `1:` or `name\\@:`",
            ),
            Some(first) => error.related(first, "first defined here"),
            None => error,
        }))
    }

    pub fn is_venus(&self) -> bool {
        matches!(self.dialect, Dialect::Venus | Dialect::Venus164)
    }

    /// Whether RARS's readings and expansions apply, and not only its environment.
    pub fn is_rars(&self) -> bool {
        self.dialect == Dialect::Rars && !self.is_guess
    }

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

    /// Blames the next fixups on the text from `start` to the cursor.
    #[inline]
    pub fn mark(&mut self, cursor: &Cursor, start: usize) {
        let macro_use =
            if self.macros.uses.is_empty() { 0 } else { self.out.object.macro_uses.len() as u32 };
        self.out.place = Place { span: self.span(cursor, cursor.since(start)), macro_use };
    }

    /// An error about the text from `start` to the cursor.
    pub fn error(&self, cursor: &Cursor, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span(cursor, cursor.since(start)), message)
    }

    /// Adds the place to a refusal.
    pub fn blame<T>(
        &self,
        cursor: &Cursor,
        start: usize,
        outcome: Result<T, Refusal>,
    ) -> Parsed<T> {
        outcome.map_err(|refusal| self.error(cursor, start, refusal).into())
    }

    pub fn warn(&mut self, cursor: &Cursor, start: usize, message: impl Into<String>) {
        self.report(Diagnostic::warning(self.span(cursor, cursor.since(start)), message));
    }

    /// Text that the tools read differently: a warning if it has a `surprise` in the program's
    /// dialect, and an error that gives the `readings` if the dialect is not known.
    pub fn ambiguous(
        &mut self,
        cursor: &Cursor,
        start: usize,
        readings: [&str; 2],
        surprise: Option<String>,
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
        if let Some(message) = surprise {
            let warning = Diagnostic::warning(self.span(cursor, cursor.since(start)), message);
            self.report(warning.note(readings.join("; ")));
        }
        Ok(())
    }

    /// Records a diagnostic, once however often its line is expanded.
    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        let is_spare =
            !diagnostic.is_error() && self.diagnostics.len() - self.errors >= limits::DIAGNOSTICS;
        if self.flow == Flow::Stop || is_spare {
            return;
        }
        if !self.reported.insert((diagnostic.span, diagnostic.message.clone())) {
            self.macros.repeated_errors += usize::from(diagnostic.is_error());
            if self.macros.repeated_errors > limits::DIAGNOSTICS * 100 {
                self.flow = Flow::Stop;
            }
            return;
        }
        let (outer, inner) = (self.macros.uses.first(), self.macros.uses.last());
        for &(span, _) in inner.into_iter().chain(outer.filter(|_| outer != inner)) {
            if Some(span) != diagnostic.span {
                diagnostic = diagnostic.related(span, "in this use of a macro");
            }
        }
        self.errors += usize::from(diagnostic.is_error());
        if self.errors == limits::DIAGNOSTICS {
            diagnostic = diagnostic.note("the rest of the file is not read, after so many errors");
            self.flow = Flow::Stop;
        }
        self.diagnostics.push(diagnostic);
    }

    /// Reports an error that would only be followed by more of the same.
    pub fn abandon(&mut self, error: Diagnostic) {
        self.report(error);
        self.flow = Flow::Stop;
    }
}
