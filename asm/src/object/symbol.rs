//! An object's symbols, and the ways in which one can be defined.

use std::ops::Range;

use rvkit_source::Span;

use crate::items::SymbolKind;
use crate::value::{Operator, Term};

/// A symbol of one object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SymbolId(pub u32);

impl SymbolId {
    /// Every object's first symbol, whose value is 0.
    pub const ZERO: SymbolId = SymbolId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Symbol {
    /// Where it is in [`Object::names`](super::Object::names).
    pub(super) name: Range<u32>,
    pub definition: Definition,
    /// In bytes as assembled, before layout.
    pub size: u32,
    pub binding: Binding,
    pub kind: SymbolKind,
    /// Whether it stays out of the symbol table.
    pub is_temporary: bool,
    pub span: Span,
}

impl Symbol {
    pub fn is_defined(&self) -> bool {
        self.definition != Definition::Undefined
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Definition {
    Undefined,
    Absolute(i64),
    Label {
        section: u32,
        offset: u32,
    },
    /// An index into [`Object::computed`](super::Object::computed).
    Computed(u32),
    /// Zeros that the linker allocates once for all objects.
    Common {
        alignment: u32,
    },
    /// The definition that the linker found elsewhere.
    Imported {
        object: u32,
        symbol: SymbolId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    Local,
    Weak,
    Global,
}

/// `symbol = left operator right`
#[derive(Clone, Copy, Debug)]
pub(crate) struct Computed {
    pub symbol: SymbolId,
    pub operator: Operator,
    pub left: Term,
    pub right: Term,
}
