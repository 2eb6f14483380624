//! Smpl on every engine, DLX's files, the views and the formatter.

mod commands;
mod differential;
#[path = "../support/mod.rs"]
mod support;
mod views;

use std::process::ExitCode;

fn main() -> ExitCode {
    support::main(
        [differential::trials(), commands::trials(), views::trials()]
            .into_iter()
            .flatten()
            .collect(),
    )
}
