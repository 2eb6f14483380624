//! The host's files, as far as a guest may see them: regular ones beneath given directories.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{self, Component, Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, File, OpenOptions};

use super::errno::Errno;

/// The first descriptor after the three streams.
const FIRST_DESCRIPTOR: u32 = 3;

/// How a file is opened.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mode {
    pub read: bool,
    pub write: bool,
    pub append: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
}

impl Mode {
    /// What C's `fopen` means by `letter` (`r`, `w` or `a`), with a `+` if `update`.
    pub fn of_fopen(letter: u8, update: bool) -> Mode {
        Mode {
            read: letter == b'r' || update,
            write: letter != b'r' || update,
            append: letter == b'a',
            create: letter != b'r',
            exclusive: false,
            truncate: letter == b'w',
        }
    }
}

/// An open file, with the two indicators of C's `FILE` that Venus's calls report.
pub(super) struct OpenFile {
    file: File,
    mode: Mode,
    pub at_end: bool,
    pub failed: bool,
}

impl OpenFile {
    pub fn read(&mut self, most: usize) -> Result<Vec<u8>, Errno> {
        self.require(self.mode.read)?;
        let mut bytes = Vec::new();
        (&mut self.file).take(most as u64).read_to_end(&mut bytes)?;
        self.at_end = bytes.len() < most;
        Ok(bytes)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Errno> {
        self.require(self.mode.write)?;
        Ok(self.file.write_all(bytes)?)
    }

    pub fn seek(&mut self, to: SeekFrom) -> Result<u64, Errno> {
        self.at_end = false;
        Ok(self.file.seek(to)?)
    }

    pub fn size(&self) -> Result<u64, Errno> {
        Ok(self.file.metadata()?.len())
    }

    fn require(&mut self, allowed: bool) -> Result<(), Errno> {
        self.failed |= !allowed;
        if allowed { Ok(()) } else { Err(Errno::BadDescriptor) }
    }
}

pub(super) struct Files {
    /// The first is the working directory. They are opened when needed, as few guests use files.
    directories: Vec<PathBuf>,
    open: BTreeMap<u32, OpenFile>,
    max_open: usize,
}

impl Files {
    pub fn new(directories: Vec<PathBuf>, max_open: usize) -> Files {
        Files { directories, open: BTreeMap::new(), max_open }
    }

    pub fn working_directory(&self) -> Result<PathBuf, Errno> {
        Ok(self.directories.first().ok_or(Errno::NoEntry)?.canonicalize()?)
    }

    /// Opens a file under the lowest free descriptor.
    pub fn open(&mut self, name: &[u8], mode: Mode) -> Result<u32, Errno> {
        if self.open.len() >= self.max_open {
            return Err(Errno::TooManyFiles);
        }
        let mut options = OpenOptions::new();
        options.read(mode.read).write(mode.write).append(mode.append && mode.write);
        if mode.write {
            options.create(mode.create).create_new(mode.create && mode.exclusive);
            options.truncate(mode.truncate && !mode.append);
        }
        let file = self.beneath(name, |directory, path| {
            // Opening a pipe or a device could block beyond any limit, or reach the host.
            match directory.metadata(path) {
                Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
                Ok(found) if !found.is_file() => Err(io::ErrorKind::PermissionDenied.into()),
                _ => directory.open_with(path, &options),
            }
        })?;
        let mut descriptor = FIRST_DESCRIPTOR;
        while self.open.contains_key(&descriptor) {
            descriptor += 1;
        }
        self.open.insert(descriptor, OpenFile { file, mode, at_end: false, failed: false });
        Ok(descriptor)
    }

    pub fn get(&mut self, descriptor: u32) -> Result<&mut OpenFile, Errno> {
        self.open.get_mut(&descriptor).ok_or(Errno::BadDescriptor)
    }

    pub fn close(&mut self, descriptor: u32) -> Result<(), Errno> {
        self.open.remove(&descriptor).map(drop).ok_or(Errno::BadDescriptor)
    }

    /// The size of the regular file called `name`.
    pub fn size(&self, name: &[u8]) -> Result<u64, Errno> {
        let found = self.beneath(name, |directory, path| directory.metadata(path))?;
        if found.is_file() { Ok(found.len()) } else { Err(Errno::IsDirectory) }
    }

    /// Does `action` in the allowed directory that holds `name`. Only cap-std decides whether a
    /// path escapes; the comparison of names here merely finds the directory to offer it.
    fn beneath<T>(
        &self,
        name: &[u8],
        action: impl Fn(&Dir, &Path) -> io::Result<T>,
    ) -> Result<T, Errno> {
        let name = Path::new(str::from_utf8(name).map_err(|_| Errno::NoEntry)?);
        let attempt = |directory: &Path, path: &Path| {
            Ok(action(&Dir::open_ambient_dir(directory, ambient_authority())?, path)?)
        };
        let working = self.directories.first().ok_or(Errno::Denied)?;
        let mut result = attempt(working, name);
        let full = without_dots(&self.working_directory()?.join(name));
        let spellings = self.directories.iter().flat_map(|directory| {
            [directory.canonicalize(), path::absolute(directory)].into_iter().flatten()
        });
        for directory in spellings {
            if let (Err(Errno::Denied), Ok(path)) = (&result, full.strip_prefix(&directory)) {
                result = attempt(&directory, path);
            }
        }
        result
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}
