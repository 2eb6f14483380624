//! A machine's translated code, and the ways to find it.

use std::ops::Range;

use rustc_hash::FxHashMap;
use rvkit_isa::{Address, Xlen};

use super::Native;
use super::emit::{self, Emitter, Link, Piece, Stubs, Surroundings};
use super::region::Region;
use super::scratch::Helpers;
use crate::host::{self, HostCode, Mapping, Protection, Refused};

/// Every host's direct jumps reach across twice this.
const HALF_SIZE: usize = 64 << 20;
const FUNCTION_ALIGNMENT: usize = 32;

/// For each even guest address, how far its translation lies beyond the `resume` stub. So a cell
/// that was never written leads to the stub, and takes no memory.
pub struct Table {
    mapping: Mapping,
    resume: HostCode,
}

impl Table {
    /// A guest address times this is the offset of its cell.
    pub const SCALE: u32 = 2;

    fn new(resume: HostCode) -> Result<Self, Refused> {
        let len = usize::try_from(u64::from(Self::SCALE) << 32).map_err(|_| Refused)?;
        let mut mapping = Mapping::reserve(len)?;
        mapping.protect(0..len, Protection::ReadWrite)?;
        Ok(Self { mapping, resume })
    }

    pub fn address(&self) -> usize {
        self.mapping.start().expose_provenance()
    }

    /// The translation of the code at `pc`.
    pub fn get(&self, pc: Address) -> Option<HostCode> {
        // SAFETY: every cell lies in the mapping, which is readable.
        let distance = unsafe { self.cell(pc).read() } as usize;
        (distance != 0 && pc.is_multiple_of(2))
            .then(|| HostCode::at(self.resume.address() + distance))
    }

    fn set(&mut self, pc: Address, code: HostCode) {
        // SAFETY: every cell lies in the mapping, which is writable.
        unsafe { self.cell(pc).write((code.address() - self.resume.address()) as u32) }
    }

    fn cell(&self, pc: Address) -> *mut u32 {
        self.mapping.start().wrapping_add((pc & !1) as usize * Self::SCALE as usize).cast()
    }
}

/// Executable memory. No page of it is ever writable and executable at once.
///
/// The bodies of functions go in the first half and their rare paths in the second, so that what
/// runs lies close together in the processor's caches.
struct Arena {
    mapping: Mapping,
    /// The host address at which each half's code ends.
    ends: [usize; 2],
}

impl Arena {
    fn new() -> Result<Self, Refused> {
        let mapping = Mapping::reserve(2 * HALF_SIZE)?;
        let start = mapping.start().expose_provenance();
        Ok(Self { mapping, ends: [start, start + HALF_SIZE] })
    }

    fn start(&self) -> usize {
        self.mapping.start().addr()
    }

    /// The bytes that are used in the fuller half.
    fn used(&self) -> usize {
        (self.ends[0] - self.start()).max(self.ends[1] - self.start() - HALF_SIZE)
    }

    /// Where the next function's pieces go.
    fn origins(&self) -> [usize; 2] {
        self.ends.map(|end| end.next_multiple_of(FUNCTION_ALIGNMENT))
    }

    /// Adds code at [`Self::origins`], and points `links` to it.
    fn add(&mut self, pieces: &[Piece], links: &[Link]) -> Result<HostCode, Refused> {
        let entry = pieces[0].origin;
        let patches: Vec<_> =
            links.iter().map(|&(kind, start)| Native::relink(kind, start, entry)).collect();
        for (half, Piece { origin, bytes }) in pieces.iter().enumerate() {
            let start = self.start();
            let patches = patches.iter().filter(|(at, _)| (at - start) / HALF_SIZE == half);
            let patches = patches.map(|(at, bytes)| (*at, &bytes[..]));
            let end = origin + bytes.len();
            if bytes.is_empty() && patches.clone().next().is_none() {
                continue;
            }
            if end > start + (half + 1) * HALF_SIZE {
                return Err(Refused);
            }
            self.write([(*origin, &bytes[..])].into_iter().chain(patches), end)?;
            self.ends[half] = end;
        }
        Ok(HostCode::at(entry))
    }

    /// Writes bytes at host addresses, in order, all before `end`.
    fn write<'a>(
        &mut self,
        writes: impl Iterator<Item = (usize, &'a [u8])> + Clone,
        end: usize,
    ) -> Result<(), Refused> {
        let page_size = host::page_size();
        let lowest = writes.clone().fold(end, |lowest, (at, _)| lowest.min(at)) - self.start();
        let pages =
            lowest / page_size * page_size..(end - self.start()).next_multiple_of(page_size);
        self.mapping.protect(pages.clone(), Protection::ReadWrite)?;
        for (at, bytes) in writes {
            assert!(at + bytes.len() <= end);
            let to = self.mapping.start().with_addr(at);
            // SAFETY: the bytes lie in the pages that were just made writable.
            unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            // SAFETY: they have just been written.
            host::processor::flush_instructions(unsafe {
                std::slice::from_raw_parts(to, bytes.len())
            });
        }
        // These pages may hold functions that are waiting for a call to return.
        let protected = self.mapping.protect(pages, Protection::ReadExecute);
        assert!(
            protected.is_ok() || self.used() == 0,
            "pages that were executable can be so again"
        );
        protected
    }
}

pub(super) struct Cache {
    arena: Arena,
    table: Table,
    stubs: Stubs,
    /// Where the stubs end in the arena.
    stubs_ends: [usize; 2],
    /// For each guest address, the direct jumps and calls to it.
    links: FxHashMap<Address, Vec<Link>>,
    count_error: u32,
}

impl Cache {
    pub fn new(xlen: Xlen, helpers: Helpers) -> Result<Self, Refused> {
        if !Native::is_supported() {
            return Err(Refused);
        }
        let mut arena = Arena::new()?;
        let (pieces, stubs) = Native::stubs(arena.origins(), xlen, helpers);
        arena.add(&pieces, &[])?;
        let table = Table::new(stubs.resume)?;
        host::catch_faults();
        Ok(Self {
            stubs_ends: arena.ends,
            arena,
            table,
            stubs,
            links: FxHashMap::default(),
            count_error: 0,
        })
    }

    pub fn stubs(&self) -> Stubs {
        self.stubs
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The host addresses that hold generated code.
    pub fn arena(&self) -> Range<usize> {
        self.arena.start()..self.arena.start() + 2 * HALF_SIZE
    }

    /// How far the fuel may be from the truth when translated code faults.
    pub fn count_error(&self) -> u32 {
        self.count_error
    }

    /// Whether it is time to start afresh.
    pub fn is_full(&self) -> bool {
        self.arena.used() > HALF_SIZE / 2
    }

    /// The translation of the code at `pc`.
    pub fn find(&self, pc: Address) -> Option<HostCode> {
        self.table.get(pc)
    }

    /// Compiles `region`, and directs all later arrivals at its entry to it.
    pub fn install(&mut self, mut region: Region) -> Result<HostCode, Refused> {
        let surroundings = Surroundings {
            origins: self.arena.origins(),
            xlen: region.assumptions.xlen,
            stubs: self.stubs,
            is_at_origin: region.assumptions.addressing.is_at_origin,
        };
        let function =
            emit::compile::<Native>(&mut region, surroundings, &self.table).ok_or(Refused)?;
        self.count_error = self.count_error.max(function.count_error);
        for (target, link) in function.links {
            self.links.entry(target).or_default().push(link);
        }
        let links = self.links.get(&region.entry).map_or(&[][..], Vec::as_slice);
        let code = self.arena.add(&function.pieces, links)?;
        self.table.set(region.entry, code);
        Ok(code)
    }

    /// Drops every translation. None may be running.
    pub fn clear(&mut self) {
        self.table.mapping.discard(0..(Table::SCALE as usize) << 32);
        self.arena.ends = self.stubs_ends;
        self.links.clear();
    }
}
