//! Linux and macOS.

use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGINT, SIGKILL, SIGSEGV, SIGTRAP};

pub use self::linux::{adopt_orphans, anonymous_file, kill_orphans};
use super::process::{Limits, Process, with_pipes};

/// The key that ends what is typed at a terminal.
pub const END_OF_INPUT: &str = "Ctrl-D";

pub const EMPTY_FILE: &str = "/dev/null";

/// This process's command line, whose wildcards the shell has expanded.
pub fn arguments() -> impl Iterator<Item = OsString> {
    std::env::args_os()
}

/// A terminal obeys escape sequences unasked.
pub fn prepare_console() {}

/// A flag that the first Ctrl-C sets, so that the run can end with its output. A second one kills.
pub fn catch_interrupt() -> Option<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, flag.clone()).ok()?;
    signal_hook::flag::register(SIGINT, flag.clone()).ok()?;
    Some(flag)
}

/// The words of a command, as a shell would split them, unless a quote is left open.
pub fn split_words(command: &str) -> Option<Vec<String>> {
    shlex::split(command)
}

/// `word` as it is typed to a shell.
pub fn quote_word(word: &str) -> String {
    match super::is_plain_word(word) {
        true => word.to_owned(),
        false => shlex::try_quote(word).unwrap_or_default().into_owned(),
    }
}

pub fn permissions(mode: u32) -> Option<Permissions> {
    Some(Permissions::from_mode(mode))
}

/// Whether `path` is a device, a pipe or a stream that this process has open. Such a thing is
/// written to, and never replaced.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it))
        || path.metadata().is_ok_and(|it| !it.is_file())
}

pub fn open_stream(path: &Path) -> io::Result<File> {
    File::options().append(true).open(path)
}

/// A process group, which is killed when this is dropped.
pub(super) struct Group(Pid);

impl Drop for Group {
    fn drop(&mut self) {
        // It fails only if there is nothing left to end.
        _ = kill_process_group(self.0, Signal::KILL);
    }
}

pub(super) fn spawn_in_group(command: &mut Command) -> io::Result<Process> {
    let child = command.process_group(0).spawn()?;
    Ok(Process { _group: Some(Group(Pid::from_child(&child))), child })
}

/// A shell sets the limits, and sees the command only as `"$@"`. macOS may refuse the one on data.
pub(super) fn spawn_limited(command: &mut Command, limits: Limits) -> io::Result<Process> {
    let seconds = limits.processor_time.as_secs().saturating_add(1);
    let kibibytes = limits.memory >> 10;
    let script =
        format!("ulimit -c 0; ulimit -t {seconds}; ulimit -d {kibibytes} 2>&-; exec \"$@\"");
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &script, "sh"]).arg(command.get_program()).args(command.get_args());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ok(Process { child: with_pipes(&mut shell).spawn()?, _group: None })
}

/// Whether a process died of what it was doing, as opposed to being stopped from outside. Linux
/// sends SIGKILL to the process that has exhausted its memory.
pub fn has_crashed(status: ExitStatus) -> bool {
    matches!(
        status.signal(),
        Some(SIGABRT | SIGBUS | SIGFPE | SIGILL | SIGKILL | SIGSEGV | SIGTRAP)
    )
}

/// The status as a shell reports it.
pub fn shell_status(status: ExitStatus) -> u8 {
    status.signal().map_or(status.code().unwrap_or_default(), |signal| 128 + signal) as u8
}

/// What only Linux can do.
#[cfg(target_os = "linux")]
mod linux {
    use std::fs::{self, File};
    use std::io;
    use std::path::Path;

    use rustix::fs::{MemfdFlags, memfd_create};
    use rustix::process::{
        Pid, Signal, WaitOptions, child_subreaper, getpid, kill_process, set_child_subreaper, wait,
    };

    /// A file that has no name. One in memory costs a tenth of one in `folder`.
    pub fn anonymous_file(folder: &Path) -> io::Result<File> {
        let in_memory = memfd_create("rvkit", MemfdFlags::CLOEXEC);
        in_memory.map(File::from).or_else(|_| tempfile::tempfile_in(folder))
    }

    /// Makes this process the parent of any descendant whose own parent ends. Without that, a
    /// descendant that has left its process group could not be found.
    pub fn adopt_orphans() {
        _ = set_child_subreaper(Some(getpid()));
    }

    /// After [`adopt_orphans`], ends every child of this process, and theirs in turn.
    pub fn kill_orphans() {
        // Waiting fails once no child is left.
        while matches!(child_subreaper(), Ok(Some(_))) && wait(WaitOptions::NOHANG).is_ok() {
            let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
            let lists = threads.map(|it| fs::read_to_string(it.path().join("children")));
            let Some(list) = lists.flatten().reduce(|all, more| all + &more) else { return };
            for child in list.split_whitespace().filter_map(|it| Pid::from_raw(it.parse().ok()?)) {
                _ = kill_process(child, Signal::KILL);
            }
        }
    }
}

/// Elsewhere, a descendant that leaves its process group is out of reach.
#[cfg(not(target_os = "linux"))]
mod linux {
    pub use tempfile::tempfile_in as anonymous_file;

    pub fn adopt_orphans() {}

    pub fn kill_orphans() {}
}
