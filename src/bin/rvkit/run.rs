//! `rvkit run`

use std::error::Error;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use rvkit::build::{Build, Executable};
use rvkit::files::{self, Mode};
use rvkit::host::catch_interrupt;
use rvkit::options::{Building, Running};
use rvkit::run::{self, Environment, Finished};
use rvkit::sim::system::Streams;
use rvkit::sim::{Limit, Limits, Outcome};
use rvkit::toolchain::INSTALLED;
use rvkit_tui::live::Live;

use crate::console::{self, CANNOT_START};
use crate::cursor::Cursor;
use crate::gdb;
use crate::operands::Operands;

/// Build a program in memory and run it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rvkit run examples/primes.py
  rvkit run examples/c/mean.c
  rvkit run main.s list.s --max-steps 1000000 -- first second

The status is the program's own, or 123 if --check found something, 124 at a limit, 125 if the \
program cannot be built or loaded, and 128 plus the signal after a fault.")]
pub struct Run {
    #[command(flatten)]
    operands: Operands,

    #[command(flatten)]
    build: Building,

    #[command(flatten)]
    run: Running,
}

impl Run {
    pub fn run(self) -> ExitCode {
        let options = self.build.options();
        let mut build = Build::new(&options).compiling_with(INSTALLED).for_engine(self.run.engine);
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
            Err(error) => console::cannot_start(error),
        }
    }

    fn start(&self, executable: Executable, build: &Build<'_>) -> Result<Finished, Box<dyn Error>> {
        let mut options = run::Options { gives_advice: true, ..self.run.options(&self.build)? };
        options.guest.is_live = io::stdout().is_terminal();
        for (output, product) in self.run.outputs() {
            files::refuse_overwrite(
                output,
                product,
                build.files.iter().chain(self.run.guest.devices.files()),
            )?;
        }
        let trace = self.run.trace.as_deref().map(files::create).transpose()?;
        let mut environment = Environment {
            args: self.operands.argv(),
            directory: Some(".".into()),
            interrupt: self.run.gdb.is_none().then(catch_interrupt).flatten(),
            trace: trace.map(|file| Box::new(file) as _),
            ..Environment::default()
        };
        if self.run.timeout.is_some() {
            environment.streams = Streams::inherit_interruptibly();
        }
        if let Some(interrupt) = environment.interrupt.clone().filter(|_| options.guest.is_live) {
            environment.viewer =
                Some(Box::new(move |streams| Box::new(Live::new(streams, &interrupt))));
        }
        let cursor = Cursor::default();
        if io::stdout().is_terminal() && io::stderr().is_terminal() {
            environment.streams.stdout = Box::new(cursor.follow(environment.streams.stdout));
        }
        let finished = match self.run.gdb {
            Some(port) => gdb::run(executable, port, &options, environment)?,
            None => run::run(executable, &options, environment)?,
        };
        if let Some(path) = &self.run.stats {
            let json = serde_json::to_string(&finished.stats)? + "\n";
            files::replace(path, json.as_bytes(), Mode::Data)?;
        }
        for (path, contents) in [
            (&self.run.profile, &finished.files.profile),
            (&self.run.signature, &finished.files.signature),
            (&self.run.pipeline, &finished.files.pipeline),
            (&self.run.cache_log, &finished.files.cache_log),
            (&self.run.screenshot, &finished.files.screenshot),
        ] {
            if let (Some(path), Some(contents)) = (path, contents) {
                files::replace(path, contents, Mode::Data)?;
            }
        }
        Ok(Finished { report: cursor.on_fresh_line(&finished.report), ..finished })
    }
}
