//! The instruction table. Encoding, decoding, printing and parsing all read it.

use crate::Operand::{self, *};
use crate::vector::Shape::{self, Compare, FromScalar, Map, Reduce, SetLength, ToScalar};

/// The unit that executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Integer,
    Multiply,
    Divide,
    Load,
    Store,
    Branch,
    Jump,
    Fence,
    Csr,
    System,
    Vector(Shape),
}

type Operands = &'static [Operand];

const NONE: Operands = &[];
const R: Operands = &[Rd, Rs1, Rs2];
const I: Operands = &[Rd, Rs1, Imm12];
const SHIFT: Operands = &[Rd, Rs1, Shamt];
const LOAD: Operands = &[Rd, LoadAddress];
const S: Operands = &[Rs2, StoreAddress];
const B: Operands = &[Rs1, Rs2, BranchTarget];
const U: Operands = &[Rd, Upper];
const J: Operands = &[Rd, JumpTarget];
const CSR: Operands = &[Rd, Csr, Rs1];
const CSR_I: Operands = &[Rd, Csr, Rs1Number];
const VV: Operands = &[Vd, Vs2, Vs1];
const VX: Operands = &[Vd, Vs2, Rs1];
const VI: Operands = &[Vd, Vs2, VectorImm];
const V_SHIFT: Operands = &[Vd, Vs2, VectorShamt];
const VV_FUSED: Operands = &[Vd, Vs1, Vs2];
const VX_FUSED: Operands = &[Vd, Rs1, Vs2];
const V_MEMORY: Operands = &[Vd, VectorAddress];

macro_rules! instructions {
    ($($name:ident $mnemonic:literal $bits:literal $operands:expr, $class:ident $(($shape:expr))?;)*) => {
        /// A machine instruction, without its operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Op {
            $(#[doc = concat!("`", $mnemonic, "`")] $name,)*
        }

        impl Op {
            /// Every instruction, in the order of `op as usize`.
            pub const ALL: &[Op] = &[$(Op::$name),*];
        }

        const TABLE: &[Row] =
            &[$(Row::new($mnemonic, $bits, $operands, Class::$class $(($shape))?)),*];
    };
}

// Where two rows match a word or a mnemonic, the first wins.
instructions! {
    // RV32I
    Lui           "lui"         0x0000_0037  U,         Integer;
    Auipc         "auipc"       0x0000_0017  U,         Integer;
    Jal           "jal"         0x0000_006f  J,         Jump;
    Jalr          "jalr"        0x0000_0067  LOAD,      Jump;
    Beq           "beq"         0x0000_0063  B,         Branch;
    Bne           "bne"         0x0000_1063  B,         Branch;
    Blt           "blt"         0x0000_4063  B,         Branch;
    Bge           "bge"         0x0000_5063  B,         Branch;
    Bltu          "bltu"        0x0000_6063  B,         Branch;
    Bgeu          "bgeu"        0x0000_7063  B,         Branch;
    Lb            "lb"          0x0000_0003  LOAD,      Load;
    Lh            "lh"          0x0000_1003  LOAD,      Load;
    Lw            "lw"          0x0000_2003  LOAD,      Load;
    Lbu           "lbu"         0x0000_4003  LOAD,      Load;
    Lhu           "lhu"         0x0000_5003  LOAD,      Load;
    Sb            "sb"          0x0000_0023  S,         Store;
    Sh            "sh"          0x0000_1023  S,         Store;
    Sw            "sw"          0x0000_2023  S,         Store;
    Addi          "addi"        0x0000_0013  I,         Integer;
    Slti          "slti"        0x0000_2013  I,         Integer;
    Sltiu         "sltiu"       0x0000_3013  I,         Integer;
    Xori          "xori"        0x0000_4013  I,         Integer;
    Ori           "ori"         0x0000_6013  I,         Integer;
    Andi          "andi"        0x0000_7013  I,         Integer;
    Slli          "slli"        0x0000_1013  SHIFT,     Integer;
    Srli          "srli"        0x0000_5013  SHIFT,     Integer;
    Srai          "srai"        0x4000_5013  SHIFT,     Integer;
    Add           "add"         0x0000_0033  R,         Integer;
    Sub           "sub"         0x4000_0033  R,         Integer;
    Sll           "sll"         0x0000_1033  R,         Integer;
    Slt           "slt"         0x0000_2033  R,         Integer;
    Sltu          "sltu"        0x0000_3033  R,         Integer;
    Xor           "xor"         0x0000_4033  R,         Integer;
    Srl           "srl"         0x0000_5033  R,         Integer;
    Sra           "sra"         0x4000_5033  R,         Integer;
    Or            "or"          0x0000_6033  R,         Integer;
    And           "and"         0x0000_7033  R,         Integer;
    FenceTso      "fence.tso"   0x8330_000f  NONE,      Fence;
    Fence         "fence"       0x0000_000f  &[FenceSets], Fence;
    Ecall         "ecall"       0x0000_0073  NONE,      System;
    Ebreak        "ebreak"      0x0010_0073  NONE,      System;

    // M
    Mul           "mul"         0x0200_0033  R,         Multiply;
    Mulh          "mulh"        0x0200_1033  R,         Multiply;
    Mulhsu        "mulhsu"      0x0200_2033  R,         Multiply;
    Mulhu         "mulhu"       0x0200_3033  R,         Multiply;
    Div           "div"         0x0200_4033  R,         Divide;
    Divu          "divu"        0x0200_5033  R,         Divide;
    Rem           "rem"         0x0200_6033  R,         Divide;
    Remu          "remu"        0x0200_7033  R,         Divide;

    // Zicsr, Zifencei and the privileged instructions that start-up code uses
    Csrrw         "csrrw"       0x0000_1073  CSR,       Csr;
    Csrrs         "csrrs"       0x0000_2073  CSR,       Csr;
    Csrrc         "csrrc"       0x0000_3073  CSR,       Csr;
    Csrrwi        "csrrwi"      0x0000_5073  CSR_I,     Csr;
    Csrrsi        "csrrsi"      0x0000_6073  CSR_I,     Csr;
    Csrrci        "csrrci"      0x0000_7073  CSR_I,     Csr;
    FenceI        "fence.i"     0x0000_100f  NONE,      Fence;
    Mret          "mret"        0x3020_0073  NONE,      System;
    Wfi           "wfi"         0x1050_0073  NONE,      System;

    // A teaching dialect's `ecall`: a custom-0 word, on which other hosts trap to the shim
    TeachingEcall "ecall"       0xeca1_100b  NONE,      System;

    // Zve32x, unmasked, on 32-bit elements
    Vsetvli       "vsetvli"     0x0000_7057  &[Rd, Rs1, VectorType], Vector(SetLength);
    Vsetivli      "vsetivli"    0xc000_7057  &[Rd, Rs1Number, VectorType], Vector(SetLength);
    Vle32V        "vle32.v"     0x0200_6007  V_MEMORY,  Vector(Shape::Load);
    Vse32V        "vse32.v"     0x0200_6027  V_MEMORY,  Vector(Shape::Store);
    VaddVv        "vadd.vv"     0x0200_0057  VV,        Vector(Map);
    VaddVx        "vadd.vx"     0x0200_4057  VX,        Vector(Map);
    VaddVi        "vadd.vi"     0x0200_3057  VI,        Vector(Map);
    VsubVv        "vsub.vv"     0x0a00_0057  VV,        Vector(Map);
    VsubVx        "vsub.vx"     0x0a00_4057  VX,        Vector(Map);
    VrsubVx       "vrsub.vx"    0x0e00_4057  VX,        Vector(Map);
    VrsubVi       "vrsub.vi"    0x0e00_3057  VI,        Vector(Map);
    VminuVv       "vminu.vv"    0x1200_0057  VV,        Vector(Map);
    VminuVx       "vminu.vx"    0x1200_4057  VX,        Vector(Map);
    VminVv        "vmin.vv"     0x1600_0057  VV,        Vector(Map);
    VminVx        "vmin.vx"     0x1600_4057  VX,        Vector(Map);
    VmaxuVv       "vmaxu.vv"    0x1a00_0057  VV,        Vector(Map);
    VmaxuVx       "vmaxu.vx"    0x1a00_4057  VX,        Vector(Map);
    VmaxVv        "vmax.vv"     0x1e00_0057  VV,        Vector(Map);
    VmaxVx        "vmax.vx"     0x1e00_4057  VX,        Vector(Map);
    VandVv        "vand.vv"     0x2600_0057  VV,        Vector(Map);
    VandVx        "vand.vx"     0x2600_4057  VX,        Vector(Map);
    VandVi        "vand.vi"     0x2600_3057  VI,        Vector(Map);
    VorVv         "vor.vv"      0x2a00_0057  VV,        Vector(Map);
    VorVx         "vor.vx"      0x2a00_4057  VX,        Vector(Map);
    VorVi         "vor.vi"      0x2a00_3057  VI,        Vector(Map);
    VxorVv        "vxor.vv"     0x2e00_0057  VV,        Vector(Map);
    VxorVx        "vxor.vx"     0x2e00_4057  VX,        Vector(Map);
    VxorVi        "vxor.vi"     0x2e00_3057  VI,        Vector(Map);
    VsllVv        "vsll.vv"     0x9600_0057  VV,        Vector(Map);
    VsllVx        "vsll.vx"     0x9600_4057  VX,        Vector(Map);
    VsllVi        "vsll.vi"     0x9600_3057  V_SHIFT,   Vector(Map);
    VsrlVv        "vsrl.vv"     0xa200_0057  VV,        Vector(Map);
    VsrlVx        "vsrl.vx"     0xa200_4057  VX,        Vector(Map);
    VsrlVi        "vsrl.vi"     0xa200_3057  V_SHIFT,   Vector(Map);
    VsraVv        "vsra.vv"     0xa600_0057  VV,        Vector(Map);
    VsraVx        "vsra.vx"     0xa600_4057  VX,        Vector(Map);
    VsraVi        "vsra.vi"     0xa600_3057  V_SHIFT,   Vector(Map);
    VmulVv        "vmul.vv"     0x9600_2057  VV,        Vector(Map);
    VmulVx        "vmul.vx"     0x9600_6057  VX,        Vector(Map);
    VmulhVv       "vmulh.vv"    0x9e00_2057  VV,        Vector(Map);
    VmulhVx       "vmulh.vx"    0x9e00_6057  VX,        Vector(Map);
    VmulhuVv      "vmulhu.vv"   0x9200_2057  VV,        Vector(Map);
    VmulhuVx      "vmulhu.vx"   0x9200_6057  VX,        Vector(Map);
    VdivVv        "vdiv.vv"     0x8600_2057  VV,        Vector(Map);
    VdivVx        "vdiv.vx"     0x8600_6057  VX,        Vector(Map);
    VdivuVv       "vdivu.vv"    0x8200_2057  VV,        Vector(Map);
    VdivuVx       "vdivu.vx"    0x8200_6057  VX,        Vector(Map);
    VremVv        "vrem.vv"     0x8e00_2057  VV,        Vector(Map);
    VremVx        "vrem.vx"     0x8e00_6057  VX,        Vector(Map);
    VremuVv       "vremu.vv"    0x8a00_2057  VV,        Vector(Map);
    VremuVx       "vremu.vx"    0x8a00_6057  VX,        Vector(Map);
    VmaccVv       "vmacc.vv"    0xb600_2057  VV_FUSED,  Vector(Map);
    VmaccVx       "vmacc.vx"    0xb600_6057  VX_FUSED,  Vector(Map);
    VnmsacVv      "vnmsac.vv"   0xbe00_2057  VV_FUSED,  Vector(Map);
    VnmsacVx      "vnmsac.vx"   0xbe00_6057  VX_FUSED,  Vector(Map);
    VmaddVv       "vmadd.vv"    0xa600_2057  VV_FUSED,  Vector(Map);
    VmaddVx       "vmadd.vx"    0xa600_6057  VX_FUSED,  Vector(Map);
    VmergeVvm     "vmerge.vvm"  0x5c00_0057  &[Vd, Vs2, Vs1, V0], Vector(Map);
    VmergeVxm     "vmerge.vxm"  0x5c00_4057  &[Vd, Vs2, Rs1, V0], Vector(Map);
    VmergeVim     "vmerge.vim"  0x5c00_3057  &[Vd, Vs2, VectorImm, V0], Vector(Map);
    VmvVV         "vmv.v.v"     0x5e00_0057  &[Vd, Vs1], Vector(Map);
    VmvVX         "vmv.v.x"     0x5e00_4057  &[Vd, Rs1], Vector(Map);
    VmvVI         "vmv.v.i"     0x5e00_3057  &[Vd, VectorImm], Vector(Map);
    VidV          "vid.v"       0x5208_a057  &[Vd],     Vector(Map);
    VmseqVv       "vmseq.vv"    0x6200_0057  VV,        Vector(Compare);
    VmseqVx       "vmseq.vx"    0x6200_4057  VX,        Vector(Compare);
    VmseqVi       "vmseq.vi"    0x6200_3057  VI,        Vector(Compare);
    VmsneVv       "vmsne.vv"    0x6600_0057  VV,        Vector(Compare);
    VmsneVx       "vmsne.vx"    0x6600_4057  VX,        Vector(Compare);
    VmsneVi       "vmsne.vi"    0x6600_3057  VI,        Vector(Compare);
    VmsltuVv      "vmsltu.vv"   0x6a00_0057  VV,        Vector(Compare);
    VmsltuVx      "vmsltu.vx"   0x6a00_4057  VX,        Vector(Compare);
    VmsltVv       "vmslt.vv"    0x6e00_0057  VV,        Vector(Compare);
    VmsltVx       "vmslt.vx"    0x6e00_4057  VX,        Vector(Compare);
    VmsleuVv      "vmsleu.vv"   0x7200_0057  VV,        Vector(Compare);
    VmsleuVx      "vmsleu.vx"   0x7200_4057  VX,        Vector(Compare);
    VmsleuVi      "vmsleu.vi"   0x7200_3057  VI,        Vector(Compare);
    VmsleVv       "vmsle.vv"    0x7600_0057  VV,        Vector(Compare);
    VmsleVx       "vmsle.vx"    0x7600_4057  VX,        Vector(Compare);
    VmsleVi       "vmsle.vi"    0x7600_3057  VI,        Vector(Compare);
    VmsgtuVx      "vmsgtu.vx"   0x7a00_4057  VX,        Vector(Compare);
    VmsgtuVi      "vmsgtu.vi"   0x7a00_3057  VI,        Vector(Compare);
    VmsgtVx       "vmsgt.vx"    0x7e00_4057  VX,        Vector(Compare);
    VmsgtVi       "vmsgt.vi"    0x7e00_3057  VI,        Vector(Compare);
    VredsumVs     "vredsum.vs"  0x0200_2057  VV,        Vector(Reduce);
    VredandVs     "vredand.vs"  0x0600_2057  VV,        Vector(Reduce);
    VredorVs      "vredor.vs"   0x0a00_2057  VV,        Vector(Reduce);
    VredxorVs     "vredxor.vs"  0x0e00_2057  VV,        Vector(Reduce);
    VredminuVs    "vredminu.vs" 0x1200_2057  VV,        Vector(Reduce);
    VredminVs     "vredmin.vs"  0x1600_2057  VV,        Vector(Reduce);
    VredmaxuVs    "vredmaxu.vs" 0x1a00_2057  VV,        Vector(Reduce);
    VredmaxVs     "vredmax.vs"  0x1e00_2057  VV,        Vector(Reduce);
    VmvXS         "vmv.x.s"     0x4200_2057  &[Rd, Vs2], Vector(ToScalar);
    VmvSX         "vmv.s.x"     0x4200_6057  &[Vd, Rs1], Vector(FromScalar);
}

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

    /// What a vector instruction does with its lanes.
    #[inline]
    pub const fn vector_shape(self) -> Option<Shape> {
        match self.class() {
            Class::Vector(shape) => Some(shape),
            _ => None,
        }
    }

    /// Whether `rd` is an integer register that the instruction writes.
    #[inline]
    pub const fn writes_rd(self) -> bool {
        self.row().writes_rd
    }

    /// Whether `rs1` is an integer register that the instruction reads.
    #[inline]
    pub const fn reads_rs1(self) -> bool {
        self.row().reads_rs1
    }

    /// Whether `rs2` is an integer register that the instruction reads.
    #[inline]
    pub const fn reads_rs2(self) -> bool {
        self.row().reads_rs2
    }

    /// The instruction that `word` encodes.
    #[inline]
    pub(crate) fn recognize(word: u32) -> Option<Op> {
        let mut candidates = CANDIDATES[bucket(word)].iter().map_while(|&op| op);
        candidates.find(|op| word & op.row().fixed_mask == op.row().bits)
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
    /// The word with every operand zero.
    pub(crate) bits: u32,
    /// The bits that tell this instruction from others.
    fixed_mask: u32,
    /// The bits that come from the register fields of an `Inst`.
    pub(crate) register_mask: u32,
    immediate: Option<Operand>,
    writes_rd: bool,
    reads_rs1: bool,
    reads_rs2: bool,
}

impl Row {
    const fn new(mnemonic: &'static str, bits: u32, operands: Operands, class: Class) -> Row {
        // The manual has a plain fence ignore its reserved fields.
        let is_plain_fence = matches!(class, Class::Fence) && bits & !BUCKET_MASK == 0b11;
        let mut row = Row {
            mnemonic,
            operands,
            class,
            bits,
            fixed_mask: if is_plain_fence { BUCKET_MASK | 0b11 } else { u32::MAX },
            register_mask: 0,
            immediate: None,
            writes_rd: false,
            reads_rs1: false,
            reads_rs2: false,
        };
        let mut rest = operands;
        while let &[operand, ref others @ ..] = rest {
            row.fixed_mask &= !operand.mask();
            row.register_mask |= operand.register_mask();
            if operand.immediates().is_some() {
                row.immediate = Some(operand);
            }
            row.writes_rd |= matches!(operand, Rd);
            row.reads_rs1 |= matches!(operand, Rs1 | LoadAddress | StoreAddress | VectorAddress);
            row.reads_rs2 |= matches!(operand, Rs2);
            rest = others;
        }
        row
    }
}

/// The major opcode and `funct3`, which narrow a word down to a few rows.
const BUCKET_MASK: u32 = 0x707c;
const BUCKET_SIZE: usize = 32;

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
