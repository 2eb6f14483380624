//! Runs one case within its limits, and gives its verdict.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::rc::Rc;

use rvkit_sim::system::Streams;
use rvkit_sim::{Image, Limits, Outcome};

use super::access::read_regular;
use super::budget::{Budget, Meter, Phase};
use super::case_file::{Case, Status};
use super::expectation::{Expectation, Output, verify_checks};
use super::fixture::Fixture;
use super::job::{Job, SharedBuild};
use super::lit::Tool;
use super::scratch::{Folders, copy_files, mismatched_files};
use super::subject::{Built, Subject};
use super::{CaseResult, Cause, Comparison, Failure, Options, Verdict, text};
use crate::build::Executable;
use crate::crosscheck::{self, Peer};
use crate::edinburgh;
use crate::files::{self, Mode, Product};
use crate::run::{self, Environment};

/// A longer run is cross-checked by output and status alone, as a peer logs slowly.
const MAX_LOCKSTEP_INSTRUCTIONS: u64 = 999_999;

/// Judges cases, one at a time.
pub(super) struct Judge<'a> {
    pub options: &'a Options,
    pub meter: &'a Meter,
    folders: Folders<'a>,
    /// The subject of the last listed case, which is likely to be that of the next.
    latest: RefCell<Option<(SharedBuild, Rc<Subject>)>>,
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

impl<'a> Judge<'a> {
    pub fn new(options: &'a Options, scratch: &'a Path, meter: &'a Meter) -> Judge<'a> {
        Judge { options, meter, folders: Folders::beneath(scratch), latest: RefCell::default() }
    }

    /// The subject of `job`, from `find` unless the job before it had the same.
    pub fn subject_of(
        &self,
        job: &Job,
        find: impl FnOnce() -> Result<Subject, Failure>,
    ) -> Result<Rc<Subject>, Failure> {
        let build = job.shared_build();
        let earlier = self.latest.take().filter(|(earlier, _)| Some(earlier) == build.as_ref());
        let subject = earlier.map_or_else(|| find().map(Rc::new), |(_, subject)| Ok(subject))?;
        self.latest.replace(build.map(|build| (build, subject.clone())));
        Ok(subject)
    }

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
            return match self.build(trial.subject) {
                Ok(_) => Err(Failure::new("the program builds, and should be rejected")),
                Err(failure) if failure.cause == Cause::Unbuilt => Ok(Verdict::Passed),
                Err(failure) => Err(failure),
            };
        }
        if let Output::Checked(run) = &expectation.output
            && let Tool::ChocoOpt { passes, to_assembly } = &run.tool
        {
            self.meter.start(Phase::Building, self.limits(trial.subject)?.1);
            let listing = choco_opt(&trial.subject.program, passes, *to_assembly)?;
            return verify_checks(&run.checks, trial, listing.as_bytes()).map(|()| Verdict::Passed);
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

    /// The options of a run of `subject`, with every limit set, and the budget that they make.
    fn limits(&self, subject: &Subject) -> Result<(run::Options, Budget), Failure> {
        let options = subject.invocation.run.options();
        let mut options = options.map_err(|why| Failure::new(why).because(Cause::Suite))?;
        let budget = Budget::new(&options, self.options.max_output);
        (options.max_steps, options.timeout) = (Some(budget.steps), Some(budget.time));
        options.guest.max_memory = Some(budget.memory);
        Ok((options, budget))
    }

    fn build<'s>(&self, subject: &'s Subject) -> Result<&'s Built, Failure> {
        self.meter.start(Phase::Building, self.limits(subject)?.1);
        subject.built()
    }

    pub fn run(&self, trial: &Trial, result: &mut CaseResult) -> Result<Ran, Failure> {
        let built = self.build(trial.subject)?;
        self.folders.with_one(|directory| self.run_in(directory, trial, built, result))
    }

    fn run_in(
        &self,
        directory: &Path,
        trial: &Trial,
        built: &Built,
        result: &mut CaseResult,
    ) -> Result<Ran, Failure> {
        let (mut options, budget) = self.limits(trial.subject)?;
        self.meter.start(Phase::Running, budget);
        let (streams, stdout, stderr) = Streams::captured(trial.input.clone());
        let environment = Environment {
            args: trial.args(),
            streams,
            directory: Some(directory.to_owned()),
            max_output: Some(budget.output),
            interrupt: self.options.interrupt.clone(),
            trace: None,
        };
        options.checks.max_bytes = Some(budget.memory);
        if trial.subject.is_submission() {
            options.hides_source = true;
            options.checks.by_hand = built.untrusted();
        }
        if let Some((case, folder)) = trial.listed {
            options.max_steps = case.max_instructions.or(options.max_steps);
            options.check |= case.check;
            options.checks.waivers.extend(case.waive.iter().map(|waiver| waiver.0.clone()));
            copy_files(case, folder, directory)?;
        }

        let mut ran = match (trial.listed, built.executable.clone()) {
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
        // The peer has bounds of its own, which allow for its being slow.
        self.meter.stop();
        let unbuilt = |it| Failure { summary: format!("it does not build for {peer}"), ..it };
        let Executable::RiscV(elf) = trial.subject.build(Some(peer)).map_err(unbuilt)?.executable
        else {
            return Ok(Comparison::Impossible);
        };
        let (run, _) = self.limits(trial.subject)?;
        let lockstep = self.options.lockstep && steps <= MAX_LOCKSTEP_INSTRUCTIONS;
        let limits = Limits {
            max_steps: run.max_steps,
            timeout: run.timeout,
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
            Err(error) => Err(Failure::of_host(error)),
        }
    }
}

impl Trial<'_> {
    /// Writes an expectation for `--bless`.
    pub fn save(&self, path: &Path, contents: &[u8]) -> Result<(), Failure> {
        files::refuse_overwrite(path, Product::Expectation, &self.subject.files)
            .map_err(|refusal| Failure::new(refusal).because(Cause::Suite))?;
        files::replace(path, contents, Mode::Data).map_err(Failure::of_host)
    }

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
fn choco_opt(program: &Path, passes: &str, to_assembly: bool) -> Result<String, Failure> {
    let passes = passes.parse().map_err(Failure::new)?;
    let request = edinburgh::Request { passes, to_assembly, ..Default::default() };
    let source = read_regular(program).map_err(|cause| Failure::in_file(program, cause))?;
    edinburgh::choco_opt(program, &source, &request).map_err(|errors| Failure::unbuilt(&errors))
}
