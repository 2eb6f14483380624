//! The optimizer, end to end. Each pass also has file tests in the compiler crate.

mod differential;
mod kernels;
mod quality;
mod remarks;
#[path = "../support/mod.rs"]
mod support;
mod variables;

use std::process::ExitCode;

fn main() -> ExitCode {
    support::main(
        [differential::trials(), quality::trials(), remarks::trials(), variables::trials()]
            .into_iter()
            .flatten()
            .collect(),
    )
}
