//! A fast, instruction-accurate RISC-V simulator.
//!
//! An [`Image`] is a parsed executable. A [`Machine`] runs one, with a [`System`](system::System)
//! serving its calls. Machines share nothing, so any number may run on any number of threads.
//!
//! ```no_run
//! use rvkit_isa::Reg;
//! use rvkit_sim::system::{Options, Streams, System};
//! use rvkit_sim::{Image, Limits, Machine, Outcome};
//!
//! let image = Image::parse(std::fs::read("program.elf")?)?;
//! let mut machine = Machine::new(&image, System::new(Options::default(), Streams::inherit()))?;
//! machine.step();
//! let argc = machine.memory().read_u32(machine.cpu().reg(Reg::SP))?;
//! match machine.run(&Limits::steps(1_000_000)) {
//!     Outcome::Exited(status) => println!("status {status}, given {argc} arguments"),
//!     other => println!("{other}, after {} instructions", machine.cpu().retired),
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An [`Observer`] sees every instruction, and a [`History`] takes a run backwards.
//! `examples/many_machines.rs` is a whole program.

#![cfg_attr(
    not(has_translator),
    allow(dead_code, unused_imports, reason = "some of it serves only the translator")
)]

pub mod dlx;
mod engine;
mod hart;
mod history;
mod host;
mod image;
mod limits;
mod machine;
mod memory;
mod observer;
mod outcome;
pub mod system;
pub mod timing;
mod trace;

pub use engine::interpret::{Blocks, Profiler, Span};
pub use engine::{Engine, TranslationStats};
pub use hart::{
    Access, Cause, Cpu, DEFAULT_CLOCK, Fault, FaultKind, Illegal, Interrupt, Privilege, Purpose,
    Trap, TrapModel, VectorUnit, Vlen,
};
pub use history::{Edit, History, StopCondition};
pub use image::{Image, LoadError, Segment};
pub use limits::Limits;
pub use machine::{Checkpoint, Machine, Viewer};
pub use memory::{BadAddress, Memory, OutOfMemory, PAGE_SIZE, Perms, Region};
pub use observer::{FastStep, Observer, RegisterWrite, State, Step};
pub use outcome::{Limit, Outcome};
pub use trace::Trace;
