//! `rvkit run`

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use rvkit::build::{self, Build, Executable};
use rvkit::files;
use rvkit::run::{self, Environment, Finished};
use rvkit::sim::system::Streams;
use rvkit::sim::{Limit, Limits, Outcome};

use crate::console::{self, CANNOT_START};
use crate::cursor::Cursor;
use crate::program::{Operands, catch_interrupt};

/// Build a program in memory and run it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rvkit run examples/primes.py
  rvkit run main.s list.s --max-steps 1000000 -- first second

The status is the program's own, or 123 if --check found something, 124 at a limit, 125 if the \
program cannot be built or loaded, and 128 plus the signal after a fault.")]
pub struct Run {
    #[command(flatten)]
    operands: Operands,

    #[command(flatten)]
    build: build::Options,

    #[command(flatten)]
    run: run::Options,
}

impl Run {
    pub fn run(self) -> ExitCode {
        let mut build = Build::new(&self.build).for_engine(self.run.engine);
        let executable = build.executable(&self.operands.files);
        console::report(&build);
        let Ok(executable) = executable else { return CANNOT_START.into() };

        match self.start(executable, &build) {
            Ok(finished) => {
                match finished.outcome {
                    Outcome::Limit(Limit::Time) | Outcome::Interrupted => {
                        console::tell_within(Limits::GRACE, &finished.report)
                    }
                    _ => console::tell(finished.report),
                }
                finished.stats.status.into()
            }
            Err(error) => {
                console::fail(error);
                CANNOT_START.into()
            }
        }
    }

    fn start(&self, executable: Executable, build: &Build<'_>) -> Result<Finished, run::Error> {
        for output in self.run.outputs() {
            files::refuse_overwrite(output, &build.files)?;
        }
        let mut environment = Environment {
            args: self.operands.argv(),
            directory: Some(".".into()),
            interrupt: self.run.gdb.is_none().then(catch_interrupt).flatten(),
            ..Environment::default()
        };
        if self.run.timeout.is_some() {
            environment.streams = Streams::inherit_interruptibly();
        }
        let cursor = Cursor::default();
        if io::stdout().is_terminal() && io::stderr().is_terminal() {
            environment.streams.stdout = Box::new(cursor.follow(environment.streams.stdout));
        }
        let finished = run::run(executable, &self.run, environment)?;
        Ok(Finished { report: cursor.on_fresh_line(&finished.report), ..finished })
    }
}
