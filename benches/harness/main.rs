//! Times `rvkit test` beside a shell loop over GNU as, ld, qemu-riscv32 and diff, and measures its
//! memory on a suite ten times the size.
//!
//! `cargo bench --bench harness`. It needs those tools and GNU time.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::{Result, fastest, succeed};

const CASES: usize = 1000;

const SHELL_LOOP: &str = r#"
for source in cases/*.s; do
    riscv64-unknown-elf-as -march=rv32im "$source" -o case.o &&
    riscv64-unknown-elf-ld -m elf32lriscv --no-relax case.o -o case &&
    qemu-riscv32 case | diff - "${source%.s}.out" || exit 1
done"#;

/// What a whole process took.
struct Cost {
    seconds: f64,
    cpu_seconds: f64,
    mebibytes: f64,
}

fn main() -> Result<()> {
    let rvkit = env!("CARGO_BIN_EXE_rvkit");
    let (small, large) = (tempfile::tempdir()?, tempfile::tempdir()?);
    write_cases(small.path(), CASES)?;
    write_cases(large.path(), 10 * CASES)?;

    let shell = measure(small.path(), &["sh", "-c", SHELL_LOOP])?;
    let ours = measure(small.path(), &[rvkit, "test", "cases"])?;
    let tenfold = measure(large.path(), &[rvkit, "test", "cases"])?;
    let rows = [
        ("shell loop", CASES, &shell),
        ("rvkit test", CASES, &ours),
        ("rvkit test", 10 * CASES, &tenfold),
    ];
    for (name, cases, Cost { seconds, cpu_seconds, mebibytes }) in rows {
        println!(
            "{name} {cases:6} cases {seconds:7.3} s {cpu_seconds:7.2} s of CPU {mebibytes:6.1} MiB"
        );
    }
    println!(
        "{:.0} times as fast, {:.0} by CPU time; ten times the cases take {:.2} times the memory",
        shell.seconds / ours.seconds,
        shell.cpu_seconds / ours.cpu_seconds,
        tenfold.mebibytes / ours.mebibytes,
    );
    Ok(())
}

/// Each case prints the sum of the numbers up to its own.
fn write_cases(root: &Path, count: usize) -> Result<()> {
    fs::create_dir(root.join("cases"))?;
    for index in 0..count {
        let last = 1 + index % 100;
        let path = root.join(format!("cases/sum_{index}.s"));
        fs::write(&path, format!(".equ LAST, {last}\n{}", include_str!("sum.s")))?;
        fs::write(path.with_extension("out"), format!("{}\n", last * (last + 1) / 2))?;
    }
    Ok(())
}

fn measure(folder: &Path, words: &[&str]) -> Result<Cost> {
    let mut time = Command::new("time");
    time.args(["-f", "%U %S %M", "-o", "cost"]).args(words).current_dir(folder);
    let (seconds, _) = fastest(1, || succeed(&mut time))?;
    let text = fs::read_to_string(folder.join("cost"))?;
    let figures: Vec<f64> = text.split_whitespace().flat_map(str::parse).collect();
    let [user, system, kibibytes] = figures.try_into().map_err(|_| text)?;
    Ok(Cost { seconds, cpu_seconds: user + system, mebibytes: kibibytes / 1024.0 })
}
