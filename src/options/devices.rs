//! The options that choose a guest's board and what is attached to it.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use rvkit_driver::run::parse_file;
use rvkit_sim::system::{Bitmap, Board, FileError, Keys};
use rvkit_source::SourceMap;

use crate::run::GuestOptions;

// The traps and the devices round the processor.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Traps and devices")]
pub struct Devices {
    /// none, rars, fpgrars, ripes, virt, spike, flat, or a TOML file [default: inferred]
    #[arg(long, value_name = "NAME|FILE")]
    pub board: Option<PathBuf>,

    /// Attach a bitmap display with a word for each pixel, by default at the data's address
    #[arg(long, value_name = "WxH[@ADDRESS]")]
    pub display: Option<Bitmap>,

    /// Take keys and switches from a script with their times, and not from standard input
    #[arg(long, value_name = "FILE")]
    pub keys: Option<PathBuf>,

    /// Instructions in a second of virtual time, such as 500k or 50M [default: 100M]
    #[arg(long, value_name = "HZ", value_parser = hertz)]
    pub clock: Option<NonZero<u64>>,
}

impl Devices {
    /// The driver's options with these alone set, or what is wrong with them.
    pub fn options(&self) -> Result<GuestOptions, String> {
        let board = self.board.as_deref().map(board);
        let keys = self.keys.as_deref().map(|path| read(path, Keys::parse));
        let (board, keys) = (board.transpose()?, keys.transpose()?);
        Ok(GuestOptions {
            board,
            display: self.display,
            keys,
            clock: self.clock,
            ..Default::default()
        })
    }

    /// The files that these read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.board.iter().filter(|path| built_in(path).is_none()).chain(&self.keys)
    }

    /// Makes the files that `earlier` does not name relative to `folder`.
    pub fn move_to(&mut self, folder: &Path, earlier: &Devices) {
        let board = self.board.as_mut().filter(|path| built_in(path).is_none());
        for (path, old) in [(board, &earlier.board), (self.keys.as_mut(), &earlier.keys)] {
            if let Some(path) = path.filter(|path| Some(&**path) != old.as_ref()) {
                *path = folder.join(&*path);
            }
        }
    }
}

/// The board of this name, or in this file.
pub(super) fn board(path: &Path) -> Result<Board, String> {
    match built_in(path) {
        Some(board) => Ok(board),
        None if !path.exists() => {
            let names = Vec::from_iter(Board::names()).join(", ");
            Err(format!("`{}` is no file, and no board: those are {names}", path.display()))
        }
        None => read(path, |text| Board::parse(&path.to_string_lossy(), text)),
    }
}

fn built_in(path: &Path) -> Option<Board> {
    Board::named(path.to_str()?)
}

fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, FileError>) -> Result<T, String> {
    let mut sources = SourceMap::new();
    let file =
        sources.load(path).map_err(|error| format!("cannot read `{}`: {error}", path.display()))?;
    parse_file(&sources, file, parse)
}

/// A rate such as `1000`, `500k` or `50MHz`.
fn hertz(text: &str) -> Result<NonZero<u64>, &'static str> {
    let text = text.to_ascii_lowercase();
    let text = text.trim_end_matches("hz");
    let units = [("k", 1_000), ("m", 1_000_000), ("g", 1_000_000_000), ("", 1)];
    let rate = units
        .into_iter()
        .find_map(|(unit, size)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(size));
    rate.and_then(NonZero::new).ok_or("expected a rate above zero, such as 1000, 500k or 50M")
}
