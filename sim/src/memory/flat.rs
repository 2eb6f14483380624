//! The guest's 4 GiB as one host reservation, which translated code indexes without checks.
//!
//! ```text
//! anywhere:       | scratch page | guard | guest addresses 0 to 2³² | guard |
//! at the origin:                         | guest addresses 0 to 2³² | guard | scratch page |
//! ```
//!
//! One machine in a process can lie at the origin, where a guest address is the host's too. That
//! saves an addition in every access. The host maps nothing in the lowest 64 KiB, nor just below 0.
//!
//! The host's page protection mirrors the guest's, so that a bad access raises a signal. A guard is
//! wider than any offset that translated code adds to an address. Where the host's pages are larger
//! than the guest's, all is left accessible, and translated code looks each page up in a table.

use std::ops::Range;

use super::{PAGE_COUNT, PAGE_LEN, Page, Perms};
use crate::host::{self, Mapping, Protection, Refused};

/// The inaccessible bytes on each side of the guest's addresses.
pub(crate) const GUARD_SIZE: usize = 2 << 20;

/// A multiple of any host's page size.
const SCRATCH_SIZE: usize = 64 << 10;

/// How far below guest address 0 the translator's scratch page begins, unless that is the origin.
pub(crate) const SCRATCH_BELOW_BASE: usize = GUARD_SIZE + SCRATCH_SIZE;

/// The first page that memory at the origin can have.
pub(super) const LOWEST_ORIGIN_PAGE: u32 = 16;

const HUGE_PAGE_LEN: usize = 2 << 20;

/// How translated code reaches a guest address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Addressing {
    pub is_at_origin: bool,
    /// Whether it must look up the rights of each page that it uses.
    pub checks_rights: bool,
}

pub(super) struct Flat {
    mapping: Mapping,
    /// Where guest address 0 would lie in the mapping, and where the scratch page does.
    base: isize,
    scratch: usize,
    /// The [bits](Perms::bits) of each page, if the host cannot protect it.
    rights: Option<Vec<u8>>,
}

impl Flat {
    /// With `may_be_at_origin`, no page below [`LOWEST_ORIGIN_PAGE`] can be given any permission.
    pub fn reserve(may_be_at_origin: bool) -> Result<Self, Refused> {
        let guest_len = PAGE_LEN.checked_mul(PAGE_COUNT as usize).ok_or(Refused)?;
        let lowest = LOWEST_ORIGIN_PAGE as usize * PAGE_LEN;
        let scratch = guest_len + GUARD_SIZE - lowest;
        let at_origin =
            may_be_at_origin.then(|| Mapping::reserve_at(lowest, scratch + SCRATCH_SIZE).ok());
        let (mut mapping, base, scratch) = match at_origin.flatten() {
            Some(mapping) => (mapping, -(lowest as isize), scratch),
            None => {
                let mapping =
                    Mapping::reserve(HUGE_PAGE_LEN + SCRATCH_BELOW_BASE + guest_len + GUARD_SIZE)?;
                let start = mapping.start().addr();
                let base = (start + SCRATCH_BELOW_BASE).next_multiple_of(HUGE_PAGE_LEN) - start;
                (mapping, base as isize, base - SCRATCH_BELOW_BASE)
            }
        };
        let all = base.max(0) as usize..guest_len.wrapping_add_signed(base);
        mapping.protect(scratch..scratch + SCRATCH_SIZE, Protection::ReadWrite)?;
        let rights = (host::page_size() > PAGE_LEN).then(|| vec![0; PAGE_COUNT as usize]);
        match rights {
            Some(_) => mapping.protect(all, Protection::ReadWrite)?,
            None => mapping.prefer_huge_pages(all),
        }
        Ok(Self { mapping, base, scratch, rights })
    }

    pub fn addressing(&self) -> Addressing {
        Addressing { is_at_origin: self.base < 0, checks_rights: self.rights.is_some() }
    }

    pub fn scratch(&self) -> *mut u8 {
        self.mapping.start().wrapping_add(self.scratch)
    }

    pub fn rights(&self) -> &[u8] {
        self.rights.as_deref().unwrap_or_default()
    }

    /// Where a guest page lies. It may be accessed only as its protection allows.
    pub fn page(&self, page: u32) -> *mut Page {
        self.mapping
            .start()
            .wrapping_offset(self.base)
            .wrapping_add(page as usize * PAGE_LEN)
            .cast()
    }

    pub fn protect(&mut self, pages: Range<u32>, perms: Perms) -> Result<(), Refused> {
        let bytes = self.bytes(pages.clone());
        let protection = match perms {
            Perms::NONE => Protection::None,
            _ if bytes.len() < pages.len() * PAGE_LEN => return Err(Refused),
            _ if perms.allows(Perms::W) => Protection::ReadWrite,
            _ => Protection::Read,
        };
        let Some(rights) = &mut self.rights else { return self.mapping.protect(bytes, protection) };
        rights[pages.start as usize..pages.end as usize].fill(perms.bits());
        Ok(())
    }

    /// Makes the pages read as zero again.
    pub fn discard(&mut self, pages: Range<u32>) {
        let (Range { start, end }, size) = (self.bytes(pages), host::page_size());
        let first = start.next_multiple_of(size).min(end);
        let whole = first..(end / size * size).max(first);
        for part in [start..whole.start, whole.end..end].into_iter().filter(|part| !part.is_empty())
        {
            // SAFETY: a part of a host page is left only where those are large, and all is
            // writable.
            unsafe { self.mapping.start().add(part.start).write_bytes(0, part.len()) };
        }
        if !whole.is_empty() {
            self.mapping.discard(whole);
        }
    }

    /// Where the pages lie in the mapping, but for any that are below it.
    fn bytes(&self, pages: Range<u32>) -> Range<usize> {
        let [start, end] = [pages.start, pages.end]
            .map(|page| (page as usize * PAGE_LEN).saturating_add_signed(self.base));
        start..end
    }
}
