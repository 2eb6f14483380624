//! The `rvkit` command.

mod build;
mod check;
#[path = "../common/mod.rs"]
mod common;
mod console;
mod crosscheck;
mod cursor;
mod debug;
mod disasm;
mod fmt;
mod gdb;
mod generate;
mod manual;
mod operands;
mod run;
mod test;

use std::process::ExitCode;

use clap::Parser;

/// A RISC-V toolchain: assembler, simulator, debugger, and ChocoPy and Smpl compilers
#[derive(Parser)]
#[command(name = "rvkit", version, args_override_self = true, max_term_width = 100, defer = true)]
#[command(after_help = "Example:\n  rvkit run hello.s")]
enum Command {
    Run(run::Run),
    Build(build::Build),
    Debug(debug::Debug),
    Test(test::Test),
    Crosscheck(crosscheck::Crosscheck),
    Generate(generate::Generate),
    Check(check::Check),
    Fmt(fmt::Fmt),
    Disasm(disasm::Disasm),
    Completions(manual::Completions),
    Man(manual::Man),
}

fn main() -> ExitCode {
    common::main(|command| match command {
        Command::Run(command) => command.run(),
        Command::Build(command) => command.run(),
        Command::Debug(command) => command.run(),
        Command::Test(command) => command.run(),
        Command::Crosscheck(command) => command.run(),
        Command::Generate(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Fmt(command) => command.run(),
        Command::Disasm(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
    })
}
