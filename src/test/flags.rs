//! Words for `rvkit run`, from the runner's command line and from each case.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, Parser};

use super::{Cause, Failure};
use crate::options::{Building, Running};
use crate::run;

/// The options of a run that make sense for many runs at once.
const SHARED_RUN_OPTIONS: &[&str] = &[
    "waive",
    "timing",
    "engine",
    "max_steps",
    "timeout",
    "check",
    "max_memory",
    "stack_size",
    "allow_dir",
    "vlen",
    "board",
    "display",
    "keys",
    "clock",
];

/// The options of `rvkit run` that a command line gave. They are kept as words, so that a case's
/// own can follow and override them.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    words: Vec<OsString>,
    parsed: Invocation,
}

/// What follows `rvkit run PROGRAM`.
#[derive(Clone, Debug, Default, Parser)]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
pub(super) struct Invocation {
    pub files: Vec<PathBuf>,
    #[arg(last = true)]
    pub args: Vec<OsString>,
    #[command(flatten)]
    pub build: Building,
    #[command(flatten)]
    pub run: Running,
    /// Whether a case forbids some, so that the build must list those that are used.
    #[arg(skip)]
    pub lists_mnemonics: bool,
    /// The routines of the C library that the case file gives to a submission.
    #[arg(skip)]
    pub library: Option<Vec<String>>,
}

impl Invocation {
    pub fn run_options(&self) -> Result<run::Options, Failure> {
        self.run.options(&self.build).map_err(|why| Failure::new(why).because(Cause::Suite))
    }
}

impl Flags {
    /// Reads options of `rvkit run`, such as `["-O0", "--check"]`.
    pub fn parse(words: impl IntoIterator<Item: Into<OsString>>) -> Result<Flags, clap::Error> {
        let words: Vec<OsString> = words.into_iter().map(Into::into).collect();
        Ok(Flags { parsed: Invocation::try_parse_from(&words)?, words })
    }

    pub(super) fn words(&self) -> &[OsString] {
        &self.words
    }

    /// Those that `rvkit debug` takes too.
    pub(super) fn debugger_words(&self) -> impl Iterator<Item = &OsString> {
        let is_for_runs = |word: &OsString| {
            let name = word.to_str().and_then(|word| word.split('=').next());
            matches!(name, Some("--engine" | "--max-steps" | "--timeout" | "--check"))
        };
        self.words.iter().filter(move |word| !is_for_runs(word))
    }

    pub(super) fn has_timing(&self) -> bool {
        self.parsed.run.timing.is_some()
    }

    /// These flags and then `more`, whose paths are relative to `folder`.
    pub(super) fn followed_by(&self, more: &[String], folder: &Path) -> Result<Invocation, String> {
        if more.is_empty() {
            return Ok(self.parsed.clone());
        }
        let words = self.words.iter().cloned().chain(more.iter().map(OsString::from));
        let mut all = Invocation::try_parse_from(words).map_err(|error| {
            let text = error.to_string();
            text.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
        })?;
        if all.run.outputs().next().is_some() || all.run.gdb.is_some() {
            return Err("a case cannot have `--gdb`, or an option that writes a file".into());
        }
        let ours = &self.parsed;
        all.run.guest.devices.move_to(folder, &ours.run.guest.devices);
        let includes = all.build.include_dirs.iter_mut().skip(ours.build.include_dirs.len());
        let allowed = all.run.guest.allow_dir.iter_mut().skip(ours.run.guest.allow_dir.len());
        for path in includes.chain(allowed).chain(&mut all.files) {
            *path = folder.join(&*path);
        }
        Ok(all)
    }
}

fn shared_options() -> Vec<Arg> {
    let building = Building::augment_args(Command::new("build"));
    let running = Running::augment_args(Command::new("run"));
    let is_shared = |arg: &&Arg| SHARED_RUN_OPTIONS.contains(&arg.get_id().as_str());
    building.get_arguments().chain(running.get_arguments().filter(is_shared)).cloned().collect()
}

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        let memory = "Refuse a case more heap than this [default: 256M]";
        command.args(shared_options()).mut_arg("max_memory", |option| option.help(memory))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Flags, clap::Error> {
        let mut words = Vec::new();
        for option in shared_options() {
            let id = option.get_id().as_str();
            // A command may have only some of them.
            let is_known = matches.ids().any(|known| known == id);
            if !is_known || matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            for value in matches.get_raw(id).into_iter().flatten() {
                let mut word = OsString::from(match (option.get_long(), option.get_short()) {
                    (Some(long), _) if option.get_action().takes_values() => format!("--{long}="),
                    (Some(long), _) => format!("--{long}"),
                    (None, short) => format!("-{}", short.unwrap_or_default()),
                });
                if option.get_action().takes_values() {
                    word.push(value);
                }
                words.push(word);
            }
        }
        Flags::parse(words)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// The same, for a command that declares the options itself.
#[derive(Clone, Debug)]
pub struct GivenFlags(pub Flags);

impl Args for GivenFlags {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

impl FromArgMatches for GivenFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<GivenFlags, clap::Error> {
        Flags::from_arg_matches(matches).map(GivenFlags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.update_from_arg_matches(matches)
    }
}
