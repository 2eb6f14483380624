//! What each instruction means, written once.
//!
//! [`effect`] is branch-free over a [`Domain`] of words. With [`Concrete`] words it is the
//! interpreter, with symbolic terms the translator, and with SMT terms the prover.

use crate::{Inst, Op};

/// Words, and the operations on them that instructions are made of.
pub trait Domain {
    type Word: Copy;
    type Bool: Copy;

    fn constant(&mut self, value: u32) -> Self::Word;
    fn binary(&mut self, op: Binary, left: Self::Word, right: Self::Word) -> Self::Word;
    fn compare(&mut self, op: Compare, left: Self::Word, right: Self::Word) -> Self::Bool;
    fn select(&mut self, test: Self::Bool, then: Self::Word, otherwise: Self::Word) -> Self::Word;

    /// 1 or 0.
    #[inline(always)]
    fn word(&mut self, test: Self::Bool) -> Self::Word {
        let (one, zero) = (self.constant(1), self.constant(0));
        self.select(test, one, zero)
    }
}

/// Arithmetic wraps, and a shift takes its amount modulo 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Mul,
    MulHighSigned,
    MulHighUnsigned,
    /// Rounds towards zero. [`effect`] never divides by 0 or -1, so a host's division can serve.
    DivSigned,
    RemSigned,
    /// [`effect`] never divides by 0.
    DivUnsigned,
    RemUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    Eq,
    Ne,
    Lt,
    Ge,
    LtUnsigned,
    GeUnsigned,
}

/// The size of a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Byte = 1,
    Half = 2,
    Word = 4,
}

impl Width {
    #[inline]
    pub const fn bytes(self) -> u32 {
        self as u32
    }
}

/// What an instruction reads. It ignores those that it does not have.
#[derive(Clone, Copy, Debug)]
pub struct Inputs<W> {
    pub rs1: W,
    pub rs2: W,
    pub imm: W,
    pub pc: W,
}

/// What an instruction asks of the engine that runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect<W, B> {
    /// Write `rd`.
    Write(W),
    /// Load into `rd`.
    Load {
        address: W,
        width: Width,
        signed: bool,
    },
    Store {
        address: W,
        width: Width,
        value: W,
    },
    Branch {
        taken: B,
        target: W,
    },
    /// Write `link` to `rd`, and go to `target`.
    Jump {
        target: W,
        link: W,
    },
    System(System),
}

/// An effect on more than the integer registers and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Call,
    /// A call in the program's teaching dialect.
    TeachingCall,
    Breakpoint,
    /// A fence or `wfi`, which on one hart with no interrupts does nothing.
    Nothing,
    /// Stores so far become visible to instruction fetch.
    SyncInstructions,
    /// Read a register into `rd`, and write it as [`csr_write`] says.
    Csr,
    TrapReturn,
    /// See [`vector`](crate::vector).
    Vector,
}

/// The meaning of `op`.
#[inline(always)]
pub fn effect<D: Domain>(d: &mut D, op: Op, inputs: Inputs<D::Word>) -> Effect<D::Word, D::Bool> {
    use {Binary::*, Compare::*, Effect::Write};
    let Inputs { rs1, rs2, imm, pc } = inputs;
    match op {
        Op::Lui => Write(imm),
        Op::Auipc => Write(d.binary(Add, pc, imm)),
        Op::Jal => Effect::Jump { target: d.binary(Add, pc, imm), link: with(d, Add, pc, 4) },
        Op::Jalr => {
            let sum = d.binary(Add, rs1, imm);
            Effect::Jump { target: with(d, And, sum, !1), link: with(d, Add, pc, 4) }
        }

        Op::Beq => branch(d, Eq, inputs),
        Op::Bne => branch(d, Ne, inputs),
        Op::Blt => branch(d, Lt, inputs),
        Op::Bge => branch(d, Ge, inputs),
        Op::Bltu => branch(d, LtUnsigned, inputs),
        Op::Bgeu => branch(d, GeUnsigned, inputs),

        Op::Lb => load(d, Width::Byte, true, inputs),
        Op::Lh => load(d, Width::Half, true, inputs),
        Op::Lw => load(d, Width::Word, true, inputs),
        Op::Lbu => load(d, Width::Byte, false, inputs),
        Op::Lhu => load(d, Width::Half, false, inputs),
        Op::Sb => store(d, Width::Byte, inputs),
        Op::Sh => store(d, Width::Half, inputs),
        Op::Sw => store(d, Width::Word, inputs),

        Op::Addi => Write(d.binary(Add, rs1, imm)),
        Op::Slti => Write(set_if(d, Lt, rs1, imm)),
        Op::Sltiu => Write(set_if(d, LtUnsigned, rs1, imm)),
        Op::Xori => Write(d.binary(Xor, rs1, imm)),
        Op::Ori => Write(d.binary(Or, rs1, imm)),
        Op::Andi => Write(d.binary(And, rs1, imm)),
        Op::Slli => Write(d.binary(ShiftLeft, rs1, imm)),
        Op::Srli => Write(d.binary(ShiftRight, rs1, imm)),
        Op::Srai => Write(d.binary(ShiftRightSigned, rs1, imm)),

        Op::Add => Write(d.binary(Add, rs1, rs2)),
        Op::Sub => Write(d.binary(Sub, rs1, rs2)),
        Op::Sll => Write(d.binary(ShiftLeft, rs1, rs2)),
        Op::Slt => Write(set_if(d, Lt, rs1, rs2)),
        Op::Sltu => Write(set_if(d, LtUnsigned, rs1, rs2)),
        Op::Xor => Write(d.binary(Xor, rs1, rs2)),
        Op::Srl => Write(d.binary(ShiftRight, rs1, rs2)),
        Op::Sra => Write(d.binary(ShiftRightSigned, rs1, rs2)),
        Op::Or => Write(d.binary(Or, rs1, rs2)),
        Op::And => Write(d.binary(And, rs1, rs2)),

        Op::Mul => Write(d.binary(Mul, rs1, rs2)),
        Op::Mulh => Write(d.binary(MulHighSigned, rs1, rs2)),
        Op::Mulhu => Write(d.binary(MulHighUnsigned, rs1, rs2)),
        Op::Mulhsu => {
            // Read as unsigned, a negative rs1 is 2^32 too large.
            let high = d.binary(MulHighUnsigned, rs1, rs2);
            let sign = with(d, ShiftRightSigned, rs1, 31);
            let excess = d.binary(And, sign, rs2);
            Write(d.binary(Sub, high, excess))
        }
        Op::Div => Write(div(d, rs1, rs2)),
        Op::Divu => Write(divu(d, rs1, rs2)),
        Op::Rem => Write(rem(d, rs1, rs2)),
        Op::Remu => Write(remu(d, rs1, rs2)),

        Op::Ecall => Effect::System(System::Call),
        Op::TeachingEcall => Effect::System(System::TeachingCall),
        Op::Ebreak => Effect::System(System::Breakpoint),
        Op::Fence | Op::FenceTso | Op::Wfi => Effect::System(System::Nothing),
        Op::FenceI => Effect::System(System::SyncInstructions),
        Op::Mret => Effect::System(System::TrapReturn),
        Op::Csrrw | Op::Csrrs | Op::Csrrc | Op::Csrrwi | Op::Csrrsi | Op::Csrrci => {
            Effect::System(System::Csr)
        }
        _ => Effect::System(System::Vector),
    }
}

/// What a CSR instruction writes to a register that held `old`, if it writes at all.
pub fn csr_write(inst: Inst, rs1: u32, old: u32) -> Option<u32> {
    let source = if inst.op.reads_rs1() { rs1 } else { inst.rs1.number() };
    match inst.op {
        Op::Csrrw | Op::Csrrwi => Some(source),
        _ if inst.rs1.number() == 0 => None,
        Op::Csrrs | Op::Csrrsi => Some(old | source),
        _ => Some(old & !source),
    }
}

/// `div`: -1 for a zero divisor, and the dividend on overflow.
#[inline(always)]
pub fn div<D: Domain>(d: &mut D, dividend: D::Word, divisor: D::Word) -> D::Word {
    let (is_special, safe) = signed_divisor(d, divisor);
    let quotient = d.binary(Binary::DivSigned, dividend, safe);
    let (zero, all_ones) = (d.constant(0), d.constant(!0));
    let negated = d.binary(Binary::Sub, zero, dividend);
    let is_zero = d.compare(Compare::Eq, divisor, zero);
    let special = d.select(is_zero, all_ones, negated);
    d.select(is_special, special, quotient)
}

/// `rem`: the dividend for a zero divisor, and 0 on overflow.
#[inline(always)]
pub fn rem<D: Domain>(d: &mut D, dividend: D::Word, divisor: D::Word) -> D::Word {
    let (_, safe) = signed_divisor(d, divisor);
    let remainder = d.binary(Binary::RemSigned, dividend, safe);
    let (is_zero, _) = unsigned_divisor(d, divisor);
    d.select(is_zero, dividend, remainder)
}

/// `divu`: all ones for a zero divisor.
#[inline(always)]
pub fn divu<D: Domain>(d: &mut D, dividend: D::Word, divisor: D::Word) -> D::Word {
    let (is_zero, safe) = unsigned_divisor(d, divisor);
    let quotient = d.binary(Binary::DivUnsigned, dividend, safe);
    let all_ones = d.constant(!0);
    d.select(is_zero, all_ones, quotient)
}

/// `remu`: the dividend for a zero divisor.
#[inline(always)]
pub fn remu<D: Domain>(d: &mut D, dividend: D::Word, divisor: D::Word) -> D::Word {
    let (is_zero, safe) = unsigned_divisor(d, divisor);
    let remainder = d.binary(Binary::RemUnsigned, dividend, safe);
    d.select(is_zero, dividend, remainder)
}

/// Whether `divisor` is 0 or -1, and `divisor` with those replaced by 1.
#[inline(always)]
fn signed_divisor<D: Domain>(d: &mut D, divisor: D::Word) -> (D::Bool, D::Word) {
    let (one, two) = (d.constant(1), d.constant(2));
    let successor = d.binary(Binary::Add, divisor, one);
    let is_special = d.compare(Compare::LtUnsigned, successor, two);
    (is_special, d.select(is_special, one, divisor))
}

/// Whether `divisor` is 0, and `divisor` with that replaced by 1.
#[inline(always)]
fn unsigned_divisor<D: Domain>(d: &mut D, divisor: D::Word) -> (D::Bool, D::Word) {
    let (zero, one) = (d.constant(0), d.constant(1));
    let is_zero = d.compare(Compare::Eq, divisor, zero);
    (is_zero, d.select(is_zero, one, divisor))
}

#[inline(always)]
fn with<D: Domain>(d: &mut D, op: Binary, left: D::Word, constant: u32) -> D::Word {
    let right = d.constant(constant);
    d.binary(op, left, right)
}

#[inline(always)]
pub(crate) fn set_if<D: Domain>(d: &mut D, op: Compare, left: D::Word, right: D::Word) -> D::Word {
    let holds = d.compare(op, left, right);
    d.word(holds)
}

#[inline(always)]
fn branch<D: Domain>(d: &mut D, op: Compare, i: Inputs<D::Word>) -> Effect<D::Word, D::Bool> {
    Effect::Branch {
        taken: d.compare(op, i.rs1, i.rs2),
        target: d.binary(Binary::Add, i.pc, i.imm),
    }
}

#[inline(always)]
fn load<D: Domain>(
    d: &mut D,
    width: Width,
    signed: bool,
    i: Inputs<D::Word>,
) -> Effect<D::Word, D::Bool> {
    Effect::Load { address: d.binary(Binary::Add, i.rs1, i.imm), width, signed }
}

#[inline(always)]
fn store<D: Domain>(d: &mut D, width: Width, i: Inputs<D::Word>) -> Effect<D::Word, D::Bool> {
    Effect::Store { address: d.binary(Binary::Add, i.rs1, i.imm), width, value: i.rs2 }
}

/// Plain numbers. A division by zero, which [`effect`] never asks for, gives 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Concrete;

impl Domain for Concrete {
    type Word = u32;
    type Bool = bool;

    #[inline(always)]
    fn constant(&mut self, value: u32) -> u32 {
        value
    }

    #[inline(always)]
    fn binary(&mut self, op: Binary, left: u32, right: u32) -> u32 {
        let (signed_left, signed_right) = (left as i32, right as i32);
        match op {
            Binary::Add => left.wrapping_add(right),
            Binary::Sub => left.wrapping_sub(right),
            Binary::And => left & right,
            Binary::Or => left | right,
            Binary::Xor => left ^ right,
            Binary::ShiftLeft => left.wrapping_shl(right),
            Binary::ShiftRight => left.wrapping_shr(right),
            Binary::ShiftRightSigned => signed_left.wrapping_shr(right) as u32,
            Binary::Mul => left.wrapping_mul(right),
            Binary::MulHighSigned => {
                ((i64::from(signed_left) * i64::from(signed_right)) >> 32) as u32
            }
            Binary::MulHighUnsigned => ((u64::from(left) * u64::from(right)) >> 32) as u32,
            Binary::DivSigned | Binary::RemSigned | Binary::DivUnsigned | Binary::RemUnsigned
                if right == 0 =>
            {
                0
            }
            Binary::DivSigned => signed_left.wrapping_div(signed_right) as u32,
            Binary::RemSigned => signed_left.wrapping_rem(signed_right) as u32,
            Binary::DivUnsigned => left / right,
            Binary::RemUnsigned => left % right,
        }
    }

    #[inline(always)]
    fn compare(&mut self, op: Compare, left: u32, right: u32) -> bool {
        match op {
            Compare::Eq => left == right,
            Compare::Ne => left != right,
            Compare::Lt => (left as i32) < right as i32,
            Compare::Ge => left as i32 >= right as i32,
            Compare::LtUnsigned => left < right,
            Compare::GeUnsigned => left >= right,
        }
    }

    #[inline(always)]
    fn select(&mut self, test: bool, then: u32, otherwise: u32) -> u32 {
        if test { then } else { otherwise }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(op: Op, rs1: i32, rs2: i32) -> Effect<u32, bool> {
        effect(&mut Concrete, op, Inputs { rs1: rs1 as u32, rs2: rs2 as u32, imm: 0, pc: 0 })
    }

    #[test]
    fn multiplication_and_division_have_the_manuals_corner_cases() {
        for (op, rs1, rs2, result) in [
            (Op::Div, 7, 0, -1),
            (Op::Div, -7, 2, -3),
            (Op::Div, 7, -1, -7),
            (Op::Div, i32::MIN, -1, i32::MIN),
            (Op::Rem, -7, 0, -7),
            (Op::Rem, -7, 2, -1),
            (Op::Rem, i32::MIN, -1, 0),
            (Op::Divu, 7, 0, -1),
            (Op::Divu, -1, -1, 1),
            (Op::Remu, 7, 0, 7),
            (Op::Mulh, -1, -1, 0),
            (Op::Mulhu, -1, -1, -2),
            (Op::Mulhsu, -1, -1, -1),
            (Op::Mulhsu, i32::MIN, i32::MIN, -0x4000_0000),
        ] {
            assert_eq!(run(op, rs1, rs2), Effect::Write(result as u32), "{op:?} {rs1} {rs2}");
        }
    }

    #[test]
    fn every_scalar_instruction_has_a_meaning() {
        for &op in Op::ALL {
            let is_left_to_vector_unit = run(op, 0, 0) == Effect::System(System::Vector);
            assert_eq!(is_left_to_vector_unit, op.vector_shape().is_some(), "{op:?}");
        }
    }
}
