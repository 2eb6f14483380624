//! ChocoPy end to end: generated programs against CPython, and Edinburgh's commands.

mod differential;
mod edinburgh;
mod generator;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

fn main() -> ExitCode {
    support::main(differential::trials().into_iter().chain(edinburgh::trials()).collect())
}
