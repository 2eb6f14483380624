//! Running the end of a finished run again, to learn what the fast engine did not record.

use std::ops::ControlFlow;

use rvkit_sim::{Limits, Machine, Observer, Outcome, Step};

use crate::track::{Backtrace, Settings, Tracker};
use crate::{Program, frames};

/// The most instructions that a report replays under an observer: a fraction of a second.
const MAX_TRACKED_STEPS: u64 = 20_000_000;

/// Follows the run up to the present step from its start, if that is near enough.
pub(super) fn track_whole(program: &Program, machine: &mut Machine) -> Option<Tracker> {
    (machine.earliest_step() == 0 && machine.cpu().retired <= MAX_TRACKED_STEPS)
        .then(|| track_recent(program, machine))
}

fn track_recent(program: &Program, machine: &mut Machine) -> Tracker {
    let now = machine.cpu().retired;
    machine.seek(now.saturating_sub(MAX_TRACKED_STEPS));
    let mut tracker = Tracker::new(program, machine, &Settings::default());
    while machine.run_observed(&Limits::steps(now), &mut tracker) == Outcome::Stopped {}
    tracker
}

/// The calls that led to the present step.
pub(super) fn backtrace(program: &Program, machine: &mut Machine) -> Backtrace {
    let (sites, is_complete) = frames::unwind(program, machine.cpu(), machine.memory());
    let unwound = Backtrace { sites, omitted: 0 };
    if is_complete && program.info.function(machine.cpu().pc).is_some() {
        return unwound;
    }
    let tracked = track_recent(program, machine).calls().backtrace();
    if unwound.sites.len() > tracked.sites.len() { unwound } else { tracked }
}

/// Goes back to the instruction that jumped to one of `entries` shortly before the run's end, and
/// says whether there is one.
pub(super) fn rewind_to_jump(machine: &mut Machine, entries: &[u32]) -> bool {
    /// An error routine prints a line and exits.
    const MAX_ROUTINE_STEPS: u64 = 100_000;
    struct Arrival<'a>(&'a [u32]);
    impl Observer for Arrival<'_> {
        fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
            if self.0.contains(&step.cpu.pc) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        }
    }
    let end = machine.cpu().retired;
    machine.seek(end.saturating_sub(MAX_ROUTINE_STEPS));
    let arrives =
        machine.run_observed(&Limits::steps(end), &mut Arrival(entries)) == Outcome::Stopped;
    if arrives {
        machine.seek(machine.cpu().retired - 1);
    }
    arrives
}

/// Keeps what a guest writes.
#[derive(Default)]
pub(super) struct Transcript(pub Vec<u8>);

impl Observer for Transcript {
    fn retired(&mut self, step: &Step<'_>) -> ControlFlow<()> {
        if step.inst.op == rvkit_isa::Op::Ecall {
            for range in &step.system.last_call().reads {
                self.0.extend(
                    step.memory.read_vec(range.start, range.len() as u32).unwrap_or_default(),
                );
            }
        }
        ControlFlow::Continue(())
    }
}
