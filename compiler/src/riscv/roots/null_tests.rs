//! Keeps a reference from staying alive only to be tested for null.
//!
//! The optimizer turns `missing = p is None`, and a branch on that much later, into a branch on
//! `p`. All that `p` leads to would then outlive its last real use. Such a test is made early
//! again.
//!
//! ```text
//! v0 = call @f()               v0 = call @f()
//! v1 = load %x v0[4]     =>    v2 = ne v0, null
//! call @g(v1)                  v1 = load %x v0[4]
//! branch v0, b1, b2            call @g(v1)
//!                              branch v2, b1, b2
//! ```

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::stretches::{Stretches, live_at_safepoints};
use crate::ir::{BinOp, Function, Op, Terminator, Type, Value};

pub fn make_early(function: &mut Function, safepoints: &EntitySet<Value>) {
    let cfg = function.cfg();
    let stretches = Stretches::new(function, safepoints);
    // The last stretch in which each value is used for anything but a test, and in which it is
    // tested.
    let (mut last_use, mut last_test) = (function.value_map::<u32>(), function.value_map::<u32>());
    for &block in cfg.order() {
        for &inst in &function[block].insts {
            let last = match function[inst].op {
                Op::Bind(_) => continue,
                _ if is_test(function, inst) => &mut last_test,
                _ => &mut last_use,
            };
            function[inst].args.iter().for_each(|&arg| last[arg] = stretches.of(inst));
        }
        let (terminator, end) = (&function[block].terminator, stretches.at_end(block));
        let is_branch = matches!(terminator, Terminator::Branch(..));
        terminator.uses().skip(is_branch.into()).for_each(|value| last_use[value] = end);
        terminator.operand().filter(|_| is_branch).into_iter().for_each(|it| last_test[it] = end);
    }
    let outliving = live_at_safepoints(function, safepoints, |value| {
        let is_computed = function[value].ty == Type::Ref && !function[value].op.floats();
        is_computed && last_test[value] > last_use[value]
    });
    if outliving.is_empty() {
        return;
    }

    let (null, zero) = (function.constant(Op::Const(0), Type::Ref), function.int(0));
    let mut truths = FxHashMap::default();
    let is_late =
        |value: Value, stretch: u32| outliving.contains(value) && stretch > last_use[value];
    for &block in cfg.order() {
        let insts = std::mem::take(&mut function[block].insts);
        for value in function[block].params.clone().into_iter().chain(insts) {
            if is_test(function, value) && is_late(function[value].args[0], stretches.of(value)) {
                let args = &mut function[value].args;
                args[0] = truths[&args[0]];
                args[1..].fill(zero);
            }
            if function[value].op != Op::Param {
                function[block].insts.push(value);
            }
            if outliving.contains(value) {
                let (op, site) = (Op::Binary(BinOp::Ne), function[value].span);
                let truth = function.add_value(op, Type::Int, &[value, null], site);
                function[block].insts.push(truth);
                truths.insert(value, truth);
            }
        }
        if let Terminator::Branch(condition, _) = &mut function[block].terminator
            && is_late(*condition, stretches.at_end(block))
        {
            *condition = truths[condition];
        }
    }
}

/// Whether `inst` asks only whether its first operand is null or zero.
fn is_test(function: &Function, inst: Value) -> bool {
    match (function[inst].op, &function[inst].args[..]) {
        (Op::Binary(BinOp::Eq | BinOp::Ne), &[_, right]) => function.as_const(right) == Some(0),
        (Op::Check(_), [_]) => true,
        _ => false,
    }
}
