//! Reading types from DWARF.

use gimli::AttributeValue;
use gimli::constants as dw;

use super::{
    Bound, CLASS_MEMBER, Encoding, Enumeration, Length, Member, Record, Type, TypeRef, Types,
};
use crate::info::{
    Entry, Expression, Language, Location, Symbols, Unit, flag, integer, number, offset_of,
    reference, text,
};

/// A type whose children are being read.
#[derive(Clone, Copy)]
struct Open {
    number: u32,
    /// The dimensions of an array that have been read.
    dimensions: usize,
}

impl Types {
    pub(in crate::info) fn read(&mut self, unit: Unit, symbols: &Symbols) -> gimli::Result<()> {
        let needs_keyword = Language::needs_type_keywords(unit);
        let mut open: Vec<Option<Open>> = Vec::new();
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            open.resize(entry.depth().max(0) as usize, None);
            if let Some(Some(parent)) = open.last_mut() {
                self.read_child(unit, entry, parent);
            }
            let Some(ty) = self.read_type(unit, entry) else {
                open.push(None);
                continue;
            };
            let number = self.number(offset_of(unit, entry));
            self.all[number as usize] = ty;
            let descriptor =
                text(unit, entry, dw::DW_AT_linkage_name).and_then(|name| symbols.address(&name));
            self.by_class_word.extend(descriptor.map(|address| (address, number)));
            if let Some(name) = text(unit, entry, dw::DW_AT_name) {
                self.add_name(entry, number, name, needs_keyword);
            }
            open.push(Some(Open { number, dimensions: 0 }));
        }
        Ok(())
    }

    /// Leads each record that its unit only declares to the definition in another.
    pub(in crate::info) fn finish(&mut self) {
        for (number, name) in std::mem::take(&mut self.incomplete) {
            if let Some(&definition) = self.by_name.get(&name) {
                self.all[number as usize] = Type::Alias(TypeRef::Described(definition));
            }
        }
    }

    fn add_name(&mut self, entry: &Entry, number: u32, name: String, needs_keyword: bool) {
        let tagged = match entry.tag() {
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type => Some(format!("struct {name}")),
            dw::DW_TAG_union_type => Some(format!("union {name}")),
            dw::DW_TAG_enumeration_type => Some(format!("enum {name}")),
            _ => None,
        };
        if flag(entry, dw::DW_AT_declaration) {
            return self.incomplete.extend(tagged.map(|name| (number, name)));
        }
        let bare = (tagged.is_none() || !needs_keyword).then_some(name);
        for name in tagged.into_iter().chain(bare) {
            // ChocoPy has a record for boxed integers, which is also called `int`.
            if entry.tag() == dw::DW_TAG_base_type || !self.by_name.contains_key(&name) {
                self.by_name.insert(name, number);
            }
        }
    }

    fn read_type<'a>(&mut self, unit: Unit<'a>, entry: &Entry<'a>) -> Option<Type> {
        let size = number(entry, dw::DW_AT_byte_size);
        Some(match entry.tag() {
            dw::DW_TAG_base_type => Type::Scalar(encoding(entry), size.unwrap_or(4)),
            dw::DW_TAG_enumeration_type => Type::Enumeration(Enumeration {
                names: Vec::new(),
                size: size.unwrap_or(4),
                base: self.target(unit, entry),
            }),
            dw::DW_TAG_pointer_type | dw::DW_TAG_unspecified_type => {
                Type::Pointer(self.target(unit, entry))
            }
            dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type => {
                Type::Reference(self.target(unit, entry))
            }
            dw::DW_TAG_array_type => Type::Array(self.target(unit, entry), Length::Unknown),
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type => {
                let name = text(unit, entry, dw::DW_AT_name).unwrap_or_default();
                Type::Record(Record { name, size: size.unwrap_or(0), members: Vec::new() })
            }
            dw::DW_TAG_typedef
            | dw::DW_TAG_const_type
            | dw::DW_TAG_volatile_type
            | dw::DW_TAG_restrict_type
            | dw::DW_TAG_atomic_type => Type::Alias(self.target(unit, entry)),
            _ => return None,
        })
    }

    fn read_child<'a>(&mut self, unit: Unit<'a>, entry: &Entry<'a>, parent: &mut Open) {
        let name = || text(unit, entry, dw::DW_AT_name).unwrap_or_default();
        let (ty, next) = (self.target(unit, entry), self.all.len() as u32);
        match (&mut self.all[parent.number as usize], entry.tag()) {
            // DWARF 4 declares a static member as a member.
            (Type::Record(_), dw::DW_TAG_member) if flag(entry, dw::DW_AT_declaration) => {}
            (Type::Record(record), dw::DW_TAG_member | dw::DW_TAG_inheritance) => {
                let member = member(unit, entry, name(), ty);
                if member.name == CLASS_MEMBER {
                    let tag = number(entry, dw::DW_AT_const_value);
                    self.by_class_word.extend(tag.map(|tag| (tag, parent.number)));
                }
                record.members.push(member);
            }
            (Type::Enumeration(enumeration), dw::DW_TAG_enumerator) => {
                let value = entry.attr_value(dw::DW_AT_const_value).and_then(|it| integer(&it));
                enumeration.names.extend(value.map(|value| (name(), value)));
            }
            (Type::Array(element, count), dw::DW_TAG_subrange_type) => {
                let length = length(unit, entry).unwrap_or(Length::Unknown);
                parent.dimensions += 1;
                if parent.dimensions == 1 {
                    *count = length;
                } else {
                    let element = std::mem::replace(element, TypeRef::Described(next));
                    self.all.push(Type::Array(element, length));
                    parent.number = next;
                }
            }
            _ => {}
        }
    }

    fn target(&mut self, unit: Unit, entry: &Entry) -> TypeRef {
        let offset = reference(unit, entry, dw::DW_AT_type);
        offset.map_or(TypeRef::UNKNOWN, |offset| TypeRef::Described(self.number(offset)))
    }

    /// Gives a type its number at first mention, which may come before its definition.
    fn number(&mut self, offset: usize) -> u32 {
        *self.by_offset.entry(offset).or_insert_with(|| {
            self.all.push(Type::Unknown);
            self.all.len() as u32 - 1
        })
    }
}

fn member<'a>(unit: Unit<'a>, entry: &Entry<'a>, name: String, ty: TypeRef) -> Member {
    let get = |name| entry.attr_value(name).and_then(|it| integer(&it));
    let width = number(entry, dw::DW_AT_bit_size);
    // The older `DW_AT_bit_offset` counts down from the top of a storage unit. clang writes a
    // negative one, for a packed field, without its sign.
    let from_top = get(dw::DW_AT_bit_offset).map(|bits| i128::from(bits as i64));
    let in_unit = get(dw::DW_AT_data_bit_offset)
        .or_else(|| Some(8 * get(dw::DW_AT_byte_size)? - from_top? - i128::from(width?)));
    let first_bit = 8 * get(dw::DW_AT_data_member_location).unwrap_or(0) + in_unit.unwrap_or(0);
    let finder = match entry.attr_value(dw::DW_AT_data_member_location) {
        Some(AttributeValue::Exprloc(finder)) => Some(Expression::read(unit, finder).into()),
        _ => None,
    };
    Member {
        name,
        ty,
        offset: first_bit.div_euclid(8) as u32,
        finder,
        bits: width.map(|width| (first_bit.rem_euclid(8) as u32, width)),
        artificial: flag(entry, dw::DW_AT_artificial),
    }
}

fn length<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Option<Length> {
    let is_last_index = !entry.has_attr(dw::DW_AT_count);
    let name = if is_last_index { dw::DW_AT_upper_bound } else { dw::DW_AT_count };
    let (location, is_variable) = match entry.attr_value(name)? {
        AttributeValue::UnitRef(variable) => {
            (Location::of_variable(unit, &unit.entry(variable).ok()?), true)
        }
        AttributeValue::Exprloc(_) => (Location::read(unit, entry, name), false),
        _ => return Some(Length::Fixed(number(entry, name)?.checked_add(is_last_index.into())?)),
    };
    Some(Length::Variable(Bound { location: location.ok()??, is_variable, is_last_index }.into()))
}

fn encoding(entry: &Entry) -> Encoding {
    let Some(AttributeValue::Encoding(encoding)) = entry.attr_value(dw::DW_AT_encoding) else {
        return Encoding::Unsigned;
    };
    match encoding {
        dw::DW_ATE_signed => Encoding::Signed,
        dw::DW_ATE_boolean => Encoding::Boolean,
        dw::DW_ATE_float => Encoding::Float,
        dw::DW_ATE_complex_float => Encoding::Complex,
        dw::DW_ATE_signed_char => Encoding::Character { signed: true },
        dw::DW_ATE_unsigned_char => Encoding::Character { signed: false },
        _ => Encoding::Unsigned,
    }
}
