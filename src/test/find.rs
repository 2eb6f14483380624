//! Finds the cases in folders, programs and case files.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::listed::{Listed, Loaded};
use super::{CaseResult, Error, Options, sidecars, text};
use crate::files;

const PROGRAM_EXTENSIONS: [&str; 7] = ["py", "choc", "smpl", "s", "asm", "dlx", "elf"];

/// One case. It holds only paths, so a suite of any size takes little memory.
pub(super) enum Job {
    /// `is_named` if the user gave this very file, which must then have an expectation.
    Sidecars {
        program: PathBuf,
        is_named: bool,
    },
    Listed(Listed),
}

impl Job {
    pub fn name(&self) -> String {
        match self {
            Job::Sidecars { program, .. } => text::visible(&program.to_string_lossy()),
            Job::Listed(listed) => listed.name(),
        }
    }

    /// The place of its submission among all of them.
    pub fn submission(&self) -> Option<usize> {
        match self {
            Job::Sidecars { .. } => None,
            Job::Listed(listed) => listed.submission(),
        }
    }

    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Job::Sidecars { program, .. } => sidecars::files(program),
            Job::Listed(listed) => listed.files(),
        }
    }

    /// The words of `rvkit test` that select it.
    pub fn selection(&self) -> Vec<OsString> {
        match self {
            Job::Sidecars { program, .. } => vec![as_operand(program)],
            Job::Listed(listed) => listed.selection(),
        }
    }

    pub fn blank_result(&self) -> CaseResult {
        let grade = match self {
            Job::Sidecars { .. } => None,
            Job::Listed(listed) => Some(Box::new(listed.stake())),
        };
        CaseResult::new(self.name(), grade)
    }
}

/// `path` as a word that no command takes for an option.
pub(super) fn as_operand(path: &Path) -> OsString {
    let is_dashed = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    if is_dashed { Path::new(".").join(path).into() } else { path.into() }
}

pub(super) fn is_program(path: &Path) -> bool {
    PROGRAM_EXTENSIONS.contains(&&*files::extension(path))
}

/// An executable usually has no extension, and is known by its sidecars.
fn is_executable_case(path: &Path) -> bool {
    path.extension().is_none()
        && ["out", "status"].iter().any(|it| path.with_extension(it).exists())
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// The cases in `paths`, in the order of their names.
pub(super) fn jobs(paths: &[PathBuf], options: &Options) -> Result<Vec<Job>, Error> {
    let (mut jobs, mut listed_files) = (Vec::new(), HashSet::new());
    for root in paths {
        let walk = WalkDir::new(root).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()))
        {
            let entry = entry.map_err(|error| unreadable(error, root))?;
            let is_named = entry.depth() == 0;
            let is_folder = entry.file_type().is_dir() || is_named && entry.path().is_dir();
            let path = entry.into_path();
            if is_folder {
                continue;
            }
            if files::extension(&path) == "toml" {
                if let Some(file) = Loaded::read(&path, is_named)? {
                    listed_files.extend(file.programs());
                    jobs.extend(file.cases(options)?.into_iter().map(Job::Listed));
                }
            } else if is_program(&path)
                || is_executable_case(&path)
                || is_named && !sidecars::is_sidecar(&path)
            {
                jobs.push(Job::Sidecars { program: path, is_named });
            }
        }
    }
    // What a case file tests or links needs no expectation of its own.
    let is_case = |job: &Job| match job {
        Job::Listed(_) => true,
        Job::Sidecars { .. } if !options.submissions.is_empty() => false,
        Job::Sidecars { program, .. } => {
            !listed_files.contains(program) || sidecars::has_expectation(program)
        }
    };
    jobs.retain(is_case);
    if jobs.is_empty() && !options.submissions.is_empty() {
        return Err(Error::Usage(
            "submissions are graded by a TOML case file, and none was given".into(),
        ));
    }
    Ok(jobs)
}

fn unreadable(error: walkdir::Error, root: &Path) -> Error {
    let path = error.path().unwrap_or(root).to_owned();
    Error::Read { path, cause: error.into_io_error().unwrap_or(io::ErrorKind::Other.into()) }
}

pub(super) fn submissions(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.map_err(Error::reading(folder))?.into_iter();
    let mut paths: Vec<_> =
        entries.filter(|it| !is_hidden(&it.file_name())).map(|it| it.path()).collect();
    paths.sort();
    if paths.is_empty() {
        return Err(Error::Usage(format!("`{}` holds no submission", folder.display())));
    }
    Ok(paths)
}
