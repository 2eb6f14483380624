//! Runs cases in other processes, so that one which exhausts memory, never finishes its build or
//! makes rvkit abort ends only its own.
//!
//! Starting a process costs more than ten small cases. So a worker lives on, takes its cases a
//! batch at a time as a line of JSON, and answers each batch with a line. `pool` is the parent's
//! side, and `worker` the other.

mod pool;
mod worker;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

pub(super) use self::pool::run;
pub use self::worker::serve;
use super::CaseResult;
use super::budget::Overrun;

/// Makes the command that starts a worker: a process that calls [`serve`] with the same options,
/// and with the folder that this function is given.
pub type WorkerCommand = fn(&Path) -> std::io::Result<Command>;

/// A job, in a form that another process can find again.
#[derive(Serialize, Deserialize)]
struct Request {
    /// The program, or the case file.
    path: OsString,
    is_named: bool,
    /// For a case file, the hash of its text and the case's index.
    listed: Option<(u64, usize)>,
    submission: Option<OsString>,
}

/// A worker's answer to a batch. It sends an empty one when it has started.
#[derive(Default, Serialize, Deserialize)]
struct Reply {
    /// Those of the first cases. The worker hands back the rest if these took long.
    results: Vec<CaseResult>,
    /// Why the worker is ending in the middle of the next case.
    overrun: Option<Overrun>,
}
