//! The Linux calls that static programs make, with picolibc or with glibc.

mod files;
mod memory;
mod process;
mod time;

use rvkit_isa::calls::Linux;

use super::call::{Answer, Call, Failure, exit, give};
use super::errno::Errno;

/// The guest's number as a process, a thread, a user and a group.
const ONLY_ID: i32 = 1;

#[inline]
pub(super) fn answer(call: &mut Call) -> Answer {
    use Linux::*;
    match Linux::from_number(call.record.number).ok_or_else(|| call.unknown())? {
        Read => files::read(call),
        Write => {
            let (descriptor, address, len) = (call.descriptor(0), call.address(1)?, call.size(2));
            call.write(descriptor, address, len)
        }
        WriteVector => files::write_vector(call),
        OpenAt => files::open_at(call),
        Close => {
            let descriptor = call.descriptor(0);
            call.close(descriptor).and(give(0))
        }
        Seek => files::seek(call),
        Fstat => files::fstat(call),
        FstatAt => files::fstat_at(call),
        Statx => files::statx(call),
        AccessAt => files::access_at(call),
        GetCwd => {
            let size = call.size(1);
            give(call.store_working_directory(size)? + 1)
        }
        // The guest sees no links, and nothing that is a terminal.
        ReadLinkAt => Err(Errno::Invalid.into()),
        Ioctl => Err(Errno::NotTerminal.into()),

        Brk => memory::brk(call),
        Mmap => memory::mmap(call),
        Munmap => memory::munmap(call),
        Mprotect => memory::mprotect(call),

        ClockGetTime => time::clock_get_time(call, call.cpu.xlen().bytes()),
        ClockGetTime64 => time::clock_get_time(call, 8),
        GetTimeOfDay => time::get_time_of_day(call),
        NanoSleep => time::sleep(call, 0),
        ClockNanoSleep => time::clock_sleep(call),
        GetRandom => process::get_random(call),

        Exit | ExitGroup => exit(call.int(0)),
        Kill | ThreadKill => process::kill(call, 1),
        ThreadGroupKill => process::kill(call, 2),
        SignalAction => process::signal_action(call),
        SignalMask => process::signal_mask(call),
        ResourceLimit => process::resource_limit(call),
        SystemInfo => process::system_info(call),
        SystemName => process::system_name(call),
        GetPid | GetTid | SetTidAddress | GetUid | GetEuid | GetGid | GetEgid => give(ONLY_ID),
        Futex => process::futex(call),
        // There is one thread, and a store reaches instruction fetch at once.
        SetRobustList | FlushInstructions => give(0),
        // A C library does without each of these when the kernel lacks it.
        Mremap | Madvise | HardwareProbe | RestartableSequence => Err(Errno::NoSuchCall.into()),
    }
}

/// A C structure that is being laid out, field by field.
struct Structure(Vec<u8>);

impl Structure {
    fn zeroed(len: u32) -> Structure {
        Structure(vec![0; len as usize])
    }

    /// Sets the field of `size` bytes at `offset`.
    fn with(mut self, offset: u32, size: u32, value: u64) -> Structure {
        self.0[offset as usize..][..size as usize]
            .copy_from_slice(&value.to_le_bytes()[..size as usize]);
        self
    }

    /// Stores it where `a<index>` points, and answers with success.
    fn store(self, call: &mut Call, index: usize) -> Answer {
        call.store(index, &self.0).and(give(0))
    }
}

/// Item `index` of an array of `long`s or of pointers.
pub(super) fn read_long(call: &mut Call, array: u32, index: u32) -> Result<u64, Failure> {
    let size = call.cpu.xlen().bytes();
    Ok(call.memory.read_uint(array.wrapping_add(index * size), size)?)
}
