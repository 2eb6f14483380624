//! ChocoPy end to end: generated programs against CPython, the collector, and Edinburgh's commands.

mod collector;
mod differential;
mod edinburgh;
mod errors;
mod generator;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

fn main() -> ExitCode {
    let trials =
        [differential::trials(), collector::trials(), errors::trials(), edinburgh::trials()];
    support::main(trials.into_iter().flatten().collect())
}
