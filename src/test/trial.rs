//! One run of a program under test, and what came of it.

use std::ffi::OsString;
use std::path::Path;

use rvkit_sim::system::Streams;
use rvkit_sim::{Image, Outcome};

use super::budget::Budget;
use super::case_file::Case;
use super::fixture::Fixture;
use super::listed::ListedCase;
use super::scratch::{give_files, mismatched_files};
use super::subject::{Built, Subject};
use super::{Cause, Failure, Measures, Options, devices, display};
use crate::build::Executable;
use crate::files::{self, Mode, Product};
use crate::run::{self, Environment, Finished, Loaded, Mix};

/// A program and what it is given.
pub(super) struct Trial<'a> {
    pub subject: &'a Subject,
    pub input: Vec<u8>,
    /// `None` for a program with sidecars.
    pub listed: Option<ListedCase<'a>>,
}

/// What a program did.
pub(super) struct RunResult {
    pub outcome: Outcome,
    pub output: Vec<u8>,
    /// What rvkit has to say of the run, then the program's standard error.
    pub remarks: String,
    /// Whether the function that the case calls has returned.
    pub has_returned: bool,
    /// How registers, memory and files differ from what the case expects, and what the program did
    /// that is forbidden.
    pub mismatches: Vec<String>,
    pub measures: Measures,
}

impl Trial<'_> {
    pub fn case(&self) -> Option<&Case> {
        self.listed.map(|listed| listed.case)
    }

    /// The program's name has no folder, so a run is the same wherever the case is kept.
    pub fn args(&self) -> Vec<OsString> {
        let name = self.subject.program().file_name().unwrap_or_default().to_owned();
        let listed = self.case().into_iter().flat_map(|case| &case.args).map(OsString::from);
        let flagged = self.subject.invocation.args.iter().cloned();
        [name].into_iter().chain(flagged).chain(listed).collect()
    }

    /// The options of its run.
    pub fn options(&self, built: &Built, budget: &Budget) -> Result<run::Options, Failure> {
        let mut options = self.subject.invocation.run_options()?;
        (options.max_steps, options.timeout) = (Some(budget.steps), Some(budget.time));
        options.guest.max_memory = Some(budget.memory);
        options.checks.max_bytes = Some(budget.memory);
        if self.subject.is_submission() {
            options.hides_source = true;
            options.checks.by_hand = built.untrusted();
        }
        if let Some(case) = self.case() {
            options.max_steps = case.max_instructions.or(options.max_steps);
            options.check |= case.check;
            options.guest.keys = case.keys.as_ref().map(|it| it.0.0.clone()).or(options.guest.keys);
            options.checks.waivers.extend(case.waive.iter().map(|waiver| waiver.0.clone()));
            options.guest.failing =
                case.fail.iter().map(|(service, &nth)| (service.0, nth)).collect();
        }
        Ok(options)
    }

    /// Runs it in the empty folder `directory`.
    pub fn run(
        &self,
        built: &Built,
        directory: &Path,
        budget: &Budget,
        suite: &Options,
    ) -> Result<RunResult, Failure> {
        let options = self.options(built, budget)?;
        let (streams, stdout, stderr) = Streams::captured(self.input.clone());
        let environment = Environment {
            args: self.args(),
            streams,
            directory: Some(directory.to_owned()),
            max_output: Some(budget.output),
            interrupt: suite.interrupt.clone(),
            host: None,
            trace: None,
            viewer: None,
        };
        if let Some(listed) = self.listed {
            listed.case.forbid.verify_source(&built.mnemonics)?;
            give_files(listed, directory)?;
        }
        let mut ran = match built.executable.clone() {
            Executable::RiscV(elf) => {
                let image = Image::parse(elf).map_err(|it| Failure::new(run::Error::Load(it)))?;
                let loaded = Loaded::new(image, &options, environment).map_err(Failure::new)?;
                self.run_loaded(loaded, options, built, suite)?
            }
            _ if self.case().is_some_and(Case::needs_machine) => {
                return Err(Failure::new("registers and memory can be tested on RISC-V only"));
            }
            other => RunResult::of(run::run(other, &options, environment).map_err(Failure::new)?),
        };
        if let Some(listed) = self.listed {
            ran.mismatches.extend(mismatched_files(listed, directory)?);
        }
        ran.measures.code_size = built.code_size;
        ran.output = stdout.take();
        let errors = stderr.take();
        if !errors.is_empty() {
            let errors = display::excerpt(&String::from_utf8_lossy(&errors));
            ran.remarks = format!("{}standard error:\n{errors}", ran.remarks);
        }
        Ok(ran)
    }

    fn run_loaded(
        &self,
        mut loaded: Loaded,
        mut options: run::Options,
        built: &Built,
        suite: &Options,
    ) -> Result<RunResult, Failure> {
        loaded.sources = self.subject.access.clone();
        let case = self.case();
        if let Some(name) = case.and_then(|case| case.call.as_ref())
            && loaded.image.symbol(name).is_some_and(|address| built.is_in_library(address))
            && self.subject.is_submission()
        {
            return Err(Failure::new(format!("the program has no `{name}` but the library's")));
        }
        let install = |case| Fixture::install(case, &loaded.image, &mut loaded.machine);
        let fixture = case.map(install).transpose()?;
        let overhead = fixture.as_ref().map_or(0, |fixture| fixture.overhead);
        options.max_steps = options.max_steps.map(|budget| budget.saturating_add(overhead));
        options.return_address = fixture.as_ref().and_then(|fixture| fixture.return_address);
        let watcher = case.and_then(|case| case.forbid.watcher(&loaded.image, built.authored()));
        let needs_replay = watcher.is_some() || suite.weights.is_some();
        let start = needs_replay.then(|| loaded.machine.checkpoint());

        let finished = loaded.run(&options).map_err(Failure::new)?;
        if let Some(cause) = loaded.machine.system().host_failure() {
            return Err(Failure::of_host(format!("cannot use the program's files: {cause}")));
        }
        let is_back = options.return_address == Some(finished.stats.pc);
        let steps = loaded.machine.cpu().retired;
        let mut ran = RunResult::of(finished);
        ran.has_returned = is_back && ran.outcome != Outcome::Stopped;
        ran.measures.instructions = ran.measures.instructions.saturating_sub(overhead);
        if let Some((fixture, listed)) = fixture.as_ref().zip(self.listed) {
            ran.remarks = fixture.name_caller(ran.remarks);
            ran.mismatches = fixture.mismatches(&loaded.machine)?;
            ran.mismatches.extend(devices::mismatches(
                listed,
                self.subject.program(),
                &loaded.machine,
            )?);
        }
        // Observing each instruction is slow, so that is done in a replay, outside the time limit.
        if let Some(start) = start.filter(|_| ran.has_exited() || ran.has_returned) {
            let mut mix = Mix::default();
            let mut observers = (&mut mix, watcher);
            loaded.replay(&start, overhead..steps, &mut observers);
            ran.mismatches.splice(..0, observers.1.and_then(|it| it.verdict(&loaded.image)));
            ran.measures.weighted = suite.weights.map(|weights| weights.total(&mix));
        }
        Ok(ran)
    }

    /// Writes an expectation for `--bless`.
    pub fn save(&self, path: &Path, contents: &[u8]) -> Result<(), Failure> {
        files::refuse_overwrite(path, Product::Expectation, &self.subject.files)
            .map_err(|refusal| Failure::new(refusal).because(Cause::Suite))?;
        files::replace(path, contents, Mode::Data).map_err(Failure::of_host)
    }
}

impl RunResult {
    fn of(Finished { outcome, stats, report, .. }: Finished) -> RunResult {
        let cycles = stats.timing.map(|timing| timing.cycles);
        RunResult {
            outcome,
            output: Vec::new(),
            remarks: report,
            has_returned: false,
            mismatches: Vec::new(),
            measures: Measures { instructions: stats.instructions, cycles, ..Measures::default() },
        }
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
