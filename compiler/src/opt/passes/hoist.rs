//! Loop-invariant code motion: moves what is the same in every iteration to before the loop.
//!
//! A check moves only if it runs whenever the loop is entered, before any output or other error.
//! A load or a division moves under the same condition, or if running it early cannot fault.
//!
//! ```text
//! loop(i):                               n = load %length a[4]
//!     n = load %length a[4]    =>    loop(i):
//!     check (ltu i, n)                   check (ltu i, n)
//! ```

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Callee, Function, Loop, Module, Mutability, Op, Terminator, Value, Width};
use crate::opt::analysis::alias::object;
use crate::opt::analysis::effects::{Footprints, LocationSet};
use crate::opt::analysis::ranges::declared;
use crate::opt::edit::{ControlFlow, retain};
use crate::opt::{Context, Remarks, Scope};

pub const PASS: Scope = Scope::FunctionAndEffects(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, footprints, .. } = *context;
    let Some(flow) = ControlFlow::with_preheaders(function) else { return };
    let mut hoister = Hoister {
        module,
        footprints,
        remarks: &context.options.remarks,
        flow: &flow,
        homes: function.homes(flow.cfg.order()),
        written: footprints.written_in_loops(module, function, &flow.loops),
        tested: tested_values(function, &flow),
    };
    flow.loops.iter().for_each(|(id, _)| hoister.hoist(function, id));
}

struct Hoister<'a> {
    module: &'a Module,
    footprints: &'a Footprints,
    remarks: &'a Remarks,
    flow: &'a ControlFlow,
    homes: SecondaryMap<Value, Option<Block>>,
    written: SecondaryMap<Loop, LocationSet>,
    /// For each value, some blocks by whose ends it has been found not to be zero.
    tested: SecondaryMap<Value, Vec<Block>>,
}

/// How many latches of a loop, and how many tests of a value, are looked at.
const SAMPLE: usize = 4;

fn tested_values(function: &Function, flow: &ControlFlow) -> SecondaryMap<Value, Vec<Block>> {
    let mut tested = SecondaryMap::<Value, Vec<Block>>::new();
    let is_compare = |value| function.as_binary(value).is_some_and(|(op, ..)| op.compares());
    for &block in flow.cfg.order() {
        let checks =
            function[block].insts.iter().filter(|&&inst| matches!(function[inst].op, Op::Check(_)));
        for condition in checks.map(|&check| function[check].args[0]).filter(|&c| !is_compare(c)) {
            tested[condition].push(block);
        }
        if let Terminator::Branch(condition, [then, _]) = &function[block].terminator
            && !is_compare(*condition)
            && flow.cfg.predecessors(then.block).len() == 1
        {
            tested[*condition].push(then.block);
        }
    }
    tested
}

/// Where an instruction stands in its loop.
#[derive(Clone, Copy)]
struct Position {
    id: Loop,
    preheader: Block,
    /// It runs whenever the loop is entered, before any output or error.
    always_runs: bool,
}

impl Hoister<'_> {
    fn hoist(&mut self, function: &mut Function, id: Loop) {
        let ControlFlow { dominators, loops, .. } = self.flow;
        let data = &loops[id];
        let preheader = self.flow.preheader(data.header);
        let mut own_blocks = data.blocks.clone();
        own_blocks.retain(|&mut block| loops.innermost(block) == Some(id) && !function[block].cold);
        let is_call = |&inst: &Value| {
            matches!(function[inst].op, Op::Call(Callee::Function(_) | Callee::Indirect))
        };
        let has_calls = own_blocks.iter().any(|&block| function[block].insts.iter().any(is_call));

        let mut next_always_run = Some(data.header);
        for block in own_blocks {
            // In a loop with calls, a hoisted value needs a callee-saved register. There are too
            // few of those to spend on code that some iterations skip.
            if has_calls
                && !data
                    .latches
                    .iter()
                    .take(SAMPLE)
                    .any(|&latch| dominators.dominates(block, latch))
            {
                continue;
            }
            let mut position =
                Position { id, preheader, always_runs: next_always_run == Some(block) };
            retain(function, block, |function, inst| {
                let moves = self.can_move(function, inst, position);
                if moves {
                    function[preheader].insts.push(inst);
                    self.homes[inst] = Some(preheader);
                    if let Op::Check(_) = function[inst].op {
                        self.remarks.done(function[inst].span, "check moved out of its loop");
                        self.tested[function[inst].args[0]].push(preheader);
                    }
                } else if position.always_runs {
                    position.always_runs =
                        !self.footprints.of(self.module, function, inst).may_stop;
                }
                !moves
            });
            next_always_run = match &function[block].terminator {
                Terminator::Jump(edge) if position.always_runs => Some(edge.block),
                _ => None,
            };
        }
    }

    fn can_move(&self, function: &Function, inst: Value, position: Position) -> bool {
        let is_invariant =
            |value: Value| self.flow.loops.is_outside(position.id, self.homes[value]);
        let args = &function[inst].args;
        if matches!(function[inst].op, Op::Bind(_) | Op::Store(_))
            || !args.iter().all(|&arg| is_invariant(arg))
        {
            return false;
        }
        let written = self.written[position.id];
        match function[inst].op {
            Op::Binary(op) if op.divides() => {
                position.always_runs || self.is_nonzero(function, args[1], position)
            }
            Op::Binary(_) | Op::Row(_) => true,
            Op::Get(global) => !written.overlaps(LocationSet::global(global)),
            Op::Check(_) => position.always_runs,
            Op::Load(access) => {
                let is_field = access.width == Width::Word
                    && self.module[access.class].mutability != Mutability::Shared
                    && object(function, args[0]) == args[0];
                let is_safe = || is_field && self.is_nonzero(function, args[0], position);
                !written.overlaps(LocationSet::class(access.class))
                    && (position.always_runs || is_safe())
            }
            Op::Call(_) => {
                let footprint = self.footprints.of(self.module, function, inst);
                let is_unchanging =
                    footprint.writes.is_empty() && !written.overlaps(footprint.reads);
                position.always_runs
                    && is_unchanging
                    && !footprint.is_observable
                    && !footprint.allocates
            }
            _ => false,
        }
    }

    fn is_nonzero(&self, function: &Function, value: Value, position: Position) -> bool {
        let is_tested_before =
            |&block: &Block| self.flow.dominators.dominates(block, position.preheader);
        let tests = &self.tested[value];
        declared(self.module, function, value).truth() == Some(true)
            || tests.iter().take(SAMPLE).chain(tests.last()).any(is_tested_before)
    }
}
