//! Finds the run-time errors that happen whenever their code is reached.
//!
//! No code is copied or inlined first, since a check that fails in one copy may pass in another.

use rvkit_source::Span;

use super::analysis::endless::endless_functions;
use super::analysis::ranges::{Facts, Observer, Subject, analyse};
use super::edit::Appender;
use super::{Options, Pass};
use crate::ir::{Block, Callee, Function, Module, Op, Terminator, Type, Value};

/// The passes that bring constants to the checks. None of them removes what follows a failure.
const PREPARATION: [&str; 5] = ["globals", "promote", "simplify", "loads", "simplify"];

/// How some code is sure to fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Certain {
    /// It calls the routine of this name, which ends the program.
    Error(String),
    /// It is the function of this name, which recurses on every path.
    EndlessRecursion(String),
}

/// The failures of an unoptimized module, in source order.
pub fn certain_failures(mut module: Module) -> Vec<(Span, Certain)> {
    module.functions.values_mut().for_each(branches_to_checks);
    for pass in PREPARATION.into_iter().filter_map(Pass::named) {
        pass.run(&mut module, &Options::default());
    }
    let mut found = Vec::new();
    for (id, function) in module.functions.iter() {
        let mut finder = Finder { module: &module, function, found: &mut found };
        analyse(&Subject { module: &module, id, function, arguments: None }, &mut finder);
    }
    for function in endless_functions(&module).into_iter().map(|id| &module[id]) {
        let name = function.source_name.clone().map(Certain::EndlessRecursion);
        found.extend(function.span.zip(name));
    }
    found.sort_by_key(|&(span, _)| span);
    found.dedup_by_key(|&mut (span, _)| span);
    found
}

/// Makes a check of each branch whose second way leads straight to an error. The code after it
/// then stays reachable even if the error is certain, and is looked at too.
///
/// Such a check may lack its routine's arguments, so the module can no longer be compiled.
fn branches_to_checks(function: &mut Function) {
    for block in function.blocks.keys() {
        let Terminator::Branch(condition, [right, wrong]) = function[block].terminator.clone()
        else {
            continue;
        };
        let failure = &function[wrong.block];
        if let (true, &[call], Terminator::Unreachable) =
            (failure.cold, &failure.insts[..], &failure.terminator)
            && let Op::Call(Callee::Routine(error)) = function[call].op
        {
            let span = function[call].span;
            Appender { function, block, span }.push(Op::Check(error), Type::Void, &[condition]);
            function[block].terminator = Terminator::Jump(right);
        }
    }
}

struct Finder<'a> {
    module: &'a Module,
    function: &'a Function,
    found: &'a mut Vec<(Span, Certain)>,
}

impl Observer for Finder<'_> {
    fn inst(&mut self, facts: &Facts, _: Block, inst: Value) {
        let inst = &self.function[inst];
        if let (Op::Check(error), Some(site)) = (inst.op, inst.span)
            && facts.truth(inst.args[0]) == Some(false)
        {
            self.found.push((site.span, Certain::Error(self.module[error].name.clone())));
        }
    }
}
