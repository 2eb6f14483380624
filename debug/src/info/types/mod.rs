//! The types of variables.

mod read;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use rvkit_isa::Xlen;

use super::{Expression, Location};

/// Refers to a [`Type`]. [`Types::get`] follows it.
#[derive(Clone, Debug)]
pub enum TypeRef {
    /// One that the debug information describes, by its number.
    Described(u32),
    /// One that an expression has made, such as a pointer to a described type.
    Built(Rc<Type>),
}

impl TypeRef {
    /// `void`, and whatever could not be read.
    pub const UNKNOWN: Self = Self::Described(0);
}

impl From<Type> for TypeRef {
    fn from(ty: Type) -> Self {
        Self::Built(ty.into())
    }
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
    /// Two floats: the real part, then the imaginary.
    Complex,
}

/// A type of the source language.
#[derive(Clone, Debug)]
pub enum Type {
    /// `void`, a function, or something that the debugger does not read.
    Unknown,
    /// A number, truth value or character of so many bytes.
    Scalar(Encoding, u32),
    /// An integer, some of whose values have names.
    Enumeration(Enumeration),
    /// A pointer.
    Pointer(TypeRef),
    /// A C++ reference, which stands for what it refers to.
    Reference(TypeRef),
    /// Elements, and how many.
    Array(TypeRef, Length),
    /// A structure, union or class.
    Record(Record),
    /// A typedef or a qualifier.
    Alias(TypeRef),
}

/// How many elements an array has.
#[derive(Clone, Debug)]
pub enum Length {
    /// The type does not say.
    Unknown,
    /// So many.
    Fixed(u32),
    /// It is computed in the frame, as for `int a[n]`.
    Variable(Rc<Bound>),
}

/// Where a frame keeps the length of an array.
#[derive(Debug)]
pub struct Bound {
    /// Computes it, or locates a variable that holds it.
    pub location: Location,
    /// Whether `location` is that of a variable.
    pub is_variable: bool,
    /// Whether it is the last index, and so one less than the length.
    pub is_last_index: bool,
}

/// An integer type with named values.
#[derive(Clone, Debug)]
pub struct Enumeration {
    /// Each name with its value.
    pub names: Vec<(String, i128)>,
    /// In bytes.
    pub size: u32,
    /// The integer type beneath, if it is given.
    pub base: TypeRef,
}

/// A structure, union or class.
#[derive(Clone, Debug)]
pub struct Record {
    /// Empty if it has none.
    pub name: String,
    /// In bytes, without a trailing array of run-time length.
    pub size: u32,
    /// Its bases and fields, in order of declaration. Static members are among the globals.
    pub members: Vec<Member>,
}

/// A field or a base of a [`Record`].
#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for a base, and for an anonymous union or structure.
    pub name: String,
    /// Its type.
    pub ty: TypeRef,
    /// In bytes from the start of the record.
    pub offset: u32,
    /// For a virtual base, what finds it from the record's address, in place of `offset`.
    pub finder: Option<Rc<Expression>>,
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

/// Chains of typedefs, nested arrays or bases longer than this are taken for cycles.
pub(crate) const MAX_CHAIN: usize = 32;

/// Every type of the program.
#[derive(Debug)]
pub struct Types {
    all: Vec<Type>,
    by_offset: FxHashMap<usize, u32>,
    by_class_word: FxHashMap<u32, u32>,
    /// As the source spells them: `size_t`, `struct node`.
    by_name: FxHashMap<String, u32>,
    /// The records that are only declared in their units, with their names.
    incomplete: Vec<(u32, String)>,
    xlen: Xlen,
}

impl Default for Types {
    fn default() -> Self {
        Self::new(Xlen::Rv32)
    }
}

impl Types {
    pub(super) fn new(xlen: Xlen) -> Self {
        let (by_offset, by_class_word, by_name, incomplete) = Default::default();
        Self { all: vec![Type::Unknown], by_offset, by_class_word, by_name, incomplete, xlen }
    }

    /// The type that `ty` stands for, seen through typedefs and qualifiers.
    pub fn get<'a>(&'a self, mut ty: &'a TypeRef) -> &'a Type {
        for _ in 0..MAX_CHAIN {
            let found = match ty {
                TypeRef::Described(number) => &self.all[*number as usize],
                TypeRef::Built(built) => built,
            };
            match found {
                Type::Alias(target) => ty = target,
                other => return other,
            }
        }
        &Type::Unknown
    }

    /// The size of a value in bytes; 0 where it is not fixed.
    pub fn size<'a>(&'a self, mut ty: &'a TypeRef) -> u32 {
        let mut elements = 1u32;
        for _ in 0..MAX_CHAIN {
            let size = match self.get(ty) {
                Type::Array(element, Length::Fixed(count)) => {
                    (ty, elements) = (element, elements.saturating_mul(*count));
                    continue;
                }
                Type::Scalar(_, size)
                | Type::Enumeration(Enumeration { size, .. })
                | Type::Record(Record { size, .. }) => *size,
                Type::Pointer(_) | Type::Reference(_) => self.xlen.bytes(),
                Type::Unknown | Type::Alias(_) | Type::Array(..) => 0,
            };
            return size.saturating_mul(elements);
        }
        0
    }

    /// Whether a scalar's top bit is its sign. A value of unknown type counts as signed.
    pub fn is_signed(&self, ty: &TypeRef) -> bool {
        let has_sign = |ty: &Type| {
            matches!(ty, Type::Scalar(Encoding::Signed | Encoding::Character { signed: true }, _))
        };
        match self.get(ty) {
            Type::Unknown => true,
            Type::Enumeration(it) => {
                has_sign(self.get(&it.base)) || it.names.iter().any(|it| it.1 < 0)
            }
            other => has_sign(other),
        }
    }

    /// The class of an object whose [`Record::class_word`] holds `word`.
    pub fn class(&self, word: u32) -> Option<TypeRef> {
        // A collector may keep marks in the low bits of a descriptor's address.
        let found = self.by_class_word.get(&word).or_else(|| self.by_class_word.get(&(word & !3)));
        found.copied().map(TypeRef::Described)
    }

    /// The type with this name: the program's own, or else one of C's.
    pub fn named(&self, name: &str) -> Option<TypeRef> {
        let own = self.by_name.get(name).copied().map(TypeRef::Described);
        own.or_else(|| built_in(name, self.xlen).map(TypeRef::from))
    }

    /// The enumerator with this name, as its type and its value.
    pub fn enumerator(&self, name: &str) -> Option<(TypeRef, i128)> {
        (0..).zip(&self.all).find_map(|(number, ty)| {
            let Type::Enumeration(enumeration) = ty else { return None };
            let (_, value) = enumeration.names.iter().find(|it| it.0 == name)?;
            Some((TypeRef::Described(number), *value))
        })
    }

    /// The type whose entry lies at `offset` in `.debug_info`.
    pub(super) fn at(&self, offset: usize) -> TypeRef {
        self.by_offset.get(&offset).copied().map_or(TypeRef::UNKNOWN, TypeRef::Described)
    }
}

/// One of C's own types, which a cast can name in any program.
fn built_in(name: &str, xlen: Xlen) -> Option<Type> {
    let integer = |signed, size| {
        Type::Scalar(if signed { Encoding::Signed } else { Encoding::Unsigned }, size)
    };
    let mut words: Vec<&str> = name.split(' ').collect();
    let sign = matches!(words[0], "signed" | "unsigned").then(|| words.remove(0) == "signed");
    let signed = sign != Some(false);
    Some(match (&words[..], sign) {
        (["char"], _) => Type::Scalar(Encoding::Character { signed: sign == Some(true) }, 1),
        (["short"] | ["short", "int"], _) => integer(signed, 2),
        ([] | ["int"], _) => integer(signed, 4),
        (["long"] | ["long", "int"], _) => integer(signed, xlen.bytes()),
        (["long", "long"] | ["long", "long", "int"], _) => integer(signed, 8),
        (["float"], None) => Type::Scalar(Encoding::Float, 4),
        (["double"], None) => Type::Scalar(Encoding::Float, 8),
        (["void"], None) => Type::Unknown,
        ([sized], None) => {
            let bits = sized.trim_start_matches('u').strip_prefix("int")?.strip_suffix("_t")?;
            let size = ["8", "16", "32", "64"].iter().position(|it| *it == bits)?;
            integer(!sized.starts_with('u'), 1 << size)
        }
        _ => return None,
    })
}
