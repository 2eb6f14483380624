//! Searching the past: the backward motions, and going to what wrote a value or caused a problem.

use super::motion::Leg;
use super::search::{Goal, Hit, Level, Search};
use super::{Debugger, Direction, MotionListener, Stop, Watched, lines};

impl Debugger {
    /// Goes back to the instruction that last wrote `watched`. Stays, and returns false, if none
    /// did.
    pub fn back_to_write(&mut self, watched: Watched, listener: &mut dyn MotionListener) -> bool {
        self.back_to_event(&Goal::Write(watched), None, listener)
    }

    /// Goes back to the instruction that the present report blames, if it blames one.
    pub fn back_to_cause(&mut self, listener: &mut dyn MotionListener) -> bool {
        let latest = self.report().and_then(|report| report.caused_by_step);
        self.blamed().is_some_and(|pc| self.back_to_event(&Goal::Ran(pc), latest, listener))
    }

    /// The earlier instruction that the present report blames: for a leak, the allocation.
    pub fn blamed(&self) -> Option<u32> {
        match &self.stop {
            Stop::Exited(_, leak) => leak.as_ref().map(|leak| leak.pc),
            _ => self.report()?.causes.last().map(|cause| cause.pc),
        }
    }

    pub(super) fn back_one(&mut self) -> Stop {
        let Some(step) = self.step().checked_sub(1) else { return Stop::Start };
        self.history.go_to(step);
        Stop::Arrived
    }

    /// Goes to the start of the line that ran last, which may be the present one.
    pub(super) fn back_a_line(&mut self, within: Level, listener: &mut dyn MotionListener) -> Stop {
        let stop = self.backward(&Goal::Line { within, from: None }, listener);
        let (pc, depth) = (self.machine().cpu().pc, self.tracker().calls().depth());
        if stop != Stop::Arrived || lines::starts_assembly_line(&self.program, pc) {
            return stop;
        }
        let within =
            if within == Level::ANY { within } else { Level::at(&self.program, depth, pc) };
        let from = self.program.place(pc).map(|place| (place.whole_line(), depth));
        self.travel(Leg::BackToLineStart(Goal::Line { within, from }), listener)
    }

    pub(super) fn back_to_line_start(
        &mut self,
        other_line: &Goal,
        listener: &mut dyn MotionListener,
    ) -> Stop {
        let (latest, stop) = (self.step(), self.backward(other_line, listener));
        if let (Stop::Arrived, &Goal::Line { within, .. }) = (&stop, other_line) {
            let goal = Goal::Line { within, from: None };
            Search::new(&self.program, None, &goal, Direction::Forward)
                .replay(&mut self.history, latest);
        }
        stop
    }

    /// Searches back from the present, or from the step `latest`.
    fn back_to_event(
        &mut self,
        goal: &Goal,
        latest: Option<u64>,
        listener: &mut dyn MotionListener,
    ) -> bool {
        let (now, stop, selected) = (self.step(), self.stop.clone(), self.selected);
        self.moving(|debugger| {
            debugger.history.go_to(latest.unwrap_or(now));
            debugger.travel(Leg::Backward(goal.clone()), listener)
        });
        if self.stop == Stop::Start {
            self.history.go_to(now);
            (self.stop, self.selected) = (stop, selected);
            return false;
        }
        true
    }

    pub(super) fn backward(&mut self, goal: &Goal, listener: &mut dyn MotionListener) -> Stop {
        let now = self.step();
        if now <= self.first_step && !matches!(goal, Goal::Within(_)) || now == 0 {
            return Stop::Start;
        }
        let mut search = Search::new(
            &self.program,
            goal.stops_at_points().then_some(&self.points),
            goal,
            Direction::Backward,
        );
        let is_event =
            |hit| matches!(hit, Hit::Watchpoint(_)) || hit == Hit::Goal && goal.is_an_event();

        // The search below starts one instruction back, but the latest one may be the event.
        let mut found = None;
        if search.looks_for_events() {
            self.history.go_to(now - 1);
            let hit = search.replay(&mut self.history, now);
            found = hit.filter(|&hit| is_event(hit)).map(|hit| (now, hit));
        }
        if found.is_none() && search.may_hit() {
            let mut is_interrupted = false;
            self.history.back_until(&mut search, &mut || {
                is_interrupted = listener.interrupts();
                is_interrupted
            });
            if is_interrupted {
                return Stop::Interrupted;
            }
            found = search.found;
            if found.is_none() && self.step() > self.history.first_step() {
                return Stop::Paused;
            }
        }
        let floor = if matches!(goal, Goal::Within(_)) { 0 } else { self.first_step };
        let landing = found
            .map(|(step, hit)| (step - u64::from(is_event(hit)), hit))
            .filter(|&(step, _)| step >= floor);
        self.history.go_to(landing.map_or(floor, |(step, _)| step));
        match landing {
            None => Stop::Start,
            Some((_, Hit::Breakpoint(number) | Hit::Watchpoint(number))) => {
                Stop::Point(number, None)
            }
            Some((_, Hit::Ebreak)) => Stop::Ebreak,
            Some(_) => Stop::Arrived,
        }
    }
}
