//! Smpl source, through the formatter and the whole compiler.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    rvkit_fuzz::format_twice("f.smpl", bytes);
    rvkit_fuzz::compile("f.smpl", bytes);
});
