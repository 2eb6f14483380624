//! Unpacks a zip file that a student handed in.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use zip::ZipArchive;

use super::access::is_fault_of_host;
use super::submission::MAX_FILES;
use super::{Cause, Failure, display};
use crate::host;

/// The most that an archive's files may hold together, whatever its headers say.
const MAX_BYTES: u64 = 256 << 20;

/// Writes the regular files of `archive` beneath `folder`. Links are left out, and so are names
/// that lead elsewhere. `folder` is a canonical path, within which Windows takes no name for a
/// device.
pub(super) fn unpack(archive: &Path, folder: &Path) -> Result<(), Failure> {
    try_unpack(archive, folder).map_err(|error| {
        // An archive may use one name for a file and for a folder, or a name that is too long.
        let is_of_names = matches!(
            error.kind(),
            ErrorKind::AlreadyExists
                | ErrorKind::IsADirectory
                | ErrorKind::NotADirectory
                | ErrorKind::InvalidFilename
                | ErrorKind::InvalidInput
                | ErrorKind::PermissionDenied
        );
        let cause =
            if is_fault_of_host(&error) && !is_of_names { Cause::Host } else { Cause::Missing };
        Failure::new(format!("cannot unpack {}: {error}", display::name(archive))).because(cause)
    })
}

fn try_unpack(archive: &Path, folder: &Path) -> io::Result<()> {
    let mut archive = ZipArchive::new(io::BufReader::new(File::open(archive)?))?;
    if archive.len() > MAX_FILES {
        return Err(io::Error::other(format!("it holds more than {MAX_FILES} files")));
    }
    let mut bytes_left = MAX_BYTES;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let Some(name) = entry.enclosed_name().filter(|_| entry.is_file()) else { continue };
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let mut file = File::create(path)?;
        let length = io::copy(&mut entry.by_ref().take(bytes_left + 1), &mut file)?;
        let too_large = || io::Error::other(format!("it holds more than {} MiB", MAX_BYTES >> 20));
        bytes_left = bytes_left.checked_sub(length).ok_or_else(too_large)?;
        // A compiler may be handed in ready to run.
        let is_executable = entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
        if let Some(permissions) = host::permissions(0o755).filter(|_| is_executable) {
            file.set_permissions(permissions)?;
        }
    }
    Ok(())
}
