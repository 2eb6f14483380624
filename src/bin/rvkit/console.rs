//! How the commands speak. Unlike `print!`, none of this panics on a closed pipe.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rvkit::build::Build;

/// What `run` and `debug` exit with when the program cannot be built or loaded.
pub const CANNOT_START: u8 = 125;

/// Writes a command's result to standard output. A reader that has left is no failure.
pub fn print(bytes: impl AsRef<[u8]>) -> ExitCode {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            fail(format_args!("cannot write to standard output: {cause}"))
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Writes to standard error, in colour only where that suits.
pub fn tell(text: impl Display) {
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

/// Like [`tell`], but gives up after `patience`, as standard error may be a pipe that is full.
pub fn tell_within(patience: Duration, text: &str) {
    let ((done, wait), copy) = (mpsc::channel::<()>(), text.to_owned());
    let spawned = thread::Builder::new().spawn(move || {
        tell(copy);
        drop(done);
    });
    match spawned {
        Ok(_) => _ = wait.recv_timeout(patience),
        Err(_) => tell(text),
    }
}

/// Reports an error that has no place in a source file.
pub fn fail(cause: impl Display) -> ExitCode {
    let style = anstyle::AnsiColor::BrightRed.on_default().bold();
    let cause = rvkit::debug::text::printable(&cause.to_string());
    tell(format_args!("{style}error{style:#}: {cause}\n"));
    ExitCode::FAILURE
}

/// Shows all that a build has to say.
pub fn report(build: &Build<'_>) {
    if !build.log.is_empty() || !build.diagnostics.is_empty() {
        tell(format_args!("{}{}", build.log, build.messages(true)));
    }
}
