//! Moving through a run, and why it stops.

use super::forward::SLICE;
use super::search::{Goal, Level};
use super::{Debugger, lines};
use crate::info::SourcePosition;
use crate::report::Report;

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
    /// The motion has been paused, and can be resumed.
    Paused,
    /// It waits for an interrupt that nothing can raise.
    Asleep,
    /// It has written more than can be kept, or nobody reads its output.
    OutputEnded,
    /// The function that a test case calls has returned.
    CaseEnded,
}

/// A search through the run, which can be taken up again where it left off.
#[derive(Clone, Debug)]
pub(super) enum Leg {
    Forward(Goal),
    /// Forwards to the program's end, as with no debugger.
    Free,
    Backward(Goal),
    /// Back into the line that ran last, and then to its start.
    BackALine(Level),
    /// Back out of the line that the goal names, and then forwards to its start.
    BackToLineStart(Goal),
}

/// A motion, and how many more times it is to be made.
pub(super) type Repeats = (Direction, Motion, usize);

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
        let (pc, depth) = (self.machine().cpu().pc, self.tracker().calls().depth());
        let from = self.program.place(pc).map(|place| (place.whole_line(), depth));
        // Without source, a line is an instruction.
        let has_source = self.program.has_any_source();
        let goal = match motion {
            Motion::Line if has_source => Goal::Line { within: Level::ANY, from },
            Motion::LineOver if has_source => {
                let (within, place) = self.selected_position();
                Goal::Line { within, from: place.map(|it| (it.whole_line(), within.calls)) }
            }
            Motion::Instruction | Motion::Line => Goal::Within(usize::MAX),
            Motion::InstructionOver | Motion::LineOver => Goal::Within(depth),
            Motion::Out => Goal::Above(self.selected_position().0),
            Motion::To(addresses) => Goal::Address(addresses),
            Motion::Continue => Goal::Never,
        };
        self.moving(|debugger| match (direction, goal) {
            (Direction::Forward, goal) => debugger.travel(Leg::Forward(goal), listener),
            (Direction::Backward, Goal::Within(usize::MAX)) if debugger.points.all.is_empty() => {
                debugger.back_one()
            }
            (Direction::Backward, Goal::Line { within, .. }) => {
                debugger.travel(Leg::BackALine(within), listener)
            }
            (Direction::Backward, goal) => debugger.travel(Leg::Backward(goal), listener),
        });
    }

    /// How deep the selected frame is, and where in its source.
    fn selected_position(&self) -> (Level, Option<SourcePosition>) {
        // Building frames would take most of a step's time.
        if self.selected == 0 {
            let (pc, depth) = (self.machine().cpu().pc, self.tracker().calls().depth());
            return (Level::at(&self.program, depth, pc), self.program.info.place(pc));
        }
        let frame = self.frame();
        let callers = self.frames().skip(self.selected + 1);
        let inlined = callers.take_while(|it| it.depth == frame.depth).count();
        (Level { calls: frame.depth, inlined }, frame.place)
    }

    /// Makes a motion so many `times`, or until something else stops the run.
    pub(super) fn repeat(
        &mut self,
        (direction, motion, times): Repeats,
        listener: &mut dyn MotionListener,
    ) {
        for left in (0..times).rev() {
            self.go(direction, motion.clone(), listener);
            if left > 0 && self.has_completed(&motion) && self.history.is_paused() {
                self.stop = Stop::Paused;
            }
            if self.stop == Stop::Paused {
                self.repeats = Some((direction, motion.clone(), left));
            }
            if !self.has_completed(&motion) || listener.interrupts() {
                break;
            }
        }
    }

    fn has_completed(&self, motion: &Motion) -> bool {
        match self.stop {
            Stop::Point(..) => *motion == Motion::Continue,
            ref stop => *stop == Stop::Arrived,
        }
    }

    /// Runs to the program's end as it would run with no debugger: past every point and problem,
    /// and after a while at full speed, which leaves it [ahead](Self::is_ahead).
    pub fn run_freely(&mut self, listener: &mut dyn MotionListener) {
        self.moving(|debugger| debugger.travel(Leg::Free, listener));
    }

    /// Goes to the state after so many instructions, or as near as the run allows.
    pub fn go_to_step(&mut self, step: u64, listener: &mut dyn MotionListener) {
        self.moving(|debugger| debugger.travel_to_step(step, listener));
    }

    pub(super) fn travel_to_step(&mut self, step: u64, listener: &mut dyn MotionListener) -> Stop {
        // The last instruction is run as a motion, to learn whether it ends the program.
        self.history.go_towards(step.saturating_sub(1).min(self.furthest_step()));
        if step == 0 { Stop::Start } else { self.travel(Leg::Forward(Goal::Step(step)), listener) }
    }

    /// Carries on with the motion that is paused or was waiting for input, if there is one.
    pub fn resume(&mut self, listener: &mut dyn MotionListener) {
        let (repeats, earlier) = (self.repeats.take(), self.earlier);
        match self.suspended.take() {
            Some(leg) => {
                self.moving(|debugger| debugger.travel(leg, listener));
                self.earlier = earlier;
            }
            None if repeats.is_some() => self.stop = Stop::Arrived,
            None => {}
        }
        match repeats {
            Some(_) if self.stop == Stop::Paused => self.repeats = repeats,
            Some(repeats) if self.stop == Stop::Arrived || self.has_completed(&repeats.1) => {
                self.repeat(repeats, listener)
            }
            _ => {}
        }
    }

    /// Gives up the motion that is paused or waiting for input, if there is one.
    pub fn cancel(&mut self) {
        if matches!(self.stop, Stop::Paused | Stop::Blocked) {
            (self.stop, self.suspended, self.repeats) = (Stop::Interrupted, None, None);
        }
    }

    pub(super) fn travel(&mut self, leg: Leg, listener: &mut dyn MotionListener) -> Stop {
        let stop = match &leg {
            Leg::Forward(goal) => self.forward(goal, listener),
            Leg::Free => self.forward_freely(listener),
            Leg::Backward(goal) => self.backward(goal, listener),
            Leg::BackALine(within) => self.back_a_line(*within, listener),
            Leg::BackToLineStart(goal) => self.back_to_line_start(goal, listener),
        };
        if matches!(stop, Stop::Blocked | Stop::Paused) {
            // A leg that has led on to another is done.
            self.suspended.get_or_insert(leg);
        }
        stop
    }

    pub(super) fn skip_start_up(&mut self) {
        let (program, machine) = (&self.program, self.machine());
        let (pc, main) = (machine.cpu().pc, program.info.symbols.address("main"));
        let goal = match main
            .filter(|&main| !program.is_assembly(main) && self.return_address.is_none())
        {
            _ if program.is_assembly(pc) => return,
            Some(main) => Goal::Address(vec![program.past_prologue(main)]),
            None if lines::stopping_line(program, pc).is_some() => return,
            None if program.has_any_source() => Goal::Line { within: Level::ANY, from: None },
            None => return,
        };
        if matches!(&goal, Goal::Address(addresses) if addresses[0] == pc) {
            return;
        }
        if self.forward(&goal, &mut StepBudget(0)) != Stop::Arrived {
            self.history.go_to(0);
        }
        (self.first_step, self.earlier) = (self.step(), *self.machine().cpu().registers());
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
        (self.suspended, self.repeats, self.cycles_into_step) = (None, None, 0);
        self.stop = motion(self);
        if let Stop::Point(number, before) = &mut self.stop {
            let number = *number;
            *before = watched.into_iter().find(|it| it.0 == number).and_then(|it| it.1);
            self.remove_points(|point| point.temporary && point.number == number);
        }
        // A stop that the user did not aim at may be inside a library, and is shown at its call.
        let is_unaimed = matches!(
            self.stop,
            Stop::Problem(_) | Stop::Exited(..) | Stop::Blocked | Stop::Interrupted | Stop::Paused
        );
        let in_source = is_unaimed.then(|| {
            let mut frames = self.frames().take(MAX_LIBRARY_FRAMES);
            frames.position(|frame| self.program.place(frame.pc).is_some())
        });
        self.selected = in_source.flatten().unwrap_or(0);
    }
}
