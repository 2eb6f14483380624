//! System calls and allocators: where heap blocks come from.

use std::ops::Range;

use rvkit_isa::Reg;
use rvkit_isa::calls::Linux;
use rvkit_sim::system::HeapChange;
use rvkit_sim::{Machine, PAGE_SIZE, Step};

use super::code::{Allocator, Author};
use super::collection::Collection;
use super::heap::BlockId;
use super::memory::Pointer;
use super::tag::Tag;
use super::{Backtrace, Block, BlockKind, MemoryUse, Problem, ProblemKind, Rule, Tracker};

/// The allocation that is under way.
#[derive(Clone, Default)]
pub(super) struct Allocations {
    request: Option<Request>,
    pub collection: Option<Collection>,
    /// An object that the heap pointer has passed, which may yet turn out not to fit.
    bumped: Option<Bump>,
    /// The block that ends at the break.
    last: Option<BlockId>,
    /// The heap, once hand-written code has moved its end.
    heap: Range<u32>,
    /// How many bytes past its end are watched.
    margin: u32,
    /// Whether it has been reported that the record of blocks is full.
    has_overflowed: bool,
}

/// A call of an allocator that has not returned.
#[derive(Clone, Copy)]
struct Request {
    allocator: Allocator,
    arguments: [u32; 3],
    site: u32,
    depth: usize,
}

#[derive(Clone, Copy)]
struct Bump {
    start: u32,
    size: u32,
    site: u32,
}

impl Allocations {
    pub fn is_inside_allocator(&self) -> bool {
        self.request.is_some() || self.collection.is_some()
    }

    #[inline(always)]
    pub fn awaits(&self, address: u32) -> bool {
        self.bumped.is_some_and(|bump| bump.start == address)
    }

    #[inline(always)]
    pub fn is_past_break(&self, address: u32) -> bool {
        address.wrapping_sub(self.heap.end) < self.margin
    }

    pub fn is_below_break(&self, address: u32) -> bool {
        self.heap.contains(&address)
    }

    pub fn end(&self) -> u32 {
        self.heap.end
    }
}

impl Tracker {
    /// The blocks of Venus's `malloc` that `machine`, which has exited, never freed.
    pub fn leak(&self, machine: &Machine) -> Option<Problem> {
        if self.heap.is_unused() || machine.system().dialect().call_register() != Reg::A0 {
            return None;
        }
        let mut leaked = self.heap.blocks();
        leaked.retain(|it| it.kind == BlockKind::Venus && !self.code.waives(Rule::Leak, it.site));
        let first = *leaked.iter().min_by_key(|block| block.number)?;
        let bytes = leaked.iter().map(|block| u64::from(block.size)).sum();
        let kind = ProblemKind::Leak { first, blocks: leaked.len(), bytes };
        Some(Problem {
            kind,
            pc: first.site,
            step: machine.cpu().retired,
            cause: Some(first.site),
            backtrace: Backtrace::default(),
        })
    }

    pub(super) fn system_call(&mut self, step: &Step) {
        let record = step.system.last_call();
        self.heap.clock = step.cpu.retired;
        record.arguments.iter().for_each(|reg| self.depend_on(step, reg));
        self.use_buffers(step);
        let block = self.follow_heap(step);
        for reg in record.results.iter() {
            self.registers[reg.index()] =
                block.filter(|_| reg == Reg::A0).map_or(Tag::PLAIN, Tag::pointer);
            self.calls.has_floats |= reg.is_float();
            self.calls.note_write(reg, step.pc);
        }
        self.check_room(step);
    }

    /// Checks the memory that a call has read and written.
    fn use_buffers(&mut self, step: &Step) {
        let record = step.system.last_call();
        for range in &record.reads {
            let access = MemoryUse { address: range.start, size: range.len() as u32, store: false };
            let base = self.check_buffer(step, access);
            // Compiled code writes structures with their padding.
            if self.code.author(step.pc) == Author::Hand
                && let Some(address) = self.first_unset(range.clone())
            {
                let block = base.block().map(|id| *self.heap.get(id));
                let kind = ProblemKind::UnsetBuffer { call: record.name(), address, block };
                self.report(step, kind, block.map(|it| it.site));
            }
        }
        for range in step.call_writes {
            let range = range.start as u32..range.end as u32;
            if record.heap.is_none() {
                let access =
                    MemoryUse { address: range.start, size: range.len() as u32, store: true };
                self.check_buffer(step, access);
            }
            self.mark(range, Tag::PLAIN);
        }
    }

    /// Follows what a call has done to the heap, and gives the block that its result points at.
    fn follow_heap(&mut self, step: &Step) -> Option<BlockId> {
        let record = step.system.last_call();
        let by_hand = self.code.author(step.pc) == Author::Hand;
        let is_brk =
            record.number == Linux::Brk as u32 && record.dialect.call_register() == Reg::A7;
        if self.allocations.margin > 0 || by_hand && (is_brk || record.heap.is_some()) {
            (self.allocations.heap, self.allocations.margin) = (step.system.heap(), PAGE_SIZE);
        }
        match record.heap {
            Some(HeapChange::Grown { start, end }) if by_hand && is_brk => {
                self.raise_break(step.pc, start..end);
                None
            }
            Some(HeapChange::Grown { start, end }) if by_hand => {
                Some(self.allocate(step.pc, start, end - start, BlockKind::Allocator, Tag::FRESH))
            }
            None if by_hand && is_brk => Some(self.block_at_break(step.pc)),
            Some(change) => self.change_heap(step.pc, change),
            None => None,
        }
    }

    /// Checks memory that a call used, and returns the tag of the argument that pointed at it.
    fn check_buffer(&mut self, step: &Step, access: MemoryUse) -> Tag {
        let arguments = step.system.last_call().arguments;
        let reg = arguments.iter().find(|&reg| step.cpu.reg(reg) == access.address);
        let pointer = reg.map(|reg| Pointer { reg, value: access.address });
        self.check_range(step, pointer, access);
        self.tag_of(pointer)
    }

    /// The empty block that a program will get if it raises the break that it has just read.
    fn block_at_break(&mut self, pc: u32) -> BlockId {
        let end = self.allocations.end();
        let waiting = self.allocations.last.filter(|&id| self.heap.get(id).range() == (end..end));
        let id = waiting.unwrap_or_else(|| self.heap.allocate(end, 0, pc, BlockKind::Break));
        *self.allocations.last.insert(id)
    }

    /// Grows the block that the new break was computed from.
    fn raise_break(&mut self, pc: u32, added: Range<u32>) {
        let mut candidates =
            self.registers[Reg::A0.index()].block().into_iter().chain(self.allocations.last);
        let adjoining = candidates.find(|&id| self.heap.get(id).range().end == added.start);
        let id =
            adjoining.unwrap_or_else(|| self.heap.allocate(added.start, 0, pc, BlockKind::Break));
        self.heap.resize(id, added.end - self.heap.get(id).start, self.allocation_site(pc));
        self.allocations.last = Some(id);
        self.mark(added, Tag::FRESH);
    }

    fn change_heap(&mut self, pc: u32, change: HeapChange) -> Option<BlockId> {
        match change {
            HeapChange::Grown { .. } | HeapChange::Unmapped { .. } => {}
            HeapChange::Mapped { start, end } => self.mark(start..end, Tag::PLAIN),
            HeapChange::Shrunk { start, end } => {
                let inside =
                    (start..end).step_by(4).filter_map(|address| self.heap.starting_at(address));
                for id in inside.chain(self.allocations.last).collect::<Vec<_>>() {
                    let block = *self.heap.get(id);
                    self.heap.resize(id, block.size.min(start.saturating_sub(block.start)), pc);
                }
            }
            HeapChange::Allocated { start, size, zeroed } => {
                return Some(self.allocate(
                    pc,
                    start,
                    size,
                    BlockKind::Venus,
                    if zeroed { Tag::PLAIN } else { Tag::FRESH },
                ));
            }
            HeapChange::Reallocated { old, start, size } => {
                let id = self.allocate(pc, start, size, BlockKind::Venus, Tag::FRESH);
                let kept = self.free(pc, old).min(size);
                self.copy_tags(old, start, kept);
                return Some(id);
            }
            HeapChange::Freed { start } => _ = self.free(pc, start),
        }
        None
    }

    fn allocate(
        &mut self,
        pc: u32,
        start: u32,
        size: u32,
        kind: BlockKind,
        contents: Tag,
    ) -> BlockId {
        self.mark(start..start.saturating_add(size), contents);
        self.heap.allocate(start, size, self.allocation_site(pc), kind)
    }

    /// Frees the block at `start`, and returns its size.
    fn free(&mut self, pc: u32, start: u32) -> u32 {
        let Some(id) = self.heap.starting_at(start) else { return 0 };
        self.heap.free(id, self.allocation_site(pc));
        self.heap.get(id).size
    }

    /// The instruction to name for an allocation at `pc`: the call of `malloc`, not its inside.
    fn allocation_site(&self, pc: u32) -> u32 {
        /// Wrappers seldom nest deeper.
        const MAX_WRAPPERS: usize = 4;
        let callers = self.calls.sites().take(MAX_WRAPPERS);
        std::iter::once(pc)
            .chain(callers)
            .find(|&pc| !self.code.allocates_for_caller(pc))
            .unwrap_or(pc)
    }

    pub(super) fn enter_allocator(&mut self, step: &Step, allocator: Allocator, depth: usize) {
        match allocator {
            Allocator::Collector => {
                self.allocations.bumped = None;
                return self.begin_collection(step, depth);
            }
            Allocator::Mover => return self.note_move(step),
            _ if self.allocations.is_inside_allocator() => return,
            _ => {}
        }
        if let Allocator::Free { old } | Allocator::Realloc { old } = allocator
            && let Some(id) = self.registers[Reg::ARGUMENTS[usize::from(old)].index()].block()
            && let block @ Block { freed: Some(cause), .. } = *self.heap.get(id)
        {
            self.report(step, ProblemKind::DoubleFree { block }, Some(cause));
        }
        let arguments = [Reg::A0, Reg::A1, Reg::A2].map(|reg| step.cpu.reg(reg));
        self.allocations.bumped = None;
        self.allocations.request = Some(Request { allocator, arguments, site: step.pc, depth });
    }

    /// Called as the innermost call returns.
    #[inline]
    pub(super) fn leave_allocator(&mut self, step: &Step) {
        self.end_collection(step);
        if let Some(request) =
            self.allocations.request.take_if(|request| request.depth >= self.calls.depth())
        {
            self.heap.clock = step.cpu.retired;
            self.finish_allocation(request, step.cpu.reg(Reg::A0));
            self.check_room(step);
        }
    }

    /// Reports, once, that the heap has more blocks than can be recorded.
    fn check_room(&mut self, step: &Step) {
        if self.heap.is_full() && !std::mem::replace(&mut self.allocations.has_overflowed, true) {
            let kind = ProblemKind::TooManyBlocks { blocks: self.heap.capacity() };
            self.record(step, kind, None);
        }
    }

    fn finish_allocation(
        &mut self,
        Request { allocator, arguments, site, .. }: Request,
        start: u32,
    ) {
        let argument = |index: u8| arguments[usize::from(index)];
        let block = match allocator {
            Allocator::Free { old } => {
                self.free(site, argument(old));
                return;
            }
            Allocator::Realloc { old } if start == 0 && argument(old + 1) == 0 => {
                self.free(site, argument(old));
                return;
            }
            Allocator::Inspect | Allocator::Collector | Allocator::Mover => return,
            _ if start == 0 => return,
            Allocator::Collected => {
                self.heap.allocate(
                    start,
                    argument(0),
                    self.allocation_site(site),
                    BlockKind::Collected,
                );
                return;
            }
            Allocator::Malloc { size } => {
                self.allocate(site, start, argument(size), BlockKind::Allocator, Tag::FRESH)
            }
            Allocator::Calloc { count } => {
                let size = argument(count).wrapping_mul(argument(count + 1));
                self.allocate(site, start, size, BlockKind::Allocator, Tag::PLAIN)
            }
            // A program may go on using a block that did not move.
            Allocator::Realloc { old } => {
                let size = argument(old + 1);
                let known = self.heap.starting_at(argument(old));
                let unknown_size = if argument(old) == 0 { 0 } else { size };
                let kept = known.map_or(unknown_size, |id| self.heap.get(id).size.min(size));
                self.mark(start.saturating_add(kept)..start.saturating_add(size), Tag::FRESH);
                match known.filter(|_| start == argument(old)) {
                    Some(id) => {
                        self.heap.resize(id, size, site);
                        id
                    }
                    None => {
                        self.free(site, argument(old));
                        self.heap.allocate(
                            start,
                            size,
                            self.allocation_site(site),
                            BlockKind::Allocator,
                        )
                    }
                }
            }
        };
        self.registers[Reg::A0.index()] = Tag::pointer(block);
    }

    /// The runtime's heap pointer has moved from `old` to `new`.
    pub(super) fn bump(&mut self, pc: u32, old: u32, new: u32) {
        if self.allocations.is_inside_allocator() {
            return;
        }
        if new > old {
            self.commit_bump();
        }
        self.allocations.bumped = (new > old && old != 0).then(|| Bump {
            start: old,
            size: new - old,
            site: self.allocation_site(pc),
        });
    }

    #[inline(never)]
    pub(super) fn commit_bump(&mut self) {
        if let Some(Bump { start, size, site }) = self.allocations.bumped.take() {
            self.heap.allocate(start, size, site, BlockKind::Collected);
        }
    }
}
