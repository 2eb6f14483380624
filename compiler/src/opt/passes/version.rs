//! Tests before a loop what its checks would test in every round.
//!
//! If all those guards pass, the loop runs without the checks, and without the invariant loads
//! that had to wait for them. If one fails, an unchanged copy runs, so that any error still comes
//! at its time.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Access, BinOp, Block, Callee, Function, Loop, Module, Mutability, Op, Terminator, Type, Value,
    Width,
};
use crate::opt::analysis::alias::object;
use crate::opt::analysis::effects::Places;
use crate::opt::analysis::induction::{Counter, counters};
use crate::opt::analysis::ranges::declared;
use crate::opt::edit::{Appender, Duplicates, Emit, Shape, code, size};
use crate::opt::{Context, Scope};

/// The largest loop that is copied, and how much one function may grow.
const MAX_SIZE: usize = 100;
const FUNCTION_GROWTH: usize = 500;
/// A round must lose one in so many of its instructions.
const WORTHWHILE: usize = 12;

pub const PASS: Scope = Scope::FunctionAndEffects(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, footprints, .. } = *context;
    let Some(shape) = Shape::with_preheaders(function) else { return };
    let homes = function.homes(shape.cfg.order());
    let written = footprints.written_in_loops(module, function, &shape.loops);
    let mut loops: Vec<_> = shape.loops.iter().filter(|(_, data)| data.is_innermost).collect();
    loops.sort_by_key(|(_, data)| std::cmp::Reverse(data.depth));

    let (mut room, mut plans) = (FUNCTION_GROWTH, Vec::new());
    for (id, data) in loops {
        let total: usize = data.blocks.iter().map(|&block| size(function, block)).sum();
        let candidate =
            Candidate { module, shape: &shape, homes: &homes, id, written: written[id] };
        if total <= MAX_SIZE.min(room) && candidate.is_suitable(function) {
            let plan = Plan::new(function, candidate);
            if plan.steps.len() * WORTHWHILE >= total && !plan.steps.is_empty() {
                room -= total;
                plans.push(plan);
            }
        }
    }
    let mut duplicates = Duplicates::default();
    plans.iter().for_each(|plan| plan.apply(function, &mut duplicates));
    duplicates.repair(function);
}

/// A loop that may be worth copying.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    module: &'a Module,
    shape: &'a Shape,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    id: Loop,
    written: Places,
}

/// An instruction that leaves the loop.
enum Step {
    /// Arithmetic, or the read of a global.
    Compute,
    /// A load from the object, which is guarded against null.
    Field(Value),
    /// A load that is guarded by the bounds that its class declares.
    Element { base: Value, index: Value, offset: i32 },
    /// A check of an invariant condition.
    Check(Value),
    /// A check that a value which moves with the counter is below a limit. It is made for the
    /// first round and the last.
    Bounds { index: Value, limit: Value },
}

/// A counter that stays between its start and `limit + adjustment`.
#[derive(Clone, Copy)]
struct Sweep {
    counter: Counter,
    limit: Value,
    adjustment: i32,
}

struct Plan<'a> {
    candidate: Candidate<'a>,
    sweep: Option<Sweep>,
    steps: Vec<(Value, Step)>,
    /// What the steps make invariant.
    moved: FxHashSet<Value>,
    /// The values that are the counter, or its negation, plus something invariant, and whether
    /// they grow from round to round.
    moving: FxHashMap<Value, bool>,
}

impl Candidate<'_> {
    /// A call would dwarf what is saved.
    fn is_suitable(&self, function: &Function) -> bool {
        let data = &self.shape.loops[self.id];
        let ops =
            || data.blocks.iter().flat_map(|&b| code(function, b)).map(|inst| function[inst].op);
        !function[data.header].cold
            && ops().any(|op| matches!(op, Op::Check(_)))
            && !ops().any(|op| matches!(op, Op::Call(Callee::Function(_) | Callee::Indirect)))
    }

    fn is_outside(&self, value: Value) -> bool {
        self.shape.loops.is_outside(self.id, self.homes[value])
    }

    fn sweep(&self, function: &mut Function) -> Option<Sweep> {
        let &[latch] = &self.shape.loops[self.id].latches[..] else { return None };
        counters(function, self.shape, self.id).into_iter().find_map(|counter| {
            let test = counter.test(function, self.shape, self.id, latch)?;
            let adjustment = match test.op {
                BinOp::Lt => -counter.step.signum(),
                BinOp::Le => 0,
                _ => return None,
            };
            let fits = test.offset == counter.step && test.is_counter_left == (counter.step > 0);
            (fits && self.is_outside(test.limit)).then_some(Sweep {
                counter,
                limit: test.limit,
                adjustment,
            })
        })
    }
}

impl<'a> Plan<'a> {
    fn new(function: &mut Function, candidate: Candidate<'a>) -> Plan<'a> {
        let sweep = candidate.sweep(function);
        let moving =
            sweep.iter().map(|sweep| (sweep.counter.param, sweep.counter.step > 0)).collect();
        let mut plan =
            Plan { candidate, sweep, steps: Vec::new(), moved: FxHashSet::default(), moving };
        // A block behind a test of the counter may well be there to keep an index in bounds.
        let mut screened = FxHashSet::default();
        for &block in
            candidate.shape.loops[candidate.id].blocks.iter().filter(|&&b| !function[b].cold)
        {
            let parent = candidate.shape.dominators.parent(block);
            let is_arm = candidate.shape.cfg.predecessors(block).len() == 1;
            if parent.is_some_and(|parent| {
                screened.contains(&parent) || is_arm && plan.tests_counter(function, parent)
            }) {
                screened.insert(block);
            }
            for inst in code(function, block) {
                match plan.step(function, inst) {
                    Some(Step::Bounds { .. }) if screened.contains(&block) => {}
                    Some(step) => {
                        plan.moved.insert(inst);
                        plan.steps.push((inst, step));
                    }
                    None => plan
                        .moving
                        .extend(plan.direction(function, inst).map(|grows| (inst, grows))),
                }
            }
        }
        if !plan.steps.iter().any(|(_, step)| matches!(step, Step::Check(_) | Step::Bounds { .. }))
        {
            plan.steps.clear();
        }
        plan
    }

    /// Whether the branch that ends `block` compares a value that moves with the counter.
    fn tests_counter(&self, function: &Function, block: Block) -> bool {
        let test = function[block].terminator.operand().and_then(|it| function.as_binary(it));
        test.is_some_and(|(_, a, b)| self.moving.contains_key(&a) || self.moving.contains_key(&b))
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.candidate.is_outside(value) || self.moved.contains(&value)
    }

    fn direction(&self, function: &Function, inst: Value) -> Option<bool> {
        let (op, left, right) =
            function.as_binary(inst).filter(|_| function[inst].ty == Type::Int)?;
        match op {
            BinOp::Add | BinOp::Sub if self.is_invariant(right) => self.moving.get(&left).copied(),
            BinOp::Add | BinOp::Sub if self.is_invariant(left) => {
                Some(*self.moving.get(&right)? == (op == BinOp::Add))
            }
            _ => None,
        }
    }

    fn step(&self, function: &Function, inst: Value) -> Option<Step> {
        let args = &function[inst].args;
        let is_invariant = args.iter().all(|&arg| self.is_invariant(arg));
        let is_steady = |places| is_invariant && !self.candidate.written.overlaps(places);
        match function[inst].op {
            Op::Binary(op) if is_invariant && !op.divides() => Some(Step::Compute),
            Op::Get(global) if is_steady(Places::global(global)) => Some(Step::Compute),
            Op::Load(access) if is_steady(Places::class(access.class)) => {
                self.load(function, args[0], access)
            }
            Op::Check(_) if is_invariant => Some(Step::Check(args[0])),
            Op::Check(_) => {
                let (BinOp::LtU, index, limit) = function.as_binary(args[0])? else { return None };
                let is_length = self.is_invariant(limit)
                    && declared(self.candidate.module, function, limit).min >= 0;
                (is_length && self.moving.contains_key(&index))
                    .then_some(Step::Bounds { index, limit })
            }
            _ => None,
        }
    }

    fn load(&self, function: &Function, address: Value, access: Access) -> Option<Step> {
        let class = &self.candidate.module[access.class];
        let Some(extent) = class.extent else {
            let is_field = access.width == Width::Word && class.mutability != Mutability::Shared;
            return (is_field && object(function, address) == address)
                .then_some(Step::Field(address));
        };
        let (BinOp::Add, base, bytes) = function.as_binary(address)? else { return None };
        let (BinOp::Shl, index, shift) = function.as_binary(bytes)? else { return None };
        let distance = access.offset - extent.start;
        let is_plain = function.as_const(shift) == Some(2)
            && object(function, base) == base
            && distance % 4 == 0;
        is_plain.then_some(Step::Element { base, index, offset: distance / 4 })
    }

    fn apply(&self, function: &mut Function, duplicates: &mut Duplicates) {
        let data = &self.candidate.shape.loops[self.candidate.id];
        let preheader = self.candidate.shape.preheader(data.header);
        let copy = duplicates.copy(function, &data.blocks);
        let slow_header = copy.block(data.header);
        for &block in &data.blocks {
            let slow = &mut function[copy.block(block)];
            slow.cold = true;
            let edges = slow.terminator.edges_mut().iter_mut();
            edges
                .filter(|edge| edge.block == data.header)
                .for_each(|edge| edge.block = slow_header);
            function[block].insts.retain(|inst| !self.moved.contains(inst));
        }
        let enter = std::mem::take(&mut function[preheader].terminator);
        let fallback = function.add_block();
        (function[fallback].terminator, function[fallback].cold) = (enter.clone(), true);
        function[fallback].terminator.edges_mut()[0].block = slow_header;

        let mut guards =
            Guards { emit: Appender { function, block: preheader, span: None }, fallback };
        let has_bounds = self.steps.iter().any(|(_, step)| matches!(step, Step::Bounds { .. }));
        let ends = self.sweep.filter(|_| has_bounds).map(|sweep| guards.ends(sweep));
        for (inst, step) in &self.steps {
            guards.emit.span = guards.emit.function[*inst].span;
            self.guard(&mut guards, *inst, step, ends);
        }
        let last = guards.emit.block;
        function[last].terminator = enter;
    }

    fn guard(&self, guards: &mut Guards, inst: Value, step: &Step, ends: Option<[Value; 2]>) {
        match *step {
            Step::Compute => {}
            Step::Field(object) => guards.require(object),
            Step::Element { base, index, offset } => {
                let Op::Load(access) = guards.emit.function[inst].op else {
                    unreachable!("it is a load")
                };
                let extent =
                    self.candidate.module[access.class].extent.expect("its class has bounds");
                guards.require(base);
                let length = guards.emit.push(Op::Load(extent.length), Type::Int, &[base]);
                let index = guards.emit.binary_with(BinOp::Add, index, offset);
                guards.compare(BinOp::LtU, index, length);
            }
            Step::Check(condition) => return guards.require(condition),
            Step::Bounds { index, limit } => {
                let [first, last] = ends
                    .expect("an index moves with a counter")
                    .map(|at| self.at(&mut guards.emit, index, at));
                let (low, high) = if self.moving[&index] { (first, last) } else { (last, first) };
                guards.compare(BinOp::LtU, high, limit);
                return guards.compare(BinOp::LeU, low, high);
            }
        }
        let block = guards.emit.block;
        guards.emit.function[block].insts.push(inst);
    }

    /// Computes `value` as it is when the counter is `counter`.
    fn at(&self, emit: &mut Appender, value: Value, counter: Value) -> Value {
        if !self.moving.contains_key(&value) {
            return value;
        }
        let Some((op, left, right)) = emit.function.as_binary(value) else { return counter };
        let [left, right] = [left, right].map(|operand| self.at(emit, operand, counter));
        emit.binary(op, left, right)
    }
}

/// A chain of branches, each of which may lead to the unchanged loop.
struct Guards<'a> {
    emit: Appender<'a>,
    fallback: Block,
}

impl Guards<'_> {
    fn require(&mut self, condition: Value) {
        let next = self.emit.function.add_block();
        let data = &mut self.emit.function[std::mem::replace(&mut self.emit.block, next)];
        data.terminator = Terminator::Branch(condition, [next.into(), self.fallback.into()]);
        data.span = self.emit.span;
    }

    fn compare(&mut self, op: BinOp, left: Value, right: Value) {
        let condition = self.emit.binary(op, left, right);
        self.require(condition);
    }

    /// The counter's first value and its furthest, guarded so that it moves from one toward the
    /// other and cannot step past by wrapping.
    fn ends(&mut self, Sweep { counter, limit, adjustment }: Sweep) -> [Value; 2] {
        let last = self.emit.binary_with(BinOp::Add, limit, adjustment);
        let extreme = if counter.step > 0 { i32::MAX } else { i32::MIN };
        let mut ascending =
            [counter.start, last, self.emit.function.int(extreme.wrapping_sub(counter.step))];
        if counter.step < 0 {
            ascending.reverse();
        }
        self.compare(BinOp::Le, ascending[0], ascending[1]);
        self.compare(BinOp::Le, ascending[1], ascending[2]);
        [counter.start, last]
    }
}
