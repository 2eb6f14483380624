//! Moves the addresses of elements out of the arms of a loop's branches, up into its header.
//!
//! Only what every iteration computes is reduced, and an address is often wanted in each arm. One
//! that is not reduced after all is moved back by `sink`.

use indexmap::IndexMap;

use crate::ir::{BinOp, Block, Function, Loop, Type, Value};
use crate::opt::analysis::induction::counters;
use crate::opt::edit::{ControlFlow, Replacements, code, retain, total_size};

/// A longer loop, or one with more arrays, is better off without further counters.
const MAX_SIZE: usize = 40;
const MAX_ADDRESSES: usize = 5;

pub fn gather_addresses(function: &mut Function, flow: &ControlFlow) {
    let homes = function.homes(flow.cfg.order());
    let mut replacements = Replacements::default();
    for (id, data) in flow.loops.iter().filter(|(_, data)| data.is_innermost) {
        if data.blocks.len() > 1 && total_size(function, &data.blocks) <= MAX_SIZE {
            let is_invariant = |value: Value| flow.loops.is_outside(id, homes[value]);
            let groups = addresses(function, flow, id, is_invariant);
            move_to_header(function, &data.blocks, &groups, &mut replacements);
        }
    }
    replacements.apply(function);
}

/// The instructions that scale a counter or add the result to an array, grouped with their equals.
/// A group comes after those that it uses.
fn addresses(
    function: &Function,
    flow: &ControlFlow,
    id: Loop,
    is_invariant: impl Fn(Value) -> bool,
) -> Vec<Vec<Value>> {
    let counters = counters(function, flow, id);
    let scaled_counter = |value: Value| {
        let (BinOp::Shl, index, shift) = function.as_binary(value)? else { return None };
        let is_counter = counters.iter().any(|counter| counter.param == index);
        function.as_const(shift).filter(|_| is_counter).map(|shift| (index, shift))
    };
    let mut groups = IndexMap::<_, Vec<Value>>::new();
    for inst in flow.loops[id].blocks.iter().flat_map(|&block| code(function, block)) {
        let key = match function.as_binary(inst) {
            Some((BinOp::Add, base, bytes)) if function[base].ty == Type::Ref => {
                scaled_counter(bytes).filter(|_| is_invariant(base)).map(|it| (Some(base), it))
            }
            _ => scaled_counter(inst).map(|scaled| (None, scaled)),
        };
        key.into_iter().for_each(|key| groups.entry(key).or_default().push(inst));
    }
    let arrays = groups.keys().filter(|(base, _)| base.is_some()).count();
    groups.into_values().filter(|_| arrays <= MAX_ADDRESSES).collect()
}

/// Puts the first of each group at the start of the loop, to stand for the others.
fn move_to_header(
    function: &mut Function,
    blocks: &[Block],
    groups: &[Vec<Value>],
    replacements: &mut Replacements,
) {
    for &block in blocks {
        retain(function, block, |_, inst| !groups.iter().any(|group| group.contains(&inst)));
    }
    for group in groups {
        group.iter().for_each(|&equal| replacements.insert(equal, group[0]));
    }
    function[blocks[0]].insts.splice(..0, groups.iter().map(|group| group[0]));
}
