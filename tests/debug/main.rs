//! The checks, fault reports, the debugger and the gdb stub, from the outside.

mod gdb;
mod picture;
mod reports;
mod screens;
mod scripts;
mod settings;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
mod values;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::Failed;
use rvkit::build::{self, Build, Executable};
use rvkit::compiler::opt::Level;
use rvkit::debug::Program;
use rvkit::debug::debugger::{Debugger, Launch};
use rvkit::sim::Image;

/// Where Debian's `picolibc-riscv64-unknown-elf` is.
const PICOLIBC: &str = "/usr/lib/picolibc/riscv64-unknown-elf";

fn main() -> ExitCode {
    let areas = [
        reports::trials(),
        settings::trials(),
        scripts::trials(),
        screens::trials(),
        terminal::trials(),
        gdb::trials(),
        values::trials(),
    ];
    support::main(areas.into_iter().flatten().collect())
}

/// The files in a folder of `tests/debug` that have an extension, in order.
fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries =
        std::fs::read_dir(Path::new("tests/debug").join(folder)).expect("the folder exists");
    let mut paths: Vec<PathBuf> =
        entries.map(|entry| entry.expect("it can be read").path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    paths
}

fn program(path: impl AsRef<Path>, options: &build::Options) -> Result<Program, String> {
    let mut build = Build::new(options);
    match build.executable(&[path.as_ref().to_owned()]) {
        Ok(Executable::RiscV(elf)) => Ok(Program::new(
            Image::parse(elf).map_err(|error| error.to_string())?,
            rvkit::run::Disk,
        )),
        _ => Err(build.messages(false)),
    }
}

fn at_level(level: Level) -> build::Options {
    build::Options { level: Some(level), ..Default::default() }
}

fn debugger(path: impl AsRef<Path>, level: Level) -> Result<Debugger, Failed> {
    Ok(Debugger::new(program(path, &at_level(level))?, Launch::default())?)
}

/// A test that needs gcc and picolibc.
fn c_trial(
    name: String,
    test: impl FnOnce() -> Result<(), Failed> + Send + 'static,
) -> libtest_mimic::Trial {
    let lacks_library = !Path::new(PICOLIBC).exists();
    support::trial(name, &[if lacks_library { "picolibc" } else { support::GCC }], test)
}

/// Compiles `tests/debug/c/NAME.c` with gcc.
fn compile_c(name: &str, flags: &str) -> Result<tempfile::TempPath, Failed> {
    compile_c_for(("rv32im", "ilp32"), name, flags)
}

fn compile_c_for(
    (march, abi): (&str, &str),
    name: &str,
    flags: &str,
) -> Result<tempfile::TempPath, Failed> {
    let elf = tempfile::NamedTempFile::new()?.into_temp_path();
    let mut gcc = Command::new(support::GCC);
    gcc.args([
        &format!("-march={march}"),
        &format!("-mabi={abi}"),
        "-nostdlib",
        "-w",
        "-isystem",
        &format!("{PICOLIBC}/include"),
    ]);
    gcc.args(flags.split(' ')).args([&format!("tests/debug/c/{name}.c"), "tests/debug/c/host.c"]);
    gcc.args([&format!("{PICOLIBC}/lib/{march}/{abi}/libc.a"), "-lgcc", "-o"]).arg(&elf);
    support::stdout(&mut gcc)?;
    Ok(elf)
}
