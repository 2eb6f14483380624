//! Runs neighbouring passes that each work on one function.
//!
//! A function goes through all of them while it is in the processor's cache, and a large module's
//! functions do so on several threads. None sees another's body, so the order makes no difference.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Mutex;

use super::Options;
use super::analysis::constants::Contents;
use super::analysis::effects::Footprints;
use super::remarks::loop_site;
use crate::ir::{FuncId, Function, GlobalId, LoopData, Module};
use crate::parallel;

/// A pass that needs no other function than its own.
pub(super) type FunctionPass = fn(&mut Function, &Context);

/// What such a pass knows besides its function.
pub(super) struct Context<'a> {
    pub id: FuncId,
    /// Its functions have been taken out; only their result types and ranges are left.
    pub module: &'a Module,
    pub options: &'a Options,
    pub footprints: &'a Footprints,
    pub contents: &'a Contents,
    /// Whether the module outgrows the processor's caches.
    pub is_large: bool,
    stale: &'a Mutex<BTreeSet<GlobalId>>,
}

impl Context<'_> {
    /// Remarks on what has been done to a loop.
    pub fn remark_on_loop(&self, function: &Function, data: &LoopData, text: impl Display) {
        self.options.remarks.done(loop_site(function, data), text);
    }

    /// Tells the debugger that `global` may no longer hold the value of its source variable.
    pub fn optimize_out(&self, global: GlobalId) {
        self.stale.lock().expect("inserting does not panic").insert(global);
    }
}

/// What the passes between two changes to the whole module share.
pub(super) struct Stage<'a> {
    options: &'a Options,
    footprints: Footprints,
    contents: Contents,
    stale: Mutex<BTreeSet<GlobalId>>,
    is_large: bool,
}

/// In a module with more values than this, dead values are dropped and the rest renumbered, to save
/// memory. In a smaller one a value keeps its number, so that the HTML page can follow it.
const LARGE: usize = 10_000;

impl<'a> Stage<'a> {
    pub fn new(module: &Module, options: &'a Options, footprints: Footprints) -> Stage<'a> {
        let values: usize = module.functions.values().map(|function| function.values.len()).sum();
        Stage {
            options,
            footprints,
            contents: Contents::new(module),
            stale: Mutex::default(),
            is_large: values > LARGE,
        }
    }

    pub fn context<'b>(&'b self, module: &'b Module, id: FuncId) -> Context<'b> {
        let Stage { options, footprints, contents, stale, is_large } = self;
        Context { id, module, options, footprints, contents, stale, is_large: *is_large }
    }

    /// Takes each function through `passes`.
    pub fn run(&self, module: &mut Module, passes: &[FunctionPass]) {
        let mut functions: Vec<Function> =
            module.functions.values_mut().map(Function::take).collect();
        parallel::map(
            module.functions.keys().zip(&mut functions),
            |(_, function)| function.values.len(),
            |(id, function)| {
                let context = self.context(module, id);
                passes.iter().for_each(|pass| pass(function, &context));
            },
        );
        module.functions = functions.into_iter().collect();
    }

    pub fn finish(self, module: &mut Module) {
        for global in self.stale.into_inner().expect("inserting does not panic") {
            if let (Some(variable), Some(entry)) = (module[global].variable.take(), module.entry) {
                module[entry].variables.push(variable);
            }
        }
    }
}
