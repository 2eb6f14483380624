//! Runs one case within its limits, and gives its verdict.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

use rvkit_sim::system::Streams;
use rvkit_sim::{Image, Limits, Outcome};

use super::case_file::{Case, Status};
use super::directives::{Directives, Tool};
use super::expectation::{Expectation, verify_checks};
use super::fixture::Fixture;
use super::scratch::{Folders, copy_files, mismatched_files};
use super::subject::{Subject, read_regular};
use super::{CaseResult, Comparison, Failure, Options, Verdict, text};
use crate::build::Executable;
use crate::crosscheck::{self, Peer};
use crate::edinburgh;
use crate::run::{self, Environment};

/// The limits of a case whose flags give none.
const MAX_STEPS: u64 = 20_000_000_000;
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_MEMORY: u64 = 256 << 20;
const MAX_OUTPUT: u64 = 8 << 20;

/// A longer run is cross-checked by output and status alone, as a peer logs slowly.
const MAX_LOCKSTEP_INSTRUCTIONS: u64 = 999_999;

pub(super) struct Judge<'a> {
    pub options: &'a Options,
    pub folders: Folders,
}

/// A program and what it is given.
pub(super) struct Trial<'a> {
    pub subject: &'a Subject,
    pub input: Vec<u8>,
    /// The entry of a case file, and that file's folder.
    pub listed: Option<(&'a Case, &'a Path)>,
}

/// What a program did.
pub(super) struct Ran {
    pub outcome: Outcome,
    pub output: Vec<u8>,
    /// Its standard error, then what rvkit has to say of the run.
    pub remarks: String,
    /// Whether the function that the case calls has returned.
    pub has_returned: bool,
    /// How registers, memory and files differ from what the case expects.
    pub mismatches: Vec<String>,
}

impl Ran {
    fn new(outcome: Outcome, remarks: String) -> Ran {
        Ran { outcome, remarks, output: Vec::new(), has_returned: false, mismatches: Vec::new() }
    }

    pub fn has_exited(&self) -> bool {
        matches!(self.outcome, Outcome::Exited(_))
    }

    /// A failure that tells how the run ended.
    pub fn ending(&self) -> Failure {
        let summary = match &self.outcome {
            Outcome::Stopped => "the checks found a problem".into(),
            outcome => outcome.to_string(),
        };
        Failure::new(summary).with_detail(&self.remarks)
    }
}

impl Judge<'_> {
    /// Runs `trial` and holds it to `expectation`. If that fails under `--bless`, and the program
    /// ended properly, `bless` may save the run in its place.
    pub fn try_case(
        &self,
        trial: &Trial,
        expectation: &Expectation,
        result: &mut CaseResult,
        bless: impl FnOnce(&Ran) -> Option<Result<Verdict, Failure>>,
    ) -> Result<Verdict, Failure> {
        if expectation.status == Some(Status::Reject) {
            return match trial.subject.executable() {
                Ok(_) => Err(Failure::new("the program builds, and should be rejected")),
                Err(_) => Ok(Verdict::Passed),
            };
        }
        if let Some(directives @ Directives { tool: Tool::Passes(passes), .. }) =
            &expectation.directives
        {
            let listing = choco_opt(&trial.subject.program, passes)?;
            return verify_checks(directives, trial, &listing).map(|()| Verdict::Passed);
        }
        let ran = self.run(trial, result)?;
        if let Err(failure) = expectation.verify(trial, &ran) {
            let as_expected = expectation.status == Some(Status::Exit(ran.outcome.status()));
            let may_bless =
                self.options.bless && (ran.has_exited() || ran.has_returned || as_expected);
            return may_bless.then(|| bless(&ran)).flatten().unwrap_or(Err(failure));
        }
        if let Some(peer) = self.options.against {
            result.comparison = Some(self.crosscheck(peer, trial, &ran, result.instructions)?);
        }
        Ok(Verdict::Passed)
    }

    pub fn run(&self, trial: &Trial, result: &mut CaseResult) -> Result<Ran, Failure> {
        let ran = self.folders.with_one(|directory| self.run_in(directory, trial, result));
        ran.map_err(|cause| Failure::new(format_args!("cannot make a scratch folder: {cause}")))?
    }

    fn run_in(
        &self,
        directory: &Path,
        trial: &Trial,
        result: &mut CaseResult,
    ) -> Result<Ran, Failure> {
        let executable = trial.subject.executable().as_ref().map_err(|it| unbuilt(it))?.clone();
        let (streams, stdout, stderr) = Streams::captured(trial.input.clone());
        let environment = Environment {
            args: trial.args(),
            streams,
            directory: Some(directory.to_owned()),
            max_output: Some(self.options.max_output.unwrap_or(MAX_OUTPUT)),
            interrupt: self.options.interrupt.clone(),
            trace: None,
        };
        let mut options = trial.subject.invocation.run.options().map_err(Failure::new)?;
        options.max_steps.get_or_insert(MAX_STEPS);
        options.timeout.get_or_insert(TIMEOUT);
        options.guest.max_memory.get_or_insert(MAX_MEMORY);
        if let Some((case, folder)) = trial.listed {
            options.max_steps = case.max_instructions.or(options.max_steps);
            options.check |= case.check;
            options.hides_source = !self.options.submissions.is_empty();
            copy_files(case, folder, directory)?;
        }

        let mut ran = match (trial.listed, executable) {
            (Some((case, _)), Executable::RiscV(elf)) if case.needs_fixture() => {
                run_with_fixture(case, elf, options, environment, result)?
            }
            (Some((case, _)), _) if case.needs_fixture() => {
                return Err(Failure::new("registers and memory can be tested on RISC-V only"));
            }
            (_, executable) => {
                let finished = run::run(executable, &options, environment).map_err(Failure::new)?;
                result.instructions = finished.stats.instructions;
                Ran::new(finished.outcome, finished.report)
            }
        };
        ran.output = stdout.take();
        let errors = stderr.take();
        if !errors.is_empty() {
            let errors = text::excerpt(&String::from_utf8_lossy(&errors));
            ran.remarks = format!("{}standard error:\n{errors}", ran.remarks);
        }
        if let Some((case, _)) = trial.listed {
            ran.mismatches.extend(mismatched_files(case, directory));
        }
        Ok(ran)
    }

    fn crosscheck(
        &self,
        peer: Peer,
        trial: &Trial,
        ran: &Ran,
        steps: u64,
    ) -> Result<Comparison, Failure> {
        let needs_rvkit = |(case, _): (&Case, _)| case.needs_fixture() || !case.files.is_empty();
        let has_ended = matches!(ran.outcome, Outcome::Exited(_) | Outcome::Faulted(_));
        if !has_ended || trial.listed.is_some_and(needs_rvkit) {
            return Ok(Comparison::Impossible);
        }
        let unbuilt =
            |messages| Failure::new(format!("it does not build for {peer}")).with_detail(messages);
        let Executable::RiscV(elf) = trial.subject.build(Some(peer)).map_err(unbuilt)? else {
            return Ok(Comparison::Impossible);
        };
        let run = &trial.subject.invocation.run;
        let lockstep = self.options.lockstep && steps <= MAX_LOCKSTEP_INSTRUCTIONS;
        let limits = Limits {
            max_steps: Some(run.max_steps.unwrap_or(MAX_STEPS)),
            timeout: Some(run.timeout.unwrap_or(TIMEOUT)),
            interrupt: self.options.interrupt.clone(),
        };
        let (engine, vlen) = (run.engine.into(), run.guest.vlen.unwrap_or_default());
        let options =
            crosscheck::Options { peer, lockstep, args: trial.args(), limits, engine, vlen };
        let image = Image::parse(elf).map_err(Failure::new)?;
        match crosscheck::crosscheck(&image, io::Cursor::new(trial.input.clone()), &options) {
            Ok(crosscheck::Verdict::Agree { .. }) if lockstep => Ok(Comparison::Lockstep),
            Ok(crosscheck::Verdict::Agree { .. }) => Ok(Comparison::Results),
            Ok(crosscheck::Verdict::Differ(difference)) => {
                Err(Failure::new(format!("{peer} disagrees")).with_detail(difference.to_string()))
            }
            Err(error) if error.is_incomparable() => Ok(Comparison::Impossible),
            Err(error) => Err(Failure::new(error)),
        }
    }
}

impl Trial<'_> {
    /// The program's name has no folder, so a run is the same wherever the case is kept.
    fn args(&self) -> Vec<OsString> {
        let name = self.subject.program.file_name().unwrap_or_default().to_owned();
        let listed = self.listed.iter().flat_map(|(case, _)| &case.args).map(OsString::from);
        [name]
            .into_iter()
            .chain(self.subject.invocation.args.iter().cloned())
            .chain(listed)
            .collect()
    }
}

fn run_with_fixture(
    case: &Case,
    elf: Vec<u8>,
    mut options: run::Options,
    environment: Environment,
    result: &mut CaseResult,
) -> Result<Ran, Failure> {
    let image = Image::parse(elf).map_err(Failure::new)?;
    let mut loaded =
        run::Loaded::new(image.clone(), &options, environment).map_err(Failure::new)?;
    let fixture = Fixture::install(case, &image, &mut loaded.machine).map_err(Failure::new)?;
    options.max_steps = options.max_steps.map(|budget| budget.saturating_add(fixture.overhead));
    options.return_address = fixture.return_address();

    let finished = loaded.run(&options).map_err(Failure::new)?;
    let mut ran = Ran::new(finished.outcome, fixture.name_caller(finished.report));
    ran.has_returned =
        options.return_address == Some(finished.stats.pc) && ran.outcome != Outcome::Stopped;
    result.instructions = finished.stats.instructions.saturating_sub(fixture.overhead);
    ran.mismatches = fixture.mismatches(&loaded.machine).map_err(Failure::new)?;
    Ok(ran)
}

/// What Edinburgh's `choco-opt -p PASSES` prints.
fn choco_opt(program: &Path, passes: &str) -> Result<String, Failure> {
    let request =
        edinburgh::Request { passes: passes.parse().map_err(Failure::new)?, ..Default::default() };
    let source = read_regular(program).map_err(|cause| Failure::in_file(program, cause))?;
    edinburgh::choco_opt(program, &source, &request).map_err(|errors| unbuilt(&errors))
}

fn unbuilt(messages: &str) -> Failure {
    Failure::new("the program does not build").with_detail(messages)
}
