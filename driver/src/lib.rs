//! From files to an executable, and from an executable to a finished run.
//!
//! The command line and the browser are both thin layers over this crate. It parses no options,
//! starts no thread, catches no signal and writes no file. A build reads through a function, and a
//! run works through streams and a host, all of which its caller may give it.

pub mod build;
mod disk;
pub mod file_kind;
pub mod format;
pub mod run;
