//! The picture that a case expects on the display.

#![no_main]

use rvkit::run::{decode_png, encode_png};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(picture) = decode_png(bytes) {
        assert_eq!(decode_png(&encode_png(&picture)).unwrap().pixels, picture.pixels);
    }
});
