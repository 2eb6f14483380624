//! Where variables and attributes are kept, and how they are read and assigned.

use super::growth::SHARED;
use super::layout::{Field, range};
use super::routines::Failure;
use super::{Body, Unit, bound_variable, representation, symbol};
use crate::chocopy::ast::{Expr, ExprKind, VarDef};
use crate::chocopy::symbols::{Owner, VariableId};
use crate::ir::{self, Access, Constant, GlobalId, Value, VariableKind};

/// Where a word is kept.
#[derive(Clone, Copy)]
pub(super) enum Home {
    Global(GlobalId),
    Local(ir::Slot),
    /// In an object, or in a frame that nested functions share.
    Memory(Value, Access),
}

/// A variable, an attribute of one object, or an element of one list.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub value: Home,
    /// Its flag, if it [may grow in place](super::growth).
    pub flag: Option<Home>,
}

impl Place {
    pub fn in_memory(base: Value, Field { value, flag }: Field) -> Place {
        Place { value: Home::Memory(base, value), flag: flag.map(|flag| Home::Memory(base, flag)) }
    }
}

impl Unit<'_> {
    pub(super) fn define_global(&mut self, def: &VarDef) {
        let id = bound_variable(&def.var.name);
        let (name, ty) = (symbol(&def.var.name.text), self.symbols[id].ty);
        let flag = self.growth.grows(id).then(|| {
            let flag =
                ir::Global::new(format!("{name}.flag"), ir::Type::Int, Constant::Int(SHARED));
            Home::Global(self.module.globals.push(flag))
        });
        let global = ir::Global {
            name,
            ty: representation(ty),
            initial: self.layout.initial_value(&mut self.module, &def.value, ty),
            range: range(ty),
            variable: Some(self.debug_variable(id, VariableKind::Global)),
        };
        let value = Home::Global(self.module.globals.push(global));
        self.globals[id] = Some(Place { value, flag });
    }

    /// How a variable is reached from the address of its owner's shared frame.
    fn frame_field(&mut self, id: VariableId, offset: u32) -> Field {
        *self.frame_fields.entry(id).or_insert_with(|| {
            let variable = &self.symbols[id];
            let name = format!("captured.{}.{}", id.as_u32(), variable.name);
            Field::new(&mut self.module, name, variable.ty, offset as i32, self.growth.grows(id))
        })
    }
}

impl Body<'_, '_> {
    /// Gives a parameter or a local its place, in `frame` if it is shared, and its first value.
    pub(super) fn define(
        &mut self,
        id: VariableId,
        kind: VariableKind,
        frame: Option<ir::Slot>,
        value: Value,
    ) {
        let variable = self.unit.debug_variable(id, kind);
        if let Some((frame, offset)) = frame.zip(self.unit.captures.frame_offset(id)) {
            self.code.describe(frame, offset, variable);
        } else {
            let value = Home::Local(self.code.local(Some(variable)));
            let flag = self.unit.growth.grows(id).then(|| Home::Local(self.code.local(None)));
            self.locals.insert(id, Place { value, flag });
        }
        let place = self.variable(id);
        self.assign(place, value);
    }

    pub(super) fn variable(&mut self, id: VariableId) -> Place {
        match (self.symbols[id].owner, self.unit.captures.frame_offset(id)) {
            (Owner::Function(owner), Some(offset)) => {
                Place::in_memory(self.frames[&owner], self.unit.frame_field(id, offset))
            }
            _ => self.unit.globals[id].unwrap_or_else(|| self.locals[&id]),
        }
    }

    /// Evaluates and checks a name, a member or an element of a list, but does not read it.
    pub(super) fn place(&mut self, expr: &Expr) -> Place {
        match &expr.kind {
            ExprKind::Name(name) => self.variable(bound_variable(name)),
            ExprKind::Member { object, member } => {
                let object = self.object(object, Failure::OnNone);
                Place::in_memory(object, self.unit.layout.field(bound_variable(member)))
            }
            ExprKind::Index { sequence, index } => {
                let (list, index) = self.checked_index(sequence, index);
                let address = self.code.element(list, index);
                Place {
                    value: Home::Memory(address, self.unit.layout.element(expr.ty)),
                    flag: None,
                }
            }
            _ => unreachable!("the parser admits no other target"),
        }
    }

    /// Reads a value that may then be stored elsewhere, so that `place` no longer owns it.
    pub(super) fn copy(&mut self, place: Place, ty: ir::Type) -> Value {
        self.clear_flag(place);
        self.load(place.value, ty)
    }

    pub(super) fn assign(&mut self, place: Place, value: Value) {
        self.store(place.value, value);
        self.clear_flag(place);
    }

    pub(super) fn clear_flag(&mut self, place: Place) {
        if let Some(flag) = place.flag {
            let shared = self.code.int(SHARED);
            self.store(flag, shared);
        }
    }

    pub(super) fn load(&mut self, home: Home, ty: ir::Type) -> Value {
        match home {
            Home::Global(global) => self.code.get(ty, global),
            Home::Local(slot) => self.code.read(ty, slot),
            Home::Memory(base, access) => self.code.load(ty, base, access),
        }
    }

    pub(super) fn store(&mut self, home: Home, value: Value) {
        match home {
            Home::Global(global) => self.code.set(global, value),
            Home::Local(slot) => self.code.write(slot, value),
            Home::Memory(base, access) => self.code.store(base, access, value),
        }
    }
}
