//! The services of RARS and Ripes. A number that they lack is Linux's.

use std::sync::Arc;
use std::time::Duration;

use rvkit_isa::calls::Rars;
use rvkit_isa::{Dialect, Reg};

use super::call::{Answer, Call, Failure, Stop};
use super::errno::Errno;
use super::files::Mode;
use super::host::Clock;
use super::java_random::JavaRandom;
use super::{CallError, linux};
use crate::Perms;

/// The most random generators that a program may use.
const MAX_GENERATORS: usize = 1 << 16;

pub(super) fn answer(call: &mut Call) -> Answer {
    use Rars::*;
    let Some(service) = Rars::from_number(call.record.number) else { return linux::answer(call) };
    match service {
        PrintInt => call.with_arg(0, |call, value| call.print_int(value as i32)),
        PrintUnsigned => call.with_arg(0, |call, value| call.print_int(value)),
        PrintHex => call.with_arg(0, |call, value| call.print(format!("{value:#010x}"))),
        PrintBinary => call.with_arg(0, |call, value| call.print(format!("{value:032b}"))),
        PrintChar => call.with_arg(0, |call, value| call.print([value as u8])),
        PrintString => call.with_arg(0, |call, address| call.print_string(address)),
        ReadInt => read_int(call),
        ReadString => read_string(call),
        // RARS takes a whole line for one character.
        ReadChar => Ok(Some(required_line(call)?.first().copied().unwrap_or(b'\n').into())),
        Sbrk => call.with_arg(0, sbrk),
        Exit => Err(Stop::exit(0).into()),
        ExitWithStatus => Err(Stop::exit(call.arg(0)).into()),
        WorkingDirectory => working_directory(call),
        Time => {
            let time = call.host.time(Clock::Real)?;
            pair(call, time.as_millis() as u64)
        }
        Midi if call.record.dialect == Dialect::Ripes => pair(call, call.cpu.retired),
        Sleep => call.with_arg(0, |call, milliseconds| {
            let duration = Duration::from_millis((milliseconds as i32).max(0) as u64);
            call.host.sleep(duration).map(|()| None)
        }),
        Seed => {
            let seed = call.arg(1) as i32;
            *generator(call)? = JavaRandom::new(seed.into());
            Ok(None)
        }
        RandomInt => Ok(Some(generator(call)?.next())),
        RandomBelow => match call.arg(1) as i32 {
            bound @ 1.. => Ok(Some(generator(call)?.below(bound as u32))),
            bound => Err(call.failed(format!("the bound in a1 is {bound}, and must be positive"))),
        },
        Open => open(call),
        Close => call.with_arg(0, |call, descriptor| match call.host.close(descriptor) {
            Ok(()) | Err(Failure::Errno(_)) => Ok(None),
            Err(failure) => Err(failure),
        }),
        Seek => {
            let [descriptor, offset, whence] = call.args(0);
            Ok(Some(call.host.seek(descriptor, (offset as i32).into(), whence)? as u32))
        }
        Read | Write => linux::answer(call),
        PrintFloat | PrintDouble | ReadFloat | ReadDouble | RandomFloat | RandomDouble => {
            Err(unsupported(service, "rvkit has no floating-point registers"))
        }
        Midi | MidiAndWait => Err(unsupported(service, "rvkit plays no sound")),
        ConfirmDialog | IntDialog | FloatDialog | DoubleDialog | StringDialog | MessageDialog
        | MessageIntDialog | MessageDoubleDialog | MessageStringDialog | MessageFloatDialog => {
            Err(unsupported(service, "rvkit shows no dialogs; use the console calls 1, 4, 5 and 8"))
        }
    }
}

/// Returns the low half in `a0` and the high half in `a1`.
fn pair(call: &mut Call, value: u64) -> Answer {
    call.set(Reg::A1, (value >> 32) as u32);
    Ok(Some(value as u32))
}

fn unsupported(service: Rars, reason: &'static str) -> Failure {
    CallError::Unsupported { number: service as u32, name: service.name(), reason }.into()
}

fn required_line(call: &mut Call) -> Result<Vec<u8>, Failure> {
    call.read_line()?.ok_or_else(|| call.failed("the input has ended"))
}

fn read_int(call: &mut Call) -> Answer {
    let line = required_line(call)?;
    let text = String::from_utf8_lossy(line.trim_ascii());
    let shown = || text.chars().take(40).collect::<String>();
    match text.parse::<i32>() {
        Ok(value) => Ok(Some(value as u32)),
        Err(_) => Err(call.failed(format!("the line {:?} is not a 32-bit integer", shown()))),
    }
}

/// Stores as much of a line as fits, then a newline if it fits, then NUL.
fn read_string(call: &mut Call) -> Answer {
    let [address, size] = call.args(0);
    let size = (size as i32).max(0) as usize;
    call.memory.check(address, size.min(1) as u32, Perms::W)?;
    let mut text = call.read_line()?.unwrap_or_default();
    if size > 0 {
        text.push(b'\n');
        text.truncate(size - 1);
        text.push(0);
        call.memory.write(address, &text)?;
    }
    Ok(None)
}

fn sbrk(call: &mut Call, size: u32) -> Answer {
    if (size as i32) < 0 {
        return Err(call.failed(format!("the size in a0 is negative ({})", size as i32)));
    }
    call.sbrk(size, 4)
}

fn working_directory(call: &mut Call) -> Answer {
    let [address, size] = call.args(0);
    let mut path = call.host.working_directory()?;
    path.push(0);
    if path.len() > size as usize {
        return Err(Errno::OutOfRange.into());
    }
    call.memory.write(address, &path)?;
    Ok(None)
}

/// The generator that `a0` names. One that has not been seeded starts anywhere.
fn generator<'a>(call: &'a mut Call) -> Result<&'a mut JavaRandom, Failure> {
    let index = call.arg(0);
    let seed = match &call.state.generators {
        known if known.contains_key(&index) => 0,
        known if known.len() < MAX_GENERATORS => call.host.random_seed()? as i64,
        _ => return Err(call.failed(format!("more than {MAX_GENERATORS} generators are in use"))),
    };
    Ok(Arc::make_mut(&mut call.state.generators).entry(index).or_insert(JavaRandom::new(seed)))
}

fn open(call: &mut Call) -> Answer {
    let [path, flags] = call.args(0);
    let letter = match flags {
        0 => b'r',
        1 => b'w',
        9 => b'a',
        _ => return Err(Errno::Invalid.into()),
    };
    call.open(path, Mode::of_fopen(letter, false))
}
