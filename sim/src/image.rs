//! A static executable, parsed and checked.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::section_header::{SHN_UNDEF, SHT_SYMTAB};
use goblin::elf::{
    Elf, Header, ProgramHeader, SectionHeader, Symtab, header, program_header as ph,
};
use rvkit_isa::note::{self, NoteError};
use rvkit_isa::{Address, Arch, Dialect, Extension, Note, Xlen};

use crate::memory::{Memory, PAGE_SIZE, Perms};

const MAX_PROGRAM_HEADERS: u16 = 256;
const FLAG_COMPRESSED: u32 = 1;

/// Why a file cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// The file does not begin as ELF files do.
    #[error("it is not an ELF file")]
    NotElf,
    /// The file is for another processor.
    #[error("it is built for {0}, not for RISC-V")]
    OtherMachine(&'static str),
    /// The file is linked where a guest has no memory.
    #[error(
        "it is linked at {0:#x}, and rvkit keeps a program in the low 4 GiB: link it lower, \
         as with `-Wl,-Ttext-segment=0x10000`"
    )]
    TooHigh(u64),
    /// The file needs a dynamic linker.
    #[error("it is linked dynamically: link it with `-static`")]
    Dynamic,
    /// The file is an object file or a core dump.
    #[error("it is not an executable: link it first")]
    NotExecutable,
    /// The file is cut short or contradicts itself.
    #[error("it is truncated or malformed: {0}")]
    Malformed(String),
    /// The file's rvkit note cannot be read.
    #[error(transparent)]
    Note(#[from] NoteError),
    /// The stack or the heap cannot be set up.
    #[error("{0}")]
    Start(String),
}

impl From<goblin::error::Error> for LoadError {
    fn from(error: goblin::error::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

/// A part of the file that is loaded into memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Where it is loaded.
    pub address: Address,
    /// Its size in memory. What the file does not give is zero.
    pub size: u32,
    /// What the guest may do with it.
    pub perms: Perms,
    /// Where its contents lie in [`Image::bytes`].
    pub contents: Range<usize>,
}

impl Segment {
    fn overlaps(&self, other: &Segment) -> bool {
        let last = |segment: &Segment| segment.address + (segment.size - 1);
        self.address <= last(other) && other.address <= last(self)
    }
}

/// An executable, ready to be loaded into any number of machines. Clones share the file's bytes.
#[derive(Clone, Debug)]
pub struct Image {
    /// The address of the first instruction.
    pub entry: Address,
    arch: Arch,
    bytes: Arc<Vec<u8>>,
    segments: Vec<Segment>,
    sections: Vec<SectionHeader>,
    note: Note,
    program_headers: Option<ProgramHeaders>,
    is_in_flash: bool,
}

/// The table of program headers, in a file that loads it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProgramHeaders {
    pub address: Address,
    pub entry_size: u16,
    pub count: u16,
}

impl Image {
    /// Reads an ELF file.
    pub fn parse(bytes: impl Into<Vec<u8>>) -> Result<Self, LoadError> {
        let bytes = bytes.into();
        let header = read_header(&bytes)?;
        let xlen = if header.container()? == Container::Big { Xlen::Rv64 } else { Xlen::Rv32 };
        let layout = layout_of(xlen);
        let mut elf = Elf::lazy_parse(header)?;
        elf.program_headers =
            ProgramHeader::parse(&bytes, header.e_phoff as usize, header.e_phnum.into(), layout)?;
        elf.section_headers =
            SectionHeader::parse(&bytes, header.e_shoff as usize, header.e_shnum.into(), layout)?;
        if elf.program_headers.iter().any(|header| header.p_type == ph::PT_INTERP) {
            return Err(LoadError::Dynamic);
        }
        let loaded =
            elf.program_headers.iter().filter(|it| it.p_type == ph::PT_LOAD && it.p_memsz > 0);
        let mut segments: Vec<_> = loaded
            .clone()
            .map(|header| read_segment(header, bytes.len()))
            .collect::<Result<_, _>>()?;
        // With no data to copy there is still a segment for it, which is empty.
        let is_apart = |it: &ProgramHeader| ![0, it.p_vaddr].contains(&it.p_paddr);
        let is_in_flash =
            elf.program_headers.iter().any(|it| it.p_type == ph::PT_LOAD && is_apart(it));
        for header in loaded.filter(|it| is_apart(it) && it.p_filesz > 0).map(initial_copy) {
            let copy = read_segment(&header, bytes.len())?;
            if !segments.iter().any(|segment| segment.overlaps(&copy)) {
                segments.push(copy);
            }
        }
        if segments.is_empty() {
            return Err(LoadError::Malformed("it has nothing to load".into()));
        }
        let mut note = read_note(&elf, &bytes)?;
        if note.hides_ecalls && note.dialect.is_teaching() {
            for segment in segments.iter().filter(|segment| segment.perms.allows(Perms::X)) {
                let calls = note::restore_ecalls(&mut bytes[segment.contents.clone()].to_vec());
                let starts = calls.into_iter().map(|offset| segment.address + offset);
                note.linux_code.extend(starts.map(|start| start..start.saturating_add(4)));
            }
        }
        let offset = header.e_phoff as usize;
        let holder = segments.iter().find(|segment| segment.contents.contains(&offset));
        let program_headers = holder.map(|segment| ProgramHeaders {
            address: segment.address + (offset - segment.contents.start) as u32,
            entry_size: header.e_phentsize,
            count: header.e_phnum,
        });
        let sections = elf.section_headers;
        let entry = xlen.address(header.e_entry).ok_or(LoadError::TooHigh(header.e_entry))?;
        // Without compressed instructions, data that is run by mistake is far likelier to stop at
        // once.
        let arch = match header.e_flags & FLAG_COMPRESSED {
            0 => Arch::full(xlen).without(Extension::C),
            _ => Arch::full(xlen),
        };
        Ok(Self {
            entry,
            arch,
            bytes: bytes.into(),
            segments,
            sections,
            note,
            program_headers,
            is_in_flash,
        })
    }

    /// The width that it is built for, with every extension: but C, unless its header asks for
    /// that.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What is loaded, in the file's order.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The address after the highest segment.
    pub fn end(&self) -> u32 {
        self.segments.iter().map(|s| s.address.saturating_add(s.size)).max().unwrap_or(0)
    }

    /// What the file says of itself, or the default if it has no rvkit note.
    pub fn note(&self) -> &Note {
        &self.note
    }

    /// The dialect whose calls the program makes.
    pub fn dialect(&self) -> Dialect {
        self.note.dialect
    }

    /// Whether it is linked to start from flash memory, and so for a machine with no kernel.
    pub(crate) fn is_in_flash(&self) -> bool {
        self.is_in_flash
    }

    /// The address after the last instruction.
    pub(crate) fn end_of_code(&self) -> Option<Address> {
        let code = self.sections.iter().filter(|section| section.is_executable());
        code.map(|section| section.sh_addr.saturating_add(section.sh_size)).max()?.try_into().ok()
    }

    pub(crate) fn program_headers(&self) -> Option<ProgramHeaders> {
        self.program_headers
    }

    /// The address of a symbol, preferring a global one. This searches the symbol table.
    pub fn symbol(&self, name: &str) -> Option<u32> {
        let table = self.sections.iter().find(|section| section.sh_type == SHT_SYMTAB)?;
        let names = self.bytes.get(self.sections.get(table.sh_link as usize)?.file_range()?)?;
        let layout = layout_of(self.arch.xlen);
        let count = table.sh_size as usize / goblin::elf::Sym::size(layout.container);
        let symbols = Symtab::parse(&self.bytes, table.sh_offset as usize, count, layout).ok()?;
        let is_named = |offset: usize| {
            let rest = names.get(offset..).and_then(|text| text.strip_prefix(name.as_bytes()));
            rest.is_some_and(|rest| rest.first() == Some(&0))
        };
        // Global symbols follow the local ones.
        let defined = symbols.iter().filter(|symbol| symbol.st_shndx != SHN_UNDEF as usize);
        defined.filter(|symbol| is_named(symbol.st_name)).last().map(|s| s.st_value as u32)
    }

    /// A fresh address space that holds the segments.
    pub(crate) fn load(&self) -> Memory {
        let mut memory = Memory::new();
        for &Segment { address, size, perms, ref contents } in &self.segments {
            // A page that two segments share serves both.
            let ends = [address, address + (size - 1)]
                .map(|end| (end / PAGE_SIZE * PAGE_SIZE, memory.perms_at(end)));
            let shared = ends.into_iter().filter_map(|(page, old)| Some((page, 1, old? | perms)));
            for (start, len, perms) in [(address, size, perms)].into_iter().chain(shared) {
                memory.map(start, len, perms).expect("segments were checked to fit");
            }
            let mut contents = Cow::Borrowed(&self.bytes[contents.clone()]);
            // Only memory is changed: on QEMU the file's own words keep its calls from Linux.
            if self.note.hides_ecalls && self.dialect().is_teaching() && perms.allows(Perms::X) {
                note::restore_ecalls(contents.to_mut());
            }
            memory.poke(address, &contents).expect("it was just mapped");
        }
        memory.take_changed_code();
        memory
    }
}

fn layout_of(xlen: Xlen) -> Ctx {
    Ctx::new(if xlen == Xlen::Rv64 { Container::Big } else { Container::Little }, Endian::Little)
}

/// A program that is linked for flash memory has its data's first values at another address, from
/// which its start-up code copies them.
fn initial_copy(header: &ProgramHeader) -> ProgramHeader {
    let (p_vaddr, p_memsz) = (header.p_paddr, header.p_filesz);
    ProgramHeader { p_vaddr, p_memsz, p_flags: ph::PF_R, ..header.clone() }
}

fn read_header(bytes: &[u8]) -> Result<Header, LoadError> {
    if !bytes.starts_with(header::ELFMAG) {
        return Err(LoadError::NotElf);
    }
    let header = Elf::parse_header(bytes)?;
    Err(if header.e_machine != header::EM_RISCV {
        LoadError::OtherMachine(header::machine_to_str(header.e_machine))
    } else if header.endianness()? == Endian::Big {
        LoadError::Malformed("it is big-endian".into())
    } else if header.e_type == header::ET_DYN {
        LoadError::Dynamic
    } else if header.e_type != header::ET_EXEC {
        LoadError::NotExecutable
    } else if header.e_phnum > MAX_PROGRAM_HEADERS {
        LoadError::Malformed(format!("it has more than {MAX_PROGRAM_HEADERS} program headers"))
    } else {
        return Ok(header);
    })
}

fn read_segment(header: &ProgramHeader, file_len: usize) -> Result<Segment, LoadError> {
    let address = Address::try_from(header.p_vaddr).or(Err(LoadError::TooHigh(header.p_vaddr)))?;
    let malformed = |why| Err(LoadError::Malformed(format!("the segment at {address:#x} {why}")));
    let contents = if header.p_filesz == 0 { 0..0 } else { header.file_range() };
    if contents.end > file_len {
        return malformed("reaches past the end of the file");
    }
    if header.p_filesz > header.p_memsz {
        return malformed("is larger in the file than in memory");
    }
    if header.p_vaddr.saturating_add(header.p_memsz) > 1 << 32 || header.p_memsz == 1 << 32 {
        return malformed("reaches past 4 GiB");
    }
    let perms = [(ph::PF_R, Perms::R), (ph::PF_W, Perms::W), (ph::PF_X, Perms::X)]
        .into_iter()
        .filter(|(flag, _)| header.p_flags & flag != 0)
        .fold(Perms::NONE, |all, (_, perms)| all | perms);
    Ok(Segment { address, size: header.p_memsz as u32, perms, contents })
}

fn read_note(elf: &Elf<'_>, bytes: &[u8]) -> Result<Note, NoteError> {
    let in_segments = elf.iter_note_headers(bytes).into_iter().flatten().map_while(Result::ok);
    let in_sections = elf.iter_note_sections(bytes, None).into_iter().flatten();
    (in_segments.chain(in_sections.map_while(Result::ok)))
        .find(|found| found.name == note::OWNER && found.n_type == note::KIND)
        .map_or_else(|| Ok(Note::default()), |found| Note::parse(found.desc))
}
