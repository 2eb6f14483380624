//! Seeded random vector programs, on rvkit and on QEMU.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use fastrand::Rng;
use libtest_mimic::Failed;
use rvkit_isa::vector::Shape;
use rvkit_isa::{Inst, Op, Operand, Reg};

use crate::support::{QEMU, output, rvkit, seeds, stdout};

/// Room for every register at the widest VLEN that is tried.
const DATA_WORDS: usize = 32 * 512 / 32;
const SCALARS: [Reg; 6] = [Reg::ZERO, Reg::T1, Reg::T2, Reg::A3, Reg::A4, Reg::A5];

pub fn agree_with_qemu() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let [source, elf] = ["a.s", "a.elf"].map(|name| folder.path().join(name));
    for seed in seeds(0..24) {
        fs::write(&source, generate(seed))?;
        stdout(rvkit(["build", "--march", "rv32im_zve32x"]).arg(&source).arg("-o").arg(&elf))?;
        let vlen = ["128", "256", "512"][seed as usize % 3];
        let cpu = format!("rv32,v=true,vext_spec=v1.0,vlen={vlen}");
        let expected = output(Command::new(QEMU).args(["-cpu", &cpu]).arg(&elf), b"")?;
        let found = output(rvkit(["run", "--vlen", vlen]).arg(&elf), b"")?;
        assert!(
            expected.status.success() && expected.stdout.len() == 8 * DATA_WORDS,
            "seed {seed}"
        );
        assert!(found == expected, "seed {seed}: {}", String::from_utf8_lossy(&found.stderr));
    }
    Ok(())
}

/// A program that prints its data and then its vector registers. One in four loops for long enough
/// to be translated.
fn generate(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut text = String::from(".data\ndata:\n");
    for _ in 0..DATA_WORDS {
        writeln!(text, ".word {}", value(&mut random)).unwrap();
    }
    let turns = if seed.is_multiple_of(4) { 2000 } else { 1 };
    writeln!(text, "saved: .zero {}\n.text\n.globl _start\n_start: li s1, {turns}", 4 * DATA_WORDS)
        .unwrap();
    text += &move_all_registers("vle32.v", "data");
    text += "turn:\n";
    for _ in 0..8 {
        let group = 1 << random.u32(0..4);
        for reg in &SCALARS[1..] {
            writeln!(text, "li {reg}, {}", value(&mut random)).unwrap();
        }
        writeln!(
            text,
            "la a1, data + {}\nli a2, {}",
            4 * random.u32(..128),
            random.u32(..40 * group)
        )
        .unwrap();
        match random.u8(..4) {
            0 => writeln!(text, "vsetivli t1, {}, e32, m{group}, tu, mu", random.u8(..32)),
            1 => writeln!(text, "vsetvli t1, zero, e32, m{group}, ta, ma"),
            _ => writeln!(text, "vsetvli t1, a2, e32, m{group}, tu, mu"),
        }
        .unwrap();
        for _ in 0..12 {
            writeln!(text, "{}", instruction(&mut random, group)).unwrap();
        }
        text += "add t1, t1, t2\nxor t1, t1, a3\nadd t1, t1, a4\nxor t1, t1, a5\nsw t1, 0(a1)\n";
    }
    text += "addi s1, s1, -1\nbnez s1, turn\n";
    text += &move_all_registers("vse32.v", "saved");
    text + &format!(
        "li a0, 1\nla a1, data\nli a2, {}\nli a7, 64\necall\nli a0, 0\nli a7, 93\necall\n",
        8 * DATA_WORDS
    )
}

fn move_all_registers(mnemonic: &str, label: &str) -> String {
    let groups = [0, 8, 16, 24].map(|first| format!("{mnemonic} v{first}, (a1)\nadd a1, a1, t1\n"));
    format!(
        "la a1, {label}\nvsetvli t1, zero, e32, m8, tu, mu\nslli t1, t1, 2\n{}",
        groups.concat()
    )
}

/// Any vector instruction but `vsetvli`, with registers that suit groups of `group`.
fn instruction(random: &mut Rng, group: u32) -> Inst {
    let is_wanted = |op: &&Op| op.vector_shape().is_some_and(|shape| shape != Shape::SetLength);
    let ops: Vec<_> = Op::ALL.iter().filter(is_wanted).collect();
    let mut inst = Inst::new(*ops[random.usize(..ops.len())]);
    let reads_mask = inst.op.operands().contains(&Operand::V0);
    for &operand in inst.op.operands() {
        let vector = Reg::new(group * random.u32(reads_mask.into()..32 / group));
        let scalar = SCALARS[random.usize(..SCALARS.len())];
        match (operand, operand.immediates()) {
            (Operand::Vd, _) if inst.op.vector_shape() == Some(Shape::Compare) && random.bool() => {
            }
            (Operand::Vd, _) => inst.rd = vector,
            (Operand::Vs1, _) => inst.rs1 = vector,
            (Operand::Vs2, _) => inst.rs2 = vector,
            (Operand::Rd, _) => inst.rd = scalar,
            (Operand::Rs1, _) => inst.rs1 = scalar,
            (Operand::BareAddress, _) => inst.rs1 = Reg::A1,
            (_, Some((range, _))) => inst.imm = random.i32(range),
            _ => {}
        }
    }
    inst
}

fn value(random: &mut Rng) -> i32 {
    match random.u8(..4) {
        0 => [0, -1, i32::MIN, i32::MAX][random.usize(..4)],
        1 => random.i32(-8..8),
        _ => random.i32(..),
    }
}
