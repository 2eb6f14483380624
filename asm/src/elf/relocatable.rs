//! An object as an ELF relocatable file.
//!
//! Its layout is final: it has no `R_RISCV_RELAX`, so no linker moves its bytes, and the distances
//! within its sections need no relocations.

use std::collections::BTreeMap;

use object::elf;
use object::write::elf::{Rel, SectionHeader};
use rvkit_isa::Note;
use rvkit_source::Diagnostic;

use super::writer::{self, DefinedIn, SymbolEntry, Writer};
use crate::items::Name;
use crate::layout::{self, Placement, Relaxation, Relocation, Renderer, Target, UPPER_SIZE};
use crate::object::{Binding, Definition, Object, Symbol, SymbolId};
use crate::value::Value;
use crate::{dwarf, limits};

impl Object {
    /// This as an ELF relocatable file. With `relax`, calls within a section are shortened.
    pub fn write(mut self, relax: bool) -> Result<Vec<u8>, Vec<Diagnostic>> {
        let placements = lay_out(&self, relax)?.placements;
        let version = dwarf::unit_version(std::slice::from_ref(&self));
        dwarf::add(&mut self, &placements, version)?;
        let Layout { placements, values } = lay_out(&self, relax)?;
        let placements: Vec<Placement> = placements.into_iter().flatten().collect();

        let mut file = Writer::new(self.arch(), self.abi, 0);
        let relocations = write_sections(&self, &placements, &values, &mut file)?;
        let mut groups = groups(&self, &mut file);
        let tables = write_symbols(&self, &placements, &values, &relocations, &mut file);
        let symbol_table = file.symbol_table();
        for ((index, section), table) in (1..).zip(&self.sections).zip(tables) {
            let group = section.group.as_ref().and_then(|name| groups.get_mut(name));
            let table =
                (!table.is_empty()).then(|| file.relocations(section, index, symbol_table, &table));
            if let Some(group) = group {
                group.sections.push(index);
                group.sections.extend(table);
            }
        }
        for group in groups.values() {
            file.comdat_group(group.signature, symbol_table, &group.sections);
        }
        if self.dialect.is_teaching() {
            file.note(&Note { dialect: self.dialect, ..Note::default() });
        }
        file.finish(elf::ET_REL, 0, &[])
    }
}

fn is_external(symbol: &Symbol) -> bool {
    matches!(symbol.definition, Definition::Undefined | Definition::Common { .. })
}

/// Whether a later link may put another definition in this one's place.
fn is_replaceable(symbol: &Symbol) -> bool {
    symbol.binding == Binding::Weak && matches!(symbol.definition, Definition::Label { .. })
}

struct Layout {
    /// By section; none is dropped.
    placements: Vec<Option<Placement>>,
    /// By symbol.
    values: Vec<Value>,
}

fn lay_out(object: &Object, relax: bool) -> Result<Layout, Vec<Diagnostic>> {
    let mut rules = Relaxation { relax, gp: None, round: 0 };
    let mut placements = Vec::new();
    for section in &object.sections {
        let mut placement = Placement::new(object, section, rules)?;
        placement.origin = Value::at(section.start);
        placements.push(Some(placement));
    }
    let mut values = vec![Value::default(); object.symbols.len()];
    loop {
        layout::evaluate_labels(object, &placements, &mut values, |_| true);
        for (id, _) in object.symbols().filter(|(_, symbol)| is_external(symbol)) {
            values[id.index()] = Value::at(id);
        }
        layout::evaluate_computed(object, &mut values)?;
        for (id, _) in object.symbols().filter(|(_, symbol)| is_replaceable(symbol)) {
            values[id.index()] = Value::at(id);
        }
        let mut has_grown = false;
        for (section, placement) in object.sections.iter().zip(placements.iter_mut().flatten()) {
            has_grown |= placement.grow(object, section, &values, rules)?;
        }
        if !has_grown {
            return Ok(Layout { placements, values });
        }
        rules = rules.next()?;
    }
}

fn write_sections(
    object: &Object,
    placements: &[Placement],
    values: &[Value],
    file: &mut Writer,
) -> Result<Vec<Vec<Relocation>>, Vec<Diagnostic>> {
    let (mut tables, mut errors) = (Vec::new(), Vec::new());
    for (section, placement) in object.sections.iter().zip(placements) {
        for fixup in &section.fixups {
            let symbol = &object[fixup.symbol];
            if symbol.is_temporary && !symbol.is_defined() && errors.len() < limits::DIAGNOSTICS {
                let message = format!("undefined label `{}`", object.show(fixup.symbol));
                errors.push(object.error(section, fixup, message));
            }
        }
        let sh_offset = file.align_contents(section.alignment);
        if !section.attributes.is_zeroed()
            && sh_offset + u64::from(placement.size) > limits::CONTENT_BYTES
        {
            let message =
                format!("{}: the code and data are larger than the limit of 256 MiB", object.name);
            return Err(vec![Diagnostic::error(None, message)]);
        }
        let relocations = Vec::new();
        let mut renderer = Renderer {
            object,
            section,
            placement,
            values,
            gp: None,
            thread_pointer: None,
            relocations,
        };
        renderer.render(&mut file.bytes, &mut errors);
        tables.push(renderer.relocations);
        let header = writer::header(section.attributes, section.alignment);
        let sh_flags = writer::flags_in_group(header.sh_flags, section);
        file.section(
            &section.name,
            SectionHeader { sh_flags, sh_offset, sh_size: placement.size.into(), ..header },
        );
    }
    if errors.is_empty() { Ok(tables) } else { Err(errors) }
}

/// A COMDAT group, as indices into the file's symbols and sections.
struct Group {
    signature: u32,
    sections: Vec<u32>,
}

/// The groups, with no sections yet. Linkers read only the name of a group's signature, so each
/// gets a new local symbol for it.
fn groups<'a>(object: &'a Object, file: &mut Writer) -> BTreeMap<&'a Name, Group> {
    let mut groups = BTreeMap::new();
    for (index, section) in (1..).zip(&object.sections) {
        if let Some(name) = &section.group {
            groups.entry(name).or_insert_with(|| Group {
                signature: file.symbol(SymbolEntry::local_label(name.as_bytes(), index, 0)),
                sections: Vec::new(),
            });
        }
    }
    groups
}

/// Adds the symbols that are named or used, and gives the relocations in terms of them.
fn write_symbols(
    object: &Object,
    placements: &[Placement],
    values: &[Value],
    relocations: &[Vec<Relocation>],
    file: &mut Writer,
) -> Vec<Vec<Rel>> {
    let mut is_used = vec![false; object.symbols.len()];
    let mut tables = Vec::new();
    for (section, relocations) in (1..).zip(relocations) {
        let table = relocations.iter().map(|&Relocation { offset, kind, target }| {
            let (r_sym, r_addend) = match target {
                Target::Symbol(symbol, addend) => {
                    is_used[symbol.index()] = symbol != SymbolId::ZERO;
                    (0, addend)
                }
                Target::PreviousInstruction => {
                    let label =
                        SymbolEntry::local_label(b".Lpcrel_hi", section, offset - UPPER_SIZE);
                    (file.symbol(label), 0)
                }
            };
            Rel { r_offset: offset.into(), r_sym, r_type: kind, r_addend }
        });
        tables.push(table.collect::<Vec<_>>());
    }
    let mut indices = vec![0; object.symbols.len()];
    for is_local in [true, false] {
        for (id, symbol) in object.symbols() {
            if (is_used[id.index()] || !symbol.is_temporary)
                && let Some(entry) = entry(object, placements, id, values[id.index()])
                && (entry.binding == Binding::Local) == is_local
            {
                indices[id.index()] = file.symbol(entry);
            }
        }
    }
    for (rel, relocation) in tables.iter_mut().flatten().zip(relocations.iter().flatten()) {
        if let Target::Symbol(symbol, _) = relocation.target {
            rel.r_sym = indices[symbol.index()];
        }
    }
    tables
}

/// `None` for an expression that ELF cannot hold.
fn entry<'a>(
    object: &'a Object,
    placements: &[Placement],
    id: SymbolId,
    value: Value,
) -> Option<SymbolEntry<'a>> {
    let symbol = &object[id];
    let mut entry = SymbolEntry::absolute(object, symbol, value.offset);
    match (symbol.definition, object[value.plus].definition) {
        (Definition::Undefined, _) => {
            entry.defined_in = DefinedIn::Special(elf::SHN_UNDEF);
            entry.binding =
                if symbol.binding == Binding::Weak { Binding::Weak } else { Binding::Global };
        }
        (Definition::Common { alignment }, _) => {
            (entry.defined_in, entry.value) =
                (DefinedIn::Special(elf::SHN_COMMON), alignment.into());
        }
        (Definition::Label { section: index, offset }, _) => {
            let (section, placement) =
                (&object.sections[index as usize], &placements[index as usize]);
            (entry.defined_in, entry.value) =
                (DefinedIn::Section(index + 1), placement.final_offset(offset).into());
            entry.size = placement.final_size(offset, symbol.size);
            entry.kind = writer::symbol_type(symbol, section.attributes);
            if section.start == id {
                entry.kind = elf::STT_SECTION;
            } else if symbol.is_temporary && !entry.name.starts_with(b".L") {
                entry.name = b".L";
            }
        }
        _ if value.as_number().is_some() => {}
        (_, Definition::Label { section, .. }) if value.minus == SymbolId::ZERO => {
            entry.defined_in = DefinedIn::Section(section + 1);
        }
        _ => return None,
    }
    Some(entry)
}
