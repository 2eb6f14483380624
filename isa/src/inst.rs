//! An instruction with its operands: encoding, decoding and printing.

use std::fmt;

use crate::operand::{place_registers, take_registers};
use crate::vector::VectorType;
use crate::{Class, Op, Operand, Reg, RegSet, csr};

/// One instruction. [`Op::operands`] says which fields it uses; the others are zero.
///
/// It prints in GNU syntax, with a branch's target as `.+8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub rd: Reg,
    pub rs1: Reg,
    pub rs2: Reg,
    pub imm: i32,
}

impl Inst {
    pub const NOP: Inst = Inst::new(Op::Addi);
    pub const RET: Inst = Inst::i(Op::Jalr, Reg::ZERO, Reg::RA, 0);

    /// `op` with every operand zero.
    pub const fn new(op: Op) -> Inst {
        Inst { op, rd: Reg::ZERO, rs1: Reg::ZERO, rs2: Reg::ZERO, imm: 0 }
    }

    /// `op rd, rs1, rs2`
    pub const fn r(op: Op, rd: Reg, rs1: Reg, rs2: Reg) -> Inst {
        Inst { rd, rs1, rs2, ..Inst::new(op) }
    }

    /// `op rd, rs1, imm`, or `op rd, imm(rs1)`
    pub const fn i(op: Op, rd: Reg, rs1: Reg, imm: i32) -> Inst {
        Inst { rd, rs1, imm, ..Inst::new(op) }
    }

    /// `op value, offset(base)`
    pub const fn store(op: Op, value: Reg, base: Reg, offset: i32) -> Inst {
        Inst { rs1: base, rs2: value, imm: offset, ..Inst::new(op) }
    }

    /// `op rs1, rs2, .+offset`
    pub const fn branch(op: Op, rs1: Reg, rs2: Reg, offset: i32) -> Inst {
        Inst { rs1, rs2, imm: offset, ..Inst::new(op) }
    }

    /// `lui`, `auipc` or `jal`. The first two take `imm` already shifted.
    pub const fn u(op: Op, rd: Reg, imm: i32) -> Inst {
        Inst { rd, imm, ..Inst::new(op) }
    }

    /// Splits `value` into the `imm` of a `lui` or `auipc`, and the signed 12 bits to add to it.
    #[inline]
    pub const fn split(value: u32) -> (i32, i32) {
        let low = (value as i32) << 20 >> 20;
        ((value as i32).wrapping_sub(low), low)
    }

    /// The instruction word. An `imm` that does not [fit](Operand::fits) is cut short.
    #[inline]
    pub const fn encode(self) -> u32 {
        let row = self.op.row();
        let immediate = match self.op.immediate() {
            Some(operand) => operand.place_immediate(self.imm),
            None => 0,
        };
        row.bits | place_registers(self) & row.register_mask | immediate
    }

    /// The instruction in `word`. It encodes back to `word`, unless it is a fence with reserved
    /// bits set.
    #[inline]
    pub fn decode(word: u32) -> Option<Inst> {
        let op = Op::recognize(word)?;
        let [rd, rs1, rs2] = take_registers(word & op.row().register_mask);
        let imm = op.immediate().map_or(0, |operand| operand.take_immediate(word));
        Some(Inst { op, rd, rs1, rs2, imm })
    }

    /// The integer registers that the operands read, without `zero`.
    #[inline]
    pub const fn reads(self) -> RegSet {
        let rs1 = if self.op.reads_rs1() { self.rs1 } else { Reg::ZERO };
        let rs2 = if self.op.reads_rs2() { self.rs2 } else { Reg::ZERO };
        RegSet::EMPTY.with(rs1).with(rs2).without(Reg::ZERO)
    }

    /// The integer register that is written, unless it is `zero`.
    #[inline]
    pub fn writes(self) -> Option<Reg> {
        (self.op.writes_rd() && self.rd != Reg::ZERO).then_some(self.rd)
    }

    /// Where a branch or `jal` at `pc` leads.
    #[inline]
    pub fn target(self, pc: u32) -> Option<u32> {
        let is_relative = self.op == Op::Jal || self.op.class() == Class::Branch;
        is_relative.then(|| pc.wrapping_add_signed(self.imm))
    }

    /// Prints one of [`Op::operands`], for printers that show the others their own way.
    pub fn operand(self, operand: Operand) -> impl fmt::Display {
        use Operand::*;
        let Inst { rd, rs1, rs2, imm, .. } = self;
        fmt::from_fn(move |f| match operand {
            Rd => write!(f, "{rd}"),
            Rs1 => write!(f, "{rs1}"),
            Rs2 => write!(f, "{rs2}"),
            Imm12 | Shamt | VectorImm | VectorShamt => write!(f, "{imm}"),
            Upper => write!(f, "{:#x}", imm as u32 >> 12),
            LoadAddress | StoreAddress => write!(f, "{imm}({rs1})"),
            BranchTarget | JumpTarget => write!(f, ".{imm:+}"),
            Csr => write!(f, "{}", csr::Csr(imm as u16)),
            Rs1Number => write!(f, "{}", rs1.number()),
            FenceSets => write!(f, "{}, {}", fence_set(imm >> 4), fence_set(imm)),
            Vd => write!(f, "v{}", rd.number()),
            Vs1 => write!(f, "v{}", rs1.number()),
            Vs2 => write!(f, "v{}", rs2.number()),
            V0 => f.write_str("v0"),
            VectorAddress => write!(f, "({rs1})"),
            Operand::VectorType => write!(f, "{}", self::VectorType(imm as u32)),
        })
    }
}

impl fmt::Display for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.op.mnemonic())?;
        for (index, &operand) in self.op.operands().iter().enumerate() {
            write!(f, "{}{}", if index == 0 { " " } else { ", " }, self.operand(operand))?;
        }
        Ok(())
    }
}

fn fence_set(bits: i32) -> String {
    let members = "iorw".chars().zip([8, 4, 2, 1]).filter(|&(_, bit)| bits & bit != 0);
    let letters: String = members.map(|(letter, _)| letter).collect();
    if letters.is_empty() { "0".to_owned() } else { letters }
}

/// What a word that does not decode most likely is, as in "a compressed (C) instruction".
pub fn foreign_extension(word: u32) -> Option<&'static str> {
    let is_float_width = matches!(word >> 12 & 7, 1..=4);
    Some(match word & 0x7f {
        _ if word & 0xffff == 0 => return None,
        opcode if opcode & 3 != 3 => "a compressed (C) instruction",
        0x2f => "an atomic (A) instruction",
        0x07 | 0x27 if is_float_width => "a floating-point (F or D) instruction",
        0x43 | 0x47 | 0x4b | 0x4f | 0x53 => "a floating-point (F or D) instruction",
        0x07 | 0x27 | 0x57 => "a vector (V) instruction outside rvkit's part of Zve32x",
        0x1b | 0x3b => "an RV64 instruction",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_decodes_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for &op in Op::ALL {
            let operand_bits = op.operands().iter().fold(0, |bits, operand| bits | operand.mask());
            for _ in 0..200 {
                let word = Inst::new(op).encode() | rng.u32(..) & operand_bits;
                let inst = Inst::decode(word).unwrap_or_else(|| panic!("{op:?}: {word:#x}"));
                assert_eq!((inst.op, inst.encode()), (op, word));
                assert!(op.immediate().is_none_or(|operand| operand.fits(inst.imm)), "{inst}");
            }
        }
    }

    #[test]
    fn a_decoded_word_encodes_back() {
        let mut rng = fastrand::Rng::with_seed(2);
        for word in std::iter::repeat_with(|| rng.u32(..)).take(200_000) {
            if let Some(inst) = Inst::decode(word).filter(|inst| inst.op.class() != Class::Fence) {
                assert_eq!(inst.encode(), word, "{inst}");
            }
        }
    }

    #[test]
    fn prints_in_gnu_syntax() {
        for (word, text) in [
            (0xfeb5_0ee3, "beq a0, a1, .-4"),
            (0x8000_00ef, "jal ra, .-1048576"),
            (0xfe11_2e23, "sw ra, -4(sp)"),
            (0xffff_f2b7, "lui t0, 0xfffff"),
            (0xc020_2573, "csrrs a0, instret, zero"),
            (0x0ff0_000f, "fence iorw, iorw"),
            (0x0d35_72d7, "vsetvli t0, a0, e32, m8, ta, ma"),
            (0xb705_6457, "vmacc.vx v8, a0, v16"),
        ] {
            assert_eq!(Inst::decode(word).unwrap().to_string(), text);
        }
    }

    #[test]
    fn split_rounds_the_upper_part() {
        assert_eq!(Inst::split(0x1800), (0x2000, -0x800));
        assert_eq!(Inst::split(0x7fff_ffff), (i32::MIN, -1));
    }
}
