//! Why a call failed, as Linux on RISC-V numbers it, whatever the host.

use std::io::{self, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Errno {
    NotPermitted = 1,
    NoEntry = 2,
    NoProcess = 3,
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
    NotTerminal = 25,
    TooLarge = 27,
    NoSpace = 28,
    NotSeekable = 29,
    OutOfRange = 34,
    NameTooLong = 36,
    NoSuchCall = 38,
}

impl From<&io::Error> for Errno {
    fn from(error: &io::Error) -> Errno {
        match error.kind() {
            ErrorKind::NotFound => Errno::NoEntry,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Errno::Denied,
            ErrorKind::AlreadyExists => Errno::Exists,
            ErrorKind::NotADirectory => Errno::NotDirectory,
            ErrorKind::IsADirectory => Errno::IsDirectory,
            ErrorKind::InvalidInput => Errno::Invalid,
            ErrorKind::InvalidFilename => Errno::NameTooLong,
            ErrorKind::FileTooLarge => Errno::TooLarge,
            ErrorKind::StorageFull => Errno::NoSpace,
            ErrorKind::NotSeekable => Errno::NotSeekable,
            _ => Errno::Io,
        }
    }
}
