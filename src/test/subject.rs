//! The program under test, and what its build may read.

use std::cell::RefCell;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rvkit_source::read_limited;

use super::flags::Invocation;
use super::{find, sidecars};
use crate::build::{Build, Executable};
use crate::crosscheck::Peer;

/// A program with its flags. It is built once, however many cases run it.
pub(super) struct Subject {
    pub program: PathBuf,
    /// All that is built, the program included.
    pub files: Vec<PathBuf>,
    pub invocation: Invocation,
    pub access: Access,
    built: OnceLock<Result<Executable, String>>,
}

/// What a program may reach through `.include`, `.incbin` and `.import`.
#[derive(Default)]
pub(super) struct Access {
    /// Files beneath these, unless they are expectations.
    pub folders: Vec<PathBuf>,
    /// These very files.
    pub files: Vec<PathBuf>,
    /// Expectations whose names do not show it.
    pub secrets: Vec<PathBuf>,
    /// Whether the folders hold other programs under test, which are kept from this one.
    pub has_rivals: bool,
    /// Where a submission must lie once links are followed.
    pub home: Option<PathBuf>,
}

impl Subject {
    pub fn new(
        program: PathBuf,
        ahead: Vec<PathBuf>,
        invocation: Invocation,
        access: Access,
    ) -> Subject {
        let mut files = ahead;
        files.push(program.clone());
        files.extend(invocation.files.iter().cloned());
        Subject { program, files, invocation, access, built: OnceLock::new() }
    }

    /// The executable, or the build's messages.
    pub fn executable(&self) -> &Result<Executable, String> {
        self.built.get_or_init(|| self.build(None))
    }

    /// Builds for rvkit alone, or so that `peer` can run it too.
    pub fn build(&self, peer: Option<Peer>) -> Result<Executable, String> {
        // An input is read once, as an input: a driver may hold the answers.
        let unread = RefCell::new(self.files.clone());
        let read = |path: &Path| {
            let input = unread.borrow().iter().position(|input| input == path);
            match input.map(|index| unread.borrow_mut().remove(index)) {
                Some(input) if input == self.program => self.access.read_program(path),
                Some(_) => read_regular(path),
                None => self.access.read_included(path),
            }
        };
        let options = self.invocation.build.options();
        let options = peer.map(|peer| peer.suiting(&options)).unwrap_or(options);
        let build = Build::new(&options).for_engine(self.invocation.run.engine).reading_with(&read);
        let mut build = if peer.is_some() { build.portable() } else { build };
        build.executable(&self.files).map_err(|_| build.messages(false))
    }
}

impl Access {
    fn read_program(&self, path: &Path) -> io::Result<Vec<u8>> {
        match &self.home {
            Some(home) if !path.canonicalize()?.starts_with(home) => {
                Err(refusal("it is a link to a file outside the submission"))
            }
            _ => read_regular(path),
        }
    }

    fn read_included(&self, path: &Path) -> io::Result<Vec<u8>> {
        let path = path.canonicalize()?;
        let leads_to = |known: &[PathBuf]| {
            let real = |known: &PathBuf| Path::new(".").join(known).canonicalize().ok();
            known.iter().filter_map(real).any(|known| path.starts_with(known))
        };
        let is_home = self.home.as_ref().is_some_and(|home| path.starts_with(home));
        if leads_to(&self.files) {
            read_regular(&path)
        } else if !is_home && !leads_to(&self.folders) {
            Err(refusal("a program under test includes only from its own folder and those of `-I`"))
        } else if leads_to(&self.secrets) || sidecars::is_sidecar(&path) {
            Err(refusal("a program under test cannot read an expectation"))
        } else if self.has_rivals && find::is_program(&path) && sidecars::has_expectation(&path) {
            Err(refusal("a program under test cannot read another that has an expectation"))
        } else {
            read_regular(&path)
        }
    }
}

/// Reads a file, unless it is a pipe or a device, which might never end.
pub(super) fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    if fs::metadata(path)?.is_file() {
        read_limited(path)
    } else {
        Err(refusal("it is not a regular file"))
    }
}

/// Reads a case's own file, and names the one encoding that would silently match nothing.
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
