//! A RISC-V run in source terms: fault reports, checks, profiles and a reversible debugger.

pub mod info;
pub mod profile;
