//! Shares equal constants, and hoists them out of loops.
//!
//! It does so without regard to register pressure: if registers run short, the allocator computes a
//! constant again beside each use (rematerialization).

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{BlockId, Cfg, Function, Goal, Inst, Kind, Reg};

/// Constants are shared within stretches of this many instructions, and leave only the loops that
/// are no longer. That keeps the total length of their live ranges linear in the function's size.
const STRETCH: u32 = 1024;

/// A constant's definition, which is the only one of its register.
#[derive(Clone, Copy)]
struct Definition {
    block: BlockId,
    reg: Reg,
}

pub fn share<Op: Clone + Eq + Hash>(function: &mut Function<Op>, cfg: &Cfg, goal: Goal) {
    let mut loop_sizes = vec![0; function.blocks.len()];
    for block in function.block_ids() {
        let size = function[block].code().count() as u32;
        cfg.loops(block).for_each(|header| loop_sizes[header.index()] += size);
    }
    let mut sharing = Sharing {
        cfg,
        loop_sizes,
        goal,
        renamed: (0..function.registers()).map(Reg::from_index).collect(),
        placed: Vec::new(),
    };
    for ((op, _), sites) in groups(function, &sharing) {
        sharing.place(&op, &sites);
    }
    let Sharing { renamed, placed, .. } = sharing;
    let mut moved = vec![false; renamed.len()];
    let mut arrivals = vec![Vec::new(); function.blocks.len()];
    for (site, op) in placed {
        moved[site.reg.index()] = true;
        arrivals[site.block.index()].push((site.reg, op));
    }
    for (block, arrivals) in function.blocks.iter_mut().zip(arrivals) {
        let is_moved =
            |inst: &Inst<Op>| matches!(inst.kind, Kind::Constant(_)) && moved[inst.defs[0].index()];
        block.insts.iter_mut().for_each(|inst| inst.rename(|reg| renamed[reg.index()]));
        // A constant that is already in its new block keeps its position.
        let mut arrivals: IndexMap<Reg, Op, FxBuildHasher> = arrivals.into_iter().collect();
        block.insts.retain(|inst| !is_moved(inst) || arrivals.swap_remove(&inst.defs[0]).is_some());
        if !arrivals.is_empty() {
            block.insert_before_end(arrivals.into_iter().map(|(reg, op)| Inst::constant(op, reg)));
        }
    }
}

/// The definitions of each constant within one stretch or one loop, in order of rank.
fn groups<Op: Clone + Eq + Hash>(
    function: &Function<Op>,
    sharing: &Sharing<Op>,
) -> IndexMap<(Op, u32), Vec<Definition>, FxBuildHasher> {
    let mut writes = vec![0u32; function.registers()];
    let mut computed_with = vec![false; function.registers()];
    for inst in function.insts() {
        inst.defs.iter().for_each(|reg| writes[reg.index()] += 1);
        for (nth, reg) in inst.uses.iter().enumerate() {
            // Sharing gains nothing for a call's argument: the copy costs as much as the constant.
            let is_copied =
                inst.fixed.as_ref().is_some_and(|fixed| fixed.clobbers.contains(fixed.uses[nth]));
            computed_with[reg.index()] |= !is_copied;
        }
    }
    let mut groups = IndexMap::<_, Vec<Definition>, _>::default();
    let (mut starts, mut position) = (vec![0; function.blocks.len()], 0);
    for &block in &sharing.cfg.order {
        starts[block.index()] = position;
        let loop_start = sharing.short_loops(block).last().map(|header| starts[header.index()]);
        for inst in function[block].code() {
            let stretch = loop_start.unwrap_or(position) / STRETCH;
            position += 1;
            if let Kind::Constant(op) = &inst.kind
                && let reg = inst.defs[0]
                && reg.is_virtual()
                && writes[reg.index()] == 1
                && computed_with[reg.index()]
            {
                groups.entry((op.clone(), stretch)).or_default().push(Definition { block, reg });
            }
        }
    }
    groups
}

struct Sharing<'a, Op> {
    cfg: &'a Cfg,
    /// The number of instructions in the loop of each header.
    loop_sizes: Vec<u32>,
    goal: Goal,
    renamed: Vec<Reg>,
    placed: Vec<(Definition, Op)>,
}

impl<Op: Clone> Sharing<'_, Op> {
    /// Merges each definition with the previous one, in a block that dominates both, if that one
    /// runs no more often than the two did.
    fn place(&mut self, op: &Op, sites: &[Definition]) {
        let mut clusters: Vec<(BlockId, usize)> = Vec::new();
        for (index, site) in sites.iter().enumerate() {
            let (mut block, mut first) = (self.hoist(site.block), index);
            while let Some(&(earlier, start)) = clusters.last() {
                let common = self.hoist(self.cfg.common_dominator(earlier, block));
                if self.cost(common) > self.cost(earlier) + self.cost(block) {
                    break;
                }
                (block, first) = (common, start);
                clusters.pop();
            }
            clusters.push((block, first));
        }
        let mut end = sites.len();
        for (block, first) in clusters.into_iter().rev() {
            let reg = sites[first].reg;
            sites[first..end].iter().for_each(|site| self.renamed[site.reg.index()] = reg);
            self.placed.push((Definition { block, reg }, op.clone()));
            end = first;
        }
    }

    fn short_loops(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.cfg.loops(block).take_while(|header| self.loop_sizes[header.index()] <= STRETCH)
    }

    fn cost(&self, block: BlockId) -> f32 {
        if self.goal == Goal::Size { 1.0 } else { self.cfg.frequency[block.index()] }
    }

    /// The cheapest of `block` and the blocks before the loops that hold it.
    fn hoist(&self, block: BlockId) -> BlockId {
        let before = self.short_loops(block).map(|header| self.cfg.dominator[header.index()]);
        before.fold(block, |best, other| {
            // An irreducible loop has blocks that its header does not dominate.
            let dominates = || self.cfg.common_dominator(other, best) == other;
            if self.cost(other) < self.cost(best) && dominates() { other } else { best }
        })
    }
}
