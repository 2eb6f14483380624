//! Uses ranges and nullness to remove checks, decide branches, thread jumps and apply the rules
//! that have conditions.
//!
//! Functions are analysed callers first, so that parameters get the ranges of their arguments.
//! What is stored and returned anywhere is written to the module's declarations, where the next
//! run of the pass finds it.

mod findings;
mod program;

use self::findings::Findings;
use self::program::Program;
use crate::ir::{Cfg, Module};
use crate::opt::Options;
use crate::opt::analysis::calls::CallGraph;
use crate::opt::analysis::constants::Contents;
use crate::opt::analysis::ranges::{Subject, analyse};

pub fn run(module: &mut Module, options: &Options) {
    let calls = CallGraph::new(module);
    let mut program = Program::new(module);
    let mut contents = Contents::default();
    for group in calls.direct_groups().iter().rev() {
        for &id in &group.members {
            let cfg = Cfg::new(&module[id]);
            let has_all_callers = group.members.len() == 1 && !calls.is_open(id);
            let arguments = program.arguments(id).filter(|_| has_all_callers).map(<[_]>::to_vec);
            let subject = Subject { module, id, cfg: &cfg, arguments: arguments.as_deref() };
            let mut finder = findings::Finder {
                subject: &subject,
                level: options.level,
                program: &mut program,
                contents: &mut contents,
                found: Findings::default(),
            };
            analyse(&subject, &mut finder);
            finder.found.apply(&mut module[id]);
        }
    }
    program.declare(module, &calls);
}
