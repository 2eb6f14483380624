//! The RISC-V and DLX instruction tables, meanings and conventions that rvkit's parts share.

pub mod dlx;
