//! A script of keys, played to a program that polls a keyboard and a keypad.

#![no_main]

use std::num::NonZero;
use std::sync::LazyLock;

use rvkit::build::Executable;
use rvkit::sim::system::{Board, Keys};

const POLL: &str = "
    li s0, 0xffff0000
1:  lw t0, 0(s0)
    lw t0, 4(s0)
    sb t0, 0x12(s0)
    lbu t0, 0x14(s0)
    j 1b
";

static IMAGE: LazyLock<Vec<u8>> =
    LazyLock::new(|| rvkit_fuzz::fixture("poll.s", POLL, &Default::default()));

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(keys) = Keys::parse(text) else { return };
    let mut options = rvkit_fuzz::briefly();
    options.max_steps = Some(300);
    options.guest.keys = Some(keys);
    options.guest.board = Board::named("rars");
    options.guest.clock = NonZero::new([100, u64::MAX][text.len() % 2]);
    rvkit_fuzz::run(Executable::RiscV(IMAGE.clone()), &options);
});
