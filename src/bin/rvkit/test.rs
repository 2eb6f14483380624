//! `rvkit test`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use rvkit::crosscheck::Peer;
use rvkit::files::{self, Mode, Product, WriteError};
use rvkit::test::{self, Flags, Report, Shard, Suite};
use rvkit::values::{bytes, named};

use crate::console;
use crate::program::catch_interrupt;

const USAGE: u8 = 2;

/// Idle workers spin, so that thousands of them stall a computer.
const MAX_JOBS: i64 = 512;

/// Run programs and compare what they do with what is expected
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rvkit test tests/
  rvkit test tests/ -O0 --against qemu --lockstep
  rvkit test cases.toml --submissions handed-in/ --csv grades.csv

A case is a program with a .out or .status file beside it (and perhaps .in and .flags), a program \
with CHECK lines, or an entry of a TOML case file. Unless its flags say otherwise, it may take \
20 billion instructions, 30 seconds, 256M of heap and 8M of output.")]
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

    /// Grade each file or folder in DIR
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

    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,

    /// Write a JSON report
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    json: Option<PathBuf>,

    #[command(flatten)]
    flags: Flags,
}

impl Test {
    pub fn run(self) -> ExitCode {
        let report = match self.find().and_then(run_with_progress) {
            Ok(report) => report,
            Err(error @ test::Error::Usage(_)) => {
                console::fail(error);
                return USAGE.into();
            }
            Err(error) => return console::fail(error),
        };
        // A class's failures would bury its table. The other reports have them in full.
        let is_class = self.submissions.is_some();
        console::tell(if is_class { String::new() } else { report.failures() });
        if is_class || self.submission.is_some() {
            console::tell(report.grade_table());
        }
        console::tell(report.summary());

        if !report.is_complete {
            return console::fail("interrupted: some cases have not run, and no report is written");
        }
        if let Err(error) = self.write_reports(&report) {
            return console::fail(error);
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
        let reports = [
            (&self.csv, "submission,score,"),
            (&self.gradescope, "{\n  \""),
            (&self.junit, "<?xml "),
            (&self.json, "{\"version\":"),
        ];
        let report = |(path, opening): (&Option<PathBuf>, _)| {
            Some((path.clone()?, Product::Record { opening }))
        };
        let options = test::Options {
            flags: self.flags.clone(),
            filters: self.filter.clone(),
            shard: self.shard,
            bless: self.bless,
            against: self.against,
            lockstep: self.lockstep,
            submissions,
            reports: reports.into_iter().filter_map(report).collect(),
            max_output: self.max_output,
            jobs: self.jobs.map_or(0, usize::from),
            interrupt: catch_interrupt(),
        };
        Suite::find(&self.paths, options)
    }

    fn write_reports(&self, report: &Report) -> Result<(), WriteError> {
        let write = |path: &Path, contents: &[u8]| files::replace(path, contents, Mode::Data);
        self.json.iter().try_for_each(|path| write(path, report.to_json().as_bytes()))?;
        self.junit.iter().try_for_each(|path| write(path, &report.to_junit()))?;
        self.csv.iter().try_for_each(|path| write(path, &report.to_csv()))?;
        let Some(path) = &self.gradescope else { return Ok(()) };
        report.grades().iter().try_for_each(|grade| {
            let mut path = path.clone();
            if self.submissions.is_some() {
                path.push(grade.submission);
                fs::create_dir_all(&path).map_err(WriteError::at(&path))?;
                path.push("results.json");
            }
            write(&path, grade.to_gradescope().as_bytes())
        })
    }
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
