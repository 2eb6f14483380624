//! How an object uses the names that it leaves to others, for choosing what to link with it.

use object::elf;
use rvkit_isa::Reg;

use crate::object::{Fixup, Kind, Object, Section};

impl Object {
    /// Whether this has a label or a constant called `name`, even one that it keeps to itself.
    pub fn has_own(&self, name: &str) -> bool {
        self.symbols.iter().any(|it| it.is_defined() && self.name_of(it) == name.as_bytes())
    }

    /// Whether an instruction or a datum refers to `name`, which may be merely declared.
    pub fn refers_to(&self, name: &str) -> bool {
        self.uses_of(name).next().is_some()
    }

    /// Whether this calls `name` or takes its address, and does not just branch or jump there.
    pub fn uses_as_routine(&self, name: &str) -> bool {
        self.uses_of(name).any(|(section, fixup)| !is_plain_jump(section, fixup))
    }

    fn uses_of(&self, name: &str) -> impl Iterator<Item = (&Section, &Fixup)> {
        let symbol = self.symbols().find(|(_, it)| self.name_of(it) == name.as_bytes());
        symbol.into_iter().flat_map(|(id, _)| {
            let fixups = self.sections.iter().flat_map(|it| it.fixups.iter().map(move |f| (it, f)));
            fixups.filter(move |(_, fixup)| fixup.symbol == id)
        })
    }
}

fn is_plain_jump(section: &Section, fixup: &Fixup) -> bool {
    let link = section.word(fixup.offset) >> 7 & 31;
    match fixup.kind {
        Kind::Branch { .. } => true,
        kind if kind == Kind::Jump || kind == Kind::elf(elf::R_RISCV_JAL) => {
            link == Reg::ZERO.number()
        }
        kind => kind == Kind::elf(elf::R_RISCV_BRANCH),
    }
}
