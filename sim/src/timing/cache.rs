//! A set-associative cache with least-recently-used replacement. It holds tags, not data.

use super::{CacheShape, HitRate};

#[derive(Clone, Debug)]
pub(super) struct Cache {
    line_shift: u32,
    set_mask: u32,
    ways: usize,
    /// Line numbers, a set after another, each with its most recent line first.
    lines: Vec<u32>,
    pub(super) rate: HitRate,
}

/// No line has this number, as a line is at least four bytes.
const EMPTY: u32 = u32::MAX;

impl Cache {
    pub(super) fn new(shape: CacheShape) -> Cache {
        let lines = shape.bytes() / shape.line_bytes();
        Cache {
            line_shift: shape.line_bytes().ilog2(),
            set_mask: lines / shape.ways() - 1,
            ways: shape.ways() as usize,
            lines: vec![EMPTY; lines as usize],
            rate: HitRate::default(),
        }
    }

    /// Touches every line of `size` bytes at `address`, and counts those that were absent.
    #[inline]
    pub(super) fn misses(&mut self, address: u32, size: u32) -> u32 {
        let last = address.saturating_add(size.max(1) - 1) >> self.line_shift;
        (address >> self.line_shift..last + 1).map(|line| u32::from(!self.touch(line))).sum()
    }

    #[inline]
    fn touch(&mut self, line: u32) -> bool {
        let set = &mut self.lines[(line & self.set_mask) as usize * self.ways..][..self.ways];
        if set[0] == line {
            return self.rate.record(true);
        }
        let found = set.iter().position(|&held| held == line);
        set[..=found.unwrap_or(self.ways - 1)].rotate_right(1);
        set[0] = line;
        self.rate.record(found.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evicts_the_least_recently_used_line_of_a_set() {
        // Two sets of two 16-byte lines: 0, 32 and 64 share a set.
        let mut cache = Cache::new("64/2/16".parse().unwrap());
        let misses = [0, 32, 4, 16, 64, 0, 32].map(|address| cache.misses(address, 4));
        assert_eq!(misses, [1, 1, 0, 1, 1, 0, 1]);
    }

    #[test]
    fn an_access_across_lines_touches_both() {
        let mut cache = Cache::new("64/1/16".parse().unwrap());
        assert_eq!(cache.misses(14, 4), 2);
        assert_eq!(cache.misses(u32::MAX, 4), 1);
    }
}
