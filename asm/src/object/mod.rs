//! Assembled code and data whose addresses are not yet known.
//!
//! An object keeps more than an ELF relocatable file can: branches, calls and padding have no final
//! size until layout, and a symbol may be any expression over others.

mod debug;
mod fixup;
mod section;
mod symbol;

use ::object::elf;
use rvkit_isa::{Abi, Arch, Dialect, Extension, Xlen};
use rvkit_source::{Diagnostic, Span};

pub(crate) use self::debug::{Frame, Row};
pub(crate) use self::fixup::{Fixup, Kind, SourceLocation};
pub(crate) use self::section::{Attributes, Section, family, is_plain_section};
pub(crate) use self::symbol::{Binding, Computed, Definition, Symbol, SymbolId};
use crate::items::SymbolKind;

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
