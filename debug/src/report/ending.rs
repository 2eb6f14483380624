//! Reports of a run that a limit, or its language, has ended.

use rvkit_sim::{Limits, Machine, Outcome};

use super::{Report, Subject, replay, values};
use crate::track::Backtrace;
use crate::{Program, frames, text};

/// Says where `machine` was when a limit or an interruption ended its run with `outcome`. Only if
/// nothing else leads to the user's code does it replay the run, and it leaves the machine as it
/// found it.
pub fn stopped(program: &Program, machine: &mut Machine, outcome: &Outcome) -> Report {
    let (sites, _) = frames::unwind(program, machine.cpu(), machine.memory());
    let report = Report::new(Subject::Stop, machine.cpu().pc, outcome.to_string())
        .called_from(Backtrace { sites, omitted: 0 });
    if program.place(report.focus(program)).is_some() || !program.has_any_source() {
        return report;
    }
    report.called_from(replay::backtrace(program, machine))
}

/// If `machine` has exited through one of its language's error routines, says from where. It
/// replays the end of the run to do so, and leaves the machine as it found it.
pub fn runtime_error(program: &Program, machine: &mut Machine) -> Option<Report> {
    let entries = error_routines(program);
    if entries.is_empty() || machine.exit_status()? == 0 {
        return None;
    }
    let end = Limits::steps(machine.cpu().retired);
    if !replay::rewind_to_jump(machine, &entries) {
        return None;
    }
    let report =
        Report::of_error(program, machine).called_from(replay::backtrace(program, machine));
    let mut transcript = replay::Transcript::default();
    machine.run_observed(&end, &mut transcript);
    Some(report.with_message_from(&transcript.0))
}

pub(crate) fn error_routines(program: &Program) -> Vec<u32> {
    program
        .image
        .note()
        .error_routines
        .iter()
        .filter_map(|name| program.info.symbols.address(name))
        .collect()
}

impl Report {
    /// `machine` is about to jump to an error routine.
    pub(crate) fn of_error(program: &Program, machine: &Machine) -> Self {
        let report = Self::new(Subject::Error, machine.cpu().pc, "the program stopped".into());
        Self { notes: values::explain(program, machine).into_iter().collect(), ..report }
    }

    /// Takes the message from what the error routine printed.
    pub(crate) fn with_message_from(self, output: &[u8]) -> Self {
        let output = String::from_utf8_lossy(output);
        let printed = output.lines().find(|line| !line.is_empty());
        Self { message: printed.map_or(self.message, text::printable), ..self }
    }
}
