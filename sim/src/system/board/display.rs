//! A bitmap display. Its frames are plain memory, so drawing runs at full speed.

use std::ops::Range;
use std::str::FromStr;

use rvkit_isa::Address;
use serde::Deserialize;

use super::{number, span};
use crate::memory::Memory;

/// The most pixels across a display, and down it.
pub const MAX_DISPLAY_SIDE: u32 = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Display {
    /// The first pixel. Rows follow one another with no gap.
    pub address: Address,
    pub width: u32,
    pub height: u32,
    #[serde(default)]
    pub format: PixelFormat,
    /// A second frame, and the byte that shows it when it is not zero.
    pub second: Option<SecondFrame>,
    /// A byte that a store leaves out, so that what was drawn before shows through.
    pub transparent: Option<u8>,
}

/// A display with a word for each pixel, as a user asks for one: `WxH` or `WxH@ADDRESS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bitmap {
    width: u32,
    height: u32,
    /// Unless it is where the board's own display is, or else the program's data.
    address: Option<Address>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecondFrame {
    pub address: Address,
    pub select: Address,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PixelFormat {
    /// A word: 0x00RRGGBB.
    #[default]
    Rgb888,
    Rgb565,
    /// A byte: BBGGGRRR.
    Bgr233,
}

/// What a display shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    /// Red, green and blue, row by row.
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// Whether nothing has been drawn.
    pub fn is_black(&self) -> bool {
        self.pixels.iter().all(|&pixel| pixel == [0; 3])
    }
}

impl PixelFormat {
    pub fn bytes(self) -> u32 {
        match self {
            Self::Rgb888 => 4,
            Self::Rgb565 => 2,
            Self::Bgr233 => 1,
        }
    }

    fn color(self, bytes: &[u8]) -> [u8; 3] {
        let pixel = bytes.iter().rev().fold(0, |high, &byte| high << 8 | u32::from(byte));
        // Each of red, green and blue: its lowest bit, and how many it has.
        let fields = match self {
            Self::Rgb888 => [(16, 8), (8, 8), (0, 8)],
            Self::Rgb565 => [(11, 5), (5, 6), (0, 5)],
            Self::Bgr233 => [(0, 3), (3, 3), (6, 2)],
        };
        fields
            .map(|(low, bits)| ((pixel >> low & ((1 << bits) - 1)) * 255 / ((1 << bits) - 1)) as u8)
    }
}

impl FromStr for Bitmap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (size, address) =
            text.split_once('@').map_or((text, None), |(size, at)| (size, Some(at)));
        let read = || {
            let (width, height) = size.split_once(['x', 'X'])?;
            let address = address.map_or(Some(None), |text| number(text).map(Some))?;
            Some(Bitmap { width: width.parse().ok()?, height: height.parse().ok()?, address })
        };
        let bitmap = read()
            .ok_or("expected a size and perhaps an address, as in 64x32 or 512x256@0x10008000")?;
        bitmap.placed(0).map(|_| bitmap)
    }
}

impl Bitmap {
    pub(super) fn placed(self, default: Address) -> Result<Display, String> {
        let Bitmap { width, height, address } = self;
        let (address, format) = (address.unwrap_or(default), PixelFormat::Rgb888);
        Display { address, width, height, format, second: None, transparent: None }.checked()
    }
}

impl Display {
    fn checked(self) -> Result<Display, String> {
        if ![self.width, self.height].iter().all(|side| (1..=MAX_DISPLAY_SIDE).contains(side)) {
            return Err(format!(
                "a display has at least 1 and at most {MAX_DISPLAY_SIDE} pixels each way"
            ));
        }
        match self.frames().all(|frame| frame.end <= 1 << Address::BITS) {
            true => Ok(self),
            false => Err("the display reaches past 4 GiB".to_owned()),
        }
    }

    /// The addresses of each frame.
    pub fn frames(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        let size = self.width * self.height * self.format.bytes();
        [Some(self.address), self.second.map(|it| it.address)]
            .into_iter()
            .flatten()
            .map(move |at| span(at, size))
    }

    /// All the memory that it needs.
    pub(super) fn ranges(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        self.frames().chain(self.second.map(|second| span(second.select, 1)))
    }

    /// What it shows of `memory`. What cannot be read is black.
    pub fn picture(&self, memory: &Memory) -> Picture {
        let second =
            self.second.filter(|second| memory.read_uint(second.select, 1).is_ok_and(|it| it != 0));
        let (address, size) = (second.map_or(self.address, |it| it.address), self.format.bytes());
        let mut bytes = vec![0; (self.width * self.height * size) as usize];
        for (row, bytes) in (0..).zip(bytes.chunks_mut((self.width * size) as usize)) {
            memory.read(address + row * self.width * size, bytes).unwrap_or(());
        }
        let pixels = bytes.chunks(size as usize).map(|pixel| self.format.color(pixel)).collect();
        Picture { width: self.width, height: self.height, pixels }
    }
}

pub(super) fn checked<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Display>, D::Error> {
    Display::deserialize(deserializer)?.checked().map(Some).map_err(serde::de::Error::custom)
}
