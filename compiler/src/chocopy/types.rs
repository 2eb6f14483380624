//! Static types. How they relate depends on the classes, so that is in [`super::Symbols`].

use super::symbols::ClassId;

/// A base type inside some number of lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    base: Base,
    depth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Base {
    Class(ClassId),
    None,
    Empty,
    Unknown,
}

impl Type {
    pub const OBJECT: Type = Type::of(ClassId::OBJECT);
    pub const INT: Type = Type::of(ClassId::INT);
    pub const BOOL: Type = Type::of(ClassId::BOOL);
    pub const STR: Type = Type::of(ClassId::STR);
    /// The type of `None`.
    pub const NONE: Type = Type { base: Base::None, depth: 0 };
    /// The type of `[]`.
    pub const EMPTY: Type = Type { base: Base::Empty, depth: 0 };
    /// Not checked yet, or in error. It fits everywhere, so that one mistake gives one message.
    pub const UNKNOWN: Type = Type { base: Base::Unknown, depth: 0 };

    /// The type of a class's objects.
    pub const fn of(class: ClassId) -> Type {
        Type { base: Base::Class(class), depth: 0 }
    }

    /// The type of lists of this.
    pub fn list(self) -> Type {
        if self == Type::UNKNOWN { self } else { Type { depth: self.depth + 1, ..self } }
    }

    /// What it holds, if it is a list type.
    pub fn element(self) -> Option<Type> {
        Some(Type { depth: self.depth.checked_sub(1)?, ..self })
    }

    /// The class that it names, if it names one.
    pub fn class(self) -> Option<ClassId> {
        match self {
            Type { base: Base::Class(class), depth: 0 } => Some(class),
            _ => None,
        }
    }

    /// Whether it is `int`, `bool` or `str`, which have no identity and are never `None`.
    pub fn is_value(self) -> bool {
        matches!(self, Type::INT | Type::BOOL | Type::STR)
    }

    /// Whether it is `int` or `bool`, which are held as plain words.
    pub fn is_scalar(self) -> bool {
        matches!(self, Type::INT | Type::BOOL)
    }
}
