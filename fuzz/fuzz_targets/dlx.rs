//! A DLX object file, loaded and run.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(executable) = rvkit_fuzz::build("f.dlx", bytes, &Default::default()) {
        rvkit_fuzz::run(executable, &rvkit_fuzz::briefly());
    }
});
