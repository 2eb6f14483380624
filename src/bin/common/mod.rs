//! How all three binaries write. Unlike `print!`, none of this panics, or ignores lost output.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use rvkit::sim::Outcome;

/// Reads the command line and gives it to `run`, unless it is wrong or asks for help.
pub fn main<Command: clap::Parser>(run: impl FnOnce(Command) -> ExitCode) -> ExitCode {
    rvkit::host::prepare_console();
    let (arguments, mut syntax) = (Vec::from_iter(rvkit::host::arguments()), Command::command());
    // Building every subcommand's options would be much of a short run, but help needs them all.
    if arguments.get(1).is_none_or(|name| syntax.find_subcommand(name).is_none()) {
        syntax.build();
    }
    let matches = syntax.try_get_matches_from_mut(arguments);
    match matches.and_then(|mut matches| Command::from_arg_matches_mut(&mut matches)) {
        Ok(command) => run(command),
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(help) => status_of_writing(help.print()),
    }
}

/// Writes a command's result to standard output.
#[must_use]
pub fn print(bytes: impl AsRef<[u8]>) -> ExitCode {
    status_of_writing(io::stdout().write_all(bytes.as_ref()))
}

/// Flushes standard output, and fails if that or the writing before it went wrong. A reader that
/// has left, as `head` does, gives the status of a death by SIGPIPE, and no message.
#[must_use]
pub fn status_of_writing(written: io::Result<()>) -> ExitCode {
    match written.and_then(|()| io::stdout().flush()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {
            Outcome::ClosedPipe.status().into()
        }
        Err(cause) => fail(format_args!("cannot write to standard output: {cause}")),
    }
}

/// Writes to standard error, in colour only where that suits.
pub fn tell(text: impl Display) {
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

/// Reports an error that has no place in a source file.
pub fn fail(cause: impl Display) -> ExitCode {
    let style = anstyle::AnsiColor::BrightRed.on_default().bold();
    let cause = rvkit::debug::text::printable(&cause.to_string());
    tell(format_args!("{style}error{style:#}: {cause}\n"));
    ExitCode::FAILURE
}
