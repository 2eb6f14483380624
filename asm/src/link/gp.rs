//! Whether addresses may be taken from `gp`: only where the program has set it.

use rvkit_isa::{Inst, Reg};

use super::live::Live;
use super::{Located, Program};
use crate::object::{Definition, Kind};

/// The global pointer, if code that is kept loads it into `gp`. What the entry does before that
/// is made to keep its long form.
pub(super) fn find(program: &mut Program, live: &Live) -> Option<Located> {
    let gp = program.global_pointer?;
    let (object, section, setter) = find_setter(program, live, gp)?;
    let entry = program.start.or(program.entry).filter(|entry| entry.object == object);
    let from = match entry.map(|entry| program.objects[object][entry.symbol].definition) {
        Some(Definition::Label { section: index, offset }) if index as usize == section => offset,
        _ => 0,
    };
    for fixup in &mut program.objects[object].sections[section].fixups {
        if fixup.kind == Kind::Pair && (from..setter).contains(&fixup.offset) {
            fixup.kind = Kind::FixedPair;
        }
    }
    Some(gp)
}

/// The object, section and offset of the first instruction that puts `gp`'s value in it.
fn find_setter(program: &Program, live: &Live, gp: Located) -> Option<(usize, usize, u32)> {
    let imported = Definition::Imported { object: gp.object as u32, symbol: gp.symbol };
    program.objects.iter().enumerate().find_map(|(number, object)| {
        let mut sections = object
            .sections
            .iter()
            .enumerate()
            .filter(|&(index, section)| live[number][index] && section.attributes.is_code());
        sections.find_map(|(index, section)| {
            let setter = section.fixups.iter().find(|fixup| {
                Inst::decode(section.word(fixup.offset)).and_then(Inst::writes) == Some(Reg::GP)
                    && (object[fixup.symbol].definition == imported
                        || gp == Located { object: number, symbol: fixup.symbol })
            })?;
            Some((number, index, setter.offset))
        })
    })
}
