//! Running forwards, and telling why that has stopped.

use rvkit_sim::{Edit, Fault, Limit, Outcome};

use super::search::{Goal, Hit, Search};
use super::{Debugger, Direction, MotionListener, Stop};
use crate::report::{self, Report};

/// The listener is consulted after this many instructions.
pub(super) const SLICE: u64 = 1 << 20;

/// A free run is tracked for this many steps, so that a short one can be looked into at once.
const TRACKED_STEPS: u64 = 1 << 22;

impl Debugger {
    pub(super) fn forward(&mut self, goal: &Goal, listener: &mut dyn MotionListener) -> Stop {
        // The problem that is on show is run through this time.
        let shown = self.report().map(|_| self.step());
        let last = if let Goal::Step(step) = *goal { step } else { u64::MAX };
        loop {
            let points = goal.stops_at_points().then_some(&self.points);
            let mut search = Search::new(&self.program, points, goal, Direction::Forward);
            let start = self.history.step();
            let (outcome, hit) = search.run(&mut self.history, last.min(start + SLICE));
            self.console.collect();
            let now = self.step();
            let is_new = now > start && goal.stops_at_points() && shown != Some(now - 1);
            if let Some(problem) = self
                .tracker()
                .problem()
                .filter(|it| is_new && it.step == now - 1 && !self.launch.unchecked)
            {
                let report = Report::of_problem(&self.program, problem);
                self.history.go_to(now - 1);
                return Stop::Problem(report.into());
            }
            match (outcome, hit) {
                (Outcome::Exited(status), _) => {
                    let leak =
                        self.tracker().leak(self.machine()).filter(|_| !self.launch.unchecked);
                    return Stop::Exited(
                        status,
                        leak.map(|leak| Report::of_problem(&self.program, &leak).into()),
                    );
                }
                // Under Linux's rules it is fatal, and only a debugger can pass it.
                (Outcome::Faulted(fault), _) if self.points.ebreaks.contains(&fault.pc) => {
                    let next = self.next_instruction().map_or(fault.pc, |inst| inst.next(fault.pc));
                    self.history.edit(&Edit::Pc(next), |_| {}).expect("it writes no memory");
                    if matches!(goal, Goal::Within(_) | Goal::Line { .. }) {
                        return Stop::Arrived;
                    }
                }
                (Outcome::Faulted(fault), _) if Some(fault.pc) == self.return_address => {
                    return Stop::CaseEnded;
                }
                (Outcome::Faulted(fault), _) => return self.explain_fault(&fault),
                (outcome, _) if let Some(stop) = halt(&outcome) => return stop,
                (_, Some(Hit::ErrorRoutine)) if is_new && !self.launch.unchecked => {
                    return self.explain_error();
                }
                (_, Some(Hit::Breakpoint(number) | Hit::Watchpoint(number))) => {
                    return Stop::Point(number, None);
                }
                (_, Some(Hit::Ebreak)) => return Stop::Ebreak,
                (_, Some(Hit::Goal)) if matches!(goal, Goal::Above(_)) => return Stop::Returned,
                (_, Some(Hit::Goal)) => return Stop::Arrived,
                (_, Some(Hit::ErrorRoutine)) if matches!(goal, Goal::Within(usize::MAX)) => {
                    return Stop::Arrived;
                }
                _ if now >= last => return Stop::Arrived,
                _ if self.history.is_paused() => return Stop::Paused,
                _ if listener.interrupts() => return Stop::Interrupted,
                _ => listener.progress(self),
            }
        }
    }

    pub(super) fn forward_freely(&mut self, listener: &mut dyn MotionListener) -> Stop {
        loop {
            let outcome = if self.step() < TRACKED_STEPS || self.timing().is_some() {
                let until = self.step() + SLICE;
                let mut search = Search::new(&self.program, None, &Goal::Never, Direction::Forward);
                search.run(&mut self.history, until).0
            } else {
                self.history.run_ahead()
            };
            self.console.collect();
            match outcome {
                Outcome::Exited(status) => return Stop::Exited(status, None),
                // Only the tracker can say what led to it.
                Outcome::Faulted(_) if self.is_ahead() => {
                    return self.travel_to_step(self.step() + 1, listener);
                }
                Outcome::Faulted(fault) => return self.explain_fault(&fault),
                _ if let Some(stop) = halt(&outcome) => return stop,
                _ if self.history.is_paused() => return Stop::Paused,
                _ if listener.interrupts() => return Stop::Interrupted,
                _ => {}
            }
        }
    }

    fn explain_fault(&mut self, fault: &Fault) -> Stop {
        let now = self.step();
        let mut previous = None;
        if now > 0 && self.program.info.place(fault.pc).is_none() {
            self.history.go_to(now - 1);
            previous = Some(self.machine().cpu().pc);
            self.history.go_to(now);
        }
        let report = report::describe_fault(
            &self.program,
            self.machine(),
            fault,
            previous,
            Some(self.tracker()),
        );
        if report.pc != fault.pc {
            self.history.go_to(now - 1);
        }
        self.stop_at(report)
    }

    /// Runs an error routine that has just been entered to learn its message, and comes back.
    fn explain_error(&mut self) -> Stop {
        let (jump, written) = (self.step() - 1, self.machine().system().output_len());
        self.history.go_to(jump + SLICE);
        self.console.collect();
        self.history.go_to(jump);
        let report = Report::of_error(&self.program, self.machine());
        self.stop_at(report.with_message_from(self.console.between(written, u64::MAX)))
    }

    fn stop_at(&self, report: Report) -> Stop {
        Stop::Problem(report.called_from(self.tracker().calls().backtrace()).into())
    }
}

/// The stop for an outcome that ends a run forwards whatever it was looking for.
fn halt(outcome: &Outcome) -> Option<Stop> {
    match outcome {
        Outcome::Blocked => Some(Stop::Blocked),
        Outcome::Asleep => Some(Stop::Asleep),
        Outcome::ClosedPipe | Outcome::Limit(Limit::Output) => Some(Stop::OutputEnded),
        _ => None,
    }
}
