//! Dead code elimination: removes the instructions and block parameters that no effect depends on.
//!
//! ```text
//! x = mul a, b          y = add a, 1
//! y = add a, 1    =>    return y
//! return y
//! ```

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Callee, Cfg, Function, Module, Op, Value, VariableId};
use crate::opt::analysis::alias::object;
use crate::opt::analysis::effects::Footprints;
use crate::opt::edit::{clear_unreachable, retain_backwards};
use crate::opt::{Context, Scope};

pub const PASS: Scope = Scope::Function(run);

pub fn run(function: &mut Function, context: &Context) {
    if function.is_cleaned_up {
        return;
    }
    let Context { module, footprints, .. } = *context;
    let cfg = function.cfg();
    clear_unreachable(function, &cfg);
    let live = live_values(function, module, footprints, &cfg);
    for &block in cfg.order() {
        if function[block].terminator.edges().iter().all(|edge| edge.args.is_empty()) {
            continue;
        }
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function[edge.block].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| live[param]));
        }
        function[block].terminator = terminator;
    }
    let mut last_binds = SecondaryMap::with_capacity(function.variables.len());
    for &block in cfg.order() {
        function[block].params.retain(|&param| live[param]);
        sweep_backwards(function, block, &live, &mut last_binds);
    }
    if context.is_large {
        function.compact_if_sparse();
    }
}

/// Removes the dead instructions of `block`, and each bind that another replaces before any code
/// has run. `later_binds` has, for each variable, the instruction before which it was last seen
/// bound.
fn sweep_backwards(
    function: &mut Function,
    block: Block,
    live: &SecondaryMap<Value, bool>,
    later_binds: &mut SecondaryMap<VariableId, Option<(Block, Option<Value>)>>,
) {
    let mut next = None;
    retain_backwards(function, block, |function, inst| {
        let Op::Bind(variable) = function[inst].op else {
            next = live[inst].then_some(inst).or(next);
            return live[inst];
        };
        if function[inst].args.iter().any(|&bound| !live[bound] && !function[bound].op.floats()) {
            function[inst].args.clear();
        }
        later_binds[variable].replace((block, next)) != Some((block, next))
    });
}

fn live_values(
    function: &Function,
    module: &Module,
    footprints: &Footprints,
    cfg: &Cfg,
) -> SecondaryMap<Value, bool> {
    let room = function.values.len() / 2;
    // What else a value makes live: the arguments of a parameter, the stores into a new object.
    let mut needs = Needs { first: function.value_map(), links: Vec::with_capacity(room) };
    let mut pending = Vec::with_capacity(room);
    pending.extend_from_slice(function.params());
    for &block in cfg.order() {
        for &inst in &function[block].insts {
            match function[inst].op {
                Op::Binary(_) | Op::Bind(_) | Op::Load(_) => {}
                Op::Store(_) => match object(function, function[inst].args[0]) {
                    new if matches!(function[new].op, Op::Alloc(_)) => needs.add(new, inst),
                    _ => pending.push(inst),
                },
                _ if may_exhaust_memory(function, module, inst) => pending.push(inst),
                _ if footprints.of(module, function, inst).is_removable() => {}
                _ => pending.push(inst),
            }
        }
        pending.extend(function[block].terminator.operand());
        for edge in function[block].terminator.edges() {
            let pairs = function[edge.block].params.iter().zip(&edge.args);
            pairs.for_each(|(&param, &arg)| needs.add(param, arg));
        }
    }

    let mut live = function.value_map();
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value], true) {
            pending.extend_from_slice(&function[value].args);
            pending.extend(needs.of(value));
        }
    }
    live
}

/// Whether `inst` builds an object from one that may be its own last result. A loop of that can
/// end by running out of memory, and without it might never end.
fn may_exhaust_memory(function: &Function, module: &Module, inst: Value) -> bool {
    let is_carried =
        |arg: &Value| function[*arg].op == Op::Param && !function.params().contains(arg);
    matches!(function[inst].op, Op::Call(Callee::Routine(id)) if module[id].effects.allocates)
        && function[inst].args.iter().any(is_carried)
}

/// Lists of values, linked in one vector.
struct Needs {
    first: SecondaryMap<Value, Option<u32>>,
    links: Vec<(Value, Option<u32>)>,
}

impl Needs {
    fn add(&mut self, value: Value, needed: Value) {
        let next = self.first[value].replace(self.links.len() as u32);
        self.links.push((needed, next));
    }

    fn of(&self, value: Value) -> impl Iterator<Item = Value> {
        let link = |index: Option<u32>| index.map(|index| self.links[index as usize]);
        std::iter::successors(link(self.first[value]), move |&(_, next)| link(next))
            .map(|link| link.0)
    }
}
