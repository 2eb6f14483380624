//! Removes a copy that coalescing could not, by moving its source's definition down to replace it.
//!
//! The usual case is a counter whose old value is still read after the new one has been computed.
//!
//! ```text
//! next = add i, 1
//! use i               =>    use i
//! i = copy next             i = add i, 1
//! ```

use crate::backend::{BlockId, Cfg, Function, Inst, Kind, Storage};

/// How many instructions back from a copy its source's definition is looked for.
const REACH: usize = 48;

pub fn run<Op>(function: &mut Function<Op>, cfg: &Cfg) {
    let mut mentions = vec![0u32; function.registers()];
    for reg in function.insts().flat_map(|inst| inst.defs.iter().chain(&inst.uses)) {
        mentions[reg.index()] += 1;
    }
    let mut sunk = vec![false; function.registers()];
    for &block in &cfg.order {
        for index in 0..function[block].insts.len() {
            let copy = &function[block].insts[index];
            if matches!(copy.kind, Kind::Copy)
                && copy.uses[0].is_virtual()
                && mentions[copy.uses[0].index()] == 2
                && let Some((home, at)) = movable_source(function, cfg, block, index)
            {
                let (to, from) = (copy.defs[0], copy.uses[0]);
                let mut moved =
                    std::mem::replace(&mut function[home].insts[at], Inst::copy(from, from));
                moved.defs[0] = to;
                function[block].insts[index] = moved;
                sunk[from.index()] = true;
            }
        }
    }
    if !sunk.contains(&true) {
        return;
    }
    for block in &mut function.blocks {
        block.insts.retain_mut(|inst| {
            if matches!(inst.kind, Kind::Variable(_, Storage::Reg(reg)) if sunk[reg.index()]) {
                inst.relocate(Storage::Nowhere);
            }
            !inst.defs.iter().any(|reg| sunk[reg.index()])
        });
    }
}

/// Where the source of the copy at `index` is computed, if its operands are the same at the copy.
fn movable_source<Op>(
    function: &Function<Op>,
    cfg: &Cfg,
    block: BlockId,
    index: usize,
) -> Option<(BlockId, usize)> {
    let source = function[block].insts[index].uses[0];
    let only_pred = |block: &BlockId| match cfg.preds[block.index()][..] {
        [pred] => Some(pred),
        _ => None,
    };
    let backwards = std::iter::successors(Some(block), only_pred).flat_map(|on_path| {
        let end = if on_path == block { index } else { function[on_path].insts.len() };
        (0..end).rev().map(move |at| (on_path, at))
    });
    let mut written = Vec::new();
    for (home, at) in backwards.take(REACH) {
        let inst = &function[home].insts[at];
        if inst.defs.contains(&source) {
            return (inst.is_pure() && !inst.uses.iter().any(|reg| written.contains(reg)))
                .then_some((home, at));
        }
        // Past a call, the operands would need keeping in place of the result.
        if inst.fixed.is_some() {
            return None;
        }
        written.extend(inst.defs.iter().copied());
    }
    None
}
