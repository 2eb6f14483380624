//! The translator against the interpreter, on any machine code.
//!
//! The input is the body of a loop. It runs at both widths, in machine mode, with a handler that
//! steps over whatever traps, so faults, devices and code that rewrites itself are all within
//! reach.

#![no_main]

use std::sync::LazyLock;

use rvkit::build::Options;
use rvkit::isa::{Arch, Xlen};
use rvkit::sim::system::Board;
use rvkit::sim::{Engine, Limits};

/// The registers start as pointers into the data, and `body` is filled in afterwards.
const FRAME: &str = r"
    .globl _start
_start:
    la t0, handler
    csrw mtvec, t0
    li t0, 0x6600
    csrs mstatus, t0
    .irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    la x\n, data + 2048 + 8 * \n
    fcvt.d.w f\n, x\n
    .endr
body:
    .fill 1024, 1, 0x5a
    j body
    .align 2
handler:
    csrrw t0, mscratch, t0
    csrr t0, mepc
    addi t0, t0, 4
    csrw mepc, t0
    csrrw t0, mscratch, t0
    mret
    .bss
    .align 3
data: .space 8192
";

/// Little memory, so that a machine is quick to make, with devices where small numbers point.
const BOARD: &str = "
    version = 1
    traps = 'machine'
    memory = [{ address = 0x8000_0000, size = 0x1_0000, executable = true }]
    device.timer = [{ time = 0x100, compare = 0x108, hz = 10_000_000 }]
    device.software-interrupt = [{ address = 0x110 }]
";

const PLACEHOLDER: [u8; 1024] = [0x5a; _];
const TEXT: u32 = 0x8000_0000;
/// How much memory, from the text on, is compared.
const COMPARED: u32 = 0x4000;
/// `c.nop`, which fills the rest of the body.
const NOP: [u8; 2] = [0x01, 0x00];

static FRAMES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    [Xlen::Rv32, Xlen::Rv64].map(|xlen| {
        let march = Some(Arch::full(xlen));
        let options = Options { march, text_address: Some(TEXT), ..Default::default() };
        rvkit_fuzz::fixture("frame.s", FRAME, &options)
    })
});

libfuzzer_sys::fuzz_target!(|code: &[u8]| {
    let mut options = rvkit_fuzz::briefly();
    options.guest.board = Some(Board::parse("board", BOARD).unwrap());
    options.guest.stack_size = Some(64 << 10);
    let code = code.as_chunks::<2>().0.iter().chain(std::iter::repeat(&NOP)).flatten();
    for mut elf in FRAMES.clone() {
        let start = elf.array_windows().position(|it| *it == PLACEHOLDER).unwrap();
        let body = elf[start..][..PLACEHOLDER.len()].iter_mut();
        body.zip(code.clone()).for_each(|(byte, &new)| *byte = new);
        let [exact, fast] = [Engine::Interpret, Engine::Eager(2)].map(|engine| {
            let mut machine = rvkit_fuzz::load(elf.clone(), &options).machine.with_engine(engine);
            let outcome = machine.run(&Limits::steps(rvkit_fuzz::MAX_STEPS / 4));
            assert_eq!(machine.translation_stats().unexplained_faults, 0);
            ((outcome, machine.cpu().clone()), machine.memory().read_vec(TEXT, COMPARED))
        });
        assert_eq!(exact.0, fast.0);
        assert!(exact.1 == fast.1, "memory differs");
    }
});
