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
use rvkit::run;
use rvkit::sim::system::Streams;
use rvkit::sim::{Image, timing};
use rvkit::source::read_limited;
use rvkit::test::{DebuggedCase, GivenFlags};
use rvkit::toolchain::INSTALLED;

use crate::console::{self, CANNOT_START};
use crate::operands::Operands;

/// Step through a program in the terminal, forwards and backwards
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rvkit debug examples/squares.s
  rvkit debug examples/primes.py --script commands.txt
  rvkit debug cases.toml --case 'all negative' --submission positive.s

Press ? for the keys and the commands. Source is compiled at -O0 unless a level is given.")]
pub struct Debug {
    // This comes first, as clap removes each later field's value from what it has read.
    #[command(flatten)]
    flags: GivenFlags,

    #[command(flatten)]
    operands: Operands,

    /// Set up this case of FILE, which is then a case file
    #[arg(long, value_name = "NAME", conflicts_with_all = ["stdin", "args"])]
    case: Option<String>,

    /// The file, folder or zip file to run the case on
    #[arg(long, value_name = "PATH", requires = "case")]
    submission: Option<PathBuf>,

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

/// Builds the program again, after the user has edited it.
type Rebuild<'a> = &'a mut dyn FnMut() -> Result<Program, String>;

const STANDARD_INPUT: &str = "-";

impl Debug {
    pub fn run(mut self) -> ExitCode {
        if let Some(name) = &self.case {
            return self.debug_case(name).unwrap_or_else(console::cannot_start);
        }
        self.build.level.get_or_insert(Level::None);
        let options = self.build.options();
        let mut build = Build::new(&options).compiling_with(INSTALLED);
        let executable = build.executable(&self.operands.files);
        console::report(&build);
        let Ok(executable) = executable else { return CANNOT_START.into() };
        let started = program(executable).and_then(|program| Ok((program, self.launch()?)));
        started
            .and_then(|it| self.debug(it, &mut || self.rebuild()))
            .unwrap_or_else(console::cannot_start)
    }

    fn debug_case(&self, name: &str) -> Result<ExitCode, String> {
        let [path] = &self.operands.files[..] else {
            return Err("`--case` takes one case file".into());
        };
        let case =
            DebuggedCase::find(path, name, self.submission.as_deref(), self.flags.0.clone())?;
        match case.build() {
            Ok(built) => self.debug(built, &mut || Ok(case.build()?.0)),
            Err(messages) => {
                console::tell(format_args!("{messages}\n"));
                Ok(CANNOT_START.into())
            }
        }
    }

    /// Fails only if the program cannot be loaded.
    fn debug(
        &self,
        (program, launch): (Program, Launch),
        rebuild: Rebuild,
    ) -> Result<ExitCode, String> {
        let debugger =
            Debugger::new(program, launch).map_err(|error| run::Error::Load(error).to_string())?;
        let session = match &self.script {
            Some(script) => follow(script, debugger, rebuild),
            None if !io::stdin().is_terminal() || !io::stdout().is_terminal() => Err(
                "the debugger's screen needs a terminal; without one, give commands with --script"
                    .to_owned(),
            ),
            None => rvkit_tui::run(debugger, rebuild)
                .map(|()| ExitCode::SUCCESS)
                .map_err(|error| format!("the terminal failed: {error}")),
        };
        Ok(session.unwrap_or_else(console::fail))
    }

    fn launch(&self) -> Result<Launch, String> {
        let input = match (&self.stdin, &self.script) {
            (Some(path), _) => Input::Bytes(read_limited(path).map_err(unreadable(path))?),
            (None, Some(script)) if script != STANDARD_INPUT && !io::stdin().is_terminal() => {
                Input::Reader(|| Streams::inherit().stdin)
            }
            (None, _) => Input::Typed,
        };
        let guest = self.guest.options(&self.build)?;
        let checks = guest.checks(self.waive.clone());
        let options = run::Options { guest, checks, timing: self.timing, ..Default::default() };
        Ok(Launch { input, ..options.launch(self.operands.argv(), Some(".".into())) })
    }

    fn rebuild(&self) -> Result<Program, String> {
        let options = self.build.options();
        let mut build = Build::new(&options).compiling_with(INSTALLED);
        program(build.executable(&self.operands.files).map_err(|_| build.messages(false))?)
    }
}

fn follow(script: &Path, mut debugger: Debugger, rebuild: Rebuild) -> Result<ExitCode, String> {
    let commands: Box<dyn BufRead> = match script == STANDARD_INPUT {
        true => Box::new(io::stdin().lock()),
        false => Box::new(BufReader::new(File::open(script).map_err(unreadable(script))?)),
    };
    match run_script(&mut debugger, commands, rebuild, &mut io::stdout().lock()) {
        Ok(()) => Ok(ExitCode::SUCCESS),
        Err(ScriptError::Io(error)) if is_of_writing(&error) => {
            Ok(console::status_of_writing(Err(error)))
        }
        Err(ScriptError::Io(error)) => Err(format!("{}: {error}", script.display())),
        Err(error) => Err(format!("{}:{error}", script.display())),
    }
}

fn program(executable: Executable) -> Result<Program, String> {
    let Executable::RiscV(elf) = executable else {
        return Err("the debugger needs a RISC-V program".to_owned());
    };
    Ok(Program::new(
        Image::parse(elf).map_err(|error| format!("cannot load the program: {error}"))?,
        run::Disk,
    ))
}

fn is_of_writing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::StorageFull)
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> String {
    move |error| format!("cannot read {}: {error}", path.display())
}
