//! The heap as blocks: where each lies, who allocated it, and who freed it.

use std::ops::Range;

use super::shadow::{Shadow, SharedVec};

/// Identifies a [`Block`], until long after it is freed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BlockId(pub u32);

impl BlockId {
    /// A block that there was no room to record. As a tag, it is plain data.
    const UNRECORDED: Self = Self(0);
}

/// Names one block at every step of a run, wherever a collector has moved it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockHandle {
    id: BlockId,
    number: u64,
}

/// A run of live objects that a collector has moved, or left where it was.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub from: u32,
    pub to: u32,
    pub size: u32,
}

/// How a block was obtained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    /// By moving the break, from a pointer that was read off it earlier.
    Break,
    /// From `sbrk`, or a C library's `malloc`.
    Allocator,
    /// From Venus's `malloc`, whose blocks must all be freed.
    Venus,
    /// From a language's runtime, which reclaims it unannounced.
    Collected,
}

/// One allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// Counts allocations from 1.
    pub number: u64,
    /// The first byte.
    pub start: u32,
    /// In bytes.
    pub size: u32,
    /// The instruction that asked for it.
    pub site: u32,
    /// The instruction that freed it.
    pub freed: Option<u32>,
    /// How many instructions had run when it was allocated, or freed.
    pub step: u64,
    /// How it was obtained.
    pub kind: BlockKind,
}

impl Block {
    /// Its bytes.
    pub fn range(&self) -> Range<u32> {
        self.start..self.start.saturating_add(self.size)
    }

    /// Whether `size` bytes at `address` lie inside it.
    #[inline]
    pub fn holds(&self, address: u32, size: u32) -> bool {
        u64::from(address.wrapping_sub(self.start)) + u64::from(size) <= u64::from(self.size)
    }
}

/// A freed block is remembered until this many more have been freed.
const QUARANTINE: u32 = 1 << 16;

#[derive(Clone, Copy)]
struct Entry {
    block: Block,
    /// The block that was freed next.
    next_freed: u32,
}

/// Every live block, and those freed lately.
#[derive(Clone)]
pub struct Heap {
    entries: SharedVec<Entry>,
    /// The live block that starts in each word.
    starts: Shadow,
    /// The most entries that there may be.
    capacity: usize,
    /// It covers the start of every block of a language's runtime.
    collected: Range<u32>,
    allocations: u64,
    /// The step that blocks are dated by.
    pub(super) clock: u64,
    oldest_freed: u32,
    newest_freed: u32,
    freed: u32,
}

const NOTHING: Block = Block {
    number: 0,
    start: 0,
    size: 0,
    site: 0,
    freed: Some(0),
    step: 0,
    kind: BlockKind::Break,
};

impl Heap {
    /// An empty heap, whose entries will take at most `max_bytes`.
    pub(super) fn new(max_bytes: u64) -> Self {
        let capacity = (max_bytes / size_of::<Entry>() as u64).min(i32::MAX as u64 / 2) as usize;
        let entries = SharedVec::new(Entry { block: NOTHING, next_freed: 0 });
        Self {
            entries,
            starts: Shadow::default(),
            capacity: capacity.max(2 * QUARANTINE as usize),
            collected: 0..0,
            allocations: 0,
            clock: 0,
            oldest_freed: 0,
            newest_freed: 0,
            freed: 0,
        }
    }

    /// The live blocks, by address.
    pub fn blocks(&self) -> Vec<Block> {
        let all = self.entries.iter().map(|entry| entry.block);
        let mut live: Vec<Block> =
            all.filter(|block| block.freed.is_none() && block.size > 0).collect();
        live.sort_unstable_by_key(|block| block.start);
        // A collector may hand out again the unused tail of a block.
        for index in 1..live.len() {
            let room = live[index].start - live[index - 1].start;
            live[index - 1].size = live[index - 1].size.min(room);
        }
        live
    }

    /// The live block that holds `address`, if it starts a little before it.
    pub fn near(&self, address: u32) -> Option<&Block> {
        const REACH: u32 = 4096;
        let words =
            (0..=REACH.min(address)).step_by(4).map(|distance| self.starts.get(address - distance));
        let mut blocks = words.filter(|&id| id != 0).map(|id| self.get(BlockId(id)));
        blocks.find(|block| block.start <= address).filter(|block| block.holds(address, 1))
    }

    /// The live block of a language's runtime that holds `address`.
    pub fn object_at(&self, address: u32) -> Option<(BlockHandle, &Block)> {
        let start = self.blocks().into_iter().find(|it| it.holds(address, 1))?.start;
        let (id, block) = self.starting_at(start).map(|id| (id, self.get(id)))?;
        (block.kind == BlockKind::Collected)
            .then_some((BlockHandle { id, number: block.number }, block))
    }

    /// The block that `handle` names, if it is live at this step.
    pub fn follow(&self, handle: BlockHandle) -> Option<&Block> {
        let block = ((handle.id.0 as usize) < self.entries.len()).then(|| self.get(handle.id));
        block.filter(|block| block.number == handle.number && block.freed.is_none())
    }

    /// Moves the blocks of a language's runtime that lie in `moves`, which are in order of address,
    /// and frees the others.
    pub(super) fn compact(&mut self, moves: &[Move]) {
        let starts = std::mem::take(&mut self.collected).step_by(4);
        let ids: Vec<BlockId> = starts.filter_map(|address| self.starting_at(address)).collect();
        let mut survivors = Vec::new();
        for id in ids {
            let block = *self.get(id);
            let before = &moves[..moves.partition_point(|run| run.from <= block.start)];
            match before.last().filter(|run| block.start - run.from < run.size) {
                _ if block.kind != BlockKind::Collected => {}
                Some(run) => {
                    let offset = block.start - run.from;
                    self.starts.set(block.start, 0);
                    survivors.push((id, run.to.wrapping_add(offset), run.size - offset));
                }
                None => self.free(id, 0),
            }
        }
        for (id, start, room) in survivors {
            let block = &mut self.entries[id.0 as usize].block;
            (block.start, block.size) = (start, block.size.min(room));
            self.starts.set(start, id.0);
            self.cover(start);
        }
    }

    fn cover(&mut self, start: u32) {
        let known = if self.collected.is_empty() { start..start } else { self.collected.clone() };
        self.collected = known.start.min(start)..known.end.max(start.saturating_add(1));
    }

    /// Whether nothing has ever been allocated.
    pub fn is_unused(&self) -> bool {
        self.allocations == 0
    }

    /// Whether a new block would go unrecorded.
    pub(super) fn is_full(&self) -> bool {
        self.entries.len() >= self.capacity && self.freed <= QUARANTINE
    }

    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(super) fn bytes_apart_from(&self, other: &Self) -> usize {
        self.entries.bytes_apart_from(&other.entries) + self.starts.bytes_apart_from(&other.starts)
    }

    #[inline(always)]
    pub(super) fn get(&self, id: BlockId) -> &Block {
        &self.entries[id.0 as usize].block
    }

    /// The live block that starts at `address`.
    pub(super) fn starting_at(&self, address: u32) -> Option<BlockId> {
        let id = BlockId(self.starts.get(address));
        (id.0 != 0 && self.get(id).start == address).then_some(id)
    }

    /// Adds a block. An empty one gets its number when it first grows.
    pub(super) fn allocate(
        &mut self,
        start: u32,
        size: u32,
        site: u32,
        kind: BlockKind,
    ) -> BlockId {
        let block = Block { number: 0, start, size: 0, site, freed: None, step: self.clock, kind };
        if kind == BlockKind::Collected {
            self.cover(start);
            for address in (start..start.saturating_add(size)).step_by(4) {
                if let Some(garbage) = self.starting_at(address) {
                    self.free(garbage, 0);
                }
            }
        }
        if self.is_full() {
            return BlockId::UNRECORDED;
        }
        let entry = Entry { block, next_freed: 0 };
        let id = if self.freed > QUARANTINE {
            let id = self.oldest_freed;
            self.oldest_freed = std::mem::replace(&mut self.entries[id as usize], entry).next_freed;
            self.freed -= 1;
            id
        } else {
            self.entries.push(entry) as u32
        };
        self.starts.set(start, id);
        self.resize(BlockId(id), size, site);
        BlockId(id)
    }

    pub(super) fn resize(&mut self, id: BlockId, size: u32, site: u32) {
        if id == BlockId::UNRECORDED {
            return;
        }
        let block = &mut self.entries[id.0 as usize].block;
        if block.number == 0 && size > 0 {
            self.allocations += 1;
            (block.number, block.site, block.step) = (self.allocations, site, self.clock);
        }
        block.size = size;
    }

    pub(super) fn free(&mut self, id: BlockId, site: u32) {
        let block = &mut self.entries[id.0 as usize].block;
        (block.freed, block.step) = (Some(site), self.clock);
        let start = block.start;
        self.starts.set(start, 0);
        if self.freed == 0 {
            self.oldest_freed = id.0;
        } else {
            self.entries[self.newest_freed as usize].next_freed = id.0;
        }
        self.newest_freed = id.0;
        self.freed += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_garbage_takes_bounded_room() {
        let mut heap = Heap::new(u64::MAX);
        for round in 0..3 * QUARANTINE {
            heap.allocate(0x1000 + round % 4 * 16, 16, 4, BlockKind::Collected);
        }
        assert_eq!(heap.blocks().len(), 4);
        assert!(heap.entries.iter().count() < QUARANTINE as usize + 8);
    }

    #[test]
    fn a_block_whose_tail_was_reused_is_shortened() {
        let mut heap = Heap::new(u64::MAX);
        heap.allocate(0x1000, 32, 4, BlockKind::Collected);
        heap.allocate(0x1010, 16, 8, BlockKind::Collected);
        assert_eq!(heap.blocks().iter().map(|block| block.size).collect::<Vec<_>>(), [16, 16]);
    }
}
