//! RARS's services. They read and write 32 bits of each register, on RV64 too.

use std::sync::Arc;
use std::time::Duration;

use rvkit_isa::calls::Rars;
use rvkit_isa::float::NAN_BOX;
use rvkit_isa::{Reg, RegClass};

use super::call::{Answer, Call, Failure, Portion, exit, give};
use super::dialogs;
use super::errno::Errno;
use super::files::Mode;
use super::float_text;
use super::java_random::JavaRandom;

const F0: Reg = Reg::of(RegClass::Float, 0);
const FA0: Reg = Reg::of(RegClass::Float, 10);
const FA1: Reg = Reg::of(RegClass::Float, 11);

/// The most random generators that a program may use.
const MAX_GENERATORS: usize = 1 << 16;

pub(super) fn answer(call: &mut Call) -> Answer {
    use Rars::*;
    match Rars::from_number(call.record.number).ok_or_else(|| call.unknown())? {
        PrintInt => call.print_decimal(0, Call::int),
        PrintUnsigned => call.print_decimal(0, |call, index| call.int(index) as u32),
        PrintHex => call.print_as(0, |value| format!("{:#010x}", value as u32)),
        PrintBinary => call.print_as(0, |value| format!("{:032b}", value as u32)),
        PrintChar => call.print_char(0, 0xff),
        PrintString => call.print_string(0),
        PrintFloat => {
            let text = spell_float(call, FA0);
            call.print(text)
        }
        PrintDouble => {
            let text = spell_double(call);
            call.print(text)
        }
        ReadInt => give(read_number(call, "a 32-bit integer", |text| text.parse::<i32>().ok())?),
        ReadFloat => {
            let value = read_number(call, "a number", float_text::parse_java)?;
            give_float(call, FA0, value)
        }
        ReadDouble => {
            let value = read_number(call, "a number", float_text::parse_java)?;
            give_double(call, value)
        }
        ReadString => read_string(call),
        ReadChar => read_char(call),

        Sbrk => match call.int(0) {
            size @ 0.. => call.sbrk(size as u32, 4),
            size => Err(call.failed(format!("the size in a0 is negative ({size})"))),
        },
        Exit => exit(0),
        ExitWithStatus => exit(call.int(0)),
        WorkingDirectory => {
            let size = call.int(1).max(0) as u32;
            call.store_working_directory(size).and(Ok(None))
        }
        Time => {
            let milliseconds = call.time()?.as_millis() as i64;
            call.set(Reg::A1, (milliseconds >> 32) as u64);
            give(milliseconds as i32)
        }
        Sleep => sleep(call, 0),
        Midi => Ok(None),
        MidiAndWait => sleep(call, 1),

        Seed => {
            let seed = call.int(1);
            *generator(call)? = JavaRandom::new(seed.into());
            Ok(None)
        }
        RandomInt => give(generator(call)?.next() as i32),
        RandomBelow => match call.int(1) {
            bound @ 1.. => give(generator(call)?.below(bound as u32)),
            bound => Err(call.failed(format!("the bound in a1 is {bound}, and must be positive"))),
        },
        RandomFloat => {
            let value = generator(call)?.float();
            give_float(call, FA0, value)
        }
        RandomDouble => {
            let value = generator(call)?.double();
            give_double(call, value)
        }

        Open => open(call),
        Close => close(call),
        Seek => seek(call),
        Read => give(read(call, Portion::Available)?),
        Write => write(call),

        ConfirmDialog => dialogs::confirm(call),
        IntDialog => give(dialogs::ask_number(call, |text| text.parse::<i32>().ok())?),
        FloatDialog => {
            let value = dialogs::ask_number(call, float_text::parse_java)?;
            give_float(call, F0, value)
        }
        DoubleDialog => {
            let value = dialogs::ask_number(call, float_text::parse_java)?;
            give_double(call, value)
        }
        StringDialog => dialogs::ask_string(call),
        MessageDialog => dialogs::tell(call, |_| Ok(Vec::new())),
        MessageIntDialog => dialogs::tell(call, |call| Ok(call.int(1).to_string().into())),
        MessageFloatDialog => dialogs::tell(call, |call| Ok(spell_float(call, FA1).into())),
        MessageDoubleDialog => dialogs::tell(call, |call| Ok(spell_double(call).into())),
        MessageStringDialog => dialogs::tell(call, |call| call.string(1, u32::MAX)),
    }
}

/// Sleeps for the milliseconds in `a<index>`.
fn sleep(call: &mut Call, index: usize) -> Answer {
    let milliseconds = call.int(index).max(0) as u64;
    call.sleep(Duration::from_millis(milliseconds))
}

fn spell_float(call: &mut Call, reg: Reg) -> String {
    let bits = call.get(reg);
    float_text::java_float(if bits & NAN_BOX == NAN_BOX {
        f32::from_bits(bits as u32)
    } else {
        f32::NAN
    })
}

fn spell_double(call: &mut Call) -> String {
    float_text::java_double(f64::from_bits(call.get(FA0)))
}

fn give_float(call: &mut Call, reg: Reg, value: f32) -> Answer {
    call.set(reg, NAN_BOX | u64::from(value.to_bits()));
    Ok(None)
}

fn give_double(call: &mut Call, value: f64) -> Answer {
    call.set(FA0, value.to_bits());
    Ok(None)
}

fn required_line(call: &mut Call) -> Result<String, Failure> {
    let line = call.read_line()?.ok_or_else(|| call.failed("the input has ended"))?;
    Ok(String::from_utf8_lossy(&line).into_owned())
}

/// Reads a line that holds `what`, and nothing else but blanks.
fn read_number<T>(call: &mut Call, what: &str, parse: fn(&str) -> Option<T>) -> Result<T, Failure> {
    let line = required_line(call)?;
    let text = line.trim_matches(|character| character <= ' ');
    let shown = || text.chars().take(40).collect::<String>();
    parse(text).ok_or_else(|| call.failed(format!("the line {:?} is not {what}", shown())))
}

/// Takes a whole line for one character.
fn read_char(call: &mut Call) -> Answer {
    let first = required_line(call)?.encode_utf16().next();
    give(first.ok_or_else(|| call.failed("the line is empty"))?)
}

fn read_string(call: &mut Call) -> Answer {
    let size = call.int(1).max(0) as usize;
    let line = call.read_line()?.unwrap_or_default();
    if size > 0 {
        store_line(call, 0, line, size - 1)?;
    }
    Ok(None)
}

/// Stores `line` and a newline where `a<index>` points, as far as `room` bytes hold them, then NUL.
pub(super) fn store_line(
    call: &mut Call,
    index: usize,
    mut line: Vec<u8>,
    room: usize,
) -> Result<(), Failure> {
    line.push(b'\n');
    line.truncate(room);
    line.push(0);
    call.store(index, &line)
}

/// The generator that `a0` names. One that has not been seeded starts anywhere.
fn generator<'a>(call: &'a mut Call) -> Result<&'a mut JavaRandom, Failure> {
    let index = call.int(0);
    let seed = match &call.state.generators {
        known if known.contains_key(&index) => 0,
        known if known.len() < MAX_GENERATORS => call.host.random_seed()? as i64,
        _ => return Err(call.failed(format!("more than {MAX_GENERATORS} generators are in use"))),
    };
    Ok(Arc::make_mut(&mut call.state.generators).entry(index).or_insert(JavaRandom::new(seed)))
}

fn open(call: &mut Call) -> Answer {
    let letter = match call.int(1) {
        0 => b'r',
        1 => b'w',
        9 => b'a',
        _ => return Err(Errno::Invalid.into()),
    };
    open_as(call, Mode::of_fopen(letter, false))
}

// Ripes took its calls on files from RARS, so it shares what follows.

pub(super) fn open_as(call: &mut Call, mode: Mode) -> Answer {
    call.open(0, Mode { refuses_if_open: true, seeks_only_to_read: true, ..mode })
}

/// Gives no result, even for a bad descriptor.
pub(super) fn close(call: &mut Call) -> Answer {
    let descriptor = call.descriptor(0);
    match call.close(descriptor) {
        Ok(()) | Err(Failure::Errno(_)) => Ok(None),
        Err(failure) => Err(failure),
    }
}

pub(super) fn seek(call: &mut Call) -> Answer {
    let (descriptor, offset, whence) = (call.descriptor(0), call.int(1), call.int(2));
    give(call.host.seek(descriptor, offset.into(), whence)? as i32)
}

pub(super) fn read(call: &mut Call, portion: Portion) -> Result<u32, Failure> {
    let (descriptor, address, len) = (call.descriptor(0), call.address(1)?, call.int(2));
    let len =
        len.try_into().map_err(|_| call.failed(format!("the length in a2 is negative ({len})")))?;
    call.read(descriptor, address, len, portion)
}

pub(super) fn write(call: &mut Call) -> Answer {
    let (descriptor, address, len) = (call.descriptor(0), call.address(1)?, call.int(2));
    call.write(descriptor, address, len.try_into().or(Err(Errno::Invalid))?)
}
