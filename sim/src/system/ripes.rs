//! Ripes's services. They have RARS's numbers, but many behave differently.

use rvkit_isa::Reg;
use rvkit_isa::calls::Ripes;

use super::call::{Answer, Call, Portion, exit, give};
use super::errno::Errno;
use super::files::Mode;
use super::host::FileAccess;
use super::{float_text, rars};

pub(super) fn answer(call: &mut Call) -> Answer {
    use Ripes::*;
    let (bytes, bits) = (call.cpu.xlen().bytes() as usize, call.cpu.xlen().bits() as usize);
    match Ripes::from_number(call.record.number).ok_or_else(|| call.unknown())? {
        PrintInt => call.print_decimal(0, Call::signed),
        PrintUnsigned => call.print_decimal(0, Call::unsigned),
        // It pads to a digit for each byte, not two.
        PrintHex => call.print_as(0, |value| format!("0x{value:0bytes$x}")),
        PrintBinary => call.print_as(0, |value| format!("0b{value:0bits$b}")),
        PrintFloat => {
            call.print_as(0, |value| float_text::six_digits(f32::from_bits(value as u32)))
        }
        PrintChar => call.print_char(0, 0xff),
        PrintString => call.print_string(0),
        Exit => exit(0),
        ExitWithStatus => exit(call.int(0)),
        WorkingDirectory => {
            let size = call.int(1).max(0) as u32;
            give(call.store_working_directory(size)?)
        }
        Time => {
            let time = call.time()?;
            give_halves(call, time.as_millis() as u64)
        }
        Cycles => give_halves(call, call.cpu.cycles()),
        Brk => brk(call),
        Open => open(call),
        Close => rars::close(call),
        Seek => rars::seek(call),
        Read => read(call),
        Write => rars::write(call),
        // It succeeds, and fills nothing in.
        Fstat => give(0),
    }
}

/// The low half goes in `a0`, and the high half in `a1`.
fn give_halves(call: &mut Call, value: u64) -> Answer {
    call.set(Reg::A1, value >> 32);
    give(value as u32)
}

/// All memory can be used in Ripes, so any break below the stack succeeds.
fn brk(call: &mut Call) -> Answer {
    if call.unsigned(0) >= call.get(Reg::SP) {
        call.print("Error: Attempted to allocate memory overlapping stack segment\n")?;
        return give(-1);
    }
    let new = call.address(0)?;
    if new > call.state.space.heap().end {
        call.brk(new)?;
    }
    give(0)
}

fn open(call: &mut Call) -> Answer {
    let flags = call.int(1);
    let (write, has) = (flags & 3 != 0, |flag| flags & flag != 0);
    if flags & 3 == 3 {
        return Err(Errno::Invalid.into());
    }
    // A file that is opened to write is created, with the flag 0x100 or without it.
    let (read, exclusive, truncate) = (flags & 3 != 1, has(0x200), has(0x1000));
    let access = FileAccess { read, write, create: write, exclusive, truncate };
    rars::open_as(call, Mode::new(access, has(0x2000)))
}

/// At the end of a file, it reads C's `EOF` as a word.
fn read(call: &mut Call) -> Answer {
    let count = rars::read(call, Portion::Line)?;
    if count > 0 || call.descriptor(0) == 0 {
        return give(count);
    }
    call.store(1, &(-1i32).to_le_bytes()).and(give(4))
}
