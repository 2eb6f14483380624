//! Merges the two registers of a copy when their live ranges do not meet, dearest copies first.

use super::Sets;
use crate::backend::liveness::{Ranges, overlaps};
use crate::backend::{Cfg, Exit, Function, Kind, Reg};

/// Says whether anything was merged, in which case `ranges` are out of date.
pub fn run<Op>(
    function: &mut Function<Op>,
    cfg: &Cfg,
    weights: &[f32],
    ranges: &mut [Ranges],
) -> bool {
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
                copies.push((weight, inst.defs[0], inst.uses[0]));
            }
        }
    }
    copies.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut sets = Sets::new(function.registers());
    let mut merged = false;
    for (_, to, from) in copies {
        let mut pair = [sets.find(to.index()), sets.find(from.index())];
        pair.sort_by_key(|&reg| ranges[reg].len());
        let [small, large] = pair;
        if small == large || ranges[small].iter().any(|range| overlaps(&ranges[large], range)) {
            continue;
        }
        let moved = std::mem::take(&mut ranges[small]);
        absorb(&mut ranges[large], moved);
        sets.merge(small, large);
        merged = true;
    }
    if merged {
        for block in &mut function.blocks {
            block.insts.retain_mut(|inst| {
                inst.rename(|reg| Reg::from_index(sets.find(reg.index())));
                !matches!(inst.kind, Kind::Copy) || inst.defs != inst.uses
            });
        }
    }
    merged
}

/// Adds `moved` to `ranges`, touching only those that come after its start.
fn absorb(ranges: &mut Ranges, moved: Ranges) {
    let start = moved.first().map_or(0, |first| first.start);
    let untouched = ranges.partition_point(|range| range.start < start);
    ranges.extend(moved);
    ranges[untouched..].sort_by_key(|range| range.start);
}
