//! Ctrl-C and Ctrl-Break, which the console reports by calling a handler on a thread of its own.

#![allow(unsafe_code, reason = "the standard library cannot install a console's handler")]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn catch_interrupt() -> Option<Arc<AtomicBool>> {
    // SAFETY: the handler only sets an atomic flag, which lives as long as the process.
    let is_installed = unsafe { SetConsoleCtrlHandler(Some(handle), true.into()) } != 0;
    is_installed.then(|| FLAG.clone())
}

/// Says whether the event has been dealt with. If not, Windows ends the process.
extern "system" fn handle(event: u32) -> i32 {
    let is_interrupt = matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT);
    (is_interrupt && !FLAG.swap(true, Ordering::Relaxed)).into()
}
