//! The C extension: 16-bit forms, each of which stands for one full instruction.

use std::ops::RangeInclusive;

use crate::{Class, Inst, Op, Operand, Reg, Xlen};

/// Where a form keeps a register.
#[derive(Clone, Copy, PartialEq)]
enum Field {
    Fixed(Reg),
    /// Five bits from this one up.
    Full(u32),
    /// Three bits from this one up, for registers 8 to 15.
    Short(u32),
}

const NONE: Field = Field::Fixed(Reg::ZERO);
const RA: Field = Field::Fixed(Reg::RA);
const SP: Field = Field::Fixed(Reg::SP);
const RD: Field = Field::Full(7);
const RS2: Field = Field::Full(2);
const HIGH: Field = Field::Short(7);
const LOW: Field = Field::Short(2);

/// Where a form keeps its immediate.
#[derive(Clone, Copy)]
struct Immediate {
    /// The bit of the immediate that each of the form's bits 12 down to 2 holds, or [`X`].
    bits: [u8; 11],
    /// Whether bit 12 is a sign.
    signed: bool,
}

const X: u8 = u8::MAX;

const fn unsigned(bits: [u8; 11]) -> Immediate {
    Immediate { bits, signed: false }
}

const fn signed(bits: [u8; 11]) -> Immediate {
    Immediate { bits, signed: true }
}

const NO_IMM: Immediate = unsigned([X; 11]);
const SMALL: Immediate = signed([5, X, X, X, X, X, 4, 3, 2, 1, 0]);
const SHIFT: Immediate = unsigned(SMALL.bits);
const UPPER: Immediate = signed([17, X, X, X, X, X, 16, 15, 14, 13, 12]);
const FRAME: Immediate = signed([9, X, X, X, X, X, 4, 6, 8, 7, 5]);
const LOCAL: Immediate = unsigned([5, 4, 9, 8, 7, 6, 2, 3, X, X, X]);
const WORD: Immediate = unsigned([5, 4, 3, X, X, X, 2, 6, X, X, X]);
const DOUBLE: Immediate = unsigned([5, 4, 3, X, X, X, 7, 6, X, X, X]);
const POP_W: Immediate = unsigned([5, X, X, X, X, X, 4, 3, 2, 7, 6]);
const POP_D: Immediate = unsigned([5, X, X, X, X, X, 4, 3, 8, 7, 6]);
const PUSH_W: Immediate = unsigned([5, 4, 3, 2, 7, 6, X, X, X, X, X]);
const PUSH_D: Immediate = unsigned([5, 4, 3, 8, 7, 6, X, X, X, X, X]);
const JUMP: Immediate = signed([11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5]);
const BRANCH: Immediate = signed([8, 4, 3, X, X, X, 7, 6, 2, 1, 5]);

/// The operand for which zero is a reserved encoding.
#[derive(Clone, Copy)]
enum Nonzero {
    Any,
    Imm,
    Rd,
    Rs1,
}

struct Row {
    mnemonic: &'static str,
    /// The form with every operand zero.
    bits: u16,
    op: Op,
    /// `rd`, `rs1` and `rs2`.
    fields: [Field; 3],
    immediate: Immediate,
    nonzero: Nonzero,
    /// The one width that has it, if both do not.
    xlen: Option<Xlen>,
}

macro_rules! forms {
    ($($name:ident $mnemonic:literal $bits:literal $op:ident
       [$($field:ident)*] $immediate:ident $nonzero:ident $($xlen:ident)?;)*) => {
        /// A 16-bit form of an instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Compressed {
            $(#[doc = concat!("`", $mnemonic, "`")] $name,)*
        }

        impl Compressed {
            pub const ALL: &[Compressed] = &[$(Compressed::$name),*];
        }

        const TABLE: &[Row] = &[$(Row {
            mnemonic: $mnemonic,
            bits: $bits,
            op: Op::$op,
            fields: [$($field),*],
            immediate: $immediate,
            nonzero: Nonzero::$nonzero,
            xlen: [$(Some(Xlen::$xlen),)? None][0],
        }),*];
    };
}

// Where two rows match the same bits, the first wins.
forms! {
    Addi4spn "c.addi4spn" 0x0000 Addi   [LOW  SP   NONE] LOCAL  Imm;
    Fld      "c.fld"      0x2000 Fld    [LOW  HIGH NONE] DOUBLE Any;
    Lw       "c.lw"       0x4000 Lw     [LOW  HIGH NONE] WORD   Any;
    Flw      "c.flw"      0x6000 Flw    [LOW  HIGH NONE] WORD   Any Rv32;
    Ld       "c.ld"       0x6000 Ld     [LOW  HIGH NONE] DOUBLE Any Rv64;
    Fsd      "c.fsd"      0xa000 Fsd    [NONE HIGH LOW]  DOUBLE Any;
    Sw       "c.sw"       0xc000 Sw     [NONE HIGH LOW]  WORD   Any;
    Fsw      "c.fsw"      0xe000 Fsw    [NONE HIGH LOW]  WORD   Any Rv32;
    Sd       "c.sd"       0xe000 Sd     [NONE HIGH LOW]  DOUBLE Any Rv64;

    Nop      "c.nop"      0x0001 Addi   [NONE NONE NONE] NO_IMM Any;
    Addi     "c.addi"     0x0001 Addi   [RD   RD   NONE] SMALL  Any;
    Jal      "c.jal"      0x2001 Jal    [RA   NONE NONE] JUMP   Any Rv32;
    Addiw    "c.addiw"    0x2001 Addiw  [RD   RD   NONE] SMALL  Rd  Rv64;
    Li       "c.li"       0x4001 Addi   [RD   NONE NONE] SMALL  Any;
    Addi16sp "c.addi16sp" 0x6101 Addi   [SP   SP   NONE] FRAME  Imm;
    Lui      "c.lui"      0x6001 Lui    [RD   NONE NONE] UPPER  Imm;
    Srli     "c.srli"     0x8001 Srli   [HIGH HIGH NONE] SHIFT  Any;
    Srai     "c.srai"     0x8401 Srai   [HIGH HIGH NONE] SHIFT  Any;
    Andi     "c.andi"     0x8801 Andi   [HIGH HIGH NONE] SMALL  Any;
    Sub      "c.sub"      0x8c01 Sub    [HIGH HIGH LOW]  NO_IMM Any;
    Xor      "c.xor"      0x8c21 Xor    [HIGH HIGH LOW]  NO_IMM Any;
    Or       "c.or"       0x8c41 Or     [HIGH HIGH LOW]  NO_IMM Any;
    And      "c.and"      0x8c61 And    [HIGH HIGH LOW]  NO_IMM Any;
    Subw     "c.subw"     0x9c01 Subw   [HIGH HIGH LOW]  NO_IMM Any Rv64;
    Addw     "c.addw"     0x9c21 Addw   [HIGH HIGH LOW]  NO_IMM Any Rv64;
    J        "c.j"        0xa001 Jal    [NONE NONE NONE] JUMP   Any;
    Beqz     "c.beqz"     0xc001 Beq    [NONE HIGH NONE] BRANCH Any;
    Bnez     "c.bnez"     0xe001 Bne    [NONE HIGH NONE] BRANCH Any;

    Slli     "c.slli"     0x0002 Slli   [RD   RD   NONE] SHIFT  Any;
    Fldsp    "c.fldsp"    0x2002 Fld    [RD   SP   NONE] POP_D  Any;
    Lwsp     "c.lwsp"     0x4002 Lw     [RD   SP   NONE] POP_W  Rd;
    Flwsp    "c.flwsp"    0x6002 Flw    [RD   SP   NONE] POP_W  Any Rv32;
    Ldsp     "c.ldsp"     0x6002 Ld     [RD   SP   NONE] POP_D  Rd  Rv64;
    Jr       "c.jr"       0x8002 Jalr   [NONE RD   NONE] NO_IMM Rs1;
    Mv       "c.mv"       0x8002 Add    [RD   NONE RS2]  NO_IMM Any;
    Ebreak   "c.ebreak"   0x9002 Ebreak [NONE NONE NONE] NO_IMM Any;
    Jalr     "c.jalr"     0x9002 Jalr   [RA   RD   NONE] NO_IMM Any;
    Add      "c.add"      0x9002 Add    [RD   RD   RS2]  NO_IMM Any;
    Fsdsp    "c.fsdsp"    0xa002 Fsd    [NONE SP   RS2]  PUSH_D Any;
    Swsp     "c.swsp"     0xc002 Sw     [NONE SP   RS2]  PUSH_W Any;
    Fswsp    "c.fswsp"    0xe002 Fsw    [NONE SP   RS2]  PUSH_W Any Rv32;
    Sdsp     "c.sdsp"     0xe002 Sd     [NONE SP   RS2]  PUSH_D Any Rv64;
}

/// For each row, the bits that tell it from others.
const FIXED_MASKS: [u16; TABLE.len()] = {
    let mut masks = [0; TABLE.len()];
    let mut index = 0;
    while index < TABLE.len() {
        let Row { fields: [rd, rs1, rs2], immediate, .. } = TABLE[index];
        masks[index] = !(rd.place(!0) | rs1.place(!0) | rs2.place(!0) | immediate.place(!0));
        index += 1;
    }
    masks
};

/// For each instruction, its forms in the order of the table. `addi` has the most.
static FORMS_OF_OP: [[Option<Compressed>; 5]; Op::ALL.len()] = {
    let (mut forms, mut counts) = ([[None; 5]; Op::ALL.len()], [0; Op::ALL.len()]);
    let mut index = 0;
    while index < TABLE.len() {
        let op = TABLE[index].op as usize;
        forms[op][counts[op]] = Some(Compressed::ALL[index]);
        counts[op] += 1;
        index += 1;
    }
    forms
};

/// For each row, the bits of the immediate that it holds.
const IMMEDIATE_MASKS: [i32; TABLE.len()] = {
    let mut masks = [0; TABLE.len()];
    let mut index = 0;
    while index < TABLE.len() * 11 {
        let bit = TABLE[index / 11].immediate.bits[index % 11];
        masks[index / 11] |= if bit == X { 0 } else { 1 << bit };
        index += 1;
    }
    masks
};

impl Compressed {
    pub const fn mnemonic(self) -> &'static str {
        self.row().mnemonic
    }

    /// The instruction that this form expands to.
    pub const fn op(self) -> Op {
        self.row().op
    }

    pub fn exists_at(self, xlen: Xlen) -> bool {
        self.row().xlen.is_none_or(|only| only == xlen)
    }

    /// The operands that are written after its mnemonic. The others are [implied](Self::complete).
    pub fn operands(self) -> &'static [Operand] {
        use {Compressed as C, Operand::*};
        let [rd, rs1, _] = self.row().fields;
        match (self, self.op().operands()) {
            (C::Nop, _) => &[],
            (C::J | C::Jal, _) => &[JumpTarget],
            (C::Jr | C::Jalr, _) => &[Rs1],
            (C::Beqz | C::Bnez, _) => &[Rs1, BranchTarget],
            (_, [Rd, Rs1, Rs2]) => &[Rd, Rs2],
            (_, [Rd, Rs1, Shamt]) => &[Rd, Shamt],
            (_, [Rd, Rs1, Imm12]) if rs1 == rd || rs1 == NONE => &[Rd, Imm12],
            (_, all) => all,
        }
    }

    /// The instruction with the registers that the form fixes, and every other operand zero.
    pub fn template(self) -> Inst {
        let [rd, rs1, _] = self.row().fields;
        let blank = Inst::new(self.op());
        let fixed = |field, other| if let Field::Fixed(reg) = field { reg } else { other };
        Inst { rd: fixed(rd, blank.rd), rs1: fixed(rs1, blank.rs1), ..blank }
    }

    /// Gives `inst` its first source, if the form has one field for that and the destination.
    pub fn complete(self, inst: Inst) -> Inst {
        let [rd, rs1, _] = self.row().fields;
        if rd == rs1 { Inst { rs1: inst.rd, ..inst } } else { inst }
    }

    /// Whether it can name only registers 8 to 15.
    pub fn has_short_registers(self) -> bool {
        self.row().fields.iter().any(|field| matches!(field, Field::Short(_)))
    }

    /// The range of `imm`, and the power of two that it is a multiple of.
    pub const fn immediates(self) -> (RangeInclusive<i32>, i32) {
        let (mask, signed) = (IMMEDIATE_MASKS[self as usize], self.row().immediate.signed);
        let sign = if signed { 1 << mask.ilog2() } else { 0 };
        (-sign..=mask - sign, if mask == 0 { 1 } else { mask & -mask })
    }

    #[inline]
    pub fn fits(self, imm: i32) -> bool {
        let (range, step) = self.immediates();
        range.contains(&imm) && imm & (step - 1) == 0
    }

    /// `imm`, moved to its bits. A linker patches an instruction with it.
    pub const fn place_immediate(self, imm: i32) -> u16 {
        self.row().immediate.place(imm)
    }

    /// `inst` in this form, if its operands allow that. Hints, such as `c.li zero, 1`, are allowed.
    pub fn compress(self, inst: Inst, xlen: Xlen) -> Option<Inst> {
        let mut fields = self.row().fields.into_iter().zip([inst.rd, inst.rs1, inst.rs2]);
        let has_room = inst.op == self.op()
            && self.fits(inst.imm)
            && fields.all(|(field, reg)| field.holds(reg))
            && self.complete(inst) == inst;
        // `c.mv a0, zero` would have the bits of `c.jr a0`.
        let is_own_encoding = || Compressed::recognize(self.encode(inst), xlen) == Some(self);
        (has_room && self.allows(inst, xlen) && is_own_encoding())
            .then_some(Inst { compressed: Some(self), ..inst })
    }

    /// The compressed instruction that GNU as writes for `inst`, if there is one. It has the same
    /// effect, though its sources may be swapped, and is never a hint.
    pub fn choose(inst: Inst, xlen: Xlen) -> Option<Inst> {
        let Inst { op, rd, rs1, rs2, imm, .. } = inst;
        let is_hint = op.class() == Class::Integer && rd == Reg::ZERO && inst != Inst::NOP
            || op.immediate() == Some(Operand::Shamt) && imm == 0;
        let inst = match op {
            _ if is_hint => return None,
            Op::Addi if imm == 0 && rs1 != Reg::ZERO => Inst::r(Op::Add, rd, Reg::ZERO, rs1),
            Op::Add | Op::Addw | Op::And | Op::Or | Op::Xor if rd == rs2 && rs1 != Reg::ZERO => {
                Inst::r(op, rd, rs2, rs1)
            }
            _ => inst,
        };
        FORMS_OF_OP[inst.op as usize]
            .iter()
            .map_while(|&form| form)
            .find_map(|form| form.compress(inst, xlen))
    }

    /// The instruction that `half` stands for.
    pub(crate) fn expand(half: u16, xlen: Xlen) -> Option<Inst> {
        let form = Compressed::recognize(half, xlen)?;
        let Row { op, fields: [rd, rs1, rs2], immediate, .. } = *form.row();
        let blank = Inst::new(op);
        let inst = Inst {
            rd: Reg::of(blank.rd.class(), rd.take(half)),
            rs1: Reg::of(blank.rs1.class(), rs1.take(half)),
            rs2: Reg::of(blank.rs2.class(), rs2.take(half)),
            compressed: Some(form),
            imm: immediate.take(half),
            ..blank
        };
        form.allows(inst, xlen).then_some(inst)
    }

    fn recognize(half: u16, xlen: Xlen) -> Option<Compressed> {
        Compressed::ALL.iter().copied().find(|&form| {
            half & FIXED_MASKS[form as usize] == form.row().bits && form.exists_at(xlen)
        })
    }

    /// Whether operands that fit this form also have a meaning in it.
    fn allows(self, inst: Inst, xlen: Xlen) -> bool {
        let is_reserved = match self.row().nonzero {
            Nonzero::Any => false,
            Nonzero::Imm => inst.imm == 0,
            Nonzero::Rd => inst.rd == Reg::ZERO,
            Nonzero::Rs1 => inst.rs1 == Reg::ZERO,
        };
        !is_reserved && inst.exists_at(xlen)
    }

    /// Operands that do not fit are cut short.
    pub(crate) const fn encode(self, inst: Inst) -> u16 {
        let Row { bits, fields: [rd, rs1, rs2], immediate, .. } = *self.row();
        bits | rd.place(inst.rd.number())
            | rs1.place(inst.rs1.number())
            | rs2.place(inst.rs2.number())
            | immediate.place(inst.imm)
    }

    const fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }
}

impl Field {
    const fn place(self, number: u32) -> u16 {
        (match self {
            Field::Fixed(_) => 0,
            Field::Full(shift) => (number & 31) << shift,
            Field::Short(shift) => (number & 7) << shift,
        }) as u16
    }

    fn holds(self, reg: Reg) -> bool {
        self.take(self.place(reg.number())) == reg.number()
    }

    fn take(self, half: u16) -> u32 {
        match self {
            Field::Fixed(reg) => reg.number(),
            Field::Full(shift) => u32::from(half) >> shift & 31,
            Field::Short(shift) => 8 + (u32::from(half) >> shift & 7),
        }
    }
}

impl Immediate {
    const fn place(self, imm: i32) -> u16 {
        let (mut half, mut index) = (0, 0);
        while index < self.bits.len() {
            if self.bits[index] != X {
                half |= (imm >> self.bits[index] & 1) << (12 - index);
            }
            index += 1;
        }
        half as u16
    }

    fn take(self, half: u16) -> i32 {
        let places = (2..=12).rev().zip(self.bits).filter(|&(_, to)| to != X);
        let imm = places.fold(0, |imm, (from, to)| imm | i32::from(half >> from & 1) << to);
        if self.signed && half >> 12 & 1 != 0 { imm | -1 << self.bits[0] } else { imm }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_that_expands_encodes_back() {
        for xlen in [Xlen::Rv32, Xlen::Rv64] {
            for half in (0..=0xffff).filter(|&half| Inst::size_of(half) == 2) {
                let Some(inst) = Inst::decode_at(half, xlen) else { continue };
                assert_eq!(inst.encode(), half, "{inst}");
                let full = Inst { compressed: None, ..inst };
                assert_eq!(Inst::decode_at(full.encode(), xlen), Some(full));
                assert_eq!(inst.compressed.unwrap().compress(full, xlen), Some(inst));
            }
        }
    }

    #[test]
    fn forms_expand_as_the_manual_says() {
        for (half, xlen, text) in [
            (0x1141, Xlen::Rv32, Some("addi sp, sp, -16")),
            (0x7179, Xlen::Rv32, Some("addi sp, sp, -48")),
            (0x8082, Xlen::Rv32, Some("jalr zero, 0(ra)")),
            (0xe406, Xlen::Rv32, Some("fsw ft1, 8(sp)")),
            (0xe406, Xlen::Rv64, Some("sd ra, 8(sp)")),
            (0xfd75, Xlen::Rv32, Some("bne a0, zero, .-4")),
            (0x1502, Xlen::Rv64, Some("slli a0, a0, 32")),
            (0x1502, Xlen::Rv32, None),
            (0x0000, Xlen::Rv32, None),
            (0x8002, Xlen::Rv32, None),
        ] {
            let expanded = Compressed::expand(half, xlen).map(|inst| inst.to_string());
            assert_eq!(expanded.as_deref(), text, "{half:#x}");
        }
    }
}
