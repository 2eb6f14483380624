//! Running a program, and saying how that went.

mod display;
mod dlx;
mod excerpt;
mod mix;
mod options;
mod signature;
mod stats;
mod watch;

use std::cell::LazyCell;
use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rvkit_debug::report::{self, Report};
use rvkit_debug::track::Tracker;
use rvkit_debug::{Program, SourceFiles};
use rvkit_sim::system::{self, Board, Host, Streams, System};
use rvkit_sim::{Checkpoint, Image, Limits, LoadError, Machine, Observer, Outcome, Viewer};

pub use self::display::{decode_png, encode_png};
pub use self::excerpt::MAX_EXCERPT_STEPS;
pub use self::mix::{Kind, Mix};
pub use self::options::{DiagramFormat, Engine, GuestOptions, Options, ProfileFormat, parse_file};
pub use self::stats::{Ending, Stats, TimingStats};
use self::watch::{Records, Watchers};
use crate::build::Executable;
pub use crate::disk::Disk;

/// What surrounds a guest, beyond what its options say.
pub struct Environment {
    /// The program's name, then its arguments.
    pub args: Vec<OsString>,
    pub streams: Streams,
    /// The guest's working directory. With `None` it has only those of `--allow-dir`.
    pub directory: Option<PathBuf>,
    /// The guest's files, clock and random bytes, in place of this computer's.
    pub host: Option<Box<dyn Host>>,
    /// The bytes of output past which the run ends.
    pub max_output: Option<u64>,
    /// Ends the run when it is set.
    pub interrupt: Option<Arc<AtomicBool>>,
    /// Takes a line for every instruction, in the format of Spike's commit log.
    pub trace: Option<Box<dyn Write + Send>>,
    /// Called if the guest has devices to show.
    pub viewer: Option<MakeViewer>,
}

/// Makes the viewer of a guest with the streams given, which it may go between.
pub type MakeViewer = Box<dyn FnOnce(&mut Streams) -> Box<dyn Viewer> + Send>;

impl Default for Environment {
    /// This process's streams, with no arguments and no files.
    fn default() -> Environment {
        Environment {
            args: Vec::new(),
            streams: Streams::inherit(),
            directory: None,
            host: None,
            max_output: None,
            interrupt: None,
            trace: None,
            viewer: None,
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
    pub files: Files,
}

/// The contents of the files that a run's [`Options`] ask for.
#[derive(Clone, Debug, Default)]
pub struct Files {
    pub profile: Option<Vec<u8>>,
    pub pipeline: Option<Vec<u8>>,
    pub cache_log: Option<Vec<u8>>,
    pub screenshot: Option<Vec<u8>>,
    pub signature: Option<Vec<u8>>,
}

/// Why a program could not be run, or its results kept.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot load the program: {0}")]
    Load(#[from] LoadError),
    #[error("cannot write the program's output: {0}")]
    Output(String),
    #[error("cannot write the trace: {0}")]
    Trace(io::Error),
    #[error("cannot make the profile: {0}")]
    Profile(io::Error),
    #[error("a signature needs memory between the labels `begin_signature` and `end_signature`")]
    NoSignature,
    #[error("`{0}` needs a RISC-V program")]
    NeedsRiscV(&'static str),
    #[error("`--screenshot` needs a display: attach one with `--display WxH`")]
    NoDisplay,
}

/// Runs `executable` to its end.
pub fn run(
    executable: Executable,
    options: &Options,
    environment: Environment,
) -> Result<Finished, Error> {
    match executable {
        Executable::RiscV(elf) => {
            Loaded::new(Image::parse(elf)?, options, environment)?.run(options)
        }
        Executable::Dlx(program) => dlx::emulate(&program, options, environment),
        Executable::Tree(program) => dlx::interpret(&program, options, environment),
    }
}

/// A RISC-V program in its machine, for a caller that sets the machine up or inspects it after.
pub struct Loaded {
    pub image: Image,
    pub machine: Machine,
    /// Where reports find the source that they quote; at first, the [`Disk`].
    pub sources: Rc<dyn SourceFiles>,
    interrupt: Option<Arc<AtomicBool>>,
    trace: Option<Box<dyn Write + Send>>,
}

impl Loaded {
    /// A machine that is about to run the first instruction of `image`.
    pub fn new(image: Image, options: &Options, environment: Environment) -> Result<Loaded, Error> {
        let Environment {
            args,
            mut streams,
            directory,
            host,
            max_output,
            interrupt,
            trace,
            viewer,
        } = environment;
        let mut system =
            system::Options { max_output, ..options.guest.system_options(args, directory) };
        let board = system.board.get_or_insert_with(|| Board::infer(&image));
        let viewer = viewer.filter(|_| board.has_devices() || system.display.is_some());
        let viewer = viewer.map(|make| make(&mut streams));
        let system = match host {
            Some(host) => System::with_host(system, streams, host),
            None => System::new(system, streams),
        };
        let mut machine = Machine::new(&image, system)?
            .with_arch(options.guest.arch)
            .with_vlen(options.guest.vlen.unwrap_or_default())
            .with_engine(options.engine.into());
        machine.set_viewer(viewer);
        Ok(Loaded { image, machine, sources: Rc::new(Disk), interrupt, trace })
    }

    /// Goes over a run again from `start`, with no input or output, and shows `observer` the
    /// instructions numbered `steps`.
    pub fn replay(&mut self, start: &Checkpoint, steps: Range<u64>, observer: &mut impl Observer) {
        self.machine.restore(start);
        self.machine.seek(steps.start);
        let limits = Limits { interrupt: self.interrupt.clone(), ..Limits::steps(steps.end) };
        self.machine.run_observed(&limits, observer);
    }

    /// The instruction mix of the run that has just ended, unless that is longer than `max_steps`.
    /// Counting is slow, so it is done in a replay, and never holds up the run itself.
    fn mix(&mut self, steps: u64, max_steps: u64) -> Option<Mix> {
        (steps <= max_steps && self.machine.earliest_step() == 0).then(|| {
            self.machine.seek(0);
            let (start, mut mix) = (self.machine.checkpoint(), Mix::default());
            self.replay(&start, 0..steps, &mut mix);
            mix
        })
    }

    /// Runs from where the machine stands to the program's end.
    pub fn run(&mut self, options: &Options) -> Result<Finished, Error> {
        let signature = options.signature.map(|size| signature::Signature::of(&self.image, size));
        let signature = signature.transpose()?;
        let mut finished = self.run_to_end(options)?;
        finished.files.signature =
            signature.map(|it| it.text(self.machine.memory())).transpose()?;
        let steps = self.machine.cpu().retired;
        finished.stats.mix = options.max_mix_steps.and_then(|most| self.mix(steps, most));
        Ok(finished)
    }

    fn run_to_end(&mut self, options: &Options) -> Result<Finished, Error> {
        let Loaded { image, machine, sources, interrupt, trace } = self;
        if options.takes_screenshot && machine.system().display().is_none() {
            return Err(Error::NoDisplay);
        }
        // Most runs end well, and need no debug information.
        let program = LazyCell::new(|| {
            Program::new(image.clone(), sources.clone()).hiding_source(options.hides_source)
        });
        let interrupt = interrupt.clone();
        let limits = Limits { max_steps: options.max_steps, timeout: options.timeout, interrupt };
        let mut watchers = Watchers::new(options, trace.take(), || &program.info);
        let mut tracker = options.check.then(|| Tracker::new(&program, machine, &options.checks));
        let outcome = watchers.run(machine, &limits, tracker.as_mut());
        machine.set_viewer(None);
        let problem = tracker.and_then(|tracker| tracker.verdict(machine, &outcome));
        let outcome = if problem.is_some() { Outcome::Stopped } else { outcome };

        let stats = Stats::new(&outcome, machine.cpu(), watchers.timing());
        let Records { tables, files } = watchers.finish(|| &program, machine)?;
        require_written(machine.system().output_failure())?;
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
        let advice =
            options.gives_advice.then(|| display::advice(image, machine, || &program)).flatten();
        let report = [explanation, advice, Some(tables)].into_iter().flatten().collect();
        let display = machine.system().display().filter(|_| options.takes_screenshot);
        let screenshot = display.map(|display| encode_png(&display.picture(machine.memory())));
        Ok(Finished { outcome, stats, report, files: Files { screenshot, ..files } })
    }
}

/// Fails if the program's output was lost. A closed pipe is not an error but an [`Outcome`].
fn require_written(failure: Option<&io::Error>) -> Result<(), Error> {
    let lost = failure.filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
    lost.map_or(Ok(()), |error| Err(Error::Output(error.to_string())))
}
