//! Assembled code and data whose addresses are not yet known.
//!
//! An object keeps more than an ELF relocatable file can: branches, calls and padding have no final
//! size until layout, and a symbol may be any expression over others.

use std::ops::Range;

use ::object::elf;
use rvkit_isa::{Abi, Arch, Compressed, Dialect, Extension, Inst, Op, Reg, Xlen};
use rvkit_source::{Diagnostic, Span};

use crate::items::{Cfi, Loc, Name, SectionKind, SymbolKind};
use crate::value::{Operator, Term};

/// One file's sections and symbols, ready to link.
#[derive(Clone, Debug, Default)]
pub struct Object {
    pub(crate) name: String,
    pub(crate) sections: Vec<Section>,
    pub(crate) symbols: Vec<Symbol>,
    /// The symbols' names, end to end.
    pub(crate) names: Vec<u8>,
    /// The symbols that depend on layout, each after those that it uses.
    pub(crate) computed: Vec<Computed>,
    /// The source files of the line table, by number.
    pub(crate) files: Vec<Option<Vec<u8>>>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) macro_uses: Vec<Span>,
    /// The width, and the extensions that the build or the source names.
    pub(crate) arch: Arch,
    /// `None` for source, which links with code of any calling convention.
    pub(crate) abi: Option<Abi>,
    pub(crate) dialect: Dialect,
    /// The compiler that wrote the source, as `.ident` names it.
    pub(crate) producer: Option<Vec<u8>>,
}

impl Object {
    pub(crate) fn new(name: &str, xlen: Xlen) -> Object {
        let mut object =
            Object { name: name.to_owned(), arch: Arch::base(xlen), ..Object::default() };
        object.add_symbol(b"", Definition::Absolute(0));
        object
    }

    /// The name of the file that this came from.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The dialect that this was assembled in. Source that shows none is assembled as GNU as would.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The width of the registers that this is for.
    pub fn xlen(&self) -> Xlen {
        self.arch.xlen
    }

    /// The extensions that this names or uses.
    pub fn arch(&self) -> Arch {
        self.arch_with(self.sections.iter())
    }

    /// The calling convention, unless this is from source, which links with any.
    pub fn abi(&self) -> Option<Abi> {
        self.abi
    }

    /// This, under the name of the file that its source was made from.
    #[must_use]
    pub fn named(self, name: String) -> Object {
        Object { name, ..self }
    }

    /// This, following `abi` unless it names a convention itself.
    #[must_use]
    pub fn with_abi(self, abi: Abi) -> Object {
        Object { abi: self.abi.or(Some(abi)), ..self }
    }

    /// What this names, with what the instructions of some of its `sections` need.
    pub(crate) fn arch_with<'a>(&self, sections: impl Iterator<Item = &'a Section>) -> Arch {
        let arch = sections.fold(self.arch, |arch, section| arch.union(section.needs));
        // Older tools know multiplication only as a part of M.
        let multiplies_unasked = arch.has(Extension::Zmmul) && !self.arch.has(Extension::Zmmul);
        if multiplies_unasked { arch.with(Extension::M) } else { arch }
    }

    /// Gives each section of code at least the alignment of an instruction.
    pub(crate) fn align_code(&mut self, is_compressed: bool) {
        for section in self.sections.iter_mut().filter(|section| section.attributes.is_code()) {
            section.alignment = section.alignment.max(if is_compressed { 2 } else { 4 });
        }
    }

    /// The global symbols that this defines.
    pub fn defined_symbols(&self) -> impl Iterator<Item = &str> {
        self.names_where(|symbol| symbol.is_defined() && symbol.binding != Binding::Local)
    }

    /// The symbols that this needs from other objects.
    pub fn undefined_symbols(&self) -> impl Iterator<Item = &str> {
        self.names_where(|symbol| !symbol.is_defined() && symbol.binding != Binding::Weak)
    }

    /// Whether this has functions that are to run before or after `main`.
    pub fn has_constructors(&self) -> bool {
        self.sections.iter().any(|section| section.attributes.is_function_array())
    }

    /// Whether this has thread-local variables, for which `tp` must be set.
    pub fn has_thread_locals(&self) -> bool {
        self.sections.iter().any(|section| section.attributes.has(elf::SHF_TLS))
    }

    fn names_where(&self, keep: fn(&Symbol) -> bool) -> impl Iterator<Item = &str> {
        let kept = self.symbols.iter().filter(move |symbol| keep(symbol));
        kept.filter_map(|symbol| str::from_utf8(self.name_of(symbol)).ok())
    }

    pub(crate) fn name_of(&self, symbol: &Symbol) -> &[u8] {
        &self.names[symbol.name.start as usize..symbol.name.end as usize]
    }

    /// A symbol's name, for a message.
    pub(crate) fn show(&self, id: SymbolId) -> String {
        String::from_utf8_lossy(self.name_of(&self[id])).into_owned()
    }

    pub(crate) fn symbols(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        (0..).map(SymbolId).zip(&self.symbols)
    }

    pub(crate) fn add_symbol(&mut self, name: &[u8], definition: Definition) -> SymbolId {
        let start = self.names.len() as u32;
        self.names.extend_from_slice(name);
        self.symbols.push(Symbol {
            name: start..self.names.len() as u32,
            definition,
            size: 0,
            binding: Binding::Local,
            kind: SymbolKind::Unknown,
            is_temporary: name.is_empty() || name.starts_with(b".L"),
            span: Span::default(),
        });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub(crate) fn add_section(&mut self, name: &str, attributes: Attributes) -> usize {
        let index = self.sections.len();
        let start = self.add_symbol(b"", Definition::Label { section: index as u32, offset: 0 });
        self.sections.push(Section {
            name: name.to_owned(),
            attributes,
            alignment: 1,
            start,
            ..Section::default()
        });
        index
    }

    /// Forgets where in the source everything was written. An object that outlives its source map
    /// needs this, or its spans would point into some other file.
    pub(crate) fn without_spans(mut self) -> Object {
        for symbol in &mut self.symbols {
            symbol.span = Span::default();
        }
        for fixup in self.sections.iter_mut().flat_map(|section| &mut section.fixups) {
            fixup.source = SourceLocation::default();
        }
        self
    }

    /// An error about a fixup, at its source or else at its offset in the object.
    pub(crate) fn error(&self, section: &Section, fixup: &Fixup, message: String) -> Diagnostic {
        let Some(span) = known(fixup.source.span) else {
            let place = format!("{}:({}+{:#x})", self.name, section.name, fixup.offset);
            return Diagnostic::error(None, format!("{place}: {message}"));
        };
        let error = Diagnostic::error(span, message);
        match fixup.source.macro_use.checked_sub(1) {
            Some(index) => error.related(self.macro_uses[index as usize], "in this use of a macro"),
            None => error,
        }
    }
}

/// `None` for the default span, which stands for an unknown place.
pub(crate) fn known(span: Span) -> Option<Span> {
    (span != Span::default()).then_some(span)
}

impl std::ops::Index<SymbolId> for Object {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.index()]
    }
}

impl std::ops::IndexMut<SymbolId> for Object {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id.index()]
    }
}

/// A symbol of one object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SymbolId(pub u32);

impl SymbolId {
    /// Every object's first symbol, whose value is 0.
    pub const ZERO: SymbolId = SymbolId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Symbol {
    name: Range<u32>,
    pub definition: Definition,
    /// In bytes as assembled, before layout.
    pub size: u32,
    pub binding: Binding,
    pub kind: SymbolKind,
    /// Whether it stays out of the symbol table.
    pub is_temporary: bool,
    pub span: Span,
}

impl Symbol {
    pub fn is_defined(&self) -> bool {
        self.definition != Definition::Undefined
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Definition {
    Undefined,
    Absolute(i64),
    Label {
        section: u32,
        offset: u32,
    },
    /// An index into [`Object::computed`].
    Computed(u32),
    /// Zeros that the linker allocates once for all objects.
    Common {
        alignment: u32,
    },
    /// The definition that the linker found elsewhere.
    Imported {
        object: u32,
        symbol: SymbolId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    Local,
    Weak,
    Global,
}

/// `symbol = left operator right`
#[derive(Clone, Copy, Debug)]
pub(crate) struct Computed {
    pub symbol: SymbolId,
    pub operator: Operator,
    pub left: Term,
    pub right: Term,
}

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

/// Bytes that are filled in once the value of `symbol + addend` is known: a relocation, or
/// something whose size depends on that value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixup {
    pub offset: u32,
    pub kind: Kind,
    pub symbol: SymbolId,
    pub addend: i32,
    pub source: SourceLocation,
}

/// Where a fixup was written.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SourceLocation {
    pub span: Span,
    /// One more than an index into [`Object::macro_uses`], or 0.
    pub macro_use: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// One of the psABI's relocations, by number.
    Elf(u8),
    /// A datum of so many bytes.
    Data(u8),
    /// An instruction's immediate, which must fit whole.
    Immediate,
    /// `auipc` and an instruction that uses it, at a fixed size.
    FixedPair,

    // The rest have a size that layout chooses.
    /// A branch, or the opposite branch over a jump.
    Branch {
        may_compress: bool,
    },
    /// `c.j` or `c.jal`, or `jal`.
    Jump,
    /// `auipc` and `jalr`, or `jal`.
    Call {
        may_compress: bool,
    },
    /// `auipc` and an instruction that uses its result, or that instruction alone with `gp` as its
    /// base.
    Pair,
    /// `lui` and `addi`, or `addi`. On RV64, all that `li` needs for the value.
    LoadImmediate,
    /// Padding to a multiple of `1 << log2`, unless it would exceed the addend.
    Align {
        log2: u8,
        fill: Option<u8>,
    },
    /// `R_RISCV_ALIGN`: the addend counts bytes of `nop`, and layout keeps only as many as the
    /// alignment needs.
    ElfAlign,
    /// Padding up to the offset in the addend.
    Org {
        fill: u8,
    },
    /// As many bytes as the value says.
    Space {
        fill: u8,
    },
    Leb128 {
        is_signed: bool,
    },
}

impl Kind {
    pub const fn elf(relocation: elf::RelocationType) -> Kind {
        Kind::Elf(relocation.0 as u8)
    }

    /// A call that links in `link`, in code that `is_compressed` or not.
    pub fn call(link: Reg, is_compressed: bool, xlen: Xlen) -> Kind {
        let has_short_form = || Compressed::choose(Inst::u(Op::Jal, link, 0), xlen).is_some();
        Kind::Call { may_compress: is_compressed && has_short_form() }
    }

    /// The size of a datum that holds a whole address, if this is one.
    pub fn address_size(self) -> Option<usize> {
        match self {
            Kind::Data(bytes @ (4 | 8)) => Some(bytes.into()),
            _ if self == Kind::elf(elf::R_RISCV_32) => Some(4),
            _ => (self == Kind::elf(elf::R_RISCV_64)).then_some(8),
        }
    }
}

impl Fixup {
    /// How many bytes hold this fixup's place until layout chooses its size, or `None` if its size
    /// is fixed. There is always at least one, so that a label before it and a label after it have
    /// different offsets.
    pub fn placeholder(&self) -> Option<u32> {
        match self.kind {
            Kind::Elf(_) | Kind::Data(_) | Kind::Immediate | Kind::FixedPair => None,
            Kind::Branch { .. } | Kind::Jump => Some(4),
            Kind::Call { .. } | Kind::Pair | Kind::LoadImmediate => Some(8),
            Kind::ElfAlign => Some(self.addend as u32),
            Kind::Align { .. } | Kind::Org { .. } | Kind::Space { .. } | Kind::Leb128 { .. } => {
                Some(1)
            }
        }
    }
}

/// A row of the line table, packed: a large file has one for each line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub offset: u32,
    line: u32,
    file: u16,
    column_and_flags: u16,
}

impl Row {
    pub fn new(offset: u32, loc: Loc) -> Row {
        let column = if loc.column < 1 << 14 { loc.column as u16 } else { 0 };
        let flags = u16::from(loc.is_statement) << 1 | u16::from(loc.prologue_end);
        Row { offset, line: loc.line, file: loc.file as u16, column_and_flags: column << 2 | flags }
    }

    pub fn loc(self) -> Loc {
        Loc {
            file: self.file.into(),
            line: self.line,
            column: (self.column_and_flags >> 2).into(),
            is_statement: self.column_and_flags & 2 != 0,
            prologue_end: self.column_and_flags & 1 != 0,
        }
    }
}

/// One function's call-frame information.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub section: usize,
    pub extent: Range<u32>,
    pub steps: Vec<(u32, Cfi)>,
}
