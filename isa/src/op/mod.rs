//! What can be asked of an instruction without its operands. The answers come from `table`.

mod table;

pub use table::Op;
use table::TABLE;
pub(crate) use table::{float_op, integer_op, vector_op};

use crate::float::{Operation, Precision};
use crate::operand::Field;
use crate::vector::Shape;
use crate::{Extension, Operand, RegClass, Xlen};

/// The unit that executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Integer,
    Multiply,
    Divide,
    /// A load into an integer or a floating-point register.
    Load,
    Store,
    /// `lr`, `sc`, or a load and a store in one.
    Atomic,
    Branch,
    Jump,
    Fence,
    Csr,
    System,
    Float(Precision, Operation),
    Vector(Shape),
}

type Operands = &'static [Operand];

impl Op {
    #[inline]
    pub const fn mnemonic(self) -> &'static str {
        self.row().mnemonic
    }

    /// The operands, in the order in which they are written.
    #[inline]
    pub const fn operands(self) -> &'static [Operand] {
        self.row().operands
    }

    /// The operand that uses [`Inst::imm`](crate::Inst::imm).
    #[inline]
    pub const fn immediate(self) -> Option<Operand> {
        self.row().immediate
    }

    #[inline]
    pub const fn class(self) -> Class {
        self.row().class
    }

    #[inline]
    pub const fn extension(self) -> Extension {
        self.row().extension
    }

    /// Whether this width has the instruction.
    #[inline]
    pub const fn exists_at(self, xlen: Xlen) -> bool {
        match self.row().xlen {
            Some(only) => only.bits() == xlen.bits(),
            None => true,
        }
    }

    /// What a vector instruction does with its lanes.
    #[inline]
    pub const fn vector_shape(self) -> Option<Shape> {
        match self.class() {
            Class::Vector(shape) => Some(shape),
            _ => None,
        }
    }

    /// Whether `rd` is a scalar register that the instruction writes.
    #[inline]
    pub const fn writes_rd(self) -> bool {
        self.row().is_scalar[Field::Rd as usize]
    }

    /// Whether `rs1` is a scalar register that the instruction reads.
    #[inline]
    pub const fn reads_rs1(self) -> bool {
        self.row().is_scalar[Field::Rs1 as usize]
    }

    /// Whether `rs2` is a scalar register that the instruction reads.
    #[inline]
    pub const fn reads_rs2(self) -> bool {
        self.row().is_scalar[Field::Rs2 as usize]
    }

    /// Whether the instruction reads `rs3`.
    #[inline]
    pub const fn reads_rs3(self) -> bool {
        self.row().is_scalar[Field::Rs3 as usize]
    }

    /// The instruction that `word` encodes.
    #[inline]
    pub(crate) fn recognize(word: u32, xlen: Xlen) -> Option<Op> {
        let mut candidates = CANDIDATES[bucket(word)].iter().map_while(|&op| op);
        candidates.find(|op| word & op.row().fixed_mask == op.row().bits && op.exists_at(xlen))
    }

    #[inline]
    pub(crate) const fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }
}

/// A line of the table, with what follows from it.
pub(crate) struct Row {
    mnemonic: &'static str,
    operands: Operands,
    class: Class,
    extension: Extension,
    /// The one width that has it, if both do not.
    xlen: Option<Xlen>,
    /// The word with every operand zero.
    pub(crate) bits: u32,
    /// The bits that tell this instruction from others.
    fixed_mask: u32,
    /// The bits that come from the register fields of an `Inst`.
    pub(crate) register_mask: u32,
    immediate: Option<Operand>,
    /// The class of the register in each [`Field`].
    pub(crate) register_classes: [RegClass; 4],
    /// Whether each [`Field`] names a scalar register.
    is_scalar: [bool; 4],
}

impl Row {
    const fn new(
        mnemonic: &'static str,
        bits: u32,
        operands: Operands,
        class: Class,
        extension: Extension,
        xlen: Option<Xlen>,
    ) -> Row {
        // The manual has a plain fence ignore its reserved fields.
        let is_plain_fence = matches!(class, Class::Fence) && bits & !BUCKET_MASK == 0b11;
        let mut row = Row {
            mnemonic,
            operands,
            class,
            extension,
            xlen,
            bits,
            fixed_mask: if is_plain_fence { BUCKET_MASK | 0b11 } else { u32::MAX },
            register_mask: 0,
            immediate: None,
            register_classes: [RegClass::Integer; 4],
            is_scalar: [false; 4],
        };
        let mut rest = operands;
        while let &[operand, ref others @ ..] = rest {
            row.fixed_mask &= !operand.mask();
            if operand.immediates().is_some() {
                row.immediate = Some(operand);
            }
            if let Some((field, class)) = operand.register() {
                row.register_mask |= field.mask();
                row.register_classes[field as usize] = class;
                row.is_scalar[field as usize] =
                    !matches!(class, RegClass::Vector) && !matches!(operand, Operand::Rs1Number);
            }
            rest = others;
        }
        row
    }
}

/// The major opcode and `funct3`, which narrow a word down to a few rows.
const BUCKET_MASK: u32 = 0x707c;
const BUCKET_SIZE: usize = 48;

#[inline]
const fn bucket(word: u32) -> usize {
    (word >> 2 & 0x1f | word >> 7 & 0xe0) as usize
}

static CANDIDATES: [[Option<Op>; BUCKET_SIZE]; 256] = {
    let mut buckets = [[None; BUCKET_SIZE]; 256];
    let mut filled = [0; 256];
    let mut index = 0;
    while index < Op::ALL.len() * 8 {
        let (op, funct3) = (Op::ALL[index / 8], (index % 8) as u32);
        let word = op.row().bits & !0x7000 | funct3 << 12;
        if word & op.row().fixed_mask == op.row().bits {
            buckets[bucket(word)][filled[bucket(word)]] = Some(op);
            filled[bucket(word)] += 1;
        }
        index += 1;
    }
    buckets
};
