//! Linux's calls that map memory.

use crate::memory::Perms;
use crate::system::HeapChange;
use crate::system::call::{Answer, Call, give};
use crate::system::errno::Errno;

const MAP_FIXED: i32 = 0x10;
const MAP_ANONYMOUS: i32 = 0x20;

/// Returns the break, which is the old one if the new cannot be had.
pub(super) fn brk(call: &mut Call) -> Answer {
    if let Ok(new) = call.address(0) {
        call.brk(new).ok();
    }
    give(call.state.space.heap().end)
}

pub(super) fn mmap(call: &mut Call) -> Answer {
    let (address, len) = (call.address(0), call.size(1));
    let (perms, flags) = (permissions(call.int(2)), call.int(3));
    if flags & MAP_ANONYMOUS == 0 {
        return Err(Errno::NoDevice.into());
    }
    let fixed = (flags & MAP_FIXED != 0).then_some(address).transpose().or(Err(Errno::NoMemory))?;
    call.host.charge(len as usize);
    call.state.failing.count(crate::system::Service::Allocation)?;
    let pages = call.state.space.map(call.memory, fixed, len, perms)?;
    call.record.heap = Some(HeapChange::Mapped { start: pages.start, end: pages.end });
    give(pages.start)
}

pub(super) fn munmap(call: &mut Call) -> Answer {
    let (start, len) = (call.address(0).or(Err(Errno::Invalid))?, call.size(1));
    let pages = call.state.space.unmap(call.memory, start, len)?;
    call.host.charge(len as usize);
    call.record.heap = Some(HeapChange::Unmapped { start, end: pages.end });
    give(0)
}

pub(super) fn mprotect(call: &mut Call) -> Answer {
    let (start, len) = (call.address(0).or(Err(Errno::NoMemory))?, call.size(1));
    let perms = permissions(call.int(2));
    call.host.charge(len as usize);
    call.state.space.protect(call.memory, start, len, perms)?;
    give(0)
}

fn permissions(protection: i32) -> Perms {
    match (protection & 1 != 0, protection & 2 != 0, protection & 4 != 0) {
        (false, false, false) => Perms::NONE,
        (true, false, false) => Perms::R,
        (_, true, false) => Perms::RW,
        (_, false, true) => Perms::RX,
        (_, true, true) => Perms::RWX,
    }
}
