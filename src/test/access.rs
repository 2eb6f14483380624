//! What the build of a program under test may read.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::rc::Rc;

use rvkit_debug::SourceFiles;
use rvkit_source::read_limited;

use super::submission::OpenSubmission;
use super::{find, sidecars};
use crate::host::Volume;
use crate::run::Disk;

const OUTSIDE: &str = "a program under test includes only from its own folder and those of `-I`";

/// What a program may reach through `.include`, `.incbin` and `.import`.
#[derive(Default)]
pub(super) struct Access {
    /// Files beneath these, unless they are expectations.
    pub folders: Vec<PathBuf>,
    /// These very files.
    pub files: Vec<PathBuf>,
    /// Files that hold answers, although they are not named as sidecars are.
    pub secrets: Vec<PathBuf>,
    /// Whether the folders hold other programs under test, which are kept from this one.
    pub has_other_cases: bool,
    /// The submission that the program is in.
    pub submission: Option<Rc<OpenSubmission>>,
    /// Each is applied in turn.
    pub aliases: Vec<Alias>,
}

/// A file or a folder that the build knows by another name, such as `ada.zip` for its contents.
pub(super) struct Alias {
    pub shown: PathBuf,
    pub real: PathBuf,
}

impl SourceFiles for Access {
    fn exists(&self, path: &Path) -> bool {
        let real = self.real(path);
        self.is_on_known_volume(&real) && Disk.exists(&real)
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        Disk.read(&self.real(path))
    }
}

impl Access {
    /// Where the file is that the build calls `path`.
    pub fn real(&self, path: &Path) -> PathBuf {
        self.aliases.iter().fold(path.to_owned(), |path, Alias { shown, real }| {
            let paths = path::absolute(&path).ok().zip(path::absolute(shown).ok());
            let rest = paths.as_ref().and_then(|(path, shown)| path.strip_prefix(shown).ok());
            rest.map_or(path, |rest| real.components().chain(rest.components()).collect())
        })
    }

    /// Refuses a submission's own file that leads out of it.
    pub fn admit_program(&self, path: &Path) -> io::Result<()> {
        match &self.submission {
            Some(opened) if !path.canonicalize()?.starts_with(&opened.home) => {
                Err(refusal("it is a link to a file outside the submission"))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a file that the program names and must not see.
    pub fn admit_included(&self, path: &Path) -> io::Result<()> {
        if !self.is_on_known_volume(path) {
            return Err(refusal(OUTSIDE));
        }
        let path = path.canonicalize()?;
        let is_home = self.submission.as_ref().is_some_and(|it| path.starts_with(&it.home));
        if is_under(&path, &self.files) {
            Ok(())
        } else if !is_home && !is_under(&path, &self.folders) {
            Err(refusal(OUTSIDE))
        } else if is_under(&path, &self.secrets) || sidecars::is_sidecar(&path) {
            Err(refusal("a program under test cannot read an expectation"))
        } else if self.has_other_cases
            && (find::is_program(&path) || find::is_c(&path))
            && sidecars::has_expectation(&path)
        {
            Err(refusal("a program under test cannot read another that has an expectation"))
        } else {
            Ok(())
        }
    }

    /// Whether it is safe to so much as look at `path`.
    fn is_on_known_volume(&self, path: &Path) -> bool {
        let home = self.submission.as_ref().map(|it| &it.home);
        let mut known = self.folders.iter().chain(&self.files).chain(home);
        match Volume::of(path) {
            Volume::Local => true,
            Volume::Device => false,
            share => known.any(|it| Volume::of(&Path::new(".").join(it)) == share),
        }
    }

    /// Whether `path` is one of the files that the case file gives for including.
    pub fn gives(&self, path: &Path) -> bool {
        !self.files.is_empty() && path.canonicalize().is_ok_and(|it| is_under(&it, &self.files))
    }
}

/// Whether the real path `path` is one of `known`, or lies beneath one.
fn is_under(path: &Path, known: &[PathBuf]) -> bool {
    let real = |known: &PathBuf| Path::new(".").join(known).canonicalize().ok();
    known.iter().filter_map(real).any(|known| path.starts_with(known))
}

/// Whether a file that is there could not be read, which is no fault of whoever wrote it.
pub(super) fn is_fault_of_host(error: &io::Error) -> bool {
    error.raw_os_error().is_some() && error.kind() != ErrorKind::NotFound
}

/// Reads a file, unless it is a pipe or a device, which might never end.
pub(super) fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    if fs::metadata(path)?.is_file() {
        read_limited(path)
    } else {
        Err(refusal("it is not a regular file"))
    }
}

/// Reads one of the suite's text files. UTF-16 is refused, as no output would ever match it.
pub(super) fn read_saved(path: &Path) -> io::Result<Vec<u8>> {
    match read_regular(path)? {
        bytes if matches!(bytes[..], [0xff, 0xfe, _, 0, ..] | [0xfe, 0xff, 0, ..]) => {
            Err(refusal("it is UTF-16, as PowerShell's `>` writes: save it as UTF-8"))
        }
        bytes => Ok(bytes),
    }
}

fn refusal(why: &str) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, why)
}
