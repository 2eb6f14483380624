//! Linux's calls on files and streams.

use rvkit_isa::Xlen;

use super::{Structure, read_long};
use crate::memory::PAGE_SIZE;
use crate::system::call::{Answer, Call, Failure, Portion, give};
use crate::system::errno::Errno;
use crate::system::files::Mode;
use crate::system::host::FileAccess;

const AT_FDCWD: i32 = -100;
const AT_EMPTY_PATH: i32 = 0x1000;
const IOV_MAX: u32 = 1024;

/// A buffer that runs into unmapped memory gives a short read.
pub(super) fn read(call: &mut Call) -> Answer {
    let (descriptor, address, len) = (call.descriptor(0), call.address(1)?, call.size(2));
    match call.room(address, len) {
        0 if len > 0 => Err(Errno::BadAddress.into()),
        room => give(call.read(descriptor, address, room, Portion::Available)?),
    }
}

pub(super) fn write_vector(call: &mut Call) -> Answer {
    /// Past this, the write is a short one.
    const MAX_BYTES: u64 = 1 << 26;
    let (descriptor, table, count) = (call.descriptor(0), call.address(1)?, call.size(2));
    if count > IOV_MAX {
        return Err(Errno::Invalid.into());
    }
    let mut bytes = Vec::new();
    for index in 0..count {
        let pointer = read_long(call, table, 2 * index)?;
        let address = call.as_address(pointer)?;
        let len = read_long(call, table, 2 * index + 1)?.min(MAX_BYTES - bytes.len() as u64) as u32;
        bytes.extend(call.memory.read_vec(address, len)?);
        call.note_read(address, len);
    }
    call.send(descriptor, &bytes)?;
    give(bytes.len() as u32)
}

pub(super) fn open_at(call: &mut Call) -> Answer {
    require_working_directory(call.int(0))?;
    let flags = call.int(2);
    let has = |flag| flags & flag != 0;
    let access = FileAccess {
        read: flags & 3 != 1,
        write: flags & 3 != 0,
        create: has(0o100),
        exclusive: has(0o200),
        truncate: has(0o1000),
    };
    call.open(1, Mode::new(access, has(0o2000)))
}

/// No directory can be opened, so no other descriptor can be one.
fn require_working_directory(descriptor: i32) -> Result<(), Errno> {
    if descriptor == AT_FDCWD { Ok(()) } else { Err(Errno::NotDirectory) }
}

/// One number is `lseek` on RV64, and on RV32 `llseek`, which takes its offset in two halves.
pub(super) fn seek(call: &mut Call) -> Answer {
    let descriptor = call.descriptor(0);
    if call.cpu.xlen() == Xlen::Rv64 {
        let (offset, whence) = (call.signed(1), call.int(2));
        return give(call.host.seek(descriptor, offset, whence)? as i64);
    }
    let (offset, whence) = (call.unsigned(1) << 32 | call.unsigned(2), call.int(4));
    let position = call.host.seek(descriptor, offset as i64, whence)?;
    Structure::zeroed(8).with(0, 8, position).store(call, 3)
}

/// All that a guest learns of a file: nothing of the host's users, devices or times.
struct Status {
    mode: u64,
    size: u64,
    /// The major number, if it is a device.
    device: u64,
}

impl Status {
    fn of_file(size: u64) -> Status {
        Status { mode: 0o100_644, size, device: 0 }
    }

    /// The three streams are pseudo-terminals, so a C library shows its prompts line by line.
    fn of_descriptor(call: &mut Call, descriptor: u32) -> Result<Status, Failure> {
        match descriptor {
            0..=2 => Ok(Status { mode: 0o020_620, size: 0, device: 136 }),
            _ => call.host.size(descriptor).map(Status::of_file),
        }
    }

    /// Of the directory in `a0` and the path in `a1`.
    fn at(call: &mut Call, flags: i32) -> Result<Status, Failure> {
        let (directory, name) = (call.int(0), call.path(1)?);
        if name.is_empty() && flags & AT_EMPTY_PATH != 0 {
            return Status::of_descriptor(call, directory as u32);
        }
        require_working_directory(directory)?;
        call.host.size_of(&name).map(Status::of_file)
    }

    /// A `struct stat`. These fields lie at the same offsets at both widths.
    fn to_stat(&self, xlen: Xlen) -> Structure {
        Structure::zeroed(if xlen == Xlen::Rv64 { 128 } else { 104 })
            .with(16, 4, self.mode)
            .with(20, 4, 1)
            .with(32, 8, self.device << 8)
            .with(48, 8, self.size)
            .with(56, 4, PAGE_SIZE.into())
            .with(64, 8, self.size.div_ceil(512))
    }
}

pub(super) fn fstat(call: &mut Call) -> Answer {
    let descriptor = call.descriptor(0);
    Status::of_descriptor(call, descriptor)?.to_stat(call.cpu.xlen()).store(call, 1)
}

pub(super) fn fstat_at(call: &mut Call) -> Answer {
    let flags = call.int(3);
    Status::at(call, flags)?.to_stat(call.cpu.xlen()).store(call, 2)
}

pub(super) fn access_at(call: &mut Call) -> Answer {
    Status::at(call, 0).and(give(0))
}

pub(super) fn statx(call: &mut Call) -> Answer {
    /// Type, mode, link count, size and blocks.
    const FILLED: u64 = 0x607;
    let flags = call.int(2);
    let Status { mode, size, device } = Status::at(call, flags)?;
    Structure::zeroed(256)
        .with(0, 4, FILLED)
        .with(4, 4, PAGE_SIZE.into())
        .with(16, 4, 1)
        .with(28, 2, mode)
        .with(40, 8, size)
        .with(48, 8, size.div_ceil(512))
        .with(128, 4, device)
        .store(call, 4)
}
