//! Takes one case through compiling, building and running, and gives its verdict.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rvkit_sim::{Image, Limits, Outcome};

use super::access::read_regular;
use super::budget::{Budget, Meter, Phase};
use super::case_file::{Case, Status};
use super::compiler::{Compilation, Compiler};
use super::expectation::{Expectation, Output, verify_checks};
use super::flags::Invocation;
use super::job::BuildKey;
use super::lit::Tool;
use super::scratch::ScratchFolders;
use super::subject::{Built, Subject};
use super::submission::{OpenSubmission, Submission};
use super::trial::{RunResult, Trial};
use super::{CaseResult, Cause, Comparison, Failure, Options, Verdict};
use crate::build::Executable;
use crate::crosscheck::{self, Peer};
use crate::edinburgh;

/// A longer run is cross-checked by output and status alone, as a peer logs slowly.
const MAX_LOCKSTEP_INSTRUCTIONS: u64 = 999_999;

/// Judges cases, one at a time.
pub(super) struct Judge<'a> {
    pub options: &'a Options,
    pub meter: &'a Meter,
    pub folders: ScratchFolders<'a>,
    pub subjects: Memo<BuildKey, Subject>,
    submissions: Memo<PathBuf, OpenSubmission>,
}

/// A cache of one entry. Jobs come in order, so the next is likely to need what the last one made.
pub(super) struct Memo<Key, T>(RefCell<Option<(Key, Made<T>)>>);

type Made<T> = Result<Rc<T>, Failure>;

impl<Key: PartialEq, T> Memo<Key, T> {
    /// What `make` gives, unless it was last called for the same `key`.
    pub fn get(
        &self,
        key: Key,
        make: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<Rc<T>, Failure> {
        let earlier = self.0.take().filter(|(earlier, _)| *earlier == key);
        let made = earlier.map_or_else(|| make().map(Rc::new), |(_, made)| made);
        self.0.replace(Some((key, made.clone())));
        made
    }
}

impl<'a> Judge<'a> {
    pub fn new(options: &'a Options, scratch: &'a Path, meter: &'a Meter) -> Judge<'a> {
        let (subjects, submissions) = (Memo(None.into()), Memo(None.into()));
        Judge { options, meter, folders: ScratchFolders::beneath(scratch), subjects, submissions }
    }

    pub fn budget(&self, invocation: &Invocation) -> Budget {
        Budget::new(&invocation.run, self.options.max_output)
    }

    /// Unpacks `submission`. The time and memory that this takes count as the build's.
    pub fn open(
        &self,
        submission: &Submission,
        invocation: &Invocation,
    ) -> Result<Rc<OpenSubmission>, Failure> {
        self.meter.start(Phase::Building, self.budget(invocation));
        self.submissions.get(submission.path.clone(), || submission.open(&self.folders))
    }

    /// What the compiler under test writes for `source`.
    pub fn compile(
        &self,
        compiler: &Compiler,
        source: &Path,
        submission: Option<&Submission>,
        invocation: &Invocation,
    ) -> Result<Vec<u8>, Failure> {
        let opened = submission.map(|it| self.open(it, invocation)).transpose()?;
        self.meter.stop();
        let timeout = self.options.compiler_timeout.unwrap_or(self.budget(invocation).time);
        let submission = opened.as_deref();
        self.folders.with_one(|folder| {
            compiler.compile(&Compilation { source, folder, submission, timeout }, self.options)
        })
    }

    /// The verdict on a program that must be rejected. Under `--compiler`, a `subject` is there
    /// only if the compiler has accepted it.
    pub fn try_rejection(&self, subject: Result<&Subject, &Failure>) -> Result<Verdict, Failure> {
        let (failure, rejection) = match (subject, &self.options.compiler) {
            (Ok(_), Some(_)) => {
                return Err(
                    Failure::new("the compiler accepted a bad program").because(Cause::Accepted)
                );
            }
            (Ok(subject), None) => match self.build(subject) {
                Ok(_) => return Err(Failure::new("the program builds, and should be rejected")),
                Err(failure) => (failure, Cause::Unbuilt),
            },
            (Err(failure), _) => (failure.clone(), Cause::Refused),
        };
        if failure.cause == rejection { Ok(Verdict::Passed) } else { Err(failure) }
    }

    /// Runs `trial` and holds it to `expectation`. If that fails under `--bless`, and the program
    /// ended properly, `bless` may save the run in its place.
    pub fn try_case(
        &self,
        trial: &Trial,
        expectation: &Expectation,
        result: &mut CaseResult,
        bless: impl FnOnce(&RunResult) -> Option<Result<Verdict, Failure>>,
    ) -> Result<Verdict, Failure> {
        if let Output::Checked(run) = &expectation.output
            && let Tool::ChocoOpt { passes, to_assembly } = &run.tool
        {
            self.meter.start(Phase::Building, self.budget(&trial.subject.invocation));
            let listing = choco_opt(trial.subject.program(), passes, *to_assembly)?;
            return verify_checks(&run.checks, trial, listing.as_bytes()).map(|()| Verdict::Passed);
        }
        let ran = self.run(trial)?;
        result.instructions = ran.measures.instructions;
        if let Err(failure) = expectation.verify(trial, &ran) {
            let as_expected = expectation.status == Some(Status::Exit(ran.outcome.status()));
            let may_bless =
                self.options.bless && (ran.has_exited() || ran.has_returned || as_expected);
            return may_bless.then(|| bless(&ran)).flatten().unwrap_or(Err(failure));
        }
        if let Some(peer) = self.options.against {
            result.comparison = Some(self.crosscheck(peer, trial, &ran)?);
        }
        result.measures = self.options.has_leaderboard().then(|| Box::new(ran.measures));
        Ok(Verdict::Passed)
    }

    fn build<'s>(&self, subject: &'s Subject) -> Result<&'s Built, Failure> {
        self.meter.start(Phase::Building, self.budget(&subject.invocation));
        subject.built()
    }

    pub fn run(&self, trial: &Trial) -> Result<RunResult, Failure> {
        let (built, budget) = (self.build(trial.subject)?, self.budget(&trial.subject.invocation));
        self.meter.start(Phase::Running, budget);
        self.folders.with_one(|directory| trial.run(built, directory, &budget, self.options))
    }

    fn crosscheck(
        &self,
        peer: Peer,
        trial: &Trial,
        ran: &RunResult,
    ) -> Result<Comparison, Failure> {
        let needs_rvkit =
            |case: &Case| case.needs_machine() || !case.files.is_empty() || !case.create.is_empty();
        let has_ended = matches!(ran.outcome, Outcome::Exited(_) | Outcome::Faulted(_));
        if !has_ended || trial.case().is_some_and(needs_rvkit) {
            return Ok(Comparison::Impossible);
        }
        // The peer has bounds of its own, which allow for its being slow.
        self.meter.stop();
        let unbuilt = |it| Failure { summary: format!("it does not build for {peer}"), ..it };
        let Executable::RiscV(elf) = trial.subject.build(Some(peer)).map_err(unbuilt)?.executable
        else {
            return Ok(Comparison::Impossible);
        };
        let invocation = &trial.subject.invocation;
        let (run, budget) = (invocation.run_options()?, self.budget(invocation));
        let lockstep =
            self.options.lockstep && ran.measures.instructions <= MAX_LOCKSTEP_INSTRUCTIONS;
        let limits = Limits {
            max_steps: Some(budget.steps),
            timeout: Some(budget.time),
            interrupt: self.options.interrupt.clone(),
        };
        let (engine, vlen) = (run.engine.into(), run.guest.vlen.unwrap_or_default());
        let options = crosscheck::Options {
            peer,
            lockstep,
            args: trial.args(),
            limits,
            engine,
            vlen,
            arch: run.guest.arch,
        };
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

/// What Edinburgh's `choco-opt -p PASSES` prints.
fn choco_opt(program: &Path, passes: &str, to_assembly: bool) -> Result<String, Failure> {
    let passes = passes.parse().map_err(Failure::new)?;
    let request = edinburgh::Request { passes, to_assembly, ..Default::default() };
    let source = read_regular(program).map_err(|cause| Failure::in_file(program, cause))?;
    edinburgh::choco_opt(program, &source, &request).map_err(|errors| Failure::unbuilt(&errors))
}
