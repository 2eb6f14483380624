//! Times `rvkit test` beside a shell loop over GNU as, ld, qemu-riscv32 and diff, and measures its
//! memory on a suite ten times the size. Then times grading a class of compilers beside running
//! those compilers alone.
//!
//! `cargo bench --bench harness`. It needs those tools, Python and GNU time.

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

/// The number of students, and of the tests that each one's compiler is given.
const CLASS: usize = 100;

/// Python starts faster with these flags, which leaves rvkit less time to hide in.
const COMPILER: &str = "python3 -IS {submission}";

const COMPILERS_ALONE: &str = r#"
for student in class/*; do for source in sums/*.calc; do echo "$student $source"; done; done |
    xargs -P "$(nproc)" -n 200 sh -c 'while [ $1 ]; do python3 -IS $1 <$2 >/dev/null; shift 2; done' sh"#;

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
    grade_compilers(rvkit, small.path())
}

fn grade_compilers(rvkit: &str, root: &Path) -> Result<()> {
    let compiler = include_str!("../../examples/compilers/class/bob/compile.py");
    ["class", "sums"].iter().try_for_each(|folder| fs::create_dir(root.join(folder)))?;
    for index in 0..CLASS {
        fs::write(root.join(format!("class/{index}.py")), compiler)?;
        fs::write(root.join(format!("sums/{index}.calc")), "0".to_owned() + &" 1 +".repeat(index))?;
        fs::write(root.join(format!("sums/{index}.status")), index.to_string())?;
    }
    let alone = measure(root, &["sh", "-c", COMPILERS_ALONE])?;
    let graded =
        measure(root, &[rvkit, "test", "sums", "--submissions", "class", "--compiler", COMPILER])?;
    println!(
        "{CLASS} compilers on {CLASS} tests: {:.1} s alone, {:.1} s graded; {:.3} times the CPU time",
        alone.seconds,
        graded.seconds,
        graded.cpu_seconds / alone.cpu_seconds,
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
