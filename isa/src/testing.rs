//! What the tests of several crates share.

use std::ops::Range;

/// The seeds for a generator: `quick`, unless `RVKIT_SEEDS` gives a range such as `0..5000`.
pub fn seeds(quick: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("RVKIT_SEEDS") else { return quick };
    let ends = range.split_once("..").and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    ends.expect("RVKIT_SEEDS looks like 0..5000")
}

/// The bits of a single that is likely to be a corner case, chosen by `random`.
pub fn awkward_single(random: u64) -> u64 {
    awkward_float(random, 8, 23)
}

/// The bits of a double that is likely to be a corner case, chosen by `random`.
pub fn awkward_double(random: u64) -> u64 {
    awkward_float(random, 11, 52)
}

fn awkward_float(random: u64, exponent_bits: u32, fraction_bits: u32) -> u64 {
    let [sign, exponent_kind, fraction_kind, nudge, ..] = random.to_le_bytes().map(u64::from);
    let noise = random.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (top, bias) = ((1 << exponent_bits) - 1, (1 << (exponent_bits - 1)) - 1);
    let exponent = match exponent_kind % 16 {
        0 => 0,
        1 => 1 + nudge % 2,
        2 => top - 1,
        3 => top,
        // The limits of the integers.
        4 => bias + 30 + nudge % 3,
        5 => bias + 62 + nudge % 3,
        6 => noise & top,
        _ => bias - 3 + nudge % 8,
    };
    let ones = (1 << fraction_bits) - 1;
    let fraction = match fraction_kind % 8 {
        0 | 1 => 0,
        2 => 1,
        3 => ones,
        4 | 5 => noise >> 60 << (fraction_bits - 4),
        _ => noise >> 12 & ones,
    };
    ((sign & 1) << exponent_bits | exponent) << fraction_bits | fraction
}
