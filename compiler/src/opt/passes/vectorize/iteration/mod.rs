//! Follows one iteration of a loop, and describes it as what a lane computes.
//!
//! What is the same in every iteration moves to the guards.

mod joins;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use rvkit_isa::semantics::{Binary, Domain};

use super::guards::{Comparison, Guards};
use super::{Refusal, SCATTERED};
use crate::ir::{
    Access, BinOp, Block, ClassId, Edge, Function, Loop, Module, Mutability, Op, Range, Terminator,
    Type, Value, Width,
};
use crate::opt::analysis::induction::{counters, edge_between};
use crate::opt::edit::{ControlFlow, code};
use crate::opt::vector::{Affine, ELEMENT_BYTES, Expr, Lanes, Node, Reduction, is_element};

const DATA_DEPENDENT: Refusal = "whether it goes on depends on the data";
const CONDITIONAL: Refusal = "it accesses an element on some paths only";

/// What a loop does in an iteration.
pub struct Iteration {
    pub preheader: Block,
    pub blocks: Vec<Block>,
    /// 1 if the addresses rise, and -1 if they fall.
    pub direction: i32,
    pub guards: Guards,
    /// The test at the end of the iteration.
    pub stays: Comparison,
    pub lanes: Lanes,
    /// The vector loop's block, which has a parameter for each of `moving`.
    pub strip: Block,
    /// The addresses and numbers that change by a step, each with its value in a strip's lane 0.
    pub moving: IndexMap<Affine, Value>,
    /// All accesses to memory that can change, by address.
    pub places: IndexMap<Affine, AddressUse>,
    /// What each store address holds when the iteration ends.
    pub stores: Vec<(Value, Node)>,
    /// For each of the loop's parameters.
    pub updates: Vec<Update>,
}

/// How an iteration uses an address.
#[derive(Clone, Copy)]
pub struct AddressUse {
    pub class: ClassId,
    /// Times, in instructions from the start of the iteration.
    pub last_load: Option<usize>,
    pub first_store: Option<usize>,
}

/// How a parameter of the loop changes.
#[derive(Clone, Copy)]
pub enum Update {
    Step(i32),
    Reduce(Reduction),
}

/// For each moving address that every path has touched, what it holds.
type Memory = IndexMap<Value, Node>;

struct Walk<'a> {
    function: &'a mut Function,
    module: &'a Module,
    flow: &'a ControlFlow,
    id: Loop,
    direction: i32,
    guards: Guards,
    guarded: Vec<Comparison>,
    lanes: Lanes,
    strip: Block,
    moving: IndexMap<Affine, Value>,
    places: IndexMap<Affine, AddressUse>,
    /// The loop's own values. Those that are no sum have lanes, which arithmetic gets on demand.
    sums: FxHashMap<Value, Option<Affine>>,
    nodes: FxHashMap<Value, Node>,
    memories: FxHashMap<Block, Memory>,
    time: usize,
}

impl Iteration {
    /// Refuses a loop that is not a map or a reduction whose addresses move in `direction`.
    pub fn describe(
        function: &mut Function,
        module: &Module,
        flow: &ControlFlow,
        id: Loop,
        direction: i32,
    ) -> Result<Iteration, Refusal> {
        let data = &flow.loops[id];
        let (header, latch, preheader) =
            (data.header, data.latches[0], flow.preheader(data.header));
        let entering = edge_between(function, preheader, header).clone();
        let returning = edge_between(function, latch, header).clone();
        let params = function[header].params.clone();
        let mut steps: FxHashMap<Value, i32> = counters(function, flow, id)
            .iter()
            .map(|counter| (counter.param, counter.step))
            .collect();
        for ((&param, &start), &next) in params.iter().zip(&entering.args).zip(&returning.args) {
            steps.extend((next == param || next == start).then_some((param, 0)));
            record_range(function, param, [start, next]);
        }

        let guards = Guards::new(function, entering.clone(), function[latch].span);
        let strip = function.add_block();
        let (guarded, lanes, moving, places, sums, nodes, memories) = Default::default();
        let mut walk = Walk {
            function,
            module,
            flow,
            id,
            direction,
            guards,
            guarded,
            lanes,
            strip,
            moving,
            places,
            sums,
            nodes,
            memories,
            time: 0,
        };
        for (&param, &start) in params.iter().zip(&entering.args) {
            let sum =
                steps.get(&param).map(|&step| Affine::of(walk.function, start).moving_by(step));
            walk.sums.insert(param, sum);
            if !steps.contains_key(&param) {
                walk.nodes.insert(param, walk.lanes.node(Expr::Carried(param)));
            }
        }
        for &block in &data.blocks {
            walk.block(block)?;
        }
        let stays = walk.exit_test(latch).flatten().ok_or(DATA_DEPENDENT)?;

        let update = |(param, &next): (&Value, &Value)| match steps.get(param) {
            Some(&step) => Some(Update::Step(step)),
            None => {
                let next = walk.node(next)?;
                let is_number = walk.function[*param].ty == Type::Int;
                Reduction::find(&mut walk.lanes, walk.nodes[param], next)
                    .filter(|_| is_number)
                    .map(Update::Reduce)
            }
        };
        let updates = params.iter().zip(&returning.args).map(update).collect::<Option<_>>();
        let updates = updates.ok_or("a variable passes between iterations, and is no reduction")?;
        // A lane touches what any path touches, which is safe only if every path does.
        let memory = &walk.memories[&latch];
        let mut stores = Vec::new();
        for (address, place) in walk.places.iter().filter(|(address, _)| address.step != 0) {
            let pointer = walk.moving[address];
            let &held = memory.get(&pointer).ok_or(CONDITIONAL)?;
            stores.extend(place.first_store.map(|_| (pointer, held)));
        }
        let Walk { guards, lanes, moving, places, .. } = walk;
        let blocks = data.blocks.to_vec();
        Ok(Iteration {
            preheader,
            blocks,
            direction,
            guards,
            stays,
            lanes,
            strip,
            moving,
            places,
            stores,
            updates,
        })
    }
}

/// Rotation made the loop's parameters, so nothing has given them ranges yet.
fn record_range(function: &mut Function, param: Value, arguments: [Value; 2]) {
    let range = |value| {
        let constant = function.as_const(value).map(Range::exactly);
        constant.or_else(|| function.param_ranges.get(&value).copied())
    };
    if let [Some(first), Some(later)] = arguments.map(range) {
        function.param_ranges.entry(param).or_insert(first.union(later));
    }
}

impl Walk<'_> {
    fn block(&mut self, block: Block) -> Result<(), Refusal> {
        let data = &self.flow.loops[self.id];
        let mut memory = if block == data.header {
            Memory::new()
        } else {
            self.join(block).ok_or(CONDITIONAL)?
        };
        let always_runs = self.flow.dominators.dominates(block, data.latches[0]);
        for inst in code(self.function, block).collect::<Vec<_>>() {
            self.time += 1;
            let sum =
                self.inst(inst, &mut memory, always_runs).ok_or(match self.function[inst].op {
                    Op::Load(_) | Op::Store(_) => SCATTERED,
                    Op::Check(_) => "a check in it depends on the data",
                    Op::Call(_) => "it makes a call",
                    Op::Alloc(_) => "it allocates",
                    Op::Set(_) => "it assigns to a global variable",
                    _ => "an operation in it has no vector instruction",
                })?;
            self.sums.insert(inst, sum);
        }
        self.memories.insert(block, memory);
        if block != data.latches[0]
            && let Some(stays) = self.exit_test(block).ok_or(DATA_DEPENDENT)?
        {
            self.guard(stays).ok_or(DATA_DEPENDENT)?;
        }
        Ok(())
    }

    /// `None` if `inst` cannot run in lanes, and otherwise its result if that is a sum.
    fn inst(
        &mut self,
        inst: Value,
        memory: &mut Memory,
        always_runs: bool,
    ) -> Option<Option<Affine>> {
        let args = self.function[inst].args.clone();
        let sums: Option<Vec<Affine>> = args.iter().map(|&arg| self.sum(arg)).collect();
        let is_invariant = sums.as_ref().is_some_and(|sums| sums.iter().all(|sum| sum.step == 0));
        match self.function[inst].op {
            Op::Binary(op) => {
                let combined = sums.and_then(|sums| sums[0].combine(op, &sums[1]));
                Some(combined.or_else(|| is_invariant.then(|| self.hoist(inst))?))
            }
            Op::Check(_) => {
                let holds = self.comparison(args[0], true)?;
                self.guard(holds).map(|()| None)
            }
            // The loop has no `Set` and no call, or it is refused further on.
            Op::Get(_) => self.hoist(inst).map(Some),
            Op::Load(access) if is_invariant => {
                let is_header =
                    access.width == Width::Word && self.function.as_binary(args[0]).is_none();
                match self.module[access.class].mutability {
                    // Only a null check stands before an object's header, and that is a guard.
                    Mutability::Immutable if always_runs || is_header => {}
                    _ if always_runs => self.place(args[0], access)?.1.last_load = Some(self.time),
                    _ => return None,
                }
                self.hoist(inst).map(Some)
            }
            Op::Load(access) => {
                let pointer = self.element(args[0], access, false)?;
                let held =
                    *memory.entry(pointer).or_insert_with(|| self.lanes.node(Expr::Load(pointer)));
                self.nodes.insert(inst, held);
                Some(None)
            }
            Op::Store(access) => {
                memory.insert(self.element(args[0], access, true)?, self.node(args[1])?);
                Some(None)
            }
            _ => None,
        }
    }

    /// Repeats an invariant instruction after the guards so far.
    fn hoist(&mut self, inst: Value) -> Option<Affine> {
        let original = self.function[inst].clone();
        let mut args = Vec::new();
        for arg in original.args {
            args.push(self.sum(arg)?.emit(&mut self.guards.end(self.function)));
        }
        let copy = self.guards.end(self.function).push(original.op, original.ty, &args);
        Some(Affine::of(self.function, copy))
    }

    fn guard(&mut self, comparison: Comparison) -> Option<()> {
        if !self.guarded.contains(&comparison) {
            self.guards.always(self.function, &comparison)?;
            self.guarded.push(comparison);
        }
        Some(())
    }

    /// Records an access to the next element of an array, and gives the strip's pointer for it.
    fn element(&mut self, base: Value, access: Access, is_store: bool) -> Option<Value> {
        let (time, stride) = (self.time, self.direction * ELEMENT_BYTES);
        let is_element = is_element(self.module, access);
        let (address, place) = self.place(base, access)?;
        match is_store {
            true => place.first_store = place.first_store.or(Some(time)),
            false => place.last_load = Some(time),
        }
        (is_element && address.step == stride).then(|| self.in_lane_zero(address, Type::Ref))
    }

    fn place(&mut self, base: Value, access: Access) -> Option<(Affine, &mut AddressUse)> {
        let address = self.sum(base)?.offset(access.offset);
        let untouched = AddressUse { class: access.class, last_load: None, first_store: None };
        let place = self.places.entry(address.clone()).or_insert(untouched);
        (place.class == access.class).then_some((address, place))
    }

    fn in_lane_zero(&mut self, sum: Affine, ty: Type) -> Value {
        *self.moving.entry(sum).or_insert_with(|| self.function.add_param(self.strip, ty))
    }

    fn sum(&mut self, value: Value) -> Option<Affine> {
        self.sums.get(&value).cloned().unwrap_or_else(|| Some(Affine::of(self.function, value)))
    }

    fn node(&mut self, value: Value) -> Option<Node> {
        if let Some(&known) = self.nodes.get(&value) {
            return Some(known);
        }
        let node = match self.sum(value) {
            Some(sum) if sum.step == 0 => {
                let scalar = sum.emit(&mut self.guards.end(self.function));
                self.lanes.uniform(self.function, scalar)
            }
            Some(sum) if self.function[value].ty == Type::Int => {
                let step = sum.step.wrapping_mul(self.direction);
                let first = Expr::Scalar(self.in_lane_zero(sum, Type::Int));
                let (first, offsets) = (self.lanes.node(first), self.lanes.multiples(step));
                self.lanes.binary(Binary::Add, offsets, first)
            }
            Some(_) => return None,
            None => {
                let (op, left, right) = self.function.as_binary(value)?;
                let (left, right) = (self.node(left)?, self.node(right)?);
                op.apply(&mut self.lanes, left, right)
            }
        };
        self.nodes.insert(value, node);
        Some(node)
    }

    /// That `condition` is `wanted`, as a comparison of sums.
    fn comparison(&mut self, condition: Value, wanted: bool) -> Option<Comparison> {
        let parts = self.function.as_binary(condition).filter(|(op, ..)| op.compares());
        let (op, left, right) = parts.unwrap_or_else(|| {
            (
                BinOp::Ne,
                condition,
                self.function.constant(Op::Const(0), self.function[condition].ty),
            )
        });
        let (op, left, right) =
            if wanted { (op, left, right) } else { (op.negated()?, right, left) };
        Some(Comparison { op, left: self.sum(left)?, right: self.sum(right)? })
    }

    /// What must hold for `block` to stay in the loop, if it can leave. `None` if that depends on
    /// the data.
    fn exit_test(&mut self, block: Block) -> Option<Option<Comparison>> {
        match &self.function[block].terminator {
            Terminator::Jump(_) => Some(None),
            &Terminator::Branch(condition, ref edges) => {
                match edges.each_ref().map(|edge| self.stays(edge)) {
                    // A test for null may be all that makes a header safe to read.
                    [true, true] => (!self.tests_reference(condition)).then_some(None),
                    [if_true, _] => self.comparison(condition, if_true).map(Some),
                }
            }
            _ => None,
        }
    }

    fn tests_reference(&self, condition: Value) -> bool {
        let tested = self.function.as_binary(condition).map_or(condition, |(_, left, _)| left);
        self.function[tested].ty == Type::Ref
    }

    fn stays(&self, edge: &Edge) -> bool {
        self.flow.loops.contains(self.id, edge.block)
    }
}
