//! Removes stores that every path overwrites before anything can read them.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Cfg, Function, GlobalId, Module, Op};
use crate::opt::Options;
use crate::opt::analysis::alias::{Location, object};
use crate::opt::analysis::effects::Footprints;
use crate::opt::edit::{each_function, retain};

/// How many locations are remembered, which keeps the pass linear.
const CAPACITY: usize = 24;

pub fn run(module: &mut Module, _: &Options) {
    let footprints = Footprints::new(module);
    let mut stale = Vec::new();
    each_function(module, |function, module| remove(function, module, &footprints, &mut stale));
    stale.into_iter().for_each(|global| module.optimize_out(global));
}

fn remove(
    function: &mut Function,
    module: &Module,
    footprints: &Footprints,
    stale: &mut Vec<GlobalId>,
) {
    // A block that a back edge leads to has not been visited yet, and so promises nothing.
    let mut at_start = SecondaryMap::<Block, Vec<Location>>::new();
    for &block in Cfg::new(function).order().iter().rev() {
        let terminator = &function[block].terminator;
        let mut doomed =
            terminator.successors().next().map_or(Vec::new(), |next| at_start[next].clone());
        doomed.retain(|location| {
            terminator.successors().all(|next| at_start[next].contains(location))
        });

        function[block].insts.reverse();
        retain(function, block, |function, inst| {
            match Location::of(module, function, inst) {
                Some((location, Some(_))) if doomed.contains(&location) => {
                    match location {
                        Location::Global(global) => stale.push(global),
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
                Some((location, Some(_))) => {
                    if doomed.len() == CAPACITY {
                        doomed.remove(0);
                    }
                    doomed.push(location);
                }
                Some((read, None)) => {
                    doomed.retain(|location| !location.may_overlap(read, function))
                }
                None if doomed.is_empty() => {}
                None => {
                    let reads = footprints.of(module, function, inst).reads;
                    doomed.retain(|location| !reads.overlaps(location.places()));
                }
            }
            true
        });
        function[block].insts.reverse();
        at_start[block] = doomed;
    }
}
