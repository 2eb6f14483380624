//! Semihosting: a bare-metal program's calls on its debugger, which are an `ebreak` between two
//! marking instructions. `a0` has the number, and `a1` points at the arguments.
//!
//! Files are confined as for any other call, and nothing is ever run, removed or renamed.

use std::ffi::OsString;

use rvkit_isa::{Address, Inst, Op, Reg};

use super::call::{Answer, Call, Failure, MAX_PATH_BYTES, Portion, Stop, exit, give};
use super::errno::Errno;
use super::files::Mode;
use super::host::Clock;
use super::linux::read_long;
use super::{Served, System};
use crate::hart::Cpu;
use crate::memory::Memory;

const BEFORE: Inst = Inst::i(Op::Slli, Reg::ZERO, Reg::ZERO, 0x1f);
const AFTER: Inst = Inst::i(Op::Srai, Reg::ZERO, Reg::ZERO, 7);

const OPEN: u64 = 0x01;
const CLOSE: u64 = 0x02;
const WRITE_CHARACTER: u64 = 0x03;
const WRITE_STRING: u64 = 0x04;
const WRITE: u64 = 0x05;
const READ: u64 = 0x06;
const READ_CHARACTER: u64 = 0x07;
const IS_ERROR: u64 = 0x08;
const IS_TERMINAL: u64 = 0x09;
const SEEK: u64 = 0x0a;
const LENGTH: u64 = 0x0c;
const CLOCK: u64 = 0x10;
const TIME: u64 = 0x11;
const ERRNO: u64 = 0x13;
const COMMAND_LINE: u64 = 0x15;
const EXIT: u64 = 0x18;
const EXIT_WITH_STATUS: u64 = 0x20;
const ELAPSED: u64 = 0x30;
const TICK_RATE: u64 = 0x31;

/// The reason for an exit that is no failure.
const APPLICATION_EXIT: u64 = 0x2_0026;

/// A file that every host has. It says that an exit can have a status, and that there is a
/// standard error.
const FEATURES: (&[u8], &[u8]) = (b":semihosting-features", b"SHFB\x03");
const FEATURES_HANDLE: u64 = 1 << 30;

/// What semihosting remembers between calls.
#[derive(Clone, Debug, Default)]
pub(super) struct Session {
    errno: i64,
    /// How much of the file of features has been read.
    features_read: usize,
}

impl System {
    /// Serves the `ebreak` at the pc, if it is a semihosting call.
    pub(crate) fn semihost(&mut self, cpu: &mut Cpu, memory: &mut Memory) -> Option<Served> {
        let is_at = |offset, inst: Inst| {
            memory.read_u32(cpu.pc.wrapping_add_signed(offset)) == Ok(inst.encode())
        };
        if !(is_at(-4, BEFORE) && is_at(0, Inst::new(Op::Ebreak)) && is_at(4, AFTER)) {
            return None;
        }
        if self.host.is_due_a_pause() {
            return Some(Served::Waiting);
        }
        self.last_call.begin(Default::default(), u32::MAX);
        let (host, state, record) = (&mut self.host, &mut self.state, &mut self.last_call);
        let call = &mut Call { cpu, memory, host, state, record };
        let result = match answer(call, &self.options.args) {
            Ok(result) => result.unwrap_or(0),
            Err(Failure::Stop(Stop::Served(served))) => return Some(served),
            Err(failure) => {
                let errno =
                    if let Failure::Errno(errno) = failure { errno } else { Errno::BadAddress };
                call.state.semihosting.errno = errno as i64;
                -1
            }
        };
        call.set(Reg::A0, result as u64);
        Some(Served::Continue)
    }
}

fn answer(call: &mut Call, args: &[OsString]) -> Answer {
    match call.unsigned(0) {
        OPEN => open(call),
        CLOSE if argument(call, 0)? == FEATURES_HANDLE => give(0),
        CLOSE => argument(call, 0).and_then(|handle| call.host.close(handle as u32)).and(give(0)),
        WRITE_CHARACTER => call.address(1).and_then(|address| call.write(1, address, 1)),
        WRITE_STRING => call.print_string(1),
        WRITE => {
            let (handle, address, len) = buffer(call)?;
            call.write(handle as u32, address, len).and(give(0))
        }
        READ => read(call),
        READ_CHARACTER => {
            give(call.state.input.available(1, call.host)?.first().map_or(-1, |&it| i64::from(it)))
        }
        IS_ERROR => give(argument(call, 0).map(|status| call.cpu.xlen().signed(status))? < 0),
        IS_TERMINAL => give(argument(call, 0)? <= 2),
        SEEK if argument(call, 0)? == FEATURES_HANDLE => {
            call.state.semihosting.features_read =
                argument(call, 1)?.min(FEATURES.1.len() as u64) as usize;
            give(0)
        }
        SEEK => {
            let (handle, position) = (argument(call, 0)?, argument(call, 1)?);
            call.host.seek(handle as u32, position as i64, 0).and(give(0))
        }
        LENGTH => match argument(call, 0)? {
            FEATURES_HANDLE => give(FEATURES.1.len() as i64),
            handle => give(call.host.size(handle as u32)? as i64),
        },
        CLOCK => give(call.cpu.ticks(100) as i64),
        TIME => give(call.host.time(Clock::Real)?.as_secs() as i64),
        ERRNO => give(call.state.semihosting.errno),
        COMMAND_LINE => command_line(call, args),
        // On RV32 the plain exit has its reason in place of a pointer, and no status.
        EXIT if call.cpu.xlen().bits() == 32 => exit((call.unsigned(1) != APPLICATION_EXIT).into()),
        EXIT | EXIT_WITH_STATUS if argument(call, 0)? == APPLICATION_EXIT => {
            exit(argument(call, 1)? as i32)
        }
        EXIT | EXIT_WITH_STATUS => exit(1),
        ELAPSED => call.store(1, &call.cpu.ticks(1_000_000).to_le_bytes()).and(give(0)),
        TICK_RATE => give(1_000_000),
        _ => Err(Errno::Denied.into()),
    }
}

/// Fills the guest's buffer, and replaces its size with the length of the text.
fn command_line(call: &mut Call, args: &[OsString]) -> Answer {
    let text = Vec::from_iter(args.iter().map(|word| word.as_encoded_bytes())).join(&b' ');
    let (address, room) = (pointer(call, 0)?, argument(call, 1)?);
    if text.len() as u64 >= room {
        return Err(Errno::OutOfRange.into());
    }
    call.memory.write(address, &[&text[..], b"\0"].concat())?;
    let (size, block) = (call.cpu.xlen().bytes(), call.address(1)?);
    let length = (text.len() as u64).to_le_bytes();
    call.memory.write(block.wrapping_add(size), &length[..size as usize])?;
    give(0)
}

fn open(call: &mut Call) -> Answer {
    let (address, mode) = (pointer(call, 0)?, argument(call, 1)?);
    let len = argument(call, 2)?.min(MAX_PATH_BYTES.into());
    let name = call.memory.c_string(address, len as u32)?;
    // The modes are C's, four for each letter: plain, `b`, `+` and `+b`.
    let kind = usize::try_from(mode / 4).ok().filter(|&kind| kind < 3).ok_or(Errno::Invalid)?;
    match &name[..] {
        b":tt" => give(kind as i64),
        name if name == FEATURES.0 => {
            call.state.semihosting.features_read = 0;
            give(FEATURES_HANDLE as i64)
        }
        name => {
            let name = str::from_utf8(name).or(Err(Errno::NoEntry))?;
            give(call.host.open(name, Mode::of_fopen(b"rwa"[kind], mode & 2 != 0))?)
        }
    }
}

/// Gives how many bytes were not read.
fn read(call: &mut Call) -> Answer {
    let (handle, address, len) = buffer(call)?;
    if handle != FEATURES_HANDLE {
        return give(len - call.read(handle as u32, address, len, Portion::Available)?);
    }
    let rest = &FEATURES.1[call.state.semihosting.features_read..];
    let part = &rest[..rest.len().min(len as usize)];
    call.memory.write(address, part)?;
    call.state.semihosting.features_read += part.len();
    give(len - part.len() as u32)
}

/// The handle, the address and the length of a read or a write.
fn buffer(call: &mut Call) -> Result<(u64, Address, u32), Failure> {
    Ok((argument(call, 0)?, pointer(call, 1)?, argument(call, 2)?.try_into().unwrap_or(u32::MAX)))
}

fn argument(call: &mut Call, index: u32) -> Result<u64, Failure> {
    let block = call.address(1)?;
    read_long(call, block, index)
}

fn pointer(call: &mut Call, index: u32) -> Result<Address, Failure> {
    let value = argument(call, index)?;
    call.as_address(value)
}
