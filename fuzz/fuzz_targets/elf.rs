//! An executable of either width, through the disassembler, the loader, the checks and the fault
//! report.

#![no_main]

use rvkit::build::Executable;
use rvkit::run;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = rvkit::asm::disassemble(bytes);
    let options = run::Options { check: bytes.len().is_multiple_of(2), ..rvkit_fuzz::briefly() };
    rvkit_fuzz::run(Executable::RiscV(bytes.to_vec()), &options);
});
