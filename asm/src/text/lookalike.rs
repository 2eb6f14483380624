//! Text that is pasted from slides brings quotes, dashes and spaces that only look like ASCII.

use rvkit_source::{Diagnostic, FileId, Span};

use super::cursor::Cursor;
use crate::limits;

/// The first such character in `text`.
pub(super) fn find(text: &str) -> Option<char> {
    text.chars().find(|&character| {
        matches!(character, '\u{2000}'..='\u{206f}' | '\u{fe00}'..='\u{ff20}' | '\u{2212}')
            || is_space(character)
    })
}

fn is_space(character: char) -> bool {
    !character.is_ascii() && character.is_whitespace()
        || matches!(character, '\u{200b}' | '\u{feff}')
}

/// An error for each line with such a space outside its strings and comments. The space would be
/// read as part of a name, and the errors that follow from that would hide their cause.
pub(super) fn spaces(text: &[u8], file: FileId) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    if text.is_ascii() {
        return errors;
    }
    let mut cursor = Cursor { semicolon_comments: true, ..Cursor::new(text, file) };
    while !cursor.is_done() && errors.len() < limits::DIAGNOSTICS {
        let found = spaces_in_statement(&mut cursor);
        if let (Some(&(first, character)), Some(&(last, _))) = (found.first(), found.last()) {
            let code = u32::from(character);
            let kind = match character {
                '\u{a0}' | '\u{202f}' => "a non-breaking space",
                _ => "a space that is not ASCII",
            };
            let end = last + char_at(text, last).1;
            let mut mended = text[first..end].to_vec();
            for &(at, _) in found.iter().rev() {
                mended.splice(at - first..at - first + char_at(text, at).1, [b' ']);
            }
            let place = Span::new(file, first..first + char_at(text, first).1);
            errors.push(Diagnostic::error(place, format!("this is {kind}, U+{code:04X}")).fix(
                Span::new(file, first..end),
                String::from_utf8_lossy(&mended),
                "type a plain space; these come with text that is pasted from a page or a slide",
            ));
        }
        cursor.next_statement();
    }
    errors
}

/// Moves to the end of the statement, and gives each such space on the way with its offset.
fn spaces_in_statement(cursor: &mut Cursor) -> Vec<(usize, char)> {
    let mut found = Vec::new();
    while !cursor.at_end() {
        let (character, length) = char_at(cursor.text, cursor.at);
        match character {
            '"' | '\'' => cursor.skip_literal(),
            _ => {
                found.extend(is_space(character).then_some((cursor.at, character)));
                cursor.at += length;
            }
        }
    }
    found
}

/// The character at `at`, and its length. A byte that is not UTF-8 is read as Latin-1.
fn char_at(text: &[u8], at: usize) -> (char, usize) {
    let bytes = &text[at..text.len().min(at + 4)];
    let decoded = bytes.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    decoded.map_or((bytes[0].into(), 1), |character| (character, character.len_utf8()))
}
