//! Starting other programs so that they, and whatever they start, can be ended.

use std::io;
use std::process::{Child, Command, ExitStatus};

/// Starts `command` as the leader of a new process group.
pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.spawn()
}

/// Ends a child of [`spawn_group`] and all that is left of its group.
pub fn kill_group(leader: &mut Child) {
    // Either fails only if there is nothing left to end.
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        _ = kill_process_group(Pid::from_child(leader), Signal::KILL);
    }
    _ = leader.kill();
}

/// Whether a process died of what it was doing, as opposed to being stopped from outside. Linux
/// sends SIGKILL to the process that has exhausted its memory.
#[cfg(unix)]
pub fn has_crashed(status: ExitStatus) -> bool {
    use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGKILL, SIGSEGV, SIGTRAP};
    matches!(signal(status), Some(SIGABRT | SIGBUS | SIGFPE | SIGILL | SIGKILL | SIGSEGV | SIGTRAP))
}

/// Whether a process died of an exception, whose codes have the top bit set.
#[cfg(not(unix))]
pub fn has_crashed(status: ExitStatus) -> bool {
    status.code().is_none_or(|code| code < 0)
}

/// The status as a shell reports it.
pub fn shell_status(status: ExitStatus) -> u8 {
    signal(status).map_or(status.code().unwrap_or_default(), |signal| 128 + signal) as u8
}

#[cfg(unix)]
fn signal(status: ExitStatus) -> Option<i32> {
    std::os::unix::process::ExitStatusExt::signal(&status)
}

#[cfg(not(unix))]
fn signal(_: ExitStatus) -> Option<i32> {
    None
}
