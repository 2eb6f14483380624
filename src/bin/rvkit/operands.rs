//! The operands of the commands that run a program.

use std::ffi::OsString;
use std::path::PathBuf;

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
