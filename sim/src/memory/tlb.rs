//! A direct-mapped cache from guest pages to host memory, which spares the interpreter a look-up
//! and a permission check at each access.

use std::ops::Range;

use super::{PAGE_SIZE, Page};

const ENTRIES: usize = 1024;

/// No page begins here, and no aligned access keeps all of these low bits.
const EMPTY: u32 = PAGE_SIZE - 1;

pub(super) struct Tlb {
    /// The first address of each page.
    pages: [u32; ENTRIES],
    /// For each page, what added to a guest address in it gives the host address.
    biases: [*mut u8; ENTRIES],
}

// SAFETY: the pointers lead into pages owned by the `Memory` that owns this cache.
unsafe impl Send for Tlb {}

impl Tlb {
    pub const fn new() -> Self {
        Self { pages: [EMPTY; ENTRIES], biases: [std::ptr::null_mut(); ENTRIES] }
    }

    /// The host address of `len` bytes at `address`, if they lie within one cached page.
    #[inline(always)]
    pub fn find(&self, address: u32, len: u32) -> Option<*mut u8> {
        // Indexing by the first byte and comparing the last makes a straddling access miss.
        self.find_tagged(address, address.wrapping_add(len - 1) & !(PAGE_SIZE - 1))
    }

    /// Like [`Self::find`] for a power of two up to 8, but a misaligned access misses.
    #[inline(always)]
    pub fn find_aligned(&self, address: u32, len: u32) -> Option<*mut u8> {
        self.find_tagged(address, address & !(PAGE_SIZE - len))
    }

    #[inline(always)]
    fn find_tagged(&self, address: u32, tag: u32) -> Option<*mut u8> {
        let index = (address / PAGE_SIZE) as usize % ENTRIES;
        (self.pages[index] == tag).then(|| self.biases[index].wrapping_add(address as usize))
    }

    pub fn insert(&mut self, page: u32, host: *mut Page) {
        let index = page as usize % ENTRIES;
        self.pages[index] = page * PAGE_SIZE;
        self.biases[index] = host.cast::<u8>().wrapping_sub((page * PAGE_SIZE) as usize);
    }

    pub fn remove(&mut self, page: u32) {
        self.pages[page as usize % ENTRIES] = EMPTY;
    }

    pub fn remove_all(&mut self, pages: Range<u32>) {
        pages.take(ENTRIES).for_each(|page| self.remove(page));
    }

    pub fn clear(&mut self) {
        self.pages.fill(EMPTY);
    }
}
