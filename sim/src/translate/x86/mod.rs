//! The x86-64 back end. It writes a region in one pass, the likeliest paths first and straight,
//! choosing registers as it goes.
//!
//! Fuel is not counted instruction by instruction. A path carries the number that it has yet to
//! count, and only an edge that joins another path pays the difference. So a simple loop has one
//! subtraction, whose sign is also its check.

mod abi;
mod arithmetic;
mod assembler;
mod exits;
mod registers;
mod select;
mod skip;

use rustc_hash::FxHashMap;
use rvkit_isa::semantics::{Compare, Effect};
use rvkit_isa::{Reg, RegSet};

use super::cache::Table;
use super::flow::{Distances, Flow, Needs};
use super::loops::Usage;
use super::region::{Kind, NodeId, Region, Target};
use crate::code::Case;
pub(super) use abi::{Stubs, stubs};
use assembler::{Assembler, Condition, Host, Label, Section};
pub(super) use assembler::{Piece, distance};
use registers::Registers;
use select::Selector;
use skip::Skipped;

/// A computed jump with more targets than this goes through a table, if they lie close enough.
const MAX_COMPARED_TARGETS: usize = 3;
const MAX_JUMP_TABLE_SPAN: u32 = 4 * 4096;

/// Code that only an edge less likely than this needs is kept apart from the function.
const RARE_EDGE: f32 = 0.005;

/// An edge that brings this share of a join's arrivals is worth sparing a detour.
const COMMON_EDGE: f32 = 0.2;

const LOOP_ALIGNMENT: usize = 16;

/// Whether this processor has the instructions that the back end uses.
pub(super) fn is_supported() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("bmi2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// A region as host code.
pub(super) struct Function {
    /// The body, and then what rarely runs.
    pub pieces: [Piece; 2],
    /// Each jump or call to a fixed guest address, with the host address at which it ends. It is
    /// pointed at that address's translation whenever there is a new one.
    pub links: Vec<(u32, usize)>,
}

/// Writes `region`. Its body is to run at the first of `origins`, and the rest at the second.
pub(super) fn compile(
    region: &mut Region,
    origins: [usize; 2],
    table: &Table,
    stubs: Stubs,
) -> Function {
    region.transform_loops();
    region.propagate_constants();
    let flow = region.search();
    let needs = region.needs(&flow);
    let live = region.remove_dead_code(&flow, &needs);
    region.combine_idioms(&flow, &live);
    let live = region.remove_dead_code(&flow, &needs);
    let frequencies = region.frequencies(&flow);
    let mut asm = Assembler::new(origins);
    let mut writer = Writer {
        loops: region.usages(&flow, &frequencies, abi::passed()),
        distances: region.distances(&flow, abi::passed()),
        exits: exits::Exits::new(&mut asm, table, stubs),
        joins: FxHashMap::default(),
        waiting: Vec::new(),
        detours: Vec::new(),
        asm,
        region,
        flow,
        live,
        needs,
        frequencies,
    };
    writer.body();
    writer.detours(|edge| !edge.is_rare);
    writer.asm.switch_to(Section::Rare);
    writer.detours(|_| true);
    writer.stops_in_loops();
    let links = writer.exits.finish(&mut writer.asm);
    Function { pieces: writer.asm.finish(), links }
}

/// What translated code has in hand at some point.
#[derive(Clone)]
struct State {
    registers: Registers,
    /// Instructions that have run and have not been taken from the fuel.
    uncounted: i32,
}

/// An edge that has been taken as far as `label`.
struct Edge {
    label: Label,
    state: State,
    to: NodeId,
    is_back: bool,
    frequency: f32,
    is_rare: bool,
}

/// A node with several predecessors, once its state is settled.
struct Join {
    label: Label,
    state: State,
    is_written: bool,
    /// For a loop's header, the way out when the fuel is spent.
    out_of_fuel: Option<Label>,
}

struct Writer<'a> {
    asm: Assembler,
    region: &'a Region,
    flow: Flow,
    live: Vec<RegSet>,
    needs: Vec<Needs>,
    frequencies: Vec<f32>,
    loops: FxHashMap<NodeId, Usage>,
    distances: Vec<Distances>,
    exits: exits::Exits<'a>,
    joins: FxHashMap<NodeId, Join>,
    /// Forward edges to nodes that have not been written.
    waiting: Vec<Edge>,
    /// Edges that need code of their own, which goes after everything else.
    detours: Vec<Edge>,
}

impl Writer<'_> {
    fn body(&mut self) {
        self.check_on_entry();
        self.path(0, State { registers: Registers::conventional(), uncounted: 0 });
        while let Some(next) = self.next_waiting(None) {
            let edge = self.waiting.swap_remove(next);
            self.asm.bind(edge.label);
            self.path(edge.to, edge.state);
        }
    }

    /// Writes the detours that are `chosen`.
    fn detours(&mut self, chosen: impl Fn(&Edge) -> bool) {
        let edges: Vec<_> = self.detours.extract_if(.., |edge| chosen(edge)).collect();
        for Edge { label, mut state, to, is_back, .. } in edges {
            self.asm.bind(label);
            if self.is_exit(to) {
                self.node(to, &mut state);
            } else {
                self.jump(&state, to, is_back);
            }
        }
    }

    fn stops_in_loops(&mut self) {
        let mut headers: Vec<_> = self.loops.keys().copied().collect();
        headers.sort_unstable();
        for header in headers {
            let Join { out_of_fuel: Some(label), ref state, .. } = self.joins[&header] else {
                continue;
            };
            self.asm.bind(label);
            exits::hand_over(&mut self.asm, state);
            let (pc, steps) = (self.region.nodes[header].pc, self.needs[header].steps);
            self.exits.stop_in_loop(&mut self.asm, pc, steps);
        }
    }

    /// Recursion and jumps between regions make cycles too, and recursion takes the host's stack.
    fn check_on_entry(&mut self) {
        let kinds = || self.flow.order.iter().map(|&id| &self.region.nodes[id].kind);
        let calls = kinds().any(|kind| matches!(kind, Kind::Call { .. }));
        if calls || kinds().any(|kind| matches!(kind, Kind::Jump(_) | Kind::Miss(Target::Computed)))
        {
            self.exits.check(&mut self.asm, self.region.entry, calls);
        }
    }

    /// Writes nodes from `id` on, for as long as one can fall into the next.
    fn path(&mut self, mut id: NodeId, mut state: State) {
        loop {
            state.registers.retain(self.live[id]);
            if self.flow.predecessors[id] > 1 {
                state = self.begin_join(id, &state);
            }
            let Some(slot) = self.node(id, &mut state) else { return };
            let node = &self.region.nodes[id];
            let to = node.next[slot];
            if self.flow.predecessors[to] > 1 && !self.falls_into(id, slot, &state) {
                return;
            }
            id = to;
        }
    }

    /// Decides whether a join comes next. If not, this writes a jump to it.
    fn falls_into(&mut self, from: NodeId, slot: usize, state: &State) -> bool {
        let to = self.region.nodes[from].next[slot];
        let is_back = self.flow.is_back_edge(from, to);
        if self.is_written(to) {
            self.jump(state, to, is_back);
            return false;
        }
        if !is_back && !self.has_busy_predecessor(from, slot) {
            return true;
        }
        // The jump below can go straight there only if this path has its way with the registers.
        let mut state = state.clone();
        if !is_back {
            self.settle(to, &state);
            self.arrive(&state, to, false);
            state = self.joins[&to].state.clone();
        }
        let label = self.edge(from, slot, &state);
        self.asm.jump(label);
        false
    }

    /// Whether paths that are yet to be written bring so much to this edge's join that they should
    /// lie before it. Placed after it, each costs two taken jumps.
    fn has_busy_predecessor(&self, from: NodeId, slot: usize) -> bool {
        let to = self.region.nodes[from].next[slot];
        if self.flow.is_header[to] {
            return false;
        }
        let own = self.frequencies[from] * self.region.nodes[from].probability(slot);
        let arrived: f32 = self.waiting.iter().filter(|e| e.to == to).map(|e| e.frequency).sum();
        let outstanding = self.frequencies[to] - arrived - own;
        outstanding > own / 2.0
            && self.next_waiting(Some(to)).is_some_and(|next| self.waiting[next].to != to)
    }

    /// The waiting edge to take up next: the first in order of those that are not much rarer than
    /// the commonest. `candidate` is a node that is about to be waited for too.
    fn next_waiting(&self, candidate: Option<NodeId>) -> Option<usize> {
        let nodes = self.waiting.iter().map(|edge| edge.to).chain(candidate);
        let threshold = nodes.map(|to| self.frequencies[to]).fold(0.0, f32::max) / 4.0;
        let last_rank = candidate.map_or(usize::MAX, |id| self.flow.rank[id]);
        let common = self.waiting.iter().enumerate().filter(|(_, edge)| {
            self.frequencies[edge.to] >= threshold && self.flow.rank[edge.to] <= last_rank
        });
        let earlier = |a: &Edge, b: &Edge| self.flow.rank[a.to].cmp(&self.flow.rank[b.to]);
        let best =
            common.min_by(|(_, a), (_, b)| earlier(a, b).then(b.frequency.total_cmp(&a.frequency)));
        best.map(|(index, _)| index)
    }

    /// Fixes a join's state, if that has not been done, to suit an edge that brings `state`.
    fn settle(&mut self, id: NodeId, state: &State) {
        if self.joins.contains_key(&id) {
            return;
        }
        let live = self.live[id];
        let constants = self.region.nodes[id].constants & live;
        let registers = match self.loops.get(&id) {
            Some(usage) => state.registers.for_loop(constants, live, usage),
            None => state.registers.for_join(constants, live),
        };
        // A jump that had to adjust the fuel would need a second one, so this edge does it instead.
        let jumps = self.waiting.iter().filter(|edge| {
            edge.to == id
                && edge.frequency >= COMMON_EDGE * self.frequencies[id]
                && edge.state.registers.moves_to(&registers, live).is_empty()
        });
        let commonest = jumps.max_by(|a, b| a.frequency.total_cmp(&b.frequency));
        let uncounted = commonest.map_or(state.uncounted, |edge| edge.state.uncounted);
        let state = State { registers, uncounted };
        let join = Join { label: self.asm.label(), state, is_written: false, out_of_fuel: None };
        self.joins.insert(id, join);
    }

    fn begin_join(&mut self, id: NodeId, state: &State) -> State {
        self.settle(id, state);
        self.arrive(state, id, false);
        if self.loops.get(&id).is_some_and(|body| body.is_innermost) {
            self.asm.align(LOOP_ALIGNMENT);
        }
        let edges: Vec<_> = self.waiting.extract_if(.., |edge| edge.to == id).collect();
        for edge in edges {
            if self.suits(&edge.state, id) {
                self.asm.bind(edge.label);
            } else {
                self.detours.push(edge);
            }
        }
        let join = self.joins.get_mut(&id).expect("it was just settled");
        join.is_written = true;
        self.asm.bind(join.label);
        join.state.clone()
    }

    fn is_written(&self, id: NodeId) -> bool {
        self.joins.get(&id).is_some_and(|join| join.is_written)
    }

    /// Whether a node is a way out that is rarely taken, and is copied into each edge to it.
    fn is_exit(&self, id: NodeId) -> bool {
        matches!(self.region.nodes[id].kind, Kind::Miss(_))
    }

    /// Whether `state` is as good as that of a settled join.
    fn suits(&self, state: &State, id: NodeId) -> bool {
        let goal = &self.joins[&id].state;
        state.uncounted == goal.uncounted
            && state.registers.moves_to(&goal.registers, self.live[id]).is_empty()
    }

    /// Turns `state` into that of a settled join. With `sets_flags`, they tell the fuel's sign.
    fn arrive(&mut self, state: &State, id: NodeId, sets_flags: bool) {
        let goal = &self.joins[&id].state;
        for step in state.registers.moves_to(&goal.registers, self.live[id]) {
            step.emit(&mut self.asm);
        }
        if sets_flags || state.uncounted != goal.uncounted {
            exits::burn(&mut self.asm, state.uncounted - goal.uncounted);
        }
    }

    /// Goes to a join that has been written. A back edge checks the fuel.
    fn jump(&mut self, state: &State, to: NodeId, is_back: bool) {
        self.arrive(state, to, is_back);
        let join = self.joins.get_mut(&to).expect("it has been written");
        let mut last = join.label;
        if is_back {
            self.asm.jump_if(Condition::NEGATIVE.negated(), join.label);
            last = *join.out_of_fuel.get_or_insert_with(|| self.asm.label());
        }
        self.asm.jump(last);
    }

    /// A label that leads along an edge, for a jump that has `state`.
    fn edge(&mut self, from: NodeId, slot: usize, state: &State) -> Label {
        let node = &self.region.nodes[from];
        let to = node.next[slot];
        let is_back = self.flow.is_back_edge(from, to);
        if !is_back && self.is_written(to) && self.suits(state, to) {
            return self.joins[&to].label;
        }
        let frequency = self.frequencies[from] * node.probability(slot);
        let is_rare = self.is_exit(to) || node.probability(slot) < RARE_EDGE;
        let edge =
            Edge { label: self.asm.label(), state: state.clone(), to, is_back, frequency, is_rare };
        let label = edge.label;
        let is_detour = is_back || self.is_written(to) || self.is_exit(to);
        if is_detour { &mut self.detours } else { &mut self.waiting }.push(edge);
        label
    }

    /// Writes one node. If control can fall out of it, this gives the edge.
    fn node(&mut self, id: NodeId, state: &mut State) -> Option<usize> {
        let node = &self.region.nodes[id];
        state.uncounted += i32::from(node.inst().is_some());
        let slot = match (&node.kind, node.action) {
            (Kind::Plain(inst), Some(action)) => {
                let needs_target = self.region.needs_target(node.next[0]);
                let rd = inst.writes().unwrap_or(Reg::ZERO);
                self.selector(id, state).action(action, rd, inst.next(node.pc), needs_target);
                0
            }
            (_, Some(Effect::Branch { taken, .. }))
                if let Some(skipped) = Skipped::by(node, self.region, &self.flow) =>
            {
                // The other edge is never written.
                self.flow.predecessors[node.next[0]] -= 1;
                self.selector(id, state).skip(taken, &skipped);
                0
            }
            (Kind::Branch(..) | Kind::Guard(_), Some(Effect::Branch { taken, .. })) => {
                let condition = self.selector(id, state).test(taken);
                self.branch(id, [condition, condition.negated()], state)
            }
            (Kind::GuardStore(_), Some(Effect::Store { address, .. })) => {
                let condition = self.selector(id, state).hits_code(address);
                self.branch(id, [condition.negated(), condition], state)
            }
            (Kind::Batch(batch), Some(Effect::Store { address, width, value })) => {
                state.uncounted += batch.retires;
                self.selector(id, state).batch(batch.source, address, width, value);
                0
            }
            (Kind::Switch(cases), _) => return self.switch(id, cases, state),
            _ if node.hands_over() => {
                exits::hand_over(&mut self.asm, state);
                self.exits.leave(&mut self.asm, node, self.region.entry);
                *state = State { registers: Registers::conventional(), uncounted: 0 };
                return (!node.next.is_empty()).then_some(0);
            }
            _ => 0,
        };
        Some(slot)
    }

    /// Jumps along one of two edges under its condition, and gives the other.
    fn branch(&mut self, id: NodeId, conditions: [Condition; 2], state: &State) -> usize {
        let node = &self.region.nodes[id];
        let likely = usize::from(node.probability(1) >= node.probability(0));
        let [main, other] = [node.next[likely], node.next[1 - likely]];
        let is_free_jump = || {
            self.is_written(main) && !self.flow.is_back_edge(id, main) && self.suits(state, main)
        };
        let other_comes_first = || {
            self.flow.predecessors[main] > 1
                && self.flow.rank[id] < self.flow.rank[other]
                && self.flow.rank[other] < self.flow.rank[main]
                && node.probability(likely) < 0.67
        };
        let jumps_on_likely = !self.is_exit(other) && (is_free_jump() || other_comes_first());
        let taken = if jumps_on_likely { likely } else { 1 - likely };
        let label = self.edge(id, taken, state);
        self.asm.jump_if(conditions[taken], label);
        1 - taken
    }

    /// Goes by the target in `eax`, which is still there if it is none of the `cases`.
    fn switch(&mut self, id: NodeId, cases: &[Case], state: &mut State) -> Option<usize> {
        let addresses = || cases.iter().map(|case| case.address);
        let low = addresses().min().unwrap_or(0);
        let span = addresses().max().unwrap_or(0) - low;
        let fits_table = span < MAX_JUMP_TABLE_SPAN && addresses().all(|to| to.is_multiple_of(4));
        if cases.len() <= MAX_COMPARED_TARGETS || !fits_table {
            for (slot, address) in addresses().enumerate() {
                let equal =
                    self.asm.compare(Compare::Eq, Host::RAX.into(), (address as i32).into());
                let is_last = slot + 1 == cases.len();
                let label = self.edge(id, slot + usize::from(is_last), state);
                self.asm.jump_if(if is_last { equal.negated() } else { equal }, label);
            }
            return Some(cases.len() - 1);
        }
        let spare = self.selector(id, state).spare();
        let otherwise = self.edge(id, cases.len(), state);
        let mut slots = vec![otherwise; span as usize / 4 + 1];
        for (slot, address) in addresses().enumerate() {
            slots[(address - low) as usize / 4] = self.edge(id, slot, state);
        }
        self.exits.jump_table(&mut self.asm, spare, low, slots, otherwise);
        None
    }

    fn selector<'s>(&'s mut self, id: NodeId, state: &'s mut State) -> Selector<'s> {
        let node = &self.region.nodes[id];
        Selector {
            asm: &mut self.asm,
            registers: &mut state.registers,
            terms: &self.region.terms,
            reads: node.reads,
            live: node.next.iter().fold(RegSet::EMPTY, |all, &to| all | self.live[to]),
            distances: &self.distances[id],
        }
    }
}
