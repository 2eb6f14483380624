//! The table of mnemonics: every instruction of `isa`, and the pseudo-instructions.

use std::sync::LazyLock;

use object::elf::{self, RelocationType};
use rustc_hash::FxHashMap;
use rvkit_isa::Operand::{self, *};
use rvkit_isa::csr::Csr;
use rvkit_isa::{Inst, Op, Reg};

/// How a mnemonic's operands are read.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    /// One instruction: the operands fill fields of the template.
    Single(Inst, &'static [Operand]),
    Pseudo(Pseudo),
}

/// The mnemonics with several spellings or several instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pseudo {
    Li,
    La(Table),
    /// `la.tls.ie` and `la.tls.gd`.
    LaThreadLocal {
        is_dynamic: bool,
    },
    Move,
    Jal,
    /// `jalr` and `jr`, with the link register that they imply.
    Jalr(Reg),
    Call,
    Tail,
    Jump,
    Fence,
    Ecall,
    /// A shift left by so many bits, and back.
    Extend(Op, i32),
    /// Venus's `seq` and `sne`.
    SetIfEqual(bool),
    /// Venus's `sge` and `sle`: the opposite of `op`, on operands that may be swapped.
    SetUnlessLess {
        op: Op,
        is_swapped: bool,
    },
}

/// Whether an address is loaded from the global offset table.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Table {
    /// `lla`
    Never,
    /// `la`, under `.option pic`
    IfPositionIndependent,
    /// `lga`
    Always,
}

const fn with(op: Op, imm: i32) -> Inst {
    Inst { imm, ..Inst::new(op) }
}

const fn counter(csr: Csr) -> Inst {
    with(Op::Csrrs, csr.0 as i32)
}

/// Instructions with some operands left out or reordered. The disassembler uses the first that
/// fits.
#[rustfmt::skip]
pub(crate) const ALIASES: &[(&str, Inst, &[Operand])] = &[
    ("nop",        Inst::NOP,             &[]),
    ("ret",        Inst::RET,             &[]),
    ("unimp",      with(Op::Csrrw, Csr::CYCLE.0 as i32), &[]),
    ("not",        with(Op::Xori, -1),    &[Rd, Rs1]),
    ("neg",        with(Op::Sub, 0),      &[Rd, Rs2]),
    ("seqz",       with(Op::Sltiu, 1),    &[Rd, Rs1]),
    ("snez",       with(Op::Sltu, 0),     &[Rd, Rs2]),
    ("sltz",       with(Op::Slt, 0),      &[Rd, Rs1]),
    ("sgtz",       with(Op::Slt, 0),      &[Rd, Rs2]),
    ("beqz",       with(Op::Beq, 0),      &[Rs1, BranchTarget]),
    ("bnez",       with(Op::Bne, 0),      &[Rs1, BranchTarget]),
    ("bgez",       with(Op::Bge, 0),      &[Rs1, BranchTarget]),
    ("blez",       with(Op::Bge, 0),      &[Rs2, BranchTarget]),
    ("bltz",       with(Op::Blt, 0),      &[Rs1, BranchTarget]),
    ("bgtz",       with(Op::Blt, 0),      &[Rs2, BranchTarget]),
    ("j",          with(Op::Jal, 0),      &[JumpTarget]),
    ("rdcycle",    counter(Csr::CYCLE),   &[Rd]),
    ("rdtime",     counter(Csr::TIME),    &[Rd]),
    ("rdinstret",  counter(Csr::INSTRET), &[Rd]),
    ("rdcycleh",   counter(Csr::CYCLEH),  &[Rd]),
    ("rdtimeh",    counter(Csr::TIMEH),   &[Rd]),
    ("rdinstreth", counter(Csr::INSTRETH), &[Rd]),
    ("csrr",       with(Op::Csrrs, 0),    &[Rd, Operand::Csr]),
    ("csrw",       with(Op::Csrrw, 0),    &[Operand::Csr, Rs1]),
    ("csrs",       with(Op::Csrrs, 0),    &[Operand::Csr, Rs1]),
    ("csrc",       with(Op::Csrrc, 0),    &[Operand::Csr, Rs1]),
    ("csrwi",      with(Op::Csrrwi, 0),   &[Operand::Csr, Rs1Number]),
    ("csrsi",      with(Op::Csrrsi, 0),   &[Operand::Csr, Rs1Number]),
    ("csrci",      with(Op::Csrrci, 0),   &[Operand::Csr, Rs1Number]),
];

/// Those that read no better than the instruction itself.
#[rustfmt::skip]
const SYNONYMS: &[(&str, Inst, &[Operand])] = &[
    ("b",      with(Op::Jal, 0),     &[JumpTarget]),
    ("bgt",    with(Op::Blt, 0),     &[Rs2, Rs1, BranchTarget]),
    ("ble",    with(Op::Bge, 0),     &[Rs2, Rs1, BranchTarget]),
    ("bgtu",   with(Op::Bltu, 0),    &[Rs2, Rs1, BranchTarget]),
    ("bleu",   with(Op::Bgeu, 0),    &[Rs2, Rs1, BranchTarget]),
    ("sgt",    with(Op::Slt, 0),     &[Rd, Rs2, Rs1]),
    ("sgtu",   with(Op::Sltu, 0),    &[Rd, Rs2, Rs1]),
    ("zext.b", with(Op::Andi, 0xff), &[Rd, Rs1]),
    ("sbreak", with(Op::Ebreak, 0),  &[]),
    ("pause",  with(Op::Fence, 0x10), &[]),
    ("vnot.v", with(Op::VxorVi, -1), &[Vd, Vs2]),
    ("vneg.v", with(Op::VrsubVx, 0), &[Vd, Vs2]),
    ("vmsgt.vv",  with(Op::VmsltVv, 0),  &[Vd, Vs1, Vs2]),
    ("vmsgtu.vv", with(Op::VmsltuVv, 0), &[Vd, Vs1, Vs2]),
    ("vmsge.vv",  with(Op::VmsleVv, 0),  &[Vd, Vs1, Vs2]),
    ("vmsgeu.vv", with(Op::VmsleuVv, 0), &[Vd, Vs1, Vs2]),
];

#[rustfmt::skip]
const PSEUDOS: &[(&str, Pseudo)] = &[
    ("li",        Pseudo::Li),
    ("la",        Pseudo::La(Table::IfPositionIndependent)),
    ("lla",       Pseudo::La(Table::Never)),
    ("lga",       Pseudo::La(Table::Always)),
    ("la.tls.ie", Pseudo::LaThreadLocal { is_dynamic: false }),
    ("la.tls.gd", Pseudo::LaThreadLocal { is_dynamic: true }),
    ("mv",        Pseudo::Move),
    ("move",      Pseudo::Move),
    ("jal",       Pseudo::Jal),
    ("jalr",      Pseudo::Jalr(Reg::RA)),
    ("jr",        Pseudo::Jalr(Reg::ZERO)),
    ("call",      Pseudo::Call),
    ("tail",      Pseudo::Tail),
    ("jump",      Pseudo::Jump),
    ("fence",     Pseudo::Fence),
    ("ecall",     Pseudo::Ecall),
    ("scall",     Pseudo::Ecall),
    ("sext.b",    Pseudo::Extend(Op::Srai, 24)),
    ("sext.h",    Pseudo::Extend(Op::Srai, 16)),
    ("zext.h",    Pseudo::Extend(Op::Srli, 16)),
    ("seq",       Pseudo::SetIfEqual(true)),
    ("sne",       Pseudo::SetIfEqual(false)),
    ("sge",       Pseudo::SetUnlessLess { op: Op::Slt, is_swapped: false }),
    ("sgeu",      Pseudo::SetUnlessLess { op: Op::Sltu, is_swapped: false }),
    ("sle",       Pseudo::SetUnlessLess { op: Op::Slt, is_swapped: true }),
    ("sleu",      Pseudo::SetUnlessLess { op: Op::Sltu, is_swapped: true }),
];

/// Each instruction on two registers, beside its twin on a register and a number.
pub(super) const IMMEDIATE_TWINS: &[(Op, Op)] = &[
    (Op::Add, Op::Addi),
    (Op::And, Op::Andi),
    (Op::Or, Op::Ori),
    (Op::Xor, Op::Xori),
    (Op::Slt, Op::Slti),
    (Op::Sltu, Op::Sltiu),
    (Op::Sll, Op::Slli),
    (Op::Srl, Op::Srli),
    (Op::Sra, Op::Srai),
    (Op::Csrrw, Op::Csrrwi),
    (Op::Csrrs, Op::Csrrsi),
    (Op::Csrrc, Op::Csrrci),
];

/// The `%` operators that an operand takes.
pub(crate) fn relocations(operand: Operand) -> &'static [(&'static str, RelocationType)] {
    match operand {
        Operand::Upper => &[
            ("hi", elf::R_RISCV_HI20),
            ("pcrel_hi", elf::R_RISCV_PCREL_HI20),
            ("tprel_hi", elf::R_RISCV_TPREL_HI20),
            ("got_pcrel_hi", elf::R_RISCV_GOT_HI20),
            ("tls_ie_pcrel_hi", elf::R_RISCV_TLS_GOT_HI20),
            ("tls_gd_pcrel_hi", elf::R_RISCV_TLS_GD_HI20),
        ],
        Operand::Imm12 | Operand::LoadAddress => &[
            ("lo", elf::R_RISCV_LO12_I),
            ("pcrel_lo", elf::R_RISCV_PCREL_LO12_I),
            ("tprel_lo", elf::R_RISCV_TPREL_LO12_I),
        ],
        Operand::StoreAddress => &[
            ("lo", elf::R_RISCV_LO12_S),
            ("pcrel_lo", elf::R_RISCV_PCREL_LO12_S),
            ("tprel_lo", elf::R_RISCV_TPREL_LO12_S),
        ],
        Operand::Rs2 => &[("tprel_add", elf::R_RISCV_TPREL_ADD)],
        _ => &[],
    }
}

/// Every mnemonic. A later entry takes the place of an earlier one.
pub(super) fn all() -> impl Iterator<Item = (&'static str, Form)> {
    let real = Op::ALL
        .iter()
        .filter(|op| op.is_assembled())
        .map(|&op| (op.mnemonic(), Form::Single(Inst::new(op), op.operands())));
    let aliases = ALIASES
        .iter()
        .chain(SYNONYMS)
        .map(|&(name, inst, operands)| (name, Form::Single(inst, operands)));
    real.chain(aliases).chain(PSEUDOS.iter().map(|&(name, pseudo)| (name, Form::Pseudo(pseudo))))
}

/// What `word`, in any case, is the mnemonic of.
#[inline]
pub(crate) fn find(word: &[u8]) -> Option<Form> {
    static TABLE: LazyLock<FxHashMap<u128, Form>> = LazyLock::new(|| {
        all().filter_map(|(name, form)| Some((key(name.as_bytes())?, form))).collect()
    });
    TABLE.get(&key(word)?).copied()
}

/// A short word as one number, which compares and hashes at once.
#[inline]
fn key(word: &[u8]) -> Option<u128> {
    let pack = || word.iter().fold(0, |key, byte| key << 8 | u128::from(byte.to_ascii_lowercase()));
    (word.len() <= size_of::<u128>()).then(pack)
}
