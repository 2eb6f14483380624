//! Times `rvkit build` beside GNU as and ld with relaxation off, as whole processes, both without
//! compression and with it.
//!
//! `cargo bench --bench asm [-- FILE.s...]` takes the given files, or else generated ones of a
//! hundred to a million lines.

#[path = "../support/mod.rs"]
mod support;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;
use support::{Result, arguments, fastest, stem, succeed};

const RUNS: usize = 3;
const FUNCTION_LINES: usize = 40;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut files: Vec<PathBuf> = arguments().map(PathBuf::from).collect();
    if files.is_empty() {
        for lines in [100, 10_000, 100_000, 1_000_000] {
            let path = folder.path().join(format!("{lines}-lines.s"));
            fs::write(&path, program(lines)?)?;
            files.push(path);
        }
    }
    let (object, executable) = (folder.path().join("a.o"), folder.path().join("a.out"));
    let time = |tool: &str, flags: &str, input: &Path, output: &Path| {
        let mut command = Command::new(tool);
        command.args(flags.split(' ')).arg(input).arg("-o").arg(output);
        fastest(RUNS, || succeed(&mut command)).map(|(seconds, _)| seconds * 1000.0)
    };
    println!("{:24}{:10}{:>12}{:>12}{:>8}", "file", "march", "rvkit ms", "as + ld ms", "ratio");
    for (file, march) in files.iter().flat_map(|file| [(file, "rv32im"), (file, "rv32imc")]) {
        let flags = [format!("build --march {march}"), format!("-march={march} -mno-relax")];
        let ours = time(env!("CARGO_BIN_EXE_rvkit"), &flags[0], file, &executable)?;
        let theirs = time("riscv64-unknown-elf-as", &flags[1], file, &object)?
            + time("riscv64-unknown-elf-ld", "-m elf32lriscv --no-relax", &object, &executable)?;
        println!("{:24}{march:10}{ours:>12.1}{theirs:>12.1}{:>8.1}", stem(file), theirs / ours);
    }
    Ok(())
}

/// About `lines` lines of functions that call each other, each with a table and a string.
fn program(lines: usize) -> Result<String> {
    let (mut rng, functions) = (Rng::with_seed(1), lines / FUNCTION_LINES);
    let mut text = ".globl _start\n_start: li a0, 0\n    li a7, 93\n    ecall\n".to_owned();
    for function in 0..functions {
        writeln!(text, "    .text\nfunction_{function}:")?;
        for _ in 0..FUNCTION_LINES - 6 {
            let [a, b] = [rng.u32(..8), rng.u32(..7)];
            match rng.u32(..10) {
                0 => writeln!(text, "    call function_{}", rng.usize(..functions)),
                1 => writeln!(text, "    la   a{a}, table_{}", rng.usize(..functions)),
                2 => writeln!(text, "    li   a{a}, {:#x}", rng.u32(..)),
                3 => writeln!(text, "    bltu a{a}, t{b}, .Lend_{function}  # leave early"),
                4 | 5 => writeln!(text, "    lw   a{a}, {}(sp)", b * 4),
                6 | 7 => writeln!(text, "    addi a{a}, t{b}, {}", rng.i32(-2048..2048)),
                _ => writeln!(text, "    xor  a{a}, a{a}, t{b}"),
            }?;
        }
        writeln!(text, ".Lend_{function}: ret\n    .data")?;
        writeln!(
            text,
            "table_{function}: .word function_{function}, 1, 2\n    .string \"number {function}\""
        )?;
    }
    Ok(text)
}
