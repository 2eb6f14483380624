//! Calls made straight on a [`System`], with no program round them.

use std::io::{Read, Write};

use rvkit_isa::Reg;

use super::*;
use crate::Perms;

const BUFFER: u32 = 0x1_0000;

struct Guest {
    system: System,
    cpu: Cpu,
    memory: Memory,
}

impl Guest {
    fn new(options: Options, streams: Streams) -> Guest {
        let mut memory = Memory::new();
        memory.map(BUFFER, 4096, Perms::RW).unwrap();
        Guest { system: System::new(options, streams), cpu: Cpu::default(), memory }
    }

    /// Makes a Linux call, and gives its result if it was made.
    fn call(&mut self, number: u32, args: &[u32]) -> Result<i32, Served> {
        self.cpu.set_reg(Reg::A7, number);
        Reg::ARGUMENTS.iter().zip(args).for_each(|(&reg, &value)| self.cpu.set_reg(reg, value));
        match self.system.call(&mut self.cpu, &mut self.memory).unwrap() {
            Served::Continue => Ok(self.cpu.reg(Reg::A0) as i32),
            other => Err(other),
        }
    }

    fn read(&mut self, descriptor: u32, len: u32) -> Result<Vec<u8>, Served> {
        let count = self.call(63, &[descriptor, BUFFER, len])?;
        Ok(self.memory.read_vec(BUFFER, count as u32).unwrap())
    }

    fn write(&mut self, descriptor: u32, bytes: &[u8]) -> Result<i32, Served> {
        self.memory.write(BUFFER, bytes).unwrap();
        self.call(64, &[descriptor, BUFFER, bytes.len() as u32])
    }

    fn open(&mut self, name: &str, flags: u32) -> i32 {
        self.memory.write(BUFFER, format!("{name}\0").as_bytes()).unwrap();
        self.call(56, &[-100i32 as u32, BUFFER, flags]).unwrap()
    }
}

#[test]
fn a_replay_gives_the_same_answers_with_no_input_or_output() {
    let folder = tempfile::tempdir().unwrap();
    let (streams, stdout, _) = Streams::captured("first second");
    let options = Options { directories: vec![folder.path().into()], ..Options::default() };
    let mut guest = Guest::new(options, streams);
    let start = guest.system.snapshot();
    let session = |guest: &mut Guest| {
        let file = guest.open("log", 0o2101) as u32;
        let written = [guest.write(file, b"once"), guest.write(1, b"out"), guest.write(9, b"no")];
        guest.call(278, &[BUFFER, 16]).unwrap();
        let random = guest.memory.read_vec(BUFFER, 16).unwrap();
        (written, random, guest.read(0, 5), guest.system.output_len())
    };
    let live = session(&mut guest);
    assert_eq!((live.0, &live.2), ([Ok(4), Ok(3), Ok(-9)], &Ok(b"first".to_vec())));
    guest.system.restore(&start);
    assert_eq!(session(&mut guest), live);
    assert_eq!(guest.read(0, 99).unwrap(), b" second");
    guest.system.host.console.flush().unwrap();
    assert_eq!(stdout.take(), b"out");
    assert_eq!(std::fs::read(folder.path().join("log")).unwrap(), b"once");
}

#[test]
fn input_of_a_discarded_future_is_read_again() {
    let stdin = Box::new(b"a".chain(&b"bcdef"[..]));
    let mut guest = Guest::new(Options::default(), Streams { stdin, ..Streams::null() });
    guest.read(0, 1).unwrap();
    let middle = guest.system.snapshot();
    guest.read(0, 2).unwrap();
    guest.system.restore(&middle);
    guest.system.discard_future();
    assert_eq!(guest.read(0, 4).unwrap(), b"bcde");
    guest.system.forget_past();
    assert_eq!(guest.system.journal_bytes(), 0);
}

#[test]
fn small_reads_cost_the_journal_only_their_bytes() {
    let mut guest = Guest::new(Options::default(), Streams::captured(vec![b'x'; 100_000]).0);
    while !guest.read(0, 1).unwrap().is_empty() {}
    assert!((100_000..101_000).contains(&guest.system.journal_bytes()));
}

#[test]
fn a_read_blocks_until_it_is_fed_and_shows_its_prompt_first() {
    let (feed, (mut streams, stdout, _)) = (Feed::default(), Streams::captured(""));
    streams.stdin = Box::new(feed.clone());
    let mut guest = Guest::new(Options::default(), streams);
    guest.write(1, b"name? ").unwrap();
    assert_eq!(guest.read(0, 9), Err(Served::Blocked));
    assert_eq!(stdout.take(), b"name? ");
    feed.push(b"Ada\n");
    feed.close();
    assert_eq!([guest.read(0, 9).unwrap(), guest.read(0, 9).unwrap()], [&b"Ada\n"[..], b""]);
}

#[test]
fn writes_keep_their_order_take_no_journal_and_stop_at_the_limit() {
    let both = Capture::default();
    let stream = || Box::new(both.clone()) as Box<dyn Write + Send>;
    let streams = Streams { stdout: stream(), stderr: stream(), ..Streams::null() };
    let mut guest = Guest::new(Options { max_output: Some(5), ..Options::default() }, streams);
    assert_eq!([guest.write(1, b"ab"), guest.write(2, b"c")], [Ok(2), Ok(1)]);
    assert_eq!([guest.write(1, b"def"), guest.write(1, b"def")], [Err(Served::OutputLimit); 2]);
    assert_eq!(guest.system.journal_bytes(), 0);
    drop(guest);
    assert_eq!(both.take(), b"abcde");
}

#[test]
fn files_have_sizes_positions_and_a_limit() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("data"), "0123456789").unwrap();
    let options = Options {
        directories: vec![folder.path().into()],
        max_open_files: 2,
        ..Options::default()
    };
    let mut guest = Guest::new(options, Streams::null());
    assert_eq!([guest.open("none", 0), guest.open("data", 0o301)], [-2, -17]);
    assert_eq!([(); 3].map(|()| guest.open("data", 0)), [3, 4, -24]);
    assert_eq!([guest.call(57, &[3]), guest.call(57, &[3])], [Ok(0), Ok(-9)]);
    assert_eq!(guest.call(62, &[4, u32::MAX, -3i32 as u32, BUFFER, 2]), Ok(0));
    assert_eq!(guest.memory.read_u32(BUFFER), Ok(7));
    assert_eq!(guest.read(4, 9).unwrap(), b"789");
    assert_eq!(guest.call(80, &[4, BUFFER]), Ok(0));
    assert_eq!(guest.memory.read_u32(BUFFER + 48), Ok(10));
    assert_eq!(guest.call(291, &[4, BUFFER + 1000, 0x1000, 0, BUFFER]), Ok(0));
    assert_eq!(guest.memory.read_u32(BUFFER + 40), Ok(10));
}

#[test]
fn mappings_go_down_from_the_stack_and_fill_its_gaps() {
    const MIB: u32 = 1 << 20;
    let mut guest = Guest::new(Options::default(), Streams::null());
    guest.system.state.space = Space::new(&guest.memory, MIB, 0, 9 * MIB..10 * MIB, 1 << 30);
    let map = |guest: &mut Guest, size| guest.call(222, &[0, size * MIB, 3, 0x22]).unwrap() >> 20;
    assert_eq!([1, 1, 1].map(|size| map(&mut guest, size)), [7, 6, 5]);
    guest.call(215, &[6 * MIB, MIB]).unwrap();
    assert_eq!([2, 2, 1, 1].map(|size| map(&mut guest, size)), [3, 1, 6, -1]);
}

#[test]
fn no_arguments_make_a_call_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let corners = [
        0,
        1,
        2,
        3,
        9,
        0x22,
        0x32,
        4096,
        BUFFER,
        BUFFER + 4095,
        1 << 31,
        -100i32 as u32,
        !4095,
        !0,
    ];
    for &dialect in Dialect::ALL {
        let mut guest = Guest::new(Options::default(), Streams::captured("12\nab\n\n").0);
        guest.system.dialect = dialect;
        guest.system.state.space = Space::new(&guest.memory, 1 << 20, 0, 1 << 30..1 << 31, 1 << 20);
        guest.cpu.pc = 0x8000;
        for _ in 0..5000 {
            for (address, perms) in [(guest.cpu.pc, Perms::RX), (BUFFER, Perms::RW)] {
                guest.memory.map(address, 4096, perms).unwrap();
            }
            let word = Inst::new(Op::TeachingEcall).encode();
            guest.memory.poke(guest.cpu.pc, &word.to_le_bytes()).unwrap();
            for reg in Reg::ARGUMENTS {
                guest.cpu.set_reg(reg, random.choice(corners).unwrap());
            }
            // 32 would sleep.
            let number = random
                .choice([0x3cc, 1024, 214, 215, 222, 278, 291, 403])
                .filter(|_| random.bool());
            let number = number.unwrap_or(random.u32(..120));
            guest.cpu.set_reg(dialect.call_register(), if number == 32 { 9 } else { number });
            let before = *guest.cpu.registers();
            guest.system.call(&mut guest.cpu, &mut guest.memory).ok();
            let mut changed = Reg::all().filter(|reg| guest.cpu.value(*reg) != before[reg.index()]);
            assert!(changed.all(|reg| guest.system.last_call().results.contains(reg)));
        }
    }
}
