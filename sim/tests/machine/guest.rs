//! Small executables for tests, and machines that run them.

use fastrand::Rng;
use rvkit_isa::{Dialect, Inst, Note, Op, Reg, Xlen, note};
use rvkit_sim::system::{Capture, Options, Streams, System};
use rvkit_sim::{Engine, Image, Limits, Machine, Outcome};

pub const TEXT: u32 = 0x1_0000;
pub const DATA: u32 = 0x80_0000;
pub const DATA_SIZE: u32 = 0x2000;

pub const ENGINES: [Engine; 3] = [Engine::Interpret, Engine::Auto, Engine::Eager(2)];

/// What kind of executable to make.
#[derive(Clone, Copy, Default)]
pub struct Flavor {
    pub xlen: Xlen,
    pub dialect: Dialect,
    pub writable_text: bool,
    pub compressed: bool,
}

impl Flavor {
    /// Either width, and sometimes RARS's hart, which traps a misaligned access.
    pub fn random(random: &mut Rng) -> Flavor {
        Flavor {
            xlen: if random.bool() { Xlen::Rv64 } else { Xlen::Rv32 },
            dialect: if random.u8(..5) == 0 { Dialect::Rars } else { Dialect::Gnu },
            ..Flavor::default()
        }
    }

    /// An ELF file with `code` at [`TEXT`] and zeros at [`DATA`].
    pub fn elf(self, code: &[Inst]) -> Vec<u8> {
        let bytes =
            |value: u32, size: u32| u64::from(value).to_le_bytes()[..size as usize].to_vec();
        let (word, wide) = (|value| bytes(value, 4), |value| bytes(value, self.xlen.bytes()));
        let is_64 = self.xlen == Xlen::Rv64;
        let (header_size, entry_size) = if is_64 { (64, 56) } else { (52, 32) };

        let text: Vec<u8> =
            code.iter().flat_map(|inst| bytes(inst.encode(), inst.size())).collect();
        let mut about = Note { dialect: self.dialect, ..Note::default() }.to_bytes();
        about.resize(about.len().next_multiple_of(4), 0);
        let note =
            [word(6), word(about.len() as u32), word(note::KIND), b"rvkit\0\0\0".into(), about]
                .concat();
        let [note_size, text_size] = [&note, &text].map(|part| part.len() as u32);
        let note_at = header_size + 3 * entry_size;

        let segment = |kind, flags, offset, address, in_file, size| {
            let fields = [offset, address, address, in_file, size].map(wide).concat();
            let [second, third] = if is_64 { [word(flags), fields] } else { [fields, word(flags)] };
            [word(kind), second, third, wide(4)].concat()
        };
        let text_flags = if self.writable_text { 7 } else { 5 };
        [
            [u32::from_le_bytes(*b"\x7fELF"), 0x01_0101 + u32::from(is_64), 0, 0, 243 << 16 | 2, 1]
                .map(word)
                .concat(),
            [TEXT, header_size, 0].map(wide).concat(),
            [self.compressed.into(), entry_size << 16 | header_size, 3, 0].map(word).concat(),
            segment(1, text_flags, note_at + note_size, TEXT, text_size, text_size),
            segment(1, 6, 0, DATA, 0, DATA_SIZE),
            segment(4, 4, note_at, 0, note_size, note_size),
            note,
            text,
        ]
        .concat()
    }
}

/// A plain RV32 executable.
pub fn elf(code: &[Inst], writable_text: bool) -> Vec<u8> {
    Flavor { writable_text, ..Flavor::default() }.elf(code)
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
        let outcome = machine.run(&Limits::steps(100_000_000));
        assert_eq!(machine.translation_stats().unexplained_faults, 0);
        (outcome, machine, output.take())
    });
    for (outcome, machine, output) in others {
        assert_eq!((&outcome, machine.cpu(), &output), (&first.0, first.1.cpu(), &first.2));
    }
    first
}
