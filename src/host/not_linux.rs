//! The items of `linux.rs` for every other host. macOS cannot find a process that has left its
//! group, and on Windows none can leave.

use std::io;
use std::process::{Child, ExitStatus};
use std::time::Duration;

pub use tempfile::tempfile_in as anonymous_file;
use wait_timeout::ChildExt;

pub fn wait_timeout(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    child.wait_timeout(timeout)
}

pub fn adopt_orphans() {}

pub fn kill_orphans() {}
