//! One call in progress, and the services that every convention shares.

use std::ops::Range;

use rvkit_isa::calls::{self, Linux, Rars, Venus};
use rvkit_isa::{Dialect, Reg, RegSet};

use super::errno::Errno;
use super::files::Mode;
use super::host::Host;
use super::{CallError, Served, State};
use crate::{BadAddress, Cpu, Memory, Perms};

/// The longest file name, as on Linux.
const MAX_PATH_BYTES: u32 = 4096;

/// What a call used and did.
#[derive(Clone, Debug, Default)]
pub struct CallRecord {
    /// The convention that the call followed.
    pub dialect: Dialect,
    pub number: u32,
    /// The registers that it read, the one with its number included.
    pub arguments: RegSet,
    /// The registers that it set.
    pub results: RegSet,
    /// The memory that it read.
    pub reads: Vec<Range<u32>>,
    pub heap: Option<HeapChange>,
}

/// What a call did to the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapChange {
    /// `brk` or `sbrk` raised the break from `start` to `end`.
    Grown {
        start: u32,
        end: u32,
    },
    /// `brk` lowered the break from `end` to `start`.
    Shrunk {
        start: u32,
        end: u32,
    },
    Mapped {
        start: u32,
        end: u32,
    },
    Unmapped {
        start: u32,
        end: u32,
    },
    /// Venus's `malloc` or `calloc`.
    Allocated {
        start: u32,
        size: u32,
        zeroed: bool,
    },
    /// Venus's `realloc`, which copied the block at `old` and freed it.
    Reallocated {
        old: u32,
        start: u32,
        size: u32,
    },
    Freed {
        start: u32,
    },
}

impl CallRecord {
    pub fn name(&self) -> &'static str {
        let linux = || Linux::from_number(self.number).map(Linux::name);
        calls::name(self.dialect, self.number).or_else(linux).unwrap_or("unknown")
    }

    pub(super) fn begin(&mut self, dialect: Dialect, number: u32) {
        (self.dialect, self.number) = (dialect, number);
        self.arguments = RegSet::EMPTY.with(dialect.call_register());
        self.results = RegSet::EMPTY;
        self.reads.clear();
        self.heap = None;
    }
}

/// Why a call does not go on to its next instruction.
#[derive(Debug)]
pub(super) enum Stop {
    Served(Served),
    Error(Box<CallError>),
}

impl Stop {
    pub fn exit(status: u32) -> Stop {
        Stop::Served(Served::Exit(status as u8))
    }
}

impl From<Served> for Stop {
    fn from(served: Served) -> Stop {
        Stop::Served(served)
    }
}

impl From<CallError> for Stop {
    fn from(error: CallError) -> Stop {
        Stop::Error(Box::new(error))
    }
}

/// Why a service gave no value. The first two are for each convention to word.
#[derive(Debug)]
pub(super) enum Failure {
    Errno(Errno),
    BadAddress(BadAddress),
    Stop(Stop),
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Failure {
        Failure::Errno(errno)
    }
}

impl From<BadAddress> for Failure {
    fn from(bad: BadAddress) -> Failure {
        Failure::BadAddress(bad)
    }
}

impl<T: Into<Stop>> From<T> for Failure {
    fn from(stop: T) -> Failure {
        Failure::Stop(stop.into())
    }
}

/// What a service puts in `a0`, if anything.
pub(super) type Answer = Result<Option<u32>, Failure>;

pub(super) struct Call<'a> {
    pub cpu: &'a mut Cpu,
    pub memory: &'a mut Memory,
    pub host: &'a mut Host,
    pub state: &'a mut State,
    pub record: &'a mut CallRecord,
}

impl Call<'_> {
    /// The value of `a<index>`.
    pub fn arg(&mut self, index: usize) -> u32 {
        self.record.arguments = self.record.arguments.with(Reg::ARGUMENTS[index]);
        self.cpu.reg(Reg::ARGUMENTS[index])
    }

    /// The values of `N` registers from `a<first>` on.
    pub fn args<const N: usize>(&mut self, first: usize) -> [u32; N] {
        std::array::from_fn(|index| self.arg(first + index))
    }

    /// Has `service` answer a call whose one argument is in `a<index>`.
    pub fn with_arg(
        &mut self,
        index: usize,
        service: impl FnOnce(&mut Self, u32) -> Answer,
    ) -> Answer {
        let value = self.arg(index);
        service(self, value)
    }

    pub fn set(&mut self, reg: Reg, value: u32) {
        self.record.results = self.record.results.with(reg);
        self.cpu.set_reg(reg, value);
    }

    /// Delivers `answer` as the dialect words it: Linux returns every failure as a negative
    /// number, and the teaching tools return -1 but stop at a bad address.
    pub fn finish(&mut self, answer: Answer) -> Result<(), Stop> {
        let linux = self.record.dialect == Dialect::Gnu;
        let value = match answer {
            Ok(None) => return Ok(()),
            Ok(Some(value)) => value,
            Err(Failure::Stop(stop)) => return Err(stop),
            Err(Failure::Errno(errno)) if linux => (errno as u32).wrapping_neg(),
            Err(Failure::BadAddress(_)) if linux => (Errno::BadAddress as u32).wrapping_neg(),
            Err(Failure::Errno(_)) => u32::MAX,
            Err(Failure::BadAddress(BadAddress { address })) => {
                return Err(CallError::BadAddress { name: self.record.name(), address }.into());
            }
        };
        self.set(Reg::A0, value);
        Ok(())
    }

    pub fn failed(&self, reason: impl Into<String>) -> Failure {
        CallError::Failed { name: self.record.name(), reason: reason.into() }.into()
    }

    /// The error for a number that the dialect lacks.
    pub fn unknown(&self) -> Failure {
        let (a0, a7) = (self.cpu.reg(Reg::A0), self.cpu.reg(Reg::A7));
        let rars = Rars::from_number(a7).map(|call| (Dialect::Rars, call.name()));
        let linux = Linux::from_number(a7).map(|call| (Dialect::Gnu, call.name()));
        let venus = Venus::from_number(a0).map(|call| (Dialect::Venus, call.name()));
        let CallRecord { dialect, number, .. } = *self.record;
        // A program that sets a7 to a call of Linux was not written for Venus.
        let venus = venus.filter(|_| a7 == 0 || calls::name(Dialect::Gnu, a7).is_none());
        let fits = rars.or(linux).or(venus).filter(|&(other, _)| other != dialect);
        CallError::Unknown { dialect, number, fits }.into()
    }

    pub fn note_read(&mut self, address: u32, len: u32) {
        self.record.reads.push(address..address.saturating_add(len));
    }

    /// The text at `address`, up to its NUL or `most` bytes.
    pub fn string(&mut self, address: u32, most: u32) -> Result<Vec<u8>, BadAddress> {
        let text = self.memory.c_string(address, most)?;
        self.note_read(address, most.min(text.len() as u32 + 1));
        self.host.charge(text.len());
        Ok(text)
    }

    pub fn path(&mut self, address: u32) -> Result<Vec<u8>, Failure> {
        let name = self.string(address, MAX_PATH_BYTES)?;
        if name.len() == MAX_PATH_BYTES as usize {
            Err(Errno::NameTooLong.into())
        } else {
            Ok(name)
        }
    }

    pub fn open(&mut self, path: u32, mode: Mode) -> Answer {
        let name = self.path(path)?;
        Ok(Some(self.host.open(&name, mode)?))
    }

    pub fn read(&mut self, descriptor: u32, address: u32, len: u32) -> Answer {
        self.memory.check(address, len, Perms::W)?;
        let (input, most) = (&mut self.state.input, len as usize);
        let bytes = match descriptor {
            0 if self.record.dialect == Dialect::Riscemu => input.line(most, self.host)?,
            0 => input.available(most, self.host)?,
            _ => &self.host.read_file(descriptor, most)?,
        };
        self.memory.write(address, bytes)?;
        Ok(Some(bytes.len() as u32))
    }

    /// A line of input without its end, or `None` when there is no more.
    pub fn read_line(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        let line = self.state.input.line(usize::MAX, self.host)?;
        let text = line.strip_suffix(b"\n").map(|text| text.strip_suffix(b"\r").unwrap_or(text));
        Ok((!line.is_empty()).then(|| text.unwrap_or(line).to_vec()))
    }

    #[inline]
    pub fn write(&mut self, descriptor: u32, address: u32, len: u32) -> Answer {
        // Most writes are short, and need no allocation.
        let (mut short, long) = ([0; 64], len > 64);
        let bytes = if long {
            &self.memory.read_vec(address, len)?[..]
        } else {
            self.memory.read(address, &mut short[..len as usize])?;
            &short[..len as usize]
        };
        self.note_read(address, len);
        self.send(descriptor, bytes)?;
        Ok(Some(len))
    }

    #[inline]
    pub fn send(&mut self, descriptor: u32, bytes: &[u8]) -> Result<(), Failure> {
        self.host.write(descriptor, bytes)?;
        if matches!(descriptor, 1 | 2) {
            self.state.console_bytes += bytes.len() as u64;
        }
        Ok(())
    }

    pub fn print(&mut self, text: impl AsRef<[u8]>) -> Answer {
        self.send(1, text.as_ref()).map(|()| None)
    }

    pub fn print_int(&mut self, value: impl itoa::Integer) -> Answer {
        self.print(itoa::Buffer::new().format(value))
    }

    pub fn print_string(&mut self, address: u32) -> Answer {
        let text = self.string(address, u32::MAX)?;
        self.print(text)
    }

    /// Raises the break by `size`, to a multiple of `alignment`, and returns the old one.
    pub fn sbrk(&mut self, size: u32, alignment: u32) -> Answer {
        let start = self.state.space.heap().end;
        let end = start.checked_add(size).ok_or(Errno::NoMemory)?;
        let rounded = end.checked_next_multiple_of(alignment).ok_or(Errno::NoMemory)?;
        self.state.space.set_break(self.memory, rounded)?;
        self.record.heap = (size > 0).then_some(HeapChange::Grown { start, end });
        Ok(Some(start))
    }
}
