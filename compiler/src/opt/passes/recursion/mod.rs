//! Tail recursion elimination: turns a function's last call of itself into a jump.
//!
//! The call's result may still be added to or multiplied. Those operations wrap, so they can be
//! done in any order: an accumulator gathers them, and every return applies it.
//!
//! ```text
//! f(n):                              f(n): jump loop(n, 1)
//!     r = call @f(sub n, 1)    =>    loop(n, product):
//!     return mul n, r                    jump loop(sub n, 1, mul product, n)
//! ```

pub mod cons;

use std::mem::take;

use crate::ir::{BinOp, Block, Callee, Edge, FuncId, Function, Op, Terminator, Type, Value};
use crate::opt::edit::{Appender, Emit, code};
use crate::opt::{Context, Scope};

const REMARK: &str = "recursion turned into a loop";

pub const PASS: Scope = Scope::Function(run);

fn run(function: &mut Function, context: &Context) {
    if !can_loop(function) {
        return;
    }
    let find = |block| TailCall::find(function, context.id, block);
    let mut calls: Vec<_> = function.blocks.keys().filter_map(find).collect();
    let op = calls.iter().find_map(|call| call.op);
    calls.retain(|call| call.op.is_none() || call.op == op);
    calls.iter().for_each(|it| context.options.remarks.done(function[it.call].span, REMARK));
    if !calls.is_empty() {
        make_loop(function, &calls, op);
    }
}

/// Whether `function` may reuse its frame. A callee may hold the address of a slot in it.
fn can_loop(function: &Function) -> bool {
    function.slots.is_empty() && !function.is_endless
}

struct TailCall {
    block: Block,
    call: Value,
    /// The one kind of operation that the result still goes through.
    op: Option<BinOp>,
    /// Its other operands.
    pending: Vec<Value>,
}

impl TailCall {
    fn find(function: &Function, id: FuncId, block: Block) -> Option<TailCall> {
        let mut result = function.returned_after(block)?;
        let (mut op, mut pending) = (None, Vec::new());
        let mut rest = code(function, block).rev().peekable();
        loop {
            let last = rest.next().filter(|&last| result.is_none_or(|value| value == last))?;
            if pending.contains(&last) {
                return None;
            }
            if function[last].op == Op::Call(Callee::Function(id)) {
                return Some(TailCall { block, call: last, op, pending });
            }
            let (own @ (BinOp::Add | BinOp::Mul), left, right) = function.as_binary(last)? else {
                return None;
            };
            if function.result != Type::Int || *op.get_or_insert(own) != own {
                return None;
            }
            let (earlier, other) =
                if rest.peek() == Some(&left) { (left, right) } else { (right, left) };
            result = Some(earlier);
            pending.push(other);
        }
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

    let apply = |function: &mut Function, block: Block, operands: &[Value]| {
        let (op, total) = accumulator?;
        let mut emit = Appender { span: function[block].span, function, block };
        Some(operands.iter().fold(total, |total, &operand| emit.binary(op, total, operand)))
    };
    for &TailCall { block, call, ref pending, .. } in calls {
        let block = if block == entry { header } else { block };
        let at = function[block].insts.iter().rposition(|&inst| inst == call);
        function[block].insts.truncate(at.expect("the call is in its block"));
        let mut again = Edge::new(header, &function[call].args);
        again.args.extend(apply(function, block, pending));
        function[block].terminator = Terminator::Jump(again);
    }
    for &block in function.cfg().order() {
        if let Terminator::Return(Some(value)) = function[block].terminator
            && let Some(total) = apply(function, block, &[value])
        {
            function[block].terminator = Terminator::Return(Some(total));
        }
    }
}
