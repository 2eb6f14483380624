//! Writing files without losing what is there.

mod guard;

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use rvkit_driver::file_kind::{extension, is_assembly, is_elf};

pub use self::guard::{Product, is_sidecar, is_source, refuse_overwrite};

/// A file that could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write `{}`: {cause}", path.display())]
pub struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl WriteError {
    /// For `map_err`: adds `path` to an error.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> WriteError {
        move |cause| WriteError { path: path.to_owned(), cause }
    }
}

/// What a file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It keeps the permissions of the file that it replaces.
    Data,
    Executable,
}

/// Replaces the file at `path` all at once, so that a failure leaves the earlier one whole.
pub fn replace(path: &Path, contents: &[u8], mode: Mode) -> Result<(), WriteError> {
    try_replace(path, contents, mode).map(drop).map_err(WriteError::at(path))
}

/// Replaces the file at `path` with an empty one, for output that is too long to hold in memory.
pub fn create(path: &Path) -> Result<File, WriteError> {
    try_replace(path, &[], Mode::Data).map_err(WriteError::at(path))
}

/// Whether `path` names a stream that this process already has open.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it))
}

fn try_replace(path: &Path, contents: &[u8], mode: Mode) -> io::Result<File> {
    let earlier = fs::metadata(path).ok();
    // A device, a pipe or a descriptor such as /dev/stdout must be written, not replaced.
    if is_descriptor(path) || earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        let mut file = fs::OpenOptions::new().append(true).open(path)?;
        return file.write_all(contents).map(|()| file);
    }
    let path = if earlier.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let mut builder = tempfile::Builder::new();
    if let Some(permissions) = new_permissions(mode) {
        builder.permissions(permissions);
    }
    let folder = fs::canonicalize(path.parent().unwrap_or(&path))?;
    // The temporary file's name would only confuse.
    let mut file = builder.tempfile_in(folder).map_err(|error| io::Error::from(error.kind()))?;
    file.as_file_mut().write_all(contents)?;
    if let (Some(earlier), Mode::Data) = (earlier, mode) {
        file.as_file().set_permissions(earlier.permissions())?;
    }
    Ok(file.persist(&path)?)
}

/// The permissions of a new file, before the umask.
#[cfg(unix)]
fn new_permissions(mode: Mode) -> Option<Permissions> {
    let bits = if mode == Mode::Executable { 0o777 } else { 0o666 };
    Some(std::os::unix::fs::PermissionsExt::from_mode(bits))
}

#[cfg(not(unix))]
fn new_permissions(_: Mode) -> Option<Permissions> {
    None
}
