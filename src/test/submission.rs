//! What one student handed in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::find::{is_hidden, is_program};
use super::{Error, Failure, text};

/// A file or a folder.
#[derive(Debug)]
pub(super) struct Submission {
    /// Its place among all the submissions. Marks are gathered by this, never by name.
    pub place: usize,
    pub path: PathBuf,
    /// Its file's name, fit to print.
    pub name: String,
}

/// A submission's program.
pub(super) struct Located {
    pub program: PathBuf,
    /// The real path that all of its files must lie under.
    pub home: PathBuf,
}

/// Each file or folder in `folder`, by name.
pub(super) fn all_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let paths = entries(folder).map_err(Error::reading(folder))?;
    if paths.is_empty() {
        return Err(Error::Usage(format!("`{}` holds no submission", folder.display())));
    }
    Ok(paths)
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?.into_iter();
    let mut paths: Vec<_> =
        entries.filter(|it| !is_hidden(&it.file_name())).map(|it| it.path()).collect();
    paths.sort();
    Ok(paths)
}

impl Submission {
    pub fn new(place: usize, path: PathBuf) -> Submission {
        let name = text::name(path.file_name().unwrap_or(path.as_os_str()));
        Submission { place, path, name }
    }

    pub fn file_name(&self) -> &OsStr {
        self.path.file_name().unwrap_or(self.path.as_os_str())
    }

    /// Finds the program, which in a folder is the file called `wanted`, or else the only one.
    pub fn locate(&self, wanted: Option<&Path>) -> Result<Located, Failure> {
        let path = &self.path;
        let unreadable = |cause| Failure::of_host(format!("cannot read {}: {cause}", self.name));
        // The submission's own name is not followed, since it may be a link to another's work.
        let home = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => {
                Path::new(".").join(parent).canonicalize().map(|it| it.join(name))
            }
            _ => path.canonicalize(),
        };
        let home = home.map_err(unreadable)?;
        if !path.is_dir() {
            return Ok(Located { program: path.clone(), home });
        }
        let mut programs = entries(path).map_err(unreadable)?;
        if let Some(name) = wanted.and_then(Path::file_name) {
            return Ok(Located { program: path.join(name), home });
        }
        programs.retain(|it| is_program(it));
        match <[PathBuf; 1]>::try_from(programs) {
            Ok([program]) => Ok(Located { program, home }),
            Err(all) => Err(Failure::new(format!(
                "it holds {} programs, and the case file names none",
                all.len()
            ))),
        }
    }
}
