//! Optimizing ChocoPy and Smpl compilers for RISC-V and DLX.

pub mod backend;
pub mod chocopy;
pub mod dlx;
mod frontend;
pub mod ir;
mod mistakes;
pub mod opt;
mod parallel;
pub mod pipeline;
pub mod riscv;
pub mod smpl;
pub mod view;

pub use frontend::Recovered;
