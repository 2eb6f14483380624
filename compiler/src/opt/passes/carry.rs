//! Scalar promotion: keeps a global or a field that a loop changes in an SSA value. It is loaded
//! once before the loop, and stored at each exit.
//!
//! ```text
//! loop:                                      jump loop(get @n)
//!     set @n, (add (get @n), 1)          loop(n):
//!     branch c, loop, done         =>        m = add n, 1
//! done:                                      branch c, loop(m), done
//!                                        done: set @n, m
//! ```

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::promote::promote;
use crate::ir::{
    Access, Block, ClassId, Function, Loop, Module, Mutability, Op, SlotData, Type, Value, Width,
};
use crate::opt::analysis::alias::{Location, object};
use crate::opt::analysis::effects::{Footprints, LocationSet};
use crate::opt::analysis::ranges::declared;
use crate::opt::edit::{Appender, ControlFlow};
use crate::opt::{Context, Scope};

/// The most locations that one loop carries, since more would not fit in registers, and the most
/// exits that it may have, since each location is stored at each.
const MAX_CARRIED: usize = 12;
const MAX_EXITS: usize = 16;
/// A loop is searched together with those inside it, so only the innermost levels of a nest are.
const MAX_HEIGHT: u32 = 4;

pub const PASS: Scope = Scope::FunctionAndEffects(run);

fn run(function: &mut Function, context: &Context) {
    let Context { module, footprints, .. } = *context;
    let Some(flow) = ControlFlow::with_preheaders(function) else { return };
    let homes = function.homes(flow.cfg.order());
    let slots = function.slots.len();
    for (id, data) in flow.loops.iter().rev().filter(|(_, data)| data.height <= MAX_HEIGHT) {
        let exits = exits(function, &flow, id);
        let is_invariant = |value: Value| flow.loops.is_outside(id, homes[value]);
        let mut chosen = candidates(function, module, footprints, &data.blocks);
        chosen.retain(|(location, _)| match *location {
            Location::Global(_) => true,
            Location::Memory(address, access) => {
                is_invariant(address) && is_field(function, module, address, access)
            }
        });
        chosen.truncate(MAX_CARRIED);
        if chosen.is_empty() || exits.len() > MAX_EXITS {
            continue;
        }
        let exits: Vec<_> =
            exits.into_iter().map(|(from, index)| function.split_edge(from, index)).collect();
        for (location, accesses) in chosen {
            carry(function, location, &accesses, flow.preheader(data.header), &exits);
            if let Location::Global(global) = location {
                context.optimize_out(global);
            }
        }
    }
    if function.slots.len() > slots {
        promote(function);
    }
}

fn exits(function: &Function, flow: &ControlFlow, id: Loop) -> Vec<(Block, usize)> {
    let leaving = |&block: &Block| {
        let edges = function[block].terminator.successors().enumerate();
        edges
            .filter(move |&(_, next)| !flow.loops.contains(id, next))
            .map(move |(index, _)| (block, index))
    };
    flow.loops[id].blocks.iter().flat_map(leaving).collect()
}

/// Whether the word can be read and written back even where the loop does neither.
fn is_field(function: &Function, module: &Module, address: Value, access: Access) -> bool {
    access.width == Width::Word
        && access.class != ClassId::local()
        && module[access.class].mutability == Mutability::Private
        && object(function, address) == address
        && declared(module, function, address).truth() == Some(true)
}

/// The locations that `blocks` write and that nothing else in them can touch, with their accesses.
fn candidates(
    function: &Function,
    module: &Module,
    footprints: &Footprints,
    blocks: &[Block],
) -> Vec<(Location, Vec<Value>)> {
    let mut accesses = IndexMap::<Location, Vec<Value>, FxBuildHasher>::default();
    let (mut touched, mut contested) = (LocationSet::default(), LocationSet::default());
    let mut allocates = false;
    for &inst in blocks.iter().flat_map(|&block| &function[block].insts) {
        let Some((location, _)) = Location::of(module, function, inst) else {
            let footprint = footprints.of(module, function, inst);
            contested |= footprint.reads;
            contested |= footprint.writes;
            allocates |= footprint.allocates;
            continue;
        };
        let own = accesses.entry(location).or_default();
        if own.is_empty() && matches!(location, Location::Memory(..)) {
            if touched.overlaps(location.places()) {
                contested |= location.places();
            }
            touched |= location.places();
        }
        own.push(inst);
    }
    let writes = |&inst: &Value| function[inst].ty == Type::Void;
    let is_free = |location: &Location| !contested.overlaps(location.places());
    // The reference left behind in memory would keep its object, and all later linked to it.
    let would_pin = |&inst: &Value| {
        allocates
            && writes(&inst)
            && function[inst].args.last().is_some_and(|&value| function[value].ty == Type::Ref)
    };
    let is_worthwhile = |own: &[Value]| own.iter().any(writes) && !own.iter().any(would_pin);
    accesses.into_iter().filter(|(location, own)| is_free(location) && is_worthwhile(own)).collect()
}

/// Leads `accesses` to a new slot, which is filled in `preheader` and emptied in `exits`.
fn carry(
    function: &mut Function,
    location: Location,
    accesses: &[Value],
    preheader: Block,
    exits: &[Block],
) {
    let (read, write, address) = match location {
        Location::Global(global) => (Op::Get(global), Op::Set(global), None),
        Location::Memory(address, access) => (Op::Load(access), Op::Store(access), Some(address)),
    };
    let slot = function.slots.push(SlotData { size: 4 });
    let (slot, local) =
        (function.constant(Op::SlotAddress(slot), Type::Ref), Access::word(0, ClassId::local()));
    let mut ty = Type::Int;
    for &inst in accesses {
        let stored = function[inst].args.last().copied().filter(|_| function[inst].op == write);
        ty = function[stored.unwrap_or(inst)].ty;
        function[inst].op = if stored.is_some() { Op::Store(local) } else { Op::Load(local) };
        function[inst].args = std::iter::once(slot).chain(stored).collect();
    }
    let mut emit = Appender { function, block: preheader, span: None };
    let first = emit.push(read, ty, address.as_slice());
    emit.push(Op::Store(local), Type::Void, &[slot, first]);
    for &exit in exits {
        emit.block = exit;
        let last = emit.push(Op::Load(local), ty, &[slot]);
        emit.push(
            write,
            Type::Void,
            &address.into_iter().chain([last]).collect::<SmallVec<[_; 2]>>(),
        );
    }
}
