//! Runs the iterations of a loop many at a time, with vector instructions.
//!
//! The loop stays as it is, and a vector loop goes before it. Guards first show that no check
//! fails, no other exit is taken and no store disturbs another iteration. If one of them fails, the
//! old loop does everything, so errors and aliasing are as they were. Otherwise it is left the last
//! iteration, and so still defines every value that is used afterwards.
//!
//! ```text
//! loop(i):                                      strip(p, q, left):
//!     store a[i], (add (load b[i]), 1)    =>        n = vsetvli left
//!     ...                                           vle32.v v8, q; vadd.vi v8, v8, 1
//!                                                   vse32.v v8, p; ...
//! ```

mod guards;
mod iteration;
mod strips;

use self::iteration::Iteration;
use crate::ir::{BlockData, Function, Loop, Module};
use crate::opt::edit::{ControlFlow, code};
use crate::opt::remarks::loop_site;
use crate::opt::vector::Intrinsics;
use crate::opt::{Options, Scope};

/// The paths through a loop are followed one by one, so it must be small.
const MAX_BLOCKS: usize = 16;
const MAX_INSTRUCTIONS: usize = 300;

pub const PASS: Scope = Scope::Module(run);

/// Why a loop is not vectorized.
type Refusal = &'static str;

/// Said of one direction when the addresses move in the other, too.
const SCATTERED: Refusal = "it accesses memory other than one integer element after another";

fn run(module: &mut Module, options: &Options) {
    Intrinsics::each_function(module, |function, intrinsics| {
        let Some(flow) = ControlFlow::with_preheaders(function) else { return };
        for (id, data) in flow.loops.iter().filter(|(_, data)| data.is_innermost) {
            let site = loop_site(function, data).filter(|_| !function[data.header].cold);
            match vectorize(function, intrinsics, &flow, id) {
                Ok(()) => options.remarks.done(site, "loop vectorized"),
                Err(why) => {
                    options.remarks.missed(site, format_args!("loop not vectorized: {why}"))
                }
            }
        }
    });
}

fn vectorize(
    function: &mut Function,
    intrinsics: &mut Intrinsics<'_>,
    flow: &ControlFlow,
    id: Loop,
) -> Result<(), Refusal> {
    let data = &flow.loops[id];
    let size: usize = data.blocks.iter().map(|&block| code(function, block).count()).sum();
    if data.latches.len() != 1 || data.blocks.len() > MAX_BLOCKS || size > MAX_INSTRUCTIONS {
        return Err("it is too large, or has too many paths");
    }
    let mut attempt = |direction| {
        let blocks = function.blocks.len();
        let iteration = Iteration::describe(function, intrinsics.module, flow, id, direction);
        let built = iteration.and_then(|iteration| strips::build(function, intrinsics, iteration));
        // Nothing leads to the blocks that a failed attempt added.
        let added = function.blocks.values_mut().skip(blocks).filter(|_| built.is_err());
        added.for_each(|block| *block = BlockData::default());
        built
    };
    attempt(1).or_else(|rising| {
        attempt(-1).map_err(|falling| if rising == SCATTERED { falling } else { rising })
    })
}
