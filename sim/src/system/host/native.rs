//! The host of a run on an operating system. Its files are the regular ones beneath given
//! directories.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{self, Component, Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use cap_std::ambient_authority;
use cap_std::fs::{self, Dir, OpenOptions};

use super::{Clock, File, FileAccess, Host};

/// This computer's disk, clock and random bytes.
#[derive(Debug)]
pub struct NativeHost {
    /// They are opened when they are needed, as few guests use files.
    directories: Vec<PathBuf>,
    started: Instant,
}

impl NativeHost {
    /// The guest opens files only beneath `directories`. The first is its working directory.
    pub fn new(directories: Vec<PathBuf>) -> NativeHost {
        NativeHost { directories, started: Instant::now() }
    }

    fn real_working_directory(&self) -> io::Result<PathBuf> {
        let working = self.directories.first().ok_or(ErrorKind::PermissionDenied)?;
        // As `Other`, a directory that has gone is the host's failure, and not a missing file.
        dunce::canonicalize(working).map_err(io::Error::other)
    }

    /// Does `action` in the allowed directory that holds `name`. Only cap-std decides whether a
    /// path escapes; the comparison of names here merely finds the directory to offer it.
    fn beneath<T>(
        &self,
        name: &str,
        action: impl Fn(&Dir, &Path) -> io::Result<T>,
    ) -> io::Result<T> {
        let attempt = |directory: &Path, path: &Path| {
            action(&Dir::open_ambient_dir(directory, ambient_authority())?, path)
        };
        let working = self.real_working_directory()?;
        let mut result = attempt(&working, name.as_ref());
        let full = without_dots(&working.join(name));
        let spellings = self.directories.iter().flat_map(|directory| {
            [dunce::canonicalize(directory), path::absolute(directory)].into_iter().flatten()
        });
        for directory in spellings {
            let is_denied =
                result.as_ref().is_err_and(|it| it.kind() == ErrorKind::PermissionDenied);
            if let (true, Ok(path)) = (is_denied, full.strip_prefix(&directory)) {
                result = attempt(&directory, path);
            }
        }
        result
    }
}

impl Host for NativeHost {
    fn open(&mut self, name: &str, access: FileAccess) -> io::Result<Box<dyn File>> {
        let FileAccess { read, write, create, exclusive, truncate } = access;
        let file = self.beneath(name, |directory, path| {
            // Opening a pipe or a device could block beyond any limit, or reach the host.
            let exists = match directory.metadata(path) {
                Ok(found) if found.is_dir() => return Err(ErrorKind::IsADirectory.into()),
                Ok(found) if !found.is_file() => return Err(ErrorKind::PermissionDenied.into()),
                found => found.is_ok(),
            };
            // Rust creates only a file that is opened to write. The system still refuses writes.
            let creates = create && (exclusive || !exists);
            let mut options = OpenOptions::new();
            options.read(read).write(write || creates).truncate(write && truncate);
            directory.open_with(path, options.create(creates).create_new(creates && exclusive))
        })?;
        Ok(Box::new(file))
    }

    fn file_size(&mut self, name: &str) -> io::Result<u64> {
        let found = self.beneath(name, |directory, path| directory.metadata(path))?;
        if found.is_file() { Ok(found.len()) } else { Err(ErrorKind::IsADirectory.into()) }
    }

    fn working_directory(&mut self) -> io::Result<Vec<u8>> {
        Ok(self.real_working_directory()?.into_os_string().into_encoded_bytes())
    }

    fn now(&mut self, clock: Clock) -> Duration {
        match clock {
            Clock::Real => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            Clock::Monotonic => self.started.elapsed(),
        }
    }

    fn sleep(&mut self, duration: Duration) {
        std::thread::sleep(duration);
    }

    fn fill_random(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        getrandom::fill(bytes).map_err(|error| io::Error::other(error.to_string()))
    }
}

impl File for fs::File {
    fn read_at(&mut self, offset: u64, most: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.seek(SeekFrom::Start(offset))?;
        self.take(most as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.seek(SeekFrom::Start(offset))?;
        self.write_all(bytes)
    }

    fn size(&mut self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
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
