//! `rvkit completions` and `rvkit man`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;
use rvkit::files::WriteError;

use crate::{Command, console};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(rvkit completions bash)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> ExitCode {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Command::command(), "rvkit", &mut script);
        console::print(script)
    }
}

/// Write the man pages, one for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rvkit man ~/.local/share/man/man1")]
pub struct Man {
    /// The folder to write them in
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Man {
    pub fn run(self) -> ExitCode {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(Command::command(), &self.folder))
            .map_err(WriteError::at(&self.folder))
            .map_or_else(console::fail, |()| ExitCode::SUCCESS)
    }
}
