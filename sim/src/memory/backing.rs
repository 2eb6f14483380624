//! Where the bytes of guest memory lie, sparse or flat, and snapshots of them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::flat::Flat;
use super::mapping::Refused;
use super::regions::PageMap;
use super::{Memory, PAGE_COUNT, PAGE_LEN, PAGE_SIZE, Page, Perms};

/// Pages by number. One that is mapped but absent holds zeros.
pub(super) type Pages = BTreeMap<u32, Arc<Page>>;

static ZERO_PAGE: Page = [0; PAGE_LEN];

pub(super) enum Backing {
    Sparse(Pages),
    /// Every page that is mapped here is readable by the host.
    Flat(Flat),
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
    /// The host address of guest address 0, while memory is flat.
    pub(crate) fn flat_base(&self) -> Option<*mut u8> {
        match &self.backing {
            Backing::Sparse(_) => None,
            Backing::Flat(flat) => Some(flat.base()),
        }
    }

    /// Moves into a flat reservation.
    pub(crate) fn make_flat(&mut self) -> Result<(), Refused> {
        let Backing::Sparse(pages) = &self.backing else { return Ok(()) };
        let mut flat = Flat::reserve()?;
        for run in self.map.runs() {
            if !suits_flat(&run.pages, run.perms) {
                return Err(Refused);
            }
            flat.protect(run.pages.clone(), Perms::RW)?;
            for (&number, page) in pages.range(run.pages.clone()) {
                // SAFETY: the page lies in the run that was just made writable.
                unsafe { flat.page(number).copy_from_nonoverlapping(Arc::as_ptr(page), 1) };
            }
            if !run.perms.allows(Perms::W) {
                flat.protect(run.pages.clone(), run.perms)?;
            }
        }
        self.set_backing(Backing::Flat(flat));
        Ok(())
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
            Backing::Flat(_) => self.mapped_bytes(),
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
        self.map = snapshot.map.clone();
        self.set_backing(Backing::Sparse(snapshot.pages.clone()));
    }

    fn share_pages(&self) -> Pages {
        match &self.backing {
            Backing::Sparse(pages) => pages.clone(),
            Backing::Flat(_) => (self.map.runs().flat_map(|run| run.pages.clone()))
                .map(|number| (number, self.page(number)))
                .filter(|(_, page)| **page != ZERO_PAGE)
                .map(|(number, page)| (number, Arc::new(*page)))
                .collect(),
        }
    }

    pub(super) fn make_sparse(&mut self) {
        if let Backing::Flat(_) = self.backing {
            let sparse = Backing::Sparse(self.share_pages());
            if let Backing::Flat(flat) = self.set_backing(sparse) {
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
            self.reads.clear();
            self.writes.clear();
        }
        if let Backing::Flat(flat) = &mut self.backing {
            let mirrored = perms.is_none_or(|perms| suits_flat(&pages, perms))
                && flat.protect(pages.clone(), perms.unwrap_or(Perms::NONE)).is_ok();
            if !mirrored {
                // Pages that are going away may be unreadable by now.
                if perms.is_none() {
                    self.map.set(pages.clone(), None);
                }
                self.make_sparse();
            }
        }
        match &mut self.backing {
            _ if perms.is_some() => {}
            Backing::Sparse(held) => held.extract_if(pages.clone(), |_, _| true).for_each(drop),
            Backing::Flat(flat) => flat.discard(pages.clone()),
        }
        self.map.set(pages, perms);
    }

    /// The page must be mapped.
    pub(crate) fn page(&self, number: u32) -> &Page {
        match &self.backing {
            Backing::Sparse(pages) => pages.get(&number).map_or(&ZERO_PAGE, |page| page),
            // SAFETY: mapped pages of flat memory are readable, and only `&mut self` writes them.
            Backing::Flat(flat) => unsafe { &*flat.page(number) },
        }
    }

    /// The page must be mapped, and in flat memory writable.
    pub(super) fn page_mut(&mut self, number: u32) -> &mut Page {
        // The page may be about to move, if it is new or shared.
        self.reads.remove(number);
        self.writes.remove(number);
        match &mut self.backing {
            Backing::Sparse(pages) => {
                Arc::make_mut(pages.entry(number).or_insert_with(|| Arc::new(ZERO_PAGE)))
            }
            // SAFETY: the caller checked that the page is writable, and `&mut self` is unique.
            Backing::Flat(flat) => unsafe { &mut *flat.page(number) },
        }
    }
}

/// Flat memory leaves both end pages unmapped, because translated code does not wrap addresses,
/// and it has no way to hold a page that the host may not read.
fn suits_flat(pages: &Range<u32>, perms: Perms) -> bool {
    pages.start > 0 && pages.end < PAGE_COUNT && perms != Perms::NONE
}
