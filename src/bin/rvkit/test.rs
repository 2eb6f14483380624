//! `rvkit test`

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, fs, io};

use indicatif::{ProgressBar, ProgressStyle};
use rvkit::crosscheck::Peer;
use rvkit::files::{self, Mode, Product, WriteError};
use rvkit::host::catch_interrupt;
use rvkit::test::{self, Compiler, Flags, Report, Shard, StatusRule, Suite, Weights};
use rvkit::values::{bytes, named, seconds};

use crate::console;

const USAGE: u8 = 2;

/// The status when a result is missing through no fault of a program under test.
const UNGRADED: u8 = 3;

/// Each job is a process with two pipes, and a process may have only so many of those.
const MAX_JOBS: i64 = 512;

/// Run programs and compare what they do with what is expected
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rvkit test tests/
  rvkit test tests/ -O0 --against qemu --lockstep
  rvkit test cases.toml --submissions handed-in/ --csv grades.csv
  rvkit test tests/ --submissions class/ --compiler '{submission}/cc {source} -o {output}'

A case is a program with a .out or .status file beside it (and perhaps .in and .flags), a program \
with CHECK lines, or an entry of a TOML case file. Unless its flags say otherwise, it may take \
20 billion instructions, 30 seconds, 256M of heap and 8M of output.

The status is 1 if a case fails, and 3 if one could not be judged or a report not written.")]
pub struct Test {
    /// Folders to search, programs and case files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Run only the cases that have TEXT in their name
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,

    /// Run the Ith of N equal parts, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Save each program's output and status as its expectation
    #[arg(long)]
    bless: bool,

    /// Cases to run at once [default: one a core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_JOBS))]
    jobs: Option<u16>,

    /// The output past which a case fails [default: 8M]
    #[arg(long, value_name = "SIZE", value_parser = bytes::<u64>)]
    max_output: Option<u64>,

    /// Hold each passing case against another simulator too
    #[arg(long, value_name = "PEER", value_parser = named::<Peer>(Peer::NAMES.iter().copied()))]
    against: Option<Peer>,

    /// Compare pc and registers at every step of the cases under a million instructions
    #[arg(long, requires = "against")]
    lockstep: bool,

    /// The status of a program with no .status file [default: 0; for .sy files, last-line]
    #[arg(long, value_name = "RULE", value_parser = named::<StatusRule>(StatusRule::NAMES.iter().copied()))]
    status: Option<StatusRule>,

    /// Compile each source with this command, in which {source}, {output} and {submission} are
    /// replaced. No shell runs it
    #[arg(long, value_name = "WORDS", help_heading = "Grading")]
    compiler: Option<Compiler>,

    /// How long the compiler may take on one source [default: that of --timeout]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "compiler", help_heading = "Grading")]
    compiler_timeout: Option<Duration>,

    /// Rank right runs by instructions and code size, and by cycles under --timing
    #[arg(long, help_heading = "Leaderboard")]
    leaderboard: bool,

    /// Rank by the ratio to this submission's figures
    #[arg(long, value_name = "PATH", help_heading = "Leaderboard")]
    baseline: Option<PathBuf>,

    /// Rank by a weighted count too; weights look like multiply=4,load=64 [default: ravel's]
    #[arg(long, value_name = "WEIGHTS", num_args = 0..=1, require_equals = true, default_missing_value = "", help_heading = "Leaderboard")]
    weights: Option<Weights>,

    /// Grade each file, folder or zip file in DIR
    #[arg(long, value_name = "DIR", help_heading = "Grading", conflicts_with = "submission")]
    submissions: Option<PathBuf>,

    /// Grade this one file or folder
    #[arg(long, value_name = "PATH", help_heading = "Grading")]
    submission: Option<PathBuf>,

    /// Write a table of points, with a row for each submission
    #[arg(long, value_name = "FILE", help_heading = "Grading")]
    csv: Option<PathBuf>,

    /// Write Gradescope's results.json; with --submissions, PATH/NAME/results.json for each
    #[arg(long, value_name = "PATH", help_heading = "Grading")]
    gradescope: Option<PathBuf>,

    /// Write a page with the marks, the leaderboard and each failure's explanation
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    html: Option<PathBuf>,

    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,

    /// Write a JSON report
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    json: Option<PathBuf>,

    /// Be one of another `rvkit test`'s workers, with DIR for scratch files
    #[arg(long, value_name = "DIR", hide = true)]
    worker: Option<PathBuf>,

    #[command(flatten)]
    flags: Flags,
}

impl Test {
    pub fn run(self) -> ExitCode {
        if let Some(scratch) = &self.worker {
            let served = test::serve(self.options(), scratch);
            return served.map_or_else(console::fail, |()| ExitCode::SUCCESS);
        }
        let is_class = self.submissions.is_some();
        let is_grading = is_class || self.submission.is_some();
        let report = match self.find().and_then(run_with_progress) {
            Ok(report) => report,
            Err(error) => {
                let failed = console::fail(&error);
                return match error {
                    test::Error::Usage(_) => USAGE.into(),
                    test::Error::Start(_) => UNGRADED.into(),
                    _ if is_grading => UNGRADED.into(),
                    _ => failed,
                };
            }
        };
        // A class's failures would bury its table. The other reports have them in full.
        console::tell(if is_class { String::new() } else { report.failures() });
        if is_grading {
            console::tell(report.grade_table());
        }
        console::tell(report.leaderboard());
        console::tell(report.summary());

        if !report.is_complete {
            console::fail("interrupted: some cases have not run, and no report is written");
            return UNGRADED.into();
        }
        if let Err(error) = self.write_reports(&report) {
            console::fail(error);
            return UNGRADED.into();
        }
        if report.ungraded() > 0 {
            return UNGRADED.into();
        }
        // A shard of a small suite may rightly be empty.
        if !report.has_cases() && self.shard.is_none() {
            return console::fail(test::Error::NoCase);
        }
        if report.failed() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn find(&self) -> Result<Suite, test::Error> {
        let submissions = match &self.submissions {
            Some(folder) => Suite::submissions_in(folder)?,
            None => Vec::from_iter(self.submission.clone()),
        };
        let (interrupt, worker) = (catch_interrupt(), Some(worker_command as _));
        Suite::find(&self.paths, test::Options { submissions, interrupt, worker, ..self.options() })
    }

    /// The options that a worker needs too.
    fn options(&self) -> test::Options {
        let reports = [
            (&self.csv, "submission,score,"),
            (&self.gradescope, "{\n  \""),
            (&self.html, "<!DOCTYPE html>"),
            (&self.junit, "<?xml "),
            (&self.json, "{\"version\":"),
        ];
        let report = |(path, opening): (&Option<PathBuf>, _)| {
            Some((path.clone()?, Product::Record { opening }))
        };
        test::Options {
            flags: self.flags.clone(),
            filters: self.filter.clone(),
            shard: self.shard,
            compiler: self.compiler.clone(),
            compiler_timeout: self.compiler_timeout,
            status: self.status,
            leaderboard: self.leaderboard,
            baseline: self.baseline.clone(),
            weights: self.weights,
            bless: self.bless,
            against: self.against,
            lockstep: self.lockstep,
            reports: reports.into_iter().filter_map(report).collect(),
            max_output: self.max_output,
            jobs: self.jobs.map_or(0, usize::from),
            ..test::Options::default()
        }
    }

    fn write_reports(&self, report: &Report) -> Result<(), WriteError> {
        let write = |path: &Path, contents: &[u8]| files::replace(path, contents, Mode::Data);
        self.json.iter().try_for_each(|path| write(path, report.to_json().as_bytes()))?;
        self.junit.iter().try_for_each(|path| write(path, &report.to_junit()))?;
        self.html.iter().try_for_each(|path| write(path, report.to_html().as_bytes()))?;
        self.csv.iter().try_for_each(|path| write(path, &report.to_csv()))?;
        let Some(path) = &self.gradescope else { return Ok(()) };
        report.grades().iter().try_for_each(|grade| {
            let Some(results) = report.to_gradescope(grade) else { return Ok(()) };
            let mut path = path.clone();
            if self.submissions.is_some() {
                path.push(grade.file_name);
                fs::create_dir_all(&path).map_err(WriteError::at(&path))?;
                path.push("results.json");
            }
            write(&path, results.as_bytes())
        })
    }
}

/// This very command again, as a worker.
fn worker_command(scratch: &Path) -> io::Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["test", "--worker"]).arg(scratch).args(env::args_os().skip(2));
    Ok(command)
}

/// The bar shows only on a terminal.
fn run_with_progress(suite: Suite) -> Result<Report, test::Error> {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {msg:.red}");
    let bar =
        ProgressBar::new(suite.len() as u64).with_style(style.expect("the template is valid"));
    let failed = AtomicUsize::new(0);
    let report = suite.run(&|result| {
        if result.failure().is_some() {
            bar.set_message(format!("{} failed", failed.fetch_add(1, Ordering::Relaxed) + 1));
        }
        bar.inc(1);
    });
    bar.finish_and_clear();
    report
}
