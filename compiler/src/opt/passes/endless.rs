//! Marks the functions that recurse on every path, so that their calls stay calls.
//!
//! Such a function is a mistake, which should overflow the stack at every level of optimization.
//! As a loop it would run for ever.
//!
//! ```text
//! f(n): return call @f(sub n, 1)    =>    the same, which `recursion` then leaves alone
//! ```

use crate::ir::Module;
use crate::opt::analysis::endless::endless_functions;
use crate::opt::{Options, Scope};

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, _: &Options) {
    for id in endless_functions(module) {
        module[id].is_endless = true;
    }
}
