//! What translated code needs of the operating system: address space, and its faults. A host that
//! has no part here reserves nothing, which leaves it with the interpreter.

#![allow(unsafe_code, reason = "mapping memory and catching signals is this module's job")]

#[cfg(not(has_translator))]
mod absent;
#[cfg(has_translator)]
mod mapping;
#[cfg(has_translator)]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
pub mod processor;
#[cfg(has_translator)]
mod signal;

#[cfg(not(has_translator))]
pub use absent::{Mapping, page_size};
#[cfg(has_translator)]
pub use {
    mapping::{Mapping, page_size},
    signal::{Faulted, HostCode, call, catch_faults},
};

/// What the host lets this process do with part of a [`Mapping`].
#[derive(Clone, Copy)]
pub enum Protection {
    None,
    Read,
    ReadWrite,
    #[allow(dead_code, reason = "only a host with a translator runs what it has written")]
    ReadExecute,
}

/// The host would not reserve or change a mapping, as under `ulimit -v`.
#[derive(Debug)]
pub struct Refused;
