//! Starting other programs so that they, and whatever they start, can be ended.

use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use super::system::{self, Group};

/// How often a wait asks whether to give up.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What each of a program's processes may take. Time on the clock is for the caller to watch.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub processor_time: Duration,
    pub memory: u64,
}

/// A running program. If it has a group, dropping it ends every process in that.
pub(crate) struct Process {
    pub child: Child,
    pub(super) _group: Option<Group>,
}

impl Process {
    /// Starts `command` in a group of its own, which Ctrl-C does not reach.
    pub fn in_group(command: &mut Command) -> io::Result<Process> {
        system::spawn_in_group(command)
    }

    /// Starts `command` with a pipe for each of its streams.
    pub fn piped(command: &mut Command, limits: Option<Limits>) -> io::Result<Process> {
        match limits {
            Some(limits) => system::spawn_limited(command, limits),
            None => Ok(Process { child: with_pipes(command).spawn()?, _group: None }),
        }
    }
}

pub(super) fn with_pipes(command: &mut Command) -> &mut Command {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped())
}

/// Waits for `child` to end. If `give_up` says so first, ends it and gives `None`.
pub(crate) fn wait(
    child: &mut Child,
    give_up: impl Fn() -> bool,
) -> io::Result<Option<ExitStatus>> {
    loop {
        if let Some(status) = super::linux::wait_timeout(child, POLL_INTERVAL)? {
            return Ok(Some(status));
        }
        if give_up() {
            child.kill()?;
            return child.wait().map(|_| None);
        }
    }
}
