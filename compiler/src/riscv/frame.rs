//! The stack frame: its layout, and the code that opens and closes it.
//!
//! From `sp` upwards lie the outgoing arguments, the spills, the IR's slots and the saved
//! registers. In a frame too large for an immediate the saved registers come second instead, to
//! stay in reach.

use cranelift_entity::SecondaryMap;
use rvkit_isa as isa;

use super::abi;
use super::op::{Alias, Base, Inst, Op, fits};
use crate::backend::{
    Block, BlockId, Cfg, Exit, Function, Goal, Kind, Reg, RegSet, Slot, hoist_common, wrap,
};
use crate::ir;

#[derive(Clone, Default)]
pub struct Frame {
    /// In bytes.
    pub size: i32,
    pub saved: RegSet,
    spills: i32,
    saves: i32,
    slots: SecondaryMap<ir::Slot, i32>,
}

impl Frame {
    /// The distance from `sp` to `base`, while the frame is open.
    pub fn offset(&self, base: Base) -> i32 {
        match base {
            Base::Outgoing => 0,
            Base::Saved(reg) => {
                self.saves
                    + abi::WORD * self.saved.iter().filter(|&other| other > reg).count() as i32
            }
            Base::Slot(slot) => self.slots[slot],
            Base::Incoming => self.size,
            Base::Register | Base::Symbol(_) => unreachable!("{base:?} is not in the frame"),
        }
    }

    pub fn spill_offset(&self, slot: Slot) -> i32 {
        self.spills + abi::WORD * slot.0 as i32
    }

    fn new(function: &Function<Op>, source: &ir::Function, saved: RegSet) -> Frame {
        let mut used = SecondaryMap::<ir::Slot, bool>::new();
        let mut outgoing = 0;
        for inst in function.insts() {
            match base(inst) {
                Some((Base::Outgoing, offset)) => outgoing = outgoing.max(offset + abi::WORD),
                Some((Base::Slot(slot), _)) => used[slot] = true,
                _ => {}
            }
        }
        source
            .variables
            .values()
            .filter_map(|variable| variable.home)
            .for_each(|(slot, _)| used[slot] = true);
        let mut sizes: Vec<(i32, ir::Slot)> = (source.slots.iter().filter(|&(slot, _)| used[slot]))
            .map(|(slot, data)| (data.size.next_multiple_of(abi::WORD as u32) as i32, slot))
            .collect();
        sizes.sort();
        let spill_bytes = abi::WORD * function.slots as i32;
        let save_bytes = abi::WORD * saved.len() as i32;
        let bytes =
            outgoing + spill_bytes + save_bytes + sizes.iter().map(|slot| slot.0).sum::<i32>();
        let size = (bytes as u32).next_multiple_of(abi::STACK_ALIGNMENT) as i32;
        let (saves, spills) = if fits(size) {
            (size - save_bytes, outgoing)
        } else {
            (outgoing, outgoing + save_bytes)
        };
        let mut next = spills + spill_bytes;
        let mut slots = SecondaryMap::new();
        for (bytes, slot) in sizes {
            slots[slot] = next;
            next += bytes;
        }
        Frame { size, saved, spills, saves, slots }
    }
}

/// Lays out the frame, and adds the prologues and epilogues. If `wrapping` is for speed, they go
/// only on the paths that need them.
pub fn build(
    function: &mut Function<Op>,
    source: &ir::Function,
    returns: bool,
    wrapping: Goal,
) -> Frame {
    let needs: Vec<RegSet> = function.blocks.iter().map(|block| needs(block, returns)).collect();
    let all = needs.iter().fold(RegSet::EMPTY, |all, &need| all | need);
    if all.is_empty() {
        return Frame::default();
    }
    let frame = Frame::new(function, source, all - only(abi::SP));
    let mut regions = wrap::regions(function, &Cfg::new(function), needs, wrapping);
    let on_entry = wrap::open_edges(function, &mut regions);
    let access = |op, reg| Op::Memory(op, Base::Saved(reg), 0, Alias::Frame);
    for ((block, region), on_entry) in function.blocks.iter_mut().zip(regions).zip(on_entry) {
        let fresh = region - on_entry;
        let open = fresh.contains(abi::SP).then(|| Inst::op(Op::OpenFrame, &[], &[]));
        let saves =
            (fresh & frame.saved).iter().map(|reg| Inst::op(access(isa::Op::Sw, reg), &[], &[reg]));
        let first = usize::from(block.insts[0].kind == Kind::Entry);
        let span = block.insts[..first].last().and_then(|entry| entry.span);
        block.insts.splice(first..first, open.into_iter().chain(saves).map(|inst| inst.at(span)));
        if block.exit == Exit::Return && returns {
            let restores = (region & frame.saved)
                .iter()
                .map(|reg| Inst::pure(access(isa::Op::Lw, reg), reg, &[]));
            let close = region.contains(abi::SP).then(|| Inst::op(Op::CloseFrame, &[], &[]));
            let span = block.insts.last().and_then(|last| last.span);
            block.insert_before_end(restores.chain(close).map(|inst| inst.at(span)));
        }
    }
    hoist_common(function, frame.saved);
    frame
}

fn only(reg: Reg) -> RegSet {
    [reg].into_iter().collect()
}

fn base(inst: &Inst) -> Option<(Base, i32)> {
    match inst.kind {
        Kind::Op(Op::Memory(_, base, offset, _)) | Kind::Constant(Op::La(base, offset)) => {
            Some((base, offset))
        }
        _ => None,
    }
}

/// The registers that must be saved before `block` runs, with `sp` for the frame itself.
fn needs(block: &Block<Op>, returns: bool) -> RegSet {
    let mut needs = RegSet::EMPTY;
    for (nth, inst) in block.insts.iter().enumerate() {
        if returns {
            needs |= inst.writes() & abi::CALLEE_SAVED;
            // The collector needs the return address even during a call that does not return.
            let needs_link = nth + 1 < block.insts.len() || inst.safepoint.is_some();
            if matches!(inst.kind, Kind::Op(Op::Call(_))) && needs_link {
                needs.insert(abi::RA);
            }
        }
        let in_frame = matches!(base(inst), Some((Base::Outgoing | Base::Slot(_), _)));
        if in_frame || matches!(inst.kind, Kind::Spill(_) | Kind::Reload(_)) {
            needs.insert(abi::SP);
        }
    }
    if needs.is_empty() { needs } else { needs | only(abi::SP) }
}

/// Updates what has been saved, with `sp` for an open frame, for the effect of `inst`.
pub fn track(held: &mut RegSet, inst: &Inst) {
    match inst.kind {
        Kind::Op(Op::OpenFrame) => held.insert(abi::SP),
        Kind::Op(Op::CloseFrame) => *held = RegSet::EMPTY,
        Kind::Op(Op::Memory(isa::Op::Sw, Base::Saved(reg), ..)) => held.insert(reg),
        _ => {}
    }
}

/// What has been saved on entry to each block.
pub fn held_on_entry(function: &Function<Op>) -> Vec<RegSet> {
    let mut on_entry = vec![None; function.blocks.len()];
    let mut pending = vec![(BlockId::ENTRY, RegSet::EMPTY)];
    while let Some((block, mut held)) = pending.pop() {
        if on_entry[block.index()].replace(held).is_none() {
            function[block].insts.iter().for_each(|inst| track(&mut held, inst));
            pending.extend(function[block].exit.targets().iter().map(|&target| (target, held)));
        }
    }
    on_entry.into_iter().map(Option::unwrap_or_default).collect()
}
