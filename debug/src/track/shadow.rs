//! Tables that are cheap to copy, so that a checkpoint can keep them: a copy shares every page
//! until one side changes it.

use std::ops::{Index, IndexMut, Range};
use std::rc::Rc;

const ENTRIES: usize = 1024;
const PAGE_BYTES: u32 = 4 * ENTRIES as u32;

type Page = [u32; ENTRIES];
type Directory = [Rc<Page>; ENTRIES];

/// A number for each word of the address space, at first zero.
#[derive(Clone)]
pub(super) struct Shadow {
    root: Box<[Rc<Directory>; ENTRIES]>,
}

impl Default for Shadow {
    fn default() -> Self {
        let page = Rc::new([0; ENTRIES]);
        let directory = Rc::new(std::array::from_fn(|_| page.clone()));
        Self { root: Box::new(std::array::from_fn(|_| directory.clone())) }
    }
}

impl Shadow {
    /// The number of the word that holds `address`.
    #[inline(always)]
    pub fn get(&self, address: u32) -> u32 {
        let [directory, page, word] = split(address);
        self.root[directory][page][word]
    }

    /// Most stores leave the number as it was, and then no page is copied.
    #[inline(always)]
    pub fn set(&mut self, address: u32, value: u32) {
        if !self.try_set(address, value) {
            self.copy_and_set(address, value);
        }
    }

    /// The same, unless a page would have to be copied. This makes no call.
    #[inline(always)]
    pub fn try_set(&mut self, address: u32, value: u32) -> bool {
        self.get(address) == value
            || self.unshared_page(address).map(|page| page[split(address)[2]] = value).is_some()
    }

    #[cold]
    #[inline(never)]
    fn copy_and_set(&mut self, address: u32, value: u32) {
        Rc::make_mut(self.page(address))[split(address)[2]] = value;
    }

    /// Sets every word of a range whose ends are multiples of four.
    #[inline(always)]
    pub fn fill(&mut self, range: Range<u32>, value: u32) {
        let words = split(range.start)[2]..split(range.start)[2] + range.len() / 4;
        match self.unshared_page(range.start).and_then(|page| page.get_mut(words)) {
            Some(words) => words.fill(value),
            None => self.fill_pages(range, value),
        }
    }

    #[inline(never)]
    fn fill_pages(&mut self, range: Range<u32>, value: u32) {
        let mut uniform: Option<Rc<Page>> = None;
        let mut start = range.start;
        while start < range.end {
            let bytes = (PAGE_BYTES - start % PAGE_BYTES).min(range.end - start);
            if bytes == PAGE_BYTES {
                *self.page(start) =
                    uniform.get_or_insert_with(|| Rc::new([value; ENTRIES])).clone();
            } else {
                Rc::make_mut(self.page(start))[split(start)[2]..][..bytes as usize / 4].fill(value);
            }
            start += bytes;
        }
    }

    /// The memory that it does not share with `other`.
    pub fn bytes_apart_from(&self, other: &Self) -> usize {
        let directories =
            self.root.iter().zip(&*other.root).filter(|(own, theirs)| !Rc::ptr_eq(own, theirs));
        let pages = directories.flat_map(|(own, theirs)| own.iter().zip(&**theirs));
        let mut apart: Vec<_> = pages
            .filter(|(own, theirs)| !Rc::ptr_eq(own, theirs))
            .map(|(own, _)| Rc::as_ptr(own))
            .collect();
        // A filled range is one page many times over.
        apart.dedup();
        apart.len() * size_of::<Page>()
    }

    #[inline(always)]
    fn unshared_page(&mut self, address: u32) -> Option<&mut Page> {
        let [directory, page, _] = split(address);
        Rc::get_mut(&mut Rc::get_mut(&mut self.root[directory])?[page])
    }

    fn page(&mut self, address: u32) -> &mut Rc<Page> {
        let [directory, page, _] = split(address);
        &mut Rc::make_mut(&mut self.root[directory])[page]
    }
}

#[inline(always)]
fn split(address: u32) -> [usize; 3] {
    [22, 12, 2].map(|shift| (address >> shift) as usize % ENTRIES)
}

const CHUNK: usize = 256;

/// A vector that only grows.
#[derive(Clone)]
pub(super) struct SharedVec<T> {
    chunks: Vec<Rc<[T; CHUNK]>>,
    len: usize,
}

impl<T: Copy> SharedVec<T> {
    pub fn new(first: T) -> Self {
        Self { chunks: vec![Rc::new([first; CHUNK])], len: 1 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns the index of `item`.
    pub fn push(&mut self, item: T) -> usize {
        let index = self.len;
        if index.is_multiple_of(CHUNK) {
            self.chunks.push(Rc::new([item; CHUNK]));
        }
        self[index] = item;
        self.len += 1;
        index
    }

    /// The memory that it does not share with `other`.
    pub fn bytes_apart_from(&self, other: &Self) -> usize {
        let shared =
            self.chunks.iter().zip(&other.chunks).filter(|(own, theirs)| Rc::ptr_eq(own, theirs));
        (self.chunks.len() - shared.count()) * CHUNK * size_of::<T>()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter()).take(self.len)
    }
}

impl<T> Index<usize> for SharedVec<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.chunks[index / CHUNK][index % CHUNK]
    }
}

impl<T: Copy> IndexMut<usize> for SharedVec<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut Rc::make_mut(&mut self.chunks[index / CHUNK])[index % CHUNK]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_keeps_its_values() {
        let mut shadow = Shadow::default();
        shadow.fill(0x3f_eff8..0x40_1008, 7);
        let copy = shadow.clone();
        shadow.set(0x3f_f000, 9);
        assert_eq!(shadow.bytes_apart_from(&copy), 4096);
        let probes = [0x3f_eff4, 0x3f_eff8, 0x3f_f003, 0x40_0000, 0x40_1004, 0x40_1008];
        assert_eq!(probes.map(|address| shadow.get(address)), [0, 7, 9, 7, 7, 0]);
        assert_eq!(probes.map(|address| copy.get(address)), [0, 7, 7, 7, 7, 0]);
    }
}
