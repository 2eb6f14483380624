//! An instruction with its operands: encoding, decoding and printing.

use std::fmt;

use crate::operand::{Field, place_registers};
use crate::vector::VectorType;
use crate::{
    Address, Arch, Class, Compressed, Extension, ORDERING_SUFFIXES, Op, Operand, Reg, RegSet, Xlen,
    csr, float,
};

/// One instruction. [`Op::operands`] says which fields it uses; the others are zero.
///
/// A compressed instruction is held as the one that it expands to, and prints as that. The syntax
/// is GNU's, with a branch's target as `.+8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub rd: Reg,
    pub rs1: Reg,
    pub rs2: Reg,
    pub rs3: Reg,
    /// The 16-bit form that encodes it, if it is compressed.
    pub compressed: Option<Compressed>,
    pub imm: i32,
}

/// What a jump means to a stack of calls, by the specification's hints. Nothing forces a program to
/// follow them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JumpKind {
    /// It writes `ra` or `t0`.
    Call,
    /// It goes through one of those, and writes neither.
    Return,
    Other,
}

impl Inst {
    pub const NOP: Inst = Inst::new(Op::Addi);
    pub const RET: Inst = Inst::i(Op::Jalr, Reg::ZERO, Reg::RA, 0);

    /// `op` with every operand zero.
    pub const fn new(op: Op) -> Inst {
        Inst::with_registers_of(op, 0)
    }

    /// `op` with the registers that `word` names, each of its own class.
    #[inline]
    const fn with_registers_of(op: Op, word: u32) -> Inst {
        let [rd, rs1, rs2, rs3] = op.row().register_classes;
        let word = word & op.row().register_mask;
        Inst {
            op,
            rd: Reg::of(rd, Field::Rd.take(word)),
            rs1: Reg::of(rs1, Field::Rs1.take(word)),
            rs2: Reg::of(rs2, Field::Rs2.take(word)),
            rs3: Reg::of(rs3, Field::Rs3.take(word)),
            compressed: None,
            imm: 0,
        }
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

    /// The length in bytes.
    #[inline(always)]
    pub const fn size(self) -> u32 {
        if self.compressed.is_some() { 2 } else { 4 }
    }

    /// The length in bytes of the instruction that begins with `bits`, of which two are enough.
    #[inline]
    pub const fn size_of(bits: u32) -> u32 {
        if bits & 3 == 3 { 4 } else { 2 }
    }

    /// The address that follows the instruction at `pc`.
    #[inline(always)]
    pub const fn next(self, pc: Address) -> Address {
        pc.wrapping_add(self.size())
    }

    /// The instruction's [`size`](Inst::size) bytes. An `imm` that does not [fit](Operand::fits) is
    /// cut short.
    #[inline]
    pub const fn encode(self) -> u32 {
        if let Some(form) = self.compressed {
            return form.encode(self) as u32;
        }
        let row = self.op.row();
        let immediate = match self.op.immediate() {
            Some(operand) => operand.place_immediate(self.imm),
            None => 0,
        };
        row.bits | place_registers(self) & row.register_mask | immediate
    }

    /// The uncompressed RV32 instruction in `word`.
    #[inline]
    pub fn decode(word: u32) -> Option<Inst> {
        Inst::decode_word(word, Xlen::Rv32)
    }

    /// The instruction that `bits` begin with, compressed or not. It encodes back to them, unless
    /// it is a fence with reserved bits set.
    #[inline]
    pub fn decode_at(bits: u32, xlen: Xlen) -> Option<Inst> {
        match Inst::size_of(bits) {
            4 => Inst::decode_word(bits, xlen),
            _ => Compressed::expand(bits as u16, xlen),
        }
    }

    #[inline]
    fn decode_word(word: u32, xlen: Xlen) -> Option<Inst> {
        let op = Op::recognize(word, xlen)?;
        let imm = op.immediate().map_or(0, |operand| operand.take_immediate(word));
        Some(Inst { imm, ..Inst::with_registers_of(op, word) }).filter(|inst| inst.exists_at(xlen))
    }

    /// Whether this width has the operation, and gives its immediate a meaning.
    #[inline]
    pub fn exists_at(self, xlen: Xlen) -> bool {
        self.op.exists_at(xlen)
            && match self.op.immediate() {
                Some(Operand::Shamt) => (self.imm as u32) < xlen.bits(),
                Some(Operand::Rounding | Operand::UnusedRounding) => {
                    float::Rounding::name(self.imm).is_some()
                }
                _ => true,
            }
    }

    /// An extension that the instruction needs and `arch` lacks.
    #[inline]
    pub fn missing_extension(self, arch: Arch) -> Option<Extension> {
        let needed = [self.compressed.map(|_| Extension::C), Some(self.op.extension())];
        needed.into_iter().flatten().find(|&extension| !arch.has(extension))
    }

    /// The scalar registers that the operands read, without `zero`.
    #[inline]
    pub const fn reads(self) -> RegSet {
        let rs1 = if self.op.reads_rs1() { self.rs1 } else { Reg::ZERO };
        let rs2 = if self.op.reads_rs2() { self.rs2 } else { Reg::ZERO };
        let rs3 = if self.op.reads_rs3() { self.rs3 } else { Reg::ZERO };
        RegSet::EMPTY.with(rs1).with(rs2).with(rs3).without(Reg::ZERO)
    }

    /// The scalar register that is written, unless it is `zero`.
    #[inline]
    pub fn writes(self) -> Option<Reg> {
        (self.op.writes_rd() && self.rd != Reg::ZERO).then_some(self.rd)
    }

    /// Where a branch or `jal` at `pc` leads.
    #[inline]
    pub fn target(self, pc: Address) -> Option<Address> {
        let is_relative = matches!((self.op, self.op.class()), (Op::Jal, _) | (_, Class::Branch));
        is_relative.then(|| pc.wrapping_add_signed(self.imm))
    }

    /// Whether a `jal` or a `jalr` is a call or a return. `None` for any other instruction.
    #[inline(always)]
    pub const fn jump_kind(self) -> Option<JumpKind> {
        Some(match self.op {
            Op::Jal | Op::Jalr if self.rd.is_link() => JumpKind::Call,
            Op::Jalr if self.rs1.is_link() => JumpKind::Return,
            Op::Jal | Op::Jalr => JumpKind::Other,
            _ => return None,
        })
    }

    /// Whether `operand` is printed: all are but a suffix, and a rounding mode that goes unsaid.
    pub fn shows(self, operand: Operand) -> bool {
        operand != Operand::Ordering && operand.default_immediate() != Some(self.imm)
    }

    /// The operands that it [`shows`](Inst::shows).
    pub fn written_operands(self) -> impl Iterator<Item = Operand> {
        self.op.operands().iter().copied().filter(move |&operand| self.shows(operand))
    }

    /// The mnemonic, with an atomic instruction's suffix.
    pub fn mnemonic(self) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.op.immediate() {
            Some(suffix @ Operand::Ordering) => {
                f.pad(&format!("{}{}", self.op.mnemonic(), self.operand(suffix)))
            }
            _ => f.pad(self.op.mnemonic()),
        })
    }

    /// Prints one of [`Op::operands`], for printers that show the others their own way.
    pub fn operand(self, operand: Operand) -> impl fmt::Display {
        use Operand::*;
        let Inst { rd, rs1, rs2, rs3, imm, .. } = self;
        fmt::from_fn(move |f| match operand {
            Rd | Fd => write!(f, "{rd}"),
            Rs1 | Fs1 => write!(f, "{rs1}"),
            Rs2 | Fs2 => write!(f, "{rs2}"),
            Fs3 => write!(f, "{rs3}"),
            Ordering => f.write_str(ORDERING_SUFFIXES[imm as usize & 3]),
            Rounding | UnusedRounding => f.write_str(float::Rounding::name(imm).unwrap_or("?")),
            Imm12 | Shamt | WordShamt | VectorImm | VectorShamt => write!(f, "{imm}"),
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
            BareAddress => write!(f, "({rs1})"),
            Operand::VectorType => write!(f, "{}", self::VectorType(imm as u32)),
        })
    }
}

impl fmt::Display for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.mnemonic())?;
        for (index, operand) in self.written_operands().enumerate() {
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

/// What a word that does not decode most likely is, as in "an RV64 instruction".
pub fn foreign_extension(word: u32) -> Option<&'static str> {
    let is_float_width = matches!(word >> 12 & 7, 1..=4);
    let only_at = |xlen| Inst::decode_at(word, xlen).is_some_and(|inst| inst.compressed.is_none());
    Some(match word & 0x7f {
        _ if word & 0xffff == 0 => return None,
        _ if Inst::size_of(word) == 2 => "a compressed (C) instruction",
        _ if only_at(Xlen::Rv64) => "an RV64 instruction",
        _ if only_at(Xlen::Rv32) => "an RV32 instruction",
        0x07 | 0x27 if is_float_width => "a floating-point instruction outside F and D",
        0x43 | 0x47 | 0x4b | 0x4f | 0x53 => "a floating-point instruction outside F and D",
        0x07 | 0x27 | 0x57 => "a vector (V) instruction outside rvkit's part of Zve32x",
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
            let xlen = if op.exists_at(Xlen::Rv64) { Xlen::Rv64 } else { Xlen::Rv32 };
            for _ in 0..200 {
                let word = Inst::new(op).encode() | rng.u32(..) & operand_bits;
                let has_reserved_mode =
                    matches!(op.class(), Class::Float(..)) && matches!(word >> 12 & 7, 5 | 6);
                let decoded = Inst::decode_at(word, xlen).map(|inst| (inst.op, inst.encode()));
                assert_eq!(decoded, (!has_reserved_mode).then_some((op, word)), "{word:#x}");
            }
        }
    }

    #[test]
    fn a_shift_by_32_needs_rv64() {
        let word = Inst::i(Op::Slli, Reg::A0, Reg::A0, 32).encode();
        assert_eq!(Inst::decode(word), None);
        assert_eq!(Inst::decode_at(word, Xlen::Rv64).unwrap().imm, 32);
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
            (0x04b6_252f, "amoadd.w.aq a0, a1, (a2)"),
            (0x6ac5_f543, "fmadd.d fa0, fa1, fa2, fa3"),
            (0xc005_1553, "fcvt.w.s a0, fa0, rtz"),
            (0xd205_0553, "fcvt.d.w fa0, a0"),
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
