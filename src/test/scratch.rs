//! A case's working directory, with the files that it is given and those that it leaves.

use std::cell::Cell;
use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::access::read_regular;
use super::case_file::Contents;
use super::data::Data;
use super::diff::diff_within;
use super::listed::ListedCase;
use super::{Cause, Failure};

/// Empty folders for one judge's cases to work in. Making and removing one costs more than a small
/// case, so one that was left empty serves the next.
pub(super) struct ScratchFolders<'a> {
    root: &'a Path,
    spare: Cell<Option<TempDir>>,
}

impl ScratchFolders<'_> {
    pub fn beneath(root: &Path) -> ScratchFolders<'_> {
        ScratchFolders { root, spare: Cell::new(None) }
    }

    /// A new folder, which is removed when it is dropped.
    pub fn make(&self) -> Result<TempDir, Failure> {
        tempfile::tempdir_in(self.root)
            .map_err(|cause| Failure::of_host(format!("cannot make a scratch folder: {cause}")))
    }

    /// Does `work` in an empty folder that nothing else uses meanwhile.
    pub fn with_one<T>(
        &self,
        work: impl FnOnce(&Path) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let folder = self.spare.take().map_or_else(|| self.make(), Ok)?;
        let result = work(folder.path());
        if fs::read_dir(folder.path()).is_ok_and(|mut entries| entries.next().is_none()) {
            self.spare.set(Some(folder));
        }
        result
    }
}

/// Puts the files that `case` is given into `directory`.
pub(super) fn give_files(
    ListedCase { case, folder }: ListedCase,
    directory: &Path,
) -> Result<(), Failure> {
    case.files.iter().try_for_each(|name| copy(&folder.join(name), directory))?;
    case.create.iter().try_for_each(|(name, contents)| {
        let (path, bytes) = (directory.join(name), bytes_of(contents, folder)?);
        fs::create_dir_all(path.parent().unwrap_or(directory))
            .and_then(|()| fs::write(path, bytes))
            .map_err(|cause| Failure::of_host(format!("cannot create {}: {cause}", name.display())))
    })
}

/// Copies a file or a folder into `directory`, under its last name.
fn copy(source: &Path, directory: &Path) -> Result<(), Failure> {
    let copy_all = || -> io::Result<()> {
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
    copy_all()
        .map_err(|cause| Failure::of_host(format!("cannot copy {}: {cause}", source.display())))
}

fn bytes_of(contents: &Contents, folder: &Path) -> Result<Vec<u8>, Failure> {
    match contents {
        Contents::Text(text) => Ok(text.clone().into_bytes()),
        Contents::Data(data) => data.bytes(&|name| {
            let why = format!("a file cannot hold the address `{name}`");
            Err(Failure::new(why).because(Cause::Suite))
        }),
        Contents::SameAs { same_as } => {
            let path = folder.join(same_as);
            read_regular(&path).map_err(|cause| Failure::in_file(&path, cause))
        }
    }
}

/// What is wrong with each file that a case expects in `directory`.
pub(super) fn mismatched_files(
    ListedCase { case, folder }: ListedCase,
    directory: &Path,
) -> Result<Vec<String>, Failure> {
    let (mut lines, tolerance) = (Vec::new(), case.expect.tolerance);
    for (name, contents) in &case.expect.files {
        // The output limit bounds its size.
        let Ok(actual) = read_regular(&directory.join(name)) else {
            lines.push(format!("the file `{}` was not written", name.display()));
            continue;
        };
        let (name, expected) = (name.display().to_string(), bytes_of(contents, folder)?);
        let in_terms_of = |data: &Data| {
            data.difference(&name, &expected, &actual, tolerance).or_else(|| {
                let (actual, expected) = (actual.len(), expected.len());
                (actual != expected).then(|| format!("`{name}` has {actual} bytes, not {expected}"))
            })
        };
        lines.extend(match contents {
            Contents::Text(_) => diff_within(tolerance, &expected, &actual)
                .map(|(_, diff)| format!("the file `{name}` differs\n{diff}")),
            Contents::Data(data) => in_terms_of(data),
            Contents::SameAs { .. } => in_terms_of(&Data::Bytes(Vec::new())),
        });
    }
    Ok(lines)
}
