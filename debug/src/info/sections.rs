//! An ELF file's sections by name, inflated where the toolchain compressed them.

use std::borrow::Cow;

use goblin::elf::compression_header::ELFCOMPRESS_ZLIB;
use goblin::elf::section_header::SHF_COMPRESSED;
use goblin::elf::{Elf, SectionHeader};

/// No section is inflated to more than this.
const MAX_BYTES: usize = 256 << 20;
/// `ZLIB` and a size, with which a `.zdebug` section starts.
const GNU_HEADER_BYTES: usize = 12;

pub(super) struct Sections<'a> {
    pub elf: &'a Elf<'a>,
    pub bytes: &'a [u8],
}

impl<'a> Sections<'a> {
    fn header(&self, name: &str) -> Option<&'a SectionHeader> {
        let elf = self.elf;
        elf.section_headers.iter().find(|it| elf.shdr_strtab.get_at(it.sh_name) == Some(name))
    }

    /// A section's address and its bytes as the file has them; nothing if there is no such section.
    pub fn stored(&self, name: &str) -> (u64, &'a [u8]) {
        let found = |it: &SectionHeader| Some((it.sh_addr, self.bytes.get(it.file_range()?)?));
        self.header(name).and_then(found).unwrap_or_default()
    }

    /// The contents of a `.debug_` section.
    pub fn debug(&self, name: &str) -> Result<Cow<'a, [u8]>, String> {
        let (_, stored) = self.stored(name);
        let deflated = match self.header(name) {
            Some(header) if header.sh_flags & u64::from(SHF_COMPRESSED) != 0 => {
                if !stored.starts_with(&ELFCOMPRESS_ZLIB.to_le_bytes()) {
                    return Err(format!("{name} is compressed, and not by zlib: use `-gz=zlib`"));
                }
                stored.get(if self.elf.is_64 { 24 } else { 12 }..)
            }
            Some(_) => None,
            None => self.stored(&name.replacen('.', ".z", 1)).1.get(GNU_HEADER_BYTES..),
        };
        let Some(deflated) = deflated else { return Ok(stored.into()) };
        miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(deflated, MAX_BYTES)
            .map(Cow::Owned)
            .map_err(|error| format!("{name} cannot be inflated: {error}"))
    }
}
