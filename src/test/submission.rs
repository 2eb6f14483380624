//! What one student handed in, and finding the program in it however it was packaged.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::access::Alias;
use super::find::{is_c, is_hidden, is_program};
use super::scratch::ScratchFolders;
use super::{Cause, Error, Failure, archive, display};
use crate::files;

/// The most files that are unpacked, or searched for a program.
pub(super) const MAX_FILES: usize = 10_000;

/// A file, a folder or a zip file.
#[derive(Debug)]
pub(super) struct Submission {
    /// Its place among all the submissions. Marks are gathered by this, never by name.
    pub place: usize,
    pub path: PathBuf,
    /// Its file's name, fit to print.
    pub name: String,
}

/// A submission whose files can be read.
pub(super) struct OpenSubmission {
    /// What messages call it, such as `in/ada.zip`.
    shown: PathBuf,
    /// Its absolute path, in the form that other programs take.
    pub location: PathBuf,
    /// The canonical path that all of its files must lie under.
    pub home: PathBuf,
    /// Holds a zip file's contents.
    unpacked: Option<TempDir>,
}

/// Each file or folder in `folder`, by name.
pub(super) fn all_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let paths = entries(folder).map_err(Error::reading(folder))?;
    if paths.is_empty() {
        return Err(Error::Usage(format!("`{}` holds no submission", folder.display())));
    }
    Ok(paths)
}

/// What `folder` holds, without what a desktop or an archiver adds unseen.
pub(super) fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?.into_iter();
    let mut paths: Vec<_> =
        entries.filter(|it| !is_clutter(&it.file_name())).map(|it| it.path()).collect();
    paths.sort();
    Ok(paths)
}

fn is_clutter(name: &OsStr) -> bool {
    is_hidden(name) || name == "__MACOSX"
}

impl Submission {
    pub fn new(place: usize, path: PathBuf) -> Submission {
        let name = display::name(path.file_name().unwrap_or(path.as_os_str()));
        Submission { place, path, name }
    }

    pub fn file_name(&self) -> &OsStr {
        self.path.file_name().unwrap_or(self.path.as_os_str())
    }

    /// Unpacks it if it is a zip file, or a folder whose only file is one.
    pub fn open(&self, folders: &ScratchFolders) -> Result<OpenSubmission, Failure> {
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
        if home.is_symlink() {
            return Err(missing("it is a link to a file outside the submission".into()));
        }
        let held =
            if home.is_dir() { entries(path).map_err(unreadable)? } else { vec![path.clone()] };
        let is_zip = |it: &Path| files::extension(it) == "zip" && it.is_file() && !it.is_symlink();
        match &held[..] {
            [zip] if is_zip(zip) => {
                let folder = folders.make()?;
                let location = folder.path().to_owned();
                let home = location.canonicalize().map_err(unreadable)?;
                archive::unpack(zip, &home)?;
                Ok(OpenSubmission { shown: zip.clone(), location, home, unpacked: Some(folder) })
            }
            _ => {
                let location = std::path::absolute(path).map_err(unreadable)?;
                Ok(OpenSubmission { shown: path.clone(), location, home, unpacked: None })
            }
        }
    }
}

impl OpenSubmission {
    /// Finds the files called `wanted`, or with none wanted, the only program. Gives the names to
    /// build them by, and where such a name is not the real one, an alias.
    pub fn programs(&self, wanted: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<Alias>), Failure> {
        let found = match wanted {
            [] | [_] if !self.home.is_dir() => vec![self.shown.clone()],
            _ if !self.home.is_dir() => {
                return Err(missing(format!("it is one file, and {} are needed", wanted.len())));
            }
            [] => vec![self.find(None)?],
            _ => wanted.iter().map(|name| self.find(Some(name))).collect::<Result<_, _>>()?,
        };
        let names: Vec<PathBuf> = found.iter().map(|it| without_txt(it, wanted.first())).collect();
        if let Some((_, wanted)) =
            names.iter().zip(wanted).find(|(own, wanted)| is_c(own) && !is_c(wanted))
        {
            return Err(missing(format!(
                "it is C, and the assignment is {}",
                display::name(wanted)
            )));
        }
        let unpacked = self
            .unpacked
            .iter()
            .map(|_| Alias { shown: self.shown.clone(), real: self.location.clone() });
        let renamed = names.iter().zip(found).filter(|(name, found)| *name != found);
        let renamed = renamed.map(|(name, real)| Alias { shown: name.clone(), real });
        let aliases = renamed.chain(unpacked).collect();
        Ok((names, aliases))
    }

    fn find(&self, wanted: Option<&Path>) -> Result<PathBuf, Failure> {
        let name = wanted.and_then(Path::file_name);
        let mut exact = wanted.into_iter().chain(name.map(Path::new));
        let is_inside = |it: &Path| it.is_relative() && !it.starts_with("..");
        if let Some(path) = exact.find(|it| is_inside(it) && self.home.join(it).is_file()) {
            return Ok(self.shown.join(path));
        }
        let held = self.listing()?;
        let lower = |name: &OsStr| name.to_string_lossy().to_lowercase();
        let is_candidate = |path: &&PathBuf| {
            let path = without_txt(path, None);
            name.map_or(is_program(&path), |name| path.file_name().map(lower) == Some(lower(name)))
        };
        let mut candidates: Vec<&PathBuf> = held.iter().filter(is_candidate).collect();
        // C counts only if there is nothing else, as students often hand in the C that they
        // translated.
        if name.is_none() && candidates.is_empty() {
            candidates.extend(held.iter().filter(|path| is_c(path)));
        }
        // If there is one program at the top, those in subfolders are taken to be parts of it.
        let is_at_top = |path: &&PathBuf| path.components().count() == 1;
        if name.is_none() && candidates.iter().copied().filter(is_at_top).count() == 1 {
            candidates.retain(is_at_top);
        }
        let what = name.map_or("program".into(), |name| format!("`{}`", name.display()));
        let list =
            |paths: Vec<&PathBuf>| paths.iter().map(display::name).collect::<Vec<_>>().join(", ");
        Err(missing(match candidates[..] {
            [only] => return Ok(self.shown.join(only)),
            [] if held.is_empty() => format!("there is no {what}: nothing was handed in"),
            [] => format!("there is no {what} among {}", list(held.iter().collect())),
            _ => format!("there is more than one {what}: {}", list(candidates)),
        }))
    }

    /// Its files, relative to its home. Links to folders are not followed.
    fn listing(&self) -> Result<Vec<PathBuf>, Failure> {
        let walk = WalkDir::new(&self.home).min_depth(1).sort_by_file_name().into_iter();
        let mut paths = Vec::new();
        for entry in walk.filter_entry(|it| !is_clutter(it.file_name())).take(MAX_FILES) {
            let entry =
                entry.map_err(|cause| Failure::of_host(format!("cannot search it: {cause}")))?;
            let relative = entry.path().strip_prefix(&self.home).map(Path::to_owned);
            paths.extend(relative.ok().filter(|_| !entry.file_type().is_dir()));
        }
        Ok(paths)
    }
}

/// `path` without the `.txt` that an editor or a browser has added. If that leaves no program's
/// name, as with `ada.txt`, it takes the extension of `wanted`.
fn without_txt(path: &Path, wanted: Option<&PathBuf>) -> PathBuf {
    let bare = path.with_extension("");
    match wanted.and_then(|it| it.extension()) {
        _ if files::extension(path) != "txt" => path.to_owned(),
        Some(extension) if !is_program(&bare) && !is_c(&bare) => path.with_extension(extension),
        _ => bare,
    }
}

fn missing(summary: String) -> Failure {
    Failure::new(summary).because(Cause::Missing)
}
