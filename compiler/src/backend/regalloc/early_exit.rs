//! Keeps a function's early exits, such as the base case of a recursion, free of a frame.
//!
//! A value that is live across a call takes a callee-saved register or a spill slot, and either
//! needs the frame from the value's definition on. So the value is copied to a new virtual register
//! on the way to the first call, and only the copy needs the frame.
//!
//! ```text
//! n = parameter               n = parameter
//! if n == 0: return 1         if n == 0: return 1
//! r = call f(n - 1)     =>    m = copy n
//! return n * r                r = call f(m - 1)
//!                             return m * r
//! ```

use rustc_hash::FxHashMap;

use crate::backend::liveness::{Liveness, read_point};
use crate::backend::{Block, BlockId, Cfg, Exit, Function, Goal, Inst, Machine, Reg, RegSet, wrap};

/// With more edges than this into the blocks that have a frame, the copies would take too much
/// code.
const MOST_ENTRANCES: usize = 16;

/// Whether each block is expected to run with a frame, for the sake of a call.
pub fn framed_blocks<Op>(
    function: &Function<Op>,
    cfg: &Cfg,
    machine: &Machine,
    goal: Goal,
) -> Vec<bool> {
    let need = |block: &Block<Op>| {
        let mut calls = block.insts.iter().rev().skip(1).filter_map(|inst| inst.fixed.as_ref());
        let clobbers = calls.any(|fixed| !(fixed.clobbers & machine.allocatable()).is_empty());
        RegSet::from_bits(clobbers.into())
    };
    let regions = wrap::regions(function, cfg, function.blocks.iter().map(need).collect(), goal);
    regions.into_iter().map(|region| !region.is_empty()).collect()
}

/// The edges into the framed blocks, each with how often it runs.
fn entrances<Op>(
    function: &Function<Op>,
    cfg: &Cfg,
    framed: &[bool],
) -> Vec<(BlockId, BlockId, f32)> {
    let mut entrances = Vec::new();
    for block in function.block_ids().filter(|block| !framed[block.index()]) {
        let edges = function[block].exit.targets().iter().zip(&cfg.flow[block.index()]);
        entrances.extend(
            edges.filter(|(to, _)| framed[to.index()]).map(|(&to, &flow)| (block, to, flow)),
        );
    }
    entrances
}

/// How often, for each call of the function, a register that it saves is saved.
pub fn frame_frequency<Op>(function: &Function<Op>, cfg: &Cfg, framed: &[bool]) -> f32 {
    let entrances = entrances(function, cfg, framed);
    if entrances.is_empty() { 1.0 } else { entrances.iter().map(|entrance| entrance.2).sum() }
}

/// Renames, in the framed blocks, what is live on the way in. Says whether there was any such.
pub fn rename<Op>(
    function: &mut Function<Op>,
    cfg: &Cfg,
    liveness: &Liveness,
    framed: &[bool],
) -> bool {
    let entrances = entrances(function, cfg, framed);
    if entrances.len() > MOST_ENTRANCES {
        return false;
    }
    let registers = (Reg::PHYSICAL..function.registers()).map(Reg::from_index);
    let mut names = FxHashMap::default();
    let mut copies = Vec::new();
    for &(from, to, _) in &entrances {
        let start = read_point(liveness.span(cfg.rank[to.index()]).start);
        let live = registers.clone().filter(|&reg| liveness.is_live(reg, start));
        let copy = |reg| Inst::copy(*names.entry(reg).or_insert_with(|| function.new_reg()), reg);
        copies.push((from, to, live.map(copy).collect::<Vec<_>>()));
    }
    for (block, _) in function.blocks.iter_mut().zip(framed).filter(|(_, framed)| **framed) {
        block.insts.iter_mut().for_each(|inst| inst.rename(|reg| *names.get(&reg).unwrap_or(&reg)));
    }
    for (from, to, copies) in copies {
        let (block, at) = match function[from].exit {
            Exit::Jump(_) => (from, function[from].insts.len() - 1),
            _ => (to, 0),
        };
        function[block].insts.splice(at..at, copies);
    }
    !names.is_empty()
}
