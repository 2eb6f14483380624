//! ChocoPy beside its peers, as whole processes.
//!
//! `cargo bench --bench chocopy -- [run] [code] [compile] [scale] [FOLDER]`
//!
//! - `run`: each program of the folder, on its `.in` file, beside CPython.
//! - `code`: the instructions that each program executes, beside its `.c` twin under `gcc -O2`.
//! - `compile`: each program that has a twin, built to an ELF beside `gcc -O2`.
//! - `scale`: the processor time and the memory to build generated programs, beside a tenth of
//!   each. It needs GNU time.

mod shapes;
#[path = "../support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use support::{Result, fastest, stem, succeed};

const GCC: &str = "riscv64-unknown-elf-gcc";

fn main() -> Result<()> {
    let (parts, folders): (Vec<_>, Vec<_>) = support::arguments()
        .partition(|word| ["run", "code", "compile", "scale"].contains(&word.as_str()));
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/chocopy/programs");
    let programs = support::files_in(&folders.first().map_or(own, PathBuf::from), "py")?;

    let scratch = tempfile::tempdir()?;
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|word| word == part);
    if wanted("run") {
        run(&programs)?;
    }
    if wanted("code") {
        code(&programs, scratch.path())?;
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
    let mut table = Table::new("run", "rvkit", "CPython", Unit::MILLISECONDS);
    for program in programs {
        let input = input_of(program);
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

fn code(programs: &[PathBuf], scratch: &Path) -> Result<()> {
    let (twin, stats) = (scratch.join("twin"), scratch.join("stats.json"));
    let mut table = Table::new("instructions", "gcc -O2", "rvkit", Unit::THOUSANDS);
    for program in with_twins(programs) {
        succeed(&mut gcc(program, &twin))?;
        let count = |file: &Path| -> Result<(f64, Vec<u8>)> {
            let mut run = rvkit("run", file);
            run.arg("--stats").arg(&stats);
            let (_, output) = best_of(1, run, input_of(program).as_deref())?;
            let stats: serde_json::Value = serde_json::from_slice(&fs::read(&stats)?)?;
            Ok((stats["instructions"].as_f64().ok_or("no count of instructions")?, output))
        };
        let ((theirs, expected), (ours, output)) = (count(&twin)?, count(program)?);
        if output != expected {
            return Err(format!("{} and its twin disagree", program.display()).into());
        }
        table.row(&stem(program), theirs, ours);
    }
    table.finish();
    Ok(())
}

fn compile(programs: &[PathBuf], output: &Path) -> Result<()> {
    let mut table = Table::new("compile", "rvkit", "gcc -O2", Unit::MILLISECONDS);
    for program in with_twins(programs) {
        let (theirs, _) = best_of(5, gcc(program, output), None)?;
        table.row(&stem(program), build_time(20, program, output)?, theirs);
    }
    table.finish();
    Ok(())
}

fn scale(scratch: &Path) -> Result<()> {
    let mut time = Table::new("processor time", "a tenth", "whole", Unit::MILLISECONDS);
    let mut sizes = Vec::new();
    for &(name, size, generate) in shapes::SHAPES {
        let least = |size| -> Result<Cost> {
            let costs: Result<Vec<_>> = (0..3).map(|_| cost(&generate(size), scratch)).collect();
            costs?.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).ok_or("no run".into())
        };
        let (small, large) = (least(size)?, least(10 * size)?);
        time.row(name, small.seconds, large.seconds);
        sizes.push((name, small.bytes, large.bytes));
    }
    time.finish();
    let mut memory = Table::new("peak memory", "a tenth", "whole", Unit::MEGABYTES);
    sizes.into_iter().for_each(|(name, small, large)| memory.row(name, small, large));
    memory.finish();
    Ok(())
}

struct Cost {
    seconds: f64,
    bytes: f64,
}

/// What it costs to build `text`. GNU time counts hundredths of a second, so a quick build is
/// repeated until it has taken a third of a second.
fn cost(text: &str, scratch: &Path) -> Result<Cost> {
    let [program, output, report] = ["large.py", "out", "time"].map(|name| scratch.join(name));
    fs::write(&program, text)?;
    let runs = (0.33 / build_time(1, &program, &output)?).ceil();
    let build = rvkit("build", &program);
    let mut timed = Command::new("time");
    timed.args(["-f", "%U %S %M", "-o"]).arg(&report);
    timed.args(["sh", "-ec", r#"for _ in $(seq "$0"); do "$@"; done"#, &runs.to_string()]);
    succeed(timed.arg(build.get_program()).args(build.get_args()).arg("-o").arg(&output))?;
    let report = fs::read_to_string(&report)?;
    let figures: Vec<f64> = report.split_whitespace().flat_map(str::parse).collect();
    let [user, system, kilobytes] = figures[..] else { return Err(report.into()) };
    Ok(Cost { seconds: (user + system) / runs, bytes: kilobytes * 1024.0 })
}

fn with_twins(programs: &[PathBuf]) -> impl Iterator<Item = &PathBuf> {
    programs.iter().filter(|program| program.with_extension("c").exists())
}

fn input_of(program: &Path) -> Option<PathBuf> {
    Some(program.with_extension("in")).filter(|input| input.exists())
}

/// The command that builds the twin of `program`.
fn gcc(program: &Path, output: &Path) -> Command {
    let mut gcc = Command::new(GCC);
    gcc.args(["-march=rv32im", "-mabi=ilp32", "-O2", "-ffreestanding", "-nostdlib"]);
    gcc.arg(program.with_extension("c")).arg("-o").arg(output);
    gcc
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

/// A unit's symbol, and how many of it there are in one second, instruction or byte.
struct Unit(&'static str, f64);

impl Unit {
    const MILLISECONDS: Unit = Unit("ms", 1e3);
    const THOUSANDS: Unit = Unit("k", 1e-3);
    const MEGABYTES: Unit = Unit("MB", 1e-6);
}

/// Pairs of figures, printed as they come with the second's ratio to the first.
struct Table {
    unit: Unit,
    ratios: Vec<f64>,
}

impl Table {
    fn new(title: &str, first: &str, second: &str, unit: Unit) -> Table {
        println!("\n{title:<18}{first:>14}{second:>14}{:>8}", "ratio");
        Table { unit, ratios: Vec::new() }
    }

    fn row(&mut self, name: &str, first: f64, second: f64) {
        let Unit(symbol, scale) = self.unit;
        let [left, right] = [first, second].map(|figure| format!("{:.1} {symbol}", figure * scale));
        println!("{name:<18}{left:>14}{right:>14}{:>8.2}", second / first);
        self.ratios.push(second / first);
    }

    fn finish(self) {
        if !self.ratios.is_empty() {
            println!("{:<46}{:>8.2}", "geometric mean", support::geometric_mean(&self.ratios));
        }
    }
}
