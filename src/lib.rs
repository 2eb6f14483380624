//! A RISC-V toolchain for teaching: the build driver, the test runner and the cross-checker.
//!
//! ```no_run
//! use rvkit::build::{self, Build};
//! use rvkit::run::{self, Environment};
//!
//! let options = build::Options::default();
//! let mut build = Build::new(&options);
//! let Ok(executable) = build.executable(&["examples/primes.py".into()]) else {
//!     return eprint!("{}", build.messages(false));
//! };
//! let finished = run::run(executable, &run::Options::default(), Environment::default()).unwrap();
//! println!("{} instructions", finished.stats.instructions);
//! ```
//!
//! Nothing here prints or exits. The parts are crates of their own, and are exported too.

pub mod crosscheck;
pub mod edinburgh;
pub mod files;
pub mod generate;
pub mod host;
pub mod options;
pub mod test;
pub mod toolchain;
pub mod values;

pub use rvkit_driver::{build, file_kind, format, run};
pub use {
    rvkit_asm as asm, rvkit_compiler as compiler, rvkit_debug as debug, rvkit_isa as isa,
    rvkit_sim as sim, rvkit_source as source,
};
