//! Counters: the parameters of a loop that change by a constant in every iteration.

use crate::ir::{BinOp, Block, Edge, Function, Loop, Op, Terminator, Type, Value};
use crate::opt::edit::ControlFlow;

/// An integer that starts at `start` and grows by `step`.
#[derive(Clone, Copy)]
pub struct Counter {
    /// Its value in this iteration.
    pub param: Value,
    /// Its value in the next.
    pub next: Value,
    pub start: Value,
    pub step: i32,
}

/// A branch that stays in a loop while a counter compares so with a limit.
#[derive(Clone, Copy)]
pub struct Test {
    pub op: BinOp,
    /// Whether the counter is the comparison's left operand.
    pub is_counter_left: bool,
    /// What is added to the counter's parameter before it is compared.
    pub offset: i32,
    pub limit: Value,
    /// The index of the edge that stays.
    pub staying: usize,
}

/// The edge from `from` to `to`, which must exist.
pub fn edge_between(function: &Function, from: Block, to: Block) -> &Edge {
    let mut edges = function[from].terminator.edges().iter();
    edges.find(|edge| edge.block == to).expect("the blocks are linked")
}

/// The integer counters of a loop that has a preheader.
pub fn counters(function: &Function, flow: &ControlFlow, id: Loop) -> Vec<Counter> {
    let mut all = counters_and_pointers(function, flow, id);
    all.retain(|counter| function[counter.param].ty == Type::Int);
    all
}

/// As [`counters`], with the addresses that move by a constant.
pub fn counters_and_pointers(function: &Function, flow: &ControlFlow, id: Loop) -> Vec<Counter> {
    let data = &flow.loops[id];
    let entering = edge_between(function, flow.preheader(data.header), data.header);
    let edges = data.latches.iter().flat_map(|&latch| function[latch].terminator.edges());
    let back_edges: Vec<_> = edges.filter(|edge| edge.block == data.header).collect();
    let counter = |(index, &param): (usize, &Value)| {
        let next = back_edges[0].args[index];
        let (_, step) = function.as_offset(next).filter(|&(base, _)| base == param)?;
        let agrees = |edge: &&Edge| function.as_offset(edge.args[index]) == Some((param, step));
        let is_counter = back_edges.iter().all(agrees);
        is_counter.then_some(Counter { param, next, start: entering.args[index], step })
    };
    function[data.header].params.iter().enumerate().filter_map(counter).collect()
}

impl Counter {
    /// How the branch at the end of `block` tests this counter to leave the loop, if it does.
    /// The limit is not known to be invariant.
    pub fn test(
        &self,
        function: &mut Function,
        flow: &ControlFlow,
        id: Loop,
        block: Block,
    ) -> Option<Test> {
        let (op, left, right, staying) = staying_condition(function, flow, id, block)?;
        [(left, right, true), (right, left, false)].into_iter().find_map(
            |(own, limit, is_counter_left)| {
                let (base, offset) = function.as_offset(own).unwrap_or((own, 0));
                (base == self.param).then_some(Test { op, is_counter_left, offset, limit, staying })
            },
        )
    }
}

/// If the branch at the end of `block` can leave the loop: the comparison under which it stays,
/// and the index of the edge that does.
pub fn staying_condition(
    function: &mut Function,
    flow: &ControlFlow,
    id: Loop,
    block: Block,
) -> Option<(BinOp, Value, Value, usize)> {
    let Terminator::Branch(_, edges) = &function[block].terminator else { return None };
    let staying = match edges.each_ref().map(|edge| flow.loops.contains(id, edge.block)) {
        [true, false] => 0,
        [false, true] => 1,
        _ => return None,
    };
    let (op, left, right) = edge_condition(function, block, staying)?;
    Some((op, left, right, staying))
}

/// The comparison that holds when the branch at the end of `block` takes the edge numbered `index`.
pub fn edge_condition(
    function: &mut Function,
    block: Block,
    index: usize,
) -> Option<(BinOp, Value, Value)> {
    let Terminator::Branch(condition, _) = function[block].terminator else { return None };
    let ty = function[condition].ty;
    let (op, left, right) = (function.as_binary(condition))
        .filter(|(op, ..)| op.compares())
        .unwrap_or_else(|| (BinOp::Ne, condition, function.constant(Op::Const(0), ty)));
    Some(if index == 0 { (op, left, right) } else { (op.negated()?, right, left) })
}
