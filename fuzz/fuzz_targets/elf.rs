//! An executable, through the disassembler, the loader, the checks and the fault report.

#![no_main]

use rvkit::build::Executable;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = rvkit::asm::disassemble(bytes);
    rvkit_fuzz::run(Executable::RiscV(bytes.to_vec()), bytes.len().is_multiple_of(2));
});
