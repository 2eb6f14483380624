//! Linux's calls that read the clock, or wait for it.

use std::time::Duration;

use super::{Structure, read_long};
use crate::system::call::{Answer, Call, give};
use crate::system::errno::Errno;
use crate::system::host::Clock;

/// Stores seconds and nanoseconds, each in `width` bytes.
pub(super) fn clock_get_time(call: &mut Call, width: u32) -> Answer {
    let clock = match call.int(0) {
        0 | 5 => Clock::Real,
        1..=4 | 6 | 7 => Clock::Monotonic,
        _ => return Err(Errno::Invalid.into()),
    };
    let time = call.host.time(clock)?;
    pair(width, time.as_secs(), time.subsec_nanos()).store(call, 1)
}

pub(super) fn get_time_of_day(call: &mut Call) -> Answer {
    let time = call.host.time(Clock::Real)?;
    pair(call.cpu.xlen().bytes(), time.as_secs(), time.subsec_micros()).store(call, 0)
}

fn pair(width: u32, seconds: u64, fraction: u32) -> Structure {
    Structure::zeroed(2 * width).with(0, width, seconds).with(width, width, fraction.into())
}

/// Sleeps for the `timespec` that `a<index>` points at.
pub(super) fn sleep(call: &mut Call, index: usize) -> Answer {
    let address = call.address(index)?;
    let (seconds, nanoseconds) = (read_long(call, address, 0)?, read_long(call, address, 1)?);
    if call.cpu.xlen().signed(seconds) < 0 || nanoseconds >= 1_000_000_000 {
        return Err(Errno::Invalid.into());
    }
    call.host.sleep(Duration::new(seconds, nanoseconds as u32)).and(give(0))
}

pub(super) fn clock_sleep(call: &mut Call) -> Answer {
    match call.int(1) {
        0 => sleep(call, 2),
        _ => Err(call.unsupported("rvkit sleeps for a duration, and not until a time")),
    }
}
