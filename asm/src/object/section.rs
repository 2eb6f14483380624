//! An object's sections, and what a section's name or kind implies.

use ::object::elf;
use rvkit_isa::Arch;

use super::{Fixup, Row, SymbolId};
use crate::items::{Name, SectionKind};

#[derive(Clone, Debug, Default)]
pub(crate) struct Section {
    pub name: String,
    pub attributes: Attributes,
    pub alignment: u32,
    /// The address that the source asks for.
    pub address: Option<u32>,
    /// The signature of its COMDAT group. Of the groups that have one signature, the first counts.
    pub group: Option<Name>,
    /// Whether an earlier object has its group, so that it is kept only if something refers to it.
    pub is_superseded: bool,
    /// The symbol at offset 0.
    pub start: SymbolId,
    pub data: Vec<u8>,
    /// The size of a section that takes no room in the file.
    pub zeros: u32,
    /// In order of offset.
    pub fixups: Vec<Fixup>,
    pub rows: Vec<Row>,
    /// The extensions of the instructions that were assembled into it.
    pub needs: Arch,
}

impl Section {
    pub fn len(&self) -> u32 {
        self.zeros + self.data.len() as u32
    }

    /// The four bytes at `offset`.
    pub fn word(&self, offset: u32) -> u32 {
        self.data[offset as usize..].first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes))
    }
}

/// A section's ELF type and flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attributes {
    pub kind: elf::SectionType,
    pub flags: elf::SectionFlags,
    pub entry_size: u32,
}

impl Attributes {
    pub fn has(self, flag: elf::SectionFlags) -> bool {
        self.flags.0 & flag.0 != 0
    }

    pub fn with(self, flag: elf::SectionFlags) -> Attributes {
        Attributes { flags: self.flags | flag, ..self }
    }

    pub fn is_code(self) -> bool {
        self.has(elf::SHF_EXECINSTR)
    }

    pub fn is_loaded(self) -> bool {
        self.has(elf::SHF_ALLOC)
    }

    pub fn is_zeroed(self) -> bool {
        self.kind == elf::SHT_NOBITS
    }

    /// Whether the section lists constructors or destructors.
    pub fn is_function_array(self) -> bool {
        matches!(self.kind, elf::SHT_PREINIT_ARRAY | elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY)
    }

    /// What a section's name implies.
    pub fn of_name(name: &str) -> Attributes {
        let data = Attributes::from(SectionKind::Data);
        match family(name) {
            ".text" | ".init" | ".fini" => SectionKind::Text.into(),
            ".rodata" | ".srodata" => SectionKind::ReadOnly.into(),
            ".data" | ".sdata" => data,
            ".bss" | ".sbss" => SectionKind::Zeroed.into(),
            ".tdata" => data.with(elf::SHF_TLS),
            ".tbss" => Attributes::from(SectionKind::Zeroed).with(elf::SHF_TLS),
            ".preinit_array" => Attributes { kind: elf::SHT_PREINIT_ARRAY, ..data },
            ".init_array" => Attributes { kind: elf::SHT_INIT_ARRAY, ..data },
            ".fini_array" => Attributes { kind: elf::SHT_FINI_ARRAY, ..data },
            ".note" => Attributes { kind: elf::SHT_NOTE, ..Attributes::default() },
            _ => SectionKind::Debug.into(),
        }
    }
}

/// Whether the linker keeps a section of this name even if nothing refers to it. Hand-written code
/// may run off the end of one file's `.text` and into the next file's.
pub(crate) fn is_plain_section(name: &str) -> bool {
    matches!(name, ".text" | ".data" | ".rodata" | ".bss")
}

/// A section's name up to its second dot: `.text` for `.text.main`.
pub(crate) fn family(name: &str) -> &str {
    let second_dot = name.bytes().skip(1).position(|byte| byte == b'.');
    second_dot.map_or(name, |at| &name[..=at])
}

impl From<SectionKind> for Attributes {
    fn from(kind: SectionKind) -> Attributes {
        let flags = match kind {
            SectionKind::Text => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            SectionKind::ReadOnly => elf::SHF_ALLOC,
            SectionKind::Data | SectionKind::Zeroed => elf::SHF_ALLOC | elf::SHF_WRITE,
            SectionKind::Debug => elf::SectionFlags(0),
        };
        let kind = if kind == SectionKind::Zeroed { elf::SHT_NOBITS } else { elf::SHT_PROGBITS };
        Attributes { kind, flags, entry_size: 0 }
    }
}
