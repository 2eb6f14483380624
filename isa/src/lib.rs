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

pub mod boot;
pub mod calls;
pub mod csr;
pub mod dialect;
pub mod dlx;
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

pub use dialect::{Dialect, March, MemoryMap, Target, UnknownName};
pub use inst::{Inst, foreign_extension};
pub use latency::Latencies;
pub use note::Note;
pub use op::{Class, Op};
pub use operand::Operand;
pub use reg::{Reg, RegSet};
