//! Moves what is the same in every round of a loop to before the loop.
//!
//! A check moves only if it is sure to be the first thing in the loop that anyone could notice.
//! A load or a division moves if it is as sure to run, or if running it early cannot fault.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Callee, Function, Loop, Module, Mutability, Op, Terminator, Value, Width};
use crate::opt::analysis::alias::object;
use crate::opt::analysis::effects::{Footprints, Places};
use crate::opt::analysis::ranges::declared;
use crate::opt::edit::{Shape, retain};
use crate::opt::{Context, Remarks, Scope};

pub const PASS: Scope = Scope::FunctionAndEffects(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, footprints, .. } = *context;
    let Some(shape) = Shape::with_preheaders(function) else { return };
    let mut hoister = Hoister {
        module,
        footprints,
        remarks: &context.options.remarks,
        shape: &shape,
        homes: function.homes(shape.cfg.order()),
        written: footprints.written_in_loops(module, function, &shape.loops),
        tested: tested_values(function, &shape),
    };
    shape.loops.iter().for_each(|(id, _)| hoister.hoist(function, id));
}

struct Hoister<'a> {
    module: &'a Module,
    footprints: &'a Footprints,
    remarks: &'a Remarks,
    shape: &'a Shape,
    homes: SecondaryMap<Value, Option<Block>>,
    written: SecondaryMap<Loop, Places>,
    /// For each value, some blocks by whose ends it has been found not to be zero.
    tested: SecondaryMap<Value, Vec<Block>>,
}

/// How many latches of a loop, and how many tests of a value, are looked at.
const SAMPLE: usize = 4;

fn tested_values(function: &Function, shape: &Shape) -> SecondaryMap<Value, Vec<Block>> {
    let mut tested = SecondaryMap::<Value, Vec<Block>>::new();
    let is_compare = |value| function.as_binary(value).is_some_and(|(op, ..)| op.compares());
    for &block in shape.cfg.order() {
        let checks =
            function[block].insts.iter().filter(|&&inst| matches!(function[inst].op, Op::Check(_)));
        for condition in checks.map(|&check| function[check].args[0]).filter(|&c| !is_compare(c)) {
            tested[condition].push(block);
        }
        if let Terminator::Branch(condition, [then, _]) = &function[block].terminator
            && !is_compare(*condition)
            && shape.cfg.predecessors(then.block).len() == 1
        {
            tested[*condition].push(then.block);
        }
    }
    tested
}

/// Where an instruction stands in its loop.
#[derive(Clone, Copy)]
struct Standing {
    id: Loop,
    preheader: Block,
    /// It runs whenever the loop is entered, with nothing noticeable before it.
    is_certain: bool,
}

impl Hoister<'_> {
    fn hoist(&mut self, function: &mut Function, id: Loop) {
        let Shape { dominators, loops, .. } = self.shape;
        let data = &loops[id];
        let preheader = self.shape.preheader(data.header);
        let mut own_blocks = data.blocks.clone();
        own_blocks.retain(|&mut block| loops.innermost(block) == Some(id) && !function[block].cold);
        let is_call = |&inst: &Value| {
            matches!(function[inst].op, Op::Call(Callee::Function(_) | Callee::Indirect))
        };
        let has_calls = own_blocks.iter().any(|&block| function[block].insts.iter().any(is_call));

        let mut next_certain = Some(data.header);
        for block in own_blocks {
            // Registers that survive calls are too few to spend on code that may be skipped.
            if has_calls
                && !data
                    .latches
                    .iter()
                    .take(SAMPLE)
                    .any(|&latch| dominators.dominates(block, latch))
            {
                continue;
            }
            let mut standing = Standing { id, preheader, is_certain: next_certain == Some(block) };
            retain(function, block, |function, inst| {
                let moves = self.can_move(function, inst, standing);
                if moves {
                    function[preheader].insts.push(inst);
                    self.homes[inst] = Some(preheader);
                    if let Op::Check(_) = function[inst].op {
                        self.remarks.done(function[inst].span, "check moved out of its loop");
                        self.tested[function[inst].args[0]].push(preheader);
                    }
                } else if standing.is_certain {
                    standing.is_certain = !self.footprints.of(self.module, function, inst).may_stop;
                }
                !moves
            });
            next_certain = match &function[block].terminator {
                Terminator::Jump(edge) if standing.is_certain => Some(edge.block),
                _ => None,
            };
        }
    }

    fn can_move(&self, function: &Function, inst: Value, standing: Standing) -> bool {
        let is_invariant =
            |value: Value| self.shape.loops.is_outside(standing.id, self.homes[value]);
        let args = &function[inst].args;
        if matches!(function[inst].op, Op::Bind(_) | Op::Store(_))
            || !args.iter().all(|&arg| is_invariant(arg))
        {
            return false;
        }
        let written = self.written[standing.id];
        match function[inst].op {
            Op::Binary(op) if op.divides() => {
                standing.is_certain || self.is_nonzero(function, args[1], standing)
            }
            Op::Binary(_) | Op::Row(_) => true,
            Op::Get(global) => !written.overlaps(Places::global(global)),
            Op::Check(_) => standing.is_certain,
            Op::Load(access) => {
                let is_field = access.width == Width::Word
                    && self.module[access.class].mutability != Mutability::Shared
                    && object(function, args[0]) == args[0];
                let is_safe = || is_field && self.is_nonzero(function, args[0], standing);
                !written.overlaps(Places::class(access.class)) && (standing.is_certain || is_safe())
            }
            Op::Call(_) => {
                let footprint = self.footprints.of(self.module, function, inst);
                let is_steady = footprint.writes.is_empty() && !written.overlaps(footprint.reads);
                standing.is_certain && is_steady && !footprint.is_observable && !footprint.allocates
            }
            _ => false,
        }
    }

    fn is_nonzero(&self, function: &Function, value: Value, standing: Standing) -> bool {
        let is_tested_before =
            |&block: &Block| self.shape.dominators.dominates(block, standing.preheader);
        let tests = &self.tested[value];
        declared(self.module, function, value).truth() == Some(true)
            || tests.iter().take(SAMPLE).chain(tests.last()).any(is_tested_before)
    }
}
