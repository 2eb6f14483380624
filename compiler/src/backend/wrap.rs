//! Shrink-wrapping: a function sets up its frame, and saves each register, only on the paths that
//! need it.
//!
//! Each thing to save has a region: the blocks that need it, and all that they lead to. It is saved
//! on the edges into its region and restored where the region returns, so at most once in a call.

use super::{BlockId, Cfg, Exit, Function, Goal, RegSet};

/// Grows what each block `needs` into what must have been saved on entry to it.
///
/// The sets may hold any registers. The stack pointer, for one, can stand for the frame itself.
pub fn regions<Op>(
    function: &Function<Op>,
    cfg: &Cfg,
    mut needs: Vec<RegSet>,
    goal: Goal,
) -> Vec<RegSet> {
    let all = needs.iter().fold(RegSet::EMPTY, |all, &need| all | need);
    if goal == Goal::Size || all.is_empty() {
        return vec![all; needs.len()];
    }
    spread_forwards(function, cfg, &mut needs);
    // A register that every path from a block needs is saved once, in that block.
    let mut ahead = vec![all; needs.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in cfg.order.iter().rev() {
            let onward = function[block]
                .exit
                .targets()
                .iter()
                .filter(|&&to| function[to].exit != Exit::Stop);
            let common = onward.map(|target| ahead[target.index()]).reduce(|a, b| a & b);
            let needed = needs[block.index()] | common.unwrap_or_default();
            changed |= std::mem::replace(&mut ahead[block.index()], needed) != needed;
        }
    }
    spread_forwards(function, cfg, &mut ahead);
    ahead
}

fn spread_forwards<Op>(function: &Function<Op>, cfg: &Cfg, sets: &mut [RegSet]) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            let held = sets[block.index()];
            for target in function[block].exit.targets() {
                changed |= !(held - sets[target.index()]).is_empty();
                sets[target.index()] |= held;
            }
        }
    }
}

/// Gives each edge into a region a block at whose start the saves can go, and returns what has been
/// saved on entry to each block. `regions` grows to cover the new blocks.
pub fn open_edges<Op>(function: &mut Function<Op>, regions: &mut Vec<RegSet>) -> Vec<RegSet> {
    let entering = function.entering_edges();
    let mut on_entry = regions.clone();
    on_entry[BlockId::ENTRY.index()] = RegSet::EMPTY;
    for block in function.block_ids() {
        let held = regions[block.index()];
        for nth in 0..function[block].exit.targets().len() {
            let target = function[block].exit.targets()[nth].index();
            if entering[target] == 1 {
                on_entry[target] = held;
            } else if regions[target] != held {
                function.split_edge(block, nth);
                regions.push(regions[target]);
                on_entry.push(held);
            }
        }
    }
    on_entry
}
