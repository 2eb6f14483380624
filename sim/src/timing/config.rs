//! The timing model's parameters, and their text form.

use std::ops::RangeInclusive;
use std::str::FromStr;

use rvkit_isa::{Address, Latencies, named_enum};

use super::Prediction;

/// The machine that is timed.
///
/// It parses from settings such as `load=3,predictor=gshare,dcache=4K/2/32,icache=perfect`; the
/// rest keep their defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    pub latencies: Latencies,
    /// Without forwarding, a result can be used once it has been written back.
    pub forwarding: bool,
    pub prediction: Prediction,
    /// The size of the predictor's tables, a power of two.
    pub predictor_entries: u32,
    /// Cycles lost to a wrong guess.
    pub mispredict_penalty: u32,
    /// `None` for a cache that always hits.
    pub instruction_cache: Option<CacheConfig>,
    pub data_cache: Option<CacheConfig>,
    /// A cache beneath those two, if there is one.
    pub second_level: Option<CacheConfig>,
    /// Cycles to search it.
    pub second_level_latency: u32,
    /// Cycles to fetch a line from memory.
    pub miss_penalty: u32,
    /// Elements that a vector instruction handles in a cycle.
    pub lanes: u32,
}

/// A cache's geometry and policies. It parses from `BYTES/WAYS/LINE`, then any policies, as in
/// `16K/4/64` or `64/2/8/fifo/write-through`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheConfig {
    /// A power of two, as are the next two.
    pub bytes: u32,
    pub ways: u32,
    pub line_bytes: u32,
    pub replacement: Replacement,
    pub write: WritePolicy,
    /// Whether a store that misses brings its line in.
    pub allocates_on_write: bool,
}

named_enum! {
    /// Which line of a full set makes room.
    pub enum Replacement {
        Lru = "lru",
        Fifo = "fifo",
        /// The same choices in every run.
        Random = "random",
    }
}

named_enum! {
    /// When a store reaches the level below.
    pub enum WritePolicy {
        /// When its line is evicted.
        Back = "write-back",
        /// At once.
        Through = "write-through",
    }
}

/// Why a setting was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

const SETTINGS: &str = "textbook, load, multiply, divide, float, float-divide, forwarding, predictor, \
    entries, mispredict, icache, dcache, l2, l2-latency, miss, lanes";
const MAX_CYCLES: u32 = 10_000;
const MAX_CACHE_BYTES: u32 = 16 << 20;

impl Default for Config {
    fn default() -> Config {
        let cache = Some(CacheConfig::new(16 << 10, 4, 64));
        Config {
            latencies: Latencies::DEFAULT,
            forwarding: true,
            prediction: Prediction::Bimodal,
            predictor_entries: 512,
            mispredict_penalty: 2,
            instruction_cache: cache,
            data_cache: cache,
            second_level: None,
            second_level_latency: 6,
            miss_penalty: 20,
            lanes: 4,
        }
    }
}

impl FromStr for Config {
    type Err = ConfigError;

    fn from_str(settings: &str) -> Result<Config, ConfigError> {
        let mut config = Config::default();
        for setting in settings.split(',').filter(|setting| !setting.is_empty()) {
            let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
            config.set(key, value).map_err(|error| ConfigError(format!("`{setting}`: {error}")))?;
        }
        Ok(config)
    }
}

impl Config {
    fn set(&mut self, key: &str, value: &str) -> Result<(), ConfigError> {
        let cache = || (value != "perfect").then(|| value.parse()).transpose();
        match (key, value) {
            ("textbook", "") => {
                (self.instruction_cache, self.data_cache) = (None, None);
                self.prediction = Prediction::NotTaken;
            }
            ("float", _) => self.latencies.float = number(value, 1..=MAX_CYCLES)?,
            ("float-divide", _) => self.latencies.float_divide = number(value, 1..=MAX_CYCLES)?,
            ("load", _) => self.latencies.load = number(value, 1..=MAX_CYCLES)?,
            ("multiply", _) => self.latencies.multiply = number(value, 1..=MAX_CYCLES)?,
            ("divide", _) => self.latencies.divide = number(value, 1..=MAX_CYCLES)?,
            ("forwarding", "on" | "off") => self.forwarding = value == "on",
            ("forwarding", _) => return Err(ConfigError("expected on or off".into())),
            ("predictor", _) => {
                self.prediction = value.parse().map_err(|error| ConfigError(format!("{error}")))?;
            }
            ("entries", _) => self.predictor_entries = power_of_two(value, 1..=1 << 20)?,
            ("mispredict", _) => self.mispredict_penalty = number(value, 0..=MAX_CYCLES)?,
            ("icache", _) => self.instruction_cache = cache()?,
            ("dcache", _) => self.data_cache = cache()?,
            ("l2", _) => {
                self.second_level = (value != "none").then(|| value.parse()).transpose()?
            }
            ("l2-latency", _) => self.second_level_latency = number(value, 0..=MAX_CYCLES)?,
            ("miss", _) => self.miss_penalty = number(value, 0..=MAX_CYCLES)?,
            ("lanes", _) => self.lanes = number(value, 1..=1 << 16)?,
            _ => return Err(ConfigError(format!("the settings are {SETTINGS}"))),
        }
        Ok(())
    }
}

impl CacheConfig {
    fn new(bytes: u32, ways: u32, line_bytes: u32) -> CacheConfig {
        let (replacement, write) = (Replacement::Lru, WritePolicy::Back);
        CacheConfig { bytes, ways, line_bytes, replacement, write, allocates_on_write: true }
    }

    pub fn sets(self) -> u32 {
        self.bytes / self.line_bytes / self.ways
    }

    /// The widths in bits of an address's tag, index and offset.
    pub fn field_bits(self) -> [u32; 3] {
        let (index, offset) = (self.sets().ilog2(), self.line_bytes.ilog2());
        [Address::BITS - index - offset, index, offset]
    }

    /// The tag, index and offset of `address`.
    pub fn split(self, address: Address) -> [u32; 3] {
        let line = address / self.line_bytes;
        [line / self.sets(), line % self.sets(), address % self.line_bytes]
    }
}

impl FromStr for CacheConfig {
    type Err = ConfigError;

    fn from_str(text: &str) -> Result<CacheConfig, ConfigError> {
        let [bytes, ways, line_bytes, ref policies @ ..] = text.split('/').collect::<Vec<_>>()[..]
        else {
            return Err(ConfigError("expected perfect, or BYTES/WAYS/LINE as in 16K/4/64".into()));
        };
        let bytes = power_of_two(bytes, 4..=MAX_CACHE_BYTES)?;
        let line_bytes = power_of_two(line_bytes, 4..=bytes)?;
        let lines = bytes / line_bytes;
        let ways = if ways == "full" { lines } else { power_of_two(ways, 1..=lines)? };
        let mut config = CacheConfig::new(bytes, ways, line_bytes);
        for &policy in policies {
            match (policy.parse(), policy.parse(), policy) {
                (Ok(replacement), ..) => config.replacement = replacement,
                (_, Ok(write), _) => config.write = write,
                (.., "allocate" | "no-allocate") => {
                    config.allocates_on_write = policy == "allocate"
                }
                _ => {
                    let known = [Replacement::NAMES, WritePolicy::NAMES].concat().join(", ");
                    return Err(ConfigError(format!(
                        "the policies are {known}, allocate and no-allocate"
                    )));
                }
            }
        }
        Ok(config)
    }
}

/// A number, with `K` for 1,024.
fn number(text: &str, range: RangeInclusive<u32>) -> Result<u32, ConfigError> {
    let (digits, unit) = text.strip_suffix(['K', 'k']).map_or((text, 1), |digits| (digits, 1024));
    let value = digits.parse::<u32>().ok().and_then(|count| count.checked_mul(unit));
    value.filter(|value| range.contains(value)).ok_or_else(|| {
        ConfigError(format!("expected a number from {} to {}", range.start(), range.end()))
    })
}

fn power_of_two(text: &str, range: RangeInclusive<u32>) -> Result<u32, ConfigError> {
    let value = number(text, range)?;
    let error = || ConfigError(format!("{value} is not a power of two"));
    value.is_power_of_two().then_some(value).ok_or_else(error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_name_the_setting_and_the_cause() {
        for (settings, message) in [
            ("load=0", "`load=0`: expected a number from 1 to 10000"),
            ("dcache=3K/1/64", "`dcache=3K/1/64`: 3072 is not a power of two"),
            ("icache=64/2/64", "`icache=64/2/64`: expected a number from 1 to 1"),
            ("miss=1,forwarding", "`forwarding`: expected on or off"),
        ] {
            assert_eq!(settings.parse::<Config>().unwrap_err().to_string(), message);
        }
    }
}
