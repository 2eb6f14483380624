//! The groups of options that several commands take, as clap reads them.
//!
//! Each group gives the plain options of the driver, which knows nothing of command lines. A new
//! option is a field here, a field there, and a line in the function that joins them.

mod build;
mod devices;
mod run;

pub use self::build::{Building, Emit, emit, section, stage};
pub use self::devices::Devices;
pub use self::run::{Guest, Running};
