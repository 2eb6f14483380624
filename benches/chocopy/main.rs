//! ChocoPy beside its peers, as whole processes.
//!
//! `cargo bench --bench chocopy -- [run] [compile] [scale] [FOLDER]`
//!
//! - `run`: each program of the folder, on its `.in` file, beside CPython.
//! - `compile`: each program that has a `.c` twin, built to an ELF beside `gcc -O2`.
//! - `scale`: the time to build large programs, beside a tenth of each.

#[path = "../support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use support::{Result, fastest, stem, succeed};

const GCC: &str = "riscv64-unknown-elf-gcc";

fn main() -> Result<()> {
    let (parts, folders): (Vec<_>, Vec<_>) =
        support::arguments().partition(|word| ["run", "compile", "scale"].contains(&word.as_str()));
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/chocopy/programs");
    let programs = support::files_in(&folders.first().map_or(own, PathBuf::from), "py")?;

    let scratch = tempfile::tempdir()?;
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|word| word == part);
    if wanted("run") {
        run(&programs)?;
    }
    if wanted("compile") {
        compile(&programs, &scratch.path().join("out"))?;
    }
    if wanted("scale") {
        scale(scratch.path())?;
    }
    Ok(())
}

fn run(programs: &[PathBuf]) -> Result<()> {
    let mut table = Table::new("run", "rvkit", "CPython");
    for program in programs {
        let input = Some(program.with_extension("in")).filter(|input| input.exists());
        let (ours, output) = best_of(3, rvkit("run", program), input.as_deref())?;
        let mut python = Command::new("python3");
        python.arg(program);
        let (theirs, expected) = best_of(1, python, input.as_deref())?;
        if output != expected {
            return Err(format!("{} prints something else on CPython", program.display()).into());
        }
        table.row(&stem(program), ours, theirs);
    }
    table.finish();
    Ok(())
}

fn compile(programs: &[PathBuf], output: &Path) -> Result<()> {
    let mut table = Table::new("compile", "rvkit", "gcc -O2");
    for program in programs.iter().filter(|program| program.with_extension("c").exists()) {
        let mut gcc = Command::new(GCC);
        gcc.args(["-march=rv32im", "-mabi=ilp32", "-O2", "-ffreestanding", "-nostdlib"]);
        gcc.arg(program.with_extension("c")).arg("-o").arg(output);
        table.row(&stem(program), build_time(20, program, output)?, best_of(5, gcc, None)?.0);
    }
    table.finish();
    Ok(())
}

fn scale(scratch: &Path) -> Result<()> {
    let (program, output) = (scratch.join("large.py"), scratch.join("out"));
    let time = |text: String| {
        fs::write(&program, text)?;
        build_time(3, &program, &output)
    };
    let mut table = Table::new("scale", "a tenth", "whole");
    table.row("100,000 lines", time(generate(1000, 1))?, time(generate(10_000, 1))?);
    table.row("10,000 in one", time(generate(1, 166))?, time(generate(1, 1666))?);
    Ok(())
}

/// A program of functions that have four lines, and six more for each stanza.
fn generate(functions: usize, stanzas: usize) -> String {
    let stanza = |n: usize| {
        format!(
            "    if items[(x + {n}) % len(items)] > x:\n        x = x * 3 + {n}\n    \
             while x > {}:\n        x = x // 2 - 1\n    \
             items[{n} % len(items)] = x\n    print(text[x % len(text)] + text)\n",
            n + 100
        )
    };
    let function = |f: usize| {
        let body: String = (f..f + stanzas).map(stanza).collect();
        format!("def f{f}(x: int, items: [int], text: str) -> int:\n{body}    return x\n\n")
    };
    let call = |f| format!("x = f{f}(x, items, text) + f{}(x, items, text)\n", f / 2);
    let globals =
        "x: int = 0\nitems: [int] = None\ntext: str = \"\"\ntext = input()\nitems = [1, 2]\n";
    (0..functions).map(function).chain([globals.into()]).chain((0..functions).map(call)).collect()
}

fn build_time(runs: usize, program: &Path, output: &Path) -> Result<f64> {
    let mut build = rvkit("build", program);
    build.arg("-O2").arg("-o").arg(output);
    Ok(best_of(runs, build, None)?.0)
}

fn rvkit(verb: &str, program: &Path) -> Command {
    support::rvkit([verb.as_ref(), program.as_os_str()])
}

/// The least time in seconds that `command` takes on `input`, and what it prints.
fn best_of(runs: usize, mut command: Command, input: Option<&Path>) -> Result<(f64, Vec<u8>)> {
    fastest(runs, || {
        succeed(
            command.stdin(input.map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from)),
        )
    })
}

/// Pairs of times, printed as they come with the second's ratio to the first.
struct Table {
    ratios: Vec<f64>,
}

impl Table {
    fn new(title: &str, first: &str, second: &str) -> Table {
        println!("\n{title:<16}{first:>14}{second:>14}{:>8}", "ratio");
        Table { ratios: Vec::new() }
    }

    fn row(&mut self, name: &str, first: f64, second: f64) {
        println!(
            "{name:<16}{:>11.1} ms{:>11.1} ms{:>8.1}",
            first * 1e3,
            second * 1e3,
            second / first
        );
        self.ratios.push(second / first);
    }

    fn finish(self) {
        if !self.ratios.is_empty() {
            println!("{:<44}{:>8.1}", "geometric mean", support::geometric_mean(&self.ratios));
        }
    }
}
