//! Moving through a run, and why it stops.

use rvkit_sim::{Edit, Fault, Limit, Outcome};

use super::search::{Goal, Hit, Level, Search};
use super::{Debugger, lines};
use crate::report::{self, Report};

/// The listener is consulted after this many instructions.
const SLICE: u64 = 1 << 20;
/// The user's code is looked for this many frames out.
const MAX_LIBRARY_FRAMES: usize = 64;
/// Start-up code that runs longer than this is shown from its first instruction.
const MAX_START_UP_STEPS: u64 = 1 << 24;

/// Which way to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Towards the program's end.
    Forward,
    /// Towards its start.
    Backward,
}

/// How far to move. A breakpoint, a watchpoint or a problem on the way ends the motion early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Motion {
    /// One instruction.
    Instruction,
    /// One instruction, or a whole call.
    InstructionOver,
    /// To the next source line, into calls.
    Line,
    /// To the next source line, over calls.
    LineOver,
    /// Out of the selected frame.
    Out,
    /// To one of these addresses.
    To(Vec<u32>),
    /// As far as possible.
    Continue,
}

/// Why the run is where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It is at its start.
    Start,
    /// A motion or an edit is complete.
    Arrived,
    /// The selected function has returned.
    Returned,
    /// The point of this number stopped it. A watchpoint has the value from before the motion.
    Point(u32, Option<String>),
    /// The next instruction faults, fails a check or raises a run-time error.
    Problem(Box<Report>),
    /// It has exited with this status, and perhaps leaked.
    Exited(u8, Option<Box<Report>>),
    /// The next instruction is an `ebreak` in the user's assembly.
    Ebreak,
    /// It waits for input.
    Blocked,
    /// The listener stopped it.
    Interrupted,
    /// It has written more than can be kept, or nobody reads its output.
    OutputEnded,
    /// The function that a test case calls has returned.
    CaseEnded,
}

/// Whoever waits for a long motion.
pub trait MotionListener {
    /// Asked many times a second whether the motion should stop.
    fn interrupts(&mut self) -> bool {
        false
    }

    /// Shown the run now and then while it goes forwards.
    fn progress(&mut self, _debugger: &Debugger) {}
}

impl MotionListener for () {}

/// Gives up on start-up code that has run this many instructions and still goes on.
struct StepBudget(u64);

impl MotionListener for StepBudget {
    fn interrupts(&mut self) -> bool {
        self.0 += SLICE;
        self.0 > MAX_START_UP_STEPS
    }
}

impl Debugger {
    /// Moves through the run.
    pub fn go(&mut self, direction: Direction, motion: Motion, listener: &mut dyn MotionListener) {
        let (frame, pc, depth) =
            (self.frame(), self.machine().cpu().pc, self.tracker().calls().depth());
        let outer_calls =
            self.frames().skip(self.selected + 1).take_while(|it| it.depth == frame.depth).count();
        let selected = Level { calls: frame.depth, inlined: outer_calls };
        let from = self.program.place(pc).map(|place| (place.whole_line(), depth));
        // Without source, a line is an instruction.
        let has_source = self.program.has_any_source();
        let goal = match motion {
            Motion::Line if has_source => Goal::Line { within: Level::ANY, from },
            Motion::LineOver if has_source => Goal::Line {
                within: selected,
                from: frame.place.map(|it| (it.whole_line(), frame.depth)),
            },
            Motion::Instruction | Motion::Line => Goal::Within(usize::MAX),
            Motion::InstructionOver | Motion::LineOver => Goal::Within(depth),
            Motion::Out => Goal::Above(selected),
            Motion::To(addresses) => Goal::Address(addresses),
            Motion::Continue => Goal::Never,
        };
        self.moving(|debugger| match (direction, goal) {
            (Direction::Forward, goal) => debugger.forward(goal, listener),
            (Direction::Backward, Goal::Within(usize::MAX)) if debugger.points.all.is_empty() => {
                debugger.back_one()
            }
            (Direction::Backward, Goal::Line { within, .. }) => {
                debugger.back_a_line(within, listener)
            }
            (Direction::Backward, goal) => debugger.backward(&goal, listener),
        });
    }

    /// Goes to the state after so many instructions, or as near as the run allows.
    pub fn go_to_step(&mut self, step: u64, listener: &mut dyn MotionListener) {
        self.moving(|debugger| {
            // The last instruction is run as a motion, to learn whether it ends the program.
            debugger.history.go_to(step.saturating_sub(1).min(debugger.furthest_step()));
            if step == 0 { Stop::Start } else { debugger.forward(Goal::Step(step), listener) }
        });
    }

    /// Carries on with the motion that was waiting for input, if there is one.
    pub fn resume(&mut self, listener: &mut dyn MotionListener) {
        if let Some(goal) = self.suspended.take() {
            self.moving(|debugger| debugger.forward(goal, listener));
        }
    }

    pub(super) fn skip_start_up(&mut self) {
        let (program, machine) = (&self.program, self.machine());
        let (pc, main) = (machine.cpu().pc, program.info.symbols.address("main"));
        let goal = match main
            .filter(|&main| !program.is_assembly(main) && self.return_address.is_none())
        {
            _ if program.is_assembly(pc) => return,
            Some(main) => {
                Goal::Address(vec![lines::past_prologue(program, machine.memory(), main)])
            }
            None if lines::stopping_line(program, machine.memory(), pc).is_some() => return,
            None if program.has_any_source() => Goal::Line { within: Level::ANY, from: None },
            None => return,
        };
        if matches!(&goal, Goal::Address(addresses) if addresses[0] == pc) {
            return;
        }
        if self.forward(goal, &mut StepBudget(0)) != Stop::Arrived {
            self.history.go_to(0);
        }
        (self.first_step, self.suspended, self.earlier) =
            (self.step(), None, *self.machine().cpu().registers());
    }

    /// What every motion does before and after.
    pub(super) fn moving(&mut self, motion: impl FnOnce(&mut Self) -> Stop) {
        self.earlier = *self.machine().cpu().registers();
        let watched: Vec<_> = self
            .points
            .all
            .iter()
            .filter(|it| it.condition.is_none())
            .map(|it| (it.number, self.watched_value(it)))
            .collect();
        (self.suspended, self.cycles_into_step) = (None, 0);
        self.stop = motion(self);
        if let Stop::Point(number, before) = &mut self.stop {
            let number = *number;
            *before = watched.into_iter().find(|it| it.0 == number).and_then(|it| it.1);
            self.remove_points(|point| point.temporary && point.number == number);
        }
        // A stop that the user did not aim at may be inside a library, and is shown at its call.
        let is_unaimed = matches!(
            self.stop,
            Stop::Problem(_) | Stop::Exited(..) | Stop::Blocked | Stop::Interrupted
        );
        let in_source = self
            .frames()
            .take(if is_unaimed { MAX_LIBRARY_FRAMES } else { 0 })
            .position(|frame| self.program.place(frame.pc).is_some());
        self.selected = in_source.unwrap_or(0);
    }

    fn forward(&mut self, goal: Goal, listener: &mut dyn MotionListener) -> Stop {
        // The problem that is on show is run through this time.
        let shown = self.report().map(|_| self.step());
        let last = if let Goal::Step(step) = goal { step } else { u64::MAX };
        loop {
            let points = goal.stops_at_points().then_some(&self.points);
            let mut search = Search::new(&self.program, points, &goal, Direction::Forward);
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
                (Outcome::Blocked, _) => {
                    self.suspended = Some(goal);
                    return Stop::Blocked;
                }
                (Outcome::ClosedPipe | Outcome::Limit(Limit::Output), _) => {
                    return Stop::OutputEnded;
                }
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
                _ if listener.interrupts() => return Stop::Interrupted,
                _ => listener.progress(self),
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
