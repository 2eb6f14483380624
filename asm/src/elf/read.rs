//! Relocatable files from other tools, or from an earlier build.

use std::borrow::Cow;

use goblin::elf::{Elf, Reloc, SectionHeader, Sym};
use goblin::strtab::Strtab;
use object::elf::{self, RelocationType, SectionFlags, SectionType, SymbolSection};

use rvkit_isa::{Abi, Arch, Extension, Inst, Note, Xlen, note};
use rvkit_source::Diagnostic;

use super::writer::TAG_RISCV_ARCH;
use crate::items::{Name, SymbolKind};
use crate::layout::UPPER_SIZE;
use crate::limits;
use crate::object::{
    Attributes, Binding, Definition, Fixup, Kind, Object, Section, SourceLocation, SymbolId,
};

pub(super) fn refusal(name: &str, why: String) -> Vec<Diagnostic> {
    vec![Diagnostic::error(None, format!("{name}: {why}"))]
}

/// An ELF file for RISC-V.
pub(crate) fn parse(bytes: &[u8]) -> Result<Elf<'_>, String> {
    if !bytes.starts_with(&elf::ELFMAG) {
        return Err("this is not an ELF file".to_owned());
    }
    let file = Elf::parse(bytes).map_err(|error| format!("this ELF file is damaged: {error}"))?;
    match (elf::Machine(file.header.e_machine), !file.little_endian) {
        (elf::EM_RISCV, false) if has_plausible_size(&file, bytes.len() as u64) => Ok(file),
        (elf::EM_RISCV, false) => Err(DAMAGED.to_owned()),
        (elf::EM_RISCV, true) => Err("this is big-endian code, which rvkit cannot run".to_owned()),
        _ => Err("this ELF file is not for RISC-V".to_owned()),
    }
}

/// The width that the ELF file in `bytes` is for.
pub fn elf_width(bytes: &[u8]) -> Xlen {
    let class = bytes.get(elf::ELFMAG.len()).copied().map(elf::FileClass);
    if class == Some(elf::ELFCLASS64) { Xlen::Rv64 } else { Xlen::Rv32 }
}

/// Whether the header says that there may be compressed instructions.
pub(crate) fn has_compressed(file: &Elf) -> bool {
    file.header.e_flags & elf::EF_RISCV_RVC.0 != 0
}

/// Whether the sections and the names of `file` add up to about its `size`. A damaged file could
/// make many sections share the same bytes, or many symbols one long name, and so take quadratic
/// time and memory to read.
fn has_plausible_size(file: &Elf, size: u64) -> bool {
    /// Some sharing is normal: tools store `text` as the end of `.text`.
    const SHARING: u64 = 16;
    let length = |table: &Strtab, at| table.get_at(at).map_or(0, |name| name.len() as u64);
    let sections = file.section_headers.iter();
    let contents = sections.clone().filter_map(SectionHeader::file_range);
    let names = sections
        .map(|header| {
            let signature = signature(file, header).map_or(0, |name| name.len() as u64);
            length(&file.shdr_strtab, header.sh_name) + signature
        })
        .chain(file.syms.iter().map(|symbol| length(&file.strtab, symbol.st_name)));
    contents.map(|range| range.len() as u64).fold(0, u64::saturating_add) <= size
        && names.sum::<u64>() <= SHARING * size
}

pub(crate) const DAMAGED: &str = "this ELF file is damaged: an offset or an index is out of range";

impl Object {
    /// Reads the ELF relocatable file called `name`.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Object, Vec<Diagnostic>> {
        parse(bytes).and_then(|file| convert(name, &file, bytes)).map_err(|why| refusal(name, why))
    }
}

fn convert(name: &str, file: &Elf, bytes: &[u8]) -> Result<Object, String> {
    if elf::FileType(file.header.e_type) != elf::ET_REL {
        return Err(
            "this is already linked; only object files and archives can be linked".to_owned()
        );
    }
    let mut object = Object::new(name, elf_width(bytes));
    object.arch = object.arch.union(named_arch(file, bytes).unwrap_or_default());
    object.arch = match has_compressed(file) {
        true => object.arch.with(Extension::C),
        false => object.arch.without(Extension::C),
    };
    let abi = Abi::of_elf(elf_width(bytes), file.header.e_flags);
    object.abi = Some(abi.ok_or("this has a calling convention that rvkit does not know")?);
    let mut notes = file.iter_note_sections(bytes, Some(note::SECTION)).into_iter().flatten();
    let note = notes.next().and_then(Result::ok).map(|found| Note::parse(found.desc));
    let note = note.transpose().map_err(|error| error.to_string())?.unwrap_or_default();
    object.dialect = note.dialect;

    let (mut sections, mut room) = (Vec::new(), limits::CONTENT_BYTES as usize);
    for header in &file.section_headers {
        let name = file.shdr_strtab.get_at(header.sh_name).unwrap_or_default();
        sections.push(add_section(&mut object, name, header, bytes, &mut room)?);
    }
    object.align_code(has_compressed(file));
    for section in object.sections.iter_mut().filter(|it| it.attributes.is_code()) {
        if note.hides_ecalls {
            note::restore_ecalls(&mut section.data);
        }
    }
    let mut symbols = Vec::new();
    for symbol in &file.syms {
        let name = file.strtab.get_at(symbol.st_name).unwrap_or_default();
        symbols.push(add_symbol(&mut object, name, &symbol, &sections)?);
    }
    for header in &file.section_headers {
        let Some(group) = signature(file, header).map(Name::from) else { continue };
        let members = comdat_members(header, bytes).into_iter().flatten();
        for member in members.filter_map(|index| *sections.get(index)?) {
            object.sections[member].group = Some(group.clone());
        }
    }
    for (header, table) in &file.shdr_relocs {
        let target = sections.get(file.section_headers[*header].sh_info as usize).ok_or(DAMAGED)?;
        if let Some(index) = *target {
            add_fixups(&mut object.sections[index], table.to_vec(), &symbols, object.arch)?;
        }
    }
    Ok(object)
}

/// What the file's attributes name. The ISA string is the only text among them.
fn named_arch(file: &Elf, bytes: &[u8]) -> Option<Arch> {
    let mut headers = file.section_headers.iter();
    let header = headers.find(|it| SectionType(it.sh_type) == elf::SHT_RISCV_ATTRIBUTES)?;
    let attributes = bytes.get(header.file_range()?)?;
    let tag = memchr::memmem::find(attributes, &[TAG_RISCV_ARCH, b'r', b'v'])?;
    let text = std::ffi::CStr::from_bytes_until_nul(&attributes[tag + 1..]).ok()?;
    Some(Arch::parse_leniently(text.to_str().ok()?).ok()?.0)
}

/// The name of the group that `header` describes, if it describes one.
fn signature<'a>(file: &Elf<'a>, header: &SectionHeader) -> Option<&'a str> {
    let is_group = SectionType(header.sh_type) == elf::SHT_GROUP;
    let symbol = file.syms.get(header.sh_info as usize).filter(|_| is_group)?;
    match elf::SymbolInfo(symbol.st_info).st_type() {
        elf::STT_SECTION => {
            file.shdr_strtab.get_at(file.section_headers.get(symbol.st_shndx)?.sh_name)
        }
        _ => file.strtab.get_at(symbol.st_name),
    }
}

/// The indices of a group's sections, if it is a COMDAT group.
fn comdat_members(header: &SectionHeader, bytes: &[u8]) -> Option<impl Iterator<Item = usize>> {
    let words = bytes.get(header.file_range()?)?.as_chunks().0;
    let mut words = words.iter().map(|&word| u32::from_le_bytes(word));
    (words.next()? == elf::GRP_COMDAT.0).then(|| words.map(|index| index as usize))
}

/// Gives the section's index, or `None` if no executable needs it. `room` is how many bytes
/// compressed
/// sections may still expand to.
fn add_section(
    object: &mut Object,
    stored_name: &str,
    header: &SectionHeader,
    bytes: &[u8],
    room: &mut usize,
) -> Result<Option<usize>, String> {
    let (kind, flags) = (SectionType(header.sh_type), SectionFlags(header.sh_flags));
    let attributes = Attributes { kind, flags, entry_size: header.sh_entsize as u32 };
    let name = match stored_name.strip_prefix(".zdebug_") {
        Some(rest) => Cow::Owned(format!(".debug_{rest}")),
        None => Cow::Borrowed(stored_name),
    };
    if !(attributes.is_loaded() && name != ".eh_frame" || name.starts_with(".debug_")) {
        return Ok(None);
    }
    let alignment = header.sh_addralign.max(1);
    if !alignment.is_power_of_two() || alignment.ilog2() > limits::ALIGNMENT_LOG2 {
        return Err(format!("the alignment of `{name}` is not a power of two up to 1 MiB"));
    }
    // The bytes before a zlib stream: ELF's header, or "ZLIB" and a size in GNU's older format.
    let preamble = match attributes.has(elf::SHF_COMPRESSED) {
        true => Some(3 * object.xlen().bytes() as usize),
        false => (name != stored_name).then_some(12),
    };
    let index = object.add_section(&name, attributes);
    let section = &mut object.sections[index];
    // Padding between the units of a debug section would end it early.
    section.alignment = if preamble.is_some() { 1 } else { alignment as u32 };
    match header.file_range() {
        Some(range) if let Some(preamble) = preamble => {
            let stream = bytes.get(range).and_then(|all| all.get(preamble..)).ok_or(DAMAGED)?;
            let inflated = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(stream, *room);
            section.data = inflated.map_err(|_| {
                format!("`{name}` is not zlib data of at most 256 MiB; build it without `-gz`")
            })?;
            *room = room.saturating_sub(section.data.len());
        }
        Some(range) => section.data = bytes.get(range).ok_or(DAMAGED)?.to_vec(),
        None if header.sh_size <= limits::ZEROED_BYTES => section.zeros = header.sh_size as u32,
        None => return Err(format!("`{name}` is larger than the limit of 1 GiB")),
    }
    Ok(Some(index))
}

fn add_symbol(
    object: &mut Object,
    name: &str,
    symbol: &Sym,
    sections: &[Option<usize>],
) -> Result<SymbolId, String> {
    let (info, value) = (elf::SymbolInfo(symbol.st_info), symbol.st_value as u32);
    let definition = match SymbolSection(symbol.st_shndx as u16) {
        _ if info.st_type() == elf::STT_FILE => return Ok(SymbolId::ZERO),
        elf::SHN_UNDEF if name.is_empty() => return Ok(SymbolId::ZERO),
        elf::SHN_UNDEF => Definition::Undefined,
        elf::SHN_ABS => Definition::Absolute(symbol.st_value as i64),
        elf::SHN_COMMON => Definition::Common { alignment: value },
        _ => match *sections.get(symbol.st_shndx).ok_or(DAMAGED)? {
            Some(section) => Definition::Label { section: section as u32, offset: value },
            None => return Ok(SymbolId::ZERO),
        },
    };
    let id = object.add_symbol(name.as_bytes(), definition);
    let added = &mut object[id];
    added.size = symbol.st_size as u32;
    added.is_temporary |= info.st_type() == elf::STT_SECTION || is_mapping_symbol(name);
    added.binding = match info.st_bind() {
        elf::STB_LOCAL => Binding::Local,
        elf::STB_GLOBAL => Binding::Global,
        _ => Binding::Weak,
    };
    added.kind = match info.st_type() {
        elf::STT_FUNC => SymbolKind::Function,
        elf::STT_OBJECT => SymbolKind::Object,
        _ => SymbolKind::Unknown,
    };
    Ok(id)
}

/// Whether a symbol only marks where code or data starts.
pub(crate) fn is_mapping_symbol(name: &str) -> bool {
    matches!(name, "$d" | "$x") || name.starts_with("$xrv")
}

fn add_fixups(
    section: &mut Section,
    mut relocations: Vec<Reloc>,
    symbols: &[SymbolId],
    arch: Arch,
) -> Result<(), String> {
    if !section.fixups.is_empty() {
        return Err(DAMAGED.to_owned());
    }
    relocations.sort_by_key(|relocation| relocation.r_offset);
    let mut free_from = 0;
    for (index, relocation) in relocations.iter().enumerate() {
        let offset = u32::try_from(relocation.r_offset).map_err(|_| DAMAGED)?;
        let addend = i32::try_from(relocation.r_addend.unwrap_or(0))
            .map_err(|_| format!("a relocation in `{}` adds more than 2 GiB", section.name))?;
        let may_relax = relocations.get(index + 1).is_some_and(|next| {
            RelocationType(next.r_type) == elf::R_RISCV_RELAX
                && next.r_offset == relocation.r_offset
        });
        let kind = match RelocationType(relocation.r_type) {
            elf::R_RISCV_RELAX | elf::R_RISCV_NONE => continue,
            elf::R_RISCV_ALIGN if addend == 0 => continue,
            elf::R_RISCV_ALIGN if (0..1 << limits::ALIGNMENT_LOG2).contains(&addend) => {
                section.alignment = section.alignment.max((addend as u32 + 1).next_power_of_two());
                Kind::ElfAlign
            }
            elf::R_RISCV_CALL | elf::R_RISCV_CALL_PLT if may_relax => {
                let jump = section.data.get(offset as usize + UPPER_SIZE as usize..);
                let jump = u32::from_le_bytes(*jump.and_then(<[u8]>::first_chunk).ok_or(DAMAGED)?);
                let link = Inst::decode(jump).ok_or(DAMAGED)?.rd;
                Kind::call(link, arch.has(Extension::C), arch.xlen)
            }
            other => Kind::elf(other),
        };
        let symbol = *symbols.get(relocation.r_sym).ok_or(DAMAGED)?;
        let fixup = Fixup { offset, kind, symbol, addend, source: SourceLocation::default() };
        let end = offset.saturating_add(fixup.placeholder().unwrap_or(0));
        if offset < free_from || end as usize > section.data.len() {
            return Err(DAMAGED.to_owned());
        }
        free_from = end;
        section.fixups.push(fixup);
    }
    Ok(())
}
