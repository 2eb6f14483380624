//! Removes loads of what is already in a value, and stores of what is already in memory.
//!
//! A forward walk carries the few locations that were touched last. Where all ways into a block
//! know a location by different values, the block gets a parameter for it.
//!
//! ```text
//! store %x p[4], v          store %x p[4], v
//! w = load %x p[4]    =>    return v
//! return w
//! ```

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::ir::{Block, Function, Loop, Module, Value, Width};
use crate::opt::analysis::alias::Location;
use crate::opt::analysis::effects::{Footprints, LocationSet};
use crate::opt::edit::{ControlFlow, Replacements, retain};
use crate::opt::{Context, Scope};

/// How many locations are remembered, which keeps the pass linear.
const CAPACITY: usize = 24;

type Contents = Vec<(Location, Value)>;

pub const PASS: Scope = Scope::FunctionAndEffects(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, footprints, .. } = *context;
    let flow = ControlFlow::new(function);
    let mut forwarder = Forwarder {
        module,
        footprints,
        written: footprints.written_in_loops(module, function, &flow.loops),
        flow: &flow,
        at_end: SecondaryMap::with_capacity(function.blocks.len()),
        replacements: Replacements::default(),
    };
    for &block in flow.cfg.order() {
        let contents = forwarder.at_start(function, block);
        forwarder.visit(function, block, contents);
    }
}

struct Forwarder<'a> {
    module: &'a Module,
    footprints: &'a Footprints,
    flow: &'a ControlFlow,
    written: SecondaryMap<Loop, LocationSet>,
    at_end: SecondaryMap<Block, Contents>,
    replacements: Replacements,
}

fn lookup(contents: &Contents, location: Location) -> Option<Value> {
    contents.iter().find(|entry| entry.0 == location).map(|entry| entry.1)
}

impl Forwarder<'_> {
    fn at_start(&self, function: &mut Function, block: Block) -> Contents {
        let ControlFlow { cfg, dominators, loops } = self.flow;
        let mut sources = SmallVec::<[Block; 4]>::from_slice(cfg.predecessors(block));
        sources.retain(|&mut from| !dominators.dominates(block, from));
        sources.dedup();
        let Some((&first, others)) = sources.split_first() else { return Vec::new() };
        let mut contents = self.at_end[first].clone();
        let headed = loops.headed_by(block);
        contents.retain_mut(|(location, value)| {
            let found = others.iter().map(|&from| lookup(&self.at_end[from], *location));
            let is_same = found.clone().all(|other| other == Some(*value));
            if let Some(id) = headed {
                return is_same && !self.written[id].overlaps(location.places());
            }
            let ty = function[*value].ty;
            if is_same || !found.clone().all(|other| other.is_some_and(|v| function[v].ty == ty)) {
                return is_same;
            }
            *value = function.add_param(block, ty);
            for &from in &sources {
                let edges = function[from].terminator.edges_mut().iter_mut();
                let passed = lookup(&self.at_end[from], *location);
                edges.filter(|edge| edge.block == block).for_each(|edge| edge.args.extend(passed));
            }
            true
        });
        contents
    }

    fn visit(&mut self, function: &mut Function, block: Block, mut contents: Contents) {
        retain(function, block, |function, inst| {
            self.replacements.apply_to(function, inst);
            let Some((location, stored)) = Location::of(self.module, function, inst) else {
                let writes = self.footprints.of(self.module, function, inst).writes;
                if !writes.is_empty() {
                    contents.retain(|entry| !writes.overlaps(entry.0.places()));
                }
                return true;
            };
            match (stored, lookup(&contents, location)) {
                (None, Some(known)) if function[known].ty == function[inst].ty => {
                    self.replacements.insert(inst, known);
                    return false;
                }
                (Some(_), known) if known == stored => return false,
                (Some(_), _) => contents.retain(|entry| !entry.0.may_overlap(location, function)),
                (None, _) => {}
            }
            let is_truncated =
                matches!(location, Location::Memory(_, access) if access.width == Width::Byte);
            if stored.is_none() || !is_truncated {
                if contents.len() == CAPACITY {
                    contents.remove(0);
                }
                contents.push((location, stored.unwrap_or(inst)));
            }
            true
        });
        self.replacements.apply_to_end(function, block);
        self.at_end[block] = contents;
    }
}
