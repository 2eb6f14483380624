//! The guest's table of open files: descriptors, positions, and each tool's rules for them.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, SeekFrom};

use super::errno::Errno;
use super::host::{File, FileAccess, Host};

/// The first descriptor after the three streams.
pub(super) const FIRST_DESCRIPTOR: u32 = 3;

/// A write that fails beyond this offset is the guest's fault, for seeking so far. Nearer the start
/// it may be the host's, as with a full disk.
const LARGE_OFFSET: u64 = 1 << 30;

/// How a file is opened.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mode {
    pub access: FileAccess,
    pub writes: Writes,
    /// Whether opening fails if a file of this name is open already.
    pub refuses_if_open: bool,
    /// Whether seeking fails unless the file can be read.
    pub seeks_only_to_read: bool,
    /// Whether the descriptor is one that has never been used. Otherwise it is the lowest free one.
    pub has_new_descriptor: bool,
}

/// Where writes go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Writes {
    #[default]
    InPlace,
    /// To the end, and the position follows.
    Append,
    /// To the end, and the position is only for reading.
    AppendKeepingPosition,
}

impl Mode {
    /// What C's `fopen` means by `letter` (`r`, `w` or `a`), with a `+` if `update`.
    pub fn of_fopen(letter: u8, update: bool) -> Mode {
        let access = FileAccess {
            read: letter == b'r' || update,
            write: letter != b'r' || update,
            create: letter != b'r',
            exclusive: false,
            truncate: letter == b'w',
        };
        Mode::new(access, letter == b'a')
    }

    pub fn new(access: FileAccess, appends: bool) -> Mode {
        let writes = if appends { Writes::Append } else { Writes::InPlace };
        Mode { access, writes, ..Mode::default() }
    }
}

struct OpenFile {
    file: Box<dyn File>,
    name: String,
    mode: Mode,
    position: u64,
    /// How far past the end of the file the last seek went, until the next write.
    hole: u64,
}

pub(super) struct Files {
    open: BTreeMap<u32, OpenFile>,
    max_open: usize,
    /// The lowest descriptor that has never been used.
    next_new: u32,
    /// The first error that was the host's fault, and not the guest's.
    host_failure: Option<io::Error>,
}

impl Files {
    pub fn new(max_open: usize) -> Files {
        Files { open: BTreeMap::new(), max_open, next_new: FIRST_DESCRIPTOR, host_failure: None }
    }

    pub fn open(&mut self, host: &mut dyn Host, name: &str, mode: Mode) -> Result<u32, Errno> {
        if self.open.len() >= self.max_open || self.next_new == i32::MAX as u32 {
            return Err(Errno::TooManyFiles);
        }
        if mode.refuses_if_open && self.open.values().any(|file| file.name == name) {
            return Err(Errno::Denied);
        }
        let file = self.for_guest(host.open(name, mode.access))?;
        let mut descriptor = if mode.has_new_descriptor { self.next_new } else { FIRST_DESCRIPTOR };
        while self.open.contains_key(&descriptor) {
            descriptor += 1;
        }
        self.next_new = self.next_new.max(descriptor + 1);
        let open = OpenFile { file, name: name.into(), mode, position: 0, hole: 0 };
        self.open.insert(descriptor, open);
        Ok(descriptor)
    }

    pub fn close(&mut self, descriptor: u32) -> Result<(), Errno> {
        self.open.remove(&descriptor).map(drop).ok_or(Errno::BadDescriptor)
    }

    pub fn read(&mut self, descriptor: u32, most: usize) -> Result<Vec<u8>, Errno> {
        let open = self.find(descriptor, |access| access.read)?;
        let read = open.file.read_at(open.position, most);
        open.position += read.as_ref().map_or(0, |bytes| bytes.len() as u64);
        self.for_guest(read)
    }

    pub fn write(&mut self, descriptor: u32, bytes: &[u8]) -> Result<(), Errno> {
        let open = self.find(descriptor, |access| access.write)?;
        let offset = match open.mode.writes {
            Writes::InPlace => Ok(open.position),
            Writes::Append | Writes::AppendKeepingPosition => open.file.size(),
        };
        let written = offset.and_then(|offset| {
            open.file.write_at(offset, bytes).map(|()| offset + bytes.len() as u64)
        });
        match written {
            Ok(end) if open.mode.writes != Writes::AppendKeepingPosition => open.position = end,
            Ok(_) => {}
            Err(error) if open.position >= LARGE_OFFSET => return Err(Errno::from(&error)),
            Err(error) => return self.for_guest(Err(error)),
        }
        Ok(())
    }

    pub fn seek(&mut self, descriptor: u32, to: SeekFrom) -> Result<u64, Errno> {
        let size = self.size(descriptor)?;
        let open = self.find(descriptor, |_| true)?;
        if open.mode.seeks_only_to_read && !open.mode.access.read {
            return Err(Errno::NotSeekable);
        }
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => open.position.checked_add_signed(offset),
            SeekFrom::End(offset) => size.checked_add_signed(offset),
        };
        open.position = position.filter(|&it| i64::try_from(it).is_ok()).ok_or(Errno::Invalid)?;
        open.hole = open.position.saturating_sub(size);
        Ok(open.position)
    }

    /// The zeros that the next write would put before its own bytes. They are counted only once.
    pub fn take_hole(&mut self, descriptor: u32) -> u64 {
        let open = self.find(descriptor, |access| access.write).ok();
        let in_place = open.filter(|open| open.mode.writes == Writes::InPlace);
        in_place.map_or(0, |open| std::mem::take(&mut open.hole))
    }

    pub fn size(&mut self, descriptor: u32) -> Result<u64, Errno> {
        let size = self.find(descriptor, |_| true)?.file.size();
        self.for_guest(size)
    }

    /// Turns the host's error into the guest's. If it is the host's own fault, it is also
    /// remembered.
    pub fn for_guest<T>(&mut self, result: io::Result<T>) -> Result<T, Errno> {
        result.map_err(|error| {
            let errno = Errno::from(&error);
            if is_host_failure(&error) {
                self.host_failure.get_or_insert(error);
            }
            errno
        })
    }

    pub fn host_failure(&self) -> Option<&io::Error> {
        self.host_failure.as_ref()
    }

    /// The file of `descriptor`, if its access `allows` what is wanted.
    fn find(
        &mut self,
        descriptor: u32,
        allows: fn(FileAccess) -> bool,
    ) -> Result<&mut OpenFile, Errno> {
        let found = self.open.get_mut(&descriptor).filter(|open| allows(open.mode.access));
        found.ok_or(Errno::BadDescriptor)
    }
}

/// Whether the same call would have worked on a host in good order.
fn is_host_failure(error: &io::Error) -> bool {
    use ErrorKind::*;
    /// EIO, ENFILE and EMFILE, which have no kind, and the same numbers on every Unix.
    const UNIX_CODES: [i32; 3] = [5, 23, 24];
    matches!(
        error.kind(),
        StorageFull | QuotaExceeded | ReadOnlyFilesystem | OutOfMemory | FileTooLarge | Other
    ) || cfg!(unix) && error.raw_os_error().is_some_and(|code| UNIX_CODES.contains(&code))
}
