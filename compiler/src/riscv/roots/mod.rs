//! Prepares a module for a collector that moves objects, and tells instruction selection what it
//! needs to know for [stack maps](crate::backend::stack_maps).

mod derived;
mod locals;
mod null_tests;
mod stretches;

use cranelift_entity::{EntitySet, SecondaryMap};

pub use self::locals::Locals;
use self::stretches::{Stretches, live_at_safepoints};
use crate::ir::{FuncId, Function, Module, Type, Value};
use crate::opt::Footprints;

/// What is known of one function's references. The default is right where nothing collects.
#[derive(Clone, Default)]
pub struct Roots {
    /// The instructions that may collect garbage.
    pub safepoints: EntitySet<Value>,
    pub stretches: Stretches,
    /// The comparisons of references whose results are live at a safepoint. To repeat one where it
    /// is used would keep dead objects alive, or leave a derived pointer dangling.
    pub settled: EntitySet<Value>,
    pub locals: Locals,
}

/// Rewrites each function so that every reference that is live at a safepoint is the address of an
/// object's start, and is in a place that the back end can name.
pub fn prepare(module: &mut Module) -> SecondaryMap<FuncId, Roots> {
    let footprints = Footprints::new(module);
    let mut all = SecondaryMap::new();
    for id in module.functions.keys() {
        let (function, cfg) = (&module[id], module[id].cfg());
        let mut safepoints = EntitySet::new();
        for &inst in cfg.order().iter().flat_map(|&block| &function[block].insts) {
            if footprints.of(module, function, inst).allocates {
                safepoints.insert(inst);
            }
        }
        if !safepoints.is_empty() {
            let function = &mut module[id];
            null_tests::make_early(function, &safepoints);
            derived::split(function, &safepoints);
            let locals = Locals::find(function, &safepoints);
            let settled =
                live_at_safepoints(function, &safepoints, |it| compares_references(function, it));
            all[id] = Roots {
                stretches: Stretches::new(function, &safepoints),
                safepoints,
                settled,
                locals,
            };
        }
    }
    all
}

/// Whether `value` is an integer that is computed from references, such as a test for equality.
pub fn compares_references(function: &Function, value: Value) -> bool {
    let is_reference = |value: Value| function[value].ty == Type::Ref;
    !is_reference(value) && function.as_binary(value).is_some_and(|(_, left, _)| is_reference(left))
}
