//! Uses ranges and nullness to remove checks, decide branches, thread jumps and apply the rules
//! that have conditions.
//!
//! Functions are analysed callers first, so that parameters get the ranges of their arguments.
//! What is stored and returned anywhere is written to the module's declarations, where the next
//! run of the pass finds it.
//!
//! ```text
//!     branch (lt i, n), body, done              branch (lt i, n), body, done
//! body:                ; 0 <= i       =>    body:
//!     check (ltu i, n)                          h = div i, 3
//!     h = floordiv i, 3
//! ```

mod findings;
mod program;

use cranelift_entity::SecondaryMap;

use self::program::Program;
use crate::ir::{FuncId, Function, Module};
use crate::opt::analysis::calls::CallGraph;
use crate::opt::analysis::constants::Contents;
use crate::opt::analysis::ranges::Subject;
use crate::opt::{Options, Scope};
use crate::parallel;

pub const PASS: Scope = Scope::Module(run);

fn run(module: &mut Module, options: &Options) {
    let calls = CallGraph::new(module);
    let mut program = Program::new(module);
    let contents = Contents::new(module);
    let mut has_all_callers = SecondaryMap::<FuncId, bool>::new();
    for group in calls.direct_groups() {
        if let [id] = group.members[..] {
            has_all_callers[id] = !calls.is_address_taken(id);
        }
    }
    for layer in calls.layers().into_iter().rev() {
        let mut functions: Vec<Function> = layer.iter().map(|&id| module[id].take()).collect();
        let improve = |(id, function): (FuncId, &mut Function)| {
            let arguments = program.arguments(id).filter(|_| has_all_callers[id]);
            let subject = Subject { module, id, function, arguments };
            let (findings, flows) = findings::find(&subject, options.level, &contents);
            findings.apply(function);
            flows
        };
        let jobs = layer.iter().copied().zip(&mut functions);
        let flows = parallel::map(jobs, |(_, function)| function.values.len(), improve);
        flows.into_iter().for_each(|flows| program.include(flows));
        layer.into_iter().zip(functions).for_each(|(id, function)| module[id] = function);
    }
    program.declare(module, &calls);
}
