//! The values and the blocks of data that a case file gives to a program, or expects of it.

use rvkit_debug::text::{number, quoted};
use rvkit_isa::{Address, Xlen};
use serde::Deserialize;

use super::{Cause, Failure};

/// Finds what a name such as `array+4` stands for.
pub(super) type Resolver<'a> = &'a dyn Fn(&str) -> Result<Address, Failure>;

/// What a register or a word holds.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a value is a whole number, a name such as \"array+4\", { float = 1.5 } or { double = 1.5 }"
)]
pub(super) enum Value {
    Number(i64),
    /// An address, or in hexadecimal a number that is too large for TOML.
    Text(String),
    Float {
        float: f32,
    },
    Double {
        double: f64,
    },
}

/// A number that fits so many bits, signed or not.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct Integer<const BITS: u32>(pub i64);

impl<const BITS: u32> TryFrom<i64> for Integer<BITS> {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        let fits = (-1 << (BITS - 1)..1 << BITS).contains(&number);
        fits.then_some(Integer(number)).ok_or_else(|| format!("{number} does not fit {BITS} bits"))
    }
}

/// The contents of some memory, or of a binary file.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Data {
    Dwords(Vec<Value>),
    Words(Vec<Value>),
    Halves(Vec<Integer<16>>),
    Bytes(Vec<Integer<8>>),
    Floats(Vec<f32>),
    Doubles(Vec<f64>),
    /// With a NUL after it.
    String(String),
    /// So many zeros.
    Space(u32),
}

/// How far a floating-point result may be from the expected one: by this much, or if the expected
/// one is larger than 1, by this share of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub(super) struct Tolerance(pub f64);

impl Value {
    /// The value as it is stored in so many bits, which it must fit.
    pub fn bits(&self, width: Xlen, resolve: Resolver) -> Result<u64, Failure> {
        let large =
            |text: &str| u64::from_str_radix(&text.strip_prefix("0x")?.replace('_', ""), 16).ok();
        let bits = match self {
            Value::Number(number) => *number as u64,
            Value::Text(text) => large(text).map_or_else(|| resolve(text).map(u64::from), Ok)?,
            Value::Float { float } => float.to_bits().into(),
            Value::Double { double } => double.to_bits(),
        };
        match Integer::<32>::try_from(bits as i64) {
            Err(why) if width == Xlen::Rv32 => Err(Failure::new(why).because(Cause::Suite)),
            _ => Ok(width.truncate(bits)),
        }
    }
}

impl Data {
    /// The size of one element in bytes, and the number of them.
    fn shape(&self) -> (usize, usize) {
        match self {
            Data::Dwords(values) => (8, values.len()),
            Data::Words(values) => (4, values.len()),
            Data::Halves(halves) => (2, halves.len()),
            Data::Bytes(bytes) => (1, bytes.len()),
            Data::Floats(floats) => (4, floats.len()),
            Data::Doubles(doubles) => (8, doubles.len()),
            Data::String(text) => (1, text.len() + 1),
            Data::Space(size) => (1, *size as usize),
        }
    }

    pub fn len(&self) -> usize {
        let (width, count) = self.shape();
        width * count
    }

    pub fn bytes(&self, resolve: Resolver) -> Result<Vec<u8>, Failure> {
        let all =
            |values: &[Value], width| values.iter().map(|it| it.bits(width, resolve)).collect();
        let elements: Result<Vec<u64>, Failure> = match self {
            Data::Dwords(values) => all(values, Xlen::Rv64),
            Data::Words(values) => all(values, Xlen::Rv32),
            Data::Halves(halves) => Ok(halves.iter().map(|it| it.0 as u64).collect()),
            Data::Bytes(bytes) => Ok(bytes.iter().map(|it| it.0 as u64).collect()),
            Data::Floats(floats) => Ok(floats.iter().map(|it| it.to_bits().into()).collect()),
            Data::Doubles(doubles) => Ok(doubles.iter().map(|it| it.to_bits()).collect()),
            Data::String(text) => return Ok([text.as_bytes(), &[0]].concat()),
            Data::Space(size) => return Ok(vec![0; *size as usize]),
        };
        let (width, _) = self.shape();
        Ok(elements?.into_iter().flat_map(|it| it.to_le_bytes().into_iter().take(width)).collect())
    }

    /// The first difference between two runs of bytes called `name`, in the terms of this data.
    pub fn difference(
        &self,
        name: &str,
        expected: &[u8],
        actual: &[u8],
        tolerance: Tolerance,
    ) -> Option<String> {
        if let Data::String(text) = self {
            let (held, note) = match actual.iter().position(|&byte| byte == 0) {
                Some(end) => (&actual[..end], ""),
                None => (actual, " and no NUL"),
            };
            let line = || format!("{name} holds {}{note}, not {text:?}", quoted(held));
            return (expected != actual).then(line);
        }
        let (width, _) = self.shape();
        let element =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |all, &it| all << 8 | u64::from(it));
        let real = |bits: u64| match self {
            Data::Floats(_) => Some(f32::from_bits(bits as u32).into()),
            Data::Doubles(_) => Some(f64::from_bits(bits)),
            _ => None,
        };
        let differs = |&(_, (expected, actual)): &(usize, (u64, u64))| match real(expected)
            .zip(real(actual))
        {
            Some((expected, actual)) => !tolerance.admits(expected, actual),
            None => expected != actual,
        };
        let pairs = expected.chunks(width).map(element).zip(actual.chunks(width).map(element));
        let (index, (expected, actual)) = pairs.enumerate().find(differs)?;
        let [expected, actual] = [expected, actual].map(|bits| match self {
            Data::Floats(_) => format!("{:?}", f32::from_bits(bits as u32)),
            Data::Doubles(_) => format!("{:?}", f64::from_bits(bits)),
            _ => integer(bits, width),
        });
        Some(format!("{name}[{index}] is {actual}, not {expected}"))
    }
}

/// An integer of `width` bytes: signed if it is small, and otherwise in hexadecimal.
pub(super) fn integer(bits: u64, width: usize) -> String {
    match i32::try_from(bits as i64) {
        _ if width <= 4 => number(bits as u32),
        Ok(small) if !number(small as u32).starts_with("0x") => small.to_string(),
        _ => format!("{bits:#x}"),
    }
}

impl Tolerance {
    /// Any NaN matches any other, and an infinity only itself.
    pub fn admits(self, expected: f64, actual: f64) -> bool {
        let margin = self.0 * expected.abs().max(1.0);
        expected == actual
            || expected.is_nan() && actual.is_nan()
            || expected.is_finite() && (expected - actual).abs() <= margin
    }

    /// Whether two texts are the same, but for numbers that are close enough. Only where `expected`
    /// has a number with a decimal point is there any latitude.
    pub fn admits_text(self, mut expected: &[u8], mut actual: &[u8]) -> bool {
        loop {
            let length = number_length(expected);
            let (ours, rest) = expected.split_at(length.max(1).min(expected.len()));
            let is_fraction = length > 0 && ours.contains(&b'.');
            let theirs = if is_fraction { number_length(actual) } else { ours.len() };
            let Some(theirs) = actual.split_off(..theirs) else { return false };
            let parse = |text| str::from_utf8(text).ok()?.parse().ok();
            let is_close =
                || parse(ours).zip(parse(theirs)).is_some_and(|(a, b)| self.admits(a, b));
            if ours != theirs && !(is_fraction && is_close()) {
                return false;
            }
            if rest.is_empty() {
                return actual.is_empty();
            }
            expected = rest;
        }
    }
}

/// The length of the number, such as `-12` or `1.5e-3`, that `text` begins with, or 0.
fn number_length(text: &[u8]) -> usize {
    // Where the digits end that follow one of `marks`, which may be absent if `is_optional`.
    let digits_after = |at: usize, marks: &[u8], is_optional: bool| {
        let is_marked = text.get(at).is_some_and(|byte| marks.contains(byte));
        let start = at + usize::from(is_marked);
        let count = text.get(start..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0 && (is_marked || is_optional)).then_some(start + count)
    };
    let Some(whole) = digits_after(0, b"-", true) else { return 0 };
    let end = digits_after(whole, b".", false).unwrap_or(whole);
    let has_exponent = matches!(text.get(end), Some(b'e' | b'E'));
    digits_after(end + 1, b"+-", true).filter(|_| has_exponent).unwrap_or(end)
}

#[test]
fn only_fractions_in_a_text_have_latitude() {
    let admits =
        |actual: &str| Tolerance(1e-3).admits_text(b"n=2 x=-0.50, 1000.0e", actual.as_bytes());
    assert!(admits("n=2 x=-0.5004, 1.0009E3e") && admits("n=2 x=-5e-1, 1000e"));
    for wrong in ["n=2.0 x=-0.5, 1000e", "n=2 x=0.5, 1000e", "n=2 x=-0.5, 1002e", "n=2 x=-0.5, "] {
        assert!(!admits(wrong), "{wrong}");
    }
}
