//! Runs one executable on rvkit and on QEMU or Spike, and compares the two.
//!
//! rvkit runs first, at full speed. The peer runs only if that run ended by itself, since QEMU
//! hands every system call to the host. Under lockstep rvkit then runs again, an instruction at a
//! time, against the peer's log. Output and log are streamed, so memory does not grow with a run.

mod commit;
mod difference;
mod lockstep;
mod log;
mod peer;
mod trace;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rvkit_isa::{Arch, Extension, Inst, Target, Xlen};
use rvkit_sim::system::{self, Streams, System};
use rvkit_sim::{
    Engine, Fault, FaultKind, Illegal, Image, Limits, LoadError, Machine, Outcome, Perms, Vlen,
};

pub use difference::{Difference, Divergence};
pub use peer::Peer;
pub use trace::{TraceDifference, against_trace};

/// The most output that is kept on disk for comparison.
const MAX_OUTPUT: u64 = 1 << 30;

/// The status with which the shim and Spike's kernel stop at a call that they lack.
const BAD_CALL: u8 = 159;

/// How to compare.
#[derive(Clone, Debug)]
pub struct Options {
    pub peer: Peer,
    /// Whether to compare the pc and the registers before every instruction too.
    pub lockstep: bool,
    /// The program's name, then its arguments.
    pub args: Vec<OsString>,
    /// The limits of rvkit's first run.
    pub limits: Limits,
    pub engine: Engine,
    pub vlen: Vlen,
    /// All that rvkit may run, if that is not every extension.
    pub arch: Option<Arch>,
}

/// What a comparison found.
#[derive(Clone, Debug)]
pub enum Verdict {
    Agree { status: u8, instructions: u64 },
    Differ(Difference),
}

/// Why nothing was compared.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not on the PATH. {}", .0.program(*.1), .0.how_to_install())]
    Missing(Peer, Xlen),
    #[error("Spike has no kernel: build the program with `--target bare`")]
    NotBare,
    #[error("a program for `--target bare`, and so for Spike, takes no arguments")]
    BareArguments,
    #[error("the program cannot be loaded: {0}")]
    Load(#[from] LoadError),
    #[error("on rvkit {0}, so it was not run on {1}")]
    Unfinished(Outcome, Peer),
    #[error("the program makes a call that is not served on {0}, such as one for files or time")]
    NotServed(Peer),
    #[error(
        "a program that handles its own traps is compared only with Spike, and must end through `tohost`"
    )]
    HandlesTraps,
    #[error("{0} did not start the program: {1}")]
    PeerFailed(Peer, String),
    #[error("on rvkit {0}, with no difference until then")]
    Unended(Outcome),
    #[error("the log has no line such as `core   0: 0 0x00000000 (0x00500293) x5  0x00000005`")]
    EmptyLog,
    #[error("cannot read the log: {0}")]
    Log(io::Error),
    #[error("the cross-check was interrupted")]
    Interrupted,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// Whether the program needs something that the peer cannot give it.
    pub fn is_incomparable(&self) -> bool {
        matches!(
            self,
            Error::Unfinished(..)
                | Error::BareArguments
                | Error::NotServed(_)
                | Error::HandlesTraps
        )
    }
}

/// Compares the runs of `image`, each in an empty working directory. The peer is given as much of
/// `input` as rvkit has read.
pub fn crosscheck(
    image: &Image,
    input: impl Read + Send + 'static,
    options: &Options,
) -> Result<Verdict, Error> {
    let peer = options.peer;
    let is_bare_metal = peer == Peer::Spike && is_bare_metal(image);
    let has_no_kernel = is_bare_metal || image.note().target == Target::Bare;
    if peer == Peer::Spike && !has_no_kernel {
        return Err(Error::NotBare);
    }
    if has_no_kernel && options.args.len() > 1 {
        return Err(Error::BareArguments);
    }
    let scratch = tempfile::tempdir()?;
    let setup = Setup {
        image,
        is_bare_metal,
        used: used_extensions(image),
        input: scratch.path().join("input"),
        options,
        scratch: scratch.path(),
    };

    let input = Recorder { source: input, record: File::create(&setup.input)? };
    let our_output = scratch.path().join("rvkit.out");
    let mut machine = setup.machine(input, Some(File::create(&our_output)?))?;
    let outcome = machine.run(&options.limits);
    let ended = match &outcome {
        // With no handler, a processor would trap for ever.
        Outcome::Faulted(_) if is_bare_metal => false,
        Outcome::Faulted(Fault { kind: FaultKind::Call(_), .. }) => false,
        // The peer has every extension, whatever `--march` says.
        Outcome::Faulted(Fault {
            kind: FaultKind::Illegal { cause: Illegal::Missing(_), .. },
            ..
        }) => false,
        other => matches!(other, Outcome::Exited(_) | Outcome::Faulted(_)),
    };
    let has_trapped = machine.cpu().instructions() != machine.cpu().retired;
    if has_trapped && !is_bare_metal {
        return Err(Error::HandlesTraps);
    }
    if !ended {
        return Err(Error::Unfinished(outcome, peer));
    }
    let (status, instructions) = (outcome.status(), machine.cpu().instructions());
    drop(machine);

    let bounds = peer::Bounds {
        time: peer_timeout(instructions, options.lockstep),
        output: our_output.metadata()?.len(),
    };
    let run = peer::run(&setup, bounds, |log| lockstep::compare(&setup, log))?;
    if run.status == Some(BAD_CALL) && status != BAD_CALL && !is_bare_metal {
        return Err(Error::NotServed(peer));
    }
    let difference = match run.difference {
        Some(Difference::Step(step)) => {
            Some(Difference::Step(Box::new(Divergence { status: run.status, ..*step })))
        }
        found @ Some(_) => found,
        None => Difference::in_results(peer, (&our_output, &outcome), (&run.output, run.status))?,
    };
    Ok(difference.map_or(Verdict::Agree { status, instructions }, Verdict::Differ))
}

/// Whether the program talks to Spike itself, and so runs in machine mode with no boot code.
fn is_bare_metal(image: &Image) -> bool {
    image.note().target != Target::Bare && image.symbol("tohost").is_some()
}

/// How long a peer may take before it counts as hung: many times what a busy host needs.
fn peer_timeout(instructions: u64, lockstep: bool) -> Duration {
    let microseconds_each = if lockstep { 1000 } else { 5 };
    Duration::from_secs(60) + Duration::from_micros(instructions.saturating_mul(microseconds_each))
}

/// What both simulators are given.
struct Setup<'a> {
    image: &'a Image,
    is_bare_metal: bool,
    /// The extensions that its code seems to need.
    used: Arch,
    /// The record of standard input.
    input: PathBuf,
    options: &'a Options,
    scratch: &'a Path,
}

/// What the instructions in the executable segments need. Data among them may add to that.
fn used_extensions(image: &Image) -> Arch {
    let mut used = Arch::base(image.arch().xlen);
    for segment in image.segments().iter().filter(|segment| segment.perms.allows(Perms::X)) {
        let mut code = &image.bytes()[segment.contents.clone()];
        while let Some(&word) = code.first_chunk() {
            let bits = u32::from_le_bytes(word);
            let inst = Inst::decode_at(bits, used.xlen);
            used = inst.map_or(used, |inst| used.with(inst.op.extension()));
            let is_short =
                image.arch().has(Extension::C) && Inst::size_of(bits) < word.len() as u32;
            code = &code[if is_short { word.len() / 2 } else { word.len() }..];
        }
    }
    used
}

impl Setup<'_> {
    fn uses(&self, extension: Extension) -> bool {
        self.used.has(extension)
    }

    /// A machine whose output goes to `output`, as the peer's does.
    fn machine(
        &self,
        input: impl Read + Send + 'static,
        output: Option<File>,
    ) -> Result<Machine, Error> {
        let mut streams = Streams::null();
        streams.stdin = Box::new(input);
        if let Some(output) = output {
            // Spike has one stream for both.
            if self.options.peer == Peer::Spike {
                streams.stderr = Box::new(output.try_clone()?);
            }
            streams.stdout = Box::new(output);
        }
        let options = system::Options {
            args: self.options.args.clone(),
            directories: vec![tempfile::tempdir_in(self.scratch)?.keep()],
            max_output: Some(MAX_OUTPUT),
            ..system::Options::default()
        };
        let machine = Machine::new(self.image, System::new(options, streams))?;
        let machine = machine.with_arch(self.options.arch);
        Ok(machine.with_engine(self.options.engine).with_vlen(self.options.vlen))
    }
}

/// Keeps a copy of what is read.
struct Recorder<R> {
    source: R,
    record: File,
}

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.record.write_all(&buffer[..count]).map(|()| count)
    }
}
