//! A run that can go backwards.
//!
//! A run is deterministic, given the journal of its calls. So going back is restoring the last
//! checkpoint before the goal, and running forwards from there with no input or output.
//! Checkpoints are dense near the present step and thin out with distance, within a budget.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rvkit_isa::{Inst, Reg};

use crate::hart::Trap;
use crate::limits::Limits;
use crate::machine::{Checkpoint, Machine};
use crate::memory::BadAddress;
use crate::observer::{FastStep, Observer, State, Step};
use crate::outcome::{Limit, Outcome};

/// Steps between checkpoints, unless the tracker is slow.
const INTERVAL: u64 = 1 << 21;
/// Going back leaves a checkpoint this far before its goal, as the next move is likely to be short.
const NEAR: u64 = 1 << 12;
/// A search backwards looks over this many steps first, and then that many, as most end at once.
const FIRST_STRETCHES: [u64; 2] = [1 << 6, 1 << 10];
const MAX_CHECKPOINTS: usize = 48;
/// The guest memory that checkpoints may hold, unless [`MIN_CHECKPOINTS`] already hold more.
const MAX_BYTES: usize = 128 << 20;
const MIN_CHECKPOINTS: usize = 4;

/// A change made from outside the guest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Set a register.
    Register(Reg, u64),
    /// Go on from another address.
    Pc(u32),
    /// Write bytes at an address, read-only or not.
    Memory(u32, Vec<u8>),
}

/// What a search through a [`History`] looks for. A closure will do.
pub trait StopCondition<T> {
    /// Whether `step`, which `tracker` has seen, is it.
    fn finds(&mut self, tracker: &T, step: &Step<'_>) -> bool;

    /// Whether `trap`, which `tracker` has seen and which left `state`, is it.
    fn finds_trap(&mut self, _tracker: &T, _state: &State<'_>, _trap: &Trap) -> bool {
        false
    }

    /// Whether an instruction that `tracker` has yet to see is surely not, so that it may be
    /// [given to the fast path](Observer::retired_fast).
    #[inline(always)]
    fn ignores(&self, _tracker: &T, _step: &FastStep<'_>) -> bool {
        false
    }
}

impl<T, F: FnMut(&T, &Step<'_>) -> bool> StopCondition<T> for F {
    fn finds(&mut self, tracker: &T, step: &Step<'_>) -> bool {
        self(tracker, step)
    }
}

/// A machine together with its past.
///
/// The tracker `T` observes every instruction, and goes back in time with the machine, because a
/// clone of it is kept with each checkpoint. Its clones should be cheap.
pub struct History<T> {
    machine: Machine,
    tracker: T,
    /// By step. The first is never dropped.
    marks: BTreeMap<u64, Mark<T>>,
    /// The steps at which the run was edited. Their marks are never dropped, and replay resumes
    /// from them.
    edited: BTreeSet<u64>,
    furthest: u64,
    interval: u64,
    tracker_bytes: fn(&T, &T) -> usize,
    pause: Option<Arc<AtomicBool>>,
    /// Whether the machine has run on without the tracker.
    is_ahead: bool,
}

struct Mark<T> {
    checkpoint: Checkpoint,
    tracker: T,
    /// The memory that it does not share with the mark before.
    bytes: usize,
}

impl<T: Observer + Clone> History<T> {
    /// Starts recording from the machine's present step.
    pub fn new(machine: Machine, tracker: T) -> Self {
        let furthest = machine.cpu().retired;
        let (marks, edited) = Default::default();
        let mut history = Self {
            machine,
            tracker,
            marks,
            edited,
            furthest,
            interval: INTERVAL,
            tracker_bytes: |_, _| 0,
            pause: None,
            is_ahead: false,
        };
        history.mark();
        history
    }

    /// Counts the trackers against the budget too. `bytes` gives the memory that its first argument
    /// does not share with its second.
    #[must_use]
    pub fn weighing(self, bytes: fn(&T, &T) -> usize) -> Self {
        Self { tracker_bytes: bytes, ..self }
    }

    /// Takes checkpoints `times` as often, so that a step back is no slower with a slow tracker.
    #[must_use]
    pub fn denser(self, times: u64) -> Self {
        Self { interval: INTERVAL.div_ceil(times), ..self }
    }

    /// Once `pause` is set, a run forwards or a search backwards soon returns, at a step from which
    /// it can be made again with nothing missed.
    #[must_use]
    pub fn pausing_on(self, pause: Option<Arc<AtomicBool>>) -> Self {
        Self { pause, ..self }
    }

    /// Whether a pause has been asked for.
    pub fn is_paused(&self) -> bool {
        self.pause.as_ref().is_some_and(|pause| pause.load(Ordering::Relaxed))
    }

    /// The machine at the present step.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Ends the recording, and gives the machine back as it is.
    pub fn into_machine(self) -> Machine {
        self.machine
    }

    /// The tracker at the present step.
    pub fn tracker(&self) -> &T {
        &self.tracker
    }

    /// How many instructions have retired at the present step.
    pub fn step(&self) -> u64 {
        self.machine.cpu().retired
    }

    /// The step at which recording began.
    pub fn first_step(&self) -> u64 {
        self.marks.keys().next().copied().unwrap_or(0)
    }

    /// The furthest step that has been reached. Up to it, running does no input or output.
    pub fn furthest_step(&self) -> u64 {
        self.furthest
    }

    /// The guest memory that the checkpoints hold, and the journal, in bytes.
    pub fn bytes(&self) -> usize {
        self.checkpoint_bytes() + self.machine.system().journal_bytes()
    }

    /// Runs forwards to the step `until`. The tracker or a find of `condition` ends that early,
    /// with [`Outcome::Stopped`].
    pub fn forward(&mut self, until: u64, condition: &mut impl StopCondition<T>) -> Outcome {
        self.catch_up();
        self.run(until, Pace::Halting, condition).0
    }

    /// Runs on from the furthest step at full speed. The tracker stays behind until the next move
    /// of any other kind, which replays all that it has missed.
    pub fn run_ahead(&mut self) -> Outcome {
        if self.step() < self.furthest {
            self.go_to(self.furthest);
        }
        let limits = Limits { interrupt: self.pause.clone(), ..Limits::default() };
        let outcome = self.machine.run(&limits);
        (self.furthest, self.is_ahead) = (self.step(), true);
        outcome
    }

    /// Whether the tracker has yet to see what [`run_ahead`](Self::run_ahead) ran.
    pub fn is_ahead(&self) -> bool {
        self.is_ahead
    }

    /// Goes to `step` if that is quick, and otherwise to the nearest step before it that is.
    pub fn go_towards(&mut self, step: u64) {
        let nearest = self.mark_at_or_before(step);
        if step.saturating_sub(nearest) <= self.interval {
            self.go_to(step);
        } else if self.is_ahead || !(nearest..=step).contains(&self.step()) {
            self.restore(nearest);
        }
    }

    /// Goes to `step`, or as near as the run allows, whatever the tracker says.
    pub fn go_to(&mut self, step: u64) {
        let step = step.max(self.first_step());
        let nearest = self.mark_at_or_before(step);
        if self.is_ahead || step < self.step() || self.step() < nearest {
            self.restore(nearest);
            if step - nearest > 4 * NEAR {
                self.run(step - NEAR, Pace::Steady, &mut Nothing);
                self.mark();
            }
        }
        self.run(step, Pace::Steady, &mut Nothing);
    }

    /// Goes back to the latest earlier step that follows a find of `condition`, and returns true.
    /// Otherwise it returns false, at the first step or wherever `interrupts` or a pause stopped
    /// it.
    ///
    /// The past is searched a stretch at a time, latest first, and that find is the last one made.
    pub fn back_until(
        &mut self,
        condition: &mut impl StopCondition<T>,
        interrupts: &mut dyn FnMut() -> bool,
    ) -> bool {
        let first = self.first_step();
        let latest = self.step().saturating_sub(1).max(first);
        let (mut end, mut lengths) = (latest, FIRST_STRETCHES.into_iter());
        while end > first {
            match lengths.next() {
                Some(length) => self.go_to(end.saturating_sub(length)),
                None => self.restore(self.mark_at_or_before(end - 1)),
            }
            let start = self.step();
            let mut last_find = None;
            for from in (start..end).step_by(self.interval as usize) {
                if interrupts() {
                    return false;
                }
                let (_, find) = self.run(end.min(from + self.interval), Pace::Steady, condition);
                last_find = find.or(last_find);
            }
            if let Some(step) = last_find {
                self.go_to(step);
                return true;
            }
            end = start;
            if end > first && latest - end >= self.interval && self.is_paused() {
                self.go_to(end + 1);
                return false;
            }
        }
        self.go_to(first);
        false
    }

    /// Changes the present step, and discards the future. `adjust` may bring the tracker in line.
    pub fn edit(&mut self, edit: &Edit, adjust: impl FnOnce(&mut T)) -> Result<(), BadAddress> {
        self.catch_up();
        match *edit {
            Edit::Register(reg, value) => self.machine.cpu_mut().set_value(reg, value),
            Edit::Pc(pc) => self.machine.cpu_mut().pc = pc,
            Edit::Memory(address, ref bytes) => self.machine.poke(address, bytes)?,
        }
        adjust(&mut self.tracker);
        let now = self.step();
        self.furthest = now;
        self.marks.split_off(&now);
        self.edited.split_off(&now);
        self.edited.insert(now);
        self.mark();
        Ok(())
    }

    /// Runs to the step `limit`, and also gives the step that follows the last find.
    fn run(
        &mut self,
        limit: u64,
        pace: Pace,
        condition: &mut impl StopCondition<T>,
    ) -> (Outcome, Option<u64>) {
        let mut last_find = None;
        loop {
            let start = self.step();
            let next_edit = self.edited.range(start + 1..).next().copied();
            let next_mark = (start + 1).next_multiple_of(self.interval);
            let until = limit.min(next_mark).min(next_edit.unwrap_or(u64::MAX));
            let mut watcher = Watcher { tracker: &mut self.tracker, condition, pace, last_find };
            let interrupt = self.pause.clone().filter(|_| pace == Pace::Halting);
            let limits = Limits { interrupt, ..Limits::steps(until) };
            let outcome = self.machine.run_observed(&limits, &mut watcher);
            last_find = watcher.last_find;
            let now = self.step();
            self.furthest = self.furthest.max(now);
            if next_edit == Some(now) {
                self.restore(now);
            } else if now == next_mark && !self.marks.contains_key(&now) {
                self.mark();
            }
            if outcome != Outcome::Limit(Limit::Steps) || now >= limit {
                return (outcome, last_find);
            }
        }
    }

    fn catch_up(&mut self) {
        if self.is_ahead {
            self.go_to(self.step());
        }
    }

    fn mark_at_or_before(&self, step: u64) -> u64 {
        self.marks.range(..=step).next_back().map_or(self.first_step(), |(&step, _)| step)
    }

    fn restore(&mut self, step: u64) {
        let mark = &self.marks[&step];
        self.machine.restore(&mark.checkpoint);
        self.tracker.clone_from(&mark.tracker);
        self.is_ahead = false;
    }

    fn mark(&mut self) {
        let now = self.step();
        let checkpoint = self.machine.checkpoint();
        self.marks.insert(now, Mark { checkpoint, tracker: self.tracker.clone(), bytes: 0 });
        self.weigh(now);
        self.weigh(now + 1);
        while self.marks.len() > MAX_CHECKPOINTS
            || self.marks.len() > MIN_CHECKPOINTS && self.checkpoint_bytes() > MAX_BYTES
        {
            let Some(step) = self.least_missed() else { break };
            self.marks.remove(&step);
            self.weigh(step);
        }
    }

    /// Works out the size of the first mark from `step` on.
    fn weigh(&mut self, step: u64) {
        let Some((&step, mark)) = self.marks.range(step..).next() else { return };
        let before = self.marks.range(..step).next_back().map(|(_, mark)| mark);
        let bytes = mark.checkpoint.memory.bytes_apart_from(before.map(|it| &it.checkpoint.memory))
            + before.map_or(0, |before| (self.tracker_bytes)(&mark.tracker, &before.tracker));
        self.marks.entry(step).and_modify(|mark| mark.bytes = bytes);
    }

    fn checkpoint_bytes(&self) -> usize {
        self.marks.values().map(|mark| mark.bytes).sum()
    }

    /// The mark whose loss leaves the smallest gap for its distance from the present.
    fn least_missed(&self) -> Option<u64> {
        let now = self.step();
        let steps: Vec<u64> = self.marks.keys().copied().chain([self.furthest]).collect();
        let loss =
            |[before, step, after]: [u64; 3]| (after - before) as f64 / now.abs_diff(step) as f64;
        (steps.array_windows().copied())
            .filter(|&[_, step, _]| step != now && !self.edited.contains(&step))
            .min_by(|&a, &b| loss(a).total_cmp(&loss(b)))
            .map(|[_, step, _]| step)
    }
}

/// The condition of a plain replay.
struct Nothing;

impl<T> StopCondition<T> for Nothing {
    fn finds(&mut self, _: &T, _: &Step<'_>) -> bool {
        false
    }

    #[inline(always)]
    fn ignores(&self, _: &T, _: &FastStep<'_>) -> bool {
        true
    }
}

/// Whether the tracker and a find stop a run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    Halting,
    Steady,
}

/// The tracker, and what the caller looks for.
struct Watcher<'a, T, L> {
    tracker: &'a mut T,
    condition: &'a mut L,
    pace: Pace,
    last_find: Option<u64>,
}

impl<T, L> Watcher<'_, T, L> {
    fn flow(&self, stops: bool) -> ControlFlow<()> {
        if stops && self.pace == Pace::Halting {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl<T: Observer, L: StopCondition<T>> Observer for Watcher<'_, T, L> {
    const HAS_FAST_PATH: bool = T::HAS_FAST_PATH;

    #[inline(always)]
    fn retired_fast(&mut self, step: &FastStep<'_>) -> bool {
        self.condition.ignores(self.tracker, step) && self.tracker.retired_fast(step)
    }

    #[inline(always)]
    fn before(&mut self, state: &State<'_>, inst: Inst) -> ControlFlow<()> {
        let stops = self.tracker.before(state, inst).is_break();
        self.flow(stops)
    }

    #[inline(always)]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let stops = self.tracker.retired(step).is_break();
        let is_found = self.condition.finds(self.tracker, step);
        if is_found {
            self.last_find = Some(step.cpu.retired);
        }
        self.flow(stops || is_found)
    }

    fn trapped(&mut self, state: &State<'_>, trap: &Trap) -> ControlFlow<()> {
        let stops = self.tracker.trapped(state, trap).is_break();
        let is_found = self.condition.finds_trap(self.tracker, state, trap);
        if is_found {
            self.last_find = Some(state.cpu.retired);
        }
        self.flow(stops || is_found)
    }
}
