//! Removes the copies, constants and reloads that register allocation has left needless.
//!
//! ```text
//! r1 = reload slot0           r1 = reload slot0
//! r2 = copy r1          =>    r3 = add r1, r1
//! r1 = reload slot0
//! r3 = add r1, r2
//! ```

use super::liveness::{live_in, live_out};
use super::{Cfg, Function, Inst, Kind, Machine, Reg, RegSet, Slot, Storage};

pub fn run<Op: Clone + Eq>(function: &mut Function<Op>, cfg: &Cfg, machine: &Machine) {
    forward_values(function, cfg, machine.allocatable());
    while remove_dead_code(function, cfg, machine.allocatable()) {}
}

/// What a register is known to equal.
#[derive(Clone, PartialEq, Eq)]
enum Known<Op> {
    Reg(Reg),
    Slot(Slot),
    Constant(Op),
}

/// Copy propagation: reads a copy's source in place of its destination. It also drops an
/// instruction that gives a register, or a slot, the value that it already has.
fn forward_values<Op: Clone + Eq>(function: &mut Function<Op>, cfg: &Cfg, allocatable: RegSet) {
    let mut at_end: Vec<Vec<(Reg, Known<Op>)>> = vec![Vec::new(); function.blocks.len()];
    for &block in &cfg.order {
        // The source of a back edge has not been visited yet, so a loop's header starts with no
        // facts.
        let mut known = Vec::new();
        if let [first, others @ ..] = cfg.preds[block.index()].as_slice() {
            let agreed = |fact: &&_| others.iter().all(|pred| at_end[pred.index()].contains(fact));
            known.extend(at_end[first.index()].iter().filter(agreed).cloned());
        }
        function[block].insts.retain_mut(|inst| forward(inst, &mut known, allocatable));
        at_end[block.index()] = known;
    }
}

/// Updates `known` across `inst`, and says whether the instruction is still needed.
fn forward<Op: Clone + Eq>(
    inst: &mut Inst<Op>,
    known: &mut Vec<(Reg, Known<Op>)>,
    allocatable: RegSet,
) -> bool {
    if inst.fixed.is_none() && inst.kind != Kind::Swap {
        let noted = match &mut inst.kind {
            Kind::Variable(_, Storage::Reg(reg)) => Some(reg),
            _ => None,
        };
        for used in inst.uses.iter_mut().chain(noted) {
            let source = known.iter().find_map(|fact| match *fact {
                (reg, Known::Reg(source)) if reg == *used => Some(source),
                _ => None,
            });
            *used = source.unwrap_or(*used);
        }
    }
    let fact = match &inst.kind {
        Kind::Copy if inst.defs[0] == inst.uses[0] => return false,
        Kind::Copy => Some((inst.defs[0], Known::Reg(inst.uses[0]))),
        Kind::Constant(op) => Some((inst.defs[0], Known::Constant(op.clone()))),
        Kind::Reload(slot) => Some((inst.defs[0], Known::Slot(*slot))),
        Kind::Spill(slot) => Some((inst.uses[0], Known::Slot(*slot))),
        _ => None,
    };
    if fact.as_ref().is_some_and(|fact| known.contains(fact)) {
        return false;
    }
    let written = inst.writes();
    known.retain(|(reg, value)| match *value {
        _ if written.contains(*reg) => false,
        Known::Reg(source) => !written.contains(source),
        Known::Slot(slot) => inst.kind != Kind::Spill(slot),
        Known::Constant(_) => true,
    });
    // A reserved register, such as the heap pointer, may change without being listed as written.
    if inst.defs.iter().chain(&inst.uses).all(|&reg| allocatable.contains(reg)) {
        known.extend(fact);
    }
    true
}

/// Removes pure instructions whose results are dead, and says whether there were any. A variable
/// whose register is dead becomes optimized out.
fn remove_dead_code<Op>(function: &mut Function<Op>, cfg: &Cfg, allocatable: RegSet) -> bool {
    let mut live_in = live_in(function, cfg);
    let mut shrank = false;
    for &block in cfg.order.iter().rev() {
        let mut live = live_out(function, &live_in, block);
        let insts = &mut function[block].insts;
        insts.reverse();
        insts.retain_mut(|inst| {
            let dead = allocatable - live;
            if inst.is_pure() && dead.contains(inst.defs[0]) {
                shrank = true;
                return false;
            }
            if matches!(inst.kind, Kind::Variable(_, Storage::Reg(reg)) if dead.contains(reg)) {
                inst.relocate(Storage::Nowhere);
            }
            live = (live - inst.writes()) | inst.reads();
            true
        });
        insts.reverse();
        live_in[block.index()] = live;
    }
    shrank
}
