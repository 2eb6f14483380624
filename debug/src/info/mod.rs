//! What an executable says about its source: symbols, lines, functions, variables, types and
//! call-frame information.
//!
//! Everything is read once into owned tables, so that a look-up by address is a binary search.

mod bits;
mod declarations;
mod decoder;
mod functions;
mod lines;
mod location;
mod operands;
mod sections;
mod symbols;
mod types;
mod unwind;

use std::fmt;
use std::ops::Range;

use gimli::{EndianSlice, LittleEndian};
use goblin::elf::Elf;
use rvkit_isa::Xlen;

pub use bits::Bits;
pub use decoder::Decoder;
pub use functions::{Function, Inlined, Language, Variable};
pub use lines::{FileId, Lines, Row, SourceFile, SourcePosition};
pub use location::{Context, Expression, Location, Storage};
use sections::Sections;
pub(crate) use symbols::START_UP_PREFIX;
pub use symbols::{DirectCall, Symbol, SymbolKind, Symbols};
pub(crate) use types::MAX_CHAIN;
pub use types::{Bound, Encoding, Enumeration, Length, Member, Record, Type, TypeRef, Types};
pub use unwind::{NO_REGISTERS, Registers};

type Reader<'a> = EndianSlice<'a, LittleEndian>;
type Unit<'a> = gimli::UnitRef<'a, Reader<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

/// What made an executable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Toolchain {
    /// rvkit's linker.
    Rvkit,
    /// Another linker, with code from a compiler that left its name in `.comment`.
    Compiler,
    /// Another linker, from assembly alone.
    #[default]
    Assembler,
}

/// The debug information of one executable.
#[derive(Debug, Default)]
pub struct DebugInfo {
    /// The symbol table.
    pub symbols: Symbols,
    /// The line table.
    pub lines: Lines,
    /// The types of variables.
    pub types: Types,
    /// How its instructions are encoded.
    pub decoder: Decoder,
    /// How many bytes of `fs0` to `fs11` its compiled functions preserve: 0, 4 or 8.
    pub saved_float_bytes: u32,
    pub(crate) operands: operands::Operands,
    functions: functions::Functions,
    frames: unwind::CallFrames,
    toolchain: Toolchain,
    compiled_by_rvkit: bool,
    damage: Option<String>,
}

impl DebugInfo {
    /// Reads an ELF file. What is missing or damaged is left out: see [`DebugInfo::damage`].
    pub fn parse(bytes: &[u8]) -> Self {
        let mut info = Self::default();
        info.damage = match Elf::parse(bytes) {
            Ok(elf) => info.read(&elf, bytes).err().map(|error| error.to_string()),
            Err(error) => Some(error.to_string()),
        };
        info.lines.finish();
        info.types.finish();
        info.functions.finish();
        info
    }

    fn read(&mut self, elf: &Elf, bytes: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
        const COMPRESSED: u32 = 1;
        let (sections, flags) = (Sections { elf, bytes }, elf.header.e_flags);
        let xlen = if elf.is_64 { Xlen::Rv64 } else { Xlen::Rv32 };
        self.decoder = Decoder { xlen, compressed: flags & COMPRESSED != 0 };
        self.saved_float_bytes = [0, 4, 8, 8][flags as usize >> 1 & 3];
        self.types = Types::new(xlen);
        self.symbols = Symbols::read(elf, bytes, self.decoder);
        if !sections.stored(rvkit_isa::note::SECTION).1.is_empty() {
            self.toolchain = Toolchain::Rvkit;
        } else if names_a_compiler(&String::from_utf8_lossy(sections.stored(".comment").1)) {
            self.toolchain = Toolchain::Compiler;
        }
        self.operands.0 = sections.debug(rvkit_isa::note::OPERANDS_SECTION)?.into_owned();
        let debug_frame = sections.debug(".debug_frame")?;
        self.frames = unwind::CallFrames::new(&debug_frame, sections.stored(".eh_frame"), xlen);

        let contents = gimli::DwarfSections::load(|id| sections.debug(id.name()))?;
        let dwarf = contents.borrow(|bytes| Reader::new(bytes, LittleEndian));
        let units: Vec<_> =
            dwarf.units().map(|header| dwarf.unit(header?)).collect::<Result<_, _>>()?;
        let units: Vec<Unit> = units.iter().map(|unit| unit.unit_ref(&dwarf)).collect();
        self.compiled_by_rvkit = units.iter().any(|&unit| {
            let is_compiled =
                |name: &str| Language::of(unit) != Language::Assembly || names_a_compiler(name);
            producer(unit).is_some_and(|name| name.starts_with("rvkit") && is_compiled(&name))
        });
        let files: Vec<_> = units
            .iter()
            .map(|&unit| self.lines.read(unit, &self.symbols))
            .collect::<Result<_, _>>()?;
        for &unit in &units {
            self.types.read(unit, &self.symbols)?;
        }
        Ok(self.functions.read(&units, &files, &self.types, &self.symbols)?)
    }

    /// Why part of the debug information could not be read, if so.
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    /// What made the executable.
    pub fn toolchain(&self) -> Toolchain {
        self.toolchain
    }

    /// Whether one of rvkit's compilers wrote some of the code.
    pub fn is_compiled_by_rvkit(&self) -> bool {
        self.compiled_by_rvkit
    }

    /// The source position of the instruction at `pc`.
    pub fn place(&self, pc: u32) -> Option<SourcePosition> {
        self.lines.row(pc)?.place
    }

    /// The source file that a [`SourcePosition`] names.
    pub fn file(&self, id: FileId) -> &SourceFile {
        self.lines.file(id)
    }

    /// `file:line:column` for the instruction at `pc`, or else its label and address.
    pub fn locate(&self, pc: u32) -> String {
        match (self.place(pc), self.symbols.label(pc)) {
            (Some(place), _) => self.display(place).to_string(),
            (None, Some(label)) => format!("{label} ({pc:#x})"),
            (None, None) => format!("{pc:#x}"),
        }
    }

    /// Shows a place as `file:line:column`, without the column where there is none.
    pub fn display(&self, place: SourcePosition) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            write!(f, "{}:{}", self.file(place.file).name, place.line)?;
            if place.column == 0 { Ok(()) } else { write!(f, ":{}", place.column) }
        })
    }

    /// The name of the function that holds `pc`. In assembly, that is the nearest label before it
    /// that is called, global or typed as a function.
    pub fn function_name(&self, pc: u32) -> Option<&str> {
        match self.function(pc) {
            Some(function) => Some(&function.name),
            None => self.symbols.routine(pc).map(|symbol| symbol.name.as_str()),
        }
    }

    /// The compiled function that holds `pc`.
    pub fn function(&self, pc: u32) -> Option<&Function> {
        self.functions.at(pc)
    }

    /// Every compiled function.
    pub fn functions(&self) -> &[Function] {
        &self.functions.all
    }

    /// The code of the compiled functions, by address and without overlaps.
    pub fn function_ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.functions.ranges()
    }

    /// The variables of some copy of the function `name`, inlined or not, if there is one.
    pub fn variables_of(&self, name: &str) -> Option<impl Iterator<Item = &Variable> + use<'_>> {
        let (function, inlined) = self.functions().iter().find_map(|function| {
            let inlined = function.inlined.iter().position(|call| call.name == name);
            (function.name == name || inlined.is_some())
                .then(|| (function, inlined.filter(|_| function.name != name)))
        })?;
        Some(function.variables.iter().filter(move |variable| variable.inlined == inlined))
    }

    /// The variables declared outside any function.
    pub fn globals(&self) -> &[Variable] {
        &self.functions.globals
    }

    /// The language in which the instruction at `pc` was written, if it has a source.
    pub fn language(&self, pc: u32) -> Option<Language> {
        match self.function(pc) {
            Some(function) => Some(function.language),
            None => self.place(pc).map(|place| self.file(place.file).language),
        }
    }

    /// The canonical frame address of the function running at `pc`, and its caller's registers,
    /// from call-frame information. `ra` among them is where the function will return.
    pub fn unwind(
        &self,
        pc: u32,
        registers: &Registers,
        read_word: impl Fn(u32) -> Option<u64>,
    ) -> Option<(u32, Registers)> {
        self.frames.unwind(pc, registers, read_word)
    }
}

fn producer(unit: Unit) -> Option<String> {
    text(unit, &unit.entry(unit.header.root_offset()).ok()?, gimli::DW_AT_producer)
}

fn names_a_compiler(identification: &str) -> bool {
    ["GCC", "clang", "rustc", "compiler"].iter().any(|name| identification.contains(name))
}

fn text<'a>(unit: Unit<'a>, entry: &Entry<'a>, name: gimli::DwAt) -> Option<String> {
    Some(crate::text::printable(&unit.attr_string(entry.attr_value(name)?).ok()?.to_string_lossy()))
}

fn number(entry: &Entry, name: gimli::DwAt) -> Option<u32> {
    u32::try_from(entry.attr_value(name)?.udata_value()?).ok()
}

/// A constant attribute. Producers use the signed form for negative values.
fn integer(value: &gimli::AttributeValue<Reader>) -> Option<i128> {
    match *value {
        gimli::AttributeValue::Sdata(value) => Some(value.into()),
        gimli::AttributeValue::Data16(value) => Some(value as i128),
        _ => value.udata_value().map(i128::from),
    }
}

fn flag(entry: &Entry, name: gimli::DwAt) -> bool {
    matches!(entry.attr_value(name), Some(gimli::AttributeValue::Flag(true)))
}

/// Where an entry lies in `.debug_info`, which identifies it across units.
fn offset_of(unit: Unit, entry: &Entry) -> usize {
    entry.offset().to_unit_section_offset(&unit.header).0
}

/// The [offset](offset_of) of the entry that an attribute refers to.
fn reference(unit: Unit, entry: &Entry, name: gimli::DwAt) -> Option<usize> {
    match entry.attr_value(name)? {
        gimli::AttributeValue::UnitRef(offset) => unit.header.offset().0.checked_add(offset.0),
        gimli::AttributeValue::DebugInfoRef(offset) => Some(offset.0),
        _ => None,
    }
}

fn covers(ranges: &[Range<u32>], pc: u32) -> bool {
    ranges.iter().any(|range| range.contains(&pc))
}
