//! Strength reduction. A value that is linear in a loop's counter, such as an element's address,
//! becomes a counter of its own. If the old counter then serves only to end the loop, the new
//! one does that too.
//!
//! ```text
//! loop(i):                                     loop(p):
//!     store (add a, (shl i, 2))[8], 0    =>        store p[8], 0
//!     j = add i, 1                                 q = add p, 4
//!     branch (lt j, n), loop(j), done              branch (ne q, end), loop(q), done
//! ```

mod exit;
mod gather;
mod plan;

use rustc_hash::FxHashMap;

use self::exit::ExitTest;
use self::plan::{Linear, Plan, Planner};
use crate::ir::{BinOp, Function, Module, Terminator, Value};
use crate::opt::analysis::effects::Footprints;
use crate::opt::analysis::induction::counters;
use crate::opt::analysis::ranges::Subject;
use crate::opt::edit::{Appender, ControlFlow, Emit, Replacements, code};
use crate::opt::{Context, Scope};

/// A loop with more instructions, or more counters, gains little for the time it would take.
const MAX_SIZE: usize = 400;
const MAX_COUNTERS: usize = 4;

pub const PASS: Scope = Scope::FunctionAndEffects(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, id, footprints, .. } = *context;
    let Some(flow) = ControlFlow::with_preheaders(function) else { return };
    gather::gather_addresses(function, &flow);
    let mut plans = plan_all(function, module, footprints, &flow);
    exit::keep_sound(&Subject { module, id, function, arguments: None }, &mut plans);

    let mut replacements = Replacements::default();
    for plan in plans.iter().filter(|plan| plan.pays || plan.exit.is_some()) {
        plan.apply(function, &mut replacements);
    }
    replacements.apply(function);
}

fn plan_all(
    function: &mut Function,
    module: &Module,
    footprints: &Footprints,
    flow: &ControlFlow,
) -> Vec<Plan> {
    let (homes, uses) = (&function.homes(flow.cfg.order()), &function.use_counts(flow.cfg.order()));
    let mut plans = Vec::new();
    for (id, data) in flow.loops.iter().filter(|(_, data)| data.is_innermost) {
        let insts = || data.blocks.iter().flat_map(|&block| code(function, block));
        if let &[latch] = &data.latches[..]
            && insts().count() <= MAX_SIZE
        {
            let allocates = insts().any(|inst| footprints.of(module, function, inst).allocates);
            let planner = Planner { flow, homes, uses, id, latch, allocates };
            let counters = counters(function, flow, id).into_iter().take(MAX_COUNTERS);
            plans.extend(counters.filter_map(|counter| planner.plan(function, counter)));
        }
    }
    plans
}

impl Plan {
    fn apply(&self, function: &mut Function, replacements: &mut Replacements) {
        let counter = self.counter;
        let mut before = Appender { function, block: self.preheader, span: None };
        let second = before.binary_with(BinOp::Add, counter.start, counter.step);
        let [firsts, seconds] = [counter.start, second].map(|at| self.evaluate(&mut before, at));
        for &Linear { value, step } in &self.reduced {
            let mut emit = Appender { function, block: self.preheader, span: None };
            let step = match step {
                Some(step) => emit.function.int(step),
                None => emit.binary(BinOp::Sub, seconds[&value], firsts[&value]),
            };
            let param = emit.function.add_param(self.header, emit.function[value].ty);
            (emit.block, emit.span) = (self.latch, emit.function[counter.next].span);
            let next = emit.binary(BinOp::Add, param, step);
            for (from, arg) in [(self.preheader, firsts[&value]), (self.latch, next)] {
                let edges = function[from].terminator.edges_mut().iter_mut();
                edges.filter(|edge| edge.block == self.header).for_each(|edge| edge.args.push(arg));
            }
            replacements.insert(value, param);
            if let Some(exit) = self.exit.filter(|exit| exit.replacement == value) {
                self.replace_test(function, exit, next);
            }
        }
    }

    /// Computes every linear value as it is when the counter is `at`.
    fn evaluate(&self, emit: &mut Appender, at: Value) -> FxHashMap<Value, Value> {
        let mut values = FxHashMap::from_iter([(self.counter.param, at)]);
        for &Linear { value: inst, .. } in &self.linear {
            let (op, left, right) =
                emit.function.as_binary(inst).expect("linear values are arithmetic");
            let [left, right] =
                [left, right].map(|operand| values.get(&operand).copied().unwrap_or(operand));
            values.insert(inst, emit.binary(op, left, right));
        }
        values
    }

    fn replace_test(&self, function: &mut Function, exit: ExitTest, next: Value) {
        let ExitTest { test, replacement, overshoot, .. } = exit;
        let mut emit = Appender { function, block: self.preheader, span: None };
        let stop = emit.binary_with(BinOp::Add, test.limit, overshoot + self.counter.step);
        let end = self.evaluate(&mut emit, stop)[&replacement];
        (emit.block, emit.span) = (self.latch, emit.function[self.latch].span);
        let new = emit.binary(if test.staying == 0 { BinOp::Ne } else { BinOp::Eq }, next, end);
        if let Terminator::Branch(condition, _) = &mut function[self.latch].terminator {
            *condition = new;
        }
    }
}
