//! The `riscv-interpreter` command of Edinburgh's Compiling Techniques course.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// Run assembly that was written for riscemu, then print its exit status and any errors
#[derive(Parser)]
#[command(name = "riscv-interpreter", version)]
struct Command {
    /// The assembly
    file: PathBuf,
}

fn main() -> ExitCode {
    common::main(|command: Command| common::print(rvkit::edinburgh::interpret(command.file)))
}
