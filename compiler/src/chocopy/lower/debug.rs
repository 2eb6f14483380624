//! ChocoPy's types as the debugger sees them: each reference is a pointer to a record.

use rustc_hash::FxHashMap;

use super::layout::{ELEMENTS, Layout, PAYLOAD, descriptor_name, runtime_type};
use crate::chocopy::Symbols;
use crate::chocopy::symbols::ClassId;
use crate::chocopy::types::Type;
use crate::ir::{DebugType, DebugTypeId, Member, Module, Record};

pub(super) struct DebugTypes {
    known: FxHashMap<Type, DebugTypeId>,
    header: Member,
}

impl DebugTypes {
    /// Describes every class, as a variable may hold an object of any subclass.
    pub fn new(module: &mut Module, symbols: &Symbols, layout: &Layout) -> DebugTypes {
        let address = module.debug_types.push(DebugType::Pointer(None));
        let header = Member { artificial: true, ..member("class", 0, address) };
        let mut types = DebugTypes { known: FxHashMap::default(), header };

        // Classes refer to each other, so all have their numbers before any has its members.
        let mut records = Vec::new();
        for class in symbols.classes.keys() {
            let record = module.debug_types.push(DebugType::Int);
            let variable = match class {
                ClassId::INT => DebugType::Int,
                ClassId::BOOL => DebugType::Bool,
                _ => DebugType::Pointer(Some(record)),
            };
            types.known.insert(Type::of(class), module.debug_types.push(variable));
            records.push((class, record));
        }
        for (class, record) in records {
            let ty = Type::of(class);
            module.debug_types[record] = if class == ClassId::STR {
                let byte = module.debug_types.push(DebugType::Char);
                types.sequence(module, symbols, ty, byte)
            } else {
                let attributes = layout.attributes(class).iter().map(|&id| {
                    let held = types.of(module, symbols, symbols[id].ty);
                    member(&symbols[id].name, layout.field(id).value.offset, held)
                });
                let mut members: Vec<_> = attributes.collect();
                members.extend(ty.is_scalar().then(|| member("value", PAYLOAD, types.known[&ty])));
                types.record(symbols, ty, layout.instance_size(class), members)
            };
        }
        types
    }

    /// The type of a variable that holds a `ty`.
    pub fn of(&mut self, module: &mut Module, symbols: &Symbols, ty: Type) -> DebugTypeId {
        let ty = runtime_type(ty);
        if let Some(element) = ty.element()
            && !self.known.contains_key(&ty)
        {
            let element = self.of(module, symbols, element);
            let record = self.sequence(module, symbols, ty, element);
            let record = module.debug_types.push(record);
            self.known.insert(ty, module.debug_types.push(DebugType::Pointer(Some(record))));
        }
        self.known[&ty]
    }

    fn sequence(
        &self,
        module: &mut Module,
        symbols: &Symbols,
        ty: Type,
        of: DebugTypeId,
    ) -> DebugType {
        let elements = module.debug_types.push(DebugType::Array(of, None));
        let length = member("length", PAYLOAD, self.known[&Type::INT]);
        self.record(symbols, ty, ELEMENTS, vec![length, member("elements", ELEMENTS, elements)])
    }

    fn record(&self, symbols: &Symbols, ty: Type, size: i32, members: Vec<Member>) -> DebugType {
        DebugType::Record(Record {
            name: symbols.type_name(ty).to_string(),
            size: size as u32,
            descriptor: Some(descriptor_name(symbols, ty)),
            members: [self.header.clone()].into_iter().chain(members).collect(),
        })
    }
}

fn member(name: &str, offset: i32, ty: DebugTypeId) -> Member {
    Member { name: name.into(), offset: offset as u32, ty, artificial: false }
}
