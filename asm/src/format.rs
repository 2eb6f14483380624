//! One layout for assembly: labels at the margin, then mnemonics, operands and comments in columns.
//!
//! Every statement stays on its line, so a formatted program builds to the same file.

use rvkit_isa::dialect::Semicolon;
use rvkit_isa::{Arch, Dialect, Reg, Xlen};
use rvkit_source::{Diagnostic, FileId, SourceMap, has_errors};

use crate::object::Object;
use crate::text::cursor::{Cursor, is_name_byte, is_space};
use crate::text::{Assembly, Options, assemble, mnemonic};

const MNEMONIC_COLUMN: usize = 8;
const MNEMONIC_WIDTH: usize = 8;
const COMMENT_COLUMN: usize = 40;

/// The directives whose operands are a plain list. Others may pass their text on as it is.
#[rustfmt::skip]
const LISTS: &[&[u8]] = &[
    b".byte", b".half", b".short", b".word", b".long", b".dword", b".quad", b".float", b".double",
    b".ascii", b".asciz", b".asciiz", b".string", b".space", b".zero", b".fill", b".globl",
    b".global", b".weak", b".equ", b".set", b".equiv", b".type", b".size", b".section", b".comm",
    b".lcomm",
];

/// The text of `file` in the one layout, or the errors that keep it from being assembled.
pub fn format(sources: &mut SourceMap, file: FileId) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let read = |sources: &mut SourceMap, file, (dialect, march)| {
        let options = Options { dialect, march, line_info: false, ..Options::default() };
        assemble(sources, &[file], &options)
    };
    let is_clean = |assembly: &Assembly| !has_errors(&assembly.diagnostics);
    let (mut reading, mut before) = ((None, None), read(sources, file, (None, None)));
    if !is_clean(&before) {
        // One file of a program may not show its dialect or the `--march` that it needs, and the
        // layout is the same under all.
        let others = Dialect::ALL.iter().filter(|_| before.is_guess).copied().map(Some);
        let marches = [None, Some(Arch::full(Xlen::Rv32)), Some(Arch::full(Xlen::Rv64))];
        let readings =
            [None].into_iter().chain(others).flat_map(|it| marches.map(|march| (it, march)));
        let mut attempts = readings.skip(1).map(|reading| (reading, read(sources, file, reading)));
        (reading, before) =
            attempts.find(|(_, assembly)| is_clean(assembly)).unwrap_or((reading, before));
    }
    if !is_clean(&before) {
        return Err(before.diagnostics);
    }
    let semicolon_comments = before.dialect.syntax().semicolon == Semicolon::StartsComment;
    let text = lay_out(Cursor { semicolon_comments, ..Cursor::new(sources[file].bytes(), file) });

    let path = sources[file].path().to_owned();
    let copy = sources.add(&path, text.clone());
    let after = read(sources, copy, reading);
    if !is_clean(&after) || !has_same_bytes(&before.objects[0], &after.objects[0]) {
        let message = format!(
            "{}: left as it is, since its spacing is part of what it assembles to",
            path.display()
        );
        return Err(vec![Diagnostic::error(None, message)]);
    }
    Ok(text)
}

fn has_same_bytes(a: &Object, b: &Object) -> bool {
    a.sections
        .iter()
        .map(|section| &section.data)
        .eq(b.sections.iter().map(|section| &section.data))
}

fn lay_out(mut cursor: Cursor) -> Vec<u8> {
    let mut out = Vec::new();
    let mut follows_remark = false;
    while !cursor.is_done() {
        let start = cursor.at;
        let indent = width(cursor.take_while(is_space));
        let mut line = Vec::new();
        statement(&mut cursor, &mut line);
        while cursor.peek() == b';' && !cursor.semicolon_comments {
            cursor.at += 1;
            line.extend(b"; ");
            statement(&mut cursor, &mut line);
        }
        line.truncate(line.trim_ascii_end().len());
        let code = &cursor.text[start..cursor.at.min(cursor.text.len())];
        let comment = cursor.skip_line().trim_ascii_end();
        if has_block_comment(cursor.expansion(code)) {
            line = cursor.text[start..cursor.at].trim_ascii_end().to_vec();
            follows_remark = false;
        } else {
            // A comment under one that stands beside code goes on with it.
            let is_remark = !comment.is_empty()
                && (!line.is_empty() || follows_remark && indent > MNEMONIC_COLUMN);
            if is_remark {
                pad(&mut line, COMMENT_COLUMN);
            } else if !comment.is_empty() && indent > 0 {
                pad(&mut line, MNEMONIC_COLUMN);
            }
            line.extend(comment);
            follows_remark = is_remark;
        }
        out.extend(line);
        out.push(b'\n');
        cursor.at += 1;
    }
    out.truncate(out.trim_ascii_end().len());
    out.extend(out.first().map(|_| b'\n'));
    out
}

fn has_block_comment(mut code: Cursor) -> bool {
    while !code.is_done() && !code.rest().starts_with(b"/*") {
        if matches!(code.peek(), b'"' | b'\'') { code.skip_literal() } else { code.at += 1 }
    }
    !code.is_done()
}

/// Appends one statement to `line`.
fn statement(cursor: &mut Cursor, line: &mut Vec<u8>) {
    let is_first = line.is_empty();
    let mut text = cursor.expansion(b"");
    text.text = cursor.skip_statement().trim_ascii_start();
    let is_label_byte = |byte| is_name_byte(byte) || b"@\\()-".contains(&byte);
    loop {
        let mut ahead = text;
        let label = ahead.take_while(is_label_byte);
        let is_count =
            label.first().is_some_and(u8::is_ascii_digit) && ahead.peek_at(1).is_ascii_digit();
        if label.is_empty() || is_count || !ahead.eat(b':') {
            break;
        }
        line.extend([label, b": "].concat());
        ahead.skip_space();
        text = ahead;
    }
    if text.is_done() {
        return;
    }
    let whole = text.rest();
    let word = text.word();
    let is_spaced = !word.is_empty() && is_space(text.peek());
    let operands = text.rest().trim_ascii_start();
    let is_assignment = operands.starts_with(b"=");
    if is_first && !(is_assignment && line.is_empty()) {
        line.truncate(line.trim_ascii_end().len());
        pad(line, MNEMONIC_COLUMN);
    }
    if !is_spaced || is_assignment {
        return line.extend(whole);
    }
    line.extend(word);
    let gap = if is_first { MNEMONIC_WIDTH.saturating_sub(word.len()).max(1) } else { 1 };
    line.resize(line.len() + gap, b' ');
    match mnemonic::find(word) {
        Some(_) => list(text.expansion(operands), true, line),
        None if LISTS.contains(&word) => list(text.expansion(operands), false, line),
        None => line.extend(operands),
    }
}

/// Appends operands with one blank after each comma, and a comma after each register that lacks
/// one.
fn list(mut text: Cursor, has_registers: bool, line: &mut Vec<u8>) {
    let mut follows_register = false;
    while !text.is_done() {
        let start = text.at;
        match text.peek() {
            byte if is_space(byte) || byte == b',' => {
                let gap = text.take_while(|byte| is_space(byte) || byte == b',');
                let commas = gap.iter().filter(|&&byte| byte == b',').count();
                let lacks_comma = follows_register && !matches!(text.peek(), b')' | b'+');
                line.extend(b",".repeat(commas.max(lacks_comma.into())));
                line.push(b' ');
                follows_register = false;
                continue;
            }
            b'"' | b'\'' => text.skip_literal(),
            // A macro's parameter is one word with its mark.
            b'\\' | b'%' => {
                text.at += 1;
                text.word();
            }
            _ if text.word().is_empty() => text.at += 1,
            _ => {}
        }
        let token = &text.text[start..text.at];
        follows_register = has_registers && Reg::parse(token).or(Reg::parse_float(token)).is_some();
        line.extend(token);
    }
}

/// Pads to `column`, with at least one blank after any text.
fn pad(line: &mut Vec<u8>, column: usize) {
    let blanks = column.saturating_sub(width(line)).max(usize::from(!line.is_empty()));
    line.resize(line.len() + blanks, b' ');
}

fn width(text: &[u8]) -> usize {
    let advance = |column: usize, character| {
        if character == '\t' { (column + 1).next_multiple_of(8) } else { column + 1 }
    };
    String::from_utf8_lossy(text).chars().fold(0, advance)
}
