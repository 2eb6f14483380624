//! The services of CS 61C's Venus.

use std::sync::Arc;

use rvkit_isa::calls::Venus;

use super::allocator::{ALIGNMENT, Allocator};
use super::call::{Answer, Call, Failure, Portion, exit, give};
use super::errno::Errno;
use super::files::{FIRST_DESCRIPTOR, Mode, Writes};
use super::{CallError, HeapChange, System};

impl System {
    /// How many blocks of Venus's `malloc` have not been freed.
    pub fn live_blocks(&self) -> usize {
        self.state.allocator.live_blocks()
    }
}

pub(super) fn answer(call: &mut Call) -> Answer {
    use Venus::*;
    match Venus::from_number(call.record.number).ok_or_else(|| call.unknown())? {
        PrintInt => call.print_decimal(1, Call::int),
        PrintHex => call.print_as(1, |value| format!("{value:#010X}")),
        PrintChar => call.print_char(1, 0xffff),
        PrintString => call.print_string(1),
        Atoi => {
            let text = call.string(1, u32::MAX)?;
            give(String::from_utf8_lossy(&text).parse::<i32>().unwrap_or(0))
        }
        Sbrk => match call.int(1) {
            size @ 0.. => call.sbrk(size as u32, 1),
            _ => Ok(None),
        },
        Exit => exit(0),
        ExitWithStatus => {
            let status = call.int(1);
            call.print(format!("\nExited with error code {status}\n")).and(exit(status))
        }
        Open => open(call),
        Read => read(call),
        Write => write(call),
        Close => {
            let file = file(call)?;
            call.close(file).and(give(0))
        }
        // Nothing is buffered here, and Venus never sets either indicator.
        Flush | EndOfFile | Error => {
            let file = file(call)?;
            call.host.size(file).and(give(0))
        }
        Venus::Allocator => allocate(call),
    }
}

/// The descriptor in `a1`. The three streams are not open.
fn file(call: &mut Call) -> Result<u32, Errno> {
    Some(call.descriptor(1)).filter(|&it| it >= FIRST_DESCRIPTOR).ok_or(Errno::BadDescriptor)
}

fn open(call: &mut Call) -> Answer {
    let number = call.size(2) as usize;
    let mode = Mode::of_fopen(*b"rwarwa".get(number).ok_or(Errno::Invalid)?, number >= 3);
    call.open(1, Mode { writes: Writes::AppendKeepingPosition, has_new_descriptor: true, ..mode })
}

/// Venus gives -1 when it reads no bytes, even at the end of a file.
fn read(call: &mut Call) -> Answer {
    let (file, address, len) = (file(call)?, call.address(2)?, call.int(3).max(0) as u32);
    match call.read(file, address, len, Portion::Available)? {
        0 => give(-1),
        count => give(count),
    }
}

fn write(call: &mut Call) -> Answer {
    let (file, address, items) = (file(call)?, call.address(2)?, call.int(3));
    let len = items.wrapping_mul(call.int(4)).try_into().or(Err(Errno::Invalid))?;
    call.write(file, address, len).and(give(items))
}

/// The allocator, whose function is chosen by `a6`. A request that cannot be met gives null.
fn allocate(call: &mut Call) -> Answer {
    match call.int(6) {
        1 => {
            let size = call.size(1);
            malloc(call, size, false)
        }
        2 => {
            let size = call.size(1).saturating_mul(call.size(2));
            malloc(call, size, true)
        }
        3 => {
            let (old, size) = (call.address(1)?, call.size(2));
            realloc(call, old, size)
        }
        4 => {
            let start = call.address(1)?;
            free(call, start).and(Ok(None))
        }
        5 => give(call.state.allocator.live_blocks() as u32),
        other => Err(call.failed(format!("a6 holds {other}, and must be 1 to 5"))),
    }
}

fn malloc(call: &mut Call, size: u32, zeroed: bool) -> Answer {
    let Some(start) = find_room(call, size) else { return give(0) };
    if zeroed {
        call.host.charge(size as usize);
        call.memory.write(start, &vec![0; size as usize])?;
    }
    call.record.heap = Some(HeapChange::Allocated { start, size, zeroed });
    give(start)
}

fn find_room(call: &mut Call, size: u32) -> Option<u32> {
    let footprint = Allocator::footprint(size).filter(|_| size > 0)?;
    call.state.failing.count(super::Service::Allocation).ok()?;
    let allocator = Arc::make_mut(&mut call.state.allocator);
    allocator.reuse(size).or_else(|| {
        let start = call.state.space.heap().end.checked_next_multiple_of(ALIGNMENT)?;
        call.state.space.set_break(call.memory, start.checked_add(footprint)?).ok()?;
        allocator.place(start, size);
        Some(start)
    })
}

/// Always moves the block, so that a stale pointer to it is found out at once.
fn realloc(call: &mut Call, old: u32, size: u32) -> Answer {
    if old == 0 {
        return malloc(call, size, false);
    }
    if size == 0 {
        return free(call, old).and(give(0));
    }
    let old_size = call.state.allocator.size_of(old).ok_or(CallError::BadFree { address: old })?;
    let kept = call.memory.read_vec(old, old_size.min(size))?;
    call.host.charge(kept.len());
    let Some(start) = find_room(call, size) else { return give(0) };
    call.memory.write(start, &kept)?;
    free(call, old)?;
    call.record.heap = Some(HeapChange::Reallocated { old, start, size });
    give(start)
}

fn free(call: &mut Call, start: u32) -> Result<(), Failure> {
    if start != 0 {
        let allocator = Arc::make_mut(&mut call.state.allocator);
        allocator.free(start).ok_or(CallError::BadFree { address: start })?;
        call.record.heap = Some(HeapChange::Freed { start });
    }
    Ok(())
}
