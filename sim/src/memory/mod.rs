//! Guest memory: 4 GiB of addresses, mapped by the page.
//!
//! Memory starts as a sparse set of heap pages, which costs no system call to make and which
//! snapshots share until written. It moves into one flat reservation only when code is hot enough
//! to be translated, and stays sparse if the host refuses one.

#![allow(unsafe_code, reason = "guest accesses go through cached host pointers")]

mod backing;
mod fetched;
mod flat;
mod regions;
#[cfg(test)]
mod tests;
mod tlb;

use std::cell::Cell;
use std::ops::Range;

pub(crate) use backing::Snapshot;
use backing::{Backing, Pages};
pub(crate) use fetched::FetchedCode;
use flat::Flat;
pub(crate) use flat::{Addressing, GUARD_SIZE, SCRATCH_BELOW_BASE};
use regions::PageMap;
pub use regions::{Perms, Region};
use tlb::Tlb;

/// The unit in which memory is mapped and protected, in bytes.
pub const PAGE_SIZE: u32 = 4096;

const PAGE_LEN: usize = PAGE_SIZE as usize;
const PAGE_COUNT: u32 = 1 << 20;

type Page = [u8; PAGE_LEN];

/// An access reached an address that is not mapped, or not for that use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("address {address:#010x} cannot be accessed")]
pub struct BadAddress {
    /// The first byte that could not be accessed.
    pub address: u32,
}

/// A mapping would reach past the end of the address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the mapping does not fit in the address space")]
pub struct OutOfMemory;

/// A guest's memory.
pub struct Memory {
    map: PageMap,
    /// What was found in it last. One access to a device asks several times.
    last_region: Cell<Option<Region>>,
    backing: Backing,
    /// A reservation that memory has had to leave, whose scratch page may still be in use.
    abandoned: Option<Flat>,
    /// That of the last reservation.
    addressing: Addressing,
    /// How often a change has been mirrored on the host, since [`Self::take_host_calls`].
    host_calls: u64,
    /// The addresses below this fault, even if they are mapped. No TLB holds a page with any of
    /// them.
    null_guard: u32,
    /// The pages that hold devices' registers. No TLB holds one of them either.
    intercepted: Vec<Range<u32>>,
    /// Whether the instruction in progress has been shown to the devices, and may go ahead.
    pub(crate) lets_through: bool,
    /// Holds only readable pages of the current backing.
    reads: Tlb,
    /// Holds only writable pages of the current backing that no snapshot shares.
    writes: Tlb,
    writable_code: FetchedCode,
    /// Spans the code that has changed since [`Self::take_changed_code`].
    changed_code: Range<u64>,
    /// What the system call in progress, or the last one, wrote.
    call_writes: Vec<Range<u64>>,
}

impl Default for Memory {
    fn default() -> Self {
        Self::new()
    }
}

impl Memory {
    /// An address space with nothing mapped.
    pub fn new() -> Self {
        Self {
            map: PageMap::default(),
            last_region: Cell::new(None),
            backing: Backing::Sparse(Pages::new()),
            abandoned: None,
            null_guard: 0,
            intercepted: Vec::new(),
            lets_through: false,
            reads: Tlb::new(),
            writes: Tlb::new(),
            writable_code: FetchedCode::default(),
            addressing: Addressing::default(),
            host_calls: 0,
            changed_code: 0..0,
            call_writes: Vec::new(),
        }
    }

    /// Maps the pages that hold `len` bytes from `start`. New pages hold zeros; those that were
    /// mapped already keep their contents and take the new permissions.
    pub fn map(&mut self, start: u32, len: u32, perms: Perms) -> Result<(), OutOfMemory> {
        if u64::from(start) + u64::from(len) > 1 << 32 {
            return Err(OutOfMemory);
        }
        self.remap(pages_of(start, len), Some(perms.normalized()));
        Ok(())
    }

    /// Unmaps the pages that hold `len` bytes from `start`.
    pub fn unmap(&mut self, start: u32, len: u32) {
        self.remap(pages_of(start, len), None);
    }

    /// Makes the addresses below `end` fault, even if they are mapped. It need not be a page's
    /// start.
    pub fn set_null_guard(&mut self, end: u32) {
        self.make_sparse();
        self.reads.clear();
        self.writes.clear();
        self.null_guard = end;
    }

    /// Adds `perms` to the pages that hold `bytes`, and maps those that are not.
    pub(crate) fn grant(&mut self, bytes: Range<u64>, perms: Perms) {
        let (Range { start: mut next, end }, perms) = (pages_holding(bytes), perms.normalized());
        for run in Vec::from_iter(self.map.overlapping(next..end).cloned()) {
            let part = run.pages.start.max(next)..run.pages.end.min(end);
            self.remap(next..part.start, Some(perms));
            next = part.end;
            self.remap(part, Some(run.perms | perms));
        }
        self.remap(next..end, Some(perms));
    }

    /// Keeps the engines from the pages that hold `bytes`, so that devices see each access to them.
    pub(crate) fn intercept(&mut self, bytes: Range<u64>) {
        self.make_sparse();
        self.reads.clear();
        self.writes.clear();
        let pages = pages_holding(bytes);
        if !self.intercepted.contains(&pages) {
            self.intercepted.push(pages);
            self.intercepted.sort_by_key(|pages| pages.start);
        }
    }

    /// Whether an access must be shown to the devices before it is made.
    #[inline]
    pub(crate) fn intercepts(&self, address: u32, len: u32) -> bool {
        let pages = [address, address.wrapping_add(len - 1)].map(|byte| byte / PAGE_SIZE);
        !self.lets_through
            && self.intercepted.iter().any(|range| pages.iter().any(|page| range.contains(page)))
    }

    /// Whether no page that holds `len` bytes from `start` is mapped.
    pub fn is_free(&self, start: u32, len: u32) -> bool {
        self.regions_within(start, len).next().is_none()
    }

    /// The permissions at `address`, if it is mapped.
    pub fn perms_at(&self, address: u32) -> Option<Perms> {
        self.region_at(address).map(|region| region.perms)
    }

    /// The region that holds `address`, if it is mapped.
    pub fn region_at(&self, address: u32) -> Option<Region> {
        if !self.last_region.get().is_some_and(|region| region.contains(address)) {
            self.last_region.set(self.map.find(address / PAGE_SIZE).map(Region::from));
        }
        self.last_region.get()
    }

    fn map_mut(&mut self) -> &mut PageMap {
        self.last_region.set(None);
        &mut self.map
    }

    /// The mapped regions, in ascending order.
    pub fn regions(&self) -> impl Iterator<Item = Region> {
        self.map.runs().map(Region::from)
    }

    /// The regions that share a page with `len` bytes from `start`, in ascending order.
    pub(crate) fn regions_within(
        &self,
        start: u32,
        len: u32,
    ) -> impl DoubleEndedIterator<Item = Region> {
        self.map.overlapping(pages_of(start, len)).map(Region::from)
    }

    /// How many bytes are mapped.
    pub(crate) fn mapped_bytes(&self) -> u64 {
        self.map.mapped() as u64 * u64::from(PAGE_SIZE)
    }

    /// Checks that `len` bytes from `address` allow `wanted`. Addresses wrap at 4 GiB.
    pub fn check(&self, mut address: u32, len: u32, wanted: Perms) -> Result<(), BadAddress> {
        let mut left = u64::from(len);
        while left > 0 {
            let region = self
                .region_at(address)
                .filter(|region| region.perms.allows(wanted) && address >= self.null_guard);
            let end = region.ok_or(BadAddress { address })?.end;
            left = left.saturating_sub(end - u64::from(address));
            address = end as u32;
        }
        Ok(())
    }

    /// Fills `buffer` from `address`.
    #[inline]
    pub fn read(&self, address: u32, buffer: &mut [u8]) -> Result<(), BadAddress> {
        let len = len_of(address, buffer)?;
        if let Some(host) = self.reads.find(address, len.clamp(1, PAGE_SIZE + 1)) {
            // SAFETY: the cache found all of these bytes in one readable page.
            unsafe { host.copy_to_nonoverlapping(buffer.as_mut_ptr(), buffer.len()) };
            return Ok(());
        }
        self.check(address, len, Perms::R)?;
        for (page, within, part) in pieces(address, buffer.len()) {
            buffer[part].copy_from_slice(&self.page(page)[within]);
        }
        Ok(())
    }

    /// Reads `len` bytes from `address`.
    pub fn read_vec(&self, address: u32, len: u32) -> Result<Vec<u8>, BadAddress> {
        self.check(address, len, Perms::R)?;
        let mut bytes = vec![0; len as usize];
        self.read(address, &mut bytes)?;
        Ok(bytes)
    }

    /// Reads a little-endian word.
    pub fn read_u32(&self, address: u32) -> Result<u32, BadAddress> {
        Ok(self.read_uint(address, 4)? as u32)
    }

    /// Reads a little-endian number of one to eight bytes.
    pub fn read_uint(&self, address: u32, len: u32) -> Result<u64, BadAddress> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes[..len as usize])?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// Reads the bits of the instruction at `address`: two bytes if it is compressed, or else four.
    pub fn read_instruction(&self, address: u32) -> Result<u32, BadAddress> {
        let size = rvkit_isa::Inst::size_of(self.read_uint(address, 2)? as u32);
        Ok(self.read_uint(address, size)? as u32)
    }

    /// Reads up to the first NUL, which is left out, or `max` bytes if that comes first.
    pub fn c_string(&self, address: u32, max: u32) -> Result<Vec<u8>, BadAddress> {
        let mut text = Vec::new();
        for (page, within, part) in pieces(address, max as usize) {
            self.check(address.wrapping_add(part.start as u32), 1, Perms::R)?;
            let bytes = &self.page(page)[within];
            let end = bytes.iter().position(|&byte| byte == 0);
            text.extend_from_slice(&bytes[..end.unwrap_or(bytes.len())]);
            if end.is_some() {
                break;
            }
        }
        Ok(text)
    }

    /// Writes `bytes` at `address`, or nothing if any of them is not writable.
    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), BadAddress> {
        self.check(address, len_of(address, bytes)?, Perms::W)?;
        self.copy_in(address, bytes);
        let written = u64::from(address)..u64::from(address) + bytes.len() as u64;
        match self.call_writes.last_mut() {
            Some(last) if last.end == written.start => last.end = written.end,
            _ if written.is_empty() => {}
            _ => self.call_writes.push(written),
        }
        Ok(())
    }

    /// Writes to any mapped memory, read-only or not, as a loader or a debugger does.
    pub fn poke(&mut self, address: u32, bytes: &[u8]) -> Result<(), BadAddress> {
        let len = len_of(address, bytes)?;
        self.check(address, len, Perms::NONE)?;
        if self.check(address, len, Perms::W).is_err() {
            self.make_sparse();
            // No translated code runs while the machine is being edited.
            self.abandoned = None;
            widen(&mut self.changed_code, u64::from(address)..u64::from(address) + u64::from(len));
        }
        self.copy_in(address, bytes);
        Ok(())
    }
}

/// What the engines use.
impl Memory {
    /// A guest load of 1, 2, 4 or 8 bytes, zero-extended, if it is aligned and the cache can serve
    /// it.
    #[inline(always)]
    pub(crate) fn load_cached(&self, address: u32, len: u32) -> Option<u64> {
        let host = self.reads.find_aligned(address, len)?;
        // SAFETY: the cache found all `len` bytes in one readable page.
        Some(unsafe {
            match len {
                1 => host.read().into(),
                2 => u16::from_le_bytes(host.cast::<[u8; 2]>().read()).into(),
                4 => u32::from_le_bytes(host.cast::<[u8; 4]>().read()).into(),
                _ => u64::from_le_bytes(host.cast::<[u8; 8]>().read()),
            }
        })
    }

    /// A guest store of 1, 2, 4 or 8 bytes. Returns whether it is aligned and the cache served it.
    #[inline(always)]
    pub(crate) fn store_cached(&mut self, address: u32, len: u32, value: u64) -> bool {
        let Some(host) = self.writes.find_aligned(address, len) else { return false };
        // SAFETY: the cache found all `len` bytes in one writable page that is ours alone.
        unsafe {
            match len {
                1 => host.write(value as u8),
                2 => host.cast::<[u8; 2]>().write((value as u16).to_le_bytes()),
                4 => host.cast::<[u8; 4]>().write((value as u32).to_le_bytes()),
                _ => host.cast::<[u8; 8]>().write(value.to_le_bytes()),
            }
        }
        true
    }

    /// Like [`Self::check`] for a read or a write, but asks the cache first.
    #[inline(always)]
    pub(crate) fn check_quickly(
        &self,
        address: u32,
        len: u32,
        wanted: Perms,
    ) -> Result<(), BadAddress> {
        let cache = if wanted.allows(Perms::W) { &self.writes } else { &self.reads };
        match cache.find(address, len.clamp(1, PAGE_SIZE + 1)) {
            Some(_) => Ok(()),
            None => self.check(address, len, wanted),
        }
    }

    /// A guest load of one to eight bytes, zero-extended.
    #[cold]
    pub(crate) fn load(&mut self, address: u32, len: u32) -> Result<u64, BadAddress> {
        let value = self.read_uint(address, len)?;
        let page = address / PAGE_SIZE;
        if self.is_exposed(page) {
            let host = std::ptr::from_ref(self.page(page)).cast_mut();
            self.reads.insert(page, host);
        }
        Ok(value)
    }

    /// Makes the next reads near `address` quick. Translated code fills no cache.
    #[inline]
    pub(crate) fn cache_page(&mut self, address: u32) {
        if self.reads.find(address, 1).is_none() {
            _ = self.load(address, 1);
        }
    }

    /// A guest store of one to eight bytes.
    #[cold]
    pub(crate) fn store(&mut self, address: u32, len: u32, value: u64) -> Result<(), BadAddress> {
        self.check(address, len, Perms::W)?;
        self.copy_in(address, &value.to_le_bytes()[..len as usize]);
        let page = address / PAGE_SIZE;
        if self.is_exposed(page) && !self.writable_code.is_in_page(page) {
            let host = std::ptr::from_mut(self.page_mut(page));
            self.writes.insert(page, host);
            self.reads.insert(page, host);
        }
        Ok(())
    }

    /// Reads an instruction, and from now on watches it for changes. `size_of` gives its length
    /// from its first two bytes.
    pub(crate) fn fetch(
        &mut self,
        address: u32,
        size_of: impl Fn(u32) -> u32,
    ) -> Result<u32, BadAddress> {
        let low = self.fetch_half(address)?;
        Ok(if size_of(low) == 2 {
            low
        } else {
            low | self.fetch_half(address.wrapping_add(2))? << 16
        })
    }

    fn fetch_half(&mut self, address: u32) -> Result<u32, BadAddress> {
        let perms = self.perms_at(address).filter(|perms| perms.allows(Perms::X));
        if perms.ok_or(BadAddress { address })?.allows(Perms::W) {
            self.writable_code.add(address, 2);
            self.writes.remove(address / PAGE_SIZE);
        }
        Ok(self.load_cached(address, 2).map_or_else(|| self.load(address, 2), Ok)? as u32)
    }

    pub(crate) fn writable_code(&self) -> &FetchedCode {
        &self.writable_code
    }

    #[inline]
    pub(crate) fn code_has_changed(&self) -> bool {
        !self.changed_code.is_empty()
    }

    /// A span of the fetched instructions that were overwritten or unmapped since the last call.
    pub(crate) fn take_changed_code(&mut self) -> Range<u64> {
        std::mem::take(&mut self.changed_code)
    }

    pub(crate) fn begin_call(&mut self) {
        self.call_writes.clear();
    }

    pub(crate) fn call_writes(&self) -> &[Range<u64>] {
        &self.call_writes
    }

    /// The pages must be mapped, and in flat memory writable.
    fn copy_in(&mut self, address: u32, bytes: &[u8]) {
        for (page, within, part) in pieces(address, bytes.len()) {
            let start = u64::from(page * PAGE_SIZE) + within.start as u64;
            let written = start..start + part.len() as u64;
            if self.writable_code.may_overlap(written.clone()) {
                widen(&mut self.changed_code, written);
            }
            self.page_mut(page)[within].copy_from_slice(&bytes[part]);
        }
    }
}

/// The pages that hold `len` bytes from `start`, as far as the address space goes.
fn pages_of(start: u32, len: u32) -> Range<u32> {
    pages_holding(u64::from(start)..u64::from(start) + u64::from(len))
}

fn pages_holding(bytes: Range<u64>) -> Range<u32> {
    let (first, end) = (bytes.start / u64::from(PAGE_SIZE), bytes.end.div_ceil(PAGE_SIZE.into()));
    let end = if bytes.is_empty() { first } else { end.min(PAGE_COUNT.into()) };
    first as u32..end as u32
}

fn len_of(address: u32, bytes: &[u8]) -> Result<u32, BadAddress> {
    u32::try_from(bytes.len()).map_err(|_| BadAddress { address })
}

/// Splits `len` bytes from `address` by page: its number, the bytes within it, and their place
/// among the `len`.
fn pieces(address: u32, len: usize) -> impl Iterator<Item = (u32, Range<usize>, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = address.wrapping_add(done as u32);
        let offset = at as usize % PAGE_LEN;
        let count = (PAGE_LEN - offset).min(len - done);
        done += count;
        (count > 0).then(|| (at / PAGE_SIZE, offset..offset + count, done - count..done))
    })
}

fn widen(span: &mut Range<u64>, more: Range<u64>) {
    *span = if span.is_empty() { more } else { span.start.min(more.start)..span.end.max(more.end) };
}
