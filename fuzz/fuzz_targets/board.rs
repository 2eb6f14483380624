//! A board file, and a program that reads and writes near each address in it.

#![no_main]

use std::sync::LazyLock;

use rvkit::isa::Reg;
use rvkit::run::Loaded;
use rvkit::sim::Image;
use rvkit::sim::system::Board;

/// Uses the words and bytes from the address in `s0` on.
const PROBE: &str = "
    .globl _start
_start: li s1, 12
1:  lw t0, 0(s0)
    not t0, t0
    sw t0, 0(s0)
    lbu t0, 1(s0)
    sb s1, 0(s0)
    addi s0, s0, 4
    addi s1, s1, -1
    bnez s1, 1b
    ebreak
";

static IMAGE: LazyLock<Vec<u8>> =
    LazyLock::new(|| rvkit_fuzz::fixture("probe.s", PROBE, &Default::default()));

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(board) = Board::parse("f.toml", text) else { return };
    let mut options = rvkit_fuzz::briefly();
    options.guest.board = Some(board);
    let numbers = text.split("0x").filter_map(|rest| {
        let digits = rest.split(|it: char| !it.is_ascii_hexdigit() && it != '_').next()?;
        u32::from_str_radix(&digits.replace('_', ""), 16).ok()
    });
    for address in numbers.take(12) {
        let image = Image::parse(IMAGE.clone()).unwrap();
        let Ok(mut loaded) = Loaded::new(image, &options, rvkit_fuzz::environment().0) else {
            return;
        };
        loaded.machine.set_reg(Reg::S0, address);
        _ = loaded.run(&options);
        let machine = &loaded.machine;
        machine.system().panel(machine.cpu(), machine.memory());
    }
});
