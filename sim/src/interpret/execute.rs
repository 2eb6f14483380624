//! Carrying out one instruction's effect on the integer registers and memory.

use rvkit_isa::semantics::{self, Concrete, Effect, Inputs, Width};
use rvkit_isa::{Inst, Op};

use crate::{Access, BadAddress, Cpu, Memory};

/// What an instruction did, besides writing `rd`.
pub(super) enum Did {
    Nothing,
    Access(Access),
    FallThrough,
    Transfer(u32),
}

/// Why an instruction did nothing.
pub(super) enum Undone {
    Load(BadAddress),
    Store(BadAddress),
    /// It needs more than was on offer.
    Declined,
}

/// Hands a macro the operations that have no system effect, the commonest in compiled code first.
macro_rules! with_ops {
    ($apply:ident) => {
        $apply! {
            [Addi Lw Add Sw Bne Beq Slli Srli Andi Lbu Xor Or Sub Mul]
            [Lui Jal Jalr Sb Blt Bge Srai Bltu Bgeu And Lh Lhu Sh Sltu Auipc Sll Srl Sra Xori Ori Lb
             Slti Sltiu Slt Mulh Mulhsu Mulhu Div Divu Rem Remu]
        }
    };
}
pub(super) use with_ops;

impl Did {
    /// The address that follows the instruction at `pc`, and its load or store.
    #[inline(always)]
    pub fn outcome(&self, pc: u32) -> (u32, Option<Access>) {
        match *self {
            Did::Transfer(to) => (to, None),
            Did::Access(access) => (pc.wrapping_add(4), Some(access)),
            Did::Nothing | Did::FallThrough => (pc.wrapping_add(4), None),
        }
    }
}

/// Runs any instruction, with one jump on its operation.
#[inline(always)]
pub(super) fn dispatch(
    inst: &Inst,
    pc: u32,
    cpu: &mut Cpu,
    memory: &mut Memory,
) -> Result<Did, Undone> {
    macro_rules! specialize {
        ($([$($op:ident)*])*) => {
            match inst.op {
                $($(Op::$op => execute::<{ Op::$op as usize }, false>(inst, pc, cpu, memory),)*)*
                _ => Err(Undone::Declined),
            }
        };
    }
    with_ops!(specialize)
}

/// Runs `inst`, whose operation is `OP`, with the choice of effect folded away. With `CACHED_ONLY`
/// it declines an access that misses the TLB, and so calls nothing.
#[inline(always)]
pub(super) fn execute<const OP: usize, const CACHED_ONLY: bool>(
    inst: &Inst,
    pc: u32,
    cpu: &mut Cpu,
    memory: &mut Memory,
) -> Result<Did, Undone> {
    let op = const { Op::ALL[OP] };
    let inputs =
        Inputs { rs1: cpu.reg(inst.rs1), rs2: cpu.reg(inst.rs2), imm: inst.imm as u32, pc };
    Ok(match semantics::effect(&mut Concrete, op, inputs) {
        Effect::Write(value) => {
            cpu.set_reg(inst.rd, value);
            Did::Nothing
        }
        Effect::Load { address, width, signed } => {
            let cached = match width {
                Width::Byte => memory.load_cached::<1>(address),
                Width::Half => memory.load_cached::<2>(address),
                Width::Word => memory.load_cached::<4>(address),
            };
            let size = width.bytes();
            let value = match cached {
                Some(value) => value,
                None if CACHED_ONLY => return Err(Undone::Declined),
                None => memory.load(address, size).map_err(Undone::Load)?,
            };
            let unused = 32 - 8 * size;
            let extended = if signed { ((value << unused) as i32 >> unused) as u32 } else { value };
            cpu.set_reg(inst.rd, extended);
            Did::Access(Access { address, size, store: false, value })
        }
        Effect::Store { address, width, value } => {
            let size = width.bytes();
            let value = value & u32::MAX >> (32 - 8 * size);
            let cached = match width {
                Width::Byte => memory.store_cached::<1>(address, value),
                Width::Half => memory.store_cached::<2>(address, value),
                Width::Word => memory.store_cached::<4>(address, value),
            };
            let access = Access { address, size, store: true, value };
            match cached {
                true => {}
                false if CACHED_ONLY => return Err(Undone::Declined),
                false => memory.store(address, size, value).map_err(Undone::Store)?,
            }
            Did::Access(access)
        }
        Effect::Branch { taken: false, .. } => Did::FallThrough,
        Effect::Branch { taken: true, target } => Did::Transfer(target),
        Effect::Jump { target, link } => {
            cpu.set_reg(inst.rd, link);
            Did::Transfer(target)
        }
        Effect::System(_) => return Err(Undone::Declined),
    })
}
