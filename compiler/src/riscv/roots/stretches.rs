//! Which values are live at a safepoint.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Block, Function, Op, Value};

/// The wanted values that have a safepoint on some path from their definition to a use.
pub(super) fn live_at_safepoints(
    function: &Function,
    safepoints: &EntitySet<Value>,
    is_wanted: impl Fn(Value) -> bool,
) -> EntitySet<Value> {
    let cfg = function.cfg();
    let stretches = Stretches::new(function, safepoints);
    let mut uses = Vec::new();
    for &block in cfg.order() {
        for &inst in function[block].insts.iter().filter(|&&inst| !is_bind(function, inst)) {
            let stretch = stretches.of(inst) - u32::from(safepoints.contains(inst));
            uses.extend(function[inst].args.iter().map(|&arg| (arg, block, stretch)));
        }
        let passed = function[block].terminator.uses();
        uses.extend(passed.map(|value| (value, block, stretches.at_end(block))));
    }
    uses.retain(|used| is_wanted(used.0));
    uses.sort_unstable();

    // Walk back from each use until the definition, or else a safepoint.
    let mut found = EntitySet::new();
    let mut last_visitor = cfg.block_map::<Option<Value>>();
    while let Some((value, block, stretch)) = uses.pop() {
        if stretch == stretches.of(value) || found.contains(value) {
            continue;
        }
        if stretch != stretches.at_start(block) {
            found.insert(value);
        } else if last_visitor[block].replace(value) != Some(value) {
            let before = cfg.predecessors(block).iter();
            uses.extend(before.map(|&block| (value, block, stretches.at_end(block))));
        }
    }
    found
}

fn is_bind(function: &Function, inst: Value) -> bool {
    matches!(function[inst].op, Op::Bind(_))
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
    pub(super) fn new(function: &Function, safepoints: &EntitySet<Value>) -> Stretches {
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
