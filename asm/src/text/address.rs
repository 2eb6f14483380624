//! Operands that name a place: the addresses of loads and stores, and the targets of jumps.

use std::ops::Range;

use rvkit_isa::dialect::RegisterAsAddress;
use rvkit_isa::{Inst, Op, Operand, Reg};
use rvkit_source::Diagnostic;

use super::Parsed;
use super::assembler::Assembler;
use super::cursor::{Cursor, is_name_byte};
use super::instruction::Pending;
use crate::value::{self, Term};

impl Assembler<'_, '_> {
    /// address = [immediate] "(" register ")" | label [register]
    ///         | number register | register number
    #[inline]
    pub fn address(
        &mut self,
        cursor: &mut Cursor,
        operand: Operand,
        inst: &mut Inst,
    ) -> Parsed<Pending> {
        let first = cursor.skip_separator();
        let start = cursor.at;
        let mut ahead = *cursor;
        match first {
            b'(' if ahead.eat(b'(') && ahead.register().is_some() && ahead.eat(b')') => {
                inst.rs1 = self.base(cursor)?;
                return Ok(Pending::Nothing);
            }
            b'%' => {
                let pending = self.relocation(cursor, operand, inst)?;
                inst.rs1 = self.base(cursor)?;
                return Ok(pending);
            }
            b'a'..=b'z' if self.is_register_here(cursor) => match self.syntax.register_as_address {
                RegisterAsAddress::Base => {
                    inst.rs1 = self.register(cursor)?;
                    return self.immediate(cursor, operand, inst);
                }
                RegisterAsAddress::Symbol if offset_after_base(*cursor).is_none() => {}
                _ => return Err(self.missing_brackets(cursor, offset_after_base(*cursor))),
            },
            _ => {}
        }
        let term = self.expression(cursor)?;
        let end = *cursor;
        if cursor.skip_separator() == b'(' {
            inst.rs1 = self.base(cursor)?;
            if self.syntax.store_ignores_scratch && operand == Operand::StoreAddress {
                cursor.register();
            }
            return self.fit(&end, start, term, operand, inst);
        }
        let (second, number) = (cursor.register(), self.out.fold(term).as_number());
        // An integer load builds the address in its own destination.
        let needs_scratch = operand == Operand::StoreAddress || inst.rd.is_float();
        match (number, second) {
            (Some(_), Some(base))
                if !(needs_scratch && self.syntax.expansions.store_number_is_address) =>
            {
                inst.rs1 = base;
                self.fit(&end, start, term, operand, inst)
            }
            (Some(address), _) => self.absolute_address(
                &end,
                start,
                address,
                if needs_scratch { second } else { Some(inst.rd) },
                operand,
                inst,
            ),
            (None, Some(scratch)) if needs_scratch => {
                inst.rs1 = scratch;
                Ok(Pending::Pair(term))
            }
            (None, Some(base)) => {
                inst.rs1 = base;
                self.fit(&end, start, term, operand, inst)
            }
            (None, None) if needs_scratch => Err(self.missing_scratch(&end, start, operand)),
            (None, None) => {
                inst.rs1 = inst.rd;
                Ok(Pending::Pair(term))
            }
        }
    }

    /// RARS's `lw rd, number`.
    fn absolute_address(
        &mut self,
        cursor: &Cursor,
        start: usize,
        address: i64,
        scratch: Option<Reg>,
        operand: Operand,
        inst: &mut Inst,
    ) -> Parsed<Pending> {
        let Some(address) = value::as_word(address).filter(|_| self.syntax.number_is_address)
        else {
            let error = self.error(cursor, start, "a number alone is not an address");
            return Err(error
                .help("write an offset and a register, as in `16(sp)`, or a label")
                .into());
        };
        let (upper, lower) = Inst::split(address as u32);
        inst.imm = lower;
        if upper != 0 {
            inst.rs1 = scratch.ok_or_else(|| self.missing_scratch(cursor, start, operand))?;
            self.out.inst(Inst::u(Op::Lui, inst.rs1, upper));
        }
        Ok(Pending::Nothing)
    }

    /// base = "(" register ")"
    #[inline]
    pub fn base(&mut self, cursor: &mut Cursor) -> Parsed<Reg> {
        if !cursor.eat(b'(') {
            return Err(self.unexpected(cursor, "a register in brackets"));
        }
        let register = self.register(cursor)?;
        if cursor.eat(b')') { Ok(register) } else { Err(self.unexpected(cursor, "`)`")) }
    }

    /// A label that is jumped to, or whose address is taken.
    #[inline]
    pub fn label_operand(&mut self, cursor: &mut Cursor) -> Parsed<Term> {
        if self.syntax.has_loose_labels && cursor.skip_separator().is_ascii_alphabetic() {
            let (start, mut ahead) = (cursor.at, *cursor);
            let name = ahead.take_while(|byte| is_name_byte(byte) || byte == b'-');
            if name.windows(2).any(|pair| pair[0] == b'-' && pair[1].is_ascii_alphabetic()) {
                *cursor = ahead;
                self.point_at(cursor, start);
                return Ok(Term::at(self.out.symbol(name)));
            }
        }
        self.expression(cursor)
    }

    #[inline]
    pub fn target(
        &mut self,
        cursor: &mut Cursor,
        operand: Operand,
        inst: &mut Inst,
    ) -> Parsed<Pending> {
        let is_named = !matches!(cursor.skip_separator(), b'0'..=b'9' | b'-' | b'+');
        let start = cursor.at;
        let term = self.label_operand(cursor)?;
        if let Some(number) = term.as_number() {
            if !is_named {
                inst.imm = self.numeric_target(cursor, start, number, operand)?;
                return Ok(Pending::Nothing);
            }
            self.point_at(cursor, start);
        }
        // `.+8` says how far to go, so the instruction is never lengthened.
        let here = self.out.position();
        let is_relative = term.addend != 0 && self.out.object[term.symbol].definition == here;
        if is_relative && value::fits(operand, term.addend) {
            inst.imm = term.addend as i32;
            return Ok(Pending::Nothing);
        }
        Ok(Pending::Target(term))
    }

    fn numeric_target(
        &mut self,
        cursor: &Cursor,
        start: usize,
        number: i64,
        operand: Operand,
    ) -> Parsed<i32> {
        let span = self.span(cursor, cursor.since(start));
        if !self.syntax.number_is_distance {
            return Err(Diagnostic::error(span, "a bare number as a target has two meanings")
                .note(format!("GNU as goes to address {number}"))
                .note(format!("LLVM and Venus go {number} bytes from this instruction"))
                .fix(span, format!(".{number:+}"), "use a label, or say that it is a distance")
                .into());
        }
        self.warn(
            cursor,
            start,
            format!("this goes {number} bytes from this instruction; a label is safer"),
        );
        value::immediate(operand, number, self.width.xlen)
            .map_err(|message| Diagnostic::error(span, message).note("it must also be even").into())
    }
}

/// Where the `8` is in `sp, 8`, if the register at `cursor` has a number after it.
fn offset_after_base(mut cursor: Cursor) -> Option<Range<usize>> {
    cursor.register();
    let is_number = matches!(cursor.skip_separator(), b'0'..=b'9' | b'-');
    let start = cursor.at;
    // `sp-8` has no separator, and is an expression.
    let is_apart = matches!(cursor.text[start - 1], b',' | b' ' | b'\t');
    (is_number && is_apart).then(|| start..start + cursor.skip_statement().len())
}
