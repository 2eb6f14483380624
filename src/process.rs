//! Starting other programs so that they, and whatever they start, can be ended.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use wait_timeout::ChildExt;

/// How often a wait asks whether to give up.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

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

/// Waits for `child` to end. If `give_up` says so first, ends it and gives `None`.
pub fn wait(child: &mut Child, give_up: impl Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    loop {
        if let Some(status) = child.wait_timeout(POLL_INTERVAL)? {
            return Ok(Some(status));
        }
        if give_up() {
            child.kill()?;
            return child.wait().map(|_| None);
        }
    }
}

/// Makes this process the parent of any descendant whose own parent ends, where the host can.
pub fn adopt_orphans() {
    // Without this, only a descendant that has left its process group outlives it.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// After [`adopt_orphans`], ends every child of this process, and theirs in turn.
pub fn kill_orphans() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, Signal, WaitOptions, child_subreaper, kill_process, wait};
        // Waiting fails once no child is left.
        while matches!(child_subreaper(), Ok(Some(_))) && wait(WaitOptions::NOHANG).is_ok() {
            let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
            let lists = threads.map(|it| std::fs::read_to_string(it.path().join("children")));
            let Some(list) = lists.flatten().reduce(|all, more| all + &more) else { return };
            for child in list.split_whitespace().filter_map(|it| Pid::from_raw(it.parse().ok()?)) {
                _ = kill_process(child, Signal::KILL);
            }
        }
    }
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
