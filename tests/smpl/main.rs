//! Smpl on every engine, DLX's files, the views and the formatter.

mod commands;
mod differential;
mod format;
mod generator;
mod recovery;
#[path = "../support/mod.rs"]
mod support;
mod views;

use std::process::ExitCode;

fn main() -> ExitCode {
    support::main(
        [
            differential::trials(),
            commands::trials(),
            format::trials(),
            recovery::trials(),
            views::trials(),
        ]
        .into_iter()
        .flatten()
        .collect(),
    )
}
