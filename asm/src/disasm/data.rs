//! The lines of a listing that are not instructions.

use object::elf;
use rvkit_isa::{Extension, Inst};

use super::Line;
use super::listing::{Listing, Section};
use crate::items::Quoted;

/// The most bytes that one line shows as a string.
const LONGEST_STRING: usize = 64;

impl Listing<'_> {
    /// Writes as much data as reads well on one line, from `offset` and before `end`, and gives
    /// its size.
    pub fn data(&self, section: &Section, offset: u32, end: u32, line: &mut Line) -> u32 {
        if let Some((size, value)) =
            relocated_datum(section, offset).filter(|&(size, _)| size <= end - offset)
        {
            line.push(format_args!(".{size}byte  {value}"));
            return size;
        }
        let end = section.relocations.range(offset + 1..end).next().map_or(end, |(&at, _)| at);
        let Some(bytes) = section.bytes.get(offset as usize..end as usize) else {
            line.push(format_args!(".zero   {}", end - offset));
            return end - offset;
        };
        let misalignment = section.address.wrapping_add(offset) as usize % 4;
        let is_aligned = misalignment == 0;
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count() as u32 & !3;
        if zeros >= 8 && is_aligned {
            line.push(format_args!(".zero   {zeros}"));
            return zeros;
        }
        let is_text = |byte: &&u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
        let text = &bytes[..bytes.iter().take(LONGEST_STRING).take_while(is_text).count()];
        if !section.attributes.is_code() && (text.len() >= 4 || text.len() >= 2 && !is_aligned) {
            let (directive, size) = match bytes.get(text.len()) {
                Some(0) => (".string", text.len() + 1),
                _ => (".ascii ", text.len()),
            };
            line.push(format_args!("{directive} {}", Quoted(text)));
            return size as u32;
        }
        // Among compressed instructions, what is unknown still tells its length.
        let is_mixed = section.attributes.is_code()
            && self.arch.has(Extension::C)
            && misalignment.is_multiple_of(2);
        if let Some(half) = bytes.first_chunk().map(|&half| u16::from_le_bytes(half))
            && is_mixed
            && Inst::size_of(half.into()) == 2
        {
            line.push(format_args!(".half   {half:#06x}"));
            return 2;
        }
        if let Some(&word) = bytes.first_chunk().filter(|_| is_aligned || is_mixed) {
            self.word(section, u32::from_le_bytes(word), line);
            return 4;
        }
        let bytes = &bytes[..bytes.len().min(4 - misalignment)];
        for (index, byte) in bytes.iter().enumerate() {
            line.push(format_args!("{}{byte:#04x}", if index == 0 { ".byte   " } else { ", " }));
        }
        bytes.len() as u32
    }

    fn word(&self, section: &Section, word: u32, line: &mut Line) {
        line.push(format_args!(".word   {word:#010x}"));
        if !section.attributes.is_code() {
            self.remark_on_address(word, line);
        } else if let Some(extension) = rvkit_isa::foreign_extension(word) {
            line.add_remark(extension);
        }
    }
}

/// The size and the expression of a datum that an object leaves to the linker.
fn relocated_datum(section: &Section, offset: u32) -> Option<(u32, String)> {
    match section.relocations.get(&offset)?.as_slice() {
        [only] if only.kind == elf::R_RISCV_32 => Some((4, only.target.to_string())),
        [only] if only.kind == elf::R_RISCV_64 => Some((8, only.target.to_string())),
        [plus, minus] => {
            let size = match (plus.kind, minus.kind) {
                (elf::R_RISCV_ADD8, elf::R_RISCV_SUB8) => 1,
                (elf::R_RISCV_ADD16, elf::R_RISCV_SUB16) => 2,
                (elf::R_RISCV_ADD32, elf::R_RISCV_SUB32) => 4,
                (elf::R_RISCV_ADD64, elf::R_RISCV_SUB64) => 8,
                _ => return None,
            };
            Some((size, format!("{}-({})", plus.target, minus.target)))
        }
        _ => None,
    }
}
