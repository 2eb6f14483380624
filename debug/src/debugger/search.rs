//! What a motion looks for, and the judging of each instruction on the way.

use rvkit_isa::Op;
use rvkit_sim::{Cpu, FastStep, History, Memory, Outcome, State, Step, StopCondition, Trap};

use super::prefilter::Prefilter;
use super::watched::is_call;
use super::{Direction, Observers, Points, Trigger, Watched, lines};
use crate::Program;
use crate::info::{Language, SourcePosition};
use crate::track::Tracker;

/// How deep a function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level {
    pub calls: usize,
    /// The inlined calls within the innermost of those.
    pub inlined: usize,
}

impl Level {
    pub const ANY: Self = Self { calls: usize::MAX, inlined: 0 };

    pub fn at(program: &Program, calls: usize, pc: u32) -> Self {
        Self { calls, inlined: program.info.function(pc).map_or(0, |it| it.inlined_at(pc).count()) }
    }
}

/// The state after a step of the run.
#[derive(Clone, Copy)]
pub(super) struct Arrival<'a> {
    pub cpu: &'a Cpu,
    pub memory: &'a Memory,
    /// The instruction that led to it, unless a trap did.
    pub step: Option<&'a Step<'a>>,
}

/// A state that a motion looks for.
#[derive(Clone, Debug)]
pub(super) enum Goal {
    Never,
    /// Any state no deeper than this many calls.
    Within(usize),
    /// Any state shallower than this.
    Above(Level),
    /// A source line no deeper than `within`, other than the line `from` at its depth.
    Line {
        within: Level,
        from: Option<(SourcePosition, usize)>,
    },
    Address(Vec<u32>),
    /// Just after a write.
    Write(Watched),
    /// Just after this instruction.
    Ran(u32),
    Step(u64),
}

impl Goal {
    fn is_met(&self, program: &Program, tracker: &Tracker, arrival: Arrival) -> bool {
        let Arrival { cpu, step, .. } = arrival;
        let depth = tracker.calls().depth();
        match self {
            Self::Never | Self::Step(_) => false,
            Self::Within(most) => depth <= *most,
            Self::Above(within) | Self::Line { within, .. } if depth > within.calls => false,
            Self::Above(bound) => Level::at(program, depth, cpu.pc) < *bound,
            Self::Line { within, from } => is_new_line(program, cpu, depth, *within, *from),
            Self::Address(addresses) => addresses.contains(&cpu.pc),
            Self::Write(watched) => step.is_some_and(|it| watched.is_written(tracker, it)),
            Self::Ran(pc) => step.is_some_and(|it| it.pc == *pc),
        }
    }

    /// Whether it is about an instruction that has run, and so is shown before that instruction
    /// when going backwards.
    pub fn is_an_event(&self) -> bool {
        matches!(self, Self::Write(_) | Self::Ran(_))
    }

    /// A search for one moment passes breakpoints and problems by.
    pub fn stops_at_points(&self) -> bool {
        !self.is_an_event() && !matches!(self, Self::Step(_))
    }
}

fn is_new_line(
    program: &Program,
    cpu: &Cpu,
    depth: usize,
    within: Level,
    from: Option<(SourcePosition, usize)>,
) -> bool {
    let Some(line) = lines::stopping_line(program, cpu.pc) else { return false };
    let is_new = match program.info.language(cpu.pc) {
        Some(Language::Assembly) => lines::starts_assembly_line(program, cpu.pc),
        _ => from != Some((line, depth)),
    };
    is_new && (depth < within.calls || Level::at(program, depth, cpu.pc) <= within)
}

/// What ended a search.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hit {
    Goal,
    Breakpoint(u32),
    Watchpoint(u32),
    Ebreak,
    ErrorRoutine,
}

/// Judges each instruction of a motion.
pub(super) struct Search<'a> {
    program: &'a Program,
    points: Option<&'a Points>,
    goal: &'a Goal,
    direction: Direction,
    prefilter: Prefilter,
    /// The latest hit, and the step that it led to.
    pub found: Option<(u64, Hit)>,
}

impl StopCondition<Observers> for Search<'_> {
    #[inline]
    fn finds(&mut self, Observers { tracker, .. }: &Observers, step: &Step) -> bool {
        // A system call uses registers and memory that its operands do not name.
        if !is_call(step) && self.prefilter.rules_out(tracker.calls().depth(), &step.fast()) {
            return false;
        }
        self.judge(tracker, Arrival { cpu: step.cpu, memory: step.memory, step: Some(step) })
    }

    fn finds_trap(&mut self, observers: &Observers, state: &State, _: &Trap) -> bool {
        self.judge(&observers.tracker, Arrival { cpu: state.cpu, memory: state.memory, step: None })
    }

    #[inline(always)]
    fn ignores(&self, Observers { tracker, .. }: &Observers, step: &FastStep) -> bool {
        let depth = tracker.calls().depth();
        let may_return = step.inst.op == Op::Jalr;
        self.prefilter.rules_out(if may_return { depth.saturating_sub(1) } else { depth }, step)
    }
}

impl<'a> Search<'a> {
    pub fn new(
        program: &'a Program,
        points: Option<&'a Points>,
        goal: &'a Goal,
        direction: Direction,
    ) -> Self {
        let mut prefilter = Prefilter::new(match goal {
            Goal::Within(depth) => depth.saturating_add(1),
            Goal::Above(level) | Goal::Line { within: level, .. } => level.calls.saturating_add(1),
            _ => 0,
        });
        match goal {
            Goal::Address(addresses) => addresses.iter().for_each(|&it| prefilter.add_address(it)),
            Goal::Write(watched) => prefilter.add_watched(watched),
            Goal::Ran(pc) => prefilter.add_instruction(*pc),
            _ => {}
        }
        if let Some(points) = points {
            for point in points.all.iter().filter(|point| point.enabled) {
                point.addresses().iter().for_each(|&it| prefilter.add_address(it));
                point.trigger.watched().into_iter().for_each(|it| prefilter.add_watched(it));
            }
            let errors = points.errors.iter().filter(|_| direction == Direction::Forward);
            points.ebreaks.iter().chain(errors).for_each(|&it| prefilter.add_address(it));
        }
        Self { program, points, goal, direction, prefilter, found: None }
    }

    /// Whether there is anything to look for.
    pub fn may_hit(&self) -> bool {
        let mut points = self.points.into_iter().flat_map(|points| &points.all);
        !self.prefilter.is_empty() || points.any(|point| point.trigger == Trigger::Trap)
    }

    /// Whether an instruction, and not only the state after it, may be what is looked for.
    pub fn looks_for_events(&self) -> bool {
        let mut points = self.points.into_iter().flat_map(|points| &points.all);
        self.goal.is_an_event() || points.any(|point| point.trigger.watched().is_some())
    }

    /// Runs forwards to a hit, a problem, or the step `until`.
    pub fn run(&mut self, history: &mut History<Observers>, until: u64) -> (Outcome, Option<Hit>) {
        let outcome = history.forward(until, self);
        (outcome, self.found.take().map(|(_, hit)| hit))
    }

    /// Runs over old ground to a hit or the step `until`, past any problem or pause.
    pub fn replay(&mut self, history: &mut History<Observers>, until: u64) -> Option<Hit> {
        loop {
            match self.run(history, until) {
                (Outcome::Stopped | Outcome::Interrupted, None) if history.step() < until => {}
                (_, hit) => return hit,
            }
        }
    }

    #[inline(never)]
    fn judge(&mut self, tracker: &Tracker, arrival: Arrival) -> bool {
        let at_point = self.points.and_then(|points| self.judge_points(points, tracker, arrival));
        let hit = at_point
            .or_else(|| self.goal.is_met(self.program, tracker, arrival).then_some(Hit::Goal));
        hit.map(|hit| self.found = Some((arrival.cpu.retired, hit))).is_some()
    }

    fn judge_points(&self, points: &Points, tracker: &Tracker, arrival: Arrival) -> Option<Hit> {
        let pc = arrival.cpu.pc;
        let is_listed = self.prefilter.may_contain(pc);
        if is_listed
            && self.direction == Direction::Forward
            && points.errors.contains(&pc)
            && arrival.step.is_some_and(|step| !self.in_error_routine(points, step.pc))
        {
            return Some(Hit::ErrorRoutine);
        }
        let hits = points.hits(self.program, tracker, arrival).map(|point| match point.trigger {
            Trigger::Arrive(_) | Trigger::Trap => Hit::Breakpoint(point.number),
            _ => Hit::Watchpoint(point.number),
        });
        let first = hits.min_by_key(|hit| matches!(hit, Hit::Breakpoint(_)));
        first.or_else(|| (is_listed && points.ebreaks.contains(&pc)).then_some(Hit::Ebreak))
    }

    fn in_error_routine(&self, points: &Points, pc: u32) -> bool {
        self.program
            .info
            .symbols
            .routine(pc)
            .is_some_and(|routine| points.errors.contains(&routine.address))
    }
}
