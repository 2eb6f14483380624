//! Hands batches of cases to worker processes, and works out which case made one die.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use super::{Reply, Request, WorkerCommand};
use crate::host::{self, Process};
use crate::test::budget::{Overrun, Phase, Resource};
use crate::test::job::{BuildKey, Job, Source};
use crate::test::{CaseResult, Cause, Failure, Options};

const MAX_BATCH: usize = 32;

/// How often the interrupt flag is looked at.
const INTERRUPT_INTERVAL: Duration = Duration::from_millis(100);

/// A worker's number and its reply, or `None` once it has ended.
type Event = (usize, Option<Reply>);

/// Runs `jobs`, and gives `record` each one's index and result as it comes.
pub(in crate::test) fn run(
    jobs: &[Job],
    options: &Options,
    (command, scratch): (WorkerCommand, &Path),
    record: &mut dyn FnMut(usize, CaseResult),
) -> io::Result<()> {
    let (sender, events) = mpsc::channel();
    let mut pool = Pool {
        jobs,
        record,
        size: options.parallelism(),
        waiting: (0..jobs.len()).collect(),
        suspects: Vec::new(),
        unbuildable: HashMap::new(),
        workers: HashMap::new(),
    };
    let mut numbers = 0..;
    while !options.is_interrupted() && !pool.is_done() {
        while pool.needs_worker() {
            let number = numbers.next().unwrap_or_default();
            pool.workers.insert(number, Worker::start(command, scratch, number, sender.clone())?);
        }
        match events.recv_timeout(INTERRUPT_INTERVAL) {
            Ok((number, Some(reply))) => pool.take_reply(number, reply),
            Ok((number, None)) => pool.take_death(number)?,
            Err(_) => {}
        }
        pool.hand_out();
    }
    // All are told to stop before any is waited for.
    pool.workers.values_mut().for_each(|worker| worker.process.child.stdin = None);
    Ok(())
}

struct Pool<'a> {
    jobs: &'a [Job],
    record: &'a mut dyn FnMut(usize, CaseResult),
    /// The most workers at once.
    size: usize,
    waiting: VecDeque<usize>,
    /// Jobs that a worker had when it died. Each is run again as a new worker's only job, so that
    /// none is blamed for another.
    suspects: Vec<usize>,
    /// Builds that overran their budget, which a submission's other cases need not wait for again.
    unbuildable: HashMap<BuildKey, Failure>,
    workers: HashMap<usize, Worker>,
}

struct Worker {
    process: Process,
    has_started: bool,
    /// How many jobs it has been given in its life.
    given: usize,
    /// The jobs that it has yet to answer.
    batch: Vec<usize>,
}

impl Pool<'_> {
    fn is_done(&self) -> bool {
        self.unassigned() == 0 && self.workers.values().all(|worker| worker.batch.is_empty())
    }

    fn unassigned(&self) -> usize {
        self.waiting.len() + self.suspects.len()
    }

    fn needs_worker(&self) -> bool {
        let idle = self.workers.values().filter(|worker| worker.batch.is_empty());
        self.workers.len() < self.size && idle.count() < self.unassigned()
    }

    fn hand_out(&mut self) {
        let is_idle = |worker: &Worker| worker.has_started && worker.batch.is_empty();
        if !self.suspects.is_empty() {
            self.workers.retain(|_, worker| !is_idle(worker) || worker.given == 0);
        }
        for worker in self.workers.values_mut().filter(|worker| is_idle(worker)) {
            // Batches shrink towards the end, so that the workers finish together.
            let length = self.waiting.len().div_ceil(2 * self.size).min(MAX_BATCH);
            let mut batch = match self.suspects.pop() {
                Some(suspect) => vec![suspect],
                None => self.waiting.drain(..length).collect(),
            };
            batch.retain(|&index| {
                let known = self.jobs[index].build_key().and_then(|it| self.unbuildable.get(&it));
                known.inspect(|&it| (self.record)(index, CaseResult::of(it.clone()))).is_none()
            });
            worker.give(batch, self.jobs);
        }
    }

    fn take_reply(&mut self, number: usize, Reply { results, overrun }: Reply) {
        let Some(worker) = self.workers.get_mut(&number) else { return };
        worker.has_started = true;
        let was_alone = worker.given == 1;
        let mut batch = std::mem::take(&mut worker.batch).into_iter();
        for (result, index) in results.into_iter().zip(&mut batch) {
            (self.record)(index, result);
        }
        if let Some(overrun) = overrun {
            self.workers.remove(&number);
            batch.next().into_iter().for_each(|index| self.take_overrun(index, overrun, was_alone));
        }
        batch.rev().for_each(|index| self.waiting.push_front(index));
    }

    fn take_overrun(&mut self, index: usize, overrun: Overrun, was_alone: bool) {
        // The memory may be what earlier cases left behind, so the case is tried again by itself.
        if matches!(overrun.resource, Resource::Memory(_)) && !was_alone {
            return self.suspects.push(index);
        }
        let failure = overrun.failure();
        let build = self.jobs[index].build_key().filter(|_| overrun.phase == Phase::Building);
        self.unbuildable.extend(build.map(|build| (build, failure.clone())));
        (self.record)(index, CaseResult::of(failure));
    }

    fn take_death(&mut self, number: usize) -> io::Result<()> {
        let Some(mut worker) = self.workers.remove(&number) else { return Ok(()) };
        let status = worker.process.child.wait()?;
        match worker.batch[..] {
            _ if !worker.has_started => {
                return Err(io::Error::other(format!("a worker ended as it started ({status})")));
            }
            [index] if worker.given == 1 => (self.record)(index, CaseResult::of(crash(status))),
            ref batch => self.suspects.extend(batch.iter().rev()),
        }
        Ok(())
    }
}

/// The failure of a case that has ended a new worker by itself.
fn crash(status: ExitStatus) -> Failure {
    if host::has_crashed(status) {
        let summary = format!("rvkit ran out of memory or crashed on this case ({status})");
        Failure::new(summary).because(Cause::Crash)
    } else {
        Failure::of_host(format!("the process that ran this case was stopped ({status})"))
    }
}

impl Worker {
    fn start(
        command: WorkerCommand,
        scratch: &Path,
        number: usize,
        events: Sender<Event>,
    ) -> io::Result<Worker> {
        let mut command = command(scratch)?;
        let mut process = Process::in_group(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let replies = BufReader::new(process.child.stdout.take().expect("it is piped")).lines();
        let worker = Worker { process, has_started: false, given: 0, batch: Vec::new() };
        thread::Builder::new().spawn(move || {
            let replies = replies.map_while(|line| serde_json::from_str(&line.ok()?).ok());
            replies.map(Some).chain([None]).try_for_each(|reply| events.send((number, reply)))
        })?;
        Ok(worker)
    }

    fn give(&mut self, batch: Vec<usize>, jobs: &[Job]) {
        let Some(stdin) = self.process.child.stdin.as_mut().filter(|_| !batch.is_empty()) else {
            return;
        };
        let requests: Vec<Request> = batch.iter().map(|&index| Request::of(&jobs[index])).collect();
        let line = serde_json::to_string(&requests).expect("requests are plain data") + "\n";
        // If the worker has died, the end of its replies says so.
        _ = stdin.write_all(line.as_bytes());
        self.given += batch.len();
        self.batch = batch;
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its standard input, which tells it to stop.
        _ = self.process.child.wait();
    }
}

impl Request {
    fn of(job: &Job) -> Request {
        let submission = job.submission.as_ref().map(|it| it.path.clone().into());
        let (path, is_named, listed) = match &job.source {
            Source::Sidecars { program, is_named } => (program, *is_named, None),
            Source::Listed { file, index } => (&file.path, true, Some((file.hash, *index))),
        };
        Request { path: path.into(), is_named, listed, submission }
    }
}
