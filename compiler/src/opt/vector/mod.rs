//! What the `vectorize` and `pack` passes share.
//!
//! A pass describes what each lane computes, in [`Lanes`], and a [`Kernel`] covers that with vector
//! instructions. No instruction that computes is named here: as in VeGen (Chen, Mendis, Carbin and
//! Amarasinghe), each one's pattern comes from running its lane semantics on symbols.

mod affine;
mod kernel;
mod lanes;
mod patterns;
mod registers;

pub use affine::{Affine, Distance};
pub use kernel::Kernel;
pub use lanes::{Expr, Lanes, Node};
pub use patterns::Reduction;
pub use registers::{Intrinsics, Registers};

use crate::ir::{Access, Module, Mutability, Width};

/// The size of an element.
pub const ELEMENT_BYTES: i32 = 4;

/// Whether a vector instruction may make `access`. Other passes see that as a routine, and routines
/// touch only shared memory.
pub fn is_element(module: &Module, access: Access) -> bool {
    access.width == Width::Word && module[access.class].mutability == Mutability::Shared
}
