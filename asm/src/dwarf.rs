//! The line table and call-frame information, made from an object's rows and frames once their
//! offsets are final.

use gimli::write::{
    self, Address, AttributeValue, CallFrameInstruction, CommonInformationEntry, DwarfUnit,
    EndianVec, FrameDescriptionEntry, FrameTable, LineProgram, LineString, RelocateWriter,
    Relocation, RelocationTarget, Sections,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, Register, SectionId};
use rustc_hash::{FxHashMap, FxHashSet};
use rvkit_isa::Reg;
use rvkit_source::Diagnostic;

use crate::items::{Cfi, SectionKind};
use crate::layout::Placement;
use crate::object::{
    Attributes, Definition, Fixup, Kind, Object, Section, SourceLocation, SymbolId,
};

fn encoding(object: &Object, version: u16) -> Encoding {
    Encoding { format: Format::Dwarf32, version, address_size: object.xlen().bytes() as u8 }
}

/// The DWARF version for units that are linked with `objects`. readelf misreads a file that has the
/// range lists of both 4 and 5.
pub(crate) fn unit_version(objects: &[Object]) -> u16 {
    let mut sections = objects.iter().flat_map(|object| &object.sections);
    if sections.any(|section| section.name == ".debug_rnglists") { 5 } else { 4 }
}

/// Adds the DWARF sections to `object`. `placements` has `None` for the sections that are dropped.
/// A unit that is made here has `unit_version`.
pub(crate) fn add(
    object: &mut Object,
    placements: &[Option<Placement>],
    unit_version: u16,
) -> Result<(), Vec<Diagnostic>> {
    if object.frames.is_empty() && object.files.is_empty() {
        return Ok(());
    }
    let mut sections = Sections::new(Output::default());
    write_frames(object, placements, &mut sections)
        .and_then(|()| write_lines(object, placements, unit_version, &mut sections))
        .map_err(|error| {
            vec![Diagnostic::error(None, format!("{}: cannot write DWARF: {error}", object.name))]
        })?;
    append(object, &mut sections);
    Ok(())
}

/// The address `offset` bytes into a section as it is laid out.
fn address(section: &Section, offset: u32) -> Address {
    Address::Symbol { symbol: section.start.index(), addend: offset.into() }
}

fn write_frames(
    object: &Object,
    placements: &[Option<Placement>],
    out: &mut Sections<Output>,
) -> write::Result<()> {
    let mut table = FrameTable::default();
    let mut common = CommonInformationEntry::new(encoding(object, 1), 1, -1, register(Reg::RA));
    common.add_instruction(CallFrameInstruction::Cfa(register(Reg::SP), 0));
    let common = table.add_cie(common);
    for frame in &object.frames {
        let Some(placement) = &placements[frame.section] else { continue };
        let (start, end) =
            (placement.final_offset(frame.extent.start), placement.final_offset(frame.extent.end));
        let mut entry = FrameDescriptionEntry::new(
            address(&object.sections[frame.section], start),
            end - start,
        );
        for &(offset, step) in &frame.steps {
            if let Some(instruction) = frame_instruction(step) {
                entry.add_instruction(placement.final_offset(offset) - start, instruction);
            }
        }
        table.add_fde(common, entry);
    }
    table.write_debug_frame(&mut out.debug_frame)
}

fn register(reg: Reg) -> Register {
    Register(reg.index() as u16)
}

fn frame_instruction(step: Cfi) -> Option<CallFrameInstruction> {
    use CallFrameInstruction as To;
    Some(match step {
        Cfi::StartProc | Cfi::EndProc => return None,
        Cfi::DefCfa(reg, offset) => To::Cfa(register(reg), offset),
        Cfi::DefCfaRegister(reg) => To::CfaRegister(register(reg)),
        Cfi::DefCfaOffset(offset) => To::CfaOffset(offset),
        Cfi::Offset(reg, offset) => To::Offset(register(reg), offset),
        Cfi::ValueOffset(reg, offset) => To::ValOffset(register(reg), offset),
        Cfi::Register(reg, holder) => To::Register(register(reg), register(holder)),
        Cfi::Restore(reg) => To::Restore(register(reg)),
        Cfi::Undefined(reg) => To::Undefined(register(reg)),
        Cfi::SameValue(reg) => To::SameValue(register(reg)),
        Cfi::RememberState => To::RememberState,
        Cfi::RestoreState => To::RestoreState,
    })
}

fn write_lines(
    object: &mut Object,
    placements: &[Option<Placement>],
    unit_version: u16,
    out: &mut Sections<Output>,
) -> write::Result<()> {
    if object.files.is_empty() {
        return Ok(());
    }
    let directory = std::env::current_dir()
        .map_or(b".".to_vec(), |path| path.into_os_string().into_encoded_bytes());
    let (mut program, files) = line_header(object, &directory);
    let mut ranges = Vec::new();
    for (section, placement) in object.sections.iter_mut().zip(placements) {
        let rows = std::mem::take(&mut section.rows);
        let (Some(placement), Some(first)) = (placement, rows.first()) else { continue };
        let mut final_offset = placement.final_offsets();
        let start = final_offset(first.offset);
        program.begin_sequence(Some(address(section, start)));
        for row in rows {
            let (loc, next) = (row.loc(), program.row());
            next.address_offset = (final_offset(row.offset) - start).into();
            next.file = files[loc.file as usize];
            (next.line, next.column) = (loc.line.into(), loc.column.into());
            (next.is_statement, next.prologue_end) = (loc.is_statement, loc.prologue_end);
            program.generate_row();
        }
        let length = (placement.size - start).into();
        program.end_sequence(length);
        if length > 0 {
            ranges.push(write::Range::StartLength { begin: address(section, start), length });
        }
    }
    let mut dwarf = DwarfUnit::new(encoding(object, program.version().max(unit_version)));
    if object.sections.iter().any(|section| section.name == ".debug_info" && section.len() > 0) {
        let (line_strings, strings) = (&mut dwarf.line_strings, &mut dwarf.strings);
        return program
            .write(&mut out.debug_line, program.encoding(), line_strings, strings)
            .map(drop);
    }
    if ranges.is_empty() {
        return Ok(());
    }
    dwarf.unit.line_program = program;
    describe_unit(&mut dwarf.unit, object, directory, ranges);
    dwarf.write(out)
}

/// A line program in which each file keeps its number, as `.debug_info` may use it too.
fn line_header(object: &Object, directory: &[u8]) -> (LineProgram, Vec<write::FileId>) {
    let text = |bytes: &[u8]| LineString::String(printable_path(bytes));
    // Only DWARF 5 has a file 0, which is needed unless it is also listed under another number.
    let file_zero =
        object.files[0].as_ref().filter(|_| !object.files[1..].contains(&object.files[0]));
    let encoding = encoding(object, if file_zero.is_some() { 5 } else { 4 });
    let primary = text(file_zero.map_or(b"", Vec::as_slice));
    let mut program =
        LineProgram::new(encoding, LineEncoding::default(), text(directory), None, primary, None);
    let mut files = vec![program.row().file; object.files.len()];
    if let Some((first, ..)) = program.files().next() {
        files[0] = first;
    }
    let mut seen = FxHashSet::default();
    for (number, name) in object.files.iter().enumerate().skip(1) {
        let name = printable_path(name.as_deref().unwrap_or_default());
        let mut folder = program.default_directory();
        if !seen.insert(name.clone()) {
            // gimli would merge two equal entries, and so renumber the files. A second spelling of
            // the folder keeps them apart.
            folder = program.add_directory(text(&spelled_apart(number)));
        }
        files[number] = program.add_file(LineString::String(name), folder, None);
        if object.files[0].is_some() && object.files[0] == object.files[number] {
            files[0] = files[number];
        }
    }
    (program, files)
}

/// A path to the current folder that differs for each `number`.
fn spelled_apart(number: usize) -> Vec<u8> {
    format!("{number:b}").replace('1', "./").replace('0', ".//").into_bytes()
}

/// A name that DWARF can hold: not empty, and with no NUL.
fn printable_path(bytes: &[u8]) -> Vec<u8> {
    let kept: Vec<u8> = bytes.iter().copied().filter(|&byte| byte != 0).collect();
    if kept.is_empty() { b"<unknown>".to_vec() } else { kept }
}

/// Fills in a compilation unit for source that has no `.debug_info` of its own. Debuggers find a
/// line table only through a unit.
fn describe_unit(
    unit: &mut write::Unit,
    object: &Object,
    directory: Vec<u8>,
    ranges: Vec<write::Range>,
) {
    let extent = match ranges[..] {
        [write::Range::StartLength { begin, length }] => [
            (gimli::DW_AT_low_pc, AttributeValue::Address(begin)),
            (gimli::DW_AT_high_pc, AttributeValue::Udata(length)),
        ],
        _ => {
            let list = AttributeValue::RangeListRef(unit.ranges.add(write::RangeList(ranges)));
            [
                (gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0))),
                (gimli::DW_AT_ranges, list),
            ]
        }
    };
    let name = object.files.iter().flatten().next().map_or(&[][..], Vec::as_slice);
    let ours = concat!("rvkit ", env!("CARGO_PKG_VERSION"), " assembler").as_bytes();
    let producer = object.producer.as_deref().unwrap_or(ours);
    let root = unit.get_mut(unit.root());
    root.set(gimli::DW_AT_name, AttributeValue::String(printable_path(name)));
    root.set(gimli::DW_AT_comp_dir, AttributeValue::String(directory));
    root.set(gimli::DW_AT_producer, AttributeValue::String(printable_path(producer)));
    root.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_Mips_Assembler));
    for (attribute, value) in extent {
        root.set(attribute, value);
    }
}

/// Appends what was written to the object's sections of the same names.
fn append(object: &mut Object, written: &mut Sections<Output>) {
    let mut outputs = Vec::new();
    let Ok(()) = written.for_each_mut(|id, output| {
        outputs.push((id, std::mem::take(output)));
        Ok::<(), std::convert::Infallible>(())
    });
    outputs.retain(|(_, output)| !output.bytes.slice().is_empty());
    let mut starts: FxHashMap<SectionId, (usize, SymbolId)> = FxHashMap::default();
    let attributes = Attributes::from(SectionKind::Debug);
    for (id, _) in &outputs {
        let is_it =
            |section: &Section| section.name == id.name() && section.attributes == attributes;
        let index = object.sections.iter().position(is_it);
        let index = index.unwrap_or_else(|| object.add_section(id.name(), attributes));
        let start =
            Definition::Label { section: index as u32, offset: object.sections[index].len() };
        starts.insert(*id, (index, object.add_symbol(b"", start)));
    }
    for (id, output) in outputs {
        let section = &mut object.sections[starts[&id].0];
        let start = section.len();
        section.fixups.extend(output.relocations.iter().map(|relocation| Fixup {
            offset: start + relocation.offset as u32,
            kind: Kind::Data(relocation.size),
            symbol: match relocation.target {
                RelocationTarget::Symbol(symbol) => SymbolId(symbol as u32),
                RelocationTarget::Section(id) => {
                    starts.get(&id).map_or(SymbolId::ZERO, |start| start.1)
                }
            },
            addend: relocation.addend as i32,
            source: SourceLocation::default(),
        }));
        section.fixups.sort_by_key(|fixup| fixup.offset);
        section.data.extend(output.bytes.into_vec());
    }
}

/// A DWARF section as gimli writes it: its bytes, and the addresses in it that are left open.
#[derive(Clone)]
pub struct Output {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl Default for Output {
    fn default() -> Output {
        Output { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Output {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}
