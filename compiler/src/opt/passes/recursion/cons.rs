//! Tail recursion modulo cons, after Friedman and Wise, "Unwinding Structured Recursions into
//! Iterations": makes a loop of a function that returns a new object, whose link to the rest of a
//! structure is its own recursive call.
//!
//! The object is made first, and the next iteration fills in its link.
//!
//! ```text
//! rest = call @copy(tail)             node = alloc 12
//! node = alloc 12                     store node[4], head
//! store node[4], head         =>      store node[8], node     ; for now
//! store node[8], rest                 store last[8], node
//! return node                         jump again(tail, node)
//! ```
//!
//! The function's body is kept for the first iteration, which has no earlier object to fill in,
//! and a copy of it becomes the loop.

use crate::ir::{
    Access, Block, Callee, ClassId, Edge, FuncId, Function, Op, SlotData, Terminator, Type, Value,
};
use crate::opt::Remarks;
use crate::opt::edit::{Appender, Duplicates, code, total_size};
use crate::opt::passes::promote::promote;

/// The largest function that is copied.
const MAX_SIZE: usize = 150;

/// Turns such calls of the function `id` into jumps, and says whether there were any.
pub fn make_loop(function: &mut Function, id: FuncId, remarks: &Remarks) -> bool {
    let cfg = function.cfg();
    if !super::can_loop(function) || total_size(function, cfg.order()) > MAX_SIZE {
        return false;
    }
    let mut calls: Vec<_> =
        cfg.order().iter().filter_map(|&block| ConsCall::find(function, id, block)).collect();
    let Some(link) = calls.first().map(|call| call.link) else { return false };
    calls.retain(|call| call.link == link);
    for call in &calls {
        remarks.done(function[call.call].span, super::REMARK);
        call.build_first(function);
    }

    let mut duplicates = Duplicates::default();
    let copy = duplicates.copy(function, cfg.order());
    let again = copy.block(function.entry());
    for param in function[again].params.clone() {
        function.param_ranges.remove(&param);
    }
    let [first, last] = [(); 2].map(|()| {
        let slot = function.slots.push(SlotData { size: 4 });
        function.constant(Op::SlotAddress(slot), Type::Ref)
    });
    let local = Access::word(0, ClassId::local());
    let link_to = |emit: &mut Appender, rest: Value| {
        let previous = emit.push(Op::Load(local), Type::Ref, &[last]);
        emit.push(Op::Store(link), Type::Void, &[previous, rest]);
    };
    for call in &calls {
        let args = function[call.call].args.clone();
        for (block, is_first) in [(call.block, true), (copy.block(call.block), false)] {
            let own = |value: Value| if is_first { value } else { copy.value(value) };
            let mut emit = Appender { span: function[call.call].span, function, block };
            match is_first {
                true => _ = emit.push(Op::Store(local), Type::Void, &[first, call.object]),
                false => link_to(&mut emit, own(call.object)),
            }
            emit.push(Op::Store(local), Type::Void, &[last, own(call.object)]);
            let args = args.iter().map(|&arg| own(arg)).collect();
            function[block].terminator = Terminator::Jump(Edge { block: again, args });
        }
    }
    for block in cfg.order().iter().map(|&block| copy.block(block)) {
        if let Terminator::Return(Some(rest)) = function[block].terminator {
            let mut emit = Appender { span: function[block].span, function, block };
            link_to(&mut emit, rest);
            let whole = emit.push(Op::Load(local), Type::Ref, &[first]);
            function[block].terminator = Terminator::Return(Some(whole));
        }
    }
    duplicates.repair(function);
    promote(function);
    true
}

/// Whether `object` is new, and nothing else gets hold of it until it is returned. Otherwise the
/// callee might see it filled too early.
fn is_private(function: &Function, object: Value) -> bool {
    let keeps_it = |inst: Value| {
        let is_access = matches!(function[inst].op, Op::Load(_) | Op::Store(_));
        !function[inst].args[usize::from(is_access)..].contains(&object)
    };
    let only_returns = |block: Block| {
        matches!(function[block].terminator, Terminator::Return(_))
            && code(function, block).next().is_none()
    };
    let passes_on = |edge: &Edge| edge.args.contains(&object) && !only_returns(edge.block);
    matches!(function[object].op, Op::Alloc(_))
        && function.blocks.keys().all(|block| {
            code(function, block).all(keeps_it)
                && !function[block].terminator.edges().iter().any(passes_on)
        })
}

/// A recursive call, after which its block only fills a new object and returns it.
struct ConsCall {
    block: Block,
    call: Value,
    object: Value,
    /// The field that gets the call's result.
    link: Access,
}

impl ConsCall {
    fn find(function: &Function, id: FuncId, block: Block) -> Option<ConsCall> {
        let object = function.returned_after(block)??;
        let insts: Vec<Value> = code(function, block).collect();
        let own_call = Op::Call(Callee::Function(id));
        let at = insts.iter().rposition(|&inst| function[inst].op == own_call)?;
        let (call, after) = (insts[at], &insts[at + 1..]);

        let fills = |inst: Value| match (function[inst].op, &function[inst].args[..]) {
            (Op::Store(access), &[address, value]) if address == object && value != object => {
                Some((access, value))
            }
            _ => None,
        };
        let uses = |inst: Value, value: Value| function[inst].args.contains(&value);
        let can_run_early =
            |&inst: &Value| inst == object || fills(inst).is_some() || function[inst].op.is_pure();
        let mut users = after.iter().filter(|&&inst| uses(inst, call));
        let (link, _) = fills(*users.next()?)?;
        let last_link = after.iter().filter_map(|&inst| fills(inst)).rfind(|it| it.0 == link);
        let is_cons = is_private(function, object)
            && after.iter().all(can_run_early)
            && users.next().is_none()
            && last_link == Some((link, call));
        is_cons.then_some(ConsCall { block, call, object, link })
    }

    /// Takes the call out of its block. Until the next iteration the link points to the object
    /// itself, which suits the collector and, unlike null, costs no field its lack of null checks.
    fn build_first(&self, function: &mut Function) {
        let insts = std::mem::take(&mut function[self.block].insts);
        for &inst in insts.iter().filter(|&&inst| inst != self.call) {
            let data = &mut function[inst];
            match data.op {
                Op::Bind(_) => data.args.retain(|arg| *arg != self.call),
                Op::Store(_) if data.args[1] == self.call => data.args[1] = self.object,
                _ => {}
            }
            function[self.block].insts.push(inst);
        }
        function[self.block].terminator = Terminator::Unreachable;
    }
}
