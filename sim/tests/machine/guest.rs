//! Small executables for tests, and machines that run them.

use rvkit_isa::{Inst, Op, Reg};
use rvkit_sim::system::{Capture, Options, Streams, System};
use rvkit_sim::{Engine, Image, Limits, Machine, Outcome};

pub const TEXT: u32 = 0x1_0000;
pub const DATA: u32 = 0x80_0000;
pub const DATA_SIZE: u32 = 0x2000;

pub const ENGINES: [Engine; 3] = [Engine::Interpret, Engine::Auto, Engine::Eager(2)];

/// An ELF file with `code` at [`TEXT`] and zeros at [`DATA`].
pub fn elf(code: &[Inst], writable_text: bool) -> Vec<u8> {
    const HEADERS: u32 = 52 + 2 * 32;
    let size = 4 * code.len() as u32;
    let ident = [u32::from_le_bytes(*b"\x7fELF"), 0x01_0101, 0, 0];
    let header = [243 << 16 | 2, 1, TEXT, 52, 0, 0, 32 << 16 | 52, 2, 0];
    let text = [1, HEADERS, TEXT, TEXT, size, size, if writable_text { 7 } else { 5 }, 4];
    let data = [1, 0, DATA, DATA, 0, DATA_SIZE, 6, 4];
    let words = ident.into_iter().chain(header).chain(text).chain(data);
    words.chain(code.iter().map(|inst| inst.encode())).flat_map(u32::to_le_bytes).collect()
}

/// Assembles and links a program that begins at its first line.
pub fn assemble(text: &str) -> Image {
    let object = rvkit_asm::assemble_str("test.s", &format!(".globl _start\n_start:\n{text}\n"));
    let linked = rvkit_asm::link(vec![object.unwrap().into()], &Default::default());
    Image::parse(linked.unwrap().elf).unwrap()
}

/// `lui` and `addi`.
pub fn load_constant(rd: Reg, value: u32) -> [Inst; 2] {
    let (upper, lower) = Inst::split(value);
    [Inst::u(Op::Lui, rd, upper), Inst::i(Op::Addi, rd, rd, lower)]
}

/// A machine, and what it writes to standard output.
pub fn start(image: &Image, engine: Engine, input: &[u8]) -> (Machine, Capture) {
    let output = Capture::default();
    let stdin = Box::new(std::io::Cursor::new(input.to_vec()));
    let streams = Streams { stdin, stdout: Box::new(output.clone()), ..Streams::null() };
    let options = Options { stack_size: 32 << 20, ..Options::default() };
    (Machine::new(image, System::new(options, streams)).unwrap().with_engine(engine), output)
}

/// Runs `image` on every engine, which must agree, and gives the result.
pub fn run_everywhere(image: &Image, input: &[u8]) -> (Outcome, Machine, Vec<u8>) {
    let [first, others @ ..] = ENGINES.map(|engine| {
        let (mut machine, output) = start(image, engine, input);
        (machine.run(&Limits::steps(100_000_000)), machine, output.take())
    });
    for (outcome, machine, output) in others {
        assert_eq!((&outcome, machine.cpu(), &output), (&first.0, first.1.cpu(), &first.2));
    }
    first
}
