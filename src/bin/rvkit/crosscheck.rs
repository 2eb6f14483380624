//! `rvkit crosscheck`

use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;
use std::time::Duration;

use rvkit::build::{Build, Executable};
use rvkit::crosscheck::{self, Peer, Verdict};
use rvkit::debug::text::count;
use rvkit::options::Building;
use rvkit::sim::system::Streams;
use rvkit::sim::{Engine, Image, Limits, Vlen};
use rvkit::toolchain::INSTALLED;
use rvkit::values::{named, seconds};

use crate::console;
use crate::program::{Operands, catch_interrupt};

/// Run one executable on rvkit and on QEMU or Spike, and compare them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rvkit crosscheck examples/primes.py --against qemu
  rvkit crosscheck sort.s --against spike --lockstep < numbers.txt

QEMU hands the program's system calls to this computer: cross-check only programs that you trust.")]
pub struct Crosscheck {
    #[command(flatten)]
    operands: Operands,

    /// The other simulator; for Spike the program is built with `--target bare`
    #[arg(long, value_name = "PEER", value_parser = named::<Peer>(Peer::NAMES.iter().copied()))]
    against: Peer,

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
        let peer = self.against;
        let options = peer.suiting(&self.build.options());
        let mut build = Build::new(&options).compiling_with(INSTALLED).portable();
        let executable = build.executable(&self.operands.files);
        console::report(&build);
        let elf = match executable {
            Ok(Executable::RiscV(elf)) => elf,
            Ok(_) => return console::fail(format!("{peer} runs RISC-V programs only")),
            Err(_) => return ExitCode::FAILURE,
        };
        let interrupt = catch_interrupt();
        let options = crosscheck::Options {
            peer,
            lockstep: self.lockstep,
            args: self.operands.argv(),
            limits: Limits { max_steps: self.max_steps, timeout: self.timeout, interrupt },
            engine: Engine::Auto,
            vlen: self.vlen.unwrap_or_default(),
        };
        let compare = |image| crosscheck::crosscheck(&image, input(), &options);
        match Image::parse(elf).map_err(crosscheck::Error::from).and_then(compare) {
            Ok(Verdict::Agree { status, instructions }) => {
                let how = if self.lockstep { "at every step, and in" } else { "in" };
                let length = count(instructions, "instruction");
                console::tell(format_args!(
                    "rvkit and {peer} agree {how} output and status ({status}), over {length}\n"
                ));
                ExitCode::SUCCESS
            }
            Ok(Verdict::Differ(difference)) => {
                console::tell(format_args!("{difference}\n"));
                ExitCode::FAILURE
            }
            Err(error) => console::fail(error),
        }
    }
}

/// Standard input. The program's prompts are not shown, so a wait at a terminal is announced.
fn input() -> impl Read + Send + 'static {
    struct Announcement;
    impl Read for Announcement {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            if io::stdin().is_terminal() {
                console::tell("the program reads its input: type it, and end it with Ctrl-D\n");
            }
            Ok(0)
        }
    }
    Announcement.chain(Streams::inherit().stdin)
}
