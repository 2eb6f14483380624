//! A fast, instruction-accurate RV32IM simulator.

pub mod dlx;
pub mod system;
pub mod timing;
