//! Which cases to run, and how.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::{Compiler, Flags, StatusRule, Weights, WorkerCommand};
use crate::crosscheck::Peer;
use crate::files;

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
    pub(super) fn has_leaderboard(&self) -> bool {
        let implied = [self.compiler.is_some(), self.baseline.is_some(), self.weights.is_some()];
        self.leaderboard || self.flags.has_timing() || implied.contains(&true)
    }

    /// What is wrong with giving these together.
    pub(super) fn conflict(&self) -> Option<&'static str> {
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

    pub(super) fn is_interrupted(&self) -> bool {
        self.interrupt.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    pub(super) fn parallelism(&self) -> usize {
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

impl Shard {
    /// Whether the item at `place`, counted from 0, is in this part.
    pub(super) fn holds(self, place: usize) -> bool {
        place % self.count == self.index - 1
    }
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
