//! The executable's bytes.

use object::elf;
use object::write::elf::{ProgramHeader, SectionHeader};
use rvkit_isa::Note;
use rvkit_isa::dialect::EntryLabel;
use rvkit_source::Diagnostic;

use super::outputs::{Output, Rank};
use super::place::{Layout, PAGE, too_large};
use super::{InputSection, LinkOptions, Linked, Program, SymbolRef, call_ranges, entry, provided};
use crate::builder::pad_code;
use crate::elf::writer::{self, DefinedIn, SymbolEntry, Writer};
use crate::layout::Renderer;
use crate::limits;
use crate::object::{Binding, Definition, Object, Section, known};
use crate::value::Value;

pub(super) fn executable(
    program: &Program,
    layout: &Layout,
    options: &LinkOptions,
) -> Result<Linked, Vec<Diagnostic>> {
    let warnings = check_entry(program, layout)?;
    let mut outputs: Vec<&Output> =
        layout.outputs.iter().filter(|output| output.size > 0).collect();
    let memory = |output: &Output| memory_of(output, options);
    outputs.sort_by_key(|output| (output.rank == Rank::NotLoaded, memory(output), output.address));
    let (loaded, others) =
        outputs.split_at(outputs.partition_point(|output| output.rank != Rank::NotLoaded));
    let groups = group_into_segments(loaded, options)?;
    let has_thread_locals = loaded.iter().any(|output| output.attributes.has(elf::SHF_TLS));

    let mut file = File {
        writer: Writer::new(
            layout.arch(&program.objects),
            program.abi,
            groups.len() + usize::from(has_thread_locals) + usize::from(options.note.is_some()),
        ),
        program,
        layout,
        section_indices: program
            .objects
            .iter()
            .map(|object| vec![None; object.sections.len()])
            .collect(),
        errors: Vec::new(),
    };
    let note =
        options.note.as_ref().map(|note| file.note(&call_ranges::complete(note, program, layout)));
    let mut segments: Vec<ProgramHeader> = groups.iter().map(|group| file.segment(group)).collect();
    segments.extend(thread_local_segment(loaded, &segments));
    segments.extend(note);
    for output in others {
        let offset = file.writer.align_contents(output.alignment);
        file.output(output, offset);
    }
    if !file.errors.is_empty() {
        return Err(file.errors);
    }
    file.symbols();
    let start = program.start.map_or(layout.entry(program), |at| layout.value(at).offset as u32);
    let mut elf = file.writer.finish(elf::ET_EXEC, start, &segments)?;
    call_ranges::fill_table(&mut elf, &segments, program, layout)?;
    Ok(Linked { elf, warnings, code: layout.code(&program.objects) })
}

/// 0, or 1 for the data of a processor that has a memory apart for that.
fn memory_of(output: &Output, options: &LinkOptions) -> u8 {
    u8::from(options.is_harvard && !output.attributes.is_code())
}

/// Refuses a program that cannot start, and warns of one that its own tool would start elsewhere.
fn check_entry(program: &Program, layout: &Layout) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    let address = layout.entry(program);
    let symbol = program.entry.map(|at| {
        (
            program.objects[at.object].show(at.symbol),
            known(program.objects[at.object][at.symbol].span),
        )
    });
    let holds_entry = |output: &Output| {
        output.attributes.is_code() && (output.address..output.end()).contains(&address)
    };
    let error = match symbol {
        Some((name, span)) if !layout.outputs.iter().any(holds_entry) => Diagnostic::error(
            span,
            format!("the program starts at `{name}`, where there is no code"),
        ),
        None if !layout.outputs.iter().any(holds_entry) => {
            Diagnostic::error(None, "the program has no code to run")
        }
        Some((_, span))
            if program.objects[0].dialect.start().entries.contains(&EntryLabel::OptionalMain)
                && address != provided::start(Rank::Text, &layout.outputs) =>
        {
            let warning =
                Diagnostic::warning(span, "the program starts at `main`, since that is global")
                    .note(
                        "RARS does so only with its option `sm`, \
                         and otherwise starts at the first instruction",
                    );
            return Ok(vec![warning]);
        }
        None if let Some((object, symbol)) = entry::passed_over(&program.objects)
            && layout.value(SymbolRef { object, symbol }).offset as u32 != address =>
        {
            let object = &program.objects[object];
            let (name, tool) = (object.show(symbol), object.dialect.tool());
            let message = format!(
                "as in {tool}, the program starts at its first instruction, and not at `{name}`"
            );
            return Ok(vec![Diagnostic::warning(known(object[symbol].span), message)]);
        }
        _ => return Ok(Vec::new()),
    };
    Err(vec![error.help("instructions belong after a `.text` line")])
}

/// Runs of outputs that can be loaded as one.
fn group_into_segments<'a>(
    loaded: &'a [&'a Output],
    options: &LinkOptions,
) -> Result<Vec<&'a [&'a Output]>, Vec<Diagnostic>> {
    let shares_page = |a: &Output, b: &Output| (a.end() - 1) / PAGE == b.address / PAGE;
    for pair in loaded.windows(2) {
        let (a, b) = (pair[0], pair[1]);
        let collide = a.end() > b.address || shares_page(a, b) && permissions(a) != permissions(b);
        if collide && memory_of(a, options) == memory_of(b, options) {
            let message = format!(
                "`{}` at {:#x} runs into `{}` at {:#x}",
                a.name, a.address, b.name, b.address
            );
            return Err(vec![Diagnostic::error(None, message)]);
        }
    }
    let is_one = |a: &&Output, b: &&Output| {
        let follows_zeros = a.attributes.is_zeroed() && !b.attributes.is_zeroed();
        permissions(a) == permissions(b)
            && (shares_page(a, b) || b.address - a.end() < PAGE && !follows_zeros)
    };
    let groups: Vec<_> = loaded.chunk_by(is_one).collect();
    // Zeros that have data after them in a segment take room in the file.
    let file_size = |group: &&[&Output]| {
        let last = group.iter().rfind(|output| !output.attributes.is_zeroed());
        last.map_or(0, |last| u64::from(last.end() - group[0].address))
    };
    if groups.iter().map(file_size).sum::<u64>() > limits::CONTENT_BYTES {
        return Err(too_large());
    }
    Ok(groups)
}

fn permissions(output: &Output) -> elf::ProgramFlags {
    let flag = |has, flag| if output.attributes.has(has) { flag } else { elf::PF_R };
    elf::PF_R | flag(elf::SHF_WRITE, elf::PF_W) | flag(elf::SHF_EXECINSTR, elf::PF_X)
}

/// A segment that is not yet given its extent in the file.
fn segment(p_type: elf::ProgramType, address: u32, p_offset: u64, alignment: u32) -> ProgramHeader {
    let (p_vaddr, p_paddr, p_align) = (address.into(), address.into(), alignment.into());
    ProgramHeader {
        p_type,
        p_flags: elf::PF_R,
        p_offset,
        p_vaddr,
        p_paddr,
        p_filesz: 0,
        p_memsz: 0,
        p_align,
    }
}

fn thread_local_segment(loaded: &[&Output], segments: &[ProgramHeader]) -> Option<ProgramHeader> {
    let mut outputs = loaded.iter().filter(|output| output.attributes.has(elf::SHF_TLS));
    let (first, last) = (outputs.clone().next()?, outputs.next_back()?);
    let holder = segments.iter().rfind(|segment| segment.p_vaddr <= first.address.into())?;
    let offset = holder.p_offset + (u64::from(first.address) - holder.p_vaddr);
    Some(ProgramHeader {
        p_filesz: if first.attributes.is_zeroed() { 0 } else { first.size.into() },
        p_memsz: (last.end() - first.address).into(),
        ..segment(elf::PT_TLS, first.address, offset, first.alignment)
    })
}

struct File<'a> {
    writer: Writer,
    program: &'a Program,
    layout: &'a Layout,
    /// By object and section, the index of the section that holds it in the file.
    section_indices: Vec<Vec<Option<u32>>>,
    errors: Vec<Diagnostic>,
}

impl File<'_> {
    fn note(&mut self, note: &Note) -> ProgramHeader {
        let offset = self.writer.align(4);
        self.writer.note(note);
        ProgramHeader {
            p_filesz: self.writer.bytes.len() as u64 - offset,
            ..segment(elf::PT_NOTE, 0, offset, 4)
        }
    }

    fn segment(&mut self, outputs: &[&Output]) -> ProgramHeader {
        let (first, last) = (outputs[0], outputs[outputs.len() - 1]);
        let start = self.writer.align(PAGE) + u64::from(first.address % PAGE);
        self.writer.bytes.resize(start as usize, 0);
        for output in outputs {
            self.output(output, start + u64::from(output.address - first.address));
        }
        ProgramHeader {
            p_flags: permissions(first),
            p_filesz: self.writer.bytes.len() as u64 - start,
            p_memsz: (last.end() - first.address).into(),
            ..segment(elf::PT_LOAD, first.address, start, PAGE)
        }
    }

    /// Writes an output at `offset` in the file.
    fn output(&mut self, output: &Output, offset: u64) {
        let header = writer::header(output.attributes, output.alignment);
        let header = SectionHeader {
            sh_addr: output.address.into(),
            sh_offset: offset,
            sh_size: output.size.into(),
            ..header
        };
        let defined_in = self.writer.section(&output.name, header);
        let thread_pointer =
            Some(Value::number(provided::start(Rank::ThreadData, &self.layout.outputs).into()));
        let bytes = &mut self.writer.bytes;
        for &InputSection { object: number, section: index } in &output.inputs {
            self.section_indices[number][index] = Some(defined_in);
            let (object, values) = (&self.program.objects[number], &self.layout.values[number]);
            let placements = &self.layout.placements[number];
            let Some(placement) =
                placements[index].as_ref().filter(|_| !output.attributes.is_zeroed())
            else {
                continue;
            };
            let start =
                (offset as i64 + placement.origin.offset - i64::from(output.address)) as usize;
            if output.attributes.is_code() && bytes.len() as u64 > offset {
                pad_code(bytes, (start - bytes.len()) as u32);
            }
            bytes.resize(start, 0);
            let section = &object.sections[index];
            let (gp, relocations) = (self.layout.gp, Vec::new());
            Renderer { object, section, placement, values, gp, thread_pointer, relocations }
                .render(bytes, &mut self.errors);
            if matches!(section.name.as_str(), ".debug_ranges" | ".debug_loc")
                && section.len() == placement.size
            {
                mark_dropped(&mut bytes[start..], object, section, |index| {
                    placements[index].is_none()
                });
            }
        }
    }

    fn symbols(&mut self) {
        let thread_pointer = provided::start(Rank::ThreadData, &self.layout.outputs);
        for is_local in [true, false] {
            for (number, object) in self.program.objects.iter().enumerate() {
                for (symbol, value) in object.symbols.iter().zip(&self.layout.values[number]) {
                    if symbol.is_temporary || (symbol.binding == Binding::Local) != is_local {
                        continue;
                    }
                    let mut entry = SymbolEntry::absolute(object, symbol, value.offset);
                    match symbol.definition {
                        Definition::Label { section, offset } => {
                            let index = section as usize;
                            let Some(placement) = &self.layout.placements[number][index] else {
                                continue;
                            };
                            entry.defined_in = self.section_indices[number][index]
                                .map_or(entry.defined_in, DefinedIn::Section);
                            entry.size = placement.final_size(offset, symbol.size);
                            entry.kind =
                                writer::symbol_type(symbol, object.sections[index].attributes);
                            if entry.kind == elf::STT_TLS {
                                entry.value = entry.value.wrapping_sub(thread_pointer.into());
                            }
                        }
                        Definition::Absolute(_) | Definition::Computed(_) => {}
                        _ => continue,
                    }
                    self.writer.symbol(entry);
                }
            }
        }
        self.writer.symbol_table();
    }
}

/// Writes 1 for each address in a dropped section. It would otherwise be 0, and two zeros end a
/// DWARF range or location list.
fn mark_dropped(
    bytes: &mut [u8],
    object: &Object,
    list: &Section,
    is_dropped: impl Fn(usize) -> bool,
) {
    for fixup in &list.fixups {
        if let Definition::Label { section, .. } = object[fixup.symbol].definition
            && is_dropped(section as usize)
            && let Some(size) = fixup.kind.address_size()
            && let Some(address) = bytes[fixup.offset as usize..].get_mut(..size)
        {
            address.copy_from_slice(&1u64.to_le_bytes()[..size]);
        }
    }
}
