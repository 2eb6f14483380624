//! Seeded source that covers the instruction table.

use std::fmt::{Display, Write};

use fastrand::Rng;
use rvkit::isa::{Arch, Class, Compressed, Extension, Inst, Op, Operand, Reg, Xlen};

const HEADER: &str = ".globl _start\n.text\n_start:\n";

/// Pseudo-instructions and other spellings, one to a `;`. `R` is a register and `F` a
/// floating-point one, `N` any value of a register, `I` an immediate, `U` five bits and `L` a
/// label.
const SPELLINGS: &str = "nop; ret; unimp; li R, N; li R, I; mv R, R; move R, R; not R, R; neg R, R;
    seqz R, R; snez R, R; sltz R, R; sgtz R, R; sgt R, R, R; sgtu R, R, R; sext.b R, R; sext.h R, R;
    zext.b R, R; zext.h R, R; beqz R, L; bnez R, L; blez R, L; bgez R, L; bltz R, L; bgtz R, L;
    bgt R, R, L; ble R, R, L; bgtu R, R, L; bleu R, R, L; j L; jal L; jr R; jalr R; jr R, I;
    jalr R, R; call L; tail L; la R, L; lw R, L; sb R, L, R; lw R, (R); lw R, %lo(I)(R); rdcycle R;
    rdinstret R; csrr R, mepc; csrw mtvec, R; csrs mie, R; csrc mstatus, R; csrwi mscratch, U;
    csrsi mip, U; csrci satp, U; add R, R, I; and R, R, I; sra R, R, U; sll R, R, U; scall; sbreak";

/// Those that need an extension, or one width.
const FURTHER_SPELLINGS: &[(Extension, Option<Xlen>, &str)] = &[
    (Extension::I, Some(Xlen::Rv32), "rdtimeh R; li R, 0xffffffff; andi R, R, 0xfffffff0"),
    (
        Extension::I,
        Some(Xlen::Rv64),
        "negw R, R; sext.w R, R; zext.w R, R; addw R, R, I; sllw R, R, U; sraw R, R, U; ld R, L;
        sd R, L, R",
    ),
    (
        Extension::D,
        None,
        "fmv.s F, F; fneg.s F, F; fabs.s F, F; fmv.d F, F; fneg.d F, F; fabs.d F, F; fgt.s R, F, F;
        fge.s R, F, F; fgt.d R, F, F; fge.d R, F, F; fmv.x.s R, F; fmv.s.x F, R; flw F, L, R;
        fsd F, L, R; frcsr R; frsr R; fscsr R; fssr R, R; frrm R; fsrm R; fsrm R, R; fsrmi U;
        fsrmi R, U; frflags R; fsflags R; fsflags R, R; fsflagsi U; fsflagsi R, U;
        .insn r4 MADD, 1, 1, F, F, F, F; .insn i LOAD_FP, 2, F, I(R)",
    ),
    (Extension::A, None, "amoadd.w R, R, 0(R)"),
    (Extension::Zbb, None, "ror R, R, U"),
    (Extension::Zbs, None, "bset R, R, U; bclr R, R, U; binv R, R, U; bext R, R, U"),
    (
        Extension::C,
        None,
        "c.unimp; .insn 0x4501; .insn 2, 0x8082; .insn cr C2, 9, R, R; .insn ci C1, 0, R, -U;
        .insn ciw 0, 0, a1, U; .insn css 2, 6, R, U; .insn cl 0, 2, a0, U(a1);
        .insn cs 0, 5, fa0, U(s1); .insn ca 1, 0x23, 3, a2, a3; 1: .insn cb 1, 6, a4, 1b;
        .insn cj 1, 5, 1b",
    ),
];

/// Writes operands that are often what a compressed form needs, and sometimes just miss it.
struct Writer {
    rng: Rng,
    xlen: Xlen,
    text: String,
    labels: usize,
    last_register: u32,
}

/// Each instruction of `arch`, each compressed form and each other spelling `rounds` times, with
/// random operands.
pub fn instructions(seed: u64, rounds: usize, arch: Arch) -> String {
    let (rng, text, xlen) = (Rng::with_seed(seed), HEADER.to_owned(), arch.xlen);
    let mut out = Writer { rng, xlen, text, labels: 0, last_register: 0 };
    let has = |op: Op| op.exists_at(xlen) && arch.has(op.extension());
    let further = FURTHER_SPELLINGS.iter().filter_map(|&(extension, only, text)| {
        (arch.has(extension) && only.is_none_or(|only| only == xlen)).then_some(text)
    });
    let spellings: Vec<&str> = further.chain([SPELLINGS]).flat_map(|it| it.split(';')).collect();
    let forms = Compressed::ALL.iter().filter(|form| form.exists_at(xlen) && has(form.op()));
    let forms: Vec<_> = forms.filter(|_| arch.has(Extension::C)).collect();
    for _ in 0..rounds {
        for op in Op::ALL.iter().copied().filter(|&op| has(op)) {
            let inst = out.any(op);
            out.instruction(inst.mnemonic(), inst, inst.written_operands());
        }
        for &&form in &forms {
            let inst = out.compressed(form);
            out.instruction(form.mnemonic(), inst, form.operands().iter().copied());
            out.instruction(inst.mnemonic(), inst, inst.written_operands());
            let near_miss = out.disturb(inst);
            out.instruction(inst.mnemonic(), near_miss, inst.written_operands());
        }
        spellings.iter().for_each(|pattern| out.spelling(pattern.trim()));
    }
    (0..REACH).for_each(|_| out.end_line());
    out.text
}

/// The most lines that a target lies away: far enough to lengthen a branch.
const REACH: usize = 2048;

impl Writer {
    /// One that GNU as accepts: it has no empty fence set, no vector destination that is the mask,
    /// and no rounding mode on an exact conversion.
    fn any(&mut self, op: Op) -> Inst {
        let varied = op.operands().iter().filter(|&&operand| operand != Operand::UnusedRounding);
        let mask = varied.fold(0, |mask, operand| mask | operand.mask());
        let is_accepted = |inst: &Inst| match op.class() {
            Class::Fence => op != Op::Fence || inst.imm & 0xf != 0 && inst.imm >> 4 != 0,
            Class::Vector(_) => inst.rd != Reg::V0,
            _ => true,
        };
        let words = std::iter::repeat_with(|| Inst::new(op).encode() | self.rng.u32(..) & mask);
        words.filter_map(|word| Inst::decode_at(word, self.xlen)).find(is_accepted).unwrap()
    }

    /// GNU as has other names for the shifts by zero.
    fn compressed(&mut self, form: Compressed) -> Inst {
        if form.operands().is_empty() {
            return form.template();
        }
        let is_shift = form.op().immediate() == Some(Operand::Shamt);
        let is_it = |inst: &Inst| inst.compressed == Some(form) && !(is_shift && inst.imm == 0);
        let halves = std::iter::repeat_with(|| self.rng.u32(..0x1_0000) & !3 | self.rng.u32(..3));
        halves.filter_map(|half| Inst::decode_at(half, self.xlen)).find(is_it).unwrap()
    }

    /// `inst` with one thing changed.
    fn disturb(&mut self, mut inst: Inst) -> Inst {
        let (number, other) = (self.register(), self.immediate());
        match self.rng.u32(..5) {
            0 => inst.rd = Reg::of(inst.rd.class(), number),
            1 => inst.rs1 = Reg::new(number),
            2 if inst.op.class() == Class::Integer => (inst.rs1, inst.rs2) = (inst.rs2, inst.rs1),
            _ if inst.op.immediate().is_some_and(|operand| operand.fits(other)) => inst.imm = other,
            _ => inst.rs2 = Reg::of(inst.rs2.class(), number),
        }
        inst
    }

    fn register(&mut self) -> u32 {
        let choices = [0, 1, 2, self.rng.u32(8..16), self.rng.u32(..32), self.last_register];
        self.last_register = choices[self.rng.usize(..8).min(5)];
        self.last_register
    }

    fn immediate(&mut self) -> i32 {
        (self.rng.i32(-2048..2048) >> self.rng.u32(..12)) & -1 << self.rng.u32(..5)
    }

    fn label(&mut self) -> String {
        let distance = self.rng.usize(..REACH) >> self.rng.u32(..8);
        let before = self.labels.saturating_sub(distance);
        format!("line{}", if self.rng.bool() { before } else { self.labels + distance })
    }

    fn instruction(
        &mut self,
        mnemonic: impl Display,
        inst: Inst,
        operands: impl Iterator<Item = Operand>,
    ) {
        let show = |operand| match operand {
            Operand::BranchTarget | Operand::JumpTarget => self.label(),
            _ => inst.operand(operand).to_string(),
        };
        let operands = operands.map(show).collect::<Vec<_>>().join(", ");
        write!(self.text, "{mnemonic} {operands}").unwrap();
        self.end_line();
    }

    fn spelling(&mut self, pattern: &str) {
        for word in pattern.split_inclusive([' ', ',', '(', ')', '-']) {
            let (name, rest) = word.split_at(word.trim_end_matches([' ', ',', '(', ')']).len());
            let value = match name {
                "R" if self.rng.bool() => format!("x{}", self.register()),
                "R" => Reg::new(self.register()).to_string(),
                "F" => format!("f{}", self.register()),
                "N" => {
                    let bits = self.rng.i64(..) >> self.rng.u32(..64) << (self.rng.u32(..4) * 12);
                    self.xlen.signed(bits as u64).to_string()
                }
                "I" => self.immediate().to_string(),
                "U" => self.rng.u32(..32).to_string(),
                "L" => self.label(),
                _ => name.to_owned(),
            };
            write!(self.text, "{value}{rest}").unwrap();
        }
        self.end_line();
    }

    /// Each line ends in a label, which the lines round it may name.
    fn end_line(&mut self) {
        writeln!(self.text, "\nline{}:", self.labels).unwrap();
        self.labels += 1;
    }
}

/// Text of `count` arbitrary words, many of them instructions, and data with labels at odd places.
pub fn words(seed: u64, count: usize) -> String {
    let (mut rng, mut text) = (Rng::with_seed(seed), HEADER.to_owned());
    for _ in 0..count {
        writeln!(text, ".word {:#x}", rng.u32(..) | rng.u32(..4)).unwrap();
    }
    text.push_str(".insn 0xeca1100b\necall\n.byte 1\nodd: .byte 2\n.data\n");
    for index in 0..count / 10 {
        let byte = [0, b'a', b'"', rng.u8(..)][rng.usize(..4)];
        writeln!(text, "\"datum {index}\": .fill {}, 1, {byte}", rng.u32(..20)).unwrap();
    }
    text
}
