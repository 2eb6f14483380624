//! The assembler's name for each symbol of a module.

use cranelift_entity::EntityRef;
use rvkit_asm::items::Name;

use super::op::Symbol;
use crate::ir::Module;

/// The symbol of everything in a module.
pub struct Names {
    functions: Vec<Name>,
    routines: Vec<Name>,
    data: Vec<Name>,
    globals: Vec<Name>,
}

impl Names {
    pub fn new(module: &Module) -> Names {
        Names {
            functions: module.functions.values().map(|it| it.name.as_str().into()).collect(),
            routines: module.routines.values().map(|it| it.name.as_str().into()).collect(),
            data: module.data.values().map(|it| it.name.as_str().into()).collect(),
            globals: module.globals.values().map(|it| it.name.as_str().into()).collect(),
        }
    }

    pub fn routines(&self) -> &[Name] {
        &self.routines
    }

    pub fn of(&self, symbol: Symbol) -> Name {
        match symbol {
            Symbol::Function(id) => self.functions[id.index()].clone(),
            Symbol::Routine(id) => self.routines[id.index()].clone(),
            Symbol::Data(id) => self.data[id.index()].clone(),
            Symbol::Global(id) => self.globals[id.index()].clone(),
            Symbol::Table(function, block) => {
                format!(".Ltable{}_{}", function.index(), block.index()).into()
            }
        }
    }
}
