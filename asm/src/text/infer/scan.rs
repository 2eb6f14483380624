//! A quick pass over a program that collects the evidence of its dialect.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use rvkit_isa::Dialect::{self, *};
use rvkit_isa::Reg;
use rvkit_source::{FileId, Span};

use super::calls::{Calls, WINDOW};
use super::evidence::{Dialects, Evidence, Hint, add_sign};
use super::statement;
use crate::text::blocks::file_name;
use crate::text::cursor::{Cursor, is_name_byte, lower_case};
use crate::text::files::Files;
use crate::text::literal::parse_number;
use crate::text::mnemonic::{self, Form};

const VENUSES: &[Dialect] = &[Venus, Venus164];

/// The directives of GNU as that no teaching tool has, beside `.if*` and `.cfi_*`.
#[rustfmt::skip]
const ONLY_IN_GNU: &[&[u8]] = &[
    b"option", b"attribute", b"size", b"file", b"loc", b"insn", b"rept", b"irp", b"irpc", b"weak",
    b"comm", b"lcomm", b"balign", b"p2align", b"incbin", b"pushsection", b"fill", b"org",
    b"uleb128",
];

#[derive(Default)]
struct Scan {
    evidence: Evidence,

    macros: FxHashSet<Vec<u8>>,
    calls: Calls,
    /// The first name that `addi` adds to zero, which in riscemu may be a label.
    named_immediate: Option<Vec<u8>>,
    /// How many more `;` start a comment than a statement.
    semicolon_comments: i64,
    queue: Vec<FileId>,
    seen: FxHashSet<FileId>,
}

/// The text of each file of a program.
pub(super) struct Texts(Vec<(FileId, Arc<Vec<u8>>)>);

impl Texts {
    pub fn cursors(&self) -> Vec<Cursor<'_>> {
        self.0.iter().map(|(file, text)| Cursor::new(text, *file)).collect()
    }
}

/// Reads `units`, and the files that they name.
pub(super) fn collect(files: &mut Files, units: &[FileId]) -> (Evidence, Texts) {
    let mut scan = Scan { queue: units.iter().rev().copied().collect(), ..Scan::default() };
    let mut texts = Texts(Vec::new());
    while let Some(file) = scan.queue.pop() {
        if scan.seen.insert(file) {
            let text = files.sources[file].shared();
            scan.declarations(&text, file);
            scan.statements(files, Cursor::new(&text, file));
            texts.0.push((file, text));
        }
    }
    let cursors = texts.cursors();
    let name = scan.named_immediate.take().filter(|it| !scan.evidence.constants.contains_key(it));
    let label = name.map(|name| format!("{}:", name.escape_ascii()));
    if scan.semicolon_comments > 0 || label.is_some_and(|it| statement::mention(&cursors, &[&it])) {
        scan.hint(Hint::Riscemu);
    } else if scan.semicolon_comments < 0 {
        scan.hint(Hint::Gnu);
    }
    let devices = Ripes.syntax().predefined.iter().map(|&(name, _)| name);
    let mut undefined =
        devices.filter(|name| !scan.evidence.constants.contains_key(name.as_bytes()));
    // Every device's symbol has its number, which spares most programs a search for each.
    if statement::mention(&cursors, &["_0_"])
        && undefined.any(|name| statement::mention(&cursors, &[name]))
    {
        scan.hint(Hint::Ripes);
    }
    scan.calls.add_signs(&cursors, &mut scan.evidence);
    (scan.evidence, texts)
}

impl Scan {
    fn hint(&mut self, hint: Hint) {
        self.evidence.hints.insert(hint);
    }

    fn sign(&mut self, dialects: &[Dialect], span: Span, what: impl Into<String>) {
        add_sign(&mut self.evidence.signs, Dialects::of(dialects), span, what);
    }

    /// Finds `# rvkit: dialect NAME`.
    fn declarations(&mut self, text: &[u8], file: FileId) {
        for at in memchr::memmem::find_iter(text, b"rvkit:") {
            let is_comment =
                matches!(text[..at].trim_ascii_end().last(), Some(b'#' | b';' | b'/' | b'*'));
            let mut cursor = Cursor { at: at + "rvkit:".len(), ..Cursor::new(text, file) };
            cursor.take_while(|byte| matches!(byte, b' ' | b'\t' | b'-'));
            if is_comment && cursor.word() == b"dialect" {
                cursor.take_while(|byte| matches!(byte, b' ' | b'\t' | b'=' | b':'));
                let span = Span::new(file, cursor.token());
                self.evidence
                    .declared
                    .push((span, String::from_utf8_lossy(cursor.word()).to_lowercase()));
            }
        }
    }

    fn statements(&mut self, files: &mut Files, mut cursor: Cursor) {
        // Where the last instructions start, as a ring.
        let (mut recent, mut count) = ([0; WINDOW], 0);
        let (mut follows_semicolon, is_for_cpp) = (false, files.is_for_preprocessor(cursor.file));
        while !cursor.is_done() {
            cursor.skip_space();
            let line_start = cursor.at;
            let word = cursor.keyword();
            let start = cursor.at.min(cursor.text.len()) - word.len();
            if follows_semicolon && !word.is_empty() && !self.is_statement(word, cursor) {
                self.semicolon_comments += 1;
                cursor.skip_line();
            } else if word.first() == Some(&b'.') {
                self.semicolon_comments -= i64::from(follows_semicolon);
                self.directive(files, word, start, cursor);
            } else if !word.is_empty() {
                self.semicolon_comments -= i64::from(follows_semicolon);
                if self.instruction(word, start, cursor) {
                    let earlier = (count - count.min(WINDOW)..count)
                        .rev()
                        .map(|index| Cursor { at: recent[index % WINDOW], ..cursor });
                    self.calls.add(earlier);
                }
                recent[count % WINDOW] = start;
                count += 1;
            } else if is_for_cpp && cursor.rest().starts_with(b"#include") {
                self.hint(Hint::Gnu);
            } else if cursor.rest().starts_with(b"#define ") {
                self.hint(if is_for_cpp { Hint::Gnu } else { Hint::Venus });
                self.constant(Cursor { at: cursor.at + "#define ".len(), ..cursor });
            }
            if cursor.text[line_start..start].starts_with(b"_start:") {
                self.hint(Hint::Gnu);
            }
            cursor.skip_statement();
            follows_semicolon = cursor.peek() == b';';
            cursor.next_statement();
        }
    }

    /// Whether what follows a `;` reads as assembly.
    fn is_statement(&self, word: &[u8], mut rest: Cursor) -> bool {
        let operands = { rest }.skip_statement();
        match mnemonic::find(word) {
            Some(_) if operands.contains(&b',') => true,
            Some(Form::Single(_, wanted)) if wanted.len() > 1 => false,
            Some(_) => !operands.trim_ascii().contains(&b' '),
            None => word[0] == b'.' || self.macros.contains(word) || rest.eat(b'='),
        }
    }

    fn directive(&mut self, files: &mut Files, word: &[u8], start: usize, mut rest: Cursor) {
        let span = Span::new(rest.file, start..start + word.len());
        let directive = || format!("is `{}`", word.escape_ascii());
        match lower_case(&word[1..], &mut [0; 24]) {
            b"word" | b"half" | b"byte" => {
                let operands = rest.skip_statement();
                if operands.contains(&b':') && !operands.contains(&b'\'') {
                    self.sign(&[Rars], span, "has `value:count`");
                }
            }
            name @ (b"include" | b"import") => {
                if name == b"import" {
                    self.sign(VENUSES, span, directive());
                }
                // A file that cannot be read is reported if assembly reaches it.
                self.queue.extend(
                    file_name(&mut rest).and_then(|name| files.source(rest.file, name).ok()),
                );
            }
            b"asciiz" => {
                self.sign(&[Rars, Venus, Venus164, Riscemu], span, directive());
                self.hint(Hint::Asciiz);
            }
            b"end_macro" => self.sign(&[Rars], span, directive()),
            b"endm" => self.sign(&[Gnu], span, directive()),
            b"type" => {
                // RARS and riscemu skip it.
                self.sign(&[Gnu, Rars, Riscemu], span, directive());
                self.hint(Hint::Gnu);
            }
            b"macro" => {
                rest.skip_space();
                self.macros.insert(rest.word().to_vec());
            }
            b"globl" | b"global" => {
                while rest.has_operand()
                    && let name @ [_, ..] = rest.word()
                {
                    let span = Span::new(rest.file, start..rest.at);
                    match name {
                        b"_start" => self.hint(Hint::Gnu),
                        b"main" => self.evidence.has_global_main = true,
                        b"__start" => self.evidence.jupiter_start = Some(span),
                        _ => {}
                    }
                }
            }
            name @ (b"eqv" | b"equ" | b"set" | b"equiv") => {
                let mut after_name = rest;
                let is_at_name = after_name.skip_space() == b'@';
                after_name.word();
                if name == b"eqv" && after_name.skip_space() != b',' {
                    self.sign(&[Rars], span, "is `.eqv` without a comma");
                } else if name == b"equiv" && is_at_name {
                    self.sign(&[Venus164], span, "defines a name that starts with `@`");
                }
                self.constant(rest);
            }
            [b'i', b'f', ..] | [b'c', b'f', b'i', b'_', ..] => self.hint(Hint::Gnu),
            name if ONLY_IN_GNU.contains(&name) => self.hint(Hint::Gnu),
            _ => {}
        }
    }

    /// Notes `name [","] value`.
    fn constant(&mut self, mut cursor: Cursor) {
        cursor.skip_space();
        let name = cursor.word();
        cursor.eat(b'=');
        cursor.skip_separator();
        self.evidence.constants.insert(name.to_vec(), parse_number(cursor.skip_statement()));
    }

    /// Says whether this is an `ecall`.
    #[inline]
    fn instruction(&mut self, word: &[u8], start: usize, mut rest: Cursor) -> bool {
        let span = Span::new(rest.file, start..start + word.len());
        match word {
            b"addi" if self.named_immediate.is_none() => {
                let adds_to_zero = rest.register().and(rest.register()) == Some(Reg::ZERO);
                let name = if adds_to_zero && rest.skip_separator().is_ascii_alphabetic() {
                    rest.word()
                } else {
                    b""
                };
                let is_constant =
                    || name.starts_with(b"SCALL_") || self.evidence.constants.contains_key(name);
                self.named_immediate = (!name.is_empty() && !is_constant()).then(|| name.to_vec());
            }
            b"seq" | b"sne" | b"sge" | b"sle" | b"sgeu" | b"sleu"
                if !self.macros.contains(word) =>
            {
                self.sign(VENUSES, span, format!("is `{}`", word.escape_ascii()));
            }
            b"scall" => self.sign(&[Riscemu, Gnu], span, "is `scall`"),
            _ if rest.peek() == b'-' => {
                rest.take_while(|byte| is_name_byte(byte) || byte == b'-');
                if rest.eat(b':') {
                    self.hint(Hint::Venus);
                }
            }
            _ if rest.skip_space() == b'=' => self.constant(Cursor { at: start, ..rest }),
            _ => {}
        }
        let is_ecall = word == b"scall" || word.eq_ignore_ascii_case(b"ecall");
        if is_ecall {
            self.evidence.first_ecall.get_or_insert(span);
            if word == b"scall" {
                self.hint(Hint::Riscemu);
            }
        }
        is_ecall
    }
}
