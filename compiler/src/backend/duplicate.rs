//! Tail duplication: replaces a jump to a short block by a copy of that block.

use rustc_hash::FxHashMap;

use super::{BlockId, Cfg, Exit, Function};

/// The most instructions that are repeated to save a jump to a return, before allocation.
const SHORT_RETURN: usize = 4;
/// The most instructions that are repeated to save a jump, once blocks are in order.
const SHORT_STRETCH: usize = 8;
/// A jump that runs less often than this for each call is left alone.
const RARE: f32 = 1.0 / 8.0;

/// Gives each path to a short returning block its own copy, which saves a jump and lets the path
/// do without a frame.
pub(super) fn returns<Op: Clone>(function: &mut Function<Op>) {
    let mut entering = function.entering_edges();
    for block in function.block_ids().rev() {
        for nth in 0..function[block].exit.targets().len() {
            let target = function[block].exit.targets()[nth];
            let shared = &function[target];
            if shared.exit != Exit::Return || shared.code().nth(SHORT_RETURN).is_some() {
                continue;
            }
            if function[block].exit == Exit::Jump(target) {
                absorb(function, block, target);
            } else if entering[target.index()] > 1 {
                let own = function.new_block();
                function[own] = function[target].clone();
                function[block].exit.targets_mut()[nth] = own;
            } else {
                continue;
            }
            entering[target.index()] -= 1;
        }
    }
    function.remove_unreachable_blocks();
    for block in function.block_ids() {
        if function[block].exit == Exit::Return {
            rename_results(function, block);
        }
    }
}

/// Gives fresh virtual registers to the values that a returning block defines, so that the copies
/// of the block share none.
fn rename_results<Op>(function: &mut Function<Op>, block: BlockId) {
    let mut names = FxHashMap::default();
    let mut insts = std::mem::take(&mut function[block].insts);
    for inst in &mut insts {
        let written = inst.defs.clone();
        inst.rename(|reg| *names.get(&reg).unwrap_or(&reg));
        for (def, old) in inst.defs.iter_mut().zip(written).filter(|(_, old)| old.is_virtual()) {
            *def = function.new_reg();
            names.insert(old, *def);
        }
    }
    function[block].insts = insts;
}

/// Where a block jumps to a short one that does not follow it in `order`, appends a copy of that
/// one instead. If the copy ends in a branch, a jump may still be needed after it.
pub(super) fn jump_targets<Op: Clone>(function: &mut Function<Op>, cfg: &Cfg, order: &[BlockId]) {
    for (nth, &block) in order.iter().enumerate() {
        let Exit::Jump(target) = function[block].exit else { continue };
        if order.get(nth + 1) == Some(&target) || cfg.frequency[block.index()] < RARE {
            continue;
        }
        let stretch = &function[target];
        let ends_well = matches!(stretch.exit, Exit::Branch(_) | Exit::Return);
        if ends_well && stretch.code().nth(SHORT_STRETCH).is_none() {
            absorb(function, block, target);
        }
    }
}

/// Puts a copy of `target` in place of the jump to it that ends `block`.
fn absorb<Op: Clone>(function: &mut Function<Op>, block: BlockId, target: BlockId) {
    let copy = function[target].clone();
    let jumper = &mut function[block];
    jumper.insts.pop();
    jumper.insts.extend(copy.insts);
    (jumper.exit, jumper.chance) = (copy.exit, copy.chance);
}
