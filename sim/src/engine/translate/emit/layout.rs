//! Writes a region in one pass, the likeliest paths first and straight, choosing registers as it
//! goes.
//!
//! Fuel is not counted instruction by instruction. A path carries the number that it has yet to
//! count, and only an edge that joins another path pays the difference. A loop's header pays ahead
//! for all that it needs, so a simple loop has one subtraction, whose sign is also its check.

use rustc_hash::FxHashMap;
use rvkit_isa::{Address, Reg, RegSet};

use super::exits::Exits;
use super::registers::Registers;
use super::{Emitter, Function, Label, Section, Selector, Stubs, Surroundings};
use crate::engine::code::Case;
use crate::engine::translate::cache::Table;
use crate::engine::translate::passes::{self, Analysis, ENTRY_FUEL};
use crate::engine::translate::region::{Action, Kind, NodeId, Region, Term};

/// A computed jump with more targets than this goes through a table, if they lie close enough.
const MAX_COMPARED_TARGETS: usize = 3;
const MAX_JUMP_TABLE_SPAN: u32 = 4 * 4096;

/// Code that only an edge less likely than this needs is kept apart from the function.
const RARE_EDGE: f32 = 0.005;

/// An edge that brings this share of a join's arrivals is worth sparing a detour.
const COMMON_EDGE: f32 = 0.2;

/// Simplifies `region` and writes it. `table` has the translations that it may call directly.
pub fn compile<E: Emitter>(
    region: &mut Region,
    surroundings: Surroundings,
    table: &Table,
) -> Option<Function> {
    let analysis = passes::run(region, E::CONVENTION.pools[0].len(), E::CONVENTION.passed_set());
    let count_error = analysis.fuel.iter().copied().max().unwrap_or(0);
    let mut asm = E::new(surroundings);
    let mut writer = Writer {
        exits: Exits::new(&mut asm, table, surroundings.stubs, region.entry),
        conventional: State { registers: Registers::conventional(E::CONVENTION), uncounted: 0 },
        stubs: surroundings.stubs,
        joins: FxHashMap::default(),
        waiting: Vec::new(),
        detours: Vec::new(),
        asm,
        region,
        analysis,
    };
    writer.body();
    writer.detours(|edge| !edge.is_rare);
    writer.asm.switch_to(Section::Rare);
    writer.detours(|_| true);
    writer.stops_in_loops();
    let (links, starts): (Vec<_>, Vec<_>) =
        writer.exits.finish(&mut writer.asm).into_iter().unzip();
    let (pieces, starts) = writer.asm.finish(&starts)?;
    let links =
        links.into_iter().zip(starts).map(|((target, kind), start)| (target, (kind, start)));
    Some(Function { pieces, links: links.collect(), count_error })
}

/// What translated code has in hand at some point.
#[derive(Clone)]
struct State {
    registers: Registers,
    /// Instructions that have run and have not been taken from the fuel, less any paid ahead.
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

struct Writer<'a, E> {
    asm: E,
    region: &'a Region,
    analysis: Analysis,
    exits: Exits<'a>,
    stubs: Stubs,
    /// The state in which other code takes over, and hands back.
    conventional: State,
    joins: FxHashMap<NodeId, Join>,
    /// Forward edges to nodes that have not been written.
    waiting: Vec<Edge>,
    /// Edges that need code of their own, which goes after everything else.
    detours: Vec<Edge>,
}

impl<E: Emitter> Writer<'_, E> {
    fn body(&mut self) {
        self.check_on_entry();
        self.path(0, self.conventional.clone());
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
        let mut headers: Vec<_> = self.analysis.loops.keys().copied().collect();
        headers.sort_unstable();
        for header in headers {
            let Some(Join { out_of_fuel: Some(label), state, .. }) = self.joins.remove(&header)
            else {
                continue;
            };
            self.asm.bind(label);
            self.hand_over(&state);
            let (pc, steps) = (self.region.nodes[header].pc, self.analysis.needs[header].steps);
            self.exits.out_of_fuel(&mut self.asm, pc, steps);
        }
    }

    fn check_on_entry(&mut self) {
        if self.analysis.fuel[0] > ENTRY_FUEL {
            self.exits.check_fuel(&mut self.asm, self.region.entry, self.analysis.fuel[0]);
        }
        let mut kinds = self.analysis.flow.order.iter().map(|&id| &self.region.nodes[id].kind);
        if kinds.any(|kind| matches!(kind, Kind::Call { .. })) {
            self.exits.check_stack(&mut self.asm);
        }
    }

    /// Brings the registers and the fuel to what other code expects.
    fn hand_over(&mut self, state: &State) {
        for step in state.registers.moves_to(&self.conventional.registers, !RegSet::EMPTY) {
            step.emit(&mut self.asm);
        }
        if state.uncounted != 0 {
            self.asm.burn(state.uncounted);
        }
    }

    /// Writes nodes from `id` on, for as long as one can fall into the next.
    fn path(&mut self, mut id: NodeId, mut state: State) {
        loop {
            state.registers.retain(self.analysis.live[id]);
            if self.analysis.flow.is_join(id) {
                state = self.begin_join(id, &state);
            }
            let Some(slot) = self.node(id, &mut state) else { return };
            let node = &self.region.nodes[id];
            let to = node.next[slot];
            if self.analysis.flow.is_join(to) && !self.falls_into(id, slot, &state) {
                return;
            }
            id = to;
        }
    }

    /// Decides whether a join comes next. If not, this writes a jump to it.
    fn falls_into(&mut self, from: NodeId, slot: usize, state: &State) -> bool {
        let to = self.region.nodes[from].next[slot];
        let is_back = self.analysis.flow.is_back_edge(from, to);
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
            self.arrive(&state, to);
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
        if self.analysis.flow.is_header[to] {
            return false;
        }
        let own = self.analysis.frequencies[from] * self.region.nodes[from].probability(slot);
        let arrived: f32 = self.waiting.iter().filter(|e| e.to == to).map(|e| e.frequency).sum();
        let outstanding = self.analysis.frequencies[to] - arrived - own;
        outstanding > own / 2.0
            && self.next_waiting(Some(to)).is_some_and(|next| self.waiting[next].to != to)
    }

    /// The waiting edge to take up next: the first in order of those that are not much rarer than
    /// the commonest. `candidate` is a node that is about to be waited for too.
    fn next_waiting(&self, candidate: Option<NodeId>) -> Option<usize> {
        let nodes = self.waiting.iter().map(|edge| edge.to).chain(candidate);
        let threshold = nodes.map(|to| self.analysis.frequencies[to]).fold(0.0, f32::max) / 4.0;
        let last_rank = candidate.map_or(usize::MAX, |id| self.analysis.flow.rank[id]);
        let common = self.waiting.iter().enumerate().filter(|(_, edge)| {
            self.analysis.frequencies[edge.to] >= threshold
                && self.analysis.flow.rank[edge.to] <= last_rank
        });
        let earlier =
            |a: &Edge, b: &Edge| self.analysis.flow.rank[a.to].cmp(&self.analysis.flow.rank[b.to]);
        let best =
            common.min_by(|(_, a), (_, b)| earlier(a, b).then(b.frequency.total_cmp(&a.frequency)));
        best.map(|(index, _)| index)
    }

    /// Fixes a join's state, if that has not been done, to suit an edge that brings `state`.
    fn settle(&mut self, id: NodeId, state: &State) {
        if self.joins.contains_key(&id) {
            return;
        }
        let live = self.analysis.live[id];
        let constants = self.region.nodes[id].constants & live;
        let registers = match self.analysis.loops.get(&id) {
            Some(usage) => state.registers.for_loop(constants, live, usage),
            None => state.registers.for_join(constants, live),
        };
        // A jump that had to adjust the fuel would need a second one, so this edge does it instead.
        let jumps = self.waiting.iter().filter(|edge| {
            edge.to == id
                && edge.frequency >= COMMON_EDGE * self.analysis.frequencies[id]
                && edge.state.registers.moves_to(&registers, live).is_empty()
        });
        let commonest = jumps.max_by(|a, b| a.frequency.total_cmp(&b.frequency));
        let uncounted = match self.analysis.flow.is_header[id] {
            true => -(self.analysis.fuel[id] as i32),
            false => commonest.map_or(state.uncounted, |edge| edge.state.uncounted),
        };
        let state = State { registers, uncounted };
        let join = Join { label: self.asm.label(), state, is_written: false, out_of_fuel: None };
        self.joins.insert(id, join);
    }

    fn begin_join(&mut self, id: NodeId, state: &State) -> State {
        self.settle(id, state);
        self.arrive(state, id);
        if self.analysis.loops.get(&id).is_some_and(|body| body.is_innermost) {
            self.asm.align_loop();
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
            && state.registers.moves_to(&goal.registers, self.analysis.live[id]).is_empty()
    }

    /// Moves the registers to where a settled join has them, and gives the fuel that is then due.
    fn shuffle(&mut self, state: &State, id: NodeId) -> i32 {
        let goal = &self.joins[&id].state;
        for step in state.registers.moves_to(&goal.registers, self.analysis.live[id]) {
            step.emit(&mut self.asm);
        }
        state.uncounted - goal.uncounted
    }

    /// Turns `state` into that of a settled join.
    fn arrive(&mut self, state: &State, id: NodeId) {
        let due = self.shuffle(state, id);
        if due != 0 {
            self.asm.burn(due);
        }
    }

    /// Goes to a join that has been written. A back edge checks the fuel.
    fn jump(&mut self, state: &State, to: NodeId, is_back: bool) {
        if !is_back {
            self.arrive(state, to);
            return self.asm.jump(self.joins[&to].label);
        }
        let due = self.shuffle(state, to);
        let has_fuel = self.asm.burn(due);
        let join = self.joins.get_mut(&to).expect("it has been written");
        self.asm.jump_if(has_fuel, join.label);
        let out = *join.out_of_fuel.get_or_insert_with(|| self.asm.label());
        self.asm.jump(out);
    }

    /// A label that leads along an edge, for a jump that has `state`.
    fn edge(&mut self, from: NodeId, slot: usize, state: &State) -> Label {
        let node = &self.region.nodes[from];
        let to = node.next[slot];
        let is_back = self.analysis.flow.is_back_edge(from, to);
        if !is_back && self.is_written(to) && self.suits(state, to) {
            return self.joins[&to].label;
        }
        let frequency = self.analysis.frequencies[from] * node.probability(slot);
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
        let rd = node.rd.unwrap_or(Reg::ZERO);
        state.uncounted += node.retires;
        let slot = match (&node.kind, node.action) {
            (Kind::Plain(inst), Some(Action::Jump(target))) => {
                let mut selector = self.selector(id, state);
                selector.compute_pc(target);
                selector.assign(rd, Term::Constant(inst.next(node.pc).into()));
                0
            }
            (_, Some(Action::Branch(taken))) => {
                let condition = self.selector(id, state).test(taken);
                self.branch(id, [condition, !condition], state)
            }
            (kind, Some(action)) => {
                let mut selector = self.selector(id, state);
                selector.check(node.checks, action);
                match (kind, action) {
                    (Kind::Batch(batch), Action::Store { address, width, value }) => {
                        selector.batch(batch.source, address, width, value)
                    }
                    _ => selector.perform(rd, action),
                }
                0
            }
            (Kind::Switch(cases), _) => return self.switch(id, cases, state),
            _ if node.hands_over() => {
                self.hand_over(state);
                let pc = self.exits.leave(&mut self.asm, node)?;
                self.check_fuel_after(id, pc);
                *state = self.conventional.clone();
                0
            }
            _ => 0,
        };
        Some(slot)
    }

    /// Checks the fuel on coming back to `pc` from the call that is node `id`.
    fn check_fuel_after(&mut self, id: NodeId, pc: Address) {
        let to = self.region.nodes[id].next[0];
        let Analysis { flow, needs, fuel, .. } = &self.analysis;
        let needed = passes::fuel_along(flow, needs, fuel, id, to);
        if needed > 0 {
            self.exits.check_fuel(&mut self.asm, pc, needed);
        }
    }

    /// Jumps along one of two edges under its condition, and gives the other.
    fn branch(&mut self, id: NodeId, conditions: [E::Condition; 2], state: &State) -> usize {
        let node = &self.region.nodes[id];
        let likely = usize::from(node.probability(1) >= node.probability(0));
        let [main, other] = [node.next[likely], node.next[1 - likely]];
        let is_free_jump = || {
            self.is_written(main)
                && !self.analysis.flow.is_back_edge(id, main)
                && self.suits(state, main)
        };
        let other_comes_first = || {
            self.analysis.flow.is_join(main)
                && self.analysis.flow.rank[id] < self.analysis.flow.rank[other]
                && self.analysis.flow.rank[other] < self.analysis.flow.rank[main]
                && node.probability(likely) < 0.67
        };
        let jumps_on_likely = !self.is_exit(other) && (is_free_jump() || other_comes_first());
        let taken = if jumps_on_likely { likely } else { 1 - likely };
        let label = self.edge(id, taken, state);
        self.asm.jump_if(conditions[taken], label);
        1 - taken
    }

    /// Goes by the pc register, which is kept if it is none of the `cases`.
    fn switch(&mut self, id: NodeId, cases: &[Case], state: &mut State) -> Option<usize> {
        let addresses = || cases.iter().map(|case| case.address);
        let low = addresses().min().unwrap_or(0);
        let span = addresses().max().unwrap_or(0) - low;
        let stride = if addresses().all(|to| (to - low).is_multiple_of(4)) { 4 } else { 2 };
        if cases.len() <= MAX_COMPARED_TARGETS || span >= MAX_JUMP_TABLE_SPAN {
            for (slot, address) in addresses().enumerate() {
                let equal = self.asm.pc_is(address);
                let is_last = slot + 1 == cases.len();
                let label = self.edge(id, slot + usize::from(is_last), state);
                self.asm.jump_if(if is_last { !equal } else { equal }, label);
            }
            return Some(cases.len() - 1);
        }
        let spare = self.selector(id, state).reserve();
        let otherwise = self.edge(id, cases.len(), state);
        let mut slots = vec![otherwise; (span / stride) as usize + 1];
        for (slot, address) in addresses().enumerate() {
            slots[((address - low) / stride) as usize] = self.edge(id, slot, state);
        }
        self.asm.jump_table(spare, low, stride, slots, otherwise);
        None
    }

    fn selector<'s>(&'s mut self, id: NodeId, state: &'s mut State) -> Selector<'s, E> {
        let node = &self.region.nodes[id];
        Selector {
            asm: &mut self.asm,
            registers: &mut state.registers,
            terms: &self.region.terms,
            stubs: self.stubs,
            reads: node.reads,
            live: node.next.iter().fold(RegSet::EMPTY, |all, &to| all | self.analysis.live[to]),
            distances: &self.analysis.distances[id],
            loaded: None,
        }
    }
}
