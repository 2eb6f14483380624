//! Moves a loop's test to its end, with a copy to guard the way in. A round then takes one
//! branch, and the start of the body is sure to run, so that code can be hoisted from it.

use crate::ir::{Block, Function, Loop, Terminator};
use crate::opt::edit::{Duplicates, Shape, size};
use crate::opt::{Context, Scope};

/// The largest test that is copied.
const MAX_SIZE: usize = 20;

pub const PASS: Scope = Scope::Function(run);

fn run(function: &mut Function, _: &Context) {
    let Some(shape) = Shape::with_preheaders(function) else { return };
    let chosen = shape.loops.iter().filter(|&(id, _)| tests_first(function, &shape, id));
    let preheaders: Vec<_> = chosen.map(|(_, data)| shape.preheader(data.header)).collect();
    let mut duplicates = Duplicates::default();
    for preheader in preheaders {
        duplicates.copy_for_edge(function, preheader, 0);
    }
    duplicates.repair(function);
}

fn tests_first(function: &Function, shape: &Shape, id: Loop) -> bool {
    let data = &shape.loops[id];
    let exits = |block: Block| {
        function[block].terminator.successors().any(|next| !shape.loops.contains(id, next))
    };
    matches!(function[data.header].terminator, Terminator::Branch(..))
        && exits(data.header)
        && !data.latches.contains(&data.header)
        && size(function, data.header) <= MAX_SIZE
}
