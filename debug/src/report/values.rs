//! The values behind a run-time error of a compiled program. They are read from the registers with
//! which it enters the error routine, so the program spends nothing on keeping them.

use rvkit_isa::note::ErrorCause;
use rvkit_isa::{Class, Inst, Op, Reg};
use rvkit_sim::Machine;

use crate::info::Type;
use crate::{Program, text};

/// Says what was wrong, given that `machine` is about to jump to an error routine.
pub(super) fn explain(program: &Program, machine: &Machine) -> Option<String> {
    let cpu = machine.cpu();
    let jump = program.instruction(machine.memory(), cpu.pc)?;
    let origin = if jump.op == Op::Jalr { cpu.reg(jump.rs1) } else { cpu.pc };
    let entry = Some(origin.wrapping_add_signed(jump.imm));
    let mut causes = program.image.note().error_causes.iter();
    let &(_, cause) = causes.find(|(name, _)| program.info.symbols.address(name) == entry)?;
    let operand = program.info.operands.before(jump.next(cpu.pc)).filter(|it| it != "None");
    let operand = operand.map(|source| format!("`{}`", text::printable(&source)));
    let refused = |function: &str, takes: &str| {
        let found = match cpu.reg(Reg::A0) {
            0 => "is None".to_owned(),
            descriptor => format!("is of type {}", class_name(program, descriptor)?),
        };
        let operand = operand.as_deref().unwrap_or("its argument");
        Some(format!("`{function}` takes {takes}, but {operand} {found}"))
    };
    match cause {
        ErrorCause::Index => {
            let [index, length] =
                index_and_length(program, machine, jump).map(|reg| cpu.reg(reg) as i32);
            let of_what = operand.map(|it| format!(" of {it}")).unwrap_or_default();
            Some(format!("the index is {index}, and the length{of_what} is {length}"))
        }
        ErrorCause::None => operand.map(|it| format!("{it} is None")),
        ErrorCause::Print => refused("print", "an int, a bool or a str"),
        ErrorCause::Len => refused("len", "a str or a list"),
    }
}

/// The arguments of `jump` if it is a call, and else the operands of the branch that it is part of.
fn index_and_length(program: &Program, machine: &Machine, jump: Inst) -> [Reg; 2] {
    if jump.writes() == Some(Reg::RA) {
        return [Reg::A0, Reg::A1];
    }
    // A branch to a far routine is written as the opposite branch over a jump of one or two words.
    let pc = machine.cpu().pc;
    let branch = [0, 4, 8].into_iter().find_map(|back| {
        let inst = program.instruction(machine.memory(), pc.checked_sub(back)?)?;
        let leads_here = back == 0 || inst.imm as u32 == back + 4;
        (inst.op.class() == Class::Branch && leads_here).then_some(inst)
    });
    // Under `-Os` a call may have become a jump.
    branch.map_or([Reg::A0, Reg::A1], |branch| [branch.rs1, branch.rs2])
}

fn class_name(program: &Program, descriptor: u32) -> Option<String> {
    let types = &program.info.types;
    let class = types.class(descriptor)?;
    let Type::Record(record) = types.get(&class) else { return None };
    Some(text::printable(&record.name))
}
