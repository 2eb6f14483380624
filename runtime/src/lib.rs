//! The guest-side library of rvkit, in RISC-V assembly.
