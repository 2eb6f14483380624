//! A program's text or data alone, for the memory of a processor in Verilog or Logisim.

use std::fmt::Write;
use std::path::PathBuf;

use rvkit_isa::Address;
use rvkit_sim::{Image, Perms};
use rvkit_source::Diagnostic;

use super::{Build, Executable, Failed};

/// The most that an image may span, gaps included.
const MAX_BYTES: u32 = 256 << 20;

/// How an image is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// A word a line, for Verilog's `$readmemh`.
    Hex,
    /// The bytes themselves.
    Binary,
    /// The same words as `Hex`, after Logisim's header.
    Logisim,
    /// Intel's records, which carry their addresses.
    IntelHex,
}

/// Which part of a program an image holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Section {
    #[default]
    Text,
    /// The constants and the initialized data.
    Data,
}

impl Build<'_> {
    /// One section of the program, with no start-up code round it.
    pub fn image(
        &mut self,
        paths: &[PathBuf],
        section: Section,
        format: ImageFormat,
    ) -> Result<Vec<u8>, Failed> {
        self.is_image = true;
        let Executable::RiscV(elf) = self.executable(paths)? else {
            return Err(self.fail("a memory image is of a RISC-V program"));
        };
        let image = Image::parse(elf).map_err(|error| self.fail(error.to_string()))?;
        let Some((start, bytes)) = contents(&image, section) else {
            return Err(self.fail("the image would span over 256 MiB: give `--data-address`"));
        };
        if section == Section::Text && image.entry != start {
            let message =
                format!("the program starts at {:#x}, and its image at {start:#x}", image.entry);
            self.diagnostics.push(Diagnostic::warning(None, message));
        }
        Ok(match format {
            ImageFormat::Binary => bytes,
            ImageFormat::Hex => words(&bytes).into(),
            ImageFormat::Logisim => format!("v2.0 raw\n{}", words(&bytes)).into(),
            ImageFormat::IntelHex => intel_hex(start, &bytes).into(),
        })
    }
}

/// The section's first address, and its bytes with zeros in any gaps. `None` if that is too many.
fn contents(image: &Image, section: Section) -> Option<(Address, Vec<u8>)> {
    let segments = image.segments().iter().filter(|segment| {
        segment.perms.allows(Perms::X) == (section == Section::Text) && !segment.contents.is_empty()
    });
    let start = segments.clone().map(|segment| segment.address).min().unwrap_or(0);
    let mut bytes = Vec::new();
    for segment in segments {
        let offset = Some(segment.address - start).filter(|&offset| offset < MAX_BYTES)? as usize;
        let end = offset + segment.contents.len();
        bytes.resize(bytes.len().max(end), 0);
        bytes[offset..end].copy_from_slice(&image.bytes()[segment.contents.clone()]);
    }
    Some((start, bytes))
}

fn words(bytes: &[u8]) -> String {
    let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    bytes.chunks(4).map(|chunk| format!("{:08x}\n", word(chunk))).collect()
}

fn intel_hex(start: Address, mut bytes: &[u8]) -> String {
    const DATA: u8 = 0;
    const END_OF_FILE: u8 = 1;
    const UPPER_ADDRESS: u8 = 4;
    const RECORD_BYTES: usize = 16;

    let mut text = String::new();
    let mut record = |kind: u8, offset: u16, data: &[u8]| {
        let fields = [&[data.len() as u8][..], &offset.to_be_bytes(), &[kind], data].concat();
        let checksum = fields.iter().fold(0_u8, |sum, byte| sum.wrapping_sub(*byte));
        text.push(':');
        fields.iter().chain([&checksum]).for_each(|byte| _ = write!(text, "{byte:02X}"));
        text.push('\n');
    };
    let (mut address, mut upper) = (start, 0);
    while !bytes.is_empty() {
        if (address >> 16) as u16 != upper {
            upper = (address >> 16) as u16;
            record(UPPER_ADDRESS, 0, &upper.to_be_bytes());
        }
        // Records are aligned, so that none crosses into the next 64 KiB.
        let length = (RECORD_BYTES - address as usize % RECORD_BYTES).min(bytes.len());
        record(DATA, address as u16, &bytes[..length]);
        (address, bytes) = (address.wrapping_add(length as u32), &bytes[length..]);
    }
    record(END_OF_FILE, 0, &[]);
    text
}
