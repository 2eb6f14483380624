//! Random programs that raise every kind of exception, in both modes, against Spike's commit log.

use std::fs;
use std::process::Command;

use libtest_mimic::Failed;

use crate::support::{GCC, output, rvkit, stdout};

/// The handler reads all that a trap sets, and skips the instruction. `ebreak` asks it for machine
/// mode.
const FRAME: &str = "
    .option norvc
    .globl _start, tohost, fromhost
_start:
    la t0, handler
    csrw mtvec, t0
    csrw mscratch, zero
    la s0, data
    li a0, 1
    li a1, -2
    li a2, 3
    srli t0, s0, 2
    csrw pmpaddr0, t0
    addi t0, t0, 4
    csrw pmpaddr1, t0
    li t0, -1
    csrw pmpaddr2, t0
    li t0, 0x1f0b00
    csrw pmpcfg0, t0
    BODY
    ebreak
    la t0, tohost
    li t1, 1
    sw t1, 0(t0)
1:  j 1b
handler:
    csrr t3, mcause
    csrr t4, mtval
    csrr t4, mstatus
    csrr t4, mepc
    addi t3, t3, -1
    bnez t3, 1f
    addi t4, ra, -4
1:  addi t4, t4, 4
    csrw mepc, t4
    addi t3, t3, -2
    bnez t3, 2f
    li t3, 0x1800
    csrs mstatus, t3
2:  mret
    .data
    .balign 64
data: .zero 64
    .balign 4096
tohost: .dword 0
    .size tohost, 8
fromhost: .dword 0
    .size fromhost, 8
";

fn program(random: &mut fastrand::Rng) -> String {
    let statement = |_| {
        let [rd, rs] = [(); 2].map(|()| ["a0", "a1", "a2"][random.usize(..3)]);
        let offset = 4 * random.u8(..8);
        match random.u8(..16) {
            0 => "ecall".to_owned(),
            1 => "ebreak".to_owned(),
            2 => format!(".word {:#x}", random.u32(..) | 0x7f),
            3 => format!("lw {rd}, {}(zero)", 0x100 + u32::from(offset)),
            4 => format!("sb {rs}, {}(zero)", 0x100 + u32::from(offset)),
            5 => format!("addi t0, s0, {}\namoadd.w {rd}, {rs}, (t0)", offset + random.u8(..2)),
            6 => "li t0, 0x400\njalr t0".to_owned(),
            7 => format!("csrrw {rd}, mscratch, {rs}"),
            8 => format!("csrr{} {rd}, mhartid, {rs}", ["s", "w"][random.usize(..2)]),
            // In user mode each privileged instruction of this traps, and is skipped.
            9 => "la t0, 1f\ncsrw mepc, t0\nli t0, 0x1800\ncsrc mstatus, t0\nmret\n1:".to_owned(),
            // Any rights for the data's first 16 bytes, and all for the rest of memory.
            10 => format!(
                "li t0, {:#x}\ncsrw pmpcfg0, t0",
                0x1f_08_00 | [0, 1, 3][random.usize(..3)] << 8
            ),
            11 => format!("lw {rd}, {offset}(s0)"),
            12 => format!("sw {rs}, {offset}(s0)"),
            13 => format!("fmv.x.w {rd}, f0"),
            _ => format!("xori {rd}, {rs}, {}", random.i8(..)),
        }
    };
    FRAME.replace("BODY", &Vec::from_iter((0..300).map(statement)).join("\n"))
}

/// A log's lines from the program's entry, without the writes to CSRs that only Spike shows.
fn steps(log: &str) -> Vec<String> {
    let without_csrs = |line: &str| {
        let (mut kept, mut words) = (Vec::new(), line.split_whitespace());
        while let Some(word) = words.next() {
            match word.starts_with('c') && word.contains('_') {
                true => _ = words.next(),
                false => kept.push(word),
            }
        }
        kept.join(" ")
    };
    log.lines().skip_while(|line| !line.contains("80000000 (")).map(without_csrs).collect()
}

pub fn agree_with_spike() -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let [source, elf, ours, theirs] =
        ["a.s", "a.elf", "ours", "theirs"].map(|name| folder.path().join(name));
    for seed in 0..16 {
        let (isa, abi) = [("rv32gc", "ilp32"), ("rv64gc", "lp64")][seed as usize % 2];
        fs::write(&source, program(&mut fastrand::Rng::with_seed(seed)))?;
        let mut gcc = Command::new(GCC);
        gcc.args([format!("-march={isa}"), format!("-mabi={abi}")]);
        gcc.args(["-nostdlib", "-Wl,-n,-Ttext=0x80000000,--no-relax"]);
        stdout(gcc.arg(&source).arg("-o").arg(&elf))?;
        stdout(rvkit(["run", "--trace"]).arg(&ours).arg(&elf))?;
        let options = [format!("--isa={isa}"), format!("--log={}", theirs.display())];
        output(
            Command::new("spike").args(["--priv=mu", "--log-commits"]).args(options).arg(&elf),
            b"",
        )?;
        let [ours, theirs] = [&ours, &theirs].map(fs::read_to_string);
        let (ours, theirs) = (steps(&ours?), steps(&theirs?));
        // Both spin for a while after the exit, Spike for longer.
        assert!(ours.len() > 1000 && theirs.len() >= ours.len(), "seed {seed}");
        ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "seed {seed}"));
    }
    Ok(())
}
