//! A direct-mapped cache from guest pages to host memory, which spares the interpreter a look-up
//! and a permission check at each access.

use super::{PAGE_SIZE, Page};

const ENTRIES: usize = 1024;

/// No page has this number.
const EMPTY: u32 = u32::MAX;

pub(super) struct Tlb {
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
        let index = (address / PAGE_SIZE) as usize % ENTRIES;
        let last_page = (address as usize).wrapping_add(len as usize - 1) / PAGE_SIZE as usize;
        (self.pages[index] == last_page as u32)
            .then(|| self.biases[index].wrapping_add(address as usize))
    }

    pub fn insert(&mut self, page: u32, host: *mut Page) {
        let index = page as usize % ENTRIES;
        self.pages[index] = page;
        self.biases[index] = host.cast::<u8>().wrapping_sub((page * PAGE_SIZE) as usize);
    }

    pub fn remove(&mut self, page: u32) {
        self.pages[page as usize % ENTRIES] = EMPTY;
    }

    pub fn clear(&mut self) {
        self.pages.fill(EMPTY);
    }
}
