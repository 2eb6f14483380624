//! The Linux calls that static C programs make. riscemu's three are among them.

use rvkit_isa::calls::Linux;

use super::HeapChange;
use super::call::{Answer, Call, Failure, Stop};
use super::errno::Errno;
use super::files::Mode;
use super::host::Clock;
use crate::{PAGE_SIZE, Perms};

const AT_FDCWD: u32 = -100i32 as u32;
const AT_EMPTY_PATH: u32 = 0x1000;
const MAP_FIXED: u32 = 0x10;
const MAP_ANONYMOUS: u32 = 0x20;
const IOV_MAX: u32 = 1024;
/// `getrandom` may return fewer bytes than were asked for, but not below 256.
const MAX_RANDOM_BYTES: u32 = 1 << 20;

#[inline]
pub(super) fn answer(call: &mut Call) -> Answer {
    match Linux::from_number(call.record.number).ok_or_else(|| call.unknown())? {
        Linux::Read => {
            let [descriptor, address, len] = call.args(0);
            call.read(descriptor, address, len)
        }
        Linux::Write => {
            let [descriptor, address, len] = call.args(0);
            call.write(descriptor, address, len)
        }
        Linux::GetCwd => {
            let [address, size] = call.args(0);
            let mut path = call.host.working_directory()?;
            path.push(0);
            if path.len() > size as usize {
                return Err(Errno::OutOfRange.into());
            }
            store(call, address, &path).map(|_| Some(path.len() as u32))
        }
        Linux::WriteVector => write_vector(call),
        Linux::OpenAt => open_at(call),
        Linux::Close => {
            let descriptor = call.arg(0);
            call.host.close(descriptor).map(|()| Some(0))
        }
        Linux::Seek => {
            let [descriptor, high, low, result, whence] = call.args(0);
            let offset = i64::from(high) << 32 | i64::from(low);
            let position = call.host.seek(descriptor, offset, whence)?;
            store(call, result, &position.to_le_bytes())
        }
        Linux::Fstat => fstat(call),
        Linux::Statx => statx(call),
        Linux::Exit | Linux::ExitGroup => Err(Stop::exit(call.arg(0)).into()),
        Linux::ClockGetTime => clock_get_time(call, 4),
        Linux::ClockGetTime64 => clock_get_time(call, 8),
        Linux::GetRandom => {
            let [address, len] = call.args(0);
            let len = len.min(MAX_RANDOM_BYTES);
            let bytes = call.host.random_bytes(len as usize)?;
            store(call, address, &bytes).map(|_| Some(len))
        }
        Linux::Brk => brk(call),
        Linux::Mmap => mmap(call),
        Linux::Munmap => {
            let [start, len] = call.args(0);
            let pages = call.state.space.unmap(call.memory, start, len)?;
            call.host.charge(len as usize);
            call.record.heap = Some(HeapChange::Unmapped { start, end: pages.end });
            Ok(Some(0))
        }
    }
}

fn store(call: &mut Call, address: u32, bytes: &[u8]) -> Answer {
    call.memory.write(address, bytes)?;
    Ok(Some(0))
}

fn write_vector(call: &mut Call) -> Answer {
    /// Past this, the write is a short one.
    const MAX_BYTES: u32 = 1 << 26;
    let [descriptor, table, count] = call.args(0);
    if count > IOV_MAX {
        return Err(Errno::Invalid.into());
    }
    let mut bytes = Vec::new();
    for entry in (0..count).map(|index| table.wrapping_add(8 * index)) {
        let address = call.memory.read_u32(entry)?;
        let len = call.memory.read_u32(entry.wrapping_add(4))?.min(MAX_BYTES - bytes.len() as u32);
        bytes.extend(call.memory.read_vec(address, len)?);
        call.note_read(address, len);
    }
    call.send(descriptor, &bytes)?;
    Ok(Some(bytes.len() as u32))
}

fn open_at(call: &mut Call) -> Answer {
    let [directory, path, flags] = call.args(0);
    require_working_directory(directory)?;
    let (access, has) = (flags & 3, |flag| flags & flag != 0);
    let mode = Mode {
        read: access != 1,
        write: access != 0,
        create: has(0o100),
        exclusive: has(0o200),
        truncate: has(0o1000),
        append: has(0o2000),
    };
    call.open(path, mode)
}

/// No directory can be opened, so no other descriptor can be one.
fn require_working_directory(descriptor: u32) -> Result<(), Errno> {
    if descriptor == AT_FDCWD { Ok(()) } else { Err(Errno::NotDirectory) }
}

/// All that a guest learns of a file: nothing of the host's users, devices or times.
struct Status {
    mode: u32,
    size: u64,
}

impl Status {
    fn of_file(size: u64) -> Status {
        Status { mode: 0o100_644, size }
    }

    /// The three streams are character devices, so a C library shows its prompts line by line.
    fn of_descriptor(call: &mut Call, descriptor: u32) -> Result<Status, Failure> {
        match descriptor {
            0..=2 => Ok(Status { mode: 0o020_620, size: 0 }),
            _ => call.host.of_file(descriptor, |file| file.size()).map(Status::of_file),
        }
    }
}

/// A structure of `LEN` bytes that is zero but for `fields`, each an offset and a 32-bit value.
fn structure<const LEN: usize>(fields: &[(usize, u32)]) -> [u8; LEN] {
    let mut bytes = [0; LEN];
    for &(offset, value) in fields {
        bytes[offset..offset + 4].copy_from_slice(&value.to_le_bytes());
    }
    bytes
}

fn fstat(call: &mut Call) -> Answer {
    let [descriptor, address] = call.args(0);
    let Status { mode, size } = Status::of_descriptor(call, descriptor)?;
    let (low, high, blocks) = (size as u32, (size >> 32) as u32, size.div_ceil(512) as u32);
    let fields = [(16, mode), (20, 1), (48, low), (52, high), (56, PAGE_SIZE), (64, blocks)];
    store(call, address, &structure::<104>(&fields))
}

fn statx(call: &mut Call) -> Answer {
    /// Type, mode, link count, size and blocks.
    const FILLED: u32 = 0x607;
    let [directory, path, flags, _, address] = call.args(0);
    let name = call.path(path)?;
    let Status { mode, size } = if name.is_empty() && flags & AT_EMPTY_PATH != 0 {
        Status::of_descriptor(call, directory)?
    } else {
        require_working_directory(directory)?;
        Status::of_file(call.host.size_of(&name)?)
    };
    let (low, high, blocks) = (size as u32, (size >> 32) as u32, size.div_ceil(512) as u32);
    let fields =
        [(0, FILLED), (4, PAGE_SIZE), (16, 1), (28, mode), (40, low), (44, high), (48, blocks)];
    store(call, address, &structure::<256>(&fields))
}

/// Stores seconds and nanoseconds, each in `width` bytes.
fn clock_get_time(call: &mut Call, width: usize) -> Answer {
    let [clock, address] = call.args(0);
    let time = call.host.time(match clock {
        0 | 5 => Clock::Real,
        1..=4 | 6 | 7 => Clock::Monotonic,
        _ => return Err(Errno::Invalid.into()),
    })?;
    let fields = [time.as_secs(), time.subsec_nanos().into()].map(u64::to_le_bytes);
    store(call, address, &[&fields[0][..width], &fields[1][..width]].concat())
}

/// Returns the break, which is the old one if the new cannot be had.
fn brk(call: &mut Call) -> Answer {
    let (old, new) = (call.state.space.heap().end, call.arg(0));
    if new == old || call.state.space.set_break(call.memory, new).is_err() {
        return Ok(Some(old));
    }
    call.host.charge(old.abs_diff(new) as usize);
    call.record.heap = Some(if new > old {
        HeapChange::Grown { start: old, end: new }
    } else {
        HeapChange::Shrunk { start: new, end: old }
    });
    Ok(Some(new))
}

fn mmap(call: &mut Call) -> Answer {
    let [address, len, protection, flags] = call.args(0);
    if flags & MAP_ANONYMOUS == 0 {
        return Err(Errno::NoDevice.into());
    }
    let perms = match (protection & 1 != 0, protection & 2 != 0, protection & 4 != 0) {
        (false, false, false) => Perms::NONE,
        (true, false, false) => Perms::R,
        (_, true, false) => Perms::RW,
        (_, false, true) => Perms::RX,
        (_, true, true) => Perms::RWX,
    };
    let fixed = (flags & MAP_FIXED != 0).then_some(address);
    call.host.charge(len as usize);
    let pages = call.state.space.map(call.memory, fixed, len, perms)?;
    call.record.heap = Some(HeapChange::Mapped { start: pages.start, end: pages.end });
    Ok(Some(pages.start))
}
