//! Text that is repeated, skipped or brought in from another file.

use std::io;

use super::Parsed;
use super::assembler::{Assembler, Flow};
use super::cursor::{Cursor, is_space, lower_case};
use super::literal::parse_number;
use super::macros::{argument, expand_gnu, unquoted};
use crate::diagnostic::Diagnostic;
use crate::limits;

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
                self.charge_expansion(
                    &header,
                    start,
                    if cursor.is_exact { 0 } else { (cursor.at - body.at) as u64 },
                )?;
                return Ok((Cursor { text: &cursor.text[..cursor.at - word.len()], ..body }, word));
            }
            depth += i32::from(is_among(openers)) - i32::from(is_among(closers));
            cursor.skip_statement();
            cursor.next_statement();
        }
        let closer = closers[if self.is_rars() { closers.len() - 1 } else { 0 }];
        Err(self.error(&header, start, format!("this has no `{}`", closer.escape_ascii())).into())
    }

    /// Counts `bytes` towards the limit on expansion, and stops the assembly past it.
    pub fn charge_expansion(&mut self, cursor: &Cursor, start: usize, bytes: u64) -> Parsed<()> {
        self.macros.expanded_bytes = self.macros.expanded_bytes.saturating_add(bytes);
        if self.macros.expanded_bytes <= limits::EXPANDED_BYTES {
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

    /// Runs `assemble` one level deeper, unless that is past the limit.
    pub fn nested(&mut self, cursor: &Cursor, start: usize, assemble: impl FnOnce(&mut Self)) {
        if self.macros.depth == limits::NESTING {
            let message = format!(
                "macros, repetitions and included files are nested deeper than the limit of {}",
                limits::NESTING
            );
            return self.abandon(
                self.error(cursor, start, message).help("does this use itself without end?"),
            );
        }
        self.macros.depth += 1;
        assemble(self);
        self.macros.depth -= 1;
    }

    /// repeat = (".rept" count | ".irp" name {value} | ".irpc" name letters) body ".endr"
    pub fn repeat(&mut self, cursor: &mut Cursor, start: usize, directive: &[u8]) -> Parsed<()> {
        let mut header = *cursor;
        let (body, _) = self.block(cursor, start, &[b".rept", b".irp", b".irpc"], &[b".endr"])?;
        let cost = body.rest().len() as u64 + 1;
        if directive == b"rept" {
            let count = self.constant(&mut header)?.max(0) as u64;
            self.charge_expansion(&header, start, count.saturating_mul(cost))?;
            self.nested(&header, start, |this| {
                for _ in 0..count {
                    this.run(body);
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
            self.nested(&header, start, |this| this.run(body.expansion(&text)));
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
        let is_repeat = !self.macros.included.insert(file);
        let size = if is_repeat && !is_import { self.files.sources[file].bytes().len() } else { 0 };
        self.charge_expansion(cursor, start, size as u64 + 1024)?;
        if is_import {
            self.files.import(file);
        } else {
            self.nested(cursor, start, |this| this.run_file(file));
        }
        Ok(())
    }

    /// Goes on with the first branch whose condition holds.
    pub fn condition(&mut self, cursor: &mut Cursor, start: usize, directive: &[u8]) -> Parsed<()> {
        let span = self.span(cursor, cursor.since(start));
        let mut outcome = self.test(cursor, start, directive);
        loop {
            match outcome {
                Ok(true) => break,
                Ok(false) => {}
                Err(error) => {
                    while !matches!(skip_branch(cursor), Some(Branch::End) | None) {}
                    return Err(error);
                }
            }
            outcome = match skip_branch(cursor) {
                Some(Branch::Else) => break,
                Some(Branch::ElseIf) => self.test(cursor, start, b"if"),
                Some(Branch::End) => return Ok(()),
                None => break,
            };
        }
        self.conditions.push(span);
        Ok(())
    }

    fn test(&mut self, cursor: &mut Cursor, start: usize, directive: &[u8]) -> Parsed<bool> {
        Ok(match &directive[2..] {
            b"" | b"ne" => self.constant(cursor)? != 0,
            b"eq" => self.constant(cursor)? == 0,
            b"gt" => self.constant(cursor)? > 0,
            b"ge" => self.constant(cursor)? >= 0,
            b"lt" => self.constant(cursor)? < 0,
            b"le" => self.constant(cursor)? <= 0,
            test @ (b"def" | b"ndef" | b"notdef") => {
                let name = self.name(cursor)?;
                self.is_defined(&name) == (test == b"def")
            }
            test @ (b"b" | b"nb") => {
                cursor.skip_statement().trim_ascii().is_empty() == (test == b"b")
            }
            test @ (b"eqs" | b"nes") => {
                (self.string(cursor)? == self.string(cursor)?) == (test == b"eqs")
            }
            test @ (b"c" | b"nc") => {
                let mut sides =
                    cursor.skip_statement().splitn(2, |&byte| byte == b',').map(<[u8]>::trim_ascii);
                (sides.next() == sides.next()) == (test == b"c")
            }
            _ => return Err(self.error(cursor, start, "there is no such condition").into()),
        })
    }

    fn is_defined(&self, name: &[u8]) -> bool {
        self.macros.texts.contains_key(name)
            || self.out.find(name).is_some_and(|symbol| self.out.object[symbol].is_defined())
    }

    /// The end of the branch that was chosen.
    pub fn end_branch(&mut self, cursor: &mut Cursor, start: usize, is_last: bool) -> Parsed<()> {
        let open = self.conditions.pop().ok_or("no `.if` is open");
        let span = self.blame(cursor, start, open)?;
        while !is_last
            && let branch = skip_branch(cursor)
            && branch != Some(Branch::End)
        {
            branch.ok_or_else(|| Diagnostic::error(span, "this condition has no `.endif`"))?;
        }
        Ok(())
    }

    /// A line that starts with `#`: a comment, unless Venus or the C preprocessor would act on it.
    pub fn hash_line(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let before = &cursor.text[..cursor.at];
        let starts_line =
            before.iter().rfind(|&&byte| !is_space(byte)).is_none_or(|&byte| byte == b'\n');
        let mut line = Cursor { at: cursor.at + 1, ..*cursor };
        let word = line.word();
        let is_command = matches!(
            word,
            b"define"
                | b"undef"
                | b"if"
                | b"ifdef"
                | b"ifndef"
                | b"elif"
                | b"else"
                | b"endif"
                | b"error"
                | b"include"
        );
        if !starts_line || !is_command {
            return Ok(());
        }
        if self.is_venus() {
            return self.venus_command(cursor, line, word);
        }
        let is_include = word == b"include" && matches!({ line }.skip_space(), b'<' | b'"');
        let is_like_c = is_include || matches!(word, b"define" | b"ifdef" | b"ifndef" | b"endif");
        if is_like_c && self.files.is_for_preprocessor(cursor.file) {
            let path = self.files.sources[cursor.file].path();
            let (from, to) = (path.display(), path.with_extension("cpp.s"));
            let command = format!(
                "riscv64-unknown-elf-gcc -march=rv32im -mabi=ilp32 -E {from} -o {}",
                to.display()
            );
            let error = self.error(
                &line,
                cursor.at,
                "this file needs the C preprocessor, which rvkit does not run",
            );
            self.abandon(error.help(format!("run `{command}`, and give rvkit the result")));
        } else if is_include {
            self.warn(&line, cursor.at, "this is a comment; `.include` brings in a file");
        } else if word == b"endif" {
            self.ambiguous(
                &line,
                cursor.at,
                ["to GNU as and RARS this is a comment", "Venus drops the lines of a false `#if`"],
                None,
            )?;
        }
        Ok(())
    }

    fn venus_command<'t>(
        &mut self,
        cursor: &mut Cursor<'t>,
        mut line: Cursor<'t>,
        word: &[u8],
    ) -> Parsed<()> {
        let start = cursor.at;
        line.skip_space();
        let name_start = line.at;
        let name = { line }.word();
        match word {
            b"define" if !name.is_empty() => {
                line.word();
                let span = self.span(&line, name_start..line.at);
                line.skip_space();
                *cursor = line;
                return self.define_text(cursor, name, span);
            }
            b"undef" => {
                self.macros.texts.remove(name);
                if let Some(symbol) =
                    self.out.find(name).filter(|symbol| self.variables.contains(symbol))
                {
                    self.out.rebind(symbol);
                }
            }
            b"error" => {
                line.skip_line();
                return Err(self
                    .error(&line, start, "Venus stops at `#error`")
                    .help("for a comment, put a space after the `#`")
                    .into());
            }
            b"if" | b"ifdef" | b"ifndef" => self.venus_condition(cursor, line, word),
            b"elif" | b"else" | b"endif" if self.macros.open_hash_conditions > 0 => {
                self.macros.open_hash_conditions -= 1;
                while word != b"endif"
                    && skip_hash_branch(cursor).is_some_and(|branch| branch != Branch::End)
                {
                }
                cursor.skip_line();
            }
            _ => {}
        }
        Ok(())
    }

    fn venus_condition<'t>(&mut self, cursor: &mut Cursor<'t>, mut line: Cursor<'t>, word: &[u8]) {
        let (start, mut ahead) = (cursor.at, *cursor);
        let is_closed =
            std::iter::from_fn(|| skip_hash_branch(&mut ahead)).any(|branch| branch == Branch::End);
        if self.charge_expansion(&line, start, (ahead.at - start) as u64).is_err() {
            return;
        }
        if !is_closed {
            return self.warn(
                &line,
                start,
                "Venus would want an `#endif` for this; it is taken as a comment",
            );
        }
        let mut wanted = word != b"ifndef";
        loop {
            line.skip_space();
            let name = line.word();
            let value = self
                .out
                .find(name)
                .and_then(|symbol| self.out.fold(crate::value::Term::at(symbol)).as_number());
            let is_zero = word == b"if" && value == Some(0);
            if parse_number(name).map_or(self.is_defined(name) && !is_zero, |number| number != 0)
                == wanted
            {
                break;
            }
            self.warn(
                &line,
                start,
                "this is not a comment to Venus, which drops the lines of a false condition",
            );
            let branch = skip_hash_branch(cursor);
            (line, wanted) = (*cursor, true);
            match branch {
                Some(Branch::ElseIf) => {}
                Some(Branch::Else) => break,
                Some(Branch::End) | None => {
                    cursor.skip_line();
                    return;
                }
            }
        }
        cursor.skip_line();
        self.macros.open_hash_conditions += usize::from(self.flow == Flow::Continue);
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Branch {
    ElseIf,
    Else,
    End,
}

/// Moves past the directive that ends this branch of a condition.
fn skip_branch(cursor: &mut Cursor) -> Option<Branch> {
    let mut depth = 0;
    while !cursor.is_done() {
        cursor.skip_statement();
        cursor.next_statement();
        match lower_case(cursor.keyword(), &mut [0; 24]) {
            [b'.', b'i', b'f', ..] => depth += 1,
            b".endif" if depth > 0 => depth -= 1,
            b".endif" => return Some(Branch::End),
            b".else" if depth == 0 => return Some(Branch::Else),
            b".elseif" if depth == 0 => return Some(Branch::ElseIf),
            _ => {}
        }
    }
    None
}

/// [`skip_branch`] for Venus's `#if`.
fn skip_hash_branch(cursor: &mut Cursor) -> Option<Branch> {
    let mut depth = 0;
    while !cursor.is_done() {
        cursor.skip_line();
        cursor.next_statement();
        cursor.take_while(is_space);
        if cursor.peek() == b'#' {
            cursor.at += 1;
            match cursor.word() {
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"endif" if depth > 0 => depth -= 1,
                b"endif" => return Some(Branch::End),
                b"else" if depth == 0 => return Some(Branch::Else),
                b"elif" if depth == 0 => return Some(Branch::ElseIf),
                _ => {}
            }
        }
    }
    None
}
