//! The SSA intermediate representation that front ends build and back ends read.
//!
//! It knows no source language and no target. `docs/ir.md` is the reference.

mod builder;
mod cfg;
mod compact;
mod debug;
mod dominators;
mod entities;
mod function;
mod loops;
mod module;
mod op;
mod parse;
mod print;
mod semantics;
mod verify;

pub use builder::Builder;
pub use cfg::Cfg;
pub(crate) use compact::retain;
pub use debug::{DebugType, InlinedCall, Member, Record, Site, Variable, VariableKind};
pub use dominators::Dominators;
pub(crate) use dominators::immediate_dominators;
pub use entities::*;
pub use function::{BlockData, Edge, Function, Inst, SlotData, Terminator};
pub use loops::{LoopData, Loops};
pub use module::{
    AliasClass, Constant, Data, Effects, Extent, Global, Item, Linkage, Module, Mutability, Range,
    Routine,
};
pub use op::{Access, BinOp, Callee, Op, Symbol, Table, Type, Width};
pub use parse::{ParseError, parse};
pub use print::FunctionText;
pub use verify::{VerifyError, verify};
