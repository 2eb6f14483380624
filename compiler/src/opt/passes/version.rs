//! Loop versioning: tests before a loop what its checks would test in every iteration.
//!
//! If all those guards pass, the loop runs without the checks, and the invariant loads that had to
//! wait for the checks move out of it too. If one fails, an unchanged copy runs, so that any error
//! still happens at the same point.
//!
//! ```text
//! loop(i):                                        branch (ltu (sub n, 1), length), loop, copy
//!     check (ltu i, length)             =>    loop(i):
//!     branch (lt (add i, 1), n), ...              branch (lt (add i, 1), n), ...
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Access, BinOp, Block, Callee, Function, Loop, Module, Mutability, Op, Type, Value, Width,
};
use crate::opt::analysis::alias::object;
use crate::opt::analysis::effects::LocationSet;
use crate::opt::analysis::induction::{Counter, counters, edge_condition};
use crate::opt::edit::{Appender, ControlFlow, Duplicates, Emit, Guards, code, total_size};
use crate::opt::{Context, Scope};

/// The largest loop that is copied, and how much one function may grow.
const MAX_SIZE: usize = 100;
const FUNCTION_GROWTH: usize = 500;
/// An iteration must lose one in so many of its instructions.
const WORTHWHILE: usize = 16;

pub const PASS: Scope = Scope::FunctionAndEffects(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, footprints, .. } = *context;
    let Some(flow) = ControlFlow::with_preheaders(function) else { return };
    let homes = function.homes(flow.cfg.order());
    let written = footprints.written_in_loops(module, function, &flow.loops);
    let mut loops: Vec<_> = flow.loops.iter().filter(|(_, data)| data.is_innermost).collect();
    loops.sort_by_key(|(_, data)| std::cmp::Reverse(data.depth));

    let (mut room, mut plans) = (FUNCTION_GROWTH, Vec::new());
    for (id, data) in loops {
        let total = total_size(function, &data.blocks);
        let candidate = Candidate { module, flow: &flow, homes: &homes, id, written: written[id] };
        if total <= MAX_SIZE.min(room) && candidate.is_suitable(function) {
            let plan = Plan::new(function, candidate);
            if plan.steps.len() * WORTHWHILE >= total && !plan.steps.is_empty() {
                room -= total;
                context.remark_on_loop(function, data, "checks tested once, before the loop");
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
    flow: &'a ControlFlow,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    id: Loop,
    written: LocationSet,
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
    /// first iteration and the last.
    Bounds { index: Value, limit: Value, window: Window },
}

/// A counter that stays between its start and `limit + adjustment`.
#[derive(Clone, Copy)]
struct CounterRange {
    counter: Counter,
    limit: Value,
    adjustment: i32,
}

/// The iterations in which a block runs, as far as the tests of the counter before it say. Such a
/// test is often there to keep an index in bounds, as in `if i > 0: a[i - 1]`.
#[derive(Clone, Copy, Default)]
struct Window {
    /// The counter in the first and the last of them, as an invariant plus a constant. `None`
    /// stands for the loop's own end.
    ends: [Option<(Value, i32)>; 2],
    /// Whether the counter is tested in some further way.
    is_unclear: bool,
}

struct Plan<'a> {
    candidate: Candidate<'a>,
    counter_range: Option<CounterRange>,
    steps: Vec<(Value, Step)>,
    /// What the steps make invariant.
    moved: FxHashSet<Value>,
    /// The values that are the counter, or its negation, plus something invariant, and whether
    /// they grow from iteration to iteration.
    moving: FxHashMap<Value, bool>,
}

impl Candidate<'_> {
    /// A call would dwarf what is saved.
    fn is_suitable(&self, function: &Function) -> bool {
        let data = &self.flow.loops[self.id];
        let ops =
            || data.blocks.iter().flat_map(|&b| code(function, b)).map(|inst| function[inst].op);
        !function[data.header].cold
            && ops().any(|op| matches!(op, Op::Check(_)))
            && !ops().any(|op| matches!(op, Op::Call(Callee::Function(_) | Callee::Indirect)))
    }

    fn is_outside(&self, value: Value) -> bool {
        self.flow.loops.is_outside(self.id, self.homes[value])
    }

    fn counter_range(&self, function: &mut Function) -> Option<CounterRange> {
        let &[latch] = &self.flow.loops[self.id].latches[..] else { return None };
        counters(function, self.flow, self.id).into_iter().find_map(|counter| {
            let test = counter.test(function, self.flow, self.id, latch)?;
            let adjustment = match test.op {
                BinOp::Lt => -counter.step.signum(),
                BinOp::Le => 0,
                _ => return None,
            };
            let fits = test.offset == counter.step && test.is_counter_left == (counter.step > 0);
            (fits && self.is_outside(test.limit)).then_some(CounterRange {
                counter,
                limit: test.limit,
                adjustment,
            })
        })
    }
}

impl<'a> Plan<'a> {
    fn new(function: &mut Function, candidate: Candidate<'a>) -> Plan<'a> {
        let counter_range = candidate.counter_range(function);
        let moving = counter_range
            .iter()
            .map(|counter_range| (counter_range.counter.param, counter_range.counter.step > 0))
            .collect();
        let mut plan = Plan {
            candidate,
            counter_range,
            steps: Vec::new(),
            moved: FxHashSet::default(),
            moving,
        };
        let ControlFlow { cfg, dominators, loops } = candidate.flow;
        let mut windows = FxHashMap::<Block, Window>::default();
        for &block in &loops[candidate.id].blocks {
            if function[block].cold {
                continue;
            }
            let parent = dominators.parent(block).filter(|parent| windows.contains_key(parent));
            let mut window = parent.map(|parent| windows[&parent]).unwrap_or_default();
            if let Some(parent) = parent.filter(|_| cfg.predecessors(block).len() == 1) {
                let index = usize::from(function[parent].terminator.edges()[0].block != block);
                if let Some(test) = edge_condition(function, parent, index) {
                    plan.narrow(&mut window, test);
                }
            }
            windows.insert(block, window);
            for inst in code(function, block) {
                if let Some(step) = plan.step(function, inst, window) {
                    plan.moved.insert(inst);
                    plan.steps.push((inst, step));
                } else if let Some(grows) = plan.direction(function, inst) {
                    plan.moving.insert(inst, grows);
                }
            }
        }
        if !plan.steps.iter().any(|(_, step)| matches!(step, Step::Check(_) | Step::Bounds { .. }))
        {
            plan.steps.clear();
        }
        plan
    }

    /// Narrows `window` to the iterations in which a comparison holds.
    fn narrow(&self, window: &mut Window, test: (BinOp, Value, Value)) {
        let (Some(CounterRange { counter, .. }), (op, left, right)) = (self.counter_range, test)
        else {
            return;
        };
        let is_counter_left = self.moving.contains_key(&left);
        let (own, bound) = if is_counter_left { (left, right) } else { (right, left) };
        if !self.moving.contains_key(&own) {
            return;
        }
        // Other sums of the counter could wrap.
        let offset = [(counter.param, 0), (counter.next, counter.step)].into_iter();
        let offset = offset.filter(|_| self.is_invariant(bound)).find(|&(value, _)| value == own);
        match (op, offset) {
            (BinOp::Lt | BinOp::Le, Some((_, offset))) => {
                let inward = i32::from(op == BinOp::Lt) * if is_counter_left { -1 } else { 1 };
                let end = usize::from(is_counter_left == (counter.step > 0));
                window.ends[end] = Some((bound, inward.wrapping_sub(offset)));
            }
            (BinOp::Ne, Some((_, 0))) if bound == counter.start => {
                window.ends[0] = Some((bound, counter.step));
            }
            _ => window.is_unclear = true,
        }
    }

    /// The iterations for which a check of `index` is to be guarded, if it can be. A guard that
    /// fails costs little, but one that always fails loses all the others.
    fn window_for(&self, index: Value, window: Window) -> Option<Window> {
        let counter = self.counter_range.filter(|_| self.moving.contains_key(&index))?.counter;
        if index != counter.param {
            return (!window.is_unclear).then_some(window);
        }
        // The counter itself is seldom negative, so a lower bound is not what keeps it in range.
        let mut ends = window.ends;
        ends[usize::from(counter.step < 0)] = None;
        Some(Window { ends, ..window })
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

    fn step(&self, function: &Function, inst: Value, window: Window) -> Option<Step> {
        let args = &function[inst].args;
        let is_invariant = args.iter().all(|&arg| self.is_invariant(arg));
        let is_unchanging = |places| is_invariant && !self.candidate.written.overlaps(places);
        match function[inst].op {
            Op::Binary(op) if is_invariant && !op.divides() => Some(Step::Compute),
            Op::Get(global) if is_unchanging(LocationSet::global(global)) => Some(Step::Compute),
            Op::Load(access) if is_unchanging(LocationSet::class(access.class)) => {
                self.load(function, args[0], access)
            }
            Op::Check(_) if is_invariant => Some(Step::Check(args[0])),
            Op::Check(_) => {
                let (BinOp::LtU, index, limit) = function.as_binary(args[0])? else { return None };
                let window = self.window_for(index, window)?;
                self.is_invariant(limit).then_some(Step::Bounds { index, limit, window })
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
        let Candidate { flow, id, .. } = self.candidate;
        let mut guards = Guards::new(function, flow, id, duplicates);
        for &block in &flow.loops[id].blocks {
            guards.emit.function[block].insts.retain(|inst| !self.moved.contains(inst));
        }
        let has_bounds = self.steps.iter().any(|(_, step)| matches!(step, Step::Bounds { .. }));
        let ends = self
            .counter_range
            .filter(|_| has_bounds)
            .map(|counter_range| counter_range.ends(&mut guards));
        for (inst, step) in &self.steps {
            guards.emit.span = guards.emit.function[*inst].span;
            self.guard(&mut guards, *inst, step, ends);
        }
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
            Step::Bounds { index, limit, window } => {
                let ends = ends.expect("an index moves with a counter");
                let [first, last] = [0, 1].map(|end| {
                    let at = window.ends[end].map_or(ends[end], |(bound, offset)| {
                        guards.emit.binary_with(BinOp::Add, bound, offset)
                    });
                    self.at(&mut guards.emit, index, at)
                });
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

impl CounterRange {
    /// The counter's first value and its furthest, guarded so that it moves from one toward the
    /// other and cannot step past by wrapping.
    fn ends(self, guards: &mut Guards) -> [Value; 2] {
        let CounterRange { counter, limit, adjustment } = self;
        let last = guards.emit.binary_with(BinOp::Add, limit, adjustment);
        let extreme = if counter.step > 0 { i32::MAX } else { i32::MIN };
        let mut ascending =
            [counter.start, last, guards.emit.function.int(extreme.wrapping_sub(counter.step))];
        if counter.step < 0 {
            ascending.reverse();
        }
        guards.compare(BinOp::Le, ascending[0], ascending[1]);
        guards.compare(BinOp::Le, ascending[1], ascending[2]);
        [counter.start, last]
    }
}
