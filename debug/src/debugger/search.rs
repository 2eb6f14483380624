//! What a motion looks for, and the judging of each instruction on the way.

use rvkit_sim::{Cpu, History, Limits, Memory, Outcome, Step};

use super::{Direction, Observers, Points, Trigger, Watched, lines};
use crate::Program;
use crate::info::{Language, Place};
use crate::track::Tracker;

/// How deep a function is: in calls, and then in inlined calls.
pub(super) type Level = (usize, usize);

pub(super) const ANY_LEVEL: Level = (usize::MAX, 0);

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
        from: Option<(Place, usize)>,
    },
    Address(Vec<u32>),
    /// Just after a write.
    Write(Watched),
    /// Just after this instruction.
    Ran(u32),
    Step(u64),
}

impl Goal {
    fn is_met(&self, program: &Program, depth: usize, step: &Step) -> bool {
        match self {
            Self::Never | Self::Step(_) => false,
            Self::Within(most) => depth <= *most,
            Self::Above(within) | Self::Line { within, .. } if depth > within.0 => false,
            Self::Above(bound) => level(program, depth, step.cpu.pc) < *bound,
            Self::Line { within, from } => {
                is_new_line(program, step.cpu, step.memory, depth, *within, *from)
            }
            Self::Address(addresses) => addresses.contains(&step.cpu.pc),
            Self::Write(watched) => watched.is_written(step),
            Self::Ran(pc) => step.pc == *pc,
        }
    }

    /// Whether it is about an instruction that has run, and so is shown before that instruction
    /// when going backwards.
    pub fn is_an_event(&self) -> bool {
        matches!(self, Self::Write(_) | Self::Ran(_))
    }

    /// A search for one moment passes breakpoints and problems by.
    pub fn heeds_points(&self) -> bool {
        !self.is_an_event() && !matches!(self, Self::Step(_))
    }
}

pub(super) fn level(program: &Program, depth: usize, pc: u32) -> Level {
    (depth, program.info.function(pc).map_or(0, |function| function.inlined_at(pc).count()))
}

fn is_new_line(
    program: &Program,
    cpu: &Cpu,
    memory: &Memory,
    depth: usize,
    within: Level,
    from: Option<(Place, usize)>,
) -> bool {
    let Some(line) = lines::stopping_line(program, memory, cpu.pc) else { return false };
    let is_new = match program.info.language(cpu.pc) {
        Some(Language::Assembly) => lines::starts_assembly_line(program, cpu.pc),
        _ => from != Some((line, depth)),
    };
    is_new && (depth < within.0 || level(program, depth, cpu.pc) <= within)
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
    /// Nearly every step is passed over by these two: a closer look is needed only at a depth
    /// under this, or at an address that this Bloom filter lets through.
    depth_bound: usize,
    addresses: [bool; FILTER_SIZE],
}

const FILTER_SIZE: usize = 1024;

impl<'a> Search<'a> {
    pub fn new(
        program: &'a Program,
        points: Option<&'a Points>,
        goal: &'a Goal,
        direction: Direction,
    ) -> Self {
        let enabled =
            points.into_iter().flat_map(|points| &points.all).filter(|point| point.enabled);
        let depth_bound = match goal {
            _ if goal.is_an_event()
                || enabled.clone().any(|point| point.addresses().is_empty()) =>
            {
                usize::MAX
            }
            Goal::Within(depth)
            | Goal::Above((depth, _))
            | Goal::Line { within: (depth, _), .. } => depth.saturating_add(1),
            _ => 0,
        };
        let aimed = if let Goal::Address(addresses) = goal { &addresses[..] } else { &[] };
        let errors = points
            .filter(|_| direction == Direction::Forward)
            .into_iter()
            .flat_map(|it| &it.errors);
        let built_in = points.into_iter().flat_map(|it| &it.ebreaks).chain(errors);
        let mut addresses = [false; FILTER_SIZE];
        for &address in enabled.flat_map(|point| point.addresses()).chain(built_in).chain(aimed) {
            addresses[address as usize / 4 % FILTER_SIZE] = true;
        }
        Self { program, points, goal, direction, depth_bound, addresses }
    }

    /// Whether there is anything to look for.
    pub fn may_hit(&self) -> bool {
        self.depth_bound > 0 || self.addresses.contains(&true)
    }

    /// Whether an instruction, and not only the state after it, may be what is looked for.
    pub fn heeds_events(&self) -> bool {
        self.goal.is_an_event()
            || self
                .points
                .is_some_and(|points| points.all.iter().any(|point| point.addresses().is_empty()))
    }

    /// Runs forwards to a hit, a problem, or the step `until`.
    pub fn run(&self, history: &mut History<Observers>, until: u64) -> (Outcome, Option<Hit>) {
        let mut hit = None;
        let outcome = history.forward(
            &Limits::steps(until),
            #[inline(always)]
            |observers, step| {
                self.judge(&observers.tracker, step).map(|it| hit = Some(it)).is_some()
            },
        );
        (outcome, hit)
    }

    #[inline(always)]
    pub fn judge(&self, tracker: &Tracker, step: &Step) -> Option<Hit> {
        let may_hit = tracker.calls().depth() < self.depth_bound
            || self.addresses[step.cpu.pc as usize / 4 % FILTER_SIZE];
        if may_hit { self.judge_closely(tracker, *step) } else { None }
    }

    #[inline(never)]
    fn judge_closely(&self, tracker: &Tracker, step: Step) -> Option<Hit> {
        let at_point = self.points.and_then(|points| self.judge_points(points, tracker, &step));
        at_point.or_else(|| {
            self.goal.is_met(self.program, tracker.calls().depth(), &step).then_some(Hit::Goal)
        })
    }

    fn judge_points(&self, points: &Points, tracker: &Tracker, step: &Step) -> Option<Hit> {
        let is_listed = self.addresses[step.cpu.pc as usize / 4 % FILTER_SIZE];
        if is_listed
            && self.direction == Direction::Forward
            && points.errors.contains(&step.cpu.pc)
            && !self.in_error_routine(points, step.pc)
        {
            return Some(Hit::ErrorRoutine);
        }
        let hits = points.hits(self.program, tracker, step).map(|point| match point.trigger {
            Trigger::Arrive(_) => Hit::Breakpoint(point.number),
            _ => Hit::Watchpoint(point.number),
        });
        let first = hits.min_by_key(|hit| matches!(hit, Hit::Breakpoint(_)));
        first
            .or_else(|| (is_listed && points.ebreaks.contains(&step.cpu.pc)).then_some(Hit::Ebreak))
    }

    fn in_error_routine(&self, points: &Points, pc: u32) -> bool {
        self.program
            .info
            .symbols
            .routine(pc)
            .is_some_and(|routine| points.errors.contains(&routine.address))
    }
}
