//! Compiled functions, what was inlined into them, and variables.

use std::ops::Range;
use std::sync::Arc;

use gimli::constants as dw;
use rustc_hash::FxHashMap;

use super::lines::UnitFiles;
use super::location::{Context, Location, Storage};
use super::{
    Entry, FileId, SourcePosition, Symbols, TypeId, Types, Unit, covers, flag, number, position,
    reference, text,
};

/// A source language, as far as the debugger tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Written by hand, an instruction a line.
    Assembly,
    /// Values are shown as `None`, `True`, `[1, 2]` and `Point(x=1)`.
    Python,
    /// Any other compiled language. Values are shown as in C.
    C,
}

impl Language {
    pub(super) fn of(unit: Unit) -> Self {
        let root = unit.entry(unit.header.root_offset()).ok();
        match root.and_then(|root| root.attr_value(dw::DW_AT_language)) {
            Some(gimli::AttributeValue::Language(dw::DW_LANG_Mips_Assembler)) | None => {
                Self::Assembly
            }
            Some(gimli::AttributeValue::Language(dw::DW_LANG_Python)) => Self::Python,
            Some(_) => Self::C,
        }
    }
}

/// A function that a compiler described.
#[derive(Debug)]
pub struct Function {
    /// As the source spells it.
    pub name: String,
    /// The language of its unit.
    pub language: Language,
    /// Its code, which starts at the first range. There is at least one.
    pub ranges: Vec<Range<u32>>,
    /// Its parameters and locals, and those of the calls inlined into it.
    pub variables: Vec<Variable>,
    /// The calls inlined into it, outer ones first.
    pub inlined: Vec<Inlined>,
    frame_base: Location,
}

/// A call that was replaced by the callee's code.
#[derive(Debug)]
pub struct Inlined {
    /// The callee.
    pub name: String,
    /// Its code.
    pub ranges: Vec<Range<u32>>,
    /// Where the call was written.
    pub call: Option<SourcePosition>,
}

/// A parameter, local or global.
#[derive(Debug)]
pub struct Variable {
    /// As the source spells it.
    pub name: String,
    /// Its static type.
    pub ty: TypeId,
    /// The language of its unit.
    pub language: Language,
    /// The file that declares it.
    pub file: Option<FileId>,
    /// Whether it is a parameter.
    pub parameter: bool,
    /// The index in [`Function::inlined`] of the call that it belongs to.
    pub inlined: Option<usize>,
    /// The block that declares it, if that is less than the function.
    scope: Option<Arc<[Range<u32>]>>,
    location: Location,
}

impl Function {
    /// The first instruction.
    pub fn entry(&self) -> u32 {
        self.ranges[0].start
    }

    /// The inlined calls that are under way at `pc`, outermost first, with their indices.
    pub fn inlined_at(&self, pc: u32) -> impl DoubleEndedIterator<Item = (usize, &Inlined)> {
        self.inlined.iter().enumerate().filter(move |(_, call)| covers(&call.ranges, pc))
    }
}

impl Variable {
    /// Whether its name can be used at `pc`.
    pub fn in_scope(&self, pc: u32) -> bool {
        self.scope.as_ref().is_none_or(|scope| covers(scope, pc))
    }

    /// Where its value is now; `None` if it was optimized out.
    pub fn storage(&self, function: Option<&Function>, context: &Context) -> Option<Storage> {
        self.location.evaluate(function.map(|it| &it.frame_base), context)
    }
}

#[derive(Debug, Default)]
pub(super) struct Functions {
    pub all: Vec<Function>,
    pub globals: Vec<Variable>,
    by_address: Vec<(Range<u32>, usize)>,
}

/// What an entry may inherit from the abstract entry or declaration that it completes.
#[derive(Clone, Default)]
struct Declared {
    name: Option<String>,
    ty: Option<usize>,
    origin: Option<usize>,
    artificial: bool,
}

/// What the entries at one depth belong to.
#[derive(Clone)]
enum Owner {
    Unit,
    Function { index: usize, inlined: Option<usize>, scope: Option<Arc<[Range<u32>]>> },
    Nothing,
}

impl Functions {
    pub fn read(
        &mut self,
        units: &[Unit],
        files: &[UnitFiles],
        types: &Types,
        symbols: &Symbols,
    ) -> gimli::Result<()> {
        let declarations = declarations(units)?;
        for (&unit, files) in units.iter().zip(files) {
            let language = Language::of(unit);
            if language == Language::Assembly {
                continue;
            }
            let reader =
                UnitReader { unit, language, files, types, symbols, declarations: &declarations };
            let mut owners = Vec::new();
            let mut entries = unit.entries();
            while let Some(entry) = entries.next_dfs()? {
                owners.truncate(entry.depth().max(0) as usize);
                let owner = owners.last().cloned().unwrap_or(Owner::Unit);
                owners.push(reader.read(entry, owner, self)?);
            }
        }
        Ok(())
    }

    pub fn finish(&mut self) {
        for (index, function) in self.all.iter().enumerate() {
            self.by_address.extend(function.ranges.iter().map(|range| (range.clone(), index)));
        }
        self.by_address.sort_by_key(|(range, _)| range.start);
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.by_address.iter().scan(0, |end, (range, _)| {
            let start = range.start.max(*end);
            *end = range.end.max(start);
            Some(start..*end)
        })
    }

    pub fn at(&self, pc: u32) -> Option<&Function> {
        let (range, index) =
            self.by_address[..self.by_address.partition_point(|(it, _)| it.start <= pc)].last()?;
        range.contains(&pc).then(|| &self.all[*index])
    }
}

fn declarations(units: &[Unit]) -> gimli::Result<FxHashMap<usize, Declared>> {
    let mut all = FxHashMap::default();
    for &unit in units {
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            if matches!(
                entry.tag(),
                dw::DW_TAG_subprogram
                    | dw::DW_TAG_inlined_subroutine
                    | dw::DW_TAG_variable
                    | dw::DW_TAG_formal_parameter
            ) {
                let origin = reference(unit, entry, dw::DW_AT_abstract_origin);
                let declared = Declared {
                    name: text(unit, entry, dw::DW_AT_name),
                    ty: reference(unit, entry, dw::DW_AT_type),
                    origin: origin.or_else(|| reference(unit, entry, dw::DW_AT_specification)),
                    artificial: flag(entry, dw::DW_AT_artificial),
                };
                all.insert(position(unit, entry), declared);
            }
        }
    }
    Ok(all)
}

struct UnitReader<'a, 'dwarf> {
    unit: Unit<'dwarf>,
    language: Language,
    files: &'a UnitFiles,
    types: &'a Types,
    symbols: &'a Symbols,
    declarations: &'a FxHashMap<usize, Declared>,
}

impl<'dwarf> UnitReader<'_, 'dwarf> {
    /// Adds an entry to `functions`, and says what its children belong to.
    fn read(
        &self,
        entry: &Entry<'dwarf>,
        owner: Owner,
        functions: &mut Functions,
    ) -> gimli::Result<Owner> {
        Ok(match (entry.tag(), owner) {
            (dw::DW_TAG_compile_unit | dw::DW_TAG_namespace, _) => Owner::Unit,
            (dw::DW_TAG_subprogram, _) => {
                let ranges = self.ranges(entry)?;
                if ranges.is_empty() {
                    return Ok(Owner::Nothing);
                }
                functions.all.push(Function {
                    name: self.declared(entry).name.unwrap_or_default(),
                    language: self.language,
                    ranges,
                    variables: Vec::new(),
                    inlined: Vec::new(),
                    frame_base: Location::read(self.unit, entry, dw::DW_AT_frame_base)?,
                });
                Owner::Function { index: functions.all.len() - 1, inlined: None, scope: None }
            }
            (dw::DW_TAG_lexical_block, Owner::Function { index, inlined, scope }) => {
                let ranges = self.ranges(entry)?;
                Owner::Function {
                    index,
                    inlined,
                    scope: if ranges.is_empty() { scope } else { Some(ranges.into()) },
                }
            }
            (dw::DW_TAG_inlined_subroutine, Owner::Function { index, .. }) => {
                let ranges = self.ranges(entry)?;
                let scope = Some(ranges.as_slice().into());
                let calls = &mut functions.all[index].inlined;
                let name = self.declared(entry).name.unwrap_or_default();
                calls.push(Inlined { name, ranges, call: self.call_place(entry) });
                Owner::Function { index, inlined: Some(calls.len() - 1), scope }
            }
            (dw::DW_TAG_variable | dw::DW_TAG_formal_parameter, owner) => {
                match (self.variable(entry)?, owner) {
                    (Some(variable), Owner::Unit) => functions.globals.push(variable),
                    (Some(variable), Owner::Function { index, inlined, scope }) => {
                        functions.all[index].variables.push(Variable {
                            inlined,
                            scope,
                            ..variable
                        });
                    }
                    _ => {}
                }
                Owner::Nothing
            }
            _ => Owner::Nothing,
        })
    }

    fn variable(&self, entry: &Entry<'dwarf>) -> gimli::Result<Option<Variable>> {
        let Declared { name: Some(name), ty, artificial: false, .. } = self.declared(entry) else {
            return Ok(None);
        };
        if flag(entry, dw::DW_AT_declaration) {
            return Ok(None);
        }
        Ok(Some(Variable {
            name,
            ty: ty.map_or(TypeId::UNKNOWN, |position| self.types.at(position)),
            language: self.language,
            file: self.file(entry, dw::DW_AT_decl_file).or(self.files.iter().find_map(|&it| it)),
            parameter: entry.tag() == dw::DW_TAG_formal_parameter,
            inlined: None,
            scope: None,
            location: Location::read(self.unit, entry, dw::DW_AT_location)?,
        }))
    }

    fn declared(&self, entry: &Entry) -> Declared {
        /// An inlined copy, its abstract entry, and that one's declaration; more is a cycle.
        const MAX_ORIGINS: usize = 4;
        let first = self.declarations.get(&position(self.unit, entry));
        let chain = std::iter::successors(first, |it| self.declarations.get(&it.origin?));
        chain.take(MAX_ORIGINS).fold(Declared::default(), |known, next| Declared {
            name: known.name.or_else(|| next.name.clone()),
            ty: known.ty.or(next.ty),
            origin: None,
            artificial: known.artificial || next.artificial,
        })
    }

    fn file(&self, entry: &Entry, name: gimli::DwAt) -> Option<FileId> {
        let gimli::AttributeValue::FileIndex(file) = entry.attr_value(name)? else { return None };
        *self.files.get(file as usize)?
    }

    fn call_place(&self, entry: &Entry) -> Option<SourcePosition> {
        Some(SourcePosition {
            file: self.file(entry, dw::DW_AT_call_file)?,
            line: number(entry, dw::DW_AT_call_line)?,
            column: number(entry, dw::DW_AT_call_column).unwrap_or(0),
        })
    }

    fn ranges(&self, entry: &Entry<'dwarf>) -> gimli::Result<Vec<Range<u32>>> {
        let mut ranges = Vec::new();
        for range in self.unit.die_ranges(entry)? {
            let range = range.map(|it| it.begin as u32..it.end as u32)?;
            if range.start != 0 && !range.is_empty() && self.symbols.is_code(range.start) {
                ranges.push(range);
            }
        }
        Ok(ranges)
    }
}
