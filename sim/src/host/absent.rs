//! The mapping of a host that makes none.

use std::ops::Range;

use super::{Protection, Refused};

pub fn page_size() -> usize {
    1
}

pub enum Mapping {}

impl Mapping {
    pub fn reserve(_len: usize) -> Result<Self, Refused> {
        Err(Refused)
    }

    pub fn reserve_at(_address: usize, _len: usize) -> Result<Self, Refused> {
        Err(Refused)
    }

    pub fn start(&self) -> *mut u8 {
        match *self {}
    }

    pub fn protect(&mut self, _range: Range<usize>, _to: Protection) -> Result<(), Refused> {
        match *self {}
    }

    pub fn discard(&mut self, _range: Range<usize>) {}

    pub fn prefer_huge_pages(&mut self, _range: Range<usize>) {}
}
