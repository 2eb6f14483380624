//! Runs the rounds of a loop many at a time, with vector instructions.
//!
//! The loop stays as it is, and a vector loop goes before it. Guards first show that no check
//! fails, no other exit is taken and no store disturbs another round. If one of them fails, the
//! old loop does everything, so errors and aliasing are as they were. Otherwise it is left the last
//! round, and so still defines every value that is used afterwards.

mod guards;
mod round;
mod strips;

use self::round::Round;
use crate::ir::{BlockData, Function, Module};
use crate::opt::edit::{Shape, code};
use crate::opt::vector::Intrinsics;
use crate::opt::{Options, Scope};

/// The paths through a loop are followed one by one, so it must be small.
const MAX_BLOCKS: usize = 16;
const MAX_INSTRUCTIONS: usize = 300;

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, _: &Options) {
    Intrinsics::each_function(module, vectorize_loops);
}

fn vectorize_loops(function: &mut Function, intrinsics: &mut Intrinsics<'_>) {
    let Some(shape) = Shape::with_preheaders(function) else { return };
    for (id, data) in shape.loops.iter().filter(|(_, data)| data.is_innermost) {
        let size: usize = data.blocks.iter().map(|&block| code(function, block).count()).sum();
        if data.latches.len() != 1 || data.blocks.len() > MAX_BLOCKS || size > MAX_INSTRUCTIONS {
            continue;
        }
        for direction in [1, -1] {
            let blocks = function.blocks.len();
            let round = Round::describe(function, intrinsics.module, &shape, id, direction);
            if round.and_then(|round| strips::build(function, intrinsics, round)).is_some() {
                break;
            }
            // Nothing leads to the blocks that the attempt added.
            function.blocks.values_mut().skip(blocks).for_each(|it| *it = BlockData::default());
        }
    }
}
