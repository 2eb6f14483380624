//! A TOML case file.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = rvkit::test::CaseFile::parse(text);
});
