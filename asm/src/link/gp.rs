//! Global-pointer relaxation: an address near `gp` needs no `auipc`. It is safe only in a program
//! that sets `gp`.

use rvkit_isa::{Inst, Reg};

use super::live::Live;
use super::{InputSection, Program, SymbolRef, sections};
use crate::object::{Definition, Kind};

/// The global pointer, if code that is kept loads it into `gp`. The start-up code before that load
/// cannot use `gp` yet, so its addresses are marked to keep their `auipc`.
pub(super) fn find(program: &mut Program, live: &Live) -> Option<SymbolRef> {
    let gp = program.global_pointer?;
    let (InputSection { object, section }, setter) = find_setter(program, live, gp)?;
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

/// The section and offset of the first instruction that puts `gp`'s value in it.
fn find_setter(program: &Program, live: &Live, gp: SymbolRef) -> Option<(InputSection, u32)> {
    let imported = Definition::Imported { object: gp.object as u32, symbol: gp.symbol };
    let mut code = sections(&program.objects).filter(|(input, section)| {
        live[input.object][input.section] && section.attributes.is_code()
    });
    code.find_map(|(input, section)| {
        let is_gp = |symbol| {
            program.objects[input.object][symbol].definition == imported
                || gp == SymbolRef { object: input.object, symbol }
        };
        let setter = section.fixups.iter().find(|fixup| {
            let inst = || Inst::decode(section.word(fixup.offset));
            is_gp(fixup.symbol) && inst().and_then(Inst::writes) == Some(Reg::GP)
        })?;
        Some((input, setter.offset))
    })
}
