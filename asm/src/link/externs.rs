//! RARS's `.extern NAME SIZE`, whose variables have an area of their own, within reach of `gp`.

use rvkit_isa::Dialect;

use crate::items::SectionKind;
use crate::object::{Definition, Object};

/// Packs the common symbols that need no alignment into that area, in the order of their
/// directives. One that does not fit is left to go with `.bss`.
pub(super) fn place(objects: &mut [Object], dialect: Dialect) {
    let map = dialect.memory_map();
    let (Some(mut next), Some(end)) = (map.externs, map.data) else { return };
    for object in objects.iter_mut().filter(|object| object.dialect == dialect) {
        let externs =
            object.symbols().filter(|(_, it)| it.definition == Definition::Common { alignment: 1 });
        let mut externs: Vec<_> = externs.map(|(id, _)| id).collect();
        if externs.is_empty() {
            continue;
        }
        externs.sort_by_key(|&id| object[id].span.range().start);
        let (section, start) =
            (object.add_section(".bss.extern", SectionKind::Zeroed.into()), next);
        for id in externs {
            if object[id].size <= end - next {
                let (section, offset) = (section as u32, next - start);
                object[id].definition = Definition::Label { section, offset };
                next += object[id].size;
            }
        }
        object.sections[section].address = Some(start);
        object.sections[section].zeros = next - start;
    }
}
