//! A RISC-V run in source terms: fault reports, checks, profiles and a reversible debugger.
//!
//! This crate knows a source language only through symbols, DWARF and rvkit's ELF note, and knows
//! nothing of terminals. It reads no file and no clock: its host hands it what it needs.

pub mod debugger;
mod eval;
mod frames;
pub mod gdb;
pub mod info;
mod pace;
pub mod panes;
pub mod profile;
mod program;
pub mod report;
pub mod text;
pub mod timing;
pub mod track;

pub use frames::Frame;
pub use pace::Pace;
pub use program::{Program, SourceFiles};
