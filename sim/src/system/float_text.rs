//! Floating-point numbers as RARS and Ripes spell them.
//!
//! Java's spelling is that of its versions up to 18. It is not always the shortest, so Rust's own
//! cannot stand in: the float nearest 1234567890 is `1.23456794E9`. `shim/floats.s` follows the
//! same steps on other hosts.

use std::str::FromStr;

/// Java's `Float.toString`.
pub(super) fn java_float(value: f32) -> String {
    java(value.into(), Binary::new(value.abs().to_bits().into(), 23, -149))
}

/// Java's `Double.toString`.
pub(super) fn java_double(value: f64) -> String {
    java(value, Binary::new(value.abs().to_bits(), 52, -1074))
}

fn java(value: f64, magnitude: Binary) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    match value.abs() {
        _ if value.is_nan() => return "NaN".to_owned(),
        f64::INFINITY => return format!("{sign}Infinity"),
        0.0 => return format!("{sign}0.0"),
        _ => {}
    }
    let decimal = magnitude.java_digits();
    match decimal.exponent() {
        -3..7 => format!("{sign}{}", decimal.with_point(0, ".0")),
        exponent => format!("{sign}{}E{exponent}", decimal.with_point(exponent, ".0")),
    }
}

/// C's `%g`, with halves rounded up as Qt rounds them.
pub(super) fn six_digits(value: f32) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    match value.abs() {
        _ if value.is_nan() => return "nan".to_owned(),
        f32::INFINITY => return format!("{sign}inf"),
        0.0 => return "0".to_owned(),
        _ => {}
    }
    let Binary { significand, exponent, .. } = Binary::new(value.abs().to_bits().into(), 23, -149);
    let exact = Decimal::new(significand, exponent);
    let dropped = exact.digits.len().saturating_sub(6);
    let decimal = exact.rounded_half_up(dropped);
    match decimal.exponent() {
        -4..6 => format!("{sign}{}", decimal.with_point(0, "")),
        exponent => format!("{sign}{}e{exponent:+03}", decimal.with_point(exponent, "")),
    }
}

/// Java's `parseFloat` and `parseDouble`, for all but hexadecimal text.
pub(super) fn parse_java<F: FromStr>(text: &str) -> Option<F> {
    let word = text.strip_prefix(['+', '-']).unwrap_or(text);
    let number = match word {
        "NaN" => word,
        "Infinity" => text,
        _ if word.starts_with(|it: char| it.is_ascii_digit() || it == '.') => {
            text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text)
        }
        _ => return None,
    };
    number.parse().ok()
}

/// `significand` × 2^`exponent`.
#[derive(Clone, Copy)]
struct Binary {
    significand: u64,
    exponent: i32,
    fraction_bits: i32,
}

impl Binary {
    fn new(bits: u64, fraction_bits: i32, least_exponent: i32) -> Binary {
        // Subnormal numbers have the exponent of the least normal ones, and no hidden bit.
        let steps = (bits >> fraction_bits).saturating_sub(1);
        let significand = bits - (steps << fraction_bits);
        Binary { significand, exponent: least_exponent + steps as i32, fraction_bits }
    }

    fn java_digits(self) -> Decimal {
        let Binary { significand, exponent, fraction_bits } = self;
        let scaled = |quarters| Decimal::new(quarters, exponent - 2);
        let exact = scaled(4 * significand);
        if exponent > 0 && exponent + fraction_bits < 63 {
            // An integer that fits a `long` loses only the digits below a quarter of its last bit.
            const LOG10_OF_2: (i32, i32) = (1233, 4096);
            let dropped = (exponent - 2).max(0) * LOG10_OF_2.0 / LOG10_OF_2.1 - exact.scale;
            return exact.rounded_half_up(dropped as usize);
        }
        // Steele and White, "How to Print Floating-Point Numbers Accurately": stop at the first
        // digit at which rounding stays between the midpoints to the neighbouring floats.
        let margin = if significand.is_power_of_two() { 1 } else { 2 };
        let (low, high) = (scaled(4 * significand - margin), scaled(4 * significand + margin));
        let (mut above_low, mut below_high) = (0, 0);
        for place in (0..high.digits.len()).rev() {
            above_low = (10 * above_low + exact.digit(place) - low.digit(place)).min(9);
            below_high = (10 * below_high + high.digit(place) - exact.digit(place)).min(9);
            let may_round_up = below_high + i32::from(high.has_digits_below(place)) > 1;
            if (above_low > 0 || may_round_up) && place + 2 <= exact.digits.len() {
                let is_up = may_round_up && (above_low == 0 || exact.is_nearer_above(place));
                return exact.rounded(place, is_up);
            }
        }
        exact
    }
}

/// `digits` × 10^`scale`, exactly. The least significant digit is first.
struct Decimal {
    digits: Vec<u8>,
    scale: i32,
}

impl Decimal {
    /// `significand` × 2^`exponent`. To halve is to multiply by 5 and move the point.
    fn new(significand: u64, exponent: i32) -> Decimal {
        /// 5 to this power, times a digit, fits in 64 bits.
        const STEP: u32 = 25;
        let mut decimal = Decimal { digits: Vec::new(), scale: exponent.min(0) };
        decimal.multiply_add(1, significand);
        let (base, mut left) = (if exponent < 0 { 5u64 } else { 2 }, exponent.unsigned_abs());
        while left > 0 {
            decimal.multiply_add(base.pow(left.min(STEP)), 0);
            left = left.saturating_sub(STEP);
        }
        decimal
    }

    fn multiply_add(&mut self, factor: u64, mut carry: u64) {
        for digit in &mut self.digits {
            carry += u64::from(*digit) * factor;
            (*digit, carry) = ((carry % 10) as u8, carry / 10);
        }
        while carry > 0 {
            self.digits.push((carry % 10) as u8);
            carry /= 10;
        }
    }

    fn digit(&self, place: usize) -> i32 {
        self.digits.get(place).map_or(0, |&digit| digit.into())
    }

    fn has_digits_below(&self, place: usize) -> bool {
        self.digits[..place].iter().any(|&digit| digit != 0)
    }

    /// Whether rounding at `place` goes up. A half goes to the even digit.
    fn is_nearer_above(&self, place: usize) -> bool {
        let Some(next) = place.checked_sub(1) else { return false };
        let breaks_tie = self.has_digits_below(next) || self.digit(place) % 2 == 1;
        self.digit(next) + i32::from(breaks_tie) > 5
    }

    fn rounded_half_up(self, dropped: usize) -> Decimal {
        let is_up = dropped > 0 && self.digit(dropped - 1) >= 5;
        self.rounded(dropped, is_up)
    }

    fn rounded(mut self, dropped: usize, is_up: bool) -> Decimal {
        self.digits.drain(..dropped);
        self.scale += dropped as i32;
        self.multiply_add(1, is_up.into());
        self
    }

    /// The power of ten of the first digit.
    fn exponent(&self) -> i32 {
        self.scale + self.digits.len() as i32 - 1
    }

    /// The text, with its point after the digit of 10^`unit`. If only zeros would follow the point,
    /// `no_fraction` stands there.
    fn with_point(&self, unit: i32, no_fraction: &str) -> String {
        let digit = |power: i32| {
            let digit = usize::try_from(power - self.scale).map_or(0, |place| self.digit(place));
            char::from(b'0' + digit as u8)
        };
        let whole: String = (unit..=self.exponent().max(unit)).rev().map(digit).collect();
        let fraction: String = (self.scale..unit).rev().map(digit).collect();
        match fraction.trim_end_matches('0') {
            "" => whole + no_fraction,
            fraction => format!("{whole}.{fraction}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each text is what Java 17 prints for the number that it reads as.
    #[test]
    fn numbers_are_spelled_as_java_spells_them() {
        let both = "0.0 -0.0 0.1 100.0 9999999.0 1.0E7 0.001 -2.5E-4 Infinity -Infinity NaN";
        let floats = "1.23456794E9 1.4E-45 1.17549435E-38 3.4028235E38 0.33333334 1.0E10";
        let doubles = "4.9E-324 1.7976931348623157E308 0.30000000000000004 9.999999999999999E22";
        for text in both.split(' ').chain(floats.split(' ')) {
            assert_eq!(java_float(parse_java(text).unwrap()), text);
        }
        for text in both.split(' ').chain(doubles.split(' ')) {
            assert_eq!(java_double(parse_java(text).unwrap()), text);
        }
    }

    #[test]
    fn every_spelling_reads_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (single, double) = (f32::from_bits(random.u32(..)), f64::from_bits(random.u64(..)));
            assert!(single.is_nan() || parse_java(&java_float(single)) == Some(single));
            assert!(double.is_nan() || parse_java(&java_double(double)) == Some(double));
        }
    }

    #[test]
    fn only_what_java_reads_is_read() {
        assert_eq!(["1.5f", "+.5", "2.", "1e2D"].map(parse_java), [1.5, 0.5, 2.0, 100.0].map(Some));
        assert_eq!(["", "inf", "nan", "1,5", "1e", "."].map(parse_java::<f64>), [None; 6]);
    }

    #[test]
    fn ripes_prints_six_digits() {
        let values = [0.1, 100.0, 1.0 / 3.0, 999_999.5, -0.000_012_5, 123_456.0, 0.0001];
        let texts = ["0.1", "100", "0.333333", "1e+06", "-1.25e-05", "123456", "0.0001"];
        assert_eq!(values.map(six_digits), texts);
    }
}
