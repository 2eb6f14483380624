//! One case for one submission: the unit of work, and of a report.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::judge::Judge;
use super::listed::LoadedCases;
use super::reports::Scoring;
use super::submission::Submission;
use super::{CaseResult, Cause, Failure, Options, Verdict, display, sidecars};
use crate::files;

/// It holds only paths, so a suite of any size takes little memory.
#[derive(Clone)]
pub(super) struct Job {
    pub source: Source,
    /// `None` where the suite's own program is tested.
    pub submission: Option<Arc<Submission>>,
    /// The case's place among the suite's, which is the same for every submission.
    pub column: usize,
}

/// Where a case is written.
#[derive(Clone)]
pub(super) enum Source {
    /// `is_named` if the user gave this very file, which must then have an expectation.
    Sidecars {
        program: PathBuf,
        is_named: bool,
    },
    Listed {
        file: Arc<LoadedCases>,
        index: usize,
    },
}

/// All that a case's executable depends on. Jobs that have this in common are built only once.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct BuildKey {
    case_file: PathBuf,
    submission: Option<PathBuf>,
    program: Vec<PathBuf>,
    defines: BTreeMap<String, i64>,
}

impl Job {
    pub fn name(&self) -> String {
        match (&self.source, &self.submission) {
            (Source::Sidecars { program, .. }, None) => display::name(program),
            (Source::Sidecars { program, .. }, Some(submission)) => {
                format!("{} [{}]", display::name(&submission.path), display::name(program))
            }
            (Source::Listed { file, index }, submission) => {
                let owner = submission.as_ref().map_or(&file.path, |it| &it.path);
                format!("{} [{}]", display::name(owner), display::visible(&file.case(*index).name))
            }
        }
    }

    /// `None` for a program with sidecars, which has only one job.
    pub fn build_key(&self) -> Option<BuildKey> {
        let Source::Listed { file, index } = &self.source else { return None };
        Some(self.key_of(file, *index))
    }

    fn key_of(&self, file: &LoadedCases, index: usize) -> BuildKey {
        BuildKey {
            case_file: file.path.clone(),
            submission: self.submission.as_ref().map(|it| it.path.clone()),
            program: file.case(index).program.all().to_vec(),
            defines: file.case(index).define.clone(),
        }
    }

    /// The files that it reads.
    pub fn files(&self) -> Vec<PathBuf> {
        match &self.source {
            Source::Sidecars { program, .. } => sidecars::files(program),
            Source::Listed { file, index } => file.files(*index),
        }
    }

    /// Judges the case. A panic fails it alone.
    pub fn run(&self, judge: &Judge) -> CaseResult {
        let (started, mut result) = (Instant::now(), CaseResult::default());
        let submission = self.submission.as_deref();
        let verdict = panic::catch_unwind(AssertUnwindSafe(|| match &self.source {
            Source::Sidecars { program, is_named } => {
                sidecars::run(program, *is_named, submission, judge, &mut result)
            }
            Source::Listed { file, index } => {
                let find = || file.subject(*index, submission, judge);
                let subject = judge.subjects.get(self.key_of(file, *index), find);
                file.run(*index, subject.as_deref(), judge, &mut result)
            }
        }));
        judge.meter.stop();
        let bug = "rvkit crashed on this case, which is a bug in rvkit";
        let verdict = verdict.unwrap_or_else(|_| Err(Failure::new(bug).because(Cause::Crash)));
        let verdict = verdict.unwrap_or_else(|failure| Verdict::Failed(Box::new(failure)));
        CaseResult { verdict, elapsed: started.elapsed(), ..result }
    }

    /// Completes a result with what the job itself says: its name, its worth, how to repeat it, and
    /// whether a failure counts against a submission.
    pub fn label(&self, mut result: CaseResult, options: &Options) -> CaseResult {
        if let Verdict::Failed(mut failure) = result.verdict {
            failure.repeat = self.repeat(options);
            failure.debug =
                self.debug(options).filter(|_| failure.cause == Cause::Wrong).map(Box::from);
            if options.compiler.is_some() && failure.cause == Cause::Wrong {
                failure.cause = Cause::Miscompiled;
                failure.summary.insert_str(0, "miscompiled: ");
            }
            result.verdict = match failure.cause {
                Cause::Host => Verdict::Ungraded(failure),
                Cause::Suite if self.submission.is_some() => Verdict::Ungraded(failure),
                _ => Verdict::Failed(failure),
            };
        }
        let scoring = self.scoring(options).filter(|_| result.verdict != Verdict::Untested);
        CaseResult { name: self.name(), scoring: scoring.map(Box::new), ..result }
    }

    fn scoring(&self, options: &Options) -> Option<Scoring> {
        let (case, points, hidden) = match &self.source {
            Source::Sidecars { .. } if options.compiler.is_none() => return None,
            Source::Sidecars { program, .. } => (display::name(program), 1.0, false),
            Source::Listed { file, index } => {
                let case = file.case(*index);
                (case.name.clone(), case.points, case.hidden)
            }
        };
        Some(Scoring {
            submission: self.submission.clone(),
            column: self.column,
            case,
            points,
            hidden,
        })
    }

    /// The shell command that runs it again.
    fn repeat(&self, options: &Options) -> String {
        let mut words: Vec<OsString> = vec!["rvkit".into(), "test".into()];
        match &self.source {
            Source::Sidecars { program, .. } => words.push(operand(program)),
            Source::Listed { file, index } => {
                let filter = format!("[{}]", display::visible(&file.case(*index).name));
                words.extend([operand(&file.path), "--filter".into(), filter.into()]);
            }
        }
        words.extend(self.submission_words());
        words.extend(options.flags.words().iter().cloned());
        words
            .extend(options.compiler.iter().flat_map(|it| ["--compiler".into(), it.text().into()]));
        let seconds = options.compiler_timeout.map(|time| time.as_secs_f64());
        words.extend(seconds.map(|it| format!("--compiler-timeout={it}").into()));
        words.extend(options.status.map(|rule| format!("--status={rule}").into()));
        words.extend(options.max_output.map(|bytes| format!("--max-output={bytes}").into()));
        words.extend(options.against.map(|peer| format!("--against={peer}").into()));
        words.extend(options.lockstep.then(|| "--lockstep".into()));
        display::command(&words)
    }

    /// The shell command that opens it in the debugger.
    fn debug(&self, options: &Options) -> Option<String> {
        let Source::Listed { file, index } = &self.source else { return None };
        let name = format!("--case={}", file.case(*index).name).into();
        let mut words = vec!["rvkit".into(), "debug".into(), operand(&file.path), name];
        words.extend(self.submission_words().chain(options.flags.debugger_words().cloned()));
        options.compiler.is_none().then(|| display::command(&words))
    }

    fn submission_words(&self) -> impl Iterator<Item = OsString> {
        self.submission.iter().flat_map(|it| ["--submission".into(), operand(&it.path)])
    }
}

fn operand(path: &Path) -> OsString {
    files::as_operand(path).into()
}
