//! A host that needs no operating system, for the browser and for runs that must repeat exactly.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Clock, File, FileAccess, Host};
use crate::system::java_random::JavaRandom;
use crate::system::streams::lock;

/// The most bytes that all files together may hold.
const CAPACITY: u64 = 256 << 20;

/// How far the clock moves each time that it is read, so that a guest's wait for it ends.
const TICK: Duration = Duration::from_micros(1);

/// Files in memory, a clock that only the guest moves, and random bytes from a seed.
/// Clones share the files, so a caller keeps one to see what the guest wrote.
#[derive(Clone, Debug, Default)]
pub struct MemoryHost {
    files: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    start: Duration,
    elapsed: Duration,
    random: JavaRandom,
}

impl MemoryHost {
    /// A host with no files, whose clock stands at `start` since 1970.
    pub fn new(start: Duration, seed: u64) -> MemoryHost {
        MemoryHost { start, random: JavaRandom::new(seed as i64), ..MemoryHost::default() }
    }

    /// Creates or replaces a file.
    pub fn write_file(&self, name: &str, bytes: impl Into<Vec<u8>>) {
        lock(&self.files).insert(normalize(name), bytes.into());
    }

    pub fn read_file(&self, name: &str) -> Option<Vec<u8>> {
        lock(&self.files).get(&normalize(name)).cloned()
    }

    /// The names of all files, in order.
    pub fn file_names(&self) -> Vec<String> {
        lock(&self.files).keys().cloned().collect()
    }
}

/// `name` from the root, which is the working directory, with no `.` or `..`.
fn normalize(name: &str) -> String {
    let mut parts = Vec::new();
    for part in name.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

impl Host for MemoryHost {
    fn open(&mut self, name: &str, access: FileAccess) -> io::Result<Box<dyn File>> {
        let (name, mut files) = (normalize(name), lock(&self.files));
        match files.get_mut(&name) {
            _ if name.is_empty() => return Err(ErrorKind::IsADirectory.into()),
            Some(_) if access.create && access.exclusive => {
                return Err(ErrorKind::AlreadyExists.into());
            }
            Some(bytes) if access.write && access.truncate => bytes.clear(),
            Some(_) => {}
            None if access.create => _ = files.insert(name.clone(), Vec::new()),
            None => return Err(ErrorKind::NotFound.into()),
        }
        Ok(Box::new(MemoryFile { files: Arc::clone(&self.files), name }))
    }

    fn file_size(&mut self, name: &str) -> io::Result<u64> {
        let size = lock(&self.files).get(&normalize(name)).map(|bytes| bytes.len() as u64);
        size.ok_or(ErrorKind::NotFound.into())
    }

    fn working_directory(&mut self) -> io::Result<Vec<u8>> {
        Ok(b"/".into())
    }

    fn now(&mut self, clock: Clock) -> Duration {
        self.elapsed += TICK;
        match clock {
            Clock::Real => self.start + self.elapsed,
            Clock::Monotonic => self.elapsed,
        }
    }

    fn sleep(&mut self, duration: Duration) {
        self.elapsed += duration;
    }

    fn fill_random(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        bytes.fill_with(|| (self.random.next() >> 24) as u8);
        Ok(())
    }
}

/// A file is never removed, so its name always finds it.
struct MemoryFile {
    files: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    name: String,
}

impl File for MemoryFile {
    fn read_at(&mut self, offset: u64, most: usize) -> io::Result<Vec<u8>> {
        let bytes = &lock(&self.files)[&self.name];
        let rest = &bytes[offset.min(bytes.len() as u64) as usize..];
        Ok(rest[..most.min(rest.len())].to_vec())
    }

    fn write_at(&mut self, offset: u64, new: &[u8]) -> io::Result<()> {
        let mut files = lock(&self.files);
        let used: u64 = files.values().map(|bytes| bytes.len() as u64).sum();
        let bytes = files.entry(self.name.clone()).or_default();
        let size = offset.saturating_add(new.len() as u64).max(bytes.len() as u64);
        if size - bytes.len() as u64 > CAPACITY.saturating_sub(used) {
            return Err(ErrorKind::StorageFull.into());
        }
        bytes.resize(size as usize, 0);
        bytes[offset as usize..][..new.len()].copy_from_slice(new);
        Ok(())
    }

    fn size(&mut self) -> io::Result<u64> {
        Ok(lock(&self.files)[&self.name].len() as u64)
    }
}
