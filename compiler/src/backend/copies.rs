//! Sequentializes parallel copies: orders copies that are meant to happen all at once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Inst, Kind, Reg};

/// Each is a destination and its source.
pub type Copies = SmallVec<[(Reg, Reg); 8]>;

/// Orders simultaneous copies so that none overwrites what a later one reads. What is left are
/// cycles, in which each register receives the next one's value.
pub fn order_copies(copies: &[(Reg, Reg)]) -> (Copies, Vec<Vec<Reg>>) {
    let copies: Copies = copies.iter().copied().filter(|(to, from)| to != from).collect();
    let is_read = |reg: Reg| copies.iter().any(|&(_, from)| from == reg);
    if !copies.spilled() && !copies.iter().any(|&(to, _)| is_read(to)) {
        return (copies, Vec::new());
    }
    let mut source: FxHashMap<Reg, Reg> = copies.iter().copied().collect();
    let mut readers = FxHashMap::<Reg, u32>::default();
    for &(_, from) in &copies {
        *readers.entry(from).or_default() += 1;
    }
    let mut ordered = Copies::new();
    for &(mut to, _) in &copies {
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(from) = source.remove(&to)
        {
            ordered.push((to, from));
            readers.entry(from).and_modify(|count| *count -= 1);
            to = from;
        }
    }
    let mut cycles = Vec::new();
    for &(mut to, _) in &copies {
        let mut cycle = Vec::new();
        while let Some(from) = source.remove(&to) {
            cycle.push(std::mem::replace(&mut to, from));
        }
        if !cycle.is_empty() {
            cycles.push(cycle);
        }
    }
    (ordered, cycles)
}

/// Code that makes all the `(to, from)` copies at once, with no register to spare.
pub fn shuffle<Op>(copies: &[(Reg, Reg)]) -> impl Iterator<Item = Inst<Op>> {
    let (ordered, cycles) = order_copies(copies);
    let swaps = cycles.into_iter().flat_map(|cycle| {
        (1..cycle.len()).map(move |next| {
            Inst::new(Kind::Swap, &cycle[next - 1..=next], &cycle[next - 1..=next])
        })
    });
    ordered.into_iter().map(|(to, from)| Inst::copy(to, from)).chain(swaps)
}
