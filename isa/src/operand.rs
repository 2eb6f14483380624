//! The kinds of operand, and where each lies in an instruction word.

use std::ops::RangeInclusive;

use crate::{Inst, RegClass, Xlen};

/// One comma-separated operand of an instruction, and the [`Inst`] field that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Rd,
    Rs1,
    Rs2,
    /// A signed 12-bit `imm`.
    Imm12,
    /// A shift amount or a bit's number in `imm`, below the width of a register.
    Shamt,
    /// A shift amount in `imm`, below 32.
    WordShamt,
    /// Written as 20 bits. `imm` holds them shifted into place, as the instruction uses them.
    Upper,
    /// `imm(rs1)` of a load or `jalr`.
    LoadAddress,
    /// `imm(rs1)` of a store.
    StoreAddress,
    /// A branch's target, as its distance from the instruction in `imm`.
    BranchTarget,
    /// A jump's target, as its distance from the instruction in `imm`.
    JumpTarget,
    /// A control and status register's number in `imm`.
    Csr,
    /// An unsigned 5-bit number, which the `rs1` field holds in place of a register.
    Rs1Number,
    /// A fence's two `iorw` sets: the predecessors in bits 7 to 4 of `imm`, the successors below.
    FenceSets,
    /// `(rs1)`.
    BareAddress,
    /// An atomic instruction's `aq` bit (2) and `rl` bit (1) in `imm`. It is not written as an
    /// operand, but as a suffix of the mnemonic: see [`ORDERING_SUFFIXES`].
    Ordering,
    /// A floating-point register in `rd`.
    Fd,
    /// A floating-point register in `rs1`.
    Fs1,
    /// A floating-point register in `rs2`.
    Fs2,
    /// A floating-point register in `rs3`.
    Fs3,
    /// A [rounding mode](crate::float::Rounding) in `imm`. Source may leave it out for `dyn`.
    Rounding,
    /// The rounding mode of a conversion that never rounds. Source may leave it out for `rne`.
    UnusedRounding,
    /// A vector register in `rd`: the destination, or what a store stores.
    Vd,
    /// A vector register in `rs1`.
    Vs1,
    /// A vector register in `rs2`.
    Vs2,
    /// The mask register `v0`, which is written but not encoded.
    V0,
    /// A vector instruction's signed 5-bit `imm`.
    VectorImm,
    /// A vector shift's unsigned 5-bit `imm`.
    VectorShamt,
    /// `e32, m1, ta, ma` or the like in `imm`: see [`VectorType`](crate::vector::VectorType).
    VectorType,
}

const RD: u32 = 0x0000_0f80;
const RS1: u32 = 0x000f_8000;
const RS2: u32 = 0x01f0_0000;
const RS3: u32 = 0xf800_0000;

/// What follows an atomic instruction's mnemonic, for each value of [`Operand::Ordering`].
pub const ORDERING_SUFFIXES: [&str; 4] = ["", ".rl", ".aq", ".aqrl"];

/// A register field of an instruction word.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    Rd,
    Rs1,
    Rs2,
    Rs3,
}

impl Field {
    pub const fn mask(self) -> u32 {
        [RD, RS1, RS2, RS3][self as usize]
    }

    /// The number in this field of `word`, in the low five bits.
    #[inline]
    pub const fn take(self, word: u32) -> u32 {
        word >> self.mask().trailing_zeros()
    }
}

impl Operand {
    /// The bits of an instruction word that hold this operand.
    pub const fn mask(self) -> u32 {
        use Operand::*;
        match self {
            Rd | Fd | Vd => RD,
            Rs1 | Fs1 | Vs1 | Rs1Number | VectorImm | VectorShamt | BareAddress => RS1,
            Rs2 | Fs2 | Vs2 | WordShamt => RS2,
            Fs3 => RS3,
            Shamt => 0x03f0_0000,
            Ordering => 0x0600_0000,
            Rounding | UnusedRounding => 0x0000_7000,
            Imm12 | Csr => 0xfff0_0000,
            Upper | JumpTarget => 0xffff_f000,
            LoadAddress => 0xfff0_0000 | RS1,
            StoreAddress => 0xfe00_0f80 | RS1,
            BranchTarget => 0xfe00_0f80,
            FenceSets => 0x0ff0_0000,
            VectorType => 0x3ff0_0000,
            V0 => 0,
        }
    }

    /// [`immediates_at`](Operand::immediates_at) RV32, which are allowed at both widths.
    #[inline]
    pub const fn immediates(self) -> Option<(RangeInclusive<i32>, i32)> {
        self.immediates_at(Xlen::Rv32)
    }

    /// The values that this operand allows in `imm`, and the power of two that they are multiples
    /// of. `None` for an operand that does not use `imm`.
    #[inline]
    pub const fn immediates_at(self, xlen: Xlen) -> Option<(RangeInclusive<i32>, i32)> {
        use Operand::*;
        Some(match self {
            Imm12 | LoadAddress | StoreAddress => (-2048..=2047, 1),
            Shamt => (0..=xlen.bits() as i32 - 1, 1),
            WordShamt | VectorShamt => (0..=31, 1),
            Ordering => (0..=3, 1),
            Rounding | UnusedRounding => (0..=7, 1),
            Upper => (i32::MIN..=0x7fff_f000, 0x1000),
            BranchTarget => (-4096..=4094, 2),
            JumpTarget => (-0x10_0000..=0xf_fffe, 2),
            Csr => (0..=0xfff, 1),
            FenceSets => (0..=0xff, 1),
            VectorImm => (-16..=15, 1),
            VectorType => (0..=0x3ff, 1),
            Rd | Rs1 | Rs2 | Rs1Number | Fd | Fs1 | Fs2 | Fs3 | Vd | Vs1 | Vs2 | V0
            | BareAddress => return None,
        })
    }

    /// Whether `imm` can be encoded in this operand at both widths.
    #[inline]
    pub fn fits(self, imm: i32) -> bool {
        self.immediates().is_some_and(|(range, step)| range.contains(&imm) && imm & (step - 1) == 0)
    }

    /// The `imm` that is meant when source leaves this operand out, if it may.
    pub const fn default_immediate(self) -> Option<i32> {
        match self {
            Operand::Rounding => Some(crate::float::Rounding::DYNAMIC),
            Operand::UnusedRounding | Operand::Ordering => Some(0),
            _ => None,
        }
    }

    /// `imm`, moved to this operand's bits. A linker patches a word with it.
    #[inline]
    pub const fn place_immediate(self, imm: i32) -> u32 {
        use Operand::*;
        let imm = imm as u32;
        match self {
            Imm12 | LoadAddress | Csr => imm << 20,
            Shamt | WordShamt | FenceSets | VectorType | Ordering | Rounding | UnusedRounding => {
                imm << self.mask().trailing_zeros() & self.mask()
            }
            Upper => imm & self.mask(),
            StoreAddress => field(imm, 11, 5) << 25 | field(imm, 4, 0) << 7,
            BranchTarget => {
                let high = field(imm, 12, 12) << 31 | field(imm, 10, 5) << 25;
                high | field(imm, 4, 1) << 8 | field(imm, 11, 11) << 7
            }
            JumpTarget => {
                let high = field(imm, 20, 20) << 31 | field(imm, 10, 1) << 21;
                high | field(imm, 11, 11) << 20 | field(imm, 19, 12) << 12
            }
            VectorImm | VectorShamt => imm << 15 & RS1,
            Rd | Rs1 | Rs2 | Rs1Number | Fd | Fs1 | Fs2 | Fs3 | Vd | Vs1 | Vs2 | V0
            | BareAddress => 0,
        }
    }

    /// The inverse of [`place_immediate`](Operand::place_immediate).
    #[inline]
    pub(crate) const fn take_immediate(self, word: u32) -> i32 {
        use Operand::*;
        let sign = (word as i32 >> 31) as u32;
        (match self {
            Imm12 | LoadAddress => sign << 12 | word >> 20,
            Csr | Shamt | WordShamt | FenceSets | VectorType => (word & self.mask()) >> 20,
            Ordering => field(word, 26, 25),
            Rounding | UnusedRounding => field(word, 14, 12),
            Upper => word & self.mask(),
            StoreAddress => sign << 12 | field(word, 31, 25) << 5 | field(word, 11, 7),
            BranchTarget => {
                let high = sign << 12 | field(word, 7, 7) << 11;
                high | field(word, 30, 25) << 5 | field(word, 11, 8) << 1
            }
            JumpTarget => {
                let high = sign << 20 | field(word, 19, 12) << 12;
                high | field(word, 20, 20) << 11 | field(word, 30, 21) << 1
            }
            VectorImm => ((word << 12) as i32 >> 27) as u32,
            VectorShamt => field(word, 19, 15),
            Rd | Rs1 | Rs2 | Rs1Number | Fd | Fs1 | Fs2 | Fs3 | Vd | Vs1 | Vs2 | V0
            | BareAddress => 0,
        }) as i32
    }

    /// The register field that this operand fills, and the class of the register there.
    pub(crate) const fn register(self) -> Option<(Field, RegClass)> {
        use {Operand::*, RegClass::*};
        Some(match self {
            Rd => (Field::Rd, Integer),
            Rs1 | Rs1Number | LoadAddress | StoreAddress | BareAddress => (Field::Rs1, Integer),
            Rs2 => (Field::Rs2, Integer),
            Fd => (Field::Rd, Float),
            Fs1 => (Field::Rs1, Float),
            Fs2 => (Field::Rs2, Float),
            Fs3 => (Field::Rs3, Float),
            Vd => (Field::Rd, Vector),
            Vs1 => (Field::Rs1, Vector),
            Vs2 => (Field::Rs2, Vector),
            _ => return None,
        })
    }
}

/// The register fields of `inst`, in place.
#[inline]
pub(crate) const fn place_registers(inst: Inst) -> u32 {
    let Inst { rd, rs1, rs2, rs3, .. } = inst;
    rd.number() << 7 | rs1.number() << 15 | rs2.number() << 20 | rs3.number() << 27
}

/// Bits `high` down to `low`, as the manual's `value[high:low]`.
#[inline]
const fn field(value: u32, high: u32, low: u32) -> u32 {
    value >> low & (u32::MAX >> (31 - (high - low)))
}
