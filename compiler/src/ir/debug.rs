//! Source variables and types, from which a back end writes debug information.

use rvkit_source::Span;

use super::{DebugTypeId, InlineId, Slot};

/// The source of some code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub span: Span,
    /// The innermost inlined call that brought the code into its function.
    pub call: Option<InlineId>,
}

impl From<Span> for Site {
    fn from(span: Span) -> Site {
        Site { span, call: None }
    }
}

/// A call that was replaced by its callee's code.
#[derive(Clone, Debug)]
pub struct InlinedCall {
    /// The callee's name in the source.
    pub name: String,
    /// Where the call was. Any call that it lies in has a lower number.
    pub site: Site,
}

/// A variable of the source program.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: DebugTypeId,
    pub kind: VariableKind,
    /// The declaration.
    pub span: Option<Span>,
    /// The slot, and the offset in it, where a function's variable lives throughout. Without
    /// one, it holds what the last [`Op::Bind`](super::Op::Bind) on every path agrees on.
    pub home: Option<(Slot, u32)>,
    /// The inlined call whose variable it is.
    pub call: Option<InlineId>,
}

/// Where a variable was declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    Parameter,
    Local,
    /// At the top level, though the optimizer may have moved it into the entry function.
    Global,
    /// A function's declaration that the name means the global.
    Extern,
}

/// A type of the source program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DebugType {
    /// A signed word.
    Int,
    /// A word that is 0 or 1.
    Bool,
    /// A byte of text.
    Char,
    /// The address of a value of the given type, or of anything.
    Pointer(Option<DebugTypeId>),
    /// Another name for a type.
    Named(String, DebugTypeId),
    /// Without a count, it ends a record whose member `length` gives one.
    Array(DebugTypeId, Option<u32>),
    Record(Record),
}

/// A type with fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub name: String,
    pub size: u32,
    /// The symbol whose address, in the member `class`, marks an object as being of this type.
    pub descriptor: Option<String>,
    /// All fields, inherited ones included.
    pub members: Vec<Member>,
}

/// A field of a record.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: String,
    pub offset: u32,
    pub ty: DebugTypeId,
    /// Not written by the user, and so not shown.
    pub artificial: bool,
}

impl Variable {
    /// A variable with no home yet.
    pub fn new(name: impl Into<String>, ty: DebugTypeId, kind: VariableKind, span: Span) -> Self {
        Variable { name: name.into(), ty, kind, span: Some(span), home: None, call: None }
    }
}
