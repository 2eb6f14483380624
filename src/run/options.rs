//! The options of a run.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use rvkit_sim::{Vlen, system, timing};

use super::Error;
use crate::values::{bytes, seconds};

/// How to run a program, and what to record of it.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "run")]
#[command(next_help_heading = "Running")]
pub struct Options {
    /// What runs the program
    #[arg(long, value_enum, default_value_t)]
    pub engine: Engine,

    /// Stop after this many instructions, with status 124
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,

    /// Stop after this long, with status 124
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,

    /// Write the outcome, instruction count and registers as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,

    /// Write every instruction, in the format of Spike's commit log
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,

    /// Stop at the first broken calling convention, unset value or heap misuse, with status 123
    #[arg(long)]
    pub check: bool,

    /// Wait for gdb on this port of 127.0.0.1; 0 takes a free one
    #[arg(long, value_name = "PORT", conflicts_with_all = ["max_steps", "timeout", "trace", "timing", "profile"])]
    pub gdb: Option<u16>,

    /// Quote no source in reports. A program can name any file as its source.
    #[arg(skip)]
    pub hides_source: bool,

    /// Where a function under test returns to. A run that ends there needs no explaining.
    #[arg(skip)]
    pub return_address: Option<u32>,

    /// Count cycles on a five-stage pipeline; settings look like load=3,dcache=4K/2/32
    #[arg(long, value_name = "SETTINGS", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub timing: Option<timing::Config>,

    /// Write a flame graph (.svg), a table (.txt) or lcov coverage (any other name)
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,

    #[command(flatten)]
    pub guest: GuestOptions,
}

/// What the guest is given.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "The guest")]
pub struct GuestOptions {
    /// Refuse the guest more heap than this [default: 1G]
    #[arg(long, value_name = "SIZE", value_parser = bytes::<u64>)]
    pub max_memory: Option<u64>,

    /// The size of the guest's stack [default: 8M]
    #[arg(long, value_name = "SIZE", value_parser = bytes::<u32>)]
    pub stack_size: Option<u32>,

    /// Let the guest open files beneath DIR, as it may beneath the working directory
    #[arg(long, value_name = "DIR")]
    pub allow_dir: Vec<PathBuf>,

    /// The width of a vector register [default: 128]
    #[arg(long, value_name = "BITS")]
    pub vlen: Option<Vlen>,
}

/// What carries a program out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    /// Interpret, and translate hot code to the host's
    #[default]
    Auto,
    /// Only interpret
    Interpret,
    /// Interpret a Smpl program's syntax tree
    Ast,
}

impl GuestOptions {
    /// What a guest with `args`, working in `directory`, is given.
    pub fn system_options(
        &self,
        args: Vec<OsString>,
        directory: Option<PathBuf>,
    ) -> Result<system::Options, Error> {
        if let Some(missing) = self.allow_dir.iter().find(|path| !path.is_dir()) {
            return Err(Error::NoDirectory(missing.clone()));
        }
        let defaults = system::Options::default();
        Ok(system::Options {
            args,
            directories: directory.into_iter().chain(self.allow_dir.iter().cloned()).collect(),
            max_memory: self.max_memory.unwrap_or(defaults.max_memory),
            stack_size: self.stack_size.unwrap_or(defaults.stack_size),
            ..defaults
        })
    }
}

impl From<Engine> for rvkit_sim::Engine {
    fn from(engine: Engine) -> rvkit_sim::Engine {
        if engine == Engine::Interpret { Self::Interpret } else { Self::Auto }
    }
}

impl Options {
    /// An option that was given and that only a RISC-V run can honour.
    pub(super) fn for_risc_v_only(&self) -> Option<&'static str> {
        let options = [
            ("--check", self.check),
            ("--gdb", self.gdb.is_some()),
            ("--trace", self.trace.is_some()),
            ("--timing", self.timing.is_some()),
            ("--profile", self.profile.is_some()),
        ];
        options.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
    }

    /// The files that a run writes.
    pub fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.stats, &self.trace, &self.profile].into_iter().flatten()
    }
}
