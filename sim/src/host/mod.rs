//! What translated code needs of the operating system: address space, and its faults. A host that
//! has no part here reserves nothing, which leaves it with the interpreter.

#![allow(unsafe_code, reason = "mapping memory and catching signals is this module's job")]

cfg_select! {
    all(target_os = "linux", target_arch = "x86_64") => {
        mod mapping;
        mod signal;

        pub use mapping::{Mapping, flush_instructions, page_size};
        pub use signal::{DEFAULT_FLOAT_CONTROL, Faulted, HostCode, call, catch_faults};
    }
    _ => {
        mod absent;

        pub use absent::{Mapping, page_size};
    }
}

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
