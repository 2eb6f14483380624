//! The caches together: one for instructions and one for data, over a shared second level.

use rvkit_isa::{Address, named_enum};

use super::{Cache, Config, Lookup};

named_enum! {
    /// One of the caches.
    pub enum Level {
        Instruction = "icache",
        Data = "dcache",
        Second = "l2",
    }
}

#[derive(Clone, Debug)]
pub(super) struct Hierarchy {
    /// By [`Level`].
    caches: [Option<Cache>; 3],
    second_level_latency: u32,
    memory_latency: u32,
}

impl Hierarchy {
    pub fn new(config: &Config) -> Self {
        let caches = [config.instruction_cache, config.data_cache, config.second_level];
        Self {
            caches: caches.map(|cache| cache.map(Cache::new)),
            second_level_latency: config.second_level_latency,
            memory_latency: config.miss_penalty,
        }
    }

    pub fn get(&self, level: Level) -> Option<&Cache> {
        self.caches[level as usize].as_ref()
    }

    pub fn get_mut(&mut self, level: Level) -> Option<&mut Cache> {
        self.caches[level as usize].as_mut()
    }

    /// Uses `size` bytes at `address` through the cache at `level`, and gives the cycles lost.
    #[inline(always)]
    pub fn access<const IN_DETAIL: bool>(
        &mut self,
        level: Level,
        step: u64,
        address: Address,
        size: u32,
        store: bool,
    ) -> u32 {
        let Some(cache) = &mut self.caches[level as usize] else { return 0 };
        let Some(way) = cache.hit(address, size, store) else {
            return self.look_up(level, step, address, size, store);
        };
        if IN_DETAIL {
            cache.remember(Lookup {
                step,
                address,
                store,
                miss: None,
                way: Some(way),
                evicted: None,
            });
        }
        0
    }

    #[cold]
    #[inline(never)]
    fn look_up(
        &mut self,
        level: Level,
        step: u64,
        address: Address,
        size: u32,
        store: bool,
    ) -> u32 {
        let [first @ .., second] = &mut self.caches;
        let Some(cache) = &mut first[level as usize] else { return 0 };
        let mut cycles = 0;
        for address in cache.pieces(address, size) {
            let lookup = cache.look_up(step, address, store);
            if lookup.miss.is_some() || store {
                let latencies = (self.second_level_latency, self.memory_latency);
                cycles += go_below(cache, second.as_mut(), &lookup, latencies);
            }
        }
        cycles
    }
}

/// Passes down what `lookup` writes, which a buffer makes free, and fetches the line that it lacks.
fn go_below(
    cache: &mut Cache,
    mut second: Option<&mut Cache>,
    lookup: &Lookup,
    (second_latency, memory_latency): (u32, u32),
) -> u32 {
    for address in cache.writes_out(lookup).into_iter().flatten() {
        second.iter_mut().for_each(|second| second.absorb(address));
    }
    if lookup.miss.is_none() || lookup.way.is_none() {
        return 0;
    }
    let Some(second) = second else { return memory_latency };
    let line_bytes = cache.config().line_bytes;
    let fetches = second.pieces(lookup.address & !(line_bytes - 1), line_bytes).map(|address| {
        let below = second.look_up(lookup.step, address, false);
        second.writes_out(&below);
        second_latency + below.miss.map_or(0, |_| memory_latency)
    });
    fetches.max().unwrap_or(0)
}
