//! Runs a student's compiler on one source, and tells apart the ways in which that can go wrong.
//!
//! The compiler is a program of the host's, which rvkit cannot confine. It is given nothing but a
//! copy of the source, and is ended with all that it started.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::str::FromStr;
use std::time::{Duration, Instant};

use super::access::is_fault_of_host;
use super::submission::{Opened, entries};
use super::{Cause, Failure, Options, text};
use crate::process;

/// The most that a compiler may write to its output, or to either of its streams.
const MAX_BYTES: u64 = 64 << 20;

/// As much of its standard error as a report could show.
const SHOWN_BYTES: u64 = 1 << 16;

/// The statuses that a shell gives if it cannot start a program, and that a shell or a sandbox
/// gives if a signal ends one.
const ABNORMAL_STATUSES: std::ops::RangeInclusive<i32> = 126..=192;

/// The status of a Rust program that has panicked.
const PANIC_STATUS: i32 = 101;

const SOURCE: &str = "{source}";
const OUTPUT: &str = "{output}";
const SUBMISSION: &str = "{submission}";

/// The command that `--compiler` gives.
#[derive(Clone, Debug)]
pub struct Compiler {
    text: String,
    words: Vec<String>,
}

impl FromStr for Compiler {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Compiler, &'static str> {
        match shlex::split(text) {
            Some(words) if !words.is_empty() => Ok(Compiler { text: text.to_owned(), words }),
            Some(_) => Err("expected a command, such as 'cc -S {source} -o {output}'"),
            None => Err("a quote is not closed"),
        }
    }
}

/// Where one compilation takes place.
pub(super) struct Workplace<'a> {
    /// An empty folder.
    pub folder: &'a Path,
    pub submission: Option<&'a Opened>,
    pub timeout: Duration,
}

impl Compiler {
    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn takes_submission(&self) -> bool {
        self.mentions(SUBMISSION)
    }

    fn mentions(&self, placeholder: &str) -> bool {
        self.words.iter().any(|word| word.contains(placeholder))
    }

    /// What the compiler writes for `source`.
    pub(super) fn compile(
        &self,
        source: &Path,
        place: &Workplace,
        options: &Options,
    ) -> Result<Vec<u8>, Failure> {
        let host = |cause| Failure::of_host(format!("cannot run the compiler: {cause}"));
        let submission =
            place.submission.map(|it| self.root_in(it)).transpose()?.unwrap_or_default();
        let copy = place.folder.join(source.file_name().unwrap_or_default());
        let output = copy.with_added_extension("s");
        fs::read(source).and_then(|text| fs::write(&copy, text)).map_err(host)?;
        // A sandbox can show the compiler one file only if that exists.
        File::create(&output).map_err(host)?;
        let errors = tempfile::tempfile_in(place.folder).map_err(host)?;

        let values = [(SOURCE, &copy), (OUTPUT, &output), (SUBMISSION, &submission)];
        let mut words = self.words.iter().map(|word| substitute(word, &values));
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).stderr(errors.try_clone().map_err(host)?);
        command.stdin(match self.mentions(SOURCE) {
            true => Stdio::null(),
            false => File::open(&copy).map_err(host)?.into(),
        });
        let stdout = if self.mentions(OUTPUT) { errors.try_clone() } else { File::create(&output) };
        command.stdout(stdout.map_err(host)?);

        let mut child =
            process::spawn_group(&mut command).map_err(|cause| self.unstarted(cause))?;
        let started = Instant::now();
        let is_large = |size: io::Result<fs::Metadata>| size.is_ok_and(|it| it.len() > MAX_BYTES);
        let floods = || is_large(errors.metadata()) || is_large(output.symlink_metadata());
        let ended = process::wait(&mut child, || {
            started.elapsed() > place.timeout || floods() || options.is_interrupted()
        });
        process::kill_group(&mut child);
        process::kill_orphans();

        let verdict = match ended.map_err(host)? {
            _ if floods() => Err(failed(Cause::CompilerCrashed, "wrote more than 64 MiB")),
            None => {
                let how = format!("did not end in {} s", place.timeout.as_secs_f64());
                Err(failed(Cause::CompilerTimedOut, &how))
            }
            Some(status) => require_success(status).and_then(|()| read_output(&output)),
        };
        // A compiler that found the disk full has given up, or has written only a part.
        require_room(place.folder).map_err(host)?;
        verdict.map_err(|failure| failure.with_detail(messages(errors, &copy)))
    }

    /// What `{submission}` stands for: the submission, or the one folder that it is wrapped in.
    fn root_in(&self, submission: &Opened) -> Result<PathBuf, Failure> {
        let absent = |root: &PathBuf| {
            let paths = self.words.iter().filter(|word| word.starts_with(SUBMISSION));
            paths
                .into_iter()
                .find(|word| !Path::new(&substitute(word, &[(SUBMISSION, root)])).exists())
        };
        let home = &submission.home;
        let held = entries(home);
        if held.as_ref().is_ok_and(Vec::is_empty)
            || home.metadata().is_ok_and(|it| it.is_file() && it.len() == 0)
        {
            return Err(Failure::new("nothing was handed in").because(Cause::Missing));
        }
        // An interpreter that cannot find its script would seem to refuse every program.
        match (absent(home), held.as_deref()) {
            (None, _) => Ok(home.clone()),
            (_, Ok([wrapper])) if !wrapper.is_symlink() && absent(wrapper).is_none() => {
                Ok(wrapper.clone())
            }
            (Some(word), held) => {
                let names = held.unwrap_or_default().iter().filter_map(|it| it.file_name());
                let names = names.map(text::name).collect::<Vec<_>>().join(", ");
                let wanted = word[SUBMISSION.len()..].trim_start_matches('/');
                Err(Failure::new(format!("there is no `{wanted}` among {names}"))
                    .because(Cause::Missing))
            }
        }
    }

    fn unstarted(&self, error: io::Error) -> Failure {
        let is_transient =
            matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::OutOfMemory);
        let is_students = self.words[0].contains(SUBMISSION) && !is_transient;
        let summary = format!("cannot start `{}`: {error}", self.words[0]);
        Failure::new(summary).because(if is_students { Cause::Missing } else { Cause::Host })
    }
}

/// `word` with each placeholder replaced, in one pass, as a path may itself look like one.
fn substitute(mut word: &str, values: &[(&str, &PathBuf)]) -> OsString {
    let mut replaced = OsString::new();
    while let Some(next) = word.chars().next() {
        let (length, text) = match values.iter().find(|(name, _)| word.starts_with(name)) {
            Some((name, path)) => (name.len(), path.as_os_str()),
            None => (next.len_utf8(), OsStr::new(&word[..next.len_utf8()])),
        };
        replaced.push(text);
        word = &word[length..];
    }
    replaced
}

fn failed(cause: Cause, how: &str) -> Failure {
    Failure::new(format!("the compiler {how}")).because(cause)
}

fn require_success(status: ExitStatus) -> Result<(), Failure> {
    match status.code() {
        Some(0) => Ok(()),
        Some(code @ 1..) if code != PANIC_STATUS && !ABNORMAL_STATUSES.contains(&code) => {
            Err(failed(Cause::Refused, &format!("refused a good program, with status {code}")))
        }
        _ => Err(failed(Cause::CompilerCrashed, &format!("crashed ({status})"))),
    }
}

/// A link could lead to an expectation, and a pipe might never end.
fn read_output(path: &Path) -> Result<Vec<u8>, Failure> {
    if !path.symlink_metadata().is_ok_and(|it| it.is_file()) {
        return Err(failed(Cause::Missing, "left no regular file as its output"));
    }
    fs::read(path).map_err(|error| {
        let is_hosts = is_fault_of_host(&error) && error.kind() != io::ErrorKind::PermissionDenied;
        let cause = if is_hosts { Cause::Host } else { Cause::Missing };
        failed(cause, &format!("left an output that cannot be read: {error}"))
    })
}

fn require_room(folder: &Path) -> io::Result<()> {
    match tempfile::tempfile_in(folder).and_then(|mut probe| io::Write::write_all(&mut probe, b"?"))
    {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded
            ) =>
        {
            Err(error)
        }
        _ => Ok(()),
    }
}

/// The start of what the compiler said, without the scratch folder's name.
fn messages(mut errors: File, source: &Path) -> String {
    let mut bytes = Vec::new();
    // What cannot be read back is merely not shown.
    _ = errors.rewind().and_then(|()| errors.take(SHOWN_BYTES).read_to_end(&mut bytes));
    let folder = source.with_file_name("");
    String::from_utf8_lossy(&bytes).replace(&*folder.to_string_lossy(), "")
}
