//! Reads the state before each instruction out of a peer's log.

use std::io::{self, BufRead, Read};

use rvkit_isa::{Address, Inst, Op, Reg};

use super::Peer;
use super::commit::{self, Commit, Number};

/// A guest's standard error shares the pipe, and may have lines of any length.
pub(super) const MAX_LINE_BYTES: u64 = 1 << 16;

/// A simulator just before an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Snapshot {
    /// Spike does not log the address of an instruction that traps.
    pub pc: Option<Address>,
    /// By [`Reg::index`].
    pub registers: [u64; Reg::SCALARS],
}

pub(super) struct Log {
    peer: Peer,
    /// How many registers are compared: the integer ones, and perhaps the floating-point ones.
    pub registers: usize,
    reader: Box<dyn BufRead + Send>,
    line: Vec<u8>,
    first_line: Option<String>,
    state: Snapshot,
    /// Whether Spike's next instruction is the program's.
    in_user_mode: bool,
}

impl Log {
    pub fn new(peer: Peer, has_floats: bool, reader: Box<dyn BufRead + Send>) -> Log {
        let (line, first_line) = Default::default();
        let state = Snapshot { pc: None, registers: [0; Reg::SCALARS] };
        let registers = if has_floats { Reg::SCALARS } else { Reg::all().len() };
        Log { peer, registers, reader, line, first_line, state, in_user_mode: false }
    }

    /// Reads on to the end, so that the peer is not left blocked.
    pub fn drain(&mut self) {
        io::copy(&mut self.reader, &mut io::sink()).ok();
    }

    /// What the peer said first, which explains a log with no instructions.
    pub fn first_line(&self) -> &str {
        self.first_line.as_deref().unwrap_or("it wrote no log")
    }

    /// Skips Spike's boot ROM. Gives the registers that it leaves, and the log from `entry` on.
    pub fn skip_to(&mut self, entry: Address) -> Option<([u64; Reg::SCALARS], impl BufRead)> {
        loop {
            self.read_line()?;
            if Commit::parse(&self.line).is_some_and(|it| it.pc.value == Some(entry.into())) {
                return Some((self.state.registers, self.line.chain(&mut self.reader)));
            }
            self.parse_spike();
        }
    }

    fn read_line(&mut self) -> Option<()> {
        self.line.clear();
        let read = self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line);
        read.ok().filter(|&count| count > 0)?;
        self.first_line.get_or_insert_with(|| String::from_utf8_lossy(&self.line).trim().into());
        Some(())
    }

    /// ` pc       00010074`, then lines of ` x0/zero  00000000 x1/ra    00000000 ...`
    fn parse_qemu(&mut self) -> Option<Snapshot> {
        let mut words = commit::words(&self.line);
        while let Some(word) = words.next() {
            let mut value = || Number::parse(words.next()?)?.value;
            if word == b"pc" {
                self.state.pc = value().map(|pc| pc as Address);
            } else if let Some(reg) = commit::register(word.split(|&byte| byte == b'/').next()?) {
                self.state.registers[reg.index()] = value()?;
                if reg.index() + 1 == self.registers {
                    return Some(self.state);
                }
            }
        }
        None
    }

    /// Registers are followed through the kernel too, whose own instructions are left out.
    fn parse_spike(&mut self) -> Option<Snapshot> {
        let Commit { privilege, pc, bits, write, .. } = Commit::parse(&self.line)?;
        let is_user = privilege == Some(0);
        let pc = pc.value.filter(|_| is_user).map(|pc| pc as Address);
        let before = self.in_user_mode.then_some(Snapshot { pc, ..self.state });
        self.in_user_mode = is_user || bits.value == Some(Inst::new(Op::Mret).encode().into());
        if let Some((reg, number)) = write {
            self.state.registers[reg.index()] = number.value.unwrap_or_default();
        }
        before
    }
}

impl Iterator for Log {
    type Item = Snapshot;

    fn next(&mut self) -> Option<Snapshot> {
        loop {
            self.read_line()?;
            let snapshot = match self.peer {
                Peer::Qemu => self.parse_qemu(),
                Peer::Spike => self.parse_spike(),
            };
            if snapshot.is_some() {
                return snapshot;
            }
        }
    }
}

#[test]
fn spike_gives_a_state_for_each_of_the_programs_instructions() {
    let text = "core   0: 3 0x80000100 (0x00100293) x5  0x00000001\n\
                core   0: 3 0x80000104 (0x30200073) c768_mstatus 0x00000080\n\
                core   0: 0 0x80000000 (0x00200293) x5  0x00000002\n\
                core   0: 3 0x80000200 (0x00300293) x5  0x00000003\n\
                core   0: 3 0x80000204 (0x00400293) x5  0x00000004\n";
    let snapshot =
        Log::new(Peer::Spike, false, Box::new(text.as_bytes())).map(|s| (s.pc, s.registers[5]));
    assert_eq!(snapshot.collect::<Vec<_>>(), [(Some(0x8000_0000), 1), (None, 2)]);
}
