//! How the commands speak to their user.

use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rvkit::build::Build;

pub use crate::common::{fail, print, status_of_writing, tell};

/// What `run` and `debug` exit with when the program cannot be built or loaded.
pub const CANNOT_START: u8 = 125;

/// Reports why a program cannot be started.
pub fn cannot_start(cause: impl std::fmt::Display) -> ExitCode {
    fail(cause);
    CANNOT_START.into()
}

/// Like [`tell`], but gives up after `timeout`, as standard error may be a pipe that is full.
pub fn tell_within(timeout: Duration, text: &str) {
    let ((done, wait), copy) = (mpsc::channel::<()>(), text.to_owned());
    let spawned = thread::Builder::new().spawn(move || {
        tell(copy);
        drop(done);
    });
    match spawned {
        Ok(_) => _ = wait.recv_timeout(timeout),
        Err(_) => tell(text),
    }
}

/// Shows all that a build has to say.
pub fn report(build: &Build<'_>) {
    if !build.log.is_empty() || !build.diagnostics.is_empty() {
        tell(format_args!("{}{}", build.log, build.messages(true)));
    }
}
