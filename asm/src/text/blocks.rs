//! Text that is repeated, or brought in from another file, and the limits on it.

use std::io;

use rustc_hash::FxHashSet;
use rvkit_source::{Diagnostic, FileId};

use super::Parsed;
use super::assembler::{Assembler, Flow};
use super::cursor::{Cursor, is_space};
use super::expansion::{argument, expand_gnu, unquoted};
use crate::limits;

/// What counts towards the limits.
#[derive(Default)]
pub(super) struct Expansion {
    /// Macros, repetitions and included files that are open.
    depth: usize,
    /// In bytes of text.
    cost: u64,
    included: FxHashSet<FileId>,
    /// Whether the text that is being read is a macro's or a repetition's, or is included again.
    is_repeated: bool,
}

impl Assembler<'_, '_> {
    /// Moves past the directive that closes this block, and gives the body and that directive.
    pub fn block<'t>(
        &mut self,
        cursor: &mut Cursor<'t>,
        start: usize,
        openers: &[&[u8]],
        closers: &[&[u8]],
    ) -> Parsed<(Cursor<'t>, &'t [u8])> {
        cursor.skip_statement();
        let header = *cursor;
        cursor.next_statement();
        let (body, mut depth) = (*cursor, 0);
        while !cursor.is_done() {
            let word = cursor.keyword();
            let is_among =
                |words: &[&[u8]]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
            if is_among(closers) && depth == 0 {
                let length = if cursor.is_exact { 0 } else { cursor.at - body.at };
                self.charge_expansion(&header, start, length as u64)?;
                return Ok((Cursor { text: &cursor.text[..cursor.at - word.len()], ..body }, word));
            }
            depth += i32::from(is_among(openers)) - i32::from(is_among(closers));
            cursor.skip_statement();
            cursor.next_statement();
        }
        let closer = closers[if self.syntax.suggests_end_macro { closers.len() - 1 } else { 0 }];
        self.fail(&header, start, format!("this has no `{}`", closer.escape_ascii()))
    }

    /// Counts `bytes` towards the limit on expansion, and stops the assembly past it.
    pub fn charge_expansion(&mut self, cursor: &Cursor, start: usize, bytes: u64) -> Parsed<()> {
        self.expansion.cost = self.expansion.cost.saturating_add(bytes);
        if self.expansion.cost <= limits::EXPANDED_BYTES {
            return Ok(());
        }
        let error = self.error(
            cursor,
            start,
            "this takes the text that the file expands to past the limit of 64 MiB",
        );
        self.abandon(error.clone());
        Err(error.into())
    }

    /// Counts `bytes` towards the limit on expansion, but only inside a macro or a repetition. It
    /// is for a symbol or a section, which takes more memory than the text that makes it.
    #[inline]
    pub fn charge_if_repeated(&mut self, cursor: &Cursor, start: usize, bytes: u64) -> Parsed<()> {
        if self.expansion.is_repeated {
            self.charge_expansion(cursor, start, bytes)
        } else {
            Ok(())
        }
    }

    /// Runs `assemble` on text that may be read many times.
    pub fn repeated(&mut self, cursor: &Cursor, start: usize, assemble: impl FnOnce(&mut Self)) {
        let was_repeated = std::mem::replace(&mut self.expansion.is_repeated, true);
        self.nested(cursor, start, assemble);
        self.expansion.is_repeated = was_repeated;
    }

    /// Runs `assemble` one level deeper, unless that is past the limit.
    fn nested(&mut self, cursor: &Cursor, start: usize, assemble: impl FnOnce(&mut Self)) {
        if self.expansion.depth == limits::NESTING {
            let message = format!(
                "macros, repetitions and included files are nested deeper than the limit of {}",
                limits::NESTING
            );
            return self.abandon(
                self.error(cursor, start, message).help("does this use itself without end?"),
            );
        }
        self.expansion.depth += 1;
        assemble(self);
        self.expansion.depth -= 1;
    }

    /// repeat = (".rept" count | ".irp" name {value} | ".irpc" name letters) body ".endr"
    pub fn repeat(&mut self, cursor: &mut Cursor, start: usize, directive: &[u8]) -> Parsed<()> {
        let mut header = *cursor;
        let (body, _) = self.block(cursor, start, &[b".rept", b".irp", b".irpc"], &[b".endr"])?;
        let cost = limits::REPETITION_COST.max(body.rest().len() as u64);
        if directive == b"rept" {
            let count = self.constant(&mut header)?.max(0) as u64;
            self.charge_expansion(&header, start, count.saturating_mul(cost))?;
            self.repeated(&header, start, |this| {
                for _ in 0..count {
                    this.run(body);
                    if this.flow != Flow::Continue {
                        break;
                    }
                }
            });
            return Ok(());
        }
        let name = self.name(&mut header)?;
        header.eat(b',');
        let mut values = Vec::new();
        while values.is_empty() || !header.at_end() {
            let before = header.at;
            values.push(unquoted(argument(&mut header)));
            if !header.eat(b',') && header.at == before {
                break;
            }
        }
        if directive == b"irpc" && !values[0].is_empty() {
            values = values.iter().flat_map(|value| value.chunks(1)).collect();
        }
        for value in values {
            let text = expand_gnu(body.rest(), &[(&name, value)], 0);
            self.charge_expansion(&header, start, cost.max(text.len() as u64))?;
            self.repeated(&header, start, |this| this.run(body.expansion(&text)));
        }
        Ok(())
    }

    /// A path in quotes, as it is typed, or a bare one as Venus allows.
    pub fn file_name<'t>(&mut self, cursor: &mut Cursor<'t>) -> Parsed<&'t [u8]> {
        file_name(cursor).ok_or_else(|| self.unexpected(cursor, "a file's name"))
    }

    pub fn unreadable(
        &self,
        cursor: &Cursor,
        start: usize,
        name: &[u8],
        error: &io::Error,
    ) -> Box<Diagnostic> {
        self.error(
            cursor,
            start,
            format!("cannot read `{}`: {error}", String::from_utf8_lossy(name)),
        )
        .into()
    }

    /// `.include` pastes a file here. Venus's `.import` links it after this one.
    pub fn include(&mut self, cursor: &mut Cursor, start: usize, is_import: bool) -> Parsed<()> {
        let name = self.file_name(cursor)?;
        let file = match self.files.source(cursor.file, name) {
            Ok(file) => file,
            Err(error) => {
                // What it would have defined is missing too.
                self.abandon(*self.unreadable(cursor, start, name, &error));
                return Ok(());
            }
        };
        let is_repeat = !self.expansion.included.insert(file);
        let size = if is_repeat && !is_import { self.files.sources[file].bytes().len() } else { 0 };
        self.charge_expansion(cursor, start, size as u64 + limits::FILE_COST)?;
        if is_import {
            self.files.import(file);
        } else if is_repeat {
            self.repeated(cursor, start, |this| this.run_file(file));
        } else {
            self.nested(cursor, start, |this| this.run_file(file));
        }
        Ok(())
    }
}

pub(super) fn file_name<'t>(cursor: &mut Cursor<'t>) -> Option<&'t [u8]> {
    let is_quoted = cursor.eat(b'"');
    let name = match is_quoted {
        true => cursor.take_while(|byte| !matches!(byte, b'"' | b'\n')),
        false => cursor.take_while(|byte| !is_space(byte) && !matches!(byte, b'\n' | b'#' | b',')),
    };
    (!name.is_empty() && (!is_quoted || cursor.eat(b'"'))).then_some(name)
}
