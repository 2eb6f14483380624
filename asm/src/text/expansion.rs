//! Cutting a macro's arguments apart, and putting them into its body.

use rvkit_source::FileId;

use super::cursor::{Cursor, is_name_byte, is_space};
use crate::limits;

/// One argument as GNU as cuts it: at a comma, or at a blank that no operator stands beside.
pub(super) fn argument<'t>(cursor: &mut Cursor<'t>) -> &'t [u8] {
    cursor.skip_space();
    let (start, mut depth) = (cursor.at, 0u32);
    loop {
        match cursor.peek() {
            b'"' | b'\'' => cursor.skip_literal(),
            b',' if depth == 0 => break,
            b'\n' | b'#' | b';' => break,
            b'/' if matches!(cursor.peek_at(1), b'/' | b'*') && depth == 0 => break,
            byte if is_space(byte) && depth == 0 => {
                let is_operator = |byte: u8| b"+-*/<>=&|^!~".contains(&byte);
                let last = cursor.text[cursor.at - 1];
                if !is_operator(cursor.skip_space()) && !is_operator(last) {
                    break;
                }
            }
            byte => {
                depth = match byte {
                    b'(' | b'[' => depth + 1,
                    b')' | b']' => depth.saturating_sub(1),
                    _ => depth,
                };
                cursor.at += 1;
            }
        }
    }
    cursor.text.get(start..cursor.at).unwrap_or_default().trim_ascii_end()
}

pub(super) fn unquoted(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(text)
}

/// In RARS each argument is one token, and brackets round them all are optional.
pub(super) fn rars_arguments(mut cursor: Cursor<'_>) -> Vec<&[u8]> {
    if cursor.skip_space() == b'(' && cursor.text.ends_with(b")") {
        cursor.at += 1;
        cursor.text = &cursor.text[..cursor.text.len() - 1];
    }
    let mut arguments = Vec::new();
    while cursor.has_operand() {
        let start = cursor.at;
        match cursor.peek() {
            b'"' | b'\'' => cursor.skip_literal(),
            _ => _ = cursor.take_while(|byte| !is_space(byte) && !matches!(byte, b',' | b'\n')),
        }
        arguments.push(&cursor.text[start..cursor.at]);
    }
    arguments
}

/// `body` with each `\name` replaced. It stops growing at the limit, which the caller then reports.
pub(super) fn expand_gnu(body: &[u8], arguments: &[(&[u8], &[u8])], count: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(body.len());
    let mut rest = body;
    while let Some(at) =
        memchr::memchr(b'\\', rest).filter(|_| out.len() as u64 <= limits::EXPANDED_BYTES)
    {
        out.extend_from_slice(&rest[..at]);
        rest = &rest[at + 1..];
        let name = &rest[..rest.iter().take_while(|&&byte| is_name_byte(byte)).count()];
        // GNU as takes a dot for a part of the name, and then finds no parameter.
        let before_dot = name.split(|&byte| byte == b'.').next().unwrap_or(name);
        let find = |name: &[u8]| arguments.iter().find(|argument| argument.0 == name);
        let skipped = match (find(name).or(find(before_dot).filter(|_| before_dot.len() > 1)), rest)
        {
            (Some((name, value)), _) => {
                out.extend(value.iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }));
                name.len()
            }
            (None, [b'@', ..]) => {
                out.extend(count.to_string().bytes());
                1
            }
            (None, [b'(', b')', ..]) => 2,
            (None, _) => {
                out.push(b'\\');
                0
            }
        };
        rest = &rest[skipped..];
    }
    out.extend_from_slice(rest);
    out
}

/// A copy of `text` in which `write` puts each name or `%name` that is outside literals and
/// comments.
pub(super) fn rewrite_words(text: &[u8], mut write: impl FnMut(&[u8], &mut Vec<u8>)) -> Vec<u8> {
    let (mut out, mut cursor) =
        (Vec::with_capacity(text.len()), Cursor::new(text, FileId::default()));
    while !cursor.is_done() && out.len() as u64 <= limits::EXPANDED_BYTES {
        let start = cursor.at;
        match cursor.peek() {
            b'"' | b'\'' => cursor.skip_literal(),
            b'#' => _ = cursor.skip_line(),
            byte => {
                cursor.at += 1;
                if is_name_byte(byte) || byte == b'%' {
                    cursor.take_while(is_name_byte);
                    write(&text[start..cursor.at], &mut out);
                    continue;
                }
            }
        }
        out.extend_from_slice(&text[start..cursor.at]);
    }
    out
}
