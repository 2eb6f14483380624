//! Describes the types of the source program.

use cranelift_entity::EntityRef;
use gimli::constants::*;
use gimli::write::{AttributeValue as Attribute, UnitEntryId};

use super::{Writer, text};
use crate::ir::{DebugType, DebugTypeId};

impl Writer<'_> {
    pub(super) fn set_type(&mut self, entry: UnitEntryId, ty: DebugTypeId) {
        self.set(entry, DW_AT_type, Attribute::UnitRef(self.types[ty.index()]));
    }

    pub(super) fn types(&mut self) {
        let (root, types) = (self.dwarf.unit.root(), &self.unit.module.debug_types);
        let tag = |ty: &DebugType| match ty {
            DebugType::Int | DebugType::Bool | DebugType::Char => DW_TAG_base_type,
            DebugType::Pointer(_) => DW_TAG_pointer_type,
            DebugType::Named(..) => DW_TAG_typedef,
            DebugType::Array(..) => DW_TAG_array_type,
            DebugType::Record(_) => DW_TAG_structure_type,
        };
        self.types = types.values().map(|ty| self.dwarf.unit.add(root, tag(ty))).collect();
        for (id, ty) in types {
            self.fill_type(self.types[id.index()], ty);
        }
    }

    fn fill_type(&mut self, entry: UnitEntryId, ty: &DebugType) {
        let mut base = |name: &str, encoding: DwAte, size: u64| {
            self.set(entry, DW_AT_name, text(name));
            self.set(entry, DW_AT_encoding, Attribute::Encoding(encoding));
            self.set(entry, DW_AT_byte_size, Attribute::Udata(size));
        };
        match ty {
            DebugType::Int => base("int", DW_ATE_signed, 4),
            DebugType::Bool => base("bool", DW_ATE_boolean, 4),
            DebugType::Char => base("char", DW_ATE_unsigned_char, 1),
            DebugType::Pointer(target) => {
                self.set(entry, DW_AT_byte_size, Attribute::Udata(4));
                if let Some(target) = *target {
                    self.set_type(entry, target);
                }
            }
            DebugType::Named(name, ty) => {
                self.set(entry, DW_AT_name, text(name));
                self.set_type(entry, *ty);
            }
            DebugType::Array(element, count) => {
                self.set_type(entry, *element);
                let range = self.dwarf.unit.add(entry, DW_TAG_subrange_type);
                if let Some(count) = *count {
                    self.set(range, DW_AT_count, Attribute::Udata(count.into()));
                }
            }
            DebugType::Record(record) => {
                self.set(entry, DW_AT_name, text(&record.name));
                self.set(entry, DW_AT_byte_size, Attribute::Udata(record.size.into()));
                if let Some(descriptor) = &record.descriptor {
                    self.set(entry, DW_AT_linkage_name, text(descriptor));
                }
                for member in &record.members {
                    let field = self.dwarf.unit.add(entry, DW_TAG_member);
                    self.set(field, DW_AT_name, text(&member.name));
                    self.set_type(field, member.ty);
                    self.set(
                        field,
                        DW_AT_data_member_location,
                        Attribute::Udata(member.offset.into()),
                    );
                    if member.artificial {
                        self.set(field, DW_AT_artificial, Attribute::FlagPresent);
                    }
                }
            }
        }
    }
}
