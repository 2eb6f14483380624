//! `rvkit run`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rvkit::build::{self, Build};
use rvkit::files;
use rvkit::run::{self, Environment};
use signal_hook::consts::SIGINT;

use crate::console::{self, CANNOT_START};

/// Build a program in memory and run it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rvkit run examples/primes.py
  rvkit run main.s list.s --max-steps 1000000 -- first second

The status is the program's own, or 123 if --check found something, 124 at a limit, 125 if the \
program cannot be built or loaded, and 128 plus the signal after a fault.")]
pub struct Run {
    /// Source, assembly, objects and archives to link together, or one executable
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The program's arguments
    #[arg(last = true)]
    args: Vec<OsString>,

    #[command(flatten)]
    build: build::Options,

    #[command(flatten)]
    run: run::Options,
}

impl Run {
    pub fn run(self) -> ExitCode {
        let mut build = Build::new(&self.build).for_engine(self.run.engine);
        let executable = build.executable(&self.files);
        console::report(&build);
        let Ok(executable) = executable else { return CANNOT_START.into() };

        let inputs = || crate::build::inputs(&self.files, &build);
        let safe = self.run.outputs().try_for_each(|path| files::refuse_overwrite(path, inputs()));
        let environment = Environment {
            args: [self.files[0].clone().into()].into_iter().chain(self.args).collect(),
            directory: Some(".".into()),
            interrupt: self.run.gdb.is_none().then(catch_interrupt).flatten(),
            ..Environment::default()
        };
        match safe
            .map_err(run::Error::from)
            .and_then(|()| run::run(executable, &self.run, environment))
        {
            Ok(finished) => {
                console::tell(finished.report);
                finished.stats.status.into()
            }
            Err(error) => {
                console::fail(error);
                CANNOT_START.into()
            }
        }
    }
}

/// A flag that the first Ctrl-C sets, so that the run can end with its output. A second one kills.
pub fn catch_interrupt() -> Option<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, flag.clone()).ok()?;
    signal_hook::flag::register(SIGINT, flag.clone()).ok()?;
    Some(flag)
}
