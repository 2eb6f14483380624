//! A list scheduler that fills the cycles in which an instruction would wait for its operands.
//!
//! It leaves the order alone except to fill a stall, so it hardly lengthens live ranges: a forward
//! pass moves later instructions up into a stall, and a backward pass moves earlier ones down. It
//! runs before allocation, when no two values share a register, and again afterwards for the
//! reloads.

mod across_blocks;

use rvkit_isa::{self as isa, Class, Latencies};
use smallvec::SmallVec;

use super::op::{Alias, Base, Inst, Op};
use crate::backend::{Cfg, Function, Kind, Reg, Slot, Storage, set_bits};

/// Instructions are scheduled in windows of this many, so that a set of them is a word.
const WINDOW: usize = 64;
/// No latency counts as longer than this. Filling all of a division's would take too many
/// registers.
const LONGEST_WAIT: u32 = 4;

/// Schedules a function whose registers are virtual.
pub fn before_allocation(function: &mut Function<Op>, cfg: &Cfg) {
    within_blocks(function);
    across_blocks::run(function, cfg);
}

/// Schedules each block by itself.
pub fn within_blocks(function: &mut Function<Op>) {
    function.blocks.iter_mut().for_each(|it| block(&mut it.insts));
}

fn block(insts: &mut [Inst]) {
    let regions = insts.split_inclusive_mut(|inst| effect(inst) == Effect::Barrier);
    let windows = regions.flat_map(|region| region.chunks_mut(WINDOW));
    windows.filter(|window| stalls(&**window).all > 0).for_each(schedule);
}

/// What orders an instruction, besides its registers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    None,
    Note,
    /// With whether an earlier check may be what makes the address valid.
    Load(Cell, bool),
    Store(Cell),
    Check,
    /// Nothing crosses it.
    Barrier,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cell {
    Alias(Alias),
    Spill(Slot),
}

impl Cell {
    /// Whether only the back end knows of it.
    fn is_private(self) -> bool {
        matches!(self, Cell::Spill(_) | Cell::Alias(Alias::Frame))
    }
}

fn effect(inst: &Inst) -> Effect {
    match inst.kind {
        Kind::Copy | Kind::Swap | Kind::Constant(_) | Kind::Op(Op::Compute(..)) => Effect::None,
        Kind::Variable(..) => Effect::Note,
        Kind::Spill(slot) => Effect::Store(Cell::Spill(slot)),
        Kind::Reload(slot) => Effect::Load(Cell::Spill(slot), false),
        Kind::Op(Op::Memory(op, base, _, alias)) => match op.class() {
            Class::Store => Effect::Store(Cell::Alias(alias)),
            _ => Effect::Load(Cell::Alias(alias), matches!(base, Base::Register | Base::Slot(_))),
        },
        Kind::Op(Op::Check(..)) => Effect::Check,
        _ => Effect::Barrier,
    }
}

/// The cycles from `inst` until its result can be used.
fn latency(inst: &Inst) -> u32 {
    let op = match inst.kind {
        Kind::Op(Op::Compute(op, _) | Op::Memory(op, ..)) => op,
        Kind::Reload(_) => isa::Op::Lw,
        _ => isa::Op::Addi,
    };
    Latencies::DEFAULT.of(op).min(LONGEST_WAIT)
}

/// Whether `later` itself, and not a callee, reads what `earlier` writes.
fn waits_for(later: &Inst, earlier: &Inst) -> bool {
    let read = match later.kind {
        Kind::Op(Op::Call(None) | Op::TailCall(None)) => &later.uses[later.uses.len() - 1..],
        _ if later.fixed.is_some() => &[],
        _ => &later.uses[..],
    };
    earlier.defs.iter().any(|def| read.contains(def))
}

/// Cycles that instructions spend waiting for each other.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Stalls {
    all: u32,
    /// These matter more, as a load may also miss the cache.
    after_loads: u32,
}

fn stalls<'a>(insts: impl IntoIterator<Item = &'a Inst>) -> Stalls {
    let mut pending = SmallVec::<[(&Inst, u32); 4]>::new();
    let (mut cycle, mut stalls) = (0, Stalls::default());
    for inst in insts.into_iter().filter(|inst| !inst.is_note()) {
        let awaited = pending.iter().filter(|(earlier, _)| waits_for(inst, earlier));
        if let Some(&(earlier, ready)) = awaited.max_by_key(|(_, ready)| ready) {
            stalls.all += ready - cycle;
            stalls.after_loads += if is_load(earlier) { ready - cycle } else { 0 };
            cycle = ready;
        }
        let ready = cycle + latency(inst);
        cycle += 1;
        pending.retain(|&mut (_, ready)| ready > cycle);
        if ready > cycle {
            pending.push((inst, ready));
        }
    }
    stalls
}

fn is_load(inst: &Inst) -> bool {
    matches!(effect(inst), Effect::Load(..))
}

fn is_branch(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Jump | Kind::Op(Op::Branch(_)))
}

fn reads(inst: &Inst, reg: &Reg) -> bool {
    inst.uses.contains(reg)
        || matches!(inst.kind, Kind::Variable(_, Storage::Reg(noted)) if noted == *reg)
}

/// Whether `later` has to stay after `earlier`.
fn depends(later: (&Inst, Effect), earlier: (&Inst, Effect)) -> bool {
    use Effect::*;
    let by_effect = match (earlier.1, later.1) {
        (_, Barrier) => true,
        (Store(a), Store(b) | Load(b, _)) | (Load(a, _), Store(b)) => a == b,
        (Check, Load(_, is_guarded)) => is_guarded,
        (Store(cell), Check) | (Check, Store(cell)) if cell.is_private() => false,
        // When a check fails, memory and the variables must be as the source says at that point.
        (Check, Check | Store(_) | Note) | (Store(_), Check) | (Note, Note | Check) => true,
        _ => false,
    };
    let (later, earlier) = (later.0, earlier.0);
    by_effect
        || earlier.defs.iter().any(|def| reads(later, def) || later.defs.contains(def))
        || later.defs.iter().any(|def| reads(earlier, def))
}

/// One instruction, seen in one direction. Sets have a bit for each instruction of the window.
#[derive(Clone, Copy, Default)]
struct Node {
    /// Those that must be placed first.
    after: u64,
    /// Those between which and this one a result is passed.
    linked: u64,
}

/// Positions in a window.
type Order = SmallVec<[usize; WINDOW]>;

fn schedule(window: &mut [Inst]) {
    let effects: SmallVec<[Effect; WINDOW]> = window.iter().map(effect).collect();
    let (mut forward, mut backward) = ([Node::default(); WINDOW], [Node::default(); WINDOW]);
    for later in 0..window.len() {
        for earlier in 0..later {
            if depends((&window[later], effects[later]), (&window[earlier], effects[earlier])) {
                let link = u64::from(waits_for(&window[later], &window[earlier]));
                forward[later].after |= 1 << earlier;
                forward[later].linked |= link << earlier;
                backward[earlier].after |= 1 << later;
                backward[earlier].linked |= link << later;
            }
        }
    }
    let unchanged: Order = (0..window.len()).collect();
    let once = list(window, &forward, unchanged.clone());
    let mut twice = list(window, &backward, once.iter().rev().copied().collect());
    twice.reverse();
    if once.is_sorted() && twice.is_sorted() {
        return;
    }
    let cost = |order: &&Order| stalls(order.iter().map(|&index| &window[index]));
    let best = [&unchanged, &once, &twice].into_iter().min_by_key(cost).unwrap_or(&unchanged);
    for (place, mut source) in best.iter().copied().enumerate() {
        // What stood at an earlier place has been swapped with what belongs there.
        while source < place {
            source = best[source];
        }
        window.swap(place, source);
    }
}

/// Places next, each time, the first of `waiting` that can issue at once, or else the first.
fn list(window: &[Inst], nodes: &[Node], mut waiting: Order) -> Order {
    let mut order = Order::new();
    let mut issued = [0; WINDOW];
    let (mut placed, mut cycle) = (0u64, 0);
    while !waiting.is_empty() {
        let ready_at = |node: usize| {
            // Whichever way the pass runs, the result comes from the earlier of the two.
            let ready = |other: usize| issued[other] + latency(&window[other.min(node)]);
            set_bits(nodes[node].linked & placed).map(ready).max().unwrap_or(0)
        };
        let can_issue = |&node: &usize| nodes[node].after & !placed == 0 && ready_at(node) <= cycle;
        let node = waiting.remove(waiting.iter().position(can_issue).unwrap_or(0));
        issued[node] = cycle.max(ready_at(node));
        cycle = issued[node] + u32::from(!window[node].is_note());
        placed |= 1 << node;
        order.push(node);
    }
    order
}
