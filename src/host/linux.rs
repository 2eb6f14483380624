//! What only Linux can do, or can do more cheaply. `not_linux.rs` takes its place elsewhere.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{
    Pid, PidfdFlags, Signal, WaitOptions, child_subreaper, getpid, kill_process, pidfd_open,
    set_child_subreaper, wait,
};
use wait_timeout::ChildExt;

/// A file that has no name. It is in memory if it can be, as one in `folder` costs far more.
pub fn anonymous_file(folder: &Path) -> io::Result<File> {
    let in_memory = memfd_create("rvkit", MemfdFlags::CLOEXEC);
    in_memory.map(File::from).or_else(|_| tempfile::tempfile_in(folder))
}

/// The status of `child`, if it ends within `timeout`. Since Linux 5.3 a process can be polled like
/// a file, which saves a signal and a pair of sockets.
pub fn wait_timeout(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let Ok(process) = pidfd_open(Pid::from_child(child), PidfdFlags::empty()) else {
        return child.wait_timeout(timeout);
    };
    // A signal only makes the wait shorter.
    _ = poll(&mut [PollFd::new(&process, PollFlags::IN)], timeout.try_into().ok().as_ref());
    child.try_wait()
}

/// Makes this process the parent of any descendant whose own parent ends. Without that, a
/// descendant that has left its process group could not be found.
pub fn adopt_orphans() {
    _ = set_child_subreaper(Some(getpid()));
}

/// After [`adopt_orphans`], ends every child of this process, and theirs in turn.
pub fn kill_orphans() {
    // Waiting fails once no child is left.
    while matches!(child_subreaper(), Ok(Some(_))) && wait(WaitOptions::NOHANG).is_ok() {
        let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let lists = threads.map(|it| fs::read_to_string(it.path().join("children")));
        let Some(list) = lists.flatten().reduce(|all, more| all + &more) else { return };
        for child in list.split_whitespace().filter_map(|it| Pid::from_raw(it.parse().ok()?)) {
            _ = kill_process(child, Signal::KILL);
        }
    }
}
