//! What is done to a region before it is written, whatever the host.

mod batch;
mod checks;
mod choices;
mod constants;
mod fold;
mod fuel;
mod liveness;
mod loops;
mod remainders;
mod schedule;

use rustc_hash::FxHashMap;
use rvkit_isa::{RegSet, Xlen};

pub use fuel::{ENTRY_FUEL, fuel_along};
pub use liveness::Needs;
pub use loops::Usage;

use super::region::{Distances, Flow, NodeId, Region};

/// What the passes have learnt of a region. The vectors are by node.
pub struct Analysis {
    pub flow: Flow,
    /// The registers whose values matter on entry.
    pub live: Vec<RegSet>,
    pub needs: Vec<Needs>,
    /// The fuel that is needed on entry.
    pub fuel: Vec<u32>,
    pub frequencies: Vec<f32>,
    pub distances: Vec<Distances>,
    /// By header.
    pub loops: FxHashMap<NodeId, Usage>,
}

/// Simplifies `region`, for a host that has a `pool` of so many integer registers, and whose calls
/// take the `passed` guest registers in them.
pub fn run(region: &mut Region, pool: usize, passed: RegSet) -> Analysis {
    region.transform_loops();
    region.propagate_constants();
    let mut flow = region.search();
    let needs = region.needs(&flow);
    region.reuse_quotients(&flow);
    let live = region.remove_dead_code(&flow, &needs);
    region.convert_branches(&mut flow, &live);
    let live = region.remove_dead_code(&flow, &needs);
    region.fold_operands(&flow, &live);
    region.remove_dead_code(&flow, &needs);
    region.schedule(&flow, pool);
    let live = region.remove_dead_code(&flow, &needs);
    if region.assumptions.xlen == Xlen::Rv64 {
        region.drop_unseen_extensions(&flow, &needs);
    }
    if region.has_floats() {
        region.drop_unseen_nan_fixes(&flow, &needs);
    }
    region.place_checks(&flow);
    let frequencies = region.frequencies(&flow);
    Analysis {
        fuel: region.fuel_needed(&flow, &needs),
        loops: region.usages(&flow, &frequencies, passed),
        distances: region.distances(&flow, passed),
        flow,
        live,
        needs,
        frequencies,
    }
}
