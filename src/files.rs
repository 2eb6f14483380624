//! Telling what files are, and writing them without losing what is there.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The extension of `path` in lower case, since Windows and macOS users may not notice its case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Whether `path` is named as assembly source.
pub fn is_assembly(path: &Path) -> bool {
    matches!(&*extension(path), "s" | "asm")
}

/// Whether `contents` are those of an ELF file, whatever it is named.
pub fn is_elf(contents: &[u8]) -> bool {
    contents.starts_with(b"\x7fELF")
}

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
    try_replace(path, contents, mode).map_err(WriteError::at(path))
}

fn try_replace(path: &Path, contents: &[u8], mode: Mode) -> io::Result<()> {
    let earlier = fs::metadata(path).ok();
    // A device, a pipe or a descriptor such as /dev/stdout must be written, not replaced.
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it));
    if is_descriptor || earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return fs::OpenOptions::new().append(true).open(path)?.write_all(contents);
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
    file.persist(&path)?;
    Ok(())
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

/// Refuses an `output` that is one of `inputs`, under any name.
pub fn refuse_overwrite(
    output: &Path,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<(), WriteError> {
    let is_output = |input: &Path| same_file::is_same_file(input, output).unwrap_or(false);
    if output.is_file() && inputs.into_iter().any(|input| is_output(input.as_ref())) {
        return Err(WriteError::at(output)(io::Error::other("it is one of the inputs")));
    }
    Ok(())
}
