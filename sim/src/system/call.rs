//! One call in progress: its arguments, its result, and the services that the tools share.

use std::time::Duration;

use rvkit_isa::calls::{self, Linux};
use rvkit_isa::{Address, Dialect, Reg};

use super::errno::Errno;
use super::files::Mode;
use super::host::Clock;
use super::journalled::JournalledHost;
use super::{CallError, CallRecord, HeapChange, Served, Service, State};
use crate::hart::Cpu;
use crate::memory::{BadAddress, Memory, Perms};

/// The longest file name, as on Linux.
pub(super) const MAX_PATH_BYTES: u32 = 4096;

/// Why a call does not go on to its next instruction.
#[derive(Debug)]
pub(super) enum Stop {
    Served(Served),
    Error(Box<CallError>),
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

/// Why a service gave no value. [`Call::finish`] tells the guest of all but the last, in its
/// dialect's way.
#[derive(Debug)]
pub(super) enum Failure {
    Errno(Errno),
    BadAddress(BadAddress),
    /// An address above the guest's 4 GiB.
    HighAddress(u64),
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

/// What a service puts in `a0`, if anything. RV32 keeps the low half.
pub(super) type Answer = Result<Option<i64>, Failure>;

/// The answer that puts `value` in `a0`. An `i32` is extended with its sign, and a `u32` with
/// zeros.
pub(super) fn give(value: impl Into<i64>) -> Answer {
    Ok(Some(value.into()))
}

pub(super) fn exit(status: i32) -> Answer {
    Err(Served::Exit(status as u8).into())
}

/// How much of standard input one read takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Portion {
    /// Whatever has arrived.
    Available,
    Line,
}

pub(super) struct Call<'a> {
    pub cpu: &'a mut Cpu,
    pub memory: &'a mut Memory,
    pub host: &'a mut JournalledHost,
    pub state: &'a mut State,
    pub record: &'a mut CallRecord,
}

/// Arguments and results. `index` counts from `a0`.
impl Call<'_> {
    /// The whole value of any register.
    pub fn get(&mut self, reg: Reg) -> u64 {
        self.record.arguments = self.record.arguments.with(reg);
        self.cpu.value(reg)
    }

    pub fn unsigned(&mut self, index: usize) -> u64 {
        self.get(Reg::ARGUMENTS[index])
    }

    pub fn signed(&mut self, index: usize) -> i64 {
        self.cpu.xlen().signed(self.unsigned(index))
    }

    /// A C `int`: the low 32 bits.
    pub fn int(&mut self, index: usize) -> i32 {
        self.unsigned(index) as i32
    }

    pub fn descriptor(&mut self, index: usize) -> u32 {
        self.unsigned(index) as u32
    }

    /// A count of bytes. One that is more than the guest's memory could hold stays too large.
    pub fn size(&mut self, index: usize) -> u32 {
        self.unsigned(index).try_into().unwrap_or(u32::MAX)
    }

    pub fn address(&mut self, index: usize) -> Result<Address, Failure> {
        let value = self.unsigned(index);
        self.as_address(value)
    }

    /// A pointer's `value` as an address. A high one never stands for a low one.
    pub fn as_address(&self, value: u64) -> Result<Address, Failure> {
        self.cpu.address(value).ok_or(Failure::HighAddress(value))
    }

    pub fn set(&mut self, reg: Reg, value: u64) {
        self.record.results = self.record.results.with(reg);
        self.cpu.set_value(reg, value);
    }

    /// Delivers `answer`. Linux returns every failure as a negative number. The teaching tools
    /// return -1, but stop at a bad address.
    pub fn finish(&mut self, answer: Answer) -> Result<(), Stop> {
        let is_linux = !self.record.dialect.is_teaching();
        let name = || self.record.name();
        let value = match answer {
            Ok(None) => return Ok(()),
            Ok(Some(value)) => value,
            Err(Failure::Stop(stop)) => return Err(stop),
            Err(Failure::Errno(errno)) if is_linux => -(errno as i64),
            Err(_) if is_linux => -(Errno::BadAddress as i64),
            Err(Failure::Errno(_)) => -1,
            Err(Failure::BadAddress(BadAddress { address })) => {
                return Err(CallError::BadAddress { name: name(), address }.into());
            }
            Err(Failure::HighAddress(address)) => {
                let reason =
                    format!("it was given {address:#x}, and there is no memory above 4 GiB");
                return Err(CallError::Failed { name: name(), reason }.into());
            }
        };
        self.set(Reg::A0, value as u64);
        Ok(())
    }

    pub fn failed(&self, reason: impl Into<String>) -> Failure {
        CallError::Failed { name: self.record.name(), reason: reason.into() }.into()
    }

    pub fn unsupported(&self, reason: &'static str) -> Failure {
        CallError::Unsupported { number: self.record.number, name: self.record.name(), reason }
            .into()
    }

    /// The error for a number that the dialect lacks. It names a dialect that would serve the call.
    pub fn unknown(&self) -> Failure {
        let CallRecord { dialect, number, .. } = *self.record;
        let meaning = |other: Dialect| {
            let number = self.cpu.reg(other.call_register());
            let is_served = other.is_teaching() || Linux::from_number(number).is_some();
            Some((other, calls::name(other, number).filter(|_| is_served && other != dialect)?))
        };
        // A program that has set `a7` to some call was not written for a tool that reads `a0`.
        let a7 = self.cpu.reg(Reg::A7);
        let uses_a7 = a7 != 0 && calls::name(Dialect::default(), a7).is_some();
        let plausible = |other: &Dialect| !uses_a7 || other.call_register() == Reg::A7;
        let fits = Dialect::ALL.iter().copied().filter(plausible).find_map(meaning);
        CallError::Unknown { dialect, number, fits }.into()
    }
}

/// The services.
impl Call<'_> {
    pub fn note_read(&mut self, address: Address, len: u32) {
        self.record.reads.push(address..address.saturating_add(len));
    }

    /// The text that `a<index>` points at, up to its NUL or `most` bytes.
    pub fn string(&mut self, index: usize, most: u32) -> Result<Vec<u8>, Failure> {
        let address = self.address(index)?;
        let text = self.memory.c_string(address, most)?;
        self.note_read(address, most.min(text.len() as u32 + 1));
        self.host.charge(text.len());
        Ok(text)
    }

    /// The file name that `a<index>` points at.
    pub fn path(&mut self, index: usize) -> Result<String, Failure> {
        let name = self.string(index, MAX_PATH_BYTES)?;
        if name.len() == MAX_PATH_BYTES as usize {
            return Err(Errno::NameTooLong.into());
        }
        Ok(String::from_utf8(name).map_err(|_| Errno::NoEntry)?)
    }

    /// Writes `bytes` where `a<index>` points.
    pub fn store(&mut self, index: usize, bytes: &[u8]) -> Result<(), Failure> {
        let address = self.address(index)?;
        Ok(self.memory.write(address, bytes)?)
    }

    /// Opens the file whose name `a<index>` points at.
    pub fn open(&mut self, index: usize, mode: Mode) -> Answer {
        let name = self.path(index)?;
        self.state.failing.count(Service::Open)?;
        give(self.host.open(&name, mode)?)
    }

    /// How many of `len` bytes from `address` can be written.
    pub fn room(&self, address: Address, len: u32) -> u32 {
        let refused = self.memory.check(address, len, Perms::W).err();
        refused.map_or(len, |bad| bad.address.wrapping_sub(address))
    }

    /// Reads up to `len` bytes to `address`, and gives their number. Only the bytes that arrive
    /// need to fit there.
    pub fn read(
        &mut self,
        descriptor: u32,
        address: Address,
        len: u32,
        portion: Portion,
    ) -> Result<u32, Failure> {
        self.state.failing.count_on(descriptor, Service::Read)?;
        // One byte past the room is enough to fault.
        let most = len.min(self.room(address, len).saturating_add(1)) as usize;
        let bytes = match (descriptor, portion) {
            (0, Portion::Line) => self.state.input.line(most, self.host)?,
            (0, Portion::Available) => self.state.input.available(most, self.host)?,
            _ => &self.host.read_file(descriptor, most)?,
        };
        self.memory.write(address, bytes)?;
        Ok(bytes.len() as u32)
    }

    /// A line of input without its end, or `None` when there is no more.
    pub fn read_line(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        let line = self.state.input.line(usize::MAX, self.host)?;
        let text = line.strip_suffix(b"\n").map(|text| text.strip_suffix(b"\r").unwrap_or(text));
        Ok((!line.is_empty()).then(|| text.unwrap_or(line).to_vec()))
    }

    #[inline]
    pub fn write(&mut self, descriptor: u32, address: Address, len: u32) -> Answer {
        self.state.failing.count_on(descriptor, Service::Write)?;
        self.memory.cache_page(address);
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
        give(len)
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

    /// Prints what `spell` makes of the whole of `a<index>`.
    pub fn print_as(&mut self, index: usize, spell: impl FnOnce(u64) -> String) -> Answer {
        let text = spell(self.unsigned(index));
        self.print(text)
    }

    /// Prints the value that `read` takes from `a<index>`, in decimal.
    pub fn print_decimal<T: itoa::Integer>(
        &mut self,
        index: usize,
        read: fn(&mut Self, usize) -> T,
    ) -> Answer {
        let value = read(self, index);
        self.print(itoa::Buffer::new().format(value))
    }

    /// Prints the character whose code is the bits of `a<index>` in `mask`. The tools print
    /// characters and not bytes, so one past ASCII comes out in UTF-8.
    pub fn print_char(&mut self, index: usize, mask: u16) -> Answer {
        let code = self.unsigned(index) as u16 & mask;
        self.print(char::from_u32(code.into()).unwrap_or('?').encode_utf8(&mut [0; 4]))
    }

    pub fn print_string(&mut self, index: usize) -> Answer {
        let text = self.string(index, u32::MAX)?;
        self.print(text)
    }

    /// The time since 1970. Unless a person is watching, it moves with virtual time, so that a
    /// program that waits for it does not wait for the wall clock.
    pub fn time(&mut self) -> Result<Duration, Failure> {
        let epoch = match self.state.epoch {
            _ if self.host.is_live => return self.host.time(Clock::Real),
            Some(epoch) => epoch,
            None => self.host.time(Clock::Real)?.saturating_sub(self.cpu.time()),
        };
        Ok(*self.state.epoch.insert(epoch) + self.cpu.time())
    }

    /// Lets virtual time pass, and real time too if a person is watching.
    pub fn sleep(&mut self, duration: Duration) -> Answer {
        if self.host.is_live {
            self.host.sleep(duration)?;
        }
        self.cpu.skip_to(self.cpu.cycle_after(duration));
        Ok(None)
    }

    /// Raises the break by `size`, to a multiple of `alignment`, and returns the old one.
    pub fn sbrk(&mut self, size: u32, alignment: u32) -> Answer {
        let start = self.state.space.heap().end;
        if size > 0 {
            self.state.failing.count(Service::Allocation)?;
        }
        let end = start.checked_add(size).ok_or(Errno::NoMemory)?;
        let rounded = end.checked_next_multiple_of(alignment).ok_or(Errno::NoMemory)?;
        self.state.space.set_break(self.memory, rounded)?;
        self.record.heap = (size > 0).then_some(HeapChange::Grown { start, end });
        give(start)
    }

    pub fn close(&mut self, descriptor: u32) -> Result<(), Failure> {
        self.state.failing.count_on(descriptor, Service::Close)?;
        self.host.close(descriptor)
    }

    /// Moves the break to `new`.
    pub fn brk(&mut self, new: Address) -> Result<(), Errno> {
        let old = self.state.space.heap().end;
        if new > old {
            self.state.failing.count(Service::Allocation)?;
        }
        self.state.space.set_break(self.memory, new)?;
        self.host.charge(old.abs_diff(new) as usize);
        self.record.heap = (new != old).then_some(match new > old {
            true => HeapChange::Grown { start: old, end: new },
            false => HeapChange::Shrunk { start: new, end: old },
        });
        Ok(())
    }

    /// Stores the working directory and a NUL where `a0` points, if `size` bytes hold them. Gives
    /// its length without the NUL.
    pub fn store_working_directory(&mut self, size: u32) -> Result<u32, Failure> {
        let mut path = self.host.working_directory()?;
        path.push(0);
        if path.len() > size as usize {
            return Err(Errno::OutOfRange.into());
        }
        self.store(0, &path).map(|()| path.len() as u32 - 1)
    }
}
