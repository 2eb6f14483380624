//! Describes a module's functions, variables and types in DWARF 4. The assembler writes the line
//! table and the call-frame information.

mod types;

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use gimli::constants::*;
use gimli::write::{
    self, AttributeValue as Attribute, DwarfUnit, Expression, LineProgram, LineString, Location,
    LocationList, RelocationTarget, Sections, UnitEntryId,
};
use gimli::{Encoding, Format, LineEncoding, Register, SectionId};
use rustc_hash::FxHashMap;
use rvkit_asm::DwarfOutput;
use rvkit_asm::items::{Address, Item, Name, Section, SectionKind, Value, Width};
use rvkit_source::{FileId, SourceMap, Span};

use super::frame::Frame;
use super::names::Names;
use super::op::{Base, Symbol};
use crate::backend::Storage;
use crate::ir::{FuncId, InlineId, InlinedCall, Module, Variable, VariableId, VariableKind};
use crate::pipeline::Language;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 4 };
const PRODUCER: &str = concat!("rvkit ", env!("CARGO_PKG_VERSION"));

/// A stretch of code over which a variable is in one place.
pub struct LocationRange {
    pub variable: u32,
    pub place: Storage,
    pub start: Address,
    pub end: Address,
}

/// A function as it was written out.
pub struct Subprogram {
    pub id: FuncId,
    pub frame: Frame,
    pub end: Name,
    pub locations: Vec<LocationRange>,
    /// The code of each call that was inlined.
    pub inlined: SecondaryMap<InlineId, Vec<Range<Name>>>,
}

/// What is described.
pub struct Unit<'a> {
    pub module: &'a Module,
    pub sources: &'a SourceMap,
    pub language: Language,
    pub names: &'a Names,
    /// The files of the line table, in order. There is at least one.
    pub files: &'a [FileId],
}

impl Unit<'_> {
    /// Appends the debug sections for `subprograms`, which lie in order in one section.
    pub fn describe(&self, subprograms: &[Subprogram], items: &mut Vec<Item>) {
        let mut writer = Writer {
            unit: self,
            dwarf: DwarfUnit::new(ENCODING),
            files: Vec::new(),
            types: Vec::new(),
            symbols: Vec::new(),
        };
        writer.root(subprograms);
        writer.types();
        writer.globals();
        subprograms.iter().for_each(|subprogram| writer.subprogram(subprogram));
        writer.finish(items);
    }
}

struct Writer<'a> {
    unit: &'a Unit<'a>,
    dwarf: DwarfUnit,
    files: Vec<write::FileId>,
    types: Vec<UnitEntryId>,
    /// What the numbers in gimli's addresses stand for.
    symbols: Vec<Name>,
}

/// What a function, or a call that was inlined into it, holds directly.
#[derive(Default)]
struct Scope {
    variables: Vec<VariableId>,
    calls: Vec<InlineId>,
}

fn text(string: &str) -> Attribute {
    Attribute::String(string.bytes().filter(|&byte| byte != 0).collect())
}

fn expression(build: impl FnOnce(&mut Expression)) -> Expression {
    let mut expression = Expression::new();
    build(&mut expression);
    expression
}

impl Writer<'_> {
    fn set(&mut self, entry: UnitEntryId, name: DwAt, value: Attribute) {
        self.dwarf.unit.get_mut(entry).set(name, value);
    }

    fn address(&mut self, address: Address) -> write::Address {
        self.symbols.push(address.symbol);
        write::Address::Symbol { symbol: self.symbols.len() - 1, addend: address.offset.into() }
    }

    fn address_of(&mut self, symbol: Symbol) -> write::Address {
        self.address(Address::new(self.unit.names.of(symbol), 0))
    }

    fn root(&mut self, subprograms: &[Subprogram]) {
        // gimli numbers files through a line program. The one in the output is the assembler's.
        let name = |number: usize| LineString::String(number.to_string().into_bytes());
        let mut program =
            LineProgram::new(ENCODING, LineEncoding::default(), name(0), None, name(0), None);
        let folder = program.default_directory();
        self.files = (1..=self.unit.files.len())
            .map(|number| program.add_file(name(number), folder, None))
            .collect();
        program.begin_sequence(None);
        program.end_sequence(0);
        self.dwarf.unit.line_program = program;

        let root = self.dwarf.unit.root();
        let language = match self.unit.language {
            Language::ChocoPy => DW_LANG_Python,
            Language::Smpl => DW_LANG_C,
        };
        let folder = std::env::current_dir().unwrap_or_default();
        self.set(root, DW_AT_producer, text(PRODUCER));
        self.set(root, DW_AT_language, Attribute::Language(language));
        self.set(
            root,
            DW_AT_name,
            text(&self.unit.sources[self.unit.files[0]].path().to_string_lossy()),
        );
        self.set(root, DW_AT_comp_dir, text(&folder.to_string_lossy()));
        if let (Some(first), Some(last)) = (subprograms.first(), subprograms.last()) {
            // With a base of zero, location lists hold plain addresses.
            self.set(root, DW_AT_low_pc, Attribute::Address(write::Address::Constant(0)));
            self.set_ranges(
                root,
                &[self.unit.names.of(Symbol::Function(first.id))..last.end.clone()],
            );
        }
    }

    fn set_ranges(&mut self, entry: UnitEntryId, ranges: &[Range<Name>]) {
        let range = |range: &Range<Name>| {
            let [begin, end] = [&range.start, &range.end]
                .map(|label| self.address(Address::new(label.clone(), 0)));
            write::Range::StartEnd { begin, end }
        };
        let list = write::RangeList(ranges.iter().map(range).collect());
        let list = self.dwarf.unit.ranges.add(list);
        self.set(entry, DW_AT_ranges, Attribute::RangeListRef(list));
    }

    fn set_place(&mut self, entry: UnitEntryId, [file_name, line_name]: [DwAt; 2], span: Span) {
        if let Some(file) = self.unit.files.iter().position(|&file| file == span.file) {
            let line = self.unit.sources[span.file].line(span.start);
            self.set(entry, file_name, Attribute::FileIndex(Some(self.files[file])));
            self.set(entry, line_name, Attribute::Udata(line.into()));
        }
    }

    fn declare(
        &mut self,
        parent: UnitEntryId,
        tag: DwTag,
        name: &str,
        span: Option<Span>,
    ) -> UnitEntryId {
        let entry = self.dwarf.unit.add(parent, tag);
        self.set(entry, DW_AT_name, text(name));
        if let Some(span) = span {
            self.set_place(entry, [DW_AT_decl_file, DW_AT_decl_line], span);
        }
        entry
    }

    fn variable(&mut self, parent: UnitEntryId, variable: &Variable, location: Option<Attribute>) {
        let is_parameter = variable.kind == VariableKind::Parameter;
        let tag = if is_parameter { DW_TAG_formal_parameter } else { DW_TAG_variable };
        let entry = self.declare(parent, tag, &variable.name, variable.span);
        self.set_type(entry, variable.ty);
        if variable.kind == VariableKind::Extern {
            self.set(entry, DW_AT_declaration, Attribute::FlagPresent);
            self.set(entry, DW_AT_external, Attribute::FlagPresent);
        }
        if let Some(location) = location {
            self.set(entry, DW_AT_location, location);
        }
    }

    fn globals(&mut self) {
        let module = self.unit.module;
        let words =
            module.globals.iter().map(|(id, global)| (Symbol::Global(id), &global.variable));
        let arrays = module.data.iter().map(|(id, data)| (Symbol::Data(id), &data.variable));
        for (symbol, variable) in words.chain(arrays) {
            if let Some(variable) = variable {
                let address = self.address_of(symbol);
                let location = Attribute::Exprloc(expression(|it| it.op_addr(address)));
                self.variable(self.dwarf.unit.root(), variable, Some(location));
            }
        }
    }

    fn subprogram(&mut self, subprogram: &Subprogram) {
        let Subprogram { id, ref frame, ref end, ref locations, ref inlined } = *subprogram;
        let function = &self.unit.module[id];
        let name = function.source_name.as_ref().unwrap_or(&function.name);
        let entry = self.declare(self.dwarf.unit.root(), DW_TAG_subprogram, name, function.span);
        if function.source_name.is_none() {
            self.set(entry, DW_AT_artificial, Attribute::FlagPresent);
        }
        let (low, high) =
            (self.address_of(Symbol::Function(id)), self.address(Address::new(end.clone(), 0)));
        self.set(entry, DW_AT_low_pc, Attribute::Address(low));
        self.set(entry, DW_AT_high_pc, Attribute::Address(high));
        self.set(
            entry,
            DW_AT_frame_base,
            Attribute::Exprloc(expression(|it| it.op(DW_OP_call_frame_cfa))),
        );
        if let Some(ty) = function.debug_result {
            self.set_type(entry, ty);
        }

        let mut locations_of = SecondaryMap::<VariableId, Vec<&LocationRange>>::new();
        locations
            .iter()
            .for_each(|range| locations_of[VariableId::from_u32(range.variable)].push(range));
        let mut scopes = FxHashMap::<Option<InlineId>, Scope>::default();
        for (id, variable) in &function.variables {
            scopes.entry(variable.call).or_default().variables.push(id);
        }
        for (id, call) in function.inlined.iter().filter(|&(id, _)| !inlined[id].is_empty()) {
            scopes.entry(call.site.call).or_default().calls.push(id);
        }
        // In the order of the entries, in which readelf expects their location lists.
        let mut pending = vec![(entry, None)];
        while let Some((parent, call)) = pending.pop() {
            let scope = call.map_or(parent, |call| {
                self.inlined_call(parent, &function.inlined[call], &inlined[call])
            });
            let Scope { variables, calls } = scopes.remove(&call).unwrap_or_default();
            for id in variables {
                let location = self.location(&function.variables[id], frame, &locations_of[id]);
                self.variable(scope, &function.variables[id], location);
            }
            pending.extend(calls.into_iter().rev().map(|call| (scope, Some(call))));
        }
    }

    fn location(
        &mut self,
        variable: &Variable,
        frame: &Frame,
        locations: &[&LocationRange],
    ) -> Option<Attribute> {
        let in_frame = |offset: i32| expression(|it| it.op_fbreg((offset - frame.size).into()));
        if let Some((slot, offset)) = variable.home {
            return Some(Attribute::Exprloc(in_frame(
                frame.offset(Base::Slot(slot)) + offset as i32,
            )));
        }
        let location = |range: &&LocationRange| {
            let data = match range.place {
                Storage::Reg(reg) => expression(|it| it.op_reg(Register(reg.number().into()))),
                Storage::Slot(slot) => in_frame(frame.spill_offset(slot)),
                Storage::Constant(number) => expression(|it| {
                    it.op_consts(number.into());
                    it.op(DW_OP_stack_value);
                }),
                Storage::Nowhere => return None,
            };
            let (begin, end) = (self.address(range.start.clone()), self.address(range.end.clone()));
            Some(Location::StartEnd { begin, end, data })
        };
        let list = LocationList(locations.iter().filter_map(location).collect());
        (!list.0.is_empty())
            .then(|| Attribute::LocationListRef(self.dwarf.unit.locations.add(list)))
    }

    fn inlined_call(
        &mut self,
        parent: UnitEntryId,
        call: &InlinedCall,
        ranges: &[Range<Name>],
    ) -> UnitEntryId {
        let entry = self.declare(parent, DW_TAG_inlined_subroutine, &call.name, None);
        let column = self.unit.sources.position(call.site.span).column;
        self.set_place(entry, [DW_AT_call_file, DW_AT_call_line], call.site.span);
        self.set(entry, DW_AT_call_column, Attribute::Udata(column.into()));
        self.set_ranges(entry, ranges);
        entry
    }

    fn finish(mut self, items: &mut Vec<Item>) {
        let mut sections = Sections::new(DwarfOutput::default());
        self.dwarf.write(&mut sections).expect("the description is well-formed");
        let start = |id: SectionId| Name::from(format!(".L{}", id.name()));
        items.reserve(2 * self.symbols.len());
        items.push(Item::Ident(PRODUCER.to_owned()));
        let Ok(()) = sections.for_each_mut(|id, output| {
            let bytes = output.bytes.slice();
            if !bytes.is_empty() {
                items.extend([
                    Item::Section(Section::new(id.name(), SectionKind::Debug)),
                    Item::Label(start(id)),
                ]);
            }
            if !bytes.is_empty() && id != SectionId::DebugLine {
                output.relocations.sort_by_key(|relocation| relocation.offset);
                let mut written = 0;
                for relocation in &output.relocations {
                    let symbol = match relocation.target {
                        RelocationTarget::Symbol(symbol) => self.symbols[symbol].clone(),
                        RelocationTarget::Section(id) => start(id),
                    };
                    let before = &bytes[written..relocation.offset];
                    items.extend((!before.is_empty()).then(|| Item::Bytes(before.to_vec())));
                    items.push(Item::Data(
                        Width::Word,
                        Value::Address(Address::new(symbol, relocation.addend as i32)),
                    ));
                    written = relocation.offset + usize::from(relocation.size);
                }
                items.push(Item::Bytes(bytes[written..].to_vec()));
            }
            Ok::<(), std::convert::Infallible>(())
        });
    }
}
