//! Puts the machine's registers in place of the virtual ones, with the copies that calls need.

use super::{Backing, Origin};
use crate::backend::copies::{Copies, shuffle};
use crate::backend::{Function, Inst, Reg};

pub fn run<Op: Clone>(function: &mut Function<Op>, homes: &[Option<Reg>], origins: &[Origin<Op>]) {
    let home = |reg: Reg| homes[reg.index()].unwrap_or(reg);
    for block in &mut function.blocks {
        if block.insts.iter().all(|inst| inst.fixed.is_none()) {
            block.insts.iter_mut().for_each(|inst| inst.rename(home));
            continue;
        }
        let old = std::mem::take(&mut block.insts);
        let insts = &mut block.insts;
        insts.reserve(old.len() + old.len() / 2);
        for mut inst in old {
            let Some(fixed) = inst.fixed.as_deref() else {
                inst.rename(home);
                insts.push(inst);
                continue;
            };
            let (mut arguments, mut constants) = (Copies::new(), Vec::new());
            for (&to, &from) in fixed.uses.iter().zip(&inst.uses) {
                match &origins[from.index()].backing {
                    // Making it again costs no more than a copy, and may leave the first one dead.
                    Backing::Constant(op) if home(from) != to => {
                        constants.push(Inst::constant(op.clone(), to).at(inst.span))
                    }
                    _ => arguments.push((to, home(from))),
                }
            }
            let results: Copies =
                inst.defs.iter().map(|&to| home(to)).zip(fixed.defs.iter().copied()).collect();
            let span = inst.span;
            (inst.uses, inst.defs) = (fixed.uses.as_slice().into(), fixed.defs.as_slice().into());
            insts.extend(shuffle(&arguments).map(|copy| copy.at(span)));
            insts.extend(constants);
            insts.push(inst);
            insts.extend(shuffle(&results).map(|copy| copy.at(span)));
        }
    }
}
