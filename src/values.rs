//! Parsers for the values of command-line options.

use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use rvkit_isa::Address;

/// One of `names`, which `--help` and the shell completions list.
pub fn named<T>(names: impl IntoIterator<Item = &'static str>) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

/// A name, what it stands for, and perhaps a line of help.
pub type Choice<T> = (&'static str, T, &'static str);

/// One of `choices`, which `--help` and the shell completions list.
pub fn choice<T: Copy + Send + Sync + 'static>(
    choices: &[Choice<T>],
) -> impl TypedValueParser<Value = T> + use<T> {
    let choices = choices.to_vec();
    let names = choices.iter().map(|&(name, _, help)| match help {
        "" => PossibleValue::new(name),
        help => PossibleValue::new(name).help(help),
    });
    PossibleValuesParser::new(names).map(move |name| {
        choices.iter().find(|(known, ..)| *known == name).expect("clap has checked the name").1
    })
}

/// A number of bytes, such as `4096`, `64M` or `1G`.
pub fn bytes<T: TryFrom<u64>>(text: &str) -> Result<T, &'static str> {
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit: u64 = match unit.to_ascii_uppercase().trim_end_matches("IB").trim_end_matches('B') {
        "" => 1,
        "K" => 1 << 10,
        "M" => 1 << 20,
        "G" => 1 << 30,
        _ => return Err("expected a size such as 4096, 512K, 64M or 1G"),
    };
    let count: u64 = digits.parse().map_err(|_| "expected a size such as 4096, 512K, 64M or 1G")?;
    count.checked_mul(unit).and_then(|bytes| bytes.try_into().ok()).ok_or("that is too large")
}

/// A whole number, in decimal or after `0x` in hexadecimal.
fn integer(text: &str) -> Option<i64> {
    let digits = text.replace('_', "").to_ascii_lowercase();
    match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok().map(u64::cast_signed),
        None => digits.parse().ok(),
    }
}

/// Where a section starts.
pub fn address(text: &str) -> Result<Address, &'static str> {
    let address = integer(text).and_then(|number| Address::try_from(number).ok());
    address
        .filter(|it| it % 4 == 0)
        .ok_or("expected a multiple of 4 below 4 GiB, such as 0 or 0x10000")
}

/// `NAME=N`.
pub fn definition(text: &str) -> Result<(String, i64), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    let definition = parts.and_then(|(name, value)| Some((name.to_owned(), integer(value)?)));
    definition.ok_or("expected a name and a number, such as SIZE=16")
}

/// A number of seconds, such as `10` or `0.5`.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, such as 10 or 0.5")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_binary_units() {
        assert_eq!(
            ["12", "2k", "64M", "1GiB"].map(bytes),
            [12, 2048, 64 << 20, 1 << 30].map(Ok::<u64, _>)
        );
        for wrong in ["", "M", "-1", "1.5G", "1T", "4G"] {
            assert!(bytes::<u32>(wrong).is_err(), "{wrong}");
        }
    }
}
