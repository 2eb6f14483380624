//! Reports of faults.

use rvkit_isa::{Dialect, Inst, Op, Reg};
use rvkit_sim::system::CallError;
use rvkit_sim::{Fault, FaultKind, Machine, PAGE_SIZE, Perms};

use super::{Cause, Report, Subject, replay};
use crate::info::Language;
use crate::track::{Tracker, is_ret};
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
    let report = describe_fault(program, machine, fault, previous, tracker.as_ref());
    let mut report = report.called_from(match &tracker {
        Some(tracker) => tracker.calls().backtrace(),
        None => replay::backtrace(program, machine),
    });
    // A call that leads nowhere is where the fault is shown, and not its own caller.
    if previous.is_some() && report.backtrace.sites.first() == previous.as_ref() {
        report.backtrace.sites.remove(0);
    }
    report
}

/// Whether the fault is that control arrived somewhere wrong, so that the instruction before is
/// the one to show.
fn has_no_instruction(program: &Program, fault: &Fault) -> bool {
    match fault.kind {
        FaultKind::Fetch | FaultKind::MisalignedFetch { .. } => true,
        FaultKind::Illegal { word, .. } => {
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
    let inst = program.instruction(machine.memory(), pc);
    let message = match (previous, inst) {
        (Some(previous), Some(inst)) => stray_control(program, machine, fault, previous, inst),
        _ => bad_use(program, machine, fault),
    };
    let mut report = Report::new(Subject::Fault, pc, text::printable(&message));
    report.signal = Some(fault.signal());
    // A jump may have overwritten the register that misled it.
    let suspect = inst.and_then(|inst| {
        suspect(machine, fault, inst).filter(|&it| previous.is_none() || it != inst.rd)
    });
    if inst.is_some() {
        let held = suspect.map(|reg| format!(", with {reg} = {:#x}", machine.cpu().value(reg)));
        let inst = program.disassemble(machine.memory(), pc);
        report.notes.push(format!("`{inst}` at {pc:#010x}{}", held.unwrap_or_default()));
    }
    let Some(tracker) = tracker else { return report };
    if let Some(problem) = tracker.explain_fault(machine).or(tracker.first_problem().cloned()) {
        report.blame(program, Report::of_problem(program, &problem));
    } else if let Some(reg) = suspect.filter(|&reg| reg != Reg::SP && previous.is_none())
        && program.info.language(pc) == Some(Language::Assembly)
        && let Some(writer) = tracker.calls().nearest_writer(reg)
    {
        report.causes.push(Cause { pc: writer, action: format!("this sets {reg}") });
    }
    report
}

impl Report {
    /// Adds a problem that explains the fault.
    fn blame(&mut self, program: &Program, problem: Report) {
        let focus = problem.focus(program);
        if focus == self.pc || problem.pc == self.pc {
            self.notes.push(problem.message);
        } else {
            self.causes.push(Cause { pc: focus, action: format!("earlier, {}", problem.message) });
        }
        self.causes.extend(problem.causes);
        self.caused_by_step = problem.caused_by_step;
    }
}

/// The register that gave `inst` its bad address.
fn suspect(machine: &Machine, fault: &Fault, inst: Inst) -> Option<Reg> {
    match fault.kind {
        FaultKind::Call(CallError::BadAddress { address, .. }) => {
            let arguments = machine.system().last_call().arguments;
            arguments.iter().filter(|&reg| machine.cpu().reg(reg) == address).last()
        }
        _ => Some(inst.rs1).filter(|&reg| inst.reads().contains(reg) && !reg.is_float()),
    }
}

/// How `inst`, which is at `pc`, led to where there is no instruction.
fn stray_control(
    program: &Program,
    machine: &Machine,
    fault: &Fault,
    pc: u32,
    inst: Inst,
) -> String {
    if inst.next(pc) == fault.pc && inst.op != Op::Jalr {
        return "the program ran past its last instruction; end it with an exit call".to_owned();
    }
    let verb = if is_ret(inst) { "return" } else { "jump" };
    let why = match fault.kind {
        FaultKind::MisalignedFetch { alignment } => {
            format!("which is not a multiple of {alignment}")
        }
        _ => whereabouts(program, machine, fault.pc),
    };
    format!("a {verb} to {:#010x}, {why}", fault.pc)
}

/// What the faulting instruction tried to do.
fn bad_use(program: &Program, machine: &Machine, fault: &Fault) -> String {
    let at = |address| format!("{address:#010x}, {}", whereabouts(program, machine, address));
    match fault.kind {
        FaultKind::Load { address } => format!("a load from {}", at(address)),
        FaultKind::Store { address } => format!("a store to {}", at(address)),
        FaultKind::Call(CallError::BadAddress { name, address }) => {
            format!("the `{name}` call was given {}", at(address))
        }
        FaultKind::Fetch => format!("the pc is {}", at(fault.pc)),
        ref other => other.to_string(),
    }
}

/// What lies at an address that could not be used.
fn whereabouts(program: &Program, machine: &Machine, address: u32) -> String {
    let (heap, stack) = (machine.system().heap(), machine.system().stack());
    let label =
        program.info.symbols.label(address).map(|label| format!(" ({label})")).unwrap_or_default();
    let is_near =
        |low: u32, high: u32| high.checked_sub(low).is_some_and(|distance| distance < NEARBY);
    let past = |end: u32| text::count(address - end, "byte");
    let dialect = machine.system().dialect();
    // Ripes takes most of RARS's programs, so one of its own may have been taken for RARS's.
    let has_memory_there = |other: &&Dialect| {
        other.call_register() == dialect.call_register()
            && address < other.memory_map().low_memory_end
    };
    match machine.memory().perms_at(address) {
        _ if machine.system().null_guard().contains(&address) => format!(
            "a null pointer{}: in {} the program's own code lies there",
            if address == 0 { String::new() } else { format!(" plus {address}") },
            dialect.tool()
        ),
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
        None if let Some((board, device)) =
            machine.system().board().other_with_device_at(address) =>
        {
            format!("where there is no memory; `--board {board}` has its {device} there")
        }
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
        None if dialect.is_teaching()
            && let Some(other) = Dialect::ALL.iter().find(has_memory_there) =>
        {
            format!(
                "where there is no memory in {}, though there is with `--dialect {other}`",
                dialect.tool()
            )
        }
        None => "where there is no memory".to_owned(),
    }
}
