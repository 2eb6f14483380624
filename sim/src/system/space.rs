//! The layout of a guest's address space: stack, heap and mappings, within its memory limit.

use std::ops::Range;

use super::errno::Errno;
use crate::memory::{Memory, PAGE_SIZE, Perms, Region};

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
    /// The search for room starts here, below mappings that an earlier search has passed.
    search_from: u32,
    /// The most bytes that may be mapped in all.
    max_mapped: u64,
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
        let max_mapped = memory.mapped_bytes().saturating_add(max_memory);
        Space {
            heap: heap_start..heap_start,
            always_mapped,
            stack,
            search_from: u32::MAX,
            max_mapped,
        }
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

    /// Maps zeroed pages at `fixed`, or else in a high gap below the stack.
    pub fn map(
        &mut self,
        memory: &mut Memory,
        fixed: Option<u32>,
        len: u32,
        perms: Perms,
    ) -> Result<Range<u32>, Errno> {
        let len = page_up(len)?;
        let start = match fixed {
            Some(..LOWEST_MAPPING) => return Err(Errno::Denied),
            Some(start) => start,
            None => {
                let gap = |top| self.highest_gap(memory, top, len);
                self.search_from =
                    gap(self.search_from).or_else(|| gap(u32::MAX)).ok_or(Errno::NoMemory)?;
                self.search_from
            }
        };
        let pages = whole_pages(start, len)?;
        self.claim(memory, start, len, perms)?;
        Ok(pages)
    }

    pub fn unmap(
        &mut self,
        memory: &mut Memory,
        start: u32,
        len: u32,
    ) -> Result<Range<u32>, Errno> {
        let pages = whole_pages(start, len)?;
        memory.unmap(start, pages.end - start);
        self.search_from = self.search_from.max(pages.end);
        Ok(pages)
    }

    /// Changes the permissions of pages that are all mapped.
    pub fn protect(
        &self,
        memory: &mut Memory,
        start: u32,
        len: u32,
        perms: Perms,
    ) -> Result<(), Errno> {
        if len == 0 {
            return Ok(());
        }
        let len = whole_pages(start, len)?.len() as u32;
        memory.check(start, len, Perms::NONE).or(Err(Errno::NoMemory))?;
        memory.map(start, len, perms).or(Err(Errno::NoMemory))
    }

    fn claim(&self, memory: &mut Memory, start: u32, len: u32, perms: Perms) -> Result<(), Errno> {
        let end = u64::from(start) + u64::from(len);
        let overlap = |region: Region| region.end.min(end) - u64::from(region.start.max(start));
        let replaced: u64 = memory.regions_within(start, len).map(overlap).sum();
        if memory.mapped_bytes() - replaced + u64::from(len) > self.max_mapped {
            return Err(Errno::NoMemory);
        }
        if replaced > 0 {
            memory.unmap(start, len);
        }
        memory.map(start, len, perms).map_err(|_| Errno::NoMemory)
    }

    /// The highest address at which `len` bytes are free, and end by `top`.
    fn highest_gap(&self, memory: &Memory, top: u32, len: u32) -> Option<u32> {
        let mut end = top.min(self.stack.start.checked_sub(STACK_GUARD)?);
        for region in memory.regions_within(0, end).rev() {
            if region.end + u64::from(len) <= end.into() {
                break;
            }
            end = region.start;
        }
        end.checked_sub(len).filter(|&start| start >= LOWEST_MAPPING)
    }
}

/// The pages that `mmap` or `munmap` means by `start` and `len`.
fn whole_pages(start: u32, len: u32) -> Result<Range<u32>, Errno> {
    let end = start.checked_add(page_up(len)?).filter(|_| len > 0);
    end.filter(|_| start.is_multiple_of(PAGE_SIZE)).map(|end| start..end).ok_or(Errno::Invalid)
}

fn page_up(address: u32) -> Result<u32, Errno> {
    address.checked_next_multiple_of(PAGE_SIZE).ok_or(Errno::NoMemory)
}
