//! The test runner: finds cases, runs them in parallel in this process, and reports.
//!
//! ```no_run
//! use rvkit::test::{Options, Suite};
//!
//! let report = Suite::find(&["tests/cases".into()], Options::default())?.run(&|_| {})?;
//! eprint!("{}", report.failures());
//! # Ok::<(), rvkit::test::Error>(())
//! ```
//!
//! A case is a program with `sidecars` or `directives`, or an entry of a `case_file`. Its
//! `subject` builds under a policy that keeps expectations from it, and `judge` runs it.

mod case_file;
mod directives;
mod expectation;
mod find;
mod fixture;
mod flags;
mod grades;
mod json;
mod judge;
mod junit;
mod listed;
mod report;
mod scratch;
mod sidecars;
mod subject;
mod text;

use std::ffi::OsString;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use rayon::prelude::*;

pub use self::case_file::CaseFile;
use self::find::Job;
pub use self::flags::Flags;
pub use self::grades::Grade;
use self::judge::Judge;
pub use self::report::{CaseResult, Comparison, Failure, Report, Verdict};
use crate::crosscheck::{self, Peer};
use crate::files;

/// The compiler recurses as deeply on a worker as on the main thread.
const WORKER_STACK_BYTES: usize = 64 << 20;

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
    /// Files that the caller means to write, which no case may read, selected or not.
    pub reports: Vec<(PathBuf, files::Product)>,
    pub max_output: Option<u64>,
    /// The number of threads, or 0 for one a core.
    pub jobs: usize,
    /// When this is set, cases that have not ended are left out.
    pub interrupt: Option<Arc<AtomicBool>>,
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
    jobs: Vec<Job>,
    options: Options,
}

impl Suite {
    /// The cases in `paths`, which are folders, programs and case files.
    pub fn find(paths: &[PathBuf], options: Options) -> Result<Suite, Error> {
        if !options.submissions.is_empty() && (options.bless || options.against.is_some()) {
            let why = "submissions are not trusted, so they are neither blessed nor run on a peer";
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
                job.submission().or_else(|| places.next()).is_some_and(|at| at % count == index - 1)
            });
        }
        Ok(Suite { jobs, options })
    }

    /// The submissions in `folder`: each file or folder in it, by name.
    pub fn submissions_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
        find::submissions(folder)
    }

    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Runs every case, and shows `progress` each result as it comes.
    pub fn run(self, progress: &(dyn Fn(&CaseResult) + Sync)) -> Result<Report, Error> {
        let Suite { jobs, options } = self;
        let started = Instant::now();
        let judge = Judge { options: &options, folders: Default::default() };
        let is_interrupted =
            || options.interrupt.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed));
        let run = |job: Job| {
            let result = (!is_interrupted()).then(|| run_alone(&job, &judge));
            result.filter(|_| !is_interrupted()).inspect(progress)
        };
        let pool = rayon::ThreadPoolBuilder::new().stack_size(WORKER_STACK_BYTES);
        let pool = pool.num_threads(options.jobs).build().map_err(io::Error::other)?;
        // Cases differ too much in length to be handed out in batches.
        let results: Vec<_> =
            pool.install(|| jobs.into_par_iter().with_max_len(1).map(run).collect());
        let results = results.into_iter().flatten().collect();
        Ok(Report { results, elapsed: started.elapsed(), is_complete: !is_interrupted() })
    }
}

/// Runs a job so that nothing it does, a bug in rvkit included, affects another.
fn run_alone(job: &Job, judge: &Judge) -> CaseResult {
    let started = Instant::now();
    let mut result = job.blank_result();
    let verdict = panic::catch_unwind(AssertUnwindSafe(|| match job {
        Job::Sidecars { program, is_named } => {
            sidecars::run(program, *is_named, judge, &mut result)
        }
        Job::Listed(listed) => listed.run(judge, &mut result),
    }));
    let crashed = |_| Err(Failure::new("rvkit crashed on this case, which is a bug in rvkit"));
    result.verdict = verdict.unwrap_or_else(crashed).unwrap_or_else(|failure| {
        Verdict::Failed(Box::new(Failure { repeat: repeat(job, judge.options), ..failure }))
    });
    result.elapsed = started.elapsed();
    result
}

/// The shell command that runs `job` again.
fn repeat(job: &Job, options: &Options) -> String {
    let mut words: Vec<OsString> = vec!["rvkit".into(), "test".into()];
    words.extend(job.selection());
    words.extend(options.flags.words().iter().cloned());
    words.extend(options.max_output.map(|bytes| format!("--max-output={bytes}").into()));
    words.extend(options.against.map(|peer| format!("--against={peer}").into()));
    words.extend(options.lockstep.then(|| "--lockstep".into()));
    let quote = |word: &OsString| {
        let word = text::visible(&word.to_string_lossy());
        let is_plain =
            word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-=_./".contains(&byte));
        if is_plain { word } else { shlex::try_quote(&word).unwrap_or_default().into_owned() }
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}
