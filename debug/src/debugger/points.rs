//! Breakpoints and watchpoints.

use rvkit_isa::Op;

use super::search::Arrival;
use super::{Debugger, Watched};
use crate::eval::{Expression, Scope, Unary, Value, Values};
use crate::frames::Stack;
use crate::info::{NO_REGISTERS, Storage, Type};
use crate::track::{CallStack, Tracker};
use crate::{Program, frames, report};

/// What makes a [`Point`] stop the run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// Arriving at one of these addresses.
    Arrive(Vec<u32>),
    /// Entering a trap handler.
    Trap,
    /// A write.
    Write(Watched),
    /// A read.
    Read(Watched),
    /// Either.
    Access(Watched),
}

impl Trigger {
    /// What a watchpoint watches.
    pub fn watched(&self) -> Option<&Watched> {
        match self {
            Self::Arrive(_) | Self::Trap => None,
            Self::Write(watched) | Self::Read(watched) | Self::Access(watched) => Some(watched),
        }
    }
}

/// A breakpoint or a watchpoint.
#[derive(Clone, Debug)]
pub struct Point {
    /// Counts from 1.
    pub number: u32,
    /// What stops the run.
    pub trigger: Trigger,
    /// The location or expression, as it was given.
    pub subject: String,
    /// Whether it is in force.
    pub enabled: bool,
    pub(super) temporary: bool,
    pub(super) condition: Option<Condition>,
    /// The watched value, to show it by its type.
    pub(super) value: Option<Value>,
    /// For a watchpoint on a local variable, the call whose variable it is.
    owner: Option<Owner>,
    /// For a breakpoint that was set by line.
    line: Option<SourceLine>,
}

/// A line, in terms that outlast a rebuild.
#[derive(Clone, Debug)]
struct SourceLine {
    file: String,
    number: u32,
    text: String,
}

#[derive(Clone, Debug)]
pub(super) struct Condition {
    pub text: String,
    pub expression: Expression,
}

/// A call, outside of which a local's register or slot means something else.
#[derive(Clone, Copy, Debug)]
struct Owner {
    depth: usize,
    entry: u32,
    /// A register is lent to callees too.
    excludes_callees: bool,
}

impl Owner {
    fn is_running(self, calls: &CallStack) -> bool {
        let callees =
            calls.depth().checked_sub(self.depth).filter(|&it| it == 0 || !self.excludes_callees);
        callees.and_then(|it| calls.iter().nth(it)).is_some_and(|call| call.entry == self.entry)
    }
}

#[derive(Default)]
pub(super) struct Points {
    pub all: Vec<Point>,
    last_number: u32,
    /// The entries of the language's error routines, which always stop a run.
    pub errors: Vec<u32>,
    /// The `ebreak`s that the user wrote, which act as breakpoints.
    pub ebreaks: Vec<u32>,
}

impl Points {
    pub fn new(program: &Program) -> Self {
        let by_hand = program
            .info
            .lines
            .ranges()
            .map(|(code, _)| code)
            .filter(|code| program.is_assembly(code.start));
        let instructions = by_hand.flat_map(|code| program.instructions(code));
        let ebreaks =
            instructions.filter(|(_, inst)| inst.op == Op::Ebreak).map(|(pc, _)| pc).collect();
        Self { errors: report::error_routines(program), ebreaks, ..Self::default() }
    }

    /// The points that `arrival` sets off. A condition that cannot be evaluated counts as true.
    pub fn hits<'a>(
        &'a self,
        program: &'a Program,
        tracker: &'a Tracker,
        Arrival { cpu, memory, step }: Arrival<'a>,
    ) -> impl Iterator<Item = &'a Point> {
        let is_written = move |it: &Watched| step.is_some_and(|step| it.is_written(tracker, step));
        let is_read = move |it: &Watched| step.is_some_and(|step| it.is_read(tracker, step));
        let is_triggered = move |point: &&Point| match &point.trigger {
            Trigger::Arrive(addresses) => addresses.contains(&cpu.pc),
            Trigger::Trap => step.is_none(),
            Trigger::Write(watched) => is_written(watched),
            Trigger::Read(watched) => is_read(watched),
            Trigger::Access(watched) => is_written(watched) || is_read(watched),
        };
        let holds = move |condition: &Condition| {
            let values = Values { info: &program.info, memory };
            let stack = Stack { program, calls: tracker.calls(), cpu, memory };
            stack.frames().next().is_none_or(|frame| {
                Scope { values, frame: &frame, stack }.holds(&condition.expression) != Ok(false)
            })
        };
        self.all
            .iter()
            .filter(|point| point.enabled)
            .filter(is_triggered)
            .filter(|point| point.owner.is_none_or(|owner| owner.is_running(tracker.calls())))
            .filter(move |point| point.condition.as_ref().is_none_or(holds))
    }

    fn add(&mut self, point: Point) -> &Point {
        self.last_number += 1;
        let number = self.last_number;
        self.all.push(Point { number, ..point });
        &self.all[self.all.len() - 1]
    }
}

impl Point {
    fn new(trigger: Trigger, subject: &str) -> Self {
        Self {
            number: 0,
            trigger,
            subject: subject.to_owned(),
            enabled: true,
            temporary: false,
            condition: None,
            value: None,
            owner: None,
            line: None,
        }
    }

    /// The addresses of a breakpoint; none for a watchpoint.
    pub fn addresses(&self) -> &[u32] {
        if let Trigger::Arrive(addresses) = &self.trigger { addresses } else { &[] }
    }
}

impl Debugger {
    /// The breakpoints and watchpoints.
    pub fn points(&self) -> &[Point] {
        &self.points.all
    }

    /// Adds a point that has no condition.
    pub fn add_point(&mut self, trigger: Trigger, subject: &str) -> &Point {
        self.points.add(Point::new(trigger, subject))
    }

    /// Removes the points for which `doomed` is true, and says whether there were any.
    pub fn remove_points(&mut self, doomed: impl FnMut(&mut Point) -> bool) -> bool {
        self.points.all.extract_if(.., doomed).count() > 0
    }

    /// Removes the breakpoints at `location`, and says whether there were any.
    pub(super) fn clear(&mut self, location: &str) -> Result<bool, String> {
        let (addresses, _) = self.resolve(location)?;
        Ok(self.remove_points(|point| point.addresses().iter().any(|it| addresses.contains(it))))
    }

    /// Removes the breakpoints at `location`, or if there are none adds one. Says which, in a
    /// sentence.
    pub fn toggle_breakpoint(&mut self, location: &str) -> Result<String, String> {
        if self.clear(location)? {
            return Ok("Breakpoint removed.".to_owned());
        }
        let point = self.add_breakpoint(location, false)?.clone();
        Ok(self.describe_point(&point))
    }

    /// Adds a breakpoint at `LOCATION [if CONDITION]`.
    pub(super) fn add_breakpoint(
        &mut self,
        words: &str,
        temporary: bool,
    ) -> Result<&Point, String> {
        let (subject, condition) = self.split_condition(words)?;
        let (addresses, place) = self.resolve(subject)?;
        self.check_names(condition.as_ref(), addresses[0])?;
        let line = place.map(|place| SourceLine {
            file: self.program.info.file(place.file).name.clone(),
            number: place.line,
            text: self.program.line(place).unwrap_or_default().to_owned(),
        });
        Ok(self.points.add(Point {
            temporary,
            condition,
            line,
            ..Point::new(Trigger::Arrive(addresses), subject)
        }))
    }

    /// Adds a watchpoint on `EXPRESSION [if CONDITION]`.
    pub(super) fn add_watchpoint(
        &mut self,
        words: &str,
        trigger: fn(Watched) -> Trigger,
    ) -> Result<&Point, String> {
        let (subject, condition) = self.split_condition(words)?;
        let (watched, value) = self.watched(subject)?;
        self.check_names(condition.as_ref(), self.frame().pc)?;
        let owner = self.owner(subject, &watched);
        Ok(self.points.add(Point {
            condition,
            value: Some(value),
            owner,
            ..Point::new(trigger(watched), subject)
        }))
    }

    fn owner(&self, name: &str, watched: &Watched) -> Option<Owner> {
        let (frame, calls) = (self.frame(), self.tracker().calls());
        self.scope(&frame).locals().find(|variable| variable.name == name)?;
        let entry = calls.iter().nth(calls.depth() - frame.depth)?.entry;
        Some(Owner {
            depth: frame.depth,
            entry,
            excludes_callees: matches!(watched, Watched::Register(_)),
        })
    }

    /// Refuses a condition with a name that means nothing at `pc`.
    pub(super) fn check_names(&self, condition: Option<&Condition>, pc: u32) -> Result<(), String> {
        let frames = frames::at(&self.program, pc, NO_REGISTERS.map(|_| Some(0)));
        condition.map_or(Ok(()), |it| self.scope(&frames[0]).check_names(&it.expression))
    }

    /// The register or memory that an expression stands for. A plain address stands for its word.
    pub(super) fn watched(&self, text: &str) -> Result<(Watched, Value), String> {
        let (expression, frame) = (self.parse(text)?, self.frame());
        let mut value = self.scope(&frame).evaluate(&expression)?;
        if let (Storage::Computed(_), Type::Unknown) =
            (&value.storage, self.values().type_of(&value))
        {
            value = self
                .scope(&frame)
                .evaluate(&Expression::Unary(Unary::Dereference, expression.into()))?;
        }
        let watched = match value.storage {
            Storage::Register(reg, _) => Watched::Register(reg),
            Storage::Memory(address) => {
                self.machine().memory().read_uint(address, 1).map_err(|error| error.to_string())?;
                let bytes =
                    |start: u32| start..start.saturating_add(self.values().size(&value).max(1));
                match self.tracker().heap().object_at(address) {
                    Some((handle, block)) => Watched::Object(handle, bytes(address - block.start)),
                    None => Watched::Memory(bytes(address)),
                }
            }
            Storage::Computed(_) => {
                return Err(format!("`{text}` is neither in a register nor in memory here"));
            }
        };
        Ok((watched, value))
    }

    /// Finds new places for the points of an earlier build, and reports those that have none.
    pub(super) fn adopt_points(&mut self, old: Points) -> Vec<String> {
        self.points.last_number = old.last_number;
        let mut lost = Vec::new();
        for point in old.all {
            match self.relocate(point.clone()) {
                Ok(point) => self.points.all.push(point),
                Err(reason) => {
                    lost.push(format!("Dropped {} ({}): {reason}.", point.number, point.subject))
                }
            }
        }
        lost
    }

    fn relocate(&self, mut point: Point) -> Result<Point, String> {
        point.condition = point.condition.map(|it| self.condition(&it.text)).transpose()?;
        match &mut point.trigger {
            Trigger::Arrive(addresses) => {
                // A line that has moved is found again by its text.
                if let Some(SourceLine { file, number, text }) = &mut point.line {
                    let lines = (1..).zip(self.program.source(self.find_file(file)?));
                    let alike = lines.filter(|(_, it)| *it == text).map(|(line, _)| line);
                    *number = alike.min_by_key(|line| number.abs_diff(*line)).unwrap_or(*number);
                    point.subject = format!("{file}:{number}");
                }
                *addresses = self.resolve(&point.subject)?.0;
            }
            Trigger::Trap => {}
            Trigger::Write(watched) | Trigger::Read(watched) | Trigger::Access(watched) => {
                let value;
                (*watched, value) = self.watched(&point.subject)?;
                point.value = Some(value);
            }
        }
        Ok(point)
    }

    pub(super) fn condition(&self, text: &str) -> Result<Condition, String> {
        Ok(Condition { text: text.trim().to_owned(), expression: self.parse(text)? })
    }

    fn split_condition<'a>(&self, words: &'a str) -> Result<(&'a str, Option<Condition>), String> {
        match words.strip_prefix("if ").map(|rest| ("", rest)).or_else(|| words.split_once(" if "))
        {
            Some((subject, text)) => Ok((subject.trim(), Some(self.condition(text)?))),
            None => Ok((words, None)),
        }
    }
}
