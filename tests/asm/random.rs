//! Seeded source that covers the instruction table.

use std::fmt::Write;

use fastrand::Rng;
use rvkit::isa::{Class, Inst, Op, Reg};

const HEADER: &str = ".globl _start\n.text\n_start:\n";

/// Pseudo-instructions, in which `R` is a register, `N` a word, `U` five bits and `L` a label.
const PSEUDOS: &[&str] = &[
    "nop",
    "ret",
    "li R, N",
    "mv R, R",
    "move R, R",
    "not R, R",
    "neg R, R",
    "seqz R, R",
    "snez R, R",
    "sltz R, R",
    "sgtz R, R",
    "sgt R, R, R",
    "sgtu R, R, R",
    "sext.b R, R",
    "sext.h R, R",
    "zext.b R, R",
    "zext.h R, R",
    "beqz R, L",
    "bnez R, L",
    "blez R, L",
    "bgez R, L",
    "bltz R, L",
    "bgtz R, L",
    "bgt R, R, L",
    "ble R, R, L",
    "bgtu R, R, L",
    "bleu R, R, L",
    "j L",
    "jal L",
    "jr R",
    "jalr R",
    "call L",
    "tail L",
    "la R, L",
    "lw R, L",
    "sb R, L, R",
    "rdcycle R",
    "rdtimeh R",
    "rdinstret R",
    "csrr R, mepc",
    "csrw mtvec, R",
    "csrs mie, R",
    "csrc mstatus, R",
    "csrwi mscratch, U",
    "csrsi mip, U",
    "csrci satp, U",
    "and R, R, U",
    "sra R, R, U",
    "scall",
    "sbreak",
];

/// Each instruction and pseudo-instruction `rounds` times, with random operands.
pub fn instructions(seed: u64, rounds: usize) -> String {
    let (mut rng, mut text) = (Rng::with_seed(seed), HEADER.to_owned());
    for round in 0..rounds {
        writeln!(text, "label{round}:").unwrap();
        for &op in Op::ALL.iter().filter(|&&op| op != Op::TeachingEcall && op.is_assembled()) {
            let line = instruction(&mut rng, op).to_string();
            match line.rsplit_once(" .") {
                Some((start, _)) => writeln!(text, "{start} label{}", rng.usize(..rounds)),
                None => writeln!(text, "{line}"),
            }
            .unwrap();
        }
        for pattern in PSEUDOS {
            for character in pattern.chars() {
                match character {
                    'R' if rng.bool() => write!(text, "x{}", rng.u32(..32)),
                    'R' => write!(text, "{}", Reg::new(rng.u32(..))),
                    'N' => write!(text, "{}", rng.i32(..) >> rng.u32(..32) << (rng.u32(..2) * 12)),
                    'U' => write!(text, "{}", rng.u32(..32)),
                    'L' => write!(text, "label{}", rng.usize(..rounds)),
                    _ => text.write_char(character),
                }
                .unwrap();
            }
            text.push('\n');
        }
    }
    text
}

/// One that GNU as accepts: it has no empty fence set, and no vector destination that is the mask.
fn instruction(rng: &mut Rng, op: Op) -> Inst {
    let mask = op.operands().iter().fold(0, |mask, operand| mask | operand.mask());
    let is_accepted = |inst: &Inst| match op.class() {
        Class::Fence => op != Op::Fence || inst.imm & 0xf != 0 && inst.imm >> 4 != 0,
        Class::Vector(_) => inst.rd != Reg::ZERO,
        _ => true,
    };
    let candidates =
        std::iter::repeat_with(|| Inst::decode(Inst::new(op).encode() | rng.u32(..) & mask));
    candidates.flatten().find(is_accepted).unwrap()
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
