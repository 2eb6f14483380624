//! A ChocoPy tree in Berkeley's JSON, read, checked and written again.

#![no_main]

use rvkit::build::Stage;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    rvkit_fuzz::building(("f.ast", bytes), &Default::default(), |build, paths| {
        build.emit(paths, Stage::TypedJson)
    });
});
