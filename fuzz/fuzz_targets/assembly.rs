//! Assembly in any dialect, through the formatter, the assembler and a checked run.

#![no_main]

use rvkit::isa::{Arch, Xlen};
use rvkit::{build, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    rvkit_fuzz::format_twice("f.s", bytes);
    let march = [None, Some(Xlen::Rv32), Some(Xlen::Rv64)][bytes.len() % 3].map(Arch::full);
    let options = build::Options { march, ..Default::default() };
    if let Some(executable) = rvkit_fuzz::build("f.s", bytes, &options) {
        rvkit_fuzz::run(executable, &run::Options { check: true, ..rvkit_fuzz::briefly() });
    }
});
