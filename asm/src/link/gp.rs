//! Whether addresses may be taken from `gp`: only where the program has set it.

use rvkit_isa::{Inst, Reg};

use super::live::Live;
use super::{Located, Piece, Program, sections};
use crate::object::{Definition, Kind};

/// The global pointer, if code that is kept loads it into `gp`. What the entry does before that
/// is made to keep its long form.
pub(super) fn find(program: &mut Program, live: &Live) -> Option<Located> {
    let gp = program.global_pointer?;
    let (Piece { object, section }, setter) = find_setter(program, live, gp)?;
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
fn find_setter(program: &Program, live: &Live, gp: Located) -> Option<(Piece, u32)> {
    let imported = Definition::Imported { object: gp.object as u32, symbol: gp.symbol };
    let mut code = sections(&program.objects).filter(|(piece, section)| {
        live[piece.object][piece.section] && section.attributes.is_code()
    });
    code.find_map(|(piece, section)| {
        let is_gp = |symbol| {
            program.objects[piece.object][symbol].definition == imported
                || gp == Located { object: piece.object, symbol }
        };
        let setter = section.fixups.iter().find(|fixup| {
            let inst = || Inst::decode(section.word(fixup.offset));
            is_gp(fixup.symbol) && inst().and_then(Inst::writes) == Some(Reg::GP)
        })?;
        Some((piece, setter.offset))
    })
}
