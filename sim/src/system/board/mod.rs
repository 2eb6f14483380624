//! Boards: the memory and the devices round the hart, as data.
//!
//! A board is read from a TOML file, and those that are built in are such files too. `devices` has
//! what each kind of device does, `bus` joins them to the hart, and `infer` chooses a board for a
//! program that names none.

mod bus;
mod devices;
mod display;
mod infer;
mod inputs;
mod keys;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rvkit_isa::Address;
use serde::Deserialize;

pub(super) use self::bus::Peripherals;
use self::devices::Devices;
pub use self::devices::{Indicators, Panel};
pub use self::display::{Bitmap, Display, MAX_DISPLAY_SIDE, Picture, PixelFormat};
pub use self::keys::Keys;
use crate::hart::TrapModel;

/// The version of the board file that this rvkit reads.
const VERSION: u32 = 1;

/// The most devices of a board, which bounds the work of each event.
const MAX_DEVICES: usize = 64;

const BUILT_IN: [(&str, &str); 7] = [
    ("none", "version = 1"),
    ("rars", include_str!("builtin/rars.toml")),
    ("fpgrars", include_str!("builtin/fpgrars.toml")),
    ("ripes", include_str!("builtin/ripes.toml")),
    ("virt", include_str!("builtin/virt.toml")),
    ("spike", include_str!("builtin/spike.toml")),
    ("flat", include_str!("builtin/flat.toml")),
];

/// A machine's memory ranges, devices and kind of traps. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Board {
    name: Arc<str>,
    description: Arc<Description>,
}

/// What a board file says.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Description {
    #[serde(deserialize_with = "known_version")]
    #[allow(dead_code, reason = "reading it checks it")]
    version: (),
    #[serde(default)]
    traps: TrapModel,
    /// Whether any address is memory, any CSR a plain register and every register zero at first,
    /// and the run ends after the last instruction.
    #[serde(default)]
    flat: bool,
    /// Whether a misaligned access works, even in a dialect whose own tool traps it.
    #[serde(default)]
    misaligned: bool,
    /// Whether FPGRARS's calls are served beside the dialect's.
    #[serde(default)]
    fpgrars_calls: bool,
    #[serde(default)]
    memory: Vec<Ram>,
    #[serde(default, deserialize_with = "display::checked")]
    display: Option<Display>,
    #[serde(default)]
    device: Devices,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Ram {
    address: Address,
    size: u32,
    /// Whether code can run there.
    #[serde(default)]
    executable: bool,
}

/// Why a board file or a file of keys cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FileError {
    pub message: String,
    /// The bytes of the file that are at fault.
    pub span: Range<usize>,
}

fn known_version<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(()),
        other => Err(serde::de::Error::custom(format!(
            "this rvkit reads version {VERSION}, not {other}"
        ))),
    }
}

impl Board {
    /// The names of the boards that are built in.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|&(name, _)| name)
    }

    /// The board of a program under a kernel. It is made without reading a file, as most runs have
    /// it.
    pub fn none() -> Board {
        Board { name: "none".into(), description: Arc::default() }
    }

    /// A board that is built in.
    pub fn named(name: &str) -> Option<Board> {
        /// Each is read when it is first wanted, as a test run starts thousands of machines.
        static BOARDS: [OnceLock<Board>; BUILT_IN.len()] = [const { OnceLock::new() }; _];
        let index = Board::names().position(|known| known == name)?;
        let read =
            || Board::parse(name, BUILT_IN[index].1).expect("a built-in board is well formed");
        Some(BOARDS[index].get_or_init(read).clone())
    }

    /// Reads a board file. Messages call the board `name`.
    pub fn parse(name: &str, text: &str) -> Result<Board, FileError> {
        let description: Description = toml::from_str(text).map_err(|error| FileError {
            message: error.message().to_owned(),
            span: error.span().unwrap_or(0..0),
        })?;
        description.check().map_err(|(message, culprit)| {
            // A value's place is not kept, but an address is written only once or twice.
            let found = culprit.and_then(|address| {
                let mut numbers = text.match_indices('=').map(|(at, _)| at + 1);
                numbers.find(|&at| spells(&text[at..], address))
            });
            let start = found.map_or(0, |at| at + text[at..].len() - text[at..].trim_start().len());
            FileError { message, span: start..start }
        })?;
        Ok(Board { name: name.into(), description: description.into() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn trap_model(&self) -> TrapModel {
        self.description.traps
    }

    /// The start of its first memory in which code can run.
    pub fn code_address(&self) -> Option<Address> {
        self.description.memory.iter().find(|ram| ram.executable).map(|ram| ram.address)
    }

    /// The display that it comes with.
    pub fn display(&self) -> Option<Display> {
        self.description.display
    }

    /// Whether it has anything that a person could see or press.
    pub fn has_devices(&self) -> bool {
        self.description.display.is_some() || self.description.device.len() > 0
    }

    /// Whether every register starts at zero, and any address is memory.
    pub fn is_flat(&self) -> bool {
        self.description.flat
    }

    pub(super) fn serves_fpgrars_calls(&self) -> bool {
        self.description.fpgrars_calls
    }

    /// A built-in board other than this one with a device at `address`, and what that device is.
    pub fn other_with_device_at(&self, address: Address) -> Option<(&'static str, &'static str)> {
        Board::names().filter(|&name| name != self.name()).find_map(|name| {
            let parts = Board::named(name)?.description.parts();
            parts
                .into_iter()
                .find(|(range, _)| range.contains(&address.into()))
                .map(|(_, kind)| (name, kind))
        })
    }
}

/// Whether `text` begins with `address`.
fn spells(text: &str, address: Address) -> bool {
    let word = text.split_whitespace().next().unwrap_or("").trim_end_matches([',', '}']);
    number(word) == Some(address)
}

/// A number of 32 bits, as TOML writes one.
fn number(text: &str) -> Option<u32> {
    text.parse::<toml::Value>().ok()?.as_integer()?.try_into().ok()
}

impl Description {
    /// The addresses of each register and frame, with the kind of device that has them.
    fn parts(&self) -> Vec<(Range<u64>, &'static str)> {
        let frames = self.display.iter().flat_map(Display::ranges).map(|range| (range, "display"));
        self.device.ranges().into_iter().chain(frames).collect()
    }

    /// Fails with a message, and the address that it is about.
    fn check(&self) -> Result<(), (String, Option<Address>)> {
        if self.device.len() + self.memory.len() > MAX_DEVICES {
            return Err((
                format!("a board has at most {MAX_DEVICES} devices and ranges of memory"),
                None,
            ));
        }
        let mut parts = self.parts();
        parts.sort_by_key(|(range, _)| range.start);
        let ram = self.memory.iter().map(|ram| (span(ram.address, ram.size), "memory"));
        if let Some((range, kind)) =
            parts.iter().cloned().chain(ram).find(|(range, _)| range.end > 1 << 32)
        {
            return Err((
                format!("the {kind} at {:#x} reaches past 4 GiB", range.start),
                range.start.try_into().ok(),
            ));
        }
        match parts.array_windows().find(|[(first, _), (second, _)]| second.start < first.end) {
            Some([(_, first), (range, second)]) => Err((
                format!("the {second} at {:#x} overlaps the {first}", range.start),
                range.start.try_into().ok(),
            )),
            None => Ok(()),
        }
    }
}

/// `size` bytes from `address`, which may end at 4 GiB.
fn span(address: Address, size: u32) -> Range<u64> {
    u64::from(address)..u64::from(address) + u64::from(size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_board_reads() {
        assert_eq!(Board::names().filter_map(Board::named).count(), BUILT_IN.len());
    }

    #[test]
    fn a_bad_file_is_refused_at_its_place() {
        for (text, message, place) in [
            ("version = 2", "reads version 1", "2"),
            ("version = 1\n[[device.timer]]\ntime = 0\nhz = 0", "nonzero", "0"),
            ("version = 1\n[[device.lamp]]", "unknown field `lamp`", "lamp]]"),
            ("version = 1\n[[device.keyboard]]\ncontrol = 16\ndata = 0x12", "overlaps", "0x12"),
            (
                "version = 1\nmemory = [{ address = 0xffff_f000, size = 8192 }]",
                "past 4 GiB",
                "0xffff_f000, size = 8192 }]",
            ),
            (
                "version = 1\n[display]\naddress = 0\nwidth = 9999\nheight = 1",
                "at most 2048",
                "[display]\naddress = 0\nwidth = 9999\nheight = 1",
            ),
        ] {
            let error = Board::parse("test", text).unwrap_err();
            assert!(error.message.contains(message), "{text}: {error}");
            assert_eq!(&text[error.span.start..], place);
        }
    }
}
