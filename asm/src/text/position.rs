//! The directives that move on to a place in the section: alignment and `.org`.

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::Cursor;
use crate::limits;
use crate::object::{Definition, Kind};
use crate::value::{Operator, Term};

impl Assembler<'_, '_> {
    /// `.align`, which is not the same in all tools.
    pub fn dialect_align(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        let section = self.out.current;
        if self.syntax.align_pads_only_data && self.out.section().attributes.is_code() {
            self.switch_to_data();
        }
        let outcome = match self.syntax.align_counts_bytes {
            true => self.align_to_any_multiple(cursor, start),
            false => self.align(cursor, start, true),
        };
        self.out.current = section;
        outcome
    }

    /// Ripes takes `.align 3` too, and pads its section to a multiple of 3 bytes.
    fn align_to_any_multiple(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        let mut ahead = *cursor;
        let bytes = self.bounded_or(&mut ahead, u32::MAX, 0)?;
        if bytes.count_ones() <= 1 || !self.out.has_final_offsets() || !ahead.at_end() {
            return self.align(cursor, start, false);
        }
        *cursor = ahead;
        self.warn(cursor, start, format!("this counts bytes, so it pads to a multiple of {bytes}"));
        let padding = (bytes - self.out.section().len() % bytes) % bytes;
        self.reserve(cursor, start, Term::number(padding.into()), 0)
    }

    /// align = amount [[fill] [most]]
    pub fn align(&mut self, cursor: &mut Cursor, start: usize, is_exponent: bool) -> Parsed<()> {
        let log2 = self.alignment(cursor, start, is_exponent)?;
        let has_fill = cursor.eat(b',') && cursor.skip_space() != b',' && !cursor.at_end();
        let fill = if has_fill { Some(self.constant(cursor)? as u8) } else { None };
        let most = self.bounded_or(cursor, i32::MAX as u32, 0)? as i32;
        self.sections.is_packed |= log2 == 0;
        let before = self.out.position();
        let outcome = self.out.align(log2, fill, if most == 0 { i32::MAX } else { most });
        self.locate(cursor, start, outcome)?;
        if !self.out.section().attributes.is_code()
            && self.out.position() != before
            && self.has_label_at(before)
        {
            let readings = [
                "GNU as and Venus leave the label before the padding",
                "RARS moves the label past it",
            ];
            self.ambiguous(cursor, start, readings, None)?;
            self.move_labels(before);
        }
        Ok(())
    }

    fn alignment(&mut self, cursor: &mut Cursor, start: usize, is_exponent: bool) -> Parsed<u32> {
        let amount = self.bounded_or(cursor, u32::MAX, 0)?;
        self.point_at(cursor, start);
        match is_exponent {
            true => Ok(amount),
            false if amount.count_ones() <= 1 => Ok(amount.max(1).ilog2()),
            false => self.fail(
                cursor,
                start,
                format!("this counts bytes, and {amount} is not a power of two"),
            ),
        }
    }

    /// `.balignw` and its like, whose fill is two or four bytes wide.
    pub fn align_with_pattern(
        &mut self,
        cursor: &mut Cursor,
        start: usize,
        directive: &[u8],
    ) -> Parsed<()> {
        let log2 = self
            .alignment(cursor, start, directive.starts_with(b"p2"))?
            .min(limits::ALIGNMENT_LOG2 + 1);
        if cursor.has_operand() {
            let pattern = self.constant(cursor)?.to_le_bytes();
            let pattern = &pattern[..if directive.ends_with(b"w") { 2 } else { 4 }];
            if !self.out.has_final_offsets() {
                return self.fail(
                    cursor,
                    start,
                    "after a branch or a call, padding takes a fill of one byte",
                );
            }
            let (padding, width) =
                (self.out.section().len().wrapping_neg() % (1 << log2), pattern.len() as u32);
            let outcome = self
                .out
                .fill((padding % width).into(), &[0])
                .and_then(|()| self.out.fill((padding / width).into(), pattern));
            self.locate(cursor, start, outcome)?;
        }
        let outcome = self.out.align(log2, None, i32::MAX);
        self.locate(cursor, start, outcome)
    }

    fn has_label_at(&self, position: Definition) -> bool {
        self.fresh_labels.last().is_some_and(|&label| self.out.object[label].definition == position)
    }

    /// In RARS, brings the labels that stood at `before` to the next byte.
    pub fn move_labels(&mut self, before: Definition) {
        if self.syntax.aligns_data && self.has_label_at(before) {
            let after = self.out.position();
            for &label in &self.fresh_labels {
                self.out.object[label].definition = after;
            }
        }
    }

    /// org = offset [fill]
    pub fn org(&mut self, cursor: &mut Cursor, start: usize) -> Parsed<()> {
        let goal = self.expression(cursor)?;
        let fill = self.constant_or_zero(cursor)? as u8;
        self.point_at(cursor, start);
        let here = match self.out.fold(goal).as_number() {
            Some(0..=0x7fff_ffff) if !self.out.has_final_offsets() => {
                self.out.resizable(Kind::Org { fill }, self.out.fold(goal));
                return Ok(());
            }
            Some(_) => Term::number(self.out.section().len().into()),
            None => self.out.here(),
        };
        let gap = self.out.combine(Operator::Subtract, self.out.fold(goal), here);
        let gap = self.locate(cursor, start, gap)?;
        if gap.as_number().is_some_and(i64::is_negative) {
            return self.fail(cursor, start, "`.org` cannot move backwards");
        }
        self.reserve(cursor, start, gap, fill)
    }
}
