//! An object or an archive, to an executable.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = if bytes.starts_with(b"!<arch>") { "f.a" } else { "f.o" };
    rvkit_fuzz::build(name, bytes, &Default::default());
});
