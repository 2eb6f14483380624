//! The instruction table. Encoding, decoding, printing and parsing all read it.
//!
//! A heading gives the extension and the widths of the rows below it. A row gives a name, the
//! mnemonic, the word with every operand zero, the operands and the class.

use super::{Class, Operands, Row};
use crate::Operand::*;
use crate::float::{Fused::*, Integer::*, Operation::*, Precision::*, Sign};
use crate::vector::Shape::{self, Compare, FromScalar, Map, Reduce, SetLength, ToScalar};
use crate::{Extension, Xlen};

const BOTH: Option<Xlen> = None;
const RV32: Option<Xlen> = Some(Xlen::Rv32);
const RV64: Option<Xlen> = Some(Xlen::Rv64);

const NONE: Operands = &[];
const R: Operands = &[Rd, Rs1, Rs2];
const I: Operands = &[Rd, Rs1, Imm12];
const SHIFT: Operands = &[Rd, Rs1, Shamt];
const SHIFT_W: Operands = &[Rd, Rs1, WordShamt];
const UNARY: Operands = &[Rd, Rs1];
const LOAD: Operands = &[Rd, LoadAddress];
const S: Operands = &[Rs2, StoreAddress];
const B: Operands = &[Rs1, Rs2, BranchTarget];
const U: Operands = &[Rd, Upper];
const J: Operands = &[Rd, JumpTarget];
const CSR: Operands = &[Rd, Csr, Rs1];
const CSR_I: Operands = &[Rd, Csr, Rs1Number];
const RESERVE: Operands = &[Ordering, Rd, BareAddress];
const AMO: Operands = &[Ordering, Rd, Rs2, BareAddress];
const F_LOAD: Operands = &[Fd, LoadAddress];
const F_STORE: Operands = &[Fs2, StoreAddress];
const FUSED: Operands = &[Fd, Fs1, Fs2, Fs3, Rounding];
const FFF: Operands = &[Fd, Fs1, Fs2];
const FFF_RM: Operands = &[Fd, Fs1, Fs2, Rounding];
const FF_RM: Operands = &[Fd, Fs1, Rounding];
const FF_EXACT: Operands = &[Fd, Fs1, UnusedRounding];
const XFF: Operands = &[Rd, Fs1, Fs2];
const XF: Operands = &[Rd, Fs1];
const XF_RM: Operands = &[Rd, Fs1, Rounding];
const FX: Operands = &[Fd, Rs1];
const FX_RM: Operands = &[Fd, Rs1, Rounding];
const FX_EXACT: Operands = &[Fd, Rs1, UnusedRounding];
const VV: Operands = &[Vd, Vs2, Vs1];
const VX: Operands = &[Vd, Vs2, Rs1];
const VI: Operands = &[Vd, Vs2, VectorImm];
const V_SHIFT: Operands = &[Vd, Vs2, VectorShamt];
const VV_FUSED: Operands = &[Vd, Vs1, Vs2];
const VX_FUSED: Operands = &[Vd, Rs1, Vs2];
const V_MEMORY: Operands = &[Vd, BareAddress];

macro_rules! instructions {
    ($($section:ident { $(
        [$extension:ident, $xlen:expr]
        $($name:ident $mnemonic:literal $bits:literal $operands:expr,
          $class:ident $(($($detail:expr),+))?;)*
    )* })*) => {
        /// A machine instruction, without its operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Op {
            $($($(#[doc = concat!("`", $mnemonic, "`")] $name,)*)*)*
        }

        impl Op {
            /// Every instruction, in the order of `op as usize`.
            pub const ALL: &[Op] = &[$($($(Op::$name,)*)*)*];
        }

        pub(super) const TABLE: &[Row] = &[$($($(Row::new(
            $mnemonic,
            $bits,
            $operands,
            Class::$class $(($($detail),+))?,
            Extension::$extension,
            $xlen,
        ),)*)*)*];

        $(
            /// A pattern for a whole section, so that a `match` needs no `_` to hide a new row.
            macro_rules! $section {
                () => { $($(Op::$name)|*)|* };
            }
            pub(crate) use $section;
        )*
    };
}

// Where two rows match a word or a mnemonic, the first wins.
instructions! {
  integer_op {
    // The base, with the privileged instructions
    [I, BOTH]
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
    Mret          "mret"        0x3020_0073  NONE,      System;
    Uret          "uret"        0x0020_0073  NONE,      System;
    Wfi           "wfi"         0x1050_0073  NONE,      System;

    [I, RV64]
    Lwu           "lwu"         0x0000_6003  LOAD,      Load;
    Ld            "ld"          0x0000_3003  LOAD,      Load;
    Sd            "sd"          0x0000_3023  S,         Store;
    Addiw         "addiw"       0x0000_001b  I,         Integer;
    Slliw         "slliw"       0x0000_101b  SHIFT_W,   Integer;
    Srliw         "srliw"       0x0000_501b  SHIFT_W,   Integer;
    Sraiw         "sraiw"       0x4000_501b  SHIFT_W,   Integer;
    Addw          "addw"        0x0000_003b  R,         Integer;
    Subw          "subw"        0x4000_003b  R,         Integer;
    Sllw          "sllw"        0x0000_103b  R,         Integer;
    Srlw          "srlw"        0x0000_503b  R,         Integer;
    Sraw          "sraw"        0x4000_503b  R,         Integer;

    [Zicsr, BOTH]
    Csrrw         "csrrw"       0x0000_1073  CSR,       Csr;
    Csrrs         "csrrs"       0x0000_2073  CSR,       Csr;
    Csrrc         "csrrc"       0x0000_3073  CSR,       Csr;
    Csrrwi        "csrrwi"      0x0000_5073  CSR_I,     Csr;
    Csrrsi        "csrrsi"      0x0000_6073  CSR_I,     Csr;
    Csrrci        "csrrci"      0x0000_7073  CSR_I,     Csr;

    [Zifencei, BOTH]
    FenceI        "fence.i"     0x0000_100f  NONE,      Fence;

    [Zmmul, BOTH]
    Mul           "mul"         0x0200_0033  R,         Multiply;
    Mulh          "mulh"        0x0200_1033  R,         Multiply;
    Mulhsu        "mulhsu"      0x0200_2033  R,         Multiply;
    Mulhu         "mulhu"       0x0200_3033  R,         Multiply;

    [Zmmul, RV64]
    Mulw          "mulw"        0x0200_003b  R,         Multiply;

    [M, BOTH]
    Div           "div"         0x0200_4033  R,         Divide;
    Divu          "divu"        0x0200_5033  R,         Divide;
    Rem           "rem"         0x0200_6033  R,         Divide;
    Remu          "remu"        0x0200_7033  R,         Divide;

    [M, RV64]
    Divw          "divw"        0x0200_403b  R,         Divide;
    Divuw         "divuw"       0x0200_503b  R,         Divide;
    Remw          "remw"        0x0200_603b  R,         Divide;
    Remuw         "remuw"       0x0200_703b  R,         Divide;

    [A, BOTH]
    LrW           "lr.w"        0x1000_202f  RESERVE,   Atomic;
    ScW           "sc.w"        0x1800_202f  AMO,       Atomic;
    AmoswapW      "amoswap.w"   0x0800_202f  AMO,       Atomic;
    AmoaddW       "amoadd.w"    0x0000_202f  AMO,       Atomic;
    AmoxorW       "amoxor.w"    0x2000_202f  AMO,       Atomic;
    AmoandW       "amoand.w"    0x6000_202f  AMO,       Atomic;
    AmoorW        "amoor.w"     0x4000_202f  AMO,       Atomic;
    AmominW       "amomin.w"    0x8000_202f  AMO,       Atomic;
    AmomaxW       "amomax.w"    0xa000_202f  AMO,       Atomic;
    AmominuW      "amominu.w"   0xc000_202f  AMO,       Atomic;
    AmomaxuW      "amomaxu.w"   0xe000_202f  AMO,       Atomic;

    [A, RV64]
    LrD           "lr.d"        0x1000_302f  RESERVE,   Atomic;
    ScD           "sc.d"        0x1800_302f  AMO,       Atomic;
    AmoswapD      "amoswap.d"   0x0800_302f  AMO,       Atomic;
    AmoaddD       "amoadd.d"    0x0000_302f  AMO,       Atomic;
    AmoxorD       "amoxor.d"    0x2000_302f  AMO,       Atomic;
    AmoandD       "amoand.d"    0x6000_302f  AMO,       Atomic;
    AmoorD        "amoor.d"     0x4000_302f  AMO,       Atomic;
    AmominD       "amomin.d"    0x8000_302f  AMO,       Atomic;
    AmomaxD       "amomax.d"    0xa000_302f  AMO,       Atomic;
    AmominuD      "amominu.d"   0xc000_302f  AMO,       Atomic;
    AmomaxuD      "amomaxu.d"   0xe000_302f  AMO,       Atomic;

    [F, BOTH]
    Flw           "flw"         0x0000_2007  F_LOAD,    Load;
    Fsw           "fsw"         0x0000_2027  F_STORE,   Store;

    [D, BOTH]
    Fld           "fld"         0x0000_3007  F_LOAD,    Load;
    Fsd           "fsd"         0x0000_3027  F_STORE,   Store;

    [Zba, BOTH]
    Sh1add        "sh1add"      0x2000_2033  R,         Integer;
    Sh2add        "sh2add"      0x2000_4033  R,         Integer;
    Sh3add        "sh3add"      0x2000_6033  R,         Integer;

    [Zba, RV64]
    AddUw         "add.uw"      0x0800_003b  R,         Integer;
    Sh1addUw      "sh1add.uw"   0x2000_203b  R,         Integer;
    Sh2addUw      "sh2add.uw"   0x2000_403b  R,         Integer;
    Sh3addUw      "sh3add.uw"   0x2000_603b  R,         Integer;
    SlliUw        "slli.uw"     0x0800_101b  SHIFT,     Integer;

    [Zbb, BOTH]
    Andn          "andn"        0x4000_7033  R,         Integer;
    Orn           "orn"         0x4000_6033  R,         Integer;
    Xnor          "xnor"        0x4000_4033  R,         Integer;
    Clz           "clz"         0x6000_1013  UNARY,     Integer;
    Ctz           "ctz"         0x6010_1013  UNARY,     Integer;
    Cpop          "cpop"        0x6020_1013  UNARY,     Integer;
    Max           "max"         0x0a00_6033  R,         Integer;
    Maxu          "maxu"        0x0a00_7033  R,         Integer;
    Min           "min"         0x0a00_4033  R,         Integer;
    Minu          "minu"        0x0a00_5033  R,         Integer;
    SextB         "sext.b"      0x6040_1013  UNARY,     Integer;
    SextH         "sext.h"      0x6050_1013  UNARY,     Integer;
    Rol           "rol"         0x6000_1033  R,         Integer;
    Ror           "ror"         0x6000_5033  R,         Integer;
    Rori          "rori"        0x6000_5013  SHIFT,     Integer;
    OrcB          "orc.b"       0x2870_5013  UNARY,     Integer;

    [Zbb, RV32]
    ZextH         "zext.h"      0x0800_4033  UNARY,     Integer;
    Rev8          "rev8"        0x6980_5013  UNARY,     Integer;

    [Zbb, RV64]
    ZextHRv64     "zext.h"      0x0800_403b  UNARY,     Integer;
    Rev8Rv64      "rev8"        0x6b80_5013  UNARY,     Integer;
    Clzw          "clzw"        0x6000_101b  UNARY,     Integer;
    Ctzw          "ctzw"        0x6010_101b  UNARY,     Integer;
    Cpopw         "cpopw"       0x6020_101b  UNARY,     Integer;
    Rolw          "rolw"        0x6000_103b  R,         Integer;
    Rorw          "rorw"        0x6000_503b  R,         Integer;
    Roriw         "roriw"       0x6000_501b  SHIFT_W,   Integer;

    [Zbs, BOTH]
    Bclr          "bclr"        0x4800_1033  R,         Integer;
    Bclri         "bclri"       0x4800_1013  SHIFT,     Integer;
    Bext          "bext"        0x4800_5033  R,         Integer;
    Bexti         "bexti"       0x4800_5013  SHIFT,     Integer;
    Binv          "binv"        0x6800_1033  R,         Integer;
    Binvi         "binvi"       0x6800_1013  SHIFT,     Integer;
    Bset          "bset"        0x2800_1033  R,         Integer;
    Bseti         "bseti"       0x2800_1013  SHIFT,     Integer;

    [Zicond, BOTH]
    CzeroEqz      "czero.eqz"   0x0e00_5033  R,         Integer;
    CzeroNez      "czero.nez"   0x0e00_7033  R,         Integer;
  }

  float_op {
    [F, BOTH]
    FmaddS        "fmadd.s"     0x0000_0043  FUSED,     Float(Single, Fused(MulAdd));
    FmsubS        "fmsub.s"     0x0000_0047  FUSED,     Float(Single, Fused(MulSub));
    FnmsubS       "fnmsub.s"    0x0000_004b  FUSED,     Float(Single, Fused(NegMulSub));
    FnmaddS       "fnmadd.s"    0x0000_004f  FUSED,     Float(Single, Fused(NegMulAdd));
    FaddS         "fadd.s"      0x0000_0053  FFF_RM,    Float(Single, Add);
    FsubS         "fsub.s"      0x0800_0053  FFF_RM,    Float(Single, Sub);
    FmulS         "fmul.s"      0x1000_0053  FFF_RM,    Float(Single, Mul);
    FdivS         "fdiv.s"      0x1800_0053  FFF_RM,    Float(Single, Div);
    FsqrtS        "fsqrt.s"     0x5800_0053  FF_RM,     Float(Single, Sqrt);
    FsgnjS        "fsgnj.s"     0x2000_0053  FFF,       Float(Single, InjectSign(Sign::Copy));
    FsgnjnS       "fsgnjn.s"    0x2000_1053  FFF,       Float(Single, InjectSign(Sign::Negate));
    FsgnjxS       "fsgnjx.s"    0x2000_2053  FFF,       Float(Single, InjectSign(Sign::Xor));
    FminS         "fmin.s"      0x2800_0053  FFF,       Float(Single, Min);
    FmaxS         "fmax.s"      0x2800_1053  FFF,       Float(Single, Max);
    FeqS          "feq.s"       0xa000_2053  XFF,       Float(Single, Eq);
    FltS          "flt.s"       0xa000_1053  XFF,       Float(Single, Lt);
    FleS          "fle.s"       0xa000_0053  XFF,       Float(Single, Le);
    FclassS       "fclass.s"    0xe000_1053  XF,        Float(Single, Classify);
    FcvtWS        "fcvt.w.s"    0xc000_0053  XF_RM,     Float(Single, ToInteger(I32));
    FcvtWuS       "fcvt.wu.s"   0xc010_0053  XF_RM,     Float(Single, ToInteger(U32));
    FcvtSW        "fcvt.s.w"    0xd000_0053  FX_RM,     Float(Single, FromInteger(I32));
    FcvtSWu       "fcvt.s.wu"   0xd010_0053  FX_RM,     Float(Single, FromInteger(U32));
    FmvXW         "fmv.x.w"     0xe000_0053  XF,        Float(Single, ToBits);
    FmvWX         "fmv.w.x"     0xf000_0053  FX,        Float(Single, FromBits);

    [F, RV64]
    FcvtLS        "fcvt.l.s"    0xc020_0053  XF_RM,     Float(Single, ToInteger(I64));
    FcvtLuS       "fcvt.lu.s"   0xc030_0053  XF_RM,     Float(Single, ToInteger(U64));
    FcvtSL        "fcvt.s.l"    0xd020_0053  FX_RM,     Float(Single, FromInteger(I64));
    FcvtSLu       "fcvt.s.lu"   0xd030_0053  FX_RM,     Float(Single, FromInteger(U64));

    [D, BOTH]
    FmaddD        "fmadd.d"     0x0200_0043  FUSED,     Float(Double, Fused(MulAdd));
    FmsubD        "fmsub.d"     0x0200_0047  FUSED,     Float(Double, Fused(MulSub));
    FnmsubD       "fnmsub.d"    0x0200_004b  FUSED,     Float(Double, Fused(NegMulSub));
    FnmaddD       "fnmadd.d"    0x0200_004f  FUSED,     Float(Double, Fused(NegMulAdd));
    FaddD         "fadd.d"      0x0200_0053  FFF_RM,    Float(Double, Add);
    FsubD         "fsub.d"      0x0a00_0053  FFF_RM,    Float(Double, Sub);
    FmulD         "fmul.d"      0x1200_0053  FFF_RM,    Float(Double, Mul);
    FdivD         "fdiv.d"      0x1a00_0053  FFF_RM,    Float(Double, Div);
    FsqrtD        "fsqrt.d"     0x5a00_0053  FF_RM,     Float(Double, Sqrt);
    FsgnjD        "fsgnj.d"     0x2200_0053  FFF,       Float(Double, InjectSign(Sign::Copy));
    FsgnjnD       "fsgnjn.d"    0x2200_1053  FFF,       Float(Double, InjectSign(Sign::Negate));
    FsgnjxD       "fsgnjx.d"    0x2200_2053  FFF,       Float(Double, InjectSign(Sign::Xor));
    FminD         "fmin.d"      0x2a00_0053  FFF,       Float(Double, Min);
    FmaxD         "fmax.d"      0x2a00_1053  FFF,       Float(Double, Max);
    FeqD          "feq.d"       0xa200_2053  XFF,       Float(Double, Eq);
    FltD          "flt.d"       0xa200_1053  XFF,       Float(Double, Lt);
    FleD          "fle.d"       0xa200_0053  XFF,       Float(Double, Le);
    FclassD       "fclass.d"    0xe200_1053  XF,        Float(Double, Classify);
    FcvtWD        "fcvt.w.d"    0xc200_0053  XF_RM,     Float(Double, ToInteger(I32));
    FcvtWuD       "fcvt.wu.d"   0xc210_0053  XF_RM,     Float(Double, ToInteger(U32));
    FcvtDW        "fcvt.d.w"    0xd200_0053  FX_EXACT,  Float(Double, FromInteger(I32));
    FcvtDWu       "fcvt.d.wu"   0xd210_0053  FX_EXACT,  Float(Double, FromInteger(U32));
    FcvtSD        "fcvt.s.d"    0x4010_0053  FF_RM,     Float(Single, Convert);
    FcvtDS        "fcvt.d.s"    0x4200_0053  FF_EXACT,  Float(Double, Convert);

    [D, RV64]
    FcvtLD        "fcvt.l.d"    0xc220_0053  XF_RM,     Float(Double, ToInteger(I64));
    FcvtLuD       "fcvt.lu.d"   0xc230_0053  XF_RM,     Float(Double, ToInteger(U64));
    FcvtDL        "fcvt.d.l"    0xd220_0053  FX_RM,     Float(Double, FromInteger(I64));
    FcvtDLu       "fcvt.d.lu"   0xd230_0053  FX_RM,     Float(Double, FromInteger(U64));
    FmvXD         "fmv.x.d"     0xe200_0053  XF,        Float(Double, ToBits);
    FmvDX         "fmv.d.x"     0xf200_0053  FX,        Float(Double, FromBits);
  }

  vector_op {
    // Unmasked, on 32-bit elements
    [Zve32x, RV32]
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
}
