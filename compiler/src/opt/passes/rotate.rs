//! Moves a loop's test to its end, with a copy to guard the way in. An iteration then takes one
//! branch, and the start of the body is sure to run, so that code can be hoisted from it.
//!
//! ```text
//! head(i):                                      branch (lt 0, n), body(0), done
//!     branch (lt i, n), body, done    =>    body(i):
//! body:                                         j = add i, 1
//!     jump head(add i, 1)                       branch (lt j, n), body(j), done
//! ```

use crate::ir::{Block, Function, Loop, Terminator};
use crate::opt::edit::{ControlFlow, Duplicates, size};
use crate::opt::{Context, Scope};

/// The largest test that is copied.
const MAX_SIZE: usize = 20;

pub const PASS: Scope = Scope::Function(run);

fn run(function: &mut Function, _: &Context) {
    let Some(flow) = ControlFlow::with_preheaders(function) else { return };
    let chosen = flow.loops.iter().filter(|&(id, _)| tests_first(function, &flow, id));
    let preheaders: Vec<_> = chosen.map(|(_, data)| flow.preheader(data.header)).collect();
    let mut duplicates = Duplicates::default();
    for preheader in preheaders {
        duplicates.copy_for_edge(function, preheader, 0);
    }
    duplicates.repair(function);
}

fn tests_first(function: &Function, flow: &ControlFlow, id: Loop) -> bool {
    let data = &flow.loops[id];
    let exits = |block: Block| {
        function[block].terminator.successors().any(|next| !flow.loops.contains(id, next))
    };
    matches!(function[data.header].terminator, Terminator::Branch(..))
        && exits(data.header)
        && !data.latches.contains(&data.header)
        && size(function, data.header) <= MAX_SIZE
}
