//! Linux's calls about the process and its machine. The answers are fixed, and show nothing of the
//! host.

use super::{ONLY_ID, Structure, read_long};
use crate::system::call::{Answer, Call, exit, give};
use crate::system::errno::Errno;

/// The signals that do nothing unless they are handled: SIGCHLD, SIGCONT, SIGURG and SIGWINCH.
const HARMLESS_SIGNALS: [i32; 4] = [17, 18, 23, 28];
const SIG_DFL: u64 = 0;
const SIG_IGN: u64 = 1;

pub(super) fn get_random(call: &mut Call) -> Answer {
    /// Linux too may give fewer bytes than were asked for.
    const MAX_BYTES: u32 = 1 << 20;
    let len = call.size(1).min(MAX_BYTES);
    let bytes = call.host.random_bytes(len as usize)?;
    call.store(0, &bytes).and(give(len))
}

/// Sends the signal in `a<index>`, as `abort` does. A fatal one ends the run with the status that a
/// shell would show.
pub(super) fn kill(call: &mut Call, index: usize) -> Answer {
    let (target, signal) = (call.int(0), call.int(index));
    if !(0..=64).contains(&signal) {
        return Err(Errno::Invalid.into());
    }
    match call.state.signal_actions.get(&signal).copied().unwrap_or(SIG_DFL) {
        _ if !(-1..=ONLY_ID).contains(&target) => Err(Errno::NoProcess.into()),
        SIG_IGN => give(0),
        SIG_DFL if signal == 0 || HARMLESS_SIGNALS.contains(&signal) => give(0),
        SIG_DFL => exit(128 + signal),
        _ => Err(call.unsupported("rvkit does not run signal handlers")),
    }
}

/// Keeps only the handler, which is all that [`kill`] needs.
pub(super) fn signal_action(call: &mut Call) -> Answer {
    let (signal, action, width) = (call.int(0), call.address(1)?, call.cpu.xlen().bytes());
    if !(1..=64).contains(&signal) {
        return Err(Errno::Invalid.into());
    }
    let old = call.state.signal_actions.get(&signal).copied().unwrap_or(SIG_DFL);
    if action != 0 {
        let handler = read_long(call, action, 0)?;
        call.state.signal_actions.insert(signal, handler);
    }
    store_unless_null(call, 2, Structure::zeroed(2 * width + 8).with(0, width, old))
}

/// No signal is ever blocked.
pub(super) fn signal_mask(call: &mut Call) -> Answer {
    store_unless_null(call, 2, Structure::zeroed(8))
}

/// Only the stack has a limit, and none can be changed.
pub(super) fn resource_limit(call: &mut Call) -> Answer {
    const RLIMIT_STACK: i32 = 3;
    if call.unsigned(2) != 0 {
        return Err(Errno::NotPermitted.into());
    }
    let limit = match call.int(1) {
        RLIMIT_STACK => call.state.space.stack().len() as u64,
        _ => u64::MAX,
    };
    store_unless_null(call, 3, Structure::zeroed(16).with(0, 8, limit).with(8, 8, limit))
}

/// glibc's `qsort` asks how much memory there is.
pub(super) fn system_info(call: &mut Call) -> Answer {
    const MEMORY: u64 = 1 << 31;
    let width = call.cpu.xlen().bytes();
    Structure::zeroed(12 * width + 16)
        .with(4 * width, width, MEMORY)
        .with(5 * width, width, MEMORY)
        .with(13 * width, 4, 1)
        .store(call, 0)
}

pub(super) fn system_name(call: &mut Call) -> Answer {
    let machine = format!("riscv{}", call.cpu.xlen().bits());
    let fields = ["Linux", "rvkit", "6.1.0", "1", &machine, ""];
    Structure(fields.map(|text| format!("{text:\0<65}")).concat().into_bytes()).store(call, 0)
}

/// With one thread there is nobody to wake, and nobody to be woken by.
pub(super) fn futex(call: &mut Call) -> Answer {
    const FUTEX_WAKE: i32 = 1;
    match call.int(1) & 0x7f {
        FUTEX_WAKE => give(0),
        _ => Err(call.unsupported("the program has one thread, so this wait would never end")),
    }
}

fn store_unless_null(call: &mut Call, index: usize, structure: Structure) -> Answer {
    if call.unsigned(index) == 0 { give(0) } else { structure.store(call, index) }
}
