//! Tiles as AArch64 instructions.
//!
//! Every 32-bit instruction clears the upper half of its result, so on RV32 a host register that
//! holds a guest word can be used as an address.

use dynasmrt::DynasmApi;
use dynasmrt::aarch64::{encode_logical_immediate_32bit, encode_logical_immediate_64bit};
use rvkit_isa::Xlen;
use rvkit_isa::semantics::{Binary, Compare, Unary, Width};

use super::abi::{LEFT, PC, RIGHT, SCRATCH, V1, ZERO};
use super::assembler::{Assembler, Condition, emit, emit_sized};
use crate::engine::translate::emit::{Host, Location};
use crate::engine::translate::region::{Sum, Test, Tile};

/// An addition takes a constant below this, which may be shifted left by as many bits.
const ADDEND_LIMIT: u64 = 1 << 12;

impl Assembler {
    pub fn operate(&mut self, to: Host, tile: Tile<Location>, xlen: Xlen) {
        match tile {
            Tile::Unary(op, operand) => self.unary(op, to, operand, xlen),
            Tile::Binary(op, left, Location::Constant(right))
                if self.with_constant(op, to, left, right, xlen) => {}
            Tile::Binary(op, left, right) => {
                let [left, right] = self.sources([left, right], xlen);
                self.binary(op, to, left, right, xlen);
            }
            Tile::Compare(op, left, right) => {
                let holds = self.test(Test::Compare(op, left, right), xlen);
                self.set_if(holds, to);
            }
            Tile::Sum(sum) => {
                let total = self.add_up(to, sum, xlen);
                self.copy(Location::Host(to), Location::Host(total), xlen);
            }
            Tile::Carry { op, value, left, right } => {
                self.test(Test::Compare(Compare::LtUnsigned, left, right), xlen);
                let value = self.source(value, LEFT, xlen);
                match op {
                    Binary::Add => emit_sized!(self, xlen; cinc W/X(to), W/X(value); lo),
                    _ => emit_sized!(self, xlen; sbc W/X(to), W/X(value), W/X(ZERO)),
                }
            }
        }
    }

    /// The register that holds a sum, which is `to` unless that needs no work.
    pub fn add_up(
        &mut self,
        to: Host,
        Sum { base, index, offset }: Sum<Location>,
        xlen: Xlen,
    ) -> Host {
        let base = base.map(|base| self.source(base, LEFT, xlen));
        let operands = match (base, index) {
            (None, None) => {
                self.load_constant(to, xlen.truncate(offset as u64));
                return to;
            }
            (Some(base), None) => base,
            (base, Some((index, shift))) => {
                let (base, index) = (base.unwrap_or(ZERO), self.source(index, RIGHT, xlen));
                emit_sized!(self, xlen; add W/X(to), W/X(base), W/X(index); lsl shift);
                to
            }
        };
        if offset == 0 {
            return operands;
        }
        self.add_constant(to, operands, offset, xlen);
        to
    }

    /// Sets the flags, and gives the condition under which `test` holds.
    pub fn test(&mut self, test: Test<Location>, xlen: Xlen) -> Condition {
        let (op, left, right) = match test {
            Test::Compare(op, left, right) => (op, left, right),
            Test::Bits(op, word, mask) => {
                self.test_bits(word, mask, xlen);
                return if op == Compare::Eq { Condition::EQUAL } else { !Condition::EQUAL };
            }
        };
        let is_swapped = matches!(left, Location::Constant(_));
        let (left, right) = if is_swapped { (right, left) } else { (left, right) };
        let mut left = self.source(left, LEFT, xlen);
        let constant =
            if let Location::Constant(value) = right { Some(xlen.signed(value)) } else { None };
        match constant {
            Some(small @ -4095..0) => emit_sized!(self, xlen; cmn WSP/XSP(left); -small as u32),
            // For equality, the upper part can be taken away first.
            Some(value @ 0..0x100_0000)
                if value < 4096 || matches!(op, Compare::Eq | Compare::Ne) =>
            {
                if value >= 4096 {
                    self.add_constant(LEFT, left, -(value & !0xfff), xlen);
                    left = LEFT;
                }
                emit_sized!(self, xlen; cmp WSP/XSP(left); value as u32 & 0xfff);
            }
            _ => {
                let right = self.source(right, RIGHT, xlen);
                emit_sized!(self, xlen; cmp W/X(left), W/X(right));
            }
        }
        let condition = match (op, is_swapped) {
            (Compare::Eq | Compare::Ne, _) => Condition::EQUAL,
            (Compare::Lt | Compare::Ge, false) => Condition::LESS,
            (Compare::Lt | Compare::Ge, true) => Condition::GREATER,
            (Compare::LtUnsigned | Compare::GeUnsigned, false) => Condition::BELOW,
            (Compare::LtUnsigned | Compare::GeUnsigned, true) => Condition::ABOVE,
        };
        if op.is_negative() { !condition } else { condition }
    }

    /// Copies an integer of this width, or a float. It keeps the flags, and may change [`RIGHT`].
    pub fn copy(&mut self, to: Location, from: Location, xlen: Xlen) {
        match (to, from) {
            _ if to == from => {}
            (Location::Host(to), Location::Host(from)) if to.is_float() => {
                emit!(self; fmov D(to), D(from))
            }
            (Location::Host(to), Location::Host(from)) => {
                emit_sized!(self, xlen; mov W/X(to), W/X(from))
            }
            (Location::Host(to), Location::Field(offset)) => self.load_field(to, offset, xlen),
            (Location::Host(to), Location::Constant(value)) => {
                self.load_constant(to, xlen.truncate(value))
            }
            (Location::Field(offset), _) => {
                let from = self.source_or_zero(from, RIGHT, xlen);
                self.store_field(offset, from, xlen);
            }
            (Location::Constant(_), _) => unreachable!("nothing is copied to a constant"),
        }
    }

    pub fn load_field(&mut self, to: Host, offset: usize, xlen: Xlen) {
        match to.is_float() {
            true => emit!(self; ldr D(to), [X(SCRATCH), offset as u32]),
            false => emit_sized!(self, xlen; ldr W/X(to); [X(SCRATCH), offset as u32]),
        }
    }

    pub fn store_field(&mut self, offset: usize, from: Host, xlen: Xlen) {
        match from.is_float() {
            true => emit!(self; str D(from), [X(SCRATCH), offset as u32]),
            false => emit_sized!(self, xlen; str W/X(from); [X(SCRATCH), offset as u32]),
        }
    }

    /// Loads all 64 bits, sixteen at a time over zeros or over ones.
    pub fn load_constant(&mut self, to: Host, value: u64) {
        let xlen = if u32::try_from(value).is_ok() { Xlen::Rv32 } else { Xlen::Rv64 };
        let parts =
            || (0..xlen.bits()).step_by(16).map(|shift| (shift, (value >> shift) as u32 & 0xffff));
        let unlike = |background| parts().filter(move |&(_, part)| part != background);
        let background = if unlike(0xffff).count() < unlike(0).count() { 0xffff } else { 0 };
        if unlike(background).count() > 1 && self.logical(Binary::Or, to, ZERO, value, xlen) {
            return;
        }
        let mut parts = unlike(background);
        match (parts.next().unwrap_or((0, background)), background) {
            ((shift, part), 0) => emit_sized!(self, xlen; movz W/X(to); part, lsl shift),
            ((shift, part), _) => emit_sized!(self, xlen; movn W/X(to); part ^ 0xffff, lsl shift),
        }
        parts.for_each(|(shift, part)| emit_sized!(self, xlen; movk W/X(to); part, lsl shift));
    }

    /// `to = from + value`. It keeps the flags, and may change [`RIGHT`].
    pub fn add_constant(&mut self, to: Host, mut from: Host, value: i64, xlen: Xlen) {
        let size = value.unsigned_abs();
        if size == 0 || size >= ADDEND_LIMIT * ADDEND_LIMIT {
            let addend = self.source_or_zero(Location::Constant(value as u64), RIGHT, xlen);
            return self.binary(Binary::Add, to, from, addend, xlen);
        }
        for (part, shift) in [(size / ADDEND_LIMIT, 12), (size % ADDEND_LIMIT, 0)] {
            match (part as u32, value < 0) {
                (0, _) => continue,
                (part, false) => {
                    emit_sized!(self, xlen; add WSP/XSP(to), WSP/XSP(from); part, lsl shift)
                }
                (part, true) => {
                    emit_sized!(self, xlen; sub WSP/XSP(to), WSP/XSP(from); part, lsl shift)
                }
            }
            from = to;
        }
    }

    /// The register that holds a value, which is `spare` if it had none.
    pub fn source(&mut self, location: Location, spare: Host, xlen: Xlen) -> Host {
        location.host().unwrap_or_else(|| {
            self.copy(Location::Host(spare), location, xlen);
            spare
        })
    }

    /// The same, for an instruction that can take [`ZERO`].
    pub fn source_or_zero(&mut self, location: Location, spare: Host, xlen: Xlen) -> Host {
        if location == Location::Constant(0) { ZERO } else { self.source(location, spare, xlen) }
    }

    pub fn sources(&mut self, [left, right]: [Location; 2], xlen: Xlen) -> [Host; 2] {
        [self.source_or_zero(left, LEFT, xlen), self.source_or_zero(right, RIGHT, xlen)]
    }

    fn unary(&mut self, op: Unary, to: Host, from: Location, xlen: Xlen) {
        let from = self.source(from, LEFT, xlen);
        match op {
            Unary::ZeroExtend(Width::Byte) => emit!(self; uxtb W(to), W(from)),
            Unary::ZeroExtend(Width::Half) => emit!(self; uxth W(to), W(from)),
            Unary::ZeroExtend(_) => emit!(self; mov W(to), W(from)),
            Unary::SignExtend(Width::Byte) => emit_sized!(self, xlen; sxtb W/X(to), W/W(from)),
            Unary::SignExtend(Width::Half) => emit_sized!(self, xlen; sxth W/X(to), W/W(from)),
            Unary::SignExtend(_) => emit!(self; sxtw X(to), W(from)),
            Unary::LeadingZeros => emit_sized!(self, xlen; clz W/X(to), W/X(from)),
            Unary::TrailingZeros => {
                emit_sized!(self, xlen; rbit W/X(to), W/X(from));
                emit_sized!(self, xlen; clz W/X(to), W/X(to));
            }
            Unary::CountOnes => {
                emit_sized!(self, xlen; fmov S/D(V1), W/X(from));
                emit!(self; cnt V(V1).B8, V(V1).B8; addv B(V1), V(V1).B8; fmov W(to), S(V1));
            }
            Unary::ReverseBytes => emit_sized!(self, xlen; rev W/X(to), W/X(from)),
        }
    }

    fn binary(&mut self, op: Binary, to: Host, left: Host, right: Host, xlen: Xlen) {
        use Binary::*;
        macro_rules! plain {
            ($op:ident) => {
                emit_sized!(self, xlen; $op W/X(to), W/X(left), W/X(right))
            };
        }
        match (op, xlen) {
            (Add, _) => plain!(add),
            (Sub, _) => plain!(sub),
            (And, _) => plain!(and),
            (Or, _) => plain!(orr),
            (Xor, _) => plain!(eor),
            (ShiftLeft, _) => plain!(lsl),
            (ShiftRight, _) => plain!(lsr),
            (ShiftRightSigned, _) => plain!(asr),
            (RotateRight, _) => plain!(ror),
            (Mul, _) => plain!(mul),
            (DivSigned, _) => plain!(sdiv),
            (DivUnsigned, _) => plain!(udiv),
            (MulHighSigned, Xlen::Rv32) => {
                emit!(self; smull X(to), W(left), W(right); lsr X(to), X(to), 32)
            }
            (MulHighUnsigned, Xlen::Rv32) => {
                emit!(self; umull X(to), W(left), W(right); lsr X(to), X(to), 32)
            }
            (MulHighSigned, Xlen::Rv64) => emit!(self; smulh X(to), X(left), X(right)),
            (MulHighUnsigned, Xlen::Rv64) => emit!(self; umulh X(to), X(left), X(right)),
            (RemSigned | RemUnsigned, _) => {
                self.binary(
                    if op == RemSigned { DivSigned } else { DivUnsigned },
                    PC,
                    left,
                    right,
                    xlen,
                );
                emit_sized!(self, xlen; msub W/X(to), W/X(PC), W/X(right), W/X(left));
            }
        }
    }

    /// Writes an operation with a constant in it, if there is one, and says whether there is.
    fn with_constant(
        &mut self,
        op: Binary,
        to: Host,
        left: Location,
        right: u64,
        xlen: Xlen,
    ) -> bool {
        use Binary::*;
        let has_form = matches!(op, Add | ShiftLeft | ShiftRight | ShiftRightSigned | RotateRight)
            || op == Xor && xlen.signed(right) == -1
            || matches!(op, And | Or | Xor) && is_logical(right, xlen);
        if has_form {
            let (left, by) = (self.source(left, LEFT, xlen), right as u32);
            match op {
                Add => self.add_constant(to, left, xlen.signed(right), xlen),
                ShiftLeft => emit_sized!(self, xlen; lsl W/X(to), W/X(left); by),
                ShiftRight => emit_sized!(self, xlen; lsr W/X(to), W/X(left); by),
                ShiftRightSigned => emit_sized!(self, xlen; asr W/X(to), W/X(left); by),
                RotateRight => emit_sized!(self, xlen; ror W/X(to), W/X(left); by),
                _ if self.logical(op, to, left, right, xlen) => {}
                _ => emit_sized!(self, xlen; mvn W/X(to), W/X(left)),
            }
        }
        has_form
    }

    /// The same, for `And`, `Or` and `Xor`.
    fn logical(&mut self, op: Binary, to: Host, from: Host, mask: u64, xlen: Xlen) -> bool {
        match (op, xlen) {
            _ if !is_logical(mask, xlen) => return false,
            (Binary::And, Xlen::Rv32) => emit!(self; and WSP(to), W(from), mask as u32),
            (Binary::And, Xlen::Rv64) => emit!(self; and XSP(to), X(from), mask),
            (Binary::Or, Xlen::Rv32) => emit!(self; orr WSP(to), W(from), mask as u32),
            (Binary::Or, Xlen::Rv64) => emit!(self; orr XSP(to), X(from), mask),
            (_, Xlen::Rv32) => emit!(self; eor WSP(to), W(from), mask as u32),
            (_, Xlen::Rv64) => emit!(self; eor XSP(to), X(from), mask),
        }
        true
    }

    fn test_bits(&mut self, word: Location, mask: Location, xlen: Xlen) {
        let word = self.source(word, LEFT, xlen);
        match (mask, xlen) {
            (Location::Constant(mask), Xlen::Rv32) if is_logical(mask, xlen) => {
                emit!(self; tst W(word), mask as u32)
            }
            (Location::Constant(mask), Xlen::Rv64) if is_logical(mask, xlen) => {
                emit!(self; tst X(word), mask)
            }
            _ => {
                let mask = self.source_or_zero(mask, RIGHT, xlen);
                emit_sized!(self, xlen; tst W/X(word), W/X(mask));
            }
        }
    }
}

/// Whether a logical instruction can hold this constant.
fn is_logical(mask: u64, xlen: Xlen) -> bool {
    match xlen {
        Xlen::Rv32 => encode_logical_immediate_32bit(mask as u32).is_some(),
        Xlen::Rv64 => encode_logical_immediate_64bit(mask).is_some(),
    }
}
