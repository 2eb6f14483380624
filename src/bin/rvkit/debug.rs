//! `rvkit debug`

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rvkit::build::{Build, Executable};
use rvkit::compiler::opt::Level;
use rvkit::debug::Program;
use rvkit::debug::debugger::{Debugger, Input, Launch, ScriptError, run_script};
use rvkit::debug::track::Waiver;
use rvkit::options::{Building, Guest};
use rvkit::sim::system::Streams;
use rvkit::sim::{Image, timing};
use rvkit::source::read_limited;
use rvkit::toolchain::INSTALLED;

use crate::console::{self, CANNOT_START};
use crate::program::Operands;

/// Step through a program in the terminal, forwards and backwards
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rvkit debug examples/squares.s
  rvkit debug examples/primes.py --script commands.txt

Press ? for the keys and the commands. Source is compiled at -O0 unless a level is given.")]
pub struct Debug {
    #[command(flatten)]
    operands: Operands,

    /// The program's input, which is otherwise typed when it reads
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,

    /// Run the commands in FILE, or with - on standard input, and print the results
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,

    /// Show the cycles and stalls of each step; the settings are those of `run`
    #[arg(long, value_name = "SETTINGS", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    timing: Option<timing::Config>,

    /// Leave one rule out of the checks, everywhere or in one routine
    #[arg(long, value_name = "RULE[:ROUTINE]")]
    waive: Vec<Waiver>,

    #[command(flatten)]
    build: Building,

    #[command(flatten)]
    guest: Guest,
}

const STANDARD_INPUT: &str = "-";

impl Debug {
    pub fn run(mut self) -> ExitCode {
        self.build.level.get_or_insert(Level::None);
        let options = self.build.options();
        let mut build = Build::new(&options).compiling_with(INSTALLED);
        let executable = build.executable(&self.operands.files);
        console::report(&build);
        let Ok(executable) = executable else { return CANNOT_START.into() };
        let debugger = match self.start(executable) {
            Ok(debugger) => debugger,
            Err(error) => return console::cannot_start(error),
        };
        let session = match &self.script {
            Some(script) => self.follow(script, debugger),
            None if !io::stdin().is_terminal() || !io::stdout().is_terminal() => Err(
                "the debugger's screen needs a terminal; without one, give commands with --script"
                    .to_owned(),
            ),
            None => rvkit_tui::run(debugger, &mut || self.rebuild())
                .map(|()| ExitCode::SUCCESS)
                .map_err(|error| format!("the terminal failed: {error}")),
        };
        session.unwrap_or_else(console::fail)
    }

    fn start(&self, executable: Executable) -> Result<Debugger, String> {
        let input = match (&self.stdin, &self.script) {
            (Some(path), _) => Input::Bytes(read_limited(path).map_err(unreadable(path))?),
            (None, Some(script)) if script != STANDARD_INPUT && !io::stdin().is_terminal() => {
                Input::Reader(|| Streams::inherit().stdin)
            }
            (None, _) => Input::Typed,
        };
        let guest = self.guest.options()?;
        let options = guest.system_options(self.operands.argv(), Some(".".into()));
        let launch = Launch {
            options,
            input,
            vlen: self.guest.vlen.unwrap_or_default(),
            timing: self.timing,
            checks: guest.checks(self.waive.clone()),
            ..Launch::default()
        };
        Debugger::new(program(executable)?, launch)
            .map_err(|error| format!("cannot load the program: {error}"))
    }

    fn rebuild(&self) -> Result<Program, String> {
        let options = self.build.options();
        let mut build = Build::new(&options).compiling_with(INSTALLED);
        program(build.executable(&self.operands.files).map_err(|_| build.messages(false))?)
    }

    fn follow(&self, script: &Path, mut debugger: Debugger) -> Result<ExitCode, String> {
        let commands: Box<dyn BufRead> = match script == STANDARD_INPUT {
            true => Box::new(io::stdin().lock()),
            false => Box::new(BufReader::new(File::open(script).map_err(unreadable(script))?)),
        };
        match run_script(&mut debugger, commands, &mut || self.rebuild(), &mut io::stdout().lock())
        {
            Ok(()) => Ok(ExitCode::SUCCESS),
            Err(ScriptError::Io(error)) if is_of_writing(&error) => {
                Ok(console::status_of_writing(Err(error)))
            }
            Err(ScriptError::Io(error)) => Err(format!("{}: {error}", script.display())),
            Err(error) => Err(format!("{}:{error}", script.display())),
        }
    }
}

fn program(executable: Executable) -> Result<Program, String> {
    let Executable::RiscV(elf) = executable else {
        return Err("the debugger needs a RISC-V program".to_owned());
    };
    Ok(Program::new(
        Image::parse(elf).map_err(|error| format!("cannot load the program: {error}"))?,
        rvkit::run::Disk,
    ))
}

fn is_of_writing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::StorageFull)
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> String {
    move |error| format!("cannot read {}: {error}", path.display())
}
