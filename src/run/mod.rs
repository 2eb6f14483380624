//! Running a program, and saying how that went.

mod dlx;
mod gdb;
mod options;
mod stats;
mod watch;

use std::cell::LazyCell;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rvkit_debug::Program;
use rvkit_debug::report::{self, Report};
use rvkit_debug::track::Tracker;
use rvkit_sim::system::{self, Streams, System};
use rvkit_sim::timing::Timing;
use rvkit_sim::{Image, Limits, LoadError, Machine, Outcome};

pub use self::options::{Engine, GuestOptions, Options};
pub use self::stats::{Ending, Stats, TimingStats};
use self::watch::Watchers;
use crate::build::Executable;
use crate::files::{self, Mode, WriteError};

/// What surrounds a guest, beyond what its options say.
pub struct Environment {
    /// The program's name, then its arguments.
    pub args: Vec<OsString>,
    pub streams: Streams,
    /// The guest's working directory. With `None` it has only those of `--allow-dir`.
    pub directory: Option<PathBuf>,
    /// The bytes of output past which the run ends.
    pub max_output: Option<u64>,
    /// Ends the run when it is set.
    pub interrupt: Option<Arc<AtomicBool>>,
}

impl Default for Environment {
    /// This process's streams, with no arguments and no files.
    fn default() -> Environment {
        let streams = Streams::inherit();
        Environment {
            args: Vec::new(),
            streams,
            directory: None,
            max_output: None,
            interrupt: None,
        }
    }
}

/// A run that has ended, in whatever way.
#[derive(Clone, Debug)]
pub struct Finished {
    pub outcome: Outcome,
    pub stats: Stats,
    /// What to tell the user, in whole lines. It is empty after a plain exit.
    pub report: String,
}

/// Why a program could not be run, or its results kept.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot load the program: {0}")]
    Load(#[from] LoadError),
    #[error("cannot write the program's output: {0}")]
    Output(String),
    #[error("`--allow-dir` takes a folder, and `{}` is none", .0.display())]
    NoDirectory(PathBuf),
    #[error("`{0}` needs a RISC-V program")]
    NeedsRiscV(&'static str),
    #[error("cannot talk to gdb: {0}")]
    Gdb(io::Error),
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// Runs `executable` to its end.
pub fn run(
    executable: Executable,
    options: &Options,
    mut environment: Environment,
) -> Result<Finished, Error> {
    let elf = match executable {
        Executable::RiscV(elf) => elf,
        Executable::Dlx(program) => return dlx::emulate(&program, options, environment),
        Executable::Tree(program) => return dlx::interpret(&program, options, environment),
    };
    let image = Image::parse(elf)?;
    if let Some(port) = options.gdb {
        return gdb::run(&image, port, options, environment);
    }
    let interrupt = environment.interrupt.take();
    let mut machine = load(&image, &options.guest, environment)?.with_engine(options.engine.into());
    resume(&mut machine, &image, options, interrupt)
}

/// A machine that is about to run the first instruction of `image`.
pub fn load(
    image: &Image,
    options: &GuestOptions,
    environment: Environment,
) -> Result<Machine, Error> {
    let system_options = system::Options {
        max_output: environment.max_output,
        ..options.system_options(environment.args, environment.directory)?
    };
    let machine = Machine::new(image, System::new(system_options, environment.streams))?;
    Ok(machine.with_vlen(options.vlen.unwrap_or_default()))
}

/// Runs `machine`, which has `image` loaded, to its end.
pub fn resume(
    machine: &mut Machine,
    image: &Image,
    options: &Options,
    interrupt: Option<Arc<AtomicBool>>,
) -> Result<Finished, Error> {
    // Most runs end well, and need no debug information.
    let program = LazyCell::new(|| Program::new(image.clone()).hiding_source(options.hides_source));
    let limits = Limits { max_steps: options.max_steps, timeout: options.timeout, interrupt };
    let mut watchers = Watchers::new(options, || &program.info)?;
    let mut tracker = options.check.then(|| Tracker::new(&program, machine));
    let outcome = match (&mut tracker, watchers.is_empty()) {
        (None, true) => machine.run(&limits),
        (Some(tracker), true) => machine.run_observed(&limits, tracker),
        (_, false) => machine.run_observed(&limits, &mut (&mut tracker, &mut watchers)),
    };
    let problem = tracker.and_then(|tracker| tracker.verdict(machine, &outcome));
    let outcome = if problem.is_some() { Outcome::Stopped } else { outcome };

    let stats = Stats::new(&outcome, machine.cpu(), watchers.timing.as_ref().map(Timing::report));
    let tables = watchers.finish()?;
    conclude(&stats, options, machine.system().output_failure())?;
    let explanation = match &outcome {
        _ if let Some(problem) = &problem => {
            Some(Report::of_problem(&program, problem).display(&program).to_string())
        }
        _ if options.return_address == Some(stats.pc) => None,
        Outcome::Exited(1..) if !image.note().error_routines.is_empty() => {
            report::runtime_error(&program, machine).map(|it| it.display(&program).to_string())
        }
        Outcome::Exited(_) | Outcome::ClosedPipe => None,
        Outcome::Faulted(fault) => {
            Some(report::fault(&program, machine, fault).display(&program).to_string())
        }
        _ => Some(report::stopped(&program, machine, &outcome).display(&program).to_string()),
    };
    Ok(Finished { outcome, stats, report: explanation.unwrap_or_default() + &tables })
}

/// Writes what `--stats` asks for, and fails if the program's output was lost.
fn conclude(stats: &Stats, options: &Options, failure: Option<&io::Error>) -> Result<(), Error> {
    if let Some(path) = &options.stats {
        let json = serde_json::to_string(stats).expect("stats are plain data") + "\n";
        files::replace(path, json.as_bytes(), Mode::Data)?;
    }
    if let Some(error) = failure.filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        return Err(Error::Output(error.to_string()));
    }
    Ok(())
}
