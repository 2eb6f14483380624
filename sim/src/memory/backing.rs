//! Where the bytes of guest memory lie, sparse or flat, and snapshots of them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::flat::{Addressing, Flat, LOWEST_ORIGIN_PAGE};
use super::regions::PageMap;
use super::{Memory, PAGE_COUNT, PAGE_LEN, PAGE_SIZE, Page, Perms};
use crate::host::Refused;

/// Pages by number. One that is mapped but absent holds zeros.
pub(super) type Pages = BTreeMap<u32, Arc<Page>>;

static ZERO_PAGE: Page = [0; PAGE_LEN];

pub(super) enum Backing {
    Sparse(Pages),
    /// The second holds the pages that translated code must not touch: a copy of those with no
    /// permissions, and the only one of those that are not exposed. The host can read any other.
    Flat(Flat, Pages),
}

/// The contents and mappings of a [`Memory`] at one moment.
#[derive(Clone)]
pub(crate) struct Snapshot {
    map: PageMap,
    pages: Pages,
}

impl Snapshot {
    /// The bytes that this snapshot holds and does not share with `other`.
    pub fn bytes_apart_from(&self, other: Option<&Self>) -> usize {
        let shared = |(number, page): &(&u32, &Arc<Page>)| {
            other.and_then(|other| other.pages.get(number)).is_some_and(|p| Arc::ptr_eq(p, page))
        };
        let own = self.pages.iter().filter(|entry| !shared(entry)).count();
        own * PAGE_LEN + self.pages.len() * 2 * size_of::<(u32, Arc<Page>)>()
    }
}

impl Memory {
    pub(crate) fn is_flat(&self) -> bool {
        matches!(self.backing, Backing::Flat(..))
    }

    /// While memory is flat, the translator's scratch page and any table of each page's rights.
    pub(crate) fn flat_parts(&self) -> Option<(*mut u8, &[u8])> {
        match &self.backing {
            Backing::Sparse(_) => None,
            Backing::Flat(flat, _) => Some((flat.scratch(), flat.rights())),
        }
    }

    /// How translated code reaches memory, or did when that was last flat.
    pub(crate) fn addressing(&self) -> Addressing {
        self.addressing
    }

    /// How often the host has been asked to change a mapping, since the last call.
    pub(crate) fn take_host_calls(&mut self) -> u64 {
        std::mem::take(&mut self.host_calls)
    }

    /// Moves into a flat reservation.
    pub(crate) fn make_flat(&mut self) -> Result<(), Refused> {
        let Backing::Sparse(pages) = &self.backing else { return Ok(()) };
        let is_used = |page| self.is_exposed(page) && self.map.find(page).is_some();
        let mut flat = Flat::reserve(!(0..LOWEST_ORIGIN_PAGE).any(is_used))?;
        let mut hidden = Pages::new();
        for run in self.map.runs() {
            let exposed = self.exposed_parts(run.pages.clone());
            exposed.iter().try_for_each(|part| flat.protect(part.clone(), Perms::RW))?;
            for (&number, page) in pages.range(run.pages.clone()) {
                if self.is_exposed(number) {
                    // SAFETY: the page lies among those that were just made writable.
                    unsafe { flat.page(number).copy_from_nonoverlapping(Arc::as_ptr(page), 1) };
                }
                if !self.is_exposed(number) || run.perms == Perms::NONE {
                    hidden.insert(number, Arc::clone(page));
                }
            }
            if !run.perms.allows(Perms::W) {
                exposed.into_iter().try_for_each(|part| flat.protect(part, run.perms))?;
            }
        }
        self.addressing = flat.addressing();
        self.set_backing(Backing::Flat(flat, hidden));
        Ok(())
    }

    /// Whether translated code can make an access. It need not wrap addresses, cannot tell the null
    /// guard or a device from the rest of a page, and changes no instruction.
    pub(crate) fn is_directly_accessible(&self, address: u32, len: u32, wanted: Perms) -> bool {
        let ends = [Some(address), address.checked_add(len - 1)];
        ends.iter().all(|end| end.is_some_and(|byte| self.is_exposed(byte / PAGE_SIZE)))
            && self.check_quickly(address, len, wanted).is_ok()
            && (!self.addressing.checks_rights || address.is_multiple_of(len))
            && !(wanted == Perms::W
                && self
                    .writable_code
                    .may_overlap(address.into()..u64::from(address) + u64::from(len)))
    }

    /// Whether the engines may reach a page directly: it has no device, and no part under the null
    /// guard.
    #[inline]
    pub(super) fn is_exposed(&self, page: u32) -> bool {
        page >= self.null_guard.div_ceil(PAGE_SIZE)
            && !self.intercepted.iter().any(|it| it.contains(&page))
    }

    fn exposed_parts(&self, Range { start, end }: Range<u32>) -> Vec<Range<u32>> {
        let (mut parts, mut next) = (Vec::new(), start.max(self.null_guard.div_ceil(PAGE_SIZE)));
        for gap in self.intercepted.iter().chain([&(end..end)]) {
            parts.extend(Some(next..gap.start.min(end)).filter(|part| !part.is_empty()));
            next = next.max(gap.end);
        }
        parts
    }

    /// The address and the contents of the pages within `addresses`, but for some that are all
    /// zeros.
    pub fn used_pages(&self, addresses: Range<u32>) -> Vec<(u32, Arc<Page>)> {
        let pages = addresses.start / PAGE_SIZE..addresses.end.div_ceil(PAGE_SIZE);
        let (Backing::Sparse(held) | Backing::Flat(_, held)) = &self.backing;
        let mut used =
            Vec::from_iter(held.range(pages.clone()).map(|(&number, page)| (number, page.clone())));
        used.extend(self.is_flat().then(|| self.copy_exposed(pages)).into_iter().flatten());
        used.into_iter().map(|(number, page)| (number * PAGE_SIZE, page)).collect()
    }

    /// Whether a change has forced memory out of its flat reservation.
    pub(crate) fn has_abandoned(&self) -> bool {
        self.abandoned.is_some()
    }

    /// Gives back an abandoned reservation, and says whether there was one.
    pub(crate) fn release_abandoned(&mut self) -> bool {
        self.abandoned.take().is_some()
    }

    /// How many bytes a snapshot would have to look through.
    pub(crate) fn snapshot_cost(&self) -> u64 {
        match &self.backing {
            Backing::Sparse(pages) => pages.len() as u64 * u64::from(PAGE_SIZE),
            Backing::Flat(..) => self.mapped_bytes(),
        }
    }

    pub(crate) fn snapshot(&mut self) -> Snapshot {
        self.writes.clear();
        Snapshot { map: self.map.clone(), pages: self.share_pages() }
    }

    pub(crate) fn restore(&mut self, snapshot: &Snapshot) {
        let code = |map: &PageMap| -> Vec<_> {
            map.runs().filter(|run| run.perms.allows(Perms::X)).cloned().collect()
        };
        let runs = code(&self.map);
        let unchanged = runs == code(&snapshot.map)
            && runs.into_iter().flat_map(|run| run.pages).all(|number| {
                let then = snapshot.pages.get(&number).map_or(&ZERO_PAGE, |page| page);
                let now = self.page(number);
                std::ptr::eq(then, now) || then == now
            });
        if !unchanged {
            self.changed_code = 0..1 << 32;
        }
        *self.map_mut() = snapshot.map.clone();
        self.set_backing(Backing::Sparse(snapshot.pages.clone()));
    }

    fn share_pages(&self) -> Pages {
        match &self.backing {
            Backing::Sparse(pages) => pages.clone(),
            Backing::Flat(_, hidden) => {
                let mut pages = hidden.clone();
                pages.extend(self.copy_exposed(0..PAGE_COUNT));
                pages
            }
        }
    }

    /// Copies those of flat memory's `pages` that the host can read, unless they are all zeros.
    fn copy_exposed(&self, pages: Range<u32>) -> impl Iterator<Item = (u32, Arc<Page>)> {
        (self.map.overlapping(pages.clone()).filter(|run| run.perms != Perms::NONE))
            .flat_map(move |run| run.pages.start.max(pages.start)..run.pages.end.min(pages.end))
            .filter(|&number| self.is_exposed(number))
            .map(|number| (number, self.page(number)))
            .filter(|(_, page)| **page != ZERO_PAGE)
            .map(|(number, page)| (number, Arc::new(*page)))
    }

    pub(crate) fn make_sparse(&mut self) {
        if let Backing::Flat(..) = self.backing {
            let sparse = Backing::Sparse(self.share_pages());
            if let Backing::Flat(flat, _) = self.set_backing(sparse) {
                self.abandoned = Some(flat);
            }
        }
    }

    fn set_backing(&mut self, backing: Backing) -> Backing {
        self.reads.clear();
        self.writes.clear();
        std::mem::replace(&mut self.backing, backing)
    }

    pub(super) fn remap(&mut self, pages: Range<u32>, perms: Option<Perms>) {
        if pages.is_empty() {
            return;
        }
        let altered = || self.map.overlapping(pages.clone()).filter(|run| Some(run.perms) != perms);
        if altered().any(|run| run.perms.allows(Perms::X)) {
            self.changed_code = 0..1 << 32;
        }
        if altered().next().is_some() {
            self.reads.remove_all(pages.clone());
            self.writes.remove_all(pages.clone());
        }
        if self.mirror(&pages, perms).is_err() {
            // Pages that are going away may be unreadable by now.
            if perms.is_none_or(|perms| perms == Perms::NONE) {
                self.map_mut().set(pages.clone(), None);
            }
            self.make_sparse();
        }
        if perms.is_none() {
            let (Backing::Sparse(held) | Backing::Flat(_, held)) = &mut self.backing;
            held.extract_if(pages.clone(), |_, _| true).for_each(drop);
        }
        self.map_mut().set(pages, perms);
    }

    /// Gives flat memory's `pages` their new permissions on the host.
    fn mirror(&mut self, pages: &Range<u32>, perms: Option<Perms>) -> Result<(), Refused> {
        if !self.is_flat() {
            return Ok(());
        }
        let copies =
            (perms == Some(Perms::NONE)).then(|| Vec::from_iter(self.copy_exposed(pages.clone())));
        let parts = self.exposed_parts(pages.clone());
        let Backing::Flat(flat, hidden) = &mut self.backing else { return Ok(()) };
        hidden.extend(copies.into_iter().flatten());
        for part in parts {
            self.host_calls += if perms.is_none() { 2 } else { 1 };
            flat.protect(part.clone(), perms.unwrap_or(Perms::NONE))?;
            match perms {
                None => flat.discard(part),
                Some(Perms::NONE) => {}
                Some(_) => hidden.extract_if(part, |_, _| true).for_each(drop),
            }
        }
        Ok(())
    }

    /// The page must be mapped, with some permission.
    pub(crate) fn page(&self, number: u32) -> &Page {
        match &self.backing {
            // SAFETY: such pages of flat memory are readable, and only `&mut self` writes them.
            Backing::Flat(flat, _) if self.is_exposed(number) => unsafe { &*flat.page(number) },
            Backing::Sparse(pages) | Backing::Flat(_, pages) => {
                pages.get(&number).map_or(&ZERO_PAGE, |page| page)
            }
        }
    }

    /// The page must be mapped, and in flat memory writable.
    pub(super) fn page_mut(&mut self, number: u32) -> &mut Page {
        // The page may be about to move, if it is new or shared.
        self.reads.remove(number);
        self.writes.remove(number);
        let is_exposed = self.is_exposed(number);
        match &mut self.backing {
            // SAFETY: the caller checked that the page is writable, and `&mut self` is unique.
            Backing::Flat(flat, _) if is_exposed => unsafe { &mut *flat.page(number) },
            Backing::Sparse(pages) | Backing::Flat(_, pages) => {
                Arc::make_mut(pages.entry(number).or_insert_with(|| Arc::new(ZERO_PAGE)))
            }
        }
    }
}
