//! The simulator through its public interface.

mod engines;
mod guest;
mod tangle;
