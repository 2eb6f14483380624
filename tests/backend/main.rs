//! The RISC-V back end: the quality of its code, and the truth of what it tells a debugger.

mod expectations;
mod measures;
#[path = "../support/mod.rs"]
mod support;
mod variables;

use std::process::ExitCode;

fn main() -> ExitCode {
    support::main(
        [expectations::trials(), measures::trials(), variables::trials()]
            .into_iter()
            .flatten()
            .collect(),
    )
}
