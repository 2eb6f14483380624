//! Builds the vector loop, which takes as many iterations at a time as the machine has lanes.

use super::Refusal;
use super::guards::Neighbour;
use super::iteration::{Iteration, Update};
use crate::ir::{BinOp, Block, Edge, Function, Op, Terminator, Type, Value};
use crate::opt::edit::{Appender, Emit};
use crate::opt::vector::{Intrinsics, Kernel, Reduction, Registers};

/// Puts a vector loop before the loop of `iteration`. After a refusal, nothing leads to it.
pub fn build(
    function: &mut Function,
    intrinsics: &mut Intrinsics<'_>,
    mut iteration: Iteration,
) -> Result<(), Refusal> {
    let reduction = |update: &Update| match *update {
        Update::Reduce(reduction) => Some(reduction),
        Update::Step(_) => None,
    };
    let reductions: Vec<Reduction> = iteration.updates.iter().filter_map(reduction).collect();
    let kernel = Kernel::select(&mut iteration.lanes, &reductions, &iteration.stores)
        .ok_or("an operation in it has no vector instruction")?;
    let registers = Registers::allocate(&kernel).ok_or("it needs too many vector registers")?;
    if kernel.cost() == 0 {
        return Err("it has no work for vectors");
    }
    let count = iteration
        .guards
        .count(function, &iteration.stays)
        .ok_or("its iterations cannot be counted")?;
    guard_stores(function, &mut iteration, count)
        .ok_or("an iteration needs what an earlier one stores")?;

    let Iteration { direction, strip, ref moving, ref updates, .. } = iteration;
    let mut resumed = iteration.guards.fallback.clone();
    let mut at = iteration.guards.end(function);
    hide_variables(&mut at, &iteration);
    if !reductions.is_empty() {
        registers.set_length(intrinsics, &mut at, count);
    }
    let totals =
        updates.iter().zip(&resumed.args).filter(|(update, _)| reduction(update).is_some());
    for (nth, (_, &start)) in totals.enumerate() {
        Registers::set_total(intrinsics, &mut at, nth, start);
    }
    // A falling loop is run from its far end, as its iterations are independent.
    let last = at.binary_with(BinOp::Add, count, -1);
    let mut entering = Edge::from(strip);
    for sum in moving.keys() {
        let first = sum.emit(&mut at);
        entering.args.push(if direction > 0 {
            first
        } else {
            advance(&mut at, first, last, sum.step)
        });
    }
    entering.args.push(count);
    leave(&mut at, Terminator::Jump(entering), strip);

    let remaining = at.function.add_param(strip, Type::Int);
    let length = registers.set_length(intrinsics, &mut at, remaining);
    registers.write(intrinsics, &mut at);
    let mut again = Edge::from(strip);
    for (sum, &value) in moving {
        again.args.push(advance(&mut at, value, length, sum.step.wrapping_mul(direction)));
    }
    let rest = at.binary(BinOp::Sub, remaining, length);
    again.args.push(rest);
    let done = at.function.add_block();
    leave(&mut at, Terminator::Branch(rest, [again, done.into()]), done);

    let mut totals = 0;
    for (update, arg) in updates.iter().zip(&mut resumed.args) {
        *arg = match *update {
            Update::Step(0) => *arg,
            Update::Step(step) => advance(&mut at, *arg, count, step),
            Update::Reduce(_) => {
                totals += 1;
                Registers::total(intrinsics, &mut at, totals - 1)
            }
        };
    }
    leave(&mut at, Terminator::Jump(resumed), done);
    function[iteration.preheader].terminator = Terminator::Jump(iteration.guards.first.into());
    Ok(())
}

/// Keeps each store from the other accesses that may touch its memory.
fn guard_stores(function: &mut Function, iteration: &mut Iteration, count: Value) -> Option<()> {
    for (index, (store, place)) in iteration.places.iter().enumerate() {
        let Some(stored) = place.first_store else { continue };
        for (other_index, (address, other)) in iteration.places.iter().enumerate() {
            let is_seen = other.first_store.is_some() && other_index <= index;
            if other.class == place.class && !is_seen {
                let reads_first = other.first_store.is_none() && other.last_load < Some(stored);
                iteration.guards.independent(
                    function,
                    store,
                    &Neighbour { address, reads_first },
                    count,
                )?;
            }
        }
    }
    Some(())
}

/// Tells the debugger that the loop's variables have no one value while it runs in lanes.
fn hide_variables(at: &mut Appender<'_>, iteration: &Iteration) {
    let insts = iteration.blocks.iter().flat_map(|&block| &at.function[block].insts);
    let ops = insts.map(|&inst| at.function[inst].op);
    for bind in ops.filter(|op| matches!(op, Op::Bind(_))).collect::<Vec<_>>() {
        at.push(bind, Type::Void, &[]);
    }
}

/// `value + iterations * step`
fn advance(at: &mut Appender<'_>, value: Value, iterations: Value, step: i32) -> Value {
    let distance = at.binary_with(BinOp::Mul, iterations, step);
    at.binary(BinOp::Add, value, distance)
}

fn leave(at: &mut Appender<'_>, terminator: Terminator, next: Block) {
    at.function[at.block].terminator = terminator;
    at.function[at.block].span = at.span;
    at.block = next;
}
