//! Prepares a module for a collector that moves objects, and tells instruction selection what it
//! needs to know for [stack maps](crate::backend::stack_maps).

mod derived;
mod locals;

use cranelift_entity::{EntitySet, SecondaryMap};

pub use self::locals::Locals;
use crate::ir::{Block, FuncId, Function, Module, Value};
use crate::opt::Footprints;

/// What is known of one function's references. The default is right where nothing collects.
#[derive(Clone, Default)]
pub struct Roots {
    /// The instructions that may collect garbage.
    pub safepoints: EntitySet<Value>,
    pub stretches: Stretches,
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
            derived::split(function, &safepoints);
            let locals = Locals::find(function, &safepoints);
            all[id] =
                Roots { stretches: Stretches::new(function, &safepoints), safepoints, locals };
        }
    }
    all
}

/// Numbers the stretches of code in which no object moves. One starts with each block, and one at
/// each safepoint, whose result is new.
#[derive(Clone, Default)]
pub struct Stretches {
    of_value: SecondaryMap<Value, u32>,
    /// The first and the last of each block.
    of_block: SecondaryMap<Block, [u32; 2]>,
}

impl Stretches {
    fn new(function: &Function, safepoints: &EntitySet<Value>) -> Stretches {
        let mut stretches = Stretches { of_value: function.value_map(), ..Stretches::default() };
        let mut current = 0;
        for &block in function.cfg().order() {
            current += 1;
            let first = current;
            for &value in function[block].params.iter().chain(&function[block].insts) {
                current += u32::from(safepoints.contains(value));
                stretches.of_value[value] = current;
            }
            stretches.of_block[block] = [first, current];
        }
        stretches
    }

    /// The stretch in which `value` is made.
    pub fn of(&self, value: Value) -> u32 {
        self.of_value[value]
    }

    /// The stretch in which `block` starts.
    fn at_start(&self, block: Block) -> u32 {
        self.of_block[block][0]
    }

    /// The stretch of `block`'s terminator.
    pub fn at_end(&self, block: Block) -> u32 {
        self.of_block[block][1]
    }
}
