//! A run that can go backwards.
//!
//! A run is deterministic, given the journal of its calls. So going back is restoring the last
//! checkpoint before the goal, and running forwards from there with no input or output.
//! Checkpoints are dense near the present step and thin out with distance, within a budget.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::atomic::Ordering;

use rvkit_isa::{Inst, Reg};

use crate::{BadAddress, Checkpoint, Limit, Limits, Machine, Observer, Outcome, State, Step};

/// Steps between checkpoints.
const INTERVAL: u64 = 1 << 21;
/// Going back leaves a checkpoint this far before its goal, as the next move is likely to be short.
const NEAR: u64 = 1 << 14;
const MAX_CHECKPOINTS: usize = 48;
/// The guest memory that checkpoints may hold, unless [`MIN_CHECKPOINTS`] already hold more.
const MAX_BYTES: usize = 128 << 20;
const MIN_CHECKPOINTS: usize = 4;

/// A change made from outside the guest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Set a register.
    Register(Reg, u32),
    /// Go on from another address.
    Pc(u32),
    /// Write bytes at an address, read-only or not.
    Memory(u32, Vec<u8>),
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
    tracker_bytes: fn(&T, &T) -> usize,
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
        let mut history =
            Self { machine, tracker, marks, edited, furthest, tracker_bytes: |_, _| 0 };
        history.mark();
        history
    }

    /// Counts the trackers against the budget too. `bytes` gives the memory that its first argument
    /// does not share with its second.
    #[must_use]
    pub fn weighing(self, bytes: fn(&T, &T) -> usize) -> Self {
        Self { tracker_bytes: bytes, ..self }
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

    /// Runs forwards until `limits`, the tracker or `stop` says otherwise. `stop` sees each
    /// instruction after the tracker has, and gives [`Outcome::Stopped`] by returning true. The
    /// timeout is not used.
    pub fn forward(
        &mut self,
        limits: &Limits,
        mut stop: impl FnMut(&T, &Step<'_>) -> bool,
    ) -> Outcome {
        self.run(limits, true, &mut stop)
    }

    /// Goes to `step`, or as near as the run allows, whatever the tracker says. Returns why it
    /// fell short, if it did.
    pub fn go_to(&mut self, step: u64) -> Option<Outcome> {
        self.go_to_within(step, &Limits::default())
    }

    /// Like [`go_to`](Self::go_to), but heeds the interrupt flag of `limits`.
    pub fn go_to_within(&mut self, step: u64, limits: &Limits) -> Option<Outcome> {
        let step = step.max(self.first_step());
        let nearest = self.mark_at_or_before(step);
        if step < self.step() || self.step() < nearest {
            self.restore(nearest);
            if step - nearest > 4 * NEAR {
                let near = Limits { max_steps: Some(step - NEAR), ..limits.clone() };
                self.run(&near, false, &mut never);
                self.mark();
            }
        }
        let limits = Limits { max_steps: Some(step), ..limits.clone() };
        let outcome = self.run(&limits, false, &mut never);
        (self.step() < step).then_some(outcome)
    }

    /// Goes back to the latest earlier step that follows an instruction for which `hit` is true,
    /// and returns true. Otherwise it returns false, at the first step or where the interrupt flag
    /// of `limits` found it.
    ///
    /// The past is searched a stretch at a time, latest first, so `hit` should keep no state.
    pub fn back_until(
        &mut self,
        limits: &Limits,
        mut hit: impl FnMut(&T, &Step<'_>) -> bool,
    ) -> bool {
        let first = self.first_step();
        let mut end = self.step().saturating_sub(1).max(first);
        let interrupted = || limits.interrupt.as_ref().is_some_and(|f| f.load(Ordering::Relaxed));
        self.go_to_within(end, limits);
        while end > first && !interrupted() {
            let start = self.mark_at_or_before(end - 1);
            self.restore(start);
            let mut last = None;
            let stretch = Limits { max_steps: Some(end), ..limits.clone() };
            let outcome = self.run(&stretch, false, &mut |tracker, step| {
                if hit(tracker, step) {
                    last = Some(step.cpu.retired);
                }
                false
            });
            if outcome == Outcome::Interrupted {
                return false;
            }
            if let Some(step) = last {
                self.go_to(step);
                return true;
            }
            end = start;
        }
        self.go_to(end);
        false
    }

    /// Changes the present step, and discards the future. `adjust` may bring the tracker in line.
    pub fn edit(&mut self, edit: &Edit, adjust: impl FnOnce(&mut T)) -> Result<(), BadAddress> {
        match *edit {
            Edit::Register(reg, value) => self.machine.set_reg(reg, value),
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

    fn run(
        &mut self,
        limits: &Limits,
        heeds_tracker: bool,
        stop: &mut impl FnMut(&T, &Step<'_>) -> bool,
    ) -> Outcome {
        let limit = limits.max_steps.unwrap_or(u64::MAX);
        loop {
            let start = self.step();
            let next_edit = self.edited.range(start + 1..).next().copied();
            let next_mark = (start + 1).next_multiple_of(INTERVAL);
            let until = limit.min(next_mark).min(next_edit.unwrap_or(u64::MAX));
            let interrupt = limits.interrupt.clone();
            let stretch = Limits { max_steps: Some(until), timeout: None, interrupt };
            let mut watcher = Watcher { tracker: &mut self.tracker, heeds_tracker, stop };
            let outcome = self.machine.run_observed(&stretch, &mut watcher);
            let now = self.step();
            self.furthest = self.furthest.max(now);
            if next_edit == Some(now) {
                self.restore(now);
            } else if now == next_mark && !self.marks.contains_key(&now) {
                self.mark();
            }
            if outcome != Outcome::Limit(Limit::Steps) || now >= limit {
                return outcome;
            }
        }
    }

    fn mark_at_or_before(&self, step: u64) -> u64 {
        self.marks.range(..=step).next_back().map_or(self.first_step(), |(&step, _)| step)
    }

    fn restore(&mut self, step: u64) {
        let mark = &self.marks[&step];
        self.machine.restore(&mark.checkpoint);
        self.tracker.clone_from(&mark.tracker);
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

fn never<T>(_: &T, _: &Step<'_>) -> bool {
    false
}

/// The tracker, and the caller's reason to stop.
struct Watcher<'a, T, F> {
    tracker: &'a mut T,
    heeds_tracker: bool,
    stop: &'a mut F,
}

impl<T: Observer, F: FnMut(&T, &Step<'_>) -> bool> Observer for Watcher<'_, T, F> {
    const IS_SPECIALIZED: bool = T::IS_SPECIALIZED;

    #[inline(always)]
    fn before(&mut self, state: &State<'_>, inst: Inst) -> ControlFlow<()> {
        let flow = self.tracker.before(state, inst);
        if self.heeds_tracker { flow } else { ControlFlow::Continue(()) }
    }

    #[inline(always)]
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        let tracker_stops = self.tracker.retired(step).is_break() && self.heeds_tracker;
        let stops = (self.stop)(self.tracker, step) || tracker_stops;
        if stops { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
