//! The small C library, and C and C++ as inputs.

mod compilers;
mod differential;
mod grading;
mod library;
#[allow(dead_code, reason = "the harness's own tests use the rest")]
#[path = "../harness/sandbox.rs"]
mod sandbox;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

const CLANG: &str = "clang";
const QEMU_64: &str = "qemu-riscv64";

/// Trials named after the functions that they run, all of which need `tools`.
macro_rules! trials {
    ($tools:expr; $($test:ident),* $(,)?) => {
        vec![$(crate::support::trial(
            concat!(module_path!(), "::", stringify!($test)).trim_start_matches("c::"),
            $tools,
            || {
                $test();
                Ok(())
            },
        )),*]
    };
}
use trials;

fn main() -> ExitCode {
    let groups = [library::trials, differential::trials, compilers::trials, grading::trials];
    support::main(groups.iter().flat_map(|group| group()).collect())
}
