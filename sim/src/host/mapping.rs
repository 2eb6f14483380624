//! An owned range of the host's address space.

use std::ops::Range;
use std::ptr::NonNull;

use super::{Protection, Refused};

/// The unit in which the host protects memory.
pub fn page_size() -> usize {
    // SAFETY: this only reads a constant of the process.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Reserved address space, zero when first touched and released on drop.
pub struct Mapping {
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: a mapping owns its pages as a `Box` does, and is tied to no thread.
unsafe impl Send for Mapping {}

impl Mapping {
    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    /// Reserves `len` inaccessible bytes.
    pub fn reserve(len: usize) -> Result<Self, Refused> {
        Self::reserve_near(0, len)
    }

    /// Reserves `len` inaccessible bytes at `address`, if those are free.
    pub fn reserve_at(address: usize, len: usize) -> Result<Self, Refused> {
        Self::reserve_near(address, len)
            .ok()
            .filter(|it| it.start().addr() == address)
            .ok_or(Refused)
    }

    fn reserve_near(hint: usize, len: usize) -> Result<Self, Refused> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let hint = std::ptr::without_provenance_mut(hint);
        // SAFETY: without MAP_FIXED, the kernel puts a new mapping where it overlaps nothing.
        let start = unsafe { libc::mmap(hint, len, libc::PROT_NONE, flags, -1, 0) };
        let start = NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED);
        Ok(Self { start: start.ok_or(Refused)?, len })
    }

    pub fn protect(&mut self, range: Range<usize>, to: Protection) -> Result<(), Refused> {
        let bits = match to {
            Protection::None => libc::PROT_NONE,
            Protection::Read => libc::PROT_READ,
            Protection::ReadWrite => libc::PROT_READ | libc::PROT_WRITE,
            Protection::ReadExecute => libc::PROT_READ | libc::PROT_EXEC,
        };
        // SAFETY: the range is ours, and `&mut self` shows that no reference points into it.
        let status = unsafe { libc::mprotect(self.part(&range), range.len(), bits) };
        if status == 0 { Ok(()) } else { Err(Refused) }
    }

    /// Gives the pages back to the host, so that they read as zero again.
    pub fn discard(&mut self, range: Range<usize>) {
        // SAFETY: the range is ours, and `&mut self` shows that no reference points into it.
        let status = unsafe { libc::madvise(self.part(&range), range.len(), libc::MADV_DONTNEED) };
        assert_eq!(status, 0, "private anonymous pages can always be discarded");
    }

    /// Asks for huge pages. This is only a hint, so a refusal does not matter.
    pub fn prefer_huge_pages(&mut self, range: Range<usize>) {
        // SAFETY: the range is ours, and this advice changes no contents.
        unsafe { libc::madvise(self.part(&range), range.len(), libc::MADV_HUGEPAGE) };
    }

    fn part(&self, range: &Range<usize>) -> *mut libc::c_void {
        assert!(range.start <= range.end && range.end <= self.len);
        self.start().wrapping_add(range.start).cast()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is exactly the range that `reserve` mapped, and nothing uses it any more.
        unsafe { libc::munmap(self.start().cast(), self.len) };
    }
}
