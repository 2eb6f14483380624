//! Where files are read from if the caller names nothing else. A browser always does.

use std::path::Path;

use rvkit_debug::SourceFiles;
pub(crate) use rvkit_source::read_limited as read;

/// The source files on this machine's disk.
#[derive(Clone, Copy, Debug)]
pub struct Disk;

impl SourceFiles for Disk {
    fn exists(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        read(path).ok()
    }
}
