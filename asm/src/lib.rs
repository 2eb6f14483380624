//! An RV32IM assembler and linker for GNU, RARS and Venus source.

pub mod diagnostic;
pub mod source;
