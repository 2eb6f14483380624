//! Physical memory protection: sixteen entries, at a granularity of four bytes.

use std::ops::Range;

use rvkit_isa::Address;

use super::trap::{Privilege, Privileged};
use super::{Cpu, Purpose};

const ENTRIES: usize = 16;

const READ: u8 = 1;
const WRITE: u8 = 2;
const EXECUTE: u8 = 4;
const RIGHTS: u8 = READ | WRITE | EXECUTE;
/// How an entry's address is read: off, as the top of a range, or as a naturally aligned block.
const MATCHING: u8 = 3 << 3;
const TOP_OF_RANGE: u8 = 1 << 3;
const FOUR_BYTES: u8 = 2 << 3;
const POWER_OF_TWO: u8 = 3 << 3;
/// A locked entry binds machine mode too, and cannot be changed.
const LOCKED: u8 = 1 << 7;

/// An address register holds bits 55 to 2.
const ADDRESS_MASK: u64 = (1 << 54) - 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pmp {
    configs: [u8; ENTRIES],
    addresses: [u64; ENTRIES],
    /// Whether any access at all can fail, in user mode and in machine mode.
    restricts: [bool; 2],
}

/// As on Spike, the first entry starts by allowing everything, for programs that know nothing of
/// it.
impl Default for Pmp {
    fn default() -> Self {
        let mut pmp =
            Self { configs: [0; ENTRIES], addresses: [0; ENTRIES], restricts: [false; 2] };
        (pmp.configs[0], pmp.addresses[0]) = (POWER_OF_TWO | RIGHTS, ADDRESS_MASK);
        pmp
    }
}

impl Pmp {
    /// Registers past the last entry read as zero.
    pub fn config(&self, entry: usize) -> u8 {
        self.configs.get(entry).copied().unwrap_or(0)
    }

    pub fn address(&self, entry: usize) -> u64 {
        self.addresses.get(entry).copied().unwrap_or(0)
    }

    pub fn set_config(&mut self, entry: usize, config: u8) {
        if entry < ENTRIES && self.config(entry) & LOCKED == 0 {
            let kept = if config & READ == 0 { !WRITE } else { !0 };
            self.configs[entry] = config & kept & (LOCKED | MATCHING | RIGHTS);
            self.summarize();
        }
    }

    pub fn set_address(&mut self, entry: usize, address: u64) {
        let bounds_next = self.config(entry + 1) & (LOCKED | MATCHING) == LOCKED | TOP_OF_RANGE;
        if entry < ENTRIES && self.config(entry) & LOCKED == 0 && !bounds_next {
            self.addresses[entry] = address & ADDRESS_MASK;
            self.summarize();
        }
    }

    /// The first entry that matches any of the bytes decides, and must match them all.
    fn allows(&self, mode: Privilege, bytes: Range<u64>, rights: u8) -> bool {
        let mut entries = (0..ENTRIES).map(|entry| (self.range(entry), self.configs[entry]));
        match entries.find(|(range, _)| range.start.max(bytes.start) < range.end.min(bytes.end)) {
            None => mode == Privilege::Machine,
            Some((range, config)) => {
                let is_exempt = mode == Privilege::Machine && config & LOCKED == 0;
                range.start <= bytes.start
                    && bytes.end <= range.end
                    && (is_exempt || config & rights == rights)
            }
        }
    }

    fn range(&self, entry: usize) -> Range<u64> {
        let address = self.addresses[entry];
        let words = match self.configs[entry] & MATCHING {
            TOP_OF_RANGE => entry.checked_sub(1).map_or(0, |below| self.addresses[below])..address,
            FOUR_BYTES => address..address + 1,
            POWER_OF_TWO => {
                let len = 2 << address.trailing_ones();
                address & !(len - 1)..(address | (len - 1)) + 1
            }
            _ => 0..0,
        };
        4 * words.start..4 * words.end
    }

    fn summarize(&mut self) {
        let is_open = self.allows(Privilege::User, 0..1 << Address::BITS, RIGHTS);
        self.restricts =
            [!is_open, !is_open && self.configs.iter().any(|config| config & LOCKED != 0)];
    }
}

impl Cpu {
    /// Whether protection can refuse anything now. Each instruction is then checked on its own.
    #[inline]
    pub(crate) fn is_restricted(&self) -> bool {
        let restricts = self.privileged.pmp.restricts;
        restricts[0]
            && restricts[usize::from(self.acting_mode(Purpose::Load) == Privilege::Machine)]
    }

    /// Whether protection lets the hart use `size` bytes at `address` for `purpose`.
    pub(crate) fn is_allowed(&self, address: Address, size: u32, purpose: Purpose) -> bool {
        let rights = [EXECUTE, READ, WRITE][purpose as usize];
        let bytes = u64::from(address)..u64::from(address) + u64::from(size);
        self.privileged.pmp.allows(self.acting_mode(purpose), bytes, rights)
    }

    #[inline]
    fn acting_mode(&self, purpose: Purpose) -> Privilege {
        let state = &self.privileged;
        let borrows = purpose != Purpose::Fetch && state.status & Privileged::BORROWS_RIGHTS != 0;
        if borrows { state.previous_mode } else { state.mode }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_entry_that_matches_decides() {
        let mut pmp = Pmp::default();
        pmp.set_address(0, 0x1000 >> 2 | 0x1f);
        pmp.set_config(0, POWER_OF_TWO | READ);
        pmp.set_address(1, 0x2000 >> 2);
        pmp.set_config(1, TOP_OF_RANGE | READ | WRITE | LOCKED);
        let user = |start, rights| pmp.allows(Privilege::User, start..start + 4, rights);
        assert!(user(0x10fc, READ) && !user(0x10fc, WRITE) && user(0x1100, WRITE));
        assert!(!user(0x10fe, READ), "it straddles two entries");
        assert!(!user(0x2000, READ) && pmp.allows(Privilege::Machine, 0x2000..0x2004, WRITE));
        assert!(!pmp.allows(Privilege::Machine, 0x1100..0x1104, EXECUTE), "the entry is locked");
        pmp.set_address(0, 0);
        assert_eq!(pmp.address(0), 0x41f, "it is the bottom of a locked range");
    }
}
