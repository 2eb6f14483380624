//! What the tests of several crates share.

use std::ops::Range;

/// The seeds for a generator: `quick`, unless `RVKIT_SEEDS` gives a range such as `0..5000`.
pub fn seeds(quick: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("RVKIT_SEEDS") else { return quick };
    let ends = range.split_once("..").and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    ends.expect("RVKIT_SEEDS looks like 0..5000")
}
