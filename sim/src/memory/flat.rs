//! The guest's 4 GiB as one host reservation, which translated code indexes without checks.
//!
//! ```text
//! | scratch page | guard | guest addresses 0 to 2³² | guard |
//!                        ^ base
//! ```
//!
//! The host's page protection mirrors the guest's, so that a bad access raises a signal. A guard
//! is wider than any offset that translated code adds to an address.

use std::ops::Range;

use super::{PAGE_COUNT, PAGE_LEN, Page, Perms};
use crate::host::{Mapping, Protection, Refused};

/// The inaccessible bytes on each side of the guest's addresses.
pub(crate) const GUARD_SIZE: usize = 2 << 20;

/// A multiple of any host's page size.
const SCRATCH_SIZE: usize = 64 << 10;

/// How far below the base the translator's scratch page begins.
pub(crate) const SCRATCH_BELOW_BASE: usize = GUARD_SIZE + SCRATCH_SIZE;

const HUGE_PAGE_LEN: usize = 2 << 20;

pub(super) struct Flat {
    mapping: Mapping,
    /// Where guest address 0 lies in the mapping.
    base: usize,
}

impl Flat {
    pub fn reserve() -> Result<Self, Refused> {
        let guest_len = PAGE_LEN.checked_mul(PAGE_COUNT as usize).ok_or(Refused)?;
        let len = HUGE_PAGE_LEN + SCRATCH_BELOW_BASE + guest_len + GUARD_SIZE;
        let mut mapping = Mapping::reserve(len)?;
        let start = mapping.start().addr();
        let base = (start + SCRATCH_BELOW_BASE).next_multiple_of(HUGE_PAGE_LEN) - start;
        mapping.protect(base - SCRATCH_BELOW_BASE..base - GUARD_SIZE, Protection::ReadWrite)?;
        mapping.prefer_huge_pages(base..base + guest_len);
        Ok(Self { mapping, base })
    }

    pub fn base(&self) -> *mut u8 {
        self.mapping.start().wrapping_add(self.base)
    }

    /// Where a guest page lies. It may be accessed only as its protection allows.
    pub fn page(&self, page: u32) -> *mut Page {
        self.base().wrapping_add(page as usize * PAGE_LEN).cast()
    }

    pub fn protect(&mut self, pages: Range<u32>, perms: Perms) -> Result<(), Refused> {
        let protection = match perms {
            _ if perms.allows(Perms::W) => Protection::ReadWrite,
            _ if perms.allows(Perms::R) => Protection::Read,
            _ => Protection::None,
        };
        self.mapping.protect(self.bytes(pages), protection)
    }

    pub fn discard(&mut self, pages: Range<u32>) {
        self.mapping.discard(self.bytes(pages));
    }

    fn bytes(&self, pages: Range<u32>) -> Range<usize> {
        self.base + pages.start as usize * PAGE_LEN..self.base + pages.end as usize * PAGE_LEN
    }
}
