//! What the test programs share: running `rvkit` and outside tools.

#![allow(dead_code, reason = "each test program uses its own part of this module")]

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::process::{Command, ExitCode, Output};

use libtest_mimic::{Arguments, Failed, Trial};
#[allow(unused_imports)]
pub use rvkit_isa::testing::seeds;

pub const QEMU: &str = "qemu-riscv32";
pub const GCC: &str = "riscv64-unknown-elf-gcc";
pub const GNU_AS: &str = "riscv64-unknown-elf-as";
pub const GNU_LD: &str = "riscv64-unknown-elf-ld";

/// Runs `trials` as `cargo test` asks.
pub fn main(trials: Vec<Trial>) -> ExitCode {
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// A test that needs outside `tools`. Without one it is ignored, or under CI it fails.
pub fn trial(
    name: impl Into<String>,
    tools: &[&str],
    test: impl FnOnce() -> Result<(), Failed> + Send + 'static,
) -> Trial {
    let Some(missing) = tools.iter().find(|tool| which::which(tool).is_err()) else {
        return Trial::test(name, test);
    };
    let reason = format!("{missing} is not installed");
    Trial::test(name, || Err(reason.into())).with_ignored_flag(std::env::var_os("CI").is_none())
}

/// The `rvkit` binary under test, with `args`.
pub fn rvkit(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rvkit"));
    command.args(args);
    command
}

/// Runs `command` to its end, with `input` as its standard input.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Output, Failed> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    Ok(command.stdin(stdin).output().map_err(|error| format!("{command:?}: {error}"))?)
}

/// The standard output of `command`, which must succeed.
pub fn stdout(command: &mut Command) -> Result<String, Failed> {
    let Output { status, stdout, stderr } = output(command, b"")?;
    if !status.success() {
        return Err(format!("{command:?}: {status}\n{}", String::from_utf8_lossy(&stderr)).into());
    }
    Ok(String::from_utf8_lossy(&stdout).into_owned())
}
