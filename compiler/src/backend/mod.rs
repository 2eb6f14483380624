//! What the back ends share: a machine IR over virtual registers, and the passes that need to know
//! nothing about a target but its registers.
//!
//! A back end selects instructions into a [`Function`] and calls [`allocate`]. It then places the
//! saves of registers with [`wrap`], and writes the blocks in the order that [`layout`] gives.

mod cfg;
mod cleanup;
mod constants;
mod copies;
mod duplicate;
mod edges;
pub mod layout;
mod liveness;
mod mir;
mod regalloc;
mod registers;
pub mod stack_maps;
pub mod tails;
mod variables;
pub mod wrap;

use std::hash::Hash;

pub use cfg::Cfg;
pub use copies::shuffle;
pub use edges::hoist_common;
pub use mir::{Block, BlockId, Exit, Fixed, Function, Inst, Kind, Slot, Source, Storage};
pub use registers::{Machine, Reg, RegSet, set_bits};
pub use variables::Bindings;

/// What the back end's choices favour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// Few executed instructions.
    #[default]
    Speed,
    /// Few instructions in the program.
    Size,
}

/// Replaces every virtual register of `function` by one of `machine`'s.
///
/// Afterwards the operands of an instruction with [`Fixed`] registers are those registers, and
/// [`Function::slots`] counts the spill slots. Blocks are renumbered; the entry stays the first.
pub fn allocate<Op: Clone + Eq + Hash>(function: &mut Function<Op>, machine: &Machine, goal: Goal) {
    allocate_scheduled(function, machine, goal, |_, _| {});
}

/// As [`allocate`], but `schedule` may move instructions once copies have been coalesced, when
/// that can bring none back.
pub fn allocate_scheduled<Op: Clone + Eq + Hash>(
    function: &mut Function<Op>,
    machine: &Machine,
    goal: Goal,
    schedule: impl FnOnce(&mut Function<Op>, &Cfg),
) {
    function.remove_unreachable_blocks();
    if goal == Goal::Speed {
        duplicate::returns(function);
    }
    function.split_critical_edges();
    let cfg = Cfg::new(function);
    constants::share(function, &cfg, goal);
    regalloc::run(function, &cfg, machine, goal, schedule);
    cleanup::run(function, &cfg, machine);
    edges::hoist(function, &cfg, machine, goal);
}
