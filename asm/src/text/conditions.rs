//! `.if` and its like.

use rvkit_source::Diagnostic;

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::{Cursor, lower_case};

impl Assembler<'_, '_> {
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
            _ => return self.fail(cursor, start, "there is no such condition"),
        })
    }

    pub fn is_defined(&self, name: &[u8]) -> bool {
        self.macros.texts.contains_key(name) || self.is_symbol(name)
    }

    /// The end of the branch that was chosen.
    pub fn end_branch(&mut self, cursor: &mut Cursor, start: usize, is_last: bool) -> Parsed<()> {
        let open = self.conditions.pop().ok_or("no `.if` is open");
        let span = self.locate(cursor, start, open)?;
        while !is_last
            && let branch = skip_branch(cursor)
            && branch != Some(Branch::End)
        {
            branch.ok_or_else(|| Diagnostic::error(span, "this condition has no `.endif`"))?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Branch {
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
