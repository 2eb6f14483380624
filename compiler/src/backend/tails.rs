//! Tail merging, or cross-jumping: where blocks end in the same instructions and go on to the same
//! blocks, keeps one copy of those instructions. Registers are already allocated.
//!
//! ```text
//! b1: A; C; D; return         b1: A; jump b3
//! b2: B; C; D; return    =>   b2: B; jump b3
//!                             b3: C; D; return
//! ```

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::stack_maps::Safepoint;
use super::{BlockId, Exit, Function, Inst, Kind, Reg, Storage, layout};

/// Keeps one copy of each end that several blocks share, and has them jump to it.
pub fn merge<Op: Clone + Eq + Hash>(function: &mut Function<Op>) {
    layout::bypass_empty_blocks(function);
    let mut pending = groups(function, function.block_ids());
    while let Some(group) = pending.pop() {
        share_end(function, &group);
        // What now comes before the jumps may be common to some of the group.
        pending.extend(groups(function, group.into_iter()));
    }
}

/// What makes two instructions interchangeable.
fn identity<Op>(inst: &Inst<Op>) -> (&Kind<Op>, &[Reg], &[Reg], Option<&Safepoint>) {
    (&inst.kind, &inst.defs, &inst.uses, inst.safepoint.as_deref())
}

/// A block's instructions from the last to the first, but for a jump at its end.
fn from_end<Op>(function: &Function<Op>, block: BlockId) -> impl Iterator<Item = &Inst<Op>> {
    function[block].code().rev().filter(|inst| !matches!(inst.kind, Kind::Jump | Kind::Entry))
}

/// The sets of two or more of `blocks` that have the same exit and the same last instruction.
fn groups<Op: Eq + Hash>(
    function: &Function<Op>,
    blocks: impl Iterator<Item = BlockId>,
) -> Vec<Vec<BlockId>> {
    let mut groups = IndexMap::<_, Vec<BlockId>, FxBuildHasher>::default();
    for block in blocks {
        if let Some(last) = from_end(function, block).next() {
            groups.entry((&function[block].exit, identity(last))).or_default().push(block);
        }
    }
    groups.into_values().filter(|group| group.len() > 1).collect()
}

/// Moves the longest end that all of `group` have into a new block.
fn share_end<Op: Clone + Eq>(function: &mut Function<Op>, group: &[BlockId]) {
    let mut ends: Vec<_> =
        group.iter().map(|&block| from_end(function, block).map(identity)).collect();
    let agree = || {
        let first = ends[0].next()?;
        ends[1..].iter_mut().all(|end| end.next().as_ref() == Some(&first)).then_some(())
    };
    let jumps = matches!(function[group[0]].exit, Exit::Jump(_));
    let length = std::iter::from_fn(agree).count() + usize::from(jumps);
    drop(ends);

    let shared = function.new_block();
    function[shared].exit = function[group[0]].exit.clone();
    let mut notes = Vec::new();
    for &block in group {
        let insts = &mut function[block].insts;
        let code = (0..insts.len()).rev().filter(|&index| !insts[index].is_note());
        let start = code.take(length).last().unwrap_or_default();
        let (noted, code): (Vec<_>, Vec<_>) = insts.drain(start..).partition(Inst::is_note);
        notes.extend(noted);
        function[block].jump(shared);
        let earlier = std::mem::replace(&mut function[shared].insts, code);
        for (inst, other) in function[shared].insts.iter_mut().zip(earlier) {
            // The instruction keeps one source line, but stands for no one piece of text.
            if let Some(site) = inst.span.as_mut().filter(|site| Some(**site) != other.span) {
                site.span.end = site.span.start;
            }
        }
    }
    // Each debug note was true on one of the paths only, so its variable is now optimized out.
    notes.iter_mut().for_each(|note| note.relocate(Storage::Nowhere));
    function[shared].insts.splice(..0, notes);
}
