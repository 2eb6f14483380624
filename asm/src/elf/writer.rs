//! The parts that executables and relocatable files share: headers, names and symbols.

use object::Endianness;
use object::elf;
use object::write::elf::{
    AttributesWriter, Encoder, FileHeader, FileHeaderLayout, ProgramHeader, Rel, SectionHeader, Sym,
};
use rvkit_isa::{Abi, Arch, Extension, Note, Xlen, note};
use rvkit_source::Diagnostic;

use crate::items::SymbolKind;
use crate::object::{Attributes, Binding, Object, Section, Symbol};

/// The tag of the attribute that holds an ISA string.
pub(crate) const TAG_RISCV_ARCH: u8 = 5;

/// An ELF file that is written front to back.
pub(crate) struct Writer {
    pub bytes: Vec<u8>,
    arch: Arch,
    abi: Abi,
    encoder: Encoder<Endianness>,
    headers: Vec<SectionHeader>,
    section_names: Vec<u8>,
    symbols: Vec<u8>,
    symbol_names: Vec<u8>,
    local_symbols: u32,
}

/// Where a symbol is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DefinedIn {
    Section(u32),
    Special(elf::SymbolSection),
}

/// What the symbol table says of a symbol.
pub(crate) struct SymbolEntry<'a> {
    pub name: &'a [u8],
    pub binding: Binding,
    pub kind: elf::SymbolType,
    pub defined_in: DefinedIn,
    pub value: u64,
    pub size: u32,
}

impl<'a> SymbolEntry<'a> {
    /// A label that no other file sees, at `value` in the section with index `section`.
    pub fn local_label(name: &'a [u8], section: u32, value: u32) -> SymbolEntry<'a> {
        let defined_in = DefinedIn::Section(section);
        let value = value.into();
        SymbolEntry {
            name,
            binding: Binding::Local,
            kind: elf::STT_NOTYPE,
            defined_in,
            value,
            size: 0,
        }
    }

    /// `symbol` as a plain number, until the caller finds it a section.
    pub fn absolute(object: &'a Object, symbol: &Symbol, value: i64) -> SymbolEntry<'a> {
        SymbolEntry {
            name: object.name_of(symbol),
            binding: symbol.binding,
            kind: symbol_type(symbol, Attributes::default()),
            defined_in: DefinedIn::Special(elf::SHN_ABS),
            value: object.xlen().truncate(value as u64),
            size: symbol.size,
        }
    }
}

impl Writer {
    /// A file with room for its header and so many program headers. With no `abi`, it has the one
    /// that `arch` implies.
    pub fn new(arch: Arch, abi: Option<Abi>, segments: usize) -> Writer {
        let encoder = Encoder::new(Endianness::Little, arch.xlen == Xlen::Rv64, elf::EM_RISCV);
        let headers = encoder.file_header_size() + segments as u64 * encoder.program_header_size();
        let mut symbols = Vec::new();
        encoder.null_symbol(&mut symbols);
        Writer {
            bytes: vec![0; headers as usize],
            arch,
            abi: abi.unwrap_or(Abi::implied_by(arch)),
            encoder,
            headers: Vec::new(),
            section_names: vec![0],
            symbols,
            symbol_names: vec![0],
            local_symbols: 1,
        }
    }

    /// Pads to a multiple of `alignment`, and gives the offset.
    pub fn align(&mut self, alignment: u32) -> u64 {
        self.bytes.resize(self.bytes.len().next_multiple_of(alignment as usize), 0);
        self.bytes.len() as u64
    }

    /// [`Writer::align`] for contents that are not mapped from the file, and so need only a little.
    pub fn align_contents(&mut self, alignment: u32) -> u64 {
        self.align(alignment.min(16))
    }

    /// Records a section whose bytes are written, and gives its index.
    pub fn section(&mut self, name: &str, header: SectionHeader) -> u32 {
        let sh_name = push_name(&mut self.section_names, name.as_bytes());
        self.headers.push(SectionHeader { sh_name, ..header });
        self.headers.len() as u32
    }

    /// Writes a whole section.
    pub fn append(&mut self, name: &str, header: SectionHeader, contents: &[u8]) -> u32 {
        let sh_offset = self.align(header.sh_addralign.max(1) as u32);
        self.bytes.extend_from_slice(contents);
        self.section(name, SectionHeader { sh_offset, sh_size: contents.len() as u64, ..header })
    }

    /// Adds a symbol, and gives its index. Local ones come first.
    pub fn symbol(&mut self, entry: SymbolEntry) -> u32 {
        let binding = match entry.binding {
            Binding::Local => elf::STB_LOCAL,
            Binding::Weak => elf::STB_WEAK,
            Binding::Global => elf::STB_GLOBAL,
        };
        self.local_symbols += u32::from(entry.binding == Binding::Local);
        let (section, st_shndx) = match entry.defined_in {
            DefinedIn::Section(index) => (Some(index), elf::SHN_UNDEF),
            DefinedIn::Special(index) => (None, index),
        };
        let symbol = Sym {
            section,
            st_name: push_name(&mut self.symbol_names, entry.name),
            st_info: elf::SymbolInfo::new(binding, entry.kind),
            st_other: elf::SymbolOther(0),
            st_shndx,
            st_value: entry.value,
            st_size: entry.size.into(),
        };
        let index = self.symbols.len() as u64 / self.encoder.sym_size();
        self.encoder.symbol(&mut self.symbols, &symbol);
        index as u32
    }

    /// Writes the symbol table, and gives its section's index.
    pub fn symbol_table(&mut self) -> u32 {
        let (names, symbols) =
            (std::mem::take(&mut self.symbol_names), std::mem::take(&mut self.symbols));
        let names = self.append(".strtab", self.encoder.strtab_section_header(), &names);
        self.append(
            ".symtab",
            self.encoder.symtab_section_header(names, self.local_symbols),
            &symbols,
        )
    }

    /// Writes the relocations of `section`, which has `index`, and gives their section's index.
    pub fn relocations(
        &mut self,
        section: &Section,
        index: u32,
        symbol_table: u32,
        relocations: &[Rel],
    ) -> u32 {
        let mut bytes = Vec::new();
        for relocation in relocations {
            self.encoder.relocation(&mut bytes, true, relocation);
        }
        let header = self.encoder.relocation_section_header(true);
        let sh_flags = flags_in_group(header.sh_flags, section);
        let header = SectionHeader { sh_flags, sh_link: symbol_table, sh_info: index, ..header };
        self.append(&format!(".rela{}", section.name), header, &bytes)
    }

    /// Writes the COMDAT group of `sections`, whose name is that of the symbol `signature`.
    pub fn comdat_group(&mut self, signature: u32, symbol_table: u32, sections: &[u32]) {
        let words = [elf::GRP_COMDAT.0].into_iter().chain(sections.iter().copied());
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        let header = self.encoder.comdat_section_header();
        let header = SectionHeader { sh_link: symbol_table, sh_info: signature, ..header };
        self.append(".group", header, &bytes);
    }

    pub fn note(&mut self, note: &Note) {
        let (owner, descriptor) = ([note::OWNER.as_bytes(), b"\0"].concat(), note.to_bytes());
        let mut bytes = [owner.len() as u32, descriptor.len() as u32, note::KIND]
            .map(u32::to_le_bytes)
            .concat();
        for part in [owner, descriptor] {
            bytes.extend(part);
            bytes.resize(bytes.len().next_multiple_of(4), 0);
        }
        self.append(note::SECTION, header(Attributes::of_name(note::SECTION), 4), &bytes);
    }

    /// Names the instruction set, for disassemblers and linkers.
    fn architecture(&mut self) {
        let mut attributes = AttributesWriter::new(Endianness::Little);
        attributes.start_subsection(b"riscv");
        attributes.start_subsubsection(elf::Tag_File);
        attributes.write_attribute_tag(TAG_RISCV_ARCH.into());
        attributes.write_attribute_string(self.arch.with_versions().as_bytes());
        attributes.end_subsubsection();
        attributes.end_subsection();
        let kind = Attributes { kind: elf::SHT_RISCV_ATTRIBUTES, ..Attributes::default() };
        self.append(".riscv.attributes", header(kind, 1), &attributes.data());
    }

    pub fn finish(
        mut self,
        e_type: elf::FileType,
        entry: u32,
        segments: &[ProgramHeader],
    ) -> Result<Vec<u8>, Vec<Diagnostic>> {
        self.architecture();
        let refuse = |why: String| vec![Diagnostic::error(None, why)];
        if self.headers.len() + 2 >= usize::from(elf::SHN_LORESERVE) {
            return Err(refuse(
                "the file would have more sections than ELF's limit of 65279".to_owned(),
            ));
        }
        const NAMES: &str = ".shstrtab";
        let names = [&self.section_names, NAMES.as_bytes(), b"\0"].concat();
        let shstrtab_index = self.append(NAMES, self.encoder.strtab_section_header(), &names);
        let layout = FileHeaderLayout {
            e_phoff: if segments.is_empty() { 0 } else { self.encoder.file_header_size() },
            segment_num: segments.len() as u32,
            e_shoff: self.align(self.arch.xlen.bytes()),
            section_num: self.headers.len() as u32 + 1,
            shstrtab_index,
        };
        self.encoder.null_section_header(&mut self.bytes, &layout);
        for header in &self.headers {
            self.encoder.section_header(&mut self.bytes, header);
        }
        let compressed = if self.arch.has(Extension::C) { elf::EF_RISCV_RVC.0 } else { 0 };
        let header = FileHeader {
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            e_type,
            e_machine: elf::EM_RISCV,
            e_entry: entry.into(),
            e_flags: elf::FileFlags(compressed | self.abi.elf_flags()),
        };
        let mut front = Vec::new();
        self.encoder
            .file_header(&mut front, &header, &layout)
            .map_err(|error| refuse(error.to_string()))?;
        for segment in segments {
            self.encoder.program_header(&mut front, segment);
        }
        self.bytes[..front.len()].copy_from_slice(&front);
        Ok(self.bytes)
    }
}

/// The header of a section that has no place yet.
pub(crate) fn header(attributes: Attributes, alignment: u32) -> SectionHeader {
    SectionHeader {
        sh_name: 0,
        sh_type: attributes.kind,
        sh_flags: attributes.flags,
        sh_addr: 0,
        sh_offset: 0,
        sh_size: 0,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: alignment.into(),
        sh_entsize: attributes.entry_size.into(),
    }
}

/// `flags`, saying whether `section` is in a group.
pub(crate) fn flags_in_group(flags: elf::SectionFlags, section: &Section) -> elf::SectionFlags {
    let others = elf::SectionFlags(flags.0 & !elf::SHF_GROUP.0);
    if section.group.is_some() { others | elf::SHF_GROUP } else { others }
}

/// The type of a symbol in a section with `attributes`.
pub(crate) fn symbol_type(symbol: &Symbol, attributes: Attributes) -> elf::SymbolType {
    match symbol.kind {
        _ if attributes.has(elf::SHF_TLS) => elf::STT_TLS,
        SymbolKind::Unknown => elf::STT_NOTYPE,
        SymbolKind::Function => elf::STT_FUNC,
        SymbolKind::Object => elf::STT_OBJECT,
    }
}

fn push_name(table: &mut Vec<u8>, name: &[u8]) -> u32 {
    if name.is_empty() {
        return 0;
    }
    let offset = table.len() as u32;
    table.extend_from_slice(name);
    table.push(0);
    offset
}
