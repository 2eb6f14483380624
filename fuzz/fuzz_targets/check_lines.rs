//! `CHECK` lines, matched against what `examples/hello.s` prints.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let checks = text.split(['\n', '\r']).map(|line| format!("# CHECK{line}\n"));
    let source = checks.collect::<String>() + include_str!("../../examples/hello.s");
    rvkit_fuzz::test(&[("f.s", source.as_bytes())]);
});
