//! A worker process: one thread takes requests, one judges cases, and one watches what they cost.

use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::{Reply, Request};
use crate::test::budget::Meter;
use crate::test::job::{Job, Source};
use crate::test::judge::Judge;
use crate::test::listed::LoadedCases;
use crate::test::submission::Submission;
use crate::test::{CaseResult, Failure, JUDGE_STACK_BYTES, Options};

/// After this long the rest of a batch is handed back, for workers that may be idle. A shorter
/// time would cost each run of a compiler a round trip to the parent.
const BATCH_TIME: Duration = Duration::from_millis(100);

/// How often time and memory are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);

/// How long an interrupted case has to end the processes that it started.
const TIME_TO_STOP: Duration = Duration::from_secs(1);

/// What the judging thread and the watchdog share.
#[derive(Default)]
struct Shared {
    meter: Meter,
    unsent: Mutex<Reply>,
}

/// Judges the cases that arrive on standard input, in folders beneath `scratch`, until that input
/// ends or a case overruns its budget. The process must then exit, as a case may still be running.
pub fn serve(options: Options, scratch: &Path) -> io::Result<()> {
    crate::host::adopt_orphans();
    let interrupt = Arc::new(AtomicBool::new(false));
    let options = Options { interrupt: Some(interrupt.clone()), ..options };
    let (shared, scratch) = (Arc::new(Shared::default()), scratch.to_owned());
    let ((request, batches), (finish, finished)) = (mpsc::channel(), mpsc::channel());

    let flag = interrupt.clone();
    thread::Builder::new().spawn(move || take_requests(&request, &flag))?;
    let judges_share = shared.clone();
    let judge = move || finish.send(judge_batches(&batches, &options, &scratch, &judges_share));
    thread::Builder::new().stack_size(JUDGE_STACK_BYTES).spawn(judge)?;

    while !interrupt.load(Ordering::Relaxed) {
        match finished.recv_timeout(WATCH_INTERVAL) {
            Err(RecvTimeoutError::Timeout) => {}
            ended => return ended.map_err(io::Error::other)?,
        }
        // With this lock held, the case that is being measured cannot be recorded as ended.
        let mut unsent = shared.unsent();
        let memory = || memory_stats::memory_stats().map_or(0, |it| it.physical_mem as u64);
        unsent.overrun = shared.meter.overrun(memory);
        if unsent.overrun.is_some() {
            let sent = send(&mut unsent);
            // Left locked, so that nothing more is sent before the process exits.
            std::mem::forget(unsent);
            return sent;
        }
    }
    finished.recv_timeout(TIME_TO_STOP).unwrap_or(Ok(()))
}

/// The end of standard input means that the parent has finished, been interrupted or died.
fn take_requests(batches: &Sender<String>, interrupt: &AtomicBool) {
    _ = io::stdin().lock().lines().map_while(Result::ok).try_for_each(|line| batches.send(line));
    interrupt.store(true, Ordering::Relaxed);
}

fn judge_batches(
    batches: &Receiver<String>,
    options: &Options,
    scratch: &Path,
    shared: &Shared,
) -> io::Result<()> {
    let judge = Judge::new(options, scratch, &shared.meter);
    let mut case_files = HashMap::new();
    send(&mut shared.unsent())?;
    for batch in batches {
        let started = Instant::now();
        for request in serde_json::from_str::<Vec<Request>>(&batch)? {
            let result = match request.job(&mut case_files, options) {
                Ok(job) => job.run(&judge),
                Err(failure) => CaseResult::of(failure),
            };
            if options.is_interrupted() {
                return Ok(());
            }
            shared.unsent().results.push(result);
            if started.elapsed() > BATCH_TIME {
                break;
            }
        }
        send(&mut shared.unsent())?;
    }
    Ok(())
}

fn send(reply: &mut Reply) -> io::Result<()> {
    let line = serde_json::to_string(&std::mem::take(reply))? + "\n";
    io::stdout().write_all(line.as_bytes())
}

impl Shared {
    fn unsent(&self) -> MutexGuard<'_, Reply> {
        self.unsent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Request {
    fn job(
        self,
        case_files: &mut HashMap<PathBuf, Arc<LoadedCases>>,
        options: &Options,
    ) -> Result<Job, Failure> {
        let path = PathBuf::from(self.path);
        let submission = self.submission.map(|path| Arc::new(Submission::new(0, path.into())));
        let Some((hash, index)) = self.listed else {
            let source = Source::Sidecars { program: path, is_named: self.is_named };
            return Ok(Job { source, submission, column: 0 });
        };
        if !case_files.contains_key(&path) {
            case_files
                .insert(path.clone(), LoadedCases::read(&path, options).map_err(Failure::of_host)?);
        }
        let file = case_files.get(&path).filter(|file| file.hash == hash).cloned();
        let changed = || Failure::of_host(format!("{} changed during the run", path.display()));
        Ok(Job {
            source: Source::Listed { file: file.ok_or_else(changed)?, index },
            submission,
            column: 0,
        })
    }
}
