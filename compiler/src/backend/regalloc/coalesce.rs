//! Coalescing: removes a copy by merging its two registers, if their live ranges do not overlap.
//! The copies that run most often go first.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::UnionFind;
use crate::backend::liveness::{Liveness, Point};
use crate::backend::{Cfg, Exit, Function, Kind, Reg};

/// The end of each of a register's live ranges, by its start.
type Lifetime = BTreeMap<Point, Point>;

pub fn run<Op>(function: &mut Function<Op>, cfg: &Cfg, weights: &[f32]) {
    let copies = copies(function, cfg, weights);
    if copies.is_empty() {
        return;
    }
    let mut is_copied = vec![false; function.registers()];
    copies.iter().flatten().for_each(|reg| is_copied[reg.index()] = true);
    let liveness = Liveness::bounded(function, cfg, |reg| is_copied[reg.index()]);
    // A register that is copied is written somewhere, so it has a range unless it was skipped.
    let is_known = |reg: &Reg| !liveness.ranges[reg.index()].is_empty();

    let mut sets = UnionFind::new(function.registers());
    let mut lifetimes = FxHashMap::<usize, Lifetime>::default();
    for copy in copies.into_iter().filter(|copy| copy.iter().all(is_known)) {
        let [to, from] = copy.map(|reg| sets.find(reg.index()));
        if to == from {
            continue;
        }
        let own = |reg: usize| liveness.ranges[reg].iter().map(|it| (it.start, it.end)).collect();
        let mut pair =
            [to, from].map(|reg| (reg, lifetimes.remove(&reg).unwrap_or_else(|| own(reg))));
        pair.sort_by_key(|(_, lifetime)| lifetime.len());
        let [(small, few), (large, mut many)] = pair;
        if overlap(&few, &many) {
            lifetimes.insert(small, few);
        } else {
            many.extend(few);
            sets.merge(small, large);
        }
        lifetimes.insert(large, many);
    }
    for block in &mut function.blocks {
        block.insts.retain_mut(|inst| {
            inst.rename(|reg| Reg::from_index(sets.find(reg.index())));
            !matches!(inst.kind, Kind::Copy) || inst.defs[0] != inst.uses[0]
        });
    }
}

fn overlap(few: &Lifetime, many: &Lifetime) -> bool {
    let last_before = |end: Point| many.range(..end).next_back();
    few.iter().any(|(&start, &end)| last_before(end).is_some_and(|(_, &held)| held > start))
}

/// The destination and the source of each copy between virtual registers, the most frequent first.
fn copies<Op>(function: &Function<Op>, cfg: &Cfg, weights: &[f32]) -> Vec<[Reg; 2]> {
    let mut copies = Vec::new();
    for &id in &cfg.order {
        let block = &function[id];
        let is_copy = |kind: &Kind<Op>| matches!(kind, Kind::Copy);
        // A block of nothing but copies also costs a jump unless all of them go.
        let bare = matches!(block.exit, Exit::Jump(_))
            && block.code().rev().skip(1).all(|inst| is_copy(&inst.kind));
        let weight = weights[id.index()] * if bare { 1.5 } else { 1.0 };
        for inst in block.insts.iter().filter(|inst| is_copy(&inst.kind)) {
            if inst.defs[0].is_virtual() && inst.uses[0].is_virtual() {
                copies.push((weight, [inst.defs[0], inst.uses[0]]));
            }
        }
    }
    copies.sort_by(|a, b| b.0.total_cmp(&a.0));
    copies.into_iter().map(|(_, copy)| copy).collect()
}
