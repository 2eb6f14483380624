//! Running a compiler within limits.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

pub(super) const EMPTY_FILE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const MAX_MESSAGE_BYTES: u64 = 16 << 20;

/// What each of a compiler's processes may take. Time on the clock is for the caller to watch.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub processor_time: Duration,
    pub memory: u64,
}

pub(super) struct Ran {
    pub has_succeeded: bool,
    pub output: Vec<u8>,
    pub messages: String,
}

/// A command for `program`. The shell sets the limits, and sees the arguments only as `"$@"`.
pub(super) fn command(program: &Path, limits: Option<Limits>) -> Command {
    let Some(Limits { processor_time, memory }) = limits.filter(|_| cfg!(unix)) else {
        return Command::new(program);
    };
    let (seconds, kibibytes) = (processor_time.as_secs().saturating_add(1), memory >> 10);
    let script = format!("ulimit -c 0; ulimit -t {seconds}; ulimit -d {kibibytes}; exec \"$@\"");
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &script, "sh"]).arg(program);
    command
}

/// Runs `command` on a little `input`. Gives `None` if it writes too much.
pub(super) fn run(command: &mut Command, input: &[u8]) -> io::Result<Option<Ran>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
        unreachable!("all are piped")
    };
    // A compiler that has stopped already says why in its status.
    _ = stdin.write_all(input);
    drop(stdin);
    let (output, messages) = thread::scope(|scope| {
        let messages = scope.spawn(|| read_at_most(stderr, MAX_MESSAGE_BYTES));
        (read_at_most(stdout, MAX_OUTPUT_BYTES), messages.join().expect("reading does not panic"))
    });
    let has_succeeded = child.wait()?.success();
    Ok(output?.zip(messages?).map(|(output, messages)| Ran {
        has_succeeded,
        output,
        messages: String::from_utf8_lossy(&messages).into_owned(),
    }))
}

/// All of `pipe`, unless it has more than `limit`. Closing it then ends the writer.
fn read_at_most(pipe: impl Read, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    let count = pipe.take(limit + 1).read_to_end(&mut bytes)?;
    Ok((count as u64 <= limit).then_some(bytes))
}
