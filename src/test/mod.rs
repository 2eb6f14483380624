//! The test runner: finds cases, runs them in parallel, and reports.
//!
//! ```no_run
//! use rvkit::test::{Options, Suite};
//!
//! let report = Suite::find(&["tests/cases".into()], Options::default())?.run(&|_| {})?;
//! eprint!("{}", report.failures());
//! # Ok::<(), rvkit::test::Error>(())
//! ```
//!
//! A case is a program with `sidecars` or `CHECK` lines, or an entry of a `case_file`. With a
//! `submission` it makes a `job`. The job's `subject` is built with no `access` to expectations, and
//! the `judge` runs it, within a `budget` if it is in one of the `workers`.

mod access;
mod archive;
mod budget;
mod c;
mod case_file;
mod compiler;
mod data;
mod debugging;
mod devices;
mod expectation;
mod failure;
mod filecheck;
mod find;
mod fixture;
mod flags;
mod forbid;
mod job;
mod judge;
mod listed;
mod lit;
mod measures;
mod reports;
mod scratch;
mod sidecars;
mod subject;
mod submission;
mod text;
mod trial;
mod workers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

use self::budget::Meter;
pub use self::case_file::CaseFile;
pub use self::compiler::Compiler;
pub use self::debugging::DebuggedCase;
pub use self::failure::{Cause, Failure};
pub use self::flags::{Flags, GivenFlags};
use self::job::Job;
use self::judge::Judge;
pub use self::measures::{Measures, Metric, Weights};
pub use self::reports::{CaseResult, Comparison, Figure, Grade, Report, Verdict};
pub use self::sidecars::StatusRule;
use self::submission::Submission;
pub use self::workers::{WorkerCommand, serve};
use crate::crosscheck::{self, Peer};
use crate::files;

/// The compiler recurses as deeply on a judge's thread as on the main one.
const JUDGE_STACK_BYTES: usize = 64 << 20;

/// Which cases to run, and how.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Words for `rvkit run`, which a case's own override.
    pub flags: Flags,
    /// Only cases whose name has one of these in it, if there are any.
    pub filters: Vec<String>,
    pub shard: Option<Shard>,
    /// Whether to save what a program does as its expectation.
    pub bless: bool,
    /// A simulator that each passing case must agree with.
    pub against: Option<Peer>,
    pub lockstep: bool,
    /// The files or folders to grade with the case files, in place of their own programs.
    pub submissions: Vec<PathBuf>,
    /// The compiler under test, which each case's source goes through first.
    pub compiler: Option<Compiler>,
    /// How long it may take, if not as long as a case may run.
    pub compiler_timeout: Option<Duration>,
    /// `None` goes by the source's language.
    pub status: Option<StatusRule>,
    /// Whether right runs are measured, although no other option implies that.
    pub leaderboard: bool,
    /// The submission that the others' measures are compared with.
    pub baseline: Option<PathBuf>,
    pub weights: Option<Weights>,
    /// Files that the caller means to write, which no case may read, selected or not.
    pub reports: Vec<(PathBuf, files::Product)>,
    pub max_output: Option<u64>,
    /// How many cases run at once, or 0 for one a core.
    pub jobs: usize,
    /// Starts the processes that run the cases. Without it they run in this one, where nothing
    /// limits a build, and a case that exhausts memory ends them all.
    pub worker: Option<WorkerCommand>,
    /// When this is set, cases that have not ended are left out.
    pub interrupt: Option<Arc<AtomicBool>>,
}

impl Options {
    fn has_leaderboard(&self) -> bool {
        let implied = [self.compiler.is_some(), self.baseline.is_some(), self.weights.is_some()];
        self.leaderboard || self.flags.has_timing() || implied.contains(&true)
    }

    /// What is wrong with giving these together.
    fn conflict(&self) -> Option<&'static str> {
        let is_grading = !self.submissions.is_empty();
        let takes_submission = self.compiler.as_ref().map(Compiler::takes_submission);
        let conflicts = [
            (
                is_grading && (self.bless || self.against.is_some()),
                "submissions are not trusted, so they are neither blessed nor run on a peer",
            ),
            (
                is_grading && takes_submission == Some(false),
                "`--compiler` must say with {submission} where each student's compiler goes",
            ),
            (
                !is_grading && takes_submission == Some(true),
                "{submission} needs `--submissions` or `--submission`",
            ),
            (
                !is_grading && self.baseline.is_some(),
                "`--baseline` needs `--submissions` or `--submission`",
            ),
        ];
        conflicts.into_iter().find_map(|(holds, why)| holds.then_some(why))
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    fn parallelism(&self) -> usize {
        match self.jobs {
            0 => thread::available_parallelism().map_or(1, usize::from),
            jobs => jobs,
        }
    }
}

/// One of several equal parts of a suite, written `I/N` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let parse = |(index, count): (&str, &str)| {
            Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse);
        let valid = shard.filter(|shard| (1..=shard.count).contains(&shard.index));
        valid.ok_or("expected I/N with I from 1 to N, such as 2/4")
    }
}

/// Why a suite cannot be run at all.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read `{}`: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    /// The message begins with a line and a column.
    #[error("{}:{message}", path.display())]
    CaseFile { path: PathBuf, message: String },
    #[error("{0}")]
    Usage(String),
    #[error("no test case was found")]
    NoCase,
    #[error(transparent)]
    Peer(#[from] crosscheck::Error),
    #[error("cannot start the tests: {0}")]
    Start(#[from] io::Error),
}

impl Error {
    fn reading(path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Read { path: path.to_owned(), cause }
    }
}

/// Cases that are ready to run.
pub struct Suite {
    /// The baseline's come last.
    jobs: Vec<Job>,
    baseline_start: usize,
    options: Options,
}

impl Suite {
    /// The cases in `paths`, which are folders, programs and case files.
    pub fn find(paths: &[PathBuf], options: Options) -> Result<Suite, Error> {
        if let Some(why) = options.conflict() {
            return Err(Error::Usage(why.into()));
        }
        options.against.map(Peer::require).transpose()?;
        let mut jobs = find::jobs(paths, &options)?;
        for (report, product) in &options.reports {
            let named = paths.iter().chain(&options.submissions).cloned();
            files::refuse_overwrite(
                report,
                *product,
                named.chain(jobs.iter().flat_map(Job::files)),
            )
            .map_err(|error| Error::Usage(error.to_string()))?;
        }
        let is_wanted = |name: &str| options.filters.iter().any(|text| name.contains(text));
        jobs.retain(|job| options.filters.is_empty() || is_wanted(&job.name()));
        if jobs.is_empty() {
            return Err(Error::NoCase);
        }
        if let Some(Shard { index, count }) = options.shard {
            // A submission's cases stay together, so that its row of the table is whole.
            let mut places = 0..;
            jobs.retain(|job| {
                job.submission
                    .as_ref()
                    .map(|it| it.place)
                    .or_else(|| places.next())
                    .is_some_and(|at| at % count == index - 1)
            });
        }
        let baseline_start = jobs.len();
        if let Some(path) = &options.baseline {
            path.symlink_metadata().map_err(Error::reading(path))?;
            let submission =
                Some(Arc::new(Submission::new(options.submissions.len(), path.clone())));
            let case =
                |job: &Job| (job.column, Job { submission: submission.clone(), ..job.clone() });
            jobs.extend(jobs.iter().map(case).collect::<BTreeMap<_, _>>().into_values());
        }
        Ok(Suite { jobs, baseline_start, options })
    }

    /// The submissions in `folder`: each file or folder in it, by name.
    pub fn submissions_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
        submission::all_in(folder)
    }

    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Runs every case, and shows `progress` each result as it comes.
    pub fn run(self, progress: &(dyn Fn(&CaseResult) + Sync)) -> Result<Report, Error> {
        let Suite { jobs, baseline_start, options } = &self;
        let (started, scratch) = (Instant::now(), tempfile::tempdir()?);
        let mut results = vec![None; jobs.len()];
        let mut record = |index: usize, result| {
            progress(results[index].insert(jobs[index].label(result, options)));
        };
        match options.worker {
            Some(command) => workers::run(jobs, options, (command, scratch.path()), &mut record)?,
            None => self.run_on_threads(scratch.path(), &mut record)?,
        }
        let baseline = results.split_off(*baseline_start).into_iter().flatten().collect();
        let results = results.into_iter().flatten().collect();
        Ok(Report {
            results,
            baseline,
            elapsed: started.elapsed(),
            is_complete: !options.is_interrupted(),
        })
    }

    fn run_on_threads(
        &self,
        scratch: &Path,
        record: &mut dyn FnMut(usize, CaseResult),
    ) -> io::Result<()> {
        let Suite { jobs, options, .. } = self;
        let (next, (sender, results)) = (&AtomicUsize::new(0), mpsc::channel());
        let work = move || {
            let meter = Meter::default();
            let judge = Judge::new(options, scratch, &meter);
            let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let ended = taken.map_while(|index| Some((index, jobs.get(index)?.run(&judge))));
            _ = ended.take_while(|_| !options.is_interrupted()).try_for_each(|it| sender.send(it));
        };
        thread::scope(|scope| {
            for work in vec![work; options.parallelism().min(jobs.len())] {
                thread::Builder::new().stack_size(JUDGE_STACK_BYTES).spawn_scoped(scope, work)?;
            }
            results.into_iter().for_each(|(index, result)| record(index, result));
            Ok(())
        })
    }
}
