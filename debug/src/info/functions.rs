//! Compiled functions, what was inlined into them, and variables.

use std::ops::Range;
use std::rc::Rc;

use gimli::constants as dw;
use rustc_hash::FxHashSet;

use super::declarations::{Declarations, is_namespace, is_variable};
use super::lines::{UnitFiles, file_of};
use super::{
    Entry, FileId, Location, SourcePosition, Storage, Symbols, TypeRef, Types, Unit, covers,
    number, offset_of,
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
        match dwarf_language(unit) {
            Some(dw::DW_LANG_Mips_Assembler) | None => Self::Assembly,
            Some(dw::DW_LANG_Python) => Self::Python,
            Some(_) => Self::C,
        }
    }

    /// Whether the unit's language says `struct S`, where others say `S`.
    pub(super) fn needs_type_keywords(unit: Unit) -> bool {
        use dw::{DW_LANG_C, DW_LANG_C11, DW_LANG_C17, DW_LANG_C89, DW_LANG_C99};
        let c = [DW_LANG_C, DW_LANG_C89, DW_LANG_C99, DW_LANG_C11, DW_LANG_C17];
        dwarf_language(unit).is_some_and(|language| c.contains(&language))
    }
}

fn dwarf_language(unit: Unit) -> Option<gimli::DwLang> {
    match unit.entry(unit.header.root_offset()).ok()?.attr_value(dw::DW_AT_language)? {
        gimli::AttributeValue::Language(language) => Some(language),
        _ => None,
    }
}

/// A function that a compiler described.
#[derive(Debug)]
pub struct Function {
    /// As the source spells it, with its classes, namespaces or enclosing functions.
    pub name: String,
    /// The language of its unit.
    pub language: Language,
    /// Its code, which starts at the first range. There is at least one.
    pub ranges: Vec<Range<u32>>,
    /// Its parameters and locals, and those of the calls inlined into it, outer blocks first.
    pub variables: Vec<Variable>,
    /// The calls inlined into it, outer ones first.
    pub inlined: Vec<Inlined>,
    /// What its variables' locations are relative to.
    pub frame_base: Option<Location>,
    /// The number of its compilation unit.
    pub unit: usize,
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
    pub ty: TypeRef,
    /// The language of its unit.
    pub language: Language,
    /// The file that declares it.
    pub file: Option<FileId>,
    /// Whether it is a parameter.
    pub parameter: bool,
    /// The index in [`Function::inlined`] of the call that it belongs to.
    pub inlined: Option<usize>,
    /// The number of its compilation unit.
    pub unit: usize,
    /// Whether it is a function's `extern` or `global` declaration, which stands for a global.
    pub is_extern: bool,
    /// How to find its value, unless that was optimized out everywhere.
    pub location: Option<Rc<Location>>,
    /// The block that declares it, if that is less than the function.
    scope: Option<Rc<[Range<u32>]>>,
    /// How deeply that block is nested.
    depth: usize,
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
}

#[derive(Debug, Default)]
pub(super) struct Functions {
    pub all: Vec<Function>,
    pub globals: Vec<Variable>,
    by_address: Vec<(Range<u32>, usize)>,
}

/// The code whose variables some entries are.
#[derive(Clone)]
struct Block {
    function: usize,
    inlined: Option<usize>,
    scope: Option<Rc<[Range<u32>]>>,
    depth: usize,
}

/// What the entries at one depth belong to.
#[derive(Clone)]
enum Owner {
    Unit,
    Block(Block),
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
        let mut declarations = Declarations::default();
        units.iter().zip(files).try_for_each(|(&unit, files)| declarations.read(unit, files))?;
        let declarations = &declarations;
        for (index, (&unit, files)) in units.iter().zip(files).enumerate() {
            let language = Language::of(unit);
            if language == Language::Assembly {
                continue;
            }
            let reader = UnitReader { unit, index, language, files, types, symbols, declarations };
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
        // A declaration counts only if it has a value, and nothing else describes that name.
        let is_described = |it: &&Variable| !it.is_extern;
        let mut named: FxHashSet<String> =
            self.globals.iter().filter(is_described).map(|it| it.name.clone()).collect();
        self.globals
            .retain(|it| !it.is_extern || it.location.is_some() && named.insert(it.name.clone()));
        self.all.iter_mut().for_each(|function| function.variables.sort_by_key(|it| it.depth));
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

struct UnitReader<'a, 'dwarf> {
    unit: Unit<'dwarf>,
    index: usize,
    language: Language,
    files: &'a UnitFiles,
    types: &'a Types,
    symbols: &'a Symbols,
    declarations: &'a Declarations,
}

impl<'dwarf> UnitReader<'_, 'dwarf> {
    /// Adds an entry to `functions`, and says what its children belong to.
    fn read(
        &self,
        entry: &Entry<'dwarf>,
        owner: Owner,
        functions: &mut Functions,
    ) -> gimli::Result<Owner> {
        let offset = offset_of(self.unit, entry);
        let name = || self.declarations.complete(offset).name.unwrap_or_default();
        let block = match (entry.tag(), owner) {
            (dw::DW_TAG_compile_unit, _) => return Ok(Owner::Unit),
            (_, Owner::Unit) if is_namespace(entry) => return Ok(Owner::Unit),
            (_, Owner::Unit) if is_variable(entry) => {
                functions.globals.extend(self.variable(offset, None));
                return Ok(Owner::Nothing);
            }
            (_, Owner::Block(block)) if is_variable(entry) => {
                self.add_local(offset, &block, functions);
                return Ok(Owner::Nothing);
            }
            (dw::DW_TAG_subprogram, _) => {
                let ranges = self.ranges(entry)?;
                if ranges.is_empty() {
                    return Ok(Owner::Nothing);
                }
                functions.all.push(Function {
                    name: name(),
                    language: self.language,
                    ranges,
                    variables: Vec::new(),
                    inlined: Vec::new(),
                    frame_base: Location::read(self.unit, entry, dw::DW_AT_frame_base)?,
                    unit: self.index,
                });
                Block { function: functions.all.len() - 1, inlined: None, scope: None, depth: 0 }
            }
            (dw::DW_TAG_lexical_block, Owner::Block(outer)) => {
                let has_code = entry.has_attr(dw::DW_AT_low_pc) || entry.has_attr(dw::DW_AT_ranges);
                let scope = if has_code { Some(self.ranges(entry)?.into()) } else { outer.scope };
                Block { scope, depth: outer.depth + 1, ..outer }
            }
            (dw::DW_TAG_inlined_subroutine, Owner::Block(outer)) => {
                let ranges = self.ranges(entry)?;
                let scope = Some(ranges.as_slice().into());
                let calls = &mut functions.all[outer.function].inlined;
                calls.push(Inlined { name: name(), ranges, call: self.call_place(entry) });
                Block { inlined: Some(calls.len() - 1), scope, depth: 0, ..outer }
            }
            _ => return Ok(Owner::Nothing),
        };
        for variable in self.declarations.inherited_variables(offset) {
            self.add_local(variable, &block, functions);
        }
        Ok(Owner::Block(block))
    }

    fn add_local(&self, offset: usize, block: &Block, functions: &mut Functions) {
        let function = &mut functions.all[block.function];
        let local = self.variable(offset, Some(&function.name)).map(|variable| Variable {
            inlined: block.inlined,
            scope: block.scope.clone(),
            depth: block.depth,
            ..variable
        });
        function.variables.extend(local);
    }

    /// The variable at `offset`: a local of `function`, or else a global.
    fn variable(&self, offset: usize, function: Option<&str>) -> Option<Variable> {
        let declared = self.declarations.complete(offset);
        let name = declared.name.filter(|name| !declared.artificial || name == "this")?;
        let symbol = declared.linkage_name.unwrap_or_else(|| name.clone());
        // For RISC-V, gcc gives a thread-local no location, and clang one that linkers garble.
        let may_be_thread_local =
            !declared.parameter && declared.location.as_ref().is_none_or(|it| it.is_thread_local());
        let thread_local = may_be_thread_local.then(|| match function {
            Some(function) => [format!("{function}.{name}"), format!("{name}.")]
                .iter()
                .find_map(|symbol| self.symbols.thread_local(symbol)),
            None => self.symbols.thread_local(&symbol),
        });
        let thread_local = thread_local.flatten().map(Location::ThreadLocal);
        let defined_elsewhere = || {
            let address = self.symbols.address(&symbol).filter(|_| declared.is_announcement)?;
            Some(Location::Fixed(Storage::Memory(address)).into())
        };
        Some(Variable {
            name,
            ty: declared.ty.map_or(TypeRef::UNKNOWN, |offset| self.types.at(offset)),
            language: self.language,
            file: declared.file.or(self.files.iter().find_map(|&it| it)),
            parameter: declared.parameter,
            inlined: None,
            unit: self.index,
            is_extern: declared.is_announcement,
            location: thread_local.map(Rc::new).or(declared.location).or_else(defined_elsewhere),
            scope: None,
            depth: 0,
        })
    }

    fn call_place(&self, entry: &Entry) -> Option<SourcePosition> {
        Some(SourcePosition {
            file: file_of(entry, dw::DW_AT_call_file, self.files)?,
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
