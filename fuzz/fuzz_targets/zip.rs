//! A zip file that is handed in, unpacked and graded.

#![no_main]

const CASES: &[u8] =
    b"version = 2\nflags = ['--max-steps', '100']\n[[case]]\nname = 'runs'\nexpect.status = 0\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    rvkit_fuzz::test(&[("cases.toml", CASES), ("ada.zip", bytes)]);
});
