//! What the commands that run a program share.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::SIGINT;

// A program, and what it is told.
#[derive(clap::Args)]
pub struct Operands {
    /// Source, assembly, objects and archives to link together, or one executable
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// The program's arguments
    #[arg(last = true)]
    args: Vec<OsString>,
}

impl Operands {
    /// The program's name, then its arguments.
    pub fn argv(&self) -> Vec<OsString> {
        [self.files[0].clone().into()].into_iter().chain(self.args.iter().cloned()).collect()
    }
}

/// A flag that the first Ctrl-C sets, so that the run can end with its output. A second one kills.
pub fn catch_interrupt() -> Option<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, flag.clone()).ok()?;
    signal_hook::flag::register(SIGINT, flag.clone()).ok()?;
    Some(flag)
}
