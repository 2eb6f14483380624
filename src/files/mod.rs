//! Writing files without losing what is there.

mod guard;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use rvkit_driver::file_kind::{extension, is_assembly, is_elf};

pub use self::guard::{Product, is_sidecar, is_source, refuse_overwrite};
use crate::host;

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

/// `path` in a form that no command takes for an option, or for a file of options.
pub(crate) fn as_operand(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes().first() {
        None | Some(b'-' | b'@' | b' ') => Path::new(".").join(path),
        Some(_) => path.to_owned(),
    }
}

fn try_replace(path: &Path, contents: &[u8], mode: Mode) -> io::Result<File> {
    if host::is_stream(path) {
        let mut stream = host::open_stream(path)?;
        return stream.write_all(contents).map(|()| stream);
    }
    let earlier = fs::metadata(path).ok();
    let path = if earlier.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let mut builder = tempfile::Builder::new();
    // The umask applies to these.
    if let Some(permissions) =
        host::permissions(if mode == Mode::Executable { 0o777 } else { 0o666 })
    {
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
