//! Moves instructions from the successors of a branch to before the branch.
//!
//! Allocation puts copies and reloads on edges, in blocks of their own. Each such block may cost a
//! jump, which goes away once the block is empty.

use smallvec::SmallVec;

use super::liveness::live_in;
use super::{BlockId, Cfg, Exit, Function, Goal, Inst, Kind, Machine, RegSet, Storage};

/// How far into a block an instruction is looked for.
const REACH: usize = 8;

/// Moves instructions from after a branch to before it, where that does no harm.
pub fn hoist<Op: Clone + Eq>(
    function: &mut Function<Op>,
    cfg: &Cfg,
    machine: &Machine,
    goal: Goal,
) {
    let movable = machine.allocatable();
    hoist_common(function, movable);
    let live = live_in(function, cfg);
    for &block in cfg.order.iter().rev() {
        let Exit::Branch(targets) = function[block].exit else { continue };
        let tested = function[block].insts.last().map_or(RegSet::EMPTY, Inst::reads);
        let mut needed = targets.map(|target| live[target.index()]);
        let flow = &cfg.flow[block.index()];
        for (nth, other) in [(0, 1), (1, 0)] {
            let edge = &function[targets[nth]];
            let Exit::Jump(join) = edge.exit else { continue };
            let free = movable - tested - needed[other];
            let body = || edge.code().rev().skip(1);
            // For speed, only a back edge is worth it: its block costs a jump in each iteration,
            // and the moved instructions run needlessly only when the loop ends.
            let pays = match goal {
                Goal::Speed => {
                    cfg.is_back_edge(targets[nth], join)
                        && body().count() as f32 * flow[other] < flow[nth]
                }
                Goal::Size => true,
            };
            if pays && body().all(|inst| can_move(inst, free)) {
                let insts = &mut function[targets[nth]].insts;
                let last = insts.len() - 1;
                let moved: Vec<_> = insts.extract_if(..last, |inst| !inst.is_note()).collect();
                insts.iter_mut().for_each(|note| note.relocate(Storage::Nowhere));
                needed[nth] = moved.iter().fold(needed[nth], |needed, inst| needed | inst.writes());
                function[block].insert_before_end(moved);
            }
        }
    }
}

/// Moves what both sides of a branch start with to before it, if it writes one of `movable`.
pub fn hoist_common<Op: Eq>(function: &mut Function<Op>, movable: RegSet) {
    let entering = function.entering_edges();
    for block in function.block_ids() {
        if let Exit::Branch(targets) = function[block].exit
            && targets.iter().all(|target| entering[target.index()] == 1)
        {
            let tested = function[block].insts.last().map_or(RegSet::EMPTY, Inst::reads);
            while let Some(common) = take_common(function, targets, movable - tested) {
                function[block].insert_before_end([common]);
            }
        }
    }
}

/// Whether `inst` can run early, given that nothing needs the registers `free`.
fn can_move<Op>(inst: &Inst<Op>, free: RegSet) -> bool {
    inst.is_pure() && (inst.writes() - free).is_empty()
}

/// Removes an instruction with which both `blocks` could start.
fn take_common<Op: Eq>(
    function: &mut Function<Op>,
    blocks: [BlockId; 2],
    free: RegSet,
) -> Option<Inst<Op>> {
    let [first, second] = blocks.map(|block| leading(&function[block].insts, free));
    let same =
        |a: &Inst<Op>, b: &Inst<Op>| a.kind == b.kind && a.defs == b.defs && a.uses == b.uses;
    let mut pairs = first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b)));
    let (a, b) =
        pairs.find(|&(a, b)| same(&function[blocks[0]].insts[a], &function[blocks[1]].insts[b]))?;
    function[blocks[0]].insts.remove(a);
    Some(function[blocks[1]].insts.remove(b))
}

/// The indices of the instructions that could go first.
fn leading<Op>(insts: &[Inst<Op>], mut free: RegSet) -> SmallVec<[usize; REACH]> {
    let mut written = RegSet::EMPTY;
    let mut found = SmallVec::new();
    for (index, inst) in insts.iter().enumerate().take(REACH) {
        if can_move(inst, free) && (inst.reads() & written).is_empty() {
            found.push(index);
        }
        match inst.kind {
            Kind::Variable(_, Storage::Reg(reg)) => free.remove(reg),
            _ if inst.is_note() || inst.is_pure() => {}
            _ => break,
        }
        written |= inst.writes();
        free = free - inst.reads() - inst.writes();
    }
    found
}
