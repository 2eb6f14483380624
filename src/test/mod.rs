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
//! The way of one case through the modules:
//!
//! 1. `find` lists the cases. Each is a program with `sidecars` or `CHECK` lines (`lit`,
//!    `filecheck`), or an entry of a `case_file`. One case for one `submission` is a `job`.
//! 2. `workers` runs the jobs in child processes, each within a `budget` of time and memory.
//! 3. The `judge` has the program built (`compiler`, `subject`), with no `access` to expectations.
//! 4. It runs the program (`trial`), with the registers and memory of a `fixture` and the files of a
//!    `scratch` folder, and holds the result to the `expectation`.
//! 5. `reports` writes the results.

mod access;
mod archive;
mod budget;
mod case_file;
mod compiler;
mod data;
mod debugging;
mod devices;
mod diff;
mod display;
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
mod options;
mod reports;
mod scratch;
mod sidecars;
mod subject;
mod submission;
mod text;
mod toolchain;
mod trial;
mod workers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;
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
pub use self::options::{Options, Shard};
pub use self::reports::{CaseResult, Comparison, Figure, Grade, Report, Verdict};
pub use self::sidecars::StatusRule;
use self::submission::Submission;
pub use self::workers::{WorkerCommand, serve};
use crate::crosscheck::{self, Peer};
use crate::files;

/// The compiler recurses as deeply on a judge's thread as on the main one.
const JUDGE_STACK_BYTES: usize = 64 << 20;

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
        if let Some(shard) = options.shard {
            // A submission's cases stay together, so that its row of the table is whole.
            let place = |index, job: &Job| job.submission.as_ref().map_or(index, |it| it.place);
            let held =
                jobs.into_iter().enumerate().filter(|(index, job)| shard.holds(place(*index, job)));
            jobs = held.map(|(_, job)| job).collect();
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
