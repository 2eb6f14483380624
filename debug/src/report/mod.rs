//! Telling the user what went wrong in a run: faults, run-time errors, and what the checks find.

mod ending;
mod fault;
mod problem;
mod replay;
mod values;

use std::fmt;

pub(crate) use ending::error_routines;
pub use ending::{runtime_error, stopped};
pub(crate) use fault::describe_fault;
pub use fault::fault;

use crate::info::NO_REGISTERS;
use crate::track::Backtrace;
use crate::{Program, frames, text};

/// A backtrace shows this many lines from each of its ends.
const BACKTRACE_ENDS: usize = 10;

/// What kind of thing a [`Report`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// An instruction could not complete.
    Fault,
    /// The program's language stopped it.
    Error,
    /// A check found a problem.
    Check,
    /// A limit or an interruption ended the run.
    Stop,
}

/// An earlier instruction that is to blame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// Its address.
    pub pc: u32,
    /// What it did.
    pub action: String,
}

/// Something that went wrong, in the user's terms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// What it is about.
    pub subject: Subject,
    /// What happened.
    pub message: String,
    /// Where it showed.
    pub pc: u32,
    /// For a fault, the signal that Linux would send.
    pub signal: Option<u8>,
    /// Further facts.
    pub notes: Vec<String>,
    /// What is to blame, the root of it last.
    pub causes: Vec<Cause>,
    /// A step by which the last of those had run, where a later run of it is not to blame.
    pub caused_by_step: Option<u64>,
    /// The calls that led to `pc`.
    pub backtrace: Backtrace,
}

impl Report {
    fn new(subject: Subject, pc: u32, message: String) -> Self {
        Self {
            subject,
            message,
            pc,
            signal: None,
            notes: Vec::new(),
            causes: Vec::new(),
            caused_by_step: None,
            backtrace: Backtrace::default(),
        }
    }

    pub(crate) fn called_from(self, backtrace: Backtrace) -> Self {
        Self { backtrace, ..self }
    }

    /// The instruction to point the user at: `pc`, or if that is in a library, the call of it.
    pub fn focus(&self, program: &Program) -> u32 {
        self.trace().find(|&pc| program.place(pc).is_some()).unwrap_or(self.pc)
    }

    /// The whole report with its source lines and backtrace, each line ended.
    pub fn display<'a>(&'a self, program: &'a Program) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let subject = match self.subject {
                Subject::Fault => "fault",
                Subject::Error => "run-time error",
                Subject::Check => "check",
                Subject::Stop => "stopped",
            };
            excerpt(f, program, self.focus(program), subject, &self.message)?;
            self.notes.iter().try_for_each(|note| writeln!(f, "      = {note}"))?;
            self.causes
                .iter()
                .try_for_each(|cause| excerpt(f, program, cause.pc, "cause", &cause.action))?;
            self.write_backtrace(f, program)
        })
    }

    fn trace(&self) -> impl Iterator<Item = u32> {
        std::iter::once(self.pc).chain(self.backtrace.sites.iter().copied())
    }

    fn write_backtrace(&self, f: &mut fmt::Formatter, program: &Program) -> fmt::Result {
        let mut trace: Vec<u32> = self.trace().collect();
        while trace.pop_if(|pc| program.is_runtime(*pc)).is_some() {}
        let runs: Vec<&[u32]> = trace.chunk_by(|a, b| a == b).collect();
        let is_inlined = |pc| frames::at(program, pc, NO_REGISTERS).len() > 1;
        if trace.len() < 2 && !is_inlined(self.pc) {
            return Ok(());
        }
        writeln!(f, "backtrace:")?;
        let hidden = BACKTRACE_ENDS..runs.len().saturating_sub(BACKTRACE_ENDS);
        for (index, run) in runs.iter().enumerate() {
            if index == hidden.start && !hidden.is_empty() {
                let calls: usize = runs[hidden.clone()].iter().map(|run| run.len()).sum();
                writeln!(f, "    ... {}", text::count(calls as u64, "more call"))?;
            }
            if hidden.contains(&index) {
                continue;
            }
            for frame in frames::at(program, run[0], NO_REGISTERS) {
                let place = frame.place.map_or_else(
                    || format!("{:#x}", frame.pc),
                    |it| program.info.display(it).to_string(),
                );
                let repeats =
                    if run.len() > 1 { format!(" ({} times)", run.len()) } else { String::new() };
                writeln!(f, "    {} at {place}{repeats}", frame.name)?;
            }
        }
        if self.backtrace.omitted > 0 {
            writeln!(f, "    ... {}", text::count(self.backtrace.omitted as u64, "more call"))?;
        }
        Ok(())
    }
}

fn excerpt(
    f: &mut fmt::Formatter,
    program: &Program,
    pc: u32,
    label: &str,
    message: &str,
) -> fmt::Result {
    /// Generated source can have very long lines.
    const MAX_COLUMNS: usize = 200;
    writeln!(f, "{}: {label}: {message}", program.info.locate(pc))?;
    match program.place(pc).and_then(|place| Some((place.line, program.line(place)?))) {
        Some((number, line)) => writeln!(f, "{number:5} | {line:.MAX_COLUMNS$}"),
        None => Ok(()),
    }
}
