//! The directives that write data.

use base64::prelude::{BASE64_STANDARD, Engine};
use object::elf;
use rvkit_isa::dialect::DataInText;

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::Cursor;
use super::directive;
use super::literal::parse_number;

use crate::layout::relocation_named;
use crate::limits;
use crate::object::Kind;
use crate::value::{Term, fits_bytes};

/// The kind of value that a data directive lists.
#[derive(Clone, Copy, Debug)]
pub(super) enum List {
    Integers { bytes: u8 },
    Floats { bytes: u8 },
    Strings { unit: usize, is_terminated: bool },
}

impl List {
    /// What the directive called `name` lists, if it lists anything.
    pub fn named(name: &[u8]) -> Option<List> {
        let strings = |unit| List::Strings { unit, is_terminated: true };
        Some(match name {
            b"byte" | b"1byte" | b"dc.b" => List::Integers { bytes: 1 },
            b"half" | b"short" | b"hword" | b"2byte" | b"dc.w" => List::Integers { bytes: 2 },
            b"word" | b"long" | b"int" | b"4byte" | b"dc.l" => List::Integers { bytes: 4 },
            b"dword" | b"quad" | b"8byte" => List::Integers { bytes: 8 },
            b"float" | b"single" => List::Floats { bytes: 4 },
            b"double" => List::Floats { bytes: 8 },
            b"ascii" => List::Strings { unit: 1, is_terminated: false },
            b"string" | b"asciz" | b"asciiz" | b"string8" => strings(1),
            b"string16" => strings(2),
            b"string32" => strings(4),
            _ => return None,
        })
    }
}

impl Assembler<'_, '_> {
    /// Whether a line with values and no directive adds to the last list, as in RARS.
    pub fn continues_list(&self) -> bool {
        self.sections.open_list.is_some() && self.syntax.lists_continue
    }

    /// Whether a line that starts with no mnemonic holds values, and not a misspelled instruction,
    /// a label without its colon or a directive without its dot.
    pub fn is_value(&self, mut cursor: Cursor) -> bool {
        let word = cursor.word();
        if word.first().is_some_and(u8::is_ascii_digit) {
            return true;
        }
        !self.out.object.sections[self.out.current].attributes.is_code()
            && !matches!(self.sections.open_list, Some(List::Strings { .. }))
            && (List::named(word).is_none() || self.is_symbol(word))
            && { cursor }.register().is_none()
            && !directive::is_next(cursor)
    }

    pub fn bare_values(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        match self.sections.open_list.filter(|_| self.continues_list()) {
            Some(list) => self.list(cursor, cursor.at, list),
            None => Err(self.unexpected(cursor, "an instruction, a directive or a label")),
        }
    }

    pub fn list(&mut self, cursor: &mut Cursor, start: usize, list: List) -> Parsed<()> {
        self.sections.open_list = Some(list);
        self.among_data(cursor, start, |this, cursor| {
            if this.syntax.aligns_data && !this.sections.is_packed && cursor.has_operand() {
                this.align_list(cursor, start, list)?;
            }
            while cursor.has_operand() {
                match list {
                    List::Integers { bytes } => this.integer(cursor, bytes)?,
                    List::Floats { bytes } => this.float(cursor, bytes)?,
                    List::Strings { unit, is_terminated } => {
                        this.text(cursor, unit, is_terminated)?
                    }
                }
            }
            Ok(())
        })
    }

    /// Runs `write`, in `.data` if this is the text and the dialect moves data out of it.
    fn among_data(
        &mut self,
        cursor: &mut Cursor,
        start: usize,
        write: impl FnOnce(&mut Self, &mut Cursor) -> Parsed<()>,
    ) -> Parsed<()> {
        let section = self.out.current;
        let rule = self.syntax.data_in_text;
        if rule != DataInText::Stays && self.out.section().attributes.is_code() {
            let surprise = Some(match rule {
                DataInText::MovesToData => {
                    "Venus moves this to the data, and leaves its label behind; add a `.data` line"
                }
                _ => "this is among the instructions; add a `.data` line if it is not one",
            });
            let readings =
                ["GNU as puts it among the instructions", "Venus puts it in the data segment"];
            self.ambiguous(cursor, start, readings, surprise)?;
            if rule == DataInText::MovesToData {
                self.switch_to_data();
            }
        }
        let outcome = write(self, cursor);
        self.out.current = section;
        outcome
    }

    /// Pads to the size of a list's values, and moves its label past the padding.
    fn align_list(&mut self, cursor: &Cursor, start: usize, list: List) -> Parsed<()> {
        let bytes = match list {
            // RARS writes a `.dword` as two words, except in `value:count`.
            List::Integers { bytes: 8 } if !{ *cursor }.skip_statement().contains(&b':') => 4,
            List::Integers { bytes } | List::Floats { bytes } => bytes,
            List::Strings { .. } => return Ok(()),
        };
        let before = self.out.position();
        let outcome = self.out.align(bytes.ilog2(), Some(0), i32::MAX);
        self.locate(cursor, start, outcome)?;
        if self.out.position() != before {
            let readings =
                ["GNU as and Venus put this at the next byte, unaligned", "RARS aligns it first"];
            self.ambiguous(cursor, start, readings, None)?;
            self.move_labels(before);
        }
        Ok(())
    }

    /// integer = expression [":" count]
    fn integer(&mut self, cursor: &mut Cursor, bytes: u8) -> Parsed<()> {
        let start = cursor.at;
        let mut value = self.list_item(cursor)?;
        if bytes == 8 && self.syntax.short_hex_dword_is_signed {
            value.addend = self.extend_short_hex(cursor, start, value.addend)?;
        }
        if let Some(number) = value.as_number().filter(|&number| !fits_bytes(number, bytes)) {
            self.warn(
                cursor,
                start,
                format!("{number:#x} does not fit in {} bits, so it is cut", bytes * 8),
            );
        }
        if cursor.eat(b':') {
            let count = self.bounded(cursor, u32::MAX)?;
            return match self.out.fold(value).as_number() {
                Some(number) => self.repeat_bytes(
                    cursor,
                    start,
                    count.into(),
                    &number.to_le_bytes()[..bytes.into()],
                ),
                None => {
                    self.charge_expansion(cursor, start, u64::from(count) * limits::SYMBOLIC_COST)?;
                    (0..count).for_each(|_| self.out.datum(bytes, value));
                    Ok(())
                }
            };
        }
        self.out.datum(bytes, value);
        while cursor.eat(b',') && (cursor.at_end() || cursor.peek() == b',') {
            let is_zero = !self.syntax.commas_are_blanks;
            let surprise =
                is_zero.then_some("a value is missing after this comma, so a zero is written");
            self.ambiguous(
                cursor,
                start,
                ["GNU as writes a zero for it", "RARS and Venus ignore the comma"],
                surprise,
            )?;
            if is_zero {
                self.out.datum(bytes, Term::number(0));
            }
        }
        Ok(())
    }

    fn repeat_bytes(
        &mut self,
        cursor: &Cursor,
        start: usize,
        count: u64,
        pattern: &[u8],
    ) -> Parsed<()> {
        let outcome = self.out.fill(count, pattern);
        self.locate(cursor, start, outcome)
    }

    fn float(&mut self, cursor: &mut Cursor, bytes: u8) -> Parsed<()> {
        let (start, encoded) = (cursor.at, self.float_literal(cursor, bytes)?);
        let count = if cursor.eat(b':') { self.bounded(cursor, u32::MAX)? } else { 1 };
        self.repeat_bytes(cursor, start, count.into(), &encoded.to_le_bytes()[..bytes.into()])
    }

    fn text(&mut self, cursor: &mut Cursor, unit: usize, is_terminated: bool) -> Parsed<()> {
        let start = cursor.at;
        let bytes = self.string(cursor)?;
        let mut is_ended = is_terminated;
        if is_terminated && cursor.skip_space() == b'"' {
            self.ambiguous(
                cursor,
                start,
                [
                    "GNU as joins strings that have no comma between them",
                    "RARS ends each with a NUL",
                ],
                None,
            )?;
            is_ended = self.syntax.commas_are_blanks;
        }
        match unit {
            1 => self.out.bytes(&bytes),
            _ => bytes
                .iter()
                .for_each(|&byte| self.out.bytes(&u32::from(byte).to_le_bytes()[..unit])),
        }
        self.out.bytes(&[0; 4][..if is_ended { unit } else { 0 }]);
        Ok(())
    }

    pub fn octas(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        while cursor.has_operand() {
            let mut ahead = *cursor;
            let word = ahead.word();
            let digits = word.strip_prefix(b"0x").and_then(|digits| str::from_utf8(digits).ok());
            let value = match digits.and_then(|digits| u128::from_str_radix(digits, 16).ok()) {
                Some(wide) if parse_number(word).is_none_or(|narrow| narrow > i64::MAX as u64) => {
                    *cursor = ahead;
                    wide
                }
                _ => i128::from(self.constant(cursor)?) as u128,
            };
            self.out.bytes(&value.to_le_bytes());
        }
        Ok(())
    }

    pub fn leb128(&mut self, cursor: &mut Cursor, is_signed: bool) -> Parsed<()> {
        while cursor.has_operand() {
            let value = self.expression(cursor)?;
            self.out.leb128(value, is_signed);
        }
        Ok(())
    }

    pub fn thread_local_offset(
        &mut self,
        cursor: &mut Cursor,
        relocation: elf::RelocationType,
        bytes: u8,
    ) -> Parsed<()> {
        let symbol = self.expression(cursor)?;
        self.out.fixup(Kind::elf(relocation), symbol);
        self.out.datum(bytes, Term::number(0));
        Ok(())
    }

    /// space = size [fill]
    pub fn space(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        self.among_data(cursor, start, |this, cursor| {
            let size = this.expression(cursor)?;
            let fill = this.constant_or_zero(cursor)? as u8;
            this.reserve(cursor, start, size, fill)
        })
    }

    pub fn reserve(&mut self, cursor: &Cursor, start: usize, size: Term, fill: u8) -> Parsed<()> {
        match self.out.fold(size).as_number() {
            Some(..0) => self.fail(cursor, start, "this size is negative"),
            Some(size) => self.repeat_bytes(cursor, start, size as u64, &[fill]),
            None if self.out.section().attributes.is_zeroed() => {
                self.fail(cursor, start, "in this section a size must be defined before its use")
            }
            None => {
                self.out.resizable(Kind::Space { fill }, size);
                Ok(())
            }
        }
    }

    /// fill = count [size [value]]
    pub fn fill(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        let count = self.constant(cursor)?.max(0) as u64;
        let size = self.bounded_or(cursor, 8, 1)? as usize;
        let pattern = u64::from(self.constant_or_zero(cursor)? as u32).to_le_bytes();
        self.repeat_bytes(cursor, start, count, &pattern[..size])
    }

    /// incbin = string [skip [count]]
    pub fn include_binary(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        let name = self.file_name(cursor)?;
        let bytes = self
            .files
            .binary(cursor.file, name)
            .map_err(|error| self.unreadable(cursor, start, name, &error))?;
        self.charge_expansion(cursor, start, limits::FILE_COST + bytes.len() as u64 / 8)?;
        let rest = &bytes[self.bounded_or(cursor, bytes.len() as u32, 0)? as usize..];
        let count = self.bounded_or(cursor, rest.len() as u32, rest.len() as u32)?;
        self.repeat_bytes(cursor, start, 1, &rest[..count as usize])
    }

    /// gcc writes binary data so, from version 15.
    pub fn base64(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        while cursor.has_operand() {
            let start = cursor.at;
            let bytes = BASE64_STANDARD.decode(self.string(cursor)?);
            let bytes = self.locate(cursor, start, bytes.map_err(|_| "this is not base64"))?;
            self.out.bytes(&bytes);
        }
        Ok(())
    }

    /// reloc = place type [value]
    pub fn reloc(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        let place = self.expression(cursor)?;
        cursor.skip_separator();
        let before = *cursor;
        let Some(relocation) = relocation_named(cursor.word()) else {
            return Err(self.unexpected(&before, "a relocation of a static program"));
        };
        let value = if cursor.has_operand() { self.expression(cursor)? } else { Term::number(0) };
        self.point_at(cursor, start);
        let outcome = self.out.relocate_at(place, relocation, value);
        self.locate(cursor, start, outcome)
    }
}
