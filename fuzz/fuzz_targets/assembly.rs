//! Assembly in any dialect, to an executable.

#![no_main]

use rvkit::build::Options;
use rvkit::isa::March;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    rvkit_fuzz::build("f.s", bytes, &Options { march: March::Rv32imZve32x, ..Options::default() });
});
