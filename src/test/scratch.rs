//! A case's working directory, with the files that it is given and those that it leaves.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::case_file::Case;
use super::{Failure, text};

/// Empty folders for cases to work in. Making and removing one costs more than a small case, so
/// one that was left empty serves the next.
#[derive(Default)]
pub(super) struct Folders(Mutex<Vec<TempDir>>);

impl Folders {
    /// Does `work` in an empty folder that nothing else uses meanwhile.
    pub fn with_one<T>(&self, work: impl FnOnce(&Path) -> T) -> io::Result<T> {
        let unused = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = unused().pop();
        let folder = spare.map_or_else(tempfile::tempdir, Ok)?;
        let result = work(folder.path());
        if fs::read_dir(folder.path()).is_ok_and(|mut entries| entries.next().is_none()) {
            unused().push(folder);
        }
        Ok(result)
    }
}

/// Copies the case's files and folders into `directory`, each under its last name.
pub(super) fn copy_files(case: &Case, folder: &Path, directory: &Path) -> Result<(), Failure> {
    let copy = |source: &Path| -> io::Result<()> {
        for entry in WalkDir::new(source) {
            let entry = entry?;
            let base = source.parent().unwrap_or(source);
            let copy = directory.join(entry.path().strip_prefix(base).map_err(io::Error::other)?);
            if entry.path().is_dir() {
                fs::create_dir_all(copy)?;
            } else {
                fs::copy(entry.path(), copy)?;
            }
        }
        Ok(())
    };
    let mut sources = case.files.iter().map(|name| folder.join(name));
    sources.try_for_each(|source| copy(&source).map_err(|cause| Failure::in_file(&source, cause)))
}

/// What is wrong with each file that the case expects in `directory`.
pub(super) fn mismatched_files(case: &Case, directory: &Path) -> Vec<String> {
    let mismatch = |(name, expected): (&PathBuf, &String)| {
        // A seek can make a file that is far larger than all that was written.
        let (limit, mut actual) = (2 * expected.len() as u64 + 4096, Vec::new());
        let read = File::open(directory.join(name))
            .and_then(|file| file.take(limit).read_to_end(&mut actual));
        let name = name.display();
        match read {
            Ok(_) => text::diff(expected.as_bytes(), &actual)
                .map(|(_, diff)| format!("the file `{name}` differs\n{diff}")),
            Err(_) => Some(format!("the file `{name}` was not written")),
        }
    };
    case.expect.files.iter().filter_map(mismatch).collect()
}
