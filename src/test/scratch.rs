//! A case's working directory, with the files that it is given and those that it leaves.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use tempfile::TempDir;
use walkdir::WalkDir;

use super::access::read_regular;
use super::case_file::{Case, Contents};
use super::data::Data;
use super::fixture::Fixture;
use super::{Failure, text};

/// Empty folders for one judge's cases to work in. Making and removing one costs more than a small
/// case, so one that was left empty serves the next.
pub(super) struct Folders<'a> {
    root: &'a Path,
    spare: Cell<Option<TempDir>>,
}

impl Folders<'_> {
    pub fn beneath(root: &Path) -> Folders<'_> {
        Folders { root, spare: Cell::new(None) }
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
    sources.try_for_each(|source| {
        let uncopied =
            |cause| Failure::of_host(format!("cannot copy {}: {cause}", source.display()));
        copy(&source).map_err(uncopied)
    })
}

/// What is wrong with each file that a case, whose own are in `folder`, expects in `directory`.
pub(super) fn mismatched_files(
    (case, folder): (&Case, &Path),
    directory: &Path,
    fixture: Option<&Fixture>,
) -> Result<Vec<String>, Failure> {
    let mut lines = Vec::new();
    for (name, contents) in &case.expect.files {
        // Only a RISC-V program has a fixture, and no other can write a file.
        let (Some(fixture), Ok(file)) = (fixture, File::open(directory.join(name))) else {
            lines.push(format!("the file `{}` was not written", name.display()));
            continue;
        };
        let expected = match contents {
            Contents::Text(text) => text.clone().into_bytes(),
            Contents::Data(data) => fixture.bytes(data)?,
            Contents::SameAs { same_as } => {
                let path = folder.join(same_as);
                read_regular(&path).map_err(|cause| Failure::in_file(&path, cause))?
            }
        };
        // A seek can make a file that is far larger than all that was written.
        let (limit, mut actual) = (2 * expected.len() as u64 + 4096, Vec::new());
        // Only a folder of that name cannot be read, and it then counts as empty.
        _ = file.take(limit).read_to_end(&mut actual);
        let name = name.display().to_string();
        let in_terms_of = |data| {
            fixture.difference(&name, data, &expected, &actual).or_else(|| {
                let (actual, expected) = (actual.len(), expected.len());
                (actual != expected).then(|| format!("`{name}` has {actual} bytes, not {expected}"))
            })
        };
        lines.extend(match contents {
            Contents::Text(_) => text::diff_within(case.expect.tolerance, &expected, &actual)
                .map(|(_, diff)| format!("the file `{name}` differs\n{diff}")),
            Contents::Data(data) => in_terms_of(data),
            Contents::SameAs { .. } => in_terms_of(&Data::Bytes(Vec::new())),
        });
    }
    Ok(lines)
}
