//! A whole program: its functions, its data, and what it asks of the runtime library.

use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;

use super::function::index_by;
use super::{
    Access, ClassId, DataId, DebugType, DebugTypeId, FuncId, Function, GlobalId, Op, RoutineId,
    Symbol, Type, Variable,
};

/// A whole program. Names are symbols, so each is used once.
#[derive(Clone, Debug)]
pub struct Module {
    /// The function that the runtime calls, once. Nothing else calls it.
    pub entry: Option<FuncId>,
    pub functions: PrimaryMap<FuncId, Function>,
    pub routines: PrimaryMap<RoutineId, Routine>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub data: PrimaryMap<DataId, Data>,
    pub classes: PrimaryMap<ClassId, AliasClass>,
    pub debug_types: PrimaryMap<DebugTypeId, DebugType>,
}

/// A routine of the runtime library. It touches no global and calls no function of the module.
#[derive(Clone, Debug)]
pub struct Routine {
    pub name: String,
    pub params: Vec<Type>,
    pub result: Type,
    pub effects: Effects,
    /// What the result can be.
    pub range: Range,
    /// Says that the routine tests its two arguments for equality, that a thing equals itself,
    /// and that a row of this table equals nothing else.
    pub identity_on: Option<DataId>,
    /// Says that the routine gives its first argument, an array, with the second one appended.
    /// The third is the array's header, which has [`Data::elements`]. This names another routine,
    /// which takes a count as a further argument and appends so many times.
    pub repeated_by: Option<String>,
    /// For a RISC-V back end: what it overwrites besides `ra` and its result, if that is less than
    /// the calling convention allows.
    pub clobbers: Option<rvkit_isa::RegSet>,
    /// For a RISC-V back end: the instruction that stands in place of a call. The argument goes in
    /// its `rs1`, and the result comes from its `rd`.
    pub instruction: Option<rvkit_isa::Inst>,
}

/// What a routine may do besides computing a result from its arguments and immutable memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// Reads [`Mutability::Shared`] memory.
    pub reads: bool,
    /// Writes [`Mutability::Shared`] memory that existed before the call.
    pub writes: bool,
    /// Allocates, and so may collect garbage.
    pub allocates: bool,
    /// Does input or output, or may end the program with an error.
    pub observable: bool,
    /// Never returns.
    pub diverges: bool,
    /// May change the immutable parts of its first argument and return it. Nothing uses that
    /// argument after the call, so no load from it may be moved there, nor past a call of a
    /// function that leads to it.
    pub grows: bool,
}

/// A word whose address is never taken. One of type `Ref` is a root for the collector.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub ty: Type,
    pub initial: Constant,
    /// What a read can give.
    pub range: Range,
    /// The source variable. The optimizer drops it if the word may lag behind the source.
    pub variable: Option<Variable>,
}

/// A word that is known when the program is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Int(i32),
    Address(Symbol, i32),
}

/// A statically allocated, word-aligned object.
#[derive(Clone, Debug)]
pub struct Data {
    pub name: String,
    pub linkage: Linkage,
    pub writable: bool,
    pub items: Vec<Item>,
    /// If this is what the headers of some arrays point to, the class of their elements.
    pub elements: Option<ClassId>,
    /// The source variable that this is, such as an array.
    pub variable: Option<Variable>,
}

/// Who defines a symbol and who sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// The module alone.
    Local,
    /// The module defines it, and runtime routines may refer to it.
    Exported,
    /// The runtime defines it. Its items, if it has any, tell the optimizer what it holds.
    Imported,
}

/// A piece of [`Data`]. Pieces follow each other with no padding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Word(Constant),
    Bytes(Vec<u8>),
    Zeros(u32),
    /// The address of a function, which only loads of this class read; and loads of this class
    /// read nothing but such items. That is how calls are devirtualised and methods found dead.
    Method(FuncId, ClassId),
}

/// A kind of memory, such as one field of one record type.
#[derive(Clone, Debug)]
pub struct AliasClass {
    pub name: String,
    pub mutability: Mutability,
    /// What a load can give.
    pub range: Range,
    /// For the words of arrays that hold their own lengths, which of them exist.
    pub extent: Option<Extent>,
}

/// An array has as many words, from the offset `start`, as its immutable `length` says.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub start: i32,
    pub length: Access,
}

/// Who writes the memory of an alias class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mutability {
    /// It is written once, before anything reads it: a length, a header, a string's bytes.
    Immutable,
    /// No routine touches it, and a load gives what some store of the module wrote: a field.
    Private,
    /// Routines may touch it too, or it starts out with contents: the elements of arrays.
    Shared,
}

/// The signed integers from `min` to `max`. A `Ref` counts as 0 when null and as 1 otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i32,
    pub max: i32,
}

impl ClassId {
    /// The class of the slots that [`Builder::local`](super::Builder::local) makes, which every
    /// module has. The address of such a slot is used only to load and store it.
    pub fn local() -> ClassId {
        ClassId::from_u32(0)
    }
}

impl Default for Module {
    fn default() -> Module {
        let mut module = Module {
            entry: None,
            functions: PrimaryMap::new(),
            routines: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            data: PrimaryMap::new(),
            classes: PrimaryMap::new(),
            debug_types: PrimaryMap::new(),
        };
        module.add_class("local", Mutability::Private, Range::ANY);
        module
    }
}

impl Module {
    /// Adds an alias class.
    pub fn add_class(
        &mut self,
        name: impl Into<String>,
        mutability: Mutability,
        range: Range,
    ) -> ClassId {
        self.classes.push(AliasClass { name: name.into(), mutability, range, extent: None })
    }

    /// The name of `symbol`.
    pub fn symbol_name(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Function(function) => &self[function].name,
            Symbol::Data(data) => &self[data].name,
        }
    }
}

index_by!(Module:
    FuncId => functions: Function,
    RoutineId => routines: Routine,
    GlobalId => globals: Global,
    DataId => data: Data,
    ClassId => classes: AliasClass,
);

impl Routine {
    /// A routine of whose result nothing is known.
    pub fn new(name: impl Into<String>, params: &[Type], result: Type, effects: Effects) -> Self {
        let (name, params) = (name.into(), params.to_vec());
        Routine {
            name,
            params,
            result,
            effects,
            range: Range::ANY,
            identity_on: None,
            repeated_by: None,
            clobbers: None,
            instruction: None,
        }
    }
}

impl Global {
    /// A global that the debugger does not show.
    pub fn new(name: impl Into<String>, ty: Type, initial: Constant) -> Global {
        Global { name: name.into(), ty, initial, range: Range::ANY, variable: None }
    }
}

impl From<Constant> for Op {
    fn from(constant: Constant) -> Op {
        match constant {
            Constant::Int(number) => Op::Const(number),
            Constant::Address(symbol, offset) => Op::Address(symbol, offset),
        }
    }
}

impl Effects {
    /// A function of its arguments and of immutable memory.
    pub const NONE: Effects = Effects {
        reads: false,
        writes: false,
        allocates: false,
        observable: false,
        diverges: false,
        grows: false,
    };
    /// Reads input or writes output.
    pub const IO: Effects = Effects { observable: true, ..Effects::NONE };
    /// Makes a new object.
    pub const ALLOCATES: Effects = Effects { allocates: true, ..Effects::NONE };
    /// Ends the program.
    pub const EXITS: Effects = Effects { diverges: true, ..Effects::IO };
}

impl Data {
    /// Read-only data that only the module sees.
    pub fn constant(name: impl Into<String>, items: Vec<Item>) -> Data {
        Data {
            name: name.into(),
            linkage: Linkage::Local,
            writable: false,
            items,
            elements: None,
            variable: None,
        }
    }

    /// The size in bytes.
    pub fn size(&self) -> u32 {
        self.items.iter().map(Item::size).sum()
    }
}

impl Item {
    /// The size in bytes.
    pub fn size(&self) -> u32 {
        match self {
            Item::Word(_) | Item::Method(..) => 4,
            Item::Bytes(bytes) => bytes.len() as u32,
            Item::Zeros(count) => *count,
        }
    }
}

impl Range {
    /// Any value.
    pub const ANY: Range = Range::new(i32::MIN, i32::MAX);
    /// A truth value.
    pub const BOOL: Range = Range::new(0, 1);
    /// A reference that is not null.
    pub const NON_NULL: Range = Range::new(1, 1);

    /// The integers from `min` to `max`, both included.
    pub const fn new(min: i32, max: i32) -> Range {
        Range { min, max }
    }
}
