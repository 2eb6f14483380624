//! `rvkit crosscheck`

use std::error::Error;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use rvkit::build::{Build, Executable, Origin};
use rvkit::crosscheck::{self, Peer, Verdict};
use rvkit::debug::text::count;
use rvkit::host::{END_OF_INPUT, catch_interrupt};
use rvkit::options::{Building, Devices};
use rvkit::run::{self, Environment, GuestOptions, Loaded};
use rvkit::sim::system::Streams;
use rvkit::sim::{Engine, Image, Limits, Vlen};
use rvkit::toolchain::INSTALLED;
use rvkit::values::{named, seconds};

use crate::console;
use crate::operands::Operands;

/// Compare a run on rvkit with one on QEMU or Spike, or with a processor's commit log
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rvkit crosscheck examples/primes.py --against qemu
  rvkit crosscheck sort.s --against spike --lockstep < numbers.txt
  vvp bench | rvkit crosscheck test.s --against-trace -

QEMU hands the program's system calls to this computer: cross-check only programs that you trust.")]
pub struct Crosscheck {
    #[command(flatten)]
    operands: Operands,

    /// The other simulator; for Spike the program is built with `--target bare`
    #[arg(long, value_name = "PEER", value_parser = named::<Peer>(Peer::NAMES.iter().copied()))]
    #[arg(required_unless_present = "against_trace")]
    against: Option<Peer>,

    /// A processor's commit log, in the format of `run --trace`; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "against")]
    against_trace: Option<PathBuf>,

    /// What is round the processor whose log that is; `flat` is memory everywhere and no more
    #[arg(long, value_name = "NAME|FILE", requires = "against_trace", conflicts_with = "against")]
    board: Option<PathBuf>,

    /// Compare pc and registers at every instruction, as well as output and status
    #[arg(long)]
    lockstep: bool,

    /// Give up if the program takes more instructions than this on rvkit
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,

    /// Give up if the program takes longer than this on rvkit
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,

    /// The width of a vector register [default: 128]
    #[arg(long, value_name = "BITS")]
    vlen: Option<Vlen>,

    #[command(flatten)]
    build: Building,
}

impl Crosscheck {
    pub fn run(self) -> ExitCode {
        let options = match self.build.options_for_board(self.board.as_deref()) {
            Ok(options) => options,
            Err(why) => return console::fail(why),
        };
        let plain =
            || Build::new(&options).compiling_with(INSTALLED).executable(&self.operands.files).ok();
        let options =
            self.against.map(|peer| peer.build_options(&options, plain)).unwrap_or(options);
        let build = Build::new(&options).compiling_with(INSTALLED);
        let mut build = if self.against.is_some() { build.portable() } else { build };
        let executable = build.executable(&self.operands.files);
        console::report(&build);
        let image = match executable {
            Ok(Executable::RiscV(elf)) => Image::parse(elf).map_err(crosscheck::Error::from),
            Ok(_) => return console::fail("only RISC-V programs can be cross-checked"),
            Err(_) => return ExitCode::FAILURE,
        };
        let verdict = image.map_err(Box::from).and_then(|image| match self.against {
            Some(peer) => self.against_peer(&image, peer),
            None => self.against_log(image, &build),
        });
        match verdict {
            Ok(Verdict::Agree { status, instructions }) => {
                let how = match self.against {
                    None => "the log agree at every step".to_owned(),
                    Some(peer) if self.lockstep => {
                        format!("{peer} agree at every step, and in output and status ({status})")
                    }
                    Some(peer) => format!("{peer} agree in output and status ({status})"),
                };
                let length = count(instructions, "instruction");
                console::tell(format_args!("rvkit and {how}, over {length}\n"));
                ExitCode::SUCCESS
            }
            Ok(Verdict::Differ(difference)) => {
                console::tell(format_args!("{difference}\n"));
                ExitCode::FAILURE
            }
            Err(error) => console::fail(error),
        }
    }

    fn limits(&self) -> Limits {
        Limits { max_steps: self.max_steps, timeout: self.timeout, interrupt: None }
    }

    fn against_peer(&self, image: &Image, peer: Peer) -> Result<Verdict, Box<dyn Error>> {
        let options = crosscheck::Options {
            peer,
            lockstep: self.lockstep,
            args: self.operands.argv(),
            limits: Limits { interrupt: catch_interrupt(), ..self.limits() },
            engine: Engine::Auto,
            vlen: self.vlen.unwrap_or_default(),
            arch: self.build.march,
        };
        Ok(crosscheck::crosscheck(image, input(), &options)?)
    }

    fn against_log(&self, image: Image, build: &Build) -> Result<Verdict, Box<dyn Error>> {
        let mut streams = Streams::null();
        let mut log: Box<dyn BufRead> = match self.against_trace.as_deref() {
            Some(path) if path != Path::new("-") => {
                streams.stdin = Box::new(input());
                let unreadable = |cause| format!("cannot read `{}`: {cause}", path.display());
                Box::new(BufReader::new(File::open(path).map_err(unreadable)?))
            }
            _ => Box::new(io::stdin().lock()),
        };
        let devices = Devices { board: self.board.clone(), ..Devices::default() }.options()?;
        let guest = GuestOptions { vlen: self.vlen, arch: self.build.march, ..devices };
        let environment = Environment { args: self.operands.argv(), streams, ..Default::default() };
        let Loaded { mut machine, image, .. } =
            Loaded::new(image, &run::Options { guest, ..Default::default() }, environment)?;
        let own = build.parts.iter().filter(|part| part.origin != Origin::Library);
        let own_code: Vec<_> = own.flat_map(|part| part.code.clone()).collect();
        Ok(crosscheck::against_trace((&mut machine, &image), &own_code, &mut log, &self.limits())?)
    }
}

/// Standard input. The program's prompts are not shown, so a wait at a terminal is announced.
fn input() -> impl Read + Send + 'static {
    struct Announcement;
    impl Read for Announcement {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            if io::stdin().is_terminal() {
                console::tell(format_args!(
                    "the program reads its input: type it, and end it with {END_OF_INPUT}\n"
                ));
            }
            Ok(0)
        }
    }
    Announcement.chain(Streams::inherit().stdin)
}
