//! Why a call failed, as Linux on RISC-V numbers it, whatever the host.

use std::io::{self, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Errno {
    NoEntry = 2,
    Io = 5,
    BadDescriptor = 9,
    NoMemory = 12,
    Denied = 13,
    BadAddress = 14,
    Exists = 17,
    NoDevice = 19,
    NotDirectory = 20,
    IsDirectory = 21,
    Invalid = 22,
    TooManyFiles = 24,
    NoSpace = 28,
    NotSeekable = 29,
    OutOfRange = 34,
    NameTooLong = 36,
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        match error.kind() {
            ErrorKind::NotFound => Errno::NoEntry,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Errno::Denied,
            ErrorKind::AlreadyExists => Errno::Exists,
            ErrorKind::NotADirectory => Errno::NotDirectory,
            ErrorKind::IsADirectory => Errno::IsDirectory,
            ErrorKind::InvalidInput => Errno::Invalid,
            ErrorKind::InvalidFilename => Errno::NameTooLong,
            ErrorKind::StorageFull => Errno::NoSpace,
            ErrorKind::NotSeekable => Errno::NotSeekable,
            _ => Errno::Io,
        }
    }
}
