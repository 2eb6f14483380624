//! The changes that split a virtual register, and how they are carried out.

use rustc_hash::FxHashMap;

use super::{Backing, Origin, Stage, UnionFind};
use crate::backend::{Cfg, Function, Inst, Kind, Reg, Slot, Storage};

/// How one register is split.
pub struct Plan {
    /// The weight of the instructions that the plan adds, less those that it removes.
    pub cost: f32,
    pub reg: Reg,
    pub stage: Stage,
    pub pieces: UnionFind,
    /// Each with the number of its instruction, and the piece that it concerns.
    pub edits: Vec<(u32, Edit, usize)>,
}

/// A change at one instruction, in the order in which several apply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    SpillBefore,
    ReloadBefore,
    Remove,
    Read,
    Write,
    Note,
    NoteInMemory,
    SpillAfter,
}

/// Carries out `plans`, all of which were made for the function as it stands.
pub fn apply<Op: Clone>(
    function: &mut Function<Op>,
    cfg: &Cfg,
    origins: &mut Vec<Origin<Op>>,
    plans: Vec<Plan>,
) {
    let mut edits = Vec::new();
    for mut plan in plans {
        let backing = &mut origins[plan.reg.index()].backing;
        if let Backing::None = backing {
            *backing = Backing::Slot(Slot(function.slots));
            function.slots += 1;
        }
        let origin = Origin { backing: backing.clone(), stage: plan.stage };
        let mut names = FxHashMap::default();
        for (inst, edit, piece) in plan.edits {
            let name = match edit {
                Edit::Remove | Edit::NoteInMemory => plan.reg,
                _ => *names.entry(plan.pieces.find(piece)).or_insert_with(|| function.new_reg()),
            };
            edits.push((inst, edit, plan.reg, name));
        }
        origins.resize(function.registers(), origin);
    }
    edits.sort_unstable();

    let mut edits = edits.into_iter().peekable();
    let mut number = 0;
    for &block in &cfg.order {
        let insts = &mut function[block].insts;
        if edits.peek().is_none_or(|edit| edit.0 >= number + insts.len() as u32) {
            number += insts.len() as u32;
            continue;
        }
        for mut inst in std::mem::take(insts) {
            let (mut kept, mut after) = (true, Vec::new());
            while let Some((_, edit, old, new)) = edits.next_if(|edit| edit.0 == number) {
                let rename = |regs: &mut [Reg]| {
                    regs.iter_mut().filter(|reg| **reg == old).for_each(|reg| *reg = new)
                };
                match (edit, &origins[old.index()].backing) {
                    (Edit::Remove, _) => kept = false,
                    (Edit::Read, _) => rename(&mut inst.uses),
                    (Edit::Write, _) => rename(&mut inst.defs),
                    (Edit::Note, _) => inst.rename(|_| new),
                    (Edit::NoteInMemory, &Backing::Slot(slot)) => {
                        inst.relocate(Storage::Slot(slot))
                    }
                    (Edit::NoteInMemory, _) => inst.relocate(Storage::Nowhere),
                    (Edit::ReloadBefore, Backing::Constant(op)) => {
                        insts.push(Inst::constant(op.clone(), new).at(inst.span))
                    }
                    (Edit::ReloadBefore, &Backing::Slot(slot)) => {
                        insts.push(Inst::new(Kind::Reload(slot), &[new], &[]).at(inst.span))
                    }
                    (Edit::SpillBefore, &Backing::Slot(slot)) => {
                        insts.push(Inst::new(Kind::Spill(slot), &[], &[new]))
                    }
                    (Edit::SpillAfter, &Backing::Slot(slot)) => {
                        after.push(Inst::new(Kind::Spill(slot), &[], &[new]))
                    }
                    _ => unreachable!("only a value with a slot is spilled"),
                }
            }
            insts.extend(kept.then_some(inst));
            insts.append(&mut after);
            number += 1;
        }
    }
}
