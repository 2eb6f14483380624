//! Lamps and seven-segment digits. They only show what is in memory, so a store costs nothing more.

use rvkit_isa::Address;
use serde::Deserialize;

use super::{Device, Devices};
use crate::hart::Cpu;
use crate::memory::Memory;

/// A row of lamps, a bit each.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Lamps {
    address: Address,
    count: u8,
}

/// Seven-segment digits, a byte each from the right: bits 0 to 6 are segments a to g, and 7 the
/// point.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Digits {
    address: Address,
    count: u8,
}

impl Lamps {
    pub fn register(&self) -> (Address, u32) {
        (self.address, u32::from(self.count).div_ceil(8))
    }
}

impl Digits {
    pub fn register(&self) -> (Address, u32) {
        (self.address, self.count.into())
    }
}

/// What a person sees of a board, apart from its display. Rows read from the left.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Indicators {
    /// Each row of lamps.
    pub lamps: Vec<Vec<bool>>,
    /// The segments of each row of digits.
    pub digits: Vec<Vec<u8>>,
    /// Each row of switches.
    pub switches: Vec<Vec<bool>>,
}

/// A board's devices at one step.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Panel {
    pub indicators: Indicators,
    /// The name and the state, in words, of each other device that the program has used.
    pub devices: Vec<(&'static str, String)>,
}

/// The segments of the hexadecimal digits.
const NUMERALS: [u8; 16] = [
    0x3f, 0x06, 0x5b, 0x4f, 0x66, 0x6d, 0x7d, 0x07, 0x7f, 0x6f, 0x77, 0x7c, 0x39, 0x5e, 0x79, 0x71,
];

impl Indicators {
    /// Whether no lamp or digit is lit.
    pub fn is_dark(&self) -> bool {
        !self.lamps.iter().flatten().any(|&is_lit| is_lit)
            && self.digits.iter().flatten().all(|&it| it == 0)
    }

    /// A line for each row of lamps, and for each row of digits or switches in which any is on.
    pub fn lines(&self) -> Vec<String> {
        let lamps =
            self.lamps.iter().map(|row| format!("lamps    {}", Self::spell_bits(row, ['○', '●'])));
        let digits = self.digits.iter().filter(|row| row.iter().any(|&segments| segments != 0));
        let switches = self.switches.iter().filter(|row| row.contains(&true));
        (lamps.chain(digits.map(|row| format!("digits   {}", Self::spell(row)))))
            .chain(switches.map(|row| format!("switches {}", Self::spell_bits(row, ['0', '1']))))
            .collect()
    }

    /// A row of lamps or switches, with the first of `marks` for one that is off.
    pub fn spell_bits(row: &[bool], marks: [char; 2]) -> String {
        row.iter().map(|&is_on| marks[usize::from(is_on)]).collect()
    }

    /// What a row of digits spells: a space for a dark one, and `?` for one that is no numeral.
    pub fn spell(digits: &[u8]) -> String {
        let spell = |&segments: &u8| {
            let numeral = NUMERALS.iter().position(|&it| it == segments & 0x7f);
            let shape = match segments & 0x7f {
                0 => ' ',
                0x40 => '-',
                // Some write 7 and 9 with a segment more or less.
                0x27 => '7',
                0x67 => '9',
                _ => numeral.and_then(|it| char::from_digit(it as u32, 16)).unwrap_or('?'),
            };
            [Some(shape), (segments & 0x80 != 0).then_some('.')].into_iter().flatten()
        };
        digits.iter().flat_map(spell).collect()
    }
}

impl Devices {
    /// `live` are the devices as they now are.
    pub fn panel<'a>(
        &self,
        live: impl Iterator<Item = &'a (dyn Device + 'static)>,
        switches: u32,
        cpu: &Cpu,
        memory: &Memory,
    ) -> Panel {
        let bytes = |(address, size)| {
            memory.read_vec(address, size).unwrap_or_else(|_| vec![0; size as usize])
        };
        let bits = |bytes: &[u8], count: u8| -> Vec<bool> {
            let bit = |place: usize| {
                bytes.get(place / 8).is_some_and(|byte| byte >> (place % 8) & 1 != 0)
            };
            (0..count.into()).rev().map(bit).collect()
        };
        let indicators = Indicators {
            lamps: self.lamps.iter().map(|it| bits(&bytes(it.register()), it.count)).collect(),
            digits: self
                .digits
                .iter()
                .map(|it| bytes(it.register()).into_iter().rev().collect())
                .collect(),
            switches: self
                .switches
                .iter()
                .map(|it| bits(&switches.to_le_bytes(), it.count))
                .collect(),
        };
        Panel { indicators, devices: live.filter_map(|device| device.describe(cpu)).collect() }
    }
}
