//! Every scalar operation on awkward values, in loops hot enough to be translated, against QEMU.

use std::fmt::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use fastrand::Rng;
use libtest_mimic::Failed;
use rvkit::asm::{assemble_str_at, link};
use rvkit::isa::float::{NAN_BOX, Precision, Rounding};
use rvkit::isa::testing::{awkward_double, awkward_single};
use rvkit::isa::{Class, Extension, Inst, Op, Operand, Reg, Xlen};
use rvkit::sim::system::{Capture, Options, Streams, System};
use rvkit::sim::{Engine, Image, Limits, Machine, Outcome};

use crate::support::{output, seeds};

/// How many values each table has, and how many turns the loop makes.
const VALUES: usize = 250;
const OPERATIONS: usize = 48;

const INTEGERS: [Reg; 3] = [Reg::A0, Reg::A1, Reg::A2];
const FLOATS: [Reg; 3] = [Reg::FA0, Reg::FA1, Reg::FA2];

pub fn agree_with_qemu(xlen: Xlen, qemu: &str) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("program");
    let (mut translated, mut retired) = (0, 0);
    for seed in seeds(0..24) {
        let (text, insts) = generate(&mut Rng::with_seed(seed), xlen);
        let elf =
            link(vec![assemble_str_at("test.s", &text, xlen).unwrap().into()], &Default::default());
        let image = Image::parse(elf.unwrap().elf)?;
        std::fs::write(&path, image.bytes())?;
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755))?;
        let expected = output(Command::new(qemu).arg(&path), b"")?.stdout;
        assert_eq!(expected.len(), 8 * OPERATIONS, "seed {seed}");
        for engine in [Engine::Interpret, Engine::Eager(2)] {
            let printed = Capture::default();
            let streams = Streams { stdout: Box::new(printed.clone()), ..Streams::null() };
            let mut machine =
                Machine::new(&image, System::new(Options::default(), streams))?.with_engine(engine);
            assert_eq!(machine.run(&Limits::default()), Outcome::Exited(0), "seed {seed}");
            let stats = machine.translation_stats();
            assert_eq!(stats.unexplained_faults, 0, "seed {seed}");
            if engine != Engine::Interpret {
                translated += stats.translated;
                retired += machine.cpu().retired;
            }
            let found = printed.take();
            for (inst, (found, expected)) in
                insts.iter().zip(found.chunks(8).zip(expected.chunks(8)))
            {
                assert_eq!(
                    found, expected,
                    "seed {seed}, {engine:?}: the results and flags of `{inst}`"
                );
            }
        }
    }
    let translates = Engine::CAN_TRANSLATE;
    assert!(!translates || 2 * translated > retired, "{translated} of {retired} ran translated");
    Ok(())
}

/// A program that prints, for each of the instructions given, a hash of its results and one of the
/// flags. `s0` steps through the tables of values, and `s1` points at the hashes.
fn generate(random: &mut Rng, xlen: Xlen) -> (String, Vec<Inst>) {
    let insts: Vec<_> = (0..OPERATIONS).map(|_| instruction(random, xlen)).collect();
    let [load, store] = if xlen == Xlen::Rv64 { ["ld", "sd"] } else { ["lw", "sw"] };
    let mut body = String::new();
    for (index, inst) in insts.iter().enumerate() {
        // An operand that is not loaded is whatever an earlier instruction left.
        for reg in inst.reads().iter().filter(|&reg| reg != Reg::S2) {
            let offset = 24 * random.usize(..80);
            let _ = match (inst.op.class(), random.u8(..40)) {
                (_, 0..6) => continue,
                (Class::Float(precision, operation), odds) if reg.is_float() => {
                    let is_single =
                        operation.source(precision).unwrap_or(precision) == Precision::Single;
                    writeln!(
                        body,
                        "fld {reg}, {}(s0)",
                        offset + 8 * usize::from(is_single || odds == 6)
                    )
                }
                _ => writeln!(body, "{load} {reg}, {}(s0)", offset + 16),
            };
        }
        let _ = writeln!(body, "{inst}");
        if random.u8(..8) == 0 {
            continue;
        }
        let keep = if inst.rd.is_float() { "fsd" } else { store };
        let _ = writeln!(
            body,
            "{keep} {}, 8(s2)\nlw t0, 8(s2)\nlw t1, 12(s2)\nsh3add t0, t1, t0",
            inst.rd
        );
        let _ = writeln!(body, "hash {}\nfsflags t0, zero\nhash {}", 8 * index, 8 * index + 4);
    }
    let mut values = String::new();
    for _ in 0..VALUES + 80 {
        let (double, single) =
            (awkward_double(random.u64(..)), NAN_BOX | awkward_single(random.u64(..)));
        let integer = [double, u64::MAX, 1 << 63, 1, random.u64(..)][random.usize(..5)] as i64
            >> random.u32(..64);
        let _ = writeln!(values, ".dword {double:#x}, {single:#x}, {integer}");
    }
    let compression = if random.bool() { "rvc" } else { "norvc" };
    let text = format!(
        ".option {compression}
        .macro hash offset
        lw t1, \\offset(s1); rori t2, t1, 7; add t0, t0, t2; xor t0, t0, t1; sw t0, \\offset(s1)
        .endm
        .globl _start
        _start: la s0, values; la s1, hashes; la s2, cell; li s3, {VALUES}; li s4, 5
        li a0, 0; li a1, 0; li a2, 0
        turn: remu t0, s3, s4; fsrm t0
        {body}
        addi s0, s0, 24; addi s3, s3, -1; bnez s3, turn
        li a0, 1; mv a1, s1; li a2, 8 * {OPERATIONS}; li a7, 64; ecall
        li a0, 0; li a7, 93; ecall
        .data
        .balign 8
        cell: .zero 16
        hashes: .zero 8 * {OPERATIONS}
        values: {values}"
    );
    (text, insts)
}

fn instruction(random: &mut Rng, xlen: Xlen) -> Inst {
    // QEMU 7 has no Zicond, its `ctzw` counts past 32, and its `sc` goes by the value in memory.
    let is_wanted = |op: &&Op| match op.class() {
        _ if !op.exists_at(xlen) || op.extension() == Extension::Zicond => false,
        _ if **op == Op::Ctzw => false,
        Class::Atomic => op.mnemonic().starts_with("amo"),
        class => {
            matches!(class, Class::Integer | Class::Multiply | Class::Divide | Class::Float(..))
        }
    };
    let ops: Vec<_> = Op::ALL.iter().filter(is_wanted).collect();
    let mut inst = Inst::new(*ops[random.usize(..ops.len())]);
    for operand in inst.op.operands() {
        let place = random.usize(..3);
        match operand {
            Operand::Rd => inst.rd = INTEGERS[place],
            Operand::Rs1 => inst.rs1 = INTEGERS[place],
            Operand::Rs2 => inst.rs2 = INTEGERS[place],
            Operand::Fd => inst.rd = FLOATS[place],
            Operand::Fs1 => inst.rs1 = FLOATS[place],
            Operand::Fs2 => inst.rs2 = FLOATS[place],
            Operand::Fs3 => inst.rs3 = FLOATS[place],
            Operand::BareAddress => inst.rs1 = Reg::S2,
            Operand::Rounding if random.bool() => inst.imm = Rounding::DYNAMIC,
            Operand::Rounding => inst.imm = random.i32(0..5),
            Operand::UnusedRounding => {}
            _ => {
                let (range, step) = operand.immediates_at(xlen).expect("the rest are immediates");
                inst.imm = random.i32(range) & -step;
            }
        }
    }
    inst
}
