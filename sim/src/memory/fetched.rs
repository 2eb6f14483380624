//! The instructions that have been fetched from writable pages, which a store may change.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{PAGE_SIZE, widen};

/// Most programs have none.
#[derive(Default)]
pub(crate) struct FetchedCode {
    span: Range<u64>,
    pages: FxHashSet<u32>,
    /// Not zero for each of their bytes, by its address modulo [`Self::MARKS`]. The first few are
    /// repeated at the end, so that one load finds the marks of any store.
    marks: Vec<u8>,
}

impl FetchedCode {
    pub const MARKS: usize = 1 << 20;
    const WIDEST_STORE: usize = 8;

    pub fn is_empty(&self) -> bool {
        self.span.is_empty()
    }

    pub fn marks(&self) -> &[u8] {
        &self.marks
    }

    pub(super) fn add(&mut self, address: u32, len: u32) {
        if self.marks.is_empty() {
            self.marks = vec![0; Self::MARKS + Self::WIDEST_STORE];
        }
        widen(&mut self.span, u64::from(address)..u64::from(address) + u64::from(len));
        self.pages.insert(address / PAGE_SIZE);
        for index in (0..len).map(|offset| (address + offset) as usize % Self::MARKS) {
            self.marks[index..].iter_mut().step_by(Self::MARKS).for_each(|mark| *mark = 1);
        }
    }

    pub(super) fn is_in_page(&self, page: u32) -> bool {
        self.pages.contains(&page)
    }

    /// Whether a write to `bytes` may change one. Bytes that only share their marks count too.
    pub fn may_overlap(&self, bytes: Range<u64>) -> bool {
        let is_near =
            bytes.start < self.span.end && self.span.start < bytes.end + Self::WIDEST_STORE as u64;
        is_near && bytes.into_iter().any(|byte| self.marks[byte as usize % Self::MARKS] != 0)
    }

    /// The addresses at which a store that changes one can begin, as the first and their number.
    pub fn reach(&self) -> (u32, u32) {
        let start = self.span.start.saturating_sub(Self::WIDEST_STORE as u64 - 1);
        (start as u32, (self.span.end - start).min(u32::MAX.into()) as u32)
    }
}
