//! Which guest pages are mapped, and what may be done with them.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{BitOr, Range};

use super::PAGE_SIZE;

/// What a guest may do with a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Perms(u8);

impl Perms {
    /// Mapped, but of no use to the guest.
    pub const NONE: Self = Self(0);
    /// Readable.
    pub const R: Self = Self(1);
    /// Writable.
    pub const W: Self = Self(2);
    /// Executable.
    pub const X: Self = Self(4);
    /// Readable and writable.
    pub const RW: Self = Self(3);
    /// Readable and executable.
    pub const RX: Self = Self(5);
    /// Readable, writable and executable.
    pub const RWX: Self = Self(7);

    /// Whether these permissions include all of `wanted`.
    pub fn allows(self, wanted: Self) -> bool {
        self.0 & wanted.0 == wanted.0
    }

    pub(crate) fn bits(self) -> u8 {
        self.0
    }

    /// As on Linux, a page that may be written or executed may also be read.
    pub(super) fn normalized(self) -> Self {
        if self == Self::NONE { self } else { self | Self::R }
    }
}

impl BitOr for Perms {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for Perms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = |perms, letter| if self.allows(perms) { letter } else { '-' };
        write!(f, "{}{}{}", letter(Self::R, 'r'), letter(Self::W, 'w'), letter(Self::X, 'x'))
    }
}

/// A run of mapped pages with the same permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The first address.
    pub start: u32,
    /// One past the last address, which may be 2³².
    pub end: u64,
    /// What the guest may do here.
    pub perms: Perms,
}

impl Region {
    /// Whether `address` lies in the region.
    pub fn contains(&self, address: u32) -> bool {
        self.start <= address && u64::from(address) < self.end
    }
}

/// A run of pages, by page number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub pages: Range<u32>,
    pub perms: Perms,
}

impl From<&Run> for Region {
    fn from(run: &Run) -> Self {
        Self {
            start: run.pages.start * PAGE_SIZE,
            end: u64::from(run.pages.end) * u64::from(PAGE_SIZE),
            perms: run.perms,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct PageMap {
    /// Disjoint, and keyed by their first page. Neighbours with equal permissions are merged.
    runs: BTreeMap<u32, Run>,
    /// How many pages they hold.
    mapped: usize,
}

impl PageMap {
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.values()
    }

    pub fn mapped(&self) -> usize {
        self.mapped
    }

    pub fn find(&self, page: u32) -> Option<&Run> {
        self.runs.range(..=page).next_back().map(|(_, run)| run).filter(|run| page < run.pages.end)
    }

    /// The runs that share a page with `pages`, in ascending order.
    pub fn overlapping(&self, pages: Range<u32>) -> impl DoubleEndedIterator<Item = &Run> {
        let first = self.find(pages.start).filter(|_| !pages.is_empty());
        let start = first.map_or(pages.start, |run| run.pages.start);
        self.runs.range(start..pages.end).map(|(_, run)| run)
    }

    /// Maps `pages` with `perms`, or with `None` unmaps them.
    pub fn set(&mut self, mut pages: Range<u32>, perms: Option<Perms>) {
        self.split_at(pages.start);
        self.split_at(pages.end);
        let replaced = self.runs.extract_if(pages.clone(), |_, _| true);
        self.mapped -= replaced.map(|(_, run)| run.pages.len()).sum::<usize>();
        let Some(perms) = perms else { return };
        self.mapped += pages.len();
        let before = pages.start.checked_sub(1).and_then(|page| self.find(page));
        if let Some(before) = before.filter(|run| run.perms == perms) {
            pages.start = before.pages.start;
        }
        if let Some(after) = self.find(pages.end).filter(|run| run.perms == perms).cloned() {
            self.runs.remove(&after.pages.start);
            pages.end = after.pages.end;
        }
        self.runs.insert(pages.start, Run { pages, perms });
    }

    fn split_at(&mut self, page: u32) {
        if let Some((_, run)) = self.runs.range_mut(..page).next_back()
            && page < run.pages.end
        {
            let upper = Run { pages: page..run.pages.end, perms: run.perms };
            run.pages.end = page;
            self.runs.insert(page, upper);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_array() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut map = PageMap::default();
        let mut model = [None; 32];
        for _ in 0..2000 {
            let start = random.u32(0..32);
            let end = random.u32(start + 1..=32);
            let perms = [None, Some(Perms::R), Some(Perms::RW)][random.usize(0..3)];
            map.set(start..end, perms);
            model[start as usize..end as usize].fill(perms);
            for (page, expected) in (0..).zip(model) {
                assert_eq!(map.find(page).map(|run| run.perms), expected);
            }
            let runs = model.chunk_by(|a, b| a == b).filter(|run| run[0].is_some()).count();
            assert_eq!(map.mapped(), model.iter().flatten().count());
            assert_eq!(map.runs().count(), runs, "neighbours must merge");
        }
    }
}
