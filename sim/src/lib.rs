//! A fast, instruction-accurate RV32IM simulator.
