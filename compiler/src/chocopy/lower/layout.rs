//! Objects in memory, and the static data that describes them. `docs/chocopy.md` has the picture.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::growth::Growth;
use super::{bound_variable, symbol};
use crate::chocopy::Symbols;
use crate::chocopy::ast::{Declaration, Expr, ExprKind, Literal};
use crate::chocopy::symbols::{Binding, Class, ClassId, FunctionId, VariableId};
use crate::chocopy::types::Type;
use crate::ir::{
    self, Access, Constant, Data, DataId, FuncId, Item, Linkage, Module, Mutability, Range, Symbol,
    Table,
};

pub(super) const WORD: i32 = 4;
/// Where a sequence has its length, a box its value, and an instance its first attribute.
pub(super) const PAYLOAD: i32 = WORD;
/// Where a sequence's elements start.
pub(super) const ELEMENTS: i32 = 2 * WORD;
/// Where a descriptor's methods start, after the size and the word about references.
const METHODS: i32 = 2 * WORD;
/// The heap is smaller than 1 GiB.
const LENGTHS: Range = Range::new(0, (1 << 30) - 1);
const CHARACTER_SHIFT: u8 = 4;
pub(super) const STR_DESCRIPTOR: &str = "_str_class";

/// The values that a place of type `ty` can hold.
pub(super) fn range(ty: Type) -> Range {
    match ty {
        Type::BOOL => Range::BOOL,
        Type::STR => Range::NON_NULL,
        _ => Range::ANY,
    }
}

/// A list type as objects carry it: `<None>` and `<Empty>` become `object`.
pub(super) fn runtime_type(ty: Type) -> Type {
    match ty.element() {
        Some(element) => runtime_type(element).list(),
        None if ty == Type::EMPTY => Type::OBJECT.list(),
        None if ty == Type::NONE => Type::OBJECT,
        None => ty,
    }
}

/// The symbol of the descriptor for objects of a [`runtime_type`].
pub(super) fn descriptor_name(symbols: &Symbols, ty: Type) -> String {
    match ty {
        Type::STR => STR_DESCRIPTOR.into(),
        _ if ty.class().is_some() => symbol(&symbols.type_name(ty).to_string()),
        _ => symbols.type_name(ty).to_string().replace('[', "list.").replace(']', ""),
    }
}

/// An attribute within its object, or a variable within a shared frame.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub value: Access,
    /// The word after it, if it [may grow in place](super::growth).
    pub flag: Option<Access>,
}

impl Field {
    pub fn new(module: &mut Module, name: String, ty: Type, offset: i32, grows: bool) -> Field {
        let mut word = |name, offset, range| {
            Access::word(offset, module.add_class(name, Mutability::Private, range))
        };
        let flag = grows.then(|| word(format!("{name}.flag"), offset + WORD, Range::ANY));
        Field { value: word(name, offset, range(ty)), flag }
    }

    pub fn size(grows: bool) -> i32 {
        if grows { 2 * WORD } else { WORD }
    }
}

pub(super) struct Layout<'a> {
    symbols: &'a Symbols,
    pub descriptor: Access,
    /// A descriptor's first word: an object's size, or minus that of a sequence's element.
    pub size: Access,
    pub length: Access,
    pub character: Access,
    int_payload: Access,
    bool_payload: Access,
    /// For elements of type `int`, `bool`, `str`, and all the rest.
    elements: [Access; 4],
    /// Each class's attributes, inherited ones first.
    attributes: SecondaryMap<ClassId, Vec<VariableId>>,
    /// The bytes that each class's attributes take.
    attribute_sizes: SecondaryMap<ClassId, i32>,
    fields: FxHashMap<VariableId, Field>,
    defaults: FxHashMap<VariableId, &'a Expr>,
    /// The place in the descriptor of each method that overrides or is overridden.
    slots: FxHashMap<FunctionId, Access>,
    /// Each class and slot for which some subclass has a method of its own.
    overridden: FxHashSet<(ClassId, Access)>,
    descriptors: FxHashMap<Type, DataId>,
    strings: FxHashMap<String, DataId>,
    characters: Option<Table>,
    booleans: Option<Table>,
}

impl<'a> Layout<'a> {
    pub fn new(
        module: &mut Module,
        symbols: &'a Symbols,
        functions: &SecondaryMap<FunctionId, Option<FuncId>>,
        growth: &Growth,
    ) -> Layout<'a> {
        let mut fixed = |name: &str, range| module.add_class(name, Mutability::Immutable, range);
        let descriptor = Access::word(0, fixed("descriptor", Range::NON_NULL));
        let size = Access::word(0, fixed("size", Range::ANY));
        let length = Access::word(PAYLOAD, fixed("length", LENGTHS));
        let character = Access::byte(ELEMENTS, fixed("character", Range::new(0, 255)));
        let int_payload = Access::word(PAYLOAD, fixed("boxed.int", Range::ANY));
        let bool_payload = Access::word(PAYLOAD, fixed("boxed.bool", Range::BOOL));
        let elements = [Type::INT, Type::BOOL, Type::STR, Type::OBJECT].map(|ty| {
            let name = format!("element.{}", symbols.type_name(ty));
            let class = module.add_class(name, Mutability::Shared, range(ty));
            module[class].extent = Some(ir::Extent { start: ELEMENTS, length });
            Access::word(ELEMENTS, class)
        });
        let mut layout = Layout {
            symbols,
            descriptor,
            size,
            length,
            character,
            int_payload,
            bool_payload,
            elements,
            attributes: SecondaryMap::new(),
            attribute_sizes: SecondaryMap::new(),
            fields: FxHashMap::default(),
            defaults: FxHashMap::default(),
            slots: FxHashMap::default(),
            overridden: FxHashSet::default(),
            descriptors: FxHashMap::default(),
            strings: FxHashMap::default(),
            characters: None,
            booleans: None,
        };
        layout.place_attributes(module, growth);
        layout.describe_classes(module, functions);
        layout
    }

    /// A superclass always comes before its subclasses, whose attributes follow its own.
    fn place_attributes(&mut self, module: &mut Module, growth: &Growth) {
        let symbols = self.symbols;
        for (id, class) in &symbols.classes {
            if let Some(superclass) = class.superclass {
                self.attributes[id] = self.attributes[superclass].clone();
                self.attribute_sizes[id] = self.attribute_sizes[superclass];
            }
            for (name, &member) in &class.members {
                let Binding::Variable(attribute) = member else { continue };
                let (ty, grows) = (symbols[attribute].ty, growth.grows(attribute));
                let offset = PAYLOAD + self.attribute_sizes[id];
                let field = Field::new(module, member_name(class, name), ty, offset, grows);
                self.fields.insert(attribute, field);
                self.attributes[id].push(attribute);
                self.attribute_sizes[id] += Field::size(grows);
            }
        }
    }

    /// Makes each class's descriptor, with a slot for each method that is overridden anywhere.
    fn describe_classes(
        &mut self,
        module: &mut Module,
        functions: &SecondaryMap<FunctionId, Option<FuncId>>,
    ) {
        let symbols = self.symbols;
        let overridden = symbols.overridden();
        let mut tables: SecondaryMap<ClassId, Vec<Item>> = SecondaryMap::new();
        for (id, class) in symbols.classes.iter().filter(|&(id, _)| id != ClassId::STR) {
            let mut table = class.superclass.map_or_else(Vec::new, |up| tables[up].clone());
            for (name, &member) in &class.members {
                let Binding::Function(method) = member else { continue };
                let slot = match symbols[method].overrides {
                    Some(original) => self.slots[&original],
                    None if overridden.contains(&method) => {
                        let (name, offset) = (member_name(class, name), table.len() as i32 * WORD);
                        table.push(Item::Zeros(WORD as u32));
                        let class = module.add_class(name, Mutability::Immutable, Range::ANY);
                        Access::word(METHODS + offset, class)
                    }
                    None => continue,
                };
                let code = functions[method].expect("methods are declared");
                table[((slot.offset - METHODS) / WORD) as usize] = Item::Method(code, slot.class);
                self.slots.insert(method, slot);
                self.overridden.extend(symbols.lineage(id).skip(1).map(|up| (up, slot)));
            }
            let header = [word(self.instance_size(id)), self.reference_offsets(module, id)];
            let items = header.into_iter().chain(table.iter().cloned()).collect();
            let data = Data::constant(descriptor_name(symbols, Type::of(id)), items);
            self.descriptors.insert(Type::of(id), module.data.push(data));
            tables[id] = table;
        }
    }

    /// For the collector: the address of a list, ending in 0, of the offsets at which an instance
    /// holds references. Null if it holds none.
    fn reference_offsets(&self, module: &mut Module, class: ClassId) -> Item {
        let references =
            self.attributes[class].iter().filter(|&&id| !self.symbols[id].ty.is_scalar());
        let mut offsets: Vec<Item> =
            references.map(|id| word(self.fields[id].value.offset)).collect();
        if offsets.is_empty() {
            return word(0);
        }
        offsets.push(word(0));
        let list = Data::constant(format!("references.{}", self.symbols[class].name), offsets);
        Item::Word(Constant::Address(Symbol::Data(module.data.push(list)), 0))
    }

    pub fn instance_size(&self, class: ClassId) -> i32 {
        PAYLOAD + if Type::of(class).is_scalar() { WORD } else { self.attribute_sizes[class] }
    }

    pub fn attributes(&self, class: ClassId) -> &[VariableId] {
        &self.attributes[class]
    }

    pub fn field(&self, attribute: VariableId) -> Field {
        self.fields[&attribute]
    }

    pub fn record_defaults(&mut self, members: &'a [Declaration]) {
        for member in members {
            if let Declaration::Variable(def) = member {
                self.defaults.insert(bound_variable(&def.var.name), &def.value);
            }
        }
    }

    pub fn default(&self, attribute: VariableId) -> &'a Expr {
        self.defaults[&attribute]
    }

    /// Whether a receiver of static class `class` may have another method than `method`.
    pub fn is_overridden_below(&self, class: ClassId, method: FunctionId) -> bool {
        self.slots.get(&method).is_some_and(|&slot| self.overridden.contains(&(class, slot)))
    }

    pub fn method_slot(&self, method: FunctionId) -> Access {
        self.slots[&method]
    }

    pub fn element(&self, ty: Type) -> Access {
        let values = [Type::INT, Type::BOOL, Type::STR];
        self.elements[values.iter().position(|&value| value == ty).unwrap_or(values.len())]
    }

    /// The value in a boxed `int` or `bool`.
    pub fn payload(&self, ty: Type) -> Access {
        if ty == Type::BOOL { self.bool_payload } else { self.int_payload }
    }

    /// The descriptor of objects that are made with type `ty`.
    pub fn descriptor_of(&mut self, module: &mut Module, ty: Type) -> DataId {
        let ty = runtime_type(ty);
        let elements = ty.element().map(|element| self.element(element).class);
        *self.descriptors.entry(ty).or_insert_with(|| {
            let name = descriptor_name(self.symbols, ty);
            module.data.push(match ty.element() {
                Some(element) => {
                    let has_references = !element.is_scalar();
                    let items = vec![word(-WORD), word(has_references.into())];
                    Data { elements, ..Data::constant(name, items) }
                }
                None => imported(name, vec![word(-1), word(0)]),
            })
        })
    }

    /// The runtime's strings of one character, of which there are no other copies.
    pub fn characters(&mut self, module: &mut Module) -> Table {
        let header = self.header(module, Type::STR);
        *self.characters.get_or_insert_with(|| {
            let row =
                |code| [header.clone(), word(1), Item::Bytes(vec![code, 0, 0, 0, 0, 0, 0, 0])];
            let data = imported("_chars".into(), (0..=u8::MAX).flat_map(row).collect());
            Table { data: module.data.push(data), shift: CHARACTER_SHIFT }
        })
    }

    /// The boxes of `False` and `True`.
    pub fn booleans(&mut self, module: &mut Module) -> Table {
        let header = self.header(module, Type::BOOL);
        *self.booleans.get_or_insert_with(|| {
            let items = vec![header.clone(), word(0), header, word(1)];
            Table { data: module.data.push(Data::constant("box.bool", items)), shift: 3 }
        })
    }

    pub fn string(&mut self, module: &mut Module, text: &str) -> Constant {
        if let &[code] = text.as_bytes() {
            return row(self.characters(module), code.into());
        }
        let header = self.header(module, Type::STR);
        let number = self.strings.len();
        let data = *self.strings.entry(text.into()).or_insert_with(|| {
            let mut bytes = text.as_bytes().to_vec();
            bytes.resize(bytes.len().next_multiple_of(WORD as usize), 0);
            let items = vec![header, word(text.len() as i32), Item::Bytes(bytes)];
            module.data.push(Data::constant(format!("str.{number}"), items))
        });
        Constant::Address(Symbol::Data(data), 0)
    }

    /// The word for a literal that is stored in a place of type `ty`.
    pub fn initial_value(&mut self, module: &mut Module, value: &Expr, ty: Type) -> Constant {
        match &value.kind {
            ExprKind::Literal(Literal::Str(text)) => self.string(module, text),
            &ExprKind::Literal(Literal::Int(number)) if ty == Type::INT => Constant::Int(number),
            &ExprKind::Literal(Literal::Int(number)) => {
                let items = vec![self.header(module, Type::INT), word(number)];
                let data = Data::constant(format!("box.{}", module.data.len()), items);
                Constant::Address(Symbol::Data(module.data.push(data)), 0)
            }
            &ExprKind::Literal(Literal::Bool(truth)) if ty == Type::BOOL => {
                Constant::Int(truth.into())
            }
            &ExprKind::Literal(Literal::Bool(truth)) => row(self.booleans(module), truth.into()),
            _ => Constant::Int(0),
        }
    }

    fn header(&mut self, module: &mut Module, ty: Type) -> Item {
        Item::Word(Constant::Address(Symbol::Data(self.descriptor_of(module, ty)), 0))
    }
}

fn member_name(class: &Class, name: &str) -> String {
    format!("{}.{name}", symbol(&class.name))
}

fn word(number: i32) -> Item {
    Item::Word(Constant::Int(number))
}

fn row(table: ir::Table, index: i32) -> Constant {
    Constant::Address(Symbol::Data(table.data), index << table.shift)
}

fn imported(name: String, items: Vec<Item>) -> Data {
    Data { linkage: Linkage::Imported, ..Data::constant(name, items) }
}
