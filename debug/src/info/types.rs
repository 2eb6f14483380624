//! The types of variables.

use gimli::constants as dw;
use rustc_hash::FxHashMap;

use super::{Entry, Symbols, Unit, flag, number, position, reference, text};

/// Identifies a [`Type`] in [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

impl TypeId {
    /// `void`, and whatever could not be read.
    pub const UNKNOWN: Self = Self(0);
}

/// How the bits of a scalar are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A two's-complement integer.
    Signed,
    /// A natural number.
    Unsigned,
    /// Zero or not.
    Boolean,
    /// One byte of text.
    Character {
        /// Whether it counts from -128.
        signed: bool,
    },
    /// IEEE 754.
    Float,
}

/// A type of the source language.
#[derive(Clone, Debug)]
pub enum Type {
    /// `void`, a function, or something that the debugger does not read.
    Unknown,
    /// A number, truth value or character of so many bytes.
    Scalar(Encoding, u32),
    /// An integer of so many bytes, some of whose values have names.
    Enumeration(Vec<(String, i64)>, u32),
    /// A pointer or reference.
    Pointer(TypeId),
    /// Elements, and how many if that is fixed.
    Array(TypeId, Option<u32>),
    /// A structure, union or class.
    Record(Record),
    /// A typedef or a qualifier.
    Alias(TypeId),
}

/// A structure, union or class.
#[derive(Clone, Debug)]
pub struct Record {
    /// Empty if it has none.
    pub name: String,
    /// In bytes, without a trailing array of run-time length.
    pub size: u32,
    /// In order of declaration.
    pub members: Vec<Member>,
}

/// A field of a [`Record`].
#[derive(Clone, Debug)]
pub struct Member {
    /// Empty if it has none.
    pub name: String,
    /// Its type.
    pub ty: TypeId,
    /// In bytes from the start of the record.
    pub offset: u32,
    /// For a bit field, its first bit from `offset` and its width.
    pub bits: Option<(u32, u32)>,
    /// Whether the compiler added it.
    pub artificial: bool,
}

impl Record {
    /// The member with this name.
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    /// The header word that tells an object's class at run time.
    pub fn class_word(&self) -> Option<&Member> {
        self.member(CLASS_MEMBER).filter(|member| member.artificial)
    }
}

const CLASS_MEMBER: &str = "class";

/// Chains of typedefs and nested arrays longer than this are taken for cycles.
const MAX_CHAIN: usize = 32;

/// Every type of the program.
#[derive(Debug)]
pub struct Types {
    all: Vec<Type>,
    by_position: FxHashMap<usize, TypeId>,
    by_class_word: FxHashMap<u32, TypeId>,
}

impl Default for Types {
    fn default() -> Self {
        Self {
            all: vec![Type::Unknown],
            by_position: FxHashMap::default(),
            by_class_word: FxHashMap::default(),
        }
    }
}

impl Types {
    /// The type that `id` stands for, seen through typedefs and qualifiers.
    pub fn get(&self, mut id: TypeId) -> &Type {
        for _ in 0..MAX_CHAIN {
            match &self.all[id.0 as usize] {
                Type::Alias(target) => id = *target,
                other => return other,
            }
        }
        &Type::Unknown
    }

    /// The size of a value in bytes; 0 where it is not fixed.
    pub fn size(&self, mut id: TypeId) -> u32 {
        let mut elements = 1u32;
        for _ in 0..MAX_CHAIN {
            let size = match self.get(id) {
                Type::Array(element, count) => {
                    (id, elements) = (*element, elements.saturating_mul(count.unwrap_or(0)));
                    continue;
                }
                Type::Scalar(_, size)
                | Type::Enumeration(_, size)
                | Type::Record(Record { size, .. }) => *size,
                Type::Pointer(_) => 4,
                Type::Unknown | Type::Alias(_) => 0,
            };
            return size.saturating_mul(elements);
        }
        0
    }

    /// The class of an object whose [`Record::class_word`] holds `word`.
    pub fn class(&self, word: u32) -> Option<TypeId> {
        // A collector may keep marks in the low bits of a descriptor's address.
        self.by_class_word.get(&word).or_else(|| self.by_class_word.get(&(word & !3))).copied()
    }

    pub(super) fn at(&self, position: usize) -> TypeId {
        self.by_position.get(&position).copied().unwrap_or(TypeId::UNKNOWN)
    }

    pub(super) fn read(&mut self, unit: Unit, symbols: &Symbols) -> gimli::Result<()> {
        // The type whose children are being read at each depth, with the dimensions seen so far.
        let mut open: Vec<Option<(TypeId, usize)>> = Vec::new();
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            open.resize(entry.depth().max(0) as usize, None);
            if let Some(Some((parent, children))) = open.last_mut() {
                self.read_child(unit, entry, parent, children);
            }
            let id = self.read_type(unit, entry).map(|ty| {
                let id = self.id(position(unit, entry));
                self.all[id.0 as usize] = ty;
                let descriptor = text(unit, entry, dw::DW_AT_linkage_name)
                    .and_then(|name| symbols.address(&name));
                self.by_class_word.extend(descriptor.map(|address| (address, id)));
                (id, 0)
            });
            open.push(id);
        }
        Ok(())
    }

    fn read_type<'a>(&mut self, unit: Unit<'a>, entry: &Entry<'a>) -> Option<Type> {
        let size = number(entry, dw::DW_AT_byte_size);
        Some(match entry.tag() {
            dw::DW_TAG_base_type => Type::Scalar(encoding(entry), size.unwrap_or(4)),
            dw::DW_TAG_enumeration_type => Type::Enumeration(Vec::new(), size.unwrap_or(4)),
            dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type => {
                Type::Pointer(self.target(unit, entry))
            }
            dw::DW_TAG_array_type => Type::Array(self.target(unit, entry), None),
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

    fn read_child<'a>(
        &mut self,
        unit: Unit<'a>,
        entry: &Entry<'a>,
        parent: &mut TypeId,
        dimensions: &mut usize,
    ) {
        let name = || text(unit, entry, dw::DW_AT_name).unwrap_or_default();
        let ty = self.target(unit, entry);
        let next = TypeId(self.all.len() as u32);
        match (&mut self.all[parent.0 as usize], entry.tag()) {
            (Type::Record(record), dw::DW_TAG_member | dw::DW_TAG_inheritance) => {
                let first_bit = number(entry, dw::DW_AT_data_bit_offset).unwrap_or(0);
                let offset = number(entry, dw::DW_AT_data_member_location).unwrap_or(first_bit / 8);
                let bits = number(entry, dw::DW_AT_bit_size).map(|width| (first_bit % 8, width));
                let member = Member {
                    name: name(),
                    ty,
                    offset,
                    bits,
                    artificial: flag(entry, dw::DW_AT_artificial),
                };
                if member.name == CLASS_MEMBER {
                    self.by_class_word
                        .extend(number(entry, dw::DW_AT_const_value).map(|tag| (tag, *parent)));
                }
                record.members.push(member);
            }
            (Type::Enumeration(names, _), dw::DW_TAG_enumerator) => {
                names.extend(constant(entry).map(|value| (name(), value)));
            }
            (Type::Array(element, count), dw::DW_TAG_subrange_type) => {
                let length = number(entry, dw::DW_AT_count)
                    .or_else(|| number(entry, dw::DW_AT_upper_bound)?.checked_add(1));
                *dimensions += 1;
                if *dimensions == 1 {
                    *count = length;
                } else {
                    let inner = Type::Array(std::mem::replace(element, next), length);
                    self.all.push(inner);
                    *parent = next;
                }
            }
            _ => {}
        }
    }

    fn target(&mut self, unit: Unit, entry: &Entry) -> TypeId {
        reference(unit, entry, dw::DW_AT_type).map_or(TypeId::UNKNOWN, |position| self.id(position))
    }

    /// Gives a type its number at first mention, which may come before its definition.
    fn id(&mut self, position: usize) -> TypeId {
        *self.by_position.entry(position).or_insert_with(|| {
            self.all.push(Type::Unknown);
            TypeId(self.all.len() as u32 - 1)
        })
    }
}

/// An entry's `DW_AT_const_value`. Producers use the signed form for negative values.
pub(super) fn constant(entry: &Entry) -> Option<i64> {
    match entry.attr_value(dw::DW_AT_const_value)? {
        gimli::AttributeValue::Sdata(value) => Some(value),
        other => other.udata_value().map(|value| value as i64),
    }
}

fn encoding(entry: &Entry) -> Encoding {
    let Some(gimli::AttributeValue::Encoding(encoding)) = entry.attr_value(dw::DW_AT_encoding)
    else {
        return Encoding::Unsigned;
    };
    match encoding {
        dw::DW_ATE_signed => Encoding::Signed,
        dw::DW_ATE_boolean => Encoding::Boolean,
        dw::DW_ATE_float => Encoding::Float,
        dw::DW_ATE_signed_char => Encoding::Character { signed: true },
        dw::DW_ATE_unsigned_char => Encoding::Character { signed: false },
        _ => Encoding::Unsigned,
    }
}
