//! The layout of a guest's address space: stack, heap and mappings, within its memory limit.

use std::ops::Range;

use super::errno::Errno;
use crate::{Memory, PAGE_SIZE, Perms};

/// The unmapped room kept below the stack, so that an overflow faults.
const STACK_GUARD: u32 = 1 << 20;

/// Nothing is mapped on request below this, so that a null pointer faults.
const LOWEST_MAPPING: u32 = 0x1_0000;

#[derive(Clone, Debug, Default)]
pub(super) struct Space {
    heap: Range<u32>,
    /// The heap's pages are mapped up to here whatever the break is.
    always_mapped: u32,
    stack: Range<u32>,
    /// The most bytes that may be mapped in all.
    budget: u64,
}

impl Space {
    /// The layout of `memory`, in which the stack and all below `always_mapped` are in place.
    pub fn new(
        memory: &Memory,
        heap_start: u32,
        always_mapped: u32,
        stack: Range<u32>,
        max_memory: u64,
    ) -> Space {
        let budget = mapped_within(memory, 0..1 << 32).saturating_add(max_memory);
        Space { heap: heap_start..heap_start, always_mapped, stack, budget }
    }

    pub fn heap(&self) -> Range<u32> {
        self.heap.clone()
    }

    pub fn stack(&self) -> Range<u32> {
        self.stack.clone()
    }

    pub fn set_break(&mut self, memory: &mut Memory, end: u32) -> Result<(), Errno> {
        if end < self.heap.start {
            return Err(Errno::Invalid);
        }
        let mapped_to = |end: u32| page_up(end.max(self.always_mapped));
        let (old, new) = (mapped_to(self.heap.end)?, mapped_to(end)?);
        if new > old {
            let guard = self.stack.start.saturating_sub(STACK_GUARD)..self.stack.start;
            if !memory.is_free(old, new - old) || guard.contains(&new) {
                return Err(Errno::NoMemory);
            }
            self.claim(memory, old, new - old, Perms::RW)?;
        } else if end < self.heap.end {
            memory.unmap(new, old - new);
            // What is given back must read as zero when it is taken again. The guest may have
            // unmapped this page itself, and then there is nothing to clear.
            let kept = self.heap.end.min(page_up(end)?) - end;
            memory.write(end, &vec![0; kept as usize]).ok();
        }
        self.heap.end = end;
        Ok(())
    }

    /// Maps zeroed pages at `fixed`, or else as high as possible below the stack.
    pub fn map(
        &self,
        memory: &mut Memory,
        fixed: Option<u32>,
        len: u32,
        perms: Perms,
    ) -> Result<Range<u32>, Errno> {
        let len = page_up(len)?;
        let start = match fixed {
            Some(..LOWEST_MAPPING) => return Err(Errno::Denied),
            Some(start) => start,
            None => self.highest_gap(memory, len).ok_or(Errno::NoMemory)?,
        };
        let pages = whole_pages(start, len)?;
        self.claim(memory, start, len, perms)?;
        Ok(pages)
    }

    fn claim(&self, memory: &mut Memory, start: u32, len: u32, perms: Perms) -> Result<(), Errno> {
        let replaced = mapped_within(memory, start.into()..u64::from(start) + u64::from(len));
        if mapped_within(memory, 0..1 << 32) - replaced + u64::from(len) > self.budget {
            return Err(Errno::NoMemory);
        }
        if replaced > 0 {
            memory.unmap(start, len);
        }
        memory.map(start, len, perms).map_err(|_| Errno::NoMemory)
    }

    fn highest_gap(&self, memory: &Memory, len: u32) -> Option<u32> {
        let ceiling = self.stack.start.checked_sub(STACK_GUARD)?;
        let (mut floor, mut best) = (u64::from(LOWEST_MAPPING), None);
        for region in memory.regions() {
            let start = region.start.min(ceiling).checked_sub(len);
            best = start.filter(|&start| u64::from(start) >= floor).or(best);
            floor = floor.max(region.end);
        }
        best
    }
}

/// The pages that `mmap` or `munmap` means by `start` and `len`.
pub(super) fn whole_pages(start: u32, len: u32) -> Result<Range<u32>, Errno> {
    let end = start.checked_add(page_up(len)?).filter(|_| len > 0);
    end.filter(|_| start.is_multiple_of(PAGE_SIZE)).map(|end| start..end).ok_or(Errno::Invalid)
}

fn page_up(address: u32) -> Result<u32, Errno> {
    address.checked_next_multiple_of(PAGE_SIZE).ok_or(Errno::NoMemory)
}

fn mapped_within(memory: &Memory, range: Range<u64>) -> u64 {
    let overlap = |region: crate::Region| {
        region.end.min(range.end).saturating_sub(range.start.max(region.start.into()))
    };
    memory.regions().map(overlap).sum()
}
