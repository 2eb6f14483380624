//! Calls made straight on a [`System`], with no program round them.

use std::io::{Read, Write};

use std::time::Duration;

use rvkit_isa::{Arch, Reg, Xlen};

use super::*;
use crate::memory::Perms;

const BUFFER: u32 = 0x1_0000;

struct Guest {
    system: System,
    cpu: Cpu,
    memory: Memory,
}

impl Guest {
    fn new(options: Options, streams: Streams) -> Guest {
        Guest::of(System::new(options, streams), Xlen::Rv32)
    }

    fn of(system: System, xlen: Xlen) -> Guest {
        let mut memory = Memory::new();
        memory.map(BUFFER, 4096, Perms::RW).unwrap();
        Guest { system, cpu: Cpu::new(Arch::full(xlen)), memory }
    }

    /// A guest in `dialect`, with a heap, whose files are in `host`.
    fn in_memory(dialect: Dialect, xlen: Xlen, host: &MemoryHost, input: &str) -> Guest {
        let (streams, host) = (Streams::captured(input).0, Box::new(host.clone()));
        let mut guest = Guest::of(System::with_host(Options::default(), streams, host), xlen);
        guest.system.dialect = dialect;
        guest.system.state.space = Space::new(&guest.memory, 1 << 20, 0, 1 << 30..1 << 31, 1 << 20);
        guest
    }

    /// Makes a call of the guest's dialect, and gives `a0`. Only some of `args` need be used.
    fn ask(&mut self, number: u64, args: &[u64]) -> Result<i64, CallError> {
        let register = self.system.dialect.call_register();
        let others = Reg::ARGUMENTS.into_iter().filter(|&reg| reg != register);
        others.zip(args).for_each(|(reg, &value)| self.cpu.set_value(reg, value));
        self.cpu.set_value(register, number);
        while self.system.call(&mut self.cpu, &mut self.memory)? == Served::Waiting {}
        Ok(self.cpu.xlen().signed(self.cpu.value(Reg::A0)))
    }

    /// Puts `text` and a NUL in the buffer, and gives its address.
    fn text(&mut self, text: &str) -> u64 {
        self.memory.write(BUFFER, format!("{text}\0").as_bytes()).unwrap();
        BUFFER.into()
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
        self.text(name);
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
fn a_file_that_is_only_read_can_still_be_created() {
    let folder = tempfile::tempdir().unwrap();
    let options = Options { directories: vec![folder.path().into()], ..Options::default() };
    let mut guest = Guest::new(options, Streams::null());
    assert_eq!([guest.open("new", 0o100), guest.open("new", 0o300)], [3, -17]);
    assert_eq!(guest.write(3, b"no"), Ok(-9));
    assert!(guest.system.host_failure().is_none());
    folder.close().unwrap();
    assert_eq!(guest.open("new", 0), -5);
    assert!(guest.system.host_failure().is_some());
}

#[test]
fn a_read_needs_room_only_for_what_it_moves() {
    let last = u64::from(BUFFER) + 4093;
    for dialect in [Dialect::Gnu, Dialect::Rars, Dialect::Ripes, Dialect::Riscemu] {
        let guest = |input| Guest::in_memory(dialect, Xlen::Rv32, &MemoryHost::default(), input);
        assert_eq!(guest("ab\n").ask(63, &[0, last, 1 << 20]), Ok(3));
        let overrun = guest("abcd\n").ask(63, &[0, last, 1 << 20]).ok();
        assert_eq!(overrun, (!dialect.is_teaching()).then_some(3), "{dialect}");
    }
}

#[test]
fn a_high_address_never_stands_for_a_low_one() {
    let host = MemoryHost::default();
    let (low, high) = (u64::from(BUFFER), u64::from(BUFFER) + (1 << 32));
    let mut linux = Guest::in_memory(Dialect::Gnu, Xlen::Rv64, &host, "abc");
    linux.memory.write(BUFFER, [high, 1].map(u64::to_le_bytes).as_flattened()).unwrap();
    let calls: [(u64, &[u64]); 8] = [
        (63, &[0, high, 1]),
        (64, &[1, high, 1]),
        (64, &[1, low, 1 + (1 << 32)]),
        (66, &[1, low, 1]),
        (56, &[-100i64 as u64, high, 0]),
        (80, &[1, high]),
        (113, &[0, high]),
        (278, &[high, 1]),
    ];
    for (number, args) in calls {
        assert_eq!(linux.ask(number, args), Ok(-14), "call {number}");
    }
    assert_eq!(linux.ask(214, &[(1 << 32) + (1 << 20) + 64]), Ok(1 << 20));
    assert_eq!(linux.ask(222, &[high, 4096, 3, 0x32]), Ok(-12));
    assert_eq!(
        [linux.ask(215, &[high, 4096]), linux.ask(226, &[high, 4096, 0])],
        [Ok(-22), Ok(-12)]
    );
    assert_eq!(linux.memory.read_uint(BUFFER, 8), Ok(high));
    assert!(matches!(linux.ask(64 + (1 << 32), &[1, low, 1]), Err(CallError::Unknown { .. })));
    let mut ripes = Guest::in_memory(Dialect::Ripes, Xlen::Rv64, &host, "");
    assert!(matches!(ripes.ask(4, &[high]), Err(CallError::Failed { .. })));
}

#[test]
fn each_tool_has_its_own_rules_for_files() {
    let host = MemoryHost::default();
    host.write_file("data", "abc");
    let mut rars = Guest::in_memory(Dialect::Rars, Xlen::Rv32, &host, "");
    let name = rars.text("data");
    // A file is open only once, and one that is being written cannot be sought in.
    assert_eq!([9, 0].map(|flags| rars.ask(1024, &[name, flags])), [Ok(3), Ok(-1)]);
    assert_eq!([rars.ask(64, &[3, name, 1]), rars.ask(62, &[3, 0, 0])], [Ok(1), Ok(-1)]);

    let mut venus = Guest::in_memory(Dialect::Venus, Xlen::Rv32, &host, "typed");
    let name = venus.text("./data");
    // A descriptor is used only once, and `r+` writes at the end but reads from the start.
    assert_eq!([venus.ask(13, &[name, 0]), venus.ask(16, &[3])], [Ok(3), Ok(0)]);
    assert_eq!([venus.ask(13, &[name, 3]), venus.ask(15, &[4, name, 1, 2])], [Ok(4), Ok(1)]);
    assert_eq!([4, 4, 0].map(|file| venus.ask(14, &[file, name, 9])), [Ok(6), Ok(-1), Ok(-1)]);
    assert_eq!(host.read_file("data").unwrap(), b"abcd./");

    let mut ripes = Guest::in_memory(Dialect::Ripes, Xlen::Rv32, &host, "");
    let name = ripes.text("data");
    assert_eq!([ripes.ask(1024, &[name, 0x1002]), ripes.ask(63, &[3, name, 1])], [Ok(3), Ok(4)]);
    assert_eq!(ripes.memory.read_u32(BUFFER), Ok(u32::MAX));
    assert_eq!(host.file_names(), ["data"]);
}

#[test]
fn the_clock_in_memory_moves_only_with_the_guest() {
    let host = MemoryHost::new(Duration::from_secs(7), 1);
    let mut guest = Guest::in_memory(Dialect::Rars, Xlen::Rv32, &host, "");
    assert_eq!(guest.ask(30, &[]), Ok(7000));
    guest.ask(32, &[60_000]).unwrap();
    assert_eq!(guest.ask(30, &[]), Ok(67_000));
}

#[test]
fn venus164_loses_no_line_while_it_waits_for_the_next() {
    let feed = Feed::default();
    let mut guest = Guest::new(
        Options::default(),
        Streams { stdin: Box::new(feed.clone()), ..Streams::null() },
    );
    guest.system.dialect = Dialect::Venus164;
    feed.push(b"ab\r\n");
    assert_eq!(guest.ask(8, &[BUFFER.into(), 4]), Ok(8), "it blocks, and `a0` still holds 8");
    feed.push(b"cd\n");
    assert_eq!(guest.ask(8, &[BUFFER.into(), 4]), Ok(4));
    assert_eq!(guest.memory.read_vec(BUFFER, 5).unwrap(), b"ab\nc\0");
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
    let widths = |&dialect| [(dialect, Xlen::Rv32), (dialect, Xlen::Rv64)];
    for (dialect, xlen) in Dialect::ALL.iter().flat_map(widths) {
        let mut guest = Guest::in_memory(dialect, xlen, &MemoryHost::default(), "12\nab\n\n");
        for _ in 0..5000 {
            guest.memory.map(BUFFER, 4096, Perms::RW).unwrap();
            for reg in Reg::ARGUMENTS {
                guest.cpu.set_reg(reg, random.choice(corners).unwrap());
            }
            let far = random.choice([0x3cc, 1024, 403]).unwrap();
            let numbers = [random.u32(..70), random.u32(..70), random.u32(..300), far];
            guest.cpu.set_reg(dialect.call_register(), random.choice(numbers).unwrap());
            let before = *guest.cpu.registers();
            guest.system.call(&mut guest.cpu, &mut guest.memory).ok();
            let mut changed = Reg::all().filter(|reg| guest.cpu.value(*reg) != before[reg.index()]);
            assert!(changed.all(|reg| guest.system.last_call().results.contains(reg)));
        }
    }
}
