//! The `riscv-interpreter` command of Edinburgh's Compiling Techniques course.

use std::io::{self, Write};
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
    let summary = rvkit::edinburgh::interpret(Command::parse().file);
    match io::stdout().write_all(summary.as_bytes()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}
