//! From files to an executable, and from an executable to a finished run.
//!
//! The command line and the browser are both thin layers over this crate. It parses no options,
//! starts no thread, catches no signal and opens no file: a build reads through a function that its
//! caller gives it, and a run writes to the streams that it is handed.

pub mod build;
pub mod file_kind;
pub mod format;
pub mod run;
