//! Running commands from a file, with a transcript in place of a screen.

use std::io::{self, BufRead, BufWriter, Read, Write};

use super::{Debugger, Reply};
use crate::{Program, text};

/// No command is longer.
const MAX_LINE_BYTES: u64 = 1 << 20;

/// Why a script ended early.
#[derive(Debug, thiserror::Error)]
pub enum ScriptError {
    /// The command on this line, counted from 1, could not be carried out.
    #[error("{line}: {reason}")]
    Command {
        /// The line.
        line: usize,
        /// What was wrong.
        reason: String,
    },
    /// The script could not be read, or the transcript written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Runs each line of `script`, and writes it, what the guest printed and the reply to `out`.
/// Blank lines and those that start with `#` are skipped.
pub fn run_script(
    debugger: &mut Debugger,
    mut script: impl BufRead,
    rebuild: &mut dyn FnMut() -> Result<Program, String>,
    out: &mut impl Write,
) -> Result<(), ScriptError> {
    // Going over the same ground again prints nothing again.
    let mut printed = 0;
    let mut out = BufWriter::new(out);
    for number in 1.. {
        // Whoever writes the script may be waiting for the last answer.
        out.flush()?;
        let failed = |reason: String| ScriptError::Command { line: number, reason };
        let mut line = String::new();
        match script.by_ref().take(MAX_LINE_BYTES).read_line(&mut line)? as u64 {
            0 => break,
            MAX_LINE_BYTES => return Err(failed("the line is longer than 1 MiB".to_owned())),
            _ => {}
        }
        let command = line.trim_start_matches('\u{feff}').trim();
        if command.is_empty() || command.starts_with('#') {
            continue;
        }
        writeln!(out, "(rvkit) {}", text::printable(command))?;
        let reply = match debugger
            .execute(command, &mut ())
            .map_err(|reason| failed(text::printable(&reason)))?
        {
            Reply::Text(text) | Reply::Moved(text) => text,
            Reply::Quit => break,
            Reply::Reload => {
                printed = 0;
                let mut lines = debugger
                    .reload(rebuild().map_err(failed)?)
                    .map_err(|error| failed(error.to_string()))?;
                lines.push(debugger.describe_stop());
                lines.join("\n")
            }
        };
        let output = debugger.output();
        if debugger.step() == debugger.furthest_step() {
            printed = printed.min(output.len());
        }
        let news = String::from_utf8_lossy(output.get(printed..).unwrap_or_default());
        printed = printed.max(output.len());
        news.lines()
            .chain(reply.lines())
            .try_for_each(|line| writeln!(out, "{}", text::printable(line)))?;
    }
    Ok(out.flush()?)
}
