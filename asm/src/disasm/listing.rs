//! What the disassembler needs of an ELF file: sections, labels and relocations.

use std::collections::BTreeMap;

use goblin::elf::Elf;
use object::elf::{self, RelocationType, SectionFlags, SectionType};
use rustc_hash::FxHashSet;
use rvkit_isa::{Arch, Extension, Inst};

use crate::elf::{DAMAGED, elf_width, has_compressed, is_mapping_symbol, parse};
use crate::items::{Address, Name, SectionKind, Spelled};
use crate::limits;
use crate::object::Attributes;

/// A longer name is left out, as any number of lines may show it.
const LONGEST_NAME: usize = 4096;

pub(super) struct Listing<'a> {
    /// In order of address, for an executable.
    pub sections: Vec<Section<'a>>,
    pub is_linked: bool,
    /// The width, with C if the file may have compressed instructions.
    pub arch: Arch,
    pub gp: Option<u32>,
    /// The directives for symbols that no section holds.
    pub declarations: Vec<String>,
    names: FxHashSet<Name>,
}

/// A loaded section.
pub(super) struct Section<'a> {
    pub name: &'a str,
    index: usize,
    pub attributes: Attributes,
    pub alignment: u32,
    pub address: u32,
    pub size: u32,
    pub bytes: &'a [u8],
    /// By offset.
    pub labels: BTreeMap<u32, Vec<Label>>,
    pub relocations: BTreeMap<u32, Vec<Relocation>>,
}

pub(super) struct Label {
    pub name: Name,
    /// The directive that exports it.
    pub binding: Option<&'static str>,
}

pub(super) struct Relocation {
    pub kind: RelocationType,
    pub target: Address,
}

impl Section<'_> {
    /// The instruction at `offset`, if one lies there that assembles back to its bytes.
    pub fn instruction(&self, offset: u32, arch: Arch) -> Option<Inst> {
        let is_aligned = self.address.wrapping_add(offset).is_multiple_of(arch.code_alignment());
        let bytes = self.bytes.get(offset as usize..).filter(|_| self.attributes.is_code())?;
        let size = Inst::size_of((*bytes.first()?).into());
        let bytes = bytes.get(..size as usize).filter(|_| is_aligned)?;
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
        let inst = Inst::decode_at(bits, arch.xlen)?;
        (inst.encode() == bits && size >= arch.code_alignment()).then_some(inst)
    }

    fn instructions(&self, arch: Arch) -> impl Iterator<Item = (u32, Inst)> {
        let at = move |offset| (offset, self.instruction(offset, arch));
        let places = std::iter::successors(Some(at(0)), move |&(offset, inst): &(u32, _)| {
            let next = offset + inst.map_or(arch.code_alignment(), Inst::size);
            (self.attributes.is_code() && (next as usize) < self.bytes.len()).then(|| at(next))
        });
        places.filter_map(|(offset, inst)| Some((offset, inst?)))
    }
}

impl<'a> Listing<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Listing<'a>, String> {
        let file = parse(bytes)?;
        let is_linked = elf::FileType(file.header.e_type) != elf::ET_REL;
        let mut addresses = file.program_headers.iter().map(|segment| segment.p_vaddr);
        if addresses.any(|address| u32::try_from(address).is_err()) {
            return Err("this is linked above 4 GiB, and rvkit's addresses have 32 bits".to_owned());
        }
        let sections = read_sections(&file, bytes).ok_or(DAMAGED)?;
        let arch = Arch::base(elf_width(bytes));
        let mut listing = Listing {
            sections,
            is_linked,
            arch: if has_compressed(&file) { arch.with(Extension::C) } else { arch },
            gp: None,
            declarations: Vec::new(),
            names: FxHashSet::default(),
        };

        let names = listing.add_symbols(&file);
        if !is_linked {
            listing.add_relocations(&file, &names);
        } else if !listing.names.contains("_start")
            && let Some((section, offset)) = listing.locate(file.entry as u32)
        {
            listing.add_label(section, offset, "_start", Some(".globl"));
        }
        for index in 0..listing.sections.len() {
            listing.survey_code(index);
        }
        Ok(listing)
    }

    /// Notes the kinds of instruction in a section, and labels the places that they go to.
    fn survey_code(&mut self, index: usize) {
        let (section, mut targets) = (&self.sections[index], Vec::new());
        for (offset, inst) in section.instructions(self.arch) {
            let is_final = |target: &u32| {
                target.is_multiple_of(self.arch.code_alignment())
                    && !section.relocations.contains_key(&offset)
            };
            targets.extend(inst.target(offset).filter(is_final));
        }
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            self.label_at(index, target);
        }
    }

    /// The section that holds an address of an executable, and the offset in it.
    fn locate(&self, address: u32) -> Option<(usize, u32)> {
        let index =
            self.sections.partition_point(|section| section.address <= address).checked_sub(1)?;
        let offset = address - self.sections[index].address;
        (self.is_linked && offset < self.sections[index].size).then_some((index, offset))
    }

    /// The last label up to an address of an executable, and how far back it is.
    pub fn label_before(&self, address: u32) -> Option<(&str, u32)> {
        let (section, offset) = self.locate(address)?;
        let (at, labels) = self.sections[section].labels.range(..=offset).next_back()?;
        Some((&labels.first()?.name, offset - at))
    }

    /// Adds a label under a name that no other has, and gives that name.
    fn add_label(
        &mut self,
        section: usize,
        offset: u32,
        name: &str,
        binding: Option<&'static str>,
    ) -> Name {
        let mut name = Name::from(name);
        while !self.names.insert(name.clone()) {
            name = format!("{name}.{}", self.names.len()).into();
        }
        let labels =
            self.sections[section].labels.entry(offset).or_insert_with(|| Vec::with_capacity(1));
        labels.push(Label { name: name.clone(), binding });
        name
    }

    /// The name of a label at a place, which is made up if there is none.
    fn label_at(&mut self, index: usize, offset: u32) -> Option<Name> {
        let section = &self.sections[index];
        let name = match section.labels.get(&offset).and_then(|labels| labels.first()) {
            Some(label) => return Some(label.name.clone()),
            None if offset > section.size => return None,
            None if self.is_linked => format!(".L{:x}", section.address.wrapping_add(offset)),
            None => format!(".L{index}_{offset:x}"),
        };
        Some(self.add_label(index, offset, &name, None))
    }

    /// For each section header of the file, its position in [`Listing::sections`].
    fn positions_by_index(&self, file: &Elf) -> Vec<Option<usize>> {
        let mut sections = vec![None; file.section_headers.len()];
        for (position, section) in self.sections.iter().enumerate() {
            if let Some(slot) = sections.get_mut(section.index) {
                *slot = Some(position);
            }
        }
        sections
    }

    /// Gives, by index, the name under which each symbol appears. Global names are kept as they
    /// are.
    fn add_symbols(&mut self, file: &Elf) -> Vec<Option<Name>> {
        let sections = self.positions_by_index(file);
        let mut symbols: Vec<_> = file.syms.iter().enumerate().collect();
        symbols
            .sort_by_key(|(_, symbol)| elf::SymbolInfo(symbol.st_info).st_bind() == elf::STB_LOCAL);
        let mut names = vec![None; symbols.len()];
        for (index, symbol) in symbols {
            let name = file.strtab.get_at(symbol.st_name).unwrap_or_default();
            let info = elf::SymbolInfo(symbol.st_info);
            if name == "__global_pointer$" && self.is_linked {
                self.gp = Some(symbol.st_value as u32);
            }
            let binding = match info.st_bind() {
                elf::STB_LOCAL => None,
                elf::STB_WEAK => Some(".weak"),
                _ => Some(".globl"),
            };
            let is_named = !name.is_empty()
                && name != "."
                && name.len() <= LONGEST_NAME
                && !is_mapping_symbol(name)
                && !name.starts_with(".L");
            names[index] = match sections.get(symbol.st_shndx).copied().flatten() {
                Some(section) if is_named => {
                    let is_offset = info.st_type() == elf::STT_TLS && self.is_linked;
                    let offset =
                        (symbol.st_value as u32).wrapping_sub(self.sections[section].address);
                    (offset <= self.sections[section].size && !is_offset)
                        .then(|| self.add_label(section, offset, name, binding))
                }
                None if is_named && binding.is_some() && !self.is_linked => {
                    self.declare(name, &symbol);
                    Some(name.into())
                }
                _ => None,
            };
        }
        names
    }

    /// Notes a global of an object file that no section holds.
    fn declare(&mut self, name: &str, symbol: &goblin::elf::Sym) {
        self.names.insert(name.into());
        let (name, value) = (Spelled(name), symbol.st_value);
        self.declarations.extend(match elf::SymbolSection(symbol.st_shndx as u16) {
            elf::SHN_COMMON => Some(format!(".comm   {name}, {}, {value}", symbol.st_size)),
            elf::SHN_ABS => Some(format!(".globl  {name}\n        .set    {name}, {value:#x}")),
            _ => (elf::SymbolInfo(symbol.st_info).st_bind() == elf::STB_WEAK)
                .then(|| format!(".weak   {name}")),
        });
    }

    fn add_relocations(&mut self, file: &Elf, names: &[Option<Name>]) {
        let sections = self.positions_by_index(file);
        let position_of = |index: usize| sections.get(index).copied().flatten();
        for (header, table) in &file.shdr_relocs {
            let Some(section) = position_of(file.section_headers[*header].sh_info as usize) else {
                continue;
            };
            for entry in table {
                let name = names.get(entry.r_sym).cloned().flatten().or_else(|| {
                    let symbol = file.syms.get(entry.r_sym)?;
                    self.label_at(position_of(symbol.st_shndx)?, symbol.st_value as u32)
                });
                if let Some(name) = name {
                    let target = Address::new(name, entry.r_addend.unwrap_or(0) as i32);
                    let relocation = Relocation { kind: RelocationType(entry.r_type), target };
                    self.sections[section]
                        .relocations
                        .entry(entry.r_offset as u32)
                        .or_default()
                        .push(relocation);
                }
            }
        }
    }
}

/// The loaded sections, or the segments of a file that has been stripped of them.
fn read_sections<'a>(file: &Elf<'a>, bytes: &'a [u8]) -> Option<Vec<Section<'a>>> {
    let section = |name, index, attributes, address: u64, size: u64, bytes| {
        let (labels, relocations) = (BTreeMap::new(), BTreeMap::new());
        Section {
            name,
            index,
            attributes,
            alignment: 4,
            address: address as u32,
            size: size as u32,
            bytes,
            labels,
            relocations,
        }
    };
    let mut sections = Vec::new();
    for (index, header) in file.section_headers.iter().enumerate() {
        let attributes = Attributes {
            kind: SectionType(header.sh_type),
            flags: SectionFlags(header.sh_flags),
            entry_size: 0,
        };
        if attributes.is_loaded() && header.sh_size > 0 {
            let name = file
                .shdr_strtab
                .get_at(header.sh_name)
                .filter(|name| !name.is_empty())
                .unwrap_or(".unnamed");
            let contents = header.file_range().map_or(Some(&[][..]), |range| bytes.get(range))?;
            let alignment = 1 << header.sh_addralign.max(1).ilog2().min(limits::ALIGNMENT_LOG2);
            sections.push(Section {
                alignment,
                ..section(name, index, attributes, header.sh_addr, header.sh_size, contents)
            });
        }
    }
    let loaded = file
        .program_headers
        .iter()
        .filter(|header| elf::ProgramType(header.p_type) == elf::PT_LOAD);
    for header in loaded.filter(|_| file.section_headers.is_empty()) {
        let (name, kind) = if header.is_executable() {
            (".text", SectionKind::Text)
        } else {
            (".data", SectionKind::Data)
        };
        sections.push(section(
            name,
            0,
            kind.into(),
            header.p_vaddr,
            header.p_filesz,
            bytes.get(header.file_range())?,
        ));
    }
    sections.sort_by_key(|section| section.address);
    (sections.iter().map(|section| section.bytes.len()).sum::<usize>() <= bytes.len())
        .then_some(sections)
}
