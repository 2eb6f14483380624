//! One set-associative cache. It holds tags, not data.

use rvkit_isa::Address;

use super::classify::{Classifier, Miss};
use super::{CacheConfig, CacheReport, Replacement, WritePolicy};

/// A cache's contents and counts.
#[derive(Clone, Debug)]
pub struct Cache {
    config: CacheConfig,
    line_shift: u32,
    set_mask: u32,
    /// A set after another.
    ways: Vec<Way>,
    classifier: Classifier,
    /// The state of a xorshift generator, so that random replacement repeats.
    random: u32,
    report: CacheReport,
    /// The lookups of the last instruction that made any.
    latest: Vec<Lookup>,
    /// For the low bits of a line, the way where such a line was last found.
    recent: Box<[u32; RECENT]>,
}

#[derive(Clone, Copy, Debug)]
struct Way {
    /// The address, without its offset in the line.
    line: u32,
    dirty: bool,
    /// When it was filled, or under LRU last used.
    stamp: u64,
    /// Where the classifier last had this line.
    hint: u32,
}

const RECENT: usize = 256;

/// No line has this number, as a line is at least four bytes.
const EMPTY: u32 = u32::MAX;

/// A line that a cache holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub tag: u32,
    /// Whether it has been written and not yet written back.
    pub dirty: bool,
}

/// One search of a cache for one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lookup {
    /// How many instructions had run before the one that made it.
    pub step: u64,
    pub address: Address,
    pub store: bool,
    /// `None` for a hit.
    pub miss: Option<Miss>,
    /// The way that holds the line now. A store that allocates nothing has none.
    pub way: Option<u32>,
    /// The line that made room.
    pub evicted: Option<Line>,
}

impl Way {
    #[inline(always)]
    fn note_use(&mut self, config: &CacheConfig, now: u64, store: bool) {
        if store && config.write == WritePolicy::Back {
            self.dirty = true;
        }
        if config.replacement == Replacement::Lru {
            self.stamp = now;
        }
    }
}

impl Cache {
    pub(super) fn new(config: CacheConfig) -> Cache {
        let lines = config.bytes / config.line_bytes;
        Cache {
            config,
            line_shift: config.line_bytes.ilog2(),
            set_mask: config.sets() - 1,
            ways: vec![Way { line: EMPTY, dirty: false, stamp: 0, hint: 0 }; lines as usize],
            classifier: Classifier::new(lines),
            random: 0x9e37_79b9,
            report: CacheReport::default(),
            latest: Vec::new(),
            recent: Box::new([0; _]),
        }
    }

    /// The host's memory that a clone takes.
    pub(super) fn host_bytes(&self) -> usize {
        size_of_val(&self.ways[..]) + self.classifier.bytes()
    }

    pub fn config(&self) -> CacheConfig {
        self.config
    }

    pub fn report(&self) -> CacheReport {
        self.report
    }

    /// The lookups of the last instruction that made any.
    pub fn latest(&self) -> &[Lookup] {
        &self.latest
    }

    /// What each way of a set holds.
    pub fn set(&self, index: u32) -> impl Iterator<Item = Option<Line>> {
        self.ways[self.set_range(index)].iter().map(|way| self.line_in(way))
    }

    fn line_in(&self, way: &Way) -> Option<Line> {
        (way.line != EMPTY)
            .then(|| Line { tag: way.line >> self.set_mask.count_ones(), dirty: way.dirty })
    }

    #[inline]
    fn set_range(&self, line: u32) -> std::ops::Range<usize> {
        let first = ((line & self.set_mask) * self.config.ways) as usize;
        first..first + self.config.ways as usize
    }

    #[inline]
    fn find(&self, line: u32) -> Option<usize> {
        self.set_range(line).find(|&index| self.ways[index].line == line)
    }

    /// The first byte in each line that `size` bytes at `address` lie in.
    #[inline]
    pub(super) fn pieces(
        &self,
        address: Address,
        size: u32,
    ) -> impl Iterator<Item = Address> + use<> {
        let shift = self.line_shift;
        let lines = address >> shift..(address.saturating_add(size.max(1) - 1) >> shift) + 1;
        lines.map(move |line| address.max(line << shift))
    }

    /// The first byte of the line with `tag` in the set that `neighbour` belongs to.
    pub(super) fn address_of(&self, tag: u32, neighbour: Address) -> Address {
        (tag << self.set_mask.count_ones() | neighbour >> self.line_shift & self.set_mask)
            << self.line_shift
    }

    /// Looks for the line of `address`, and brings it in if the policy says so.
    #[inline]
    pub(super) fn look_up(&mut self, step: u64, address: Address, store: bool) -> Lookup {
        let line = address >> self.line_shift;
        let mut lookup = Lookup { step, address, store, miss: None, way: None, evicted: None };
        let found = self.find(line);
        self.report.rate.record(found.is_some());
        if let Some(index) = found.or_else(|| self.miss(line, &mut lookup)) {
            let (way, now) = (&mut self.ways[index], self.report.rate.tries);
            way.hint = self.classifier.touch(line, now);
            way.note_use(&self.config, now, store);
            self.recent[line as usize % RECENT] = index as u32;
            lookup.way = Some(index as u32 & (self.config.ways - 1));
        }
        self.remember(lookup);
        lookup
    }

    /// Counts an access if it lies in one line, finds that where it was last, and writes nothing
    /// out. This gives the way. It makes no call, so that it can be part of the interpreter's
    /// handlers.
    #[inline(always)]
    pub(super) fn hit(&mut self, address: Address, size: u32, store: bool) -> Option<u32> {
        let (line, now) = (address >> self.line_shift, self.report.rate.tries + 1);
        let is_plain = address.wrapping_add(size - 1) >> self.line_shift == line
            && (!store || self.config.write == WritePolicy::Back);
        let index = self.recent[line as usize % RECENT];
        let way = self.ways.get_mut(index as usize).filter(|way| is_plain && way.line == line)?;
        self.classifier.touch_again(way.hint, line, now).then(|| {
            way.note_use(&self.config, now, store);
            self.report.rate.record(true);
            index & (self.config.ways - 1)
        })
    }

    /// Counts fetches from the line that was used last, which change no order.
    pub(super) fn add_repeats(&mut self, count: u64) {
        self.report.rate.tries += count;
        self.report.rate.hits += count;
    }

    #[inline]
    pub(super) fn remember(&mut self, lookup: Lookup) {
        if self.latest.last().is_some_and(|last| last.step != lookup.step) {
            self.latest.clear();
        }
        self.latest.push(lookup);
    }

    /// Counts a miss, and gives the way that it fills.
    #[cold]
    fn miss(&mut self, line: u32, lookup: &mut Lookup) -> Option<usize> {
        let kind = self.classifier.classify(line);
        lookup.miss = Some(kind);
        self.report.misses[kind as usize] += 1;
        if lookup.store && !self.config.allocates_on_write {
            return None;
        }
        let set = self.set_range(line);
        let mut victim = set.clone().min_by_key(|&index| self.ways[index].stamp)?;
        if self.config.replacement == Replacement::Random && self.ways[victim].line != EMPTY {
            self.random ^= self.random << 13;
            self.random ^= self.random >> 17;
            self.random ^= self.random << 5;
            victim = set.start + (self.random >> 8) as usize % set.len();
        }
        lookup.evicted = self.line_in(&self.ways[victim]);
        self.ways[victim] = Way { line, dirty: false, stamp: self.report.rate.tries, hint: 0 };
        Some(victim)
    }

    /// Takes a write from the level above. It is no lookup, and brings no line in.
    pub(super) fn absorb(&mut self, address: Address) {
        match self
            .find(address >> self.line_shift)
            .filter(|_| self.config.write == WritePolicy::Back)
        {
            Some(index) => self.ways[index].dirty = true,
            None => self.report.writes_out += 1,
        }
    }

    /// The addresses that `lookup` writes to the level below: an evicted line, and the store
    /// itself.
    #[inline]
    pub(super) fn writes_out(&mut self, lookup: &Lookup) -> [Option<Address>; 2] {
        let written_back = lookup.evicted.filter(|line| line.dirty);
        let passes =
            lookup.store && (self.config.write == WritePolicy::Through || lookup.way.is_none());
        self.report.writes_out += u64::from(written_back.is_some()) + u64::from(passes);
        [
            written_back.map(|it| self.address_of(it.tag, lookup.address)),
            passes.then_some(lookup.address),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter for each access: `.` for a hit, or the initial of cold, full (capacity) or x
    /// (conflict).
    fn outcomes(config: &str, addresses: &[u32], store: bool) -> (String, u64) {
        let mut cache = Cache::new(config.parse().unwrap());
        let letters = addresses.iter().map(|&address| {
            let lookup = cache.look_up(0, address, store);
            cache.writes_out(&lookup);
            lookup.miss.map_or('.', |miss| ['c', 'f', 'x'][miss as usize])
        });
        (letters.collect(), cache.report().writes_out)
    }

    #[test]
    fn replacement_decides_what_is_lost() {
        // Two sets of two 16-byte lines: 0, 32 and 64 share a set.
        let addresses = [0, 32, 4, 64, 0, 32];
        assert_eq!(outcomes("64/2/16", &addresses, false).0, "cc.c.x");
        assert_eq!(outcomes("64/2/16/fifo", &addresses, false).0, "cc.cxx");
    }

    #[test]
    fn a_miss_that_more_ways_would_not_mend_is_of_capacity() {
        assert_eq!(outcomes("32/1/16", &[0, 16, 32, 48, 0, 16], false).0, "ccccff");
    }

    #[test]
    fn the_write_policy_decides_what_goes_out() {
        let addresses = [0, 4, 8, 32, 0];
        assert_eq!(outcomes("32/1/16", &addresses, true), ("c..cx".into(), 2));
        assert_eq!(outcomes("32/1/16/write-through", &addresses, true), ("c..cx".into(), 5));
        assert_eq!(outcomes("32/1/16/no-allocate", &addresses, true), ("ccccc".into(), 5));
    }

    #[test]
    fn an_access_across_lines_has_two_pieces() {
        let cache = Cache::new("64/1/16".parse().unwrap());
        assert_eq!(Vec::from_iter(cache.pieces(14, 4)), [14, 16]);
        assert_eq!(cache.pieces(u32::MAX, 4).count(), 1);
    }
}
