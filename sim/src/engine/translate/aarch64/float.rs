//! Floating point on the host's own instructions.
//!
//! With its default NaN switched on, the host differs from RISC-V in few ways. It clears the bits
//! above a single, which are then set again. It finds a result tiny before rounding it, so its
//! underflow flag only says when to ask Rust's exact routine.

use dynasmrt::DynasmApi;
use rvkit_isa::Xlen;
use rvkit_isa::float::{Flags, Fused, Integer, Operation, Precision, Rounding, Sign};
use rvkit_isa::semantics::{Binary, Compare};

use super::AArch64;
use super::abi::{FPSR, LEFT, ONES, PC, RIGHT, V0};
use super::assembler::{Assembler, Condition, emit, emit_sized};
use crate::engine::translate::emit::{Emitter, Host, Label, Location, Selector, conversion_limit};
use crate::engine::translate::region::{Float, Test, Tile};

/// The bit in `fpsr` of each flag that is the guest's.
pub const FLAG_BITS: [(Flags, u32); 4] =
    [(Flags::INVALID, 0), (Flags::DIVIDE_BY_ZERO, 1), (Flags::OVERFLOW, 2), (Flags::INEXACT, 4)];
const UNDERFLOW: u32 = 1 << 3;
pub const FLAG_MASK: u32 = 0x1f;

/// The bits of `fpcr` for a mode, with the default NaN.
pub fn mode_bits(rounding: Rounding) -> Option<u32> {
    let number = match rounding {
        Rounding::NearestEven => 0,
        Rounding::Up => 1,
        Rounding::Down => 2,
        Rounding::TowardZero => 3,
        Rounding::NearestAway => return None,
    };
    Some(1 << 25 | number << 22)
}

impl Selector<'_, AArch64> {
    pub(super) fn float_on_host(
        &mut self,
        float @ Float { inst, precision, operation, .. }: Float,
    ) {
        use Operation::*;
        let xlen = self.asm.surroundings.xlen;
        if let FromInteger(_) | FromBits = operation {
            let from = self.source(float.first);
            return self.define(inst.rd, None, true, |AArch64 { code, .. }, to| {
                let from = code.source_or_zero(from, LEFT, xlen);
                code.convert_from_integer(operation, precision, to, from);
                code.nan_box_if(precision, to);
            });
        }
        let sources =
            [(inst.rs1, true), (inst.rs2, inst.op.reads_rs2()), (inst.rs3, inst.op.reads_rs3())];
        let operands @ [a, b, _] =
            sources.map(|(reg, is_read)| if is_read { self.resident(reg) } else { V0 });
        match operation {
            Mul | Div | Fused(_) | Convert => self.with_fallback(float, |asm, fallback| {
                asm.code.compute(operation, precision, V0, operands);
                asm.check_underflow(precision, fallback);
            }),
            Min | Max => self.with_fallback(float, |AArch64 { code, .. }, fallback| {
                emit_sized!(code, precision; fcmp S/D(a), S/D(b));
                code.jump_if(Condition::UNORDERED, fallback);
                code.compute(operation, precision, V0, operands);
            }),
            ToInteger(integer) => self.with_fallback(float, |AArch64 { code, .. }, fallback| {
                code.convert_to_integer(float, integer, a, fallback);
                match (xlen, integer) {
                    (Xlen::Rv32, _) => emit!(code; mov W(PC), W(PC)),
                    (_, Integer::U32) => emit!(code; sxtw X(PC), W(PC)),
                    _ => {}
                }
            }),
            Eq | Lt | Le => self.define(inst.rd, None, true, |AArch64 { code, .. }, to| {
                match operation {
                    Eq => emit_sized!(code, precision; fcmp S/D(a), S/D(b)),
                    // Any NaN is invalid.
                    _ => emit_sized!(code, precision; fcmpe S/D(a), S/D(b)),
                }
                let holds = match operation {
                    Eq => Condition::EQUAL,
                    Lt => Condition::NEGATIVE,
                    _ => !Condition::ABOVE,
                };
                code.set_if(holds, to);
            }),
            ToBits => self.define(inst.rd, None, true, |AArch64 { code, .. }, to| {
                match (precision, xlen) {
                    (Precision::Single, Xlen::Rv64) => emit!(code; smov X(to), V(a).S[0]),
                    _ => emit_sized!(code, precision; fmov W/X(to), S/D(a)),
                }
            }),
            _ => self.define(inst.rd, Some(a), true, |asm, to| {
                asm.code.compute(operation, precision, to, operands)
            }),
        }
    }
}

impl AArch64 {
    /// Goes to `fallback` if the host has just found the result in `v0` to underflow.
    fn check_underflow(&mut self, precision: Precision, fallback: Label) {
        let done = self.label();
        let look_closer = self.aside(|Self { code, .. }| {
            emit!(code; mrs X(LEFT), FPSR; tst W(LEFT), UNDERFLOW);
            code.jump_if(Condition::EQUAL, done);
            emit!(code; eor WSP(LEFT), W(LEFT), UNDERFLOW; msr FPSR, X(LEFT));
            code.jump(fallback);
        });
        // Only a result whose exponent is 0 or 1 can have.
        let upper_exponent = [0xfe << 23, 0x7fe << 52][precision as usize];
        emit!(self.code; fmov X(LEFT), D(V0));
        let is_tiny = self.code.test(
            Test::Bits(Compare::Eq, Location::Host(LEFT), Location::Constant(upper_exponent)),
            Xlen::Rv64,
        );
        self.jump_if(is_tiny, look_closer);
        self.bind(done);
    }
}

impl Assembler {
    pub fn nan_box(&mut self, single: Host) {
        emit!(self; ins V(single).S[1], V(ONES).S[0]);
    }

    fn nan_box_if(&mut self, precision: Precision, result: Host) {
        if precision == Precision::Single {
            self.nan_box(result);
        }
    }

    /// An operation from floats to a float. The host names a fused one by the sign of its product.
    fn compute(
        &mut self,
        operation: Operation,
        precision: Precision,
        to: Host,
        [a, b, c]: [Host; 3],
    ) {
        macro_rules! plain {
            ($op:ident $($source:expr),*) => {
                emit_sized!(self, precision; $op S/D(to), $(S/D($source)),*)
            };
        }
        match operation {
            Operation::Add => plain!(fadd a, b),
            Operation::Sub => plain!(fsub a, b),
            Operation::Mul => plain!(fmul a, b),
            Operation::Div => plain!(fdiv a, b),
            Operation::Sqrt => plain!(fsqrt a),
            Operation::Min => plain!(fmin a, b),
            Operation::Max => plain!(fmax a, b),
            Operation::Fused(Fused::MulAdd) => plain!(fmadd a, b, c),
            Operation::Fused(Fused::MulSub) => plain!(fnmsub a, b, c),
            Operation::Fused(Fused::NegMulSub) => plain!(fmsub a, b, c),
            Operation::Fused(Fused::NegMulAdd) => plain!(fnmadd a, b, c),
            Operation::Convert => emit_sized!(self, precision; fcvt S/D(to), D/S(a)),
            Operation::InjectSign(Sign::Negate) if a == b => plain!(fneg a),
            Operation::InjectSign(Sign::Xor) if a == b => plain!(fabs a),
            Operation::InjectSign(sign) => self.inject_sign(sign, precision, to, a, b),
            _ => unreachable!("{operation:?} has an integer operand or result"),
        }
        self.nan_box_if(precision, to);
    }

    fn inject_sign(
        &mut self,
        sign: Sign,
        precision: Precision,
        to: Host,
        value: Host,
        source: Host,
    ) {
        emit!(self; fmov X(LEFT), D(value); fmov X(RIGHT), D(source));
        // The sign bit of `RIGHT` is to say whether that of the value changes.
        match sign {
            Sign::Copy => emit!(self; eor X(RIGHT), X(RIGHT), X(LEFT)),
            Sign::Negate => emit!(self; eon X(RIGHT), X(RIGHT), X(LEFT)),
            Sign::Xor => {}
        }
        let sign_bit = 1_u64 << (precision.width().bits() - 1);
        emit!(self; and XSP(RIGHT), X(RIGHT), sign_bit; eor X(LEFT), X(LEFT), X(RIGHT); fmov D(to), X(LEFT));
    }

    fn convert_from_integer(
        &mut self,
        operation: Operation,
        precision: Precision,
        to: Host,
        from: Host,
    ) {
        match operation {
            Operation::FromInteger(Integer::I32) => {
                emit_sized!(self, precision; scvtf S/D(to), W/W(from))
            }
            Operation::FromInteger(Integer::U32) => {
                emit_sized!(self, precision; ucvtf S/D(to), W/W(from))
            }
            Operation::FromInteger(Integer::I64) => {
                emit_sized!(self, precision; scvtf S/D(to), X/X(from))
            }
            Operation::FromInteger(Integer::U64) => {
                emit_sized!(self, precision; ucvtf S/D(to), X/X(from))
            }
            _ => emit_sized!(self, precision; fmov S/D(to), W/X(from)),
        }
    }

    /// Leaves 64 bits in the temporary, if the number is surely in range.
    fn convert_to_integer(
        &mut self,
        Float { inst, precision, .. }: Float,
        integer: Integer,
        from: Host,
        fallback: Label,
    ) {
        let (bits, width) = (Location::Host(LEFT), precision.xlen());
        emit_sized!(self, precision; fmov W/X(LEFT), S/D(from));
        // Doubling drops the sign.
        let has_sign = integer.limits().0 < 0;
        if has_sign {
            self.operate(LEFT, Tile::Binary(Binary::Add, bits, bits), width);
        }
        let limit = Location::Constant(conversion_limit(precision, integer) << u32::from(has_sign));
        let is_large = self.test(Test::Compare(Compare::GeUnsigned, bits, limit), width);
        self.jump_if(is_large, fallback);
        match Rounding::ALL.get(inst.imm as usize) {
            Some(Rounding::NearestEven) => emit_sized!(self, precision; fcvtns X/X(PC), S/D(from)),
            Some(Rounding::NearestAway) => emit_sized!(self, precision; fcvtas X/X(PC), S/D(from)),
            Some(Rounding::Down) => emit_sized!(self, precision; fcvtms X/X(PC), S/D(from)),
            Some(Rounding::Up) => emit_sized!(self, precision; fcvtps X/X(PC), S/D(from)),
            Some(Rounding::TowardZero) => emit_sized!(self, precision; fcvtzs X/X(PC), S/D(from)),
            None => {
                emit_sized!(self, precision; frintx S/D(V0), S/D(from));
                emit_sized!(self, precision; fcvtzs X/X(PC), S/D(V0));
            }
        }
    }
}
