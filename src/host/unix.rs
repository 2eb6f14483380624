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
