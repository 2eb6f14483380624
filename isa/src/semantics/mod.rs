//! What each instruction means, written once.
//!
//! [`effect`] is branch-free over a [`Domain`] of words, of either width. With [`Numbers`] it is
//! the interpreter, with symbolic terms the translator, and with SMT terms the prover.

mod division;
mod domain;
pub mod rules;

pub use division::{div, divu, rem, remainder_from_quotient, remu};
pub use domain::{Binary, Compare, Concrete, Domain, Numbers, Unary, Width};

use crate::float::{Operation, Precision};
use crate::op::{float_op, vector_op};
use crate::{Class, Inst, Op, Xlen};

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
        fill: Fill,
    },
    /// Store the low end of `value`.
    Store {
        address: W,
        width: Width,
        value: W,
    },
    /// An access that must be aligned. What it loads is sign-extended.
    Atomic {
        address: W,
        width: Width,
        operation: Atomic,
    },
    Branch {
        taken: B,
        target: W,
    },
    /// Write the address of the next instruction to `rd`, and go to `target`.
    Jump {
        target: W,
    },
    /// Write to `rd` what [`compute`](crate::float::compute) gives.
    Float(Precision, Operation),
    System(System),
}

/// What a load puts in the rest of its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Zeros,
    Sign,
    /// This is how a single is NaN-boxed.
    Ones,
}

impl Fill {
    /// The register's value, when a load of `width` has read `bytes`.
    #[inline(always)]
    pub fn apply(self, bytes: u64, width: Width, xlen: Xlen) -> u64 {
        match self {
            Fill::Zeros => bytes,
            Fill::Sign => Numbers(xlen).unary(Unary::SignExtend(width), bytes),
            Fill::Ones => bytes | !width.mask(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    /// Load into `rd`, and reserve the address.
    Reserve,
    /// Store `rs2` and write 0 to `rd` if the address is reserved, and otherwise write 1. Either
    /// way the reservation ends.
    Conditional,
    /// Load into `rd`, and store what [`Update::apply`] makes of that and `rs2`.
    Update(Update),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Swap,
    Combine(Binary),
    /// Keep the old value if it compares so with the new.
    KeepIf(Compare),
}

impl Update {
    #[inline(always)]
    pub fn apply<D: Domain>(self, d: &mut D, width: Width, old: D::Word, rs2: D::Word) -> D::Word {
        let updated = |d: &mut D| match self {
            Update::Swap => rs2,
            Update::Combine(op) => d.binary(op, old, rs2),
            Update::KeepIf(op) => first_if(d, op, old, rs2),
        };
        if width == Width::Word { d.as_rv32(updated) } else { updated(d) }
    }
}

/// An effect on more than the scalar registers and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Call,

    Breakpoint,
    /// A fence, which on one hart does nothing.
    Nothing,
    WaitForInterrupt,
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
    use self::Update::{Combine, KeepIf, Swap};
    use {Binary::*, Compare::*, Effect::Write, Unary::*, Width::*};
    let Inputs { rs1, rs2, imm, pc } = inputs;
    let atomic = |width, operation| Effect::Atomic { address: rs1, width, operation };
    let update = |width, update| atomic(width, Atomic::Update(update));
    match op {
        Op::Lui => Write(imm),
        Op::Auipc => Write(d.binary(Add, pc, imm)),
        Op::Jal => Effect::Jump { target: d.binary(Add, pc, imm) },
        Op::Jalr => {
            let sum = d.binary(Add, rs1, imm);
            Effect::Jump { target: with(d, And, sum, !1) }
        }

        Op::Beq => branch(d, Eq, inputs),
        Op::Bne => branch(d, Ne, inputs),
        Op::Blt => branch(d, Lt, inputs),
        Op::Bge => branch(d, Ge, inputs),
        Op::Bltu => branch(d, LtUnsigned, inputs),
        Op::Bgeu => branch(d, GeUnsigned, inputs),

        Op::Lb => load(d, Byte, Fill::Sign, inputs),
        Op::Lh => load(d, Half, Fill::Sign, inputs),
        Op::Lw => load(d, Word, Fill::Sign, inputs),
        Op::Lbu => load(d, Byte, Fill::Zeros, inputs),
        Op::Lhu => load(d, Half, Fill::Zeros, inputs),
        Op::Lwu => load(d, Word, Fill::Zeros, inputs),
        Op::Flw => load(d, Word, Fill::Ones, inputs),
        Op::Ld | Op::Fld => load(d, Double, Fill::Zeros, inputs),
        Op::Sb => store(d, Byte, inputs),
        Op::Sh => store(d, Half, inputs),
        Op::Sw | Op::Fsw => store(d, Word, inputs),
        Op::Sd | Op::Fsd => store(d, Double, inputs),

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
            // Read as unsigned, a negative rs1 is 2^XLEN too large.
            let high = d.binary(MulHighUnsigned, rs1, rs2);
            let sign = with(d, ShiftRightSigned, rs1, u64::from(d.xlen().bits() - 1));
            let excess = d.binary(And, sign, rs2);
            Write(d.binary(Sub, high, excess))
        }
        Op::Div => Write(div(d, rs1, rs2)),
        Op::Divu => Write(divu(d, rs1, rs2)),
        Op::Rem => Write(rem(d, rs1, rs2)),
        Op::Remu => Write(remu(d, rs1, rs2)),

        Op::Addiw => Write(narrow(d, Add, rs1, imm)),
        Op::Slliw => Write(narrow(d, ShiftLeft, rs1, imm)),
        Op::Srliw => Write(narrow(d, ShiftRight, rs1, imm)),
        Op::Sraiw => Write(narrow(d, ShiftRightSigned, rs1, imm)),
        Op::Addw => Write(narrow(d, Add, rs1, rs2)),
        Op::Subw => Write(narrow(d, Sub, rs1, rs2)),
        Op::Sllw => Write(narrow(d, ShiftLeft, rs1, rs2)),
        Op::Srlw => Write(narrow(d, ShiftRight, rs1, rs2)),
        Op::Sraw => Write(narrow(d, ShiftRightSigned, rs1, rs2)),
        Op::Mulw => Write(narrow(d, Mul, rs1, rs2)),
        Op::Divw => Write(d.as_rv32(|d| div(d, rs1, rs2))),
        Op::Divuw => Write(d.as_rv32(|d| divu(d, rs1, rs2))),
        Op::Remw => Write(d.as_rv32(|d| rem(d, rs1, rs2))),
        Op::Remuw => Write(d.as_rv32(|d| remu(d, rs1, rs2))),

        Op::LrW => atomic(Word, Atomic::Reserve),
        Op::ScW => atomic(Word, Atomic::Conditional),
        Op::AmoswapW => update(Word, Swap),
        Op::AmoaddW => update(Word, Combine(Add)),
        Op::AmoxorW => update(Word, Combine(Xor)),
        Op::AmoandW => update(Word, Combine(And)),
        Op::AmoorW => update(Word, Combine(Or)),
        Op::AmominW => update(Word, KeepIf(Lt)),
        Op::AmomaxW => update(Word, KeepIf(Ge)),
        Op::AmominuW => update(Word, KeepIf(LtUnsigned)),
        Op::AmomaxuW => update(Word, KeepIf(GeUnsigned)),
        Op::LrD => atomic(Double, Atomic::Reserve),
        Op::ScD => atomic(Double, Atomic::Conditional),
        Op::AmoswapD => update(Double, Swap),
        Op::AmoaddD => update(Double, Combine(Add)),
        Op::AmoxorD => update(Double, Combine(Xor)),
        Op::AmoandD => update(Double, Combine(And)),
        Op::AmoorD => update(Double, Combine(Or)),
        Op::AmominD => update(Double, KeepIf(Lt)),
        Op::AmomaxD => update(Double, KeepIf(Ge)),
        Op::AmominuD => update(Double, KeepIf(LtUnsigned)),
        Op::AmomaxuD => update(Double, KeepIf(GeUnsigned)),

        Op::Sh1add => Write(shift_add(d, rs1, 1, rs2)),
        Op::Sh2add => Write(shift_add(d, rs1, 2, rs2)),
        Op::Sh3add => Write(shift_add(d, rs1, 3, rs2)),
        Op::AddUw => Write(shift_add_word(d, rs1, 0, rs2)),
        Op::Sh1addUw => Write(shift_add_word(d, rs1, 1, rs2)),
        Op::Sh2addUw => Write(shift_add_word(d, rs1, 2, rs2)),
        Op::Sh3addUw => Write(shift_add_word(d, rs1, 3, rs2)),
        Op::SlliUw => {
            let word = d.unary(ZeroExtend(Word), rs1);
            Write(d.binary(ShiftLeft, word, imm))
        }

        Op::Andn => Write(with_complement(d, And, rs1, rs2)),
        Op::Orn => Write(with_complement(d, Or, rs1, rs2)),
        Op::Xnor => Write(with_complement(d, Xor, rs1, rs2)),
        Op::Clz => Write(d.unary(LeadingZeros, rs1)),
        Op::Ctz => Write(d.unary(TrailingZeros, rs1)),
        Op::Cpop => Write(d.unary(CountOnes, rs1)),
        Op::Clzw => Write(d.as_rv32(|d| d.unary(LeadingZeros, rs1))),
        Op::Ctzw => Write(d.as_rv32(|d| d.unary(TrailingZeros, rs1))),
        Op::Cpopw => Write(d.as_rv32(|d| d.unary(CountOnes, rs1))),
        Op::Min => Write(first_if(d, Lt, rs1, rs2)),
        Op::Max => Write(first_if(d, Ge, rs1, rs2)),
        Op::Minu => Write(first_if(d, LtUnsigned, rs1, rs2)),
        Op::Maxu => Write(first_if(d, GeUnsigned, rs1, rs2)),
        Op::SextB => Write(d.unary(SignExtend(Byte), rs1)),
        Op::SextH => Write(d.unary(SignExtend(Half), rs1)),
        Op::ZextH | Op::ZextHRv64 => Write(d.unary(ZeroExtend(Half), rs1)),
        Op::Ror => Write(d.binary(RotateRight, rs1, rs2)),
        Op::Rori => Write(d.binary(RotateRight, rs1, imm)),
        Op::Rol => Write(rotate_left(d, rs1, rs2)),
        Op::Rorw => Write(narrow(d, RotateRight, rs1, rs2)),
        Op::Roriw => Write(narrow(d, RotateRight, rs1, imm)),
        Op::Rolw => Write(d.as_rv32(|d| rotate_left(d, rs1, rs2))),
        Op::Rev8 | Op::Rev8Rv64 => Write(d.unary(ReverseBytes, rs1)),
        Op::OrcB => Write(fill_nonzero_bytes(d, rs1)),

        Op::Bset => Write(with_bit(d, Or, rs1, rs2)),
        Op::Bseti => Write(with_bit(d, Or, rs1, imm)),
        Op::Binv => Write(with_bit(d, Xor, rs1, rs2)),
        Op::Binvi => Write(with_bit(d, Xor, rs1, imm)),
        Op::Bclr => Write(clear_bit(d, rs1, rs2)),
        Op::Bclri => Write(clear_bit(d, rs1, imm)),
        Op::Bext => Write(extract_bit(d, rs1, rs2)),
        Op::Bexti => Write(extract_bit(d, rs1, imm)),

        Op::CzeroEqz => Write(zero_if(d, Eq, inputs)),
        Op::CzeroNez => Write(zero_if(d, Ne, inputs)),

        Op::Ecall => Effect::System(System::Call),

        Op::Ebreak => Effect::System(System::Breakpoint),
        Op::Fence | Op::FenceTso => Effect::System(System::Nothing),
        Op::Wfi => Effect::System(System::WaitForInterrupt),
        Op::FenceI => Effect::System(System::SyncInstructions),
        Op::Mret | Op::Uret => Effect::System(System::TrapReturn),
        Op::Csrrw | Op::Csrrs | Op::Csrrc | Op::Csrrwi | Op::Csrrsi | Op::Csrrci => {
            Effect::System(System::Csr)
        }
        float_op!() => match op.class() {
            Class::Float(precision, operation) => Effect::Float(precision, operation),
            _ => unreachable!("a floating-point row's class gives its meaning"),
        },
        vector_op!() => Effect::System(System::Vector),
    }
}

/// What a CSR instruction writes to a register that held `old`, if it writes at all.
#[inline]
pub fn csr_write(inst: Inst, rs1: u64, old: u64) -> Option<u64> {
    let source = if inst.op.reads_rs1() { rs1 } else { inst.rs1.number().into() };
    match inst.op {
        Op::Csrrw | Op::Csrrwi => Some(source),
        _ if inst.rs1.number() == 0 => None,
        Op::Csrrs | Op::Csrrsi => Some(old | source),
        _ => Some(old & !source),
    }
}

#[inline(always)]
fn with<D: Domain>(d: &mut D, op: Binary, left: D::Word, constant: u64) -> D::Word {
    let right = d.constant(constant);
    d.binary(op, left, right)
}

#[inline(always)]
pub(crate) fn set_if<D: Domain>(d: &mut D, op: Compare, left: D::Word, right: D::Word) -> D::Word {
    let holds = d.compare(op, left, right);
    d.word(holds)
}

#[inline(always)]
pub(crate) fn first_if<D: Domain>(
    d: &mut D,
    op: Compare,
    first: D::Word,
    second: D::Word,
) -> D::Word {
    let holds = d.compare(op, first, second);
    d.select(holds, first, second)
}

/// 0 if `rs2` compares so with 0, and otherwise `rs1`.
#[inline(always)]
fn zero_if<D: Domain>(d: &mut D, op: Compare, i: Inputs<D::Word>) -> D::Word {
    let zero = d.constant(0);
    let holds = d.compare(op, i.rs2, zero);
    d.select(holds, zero, i.rs1)
}

#[inline(always)]
fn narrow<D: Domain>(d: &mut D, op: Binary, left: D::Word, right: D::Word) -> D::Word {
    d.as_rv32(
        #[inline(always)]
        |d| d.binary(op, left, right),
    )
}

#[inline(always)]
fn shift_add<D: Domain>(d: &mut D, index: D::Word, shift: u64, base: D::Word) -> D::Word {
    let scaled = with(d, Binary::ShiftLeft, index, shift);
    d.binary(Binary::Add, scaled, base)
}

#[inline(always)]
fn shift_add_word<D: Domain>(d: &mut D, index: D::Word, shift: u64, base: D::Word) -> D::Word {
    let word = d.unary(Unary::ZeroExtend(Width::Word), index);
    shift_add(d, word, shift, base)
}

#[inline(always)]
fn with_complement<D: Domain>(d: &mut D, op: Binary, left: D::Word, right: D::Word) -> D::Word {
    let complement = with(d, Binary::Xor, right, !0);
    d.binary(op, complement, left)
}

#[inline(always)]
fn rotate_left<D: Domain>(d: &mut D, value: D::Word, amount: D::Word) -> D::Word {
    let zero = d.constant(0);
    let other_way = d.binary(Binary::Sub, zero, amount);
    d.binary(Binary::RotateRight, value, other_way)
}

#[inline(always)]
fn with_bit<D: Domain>(d: &mut D, op: Binary, value: D::Word, number: D::Word) -> D::Word {
    let one = d.constant(1);
    let bit = d.binary(Binary::ShiftLeft, one, number);
    d.binary(op, bit, value)
}

#[inline(always)]
fn clear_bit<D: Domain>(d: &mut D, value: D::Word, number: D::Word) -> D::Word {
    let all_but_lowest = d.constant(!1);
    let others = rotate_left(d, all_but_lowest, number);
    d.binary(Binary::And, others, value)
}

#[inline(always)]
fn extract_bit<D: Domain>(d: &mut D, value: D::Word, number: D::Word) -> D::Word {
    let shifted = d.binary(Binary::ShiftRight, value, number);
    with(d, Binary::And, shifted, 1)
}

/// Adding 0x7f carries into a byte's top bit if any of its lower bits is set.
#[inline(always)]
fn fill_nonzero_bytes<D: Domain>(d: &mut D, value: D::Word) -> D::Word {
    const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
    let low = with(d, Binary::And, value, LOW_BITS);
    let carried = with(d, Binary::Add, low, LOW_BITS);
    let any = d.binary(Binary::Or, carried, value);
    let tops = with(d, Binary::And, any, !LOW_BITS);
    let bottoms = with(d, Binary::ShiftRight, tops, 7);
    with(d, Binary::Mul, bottoms, 0xff)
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
    fill: Fill,
    i: Inputs<D::Word>,
) -> Effect<D::Word, D::Bool> {
    Effect::Load { address: d.binary(Binary::Add, i.rs1, i.imm), width, fill }
}

#[inline(always)]
fn store<D: Domain>(d: &mut D, width: Width, i: Inputs<D::Word>) -> Effect<D::Word, D::Bool> {
    Effect::Store { address: d.binary(Binary::Add, i.rs1, i.imm), width, value: i.rs2 }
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
    fn rv64_has_the_manuals_corner_cases() {
        const MIN: i64 = i32::MIN as i64;
        for (op, rs1, rs2, result) in [
            (Op::Addw, 0x7fff_ffff_i64, 1_i64, MIN),
            (Op::Sllw, 1, 63, MIN),
            (Op::Srlw, -1, 0, -1),
            (Op::Srlw, -1, 1, 0x7fff_ffff),
            (Op::Divw, MIN, 0xffff_ffff, MIN),
            (Op::Divuw, 7, 1 << 32, -1),
            (Op::Remuw, 0x8000_0000, 0, MIN),
            (Op::Mulhsu, -1, -1, -1),
            (Op::Mulhu, -1, -1, -2),
            (Op::AddUw, -1, 1, 1 << 32),
            (Op::Ctzw, 1 << 32, 0, 32),
            (Op::Rolw, 0x4000_0000, 1, MIN),
            (Op::Bclr, -1, 127, i64::MAX),
            (Op::OrcB, 0x0100_8000_0000_7f00, 0, 0xff00_ff00_0000_ff00_u64 as i64),
        ] {
            let inputs = Inputs { rs1: rs1 as u64, rs2: rs2 as u64, imm: 0, pc: 0 };
            let effect = effect(&mut Numbers(Xlen::Rv64), op, inputs);
            assert_eq!(effect, Effect::Write(result as u64), "{op:?} {rs1} {rs2}");
        }
    }
}
