//! Every lookup in the caches, a line each.

use std::fmt::Write;

use rvkit_isa::Address;
use rvkit_sim::timing::{Level, Timing};

/// A log in CSV, whose fields are all numbers and fixed words.
pub struct CacheLog(String);

impl Default for CacheLog {
    fn default() -> Self {
        Self(format!("{}\n", Self::HEADING))
    }
}

impl CacheLog {
    /// Its first line.
    pub const HEADING: &str = "step,pc,cache,access,address,tag,set,offset,way,result,evicted";

    /// Adds the lookups of the instruction at `pc`, which `timing` has just seen.
    pub fn record(&mut self, pc: Address, timing: &Timing) {
        for &level in Level::ALL {
            let Some(config) = timing.cache(level).map(|cache| cache.config()) else { continue };
            for lookup in timing.lookups(level) {
                let (step, address) = (lookup.step, lookup.address);
                let [tag, set, offset] = config.split(address);
                let access = if lookup.store { "write" } else { "read" };
                let way = lookup.way.map(|way| way.to_string()).unwrap_or_default();
                let result = lookup.miss.map_or("hit", |miss| miss.name());
                let evicted =
                    lookup.evicted.map(|line| format!("{:#x}", line.tag)).unwrap_or_default();
                writeln!(
                    self.0,
                    "{step},{pc:#x},{level},{access},{address:#x},{tag:#x},{set},{offset},{way},{result},{evicted}"
                )
                .expect("a string takes any text");
            }
        }
    }

    /// The whole log.
    pub fn into_text(self) -> String {
        self.0
    }
}
