//! Finds the cases in folders, programs and case files.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::job::{Job, Source};
use super::listed::LoadedCases;
use super::submission::Submission;
use super::{Error, Options, sidecars};
use crate::build::c::Language;
use crate::files;

const PROGRAM_EXTENSIONS: [&str; 7] = ["py", "choc", "smpl", "s", "asm", "dlx", "elf"];

pub(super) fn is_program(path: &Path) -> bool {
    PROGRAM_EXTENSIONS.contains(&&*files::extension(path))
}

pub(super) fn is_c(path: &Path) -> bool {
    Language::of(path).is_some()
}

/// Whether `path` is a C program with a case of its own. Beside `sort.s`, `sort.c` is only what
/// that was compiled or translated from.
fn is_c_case(path: &Path) -> bool {
    is_c(path) && !PROGRAM_EXTENSIONS.iter().any(|other| path.with_extension(other).exists())
}

/// An executable usually has no extension, and is known by its sidecars.
fn is_executable_case(path: &Path) -> bool {
    path.extension().is_none()
        && ["out", "status"].iter().any(|it| path.with_extension(it).exists())
}

pub(super) fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// The cases in `paths` in the order of their names, for one submission after another.
pub(super) fn jobs(paths: &[PathBuf], options: &Options) -> Result<Vec<Job>, Error> {
    let mut sources = sources(paths, options)?;
    if !options.submissions.is_empty() && options.compiler.is_none() {
        sources.retain(|source| matches!(source, Source::Listed { .. }));
        if sources.is_empty() {
            let why = "submissions are graded by a TOML case file or with `--compiler`, and there is neither";
            return Err(Error::Usage(why.into()));
        }
    }
    let cases = (0..).zip(sources).map(|(column, source)| Job { source, submission: None, column });
    let cases: Vec<Job> = cases.collect();
    if options.submissions.is_empty() {
        return Ok(cases);
    }
    let mut jobs = Vec::new();
    for (place, path) in options.submissions.iter().enumerate() {
        path.symlink_metadata().map_err(Error::reading(path))?;
        let submission = Some(Arc::new(Submission::new(place, path.clone())));
        jobs.extend(
            cases.iter().map(|case| Job { submission: submission.clone(), ..case.clone() }),
        );
    }
    Ok(jobs)
}

fn sources(paths: &[PathBuf], options: &Options) -> Result<Vec<Source>, Error> {
    let (mut sources, mut listed_files) = (Vec::new(), HashSet::new());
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
                if is_named || LoadedCases::is_case_file(&path)? {
                    let file = LoadedCases::read(&path, options)?;
                    file.require_complete(options)?;
                    listed_files.extend(file.programs());
                    let case = |index| Source::Listed { file: file.clone(), index };
                    sources.extend((0..file.len()).map(case));
                }
            } else if is_named && !sidecars::is_sidecar(&path) || is_case(&path, options) {
                sources.push(Source::Sidecars { program: path, is_named });
            }
        }
    }
    // What a case file tests or links needs no expectation of its own.
    sources.retain(|source| match source {
        Source::Listed { .. } => true,
        Source::Sidecars { program, .. } => {
            !listed_files.contains(program) || sidecars::has_expectation(program)
        }
    });
    // With `a.c` and `a.txt` beside `a.out`, only the first is a source.
    let known = sources.iter().filter_map(|source| match source {
        Source::Sidecars { program, .. } if files::is_source(program) => {
            Some(program.with_extension(""))
        }
        _ => None,
    });
    let known: HashSet<PathBuf> = known.filter(|_| options.compiler.is_some()).collect();
    sources.retain(|source| match source {
        Source::Sidecars { program, is_named: false } if !files::is_source(program) => {
            !known.contains(&program.with_extension(""))
        }
        _ => true,
    });
    Ok(sources)
}

/// Whether a file that was merely found is to be tested, or at least listed as not tested.
fn is_case(path: &Path, options: &Options) -> bool {
    if options.compiler.is_none() {
        return is_program(path) || is_executable_case(path) || is_c_case(path);
    }
    let may_be_source = !sidecars::is_sidecar(path) && !sidecars::is_driver(path);
    // A source in a language that rvkit does not know is told by its expectation.
    let is_compiled = is_program(path) && !files::is_source(path) || files::extension(path) == "o";
    let is_new = || {
        files::is_source(path) && options.submissions.is_empty() && !sidecars::has_expectation(path)
    };
    may_be_source && !is_compiled && (sidecars::can_test_compiler(path) || is_new())
}

fn unreadable(error: walkdir::Error, root: &Path) -> Error {
    let path = error.path().unwrap_or(root).to_owned();
    Error::Read { path, cause: error.into_io_error().unwrap_or(io::ErrorKind::Other.into()) }
}
