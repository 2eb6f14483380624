//! Windows. The items are those of `unix`, which describes them.

mod interrupt;
mod job;

use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io;
use std::os::windows::io::AsHandle;
use std::path::Path;
use std::process::{Command, ExitStatus};

pub use self::interrupt::catch_interrupt;
pub(super) use self::job::Job as Group;
use super::Volume;
use super::process::{Limits, Process, with_pipes};

pub const END_OF_INPUT: &str = "Ctrl-Z and Enter";

pub const EMPTY_FILE: &str = "NUL";

/// Neither cmd nor PowerShell expands wildcards.
pub fn arguments() -> impl Iterator<Item = OsString> {
    wild::args_os()
}

/// The older console obeys escape sequences only if it is asked to.
pub fn prepare_console() {
    anstyle_query::windows::enable_ansi_colors();
}

/// A backslash is a part of a path here, and escapes nothing.
pub fn split_words(command: &str) -> Option<Vec<String>> {
    // No command line holds a NUL, so that can stand in for it.
    let words = shlex::split(&command.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

/// Double quotes serve both cmd and PowerShell. A word that either would expand within them is
/// quoted for PowerShell, which takes the curly quotation marks for straight ones.
pub fn quote_word(word: &str) -> String {
    if super::is_plain_word(word) {
        word.to_owned()
    } else if !word.contains(['$', '`', '%', '"', '“', '”', '„']) {
        format!("\"{word}\"")
    } else {
        let repeats = |it: char| 1 + usize::from("'‘’‚‛".contains(it));
        let doubled = word.chars().flat_map(|it| std::iter::repeat_n(it, repeats(it)));
        format!("'{}'", String::from_iter(doubled))
    }
}

pub fn permissions(_mode: u32) -> Option<Permissions> {
    None
}

/// Unix's names for the streams are served too, so that a course's scripts run here unchanged.
pub fn is_stream(path: &Path) -> bool {
    matches!(path.to_str(), Some("/dev/stdout" | "/dev/stderr" | "/dev/null"))
        || Volume::of(path) == Volume::Device
}

pub fn open_stream(path: &Path) -> io::Result<File> {
    match path.to_str() {
        Some("/dev/stdout") => io::stdout().as_handle().try_clone_to_owned().map(File::from),
        Some("/dev/stderr") => io::stderr().as_handle().try_clone_to_owned().map(File::from),
        Some("/dev/null") => File::options().write(true).open(EMPTY_FILE),
        _ => File::options().write(true).open(path),
    }
}

pub(super) fn spawn_in_group(command: &mut Command) -> io::Result<Process> {
    spawn_in_job(command, None)
}

pub(super) fn spawn_limited(command: &mut Command, limits: Limits) -> io::Result<Process> {
    spawn_in_job(with_pipes(command), Some(limits))
}

fn spawn_in_job(command: &mut Command, limits: Option<Limits>) -> io::Result<Process> {
    let job = Group::new(limits)?;
    Ok(Process { child: job.spawn(command)?, _group: Some(job) })
}

/// The code of an exception has its top bit set.
pub fn has_crashed(status: ExitStatus) -> bool {
    status.code().is_none_or(|code| code < 0)
}

pub fn shell_status(status: ExitStatus) -> u8 {
    status.code().unwrap_or_default() as u8
}

#[test]
fn a_path_survives_splitting_and_a_name_stays_text() {
    let words = split_words(r#"C:\bin\cc "a b\c" '\d'"#).unwrap();
    assert_eq!(words, [r"C:\bin\cc", r"a b\c", r"\d"]);
    assert_eq!([r"in\a.s", "a b", "$(a)'"].map(quote_word), [r"in\a.s", "\"a b\"", "'$(a)'''"]);
}
