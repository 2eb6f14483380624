//! Which blocks Venus's `malloc` has handed out. The record is kept outside the guest's memory,
//! where an overrun cannot corrupt it.

use std::collections::{BTreeMap, BTreeSet};

/// Blocks start at multiples of this.
pub(super) const ALIGNMENT: u32 = 8;

/// The unused bytes after each block, so that a small overrun lands in no other block.
const GAP: u32 = 16;

/// Live blocks, and holes that are reused by best fit.
#[derive(Clone, Debug, Default)]
pub(super) struct Allocator {
    /// The size that was asked for, by start.
    live: BTreeMap<u32, u32>,
    hole_at: BTreeMap<u32, u32>,
    holes_by_size: BTreeSet<(u32, u32)>,
}

impl Allocator {
    /// The bytes of heap that a block of `size` takes.
    pub fn footprint(size: u32) -> Option<u32> {
        size.checked_next_multiple_of(ALIGNMENT)?.checked_add(GAP)
    }

    /// Places a block in a hole, if one is large enough.
    pub fn reuse(&mut self, size: u32) -> Option<u32> {
        let needed = Self::footprint(size)?;
        let &(length, start) = self.holes_by_size.range((needed, 0)..).next()?;
        self.fill_hole(start, length);
        if length > needed {
            self.open_hole(start + needed, length - needed);
        }
        self.place(start, size);
        Some(start)
    }

    /// Records a block in memory that is new to the allocator.
    pub fn place(&mut self, start: u32, size: u32) {
        self.live.insert(start, size);
    }

    /// Frees the block at `start`, and returns its size.
    pub fn free(&mut self, mut start: u32) -> Option<u32> {
        let size = self.live.remove(&start)?;
        let mut end = start + Self::footprint(size)?;
        if let Some(&length) = self.hole_at.get(&end) {
            self.fill_hole(end, length);
            end += length;
        }
        if let Some((&before, &length)) = self.hole_at.range(..start).next_back()
            && before + length == start
        {
            self.fill_hole(before, length);
            start = before;
        }
        self.open_hole(start, end - start);
        Some(size)
    }

    /// The size of the live block at `start`.
    pub fn size_of(&self, start: u32) -> Option<u32> {
        self.live.get(&start).copied()
    }

    pub fn live_blocks(&self) -> usize {
        self.live.len()
    }

    fn open_hole(&mut self, start: u32, length: u32) {
        self.hole_at.insert(start, length);
        self.holes_by_size.insert((length, start));
    }

    fn fill_hole(&mut self, start: u32, length: u32) {
        self.hole_at.remove(&start);
        self.holes_by_size.remove(&(length, start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_never_overlap_and_holes_merge() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut heap, mut top, mut starts) = (Allocator::default(), 0, Vec::new());
        for _ in 0..2000 {
            if random.u8(..5) < 2 && !starts.is_empty() {
                let start = starts.swap_remove(random.usize(..starts.len()));
                assert!(heap.free(start).is_some());
                assert_eq!(heap.free(start), None);
                continue;
            }
            let size = random.u32(1..200);
            starts.push(heap.reuse(size).unwrap_or_else(|| {
                let start = top;
                top += Allocator::footprint(size).unwrap();
                heap.place(start, size);
                start
            }));
        }
        let blocks: Vec<_> = heap.live.iter().collect();
        assert!(blocks.windows(2).all(|pair| pair[0].0 + pair[0].1 + GAP <= *pair[1].0));
        for start in starts {
            heap.free(start);
        }
        assert_eq!(heap.hole_at, BTreeMap::from([(0, top)]));
    }
}
