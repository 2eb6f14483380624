//! Finds, in allocated code, where the live references are whenever garbage may be collected.
//!
//! An instruction at which that may happen is a *safepoint*, and the registers and frame words that
//! hold live references there are its *roots*. A moving collector must know them exactly: it would
//! corrupt an integer that it took for a reference, and leave dangling a reference that it missed.
//!
//! References are followed forwards from the instructions that [make them](Inst::references),
//! through copies, spills and reloads. So no pass before this one has to keep a map up to date.

use std::collections::BTreeMap;
use std::ops::Range;

use super::liveness::{Liveness, clobber_point, live_in, live_out};
use super::{Cfg, Function, Inst, Kind, Reg, RegSet, Slot, Storage};

/// What is known of an instruction that may collect garbage.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Safepoint {
    /// Counts the function's safepoints from 0.
    pub number: u32,
    /// The registers that keep a live reference across the instruction.
    pub roots: RegSet,
    /// The registers with a dead reference, which a collection leaves dangling.
    pub stale: RegSet,
}

/// A word of the frame that holds references.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Word {
    Spill(Slot),
    /// One of the target's own, which it numbers.
    Local(u32),
}

/// What an operation does to the target's own [words](Word::Local).
pub enum LocalAccess {
    Read(Range<u32>),
    Write(u32),
}

/// For each word of a frame that holds references, the numbers of the safepoints at which it is
/// live.
#[derive(Clone, Debug, Default)]
pub struct FrameRoots(pub BTreeMap<Word, Vec<Range<u32>>>);

impl FrameRoots {
    /// Whether `place` may hold a reference that a collection at `safepoint` does not update.
    pub fn is_stale(&self, place: Storage, safepoint: &Safepoint) -> bool {
        match place {
            Storage::Reg(reg) => safepoint.stale.contains(reg),
            Storage::Slot(slot) => self.0.get(&Word::Spill(slot)).is_some_and(|live| {
                let next = live.partition_point(|numbers| numbers.end <= safepoint.number);
                !live.get(next).is_some_and(|numbers| numbers.contains(&safepoint.number))
            }),
            Storage::Constant(_) | Storage::Nowhere => false,
        }
    }
}

/// Fills in the [`Safepoint`]s and [`Function::roots`] of a function whose registers are allocated.
/// Later passes may move no instruction across a safepoint.
pub fn record<Op>(function: &mut Function<Op>, access: impl Fn(&Op) -> Option<LocalAccess>) {
    if function.insts().all(|inst| inst.safepoint.is_none()) {
        return;
    }
    let cfg = Cfg::new(function);
    let references = References::find(function, &cfg);
    record_registers(function, &cfg, &references);
    function.roots = frame_roots(function, &cfg, &references, access);
}

/// Where references may be, live or not. A place that is live holds one kind of value on all paths.
struct References {
    /// The registers, on entry to each block.
    on_entry: Vec<RegSet>,
    /// For each spill slot. Values of different kinds never share one.
    slots: Vec<bool>,
}

impl References {
    fn find<Op>(function: &Function<Op>, cfg: &Cfg) -> References {
        let mut found = References {
            on_entry: vec![RegSet::EMPTY; function.blocks.len()],
            slots: vec![false; function.slots as usize],
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order {
                let mut held = found.on_entry[block.index()];
                for inst in &function[block].insts {
                    if let Kind::Spill(slot) = inst.kind
                        && held.contains(inst.uses[0])
                    {
                        changed |= !std::mem::replace(&mut found.slots[slot.0 as usize], true);
                    }
                    held = found.after(inst, held);
                }
                for &target in function[block].exit.targets() {
                    let known = &mut found.on_entry[target.index()];
                    changed |= cfg.is_back_edge(block, target) && !(held - *known).is_empty();
                    *known |= held;
                }
            }
        }
        found
    }

    /// The registers that may hold references after `inst`, given those that may before it.
    fn after<Op>(&self, inst: &Inst<Op>, before: RegSet) -> RegSet {
        let is_reference = |nth: usize| match inst.kind {
            Kind::Copy => before.contains(inst.uses[0]),
            Kind::Swap => before.contains(inst.uses[1 - nth]),
            Kind::Reload(slot) => self.slots[slot.0 as usize],
            _ => inst.references >> nth & 1 == 1,
        };
        let made = (0..inst.defs.len()).filter(|&nth| is_reference(nth)).map(|nth| inst.defs[nth]);
        (before - inst.writes()) | made.collect()
    }
}

/// Numbers the safepoints in the order of `cfg`, and gives each its registers.
fn record_registers<Op>(function: &mut Function<Op>, cfg: &Cfg, references: &References) {
    let live_in = live_in(function, cfg);
    let mut number = 0;
    for &block in &cfg.order {
        let mut live = live_out(function, &live_in, block);
        for inst in function[block].insts.iter_mut().rev() {
            live = live - inst.writes();
            inst.safepoint.iter_mut().for_each(|safepoint| safepoint.roots = live);
            live |= inst.reads();
        }
        let mut held = references.on_entry[block.index()];
        for inst in &mut function[block].insts {
            let kept = held - inst.writes();
            if let Some(safepoint) = &mut inst.safepoint {
                let live = safepoint.roots;
                **safepoint = Safepoint { number, roots: kept & live, stale: kept - live };
                number += 1;
            }
            held = references.after(inst, held);
        }
    }
}

/// Works out the liveness of the frame's words as that of registers, in a stand-in for `function`
/// that has a register for each word, and only the safepoints and the accesses as instructions.
fn frame_roots<Op>(
    function: &Function<Op>,
    cfg: &Cfg,
    references: &References,
    access: impl Fn(&Op) -> Option<LocalAccess>,
) -> FrameRoots {
    let mut stand_in = Function::<()>::default();
    function.block_ids().for_each(|_| _ = stand_in.new_block());
    let mut registers = BTreeMap::<Word, Reg>::new();
    let (mut safepoints, mut count) = (Vec::new(), 0);
    for &block in &cfg.order {
        let mut insts = Vec::new();
        let mut reg = |word| *registers.entry(word).or_insert_with(|| stand_in.new_reg());
        let (read, write) = (|reg| Inst::op((), &[], &[reg]), |reg| Inst::op((), &[reg], &[]));
        for inst in &function[block].insts {
            match &inst.kind {
                _ if inst.safepoint.is_some() => {
                    safepoints.push(clobber_point(count + insts.len() as u32));
                    insts.push(Inst::op((), &[], &[]));
                }
                Kind::Spill(slot) | Kind::Reload(slot) if !references.slots[slot.0 as usize] => {}
                &Kind::Spill(slot) => insts.push(write(reg(Word::Spill(slot)))),
                &Kind::Reload(slot) => insts.push(read(reg(Word::Spill(slot)))),
                Kind::Op(op) => match access(op) {
                    Some(LocalAccess::Write(word)) => insts.push(write(reg(Word::Local(word)))),
                    Some(LocalAccess::Read(words)) => {
                        insts.extend(words.map(|word| read(reg(Word::Local(word)))));
                    }
                    None => {}
                },
                _ => {}
            }
        }
        count += insts.len() as u32 + 1;
        stand_in[block].insts = insts;
        stand_in[block].end(Inst::jump(), function[block].exit.clone());
    }

    let liveness = Liveness::new(&mut stand_in, cfg);
    let live_at = |reg: Reg| {
        debug_assert!(!liveness.is_live(reg, 0), "a root is read before it is written");
        let mut live = Vec::<Range<u32>>::new();
        for range in &liveness.ranges[reg.index()] {
            let [start, end] = [range.start, range.end]
                .map(|point| safepoints.partition_point(|&other| other < point) as u32);
            match live.last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => live.extend((start < end).then_some(start..end)),
            }
        }
        live
    };
    FrameRoots(registers.into_iter().map(|(word, reg)| (word, live_at(reg))).collect())
}
