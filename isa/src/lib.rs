//! What every part of rvkit agrees on: the instruction table, each instruction's meaning, and the
//! conventions that a program and its host share.
//!
//! ```
//! use rvkit_isa::{Inst, Op, Reg};
//!
//! let inst = Inst::i(Op::Addi, Reg::A0, Reg::A0, -1);
//! assert_eq!(inst.encode(), 0xfff5_0513);
//! assert_eq!(Inst::decode(0xfff5_0513), Some(inst));
//! assert_eq!(inst.to_string(), "addi a0, a0, -1");
//! ```

mod abi;
mod arch;
pub mod boot;
pub mod calls;
mod compressed;
pub mod csr;
pub mod dialect;
pub mod dlx;
pub mod float;
mod inst;
mod latency;
pub mod note;
mod op;
mod operand;
mod reg;
pub mod semantics;
#[doc(hidden)]
pub mod testing;
pub mod vector;

pub use abi::Abi;
pub use arch::{Address, Arch, ArchError, Extension, Xlen};
pub use compressed::Compressed;
pub use dialect::{Dialect, MemoryMap, Quirks, Target, UnknownName};
pub use inst::{Inst, JumpKind, foreign_extension};
pub use latency::Latencies;
pub use note::Note;
pub use op::{Class, Op};
pub use operand::{ORDERING_SUFFIXES, Operand};
pub use reg::{Reg, RegClass, RegSet};
