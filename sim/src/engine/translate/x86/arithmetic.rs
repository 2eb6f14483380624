//! The operations of `isa`'s domain as x86-64 instructions.
//!
//! A result may go to the register of either operand. Every 32-bit instruction clears the upper
//! half of its result, so on RV32 a host register that holds a guest word can be used as an index.

use iced_x86::Code::{self, *};
use rvkit_isa::Xlen;
use rvkit_isa::semantics::{Binary, Compare, Unary, Width};

use super::abi::{RAX, RCX, RDX};
use super::assembler::{Assembler, Condition, Operand, address};
use crate::engine::translate::emit::Host;
use crate::engine::translate::region::{Sum, Test, Tile};

/// An instruction's forms for a register or memory source, a short constant and a long one.
type Forms = [Code; 3];

const ADD: Forms = [Add_r32_rm32, Add_rm32_imm8, Add_rm32_imm32];
pub const SUB: Forms = [Sub_r32_rm32, Sub_rm32_imm8, Sub_rm32_imm32];
const AND: Forms = [And_r32_rm32, And_rm32_imm8, And_rm32_imm32];
const OR: Forms = [Or_r32_rm32, Or_rm32_imm8, Or_rm32_imm32];
const XOR: Forms = [Xor_r32_rm32, Xor_rm32_imm8, Xor_rm32_imm32];
const COMPARE: Forms = [Cmp_r32_rm32, Cmp_rm32_imm8, Cmp_rm32_imm32];

/// Whether [`Assembler::binary`] can put this operation's result in `rax`.
pub fn spares_rax(op: Binary, is_right_constant: bool) -> bool {
    use Binary::*;
    match op {
        Add | Sub | And | Or | Xor | Mul => true,
        ShiftLeft | ShiftRight | ShiftRightSigned | RotateRight => is_right_constant,
        _ => false,
    }
}

/// Whether [`Assembler::binary`] must put this operation's result in `rdx`.
pub fn needs_rdx(op: Binary, width: Xlen) -> bool {
    use Binary::*;
    matches!(op, DivSigned | RemSigned | DivUnsigned | RemUnsigned)
        || width == Xlen::Rv64 && matches!(op, MulHighSigned | MulHighUnsigned)
}

impl Assembler {
    /// This may change `rax`, which holds no operand unless it is `to`.
    pub fn operate(&mut self, to: Host, tile: Tile<Operand>) {
        match tile {
            Tile::Unary(op, operand) => self.unary(op, to, operand),
            Tile::Binary(op, left, right) => self.binary(op, to, left, right),
            Tile::Compare(op, left, right) => self.set_if(op, to, left, right),
            Tile::Sum(sum) => {
                let Sum { base, index, offset } = self.in_registers(sum);
                self.op2(
                    Lea_r32_m,
                    to,
                    address(base, index.map(|(host, shift)| (host, 1 << shift)), offset as i32),
                );
            }
            Tile::Carry { op, value, left, right } => {
                self.compare(Compare::LtUnsigned, left, right);
                self.copy(to, value);
                self.op2(if op == Binary::Add { Adc_rm32_imm8 } else { Sbb_rm32_imm8 }, to, 0);
            }
        }
    }

    /// A sum whose base may have been brought into `rax`.
    pub fn in_registers(&mut self, sum: Sum<Operand>) -> Sum<Host> {
        sum.map(|operand| self.fetch(operand).host().expect("it is no constant"))
    }

    /// Sets the flags, and gives the condition under which `test` holds.
    pub fn test(&mut self, test: Test<Operand>) -> Condition {
        match test {
            Test::Compare(op, left, right) => self.compare(op, left, right),
            Test::Bits(op, word, mask) => {
                match (self.fetch(word), mask) {
                    (word, Operand::Immediate(0..128)) => {
                        self.op2(Test_rm8_imm8, word.low(Width::Byte), mask)
                    }
                    (word, Operand::Immediate(_)) => self.op2(Test_rm32_imm32, word, mask),
                    (word, _) => self.op2(Test_rm32_r32, mask, word),
                }
                if op == Compare::Eq { Condition::EQUAL } else { !Condition::EQUAL }
            }
        }
    }

    /// `to = condition ? then : otherwise`, which keeps the flags.
    pub fn select(&mut self, condition: Condition, to: Host, then: Operand, otherwise: Operand) {
        if then == to.into() && otherwise != then {
            return self.select(!condition, to, otherwise, then);
        }
        let then = match then {
            Operand::Host(_) => then,
            _ => {
                self.copy(RAX, then);
                RAX.into()
            }
        };
        self.copy(to, otherwise);
        self.op2(condition.move_if(), to, then);
    }

    /// `to = op from`, which is no immediate.
    pub fn unary(&mut self, op: Unary, to: Host, from: Operand) {
        match op {
            Unary::ZeroExtend(width) => self.extend(to, from, width, false),
            Unary::SignExtend(width) => self.extend(to, from, width, true),
            Unary::LeadingZeros => self.op2(Lzcnt_r32_rm32, to, from),
            Unary::TrailingZeros => self.op2(Tzcnt_r32_rm32, to, from),
            Unary::CountOnes => self.op2(Popcnt_r32_rm32, to, from),
            Unary::ReverseBytes => {
                self.copy(to, from);
                self.op1(Bswap_r32, to);
            }
        }
    }

    /// Extends the low end of `from`, a register or memory, to the present width.
    pub fn extend(&mut self, to: Host, from: Operand, width: Width, signed: bool) {
        let from = from.low(width);
        match (width, signed) {
            (Width::Byte, true) => self.op2(Movsx_r32_rm8, to, from),
            (Width::Half, true) => self.op2(Movsx_r32_rm16, to, from),
            (Width::Word, true) if self.width() == Xlen::Rv64 => {
                self.op2(Movsxd_r64_rm32, to.wide(), from)
            }
            (Width::Byte, _) => self.op2(Movzx_r32_rm8, to.word(), from),
            (Width::Half, _) => self.op2(Movzx_r32_rm16, to.word(), from),
            (Width::Word, _) => self.op2(Mov_r32_rm32, to.word(), from),
            (Width::Double, _) => self.op2(Mov_r64_rm64, to.wide(), from),
        }
    }

    /// `to = left op right`. This may change `rax`, which holds neither operand.
    pub fn binary(&mut self, op: Binary, to: Host, left: Operand, right: Operand) {
        use {Binary::*, Operand::Immediate};
        let is_memory = |operand| matches!(operand, Operand::Memory(_));
        let loads_first = is_memory(right) && left.host().is_some_and(|left| left != to);
        let swapped = op.commutes() && (right == to.into() || loads_first);
        let (left, right) = if swapped { (right, left) } else { (left, right) };
        let elsewhere = left.host().filter(|&left| left != to);
        match (op, elsewhere, right) {
            (Add, Some(base), Immediate(offset)) => {
                self.op2(Lea_r32_m, to, address(Some(base), None, offset));
            }
            (Add, Some(base), Operand::Host(_)) => {
                self.op2(
                    Lea_r32_m,
                    to,
                    address(Some(base), right.host().map(|index| (index, 1)), 0),
                );
            }
            (ShiftLeft, Some(base), Immediate(1)) => {
                self.op2(Lea_r32_m, to, address(Some(base), Some((base, 1)), 0));
            }
            (And, Some(source), Immediate(0xff)) => {
                self.extend(to, source.into(), Width::Byte, false)
            }
            (And, Some(source), Immediate(0xffff)) => {
                self.extend(to, source.into(), Width::Half, false)
            }
            (Sub, ..) if left == Immediate(0) => {
                self.copy(to, right);
                self.op1(Neg_rm32, to);
            }
            (Sub, ..) if right == to.into() && left != right => {
                self.op1(Neg_rm32, to);
                self.in_place(ADD, to, right, left);
            }
            (Add, ..) => self.in_place(ADD, to, left, right),
            (Sub, ..) => self.in_place(SUB, to, left, right),
            (And, ..) => self.in_place(AND, to, left, right),
            (Or, ..) => self.in_place(OR, to, left, right),
            (Xor, ..) => self.in_place(XOR, to, left, right),

            (Mul, _, Immediate(factor @ (3 | 5 | 9))) if let Some(host) = left.host() => {
                self.op2(Lea_r32_m, to, address(Some(host), Some((host, factor as u32 - 1)), 0));
            }
            (Mul, _, Immediate(_)) => {
                let left = self.fetch(left);
                self.op3(Imul_r32_rm32_imm32, to, left, right);
            }
            (Mul, ..) => self.in_place([Imul_r32_rm32; 3], to, left, right),
            (ShiftLeft, ..) => self.shift([Shl_rm32_imm8, VEX_Shlx_r32_rm32_r32], to, left, right),
            (ShiftRight, ..) => self.shift([Shr_rm32_imm8, VEX_Shrx_r32_rm32_r32], to, left, right),
            (ShiftRightSigned, ..) => {
                self.shift([Sar_rm32_imm8, VEX_Sarx_r32_rm32_r32], to, left, right)
            }
            (RotateRight, _, Immediate(_)) => {
                let left = self.fetch(left);
                self.op3(VEX_Rorx_r32_rm32_imm8, to, left, right);
            }
            (RotateRight, ..) => {
                // Only `cl` can give the amount, so `rcx` changes places with `rax` for a moment.
                self.copy(RAX, right);
                self.copy(to, left);
                self.op2(Xchg_rm64_r64, RCX.wide(), RAX.wide());
                self.op2(Ror_rm32_CL, if to == RCX { RAX } else { to }, RCX.byte());
                self.op2(Xchg_rm64_r64, RCX.wide(), RAX.wide());
            }
            (MulHighSigned | MulHighUnsigned, ..) if self.width() == Xlen::Rv64 => {
                debug_assert!(to == RDX);
                self.copy(RAX, right);
                self.copy(RDX, left);
                self.op1(if op == MulHighSigned { Imul_rm32 } else { Mul_rm32 }, RDX);
            }
            (MulHighSigned | MulHighUnsigned, ..) => {
                self.widen(RAX, right, op == MulHighSigned);
                self.widen(to, left, op == MulHighSigned);
                self.op2(Imul_r64_rm64, to.wide(), RAX.wide());
                self.op2(Shr_rm64_imm8, to.wide(), 32);
            }
            (DivSigned | RemSigned | DivUnsigned | RemUnsigned, ..) => {
                debug_assert!(to == RDX && right != RDX.into());
                self.divide(op, left, right);
            }
        }
    }

    /// Compares, and gives the condition under which the comparison holds. It changes `rax` only
    /// to load a guest register.
    pub fn compare(&mut self, op: Compare, left: Operand, right: Operand) -> Condition {
        let swapped = left.is_constant();
        let (left, right) = if swapped { (right, left) } else { (left, right) };
        match self.fetch(left) {
            left if right == Operand::Immediate(0) => self.op2(Test_rm32_r32, left, left),
            left => self.in_place(COMPARE, left.host().expect("it is no constant"), left, right),
        }
        let condition = match (op, swapped) {
            (Compare::Eq | Compare::Ne, _) => Condition::EQUAL,
            (Compare::Lt | Compare::Ge, false) => Condition::LESS,
            (Compare::Lt | Compare::Ge, true) => Condition::GREATER,
            (Compare::LtUnsigned | Compare::GeUnsigned, false) => Condition::BELOW,
            (Compare::LtUnsigned | Compare::GeUnsigned, true) => Condition::ABOVE,
        };
        if op.is_negative() { !condition } else { condition }
    }

    /// `to = left op right`, as 1 or 0.
    pub fn set_if(&mut self, op: Compare, to: Host, left: Operand, right: Operand) {
        // Clearing a register first spares the processor a wait for its old value.
        let is_clear_of = |host: Host| left != host.into() && right != host.into();
        let needs_rax = matches!((left, right), (Operand::Memory(_), _) | (_, Operand::Memory(_)));
        let spare =
            [to, RAX].into_iter().find(|&host| is_clear_of(host) && !(host == RAX && needs_rax));
        spare.into_iter().for_each(|host| self.op2(Xor_r32_rm32, host.word(), host.word()));
        let condition = self.compare(op, left, right);
        self.op1(condition.set(), spare.unwrap_or(to).byte());
        match spare {
            Some(host) => self.copy(to, host),
            None => self.extend(to, to.into(), Width::Byte, false),
        }
    }

    fn in_place(&mut self, forms: Forms, to: Host, left: Operand, right: Operand) {
        self.copy(to, left);
        let right = if to == RAX || right.is_constant() { right } else { self.fetch(right) };
        self.combine(forms, to, right);
    }

    /// Brings a memory operand into `rax`. Recent processors forward a store to a plain load at no
    /// cost, but take several cycles if the load is part of another instruction.
    pub fn fetch(&mut self, operand: Operand) -> Operand {
        let Operand::Memory(_) = operand else { return operand };
        self.copy(RAX, operand);
        RAX.into()
    }

    pub fn combine(&mut self, [general, short, long]: Forms, left: Host, right: Operand) {
        let code = match right {
            Operand::Immediate(-128..128) => short,
            Operand::Immediate(_) => long,
            _ => general,
        };
        self.op2(code, left, right);
    }

    fn shift(
        &mut self,
        [by_constant, by_register]: [Code; 2],
        to: Host,
        left: Operand,
        right: Operand,
    ) {
        match (left, right) {
            (_, Operand::Immediate(_)) => self.in_place([by_constant; 3], to, left, right),
            (Operand::Immediate(_) | Operand::Memory(_), _) | (_, Operand::Memory(_)) => {
                self.copy(RAX, right);
                self.copy(to, left);
                self.op3(by_register, to, to, RAX);
            }
            _ => self.op3(by_register, to, left, right),
        }
    }

    /// Extends a word to 64 bits.
    fn widen(&mut self, to: Host, from: Operand, signed: bool) {
        match from {
            Operand::Immediate(_) if !signed => self.copy(to, from),
            Operand::Immediate(_) => self.op2(Mov_rm64_imm32, to.wide(), from),
            _ if !signed => self.extend(to, from, Width::Word, false),
            _ => self.op2(Movsxd_r64_rm32, to.wide(), from.low(Width::Word)),
        }
    }

    /// Leaves the result in `rdx`. The semantics never divide by 0, nor by -1 with a sign.
    fn divide(&mut self, op: Binary, left: Operand, right: Operand) {
        let signed = matches!(op, Binary::DivSigned | Binary::RemSigned);
        let wants_quotient = matches!(op, Binary::DivSigned | Binary::DivUnsigned);
        let divisor = match right {
            Operand::Immediate(divisor) if self.width() == Xlen::Rv32 => divisor,
            _ => {
                self.divide_in_hardware(left, right, signed);
                return self.copy(RDX, if wants_quotient { RAX } else { RDX });
            }
        };
        debug_assert!(left != RDX.into());
        self.divide_by_constant(left, divisor, signed);
        if !wants_quotient {
            self.op3(Imul_r32_rm32_imm32, RDX, RDX, divisor.wrapping_neg());
            self.op2(Add_r32_rm32, RDX, left);
        }
    }

    /// Leaves the quotient in `rax` and the remainder in `rdx`.
    fn divide_in_hardware(&mut self, left: Operand, right: Operand, signed: bool) {
        let right = match right {
            Operand::Immediate(divisor) => self.constant(divisor as u128).into(),
            _ => right,
        };
        self.copy(RAX, left);
        let [extend, divide, divide_signed] = match self.width() {
            Xlen::Rv32 => [Cdq, Div_rm32, Idiv_rm32],
            Xlen::Rv64 => [Cqo, Div_rm64, Idiv_rm64],
        };
        if signed {
            self.op0(extend);
        } else {
            self.op2(Xor_r32_rm32, RDX.word(), RDX.word());
        }
        self.op1(if signed { divide_signed } else { divide }, right.low(self.width().into()));
    }

    /// Leaves the quotient in `rdx`, by multiplying with a reciprocal that is rounded up (Granlund
    /// and Montgomery, "Division by Invariant Integers using Multiplication", theorems 4.2 and
    /// 5.1).
    fn divide_by_constant(&mut self, left: Operand, divisor: i32, signed: bool) {
        self.widen(RAX, left, signed);
        if signed {
            let size = u64::from(divisor.unsigned_abs());
            let shift = 31 + size.next_power_of_two().ilog2();
            self.load_constant(RDX, (1 << shift) / size + 1);
            self.op2(Imul_r64_rm64, RDX.wide(), RAX.wide());
            self.op2(Sar_rm64_imm8, RDX.wide(), shift as i32);
            self.op2(Shr_rm32_imm8, RAX, 31);
            self.op2(Add_r32_rm32, RDX, RAX);
            if divisor < 0 {
                self.op1(Neg_rm32, RDX);
            }
        } else {
            self.load_constant(RDX, u64::MAX / u64::from(divisor as u32) + 1);
            self.op1(Mul_rm64, RDX.wide());
        }
    }
}
