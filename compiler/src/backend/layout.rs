//! Orders the blocks so that few jumps are executed, with cold code out of line.
//!
//! Blocks are joined into chains along the edges that save the most, after Pettis and Hansen,
//! "Profile Guided Code Positioning". A loop comes out rotated when that saves a jump.

use super::{BlockId, Cfg, Exit, Function, Goal, Storage, duplicate};

/// A chain that runs less often than this for each call goes to the end of the function.
const OUT_OF_LINE: f32 = 1.0 / 64.0;

/// Removes the blocks that only jump, and gives the order in which to write the others.
///
/// The entry comes first. A branch whose second target does not follow it must be inverted or be
/// given a jump, best to the target that [`Block::chance`](super::Block::chance) makes the rarer.
pub fn order<Op: Clone>(function: &mut Function<Op>, goal: Goal) -> Vec<BlockId> {
    bypass_empty_blocks(function);
    let cfg = Cfg::new(function);
    let mut next = vec![None; function.blocks.len()];
    let mut follows = vec![false; function.blocks.len()];
    // For the block at either end of a chain, the block at its other end.
    let mut far_end: Vec<BlockId> = function.block_ids().collect();
    for (from, to) in edges_by_saving(function, &cfg, goal) {
        if next[from.index()].is_none() && !follows[to.index()] && far_end[from.index()] != to {
            let (head, tail) = (far_end[from.index()], far_end[to.index()]);
            (far_end[head.index()], far_end[tail.index()]) = (tail, head);
            (next[from.index()], follows[to.index()]) = (Some(to), true);
        }
    }
    let chain = |head: BlockId| std::iter::successors(Some(head), |block| next[block.index()]);
    let mut heads: Vec<BlockId> = function.block_ids().filter(|id| !follows[id.index()]).collect();
    heads.sort_by_cached_key(|&head| {
        let cold = chain(head).all(|block| cfg.frequency[block.index()] < OUT_OF_LINE);
        (cold, chain(head).map(|block| cfg.rank[block.index()]).min())
    });
    let order: Vec<BlockId> = heads.into_iter().flat_map(chain).collect();
    for (block, flow) in function.blocks.iter_mut().zip(&cfg.flow) {
        if let [taken, not] = flow[..] {
            block.chance = taken / (taken + not);
        }
    }
    if goal == Goal::Speed {
        duplicate::jump_targets(function, &cfg, &order);
    }
    order
}

/// The edges along which a block can fall through, those that save the most jumps first.
fn edges_by_saving<Op>(function: &Function<Op>, cfg: &Cfg, goal: Goal) -> Vec<(BlockId, BlockId)> {
    let mut edges = Vec::new();
    for &block in &cfg.order {
        let flow = &cfg.flow[block.index()];
        let mut add = |target: BlockId, saving: f32, flow: f32| {
            let saving = if goal == Goal::Size { 1.0 } else { saving };
            edges.push((saving, flow, block, target));
        };
        match function[block].exit {
            Exit::Jump(target) => add(target, flow[0], f32::INFINITY),
            // If neither target follows the branch, the rarer one is reached by a jump.
            Exit::Branch(targets) => {
                (0..2).for_each(|nth| add(targets[nth], flow[0].min(flow[1]), flow[nth]));
            }
            _ => {}
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
    edges.into_iter().map(|(_, _, from, to)| (from, to)).collect()
}

/// Sends each edge past the blocks that hold nothing but a jump.
pub fn bypass_empty_blocks<Op>(function: &mut Function<Op>) {
    let mut destination: Vec<BlockId> = function.block_ids().collect();
    let resolve = |destination: &mut [BlockId], mut block: BlockId| {
        while destination[block.index()] != block {
            destination[block.index()] = destination[destination[block.index()].index()];
            block = destination[block.index()];
        }
        block
    };
    for block in function.block_ids().skip(1) {
        if let Exit::Jump(target) = function[block].exit
            && function[block].code().count() == 1
        {
            destination[block.index()] = resolve(&mut destination, target);
        }
    }
    for block in function.block_ids() {
        let target = resolve(&mut destination, block);
        if target != block {
            // The block's debug notes were true on this edge only. Other edges may lead to the
            // target too, so there the variables count as optimized out.
            let mut notes = std::mem::take(&mut function[block].insts);
            notes.pop();
            notes.iter_mut().for_each(|note| note.relocate(Storage::Nowhere));
            function[target].insts.splice(..0, notes);
        }
    }
    for target in function.blocks.iter_mut().flat_map(|block| block.exit.targets_mut()) {
        *target = resolve(&mut destination, *target);
    }
    function.remove_unreachable_blocks();
}
