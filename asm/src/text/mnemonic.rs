//! The table of mnemonics: every instruction of `isa`, and the pseudo-instructions.

use std::sync::LazyLock;

use object::elf::{self, RelocationType};
use rustc_hash::{FxBuildHasher, FxHashMap};
use rvkit_isa::Operand::{self, *};
use rvkit_isa::csr::Csr;
use rvkit_isa::{Compressed, Inst, ORDERING_SUFFIXES, Op, Reg};

/// How a mnemonic's operands are read.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    /// One instruction: the operands fill fields of the template.
    Single(Inst, &'static [Operand]),
    Compressed(Compressed),
    Pseudo(Pseudo),
}

impl Form {
    /// The one instruction that this always is.
    pub fn op(self) -> Option<Op> {
        match self {
            Form::Single(inst, _) => Some(inst.op),
            Form::Compressed(form) => Some(form.op()),
            Form::Pseudo(Pseudo::FloatMove(op) | Pseudo::SwapCsr(op, _)) => Some(op),
            Form::Pseudo(_) => None,
        }
    }
}

/// The mnemonics with several spellings or several instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pseudo {
    Li,
    La(Got),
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
    /// `unimp`, or `c.unimp`.
    Unimplemented {
        is_compressed: bool,
    },
    /// Keeps so many low `bits`, and fills the rest with their sign or with zeros.
    Extend {
        bits: u32,
        is_signed: bool,
    },
    /// An injection of a sign, whose two sources are one register.
    FloatMove(Op),
    /// A write to a floating-point CSR, which may name a register for the old value.
    SwapCsr(Op, Csr),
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
pub(crate) enum Got {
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

const fn read(csr: Csr) -> Inst {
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
    ("negw",       with(Op::Subw, 0),     &[Rd, Rs2]),
    ("sext.w",     with(Op::Addiw, 0),    &[Rd, Rs1]),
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
    ("rdcycle",    read(Csr::CYCLE),      &[Rd]),
    ("rdtime",     read(Csr::TIME),       &[Rd]),
    ("rdinstret",  read(Csr::INSTRET),    &[Rd]),
    ("rdcycleh",   read(Csr::CYCLEH),     &[Rd]),
    ("rdtimeh",    read(Csr::TIMEH),      &[Rd]),
    ("rdinstreth", read(Csr::INSTRETH),   &[Rd]),
    ("frcsr",      read(Csr::FCSR),       &[Rd]),
    ("frrm",       read(Csr::FRM),        &[Rd]),
    ("frflags",    read(Csr::FFLAGS),     &[Rd]),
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
    ("scall",  with(Op::Ecall, 0),   &[]),
    ("sbreak", with(Op::Ebreak, 0),  &[]),
    ("pause",  with(Op::Fence, 0x10), &[]),
    ("frsr",   read(Csr::FCSR),      &[Rd]),
    ("fgt.s",  with(Op::FltS, 0),    &[Rd, Fs2, Fs1]),
    ("fge.s",  with(Op::FleS, 0),    &[Rd, Fs2, Fs1]),
    ("fgt.d",  with(Op::FltD, 0),    &[Rd, Fs2, Fs1]),
    ("fge.d",  with(Op::FleD, 0),    &[Rd, Fs2, Fs1]),
    ("fmv.x.s", with(Op::FmvXW, 0),  &[Rd, Fs1]),
    ("fmv.s.x", with(Op::FmvWX, 0),  &[Fd, Rs1]),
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
    ("la",        Pseudo::La(Got::IfPositionIndependent)),
    ("lla",       Pseudo::La(Got::Never)),
    ("lga",       Pseudo::La(Got::Always)),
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
    ("unimp",     Pseudo::Unimplemented { is_compressed: false }),
    ("c.unimp",   Pseudo::Unimplemented { is_compressed: true }),
    ("sext.b",    Pseudo::Extend { bits: 8, is_signed: true }),
    ("sext.h",    Pseudo::Extend { bits: 16, is_signed: true }),
    ("zext.h",    Pseudo::Extend { bits: 16, is_signed: false }),
    ("zext.w",    Pseudo::Extend { bits: 32, is_signed: false }),
    ("fscsr",     Pseudo::SwapCsr(Op::Csrrw, Csr::FCSR)),
    ("fssr",      Pseudo::SwapCsr(Op::Csrrw, Csr::FCSR)),
    ("fsrm",      Pseudo::SwapCsr(Op::Csrrw, Csr::FRM)),
    ("fsrmi",     Pseudo::SwapCsr(Op::Csrrwi, Csr::FRM)),
    ("fsflags",   Pseudo::SwapCsr(Op::Csrrw, Csr::FFLAGS)),
    ("fsflagsi",  Pseudo::SwapCsr(Op::Csrrwi, Csr::FFLAGS)),
    ("seq",       Pseudo::SetIfEqual(true)),
    ("sne",       Pseudo::SetIfEqual(false)),
    ("sge",       Pseudo::SetUnlessLess { op: Op::Slt, is_swapped: false }),
    ("sgeu",      Pseudo::SetUnlessLess { op: Op::Sltu, is_swapped: false }),
    ("sle",       Pseudo::SetUnlessLess { op: Op::Slt, is_swapped: true }),
    ("sleu",      Pseudo::SetUnlessLess { op: Op::Sltu, is_swapped: true }),
];

/// The names of the injections of a sign whose two sources are one register.
pub(crate) const FLOAT_MOVES: &[(&str, Op)] = &[
    ("fmv.s", Op::FsgnjS),
    ("fneg.s", Op::FsgnjnS),
    ("fabs.s", Op::FsgnjxS),
    ("fmv.d", Op::FsgnjD),
    ("fneg.d", Op::FsgnjnD),
    ("fabs.d", Op::FsgnjxD),
];

/// Each instruction on two registers, beside its twin on a register and a number.
pub(super) const IMMEDIATE_FORMS: &[(Op, Op)] = &[
    (Op::Add, Op::Addi),
    (Op::And, Op::Andi),
    (Op::Or, Op::Ori),
    (Op::Xor, Op::Xori),
    (Op::Slt, Op::Slti),
    (Op::Sltu, Op::Sltiu),
    (Op::Sll, Op::Slli),
    (Op::Srl, Op::Srli),
    (Op::Sra, Op::Srai),
    (Op::Addw, Op::Addiw),
    (Op::Sllw, Op::Slliw),
    (Op::Srlw, Op::Srliw),
    (Op::Sraw, Op::Sraiw),
    (Op::Ror, Op::Rori),
    (Op::Rorw, Op::Roriw),
    (Op::Bclr, Op::Bclri),
    (Op::Bext, Op::Bexti),
    (Op::Binv, Op::Binvi),
    (Op::Bset, Op::Bseti),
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

/// Every mnemonic, without an atomic instruction's suffixes. A later entry takes the place of an
/// earlier one.
pub(super) fn all() -> impl Iterator<Item = (&'static str, Form)> {
    let real = Op::ALL.iter().map(|&op| {
        let operands = op.operands().strip_prefix(&[Ordering]).unwrap_or(op.operands());
        (op.mnemonic(), Form::Single(Inst::new(op), operands))
    });
    let compressed = Compressed::ALL.iter().map(|&form| (form.mnemonic(), Form::Compressed(form)));
    let aliases = ALIASES
        .iter()
        .chain(SYNONYMS)
        .map(|&(name, inst, operands)| (name, Form::Single(inst, operands)));
    let float_moves = FLOAT_MOVES.iter().map(|&(name, op)| (name, Pseudo::FloatMove(op)));
    let pseudos = PSEUDOS.iter().copied().chain(float_moves);
    real.chain(compressed).chain(aliases).chain(pseudos.map(|(name, it)| (name, Form::Pseudo(it))))
}

/// What `word`, in any case, is the mnemonic of.
#[inline]
pub(crate) fn find(word: &[u8]) -> Option<Form> {
    static TABLE: LazyLock<FxHashMap<u128, Form>> = LazyLock::new(|| {
        let mut table = FxHashMap::with_capacity_and_hasher(512, FxBuildHasher);
        let mut add = |name: &str, form| table.extend(key(name.as_bytes()).zip(Some(form)));
        for (name, form) in all() {
            match form {
                Form::Single(inst, operands) if inst.op.immediate() == Some(Ordering) => {
                    for (imm, suffix) in (0..).zip(ORDERING_SUFFIXES) {
                        add(&[name, suffix].concat(), Form::Single(Inst { imm, ..inst }, operands));
                    }
                }
                _ => add(name, form),
            }
        }
        table
    });
    TABLE.get(&key(word)?).copied()
}

/// A short word as one number, which compares and hashes at once.
#[inline]
fn key(word: &[u8]) -> Option<u128> {
    let pack = || word.iter().fold(0, |key, byte| key << 8 | u128::from(byte.to_ascii_lowercase()));
    (word.len() <= size_of::<u128>()).then(pack)
}
