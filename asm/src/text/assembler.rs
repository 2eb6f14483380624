//! The state of one file's assembly, and its loop over statements.

use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::dialect::{Semicolon, Syntax};
use rvkit_isa::{Dialect, Reg};
use rvkit_source::{Diagnostic, FileId, Span};

use super::blocks::Expansion;
use super::cursor::Cursor;
use super::debug::DebugState;
use super::files::Files;
use super::infer::Choice;
use super::label::NumericLabel;
use super::macros::Macros;
use super::options::{Mode, Widening, Width};
use super::report::Reports;
use super::section::SectionState;
use super::{Options, Parsed};
use crate::builder::Builder;
use crate::object::{Object, SymbolId};
use crate::value::Term;

pub(super) struct Assembler<'a, 'f> {
    pub files: &'a mut Files<'f>,
    pub options: &'a Options<'a>,
    pub dialect: Dialect,
    pub syntax: Syntax,
    /// Whether nothing in the source shows its dialect, so that text with two readings is refused.
    pub is_guess: bool,
    pub out: Builder,
    pub macros: Macros,
    pub expansion: Expansion,
    pub sections: SectionState,
    pub debug: DebugState,
    /// The `.if`s whose chosen branch is being assembled.
    pub conditions: Vec<Span>,
    /// The same for Venus's `#if`.
    pub open_hash_conditions: usize,
    pub numeric_labels: FxHashMap<u64, NumericLabel>,
    /// The labels with nothing after them yet, which RARS moves past any padding.
    pub fresh_labels: Vec<SymbolId>,
    /// The symbols that `.set` may give another value.
    pub variables: FxHashSet<SymbolId>,
    /// The constants that were used before they were defined.
    pub used_early: FxHashSet<SymbolId>,
    /// The register that riscemu's wide immediates pass through.
    pub scratch: Option<Reg>,
    pub width: Width,
    pub widening: Option<Widening>,
    pub mode: Mode,
    /// The mode at each `.option push`.
    pub saved_modes: Vec<Mode>,
    pub flow: Flow,
    pub reports: Reports,
    file: FileId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    Continue,
    /// `.exitm`
    LeaveMacro,
    /// `.end`, or an error after which nothing is worth reading.
    Stop,
}

impl<'a, 'f> Assembler<'a, 'f> {
    pub fn new(
        files: &'a mut Files<'f>,
        options: &'a Options<'a>,
        choice: Choice,
        width: Width,
        file: FileId,
    ) -> Self {
        let mut out = Builder::new(&files.sources[file].path().to_string_lossy(), width.xlen);
        let syntax = choice.syntax();
        out.object.abi = options.abi;
        out.object.dialect = if choice.is_guess { Dialect::default() } else { choice.dialect };
        Assembler {
            files,
            options,
            dialect: choice.dialect,
            syntax,
            is_guess: choice.is_guess,
            out,
            macros: Macros::default(),
            expansion: Expansion::default(),
            sections: SectionState::default(),
            debug: DebugState::default(),
            conditions: Vec::new(),
            open_hash_conditions: 0,
            numeric_labels: FxHashMap::default(),
            fresh_labels: Vec::new(),
            variables: FxHashSet::default(),
            used_early: FxHashSet::default(),
            scratch: None,
            width,
            widening: None,
            mode: Mode::new(options, width.xlen, syntax.expansions.may_relax),
            saved_modes: Vec::new(),
            flow: Flow::Continue,
            reports: Reports::default(),
            file,
        }
    }

    pub fn assemble(mut self) -> Result<(Object, Vec<Diagnostic>), Box<Widening>> {
        self.follow_mode();
        self.out.is_for_compressed = self.out.compress;
        self.predefine();
        self.run_file(self.file);
        if let Some(widening) = self.widening {
            return Err(widening.into());
        }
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
            self.reports.diagnostics.push(*error);
            Object::new("", self.width.xlen)
        });
        Ok((object, self.reports.diagnostics))
    }

    fn predefine(&mut self) {
        let own = self.syntax.predefined.iter().map(|&(name, number)| (name, number.into()));
        let given = self.options.defines.iter().map(|(name, number)| (&**name, *number));
        for (name, number) in own.chain(given) {
            let symbol = self.out.symbol(name.as_bytes());
            self.out.set(symbol, Term::number(number));
            self.out.object[symbol].is_temporary = true;
            self.variables.insert(symbol);
        }
    }

    pub fn run_file(&mut self, file: FileId) {
        let text = self.files.sources[file].shared();
        for error in super::lookalike::spaces(&text, file) {
            self.report(error);
        }
        self.run(self.start_of(&text, file));
    }

    /// A cursor that reads `text` as the dialect does.
    pub fn start_of<'t>(&self, text: &'t [u8], file: FileId) -> Cursor<'t> {
        let semicolon_comments = self.syntax.semicolon == Semicolon::StartsComment;
        Cursor { semicolon_comments, ..Cursor::new(text, file) }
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
                    while self.syntax.has_loose_labels && cursor.eat(b':') {}
                    self.label(word, self.span(cursor, name))?;
                }
                b'-' if self.hyphenated_label(cursor, start)? => {}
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
        let outcome = self.out.count_zeros();
        self.locate(cursor, start, outcome)
    }

    pub fn end_of_statement(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        if cursor.has_operand() {
            return Err(self.unexpected(cursor, "the end of the line"));
        }
        if cursor.peek() == b';' && self.syntax.semicolon == Semicolon::Refused {
            let span = self.span(cursor, cursor.token());
            let error = Diagnostic::error(
                span,
                format!("`;` does not start a comment in the {} dialect", self.dialect),
            );
            return Err(error.fix(span, "#", "comments start with `#`").into());
        }
        Ok(())
    }

    /// Whether `name` is a symbol that has its value by now.
    pub fn is_symbol(&self, name: &[u8]) -> bool {
        self.out.find(name).is_some_and(|symbol| self.out.object[symbol].is_defined())
    }
}
