//! Floating point on the host's own instructions.
//!
//! `mxcsr` holds the guest's rounding mode and gathers its flags. A register holds a guest's bits
//! as they are: a scalar instruction takes the bits above a single from its first operand, so boxed
//! operands give a boxed result. Where the host would differ, a test leads to Rust's exact routine.

use iced_x86::Code::{self, *};
use rvkit_isa::float::{Flags, Fused, Integer, Operation, Precision, Rounding, Sign};
use rvkit_isa::semantics::{Binary, Compare, Width};
use rvkit_isa::{Inst, Xlen};

use super::X86;
use super::abi::{ONES, RAX, XMM0, XMM1};
use super::assembler::{Assembler, Condition, Operand};
use crate::engine::translate::emit::{Emitter, Host, Label, Location, Selector, conversion_limit};
use crate::engine::translate::region::{Float, Term};
use crate::host::processor::DEFAULT_FLOAT_CONTROL;

/// Each flag's bit in `mxcsr`.
pub const FLAG_BITS: [(Flags, u32); 5] = [
    (Flags::INVALID, 0),
    (Flags::DIVIDE_BY_ZERO, 2),
    (Flags::OVERFLOW, 3),
    (Flags::UNDERFLOW, 4),
    (Flags::INEXACT, 5),
];

/// The host's number for a mode, in `mxcsr` and in `roundsd`.
fn mode_number(rounding: Rounding) -> Option<u32> {
    match rounding {
        Rounding::NearestEven => Some(0),
        Rounding::Down => Some(1),
        Rounding::Up => Some(2),
        Rounding::TowardZero => Some(3),
        Rounding::NearestAway => None,
    }
}

pub fn mode_bits(rounding: Rounding) -> Option<u32> {
    Some(DEFAULT_FLOAT_CONTROL | mode_number(rounding)? << 13)
}

/// An instruction's forms for a single and for a double.
type Forms = [Code; 2];

const ADD: Forms = [VEX_Vaddss_xmm_xmm_xmmm32, VEX_Vaddsd_xmm_xmm_xmmm64];
const SUB: Forms = [VEX_Vsubss_xmm_xmm_xmmm32, VEX_Vsubsd_xmm_xmm_xmmm64];
const MUL: Forms = [VEX_Vmulss_xmm_xmm_xmmm32, VEX_Vmulsd_xmm_xmm_xmmm64];
const DIV: Forms = [VEX_Vdivss_xmm_xmm_xmmm32, VEX_Vdivsd_xmm_xmm_xmmm64];
const SQRT: Forms = [VEX_Vsqrtss_xmm_xmm_xmmm32, VEX_Vsqrtsd_xmm_xmm_xmmm64];
const MIN: Forms = [VEX_Vminss_xmm_xmm_xmmm32, VEX_Vminsd_xmm_xmm_xmmm64];
const MAX: Forms = [VEX_Vmaxss_xmm_xmm_xmmm32, VEX_Vmaxsd_xmm_xmm_xmmm64];
const ROUND: Forms = [VEX_Vroundss_xmm_xmm_xmmm32_imm8, VEX_Vroundsd_xmm_xmm_xmmm64_imm8];
const CONVERT: Forms = [VEX_Vcvtsd2ss_xmm_xmm_xmmm64, VEX_Vcvtss2sd_xmm_xmm_xmmm32];
const FROM_INTEGER: Forms = [VEX_Vcvtsi2ss_xmm_xmm_rm32, VEX_Vcvtsi2sd_xmm_xmm_rm32];
const TO_INTEGER: Forms = [VEX_Vcvtss2si_r64_xmmm32, VEX_Vcvtsd2si_r64_xmmm64];
const TRUNCATE: Forms = [VEX_Vcvttss2si_r64_xmmm32, VEX_Vcvttsd2si_r64_xmmm64];
/// Any NaN is invalid.
const COMPARE: Forms = [VEX_Vcomiss_xmm_xmmm32, VEX_Vcomisd_xmm_xmmm64];
/// Only a signaling NaN is invalid.
const COMPARE_QUIETLY: Forms = [VEX_Vucomiss_xmm_xmmm32, VEX_Vucomisd_xmm_xmmm64];
const MASK_IF_EQUAL: Forms = [VEX_Vcmpss_xmm_xmm_xmmm32_imm8, VEX_Vcmpsd_xmm_xmm_xmmm64_imm8];

const AND: Code = VEX_Vandps_xmm_xmm_xmmm128;
/// The first source is complemented.
const AND_NOT: Code = VEX_Vandnps_xmm_xmm_xmmm128;
const OR: Code = VEX_Vorps_xmm_xmm_xmmm128;
const XOR: Code = VEX_Vxorps_xmm_xmm_xmmm128;

/// The host names these by the sign of the addend, where RISC-V negates the whole sum.
fn fused(kind: Fused) -> Forms {
    match kind {
        Fused::MulAdd => [VEX_Vfmadd231ss_xmm_xmm_xmmm32, VEX_Vfmadd231sd_xmm_xmm_xmmm64],
        Fused::MulSub => [VEX_Vfmsub231ss_xmm_xmm_xmmm32, VEX_Vfmsub231sd_xmm_xmm_xmmm64],
        Fused::NegMulSub => [VEX_Vfnmadd231ss_xmm_xmm_xmmm32, VEX_Vfnmadd231sd_xmm_xmm_xmmm64],
        Fused::NegMulAdd => [VEX_Vfnmsub231ss_xmm_xmm_xmmm32, VEX_Vfnmsub231sd_xmm_xmm_xmmm64],
    }
}

impl Selector<'_, X86> {
    pub(super) fn float_on_host(&mut self, float @ Float { inst, .. }: Float) {
        use Operation::*;
        match float.operation {
            ToInteger(integer) => self.convert_to_integer(inst, float, integer),
            Add => self.arithmetic(ADD, inst, float),
            Sub => self.arithmetic(SUB, inst, float),
            Mul => self.arithmetic(MUL, inst, float),
            Div => self.arithmetic(DIV, inst, float),
            Sqrt => self.arithmetic(SQRT, inst, float),
            Convert => self.arithmetic(CONVERT, inst, float),
            Fused(kind) => self.fused(fused(kind), inst, float),
            InjectSign(sign) => self.inject_sign(inst, float.precision, sign),
            Min => self.extreme(MIN, OR, inst, float),
            Max => self.extreme(MAX, AND, inst, float),
            Eq | Lt | Le => self.compare_floats(inst, float),
            Classify => self.in_software(float),
            FromInteger(integer) => self.convert_from_integer(inst, float, integer),
            ToBits => {
                let from = self.resident(inst.rs1);
                self.define(inst.rd, None, true, |asm, to| {
                    asm.code
                        .at(float.precision.xlen(), |code| code.op2(VEX_Vmovd_rm32_xmm, to, from));
                    if float.precision.xlen() < asm.surroundings.xlen {
                        asm.code.extend(to, to.into(), Width::Word, true);
                    }
                });
            }
            FromBits => {
                let from = self.integer_source(float.first);
                self.define(inst.rd, None, true, |asm, to| match float.precision {
                    Precision::Single => {
                        asm.code.op4(VEX_Vpinsrd_xmm_xmm_rm32_imm8, to, ONES, from.word(), 0)
                    }
                    Precision::Double => asm.code.op2(VEX_Vmovq_xmm_rm64, to, from.wide()),
                });
            }
        }
    }

    /// An operation whose only difference is in the bits of a NaN.
    fn arithmetic(&mut self, forms: Forms, inst: Inst, float: Float) {
        let (precision, source) = (float.precision, self.resident(inst.rs1));
        let (first, second) = match float.operation {
            Operation::Sqrt => (source, source.into()),
            Operation::Convert => (ONES, source.into()),
            _ => (source, self.source_operand(Term::Reg(inst.rs2))),
        };
        self.define(inst.rd, Some(source), true, |asm, to| {
            asm.code.op3(forms[precision as usize], to, first, second);
            if float.needs_exact_nan {
                let done = asm.label();
                let nan = asm.code.constant(precision.canonical_nan().into());
                let fix = asm.aside(|asm| {
                    asm.code.copy(to, nan);
                    asm.jump(done);
                });
                asm.code.jump_if_unordered(precision, to, to, fix);
                asm.bind(done);
            }
        });
    }

    /// The host does not count infinity times zero as invalid if a quiet NaN is added.
    fn fused(&mut self, forms: Forms, inst: Inst, float: Float) {
        let first = self.resident(inst.rs1);
        let [second, addend] = [inst.rs2, inst.rs3].map(|reg| self.source_operand(Term::Reg(reg)));
        self.with_fallback(float, |X86 { code, .. }, fallback| {
            code.copy(XMM0, addend);
            code.op3(forms[float.precision as usize], XMM0, first, second);
            code.jump_if_unordered(float.precision, XMM0, XMM0, fallback);
        });
    }

    /// The host gives its second operand for two zeros, so `merge` joins the signs of both orders.
    fn extreme(&mut self, forms: Forms, merge: Code, inst: Inst, float: Float) {
        let [first, second] = [inst.rs1, inst.rs2].map(|reg| self.resident(reg));
        self.with_fallback(float, |X86 { code, .. }, fallback| {
            code.jump_if_unordered(float.precision, first, second, fallback);
            code.op3(forms[float.precision as usize], XMM0, first, second);
            code.op3(forms[float.precision as usize], XMM1, second, first);
            code.op3(merge, XMM0, XMM0, XMM1);
        });
    }

    fn inject_sign(&mut self, inst: Inst, precision: Precision, sign: Sign) {
        let [value, source] = [inst.rs1, inst.rs2].map(|reg| self.resident(reg));
        let sign_bit = 1_u64 << (precision.width().bits() - 1);
        self.define(inst.rd, Some(value), true, |asm, to| {
            let code = &mut asm.code;
            let mut mask = |op, to, from, mask: u64| {
                let mask = code.constant(mask.into());
                code.op3(op, to, from, mask);
            };
            match (sign, value == source) {
                (Sign::Negate, true) => mask(XOR, to, value, sign_bit),
                (Sign::Xor, true) => mask(AND, to, value, !sign_bit),
                (Sign::Xor, false) => {
                    mask(AND, XMM1, source, sign_bit);
                    code.op3(XOR, to, value, XMM1);
                }
                _ => {
                    mask(if sign == Sign::Negate { AND_NOT } else { AND }, XMM1, source, sign_bit);
                    mask(AND, to, value, !sign_bit);
                    code.op3(OR, to, to, XMM1);
                }
            }
        });
    }

    fn compare_floats(&mut self, inst: Inst, float: Float) {
        let [left, right] = [inst.rs1, inst.rs2].map(|reg| self.resident(reg));
        let form = float.precision as usize;
        self.define(inst.rd, None, true, |asm, to| {
            asm.code.at(Xlen::Rv32, |code| {
                if float.operation == Operation::Eq {
                    code.op4(MASK_IF_EQUAL[form], XMM0, left, right, 0);
                    code.op2(VEX_Vmovd_rm32_xmm, to, XMM0);
                    return code.binary(Binary::And, to, to.into(), 1.into());
                }
                // A NaN compares as below, so the test is made the other way round.
                let holds = if float.operation == Operation::Lt {
                    Condition::ABOVE
                } else {
                    !Condition::BELOW
                };
                code.op2(Xor_r32_rm32, to, to);
                code.op2(COMPARE[form], right, left);
                code.op1(holds.set(), to.byte());
            });
        });
    }

    /// The host does not saturate, and would raise "inexact" for a number that only RISC-V finds
    /// too large. So the range is tested first, on the bits.
    fn convert_to_integer(&mut self, inst: Inst, float: Float, integer: Integer) {
        let (form, from, xlen) =
            (float.precision as usize, self.resident(inst.rs1), self.asm.surroundings.xlen);
        let mode = match Rounding::ALL.get(inst.imm as usize).map(|&own| mode_number(own)) {
            Some(None) => return self.in_software(float),
            mode => mode.flatten(),
        };
        let (least, limit) = (integer.limits().0, conversion_limit(float.precision, integer));
        self.with_fallback(float, |X86 { code, .. }, fallback| {
            code.at(float.precision.xlen(), |code| {
                code.op2(VEX_Vmovd_rm32_xmm, RAX, from);
                // Doubling drops the sign.
                if least < 0 {
                    code.op2(Add_r32_rm32, RAX, RAX);
                }
                let limit = code.operand(Location::Constant(limit << u32::from(least < 0)));
                let is_large = code.compare(Compare::GeUnsigned, RAX.into(), limit);
                code.jump_if(is_large, fallback);
            });
            match mode {
                None => code.op2(TO_INTEGER[form], RAX.wide(), from),
                Some(_) if mode == mode_number(Rounding::TowardZero) => {
                    code.op2(TRUNCATE[form], RAX.wide(), from)
                }
                Some(mode) => {
                    code.op4(ROUND[form], XMM0, from, from, mode as i32);
                    code.op2(TRUNCATE[form], RAX.wide(), XMM0);
                }
            }
            if xlen == Xlen::Rv32 || integer == Integer::U32 {
                code.extend(RAX, RAX.into(), Width::Word, true);
            }
        });
    }

    fn convert_from_integer(&mut self, inst: Inst, float: Float, integer: Integer) {
        let (convert, from) =
            (FROM_INTEGER[float.precision as usize], self.integer_source(float.first));
        let convert = |code: &mut Assembler, to: Host, from: Host, width| {
            code.at(width, |code| code.op3(convert, to, ONES, from));
        };
        match integer {
            Integer::U64 => self.with_fallback(float, |X86 { code, .. }, fallback| {
                let is_huge = code.compare(Compare::Lt, from.into(), 0.into());
                code.jump_if(is_huge, fallback);
                convert(code, XMM0, from, Xlen::Rv64);
            }),
            _ => self.define(inst.rd, None, true, |asm, to| match integer {
                Integer::I32 => convert(&mut asm.code, to, from, Xlen::Rv32),
                Integer::U32 => {
                    asm.code.extend(RAX, from.into(), Width::Word, false);
                    convert(&mut asm.code, to, RAX, Xlen::Rv64);
                }
                _ => convert(&mut asm.code, to, from, Xlen::Rv64),
            }),
        }
    }

    /// An integer operand in a host register, which may be `rax`.
    fn integer_source(&mut self, leaf: Term) -> Host {
        self.source(leaf).host().unwrap_or_else(|| {
            self.asm.copy(Location::Host(RAX), self.location(leaf));
            RAX
        })
    }

    fn source_operand(&mut self, leaf: Term) -> Operand {
        self.source(leaf);
        self.operand(leaf)
    }
}

impl Assembler {
    fn jump_if_unordered(&mut self, precision: Precision, first: Host, second: Host, to: Label) {
        self.op2(COMPARE_QUIETLY[precision as usize], first, second);
        self.jump_if(Condition::UNORDERED, to);
    }
}
