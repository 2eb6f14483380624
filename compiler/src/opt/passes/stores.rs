//! Removes stores that every path overwrites before anything can read them. Whatever allocates may
//! collect garbage, and so reads every reference.
//!
//! ```text
//! store %x p[4], 0    =>    store %x p[4], v
//! store %x p[4], v
//! ```

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Function, Op, Type};
use crate::opt::analysis::alias::{Location, object};
use crate::opt::edit::retain_backwards;
use crate::opt::{Context, Scope};

/// How many locations are remembered, which keeps the pass linear.
const CAPACITY: usize = 24;

pub const PASS: Scope = Scope::FunctionAndEffects(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, footprints, .. } = *context;
    // Blocks are visited last to first. The target of a back edge has not been visited yet, so
    // nothing counts as overwritten there.
    let mut at_start = SecondaryMap::<Block, Vec<(Location, Type)>>::new();
    for &block in function.cfg().order().iter().rev() {
        let terminator = &function[block].terminator;
        let mut overwritten =
            terminator.successors().next().map_or(Vec::new(), |next| at_start[next].clone());
        overwritten.retain(|location| {
            terminator.successors().all(|next| at_start[next].contains(location))
        });

        retain_backwards(function, block, |function, inst| {
            match Location::of(module, function, inst) {
                Some((location, Some(value)))
                    if overwritten.contains(&(location, function[value].ty)) =>
                {
                    match location {
                        Location::Global(global) => context.optimize_out(global),
                        // The debugger reads variables from slots.
                        Location::Memory(address, _) => {
                            return matches!(
                                function[object(function, address)].op,
                                Op::SlotAddress(_)
                            );
                        }
                    }
                    return false;
                }
                Some((location, Some(value))) => {
                    if overwritten.len() == CAPACITY {
                        overwritten.remove(0);
                    }
                    overwritten.push((location, function[value].ty));
                }
                Some((read, None)) => {
                    overwritten.retain(|(location, _)| !location.may_overlap(read, function))
                }
                None if overwritten.is_empty() => {}
                None => {
                    let footprint = footprints.of(module, function, inst);
                    overwritten.retain(|&(location, ty)| {
                        let is_traced = footprint.allocates && ty == Type::Ref;
                        !is_traced && !footprint.reads.overlaps(location.places())
                    });
                }
            }
            true
        });
        at_start[block] = overwritten;
    }
}
