//! Reads the state before each instruction out of a peer's log.

use std::io::{self, BufRead, Read};

use rvkit_isa::{Inst, Op};

use super::Peer;

/// A guest's standard error shares the pipe, and may have lines of any length.
const MAX_LINE_BYTES: u64 = 1 << 16;

/// A simulator just before an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Seen {
    /// Spike does not log the address of an instruction that traps.
    pub pc: Option<u32>,
    pub registers: [u32; 32],
}

pub(super) struct Log {
    peer: Peer,
    reader: Box<dyn BufRead + Send>,
    line: Vec<u8>,
    first_line: Option<String>,
    state: Seen,
    /// Whether Spike's next instruction is the program's.
    in_user_mode: bool,
}

impl Log {
    pub fn new(peer: Peer, reader: Box<dyn BufRead + Send>) -> Log {
        let (line, first_line, state) = Default::default();
        Log { peer, reader, line, first_line, state, in_user_mode: false }
    }

    /// Reads on to the end, so that the peer is not left blocked.
    pub fn drain(&mut self) {
        io::copy(&mut self.reader, &mut io::sink()).ok();
    }

    /// What the peer said first, which explains a log with no instructions.
    pub fn first_line(&self) -> &str {
        self.first_line.as_deref().unwrap_or("it wrote no log")
    }

    /// ` pc       00010074`, then lines of ` x0/zero  00000000 x1/ra    00000000 ...`
    fn parse_qemu(&mut self) -> Option<Seen> {
        let mut words = words(&self.line);
        while let Some(word) = words.next() {
            if word == b"pc" {
                self.state.pc = hex(words.next()?);
            } else if let Some(index) = register(word.split(|&byte| byte == b'/').next()?) {
                self.state.registers[index] = hex(words.next()?)?;
                if index == 31 {
                    return Some(self.state);
                }
            }
        }
        None
    }

    /// `core   0: 0 0x80000000 (0x00000297) x5  0x80000000`, with the privilege after the colon.
    /// Registers are followed through the kernel too, whose own instructions are left out.
    fn parse_spike(&mut self) -> Option<Seen> {
        let mut words = words(self.line.strip_prefix(b"core")?).skip(1);
        let is_user = words.next()? == b"0";
        let pc = hex(words.next()?);
        let word = hex(words.next()?.strip_prefix(b"(")?.strip_suffix(b")")?)?;
        let before = self.in_user_mode.then_some(Seen { pc: pc.filter(|_| is_user), ..self.state });
        self.in_user_mode = is_user || word == Inst::new(Op::Mret).encode();
        while let Some(word) = words.next() {
            if let Some(index @ 1..) = register(word) {
                self.state.registers[index] = words.next().and_then(hex).unwrap_or_default();
            }
        }
        before
    }
}

impl Iterator for Log {
    type Item = Seen;

    fn next(&mut self) -> Option<Seen> {
        loop {
            self.line.clear();
            let read = self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line);
            read.ok().filter(|&count| count > 0)?;
            self.first_line
                .get_or_insert_with(|| String::from_utf8_lossy(&self.line).trim().into());
            let seen = match self.peer {
                Peer::Qemu => self.parse_qemu(),
                Peer::Spike => self.parse_spike(),
            };
            if seen.is_some() {
                return seen;
            }
        }
    }
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

fn hex(word: &[u8]) -> Option<u32> {
    let digits = str::from_utf8(word.strip_prefix(b"0x").unwrap_or(word)).ok()?;
    u64::from_str_radix(digits, 16).ok().map(|value| value as u32)
}

fn register(word: &[u8]) -> Option<usize> {
    str::from_utf8(word.strip_prefix(b"x")?).ok()?.parse().ok().filter(|&index| index < 32)
}

#[test]
fn spike_gives_a_state_for_each_of_the_programs_instructions() {
    let text = "core   0: 3 0x80000100 (0x00100293) x5  0x00000001\n\
                core   0: 3 0x80000104 (0x30200073) c768_mstatus 0x00000080\n\
                core   0: 0 0x80000000 (0x00200293) x5  0x00000002\n\
                core   0: 3 0x80000200 (0x00300293) x5  0x00000003\n\
                core   0: 3 0x80000204 (0x00400293) x5  0x00000004\n";
    let seen = Log::new(Peer::Spike, Box::new(text.as_bytes())).map(|s| (s.pc, s.registers[5]));
    assert_eq!(seen.collect::<Vec<_>>(), [(Some(0x8000_0000), 1), (None, 2)]);
}
