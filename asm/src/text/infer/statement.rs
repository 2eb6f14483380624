//! Statements, read no further than inference needs: no macro is expanded, and nothing is checked.

use rvkit_isa::{Class, Reg, RegSet};
use rvkit_source::Span;

use super::evidence::Constants;
use crate::text::cursor::{Cursor, is_name_byte, lower_case};
use crate::text::literal::parse_number;
use crate::text::mnemonic;

/// Where control goes from a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    /// To its label, or to the next instruction.
    Branch,
    /// To its label.
    Jump,
    /// To its label, and back.
    Call,
    Return,
    Ecall,
    Directive,
    /// Through a register, or into a macro.
    Unknown,
}

pub(super) struct Statement<'t> {
    pub span: Span,
    /// The labels before it, as they are written.
    labels: &'t [u8],
    /// The mnemonic or directive. It is empty on a line that has only labels.
    pub word: &'t [u8],
    pub operands: &'t [u8],
    pub flow: Flow,
    pub destination: Option<Reg>,
    pub sources: RegSet,
    /// The number or the name that it loads, if that is all that it does.
    pub constant: Option<&'t [u8]>,
}

impl<'t> Statement<'t> {
    pub fn read(mut cursor: Cursor<'t>) -> Statement<'t> {
        let line_start = cursor.at;
        let word = cursor.keyword();
        let start = cursor.at - word.len();
        let operands = { cursor }.skip_statement();
        let span = Span::new(cursor.file, start..cursor.at + operands.len());
        let mut buffer = [0; 24];
        let name = lower_case(word, &mut buffer);
        let first = { cursor }.register();
        let (flow, writes_first) = match (name, mnemonic::find(word)) {
            ([] | [b'.', ..], _) => (Flow::Directive, false),
            (b"ecall" | b"scall", _) => (Flow::Ecall, false),
            (b"ret", _) => (Flow::Return, false),
            (b"jr", _) if first == Some(Reg::RA) => (Flow::Return, false),
            (b"j" | b"b" | b"tail", _) => (Flow::Jump, false),
            (b"jal", _) if first == Some(Reg::ZERO) => (Flow::Jump, false),
            (b"jal" | b"call", _) => (Flow::Call, true),
            (b"jr" | b"jalr" | b"jump", _) | (_, None) => (Flow::Unknown, false),
            (_, Some(form)) if let Some(op) = form.op() => match op.class() {
                Class::Branch => (Flow::Branch, false),
                Class::Jump | Class::System => (Flow::Unknown, false),
                _ => (Flow::Next, op.writes_rd()),
            },
            (_, Some(_)) => (Flow::Next, true),
        };
        let destination = if writes_first { cursor.register() } else { None };
        let sources = words({ cursor }.skip_statement()).filter_map(Reg::parse).collect();
        let is_constant = match name {
            b"li" | b"c.li" => true,
            b"addi" | b"ori" | b"add" => {
                cursor.register() == Some(Reg::ZERO) && { cursor }.register().is_none()
            }
            _ => false,
        };
        cursor.skip_separator();
        let constant = is_constant.then(|| cursor.skip_statement());
        let labels = &cursor.text[line_start..start];
        Statement { span, labels, word, operands, flow, destination, sources, constant }
    }

    pub fn labels(&self) -> impl Iterator<Item = &'t [u8]> + use<'t> {
        words(self.labels)
    }

    /// The label that a branch, a jump or a call goes to.
    pub fn target(&self) -> &'t [u8] {
        words(self.operands).last().unwrap_or_default()
    }
}

/// The value of a plain number, or of a name that was equated to one.
pub(super) fn value(text: &[u8], constants: &Constants) -> Option<u32> {
    parse_number(text).or_else(|| *constants.get(text)?).map(|number| number as u32)
}

/// The names and numbers in `text`.
pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_name_byte(byte)).filter(|word| !word.is_empty())
}

/// Every statement of `texts` that is not blank.
pub(super) fn all<'t>(texts: &[Cursor<'t>]) -> impl Iterator<Item = Statement<'t>> {
    let statements = texts.iter().copied().flat_map(|mut cursor| {
        std::iter::from_fn(move || {
            (!cursor.is_done()).then(|| {
                let statement = Statement::read(cursor);
                cursor.skip_statement();
                cursor.next_statement();
                statement
            })
        })
    });
    statements.filter(|it| !it.word.is_empty() || it.labels.contains(&b':'))
}

/// Whether any of `needles` is anywhere in `texts`, comments included. It is much faster than
/// reading their statements.
pub(super) fn mention(texts: &[Cursor], needles: &[&str]) -> bool {
    let has =
        |text: &Cursor, needle: &&str| memchr::memmem::find(text.text, needle.as_bytes()).is_some();
    texts.iter().any(|text| needles.iter().any(|needle| has(text, needle)))
}
