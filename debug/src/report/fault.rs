//! Reports of faults and of a language's run-time errors.

use rvkit_isa::{Op, Reg};
use rvkit_sim::system::CallError;
use rvkit_sim::{Fault, FaultKind, Limits, Machine, PAGE_SIZE, Perms};

use super::{Report, Subject, replay};
use crate::info::Language;
use crate::program::instruction;
use crate::track::Tracker;
use crate::{Program, text};

/// An address this far outside the heap or the stack is still described by it.
const NEARBY: u32 = 1 << 20;

/// Explains the fault that `machine` has stopped at. It replays the run to do so, with no input or
/// output, and leaves the machine as it found it.
pub fn fault(program: &Program, machine: &mut Machine, fault: &Fault) -> Report {
    let now = machine.cpu().retired;
    let mut previous = None;
    if now > machine.earliest_step() && has_no_instruction(program, fault) {
        machine.seek(now - 1);
        previous = Some(machine.cpu().pc);
        machine.seek(now);
    }
    let tracker = replay::track_whole(program, machine);
    let mut report = describe_fault(program, machine, fault, previous, tracker.as_ref());
    (report.callers, report.omitted) = match &tracker {
        Some(tracker) => replay::callers_of(tracker),
        None => replay::callers(program, machine),
    };
    // A call that leads nowhere is where the fault is shown, and not its own caller.
    if previous.is_some() && report.callers.first() == previous.as_ref() {
        report.callers.remove(0);
    }
    report
}

/// If `machine` has exited through one of its language's error routines, says from where. It
/// replays the end of the run to do so, and leaves the machine as it found it.
pub fn runtime_error(program: &Program, machine: &mut Machine) -> Option<Report> {
    let entries = error_routines(program);
    if entries.is_empty() || machine.exit_status()? == 0 {
        return None;
    }
    let end = Limits::steps(machine.cpu().retired);
    replay::rewind_to_jump(machine, &entries)?;
    let pc = machine.cpu().pc;
    let (callers, omitted) = replay::callers(program, machine);
    let mut transcript = replay::Transcript::default();
    machine.run_observed(&end, &mut transcript);
    Some(Report { callers, omitted, ..Report::of_error(pc, &transcript.0) })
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
    /// The instruction at `pc` entered an error routine, which printed `output`.
    pub(crate) fn of_error(pc: u32, output: &[u8]) -> Self {
        let output = String::from_utf8_lossy(output);
        let message = output.lines().find(|line| !line.is_empty()).unwrap_or("the program stopped");
        Self::new(Subject::Error, pc, text::printable(message))
    }
}

/// Whether the fault is that control arrived somewhere wrong, so that the instruction before is
/// the one to show.
fn has_no_instruction(program: &Program, fault: &Fault) -> bool {
    match fault.kind {
        FaultKind::Fetch | FaultKind::MisalignedFetch => true,
        FaultKind::Illegal { word } => {
            program.info.place(fault.pc).is_none()
                && (word == 0 || program.info.symbols.routine(fault.pc).is_none())
        }
        _ => false,
    }
}

/// A fault without its backtrace. `previous` is the last instruction that ran, and `tracker` has
/// followed the whole run.
pub(crate) fn describe_fault(
    program: &Program,
    machine: &Machine,
    fault: &Fault,
    previous: Option<u32>,
    tracker: Option<&Tracker>,
) -> Report {
    let previous = previous.filter(|_| has_no_instruction(program, fault));
    let pc = previous.unwrap_or(fault.pc);
    let inst = instruction(machine.memory(), pc);
    let what = |address| whereabouts(program, machine, address);
    let message = match fault.kind {
        FaultKind::Load { address } => format!("a load from {address:#010x}, {}", what(address)),
        FaultKind::Store { address } => format!("a store to {address:#010x}, {}", what(address)),
        FaultKind::Call(CallError::BadAddress { name, address }) => {
            format!("the `{name}` call was given {address:#010x}, {}", what(address))
        }
        _ if previous == Some(fault.pc.wrapping_sub(4))
            && inst.is_none_or(|it| it.op != Op::Jalr) =>
        {
            "the program ran past its last instruction; end it with an exit call".to_owned()
        }
        _ if let (Some(_), Some(inst)) = (previous, inst) => {
            let verb = if inst == rvkit_isa::Inst::RET { "return" } else { "jump" };
            let why = if fault.kind == FaultKind::MisalignedFetch {
                "which is not a multiple of 4".to_owned()
            } else {
                what(fault.pc)
            };
            format!("a {verb} to {:#010x}, {why}", fault.pc)
        }
        FaultKind::Fetch => format!("the pc is {pc:#010x}, {}", what(pc)),
        ref other => other.to_string(),
    };
    let mut report = Report::new(Subject::Fault, pc, text::printable(&message));
    report.signal = Some(fault.signal());
    if let Some(inst) = inst {
        let base = inst
            .op
            .reads_rs1()
            .then_some(inst.rs1)
            .filter(|&reg| reg != Reg::ZERO && (previous.is_none() || reg != inst.rd));
        let held = base
            .map(|reg| format!(", with {reg} = {:#x}", machine.cpu().reg(reg)))
            .unwrap_or_default();
        report
            .notes
            .push(format!("`{}` at {pc:#010x}{held}", program.disassemble(machine.memory(), pc)));
    }
    if let Some(tracker) = tracker {
        let explanation =
            tracker.explain_fault(machine).or_else(|| tracker.first_problem().cloned());
        if let Some(problem) = explanation.map(|problem| Report::of_problem(program, &problem)) {
            match problem.focus(program) {
                focus if focus == pc || problem.pc == pc => report.notes.push(problem.message),
                focus => report.causes.push((focus, format!("earlier, {}", problem.message))),
            }
            report.causes.extend(problem.causes);
            report.caused_by_step = problem.caused_by_step;
        } else if let Some(inst) =
            inst.filter(|it| it.op.reads_rs1() && it.rs1 != Reg::SP && previous.is_none())
            && program.info.language(pc) == Some(Language::Assembly)
            && let Some(writer) = tracker.calls().nearest_writer(inst.rs1)
        {
            report.causes.push((writer, format!("this sets {}", inst.rs1)));
        }
    }
    report
}

/// What lies at an address that could not be used.
fn whereabouts(program: &Program, machine: &Machine, address: u32) -> String {
    let (heap, stack) = (machine.system().heap(), machine.system().stack());
    let label =
        program.info.symbols.label(address).map(|label| format!(" ({label})")).unwrap_or_default();
    let is_near =
        |low: u32, high: u32| high.checked_sub(low).is_some_and(|distance| distance < NEARBY);
    let past = |end: u32| text::count(address - end, "byte");
    match machine.memory().perms_at(address) {
        Some(perms)
            if perms.allows(Perms::X) && program.info.symbols.routine(address).is_some() =>
        {
            format!("which is in the program's code{label} and cannot be written")
        }
        Some(perms) if perms.allows(Perms::W) && stack.contains(&address) => {
            "which is on the stack, not in code".to_owned()
        }
        Some(perms) if perms.allows(Perms::W) => format!("which is data{label}, not code"),
        Some(Perms::NONE) => "which is mapped with no access".to_owned(),
        Some(_) => format!("which is read-only data{label}"),
        None if address == 0 => "a null pointer".to_owned(),
        None if address < PAGE_SIZE => {
            format!("a null pointer plus {address}, or a number used as an address")
        }
        None if address < stack.start
            && (is_near(address, stack.start)
                || address >= machine.cpu().reg(Reg::SP)
                    && address > heap.end.saturating_add(NEARBY)) =>
        {
            format!("a stack overflow: all {} KiB of stack are in use", stack.len() / 1024)
        }
        None if is_near(stack.end, address) => "which is above the top of the stack".to_owned(),
        None if is_near(heap.end, address) && !heap.is_empty() => {
            format!("{} past the end of the heap", past(heap.end))
        }
        None if is_near(program.image.end(), address) => {
            format!("{} past the end of the program's data", past(program.image.end()))
        }
        None => "where there is no memory".to_owned(),
    }
}
