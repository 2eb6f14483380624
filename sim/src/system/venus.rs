//! The services of Venus and Venus164.

use std::sync::Arc;

use rvkit_isa::Dialect;
use rvkit_isa::calls::Venus;

use super::allocator::{ALIGNMENT, Allocator};
use super::call::{Answer, Call, Failure, Stop};
use super::errno::Errno;
use super::files::{Mode, OpenFile};
use super::{CallError, HeapChange};

/// The line that Venus164 has read.
#[derive(Clone, Debug, Default)]
pub(super) struct LineBuffer {
    line: Arc<[u8]>,
    /// How much of it has been copied out.
    copied: usize,
}

pub(super) fn answer(call: &mut Call) -> Answer {
    let is_164 = call.record.dialect == Dialect::Venus164;
    if is_164 && call.record.number == 8 {
        return copy_line(call);
    }
    match Venus::from_number(call.record.number).ok_or_else(|| call.unknown())? {
        Venus::Exit => Err(Stop::exit(0).into()),

        Venus::FlushOrFillLine if is_164 => fill_line(call),
        Venus::Allocator => allocate(call),
        Venus::PrintInt => call.with_arg(1, |call, value| call.print_int(value as i32)),
        Venus::PrintHex => call.with_arg(1, |call, value| call.print(format!("{value:#010X}"))),
        Venus::PrintChar => call.with_arg(1, |call, value| call.print([value as u8])),
        Venus::PrintString => call.with_arg(1, |call, address| call.print_string(address)),
        Venus::Atoi => call.with_arg(1, |call, address| {
            let text = call.string(address, u32::MAX)?;
            Ok(Some(String::from_utf8_lossy(&text).parse::<i32>().unwrap_or(0) as u32))
        }),
        Venus::Sbrk => call.with_arg(1, |call, size| match size as i32 {
            0.. => call.sbrk(size, 1),
            _ => Ok(None),
        }),
        Venus::ExitWithStatus => call.with_arg(1, |call, status| {
            let gap = if is_164 { "" } else { "\n" };
            call.print(format!("{gap}Exited with error code {}\n", status as i32))?;
            Err(Stop::exit(status).into())
        }),
        Venus::Open => {
            let [path, mode] = call.args(1);
            let letter = b"rwarwa".get(mode as usize).ok_or(Errno::Invalid)?;
            call.open(path, Mode::of_fopen(*letter, mode >= 3))
        }
        Venus::Read => {
            let [descriptor, address, len] = call.args(1);
            call.read(descriptor, address, len)
        }
        Venus::Write => {
            let [descriptor, address, items, item_size] = call.args(1);
            call.write(descriptor, address, items.checked_mul(item_size).ok_or(Errno::Invalid)?)?;
            Ok(Some(items))
        }
        Venus::Close => call.with_arg(1, |call, file| call.host.close(file).map(|()| Some(0))),
        // Files are not buffered, so there is nothing to flush.
        Venus::FlushOrFillLine => indicator(call, |_| false),
        Venus::EndOfFile => indicator(call, |file| file.at_end),
        Venus::Error => indicator(call, |file| file.failed),
    }
}

fn indicator(call: &mut Call, is_set: fn(&OpenFile) -> bool) -> Answer {
    let descriptor = call.arg(1);
    Ok(Some(call.host.of_file(descriptor, |file| Ok(is_set(file).into()))? as u32))
}

/// Reads a line, ends it with a newline, and returns its length.
fn fill_line(call: &mut Call) -> Answer {
    let Some(mut line) = call.read_line()? else {
        call.state.line = LineBuffer::default();
        return Ok(Some(u32::MAX));
    };
    line.push(b'\n');
    let len = line.len() as u32;
    call.state.line = LineBuffer { line: line.into(), copied: 0 };
    Ok(Some(len))
}

fn copy_line(call: &mut Call) -> Answer {
    let [address, most] = call.args(1);
    let LineBuffer { line, copied } = &mut call.state.line;
    let count = (line.len() - *copied).min(most as usize);
    call.memory.write(address, &line[*copied..][..count])?;
    *copied += count;
    Ok(Some(count as u32))
}

/// The allocator, whose function is chosen by `a6`. A request that cannot be met gives null.
fn allocate(call: &mut Call) -> Answer {
    match call.arg(6) {
        1 => call.with_arg(1, |call, size| malloc(call, size, false)),
        2 => {
            let [count, size] = call.args(1);
            malloc(call, count.saturating_mul(size), true)
        }
        3 => {
            let [old, size] = call.args(1);
            realloc(call, old, size)
        }
        4 => call.with_arg(1, |call, start| free(call, start).map(|()| None)),
        5 => Ok(Some(call.state.allocator.live_blocks() as u32)),
        other => Err(call.failed(format!("a6 holds {}, and must be 1 to 5", other as i32))),
    }
}

fn malloc(call: &mut Call, size: u32, zeroed: bool) -> Answer {
    let Some(start) = find_room(call, size) else { return Ok(Some(0)) };
    if zeroed {
        call.host.charge(size as usize);
        call.memory.write(start, &vec![0; size as usize])?;
    }
    call.record.heap = Some(HeapChange::Allocated { start, size, zeroed });
    Ok(Some(start))
}

fn find_room(call: &mut Call, size: u32) -> Option<u32> {
    let footprint = Allocator::footprint(size).filter(|_| size > 0)?;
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
        return free(call, old).map(|()| Some(0));
    }
    let old_size = call.state.allocator.size_of(old).ok_or(CallError::BadFree { address: old })?;
    let kept = call.memory.read_vec(old, old_size.min(size))?;
    call.host.charge(kept.len());
    let Some(start) = find_room(call, size) else { return Ok(Some(0)) };
    call.memory.write(start, &kept)?;
    free(call, old)?;
    call.record.heap = Some(HeapChange::Reallocated { old, start, size });
    Ok(Some(start))
}

fn free(call: &mut Call, start: u32) -> Result<(), Failure> {
    if start != 0 {
        let allocator = Arc::make_mut(&mut call.state.allocator);
        allocator.free(start).ok_or(CallError::BadFree { address: start })?;
        call.record.heap = Some(HeapChange::Freed { start });
    }
    Ok(())
}
