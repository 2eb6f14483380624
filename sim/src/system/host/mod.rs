//! What a guest's calls need of the computer that rvkit runs on.
//!
//! Nothing else in the system touches a disk or a clock, so a browser or a test can stand in for
//! them. The console is given beside the host, as [`Streams`](super::Streams) of `Read` and
//! `Write`.

mod memory;
cfg_select! {
    target_family = "wasm" => {}
    _ => {
        mod native;
        mod process;
        mod windows_console;

        pub use native::NativeHost;
    }
}

use std::io;
use std::time::Duration;

pub use memory::MemoryHost;

/// A guest's files, clock and random bytes. Every answer is journalled, so a host is asked each
/// question once, however often the run is replayed.
pub trait Host: Send {
    /// Opens the regular file that the guest calls `name`.
    fn open(&mut self, name: &str, access: FileAccess) -> io::Result<Box<dyn File>>;

    /// The size of the regular file that the guest calls `name`.
    fn file_size(&mut self, name: &str) -> io::Result<u64>;

    fn working_directory(&mut self) -> io::Result<Vec<u8>>;

    fn now(&mut self, clock: Clock) -> Duration;

    /// Lets `duration` pass. It is never more than a few hundredths of a second.
    fn sleep(&mut self, duration: Duration);

    fn fill_random(&mut self, bytes: &mut [u8]) -> io::Result<()>;
}

/// An open file. The system keeps its position.
pub trait File: Send {
    /// Up to `most` bytes from `offset`. Fewer come only at the end of the file.
    fn read_at(&mut self, offset: u64, most: usize) -> io::Result<Vec<u8>>;

    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()>;

    fn size(&mut self) -> io::Result<u64>;
}

/// What a file is opened for.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileAccess {
    pub read: bool,
    pub write: bool,
    /// Whether a missing file is created, even if it is only to be read.
    pub create: bool,
    /// With `create`, whether a file that exists is an error.
    pub exclusive: bool,
    /// With `write`, whether the file is emptied.
    pub truncate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// Since 1970.
    Real,
    /// Since the host was made.
    Monotonic,
}
