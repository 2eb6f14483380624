//! Strength reduction. A value that is linear in a loop's counter, such as an element's address,
//! becomes a counter of its own. If the old counter then serves only to end the loop, the new
//! one does that too.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{BinOp, Block, FuncId, Function, Loop, Module, Terminator, Type, Value};
use crate::opt::Options;
use crate::opt::analysis::alias::object;
use crate::opt::analysis::effects::Footprints;
use crate::opt::analysis::induction::{Counter, Test, counters};
use crate::opt::analysis::ranges::{Facts, Observer, Subject, analyse};
use crate::opt::edit::{Appender, Emit, Replacements, Shape, code};

/// Each new counter takes a register.
const MAX_NEW_COUNTERS: usize = 6;
/// A loop with more instructions, or more counters, gains little for the time it would take.
const MAX_SIZE: usize = 400;
const MAX_COUNTERS: usize = 4;

pub fn run(module: &mut Module, _: &Options) {
    let footprints = Footprints::new(module);
    for id in module.functions.keys() {
        let mut function = module[id].take();
        let found = Shape::with_preheaders(&mut function).map(|shape| {
            let plans = plan_all(&mut function, module, &footprints, &shape);
            (shape, plans)
        });
        module[id] = function;
        let Some((shape, mut plans)) = found else { continue };
        check_tests(module, id, &shape, &mut plans);
        let mut replacements = Replacements::default();
        for plan in plans.iter().filter(|plan| plan.saved > 0 || plan.test.is_some()) {
            plan.apply(&mut module[id], &mut replacements);
        }
        replacements.apply(&mut module[id]);
    }
}

/// What to do about one counter.
struct Plan {
    counter: Counter,
    preheader: Block,
    header: Block,
    latch: Block,
    /// The linear instructions in order, with what each grows by if that is a constant.
    linear: Vec<(Value, Option<i32>)>,
    /// Those that become counters.
    reduced: Vec<Value>,
    /// How many instructions a round saves.
    saved: isize,
    /// The test at the latch, and the reduced value and its step to make it on.
    test: Option<(Test, Value, i32)>,
}

fn plan_all(function: &mut Function, module: &Module, footprints: &Footprints, shape: &Shape) -> Vec<Plan> {
    let planner = Planner { shape, homes: function.homes(shape.cfg.order()), uses: function.use_counts(shape.cfg.order()) };
    let mut plans = Vec::new();
    for (id, data) in shape.loops.iter().filter(|(_, data)| data.is_innermost) {
        let insts = || data.blocks.iter().flat_map(|&block| code(function, block));
        let &[latch] = &data.latches[..] else { continue };
        if insts().count() > MAX_SIZE {
            continue;
        }
        let collects = insts().any(|inst| footprints.of(module, function, inst).allocates);
        for counter in counters(function, shape, id).into_iter().take(MAX_COUNTERS) {
            plans.extend(planner.plan(function, id, latch, counter, collects));
        }
    }
    plans
}

struct Planner<'a> {
    shape: &'a Shape,
    homes: SecondaryMap<Value, Option<Block>>,
    uses: SecondaryMap<Value, u32>,
}

impl Planner<'_> {
    fn is_invariant(&self, id: Loop, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.shape.loops.contains(id, home))
    }

    /// The instructions of every round that are linear in `counter`.
    fn linear(&self, function: &Function, id: Loop, latch: Block, counter: Counter, collects: bool) -> Vec<(Value, Option<i32>)> {
        let mut steps = FxHashMap::from_iter([(counter.param, Some(counter.step))]);
        let mut linear = Vec::new();
        let blocks = self.shape.loops[id].blocks.iter().filter(|&&b| self.shape.dominators.dominates(b, latch));
        for inst in blocks.flat_map(|&block| code(function, block)) {
            let Some((op, left, right)) = function.as_binary(inst) else { continue };
            // Between rounds a moving address may be outside its object, where the collector
            // would not see it.
            if collects && function[left].ty == Type::Ref && !function[object(function, left)].op.floats() {
                continue;
            }
            let step_of = |value| steps.get(&value).copied().or(self.is_invariant(id, value).then_some(Some(0)));
            let (Some(a), Some(b)) = (step_of(left), step_of(right)) else { continue };
            let (moves_left, moves_right) = (steps.contains_key(&left), steps.contains_key(&right));
            let step = match op {
                BinOp::Add | BinOp::Sub if moves_left || moves_right => a.zip(b),
                BinOp::Mul | BinOp::Shl if moves_left && !moves_right => a.zip(function.as_const(right)),
                BinOp::Mul if moves_right && !moves_left => b.zip(function.as_const(left)),
                _ => continue,
            };
            let step = step.map(|(a, b)| op.evaluate(a, b));
            steps.insert(inst, step);
            linear.push((inst, step));
        }
        linear
    }

    fn plan(&self, function: &mut Function, id: Loop, latch: Block, counter: Counter, collects: bool) -> Option<Plan> {
        let linear = self.linear(function, id, latch, counter, collects);
        let test = counter.test(function, self.shape, id, latch).filter(|test| self.is_invariant(id, test.limit));
        let mut inner_uses = FxHashMap::<Value, u32>::default();
        for &arg in linear.iter().flat_map(|&(inst, _)| &function[inst].args) {
            *inner_uses.entry(arg).or_default() += 1;
        }
        let outer_uses = |value: Value| self.uses[value] - inner_uses.get(&value).unwrap_or(&0);
        let is_plain = |value| function.as_offset(value).is_some_and(|(base, _)| base == counter.param);
        let (plain, derived): (Vec<_>, Vec<_>) = linear.iter().partition(|&&(inst, _)| is_plain(inst));
        let needed: Vec<(Value, Option<i32>)> = derived.iter().copied().filter(|&(inst, _)| outer_uses(inst) > 0).collect();
        if needed.is_empty() || needed.len() > MAX_NEW_COUNTERS {
            return None;
        }

        // One use passes the counter on, and one tests it.
        let counter_uses: u32 = plain.iter().map(|&(inst, _)| outer_uses(inst)).chain([outer_uses(counter.param)]).sum();
        let stand_in = needed.iter().find_map(|&(inst, step)| Some((inst, step.filter(|&step| step != 0)?)));
        let test = test.filter(|_| counter_uses == 2).zip(stand_in).map(|(test, (inst, step))| (test, inst, step));
        let header = self.shape.loops[id].header;
        let saved = derived.len() as isize - needed.len() as isize;
        let reduced = needed.into_iter().map(|(inst, _)| inst).collect();
        Some(Plan { counter, preheader: self.shape.preheader(header), header, latch, linear, reduced, saved, test })
    }
}

/// What a counter that goes in ones must have reached, relative to the limit, when `test` fails.
fn overshoot(counter: Counter, test: Test) -> Option<i32> {
    let is_towards_limit = counter.step == if test.is_counter_left { 1 } else { -1 };
    let beyond = match test.op {
        BinOp::Lt => 0,
        BinOp::Le => counter.step,
        _ => return None,
    };
    (is_towards_limit && [0, counter.step].contains(&test.offset)).then(|| beyond - test.offset)
}

/// Keeps the tests for which equality means the same: the counter starts on the near side of the
/// limit, and the new counter cannot go round in between.
fn check_tests(module: &Module, id: FuncId, shape: &Shape, plans: &mut [Plan]) {
    struct Checker<'a> {
        plans: &'a mut [Plan],
        unchecked: FxHashMap<Block, (usize, (Test, Value, i32))>,
    }
    impl Observer for Checker<'_> {
        fn end(&mut self, facts: &Facts, block: Block) {
            let Some((index, (test, value, step))) = self.unchecked.remove(&block) else { return };
            let counter = self.plans[index].counter;
            let (low, high) = if counter.step > 0 { (counter.start, test.limit) } else { (test.limit, counter.start) };
            let (min, max) = facts.fresh_range(low).union(facts.fresh_range(high)).wide();
            let Some(overshoot) = overshoot(counter, test) else { return };
            let last = i64::from(overshoot * counter.step);
            let is_short = (max - min + last) * i64::from(step).abs() < 1 << 32 && i64::from(i32::MIN) < min && max < i32::MAX.into();
            if is_short && facts.proves(low, -last, high) {
                self.plans[index].test = Some((test, value, step));
            }
        }
    }
    let tests = plans.iter_mut().enumerate().filter_map(|(index, plan)| Some((plan.preheader, (index, plan.test.take()?))));
    let unchecked: FxHashMap<_, _> = tests.collect();
    if !unchecked.is_empty() {
        analyse(&Subject { module, id, cfg: &shape.cfg, arguments: None }, &mut Checker { plans, unchecked });
    }
}

impl Plan {
    fn apply(&self, function: &mut Function, replacements: &mut Replacements) {
        let counter = self.counter;
        let mut before = Appender { function, block: self.preheader, span: None };
        let second = before.binary_with(BinOp::Add, counter.start, counter.step);
        let [firsts, seconds] = [counter.start, second].map(|at| self.evaluate(&mut before, at));
        for &(value, step) in self.linear.iter().filter(|(value, _)| self.reduced.contains(value)) {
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
            if let Some((test, ..)) = self.test.filter(|test| test.1 == value) {
                self.replace_test(function, test, value, next);
            }
        }
    }

    /// Computes every linear value as it is when the counter is `at`.
    fn evaluate(&self, emit: &mut Appender, at: Value) -> FxHashMap<Value, Value> {
        let mut values = FxHashMap::from_iter([(self.counter.param, at)]);
        for &(inst, _) in &self.linear {
            let (op, left, right) = emit.function.as_binary(inst).expect("linear values are arithmetic");
            let [left, right] = [left, right].map(|operand| values.get(&operand).copied().unwrap_or(operand));
            values.insert(inst, emit.binary(op, left, right));
        }
        values
    }

    fn replace_test(&self, function: &mut Function, test: Test, value: Value, next: Value) {
        let mut emit = Appender { function, block: self.preheader, span: None };
        let past = overshoot(self.counter, test).expect("the test has been checked") + self.counter.step;
        let stop = emit.binary_with(BinOp::Add, test.limit, past);
        let end = self.evaluate(&mut emit, stop)[&value];
        (emit.block, emit.span) = (self.latch, emit.function[self.latch].span);
        let new = emit.binary(if test.staying == 0 { BinOp::Ne } else { BinOp::Eq }, next, end);
        if let Terminator::Branch(condition, _) = &mut function[self.latch].terminator {
            *condition = new;
        }
    }
}
