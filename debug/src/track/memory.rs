//! Loads and stores: moving tags through memory, and checking where an access lands.

use std::ops::Range;

use rvkit_isa::semantics::{Atomic, Effect, Inputs, Numbers, Update, effect};
use rvkit_isa::{Inst, Reg, Xlen};
use rvkit_sim::{Access, Cpu, Step};

use super::code::Author;
use super::tag::{ALL_BYTES, Origin, Tag};
use super::{BlockKind, Handling, MemoryUse, ProblemKind, Tracker};

/// The register through which memory is used, and the address that it held.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub reg: Reg,
    pub value: u32,
}

impl Tracker {
    #[inline(always)]
    pub(super) fn tag_at(&self, address: u32) -> Tag {
        Tag(self.memory.get(address))
    }

    /// Returns the tag of the loaded value.
    pub(super) fn load(&mut self, step: &Step) -> Tag {
        let Some(access) = self.access(step) else { return Tag::PLAIN };
        if step.inst.rd == Reg::RA {
            self.calls.top_mut().ra_slot = access.address;
        }
        if access.size < 8 {
            return self.load_tag(step.pc, access);
        }
        let [low, high] = [0, 4].map(|offset| {
            let address = access.address.wrapping_add(offset);
            self.load_tag(step.pc, MemoryUse { address, size: 4, ..access })
        });
        Tag::of_doubleword(low, high)
    }

    /// The tag of a word or less that the instruction at `pc` loads.
    fn load_tag(&self, pc: u32, access: MemoryUse) -> Tag {
        let tag = self.tag_at(access.address);
        if tag.is_unset() || access.address % 4 + access.size > 4 {
            self.load_unset(pc, access)
        } else if access.size == 4 {
            tag
        } else {
            Tag::PLAIN
        }
    }

    fn load_unset(&self, pc: u32, MemoryUse { address, size, .. }: MemoryUse) -> Tag {
        let (first, second) = (self.tag_at(address), self.tag_at(address.wrapping_add(size - 1)));
        let loaded = low_bytes(size);
        let unset = (first.unset_bytes() | second.unset_bytes() << 4) >> (address % 4) & loaded;
        let mut tag = if first.is_unset() { first } else { second };
        if unset != 0 && tag.origin() == Origin::Fresh {
            let origin = if self.stack.contains(&address) { Origin::Stack } else { Origin::Heap };
            tag = Tag::unset(origin, self.code.site(pc));
        }
        tag.with_unset_bytes(if unset == loaded { ALL_BYTES } else { unset })
    }

    pub(super) fn store(&mut self, step: &Step) {
        let Some(MemoryUse { address, size, .. }) = self.access(step) else { return };
        self.store_value(step.pc, address, size, self.registers[step.inst.rs2.index()]);
    }

    /// Follows `lr`, `sc` or an atomic update, and returns the tag of its result.
    pub(super) fn update_atomically(&mut self, step: &Step) -> Tag {
        let old = self.load(step);
        let Effect::Atomic { operation, .. } = effect_of(step.inst, 0, step.cpu.xlen()) else {
            return old;
        };
        if let Some(Access { address, size, store: true, .. }) = step.access {
            let operand = self.registers[step.inst.rs2.index()];
            let stored = match operation {
                Atomic::Conditional | Atomic::Update(Update::Swap) => operand,
                _ => [old, operand].into_iter().find(|it| it.is_unset()).unwrap_or(Tag::PLAIN),
            };
            self.store_value(step.pc, address, size, stored);
        }
        if operation == Atomic::Conditional { Tag::PLAIN } else { old }
    }

    #[inline(always)]
    pub(super) fn store_value(&mut self, pc: u32, address: u32, size: u32, tag: Tag) {
        if size < 8 {
            return self.store_tag(pc, address, size, tag);
        }
        let [low, high] = tag.words();
        self.store_tag(pc, address, 4, low);
        self.store_tag(pc, address.wrapping_add(4), 4, high);
    }

    #[inline(always)]
    fn store_tag(&mut self, pc: u32, address: u32, size: u32, tag: Tag) {
        let tag = if tag.is_unset() { self.copy_unset(pc, tag) } else { tag };
        if size == 4 && address.is_multiple_of(4) {
            self.memory.set(address, tag.0);
        } else if tag.is_unset() || self.tag_at(address) != Tag::PLAIN || address % 4 + size > 4 {
            self.store_bytes(address, size, tag);
        }
        if address >= self.stack.start {
            // A reference that the collector updates is still what was stored there.
            if !self.is_collecting() {
                self.slot_writers.set(address, pc);
            }
        } else if self.allocations.awaits(address) {
            self.commit_bump();
        }
    }

    #[inline(never)]
    fn store_bytes(&mut self, address: u32, size: u32, tag: Tag) {
        let (bytes, unset) = (low_bytes(size) << (address % 4), tag.unset_bytes() << (address % 4));
        self.overwrite(address, bytes & ALL_BYTES, tag.with_unset_bytes(unset & ALL_BYTES));
        if bytes > ALL_BYTES {
            self.overwrite(address.wrapping_add(4), bytes >> 4, tag.with_unset_bytes(unset >> 4));
        }
    }

    fn overwrite(&mut self, address: u32, bytes: u32, tag: Tag) {
        self.memory.set(address, self.tag_at(address).overwrite(bytes, tag).0);
    }

    /// Makes every byte of `range` plain or fresh.
    pub(super) fn mark(&mut self, Range { mut start, end }: Range<u32>, tag: Tag) {
        if start < end && !start.is_multiple_of(4) {
            let size = (4 - start % 4).min(end - start);
            self.overwrite(start, low_bytes(size) << (start % 4), tag);
            start += size;
        }
        if start < end {
            self.memory.fill(start..end & !3, tag.0);
            if !end.is_multiple_of(4) {
                self.overwrite(end, low_bytes(end % 4), tag);
            }
        }
    }

    /// Copies the tags of `size` bytes between two aligned blocks.
    pub(super) fn copy_tags(&mut self, from: u32, to: u32, size: u32) {
        for offset in (0..size).step_by(4) {
            self.memory.set(to.wrapping_add(offset), self.memory.get(from.wrapping_add(offset)));
        }
    }

    /// The first byte of `range` that was never set.
    pub(super) fn first_unset(&self, mut range: Range<u32>) -> Option<u32> {
        range.find(|&address| self.tag_at(address).unset_bytes() >> (address % 4) & 1 != 0)
    }

    /// Stack that is given back is fresh when it is next taken.
    #[inline]
    pub(super) fn move_sp(&mut self, old: u32, new: u32) {
        // Going past the routine's own frame may be a move to another stack, which is live.
        let is_release = old < new && new <= self.calls.top().sp();
        if is_release
            && old >= self.stack.start
            && new <= self.stack.end
            && !self.has_other_stacks()
        {
            self.memory.fill(old.next_multiple_of(4)..new & !3, Tag::FRESH.0);
        }
        self.locate_sp(new);
    }

    #[inline]
    pub(super) fn locate_sp(&mut self, sp: u32) {
        let is_only_stack = sp <= self.stack.end && !self.has_other_stacks();
        self.below_sp = if is_only_stack { sp.saturating_sub(self.stack.start) } else { 0 };
    }

    fn access(&mut self, step: &Step) -> Option<MemoryUse> {
        let access = step.access?.into();
        self.depend_on(step, step.inst.rs1);
        self.check_access(step, access);
        Some(access)
    }

    /// Checks an instruction's own use of memory, through `rs1`.
    pub(super) fn check_access(&mut self, step: &Step, access: MemoryUse) {
        let pointer = Pointer { reg: step.inst.rs1, value: step.operands[0] as u32 };
        self.check_range(step, Some(pointer), access);
        if let Some((kind, cause)) = self.misalignment(step.pc, step.inst, access) {
            self.report(step, kind, cause);
        }
    }

    /// The problem with hand-written `inst`, if it uses an address that does not suit its size.
    pub(super) fn misalignment(
        &self,
        pc: u32,
        inst: Inst,
        access: MemoryUse,
    ) -> Option<(ProblemKind, Option<u32>)> {
        let element = if inst.op.vector_shape().is_some() { 4 } else { access.size };
        let alignment = element.clamp(1, self.max_alignment);
        let is_wrong =
            !access.address.is_multiple_of(alignment) && self.code.author(pc) == Author::Hand;
        is_wrong.then(|| {
            // If the offset is to blame, the base is not.
            let is_base_wrong = (inst.imm as u32).is_multiple_of(alignment);
            let writer = self.calls.nearest_writer(inst.rs1).filter(|_| is_base_wrong);
            (ProblemKind::Misaligned { access, alignment, base: inst.rs1 }, writer)
        })
    }

    /// Checks a use of memory through `pointer`.
    pub(super) fn check_range(&mut self, step: &Step, pointer: Option<Pointer>, access: MemoryUse) {
        if !self.is_in_bounds(self.tag_of(pointer), access.address, access.size)
            && let Some((kind, cause)) = self.misuse(step.pc, pointer, access)
        {
            self.report(step, kind, cause);
        }
    }

    pub(super) fn tag_of(&self, pointer: Option<Pointer>) -> Tag {
        pointer.map_or(Tag::PLAIN, |pointer| self.registers[pointer.reg.index()])
    }

    #[inline(always)]
    pub(super) fn is_in_bounds(&self, base: Tag, address: u32, size: u32) -> bool {
        match base.block().map(|id| self.heap.get(id)) {
            Some(block) => block.holds(address, size) && block.freed.is_none(),
            None => !self.is_below_sp(address) && !self.allocations.is_past_break(address),
        }
    }

    #[inline(always)]
    fn is_below_sp(&self, address: u32) -> bool {
        address.wrapping_sub(self.stack.start) < self.below_sp
    }

    /// What is wrong with a use of memory, and the instruction to blame.
    #[cold]
    pub(super) fn misuse(
        &self,
        pc: u32,
        pointer: Option<Pointer>,
        access: MemoryUse,
    ) -> Option<(ProblemKind, Option<u32>)> {
        let MemoryUse { address, size, store } = access;
        if size == 0 {
            return None;
        }
        if let Some(&block) = self.tag_of(pointer).block().map(|id| self.heap.get(id)) {
            let is_word_wise_read =
                !store && self.code.author(pc) != Author::Hand && address.is_multiple_of(size);
            let is_inside = block.holds(address, if is_word_wise_read { 1 } else { size });
            // The break is the end of one block as much as the start of the next.
            let looks_back =
                block.kind == BlockKind::Break && (address < block.start || block.size == 0);
            let is_fine = is_inside || looks_back && self.allocations.is_below_break(address);
            let has_moved = |pointer: &Pointer| {
                pointer.value != block.start && self.code.author(pc) == Author::Hand
            };
            let moved = pointer.filter(has_moved).and_then(|Pointer { reg, .. }| {
                Some(Handling { pc: self.calls.nearest_writer(reg)?, reg })
            });
            let kind = ProblemKind::OutsideBlock { access, block, moved };
            return (block.freed.is_some() || !is_fine)
                .then_some((kind, block.freed.or(Some(block.site))));
        }
        if self.is_below_sp(address) {
            let kind = ProblemKind::BelowStack { access, sp: self.stack.start + self.below_sp };
            return Some((kind, self.calls.writer(Reg::SP)));
        }
        let end = self.allocations.end();
        self.allocations
            .is_past_break(address)
            .then_some((ProblemKind::PastBreak { access, end }, None))
    }
}

fn effect_of(inst: Inst, base: u64, xlen: Xlen) -> Effect<u64, bool> {
    let imm = xlen.truncate(i64::from(inst.imm) as u64);
    effect(&mut Numbers(xlen), inst.op, Inputs { rs1: base, rs2: 0, imm, pc: 0 })
}

/// The memory that `inst` would use, if it ran now.
pub(super) fn memory_use_of(inst: Inst, cpu: &Cpu) -> Option<MemoryUse> {
    let (address, width, store) = match effect_of(inst, cpu.value(inst.rs1), cpu.xlen()) {
        Effect::Load { address, width, .. } => (address, width, false),
        Effect::Store { address, width, .. } => (address, width, true),
        Effect::Atomic { address, width, operation } => {
            (address, width, operation != Atomic::Reserve)
        }
        _ => return None,
    };
    Some(MemoryUse { address: cpu.address(address)?, size: width.bytes(), store })
}

#[inline]
fn low_bytes(size: u32) -> u32 {
    (1 << size) - 1
}
