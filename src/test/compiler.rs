//! Runs a student's compiler on one source, and tells apart the ways in which that can go wrong.
//!
//! The compiler is a program of the host's, which rvkit cannot confine. It is given nothing but a
//! copy of the source, and is ended with all that it started.

use std::env::consts::EXE_EXTENSION;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::str::FromStr;
use std::time::{Duration, Instant};

use tempfile::TempPath;

use super::access::is_fault_of_host;
use super::submission::{OpenSubmission, entries};
use super::{Cause, Failure, Options, display, text};
use crate::host::{self, Process};

/// The most that a compiler may write to its output, or to either of its streams.
const MAX_BYTES: u64 = 64 << 20;

/// As much of its standard error as a report could show.
const SHOWN_BYTES: u64 = 1 << 16;

/// The statuses that a shell gives if it cannot start a program, and that a shell or a sandbox
/// gives if a signal ends one.
const ABNORMAL_STATUSES: std::ops::RangeInclusive<i32> = 126..=192;

/// The status of a Rust program that has panicked.
const PANIC_STATUS: i32 = 101;

/// A disk that fills cuts a file off at a multiple of this.
const SECTOR_BYTES: usize = 512;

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
        match host::split_words(text) {
            Some(words) if !words.is_empty() => Ok(Compiler { text: text.to_owned(), words }),
            Some(_) => Err("expected a command, such as 'cc -S {source} -o {output}'"),
            None => Err("a quote is not closed"),
        }
    }
}

/// What one run of a compiler is given.
pub(super) struct Compilation<'a> {
    pub source: &'a Path,
    /// An empty folder, which is left empty unless the compiler puts files of its own there.
    pub folder: &'a Path,
    pub submission: Option<&'a OpenSubmission>,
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

    /// What the compiler writes for the source.
    pub(super) fn compile(&self, job: &Compilation, options: &Options) -> Result<Vec<u8>, Failure> {
        let submission = job.submission.map(|it| self.root_in(it)).transpose()?.unwrap_or_default();
        let files = Files::new(self, job).map_err(failure_of_host)?;
        let mut command = self.command(&files, &submission).map_err(failure_of_host)?;
        let mut process = Process::in_group(&mut command).map_err(|cause| self.unstarted(cause))?;
        let started = Instant::now();
        let ended = host::wait(&mut process.child, || {
            started.elapsed() > job.timeout || files.are_flooded() || options.is_interrupted()
        });
        drop((process, command));
        host::kill_orphans();

        let verdict = match ended.map_err(failure_of_host)? {
            _ if files.are_flooded() => {
                Err(failed(Cause::CompilerCrashed, "wrote more than 64 MiB"))
            }
            None => {
                let how = format!("did not end in {} s", job.timeout.as_secs_f64());
                Err(failed(Cause::CompilerTimedOut, &how))
            }
            Some(status) => require_success(status).and_then(|()| files.output.read()),
        };
        // A compiler that found the disk full has given up, or has written only a part.
        if !verdict.as_ref().is_ok_and(|assembly| assembly.len() % SECTOR_BYTES != 0) {
            require_room(job.folder).map_err(failure_of_host)?;
        }
        verdict.map_err(|failure| failure.with_detail(messages(&files.messages, job.folder)))
    }

    fn command(&self, files: &Files, submission: &Path) -> io::Result<Command> {
        let Files { source, output, messages } = files;
        let values = [(SOURCE, source.path()), (OUTPUT, output.path()), (SUBMISSION, submission)];
        let mut words = self.words.iter().map(|word| substitute(word, &values));
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).stderr(messages.try_clone()?);
        command.stdin(match source {
            Channel::Named(_) => Stdio::null(),
            Channel::Stream(file) => file.try_clone()?.into(),
        });
        command.stdout(match output {
            Channel::Named(_) => messages.try_clone()?,
            Channel::Stream(file) => file.try_clone()?,
        });
        Ok(command)
    }

    /// What `{submission}` stands for: the submission, or the one folder that it is wrapped in.
    fn root_in(&self, submission: &OpenSubmission) -> Result<PathBuf, Failure> {
        let is_there =
            |path: PathBuf| path.exists() || path.with_added_extension(EXE_EXTENSION).exists();
        let absent = |root: &Path| {
            let mut paths = self.words.iter().filter(|word| word.starts_with(SUBMISSION));
            paths.find(|word| !is_there(substitute(word, &[(SUBMISSION, root)]).into()))
        };
        let home = &submission.location;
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
                let names = names.map(display::name).collect::<Vec<_>>().join(", ");
                let wanted = word[SUBMISSION.len()..].trim_start_matches(std::path::is_separator);
                Err(Failure::new(format!("there is no `{wanted}` among {names}"))
                    .because(Cause::Missing))
            }
        }
    }

    fn unstarted(&self, error: io::Error) -> Failure {
        let is_transient = matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::OutOfMemory);
        let is_students = self.words[0].contains(SUBMISSION) && !is_transient;
        let summary = format!("cannot start `{}`: {error}", self.words[0]);
        Failure::new(summary).because(if is_students { Cause::Missing } else { Cause::Host })
    }
}

/// All that passes between rvkit and a compiler.
struct Files {
    source: Channel,
    output: Channel,
    /// Its standard error, and its standard output if that is not the assembly.
    messages: File,
}

/// A file that the command names, or else one of the compiler's standard streams.
enum Channel {
    /// It is removed when this is dropped.
    Named(TempPath),
    Stream(File),
}

impl Files {
    fn new(compiler: &Compiler, job: &Compilation) -> io::Result<Files> {
        let channel = |placeholder, path: &Path, contents: &[u8]| -> io::Result<Channel> {
            if compiler.mentions(placeholder) {
                let path = TempPath::try_from_path(path)?;
                return fs::write(&path, contents).map(|()| Channel::Named(path));
            }
            let mut file = host::anonymous_file(job.folder)?;
            file.write_all(contents).and_then(|()| file.rewind()).map(|()| Channel::Stream(file))
        };
        let copy = job.folder.join(job.source.file_name().unwrap_or_default());
        Ok(Files {
            source: channel(SOURCE, &copy, &fs::read(job.source)?)?,
            // It is made now, as a sandbox can show the compiler only a file that exists.
            output: channel(OUTPUT, &copy.with_added_extension("s"), b"")?,
            messages: host::anonymous_file(job.folder)?,
        })
    }

    fn are_flooded(&self) -> bool {
        let output = match &self.output {
            Channel::Named(path) => path.symlink_metadata(),
            Channel::Stream(file) => file.metadata(),
        };
        [output, self.messages.metadata()].iter().flatten().any(|it| it.len() > MAX_BYTES)
    }
}

impl Channel {
    /// What its placeholder stands for.
    fn path(&self) -> &Path {
        match self {
            Channel::Named(path) => path,
            Channel::Stream(_) => Path::new(""),
        }
    }

    fn read(&self) -> Result<Vec<u8>, Failure> {
        let bytes = match self {
            Channel::Stream(file) => read_back(file, MAX_BYTES),
            Channel::Named(path) if path.symlink_metadata().is_ok_and(|it| it.is_file()) => {
                fs::read(path)
            }
            // A link could lead to an expectation, and a pipe might never end.
            Channel::Named(_) => {
                return Err(failed(Cause::Missing, "left no regular file as its output"));
            }
        };
        bytes.map_err(|error| {
            let is_hosts = is_fault_of_host(&error) && error.kind() != ErrorKind::PermissionDenied;
            let cause = if is_hosts { Cause::Host } else { Cause::Missing };
            failed(cause, &format!("left an output that cannot be read: {error}"))
        })
    }
}

/// `word` with each placeholder replaced, in one pass, as a path may itself look like one.
fn substitute(mut word: &str, values: &[(&str, &Path)]) -> OsString {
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

fn failure_of_host(cause: io::Error) -> Failure {
    Failure::of_host(format!("cannot run the compiler: {cause}"))
}

fn require_room(folder: &Path) -> io::Result<()> {
    let probed = tempfile::tempfile_in(folder).and_then(|mut probe| probe.write_all(b"?"));
    let is_full =
        |it: &io::Error| matches!(it.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
    probed.err().filter(is_full).map_or(Ok(()), Err)
}

fn read_back(mut file: &File, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize);
    file.rewind().and_then(|()| file.take(limit).read_to_end(&mut bytes)).map(|_| bytes)
}

/// The start of what the compiler said, without the name of the scratch `folder`.
fn messages(file: &File, folder: &Path) -> String {
    // What cannot be read back is merely not shown.
    let text = text::of_output(&read_back(file, SHOWN_BYTES).unwrap_or_default());
    text.replace(&*folder.join("").to_string_lossy(), "")
}
