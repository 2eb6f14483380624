//! Running a compiler, and collecting what it writes.

use std::io::{self, Read, Write};
use std::process::Command;
use std::thread;

use crate::host::{Limits, Process};

const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const MAX_MESSAGE_BYTES: u64 = 16 << 20;

pub(super) struct Finished {
    pub has_succeeded: bool,
    pub output: Vec<u8>,
    pub messages: String,
}

/// Runs `command` on a little `input`. Gives `None` if it writes too much.
pub(super) fn run(
    command: &mut Command,
    limits: Option<Limits>,
    input: &[u8],
) -> io::Result<Option<Finished>> {
    let mut process = Process::piped(command, limits)?;
    let child = &mut process.child;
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
    Ok(output?.zip(messages?).map(|(output, messages)| Finished {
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
