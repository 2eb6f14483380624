//! Lines that start with `#`: comments, but for those that Venus or the C preprocessor acts on.

use super::Parsed;
use super::assembler::{Assembler, Flow};
use super::conditions::Branch;
use super::cursor::{Cursor, is_space};
use super::literal::parse_number;
use crate::value::Term;

#[rustfmt::skip]
const COMMANDS: &[&[u8]] = &[
    b"define", b"undef", b"if", b"ifdef", b"ifndef", b"elif", b"else", b"endif", b"error",
    b"include",
];

impl Assembler<'_, '_> {
    /// A line that starts with `#`: a comment, unless Venus or the C preprocessor would act on it.
    pub fn hash_line(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let before = &cursor.text[..cursor.at];
        let starts_line =
            before.iter().rfind(|&&byte| !is_space(byte)).is_none_or(|&byte| byte == b'\n');
        let mut line = Cursor { at: cursor.at + 1, ..*cursor };
        let word = line.word();
        if !starts_line || !COMMANDS.contains(&word) {
            return Ok(());
        }
        if self.syntax.has_preprocessor {
            return self.venus_command(cursor, line, word);
        }
        let is_include = word == b"include" && matches!({ line }.skip_space(), b'<' | b'"');
        let is_like_c = is_include || matches!(word, b"define" | b"ifdef" | b"ifndef" | b"endif");
        if is_like_c && self.files.is_for_preprocessor(cursor.file) {
            self.files.to_preprocess.push(cursor.file);
            let error = self.error(&line, cursor.at, "this file needs the C preprocessor");
            self.abandon(
                error.help("rvkit runs it on an input, or on what that names in `#include`"),
            );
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
            b"elif" | b"else" | b"endif" if self.open_hash_conditions > 0 => {
                self.open_hash_conditions -= 1;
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
            let value =
                self.out.find(name).and_then(|symbol| self.out.fold(Term::at(symbol)).as_number());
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
        self.open_hash_conditions += usize::from(self.flow == Flow::Continue);
    }
}

/// Moves past the line's first word that ends this branch of an `#if`.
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
