//! The simulator through its public interface.

mod devices;
mod engines;
mod guest;
mod history;
mod loading;
mod programs;
mod resuming;
mod straight;
mod sweeps;
mod tangle;
mod traps;
