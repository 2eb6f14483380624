//! Turns a function's last call of itself into a jump.
//!
//! A sum or a product with the call's result is no obstacle: since those wrap, they can be
//! regrouped into an accumulator that every return then applies.

use std::mem::take;

use crate::ir::{BinOp, Block, Callee, Cfg, Edge, FuncId, Function, Module, Op, Terminator, Type, Value};
use crate::opt::Options;
use crate::opt::edit::code;

pub fn run(module: &mut Module, _: &Options) {
    // A callee may hold the address of a slot, which the next round would then reuse.
    for (id, function) in module.functions.iter_mut().filter(|(_, f)| f.slots.is_empty()) {
        let mut calls: Vec<_> = function.blocks.keys().filter_map(|b| TailCall::find(function, id, b)).collect();
        let op = calls.iter().find_map(|call| Some(call.pending?.0));
        calls.retain(|call| call.pending.is_none_or(|(own, _)| Some(own) == op));
        if !calls.is_empty() {
            make_loop(function, &calls, op);
        }
    }
}

struct TailCall {
    block: Block,
    call: Value,
    /// The operation that the result still goes through, and its other operand.
    pending: Option<(BinOp, Value)>,
}

impl TailCall {
    fn find(function: &Function, id: FuncId, block: Block) -> Option<TailCall> {
        let returned = returned(function, block)?;
        let mut rest = code(function, block).rev();
        let is_own = |inst: Value| function[inst].op == Op::Call(Callee::Function(id));
        let last = rest.next().filter(|&last| returned.is_none_or(|value| value == last))?;
        if is_own(last) {
            return Some(TailCall { block, call: last, pending: None });
        }
        let call = rest.next().filter(|&call| is_own(call) && returned.is_some())?;
        let (op @ (BinOp::Add | BinOp::Mul), left, right) = function.as_binary(last)? else { return None };
        let other = if left == call { right } else { left };
        let fits = (left == call) != (right == call) && function.result == Type::Int;
        fits.then_some(TailCall { block, call, pending: Some((op, other)) })
    }
}

/// What the function returns right after `block`, if it does return.
fn returned(function: &Function, block: Block) -> Option<Option<Value>> {
    match &function[block].terminator {
        Terminator::Return(value) => Some(*value),
        Terminator::Jump(edge) if code(function, edge.block).next().is_none() => {
            let target = &function[edge.block];
            let Terminator::Return(value) = target.terminator else { return None };
            let passed = |value| target.params.iter().position(|&p| p == value).map_or(value, |at| edge.args[at]);
            Some(value.map(passed))
        }
        _ => None,
    }
}

fn make_loop(function: &mut Function, calls: &[TailCall], op: Option<BinOp>) {
    let (entry, header) = (function.entry(), function.add_block());
    function[header] = take(&mut function[entry]);
    let mut start = Edge::from(header);
    for param in function[header].params.clone() {
        let new = function.add_param(entry, function[param].ty);
        function.param_ranges.extend(function.param_ranges.get(&param).map(|&range| (new, range)));
        start.args.push(new);
    }
    let accumulator = op.map(|op| {
        start.args.push(function.int((op == BinOp::Mul).into()));
        (op, function.add_param(header, Type::Int))
    });
    function[entry].terminator = Terminator::Jump(start);

    let apply = |function: &mut Function, block: Block, value| {
        let (op, total) = accumulator?;
        let inst = function.add_value(Op::Binary(op), Type::Int, &[total, value], function[block].span);
        function[block].insts.push(inst);
        Some(inst)
    };
    for &TailCall { block, call, pending } in calls {
        let block = if block == entry { header } else { block };
        let at = function[block].insts.iter().rposition(|&inst| inst == call);
        function[block].insts.truncate(at.expect("the call is in its block"));
        let mut again = Edge::new(header, &function[call].args);
        let total = pending.and_then(|(_, other)| apply(function, block, other));
        again.args.extend(total.or(accumulator.map(|(_, total)| total)));
        function[block].terminator = Terminator::Jump(again);
    }
    for &block in Cfg::new(function).order() {
        if let Terminator::Return(Some(value)) = function[block].terminator
            && let Some(total) = apply(function, block, value)
        {
            function[block].terminator = Terminator::Return(Some(total));
        }
    }
}
