//! Assembly in any dialect, to an executable.

#![no_main]

use rvkit::build::Options;
use rvkit::isa::{Arch, Xlen};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    rvkit_fuzz::build(
        "f.s",
        bytes,
        &Options { march: Some(Arch::full(Xlen::Rv32)), ..Options::default() },
    );
});
